"""Results as tables of NumPy columns, from which pandas and Matplotlib take them."""

import importlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import numpy.typing as npt

from ._arrays import Array
from ._errors import ColumnError, Error
from ._grid import Grid

if TYPE_CHECKING:
    from pandas import DataFrame

Host = npt.NDArray[Any]


class Labels(NamedTuple):
    """A column of words: each row has the position of its own among `names`."""

    codes: Host
    names: list[str]


Table = dict[str, Host | Labels]


class MissingExtra(Error, ImportError):
    """An optional package is not installed."""


def require(operation: str, package: str, extra: str) -> Any:
    try:
        return importlib.import_module(package)
    except ModuleNotFoundError as error:
        if error.name != package:
            raise
        raise MissingExtra(
            f"{operation} needs {package}. Install it, as with pip install 'eagle-ensemble[{extra}]'"
        ) from None


def on_host(array: Array) -> Host:
    """Any library's array as NumPy's. It may share the memory of one on the CPU."""
    if hasattr(array, "detach"):  # PyTorch
        array = array.detach().cpu()
    elif hasattr(array, "__cuda_array_interface__") and hasattr(array, "get"):  # CuPy
        array = array.get()
    return np.asarray(array) if hasattr(array, "__array__") else np.from_dlpack(array, device="cpu")


def components(name: str, array: Host, dimensions: int = 1) -> dict[str, Host]:
    """The array itself if it has so many dimensions, and otherwise each of its rows, as `name[k]`."""
    return {name: array} if array.ndim == dimensions else {f"{name}[{k}]": row for k, row in enumerate(array)}


def beside(table: Table, owner: str, more: Mapping[str, Host | Labels]) -> Table:
    """`more`, with each name that the table has too changed to `owner.name`."""
    return {f"{owner}.{name}" if name in table else name: column for name, column in more.items()}


def numbers_of(column: Host | Labels) -> Host:
    return column.codes if isinstance(column, Labels) else column


def repeated(column: Host | Labels, times: int) -> Host | Labels:
    numbers = numbers_of(column).repeat(times)
    return Labels(numbers, column.names) if isinstance(column, Labels) else numbers


def require_swept(operation: str, over: Grid, table: Table) -> None:
    """Refuses all but a grid that has a point for each row of the table."""
    if not isinstance(over, Grid):
        raise ColumnError(f"{operation}: 'over' is a {type(over).__name__}; pass the eagle.grid that was swept")
    for column in table.values():
        if (rows := len(numbers_of(column))) != over.size:
            raise ColumnError(
                f"{operation}: the grid has {' by '.join(map(str, over.shape))} points, but the result has {rows:,} "
                "rows. Pass the grid that was swept"
            )


def points_of(over: Grid | None, table: Table) -> Table:
    """A column for each axis of the grid, to stand beside the table."""
    if over is None:
        return {}
    require_swept("to_pandas", over, table)
    return beside(table, "grid", {name: np.asarray(column) for name, column in over.items()})


def frame_of(table: Table, row: str | None, index: Any = None) -> "DataFrame":
    """Without a pandas `index`, the rows are numbered, and `row` says what they are."""
    pandas = require("to_pandas", "pandas", "pandas")
    columns = {
        name: pandas.Categorical.from_codes(*column) if isinstance(column, Labels) else column
        for name, column in table.items()
    }
    frame = pandas.DataFrame(columns, index, copy=True)
    if index is None:
        frame.index.name = row
    return frame
