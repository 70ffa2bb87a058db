"""np.interp, between the points of two vectors or two tables."""

from typing import Any

import numpy as np

from .errors import refuse
from .functions import handles, real
from .graph import DOUBLE
from .handles import Table
from .loop import repeat_until
from .values import lift


@handles(np.interp)
def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    x = lift(x).astype(DOUBLE)
    if x.shape:
        return lift([interp(part, xp, fp, left, right) for part in x])
    if isinstance(xp, Table) and isinstance(fp, Table):
        low, high = _search(x, xp)
        x0, x1, f0, f1 = xp[low], xp[high], fp[low], fp[high]
    else:
        xp, fp = real(xp), real(fp)
        if xp.ndim != 1 or xp.shape != fp.shape:
            refuse("np.interp takes xp and fp as two vectors of one length, or as two tables.")
        points = np.stack([xp, fp]).astype(DOUBLE)
        ends = np.concatenate([points[:, 0], points[:, min(1, len(xp) - 1)]])
        for k in range(1, len(xp) - 1):
            ends = np.where(x >= points[0, k], np.concatenate([points[:, k], points[:, k + 1]]), ends)
        x0, f0, x1, f1 = ends
    x0, x1, f0, f1 = (end.astype(DOUBLE) for end in (x0, x1, f0, f1))
    inside = np.where(x == x1, f1, np.where(x == x0, f0, (f1 - f0) / (x1 - x0) * (x - x0) + f0))
    return np.where(x < x0, f0 if left is None else left, np.where(x > x1, f1 if right is None else right, inside))


def _search(x: Any, xp: Table) -> tuple[Any, Any]:
    """The neighbouring entries that x lies between, or the two at the nearer end."""

    def bisect(v: Any) -> Any:
        middle = (v.low + v.high) >> 1
        beyond = x >= xp[middle]
        v.low, v.high = np.where(beyond, middle, v.low), np.where(beyond | (middle == v.low), v.high, middle)
        return v.high - v.low <= 1

    found, _ = repeat_until(64, bisect, low=0, high=xp.size - 1)
    return found.low, found.high
