"""Models of ordinary size through solve_ode, beside SciPy on one core. It needs CuPy for the GPU.

Sample 0 of each is checked against a published value, or against SciPy at a tight tolerance.
"""

import argparse
import importlib
import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import problems
from rows import libraries, report, seconds, timed
from scipy.integrate import solve_ivp

import eagle


class Workload(NamedTuple):
    slope: Callable[..., Any]
    end: float
    start: Any  # a list for all samples, or what makes the array for n of them
    parameter: Callable[[int], Any] | None  # for n samples
    options: dict[str, Any]
    in_scipy: str
    samples: tuple[int, int]  # on a GPU, and on a CPU
    allowed: float  # the error of the first component, relative to its size or to 1 if that is more
    published: float | None = None


def scattered(values: Any, n: int, absolute: float = 0, relative: float = 0) -> Any:
    noise = np.random.default_rng(1).uniform(-1, 1, (len(values), n)) * (np.arange(n) > 0)
    return np.array(values)[:, None] * (1 + relative * noise) + absolute * noise


def spike(t: Any, y: Any, current: Any) -> Any:
    return y[0]


vars(spike).update(direction=1)

POLLU = problems.STIFF["POLLU"]
WORKLOADS = {
    "Pollution": Workload(
        *POLLU[:3],
        lambda n: scattered(problems.RATE_CONSTANTS, n, relative=0.2),
        {"method": "Rodas4", "atol": 1e-10},
        "LSODA",
        (200_000, 40_000),
        1e-9,
        POLLU.reference[0],
    ),
    "Robertson": Workload(
        problems.robertson,
        1e5,
        [1, 0, 0],
        lambda n: scattered([0.04], n, relative=0.2)[0],
        {"method": "Rodas4"},
        "LSODA",
        (100_000, 100_000),
        1e-7,
    ),
    "Pleiades": Workload(
        problems.pleiades,
        3,
        lambda n: scattered(problems.STARS, n, absolute=1e-6),
        None,
        {"method": "DOP853", "rtol": 1e-10, "atol": 1e-10},
        "DOP853",
        (100_000, 10_000),
        1e-8,
        problems.STARS_X_AT_3[0],
    ),
    "Neuron": Workload(
        problems.neuron,
        100,
        [-65, 0.05, 0.6, 0.32],
        lambda n: np.linspace(30, 0, n),
        {},
        "RK45",
        (100_000, 20_000),
        1e-4,
    ),
    "Lorenz": Workload(
        problems.lorenz, 10, [1, 0, 0], lambda n: np.linspace(21, 0, n), {}, "RK45", (10**6, 10**5), 1e-4
    ),
}
WORKLOADS["Neuron, spikes logged"] = WORKLOADS["Neuron"]._replace(options={"events": spike})
WORKLOADS["Lorenz, saved"] = WORKLOADS["Lorenz"]._replace(options={"t_eval": np.linspace(0.1, 10, 100)})
WORKLOADS["Heat, 100 components"] = Workload(
    problems.heat,
    1,
    [1] * 100,
    lambda n: np.linspace(100, 1e4, n),
    {"method": "Rodas4"},
    "LSODA",
    (20_000, 2_000),
    1e-6,
)


def with_scipy(work: Workload, **options: Any) -> Any:
    start = work.start(1)[:, 0] if callable(work.start) else work.start
    args = (work.parameter(2)[..., 0],) if work.parameter else None
    options = {"rtol": 1e-6, "atol": 1e-9} | work.options | {"method": work.in_scipy} | options
    return solve_ivp(work.slope, (0, work.end), start, args=args, **options).y[0, -1]


def measure(name: str, xp: Any) -> None:
    work, n = WORKLOADS[name], WORKLOADS[name].samples[xp is np]
    start = work.start(n) if callable(work.start) else np.repeat(np.array(work.start, float)[:, None], n, 1)
    y0, args = xp.asarray(start), (xp.asarray(work.parameter(n)),) if work.parameter else ()
    latest: list[eagle.Solution] = []

    def solve() -> None:
        latest[:] = [eagle.solve_ode(work.slope, (0, work.end), y0, args=args, **work.options)]

    first, *times = (seconds(solve, xp) for _ in range(8))
    wanted = work.published or with_scipy(work, rtol=1e-11, atol=1e-13)
    error = abs(float(latest[0].y_final[0, 0]) - wanted) / max(abs(wanted), 1)
    if not latest[0].success or not error <= work.allowed:
        raise SystemExit(f"{name} is wrong: {latest[0].message}, with an error of {error:.1e}")
    began = time.perf_counter()
    with_scipy(work)
    theirs, ours = time.perf_counter() - began, statistics.median(times)
    row = {"Model": name, "Components": len(start), "Samples": n, "Time": timed(ours), "First call": timed(first)}
    row |= {"Trials": float(latest[0].steps.mean()), "Error": float(error)}
    report("models", xp, row | ({"SciPy, one sample": timed(theirs)} if xp is np else {}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(WORKLOADS), help=f"any of: {'; '.join(WORKLOADS)}")
    parser.add_argument("--only", choices=("numpy", "cupy"))
    options = parser.parse_args()
    for library in [options.only] if options.only else libraries():
        for name in options.names:
            measure(name, importlib.import_module(library))


if __name__ == "__main__":
    main()
