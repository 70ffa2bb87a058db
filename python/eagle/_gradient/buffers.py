"""Arrays in the library's own memory, which need no array library, and the small kernels that work on them."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from .. import _core
from .._arrays import CPU, Array, Library
from .._kernel import Fixed
from .._monitor import monitored
from .._trace import Argument, Traced
from .._trace.kernel_derivatives import STATUS, conversion, summation, totals
from .._trace.original import copies_of

_MOST_COPIES = 64  # of an exact sum, for threads to add to without waiting
_MOST_COPIED_SUMS = 2**14


class _Own(Library):
    def __init__(self) -> None:
        self.export = lambda array: array.__dlpack__()
        self.stream = lambda gpu: 0

    def copy(self, array: Array) -> Array:
        new = Buffer.empty(array.values.gpu, array.dtype, array.shape)
        new.values.assign(array.values)
        return new

    def footprint(self, array: Array) -> np.ndarray:
        raise NotImplementedError


class Buffer:
    _library = _Own()

    def __init__(self, values: _core.Values, shape: Sequence[int] | None = None) -> None:
        self.values, self.dtype = values, np.dtype(values.dtype)
        self.shape = (values.length,) if shape is None else tuple(shape)
        self.ndim = len(self.shape)

    @classmethod
    def empty(cls, gpu: int, dtype: Any, shape: Sequence[int], *, zeroed: bool = False) -> "Buffer":
        return cls(_core.Values.allocate(gpu, np.dtype(dtype).name, math.prod(shape), zeroed), shape)

    @classmethod
    def from_host(cls, gpu: int, array: np.ndarray) -> "Buffer":
        return cls(_core.Values.from_host(np.ascontiguousarray(array), array.dtype.name, 0, gpu), array.shape)

    @classmethod
    def copy_of(cls, array: Array, shape: Sequence[int]) -> "Buffer":
        """Of a contiguous array."""
        return cls(_core.Call("copy", {"array": as_column(array)}).copy(), shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __dlpack__(self, **_: Any) -> Any:
        return self.values.shaped(self.shape).__dlpack__()

    def __dlpack_device__(self) -> tuple[int, int]:
        return (1, 0) if self.values.gpu == CPU else (2, self.values.gpu)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.values.to_host().reshape(self.shape), dtype)

    def reshape(self, _: Literal[-1]) -> "Buffer":
        return Buffer(self.values, (math.prod(self.shape),))

    def tolist(self) -> Any:
        return np.asarray(self).tolist()

    def as_table(self) -> _core.Marked:
        return _core.Marked("table", self)

    def taken(self, library: Library) -> Array:
        return library.take(self.values, self.shape)


def as_column(array: Array) -> _core.Marked:
    """With the samples along its last axis, however few they are."""
    return _core.Marked("input", array)


def launch(
    kernel: Fixed, columns: Mapping[str, Any], only: _core.Only | None = None, first_sample: int = 0, max_steps: int = 1
) -> _core.Outcome:
    """Runs a kernel on those of the columns that it declares. All that it writes must be the caller's own."""
    given = {column.name: columns[column.name] for column in kernel.traced.columns if column.name in columns}
    call = _core.Call("derivative", given, None, only, first_sample, True)
    return monitored(call.run, (kernel.program_on(call.gpu), max_steps), False)


@functools.lru_cache(maxsize=64)
def _helper(make: Callable[..., Traced], *arguments: Any) -> Fixed:
    return Fixed(make.__name__, make(*arguments))


def filled(gpu: int, dtype: Any, values: Sequence[float], samples: int) -> Buffer:
    """With a row for each of the values."""
    buffer = Buffer.empty(gpu, dtype, (len(values), samples), zeroed=not any(values))
    if any(values):
        kernel = _helper(conversion, Argument("parameter", np.dtype(float), len(values)), buffer.dtype)
        launch(kernel, {"from": tuple(values), "to": as_column(buffer)})
    return buffer


def converted(values: _core.Values, dtype: Any) -> _core.Values:
    if values.dtype == dtype:
        return values
    source = Buffer(values, [values.length * max(values.components, 1)])
    result = Buffer.empty(values.gpu, dtype, source.shape)
    launch(_helper(conversion, Argument("input", source.dtype), result.dtype), {"from": source, "to": result})
    return result.values


class Sums:
    """Exact sums for kernels to add to."""

    def __init__(self, gpu: int, shape: Sequence[int]) -> None:
        self._shape, count = shape, math.prod(shape)
        self._copies = min(1 << (_MOST_COPIED_SUMS // (count + 1)).bit_length(), _MOST_COPIES)
        self._words = Buffer.empty(gpu, np.int64, [count * self._copies * _core.words_of_sum], zeroed=True)

    def columns(self, name: str) -> dict[str, Any]:
        return {name: self._words.as_table(), copies_of(name): self._copies}

    def totals(self) -> Buffer:
        result = Buffer.empty(self._words.values.gpu, float, [math.prod(self._shape)])
        launch(_helper(totals), {"total": result, **self.columns("sums")})
        return Buffer(result.values, self._shape)


def summed(terms: Buffer, status: Buffer) -> Buffer:
    """Over the samples that have succeeded."""
    sums, kernel = (
        Sums(terms.values.gpu, terms.shape[:-1]),
        _helper(summation, terms.dtype, math.prod(terms.shape[:-1]) * (terms.ndim > 1)),
    )
    launch(kernel, {"terms": as_column(terms), STATUS: status, **sums.columns("sums")})
    return sums.totals()
