"""Work against precision on stiff problems: EAGLE beside SciPy on one core, and beside Diffrax on a GPU.

It prints a line of JSON for each point. With --plot it draws such lines.
"""

import argparse
import functools
import importlib
import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from problems import STIFF, Problem
from rows import libraries, seconds
from scipy.integrate import solve_ivp

import eagle

NAMES = ("HIRES", "POLLU", "ROBER")
TOLERANCES = (1e-3, 1e-4, 1e-6, 1e-8, 1e-10)
ON_GPU, ON_CPU = 30_000, 64  # samples
LONGEST = 2  # seconds, after which a solver is spared the tighter tolerances

Solve = Callable[[float], Any]  # gets the tolerance, and returns the last state of one sample


def copies(problem: Problem, n: int) -> Any:
    return np.transpose([problem.start] * n).astype(float)


def with_eagle(problem: Problem, method: str, y0: Any, rtol: float) -> Any:
    solution = eagle.solve_ode(problem.slope, (0, problem.end), y0, method, rtol=rtol, atol=rtol * problem.scale)
    return solution.y[:, 0].tolist()


def with_scipy(problem: Problem, method: str, rtol: float) -> Any:
    solution = solve_ivp(problem.slope, (0, problem.end), problem.start, method, rtol=rtol, atol=rtol * problem.scale)
    return solution.y[:, -1]


def with_diffrax(problem: Problem) -> Solve:
    jax, diffrax = map(importlib.import_module, ("jax", "diffrax"))
    term = diffrax.ODETerm(lambda t, y, _: jax.numpy.stack(problem.slope(t, y)))

    def one(y0: Any, rtol: Any) -> Any:
        controller = diffrax.PIDController(rtol, rtol * problem.scale, pcoeff=0.3, icoeff=0.4)
        options = {"stepsize_controller": controller, "adjoint": diffrax.ForwardMode(), "max_steps": 10**5}
        return diffrax.diffeqsolve(term, diffrax.Kvaerno5(), 0, problem.end, None, y0, throw=False, **options).ys[0]

    solve, y0 = jax.jit(jax.vmap(one, (0, None))), jax.numpy.array(copies(problem, ON_GPU).T)
    return lambda rtol: solve(y0, rtol)[0].tolist()


def solvers(problem: Problem, arrays: list[str]) -> Iterator[tuple[str, int, Solve]]:
    for xp in map(importlib.import_module, arrays):
        n, place = (ON_CPU, "one core") if xp is np else (ON_GPU, "GPU")
        for method in ("Rodas4", "Rodas5P"):
            yield (
                f"EAGLE {method}, {place}",
                n,
                functools.partial(with_eagle, problem, method, xp.asarray(copies(problem, n))),
            )
    for method in ("Radau", "LSODA"):
        yield f"SciPy {method}, one core", 1, functools.partial(with_scipy, problem, method)
    if "cupy" in arrays:
        yield "Diffrax Kvaerno5, GPU", ON_GPU, with_diffrax(problem)


def measure(name: str, arrays: list[str]) -> None:
    for label, n, solve in solvers(STIFF[name], arrays):
        solve(TOLERANCES[0])
        for rtol in TOLERANCES:
            ends: list[Any] = []
            time = seconds(lambda: ends.append(solve(rtol)))  # noqa: B023 (it is called at once)
            error = STIFF[name].error(np.array(ends[0]))
            print(json.dumps({"problem": name, "solver": label, "seconds": time / n, "error": error}), flush=True)
            if time > LONGEST:
                break


def plot(lines: Path, picture: Path) -> None:
    points = [json.loads(line) for line in lines.read_text().splitlines()]
    figure = importlib.import_module("matplotlib.figure").Figure((10, 4.2), layout="constrained")
    for name, axes in zip(NAMES, figure.subplots(1, len(NAMES), sharey=True), strict=True):
        for label in dict.fromkeys(point["solver"] for point in points):
            own = [(x["error"], x["seconds"]) for x in points if (x["problem"], x["solver"]) == (name, label)]
            axes.loglog(*zip(*own, strict=True), "o-" if "GPU" in label else "o--", label=label, markersize=4)
        axes.set(title=name, xlabel="Error")
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("Seconds for each sample")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(picture, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES, help=f"any of {', '.join(NAMES)}")
    parser.add_argument("--plot", nargs=2, type=Path, metavar=("LINES", "PICTURE"))
    options = parser.parse_args()
    if options.plot:
        return plot(*options.plot)
    if os.environ.get("OMP_NUM_THREADS") != "1":
        parser.error("set OMP_NUM_THREADS=1, so that EAGLE has one core, as SciPy has")
    os.environ.update(JAX_ENABLE_X64="true", XLA_PYTHON_CLIENT_PREALLOCATE="false")
    arrays = libraries()
    for name in options.names:
        measure(name, arrays)


if __name__ == "__main__":
    main()
