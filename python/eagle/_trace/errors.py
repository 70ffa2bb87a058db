"""The tracer's error, which points at the user's line and says what to write there."""

import difflib
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from contextvars import ContextVar
from types import FrameType
from typing import Any, NoReturn

from .._errors import Error
from .._place import UNTRACEABLE, Place, here, is_library


class TraceError(Error, TypeError):
    """A function does something that cannot become a kernel."""

    def __str__(self) -> str:
        """The text starts with its line."""
        return RuntimeError.__str__(self)


# NumPy replaces some errors with its own, so the latest is kept.
_latest: ContextVar[TraceError | None] = ContextVar("latest", default=None)

# What is to be undone once the user's function that is running has returned.
after_call: ContextVar[ExitStack | None] = ContextVar("after_call", default=None)


def is_tracing() -> bool:
    return after_call.get() is not None


def asked_by_user() -> bool:
    """Whether the caller's caller is the user's code."""
    return not is_library(sys._getframe(2).f_globals.get("__name__", ""))


def refuse(message: str, place: Place | None = None) -> NoReturn:
    place = place or here()
    error = TraceError(f"{place}: {message}" + (f"\n    {place.text}" if place.text else ""))
    _latest.set(error)
    raise error


def suggestion(name: str, known: Iterable[str]) -> str:
    by_lower = {each.lower(): each for each in known}
    near = difflib.get_close_matches(name.lower(), by_lower, 1)
    return f" Did you mean {by_lower[near[0]]}?" if near else ""


ONE_NUMBER = (
    "this is one number of one sample, not a vector. An array of the shape (n,) holds a number for each sample, and "
    "one of the shape (k, n) a vector. solve_ode takes a list as one vector."
)
NO_SIZE = f"{ONE_NUMBER} Pass the number of samples as a keyword."
STACK = "Build the vector with np.stack([...]): NumPy can do little more than arithmetic on an np.array of them."

# What to write instead, by what the line holds. The first match counts.
_FOR_A_TRUTH_VALUE = {
    r"\bwhile\b": "Loop with eagle.repeat_until, or return whether the sample is done and call run_until_done.",
    r"(?<![.\w])(max|min|sorted)\(": "Write np.maximum(a, b) or np.minimum(a, b).",
    r"(?<![.\w])(any|all)\(": "Write np.any or np.all of a vector, or join the conditions with | and &.",
    r"\bassert\b": "Return np.where(condition, eagle.Status.RUNNING, eagle.Status.STOPPED).",
    r"\b(el)?if\b": "Write np.where(condition, a, b), and join conditions as (a) & (b), (a) | (b) and ~(a).",
    r"\b(and|or|not)\b": "Write (a) & (b), (a) | (b) or ~(a).",
    r"np\.(array|max|min|any|all)\(\[": STACK,
    r"np\.(max|min)\(": r"For two values, write np.\1imum(a, b).",
    r"[<>]=?[^<>,]+[<>]": "Write a < x < b as (a < x) & (x < b), with the parentheses.",
    r"": "For if, write np.where(condition, a, b); for and, or and not, (a) & (b), (a) | (b) and ~(a); for max and "
    "min, np.maximum and np.minimum; for while, eagle.repeat_until; for np.array([...]), np.stack([...]).",
}
_FOR_A_NUMBER = {
    r"\brandom\.\w+\(": "Pass rng=eagle.Random(...) as a column, and call s.rng.uniform() or s.rng.normal().",
    r"\w\[[^\]]*[<>][^\]]*\]": "In place of x[condition] = a, write x = np.where(condition, a, x).",
    r"\bmath\.(a)(sin|cos|tan)(h|2)?\(": r"Write np.arc\2\3, not math.a\2\3.",
    r"\bmath\.(\w+)\(": r"Write NumPy's function, as in np.\1, not math.\1.",
    r"np\.\w+\(\[": STACK,
    r"\brange\(": "Loop with eagle.repeat_until, or take the count from a constant.",
    r"(?<![.\w])round\(": "Write np.round(x).",
    r"\b(float|int)\d*\(": r"Write x.astype(np.\g<1>64), or whichever type you need.",
    r"\]\s*[-+*/]?=[^=]": "To set its components, start a vector with np.zeros_like(y) or np.stack([...]).",
    r"\w\[": "To look a value up by a traced index, pass the array as eagle.table(array).",
    r"": "Use NumPy's functions in place of math's, x.astype(dtype) to convert, and np.stack([...]) for a vector.",
}


def _refuse_as(what: str, advice: dict[str, str]) -> NoReturn:
    frame: FrameType | None = sys._getframe()
    while frame and is_library(module := frame.f_globals.get("__name__", "")):
        if (package := module.partition(".")[0]) in UNTRACEABLE:
            refuse(f"this function of {package} cannot be traced. Write its formula with NumPy, or use np.interp.")
        frame = frame.f_back
    place = here()
    code = place.text.partition("#")[0]
    cure = next(match.expand(text) for pattern, text in advice.items() if (match := re.search(pattern, code)))
    refuse(f"Python needs {what} here, but a traced value is known only when the kernel runs. {cure}", place)


def refuse_truth() -> NoReturn:
    _refuse_as("True or False", _FOR_A_TRUTH_VALUE)


def refuse_number() -> NoReturn:
    _refuse_as("a number", _FOR_A_NUMBER)


def call(function: Callable[..., Any], usage: str, /, *args: Any, **keywords: Any) -> tuple[Any, Place]:
    """The result of a user's function, and the place to blame for it. `usage` says what arguments it gets."""
    _latest.set(None)
    try:
        with ExitStack() as undo:
            undo.callback(after_call.reset, after_call.set(undo))
            return function(*args, **keywords), _last_return(function)
    except Error:
        raise
    except (TypeError, ValueError, IndexError) as error:
        if refusal := _latest.get():
            raise refusal.with_traceback(error.__traceback__) from None
        if re.search(r"\(\) (missing|takes|got) ", str(error)) and raised_at(error) == here():
            refuse(f"{str(error).rpartition('<locals>.')[2]}. {usage}")
        if "'Sample'" in str(error):
            refuse(f"this is a whole sample, not one of its values. {usage}", raised_at(error))
        if re.search(r"'?(Number|Weak|Parameter)'? (object|has no len)", str(error)):
            lookup = " To look values up in an array, pass it as eagle.table(array)." * ("subscript" in str(error))
            refuse(f"{ONE_NUMBER} {usage}" if len(args) > 1 else ONE_NUMBER + lookup, raised_at(error))
        if "values to unpack" in str(error):
            refuse(f"{error}. Give one name to each component: each row of an array, or entry of y0.", raised_at(error))
        if re.search(r"ufunc|dtype\('O'\)", str(error)):
            refuse(f"NumPy cannot do this with traced values ({error}). {STACK}", raised_at(error))
        raise
    except Exception as error:
        if type(error).__module__.startswith("numba.") and "eagle._trace" in str(error):
            refuse("Numba cannot take a traced value. Call the function's py_func.", raised_at(error))
        raise


def raised_at(error: Exception) -> Place:
    place, entry = here(), error.__traceback__
    while entry:
        if not is_library(entry.tb_frame.f_globals.get("__name__", "")):
            place = Place(entry.tb_frame.f_code.co_filename, entry.tb_lineno)
        entry = entry.tb_next
    return place


def _last_return(function: Callable[..., Any]) -> Place:
    code = getattr(function, "__code__", None)
    if code is None:
        return here()
    start = max((start, line) for start, _, line in code.co_lines() if line)
    return Place(code.co_filename, start[1])
