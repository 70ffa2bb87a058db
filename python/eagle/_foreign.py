"""Reads pandas, xarray, Arrow and the like through the protocols that they share. None of them is imported."""

import contextlib
from typing import Any

import numpy as np
import numpy.typing as npt

_PROTOCOLS = ("__array__", "__array_interface__", "__array_struct__")
_NAMES = ("column_names", "columns")  # Arrow's `columns` are the arrays themselves


def is_foreign(value: object) -> bool:
    """For a value that the extension does not take for an array: whether NumPy would."""
    if any(hasattr(value, protocol) for protocol in _PROTOCOLS):
        return not isinstance(value, np.generic)
    with contextlib.suppress(TypeError), memoryview(value):  # type: ignore[arg-type]
        return not isinstance(value, bytes)
    return False


def is_frame(value: object) -> bool:
    """Whether it is a table with a row for each sample."""
    return any(hasattr(type(value), names) for names in _NAMES)


def names_of(data: Any) -> list[Any] | None:
    """The names of the columns that `data[name]` gives, or None if it has none."""
    if isinstance(data, np.ndarray):
        return None if data.dtype.names is None else list(data.dtype.names)
    for names in (*_NAMES, "variables"):  # the last has a Dataset's coordinates too
        if hasattr(type(data), names):
            return list(getattr(data, names))
    return list(data.keys()) if hasattr(type(data), "keys") else None


def to_numpy(value: Any) -> npt.NDArray[Any]:
    """It shares the value's memory where it can. Missing values raise, since NumPy would make numbers of them."""
    if hasattr(type(value), "__dask_graph__"):  # whose __array__ would drop a mask
        value = value.compute()
    array = np.asanyarray(value)
    if missing := np.count_nonzero(np.ma.getmask(array)) or _count_missing(value):
        raise ValueError(
            f"{missing:,} of its values {'is' if missing == 1 else 'are'} missing, which a kernel would not see. Drop "
            "those samples, or fill them in, as with .fillna(x), .fill_null(x) or .filled(x)"
        )
    return np.asarray(array)


def _count_missing(value: Any) -> int:
    """A NaN among NumPy's own floats is a number like any other."""
    if is_frame(value):
        return sum(_count_missing(value[name]) for name in names_of(value) or () if not is_frame(value[name]))
    if hasattr(type(value), "null_count"):
        return int(value.null_count() if callable(value.null_count) else value.null_count)
    if not isinstance(getattr(value, "dtype", None), np.dtype):
        for test in ("isna", "isnull"):
            if hasattr(type(value), test):
                return int(np.count_nonzero(getattr(value, test)()))
    return 0


def shows_writes(value: Any, array: npt.NDArray[Any]) -> bool:
    """Whether `array`, from `to_numpy`, is the value's own memory, and the value is of a kind that may change."""
    if not array.flags.writeable or (array.size and not np.may_share_memory(array, np.asarray(value))):
        return False
    try:
        if hasattr(value, "__setitem__"):
            value[:1] = value[:1]
    except (TypeError, ValueError, IndexError):
        return False
    return True


def labels_of(value: Any, axis: int) -> tuple[Any, Any]:
    """The dimension's name and the index by which the value's own library would pair it along an axis, or None."""
    if hasattr(type(value), "dims") and hasattr(type(value), "indexes"):
        return value.dims[axis], value.indexes.get(value.dims[axis])
    return None, value.axes[axis] if hasattr(type(value), "axes") and hasattr(type(value), "equals") else None
