"""Says why an argument is refused, and what to pass instead."""

import difflib
import operator
import random
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from . import _core
from ._arrays import Array
from ._errors import ColumnError

_DTYPES = "bool, an integer of 8 to 64 bits, float32 or float64"

# Each option, and what other libraries call it.
_OPTIONS = {
    "only": ("where", "mask", "active", "indices"),
    "in_place": ("inplace", "copy", "out", "overwrite"),
    "first_sample": ("offset", "first_index"),
    "max_steps": ("max_iter", "maxiter", "max_iterations", "iterations", "steps", "n_steps", "limit"),
    "wrt": ("argnums", "sensitivities"),
    "progress": ("verbose", "progress_bar", "show_progress", "tqdm"),
}
_ODE_OPTIONS = {
    "rtol": ("tol", "reltol", "rel_tol", "relTol"),
    "atol": ("abstol", "abs_tol", "absTol"),
    "t_eval": ("saveat", "save_at", "times", "ts"),
    "step": ("dt", "h", "step_size"),
    "first_step": ("dt0", "h0"),
    "max_step": ("hmax", "dtmax", "largest_step"),
    "max_steps": (*_OPTIONS["max_steps"], "mxstep"),
    "method": ("solver", "alg"),
    "events": (),
    "args": ("params",),
    "stop": (),
    "observe": (),
    "max_events": (),
    "wrt": _OPTIONS["wrt"],
    "progress": _OPTIONS["progress"],
}
_OWNERS = {
    "wrt": "calls outside a pipeline",
    "in_place": "for_each and run_until_done outside a pipeline",
    "max_steps": "run_until_done and solve_ode",
    "progress": "run_until_done outside a pipeline, solve_ode and replay",
}
_NO_OPTION = {
    "device": "The arrays decide the device",
    "dtype": "The arrays decide the types",
    "seed": "For random numbers, pass a column such as rng=eagle.Random(seed)",
}


def names_an_option(name: str) -> bool:
    return name in _OPTIONS or name in _OPTIONS["only"]


def refuse_keyword(name: str, columns: Collection[str], kind: str, lacking: Sequence[str] = ()) -> str:
    """For a keyword that is neither an option of the call nor one of the columns that a program of this kind reads."""
    options = _ODE_OPTIONS if kind == "ode" else _OPTIONS
    option_for = {word: option for option, words in options.items() for word in (option, *words)}
    near = next(iter(difflib.get_close_matches(name, [*option_for, *columns], 1, 0.8)), "")
    option = option_for.get(near)
    if name in _NO_OPTION:
        cure = _NO_OPTION[name]
    elif near in columns:
        cure = f"Did you mean the column {near}?"
    elif option == name or (option in ("max_steps", "progress") and kind == "once"):
        cure = f"The option {option} is for {_OWNERS.get(option or '', 'for_each and run_until_done')}"
    elif option or lacking:
        cure = f"Did you mean the option {option}?" if option else f"Did you mean the column {lacking[0]}?"
    else:
        cure = "Leave it out"
    read = ", ".join(columns) or ("t and y" if kind == "ode" else "its index")
    return f"it reads no column '{name}', but only {read}. {cure}"


def refuse_unnamed(operation: str) -> NoReturn:
    raise ColumnError(
        f"{operation}: a value after the kernel has no name. Pass each column and option as a keyword, as in x=x, or "
        "the columns in one dictionary or DataFrame whose labels are strings"
    )


def whole(name: str, value: Any, least: int, most: int) -> int:
    """`value` as an int. It may be a float such as 1e6."""
    if type(value) is int and least <= value <= most:
        return value
    try:
        number = int(value) if isinstance(value, float) and value.is_integer() else operator.index(value)
    except TypeError:
        number = least - 1
    if not least <= number <= most:
        raise ColumnError(f"{name} is {value!r}; it must be a whole number from {least} to {most}")
    return number


