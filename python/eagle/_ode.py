"""solve_ode and solve_sde: an initial value problem for each sample, called as SciPy's solve_ivp is."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from . import _core
from ._arrays import Array, library_of
from ._data import Data
from ._errors import ColumnError, Error, Tracked
from ._foreign import names_of
from ._kernel import Programs, arguments_of
from ._monitor import monitored
from ._ode_events import Events, Schedule
from ._ode_start import OWN_TIMES, Start, refuse_ambiguity, start
from ._ode_values import function_in, numbers_in, own_times, readable
from ._plugin import Checked, Plugin
from ._random import Random
from ._records import MOST_ROWS
from ._refusals import refuse_keyword, whole
from ._run import MAX_STEPS, MOST_STEPS, Names, forward, new_call
from ._solution import Solution
from ._trace import Argument, Traced
from ._trace.ode import RANDOM, STATE, System, trace_ode
from ._trace.trail import SPAN
from ._view import require_untracked

Function = Callable[..., Any]
EventsArgument = Function | Schedule | Sequence[Function | Schedule] | None

_METHODS = {
    "Tsitouras54": ("Tsit5", "RK45"),
    "DormandPrince853": ("DOP853",),
    "Fehlberg78": ("RKF78",),
    "Rosenbrock43": ("Rodas4",),
    "Rodas5P": ("Rodas5P",),
    "RungeKutta4": ("RK4",),
}
_STAND_INS = {"RK23": "Tsit5", "Radau": "Rodas4", "BDF": "Rodas4", "LSODA": "Rodas4"}
_NOT_OPTIONS = {
    "dense_output": "there is no dense_output; list the times that you need in t_eval",
    "jac": "there is no jac; Rodas4 differentiates the function itself",
    "vectorized": "there is no vectorized; the function sees one sample, and is always compiled for many",
}
# The default of max_step, as a share of the span, where a smooth function of t may hide a pulse.
_SHARE_IF_TIMED = 0.01


def solve_ode(
    fun: Function | Plugin,
    t_span: Sequence[Any],
    y0: Array,
    method: str | None = None,
    t_eval: Array | None = None,
    *,
    events: EventsArgument = None,
    stop: Function | None = None,
    observe: Function | None = None,
    args: Any = None,
    rtol: float | None = None,
    atol: float | Sequence[float] | None = None,
    first_step: float | None = None,
    max_step: float | None = None,
    step: float | None = None,
    max_events: int | None = None,
    max_steps: int = MAX_STEPS,
    progress: bool = False,
    wrt: Names | None = None,
    **columns: Any,
) -> Solution:
    """Solves `dy/dt = fun(t, y, *args, **columns)` for each sample, with its own steps, where the arrays are.

    A sample that fails raises nothing, but has NaN in the solution's `y`, and a cause in its `status`. With no array
    among the arguments there is one sample, and the states have SciPy's shapes. The state is float32 only if `y0` is,
    and times are always float64.

    An event is a function like `fun` that passes through zero. It may have these attributes:

    - `direction` is positive for rising, negative for falling, or 0 for either.
    - `terminal` ends the sample as `STOPPED` if it is true, or at the Nth crossing if it is a whole number N. A
      `Status` ends it with that status.
    - `reset` is a function like `fun` that returns the new state, or changes the components of `y`.
    - `log = False` leaves its crossings out of `t_events` and `y_events`.

    Raises `ColumnError` for an argument that is wrong or could be meant in two ways, such as an array as long as a list
    `y0`; for a keyword that no function reads; for an event that would do nothing; and for SciPy's `dense_output`,
    `jac`, `vectorized`, "RK23", "Radau", "BDF" and "LSODA". Raises `TraceError` if a function cannot be traced.

    Args:
        fun: The slope, which is traced as a kernel is. It may also be a loaded plugin that holds an ODE.
        t_span: The start and the end, each a number or a float array with one for each sample. With a terminal event or
            `stop`, the end may be infinite.
        y0: An array of the shape `(n,)` for n samples of one number, or `(k, n)` or `vectors(rows)` for k components.
            Or it is a list of k components, each a number or an `(n,)` array. It is not changed.
        method: "Tsit5" (the default, also for "RK45"), "DOP853", "RKF78", "Rodas4" or "Rodas5P" for stiff systems, or
            "RK4" with a fixed `step`.
        t_eval: The times at which to save the state: a list for all samples, or a `(k, n)` array with k for each, in
            any order and with NaN for none.
        events: An event, a schedule from `at`, or a list of them.
        stop: A function like `fun` that returns a condition or a `Status`. It is asked after each step and each reset.
        observe: A function like `fun` that returns a number or a list, which is saved at `t_eval` in place of the
            state.
        args: A tuple of columns that every function gets after `y`. Or it is a mapping or a DataFrame, which supplies
            the parameters that the functions name.
        rtol: The relative tolerance, 1e-6 by default.
        atol: The absolute tolerance, 1e-9 by default. It may have a value for each component.
        first_step: The length of the first trial step. By default the solver chooses it.
        max_step: The longest step. By default it is a tenth of the span, or a hundredth if a function depends on `t`
            beyond its switches. Set it to the length of your shortest smooth pulse.
        step: The fixed step of "RK4".
        max_events: The room in each event's log, over all samples; more raises `Error`. By default the solve guesses
            it, and solves again if that was too little. If the device has no memory for a log, reading that log raises
            `Error`.
        max_steps: A sample that needs more trial steps ends as `STEP_LIMIT`.
        progress: Shows a bar.
        wrt: The variables for the solution's `derivative` method, named as for `vjp`.
        **columns: Parameters that every function gets by name: an array with a value for each sample, or a number, a
            tuple or a `table` for all. Unless `fun` takes it, `mass` is a constant matrix for
            `mass @ dy/dt = fun(t, y)`, and makes "Rodas5P" the default.
    """
    options: dict[str, Any] = {"rtol": rtol, "atol": atol, "first_step": first_step, "max_step": max_step, "step": step}
    options |= {"events": events, "stop": stop, "observe": observe, "args": args, "max_events": max_events}
    options |= {"fun": fun, "t_span": t_span, "y0": y0, "method": method, "t_eval": t_eval, "max_steps": max_steps}
    return _solved(solve_ode, options, columns, progress, wrt)


def solve_sde(
    drift: Function,
    noise: Function,
    t_span: Sequence[Any],
    y0: Array,
    *,
    step: float,
    rng: Random,
    t_eval: Array | None = None,
    events: EventsArgument = None,
    stop: Function | None = None,
    observe: Function | None = None,
    args: Any = None,
    max_events: int | None = None,
    max_steps: int = MAX_STEPS,
    progress: bool = False,
    wrt: Names | None = None,
    **columns: Any,
) -> Solution:
    """Solves the Itô equation `dy = drift dt + noise dW` for each sample, by the Euler–Maruyama method.

    A path depends on `rng` and `step`, and not on `t_eval`. The other arguments and the errors are those of
    `solve_ode`.

    Args:
        drift: A function like the `fun` of `solve_ode`.
        noise: A function with the same arguments. If it returns a number, or a value for each component, each component
            has a source of noise of its own. If it returns a `(k, m)` matrix, the k components share m sources.
        step: The fixed step.
        rng: The streams. With no array among the arguments, `Random(seed, size=n)` gives n samples.
    """
    options = {"events": events, "stop": stop, "observe": observe, "args": args, "max_events": max_events}
    options |= {"drift": drift, "noise": noise, "t_span": t_span, "y0": y0, "step": step, "rng": rng, "t_eval": t_eval}
    with as_sde():
        return _solved(solve_sde, options | {"max_steps": max_steps}, columns, progress, wrt)


def _solved(
    call: Function, options: dict[str, Any], columns: dict[str, Any], progress: bool, wrt: Names | None
) -> Solution:
    """`options` are the call's other parameters, by name."""
    if wrt is not None:
        return forward(call, (), columns, wrt, progress=progress, **options)  # type: ignore[no-any-return]
    try:
        problem = Problem.of(options, columns)
    except Tracked as tracked:
        return tracked.library.tracked_call(call, (), options | columns | {"progress": progress})  # type: ignore[no-any-return]
    return problem.solve(progress)


