"""The tracer's error, which points at the user's line and says what to write there."""

import difflib
import re
import sys
import traceback
from collections.abc import Iterable
from contextlib import ExitStack
from contextvars import ContextVar
from types import FrameType
from typing import NoReturn

from .._errors import Error
from .._place import UNTRACEABLE, Place, here, is_library
from .syntax import RUNTIME


class TraceError(Error, TypeError):
    """A function does something that cannot become a kernel. No `except` inside that function catches it."""

    def __str__(self) -> str:
        """The text starts with its line."""
        return RuntimeError.__str__(self)


class Signal(BaseException):
    """A message from one part of the tracer to another, which passes through the user's code."""


# NumPy replaces some errors with its own, so the latest is kept.
_latest: ContextVar[TraceError | None] = ContextVar("latest", default=None)

# What is to be undone once the user's function that is running has returned.
after_call: ContextVar[ExitStack | None] = ContextVar("after_call", default=None)


def latest_refusal() -> TraceError | None:
    return _latest.get()


def forget_refusal() -> None:
    _latest.set(None)


def raise_if_swallowed() -> None:
    """For a refusal that got as far as the user's code. NumPy may drop one that answers a mere question of its own."""
    refusal = _latest.get()
    if refusal and any(map(_is_users, (frame for frame, _ in traceback.walk_tb(refusal.__traceback__)))):
        raise refusal


def _is_users(frame: FrameType) -> bool:
    return not is_library(frame.f_globals.get("__name__", ""))


def raised_at(error: BaseException) -> Place:
    steps = traceback.walk_tb(error.__traceback__)
    return [here(), *(Place(frame.f_code.co_filename, line) for frame, line in steps if _is_users(frame))][-1]


def is_tracing() -> bool:
    return after_call.get() is not None


def asked_by_user() -> bool:
    """Whether the caller's caller is the user's code."""
    return _is_users(sys._getframe(2))


def refuse(message: str, place: Place | None = None, kind: type[TraceError] = TraceError) -> NoReturn:
    place = place or here()
    error = kind(f"{place}: {message}" + (f"\n    {place.text}" if place.text else ""))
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
    r"np\.(array|max|min|any|all)\(\[": STACK,
    r"np\.(max|min)\(": r"For two values, write np.\1imum(a, b).",
    r"\bsort(ed)?\(": "Put a few values in order with min and max.",
    r"\bfor\b.*\bif\b(?!.*\belse\b)": "A comprehension cannot leave out items by it. Write x if condition else 0.",
    r"\b(match|case)\b": "Write if and elif.",
    r"": "Choose with np.where(condition, a, b), and compare tuples part by part.",
}
_FOR_A_NUMBER = {
    r"\brandom\.\w+\(": "Pass rng=eagle.Random(...) as a column, and call s.rng.uniform() or s.rng.normal().",
    r"\w\[[^\]]*[<>][^\]]*\]": "In place of x[condition] = a, write x = np.where(condition, a, x).",
    r"\bmath\.(comb|perm|frexp|fsum|ulp|fma|sumprod)\(": r"A kernel has no math.\1. Write its formula.",
    r"np\.\w+\(\[": STACK,
    r"\]\s*[-+*/]?=[^=]": "To set its components, make the array inside the function, as with np.zeros(3).",
    r"\w\[": "To look a value up by a traced index, pass the array as eagle.table(array).",
    r"": "Use NumPy's functions, x.astype(dtype) to convert, and np.stack([...]) for a vector.",
}
_LANGUAGE = r"\b(if|elif|while|and|or|not|assert|math)\b|(?<![.\w])(min|max|int|float|range|any|all)\("
_NOT_REWRITTEN = (
    "A kernel follows if, while and math only in plain functions and methods whose source Python has, unchanged, and not "
    "in a generator, an operator or a function with a finally. Move this into such a function, in a file or "
    "a notebook, or write np.where and NumPy's functions."
)


def _refuse_as(what: str, advice: dict[str, str]) -> NoReturn:
    frame: FrameType | None = sys._getframe()
    while frame and is_library(module := frame.f_globals.get("__name__", "")):
        if (package := module.partition(".")[0]) in UNTRACEABLE:
            refuse(f"this function of {package} cannot be traced. Write its formula with NumPy, or use np.interp.")
        frame = frame.f_back
    place = here()
    code = place.text.partition("#")[0]
    if frame and RUNTIME not in frame.f_code.co_freevars and re.search(_LANGUAGE, code or "if"):
        advice = {"": _NOT_REWRITTEN} if not frame.f_code.co_name.endswith(("comp>", "expr>")) else advice
    cure = next(match.expand(text) for pattern, text in advice.items() if (match := re.search(pattern, code)))
    refuse(f"Python needs {what} here, but a traced value is known only when the kernel runs. {cure}", place)


def refuse_truth() -> NoReturn:
    _refuse_as("True or False", _FOR_A_TRUTH_VALUE)


def refuse_number() -> NoReturn:
    _refuse_as("a number", _FOR_A_NUMBER)
