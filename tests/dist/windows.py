"""Runs the agent's Windows build under Wine, with stand-ins for the driver's DLLs. `make test-windows` runs it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
AGENT = Path(os.environ.get("WINDOWS_AGENT", ROOT / "target/x86_64-pc-windows-gnu/debug/gputriage-agent.exe"))
COMPILER = "x86_64-w64-mingw32-gcc"
STAND_INS = {"nvcuda.dll": "libcuda.c", "nvml.dll": "libnvidia-ml.c", "nvcuvid.dll": "libnvcuvid.c"}
# Rust's standard library needs this function of Windows 10, which Wine 8 lacks.
RANDOM = "int ProcessPrng(void *bytes, unsigned length) { return SystemFunction036(bytes, length) & 1; }"


def of_windows(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


class UnderWine(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.driver = self.folder / "driver"
        self.driver.mkdir()
        self.variables = {"WINEPREFIX": str(ROOT / "target/wine"), "WINEDEBUG": "-all", "PATH": "/usr/bin:/bin"}
        self.variables |= {"WINEPATH": of_windows(self.driver), "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe="}
        self.compile("../bcryptprimitives.dll", self.write("random.c", RANDOM))

    def write(self, name: str, text: str = "") -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def compile(self, name: str, source: Path) -> None:
        subprocess.run([COMPILER, "-w", "-shared", "-Dgeteuid()=0", "-o", self.driver / name, source], check=True)

    def install_driver(self) -> None:
        for name, source in STAND_INS.items():
            self.compile(name, ROOT / "agent/tests/staged/stand_ins" / source)

    def agent(self, *arguments: str) -> tuple[int, str]:
        # Wine's services outlive the agent, and would hold a pipe open.
        with tempfile.TemporaryFile("w+") as output:
            ran = subprocess.run(
                ["wine", str(AGENT), *arguments],
                cwd=self.folder, env=self.variables, stdout=output, stderr=output, check=False,
            )
            output.seek(0)
            return ran.returncode, output.read()

    def probe(self, *arguments: str) -> tuple[Any, str]:
        code, text = self.agent("--output", "facts.json", "--timeout", "60", *arguments)
        self.assertEqual(code, 0, text)
        return json.loads((self.folder / "facts.json").read_text()), text

    def test_linux_probes_say_that_they_do_not_apply(self) -> None:
        facts, text = self.probe()
        for seen in [facts["pci"], facts["device_nodes"], facts["kernel"]["modules"], facts["limits"]["shm_size"]]:
            self.assertEqual(seen, {"unknown": "this probe does not apply on Windows"})
        self.assertIn("do not apply on Windows", text)
        self.assertNotIn("device.none-present", text)
        self.assertIn("driver.not-installed", text)
        for arguments in [["run", "--", "cmd"], ["--pid", "4"]]:
            code, text = self.agent(*arguments)
            self.assertEqual((code, "works only on Linux" in text), (2, True), text)

    def test_a_working_driver(self) -> None:
        self.install_driver()
        facts, text = self.probe()
        self.assertEqual(facts["libcuda"]["found"][0]["devices"][0]["test"], {"outcome": "passed"})
        self.assertEqual(facts["nvml"]["found"][0]["devices"][0]["name"], "Stand-in GPU")
        self.assertTrue(facts["nvcuvid"]["found"][0]["devices"][0]["decodes"]["h264"])
        self.assertIn("picked by PyTorch/DALI/numba", text)

    def test_a_hidden_gpu_is_diagnosed(self) -> None:
        self.install_driver()
        self.variables["CUDA_VISIBLE_DEVICES"] = "-1"
        self.assertIn('"cause": "device.hidden-by-env"', self.probe("--format", "json")[1])

    def test_libraries_that_crash_hang_or_are_damaged(self) -> None:
        crash = "int cuDriverGetVersion() { return *(volatile int *)0; } int cuInit() {} int cuDeviceGetCount() {}"
        self.compile("nvcuda.dll", self.write("crash.c", crash))
        self.compile("nvcuvid.dll", self.write("hang.c", "int DllMain() { for (;;) _sleep(100); }"))
        self.write("driver/nvml.dll", "MZ")
        self.assertEqual(self.agent("--output", "facts.json")[0], 0)
        facts = json.loads((self.folder / "facts.json").read_text())
        found = [facts[name]["found"][0] for name in ["libcuda", "nvcuvid", "nvml"]]
        self.assertEqual([it["outcome"] for it in found], ["crashed", "hung", "unloadable"])
        self.assertEqual(found[0]["detail"], "exception 0xC0000005 in cuDriverGetVersion")

    def test_python_in_a_venv_and_on_its_own(self) -> None:
        base = self.write("base/python.exe").parent
        self.write("base/python312.dll")
        self.write("base/Lib/site-packages/numba-0.60.0.dist-info/METADATA")
        self.write("venv/Scripts/python.exe")
        self.write("venv/pyvenv.cfg", f"home = {of_windows(base)}\r\nversion = 3.12.4\r\n")
        self.write("venv/Lib/site-packages/torch-2.4.0.dist-info/METADATA")
        self.write("venv/Lib/site-packages/torch/version.py", "__version__ = '2.4.0+cpu'\ncuda = None\n")

        self.variables["WINEPATH"] = of_windows(base)
        python = self.probe()[0]["python"]["found"]
        self.assertEqual((python["version"], python["packages"]), ("3.12", {"found": {"numba": "0.60.0"}}))
        python = self.probe("--python", "venv")[0]["python"]["found"]
        self.assertEqual((python["environment"], python["packages"]), ("venv", {"found": {"torch": "2.4.0"}}))
        self.assertEqual(python["torch"]["found"]["version"], "2.4.0+cpu")


if __name__ == "__main__":
    if not shutil.which("wine") or not shutil.which(COMPILER):
        sys.exit("These tests need Wine and MinGW. On Debian: apt-get install wine wine64 gcc-mingw-w64-x86-64-win32")
    unittest.main()
