"""Runs a script or a module as the interpreter itself would, with the hooks installed."""

from __future__ import annotations

import builtins
import os
import pkgutil
import runpy
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType, TracebackType

from . import _hooks

USAGE = """\
usage: python -m gputriage SCRIPT [ARGUMENT...]
       python -m gputriage -m MODULE [ARGUMENT...]

Runs a Python program, and explains an uncaught exception after its traceback.
To diagnose a log, use `gputriage analyze FILE`."""


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] in (["-h"], ["--help"]):
        print(USAGE)
        return
    is_module = arguments[:1] == ["-m"]
    arguments = arguments[1:] if is_module else arguments
    if not arguments or arguments[0].startswith("-"):
        _refuse(USAGE)

    # pickle and multiprocessing look things up in `__main__`, also after the script's last line.
    module = ModuleType("__main__")
    vars(module).update(__builtins__=builtins, __annotations__={})
    sys.modules["__main__"] = module
    sys.argv[:] = arguments
    _hooks.install()
    try:
        if is_module:
            _run_module(arguments[0], sets_argv=True)
        else:
            _run_path(arguments[0], module)
    except SystemExit:
        raise
    except BaseException as error:
        _hide_own_frames(error)
        # The interpreter then ends as it always does: with status 1, by SIGINT, or at the prompt of `python -i`.
        raise


def _refuse(message: str) -> None:
    print(message, file=sys.stderr)
    raise SystemExit(2)


def _run_module(name: str, sets_argv: bool) -> None:
    # This is what `python -m` calls. The public `run_module` takes `__main__` away again when it returns.
    runpy._run_module_as_main(name, sets_argv)  # type: ignore[attr-defined]


def _run_path(path: str, module: ModuleType) -> None:
    whole_path = os.path.join(os.getcwd(), path) if sys.version_info >= (3, 9) else path
    has_own_entry = not (sys.flags.isolated or getattr(sys.flags, "safe_path", False))
    is_folder_or_zip = pkgutil.get_importer(path) is not None
    if is_folder_or_zip:
        sys.path[: int(has_own_entry)] = [whole_path]
        _run_module("__main__", sets_argv=False)
        return
    try:
        with open(path, "rb") as file:
            source = file.read()
    except OSError as error:
        _refuse(f"{sys.executable}: can't open file {whole_path!r}: [Errno {error.errno}] {error.strerror}")
    if has_own_entry:
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    vars(module).update(__file__=whole_path, __cached__=None, __loader__=SourceFileLoader("__main__", whole_path))
    exec(compile(source, whole_path, "exec", dont_inherit=True), vars(module))  # noqa: S102


def _hide_own_frames(error: BaseException) -> None:
    """Has the hook that is now in place get the traceback without the frames that started the script."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    hook = sys.excepthook

    def once(kind: type[BaseException], value: BaseException, _: TracebackType | None) -> None:
        sys.excepthook, sys.last_traceback = hook, frames
        hook(kind, value.with_traceback(frames), frames)

    sys.excepthook = once
