"""np.interp, between the points of two vectors or two tables."""

from typing import Any

import numpy as np

from . import graph
from . import operations as op
from .errors import refuse
from .functions import handles, real
from .handles import Table
from .operations import DOUBLE
from .repeat import repeat_until
from .values import checked, lift, wrap


@handles(np.interp)
def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    x = lift(x).astype(DOUBLE)
    if x.shape:
        return lift([interp(part, xp, fp, left, right) for part in x])
    if isinstance(xp, Table) and isinstance(fp, Table):
        x = checked(x, xp.size != fp.size, "np.interp takes xp and fp as tables of one length")
        lone = xp.size == 1
        low, high = _search(x, xp, np.minimum(xp.size, fp.size))
        x0, x1, f0, f1 = xp[low], xp[high], fp[low], fp[high]
    else:
        xp, fp = real(xp), real(fp)
        if xp.ndim != 1 or xp.shape != fp.shape:
            refuse("np.interp takes xp and fp as two vectors of one length, or as two tables.")
        lone, points = len(xp) == 1, np.stack([xp.astype(DOUBLE), fp.astype(DOUBLE)])
        ends = np.concatenate([points[:, 0], points[:, min(1, len(xp) - 1)]])
        for k in range(1, len(xp) - 1):
            ends = np.where(
                piecewise("greater_equal", x, points[0, k]), np.concatenate([points[:, k], points[:, k + 1]]), ends
            )
        x0, f0, x1, f1 = ends
    x0, x1, f0, f1 = (end.astype(DOUBLE) for end in (x0, x1, f0, f1))
    slope = (f1 - f0) / (x1 - x0)
    from_left, from_right = slope * (x - x0) + f0, slope * (x - x1) + f1
    # Beside an infinity a line from one end is NaN. NumPy then tries the other, and then whether the ends are equal.
    level = np.isnan(from_right) & (f0 == f1) & ~np.isnan(x)
    line = np.where(np.isnan(from_left), np.where(level | lone, f0, from_right), from_left)
    inside = np.where(x == x1, f1, np.where(x == x0, f0, line))
    below = piecewise("less", x, x0) if left is None else x < xp[0]
    above = piecewise("greater", x, x1) if right is None else x > xp[-1]
    left, right = (end if given is None else lift(given).astype(DOUBLE) for end, given in ((f0, left), (f1, right)))
    return np.where(below, left, np.where(above, right, inside))


def piecewise(comparison: str, a: Any, b: Any) -> Any:
    """A comparison that chooses among pieces which meet."""
    return wrap(graph.node(op.COMPARISONS[comparison], a.node, b.node, detail=op.SEAMLESS))


def _search(x: Any, xp: Table, size: Any) -> tuple[Any, Any]:
    """The neighbouring entries that x lies between, or the two at the nearer end."""

    def bisect(v: Any) -> Any:
        middle = (v.low + v.high) >> 1
        beyond = x >= xp[middle]
        v.low, v.high = np.where(beyond, middle, v.low), np.where(beyond | (middle == v.low), v.high, middle)
        return v.high - v.low <= 1

    found, _ = repeat_until(64, bisect, low=0, high=size - 1)
    return found.low, found.high
