"""Runs scripts in a fresh interpreter, in a folder of their own.

GPUTRIAGE_AGENT names the agent. TEST_PYTHON names another interpreter for the scripts than the one of the tests.
"""

import os
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
PYTHON = os.environ.get("TEST_PYTHON", sys.executable)
MESSAGE = "mat1 and mat2 shapes cannot be multiplied (4x8 and 16x2)"
CAUSE = "code.shape-or-dtype"
FAIL = f"raise RuntimeError({MESSAGE!r})"


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def start(self, *arguments, **variables):
        environment = {
            "PATH": "/usr/bin:/bin",
            "TMPDIR": str(self.folder),
            "PYTHONPATH": str(SOURCE),
            "PYTHONDONTWRITEBYTECODE": "1",
            "GPUTRIAGE_AGENT": os.path.abspath(os.environ["GPUTRIAGE_AGENT"]),
            **variables,
        }
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen([PYTHON, *arguments], cwd=self.folder, env=environment, encoding="utf-8", **pipes)

    def finish(self, process, typed=""):
        stdout, stderr = process.communicate(typed, timeout=120)
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def python(self, *arguments, **variables):
        return self.finish(self.start(*arguments, **variables))

    def script(self, text, **variables):
        self.write("train.py", text)
        return self.python("train.py", **variables)
