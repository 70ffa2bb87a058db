"""Says why an argument is refused, and what to pass instead."""

import difflib
import operator
import random
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from ._arrays import Array
from ._errors import ColumnError

_DTYPES = "bool, an integer of 8 to 64 bits, float32 or float64"

# Each option, and what other libraries call it.
_OPTIONS = {
    "only": ("where", "mask", "active", "indices"),
    "in_place": ("inplace", "copy", "out", "overwrite"),
    "first_sample": ("offset", "first_index"),
    "max_steps": ("max_iter", "maxiter", "max_iterations", "iterations", "steps", "n_steps", "limit"),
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
    "progress": _OPTIONS["progress"],
}
_OWNERS = {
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
    return f"is a {type(value).__name__}, but a column is an array, a real number, or a Scalar, table, Random or Tally"


def refuse_table(value: object) -> str:
    return (
        f"is a table of a {type(value).__name__}, but it takes an array of the shape (m,) or (k, m), as np.array makes"
    )


def refuse_dtype(array: Array) -> str:
    return f"has the dtype {array.dtype}, but a column holds {_DTYPES}. Convert it, as with .astype(float)"


def refuse_export(array: Array, error: Exception) -> str:
    if isinstance(array, np.ndarray) and (array.dtype.kind not in "biuf" or array.dtype.itemsize > 8):
        return refuse_dtype(array)
    return f"cannot be shared through DLPack: {error}"
