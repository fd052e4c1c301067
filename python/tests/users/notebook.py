"""Runs each argument as a cell in a Jupyter kernel, and prints the cells' outputs as JSON."""

import json
import sys

from jupyter_client.manager import run_kernel

outputs = []


def keep(message):
    if message["msg_type"] not in ("status", "execute_input"):
        outputs[-1].append({"kind": message["msg_type"], **message["content"]})


with run_kernel(startup_timeout=300) as client:
    for cell in sys.argv[1:]:
        outputs.append([])
        client.execute_interactive(cell, output_hook=keep, stop_on_error=False, timeout=300)
print(json.dumps(outputs))
