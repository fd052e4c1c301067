"""A small gloo training job that goes wrong on one rank: `train.py FAULT RANK`, under torchrun or with `--spawn N`.

A comment `# FAULT` marks the line that the diagnosis has to name. The healthy cases go on until the file `stop` exists.
"""

import multiprocessing
import os
import sys
import threading
import time
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader

STEPS, FAULTY_STEP = 5, 2
STOP = Path("stop")
INDEX_LOCK = threading.Lock()


class Shards:
    def __len__(self) -> int:
        return 2

    def __getitem__(self, index: int) -> torch.Tensor:
        with INDEX_LOCK:  # fork
            return torch.rand(4)


def batches(fault: str) -> Any:
    if fault == "read":
        reader, _writer = os.pipe()
        os.read(reader, 1)  # read
    if fault != "fork":
        return iter(DataLoader(Shards()))
    with INDEX_LOCK:
        return iter(DataLoader(Shards(), num_workers=2, multiprocessing_context=multiprocessing.get_context("fork")))


def write_checkpoint() -> None:
    with open("checkpoint", "wb", buffering=0) as file:
        while not STOP.exists():
            file.seek(0)
            file.write(bytes(1 << 16))
            time.sleep(0.2)


def evaluate() -> None:
    weights = torch.rand(300, 300)
    while not STOP.exists():
        torch.linalg.svdvals(weights)


def crawl(is_slow: bool) -> None:
    """Steps that print nothing, and in which one rank keeps the others waiting nearly all the time."""
    is_over = torch.zeros(1)
    while not is_over.item():
        time.sleep(0.3 if is_slow else 0)
        is_over.fill_(STOP.exists())
        dist.all_reduce(is_over)


def synchronise(loss: torch.Tensor, case: str, fault: str) -> None:
    if fault == "other":
        dist.broadcast(loss, src=0)  # other
    elif case == "spin":
        # As under NCCL: the collective returns at once, and the rank burns CPU until it is done.
        work = dist.all_reduce(loss, async_op=True)
        while not work.is_completed():
            pass
    elif fault != "skip":
        dist.all_reduce(loss)


def train(rank: int, size: int, case: str, culprit: int) -> None:
    if case == "late" and rank == culprit:
        print("the fault begins", flush=True)
        threading.Event().wait()  # late
    if case == "exit" and rank == culprit:
        print("the fault begins", flush=True)
        return
    dist.init_process_group("gloo", rank=rank, world_size=size)
    model = DistributedDataParallel(torch.nn.Linear(4, 1)) if case in ("read", "fork") else torch.nn.Linear(4, 1)
    for step in range(STEPS):
        now = case if step == FAULTY_STEP else ""
        fault = now if rank == culprit else ""
        if fault:
            print("the fault begins", flush=True)
        if fault == "spin":
            time.sleep(10_000)  # spin
        loss = model(next(batches(fault))).sum()
        loss.backward()
        if now == "compute":
            evaluate()
        elif now == "crawl":
            crawl(bool(fault))
        elif now == "checkpoint":
            if fault:
                write_checkpoint()
            dist.barrier()
        synchronise(loss.detach(), now, fault)
    dist.barrier()  # skip
    dist.destroy_process_group()


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    what = (sys.argv[1], int(sys.argv[2]))
    if sys.argv[3:4] == ["--spawn"]:
        torch.multiprocessing.spawn(train, (int(sys.argv[4]), *what), nprocs=int(sys.argv[4]))
    else:
        train(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]), *what)
