"""Results as tables of NumPy columns, from which pandas and Matplotlib take them."""

import importlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
import numpy.typing as npt

from ._arrays import Array
from ._errors import ColumnError, Error

if TYPE_CHECKING:
    from pandas import DataFrame

Host = npt.NDArray[Any]


class Labels(NamedTuple):
    """A column of words: each row has the position of its own among `names`."""

    codes: Host
    names: list[str]


Table = dict[str, Host | Labels]


class Grid(Protocol):
    """All combinations of the axes' values, of which the last varies fastest."""

    @property
    def axes(self) -> Mapping[str, Array]: ...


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


def axes_of(operation: str, over: Grid, table: Table) -> dict[str, Host]:
    """The axes of a grid that has a point for each row of the table."""
    if not isinstance(getattr(over, "axes", None), Mapping):
        raise ColumnError(f"{operation}: 'over' is a {type(over).__name__}; pass the eagle.grid that was swept")
    axes = {name: on_host(axis) for name, axis in over.axes.items()}
    shape = [len(axis) for axis in axes.values()]
    for rows in {len(numbers_of(column)) for column in table.values()} - {np.prod(shape)}:
        raise ColumnError(
            f"{operation}: the grid has {' by '.join(map(str, shape))} points, but the result has {rows:,} rows. Pass "
            "the grid that was swept"
        )
    return axes


def points_of(over: Grid | None, table: Table) -> Table:
    """A column for each axis of the grid, to stand beside the table."""
    axes = {} if over is None else axes_of("to_pandas", over, table)
    points = (each.ravel() for each in np.meshgrid(*axes.values(), indexing="ij"))
    return beside(table, "grid", dict(zip(axes, points, strict=True)))


def frame_of(table: Table, index: str | None) -> "DataFrame":
    pandas = require("to_pandas", "pandas", "pandas")
    columns = {
        name: pandas.Categorical.from_codes(*column) if isinstance(column, Labels) else column
        for name, column in table.items()
    }
    frame = pandas.DataFrame(columns, copy=True)
    frame.index.name = index
    return frame
