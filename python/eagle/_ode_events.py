"""Reads the `events` of solve_ode: functions with SciPy's attributes, and schedules."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._errors import ColumnError
from ._objects import Placed
from ._ode_values import function_in, numbers_in, own_times
from ._status import Status
from ._trace.ode import Event
from ._trace.trail import times_column


@dataclass(frozen=True, eq=False)
class Schedule:
    """An action at known times, as `at` returns it. It goes among the `events` of a solve."""

    times: Any
    """The times, as they were given."""
    action: Callable[..., Any]
    """The function that returns the new state."""
    log: bool
    """Whether the solution has `t_events` and `y_events` for it."""


def at(times: Any, action: Callable[..., Any], *, log: bool = True) -> Schedule:
    """Makes one of the `events` of a solve, which happens at known times. A step ends on each of them.

    A time at the start of the span counts, and one at its end does not. A float32 time stands for an end that rounds to
    it. Actions at one time run in the order of `events`, and then of j, and an output at that time has the state before
    them. An action that moves the state across an event's surface does not fire that event.

    The solve raises `ColumnError` for a 1-D array with as many times as there are samples. Pass `times[None]` for one
    time each, or `list(times)` if every sample has them all.

    Args:
        times: A list for all samples, or a `(k, n)` array with k for each. They may be in any order and may repeat, and
            NaN stands for none.
        action: `action(t, y, j, ...)` returns the new state. j is the place of the time in its list, and the other
            arguments are those of the slope.
        log: If false, the solution has no `t_events` and `y_events` for it.
    """
    return Schedule(times, function_in("the action of eagle.at", action), bool(log))


class _SharedTimes(Placed):
    """A table, which goes to the device of its call."""

    _traits = ("table", "float64", 0)

    def __init__(self, times: list[float]) -> None:
        self._times = np.array(times, float)

    def _place(self, gpu: int, *_: object) -> _core.Values:
        return _core.Values.from_host(self._times, "float64", 0, gpu)


class Events:
    """`kinds` is what a trace needs of them, and `columns` has the schedules' times."""

    def __init__(self, events: Any) -> None:
        self._given = [] if events is None else list(events) if isinstance(events, list | tuple) else [events]
        self.kinds = tuple(_schedule(each) if isinstance(each, Schedule) else _event(each) for each in self._given)
        self.columns = {
            times_column(k): _times(each.times) for k, each in enumerate(self._given) if isinstance(each, Schedule)
        }

    def refuse_ambiguity(self, samples: int) -> None:
        for each in self._given:
            if isinstance(each, Schedule) and samples > 1 and getattr(each.times, "shape", None) == (samples,):
                raise ColumnError(
                    f"solve_ode: eagle.at has {samples} times, and there are as many samples. For one time each, pass "
                    "times[None]. If every sample has them all, pass list(times)"
                )


def _times(times: Any) -> Any:
    if isinstance(times, _core.Marked) and times.role == "table":
        return times
    own = own_times("the times of eagle.at", times)
    return _SharedTimes(numbers_in("the times of eagle.at", times, 1, least=0)) if own is None else own


def _schedule(schedule: Schedule) -> Event:
    return Event(None, 0, schedule.action, is_logged=schedule.log)


def _event(event: Any) -> Event:
    name = getattr(function_in("an event", event), "__name__", "event")
    terminal, reset = getattr(event, "terminal", None) or 0, getattr(event, "reset", None)
    is_logged = bool(getattr(event, "log", True))
    if (
        not isinstance(terminal, int | float | np.number | np.bool_)
        or not 0 <= terminal < 2**32
        or terminal != int(terminal)
    ):
        raise ColumnError(
            f"solve_ode: {name}.terminal is {terminal!r}, but it is True, a Status, or the number of the crossing to end at"
        )
    if not terminal and reset is None and not is_logged:
        raise ColumnError(f"solve_ode: {name} is not terminal, has no reset and no log, so it would do nothing")
    direction = numbers_in(f"{name}.direction", getattr(event, "direction", 0), 0)[0]
    ends_as = int(terminal) if isinstance(terminal, Status) else int(Status.STOPPED) if terminal == 1 else None
    return Event(
        event,
        (direction > 0) - (direction < 0),
        reset and function_in(f"{name}.reset", reset),
        ends_as,
        0 if ends_as else int(terminal),
        is_logged,
    )
