"""eagle.vjp, and the reading of the arguments of the calls that have derivatives."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from .. import _core
from .._errors import ColumnError, Tracked
from .._kernel import Fixed
from .._ode import as_sde, solve_ode, solve_sde
from .._ode_events import Schedule
from .._refusals import refuse_unnamed
from .._run import for_each, run_until_done
from .._trace.trail import times_column
from .._view import Vectors
from .base import Differentiable
from .reverse import PullBack
from .runs import Run
from .solves import Solve

Call = Callable[..., Any]

# Gets a variable's name, the place in it if that is a list of numbers, and an array or a number. Returns its stand-in.
Change = Callable[[str, int | None, Any], Any]


def vjp(call: Call, /, *arguments: Any, **keywords: Any) -> tuple[Any, PullBack]:
    """Makes a call of `for_each`, `run_until_done`, `solve_ode` or `solve_sde`. Returns its result, and a pull-back.

    No array is changed: the result has new ones, as with `in_place=False`. `pull_back(x=weights)` then gives the
    gradient of `(weights * x).sum()` by every variable, as the variables were at this call. It can be used many times.

    A kernel's variables are its columns of floats, tables and locals too. Those of a solve are `"y0"`, each parameter
    by its name or as `"args[0]"`, `"t_span[0]"`, `"t_span[1]"`, and `"events[k].times"` of a schedule. A Python integer
    is refused in a tuple, and wherever the function computes with it as an integer.

    There is no derivative of counts, flags, `Records`, logs, or what goes through a `Stack`; for the time of an event's
    k-th crossing, set `terminal = k` and use `t_final`. There is none by `t_eval`, the tolerances or the mass matrix,
    nor in `solve_sde` by the time of an event that acts, a schedule, a switch or an end of the span.

    Raises `ColumnError` for any other call, for `wrt` or `in_place=True`, and for an array that PyTorch or JAX
    differentiates as well.
    """
    if not any(call is each for each in (for_each, run_until_done, solve_ode, solve_sde)):
        raise ColumnError(
            f"vjp: its first argument is eagle.for_each, run_until_done, solve_ode or solve_sde, not {call!r:.60}. That "
            "call's own arguments follow, as in eagle.vjp(eagle.run_until_done, step, x=x)"
        )
    if keywords.pop("wrt", None) is not None:
        raise ColumnError(
            "vjp: there is no derivative of second order, which wrt would ask for here. To get only some gradients, "
            "pass wrt to the pull-back"
        )
    if keywords.get("in_place"):
        raise ColumnError("vjp: it changes no array, so it takes no in_place=True. The result has the new ones")
    differentiable = prepared(call, arguments, keywords, "reverse")
    return differentiable.run(), PullBack(differentiable)


@functools.cache
def _options_of(call: Call) -> list[str]:
    parameters = inspect.signature(call).parameters.values()
    return [each.name for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]


def prepared(
    call: Call, arguments: tuple[Any, ...], keywords: dict[str, Any], mode: str, kernel: Fixed | None = None
) -> Differentiable:
    """The `mode` is "forward" or "reverse". A `kernel` is that of an earlier trace of the same call."""
    names = _options_of(call)
    options = {name: value for name, value in keywords.items() if name in names}
    columns = {name: value for name, value in keywords.items() if name not in names}
    try:
        if call in (for_each, run_until_done):
            if not 0 < len(arguments) <= 2:
                refuse_unnamed(call.__name__)
            return Run(call, kernel or arguments[0], (*arguments, None)[1], options, columns, mode)
        options = inspect.signature(call).bind(*arguments, **options).arguments
        if call is solve_ode:
            return Solve("solve_ode", options, columns, kernel)
        with as_sde():
            return Solve("solve_sde", options, columns, kernel)
    except Tracked as error:
        raise ColumnError(
            f"{error.args[0].partition(' cannot be shared')[0]} is differentiated by its own library as well, and there is "
            "no derivative of second order. Leave out wrt and eagle.vjp, and let that library ask; or pass plain arrays"
        ) from None


def changed(
    arguments: tuple[Any, ...], keywords: Mapping[str, Any], change: Change
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """A call's arguments with other arrays and numbers. Those of a solve are all keywords, and a kernel's data is second."""

    def within(name: str, value: Any, part: int | None = None) -> Any:
        if isinstance(value, _core.Marked):
            return _core.Marked(value.role, within(name, value.value))
        if isinstance(value, Vectors):
            return replace(value, array=within(name, value.array))
        if isinstance(value, tuple | list) and part is None:
            return (list if isinstance(value, list) else tuple)(within(name, each, k) for k, each in enumerate(value))
        return change(name, part, value)

    def of_mapping(value: Any) -> Any:
        """Any other than a dict may have labels, so it stays if nothing in it changes."""
        if not isinstance(value, Mapping) and type(value).__name__ != "ParameterDict":
            return value
        old = dict(value.items())
        new = {name: within(name, each) for name, each in old.items()}
        return new if isinstance(value, dict) or any(new[name] is not old[name] for name in old) else value

    def of_event(k: int, event: Any) -> Any:
        return replace(event, times=within(times_column(k), event.times)) if isinstance(event, Schedule) else event

    def of_solve(name: str, value: Any) -> Any:
        if name == "events":
            return (
                [of_event(k, each) for k, each in enumerate(value)]
                if isinstance(value, list | tuple)
                else of_event(0, value)
            )
        if name == "t_span" or (name == "args" and isinstance(value, list | tuple)):
            return tuple(within(f"{name}[{k}]", each) for k, each in enumerate(value))
        return of_mapping(value) if name == "args" else within(name, value)

    own = within if arguments else of_solve
    return (*arguments[:1], *map(of_mapping, arguments[1:])), {
        name: own(name, value) for name, value in keywords.items()
    }
