"""The derivatives of solve_ode and solve_sde.

The solve itself counts the legs of each sample's trail. It is then repeated on as many samples at a time as there is
room for, to write their trails, and a kernel follows those. Where the slope may have a steep front, the trails take
finer steps than the solve, as eagle/ode/detail/Resolving.h says, and are counted apart.
"""

import inspect
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _core
from .._arrays import CPU, NUMPY, Array, namespace_of
from .._errors import ColumnError
from .._inputs import Inputs
from .._kernel import Fixed, arguments_of
from .._monitor import monitored
from .._ode import Problem
from .._ode_start import OWN_TIMES
from .._run import MOST_STEPS, new_call
from .._solution import Solution
from .._status import Status
from .._trace import solve_derivatives as replay
from .._trace.kernel_derivatives import Directions, succeeded
from .._trace.ode import RANDOM, STATE, System
from .._trace.original import change_of
from .._trace.trail import COUNTS, DATES, FIRST_ROWS, ROWS, SPAN, TRAIL, OriginalSystem
from .base import A_COUNT, Differentiable, Result, Variable, snapshot
from .buffers import Buffer, Sums, as_column, launch, summed

# For the trails of the samples that are followed together. A GPU needs more of them to be busy.
_BYTES_ON_CPU, _BYTES_ON_GPU = 2**27, 2**30

_NO_LOG = "logs have none. Let the event end the solve, with terminal=k for its k-th time, and use t_final and y_final"
_RANDOM_PATH = "it moves a time on a random path, which has no slope there"


