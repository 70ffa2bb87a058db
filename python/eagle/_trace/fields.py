"""What a traced function sees of an Interpolant, whose table eagle/data/GridField.h lays out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import graph
from . import operations as op
from .errors import refuse
from .handles import Handle
from .interp import piecewise
from .operations import DOUBLE, INT
from .values import checked, lift, wrap

_RULE, _FILL, _VALUES_AT, _AXES_AT = range(1, 5)
_REFUSE, _CONSTANT = 0, 2


class GridField(Handle, role="interpolant"):
    ADVICE = "Call an Interpolant with a coordinate for each of its axes, as in field(x, y)."

    __getitem__ = Handle._misused

    def __call__(self, *point: Any) -> Any:
        """The coordinates come one by one, or as one vector. Vectors of each give a vector of values."""
        rank, _ = self._layout
        if len(point) == 1 and rank > 1 and lift(point[0]).shape[:1] == (rank,):
            point = tuple(lift(point[0]))
        if len(point) != rank:
            refuse(f"this Interpolant takes {rank} coordinate{'s' * (rank > 1)}, not {len(point)}.")
        point = tuple(lift(x).astype(DOUBLE) for x in point)
        if length := max(len(x) if x.shape else 0 for x in point):
            if any(x.shape not in ((), (length,)) for x in point):
                refuse("an Interpolant's coordinates are numbers, or vectors of one length.")
            return lift([self._at([x[k] if x.shape else x for x in point]) for k in range(length)])
        return self._at(point)

    def _at(self, point: Sequence[Any]) -> Any:
        rank, components = self._layout
        shares, strides = list[Any](), list[Any]()
        place: Any = 0
        outside: Any = False
        unknown: Any = False
        for axis, x in enumerate(point):
            cells, edges = self._whole(_AXES_AT + 1 + 3 * axis), self._whole(_AXES_AT + 2 + 3 * axis) + _AXES_AT
            # An ODE's solver finds a kink in time from these comparisons, so they are traced.
            cell = wrap(graph.node(op.CELL_NEAR, self._node, x.node, detail=(rank, components, axis)))
            up = (cell + 1 < cells) & piecewise("greater_equal", x, self._read(edges + cell + 1))
            down = (cell > 0) & piecewise("less", x, self._read(edges + cell))
            cell = np.where(up, cell + 1, np.where(down, cell - 1, cell))
            low, high = self._read(edges + cell), self._read(edges + cell + 1)
            before, beyond = piecewise("less", x, low), piecewise("greater", x, high)
            shares.append(np.where(before, 0.0, np.where(beyond, 1.0, (x - low) / (high - low))))
            place = place * (cells + 1) + cell
            strides = [*(stride * (cells + 1) for stride in strides), 1]
            outside = outside | (x < self._read(edges)) | (x > self._read(edges + cells))
            unknown = unknown | np.isnan(x)

        width = components or 1

        def blend(start: Any, axis: int) -> Any:
            if axis == rank:
                return self._read(start)
            low, high = blend(start, axis + 1), blend(start + strides[axis] * width, axis + 1)
            share = shares[axis]
            line = (1 - share) * low + share * high
            spoilt = np.isnan(line)  # at a node, an infinite neighbour does not count
            return np.where(spoilt & (share == 0), low, np.where(spoilt & (share == 1), high, line))

        rule, start = self._whole(_RULE), self._whole(_VALUES_AT) + place * width
        value = lift([blend(start + k, 0) for k in range(width)]) if components else blend(start, 0)
        value = np.where((rule == _CONSTANT) & outside, self._entry(_FILL), value)
        name = self._node.detail
        fits = wrap(graph.node(op.IS_GRID, self._node, detail=(rank, components)))
        value = checked(value, ~fits, f"'{name}' must be an Interpolant like the one that the kernel was saved with")
        advice = "Its option outside takes a number, or 'nearest'"
        return checked(
            value, fits & (rule == _REFUSE) & (outside | unknown), f"a point is outside '{name}', or NaN. {advice}"
        )

    def _entry(self, position: int) -> Any:
        return wrap(graph.node(op.GRID_ENTRY, self._node, detail=position))

    def _whole(self, position: int) -> Any:
        return wrap(graph.convert(self._entry(position).node, INT))

    def _read(self, position: Any) -> Any:
        return wrap(graph.node(op.PEEK, self._node, position.node_as(INT)))
