"""One step of each ODE method as traced arithmetic, from the solver's own tables, for the passes to differentiate.

A state is a list of traced numbers.
"""

import functools
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from . import graph
from . import operations as op
from .derivatives import differentiate
from .stiffness import Mass
from .values import Number, wrap

State = list[Any]
Slope = Callable[[Any, State], State]
Rows = list[dict[int, Any]]  # a sparse matrix

_LARGEST_PIVOTED = 16  # beyond this, a matrix keeps the fixed pivots that the solver has for it


class Stepped(NamedTuple):
    y: State
    error: State | None = None  # the estimate, if the method has one
    damped: Callable[[State], State] | None = None  # takes the stiff part out of a change of the state


def _total(terms: Iterable[Any], like: Any) -> Any:
    listed = list(terms)
    return functools.reduce(operator.add, listed) if listed else wrap(graph.constant(0, like.dtype))


def _weighted(weights: Sequence[float], stages: Sequence[State]) -> State:
    pairs = [(w, stage) for w, stage in zip(weights, stages, strict=False) if w]
    return [_total((k[c] if w == 1 else w * k[c] for w, k in pairs), x) for c, x in enumerate(stages[0])]


def largest(values: Sequence[Any]) -> Any:
    return functools.reduce(np.maximum, values)


def moved(y: State, length: Any, rate: State) -> State:
    return [x + length * r for x, r in zip(y, rate, strict=True)]


def runge_kutta(method: str, slope: Slope, t: Any, y: State, h: Any, *, timed: bool) -> Stepped:
    table, length = _core.methods[method], h.astype(y[0].dtype)
    stages = [slope(t, y)]
    for node, row in zip(table["nodes"][1:], table["coupling"][1:], strict=True):
        stages.append(slope(t + node * h, moved(y, length, _weighted(row, stages))))
    end = moved(y, length, _weighted(table["weights"], stages))
    if "error_weights" not in table:
        return Stepped(end)
    weights = np.add(table["error_weights"], table.get("spare_weights", 0) if timed else 0).tolist()
    if len(weights) > len(stages):
        stages.append(slope(t + h, end))
    return Stepped(end, [length * rate for rate in _weighted(weights, stages)])


def dense_output(method: str, slope: Slope, t: Any, y: State, h: Any, until: Any) -> State:
    """The state at t + h, in a fixed step that goes on `until` some later time."""
    whole = until - t
    end = runge_kutta(method, slope, t, y, whole, timed=True).y
    length, share = whole.astype(y[0].dtype), np.where(h == whole, 1, h / whole).astype(y[0].dtype)
    graph.current().narrow(is_inside := (h != whole).node)
    inside = []
    for a, b, first, last in zip(y, end, slope(t, y), slope(until, end), strict=True):
        early = length * first - (b - a)
        inside.append(a + share * (b - a + (1 - share) * (early + share * (b - a - length * last - early))))
    graph.current().leave_to(graph.current().region.parent or graph.current().root)
    return [np.where(wrap(is_inside), x, b) for x, b in zip(inside, end, strict=True)]


def linearised(slope: Slope, t: Any, y: State) -> tuple[State, Rows, State]:
    """The slope, its Jacobian, and its derivative by time. As in the solver, what is not finite is left out."""
    region = graph.current().region
    first = len(region.nodes)
    with graph.current().revisit(region):
        inputs = [graph.append(op.COPY, x.node) for x in (*y, t)]
        value = slope(wrap(inputs[-1]), [*map(wrap, inputs[:-1])])
    tangents = differentiate(region, first, inputs)
    rows = [{k: wrap(node) for k, node in tangents.get(x.node, {}).items()} for x in value]
    rows = [{k: np.where(np.isfinite(x), x, 0) if x.node.scope else x for k, x in row.items()} for row in rows]
    return value, rows, [row.pop(len(y), 0.0) for row in rows]


