"""How the Python benchmarks time a call, and report a row as ../Report.h does."""

import importlib
import json
import platform
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np


def libraries() -> list[str]:
    """CuPy stands for the GPU."""
    try:
        importlib.import_module("cupy").zeros(1)
    except (ImportError, RuntimeError) as error:
        print(f"The GPU is skipped: {error}", file=sys.stderr)
        return ["numpy"]
    return ["cupy", "numpy"]


def on_host(array: Any) -> Any:
    return np.asarray(array.get() if hasattr(array, "get") else array)


def wait(xp: Any) -> None:
    if xp is not np:
        xp.cuda.Device().synchronize()


def seconds(call: Callable[[], object], xp: Any = np, times: int = 1) -> float:
    wait(xp)
    start = time.perf_counter()
    for _ in range(times):
        call()
    wait(xp)
    return (time.perf_counter() - start) / times


def median(call: Callable[[], object], xp: Any, rounds: int = 7) -> float:
    """In seconds, after one call that does not count."""
    call()
    return statistics.median(seconds(call, xp) for _ in range(rounds))


def timed(value: float) -> dict[str, float]:
    """A cell that holds seconds."""
    return {"seconds": value}


def report(table: str, xp: Any, row: dict[str, Any]) -> None:
    if xp is np:
        names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"))
        device, hardware = "cpu", f"{len(names)} cores, {names[0]}" if names else platform.machine()
    else:
        device, hardware = "gpu", xp.cuda.runtime.getDeviceProperties(0)["name"].decode()
    machine = {"device": device, "hardware": hardware, "compiler": f"Python {platform.python_version()}"}
    print(json.dumps({"table": table, **machine, "row": row}), flush=True)
