"""maturin's build backend, with the agent added to the wheel. maturin by itself builds the programs of one crate."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import maturin

SCRIPTS = Path("target/wheel-data/scripts")


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None) -> str:
    _build_agent(config_settings)
    return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))


def build_editable(wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None) -> str:
    _build_agent(config_settings)
    return str(maturin.build_editable(wheel_directory, config_settings, metadata_directory))


class UnsupportedOperation(Exception):
    """What PEP 517 has a backend raise that makes no source distribution."""


def build_sdist(sdist_directory: str, config_settings: Any = None) -> str:
    raise UnsupportedOperation("gputriage has no source distribution; build a wheel, or install it from git")


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Any = None) -> str:
    SCRIPTS.mkdir(parents=True, exist_ok=True)
    return str(maturin.prepare_metadata_for_build_wheel(metadata_directory, config_settings))


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


def _build_agent(config_settings: Any) -> None:
    shutil.rmtree(SCRIPTS, ignore_errors=True)
    SCRIPTS.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--compatibility", "linux", "--out", folder, *maturin.get_maturin_pep517_args(config_settings)]
        subprocess.run(["maturin", "build", *flags], cwd="packaging/gputriage-agent", check=True)
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            (name,) = (name for name in wheel.namelist() if ".data/scripts/" in name)
            program = SCRIPTS / Path(name).name
            program.write_bytes(wheel.read(name))
            program.chmod(0o755)
