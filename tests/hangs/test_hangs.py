"""The real agent on real PyTorch jobs that hang, and on some that are only slow. `make test-hangs` runs this.

It runs under a Python that has PyTorch, with both programs on PATH.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path
from typing import Any

JOB = Path(__file__).resolve().with_name("train.py")
PATIENCE_SECONDS = 900
ALARM, QUIET, BEGINS = "seems to hang", "no output for", "the fault begins"


def line_of(mark: str) -> str:
    [number] = [at for at, line in enumerate(JOB.read_text().splitlines(), 1) if line.endswith(f"# {mark}")]
    return f"{JOB.name}:{number}"


def free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


class Hangs(unittest.TestCase):
    def start(self, case: str, culprit: int, ranks: int, spawn: bool = False) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="gputriage-hangs-")))
        port, job = free_port(), [str(JOB), case, str(culprit)]
        launcher = ["-m", "torch.distributed.run", f"--nproc-per-node={ranks}", f"--master-port={port}"]
        arguments = [*job, "--spawn", str(ranks)] if spawn else [*launcher, *job]
        agent = ["gputriage-agent", "run", "--stall=4", "--timeout=300", "--output=facts/", "--"]
        self.agent = subprocess.Popen(
            [*agent, sys.executable, "-B", *arguments],
            cwd=self.folder,
            env=os.environ | {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "OMP_NUM_THREADS": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.printed = ""
        self.addCleanup(self.stop)
        watchdog = threading.Timer(PATIENCE_SECONDS, self.terminate)
        watchdog.start()
        self.addCleanup(watchdog.cancel)
        self.read_until(BEGINS)

    def terminate(self) -> None:
        if self.agent.poll() is None:
            os.killpg(self.agent.pid, signal.SIGTERM)

    def stop(self) -> None:
        self.terminate()
        if self.agent.stdout and not self.agent.stdout.closed:
            self.printed += self.agent.communicate()[0]

    def read_until(self, words: str) -> None:
        for line in self.agent.stdout or []:
            self.printed += line
            if words in line:
                return
        self.fail(f"it never said {words!r}:\n{self.printed}")

    def diagnosis(self) -> Any:
        command = ["gputriage", "analyze", "--facts", "facts", "--format", "json"]
        return json.loads(subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE, check=True).stdout)

    def assert_hangs(self, case: str, cause: str, culprit: int = 2, ranks: int = 4, spawn: bool = False) -> None:
        self.start(case, culprit, ranks, spawn)
        self.read_until(ALARM)
        self.assertIsNone(self.agent.poll())
        # The facts must still hold the hang once a scheduler has ended the job.
        self.stop()
        diagnosis = self.diagnosis()
        suspects = [(it["rank"], it["where"]) for it in diagnosis["suspects"]]
        self.assertEqual(suspects, [(culprit, None if case == "exit" else line_of(case))], self.printed)
        self.assertEqual([it["cause"] for it in diagnosis["findings"]], [cause], self.printed)
        self.assertEqual(self.printed.count(ALARM), 1, self.printed)

    def assert_is_healthy(self, case: str, culprit: int) -> None:
        self.start(case, culprit, ranks=3)
        self.read_until(QUIET)
        self.read_until("the facts are in")
        diagnosis = self.diagnosis()
        self.assertEqual((diagnosis["suspects"], diagnosis["findings"]), ([], []), self.printed)
        self.assertEqual(sorted(rank for group in diagnosis["rank_groups"] for rank in group["ranks"]), [0, 1, 2])
        (self.folder / "stop").touch()
        self.printed += self.agent.communicate()[0]
        self.assertEqual((self.agent.returncode, ALARM in self.printed), (0, False), self.printed)

    def test_a_skipped_collective(self) -> None:
        self.assert_hangs("skip", "distributed.collective-mismatch")

    def test_another_collective(self) -> None:
        self.assert_hangs("other", "distributed.collective-mismatch")

    def test_a_read_that_blocks_while_the_others_are_in_backward(self) -> None:
        self.assert_hangs("read", "distributed.rank-stuck")

    def test_a_lock_held_over_the_fork(self) -> None:
        self.assert_hangs("fork", "code.dataloader-deadlock")

    def test_a_rank_that_never_joins(self) -> None:
        self.assert_hangs("late", "distributed.rank-missing")

    def test_a_rank_that_has_left(self) -> None:
        self.assert_hangs("exit", "distributed.rank-missing", culprit=1, ranks=3)

    def test_ranks_that_wait_busily(self) -> None:
        self.assert_hangs("spin", "distributed.rank-stuck", culprit=0, ranks=2)

    def test_ranks_that_were_spawned(self) -> None:
        self.assert_hangs("fork", "code.dataloader-deadlock", culprit=1, ranks=3, spawn=True)

    def test_long_computing(self) -> None:
        self.assert_is_healthy("compute", culprit=0)

    def test_one_rank_writing_a_checkpoint(self) -> None:
        self.assert_is_healthy("checkpoint", culprit=0)

    def test_one_slow_rank(self) -> None:
        self.assert_is_healthy("crawl", culprit=1)


if __name__ == "__main__":
    unittest.main(verbosity=2)
