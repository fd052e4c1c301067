"""Builds the wheel from a git URL, installs it outside the checkout, and uses the module and the MCP server with the
real numba, Jupyter and MCP SDK. `make test-python` runs it; PROFILE names the cargo profile."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
USERS = ROOT / "python/tests/users"
# No environment is activated, and no GPU is seen.
VARIABLES = {**os.environ, "PATH": "/usr/bin:/bin", "CUDA_VISIBLE_DEVICES": ""}
for name in ("PYTHONPATH", "VIRTUAL_ENV", "GPUTRIAGE_AGENT"):
    VARIABLES.pop(name, None)
# The checkout lends only its compiled dependencies.
BUILD = {
    **os.environ,
    "CARGO_TARGET_DIR": str(ROOT / "target"),
    "MATURIN_PEP517_ARGS": f"--profile {os.environ.get('PROFILE', 'release')}",
}


class Module(unittest.TestCase):
    folder: Path
    wheel: Path
    python: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        subprocess.run([sys.executable, "-m", "venv", cls.folder / "venv"], check=True)
        cls.python = cls.folder / "venv/bin/python"
        subprocess.run(["git", "clone", "--quiet", "--bare", ROOT, cls.folder / "source.git"], check=True)
        source = f"git+{(cls.folder / 'source.git').as_uri()}"
        subprocess.run([cls.python, "-m", "pip", "wheel", "--quiet", source], cwd=cls.folder, env=BUILD, check=True)
        (cls.wheel,) = cls.folder.glob("*.whl")
        cls.install(cls.python, "--no-index", cls.wheel)
        cls.install(cls.python, "numba", "ipykernel", "mcp")
        shutil.copytree(USERS, cls.folder, dirs_exist_ok=True)

    @staticmethod
    def install(python: Path, *what: str | Path) -> None:
        flags = ["--quiet", "--no-compile", "--disable-pip-version-check"]
        subprocess.run([python, "-m", "pip", "install", *flags, *what], check=True)

    def start(self, *command: str | Path, **variables: str) -> "subprocess.CompletedProcess[str]":
        environment = VARIABLES | variables
        return subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, check=False)

    def output(self, *command: str | Path, **variables: str) -> str:
        ran = self.start(*command, **variables)
        self.assertEqual(ran.returncode, 0, ran.stderr)
        return ran.stdout

    def assert_diagnoses(self, python: str | Path, **variables: str) -> None:
        script = "import gputriage; print(gputriage.diagnose('CUDA error: invalid device ordinal').findings[0].cause)"
        self.assertEqual(self.output(python, "-c", script, **variables), "device.ordinal-out-of-range\n")

    def test_the_module_and_both_programs(self) -> None:
        python = self.python
        self.assert_diagnoses(python)
        for program in ("gputriage", "gputriage-agent"):
            self.assertRegex(self.output(python.parent / program, "--version"), rf"^{program} \d")
        self.assertTrue(list(python.parents[1].glob("lib/*/site-packages/gputriage/py.typed")))

    def test_installed_beside_any_environment(self) -> None:
        for option in ("--target", "--prefix"):
            place = self.folder / option.strip("-")
            self.install(self.python, "--no-index", "--ignore-installed", option, place, self.wheel)
            self.assert_diagnoses(sys.executable, PYTHONPATH=str(next(place.glob("**/gputriage/py.typed")).parents[1]))

    def test_numba_without_a_gpu(self) -> None:
        plain = self.start(self.python, "kernel.py")
        ran = self.start(self.python, "-m", "gputriage", "kernel.py")
        self.assertIn("CudaSupportError", plain.stderr)
        self.assertEqual((ran.returncode, ran.stderr[: len(plain.stderr)]), (1, plain.stderr))
        self.assertRegex(
            ran.stderr[len(plain.stderr) :], r"^\ngputriage:\nconfirmed: .*\[device\.(none-present|hidden)"
        )

    def test_jupyter_kernel(self) -> None:
        cells = ["%load_ext gputriage", "import gputriage; gputriage.install()", "{}['label']", "import torch", "1"]
        cells += ["gputriage.diagnose('CUDA error: invalid device ordinal')", "%unload_ext gputriage", "import torch"]
        outputs = json.loads(self.output(self.python, "notebook.py", *cells))
        kinds = [[output["kind"] for output in cell] for cell in outputs]
        shown, failed = ["execute_result"], ["error"]
        self.assertEqual(kinds, [[], [], failed, [*failed, "display_data"], shown, shown, [], failed])
        for form in ("text/html", "text/plain"):
            self.assertIn("%pip install", outputs[3][1]["data"][form])
            self.assertIn("device.ordinal-out-of-range", outputs[5][0]["data"][form])

    def test_mcp_sdk(self) -> None:
        for opening in ("initialize", "discover"):
            with self.subTest(opening):
                said = json.loads(
                    self.output(self.python, "assistant.py", self.python.parent / "gputriage-agent", opening)
                )
                self.assertEqual(said["tools"], ["diagnose", "check_host", "explain"])
                self.assertEqual(said["diagnose"]["findings"][0]["cause"], "device.ordinal-out-of-range")
                self.assertTrue(said["check_host"]["host"][0].startswith("Host"))
                self.assertIn("too old", said["explain"]["explanation"])


if __name__ == "__main__":
    unittest.main()
