"""The trail that a solve leaves for its derivatives, and each of its legs as a function that can be differentiated.

eagle/ode/detail/Trail.h writes the rows, as doubles. A row has:

- the kind of its leg;
- with switch times, the earliest and the latest time that the slope may see;
- the side of each switch on the state, whose size tells `crossing.py` whether a switch's row is about it;
- which output, event or schedule it is about, what a move has `_Crossed`, or a switch's `Timing`;
- the date at which it starts, and that at which it ends. In the place of the latter, a schedule has the place of the
  time in its list, an event its `_Firing`, and a switch the signed time within which switch times count as one;
- the state at its start, and the slope there;
- for a fixed step its end, or with noise the increment of the Wiener process.

Values come from the rows, so the derivatives belong to the very path that the solve took. They are carried by the state
and by its *lag*: how far the variables move the time at which the sample has that state.
"""

import enum
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._place import Place
from . import graph, steppers
from . import operations as op
from .columns import Columns
from .crossing import Timing, root_reach
from .derivatives import push_forward
from .graph import Node, Region
from .operations import DOUBLE, INT
from .original import Original
from .steppers import State, Stepped, largest, moved
from .stiffness import Mass
from .switches import may_jump
from .values import wrap

if TYPE_CHECKING:
    from .ode import System

ROWS, FIRST_ROWS, COUNTS, DATES = TRAIL = (" rows", " first rows", " counts", " dates")
SPAN = ("t_span[0]", "t_span[1]")


def times_column(event: int) -> str:
    """No keyword has such a name."""
    return f"events[{event}].times"


class Leg(enum.IntEnum):
    MOVE = 0
    SAVE = 1
    EVENT = 2
    SCHEDULE = 3
    SWITCH = 4
    END = 5


class _Crossed(enum.IntEnum):
    """A jump in the slope that no switch or event accounts for."""

    NOTHING = 0
    JUMP = 1
    JUMP_OF_STATE = 2


class _Firing(enum.IntFlag):
    """What eagle/ode/detail/EventFiring.h tells of an event."""

    LATER = 1  # another has fired at this instant
    MOVED = 2  # whose reset has changed this one's function
    JUMPS = 4  # its function seems to jump through zero


class OriginalSystem(Original):
    """`timing` names the columns that have a say in the times, known beforehand, at which the slope jumps.

    A solver that `seeks_jumps` looks for others inside its steps. `hidden_timing` is for those that depend on time alone.
    """

    def __init__(
        self,
        functions: Mapping[str, Region],
        columns: Columns,
        place: Place,
        system: "System",
        mass: Mass | None,
        *,
        is_timed: bool,
        sides: int,
        timing: Collection[str],
        seeks_jumps: bool,
        hidden_timing: Collection[str],
    ) -> None:
        needed = ("Slope", "Noise", "Observe", "Crossing", "Event", "Action")
        super().__init__(
            {k: each for k, each in functions.items() if k.startswith(needed)}, columns, place, settled=False
        )
        self.system, self.mass, self.timing, self.written = system, mass, timing, []
        self.seeks_jumps, self.hidden_timing = seeks_jumps, hidden_timing
        #: Whether the trail takes finer steps at a front.
        self.resolves = seeks_jumps and system.is_adaptive
        n = self.arguments["y"].components or 1
        last = self.arguments[" dW"].components if system.noise else int(not system.is_adaptive)
        #: The length of each part of a row.
        self.parts = {
            "leg": 1,
            "window": 2 * is_timed,
            "sides": sides,
            "which": 1,
            "dates": 2,
            "y": n,
            "slope": n,
            "last": last,
        }
        self.width = sum(self.parts.values())


class Outcome(NamedTuple):
    """What a leg, or a part of one, makes of the state and its lag."""

    y: State
    lag: Any
    step: Stepped  # if it is an advance
    seen: State  # what is saved there, if it is that kind of leg
    fails: Any  # where it has an event or a jump whose time has no known derivative