@contextlib.contextmanager
def as_sde() -> Iterator[None]:
    """Puts the other function's name into errors."""
    try:
        yield
    except Error as error:
        error.args = tuple(str(each).replace("solve_ode", "solve_sde") for each in error.args)
        raise


class Problem:
    """The arguments of a solve, read and checked as far as that needs no trace."""

    def __init__(
        self,
        fun: Function | Plugin,
        t_span: Sequence[Any],
        y0: Array,
        method: str | None,
        t_eval: Array | None,
        columns: dict[str, Any],
        stochastic: tuple[Function, Random] | None = None,
        *,
        events: EventsArgument = None,
        stop: Function | None = None,
        observe: Function | None = None,
        args: Any = None,
        **settings: Any,
    ) -> None:
        data, args = (None, args or ()) if args is None or isinstance(args, tuple | list) else (args, ())
        t_span = readable("t_span", t_span)
        if not hasattr(t_span, "__len__") or len(t_span) != 2:
            raise ColumnError("solve_ode: t_span is (start, end). Output times go in t_eval")
        if observe and t_eval is None:
            raise ColumnError("solve_ode: observe says what to keep at the times of t_eval, but there is no t_eval")
        named = {f"arg{k}": value for k, value in enumerate(args)}
        self.state = state = _state_of(fun) if isinstance(fun, Plugin) else STATE
        for name in columns:
            if name == state or name in named or name in _NOT_OPTIONS:
                raise ColumnError("solve_ode: " + _NOT_OPTIONS.get(name, f"a column cannot be called '{name}'"))

        require_untracked("solve_ode", "mass", columns.get("mass"))
        self._events = Events(events)
        hidden = self._events.columns | {SPAN[0]: t_span[0], SPAN[1]: t_span[1]}
        self.model: Plugin | System
        if not isinstance(fun, Plugin):
            functions = function_in("fun", fun), self._events.kinds, stop and function_in("stop", stop)
            plain = t_eval is None and _is_shared(t_span)
            self.model = System(
                *functions, _method(method), len(args), plain, observe=observe and function_in("observe", observe)
            )
            if stochastic:
                if not isinstance(stochastic[1], Random):
                    raise ColumnError(f"solve_ode: rng is {stochastic[1]!r}; pass rng=eagle.Random(seed)")
                noise, generator = function_in("noise", stochastic[0]), stochastic[1]._generator
                self.model = replace(self.model, method="EulerMaruyama", noise=noise, generator=generator)
                hidden[RANDOM] = stochastic[1]
            elif "mass" in columns and not _takes(self.model, "mass"):
                self.model = _with_mass(self.model, columns.pop("mass"), method)
            if not self.model.stops and isinstance(t_span[1], float | np.floating) and np.isinf(t_span[1]):
                raise ColumnError(
                    f"solve_ode: t_span[1] is {t_span[1]}, but no terminal event or stop could end a sample"
                )
        elif method or events or stop or args or observe or stochastic:
            raise ColumnError("solve_ode: a plugin brings its own method and events, and takes columns by name")
        else:
            self.model = fun

        self._settings = _settings(**settings)
        self._times: list[float] | None = None
        if (own := own_times("t_eval", t_eval)) is not None:
            hidden[OWN_TIMES], self._settings["own_times"] = own, OWN_TIMES
        elif t_eval is not None:
            self._times = self._settings["save_at"] = _times(t_eval, t_span)
        parameters = columns if data is None else _parameters(self.model, data, columns, state)
        self._spare = frozenset(parameters.keys() - columns)
        #: All the columns but the state, as they were given.
        self.others = named | parameters | hidden
        self.begin = start(y0, self.others)
        require_untracked("solve_ode", "y0", self.begin.y)  # under jit, whatever JAX makes is traced
        self._events.refuse_ambiguity(self.begin.y.shape[-1])

    @classmethod
    def of(cls, options: Mapping[str, Any], columns: Mapping[str, Any]) -> "Problem":
        """From the named parameters of solve_ode or solve_sde, and their other keywords."""
        named: dict[str, Any] = {"method": None, "t_eval": None, **options}
        if "drift" in named:
            named |= {"fun": named.pop("drift"), "stochastic": (named.pop("noise"), named.pop("rng"))}
        return cls(columns=dict(columns), **named)

    def solve(self, progress: bool) -> Solution:
        call = new_call("solve_ode", {self.state: self.begin.column, **self.begin.others}, fresh=True)
        _, program, arguments = self.prepare(call)
        return self.solution(monitored(call.solve, arguments, progress), program)

    def prepare(self, call: _core.Call) -> tuple[Programs | Checked, _core.Program, tuple[Any, ...]]:
        """Returns where the call's program comes from, that program, and the first arguments of its `solve`."""
        if isinstance(self.model, Plugin):
            program = self.model._ode.of(call, *SPAN, OWN_TIMES)
            return self.model._ode, program, (program, *SPAN, self._settings)
        programs, program = _program(self.model, call, self._spare, self.begin)
        return programs, program, (program, *self.arguments_for(programs.traces[program]))

    def arguments_for(self, traced: Traced) -> tuple[Any, ...]:
        """Those of a call's `solve` that follow the program."""
        share = {"share": _SHARE_IF_TIMED} if traced.may_hide_pulses and traced.adaptive else {}
        return *SPAN, self._settings | share

    def solution(self, solved: "_core.Solved", program: _core.Program, recorded: bool = False) -> Solution:
        y, own = self.begin.y, self.begin.others.get(OWN_TIMES)
        times = self._times if own is None else own.value
        logged = (
            [True] * len(solved[-1]) if isinstance(self.model, Plugin) else [e.is_logged for e in self.model.events]
        )
        solution = Solution(solved, library_of(type(y)), program.method, y, times, self.begin.lone, logged, recorded)
        solution._index = self.begin.labels
        return solution


