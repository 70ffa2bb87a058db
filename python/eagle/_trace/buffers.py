"""Traces a function again, once a trace has shown that an array, a loop or a column must be treated otherwise.

An array, as in dydt = np.zeros(2); dydt[0] = y[1], stays NumPy's for as long as it holds constants. Once it must hold
more, the expression that made it gives a traced vector. A long loop over constants stays a loop, unless something then
fails, or might differ from Python.
"""

import functools
import weakref
from collections.abc import Callable, Collection
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, ParamSpec, TypeVar

import numpy as np

from .errors import Signal, TraceError
from .journal import memory_of
from .values import lift

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
Site = tuple[Any, int]  # an expression or a loop, by its code and its place in that


@dataclass
class Plan:
    vectors: set[Site] = field(default_factory=set)
    unrolled: set[Site] = field(default_factory=set)
    too_long: set[Site] = field(default_factory=set)  # the loops that stay rolled in spite of doubts
    rows: dict[str, bool] = field(default_factory=dict)  # whether a column of vectors stays in memory, if known
    layouts: dict[str, Any] = field(default_factory=dict)  # of the rows of records and stacks

    # The present trace fills these.
    arrays: dict[int, tuple[Callable[[], Any], Site]] = field(default_factory=dict)
    rolled: dict[Site, float] = field(default_factory=dict)  # with their numbers of passes


_plan: ContextVar[Plan | None] = ContextVar("plan", default=None)


def plan() -> Plan:
    return _plan.get() or Plan()


class TraceAgain(Signal):
    """The plan has changed."""


class _NeedsUnrolling(Signal):
    pass


class TooLong(TraceError):
    """An unrolled loop would take minutes to compile."""


def with_buffers(trace: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    @functools.wraps(trace)
    def until_settled(*args: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        now = Plan()
        latest: tuple[Site, BaseException] | None = None  # the loop that is being unrolled, and why
        while True:
            now.arrays, now.rolled, token = {}, {}, _plan.set(now)
            try:
                return trace(*args, **keywords)
            except TraceAgain:
                continue
            except TooLong as error:
                if not latest or isinstance(latest[1], Exception):
                    raise latest[1] if latest else error from None
                now.unrolled.remove(latest[0])
                now.too_long.add(latest[0])
                latest = None
            except (Exception, _NeedsUnrolling) as error:
                sites = now.rolled if isinstance(error, Exception) else error.args[0]
                if not sites:
                    raise
                latest = min((site for site in now.rolled if site in sites), key=now.rolled.__getitem__), error
                now.unrolled.add(latest[0])
                now.vectors.clear()
            finally:
                _plan.reset(token)

    return until_settled


def unroll(sites: Collection[Site]) -> None:
    """Returns only if none of these loops can be unrolled."""
    if possible := {site for site in sites if site in plan().rolled} - plan().too_long:
        raise _NeedsUnrolling(possible)


def made_at(site: Site, array: Any) -> Any:
    """What stands for a new array of numbers."""
    if site in plan().vectors:
        return lift(array)
    plan().arrays[id(memory_of(array))] = weakref.ref(memory_of(array)), site
    return array


def _site_of(value: Any) -> Site | None:
    known = plan().arrays.get(id(memory_of(value))) if isinstance(value, np.ndarray) else None
    return known[1] if known and known[0]() is memory_of(value) else None


def must_hold_traced(array: Any) -> None:
    """Returns only if the function has not made this array."""
    if site := _site_of(array):
        plan().vectors.add(site)
        raise TraceAgain


def is_buffer(value: Any) -> bool:
    return _site_of(value) is not None
