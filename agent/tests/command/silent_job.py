"""Three ranks without PyTorch, of which rank 1 is the odd one: `silent_job.py CASE`. They end when their input does."""

import os
import subprocess
import sys
import tempfile
import threading
import time


def all_reduce() -> None:
    threading.Event().wait()


def load_batch(password: str) -> None:
    threading.Event().wait()  # The odd line.


def write_checkpoint() -> None:
    with tempfile.TemporaryFile(buffering=0) as file:
        while True:
            file.seek(0)
            file.write(bytes(100_000))
            time.sleep(0.02)


def work(rank: int, case: str) -> None:
    if rank != 1:
        all_reduce()
    while case == "compute":
        sum(range(100_000))
    if case == "checkpoint":
        write_checkpoint()
    load_batch("hunter2-hunter2")


def launch(case: str) -> None:
    def start(rank: int) -> "subprocess.Popen[bytes]":
        variables = {} if case == "unnamed" else {"RANK": str(rank), "WORLD_SIZE": "3", "MASTER_PORT": str(os.getpid())}
        command = [sys.executable, __file__, case, str(rank)]
        return subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE)

    # Nothing is silent before every rank is in its place.
    is_ready = threading.Event()

    def chatter() -> None:
        while not is_ready.wait(0.1):
            print("starting", file=sys.stderr, flush=True)

    threading.Thread(target=chatter).start()
    ranks = [start(rank) for rank in (2, 1, 0) if (case, rank) != ("absent", 1)]
    for output in filter(None, (rank.stdout for rank in ranks)):
        output.readline()
    is_ready.set()
    print("ready", file=sys.stderr, flush=True)
    status = sys.stdin.read()
    for rank in ranks:
        rank.kill()
    sys.exit(int(status or 0))


if len(sys.argv) == 2:
    launch(sys.argv[1])
print(flush=True)
work(int(sys.argv[2]), sys.argv[1])