@contextmanager
def only_where(condition: Any) -> Iterator[None]:
    """For work whose results are used only where the condition holds."""
    traced = graph.current()
    around = traced.region
    traced.narrow(graph.both(around.mask, condition.node))
    yield
    traced.leave_to(around)


def _held(values: State) -> State:
    return [x.through(op.HELD) for x in values]


def _chosen(condition: Any, a: State, b: State) -> State:
    return [np.where(condition, x, y) for x, y in zip(a, b, strict=True)]


class Row:
    """The row with some index. `moving` names the variables, and `is_used` says which samples have such a row."""

    def __init__(
        self, original: OriginalSystem, columns: Columns, index: Any, is_used: Any, moving: Collection[str]
    ) -> None:
        self._original, self._columns, self._moving = original, columns, moving
        self._system, self._dtype = original.system, original.arguments["y"].dtype
        start = index.astype(INT) * original.width
        words = (wrap(graph.append(op.PEEK, columns[ROWS].handle, (start + k).node)) for k in range(original.width))
        self._parts = parts = {name: [next(words) for _ in range(length)] for name, length in original.parts.items()}
        self.leg, self.which = np.where(is_used, parts["leg"][0], -1), parts["which"][0].astype(INT)
        self.start, self._detail = parts["dates"]
        self.y, self._slope = ([x.astype(self._dtype) for x in parts[name]] for name in ("y", "slope"))
        earlier = wrap(graph.append(op.PEEK, columns[ROWS].handle, (start - original.width).node))
        self.follows_advance = earlier <= int(Leg.SAVE)  # unless it is a sample's first
        self.advances = self.is_a(Leg.MOVE) | self.is_a(Leg.SAVE)
        self.length = np.where(self.advances, self._detail - self.start, 0)

    def is_a(self, leg: Leg) -> Any:
        return self.leg == int(leg)

    def state_after(self, length: Any) -> State:
        """One step from the start, which is shorter than the one that the solver has accepted."""
        with only_where(length != 0):
            later = self._step(self.start, self.y, length).y
        return _held(_chosen(length != 0, later, self.y))

    def follow(self, y: State, lag: Any, offset: Any, length: Any) -> Outcome:
        """An advance goes by `length`, from `offset` beyond its start."""
        mass = self._original.mass
        rates = steppers.rates_from(self._held_slope, mass, self.start, self.y) if mass else list
        rate = _held(rates(self._slope))

        with only_where(self.advances):
            stepped, error, damped = self._step(self.start + offset, moved(y, -lag, rate), length)
        if not mass:  # whose steps of no length solve the constraints
            stepped = _chosen(length == 0, moved(y, -lag, rate), stepped)
        seen = stepped = [wrap(graph.append(op.COPY, x.node)) for x in stepped]
        if self._system.observe:
            with only_where(self.is_a(Leg.SAVE)):
                seen = self._call("Observe", self._detail, stepped)[" seen"]
        goes_on = self.advances if self._system.is_adaptive else self.is_a(Leg.MOVE)
        state = _chosen(goes_on, [*stepped, 0], [*y, lag])

        is_time_moved = any(name in self._moving for name in self._original.hidden_timing)
        fails = self.is_a(Leg.MOVE) & (self.which >= int(_Crossed.JUMP if is_time_moved else _Crossed.JUMP_OF_STATE))
        for holds, jump, is_lost in self._jumps(y, lag, rate):
            state, fails = _chosen(holds, jump, state), fails | (holds & is_lost)
        if "Crossing" in self._original.functions:
            with only_where(is_switch := self.is_a(Leg.SWITCH)):
                *crossed, is_lost = self._cross(y, lag, rate, rates, is_switch)
            state, fails = _chosen(is_switch, crossed, state), fails | (is_switch & is_lost)
        return Outcome(state[:-1], state[-1], Stepped(stepped, error, damped), seen, fails)

    def _call(self, name: str, t: Any, y: State, **more: State) -> dict[str, State]:
        """What it stores, and as "returned" what it returns."""
        given = {" t": [t], "y": y, **{f" {key}": values for key, values in more.items()}}
        nodes = {key: [x.node for x in values] for key, values in given.items()}
        stored, returned = self._original.inline(name, self._columns, nodes, mask=graph.mask(), harmless=True)
        return {key: [*map(wrap, own)] for key, own in (stored | {"returned": [returned] if returned else []}).items()}

    def _in_window(self, t: Any) -> Any:
        earliest, latest = self._parts["window"]
        return np.minimum(np.maximum(t, earliest), latest)

    def _held_slope(self, t: Any, y: State) -> State:
        """On the smooth piece that the solver's step was on."""
        if self._parts["window"]:
            t = t.through(op.CHANGE) + self._in_window(t).through(op.HELD)
        return self._call("Slope", t, y, sides=self._parts["sides"])[" dydt"]

    def _step(self, t: Any, y: State, h: Any) -> Stepped:
        method, last = self._system.method, self._parts["last"]
        if self._system.noise:
            kick = self._call("Noise", t, y, dW=last)[" dydt"]
            return Stepped(
                [x + dy for x, dy in zip(moved(y, h.astype(self._dtype), self._held_slope(t, y)), kick, strict=True)]
            )
        if self._system.is_stiff:
            return steppers.rosenbrock(method, self._held_slope, self._original.mass, t, y, h)
        if self._system.is_adaptive:
            nodes = self._original.functions["Slope"].flat()
            timed = any(x.operation is op.READ and x.detail[0] == " t" for node in nodes for x in node.operands)
            return steppers.runge_kutta(method, self._held_slope, t, y, h, timed=timed)
        return Stepped(steppers.dense_output(method, self._held_slope, t, y, h, last[0]))

    def _jumps(self, y: State, lag: Any, rate: State) -> Iterator[tuple[Any, State, Any]]:
        """Each other kind of leg that this may be, the state and the lag after it, and whether those are lost."""

        def acted(k: int | None, new_lag: Any, **more: State) -> State:
            new_lag = new_lag.astype(self._dtype)
            there = moved(y, new_lag - lag, rate)
            if k is not None and self._system.events[k].reset:
                there = self._call(f"Action{k}", self.start + new_lag, there, **more)["y"]
            return [*there, new_lag]

        events = [k for k, event in enumerate(self._system.events) if event.function]
        for which, k in enumerate(events):
            with only_where(holds := self.is_a(Leg.EVENT) & (self.which == which)):
                delay, is_lost = self._delay(f"Event{k}", y, lag, rate)
                jump = acted(k, lag + delay)
            yield holds, jump, is_lost
        for which, k in enumerate(k for k, event in enumerate(self._system.events) if not event.function):
            with only_where(holds := self.is_a(Leg.SCHEDULE) & (self.which == which)):
                j = self._detail.astype(INT)
                time = wrap(graph.append(op.PEEK, self._columns[times_column(k)].handle, j.node))
                jump = acted(k, time.astype(DOUBLE).through(op.CHANGE), j=[j])
            yield holds, jump, False
        end = wrap(graph.constant(0, DOUBLE))
        if SPAN[1] in self._moving:
            argument = self._columns[SPAN[1]].argument
            end = wrap(self._columns[SPAN[1]].read(0, DOUBLE if argument.weak else argument.dtype)).through(op.CHANGE)
        yield self.is_a(Leg.END), acted(None, end), False

    def _delay(self, event: str, y: State, lag: Any, rate: State) -> tuple[Any, Any]:
        """What an event adds to the lag, and whether that is unknown.

        Events of one instant may each move in their own way. But one whose root a reset has spoilt goes with that reset.
        """
        is_later, is_moved, jumps = (self._detail.astype(INT) & int(flag) != 0 for flag in _Firing)
        height, rise = self._call(event, self.start + lag, y)["returned"][0], self._rise(event, rate)
        stays = is_moved | (is_later & (rise == 0))
        delay = np.where(stays, 0, -height.through(op.CHANGE)) / np.where(stays, 1, rise)
        return delay, (jumps & may_jump(self._original.functions[event])) | (~stays & (rise == 0))

    def _rise(self, event: str, rate: State) -> Any:
        """The rate of an event's function along the solution."""
        region = graph.current().region
        first = len(region.nodes)
        with graph.current().revisit(region):
            inputs = [graph.append(op.COPY, x.node) for x in (self.start, *self.y)]
            height = self._call(event, wrap(inputs[0]), [*map(wrap, inputs[1:])])["returned"][0].node
        rates: list[Node] = [graph.constant(1, DOUBLE), *(x.node for x in rate)]
        tangents = push_forward(region, first, {x: {0: each} for x, each in zip(inputs, rates, strict=True)})
        return wrap(tangents.get(height, {}).get(0) or graph.constant(0, height.dtype)).through(op.HELD)

    def _cross(self, y: State, lag: Any, rate: State, rates: Any, is_switch: Any) -> State:
        """Returns the state and the lag beyond some switches, and whether those are lost.

        A switch that comes later leaves the sample for longer with the slope before it. After one that changes a
        constraint, only the next row knows the slope. So its delay goes into the lag, which can follow just one.
        """
        offset = self._detail / 64  # off the switch itself, where x / abs(x) has no value
        t = self.start + offset
        if self._parts["window"]:
            t = np.where(self.which == int(Timing.ON_TIME), t, self._in_window(t))
        given = {"dydt": rate, "sides": self._parts["sides"], "way": [self._detail - offset], "dW": [self.which]}

        going = graph.current().open_loop(is_switch.node)
        starts = graph.constant(0, INT), graph.constant(0, DOUBLE), *(x.node for x in (*y, lag))
        variables = [*map(graph.variable, (*starts, graph.constant(False, op.BOOL)))]
        turn, followed, *state, new_lag, is_lost = map(wrap, variables)
        before, after = (self._call("Crossing", t + lag, y, j=[j], **given) for j in (turn, turn + 1))
        (_, gap, rise, source), old, new = before[" list"], _held(before[" dydt"]), _held(after[" dydt"])
        delay = (-gap.through(op.CHANGE) / rise.through(op.HELD)).astype(self._dtype)
        jump = [a - b for a, b in zip(rates(old), rates(new), strict=True)]
        if (mass := self._original.mass) and mass.constraints:
            within = abs(2 * gap / rise) + abs(root_reach(self._detail, self._dtype))  # a kink has had so long
            changes = [(abs(old[k] - new[k]), abs(before[" seen"][k] - after[" seen"][k])) for k in mass.constraints]
            is_large = largest([change - within * trend for change, trend in changes]) > 0
            lags = is_large | ((largest([change for change, _ in changes]) > 0) & (followed == 0))
            if any(name in self._moving for name in self._original.timing) or self._parts["sides"]:
                is_lost = is_lost | (is_large & (followed != 0) & (followed != source))
            delay, jump = delay + lag - new_lag, _chosen(lags, rates(old), jump)
            new_lag, followed = np.where(lags, new_lag + delay, new_lag), np.where(is_large, source, followed)
        state = [np.where(d != 0, x + delay * d, x) for x, d in zip(state, _held(jump), strict=True)]
        for variable, x in zip(variables, [turn + 1, followed, *state, new_lag, is_lost], strict=True):
            variable.operands += (graph.where(going, x.node, variable),)
        result = graph.current().close_loop(graph.both(going, (turn + 1 < after[" list"][0]).node))
        return [wrap(result(variable)) for variable in variables[2:]]
