#!/usr/bin/env python3
"""Times what the Python module adds to a program, beside the same program without it.

Usage: benches/module.py AGENT [PYTHON]

PYTHON is the interpreter of the environment to try it in; the larger that is, the more the agent has to read.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 15
KNOWN = "raise RuntimeError('mat1 and mat2 shapes cannot be multiplied (4x8 and 16x2)')"
HOOKED = "import gputriage; gputriage.install(); "
PROGRAMS = {
    "python alone": "pass",
    "import gputriage": "import gputriage",
    "install()": HOOKED,
    "an exception, alone": KNOWN,
    "with its diagnosis": HOOKED + KNOWN,
    "with no known cause": HOOKED + "{}['label']",
}


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def milliseconds(python: str, name: str, environment: dict[str, str]) -> tuple[float, float]:
    """Elapsed, and on the CPU."""
    began, used = time.perf_counter(), cpu_seconds()
    ran = subprocess.run([python, "-c", PROGRAMS[name]], env=environment, capture_output=True, check=False)
    if (b"gputriage:" in ran.stderr) != (name == "with its diagnosis"):
        raise SystemExit(f"{name} printed: {ran.stderr.decode()}")
    return (time.perf_counter() - began) * 1000, (cpu_seconds() - used) * 1000


def main(agent: str, python: str = sys.executable) -> None:
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {
            "GPUTRIAGE_AGENT": os.path.abspath(agent),
            "PYTHONPATH": str(Path(__file__).resolve().parents[1] / "python"),
            "PYTHONPYCACHEPREFIX": cache,
            "PYTHONDONTWRITEBYTECODE": "",
        }
        # They take turns, so that all meet the same load. The first round only warms the caches.
        rounds = [[milliseconds(python, name, environment) for name in PROGRAMS] for _ in range(RUNS + 1)][1:]
    print(f"{'Median of ' + str(RUNS):22}{'Elapsed, ms':>12}{'CPU, ms':>10}")
    for name, times in zip(PROGRAMS, zip(*rounds)):
        elapsed, cpu = map(statistics.median, zip(*times))
        print(f"{name:22}{elapsed:12.1f}{cpu:10.1f}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
