"""The real agent, server and command under real Slurm, where one node hides its GPUs. The GPUs are stand-ins.

`make test-cluster` runs this.
"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
import urllib.request
from contextlib import ExitStack, chdir
from pathlib import Path
from typing import Any

import slurm

HERE = Path(__file__).resolve().parent
STAND_INS = HERE.parents[1] / "agent/tests/staged/stand_ins"
BROKEN = "gpu3"
CAUSE = "device.hidden-by-env"
SERVER = "127.0.0.1:18080"
# A loaded machine must not make a probe look hung.
AGENT = ["gputriage-agent", "--timeout", "120"]


def srun(*arguments: str | Path) -> "subprocess.CompletedProcess[str]":
    command = ["srun", f"--nodes={len(slurm.NODES)}", *arguments]
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=slurm.PATIENCE_SECONDS, check=False
    )


def analyze(log: str | None, facts: Path, form: str) -> str:
    command: list[str | Path] = ["gputriage", "analyze", "--facts", facts, "--format", form, *(["-"] if log else [])]
    return subprocess.run(command, input=log or "", stdout=subprocess.PIPE, text=True, check=True).stdout


def ask(path: str, body: bytes | None = None) -> Any:
    request = urllib.request.Request(f"http://{SERVER}/api/v1/{path}", body, {"content-type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
        return json.load(answer)


class OneBrokenNode(unittest.TestCase):
    folder: Path
    log: str

    @classmethod
    def setUpClass(cls) -> None:
        stack = ExitStack()
        cls.addClassCleanup(stack.close)
        cls.folder = folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gputriage-slurm-")))
        stack.enter_context(chdir(folder))
        for name in ("libcuda", "libnvidia-ml"):
            library = ["-shared", "-fPIC", "-o", f"{folder}/{name}.so.1"]
            subprocess.run(["cc", f"{STAND_INS}/{name}.c", *library], check=True)
        os.environ["LD_LIBRARY_PATH"] = str(folder)
        os.environ.pop("CUDA_VISIBLE_DEVICES", None)

        prolog = folder / "task-prolog"
        prolog.write_text(f'#!/bin/sh\n[ "$SLURMD_NODENAME" != {BROKEN} ] || echo export CUDA_VISIBLE_DEVICES=-1\n')
        prolog.chmod(0o755)
        stack.enter_context(slurm.cluster(folder, prolog))

        output = folder / "server.log"
        stack.enter_context(slurm.daemon(output, "gputriage", "serve", "--listen", SERVER, "--data", folder / "data"))
        slurm.wait_until("the server listens", lambda: f"http://{SERVER}" in output.read_text(), folder)
        cls.log = srun("--label", sys.executable, HERE / "job.py").stdout

    def gather(self, *arguments: str | Path, tasks_per_node: int = 1) -> None:
        ran = srun(f"--ntasks-per-node={tasks_per_node}", *AGENT, *arguments)
        self.assertEqual(ran.returncode, 0, ran.stdout)

    def assert_names_the_node(self, facts: Path) -> None:
        diagnosis = json.loads(analyze(self.log, facts, "json"))
        lead = diagnosis["findings"][0]
        self.assertEqual((lead["cause"], lead["confidence"]), (CAUSE, "confirmed"), self.log)
        self.assertEqual((diagnosis["failures"][0]["hosts"], diagnosis["weighed_host"]), ([BROKEN], BROKEN))
        sound, odd = diagnosis["host_groups"]
        self.assertEqual((len(sound["hosts"]), sound["odd"], odd["hosts"], odd["odd"]), (3, False, [BROKEN], True))
        self.assertEqual(set(odd["problems"]) - set(sound["problems"]), {CAUSE})

    def test_a_folder_names_the_node_that_failed(self) -> None:
        facts = self.folder / "facts"
        self.gather("--output", f"{facts}/")
        self.gather("--output", facts, tasks_per_node=2)
        self.assertEqual(len(list(facts.iterdir())), len(slurm.NODES))
        self.assertFalse(any(node in file.read_text() for file in facts.iterdir() for node in slurm.NODES))
        self.assert_names_the_node(facts)
        text = analyze(self.log, facts, "text")
        print(text)
        self.assertIn(f"{BROKEN} has a visible GPU count of 0", text)

    def test_a_case_counts_each_node_once(self) -> None:
        case = ask("cases", b"{}")
        self.gather("--upload", case["upload_url"], "--yes")
        self.gather("--upload", case["upload_url"], "--yes", "--passive", tasks_per_node=2)
        uploads = ask(f"cases/{case['id']}")["uploads"]
        self.assertGreater(len(uploads), len(slurm.NODES))
        facts = self.folder / "uploads"
        facts.mkdir()
        for upload in uploads:
            (facts / f"{upload['id']}.json").write_text(json.dumps(upload["facts"]))
        self.assert_names_the_node(facts)

    def test_a_broken_node_that_did_not_fail_is_a_warning(self) -> None:
        facts = self.folder / "named"
        self.gather("--output", f"{facts}/", "--include-name")
        alone = json.loads(analyze(None, facts, "json"))
        self.assertEqual([group["hosts"] for group in alone["host_groups"]], [["gpu1", "gpu2", "gpu4"], [BROKEN]])

        # The same message, from a script that hides the GPUs itself, on a sound node.
        log = srun("--nodes=1", "--nodelist=gpu1", "env", "CUDA_VISIBLE_DEVICES=", sys.executable, HERE / "job.py").stdout
        diagnosis = json.loads(analyze(log, facts, "json"))
        self.assertEqual(diagnosis["weighed_host"], "gpu1", log)
        self.assertNotIn(BROKEN, json.dumps(diagnosis["findings"]))
        [warning] = [it for it in diagnosis["host_warnings"] if it["cause"] == CAUSE]
        self.assertEqual({evidence["input"] for evidence in warning["evidence"]}, {BROKEN})

    def test_a_hang_is_traced_to_its_rank_and_node(self) -> None:
        facts = self.folder / "hang"
        case = ask("cases", b"{}")
        errands = ["--include-name", f"--output={facts}/", "--upload", case["upload_url"], "--yes"]
        watch = ["gputriage-agent", "run", "--timeout=120", "--stall=2", *errands, "--"]
        command = ["srun", f"--nodes={len(slurm.NODES)}", "--ntasks-per-node=2", *watch, sys.executable, f"{HERE}/hang.py"]

        def suspects(folder: Path) -> Any:
            ranks = len(list(folder.glob("*.json")))
            return ranks >= 2 * len(slurm.NODES) and json.loads(analyze(None, folder, "json"))["suspects"]

        def uploaded() -> Path:
            folder = self.folder / "hang-uploads"
            folder.mkdir(exist_ok=True)
            for upload in ask(f"cases/{case['id']}")["uploads"]:
                (folder / f"{upload['id']}.json").write_text(json.dumps(upload["facts"]))
            return folder

        expected = [{"rank": 5, "where": "hang.py:12", "node": "gpu3"}]
        with slurm.daemon(self.folder / "hang.log", *command) as job:
            try:
                slurm.wait_until("the folder names the rank", lambda: suspects(facts) == expected, self.folder)
                slurm.wait_until("the case names it", lambda: suspects(uploaded()) == expected, self.folder)
            finally:
                subprocess.run(["scancel", "--partition=all"], check=True)
                job.wait(slurm.PATIENCE_SECONDS)
        slurm.wait_until("every node is idle", slurm.all_are_idle, self.folder)
        self.assertEqual(suspects(facts), expected)
        print(analyze(None, facts, "text"))


if __name__ == "__main__":
    unittest.main(verbosity=2)
