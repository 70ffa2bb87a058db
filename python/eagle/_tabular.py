"""The methods that all results share, and a tally's result, which needs nothing else."""

from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np
import numpy.typing as npt

from . import _plots
from ._errors import ColumnError
from ._grid import Grid
from ._tables import Table, frame_of, points_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

_MOST_SHOWN = 4  # bins, in a repr


class Tabular:
    """A result with a row for each sample, or for each bin."""

    __slots__ = ()
    _ROW = "sample"
    _index: Any = None  # of the call's pandas or xarray columns

    def _table(self) -> Table:
        """Its first column is plotted by default."""
        raise NotImplementedError

    def to_pandas(self, *, over: Grid | None = None) -> "DataFrame":
        """A DataFrame with copies of the numbers, and a row for each sample or bin.

        It has the index of the call's pandas columns, if there were any. An outcome gives `steps`, a categorical
        `status`, and any new columns. A vector has a column for each component, such as `p[0]`. With `over`, the grid
        that was swept, its axes are columns too. Where a name is taken, it becomes `columns.steps` or `grid.x`.

        Raises `ImportError` without pandas, and `ColumnError` if the grid has not one point for each row.
        """
        table = self._table()
        return frame_of(points_of(over, table) | table, self._ROW, self._index)

    def plot(self, column: str | None = None, *, over: Grid | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draws a column of `to_pandas`, by default the first, on `ax` or in a new figure. Returns the axes.

        It is a histogram of the samples, stacked by status. With `over`, the grid that was swept, it is a curve, or a
        map with the first axis across. An axis of one value does not count, and one from `np.geomspace` gets a
        logarithmic scale.

        Raises `ImportError` without Matplotlib, and `ColumnError` if the column or the grid does not suit the result.
        """
        return _plots.column(self._table(), column, over, ax)


class _Bins(NamedTuple):
    total: npt.NDArray[np.float64]
    """The sum of the deposits in each bin."""
    standard_error: npt.NDArray[np.float64]
    """The standard error of each total, from the tally's batches."""


class TallyResult(_Bins, Tabular):
    """A named tuple of the `total` of each bin and its `standard_error`, in the shape of the tally.

    If the tally has edges, a plot follows them, and a table has each bin's `low` and `high` one.
    Adding two raises `ColumnError`, since that would not be exact. Add the tallies themselves.
    """

    _ROW = "bin"
    _edges: tuple[npt.NDArray[np.float64], ...] | None = None

    def _names(self, word: str) -> list[str]:
        """One for each axis."""
        return [f"{word}[{k}]" for k in range(self.total.ndim)] if self.total.ndim > 1 else [word]

    def _table(self) -> Table:
        columns: Table = {name: column.ravel() for name, column in self._asdict().items()}
        indices = np.indices(self.total.shape).reshape(self.total.ndim, -1)
        if self.total.ndim > 1:
            columns |= zip(self._names(self._ROW), indices, strict=True)
        for word, side in (("low", 0), ("high", 1)) if self._edges else ():
            ends = (edges[index + side] for edges, index in zip(self._edges or (), indices, strict=True))
            columns |= zip(self._names(word), ends, strict=True)
        return columns

    def plot(self, column: str | None = None, *, over: Grid | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draws the totals, with bars of one standard error, on `ax` or in a new figure. Returns the axes.

        `over` is a grid with a point for each bin, and one of two axes gives a map. Raises `ImportError` without
        Matplotlib, and `ColumnError` if the column or the grid does not suit the result.
        """
        errors = self.standard_error.ravel() if column in (None, "total") else None
        if over is None and sum(length > 1 for length in self.total.shape) > 2:
            raise ColumnError(f"plot: the tally has the shape {self.total.shape}. Plot a slice or a sum of its total")
        if over is not None:
            return _plots.column(self._table(), column, over, ax, errors)
        if self._edges and all(np.isfinite(each).all() for each in self._edges):
            edges = dict(zip(self._names("x"), self._edges, strict=True))
            over = Grid({name: _plots.centres(each) for name, each in edges.items()})
            return _plots.column(self._table(), column, over, ax, errors, edges)
        over = Grid(dict(zip(self._names(self._ROW), map(np.arange, self.total.shape), strict=True)))
        return _plots.column(self._table(), column, over, ax, errors)

    def __add__(self, other: object) -> NoReturn:
        """A tuple's `+` would join the two."""
        raise ColumnError("results cannot be added exactly. Add the tallies themselves, as in (a + b).result()")

    __radd__ = __add__

    def __repr__(self) -> str:
        count = self.total.size
        first = zip(self.total.flat[:_MOST_SHOWN], self.standard_error.flat, strict=False)
        shown = [f"{total:g} ± {float(f'{error:.2g}'):g}" for total, error in first]
        return f"<TallyResult of {count:,} bin{'s' * (count > 1)}: {', '.join(shown)}{', ...' * (count > len(shown))}>"
