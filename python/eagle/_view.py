"""One array that a call was given, whatever its library and layout, and the mark for the axis of its samples."""

from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import numpy.typing as npt

from . import _core
from ._arrays import NUMPY, Array, Library, library_of
from ._errors import ColumnError, Tracked
from ._foreign import is_foreign, is_frame, labels_of, shows_writes, to_numpy


@dataclass(frozen=True, eq=False)
class Vectors:
    """What `eagle.vectors` returns."""

    array: Array
    """The array, as it was given."""
    sample_axis: int
    """The axis that counts the samples: 0 for rows, or 1 for columns."""


def vectors(array: Array, sample_axis: int = 0) -> Vectors:
    """Marks a 2-D array as a vector for each sample: a row with `sample_axis=0`, or a column with `sample_axis=1`.

    A kernel writes it in place. Rows in C order cost a copy for each call, which `(k, n)` arrays do not. A DataFrame
    that is given for one column is read by rows without this mark, and so is a field of a structured `data`.

    An unmarked 2-D array is always `(k, n)`. A call refuses one with more rows than columns, unless another column,
    `only` or a plugin shows that its columns are the samples. For a sample at each pixel of an image, pass
    `image.reshape(-1)`.

    Raises `ColumnError` for a list, or for any other axis.
    """
    if isinstance(sample_axis, bool) or sample_axis not in (0, 1, -1, -2):
        raise ColumnError(f"vectors: sample_axis is {sample_axis!r}; write 0 for rows, or 1 for columns")
    if isinstance(array, list | tuple):
        raise ColumnError(f"vectors: it takes a 2-D array, not a {type(array).__name__}. Pass np.array(...) of it")
    return Vectors(array, int(sample_axis) % 2)


def require_untracked(operation: str, name: str, value: Any) -> None:
    """For an array, a marked one, or a list of numbers and arrays."""
    while isinstance(value, _core.Marked | Vectors):
        value = value.array if isinstance(value, Vectors) else value.value
    for part in value if isinstance(value, tuple | list) else [value]:
        if (library := library_of(type(part))) and (reason := library.tracking(part)):
            raise Tracked(f"{operation}: '{name}' cannot be shared, since {reason}", library)


class View:
    """The caller's memory, with the samples along the last axis.

    A kernel takes only contiguous, aligned numbers in native byte order. It works on a copy of any other view.
    """

    copy: Array | None = None
    written = False
    #: The labels of the samples' axis in xarray or pandas, if any.
    dimension: Any = None
    index: Any = None
    #: The Series or the like that the array came from, which may move its values at any time.
    owner: Any = None

    def __init__(self, operation: str, name: str, array: Any, sample_axis: int | None, role: str | None) -> None:
        """`role` is the one that it was marked with, if any."""
        self._operation, self.name, self.by_rows = operation, name, sample_axis == 0
        self._role = role or (None if sample_axis is None else "input")
        self._counts = role is None or _core.roles[role].per_sample
        library = library_of(type(array))
        if library is None:
            self.owner = array
            try:
                array = to_numpy(array)
            except (TypeError, ValueError) as error:
                self.refuse(f"cannot be read: {error}")
        if sample_axis is not None and len(shape := np.shape(array)) != 2:
            self.refuse(f"has the shape {tuple(shape)}, but eagle.vectors takes a 2-D array. Pass numbers without it")
        if library is None and array.ndim and self._counts:
            self.dimension, self.index = labels_of(self.owner, 0 if self.by_rows else -1)
        self.array = array.T if self.by_rows else array
        self.library: Library = library or NUMPY

        #: A NumPy array at the same addresses, or None where they are unknown. On a GPU it must not be read.
        self.footprint: npt.NDArray[Any] | None
        try:
            at = self.footprint = self.library.footprint(self.array)
            self.is_plain = at.flags.c_contiguous and at.flags.aligned and at.dtype.isnative
        except Exception:  # noqa: BLE001 (the extension takes such an array as it is, or says what is wrong with it)
            self.footprint, self.is_plain = None, True
        if not self.is_plain and not self.library.assigns:
            self.array, self.library = self.footprint, NUMPY

    @classmethod
    def of(cls, operation: str, name: str, value: Any) -> "View | None":
        """None for a value that is no array."""
        if type(value) in (float, int):
            return None
        require_untracked(operation, name, value)
        sample_axis = None
        role, value = (value.role, value.value) if isinstance(value, _core.Marked) else (None, value)
        if library := library_of(type(value)):
            if library.by_value:
                return None
        elif isinstance(value, Vectors):
            value, sample_axis = value.array, value.sample_axis
        elif not is_foreign(value) or hasattr(type(value), "_traits"):  # the extension reads the package's own objects
            return None
        elif is_frame(value) and role is None:
            sample_axis = 0
        return cls(operation, name, value, sample_axis, role)

    def refuse(self, cause: str) -> NoReturn:
        raise ColumnError(f"{self._operation}: '{self.name}' {cause}") from None

    @property
    def is_per_sample(self) -> bool:
        return self._counts and len(self.array.shape) > 0

    @property
    def contiguous(self) -> Array:
        return self.array if self.copy is None else self.copy

    def column(self) -> object:
        """What the extension takes."""
        return self.marked(self.contiguous)

    def marked(self, array: Array) -> object:
        """Another array of this one's shape, with this one's mark."""
        return _core.Marked(self._role, array) if self._role else array

    def result(self) -> Array:
        """The copy, the way round that the caller's array is. JAX transposes into new memory."""
        assert self.copy is not None
        return self.copy.T if self.by_rows else self.copy

    def is_same(self, other: "View") -> bool:
        """Whether both show the same numbers at the same addresses."""
        a, b = self.footprint, other.footprint
        if a is None or b is None:
            return False
        same_type = str(self.array.dtype) == str(other.array.dtype)
        return same_type and (a.ctypes.data, a.shape, a.strides) == (b.ctypes.data, b.shape, b.strides)

    def clashes_with(self, other: "View") -> bool:
        """Whether they share a byte that is written. Two interleaved views of one array share none."""
        if not (self.written or other.written) or self.footprint is None or other.footprint is None:
            return False
        return bool(np.shares_memory(self.footprint, other.footprint))

    def require_writable(self) -> None:
        """The extension checks the arrays that it is handed, but cannot see what they stand for."""
        if self.owner is not None and not shows_writes(self.owner, self.array):
            self.refuse(
                f"is read-only, since this {type(self.owner).__name__} cannot be changed through NumPy, but the kernel "
                "writes it. Pass in_place=False to get new arrays, or pass np.array(...) of it"
            )
        if self.copy is None or self.footprint is None:
            return
        if not self.footprint.flags.writeable:
            self.refuse("is read-only, but the kernel writes it. Pass in_place=False to get new arrays, or pass a copy")
        reach = self.footprint.itemsize
        for stride, length in sorted(zip(map(abs, self.footprint.strides), self.footprint.shape, strict=True)):
            if length > 1 and stride < reach:
                self.refuse(
                    "has samples that share memory, as after broadcasting, but the kernel writes it. Pass a copy"
                )
            reach += stride * (length - 1)
