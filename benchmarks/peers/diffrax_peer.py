"""Times Diffrax on the problems of Problems.h, by the rules of main.cpp. Compilation is left out."""

import argparse
import importlib
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import diffrax
import numpy as np
from numpy.typing import NDArray

jax = importlib.import_module("jax")  # whose own annotations are incomplete
jax.config.update("jax_enable_x64", True)

Floats = NDArray[np.float64]
PROBES = 2000
FIRST_STEP = 0.01


@dataclass(frozen=True)
class Problem:
    """Arrays hold a row for each component, and a column for each sample."""

    name: str
    slope: Callable[[Any, Any, Any], tuple[Any, ...]]
    starts: Floats
    parameters: Floats
    end: float
    answer: Callable[[Floats, Floats], Floats]
    allowed_error: float


def lorenz(n: int) -> Problem:
    def slope(_t: Any, y: Any, rho: Any) -> tuple[Any, ...]:
        return 10 * (y[1] - y[0]), y[0] * (rho - y[2]) - y[1], y[0] * y[1] - 8 / 3 * y[2]

    def answer(y: Floats, rho: Floats) -> Floats:
        steps = 10_000
        h = 1 / steps
        for _ in range(steps):
            a = np.array(slope(0, y, rho))
            b = np.array(slope(0, y + h / 2 * a, rho))
            c = np.array(slope(0, y + h / 2 * b, rho))
            y = y + h / 6 * (a + 2 * (b + c) + np.array(slope(0, y + h * c, rho)))
        return y

    starts = np.stack([np.ones(n), np.zeros(n), np.zeros(n)])
    return Problem("Lorenz sweep", slope, starts, np.linspace(0, 21, n), 1.0, answer, 4e-8)


def kepler(n: int) -> Problem:
    end = 64.0

    def slope(_t: Any, y: Any, _e: Any) -> tuple[Any, ...]:
        pull = -(jax.lax.rsqrt(y[0] * y[0] + y[1] * y[1] + y[2] * y[2]) ** 3)
        return y[3], y[4], y[5], pull * y[0], pull * y[1], pull * y[2]

    def answer(y: Floats, e: Floats) -> Floats:
        anomaly = np.full_like(e, np.pi)
        for _ in range(12):
            anomaly -= (anomaly - e * np.sin(anomaly) - end % (2 * np.pi)) / (1 - e * np.cos(anomaly))
        position: Floats = (np.cos(anomaly) - e) / (1 - e) * y[:3] + (1 - e) * np.sin(anomaly) * y[3:]
        return position

    uniform = np.outer(np.sqrt([2, 3, 5, 7]), np.arange(1, n + 1)) % 1
    e, z, longitude, roll = 0.9 * uniform[0], 2 * uniform[1] - 1, 2 * np.pi * uniform[2], 2 * np.pi * uniform[3]
    east = np.stack([-np.sin(longitude), np.cos(longitude), np.zeros(n)])
    out = np.stack([np.sqrt(1 - z * z) * east[1], -np.sqrt(1 - z * z) * east[0], z])
    ahead = np.cos(roll) * east + np.sin(roll) * np.cross(out, east, axis=0)
    starts = np.concatenate([(1 - e) * out, np.sqrt((1 + e) / (1 - e)) * ahead])
    return Problem("Kepler orbits", slope, starts, e, end, answer, 2e-7)


def make_solver(problem: Problem, method: str) -> Any:
    """The tolerance is an argument, so that trying another compiles nothing."""

    def solve_one(start: Any, parameter: Any, tolerance: Any) -> Any:
        solution = diffrax.diffeqsolve(
            diffrax.ODETerm(problem.slope),
            getattr(diffrax, method)(),
            t0=0.0,
            t1=problem.end,
            dt0=FIRST_STEP,
            y0=start,
            args=parameter,
            stepsize_controller=diffrax.PIDController(rtol=tolerance, atol=tolerance),
            adjoint=diffrax.ForwardMode(),  # a plain loop, with no checkpoints
            max_steps=None,
            throw=False,
        )
        return jax.tree.map(lambda saved: saved[0], solution.ys)

    return jax.jit(jax.vmap(solve_one, in_axes=(0, 0, None)))


def measure(problem: Problem, method: str) -> None:
    n = len(problem.parameters)
    probes = slice(n // PROBES - 1, n, n // PROBES)
    answers = problem.answer(problem.starts[:, probes], problem.parameters[probes])
    solver = make_solver(problem, method)

    def error(ends: Floats) -> float:
        return float(np.abs(ends[: len(answers)] - answers).max())

    def arguments(samples: slice, rung: int) -> Any:
        return jax.device_put((tuple(problem.starts[:, samples]), problem.parameters[samples], 10 ** (-rung / 8)))

    failing, passing = 4 * 8, 14 * 8
    while passing - failing > 1:
        rung = (failing + passing) // 2
        if error(np.array(solver(*arguments(probes, rung)))) <= problem.allowed_error:
            passing = rung
        else:
            failing = rung

    inputs = jax.block_until_ready(arguments(slice(None), passing))
    compiled = solver.lower(*inputs).compile()
    seconds: list[float] = []
    while len(seconds) < 2 or (len(seconds) < 11 and sum(seconds) < 3):
        start = time.perf_counter()
        ends = jax.block_until_ready(compiled(*inputs))
        seconds.append(time.perf_counter() - start)
    median = statistics.median(seconds[1:])
    wrong_by = error(np.array(ends)[:, probes])
    row = f"{problem.name} | {n} | {method} | {10 ** (-passing / 8):.1e} | {wrong_by:.1e} | {1e3 * median:.5g} ms"
    print(f"| {row} |", flush=True)


def main() -> None:
    problems = {"lorenz": lorenz, "kepler": kepler}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", nargs="+", choices=problems, default=list(problems))
    parser.add_argument("--methods", nargs="+", default=["Tsit5", "Dopri8"])
    parser.add_argument("--samples", type=int, default=1_000_000)
    options = parser.parse_args()
    if options.samples < PROBES:
        parser.error(f"--samples must be at least {PROBES}")

    print(f"Diffrax {diffrax.__version__}, JAX {jax.__version__}, {jax.devices()[0].device_kind}\n")
    print("| Problem | Samples | Method | Tolerance | Error | Median |\n|---|--:|---|--:|--:|--:|")
    for name in options.problems:
        for method in options.methods:
            measure(problems[name](options.samples), method)


if __name__ == "__main__":
    main()
