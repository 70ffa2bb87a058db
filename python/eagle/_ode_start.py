"""Reads the y0 of solve_ode, and tells its components from its samples."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ._arrays import Array, library_of, namespace_of
from ._errors import ColumnError
from ._trace import Argument
from ._trace.ode import STATE, System, trace_ode


def is_per_sample(value: Any) -> bool:
    return library_of(type(value)) is not None and len(value.shape) > 0


def start(y0: Any, others: Mapping[str, Any]) -> tuple[Array, bool]:
    """A new array of starting states, and whether the call is about one lone sample."""
    if is_per_sample(y0):
        library = library_of(type(y0))
        assert library
        if re.search("int|bool", str(y0.dtype)):
            y0 = _zeros_like(y0) + y0
        return library.copy(y0), False
    parts = list(y0) if isinstance(y0, list | tuple) else [y0]
    arrays = [part for part in parts if is_per_sample(part)]
    numbers = all(isinstance(part, int | float) or library_of(type(part)) for part in parts)
    numbers &= not any("complex" in str(getattr(part, "dtype", "")) for part in parts)
    if not parts or not numbers or any(array.shape != (len(arrays[0]),) for array in arrays):
        raise ColumnError(
            "solve_ode: y0 is an array of the shape (n,) or (k, n), or a list of k real numbers and (n,) arrays"
        )
    model = next(filter(is_per_sample, [*arrays, *others.values()]), None)
    zeros = _zeros_like(np.zeros(1) if model is None else model[0] if len(model.shape) > 1 else model)
    if arrays and all("float32" in str(array.dtype) for array in arrays):
        zeros = namespace_of(model).zeros_like(model)
    rows = [zeros + (part if is_per_sample(part) else float(part)) for part in parts]
    return namespace_of(zeros).stack(rows) if isinstance(y0, list | tuple) else rows[0], model is None


def _zeros_like(array: Array) -> Array:
    xp = namespace_of(array)
    return xp.zeros_like(array, dtype=xp.float64 if xp.__name__ == "torch" else float)


def refuse_ambiguity(system: System, arguments: Mapping[str, Argument], k: int) -> None:
    """For a y0 of k numbers, and arrays that make k samples of it.

    SciPy would hand the functions such an array whole. If they can take it so too, only the user knows what was meant.
    """
    arrays = {name: each for name, each in arguments.items() if each.kind == "array" and name != STATE}
    vectors = {name: replace(each, kind="scalar", components=k) for name, each in arrays.items() if not each.components}
    doubtful = [name for name, each in arrays.items() if each.components == k]
    for reading in [vectors, *({name: each} for name, each in vectors.items() if len(vectors) > 1)]:
        with suppress(Exception):  # whatever the user's function makes of a vector that it does not expect
            unread = trace_ode(system, {**arguments, **reading}).unread
            doubtful += [name for name in reading if name not in unread]
    if doubtful:
        name = re.sub(r"^arg(\d+)$", r"args[\1]", doubtful[0])
        whole = (
            "a matrix, capture it in the function"
            if doubtful[0] not in vectors
            else f"the components, pass tuple({name})"
        )
        raise ColumnError(
            f"solve_ode: y0 has {k} components and {name} has the length {k}, so it may be for the components or for "
            f"{k} samples. For {whole}. For samples, give y0 the shape ({k}, {k}), with a column for each"
        )
