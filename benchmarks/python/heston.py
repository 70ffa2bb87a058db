"""Paths of Heston's model from Python, beside Numba's parallel loop if that is installed."""

import functools
import importlib.util
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from rows import libraries, median, report, timed

import eagle

STEPS, DT = 252, 1 / 252
REVERSION, LEVEL, VOLATILITY, CORRELATION, REST = 2.0, 0.04, 0.3, -0.6, 0.8


def step(x: Any, variance: Any, first: Any, second: Any) -> tuple[Any, Any]:
    v = max(variance, 0.0) * DT
    spread = math.sqrt(v)
    kick = VOLATILITY * spread * (CORRELATION * first + REST * second)
    return x + spread * first - 0.5 * v, variance + REVERSION * (LEVEL * DT - v) + kick


@eagle.kernel
def path(s: Any) -> None:
    x, variance = 0.0, LEVEL
    for _ in range(s.steps):
        x, variance = step(x, variance, *s.rng.normal(size=2))
    s.payoff = max(math.exp(x) - 1, 0.0)


def with_numba(payoffs: Any) -> Callable[[], Any]:
    numba = importlib.import_module("numba")
    compiled_step, prange = numba.njit(fastmath=True)(step), numba.prange

    def paths(out: Any) -> None:
        for i in prange(len(out)):
            x, variance = 0.0, LEVEL
            for _ in range(STEPS):
                x, variance = compiled_step(x, variance, np.random.standard_normal(), np.random.standard_normal())
            out[i] = max(math.exp(x) - 1, 0.0)

    return functools.partial(numba.njit(parallel=True, fastmath=True)(paths), payoffs)


def measure(xp: Any) -> None:
    paths = 200_000 if xp is np else 1_000_000
    payoffs = xp.zeros(paths)
    generators = {"xoshiro": eagle.Random(1, generator="xoshiro"), "Philox": eagle.Random(1)}
    contenders: dict[str, Callable[[], Any]] = {
        name: functools.partial(eagle.for_each, path, payoff=payoffs, steps=STEPS, rng=rng)
        for name, rng in generators.items()
    }
    if xp is np and importlib.util.find_spec("numba"):
        contenders["Numba, `prange`"] = with_numba(payoffs)
    row: dict[str, Any] = {"Workload": "Heston, from Python", "Samples": paths}
    prices = []
    for name, run in contenders.items():
        row[name] = timed(median(run, xp))
        prices.append(float(payoffs.mean()))
    if np.ptp(prices) > 8 * float(payoffs.std()) / math.sqrt(paths):
        raise SystemExit(f"the prices disagree: {prices}")
    report("heston", xp, row)


if __name__ == "__main__":
    for library in libraries():
        measure(importlib.import_module(library))
