"""Finds `gputriage-agent`, and asks it."""

from __future__ import annotations

import csv
import glob
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator

from . import Error
from ._request import Request
from .diagnosis import Diagnosis

NAME = "gputriage-agent.exe" if sys.platform == "win32" else "gputriage-agent"
SITE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def ask(request: Request, timeout: float | None, wants_brief: bool) -> Diagnosis:
    program = find()
    command = [program, "python-module", *request.arguments, *(["--brief"] if wants_brief else [])]
    folders = os.environ.get("GPUTRIAGE_KNOWLEDGE", "").split(os.pathsep)
    command += [f"--knowledge={folder}" for folder in folders if folder]
    no_window = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    try:
        ran = subprocess.run(
            command, input=request.log, capture_output=True, timeout=timeout, check=False, creationflags=no_window
        )
    except subprocess.TimeoutExpired:
        raise Error(f"{program} did not answer in {timeout} s") from None
    except OSError as error:
        raise Error(f"cannot run {program}: {error.strerror}") from None
    try:
        # A preloaded library may have printed something first.
        answer = json.loads(next(line for line in ran.stdout.splitlines() if line.startswith(b'{"')))
        return Diagnosis(answer["diagnosis"], answer["text"], answer["brief"])
    except (StopIteration, ValueError, KeyError):
        said = ran.stderr.decode("utf-8", "replace").strip()
        raise Error(said or f"{program} ended with status {ran.returncode} and no diagnosis") from None


def find() -> str:
    named = os.environ.get("GPUTRIAGE_AGENT")
    found = named or next(filter(os.path.isfile, _installed()), None) or shutil.which(NAME)
    if not found:
        raise Error(f"{NAME} is missing; install the gputriage wheel again, or set GPUTRIAGE_AGENT to its path")
    return found


def _installed() -> Iterator[str]:
    """Where the installer of this module put the program, whether or not that is on PATH."""
    # With `pip install --target`, the record is wrong.
    yield os.path.join(SITE, "bin", NAME)
    for record in glob.glob(os.path.join(glob.escape(SITE), "gputriage-*.dist-info", "RECORD")):
        with open(record, encoding="utf-8", newline="") as file:
            paths = [row[0] for row in csv.reader(file) if row]
        yield from (os.path.join(SITE, path) for path in paths if os.path.basename(path) == NAME)
    yield os.path.join(os.path.dirname(sys.executable or SITE), NAME)
