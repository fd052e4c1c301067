"""Lets the first of a machine's ranks that finds a cause print it, whichever rank that is."""

from __future__ import annotations

import os
import sys
import tempfile
import time
import zlib

SIZES = ("WORLD_SIZE", "SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE")
# Where the start of a process is not known, failures this close together are taken for one job's.
SECONDS_AMONG_RANKS = 3


def is_first_to_tell(cause: str) -> bool:
    """In doubt it says yes: better twice than never."""
    if "LOCAL_RANK" not in os.environ and all(os.environ.get(name, "1") == "1" for name in SIZES):
        return True
    try:
        return _claim(cause)
    except (OSError, ValueError, IndexError):
        return True


def _claim(cause: str) -> bool:
    """Each rank appends a line to the job's file, and the first line for the cause wins. None waits for another."""
    job = os.environ.get("MASTER_PORT") or f"parent {os.getppid()}"
    job += "".join(os.environ.get(name, "") for name in ("MASTER_ADDR", "TORCHELASTIC_RUN_ID", "SLURM_JOB_ID"))
    # On Windows every file's owner reads as 0, and the folder is the user's own.
    user = getattr(os, "getuid", lambda: 0)()
    path = os.path.join(tempfile.gettempdir(), f"gputriage-ranks-{user}-{zlib.crc32(os.fsencode(job)):08x}")
    flags = os.O_RDWR | os.O_CREAT | os.O_APPEND | getattr(os, "O_NOFOLLOW", 0)
    with open(os.open(path, flags, 0o600), "r+b", buffering=0) as file:
        if os.fstat(file.fileno()).st_uid != user:
            return True
        own = f"{time.time()} {os.getpid()} {cause}"
        file.write(f"{own}\n".encode())
        file.seek(0)
        claims = file.read().decode().splitlines()
    # What was written before this process started is of an earlier job.
    started = _start_time()
    rivals = (claim for claim in claims if claim.endswith(f" {cause}") and float(claim.split()[0]) >= started)
    return next(rivals, own) == own


def _start_time() -> float:
    if sys.platform != "linux":
        return time.time() - SECONDS_AMONG_RANKS
    with open("/proc/self/stat", "rb") as file:
        ticks_after_boot = int(file.read().rpartition(b") ")[2].split()[19])
    return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + ticks_after_boot / os.sysconf("SC_CLK_TCK")
