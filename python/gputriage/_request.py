"""Turns what is to be diagnosed into the agent's arguments and input."""

from __future__ import annotations

import errno
import os
import re
import sys
import traceback
from typing import NamedTuple

from . import _process

LOG_NAME = re.compile(r"\S+\.(log|txt|out|err|ipynb|gz)")


class Request(NamedTuple):
    arguments: list[str]
    log: bytes


def of(source: object, host: bool | None) -> Request:
    if isinstance(source, BaseException):
        return _of_exception(source, host is not False)
    arguments = _of_host() if host else []
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _is_path(source)):
        path = os.fsdecode(source)
        path = os.path.join(os.curdir, path) if path == "-" else os.path.expanduser(path)
        if not os.path.exists(path):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return Request([*arguments, f"--file={path}"], b"")
    if isinstance(source, (str, bytes)):
        return Request([*arguments, "--name=log"], _encoded(source) if isinstance(source, str) else source)
    raise TypeError(f"diagnose() takes an exception, text or a path, not {type(source).__name__}")


def _is_path(text: str) -> bool:
    """A mistyped name of a log must not pass for a log in which nothing failed."""
    return "\n" not in text and (os.path.exists(os.path.expanduser(text)) or bool(LOG_NAME.fullmatch(text)))


def _of_exception(error: BaseException, is_here: bool) -> Request:
    frames = error.__traceback__
    while frames and str(frames.tb_frame.f_globals.get("__name__")).startswith("IPython."):
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames))
    if not is_here:
        return Request(["--name=traceback"], _encoded(text))
    modules = [f"--loaded={name}=={version}" for name, version in _process.loaded_packages()]
    arguments = ["--name=traceback", *_of_host(), f"--pid={os.getpid()}", *modules]
    return Request(arguments, _encoded(text + _process.memory_figures(text)))


def _of_host() -> list[str]:
    python = [f"--python={sys.executable}"] if sys.executable and not getattr(sys, "frozen", False) else []
    return ["--host", *python, *(f"--setting={fact}" for fact in _process.setting())]


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")
