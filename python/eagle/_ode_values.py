"""Reads the plain values among the arguments of solve_ode."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._errors import ColumnError
from ._foreign import is_frame
from ._view import Vectors, View, vectors


def readable(name: str, value: Any) -> Any:
    """An array of NumPy's for a Series or the like, and anything else as it is."""
    view = View.of("solve_ode", name, value)
    return value if view is None else view.array


def numbers_in(name: str, value: Any, dimensions: int, least: int = 1) -> list[float]:
    value = readable(name, value)
    numbers = np.asarray(value.tolist() if hasattr(value, "tolist") else value)
    if numbers.dtype.kind not in "iuf" or numbers.ndim > dimensions or numbers.size < least:
        raise ColumnError(f"solve_ode: {name} must be {'one or more numbers' if dimensions else 'a number'}")
    return [float(number) for number in numbers.flat]


def function_in(name: str, function: Any) -> Callable[..., Any]:
    if not callable(function):
        raise ColumnError(f"solve_ode: {name} must be a function of (t, y, ...), not {function!r}")
    return function  # type: ignore[no-any-return]


def own_times(name: str, times: Any) -> Vectors | None:
    """Times of each sample's own, as a column; None for those that all share."""
    if isinstance(times, Vectors):
        return times
    if isinstance(times, list | tuple) and any(np.ndim(each) for each in times[:1]):
        raise ColumnError(
            f"solve_ode: {name} are nested lists. For times of each sample's own, pass an array of the shape (k, n), "
            "with NaN where a sample has fewer than k"
        )
    return vectors(times, sample_axis=0 if is_frame(times) else 1) if len(getattr(times, "shape", ())) == 2 else None
