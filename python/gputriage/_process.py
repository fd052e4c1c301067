"""What only the failing process itself knows. It looks at modules that are loaded already, and imports none."""

from __future__ import annotations

import contextlib
import os
import re
import sys
import threading
from types import ModuleType
from typing import Any

# These hold GPU memory outside torch's allocator, which would then seem to be another process's.
OTHER_ALLOCATORS = ("cupy", "jax", "numba.cuda", "nvidia.dali", "onnxruntime", "tensorflow", "tensorrt", "warp")
# A GPU in a bad state may never answer.
GPU_SECONDS = 2
MOST_PACKAGES = 300


def running_shell() -> Any:
    """IPython's shell, or None."""
    return getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()


def setting() -> list[str]:
    """The facts that decide how a fix is typed."""
    if running_shell() is None:
        return []
    # Kaggle's image has Colab's package too.
    if "KAGGLE_KERNEL_RUN_TYPE" in os.environ:
        return ["python.notebook=true", "platform.hosted=kaggle"]
    return ["python.notebook=true", *(["platform.hosted=colab"] if "google.colab" in sys.modules else [])]


def loaded_packages() -> list[tuple[str, str]]:
    """The version of each loaded module that is installed under its own name, which may since have been replaced."""
    installed: dict[str, set[str]] = {}
    packages = []
    for name, module in sorted(sys.modules.copy().items()):
        if "." in name or not issubclass(type(module), ModuleType):
            continue
        # Asked in the usual way, a lazy module would load itself.
        fields = object.__getattribute__(module, "__dict__")
        version, file = fields.get("__version__"), fields.get("__file__")
        if not (isinstance(version, str) and isinstance(file, str) and re.fullmatch(r"\d[\w.+!-]{0,60}", version)):
            continue
        site = os.path.dirname(os.path.dirname(file) if "__path__" in fields else file)
        if site not in installed:
            installed[site] = _distributions(site)
        # `onnxruntime` may come from onnxruntime-gpu, and naming it would suggest that both are installed.
        if name == "torch" or name.lower() in installed[site]:
            packages.append((name, str.__str__(version)))
    return packages[:MOST_PACKAGES]


def _distributions(site: str) -> set[str]:
    try:
        return {
            name.partition("-")[0].lower() for name in os.listdir(site) if name.endswith((".dist-info", ".egg-info"))
        }
    except OSError:
        return set()


def memory_figures(traceback: str) -> str:
    """A line with torch's figures for its current GPU, or nothing. It never initialises CUDA."""
    # Figures in the message are of the very moment, and so are better.
    if re.search("total capaci?ty|Device limit", traceback):
        return ""
    lines: list[str] = []
    with contextlib.suppress(Exception):
        cuda = sys.modules["torch"].cuda
        if cuda.is_initialized():
            # Each thread has its own current device.
            arguments = (cuda, cuda.current_device(), "out of memory" in traceback, lines)
            reader = threading.Thread(target=_read_memory, args=arguments, daemon=True)
            reader.start()
            reader.join(GPU_SECONDS)
    return "".join(lines)


def _read_memory(cuda: Any, device: int, is_out_of_memory: bool, lines: list[str]) -> None:
    with contextlib.suppress(Exception):
        figures = {"allocated": cuda.memory_allocated(device), "reserved": cuda.memory_reserved(device)}
        # On a GPU that the process has not used, the next call would create a context.
        if not figures["reserved"] and not is_out_of_memory:
            return
        free, figures["in all"] = cuda.mem_get_info(device)
        if not any(name in sys.modules for name in OTHER_ALLOCATORS):
            figures["free"] = free
        listed = ", ".join(f"{size / 2**30:.2f} GiB {name}" for name, size in figures.items())
        lines.append(f"[gputriage] torch's memory on its GPU: {listed}\n")