def _settings(
    atol: Any = None, max_steps: int = MAX_STEPS, max_events: int | None = None, **numbers: Any
) -> dict[str, Any]:
    settings: dict[str, Any] = {name: numbers_in(name, x, 0)[0] for name, x in numbers.items() if x is not None}
    for name in ("max_step", "first_step"):
        if settings.get(name, 0) < 0:
            raise ColumnError(
                f"solve_ode: {name} is {settings[name]:g}; it must not be negative, also to solve backwards"
            )
    settings["max_steps"] = whole("solve_ode: max_steps", max_steps, 1, MOST_STEPS)
    if max_events is not None:
        settings["max_events"] = whole("solve_ode: max_events", max_events, 0, MOST_ROWS)
    return settings if atol is None else settings | {"atol": numbers_in("atol", atol, 1)}


def _state_of(plugin: Plugin) -> str:
    return next((name for name, (role, _, _) in plugin.columns.items() if role == "state"), STATE)


def _parameters(model: Plugin | System, args: Any, columns: dict[str, Any], state: str) -> dict[str, Any]:
    """The keywords, and the columns of the mapping `args` that the model's functions name."""
    if not any(isinstance(name, str) for name in names_of(args) or ()):
        raise ColumnError("solve_ode: args must be a tuple, as in args=(k,), or a mapping or DataFrame of parameters")
    data = Data("solve_ode", args, columns)
    if isinstance(model, Plugin):
        names = model._names
    else:
        names = [name for function in model.functions if function for name in _keywords(function)[0][2:]]
        own, takes_any = _keywords(model.slope)
        names += [name for name, _ in data.readable() if name not in own] if takes_any else []
    parameters = data.pick(name for name in names if name not in (state, "y0"))
    if data.names and not parameters.keys() & set(names_of(args) or ()):
        raise ColumnError(
            f"solve_ode: args has {', '.join(data.names)}, but the function takes none of them. Give its parameters "
            "the names of the columns"
        )
    return parameters


