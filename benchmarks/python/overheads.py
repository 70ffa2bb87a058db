"""What the Python package adds to a kernel: the cost of a call, of a compilation, and of stopping on Ctrl-C."""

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

import eagle


@eagle.kernel
def fall(s: Any) -> Any:
    s.speed += (9.81 - s.drag * s.speed**2) * s.dt
    s.height = np.maximum(s.height - s.speed * s.dt, 0.0)
    return s.height <= 0.0


class Library:
    """One library's arrays on one device."""

    def __init__(self, name: str) -> None:
        self.module = importlib.import_module(name.partition("-")[0])
        self.where = {"device": "cuda"} if name == "torch-cuda" else {}
        self.wait: Callable[[], object] = lambda: None
        if name != "numpy":
            self.wait = self.module.cuda.synchronize if self.where else self.module.cuda.runtime.deviceSynchronize

    def columns(self, n: int = 32, height: float = 0.0) -> dict[str, Any]:
        starts = {"height": height, "speed": 0.0, "drag": 0.01}
        arrays = {k: self.module.full((n,), x, dtype=self.module.float64, **self.where) for k, x in starts.items()}
        self.wait()
        return {**arrays, "dt": 1e-3}


def microseconds(call: Callable[[], object], wait: Callable[[], object]) -> float:
    """The median of 9 rounds of 1,000 calls, each round with a wait at its end."""
    rounds = []
    for _ in range(10):
        start = time.perf_counter()
        for _ in range(1000):
            call()
        wait()
        rounds.append((time.perf_counter() - start) * 1e3)
    return statistics.median(rounds[1:])


def gpu_microseconds(torch: Any, call: Callable[[], object]) -> float:
    """The time of a call's kernels and fills, as PyTorch's profiler sees them."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(100):
            call()
        torch.cuda.synchronize()
    return float(sum(event.self_device_time_total for event in profile.key_averages())) / 100


def first_call(name: str) -> None:
    """In a process of its own, with the device already awake."""
    library = Library(name)
    columns = library.columns()
    start = time.perf_counter()
    eagle.run_until_done(fall, **columns)
    print(time.perf_counter() - start)


def seconds_to_stop(call: Callable[[], object]) -> float:
    delay = 0.3
    start = time.perf_counter()
    threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        call()
    except KeyboardInterrupt:
        return time.perf_counter() - start - delay
    raise RuntimeError("the call ended by itself")


def report(name: str, library: Library) -> None:
    def row(what: str, value: float, unit: str) -> None:
        print(f"{name:11}{what:44}{value:9.1f} {unit}")

    if name != "torch-cuda":
        with tempfile.TemporaryDirectory() as cache:
            env = {**os.environ, "EAGLE_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}
            for what in ("first call, compiling", "first call of a process, from the cache"):
                row(what, 1e3 * float(subprocess.check_output([sys.executable, __file__, name], env=env)), "ms")

    columns = library.columns()
    pipeline = eagle.Pipeline()
    pipeline.for_each(fall, **columns)
    speed = columns["speed"]
    calls: dict[str, Callable[[], object]] = {
        "the library's own x += 1": lambda: speed.__iadd__(1.0),
        "the same, and a wait": lambda: (speed.__iadd__(1.0), library.wait()),
        "for_each": lambda: eagle.for_each(fall, **columns),
        "run_until_done, one step, which waits": lambda: eagle.run_until_done(fall, **columns),
        "replay of one for_each": pipeline.replay,
        "reduce, which waits": lambda: eagle.reduce("sum", speed),
    }
    for what, call in calls.items():
        row(what, microseconds(call, library.wait), "us")

    if name == "torch-cuda":
        for what in ("for_each", "run_until_done, one step, which waits"):
            row(f"the GPU's part of {what.partition(',')[0]}", gpu_microseconds(library.module, calls[what]), "us")

    endless = library.columns(1_000_000, height=1e30)
    row("Ctrl-C in a run", 1e3 * seconds_to_stop(lambda: eagle.run_until_done(fall, max_steps=10**9, **endless)), "ms")
    loop = eagle.Pipeline()
    with loop.repeat(10**9):
        loop.for_each(fall, **endless)
    row("Ctrl-C in a recorded loop", 1e3 * seconds_to_stop(loop.replay), "ms")


def main() -> None:
    for name in ("numpy", "cupy", "torch-cuda"):
        try:
            library = Library(name)
            library.columns()
        except (ImportError, RuntimeError, AssertionError) as error:  # the last is PyTorch's, without CUDA
            print(f"{name} is skipped: {error}")
        else:
            report(name, library)


if __name__ == "__main__":
    first_call(sys.argv[1]) if len(sys.argv) > 1 else main()
