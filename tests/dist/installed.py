"""Installs both programs in each way that a user can, outside the checkout, and uses them. `make test-dist` runs it."""

import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
import urllib.request
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
DIST = ROOT / "dist"
WINDOWS = sys.platform == "win32"
TARGET = "x86_64-pc-windows-gnu" if WINDOWS else f"{platform.machine()}-unknown-linux-gnu"
PROGRAMS = ["gputriage", "gputriage-agent"]
LOG = "RuntimeError: CUDA error: invalid device ordinal\n"
CAUSE = "device.ordinal-out-of-range"

Command = list[str | Path]


def fetch(url: str, body: bytes | None = None) -> bytes:
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as reply:
        return bytes(reply.read())


class Installed(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "train.log").write_text(LOG)

    def output(self, *command: str | Path) -> str:
        ran = subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8", check=False)
        self.assertEqual(ran.returncode, 0, f"{command}\n{ran.stderr}")
        return ran.stdout

    def unpacked(self) -> Path:
        """A folder with both programs from their archives."""
        (self.folder / "bin").mkdir()
        for program in PROGRAMS:
            shutil.unpack_archive(DIST / f"{program}-{TARGET}.{'zip' if WINDOWS else 'tar.gz'}", self.folder)
            shutil.move(self.folder / f"{program}-{TARGET}" / f"{program}{'.exe' * WINDOWS}", self.folder / "bin")
        return self.folder / "bin"

    def use(self, folder: Path, loader: Command | None = None) -> Any:
        """Diagnoses a log, serves the page and probes the host. Returns the host's facts."""
        gputriage, agent = ([*(loader or []), folder / program] for program in PROGRAMS)
        for program, name in zip([gputriage, agent], PROGRAMS):
            self.assertRegex(self.output(*program, "--version"), rf"^{name} \d+\.\d+\.\d+")
            self.assertIn("Examples:", self.output(*program, "--help"))
            self.assertIn("--format", self.output(*program, "completions", "bash"))
        diagnosis = json.loads(self.output(*gputriage, "analyze", "train.log", "--format", "json"))
        self.assertEqual(diagnosis["findings"][0]["cause"], CAUSE)

        serve: Command = [*gputriage, "serve", "--listen", "127.0.0.1:0", "--data", "data"]
        server = subprocess.Popen(serve, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        assert server.stdout
        self.addCleanup(server.communicate)
        self.addCleanup(server.kill)
        url = server.stdout.readline().strip()
        module = re.findall(r"assets/\w+/\w+\.wasm", fetch(url).decode())[0]
        self.assertEqual(fetch(url + module)[:4], b"\0asm")

        case = json.loads(fetch(f"{url}api/v1/cases", b"{}"))
        # Started by a loader, the server does not know where it is installed.
        if not WINDOWS and not loader:
            (offer,) = case["agents"]
            installed = (folder / "gputriage-agent").read_bytes()
            self.assertTrue(fetch(offer["url"]) == installed)
            self.assertEqual(offer["sha256"], hashlib.sha256(installed).hexdigest())
        self.output(*agent, "--upload", case["upload_url"], "--yes")
        (upload,) = json.loads(fetch(f"{url}api/v1/cases/{case['id']}"))["uploads"]
        self.assertEqual(upload["facts"]["platform"]["os"], platform.system().lower())
        self.assertIn("found", upload["facts"]["libcuda"])
        return upload["facts"]

    def test_checksums(self) -> None:
        listed = {name: sha256 for sha256, name in map(str.split, (DIST / "SHA256SUMS").read_text().splitlines())}
        self.assertGreaterEqual(len(listed), 4)
        self.assertEqual(listed, {it.name: hashlib.sha256(it.read_bytes()).hexdigest() for it in DIST.glob("gpu*")})

    def test_wheel(self) -> None:
        self.output(sys.executable, "-m", "venv", "venv")
        scripts = self.folder / "venv" / ("Scripts" if WINDOWS else "bin")
        self.output(scripts / "pip", "install", "--no-index", "--find-links", DIST, "gputriage")
        self.use(scripts)
        script = "import gputriage; print(gputriage.diagnose('train.log').findings[0].cause)"
        self.assertEqual(self.output(scripts / "python", "-c", script).strip(), CAUSE)

    def test_wheel_of_the_agent_alone(self) -> None:
        self.output(
            sys.executable, "-m", "pip", "install", "--no-index", "--find-links", DIST, "-t", "site", PROGRAMS[1]
        )
        self.assertRegex(self.output(self.folder / "site/bin" / PROGRAMS[1], "--version"), "^gputriage-agent ")

    def test_archive(self) -> None:
        self.use(self.unpacked())

    def test_cargo_install(self) -> None:
        self.output("git", "clone", "--quiet", "--bare", ROOT, "source.git")
        source = (self.folder / "source.git").as_uri()
        for program in PROGRAMS:
            # The checkout lends only its compiled dependencies.
            places: Command = ["--root", self.folder, "--target-dir", ROOT / "target"]
            self.output("cargo", "install", "--locked", "--git", source, program, *places)
        self.use(self.folder / "bin")
        # The server's build script is what needs the WebAssembly target.
        needed = self.output("cargo", "tree", "--manifest-path", ROOT / "agent/Cargo.toml", "--edges", "no-dev")
        self.assertNotIn("gputriage-server", needed)

    def test_old_glibc(self) -> None:
        glibc = Path(os.environ["OLD_GLIBC"])
        loader: Command = [glibc / "ld-2.17.so", "--inhibit-cache", "--library-path", glibc]
        # A library to load, so that the agent starts its child too.
        (self.folder / "libcuda.so.1").write_bytes((glibc / "libutil.so.1").read_bytes())
        os.environ["NUMBA_CUDA_DRIVER"] = str(self.folder / "libcuda.so.1")
        self.addCleanup(os.environ.pop, "NUMBA_CUDA_DRIVER")
        facts = self.use(self.unpacked(), loader)
        self.assertEqual(facts["platform"]["glibc"], {"found": "2.17"})
        (named,) = (it for it in facts["libcuda"]["found"] if "NUMBA_CUDA_DRIVER" in it["picked_as"])
        self.assertEqual((named["outcome"], named["detail"]), ("incomplete", "cuInit"))


if __name__ == "__main__":
    unittest.main()
