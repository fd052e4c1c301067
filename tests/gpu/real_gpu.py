"""Runs the agent on a real GPU: real_gpu.py AGENT FOLDER [--python PYTHON].

It compares the probes with nvidia-smi, makes PyTorch fail in ways that harm nobody, checks each diagnosis, and saves the
facts and logs in a folder named after the GPU and its driver. Without --python, uv installs a PyTorch that suits the driver.
"""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

FIELDS = ["pci.bus_id", "name", "driver_version", "compute_cap", "memory.total", "compute_mode", "mig.mode.current"]
MODES = {"Default": "default", "Exclusive_Process": "exclusive", "Prohibited": "prohibited"}
# By the cause that each must get: its variables and its program.
FAILURES: dict[str, tuple[dict[str, str], str]] = {
    "device.ordinal-out-of-range": ({}, "torch.zeros(1, device=f'cuda:{torch.cuda.device_count()}')"),
    "device.hidden-by-env": ({"CUDA_VISIBLE_DEVICES": "-1"}, "torch.zeros(1, device='cuda')"),
    # More than the whole card is refused at once, and takes nothing from anybody.
    "memory.gpu-exhausted": ({}, "torch.empty(torch.cuda.get_device_properties(0).total_memory, device='cuda')"),
    "code.index-out-of-range": ({}, "print(torch.zeros(4, device='cuda')[torch.tensor([9], device='cuda')])"),
    "code.fork-after-cuda-init": (
        {},
        "torch.zeros(1, device='cuda')\nif os.fork():\n    raise SystemExit(os.wait()[1] != 0)\ntorch.zeros(1, device='cuda')",
    ),
}


def listed_by_smi() -> list[dict[str, str]]:
    command = ["nvidia-smi", f"--query-gpu={','.join(FIELDS)}", "--format=csv,noheader,nounits"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return list(csv.DictReader(lines, FIELDS, skipinitialspace=True))


def picked(facts: dict[str, Any], family: str) -> dict[str, Any]:
    return next((it for it in facts[family].get("found", []) if it["picked_as"]), {})


def comparisons(facts: dict[str, Any], gpus: list[dict[str, str]]) -> Iterator[tuple[str, object, object]]:
    """What is compared, what the agent says, and what is right."""
    nvml, libcuda = picked(facts, "nvml"), picked(facts, "libcuda")
    yield "NVML's driver version", nvml.get("driver_version"), gpus[0]["driver_version"]
    if "found" in facts["kernel"]["driver_version"]:
        yield "the kernel module's version", facts["kernel"]["driver_version"]["found"], gpus[0]["driver_version"]
    yield "the number of GPUs", len(nvml.get("devices", [])), len(gpus)
    for index, (device, gpu) in enumerate(zip(nvml.get("devices", []), gpus)):
        yield f"GPU {index}'s name", device.get("name"), gpu["name"]
        yield (
            f"GPU {index}'s bus",
            device.get("pci_address", "").split(":")[1:2],
            gpu["pci.bus_id"].lower().split(":")[1:2],
        )
        yield f"GPU {index}'s capability", device.get("compute_capability"), gpu["compute_cap"]
        yield f"GPU {index}'s compute mode", device.get("compute_mode"), MODES.get(gpu["compute_mode"])
        yield f"GPU {index}'s MIG mode", bool(device.get("mig_enabled")), gpu["mig.mode.current"] == "Enabled"
        if gpu["memory.total"].isdigit():
            yield f"GPU {index}'s MiB", device.get("memory_total", 0) >> 20, int(gpu["memory.total"])
    yield "cuInit", libcuda.get("calls", {}).get("cuInit"), 0
    tests = [it["test"] for it in libcuda.get("devices", []) if "test" in it]
    yield "the test kernel, which needs a free GPU", tests[:1], [{"outcome": "passed"}]
    for decoder in facts["nvcuvid"].get("found", []):
        yield f"loading {decoder['path']}", decoder["outcome"], "loaded"
    yield (
        "PyTorch's trial job",
        [it["outcome"] for it in facts["python"]["found"]["jobs"] if "torch" in it["framework"]],
        ["passed"],
    )


def causes(diagnosis: str) -> list[str]:
    return [it["cause"] for it in json.loads(diagnosis)["findings"]]


def checks(
    agent: str, python: str, folder: Path, scratch: Path, gpus: list[dict[str, str]]
) -> Iterator[tuple[str, object, object]]:
    def ask(facts: Path, *arguments: str, **variables: str) -> str:
        command = [
            agent,
            "--python",
            python,
            "--timeout",
            "300",
            "--format",
            "json",
            "--output",
            str(facts),
            *arguments,
        ]
        return subprocess.run(command, env=os.environ | variables, stdout=subprocess.PIPE, text=True, check=True).stdout

    yield "the healthy host's findings", causes(ask(folder / "healthy.json", "--deep")), []
    yield from comparisons(json.loads((folder / "healthy.json").read_text()), gpus)
    environment = str(Path(python).parent.parent)
    for cause, (variables, program) in FAILURES.items():
        (scratch / "job.py").write_text(f"import os\nimport torch\n{program}\n")
        job = subprocess.run(
            [python, scratch / "job.py"],
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        yield f"whether the job for {cause} failed", job.returncode != 0, True
        log = (
            job.stderr.replace(environment, "/srv/venv")
            .replace(str(scratch), "/srv/app")
            .replace(str(Path.home()), "/home/USER")
        )
        (folder / f"{cause}.log").write_text(log)
        diagnosis = ask(folder / f"{cause}.json", "--log", str(folder / f"{cause}.log"), **variables)
        yield f"the first finding for {cause}", causes(diagnosis)[:1], [cause]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("agent")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--python", default=os.environ.get("GPU_PYTHON"), help="one that has PyTorch; also $GPU_PYTHON")
    arguments = parser.parse_args()
    gpus = listed_by_smi()
    folder = arguments.folder / re.sub(r"[^a-z0-9.]+", "-", f"{gpus[0]['name']} {gpus[0]['driver_version']}".lower())
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        python = arguments.python or f"{scratch}/venv/bin/python"
        if not arguments.python:
            subprocess.run(["uv", "venv", "--quiet", f"{scratch}/venv"], check=True)
            subprocess.run(
                ["uv", "pip", "install", "--python", python, "--torch-backend", "auto", "torch", "numpy"], check=True
            )
        wrong = 0
        for what, said, right in checks(arguments.agent, python, folder, Path(scratch), gpus):
            print(f"ok     {what}" if said == right else f"WRONG  {what}: {said!r}, and not {right!r}", flush=True)
            wrong += said != right
    print(f"{wrong} wrong. The facts and logs are in {folder}; read them before you commit them.")
    sys.exit(wrong > 0)


if __name__ == "__main__":
    main()
