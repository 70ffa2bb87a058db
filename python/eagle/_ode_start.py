"""Reads the y0 of solve_ode, and tells its components from its samples."""

import functools
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import Array, library_of, namespace_of
from ._errors import ColumnError
from ._grid import GridColumn
from ._inputs import Inputs
from ._kernel import Kernel
from ._random import Random
from ._trace import Argument
from ._trace.ode import RANDOM, STATE, System, trace_ode
from ._trace.values import lift
from ._view import Vectors

OWN_TIMES = "t_eval"  # the column of output times that differ between the samples


class Start(NamedTuple):
    y: Array  # new, for the solver to work in
    column: object  # the same, as the extension takes it
    others: dict[str, Any]  # and so the other columns
    labels: Any  # the index of those that came from pandas
    lone: bool = False  # whether the call is about one sample, without any array
    doubtful: bool = False  # whether y0 is k numbers, and parameters that could be meant for them make k samples


def start(y0: Any, others: Mapping[str, Any]) -> Start:
    listed = isinstance(y0, list | tuple)
    given = {f"y0[{k}]": part for k, part in enumerate(y0)} if listed else {"y0": y0}
    inputs = Inputs("solve_ode", {**given, **others})
    arrays = {name: view.contiguous for name, view in inputs.views.items() if view.is_per_sample}
    columns = inputs.columns()
    parts = {name: columns.pop(name) for name in given}
    spans = [name for name in arrays if name.startswith(("t_span[", "events[")) or name == OWN_TIMES]
    for name in spans:
        if "int" in str(arrays[name].dtype) and "64" in str((times := _as_real(arrays[name])).dtype):
            columns[name] = inputs.views[name].marked(times)  # JAX may have no float64, and float32 would round them

    if "y0" in arrays:
        y, view = arrays["y0"], inputs.views["y0"]
        y = view.library.copy(_as_real(y))
        return Start(y, view.marked(y), columns, inputs.index)

    own = [arrays[name] for name in parts if name in arrays]
    numbers = all(isinstance(part, (int, float)) or _is_real(part) for part in parts.values())
    if not parts or not numbers or any(array.shape != (len(own[0]),) for array in own):
        raise ColumnError(
            "solve_ode: y0 is an array of the shape (n,) or (k, n), or a list of k real numbers and (n,) arrays"
        )
    model = next(iter(arrays.values()), None)
    if model is None and isinstance(random := others.get(RANDOM), Random) and (random._size or 1) > 1:
        model = np.zeros(random._size or 1)
    if model is not None and len(model.shape) > 1:
        _core.Call("solve_ode", columns).require_sample_axes()  # since y is about to take its sample axis for granted
    zeros = _zeros_like(np.zeros(1) if model is None else model[0] if len(model.shape) > 1 else model)
    if own and all("float32" in str(array.dtype) for array in own):
        zeros = namespace_of(model).zeros_like(model)
    rows = [zeros + (part if name in arrays else float(part)) for name, part in parts.items()]
    if not listed:
        return Start(rows[0], rows[0], columns, inputs.index, model is None)
    y = namespace_of(zeros).stack(rows)
    doubtful = 1 < len(rows) == len(zeros) and not own and not spans
    doubtful = doubtful and not all(isinstance(others[name], GridColumn | Vectors) for name in arrays)
    return Start(y, _core.Marked("input", y), columns, inputs.index, model is None, doubtful)


def starting_call(y0: Any, begin: Start) -> tuple[Kernel, dict[str, Any]]:
    """The kernel that sets the state from y0, for a replay, and its columns."""
    listed = isinstance(y0, list | tuple)
    parts = {f"y0[{k}]": part for k, part in enumerate(y0)} if listed else {"y0": y0}
    return _starter(tuple(parts), listed), {"y": begin.column, **parts}


@functools.lru_cache(maxsize=32)
def _starter(names: tuple[str, ...], listed: bool) -> Kernel:
    def start_of_solve(s: Any) -> None:
        parts = [lift(getattr(s, name)).astype(s.y.dtype) for name in names]
        s.y = parts if listed else parts[0]

    return Kernel(start_of_solve)


def _is_real(part: Any) -> bool:
    return library_of(type(part)) is not None and "complex" not in str(part.dtype)


def _as_real(array: Array) -> Array:
    kind = getattr(array.dtype, "kind", None)  # PyTorch has none, and NumPy takes microseconds to name a dtype
    is_whole = kind in "biu" if kind else re.search("int|bool", str(array.dtype))
    return _zeros_like(array) + array if is_whole else array


def _zeros_like(array: Array) -> Array:
    if type(array) is np.ndarray:
        return np.zeros(array.shape)
    xp = namespace_of(array)
    return xp.zeros_like(array, dtype=xp.float64 if xp.__name__ == "torch" else float)


def refuse_ambiguity(system: System, arguments: Mapping[str, Argument], k: int) -> None:
    """For a y0 of k numbers, and arrays that make k samples of it.

    SciPy would hand the functions such an array whole. If they can take it so too, only the user knows what was meant.
    """
    arrays = {name: each for name, each in arguments.items() if each.is_array and name != STATE}
    vectors = {
        name: replace(each, role="parameter", components=k) for name, each in arrays.items() if not each.components
    }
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