def _is_shared(t_span: Sequence[Any]) -> bool:
    return all(isinstance(end, int | float | np.number) for end in t_span)


def _times(t_eval: Any, t_span: Sequence[Any]) -> list[float]:
    times = numbers_in("t_eval", t_eval, 1)
    if _is_shared(t_span):
        first, last = sorted(map(float, t_span))
        if outside := [time for time in times if time < first or time > last]:
            raise ColumnError(f"solve_ode: t_eval has {outside[0]}, which is outside t_span, {first} to {last}")
    return times


def _method(method: str | None) -> str:
    if not isinstance(method, str | None):
        raise ColumnError(
            f"solve_ode: its fourth argument is a method's name, not a {type(method).__name__}. Pass parameters as "
            "args=..., and times as t_eval=..."
        )
    for name, others in _METHODS.items():
        if method in (None, name, *others):
            return name
    known = ", ".join(others[0] for others in _METHODS.values())
    instead = f"Use {_STAND_INS[str(method)]} in its place" if str(method) in _STAND_INS else f"There are {known}"
    raise ColumnError(f"solve_ode: there is no method {method!r}. {instead}")


def _takes(system: System, name: str) -> bool:
    names, takes_any = _keywords(system.slope)
    return takes_any or name in names[2 + system.positional :]


