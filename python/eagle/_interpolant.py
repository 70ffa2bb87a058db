"""A field on a grid, as a column that all samples share."""

import numbers
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from . import _core
from ._errors import ColumnError
from ._objects import Placed, axes_in, reals
from ._trace.errors import refuse


class Interpolant(Placed):
    """Linear along each of one to three `axes` between the nodes of a grid, which may be uneven. A kernel calls it.

    `values` has an axis for each of those, and may have a last one for the components of a vector. A point outside the
    grid is an error, unless `outside` is a number for it, or "nearest". It keeps a float64 copy of all that.

    Raises Error if an axis neither rises nor falls throughout, or if the shapes disagree.
    """

    _traits = ("table", "float64", 0)

    def __init__(self, axes: Any, values: npt.ArrayLike, *, outside: float | Literal["nearest"] | None = None) -> None:
        points = axes_in("Interpolant: axes", axes)
        if len(points) > 3 or any(each.ndim != 1 for each in points):
            raise ColumnError("Interpolant: axes is a vector of points, or a tuple of up to three such vectors")
        table, shape = reals("Interpolant: values", values), tuple(map(len, points))
        if table.shape[: len(shape)] != shape or table.ndim > len(shape) + 1 or 0 in table.shape[len(shape) :]:
            raise ColumnError(
                f"Interpolant: the axes have {shape} points, but the values have the shape {table.shape}. A vector's "
                "components go along one more axis, the last"
            )
        is_nearest = isinstance(outside, str) and outside == "nearest"
        if not (outside is None or is_nearest or isinstance(outside, numbers.Real)):
            raise ColumnError(f"Interpolant: outside is a number or 'nearest', not {outside!r:.60}")
        for axis, each in enumerate(points):
            if len(each) > 1 and np.all(each[1:] < each[:-1]):
                points[axis], table = each[::-1], np.flip(table, axis)
        self._layout = len(shape), (*table.shape, 0)[len(shape)]
        fill = None if outside is None or is_nearest else float(outside)
        grid = [each.tolist() for each in points]
        self._table = _core.grid_table(grid, np.ascontiguousarray(table), self._layout[1], is_nearest, fill).to_host()
        self._copies: dict[int, _core.Values] = {}

    def _place(self, gpu: int, *_: object) -> _core.Values:
        if gpu not in self._copies:
            self._copies[gpu] = _core.Values.from_host(self._table, "float64", 0, gpu)
        return self._copies[gpu]

    def __call__(self, *_: object) -> Any:
        refuse(
            "an Interpolant is a column. Pass it to the call, as in field=field, and write s.field(x) in the kernel."
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_copies": {}}

    def __repr__(self) -> str:
        axes, components = self._layout
        values = f"vectors of {components}" if components else "numbers"
        return f"<Interpolant of {values} in {axes} dimension{'s' * (axes > 1)}>"
