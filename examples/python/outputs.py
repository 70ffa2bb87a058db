"""The snippets of docs/python-outputs.md."""

from typing import Any

import numpy as np

import eagle


# begin: records
@eagle.kernel
def hailstone(s: Any) -> Any:
    if s.n % 2:
        s.n = 3 * s.n + 1
        s.peaks.add(height=s.n)
    else:
        s.n //= 2
    return s.n == 1


peaks = eagle.Records(capacity=100)
eagle.run_until_done(hailstone, n=np.array([7, 8, 3]), peaks=peaks)
print(peaks["height"].values, peaks.counts, peaks["height"][2])
# end: records


# begin: stack
@eagle.kernel
def cascade(s: Any) -> Any:
    """A particle splits in two for as long as it has the energy."""
    if s.energy > 1:
        s.energy /= 2
        s.later.push(energy=s.energy)
        return False
    s.particles += 1
    if s.later.size == 0:
        return True
    s.energy = s.later.pop().energy
    return False


particles = np.zeros(3, int)
eagle.run_until_done(cascade, energy=np.array([1.0, 5, 1000]), particles=particles, later=eagle.Stack(depth=10))
print(particles)
# end: stack


# begin: log
def spring(t: Any, y: Any, omega: Any) -> Any:
    return [y[1], -(omega**2) * y[0]]


solution = eagle.solve_ode(spring, (0, 10), [1, 0], events=lambda t, y, _: y[0], args=(np.array([0.1, 1, 30]),))
assert solution.t_events
print(solution.t_events[0].counts, solution.t_events[0][1].round(3))
# end: log

# begin: sde
prices = eagle.solve_sde(
    lambda t, y: 0.05 * y, lambda t, y: 0.2 * y, (0, 1), np.ones(100_000), step=0.01, rng=eagle.Random(1)
)
print(prices.y_final.mean().round(3))
# end: sde


# begin: history
@eagle.kernel
def newton(s: Any) -> None:
    s.x = (s.x + s.a / s.x) / 2


x, pipeline = np.ones(3), eagle.Pipeline()
with pipeline.repeat(4):
    pipeline.for_each(newton, x=x, a=np.array([2.0, 4, 9]))
    largest = pipeline.history(pipeline.reduce("max", x))
pipeline.replay()
print(largest.values.round(3))
# end: history
