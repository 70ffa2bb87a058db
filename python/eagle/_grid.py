"""All combinations of some parameters, as columns that are filled in only for the call that reads them."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _core
from ._arrays import NUMPY, Array, Library, library_of, namespace_of
from ._errors import ColumnError
from ._foreign import to_numpy


class GridColumn(np.lib.mixins.NDArrayOperatorsMixin):
    """One parameter's value at each point of a grid. It acts as a read-only 1-D array, but holds only its axis.

    A slice, as in `grid["k"][a:b]`, makes only that part.
    """

    ndim = 1

    def __init__(self, axis: npt.NDArray[Any], stride: int, size: int) -> None:
        self.axis, self.dtype, self.size, self.shape = axis, axis.dtype, size, (size,)
        self._stride = stride  # how many points in a row share a value

    def _spread(self, axis: Array) -> Array:
        blocks = (self.size // (len(axis) * self._stride) if self.size else 0, len(axis), self._stride)
        spread = namespace_of(axis).broadcast_to(axis.reshape(1, len(axis), 1), blocks)
        return (library_of(type(axis)) or NUMPY).copy(spread).reshape(self.size)

    def on_gpu(self, library: Library, gpu: int) -> Array:
        """As an array of that library. Only the axis travels."""
        axis = NUMPY.copy(self.axis)
        return self._spread(library.take(_core.Values(gpu, axis.dtype.name, len(axis), axis.tobytes()), axis.shape))

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> npt.NDArray[Any]:
        if copy is False:
            raise ValueError("a grid's column has no memory to share")
        array = np.asarray(self._spread(self.axis), dtype)
        array.flags.writeable = bool(copy)  # since a write would be lost
        return array

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        def filled(values: tuple[Any, ...]) -> tuple[Any, ...]:
            return tuple(np.asarray(each) if isinstance(each, GridColumn) else each for each in values)

        options |= {"out": filled(options["out"])} if "out" in options else {}
        return getattr(ufunc, method)(*filled(inputs), **options)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return self.axis[np.arange(*key.indices(self.size)) // self._stride % len(self.axis)]
        if isinstance(key, int | np.integer) and not isinstance(key, bool):
            return self.axis[range(self.size)[key] // self._stride % len(self.axis)]
        return np.asarray(self)[key]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"a grid's column has no {name}")
        return getattr(np.asarray(self), name)

    def __iter__(self) -> Iterator[Any]:
        return iter(np.asarray(self))

    def __len__(self) -> int:
        return self.size

    def __repr__(self) -> str:
        return f"<a grid's column of {self.size:,} points, over {np.array2string(self.axis, threshold=6)}>"


class Grid(Mapping[str, Any]):  # so that a type checker lets **grid stand beside options
    """What `eagle.grid` returns: a mapping of each parameter's column, in which the last parameter changes fastest.

    `pd.DataFrame(dict(grid))` lists its points.
    """

    def __init__(self, axes: Mapping[str, npt.ArrayLike]) -> None:
        if not axes:
            raise ColumnError("grid: it needs an axis, as in eagle.grid(k=[0.5, 1.0, 2.0])")
        self.axes = {name: _axis(name, values) for name, values in axes.items()}
        """A dictionary of each parameter's values, in order."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return tuple(map(len, self.axes.values()))

    @property
    def size(self) -> int:
        """The number of points."""
        return math.prod(self.shape)

    def reshape(self, values: Array, sample_axis: int | None = None) -> Array:
        """Puts the grid's axes in place of that of the samples: `(k, n, times)` becomes `(k, *shape, times)`.

        Raises `ColumnError` if no axis is as long as the grid has points, or if several are and no `sample_axis`
        chooses among them.
        """
        values = values if library_of(type(values)) or np.ma.isMaskedArray(values) else np.asarray(values)
        shape = tuple(values.shape)
        axes = [k for k, n in enumerate(shape) if n == self.size and sample_axis in (None, k, k - len(shape))]
        if not axes:
            raise ColumnError(
                f"Grid.reshape: the grid has {self.size:,} points, but the values have the shape {shape}. Pass an "
                "array with an axis of that length, such as solution.y, and as sample_axis only such an axis"
            )
        if len(axes) > 1:
            raise ColumnError(
                f"Grid.reshape: in the shape {shape}, any of the axes {axes} may count the samples. Pass sample_axis"
            )
        return values.reshape((*shape[: axes[0]], *self.shape, *shape[axes[0] + 1 :]))

    def __getitem__(self, name: str) -> GridColumn:
        return GridColumn(self.axes[name], math.prod(self.shape[list(self.axes).index(name) + 1 :]), self.size)

    def __iter__(self) -> Iterator[str]:
        return iter(self.axes)

    def __len__(self) -> int:
        return len(self.axes)

    def __eq__(self, other: object) -> bool:
        same_names = isinstance(other, Grid) and list(self) == list(other)
        return same_names and all(np.array_equal(axis, other.axes[name]) for name, axis in self.axes.items())  # type: ignore[attr-defined]

    def __repr__(self) -> str:
        axes = " by ".join(f"{len(axis):,} {name}" for name, axis in self.axes.items())
        return f"<Grid of {self.size:,} points: {axes}>"


def _axis(name: str, values: npt.ArrayLike) -> npt.NDArray[Any]:
    try:
        axis = to_numpy(values)
    except (TypeError, ValueError) as error:
        raise ColumnError(f"grid: '{name}' cannot be read: {error}") from None
    if axis.ndim != 1 or axis.dtype.kind not in "biuf":
        raise ColumnError(
            f"grid: '{name}' has the shape {axis.shape} and the dtype {axis.dtype}, but an axis is a list or a 1-D "
            "array of real numbers. Pass one value for all samples as a keyword of the call"
        )
    return axis


def grid(**axes: npt.ArrayLike) -> Grid:
    """All combinations of the axes' values, as a mapping of columns.

    It holds only the axes. A call fills in the columns that it reads, on the device of its other arrays, and frees them
    when it ends: 0.8 GB for each float64 column of 1e8 points. To need less, run slices of the columns, with
    `first_sample`.

    Raises `ColumnError` if there is no axis, or one is not a list or a 1-D array of real numbers.
    """
    return Grid(axes)
