"""Measures what watching for a hang costs a job, how soon it is reported, and how fast many ranks are diagnosed.

Usage: python3 benches/hangs.py FOLDER_WITH_BOTH_PROGRAMS
"""

import json
import os
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 5
STALL_SECONDS, RANKS_PER_NODE, NODES = 4, 8, 125
STEADY_SECONDS = 20
# A hundred lines a second, and next to no work, so that any CPU time beyond the baseline's is the agent's.
STEADY = f"""
import time
for step in range({STEADY_SECONDS} * 100):
    print(f"step {{step}} loss 0.693", flush=True)
    time.sleep(0.01)
"""
RANK = """
import os, threading, time
def all_reduce(): threading.Event().wait()
def load_batch(): threading.Event().wait()
def layer(depth): layer(depth - 1) if depth else (load_batch if os.environ["RANK"] == "5" else all_reduce)()
print("ready", flush=True)
layer(30)
"""


def measure(command: list[str]) -> tuple[float, float, bytes]:
    """The CPU time of it and its descendants, the elapsed time, and its output."""

    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before, began = cpu(), time.perf_counter()
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return cpu() - before, time.perf_counter() - began, output


def steady(agent: str) -> None:
    job = [sys.executable, "-c", STEADY]
    commands = {"alone": job, "--stall 0": [agent, "run", "--stall=0", "--", *job], "default": [agent, "run", "--", *job]}
    rounds = [[measure(command)[:2] for command in commands.values()] for _ in range(3)]
    medians = [[statistics.median(figures) for figures in zip(*runs)] for runs in zip(*rounds)]
    for name, (cpu, elapsed) in zip(commands, medians):
        share = (cpu - medians[0][0]) / elapsed
        print(f"A job that prints steadily, {name}: {elapsed:.2f} s, {cpu:.3f} s of CPU, {share:.2%} of a core more")


def delay(agent: str, folder: Path) -> float:
    """From the end of the stall's time to the suspect's line."""
    launch = f"for r in $(seq 0 {RANKS_PER_NODE - 1}); do RANK=$r WORLD_SIZE={RANKS_PER_NODE} {sys.executable} rank.py & done; wait"
    command = [agent, "run", f"--stall={STALL_SECONDS}", "--output=facts.json", "--", "sh", "-c", launch]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True) as job:
        silent_since = time.perf_counter()
        for line in job.stdout or []:
            if line.startswith(b"ready"):
                silent_since = time.perf_counter()
            if b"Suspect: Rank 5" in line:
                break
        seconds = time.perf_counter() - silent_since - STALL_SECONDS
        os.killpg(job.pid, signal.SIGTERM)
        job.communicate()
    return seconds


def many(gputriage: str, folder: Path) -> None:
    """Copies the node's facts, of which only one copy keeps its odd rank."""
    original = (folder / "facts.json").read_text()
    (folder / "nodes").mkdir()
    for node in range(NODES):
        document = json.loads(original)
        document["node"]["hash"] = f"{node:06x}" + "0" * 10
        document["stall"]["world_size"] = NODES * RANKS_PER_NODE
        ranks = {it["rank"]: it for it in document["stall"]["processes"] if "rank" in it}
        if node != 87:
            ranks[5]["threads"] = ranks[0]["threads"]
        for process in ranks.values():
            process["rank"] += node * RANKS_PER_NODE
        (folder / f"nodes/{node}.json").write_text(json.dumps(document, indent=2))
    runs = [measure([gputriage, "analyze", "--format=json", f"--facts={folder}/nodes"]) for _ in range(RUNS)]
    assert [it["rank"] for it in json.loads(runs[0][2])["suspects"]] == [87 * RANKS_PER_NODE + 5]
    parse = "import glob, json, sys; [json.load(open(name)) for name in glob.glob(sys.argv[1] + '/*')]"
    baseline = [measure([sys.executable, "-c", parse, f"{folder}/nodes"]) for _ in range(RUNS)]
    for name, figures in (("1,000 ranks on 125 nodes", runs), ("Baseline: Python only parses those files", baseline)):
        cpu, elapsed = statistics.median(run[0] for run in figures), statistics.median(run[1] for run in figures)
        print(f"{name}: {elapsed:.3f} s, {cpu:.3f} s of CPU")


def main(programs: Path) -> None:
    agent = str(programs / "gputriage-agent")
    steady(agent)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "rank.py").write_text(RANK)
        delays = [delay(agent, folder) for _ in range(RUNS)]
        print(f"From the stall to the report on 8 ranks: {statistics.median(delays):.2f} s (at most {max(delays):.2f})")
        many(str(programs / "gputriage"), folder)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    main(Path(sys.argv[1]).absolute())
