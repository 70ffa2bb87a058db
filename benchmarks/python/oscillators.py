"""The oscillators of benchmarks/ensemble/Oscillators.h, for any library."""

from typing import Any, NamedTuple

import numpy as np

DT = 0.01


def rk4(x: Any, v: Any, omega: Any, zeta: Any) -> tuple[Any, Any]:
    """Each library compiles this same function."""
    spring = -omega * omega
    damping = -2 * zeta * omega
    a1 = spring * x + damping * v
    v2 = v + DT / 2 * a1
    a2 = spring * (x + DT / 2 * v) + damping * v2
    v3 = v + DT / 2 * a2
    a3 = spring * (x + DT / 2 * v2) + damping * v3
    v4 = v + DT * a3
    a4 = spring * (x + DT * v3) + damping * v4
    return x + DT / 6 * (v + 2 * v2 + 2 * v3 + v4), v + DT / 6 * (a1 + 2 * a2 + 2 * a3 + a4)


class Ensemble(NamedTuple):
    x: Any
    v: Any
    left: Any
    omega: Any
    zeta: Any


def oscillate(s: Any) -> Any:
    s.x, s.v = rk4(s.x, s.v, s.omega, s.zeta)
    s.left -= 1
    return s.left <= 0


def draw(n: int, spread: bool = True) -> Ensemble:
    uniform = np.random.default_rng(1).uniform
    steps = np.ceil(10 * 100 ** uniform(0 if spread else 1, 1, n)).astype(np.int32)
    return Ensemble(uniform(-1, 1, n), uniform(-1, 1, n), steps, uniform(1, 10, n), uniform(0.01, 0.2, n))


def closed_form(start: Ensemble) -> Any:
    t, decay, rate = DT * start.left, start.zeta * start.omega, start.omega * np.sqrt(1 - start.zeta**2)
    return np.exp(-decay * t) * (start.x * np.cos(rate * t) + (start.v + decay * start.x) / rate * np.sin(rate * t))
