"""A stand-in for a job that hangs: Slurm's task 5 is stuck, and the others wait for it."""

import os
import threading


def all_reduce() -> None:
    threading.Event().wait()


def load_batch() -> None:
    threading.Event().wait()


if os.environ["SLURM_PROCID"] == "5":
    load_batch()
all_reduce()