def solver_of(rows: Rows, mass: Mass | None) -> Callable[[State], State]:
    """Factorises a matrix in place. Its diagonal gives the pivots, unless the mass matrix may have spoilt that."""
    n, is_plain = len(rows), not mass or mass.is_plain
    pattern = np.array([[column in row for column in range(n)] for row in rows])
    layout = _core.fix_pivots(n, pattern.tobytes(), is_plain)
    order = layout[0] if layout else list(range(n))
    pivots = not is_plain and (n <= _LARGEST_PIVOTED or not layout)
    steps: list[tuple[int, int, Any]] = []  # for two rows, where they swap or the factor of the first in the second
    zero = wrap(graph.constant(0, next(x for row in rows for x in row.values()).dtype))

    for place, k in enumerate(order):
        below = [row for row in order[place + 1 :] if k in rows[row]]
        for row in below if pivots else ():
            swap = abs(rows[row][k]) > abs(rows[k].get(k, zero))
            for column in sorted(rows[row].keys() | rows[k].keys()):
                a, b = rows[k].get(column, zero), rows[row].get(column, zero)
                rows[k][column], rows[row][column] = np.where(swap, b, a), np.where(swap, a, b)
            steps.append((k, row, swap))
        rows[k][k] = 1 / rows[k].get(k, zero)
        for row in below:
            factor = rows[row].pop(k) * rows[k][k]
            for column, x in rows[k].items():
                if column != k:
                    rows[row][column] = rows[row][column] - factor * x if column in rows[row] else -factor * x
            steps.append((k, row, factor))

    def solve(side: State) -> State:
        x = list(side)
        for k, row, how in steps:
            if how.dtype == op.BOOL:
                x[k], x[row] = np.where(how, x[row], x[k]), np.where(how, x[k], x[row])
            else:
                x[row] = x[row] - how * x[k]
        for k in reversed(order):
            for column, entry in rows[k].items():
                x[k] = x[k] if column == k else x[k] - entry * x[column]
            x[k] = x[k] * rows[k][k]
        return x

    return solve


def _mass_rows(mass: Mass | None, y: State) -> list[dict[int, float]]:
    if mass is None:
        return [{k: 1.0} for k in range(len(y))]
    return [{int(k): float(row[k]) for k in np.flatnonzero(row)} for row in mass.matrix]


def _constant(value: float, like: Any) -> Any:
    return wrap(graph.constant(value, like.dtype))


def rosenbrock(method: str, slope: Slope, mass: Mass | None, t: Any, y: State, h: Any) -> Stepped:
    """As eagle/ode/detail/Rosenbrock.h has it."""
    table, length, masses = _core.methods[method], h.astype(y[0].dtype), _mass_rows(mass, y)
    value, jacobian, by_time = linearised(slope, t, y)
    scales = [length if row else _constant(1, length) for row in masses]
    rows = [{k: -scale * x for k, x in row.items()} for row, scale in zip(jacobian, scales, strict=True)]
    for row, own in zip(rows, masses, strict=True):
        row |= {
            k: row[k] + m / table["gamma"] if k in row else _constant(m / table["gamma"], length)
            for k, m in own.items()
        }
    solve = solver_of(rows, mass)

    stages: list[State] = []
    for i, (node, weight) in enumerate(zip(table["nodes"], table["time_weights"], strict=True)):
        if stages:
            value = slope(
                t + node * h, [x + d for x, d in zip(y, _weighted(table["coupling"][i], stages), strict=True)]
            )
        side = [
            scale * (f + weight * length * drift if weight and isinstance(drift, Number) else f)
            for scale, f, drift in zip(scales, value, by_time, strict=True)
        ]
        if stages:
            feedback = _weighted(table["feedback"][i], stages)
            side = [
                _total([x, *(feedback[k] if m == 1 else m * feedback[k] for k, m in row.items())], x)
                for x, row in zip(side, masses, strict=True)
            ]
        stages.append(solve(side))

    def damped(change: State) -> State:
        return solve([_total((m / table["gamma"] * change[k] for k, m in row.items()), length) for row in masses])

    return Stepped([x + d for x, d in zip(y, _weighted(table["weights"], stages), strict=True)], stages[-1], damped)


def rates_from(slope: Slope, mass: Mass, t: Any, y: State) -> Callable[[State], State]:
    """Returns what turns a slope into the rates of the components. Those keep the constraints met."""
    masses = _mass_rows(mass, y)
    _, jacobian, by_time = linearised(slope, t, y)
    rows = [{k: _constant(m, y[0]) for k, m in own.items()} or row for own, row in zip(masses, jacobian, strict=True)]
    solve = solver_of(rows, mass)
    zero = _constant(0, y[0])
    return lambda value: solve(
        [f if own else zero - drift for own, f, drift in zip(masses, value, by_time, strict=True)]
    )
