"""What the Python package adds to a kernel: the cost of a call, and of stopping on Ctrl-C."""

import importlib
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from rows import libraries, report, seconds, timed, wait

import eagle


@eagle.kernel
def fall(s: Any) -> Any:
    s.speed += (9.81 - s.drag * s.speed**2) * s.dt
    s.height = np.maximum(s.height - s.speed * s.dt, 0.0)
    return s.height <= 0.0


def columns_in(xp: Any, n: int = 32, height: float = 0.0) -> dict[str, Any]:
    arrays = {name: xp.full(n, x) for name, x in {"height": height, "speed": 0.0, "drag": 0.01}.items()}
    wait(xp)
    return {**arrays, "dt": 1e-3}


def first_call(xp: Any) -> None:
    """In a process of its own, with the device already awake."""
    columns = columns_in(xp)
    print(seconds(lambda: eagle.run_until_done(fall, **columns), xp))


def seconds_to_stop(call: Callable[[], object]) -> float:
    delay = 0.3
    start = time.perf_counter()
    threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        call()
    except KeyboardInterrupt:
        return time.perf_counter() - start - delay
    raise RuntimeError("the call ended by itself")


def measure(xp: Any) -> dict[str, float]:
    times = {}
    with tempfile.TemporaryDirectory() as cache:
        command, env = [sys.executable, __file__, xp.__name__], {**os.environ, "EAGLE_CACHE_DIR": cache}
        for _ in range(2):  # the first fills the cache
            times["A process's first call, from the cache"] = float(subprocess.check_output(command, env=env))

    columns = columns_in(xp)
    pipeline = eagle.Pipeline()
    pipeline.for_each(fall, **columns)
    speed = columns["speed"]
    calls: dict[str, Callable[[], object]] = {
        "The library's own `x += 1`": lambda: speed.__iadd__(1.0),
        "`for_each`": lambda: eagle.for_each(fall, **columns),
        "`run_until_done`, which waits": lambda: eagle.run_until_done(fall, **columns),
        "`reduce`, which waits": lambda: eagle.reduce("sum", speed),
        "A replay of one `for_each`": pipeline.replay,
    }
    times |= {what: statistics.median(seconds(call, xp, 1000) for _ in range(9)) for what, call in calls.items()}

    endless = columns_in(xp, 1_000_000, height=1e30)
    times["From Ctrl-C to the exception"] = seconds_to_stop(
        lambda: eagle.run_until_done(fall, max_steps=10**9, **endless)
    )
    return times


def main() -> None:
    for xp in map(importlib.import_module, libraries()):
        for what, time_taken in measure(xp).items():
            report("overheads", xp, {"Call": what, "Time": timed(time_taken)})


if __name__ == "__main__":
    first_call(importlib.import_module(sys.argv[1])) if len(sys.argv) > 1 else main()
