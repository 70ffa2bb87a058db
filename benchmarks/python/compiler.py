"""What the compiler of Python kernels gains and costs: fused pipelines, first calls, sweeps and tracing.

It needs only the installed package, and CuPy for the GPU.
"""

import argparse
import contextlib
import importlib
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from unittest import mock

import numpy as np
from rows import libraries, report, seconds, timed

import eagle

CALLS = 100
SWEEP = 12
CORES_EACH = 2  # for a process that compiles
COMPILE = "eagle._compile.program"  # which gets each trace that has no code yet


def row(xp: Any, what: str, value: float, beside: str, its_value: float) -> None:
    report("compiler", xp, {"What": what, "Time": timed(value), "Beside it": beside, "Its time": timed(its_value)})


@eagle.kernel
def relax(s: Any) -> None:
    s.x = s.x * 0.999 + s.y


def pipeline(xp: Any) -> None:
    """The kernel ignores first_sample, but calls that differ in it are not fused. A CPU fuses neither pipeline."""
    for n, replays in [(4096, 200), *[(10_000_000, 10)] * (xp is not np)]:
        x, y = xp.zeros(n, np.float32), xp.linspace(0, 1, n, dtype=np.float32)
        both, xs = [eagle.Pipeline(), eagle.Pipeline()], []
        for apart, each in enumerate(both):
            for k in range(CALLS):
                each.for_each(relax, x=x, y=y, first_sample=apart * k)
            x[...] = 0
            each.replay()
            xs.append(x.copy())
        if not (xs[0] == xs[1]).all() or abs(float(xs[0][-1]) - (1 - 0.999**CALLS) / 0.001) > 1e-2:
            raise SystemExit("a pipeline's result is wrong")
        rounds = [[seconds(each.replay, xp, replays) for each in both] for _ in range(7)]
        ours, unfused = (statistics.median(times) for times in zip(*rounds, strict=True))
        row(xp, f"A replay of {CALLS} `for_each` on {n:,} floats", ours, "Unfused", unfused)


def new_kernel(xp: Any, kind: int) -> float:
    """Each kind has other operations, so no two share their code."""

    @eagle.kernel
    def fall(s: Any) -> Any:
        s.speed += (9.81 - s.drag * s.speed**2) * s.dt
        for _ in range(kind):
            s.speed -= s.drag
        s.height = np.maximum(s.height - s.speed * s.dt, 0.0)
        return s.height <= 0.0

    columns = {name: xp.zeros(32) for name in ("speed", "drag", "height")}
    return seconds(lambda: eagle.run_until_done(fall, dt=1e-3, **columns), xp)


def new_ode(xp: Any, kind: int) -> float:
    def slope(t: Any, y: Any, mu: Any) -> Any:
        force = mu * (1 - y[0] ** 2) * y[1] - y[0]
        for _ in range(kind):
            force = force + mu
        return [y[1], force]

    y0, mu = xp.ones((2, 32)), xp.ones(32)
    return seconds(lambda: eagle.solve_ode(slope, (0, 1), y0, mu=mu), xp)


def first_calls(xp: Any, what: str, new: Callable[[Any, int], float]) -> None:
    """On a CPU the second also makes the precompiled header, so the third shows what all later ones take."""
    empty, _, third = (new(xp, kind) for kind in range(3))
    row(xp, f"The first call of {what}, after two others", third, "With an empty cache", empty)


def first_kernel(xp: Any) -> None:
    first_calls(xp, "a kernel", new_kernel)


def first_ode(xp: Any) -> None:
    first_calls(xp, "an ODE", new_ode)


def sweep(xp: Any) -> None:
    def scale_by(factor: float) -> Any:
        return eagle.kernel(lambda s: setattr(s, "x", s.x * factor))

    def cost(call: Callable[[Any, float], object]) -> float:
        x, factors = xp.ones(32), [1.5 + k for k in range(SWEEP)]
        taken = seconds(lambda: [call(x, factor) for factor in factors], xp)
        if not np.isclose(float(x[0]), np.prod(factors)):
            raise SystemExit("a sweep's result is wrong")
        return taken

    scale = eagle.kernel(lambda s: setattr(s, "x", s.x * s.factor))
    by_keyword = cost(lambda x, factor: eagle.for_each(scale, x=x, factor=factor))
    by_closure = cost(lambda x, factor: eagle.for_each(scale_by(factor), x=x))
    row(xp, f"A closure for each of {SWEEP} values", by_closure, "With the value as a keyword", by_keyword)


class Traced(BaseException):
    """Ends a call where it would start the compiler."""


def tracing(xp: Any) -> None:
    def chain(x: Any, y: Any, operations: int) -> Any:
        for _ in [None] * (operations // 4):  # a range would stay a loop
            x, y = x * y + 0.5, (y - x) * 0.25
        return x

    def trace(operations: int) -> None:
        with mock.patch(COMPILE, side_effect=Traced), contextlib.suppress(Traced):
            kernel = eagle.kernel(lambda s: setattr(s, "x", chain(s.x, s.y, operations)))
            eagle.for_each(kernel, x=np.ones(1), y=np.ones(1))

    def measure(operations: int) -> None:
        ours, plain = seconds(lambda: trace(operations)), seconds(lambda: chain(np.ones(1), np.zeros(1), operations))
        row(xp, f"Tracing {operations:,} operations", ours, "NumPy on one sample", plain)

    if xp is np:
        trace(100)
        measure(10_000)
        measure(100_000)


COLD = {each.__name__: each for each in (sweep, first_kernel, first_ode, tracing)}
WARM = {each.__name__: each for each in (pipeline,)}


def in_new_process(part: str, library: str) -> str:
    """It has an empty cache, and the driver's is off."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        environment = {**os.environ, "EAGLE_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}
        command = [sys.executable, __file__, part, "--here", library]
        result = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    return result.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(COLD | WARM)}; by default all")
    parser.add_argument("--here", metavar="LIBRARY", help="runs them in this process, with numpy or cupy")
    options = parser.parse_args()
    parts = options.parts or list(COLD | WARM)
    if unknown := [part for part in parts if part not in COLD | WARM]:
        parser.error(f"there is no part {unknown[0]}")
    names = [options.here] if options.here else libraries()
    cold = [] if options.here else [part for part in parts if part in COLD]
    with ThreadPoolExecutor(max(len(os.sched_getaffinity(0)) // CORES_EACH, 1)) as pool:
        outputs = list(pool.map(lambda job: in_new_process(*job), itertools.product(cold, names)))
    print(*outputs, sep="", end="", flush=True)
    for part, name in itertools.product((part for part in parts if part not in cold), names):
        (COLD | WARM)[part](importlib.import_module(name))


if __name__ == "__main__":
    main()