def _transposing(name: str) -> str:
    return f". If its rows are the samples, pass eagle.vectors({name}, sample_axis=0)"


def refuse_overlap(name: str, other: str) -> str:
    return f"'{other}' and '{name}' overlap in memory, and the kernel writes '{name}'. Pass a copy for one of them"


def refuse_mismatch(
    rule: str, column: str, found: str, expected: str, other: str, unmarked: list[str], immutable: list[str]
) -> str | None:
    """Python's words for the library's refusal of a column, or None if it is about none that the user has named.

    The library gives names in quotes. `unmarked` are the 2-D arrays that may lie the wrong way round.
    """
    if rule == "length" and other == "the scanner":
        has = f"'{column[1:-1]}' has" if column.startswith('"') else "the columns have"
        return (
            f"'only' was made from flags of the length {expected}, but {has} {found}. There must be a flag and a "
            "value for each sample"
        )
    if not column.startswith('"') or other[:1] not in '"':
        return None
    name, other = column[1:-1], other[1:-1]
    shape, wanted = ("(n,)" if k == "0" else f"({k}, n)" for k in (found, expected))
    return {
        "length": f"'{name}' has the length {found}, but '{other}' has {expected}. Every column needs one value for each "
        "sample; wrap an array to look values up in as eagle.table(...)"
        + next((_transposing(each) for each in (other, name) if each in unmarked), ""),
        "overlap": refuse_overlap(name, other),
        "type": f"'{name}' has the dtype {found}, but the kernel takes {expected}. Pass a converted copy, such as "
        f'{name}.astype("{expected}")',
        "components": f"'{name}' has the shape {shape}, but the kernel takes {wanted}"
        + _transposing(name) * ("0" not in (found, expected)),
        "read-only": f"'{name}' is read-only, but the kernel writes it. Pass in_place=False to get new arrays"
        + ", or pass a copy" * (name not in immutable),
        "not one value": f"'{name}' is one value for all samples: pass a number, a tuple or an eagle.Scalar",
    }[rule]


# The extension puts the operation and the column's name before each of these.


def refuse_value(value: object) -> str:
    if isinstance(value, (list, range)):
        return (
            f"is a {type(value).__name__}, which a kernel cannot use in place. Pass np.array(...) of it for a value "
            "for each sample, or a tuple for one vector for all"
        )
    if isinstance(value, tuple):
        return "is a tuple of more than numbers. For a vector for each sample, pass a (k, n) array, as np.stack makes"
    if isinstance(value, np.random.Generator | np.random.RandomState | random.Random):
        return f"is a {type(value).__name__}, which cannot draw inside a kernel. Pass eagle.Random(seed)"
    if isinstance(value, Mapping):
        return f"is a {type(value).__name__}, which holds several columns. Pass one of them, or all with **"
    return f"is a {type(value).__name__}, but a column is an array, a real number, or a Scalar, table, Random, Tally or Interpolant"


def refuse_marked(marked: _core.Marked) -> str:
    takes_value = _core.roles[marked.role].takes == "value"
    wanted = (
        "a number, a tuple or a Scalar" if takes_value else "an array of the shape (m,) or (k, m), as np.array makes"
    )
    return f"is a {marked.role} of a {type(marked.value).__name__}, but it takes {wanted}"


def refuse_shape(name: str, rows: int, samples: int, either_way: bool = False) -> str:
    return (
        f"has the shape ({rows}, {samples}), which would be {samples} vectors of {rows} components{_transposing(name)}"
        + "; if its columns are, with sample_axis=1" * either_way
    )


def refuse_dtype(array: Array) -> str:
    return f"has the dtype {array.dtype}, but a column holds {_DTYPES}. Convert it, as with .astype(float)"


def refuse_export(array: Array, error: Exception) -> str:
    if isinstance(array, np.ndarray) and (array.dtype.kind not in "biuf" or array.dtype.itemsize > 8):
        return refuse_dtype(array)
    return f"cannot be shared through DLPack: {error}"
