"""Shows the diagnosis under a failed cell."""

from __future__ import annotations

import contextlib
from typing import Any

from . import _agent, _hooks, _process, _request


def load(shell: Any) -> None:
    if _after_cell not in shell.events.callbacks["post_run_cell"]:
        shell.events.register("post_run_cell", _after_cell)


def load_into_running_shell() -> None:
    shell = _process.running_shell()
    if shell is not None:
        load(shell)


def unload(shell: Any) -> None:
    with contextlib.suppress(ValueError):
        shell.events.unregister("post_run_cell", _after_cell)


def _after_cell(result: Any) -> None:
    # The cell's own error has been shown, and nothing may be added to it but a diagnosis.
    with contextlib.suppress(BaseException):
        if isinstance(result.error_in_exec, Exception):
            diagnosis = _agent.ask(_request.of(result.error_in_exec, None), _hooks.TIMEOUT, wants_brief=False)
            if diagnosis.findings:
                from IPython.display import display

                display(diagnosis)