def _with_mass(system: System, mass: Any, method: str | None) -> System:
    if mass is None:
        return system
    if method and not system.is_stiff:
        raise ColumnError(f'solve_ode: with a mass matrix, the method is "Rodas5P" or "Rodas4", not {method!r}')
    matrix = np.asarray(mass.tolist() if hasattr(mass, "tolist") and not isinstance(mass, np.ndarray) else mass)
    if matrix.dtype.kind not in "biuf" or matrix.shape != matrix.shape[:1] * 2 or not np.isfinite(matrix).all():
        raise ColumnError(
            "solve_ode: mass is a square, dense matrix of finite numbers, such as np.diag([1, 1, 0]). For a parameter "
            "of that name, let the function take it"
        )
    return replace(system, method=system.method if method else "Rodas5P", mass=matrix.astype(float).tobytes())


def _traced(system: System, arguments: Mapping[str, Argument]) -> dict[str, Argument]:
    """All but those that only the solver uses."""
    own = (*SPAN, OWN_TIMES, RANDOM if system.noise else "")
    return {name: argument for name, argument in arguments.items() if name not in own}


def _keywords(function: Function) -> tuple[list[str], bool]:
    """The names that a function takes, and whether it takes any other."""
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters], any(each.kind == each.VAR_KEYWORD for each in parameters)


def _trace(system: System, arguments: Mapping[str, Argument], spare: frozenset[str]) -> Traced:
    """A keyword is refused if the slope cannot take it, or if no function names or reads it, unless it is `spare`."""
    for name, argument in arguments.items():
        if not argument.traits.in_ode:
            raise ColumnError(
                f"solve_ode: '{name}' cannot be a column, since the function is also called on trial states"
            )
    keywords = [name for name in list(arguments)[1 + system.positional :] if not name.startswith(("events[", " "))]
    if not keywords:
        return trace_ode(system, arguments, may_vary=True)
    names, takes_any = _keywords(system.slope)
    stray = [name for name in keywords if name not in names and name not in spare]
    if takes_any or not stray:
        traced = trace_ode(system, arguments, may_vary=True)
        named = {name for function in system.functions if function for name in _keywords(function)[0]}
        stray = [name for name in stray if name in traced.unread and name not in named]
        if not stray:
            return traced
    columns = [name for name in keywords if name not in stray] if takes_any else names[2 + system.positional :]
    lacking = [name for name in columns if name not in keywords]
    raise ColumnError(f"solve_ode: {refuse_keyword(stray[0], columns, 'ode', lacking)}")


class _Programs(Programs):
    def __init__(self, system: System, spare: frozenset[str]) -> None:
        name = getattr(system.slope, "__name__", "fun")
        super().__init__(name, lambda given: _trace(system, _traced(system, given), spare), not system.leaves_trail)
        #: For each signature that `refuse_ambiguity` has let pass, whether the functions are still as they were.
        self.unambiguous: dict[bytes, Callable[[], bool]] = {}


_programs = functools.lru_cache(maxsize=128)(_Programs)


def _program(system: System, call: _core.Call, spare: frozenset[str], begin: Start) -> tuple[Programs, _core.Program]:
    hashable = all(type(function).__hash__ is not None for function in system.functions)
    programs = (_programs if hashable else _Programs)(system, spare)
    if begin.doubtful and not programs.unambiguous.get(call.signature, lambda: False)():
        refuse_ambiguity(system, _traced(system, arguments_of(call)), len(begin.y))
    traced = programs.traces[program := programs.of(call)]
    if begin.doubtful:
        programs.unambiguous[call.signature] = traced.is_current
    return programs, program
