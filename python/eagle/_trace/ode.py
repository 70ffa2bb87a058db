"""Traces an ODE's slope, noise, events, stop rule and observer into a plugin."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._place import Place
from .._status import Status
from . import flow, graph, source, stiffness
from . import operations as op
from .buffers import plan, with_buffers
from .calls import call
from .captures import Captures
from .columns import Columns, TracedColumn
from .copying import copied
from .crossing import crossing
from .derivatives import dependence
from .errors import refuse
from .graph import Node, Region
from .kernel import step_result, unless_failed, write
from .operations import BOOL, DOUBLE, INT
from .original import SAMPLE
from .passes import derivations, drop_unused, optimise, settle
from .shortcuts import without_divisions, without_zeros
from .signature import LONGEST_VECTOR, Argument, Column, Traced
from .switches import Switches, subjects, without_windows
from .trail import TRAIL, OriginalSystem, times_column
from .values import Vector, Weak, assigned, cells, lift

Function = Callable[..., Any]

STATE = "y"
_COSTLY = 150  # in additions
STIFF_METHODS = ("Rosenbrock43", "Rodas5P")
FIXED_METHODS = ("RungeKutta4", "EulerMaruyama")
RANDOM = "rng"  # the column of a system with noise
_USAGE = "solve_ode passes t, then y, then each of args, and then its other keywords by name."
_USAGE_WITH_J = "The action of eagle.at gets t, y, the place j of the time in its list, and then what the slope gets."


@dataclass(frozen=True)
class Event:
    function: Function | None  # None for a schedule, whose times are a column
    direction: int  # -1, 0 or 1
    reset: Function | None
    ends_as: int | None = None  # a status; None to go on
    last: int = 0  # the crossing at which a sample stops, if that is not the first
    is_logged: bool = False

    @property
    def is_quiet(self) -> bool:
        return self.reset is None and self.ends_as is None


@dataclass(frozen=True)
class System:
    """Each function takes t, y, the first `positional` other columns in order, and the rest by name."""

    slope: Function
    events: tuple[Event, ...]
    stop: Function | None
    method: str  # a class in eagle::ode
    positional: int
    plain: bool = False  # whether all samples have one span, and there are no output times
    mass: bytes | None = None  # of a square matrix of doubles
    observe: Function | None = None
    noise: Function | None = None
    generator: str = "philox"  # the noise's
    leaves_trail: bool = False  # for derivatives

    @property
    def is_adaptive(self) -> bool:
        return self.method not in FIXED_METHODS

    @property
    def is_stiff(self) -> bool:
        return self.method in STIFF_METHODS

    @property
    def stops(self) -> bool:
        """Whether it can end a sample before the end of its span."""
        return self.stop is not None or any(event.ends_as is not None or event.last for event in self.events)

    @property
    def functions(self) -> list[Function | None]:
        of_events = (f for event in self.events for f in (event.function, event.reset))
        return [self.slope, self.stop, self.observe, self.noise, *of_events]


@with_buffers
def trace_ode(system: System, arguments: Mapping[str, Argument], may_vary: bool = False) -> Traced:
    """The first argument is the state, y. `may_vary` is as for `trace`."""
    captures = Captures(*system.functions)
    with graph.building():
        tracer = _Tracer(system, arguments)
        expression = tracer.slope()
        for k, event in enumerate(system.events):
            expression = tracer.event(expression, k, event)
        if system.observe:
            expression = tracer.observer(expression, system.observe)
        if system.noise:
            tracer.structs["Noise"] = tracer.noise(system.noise)
        if system.stop:
            tracer.structs["Stop"] = tracer.rule(system.stop)
            expression = f"eagle::ode::withStop({expression}, Stop{{}})"
        original = tracer.original() if system.leaves_trail else None
        if original:
            expression = tracer.trail(expression, original)
        watchers = [each.function for name, each in tracer.structs.items() if name.startswith(("Event", "Stop"))]
        watches_time = tracer.t.is_read({node for function in watchers for node in drop_unused(function)})
        functions = [struct.function for struct in tracer.structs.values()]
        live = tracer.traced.union(*map(settle, functions))
        optimise(functions, tracer.columns, steps=True, may_vary=may_vary)
        tracer.columns.use_all()
        slots = tracer.columns.in_order()
        declared = [slot.column(live, False, tracer.place) for slot in slots]
        writer = source.Writer(slots, declared)
        own = range(len(tracer.hidden), len(slots))
        structs = writer.fillers(derivations(tracer.columns), [1, *own])

    for name, (function, writes, reads, members, order) in tracer.structs.items():
        first = dict.fromkeys([tracer.t, tracer.y, *writes, *reads] if order is None else order)
        parameters = [f"{'const ' * (slot not in writes)}auto& c{slots.index(slot)}" for slot in first]
        structs.append(writer.struct(name, function, [*parameters, *(f"const auto& c{k}" for k in own)], members))
    columns = (declared[1], *declared[own.start :])
    listed = [f"eagle::ode::{system.method}{{}}", expression, *map(source.declaration, columns)]
    if system.noise:
        listed[0] = f'eagle::plugin::eulerMaruyama<{source.cpp_generator(system.generator)}>(Noise{{}}, "{RANDOM}")'
        columns = (Column(RANDOM, "random", tracer.state.dtype, 0, generator=system.generator), *columns)
    macro = "EAGLE_PLAIN_ODE_PLUGIN" if system.plain else "EAGLE_ODE_PLUGIN"
    text = source.plugin(["eagle/plugin.h", "eagle/plugin/Ode.h"], structs, macro, listed)
    return Traced(
        text,
        "ode",
        columns,
        system.method,
        adaptive=system.is_adaptive,
        is_current=captures.guard(),
        identity=tracer.columns.identity,
        original=original,
        unread=tuple(slot.name for slot in tracer.others if not slot.is_read(live)),
        may_hide_pulses=tracer.may_hide_pulses or watches_time,
        constants=tracer.columns.constant_arrays(),
        stops=bool(system.stop) or any(event.last or not event.is_quiet for event in system.events),
        logs=sum(event.is_logged for event in system.events),
        observed=tracer.seen.argument.components if system.observe else None,
    )


def _columns_behind(nodes: Iterable[Node]) -> set[str]:
    reads = (x for x in graph.reaching(nodes) if x.operation in (op.READ, op.HANDLE))
    return {x.detail if x.operation is op.HANDLE else x.detail[0] for x in reads}


class _Struct(NamedTuple):
    """A function for the solver. It takes t, y, the hidden columns that it writes and reads, and the user's columns."""

    function: Region
    writes: Sequence[TracedColumn] = ()
    reads: Sequence[TracedColumn] = ()
    members: Sequence[str] = ()
    order: Sequence[TracedColumn] | None = None  # of all that come before the user's, if it is another


