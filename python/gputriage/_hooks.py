"""Adds the diagnosis after an uncaught exception. The traceback always comes first, and nothing here ever raises."""

from __future__ import annotations

import atexit
import contextlib
import io
import os
import sys
import threading
from collections.abc import Callable
from types import TracebackType

# The agent gives up on a driver after 13 s.
TIMEOUT = 15

_is_installed = False
# The causes that were printed, and the errors of threads that were looked at.
_told: set[str] = set()
_seen: set[str] = set()


def install() -> None:
    global _is_installed
    if "IPython" in sys.modules:
        from . import _ipython

        _ipython.load_into_running_shell()
    if not _is_installed:
        _is_installed = True
        _watch_main_thread()
        _watch_other_threads()


def _watch_main_thread() -> None:
    earlier = sys.excepthook
    put_off: list[Callable[[], None]] = []
    was_called = False

    def hook(kind: type[BaseException], error: BaseException, frames: TracebackType | None) -> None:
        nonlocal was_called
        was_called = True
        try:
            earlier(kind, error, frames)
        finally:
            # torch.distributed collects what the earlier hook prints, and shows none of it until that has returned.
            is_held_back = sys.excepthook is not hook and isinstance(sys.stderr, io.StringIO)
            explain = _prepare(error)
            if is_held_back and not _is_interactive():
                put_off.append(explain)
            else:
                explain()

    def at_exit() -> None:
        # A later hook, such as rich's, may not call the one that it replaced.
        error = getattr(sys, "last_value", None)
        if error is not None and not was_called and sys.excepthook is not hook and not _is_interactive():
            put_off.append(_prepare(error))
        for explain in put_off:
            explain()

    sys.excepthook = hook
    atexit.register(at_exit)


def _watch_other_threads() -> None:
    earlier = threading.excepthook

    def hook(arguments: threading.ExceptHookArgs) -> None:
        try:
            earlier(arguments)
        finally:
            with contextlib.suppress(BaseException):
                # Threads often fail all alike, and then one look is enough.
                error = arguments.exc_value
                words = "".join(sign for sign in repr(error) if not sign.isdigit())
                if error is not None and words not in _seen:
                    _seen.add(words)
                    _prepare(error)()

    threading.excepthook = hook


def _is_interactive() -> bool:
    return hasattr(sys, "ps1") or bool(sys.flags.inspect)


def _prepare(error: BaseException) -> Callable[[], None]:
    """Notes the state of the process now, and returns the function that prints the diagnosis."""
    # After Ctrl-C even an import is too much: one that calls `eval` makes Python forget to end by the signal.
    if not isinstance(error, Exception):
        return lambda: None
    try:
        from . import _agent, _ranks, _request

        request = _request.of(error, None)
    except BaseException:  # noqa: BLE001
        return lambda: None

    def explain() -> None:
        # Ctrl-C too only ends the wait for the diagnosis.
        with contextlib.suppress(BaseException):
            # A launcher may end this process at any moment.
            sys.stderr.flush()
            diagnosis = _agent.ask(request, TIMEOUT, wants_brief=False)
            cause = diagnosis.findings[0].cause if diagnosis.findings else None
            if cause and (_is_interactive() or cause not in _told) and _ranks.is_first_to_tell(cause):
                _told.add(cause)
                _write(f"\ngputriage:\n{diagnosis.text(colour=_wants_colour())}")

    return explain


def _wants_colour() -> bool:
    # Windows' older console would print the codes.
    is_able = "WT_SESSION" in os.environ if sys.platform == "win32" else os.environ.get("TERM", "dumb") != "dumb"
    return is_able and not os.environ.get("NO_COLOR") and bool(getattr(sys.stderr, "isatty", bool)())


def _write(text: str) -> None:
    encoding = getattr(sys.stderr, "encoding", None) or "utf-8"
    sys.stderr.write(text.encode(encoding, "replace").decode(encoding))
    sys.stderr.flush()
