"""The methods that all results share."""

from typing import TYPE_CHECKING

from . import _plots
from ._grid import Grid
from ._tables import Table, frame_of, points_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame


class Tabular:
    """A result with a row for each sample, or for each bin."""

    __slots__ = ()
    _ROW = "sample"

    def _table(self) -> Table:
        """Its first column is plotted by default."""
        raise NotImplementedError

    def to_pandas(self, *, over: Grid | None = None) -> "DataFrame":
        """A DataFrame with copies of the numbers. With `over`, the grid that was swept, its axes are columns too."""
        table = self._table()
        return frame_of(points_of(over, table) | table, self._ROW)

    def plot(self, column: str | None = None, *, over: Grid | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draws one column of `to_pandas`, on `ax` or in a new figure, and returns the axes.

        It is a histogram of the samples. With `over`, the grid that was swept, it is a curve or a map.
        """
        return _plots.column(self._table(), column, over, ax)
