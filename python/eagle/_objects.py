"""Scalar, and the base of all columns that are not arrays. Each goes to the device of the first call that uses it, and stays there.

A pickled one holds its state on the host, and its copy goes to the device of its own first call.
"""

import copyreg
from typing import Any, NoReturn

import numpy as np
import numpy.typing as npt

from . import _core
from ._arrays import device_name
from ._at_once import announce_read, require_no_block
from ._errors import ColumnError
from ._foreign import to_numpy
from ._tables import on_host


def _refuse_pipeline(_: object) -> NoReturn:
    raise ColumnError(
        "a Pipeline and its loops cannot be pickled, since they are recorded on this process's memory. Send a function "
        "that records them"
    )


copyreg.pickle(_core.Pipeline, _refuse_pipeline)
copyreg.pickle(_core.Values, _refuse_pipeline)  # every other holder of them sends their numbers


class Placed:
    """The extension reads the four attributes, and calls `_place(gpu, length, first_sample)` for the real thing."""

    _traits: tuple[str, str, int]  # the role, the dtype and the number of components
    _layout: tuple[Any, ...] = ()  # whatever else a trace depends on
    _gpu: int | None = None
    _size: int | None = None

    @property
    def device(self) -> str | None:
        """The name of its device, or None until a call has decided it."""
        return device_name(self._gpu)


def reals(what: str, value: Any) -> npt.NDArray[np.float64]:
    """A float64 copy on the host, of any library's array or of a list."""
    try:
        array = to_numpy(on_host(value) if hasattr(value, "__cuda_array_interface__") else value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise ColumnError(f"{what} cannot be read as an array: {error}") from None
    if array.dtype.kind not in "biuf":
        raise ColumnError(f"{what} must hold real numbers, not {array.dtype}")
    return array.astype(np.float64)


def axes_in(what: str, given: Any) -> list[npt.NDArray[np.float64]]:
    """The points of each axis. One vector of them stands for one axis."""
    several = isinstance(given, list | tuple) and any(map(np.ndim, given))
    return [reals(what, each) for each in (given if several else [given])]


def _complete(value: npt.ArrayLike) -> npt.ArrayLike:
    """The value itself, unless NumPy would make a number of a missing one in it."""
    if type(value) not in (float, int):
        try:
            for part in value if isinstance(value, list | tuple) else [value]:
                to_numpy(part)
        except ValueError as error:
            raise ColumnError(f"Scalar: its value cannot be read: {error}") from None
    return value


class Scalar(Placed):
    """One number or vector on a device. Recorded calls read it when they run, so it may change between replays.

    It keeps the shape and the `dtype` that it is made with, and stays on the device of its first call. Raises
    `ColumnError` unless the value is a real number or a short vector of them.
    """

    _is_result = False

    def __init__(self, value: npt.ArrayLike, dtype: npt.DTypeLike | None = None) -> None:
        self._host = np.array(_complete(value), dtype)
        self._values: _core.Values | None = None
        kind = self._host.dtype
        if self._host.ndim > 1 or self._host.size == 0 or kind.kind not in "biuf" or kind.char in "eg":
            raise ColumnError(f"Scalar: {value!r} is not a real number, or a short vector of them")
        self._host = self._host.astype(kind.name)
        self._traits = ("parameter", kind.name, self._host.size if self._host.ndim else 0)

    @classmethod
    def _of(cls, values: _core.Values) -> "Scalar":
        scalar = cls(np.zeros(values.components or (), values.dtype))
        scalar._values, scalar._gpu, scalar._is_result = values, values.gpu, True
        return scalar

    @property
    def value(self) -> Any:
        """The number or vector. Reading it waits for the device, and work that is already queued sees no change.

        Setting it raises `ColumnError` if the value does not fit the shape and dtype. A pipeline's block refuses a
        change.
        """
        if self._is_result and self._values is not None:
            announce_read("Scalar.value", self._values)
        return self._peek()

    @value.setter
    def value(self, value: npt.ArrayLike) -> None:
        require_no_block("Scalar.value", "Set it before the block, or let a kernel work the value out")
        given = np.asarray(_complete(value))
        fits = given.shape == self._host.shape and given.dtype.kind in "biuf"
        if fits:
            with np.errstate(all="ignore"):
                converted = given.astype(self._host.dtype)
            fits = converted.dtype.kind == "f" or np.array_equal(converted, given)
        if not fits:
            raise ColumnError(
                f"Scalar: {value!r} does not fit its dtype {self._host.dtype} and shape {self._host.shape}. "
                "Give those when you make it, as in Scalar(1.0)"
            )
        self._host = converted
        if self._values is not None:
            self._values.upload(converted.tobytes())

    def _peek(self) -> Any:
        return (self._host if self._values is None else self._values.to_host()).reshape(self._host.shape).copy()[()]

    def _place(self, gpu: int, *_: object) -> _core.Values:
        if self._values is None:
            self._values = _core.Values(gpu, self._traits[1], self._traits[2], self._host.tobytes())
            self._gpu = gpu
        return self._values

    def __float__(self) -> float:
        return float(self.value)

    def __int__(self) -> int:
        return int(self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __reduce__(self) -> tuple[Any, ...]:
        return Scalar, (self.value,)

    def __repr__(self) -> str:
        return f"Scalar({self._peek().tolist()}, dtype={self._host.dtype.name!r})"
