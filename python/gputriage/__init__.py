"""Tells you why your GPU program failed, and how to fix it.

    gputriage.install()               explains uncaught exceptions
    gputriage.diagnose(error)         explains an exception, a text or a file
    python -m gputriage train.py      explains a script's uncaught exception
    %load_ext gputriage               explains a failed cell

The work is done by the program `gputriage-agent`, so this works in an environment whose packages are broken.
"""

# Importing this module must cost next to nothing, so each function imports what it needs.
from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from typing import Any

    from .diagnosis import Diagnosis

__all__ = ["Error", "diagnose", "install"]


class Error(Exception):
    """No diagnosis could be made: the input is empty or not text, or the program is missing or did not answer."""


def diagnose(
    source: str | bytes | os.PathLike[str] | BaseException, *, host: bool | None = None, timeout: float | None = 120
) -> Diagnosis:
    """Diagnoses an exception, the text of a log, or a file or folder of logs, which a string may also name.

    `host` says whether it happened on this machine and in this Python environment, so that their facts count. By
    default that holds for an exception, and not for a log, which may come from anywhere. `timeout` is in seconds.
    """
    from . import _agent, _request

    return _agent.ask(_request.of(source, host), timeout, wants_brief=True)


def install() -> None:
    """Prints the diagnosis after the traceback of any uncaught exception whose cause is known, in any thread."""
    from . import _hooks

    _hooks.install()


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext gputriage` calls this."""
    from . import _ipython

    _ipython.load(shell)


def unload_ipython_extension(shell: Any) -> None:
    """`%unload_ext gputriage` calls this."""
    from . import _ipython

    _ipython.unload(shell)