class _Tracer:
    place: Place  # of the function that was called last
    traced: set[Node]  # the nodes of the slope, as the user wrote it
    may_hide_pulses: bool

    def __init__(self, system: System, arguments: Mapping[str, Argument]) -> None:
        self.system = system
        self.state = arguments[STATE]
        if self.state.components > LONGEST_VECTOR:
            refuse(f"y0 has {self.state.components:,} components, and the limit is {LONGEST_VECTOR:,}.")
        date, vector = Argument("parameter", DOUBLE), replace(self.state, components=1)
        hidden = {" t": date, STATE: self.state, " dydt": self.state, " list": vector, " sides": vector, " way": date}
        hidden |= {" j": Argument("parameter", np.dtype("int32")), " seen": self.state, " dW": vector}
        self.columns = Columns({**hidden, **arguments})  # no keyword has a name with a space
        self.hidden = [self.columns[name] for name in hidden]
        self.t, self.y, self.dydt, self.list, self.sides, self.way, self.j, self.seen, self.dW = self.hidden
        for slot in self.hidden:
            slot.written, slot.may_be_row = True, False  # the solver writes it
        times = [times_column(k) for k in range(len(system.events))]
        plan().rows.update(dict.fromkeys(times, True))
        self.others = [self.columns[name] for name in arguments if name not in (STATE, *times, *TRAIL)]
        for slot in self.others:
            slot.is_fixed = True
        self.structs: dict[str, _Struct] = {}

    def _call(self, function: Function, y: Any = None, *more: Any) -> Any:
        values = [slot.value() for slot in (self.t, self.y, *self.others)]
        for value in values:
            if isinstance(value, Vector):
                value.frozen = "only an event's reset can change y, and nothing can change the other columns."
        t, state, *rest = values
        count = self.system.positional
        named = {slot.name: value for slot, value in zip(self.others[count:], rest[count:], strict=True)}
        result, self.place = call(
            function, _USAGE_WITH_J if more else _USAGE, t, state if y is None else y, *more, *rest[:count], **named
        )
        return result

    def _components(self, value: Any, what: str) -> list[Node]:
        count = max(self.state.components, 1)
        x = lift(value)
        if x.ndim > 1 or x.size != count:
            refuse(
                f"{what} has shape {x.shape}, but y has {count} for each sample. Return one value for each "
                "component of y0, which is a list of them or a (k, n) array.",
                self.place,
            )
        return [unless_failed(node, math.nan) for node in assigned(x, self.state.dtype, (x.size,), STATE)]

    def slope(self) -> str:
        """Adds its struct and those that follow from it. Returns the system's C++."""
        dtype, n = self.state.dtype, max(self.state.components, 1)
        time, state = self.t.read(0, DOUBLE), [self.y.read(k, dtype) for k in range(n)]
        mass = None if self.system.mass is None else stiffness.Mass(self.system.mass, n)
        with flow.function_scope() as function:
            returned = self._call(self.system.slope)
            if returned is None:
                refuse("the function must return the slope, as in: return [y[1], -y[0]].", self.place)
            slopes = self._components(returned, "the slope")
            write(self.dydt, slopes := mass.equations(slopes) if mass else slopes)
        self.traced = drop_unused(function)
        split = without_windows(function)
        function, new = copied(function, lambda *old: without_zeros(*old) or split(*old))
        slopes, is_timed = [*map(new, slopes)], time in drop_unused(function)

        noise = self.system.noise
        self._moving = [y for y, slope in zip(state, slopes, strict=True) if mass or noise or slope.value != 0]
        switches = Switches(function, time, self._moving, locates=self.system.is_adaptive)
        self._switches, self._slopes, self._mass = switches, slopes, mass
        self.may_hide_pulses = is_timed and not switches.cover_time()
        members = ["static constexpr bool autonomous = true;"] * (not is_timed) + (mass.members() if mass else [])
        sides = [self.sides] * bool(switches.located)
        stops_on_time = bool(switches.timed) and not self.system.noise
        if stops_on_time:
            switches.settle_times()
            self.structs["NextSwitch"] = _Struct(switches.next_time(self.way.read(0, DOUBLE)), (), [self.way])
            if self.system.leaves_trail:
                self.structs["SwitchDoubt"] = _Struct(switches.doubt())
        if switches.located:
            heights = switches.heights(lambda nodes: write(self.list, nodes), dtype)
            self.structs["SwitchHeights"] = _Struct(heights, [self.list], sides)
            members += ["using Heights = SwitchHeights;", f"static constexpr int switches = {len(switches.located)};"]
            function, new = switches.holding(lambda k: self.sides.read(k, dtype))
            slopes = [*map(new, slopes)]

        if sum(node.operation.cost for node in function.flat()) >= _COSTLY:
            members.append("static constexpr bool isCostly = true;")
        depends = dependence(function.flat(), state)
        if not any(k in depends.get(slope, ()) for k, slope in enumerate(slopes)):
            members.append("static constexpr bool signsAreFree = true;")
        if self.system.is_stiff:
            pattern = [depends.get(slope, frozenset()) for slope in slopes]
            matrix = stiffness.Matrix(pattern, mass, self.place)
            members += matrix.members() + ([] if mass else stiffness.conservation_laws(function, slopes))
            if matrix.is_worth_writing_out(function):
                jacobian = matrix.jacobian(
                    function, slopes, [*state, time], self._storing(self.list), self._storing(self.dydt)
                )
                self.structs["Derivatives"] = _Struct(without_divisions(jacobian), [self.list, self.dydt], sides)
                members.append("using Jacobian = Derivatives;")
        self.structs["Slope"] = _Struct(without_divisions(function), [self.dydt], sides, members)
        return "eagle::ode::detail::WithSwitchTimes<Slope, NextSwitch>{}" if stops_on_time else "Slope{}"

    def original(self) -> OriginalSystem:
        """Call once all the user's functions have been traced."""
        functions = {name: struct.function for name, struct in self.structs.items()}
        switches, time = [self._switches], self.t.read(0, DOUBLE)
        if self.system.noise:
            switches.append(Switches(functions["Noise"], time, self._moving, locates=False))
        elif self._switches.jumps:
            functions["Crossing"] = crossing(self._switches, self._slopes, self.columns)
        timed = (node for each in switches for node in each.timed.intersection(each.jumps))
        return OriginalSystem(
            functions,
            self.columns,
            self.place,
            self.system,
            self._mass,
            is_timed="NextSwitch" in functions,
            sides=len(self._switches.located),
            timing=_columns_behind(x for node in timed for x in subjects(node)),
            seeks_jumps=any(each.unstopped() or each.located for each in switches),
            hidden_timing=_columns_behind(x for each in switches for x in each.unstopped(in_time=True)),
        )

    def trail(self, system: str, original: OriginalSystem) -> str:
        with flow.function_scope() as scope:
            handles = [self.columns[name].handle for name in (*TRAIL, SAMPLE)]
            graph.append(op.RETURN, graph.append(op.calling("eagle::ode::detail::trailMemory", 5), *handles, dtype=INT))
        flags = {"seeksJumps": original.seeks_jumps, "resolves": original.resolves}
        constants = [f"int width = {original.width}", *(f"bool {k} = {str(x).lower()}" for k, x in flags.items())]
        members = [f"static constexpr {x};" for x in constants]
        if "NextSwitch" in self.structs:
            members.append("using Doubt = SwitchDoubt;")
        self.structs["TrailMemory"] = _Struct(scope, members=members, order=())
        return f"eagle::ode::detail::withTrail({system}, TrailMemory{{}})"

    def _storing(self, slot: TracedColumn) -> stiffness.Store:
        def store(k: int, node: Node) -> None:
            graph.append(op.STORE, slot.handle, node, detail=f"[{k}]" if slot.argument.components else "")

        return store

    def event(self, system: str, k: int, event: Event) -> str:
        """Adds its structs, and returns the system's C++ with it."""
        if event.function:
            self.structs[f"Event{k}"] = self._height(event.function)
        if not event.is_quiet:
            self.structs[f"Action{k}"] = self._action(event)
        action = "eagle::ode::detail::GoOn{}" if event.is_quiet else f"Action{k}{{}}"
        if event.function:
            crossing = "eagle::ode::Crossing::" + ("Either", "Rising", "Falling")[event.direction]
            system = f"eagle::ode::withEvent({system}, Event{k}{{}}, {crossing}, {action})"
        else:
            with flow.function_scope() as scope:
                graph.append(op.RETURN, self.columns[times_column(k)].handle)
            self.structs[f"Times{k}"] = _Struct(scope, order=())
            system = f"eagle::ode::withSchedule({system}, Times{k}{{}}, {action})"
        system = f"eagle::ode::stoppingAt({event.last}U, {system})" if event.last else system
        return f"eagle::ode::logged({system})" if event.is_logged else system

    def observer(self, system: str, observe: Function) -> str:
        with flow.function_scope() as scope:
            seen = self._call(observe)
            if seen is None or (seen := lift(seen)).ndim > 1:
                refuse("observe returns a number or a list of them, such as y[0] / volume.", self.place)
            self.seen.argument = replace(self.state, components=seen.shape[0] if seen.shape else 0)
            write(self.seen, assigned(seen, self.state.dtype, seen.shape, "what is observed").flat)
        self.structs["Observe"] = _Struct(scope, [self.seen])
        saved = source.cpp_vector(self.state.dtype, self.seen.argument.components)
        return f"eagle::ode::withObserver<{saved}>({system}, Observe{{}})"

    def noise(self, noise: Function) -> _Struct:
        """A number or a vector is diagonal, and a matrix has a column for each source."""
        n = max(self.state.components, 1)
        with flow.function_scope() as scope:
            returned = self._call(noise)
            g = lift(math.nan if returned is None else returned)
            g = g.reshape(1, -1) if g.ndim == 1 and not self.state.components else g
            if returned is None or g.ndim > 2 or g.shape[:1] not in ((), (n,)):
                refuse(
                    f"the noise is a number, a value for each of the {n} components of y, or a matrix with a row for "
                    f"each of them and a column for each source, not {returned!r:.60}.",
                    self.place,
                )
            sources = g.shape[1] if g.ndim == 2 else n
            self.dW.argument = replace(self.state, components=sources)
            write(self.dydt, self._components(g @ self.dW.value() if g.ndim == 2 else g * self.dW.value(), "the noise"))
        members = [f"static constexpr int sources = {sources};"]
        return _Struct(scope, [self.dydt], (), members, [self.t, self.y, self.dW, self.dydt])

    def _height(self, function: Function) -> _Struct:
        with flow.function_scope() as scope:
            height = self._call(function)
            if height is None or lift(height).size != 1 or lift(height).dtype.kind != "f":
                refuse(
                    f"an event returns a float that passes through zero, such as y[0] - 1, not {height!r}.", self.place
                )
            graph.append(op.RETURN, unless_failed(assigned(height, self.state.dtype, (1,), "an event")[0], math.nan))
        return _Struct(scope)

    def _action(self, event: Event) -> _Struct:
        place = [] if event.function else [self.j]
        with flow.function_scope() as scope:
            if event.reset:
                y = self.y.value()
                before = cells(y, y.dtype).tolist()
                returned = self._call(event.reset, y, *(Weak(j.read(0, INT), most=2**31) for j in place))
                if returned is None and cells(y, y.dtype).tolist() == before:
                    refuse("a reset or an action returns the new state, or changes components of y.", self.place)
                write(self.y, self._components(y if returned is None else returned, "the new state"))
            graph.append(op.RETURN_STATUS, graph.constant(event.ends_as or Status.RUNNING, INT))
        return _Struct(scope, [self.y], place)

    def rule(self, stop: Function) -> _Struct:
        with flow.function_scope() as scope:
            answer = step_result(self._call(stop), self.place)
            if answer.dtype == BOOL:
                answer = graph.where(answer, *(graph.constant(each, INT) for each in (Status.STOPPED, Status.RUNNING)))
            graph.append(op.RETURN_STATUS, answer)
        return _Struct(scope)