class Solve(Differentiable):
    def __init__(
        self, operation: str, options: dict[str, Any], columns: dict[str, Any], kernel: Fixed | None = None
    ) -> None:
        """With a `kernel` of an earlier trace, the functions are not called."""
        self.operation, self._progress, self._y0 = operation, options.get("progress", False), options["y0"]
        self.problem = problem = Problem.of({name: x for name, x in options.items() if name != "progress"}, columns)
        if not isinstance(problem.model, System):
            raise ColumnError(
                f"{operation}: the plugin {problem.model.__name__} has no derivatives. Pass its Python function"
            )
        problem.model = self._system = system = replace(problem.model, leaves_trail=True)
        if system.noise and any(event.function and (event.last or not event.is_quiet) for event in system.events):
            raise ColumnError(f"{operation}: the time of an event on a random path has no derivative")

        y = problem.begin.y
        self.samples, self._y_shape = y.shape[-1], tuple(y.shape)
        self._columns = {STATE: problem.begin.column, **problem.begin.others}
        self.gpu = _core.Call(operation, self._columns).gpu
        self._counts = Buffer.empty(self.gpu, np.uint32, [self.samples], zeroed=True)
        dates, rows = (Buffer.empty(self.gpu, float, [length]) for length in (3 * self.samples, 0))
        self._columns |= {
            name: each.as_table()
            for name, each in {ROWS: rows, FIRST_ROWS: self._counts, COUNTS: self._counts, DATES: dates}.items()
        }
        call = new_call(operation, self._columns, fresh=True)
        if kernel is None:
            programs, program, _ = problem.prepare(call)
            self._adopt(getattr(system.slope, "__name__", "fun"), programs.traces[program], call)  # type: ignore[union-attr]
        else:
            self.kernel, self.library = kernel, call.library or NUMPY
        self._arguments = {name: each for name, each in arguments_of(call).items() if name not in TRAIL}
        self._views = Inputs(operation, {name: self._columns[name] for name in self._arguments}).views
        self._find_variables()
        self._find_results()

    @property
    def original(self) -> OriginalSystem:
        original = super().original
        assert isinstance(original, OriginalSystem)
        return original

    def _find_variables(self) -> None:
        system, given = self._system, Inputs(self.operation, {"y0": self._y0, **self.problem.others}).views
        parameters = inspect.signature(system.slope).parameters.values()
        own = [each.name for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)][2:]
        names = {f"arg{k}": own[k] if k < len(own) else f"args[{k}]" for k in range(system.positional)} | {STATE: "y0"}
        found: dict[str, Variable | str] = {}
        for column, argument in self._arguments.items():
            name, value = names.get(column, column), self._columns[column]
            variable = self._variable(column, argument, self._views.get(column), len(getattr(value, "_times", ())))
            if isinstance(variable, Variable) and (view := given.get("y0" if column == STATE else column)):
                variable = variable._replace(by_rows=view.by_rows)
            is_time = column in (*SPAN, *self.original.timing) or column.startswith("events[")
            found[name] = _RANDOM_PATH if system.noise and is_time and column != STATE else variable
        found |= dict.fromkeys(
            [OWN_TIMES, "rtol", "atol", "step", "first_step", "max_step"], "it says how to solve, and not what"
        )
        if system.mass:
            found["mass"] = "the mass matrix is a constant"
        self._name_variables(found, {f"args[{k}]": names[f"arg{k}"] for k in range(system.positional)})

    def _find_results(self) -> None:
        problem, dtype, lone = self.problem, self._arguments[STATE].dtype, self.problem.begin.lone

        def shown(array: Array) -> Array:
            return array[..., 0] if lone else array

        def stored(array: Array) -> Array:
            return array[..., None] if lone else array

        self.results = {"y_final": Result(self._y_shape, dtype, len(self._y_shape) - 1, shown, stored)}
        self.results["t_final"] = Result((self.samples,), dtype, 0, shown, stored)
        self.outputs = len(problem._times or ()) or (
            self._arguments[OWN_TIMES].components if OWN_TIMES in self._arguments else 0
        )
        if self.outputs:
            observed = self.kernel.traced.observed
            seen = self._y_shape[:-1] if observed is None else (observed,) * bool(observed)
            order = slice(None, None, -1 if problem._times and problem._times[-1] < problem._times[0] else 1)
            axis = -len(seen) - 2

            def in_order(array: Array) -> Array:
                return namespace_of(array).flip(array, (-1,)) if order.step < 0 else array

            self.results["y"] = Result(
                (self.outputs, *seen, self.samples),
                dtype,
                len(seen),
                lambda x: in_order(namespace_of(x).moveaxis(shown(x), axis + lone, -1)),
                lambda x: stored(namespace_of(x).moveaxis(in_order(x), -1, 0)),
            )
        reasons = dict.fromkeys(("accepted", "rejected", "valid"), A_COUNT) | dict.fromkeys(
            ("t_events", "y_events"), _NO_LOG
        )
        self._name_results(reasons, {} if self.outputs else {"y": "y_final", "t": "t_final"})

    def _solve(self, columns: dict[str, Any], only: _core.Only | None, progress: bool) -> "_core.Solved":
        call = _core.Call(self.operation, columns, None, only, 0, True)
        return monitored(
            call.solve, (self.kernel.program_on(self.gpu), *self.problem.arguments_for(self.kernel.traced)), progress
        )

    def run(self) -> Solution:
        self._before = {name: snapshot(self._columns[name], self._views.get(name)) for name in self._arguments}
        self.solved = self._solve(self._columns, None, self._progress)
        self._status = self.solved[0].status.to_host().copy()
        self._lengths: Any = None
        return self.problem.solution(self.solved, self.kernel.program_on(self.gpu))

    def _at_start(self) -> dict[str, Any]:
        """The columns for solving again."""
        y = self._before[STATE]
        columns = self._columns | self._before
        columns[STATE] = as_column(Buffer.copy_of(getattr(y, "value", y), self._y_shape))
        return columns | ({RANDOM: snapshot(columns[RANDOM])} if self._system.noise else {})

    def _counted(self) -> np.ndarray:
        """Finds the lengths of the trails, once for each run. Returns a copy of how the samples have ended."""
        if self._lengths is None:
            if self.original.resolves:
                some_room = {ROWS: Buffer.empty(self.gpu, float, [1]).as_table()}
                ended = self._solve(self._at_start() | some_room, None, False)[0].status.to_host()
                np.copyto(self._status, ended, where=~succeeded(ended))
            self._lengths = np.where(succeeded(self._status), np.asarray(self._counts), np.uint32(0))
        return self._status.copy()

    def _trails(self) -> Iterator[tuple[dict[str, Any], _core.Only | None]]:
        """Writes those of some samples at a time. Gives the columns for following them, and those samples."""
        counts, width = np.asarray(self._counts), self.original.width
        ends = np.cumsum(counts, dtype=np.int64)
        room = max((_BYTES_ON_CPU if self.gpu == CPU else _BYTES_ON_GPU) // (8 * width), int(counts.max(initial=0)))
        rows = Buffer.empty(self.gpu, float, [min(room, int(counts.sum(dtype=np.int64))) * width])
        bounds, firsts = [0], ends - counts
        while (first := bounds[-1]) < self.samples:
            bounds.append(int(np.searchsorted(ends, firsts[first] + room, "right")))
            firsts[first : bounds[-1]] -= firsts[first]

        first_rows = Buffer.from_host(self.gpu, firsts.astype(np.uint32))
        columns = self._at_start() | {ROWS: rows.as_table(), FIRST_ROWS: first_rows.as_table()}
        settings = self.problem._settings
        following = columns | {
            replay.FIRST: first_rows,
            replay.LENGTH: Buffer.from_host(self.gpu, self._lengths),
            replay.PROGRESS: _core.Marked("local", replay.START),
            replay.TOLERANCES: (settings.get("rtol", 1e-6), min(settings.get("atol", [1e-9]))),
        }
        for first, end in itertools.pairwise(bounds):
            only = _core.samples_between(self.gpu, self.samples, first, end) if len(bounds) > 2 else None
            self._solve(columns, only, False)
            yield following, only

    def _follow(self, kernel: Fixed, columns: dict[str, Any], only: _core.Only | None, status: np.ndarray) -> None:
        """A sample fails if its derivatives need more further steps than the solve might have taken, or are lost."""
        limit = min(int(self._lengths.max(initial=0)) + self.problem._settings["max_steps"], MOST_STEPS)
        ended = launch(kernel, columns, only, 0, limit).status.to_host()
        np.copyto(status, ended, where=(ended == Status.STEP_LIMIT) | (ended == Status.NON_FINITE))

    def _carried(self, weights: Mapping[str, Array], zeroed: bool) -> dict[str, Buffer]:
        """For each result, memory that the kernel may write: a copy of its cotangent, if there is one."""
        return {
            name: Buffer.copy_of(weights[name], each.shape)
            if name in weights
            else Buffer.empty(self.gpu, each.dtype, each.shape, zeroed=zeroed)
            for name, each in self.results.items()
            if name != "y"
        }

    def _columns_of(self, arrays: Mapping[str, Array]) -> dict[str, Any]:
        columns = {replay.CARRIED: as_column(arrays["y_final"]), replay.LAG: arrays["t_final"]}
        if "y" in arrays:
            saved, shape = arrays["y"], (int(np.prod(self.results["y"].shape[:-1])), self.samples)
            columns[replay.SAVED] = as_column(
                Buffer(saved.values, shape) if isinstance(saved, Buffer) else saved.reshape(shape)
            )
        return columns

    def _run_forward(self, directions: Directions, count: int) -> tuple[Any, dict[str, Array], _core.Values | None]:
        end = self._arguments[SPAN[1]]
        kernel = self._derived(
            (tuple(directions.items()), self.outputs, end),
            lambda: replay.along_trail(self.original, directions, self.outputs, end),
        )
        solution, status = self.run(), self._counted()
        changes = [
            {name: Buffer.empty(self.gpu, each.dtype, each.shape, zeroed=True) for name, each in self.results.items()}
            for _ in range(count)
        ]
        for columns, only in self._trails():
            for direction, own in enumerate(changes):
                self._follow(kernel, columns | self._columns_of(own) | {replay.DIRECTION: direction}, only, status)

        found = {name: [own[name].taken(self.library) for own in changes] for name in self.results}
        found = {name: namespace_of(each[0]).stack(each) for name, each in found.items()}
        if self.outputs:  # an output that a sample has not reached has no derivative
            saved = self.library.take(self.solved[5], self.results["y"].shape)
            found["y"] = namespace_of(saved).where(saved == saved, found["y"], np.nan)  # noqa: PLR0124
        return solution, found, Buffer.from_host(self.gpu, status).values

    def gradients(
        self, weights: Mapping[str, Array], wrt: Sequence[str]
    ) -> tuple[dict[str, Buffer], _core.Values | None]:
        variables, outputs, end = (
            {name: self.variables[name] for name in wrt},
            self.outputs * ("y" in weights),
            self._arguments[SPAN[1]],
        )
        moving = tuple(each.column for each in variables.values())
        kernel = self._derived(
            (moving, outputs, end, "back"), lambda: replay.back_along_trail(self.original, moving, outputs, end)
        )
        carried = self._carried(weights, True)
        own = {STATE: carried["y_final"], SPAN[0]: carried["t_final"]}
        given = self._columns_of({**weights, **carried})
        sums = {each.column: Sums(self.gpu, each.shape) for each in variables.values() if each.is_table}
        for column, each in sums.items():
            given |= each.columns(change_of(column))
        for variable in (each for each in variables.values() if each.column not in (*own, *sums)):
            dtype = variable.dtype if self.original.is_in_memory(variable.column) else float
            own[variable.column] = Buffer.empty(self.gpu, dtype, (*variable.shape_of_one, self.samples), zeroed=True)
            given[change_of(variable.column)] = as_column(own[variable.column])

        status = self._counted()
        for columns, only in self._trails():
            self._follow(kernel, columns | given, only, status)
        self.ended = ended = Buffer.from_host(self.gpu, status)
        found = {
            name: sums[each.column].totals()
            if each.is_table
            else own[each.column]
            if each.is_own
            else summed(own[each.column], ended)
            for name, each in variables.items()
        }
        return found, ended.values

    def shared_parts_of_start(self) -> list[bool] | bool:
        """Whether all samples have one y0; or for a list, each of its components."""

        def is_shared(part: Any) -> bool:
            view = Inputs(self.operation, {"y0": part}).views.get("y0")
            return not (view and view.is_per_sample)

        return [*map(is_shared, self._y0)] if isinstance(self._y0, list | tuple) else is_shared(self._y0)
