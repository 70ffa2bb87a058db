"""Records calls once and replays them: as one CUDA graph on a GPU, or on one team of CPU threads."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn, TypeVar

from . import _core, _run
from ._arrays import CPU, Array, device_name, gpu_named
from ._at_once import announce_read, require_no_block, this_thread
from ._data import Data
from ._errors import ColumnError, StepLimitError
from ._fusion import Deferred
from ._inputs import write_back, written_by
from ._kernel import Kernel, Programs
from ._monitor import monitored, monitored_here
from ._objects import Scalar
from ._ode import Function, Problem, as_sde
from ._ode_start import starting_call
from ._plugin import Checked, Plugin
from ._random import Random
from ._recording import Recording
from ._records import History
from ._refusals import refuse_unnamed, whole
from ._results import Active, Outcome, html_table
from ._run import MAX_STEPS, MOST_STEPS, Operator
from ._solution import Solution
from ._status import Status
from ._tally import Tally

T = TypeVar("T")

_SDE_OPTIONS = ("events", "stop", "observe", "args", "step", "max_events", "max_steps")
_ODE_OPTIONS = (*_SDE_OPTIONS, "rtol", "atol", "first_step", "max_step")
_LONGEST_HISTORY = 2**22  # by default


class Loop:
    """What `Pipeline.do_while` gives to its block."""

    def __init__(self) -> None:
        self.condition: Scalar | None = None
        """Set it inside the block. The loop goes on while this `Scalar` is not zero at the end of a pass."""
        self._ending: tuple[_core.Values, _core.Values] | None = None

    def _read(self, k: int, operation: str = "") -> int:
        if operation and self._ending is not None:
            announce_read(operation, self._ending[k])
        return 0 if self._ending is None else int(self._ending[k].to_host()[0])

    @property
    def status(self) -> Status:
        """How it last ended: DONE if its condition became zero, or else STEP_LIMIT. RUNNING before it has run."""
        return Status(self._read(0, "Loop.status"))

    @property
    def steps(self) -> int:
        """How many passes it last made."""
        return self._read(1, "Loop.steps")

    def __repr__(self) -> str:
        return f"<Loop: {Status(self._read(0)).name} after {self._read(1):,} passes>"


class Pipeline:
    """Records calls once, and replays them on the same arrays: as one CUDA graph on a GPU.

    Numbers are recorded as they are; one that is to change is a `Scalar`. The first call decides the device, unless
    `device` does. A pipeline keeps its arrays alive, is for one thread at a time, and does not pickle. `print` lists
    its calls.

    The blocks `repeat`, `do_while` and `when` nest. Their Python runs once, so they refuse what would act at once: a
    direct call, setting a `Scalar`, `reseed`, a tally's `reset`, and reading a result. They also raise `Error` if
    an array's sum has changed since a call of the block took it, since what another library does is not recorded.

    Its methods raise what the direct calls do. They also refuse a tensor that requires a gradient, an array that JAX
    traces, another view of a strided array that is written, and a captured value that changed between recording two
    calls.
    """

    def __init__(self, device: str | None = None) -> None:
        self._recording = Recording(gpu_named(device))
        self._lines: list[tuple[int, str, str]] = []  # the depth, the call and its details
        self._passes: list[int] = []  # the most that each open block makes
        self._by_default: list[Outcome] = []  # of the runs without a max_steps

    @property
    def device(self) -> str | None:
        """The name of its device, or None until a call has decided it."""
        return device_name(self._recording.raw.gpu)

    def for_each(
        self,
        kernel: Kernel | Plugin,
        data: Any = None,
        /,
        *unnamed: NoReturn,
        only: Active | None = None,
        first_sample: int = 0,
        **columns: Any,
    ) -> None:
        """Records `eagle.for_each`. It is checked now, but may be compiled only in the first replay.

        On a GPU, neighbouring calls are fused into one kernel with the same bits, and an error names them all, as in
        `kick + drift`. A run of up to 8 calls that is repeated with the same columns becomes a loop. A new kernel
        starts:

        - at any other call, a plugin, the edge of a block, or a replay;
        - before and after a call with records, a stack or a row;
        - where the length, `only` or `first_sample` changes;
        - at a call that could see another sample's result, through a table, a 0-d array or a shifted view;
        - at a `Tally` that the kernel already has, or at another table of the same name;
        - after 16 calls, 64 values of a sample, or about 700 operations.
        """
        if unnamed:
            refuse_unnamed("for_each")
        _run.require_kernel("for_each", kernel)
        programs = kernel._deferred if isinstance(kernel, Kernel) else kernel._once

        def act(recording: Recording, call: _core.Call, program: _core.Program, _: Any) -> _core.Program:
            if isinstance(programs, Programs):
                recording.deferred.append(Deferred(kernel.__name__, programs.traces[program], call, program))
            else:
                recording.settled()
                call.run(program, 1, None, False)
            return program

        program = self._add("for_each", kernel, programs, data, columns, only, first_sample, act)
        self._note_kernel(f"for_each {kernel.__name__}", program)

    def run_until_done(
        self,
        kernel: Kernel | Plugin,
        data: Any = None,
        /,
        *unnamed: NoReturn,
        max_steps: int = MAX_STEPS,
        only: Active | None = None,
        first_sample: int = 0,
        **columns: Any,
    ) -> Outcome:
        """Records `eagle.run_until_done`, and returns an outcome that shows the latest replay.

        Without `max_steps`, it is `replay` that raises `StepLimitError`.
        """
        if unnamed:
            refuse_unnamed("run_until_done")
        _run.require_kernel("run_until_done", kernel)
        limit = _run.step_limit("run_until_done", max_steps)
        outcome: Outcome | None = None

        def act(
            recording: Recording, call: _core.Call, program: _core.Program, index: Any
        ) -> tuple[_core.Program, Outcome]:
            nonlocal outcome
            recording.settled()
            raw = call.run(program, limit, None, False)
            if outcome is None:
                outcome = Outcome(raw, call.library, True, {})
            outcome._raw, outcome._index = raw, index
            return program, outcome

        program, result = self._add(
            "run_until_done", kernel, kernel._until_done, data, columns, only, first_sample, act
        )
        self._note_kernel(f"run_until_done {kernel.__name__}", program)
        if limit is None:
            self._by_default.append(result)
        return result

    def solve_ode(
        self,
        fun: Function | Plugin,
        t_span: Sequence[Any],
        y0: Array,
        method: str | None = None,
        t_eval: Array | None = None,
        **keywords: Any,
    ) -> Solution:
        """Records `eagle.solve_ode`, and returns a solution that shows the latest replay.

        Each replay starts from what `y0` then holds, and an end of `t_span` may be a `Scalar`. Later calls can take the
        solution's `y_final` as a column.

        A replay cannot find more room for a log. By default each has about 256 entries a sample, or fewer where memory
        is short, and reading one that overflowed raises `Error`. Pass `max_events` for more.
        """
        options = {name: keywords.pop(name) for name in _ODE_OPTIONS if name in keywords}
        return self._solve("solve_ode", Problem(fun, t_span, y0, method, t_eval, keywords, **options), y0)

    def solve_sde(
        self,
        drift: Function,
        noise: Function,
        t_span: Sequence[Any],
        y0: Array,
        *,
        rng: Random,
        t_eval: Array | None = None,
        **keywords: Any,
    ) -> Solution:
        """Records `eagle.solve_sde`, as `solve_ode` does. Each replay goes on with the streams of `rng`."""
        options = {name: keywords.pop(name) for name in _SDE_OPTIONS if name in keywords}
        with as_sde():
            problem = Problem(drift, t_span, y0, None, t_eval, keywords, (noise, rng), **options)
            return self._solve("solve_sde", problem, y0)

    def _solve(self, operation: str, problem: Problem, y0: Array) -> Solution:
        self._recording.require_current(operation)
        kernel, columns = starting_call(y0, problem.begin)
        solution: Solution | None = None

        def step(recording: Recording) -> Solution:
            nonlocal solution
            values = {problem.state: problem.begin.column, **problem.others}
            call, inputs = _run.open_call("solve_ode", values, recording, None, 0)
            programs, program, arguments = problem.prepare(call)
            copy, sources = _run.open_call("solve_ode", columns, recording, None, 0)
            recording.settled()
            with recording.adding(sources, ()), recording.adding(inputs, written_by(program)):
                copy.run(kernel._once.of(copy), 1, None, False)
                solved = call.solve(*arguments, None, False)  # type: ignore[call-arg]
            recording.guard(programs, call, program)
            if solution is None:
                solution = problem.solution(solved, program, recorded=True)
            else:
                solution._adopt(solved)
            return solution

        result = self._recording.add(step)
        self._note(operation, f"by {result.method}")
        return result

    def history(self, scalar: Scalar, /, *, capacity: int | None = None) -> History:
        """Keeps the value that a `Scalar` has here, each time that a replay comes by. Each replay starts afresh.

        Without a `capacity`, there is room for every pass of the loops around it, up to about four million. Raises
        `ColumnError` for anything but a `Scalar` that can be on the pipeline's device.
        """
        if not isinstance(scalar, Scalar):
            raise ColumnError(f"history: it keeps a Scalar, such as the result of pipeline.reduce, not {scalar!r:.60}")
        values = self._placed("history: the Scalar", scalar)
        passes = min(math.prod(self._passes), _LONGEST_HISTORY)
        history = History(values, passes if capacity is None else whole("history: capacity", capacity, 0, 2**40))
        self._recording.add(lambda recording: history._raw.record(recording.settled(), values))
        self._note("history")
        return history

    def totals(self, tally: Tally, out: Array, /) -> None:
        """Records `tally.totals(out)`, so that later calls can take the totals as a column or a table.

        Raises `ColumnError` if `tally` is not a `Tally`.
        """
        self._require_tally("totals", tally)
        values = tally._totals_into(out)

        def step(recording: Recording) -> None:
            call, inputs = _run.open_call("totals", values, recording, None, 0)
            recording.settled()
            with recording.adding(inputs, ["out"]):
                call.totals()

        self._recording.add(step)
        self._note("totals")

    def reset(self, tally: Tally, /) -> None:
        """Records `tally.reset()`. Raises `ColumnError` if neither the tally nor the pipeline has a device yet."""
        self._require_tally("reset", tally)
        gpu = tally._gpu if self._recording.raw.gpu is None else self._recording.raw.gpu
        if gpu is None:
            raise ColumnError("reset: neither the tally nor the pipeline has a device yet. Write Pipeline(device=...)")
        bins = tally._place(gpu)
        self._recording.add(lambda recording: bins.record_reset(recording.settled()))
        self._note("reset")

    @staticmethod
    def _require_tally(operation: str, tally: object) -> None:
        if not isinstance(tally, Tally):
            raise ColumnError(f"{operation}: it takes a Tally, not {tally!r:.60}")

    def reduce(self, op: Operator, array: Array, /, *, only: Active | None = None, ddof: int = 0) -> Scalar:
        """Records `eagle.reduce`. The result is a `Scalar`, which later calls and conditions can use."""
        values = _run.reduce_on(self._recording, op, array, only, ddof)
        self._recording.steps.append(lambda recording: _run.reduce_on(recording, op, array, only, ddof, values))
        self._note(f"reduce {op}")
        return Scalar._of(values)

    def compact(self, flags: Array, /, *, out: Active | None = None) -> Active:
        """Records `eagle.compact`. Each replay renews the result, or `out` if that is given."""
        active = _run.compact_on(self._recording, flags, out)
        self._recording.steps.append(lambda recording: _run.compact_on(recording, flags, active))
        self._note("compact")
        return active

    @contextlib.contextmanager
    def repeat(self, count: int) -> Iterator[None]:
        """`with pipeline.repeat(count):` makes a loop of the calls in the block.

        Raises `ColumnError` unless `count` is a whole number from 0 to 2³² - 1.
        """
        count = whole("repeat: count", count, 0, MOST_STEPS)
        with self._block("repeat", f"{count:,} times", count):
            yield
        self._recording.add(lambda recording: recording.settled().close_loop(count, None))

    @contextlib.contextmanager
    def do_while(self, *, max_steps: int = MAX_STEPS) -> Iterator[Loop]:
        """`with pipeline.do_while() as loop:` repeats the block while `loop.condition` holds, on the device.

        It makes at most `max_steps` passes. If that is not given, a million passes make `replay` raise
        `StepLimitError`. Raises `ColumnError` unless the block sets the condition to a `Scalar` of one number.
        """
        limit = _run.step_limit("do_while", max_steps)
        loop = Loop()
        with self._block("do_while", f"at most {limit or MAX_STEPS:,} times", limit or MAX_STEPS):
            yield loop
            condition = self._condition("do_while: loop.condition", loop.condition)

        def close(recording: Recording) -> None:
            loop._ending = recording.settled().close_loop(limit, condition)

        self._recording.add(close)

    @contextlib.contextmanager
    def when(self, condition: Scalar) -> Iterator[None]:
        """`with pipeline.when(condition):` runs the block whenever the condition is not zero.

        Raises `ColumnError` unless it is a `Scalar` of one number.
        """
        with self._block("when", ""):
            yield
            values = self._condition("when: the condition", condition)
        self._recording.add(lambda recording: recording.settled().close_branch(values))

    def replay(self, *, progress: bool = False) -> None:
        """Runs all that has been recorded. On a GPU it is queued, unless it holds a call that waits, or a loop.

        It reads each Series, DataFrame and strided view as it is now, and records the calls again if a value that a
        kernel captures has changed. `progress` shows a bar, and Ctrl-C stops a loop after a pass. Raises what the
        recorded calls would raise as they run.
        """
        if this_thread.blocks > len(self._passes):
            require_no_block("Pipeline.replay", "Record its calls on the pipeline of that block instead")
        if not self._recording.is_current() and not self._passes:
            self._recording = self._recording.again()
        if self._recording.deferred:
            self._recording.settled()
        raw, copied = self._recording.raw, self._recording.copied
        if not copied:
            return self._launch(raw, progress)
        for view in copied:
            view.library.assign(view.copy, view.array)
        try:
            self._launch(raw, progress)
        finally:
            write_back(copied)

    def dot(self) -> str:
        """The calls and what each waits for, in Graphviz's language. Calls that are fused are one node."""
        return self._recording.settled().dot()

    def _launch(self, raw: _core.Pipeline, progress: bool) -> None:
        if raw.waits or progress:
            try:
                monitored(raw.replay, (raw.current_streams(),), progress, raw.monitor)
            except StepLimitError as error:
                error.outcome = next((each for each in self._by_default if Status.STEP_LIMIT in each.counts()), None)
                raise
        elif raw.gpu == CPU:
            monitored_here(raw.replay, ([],), raw.monitor)
        else:
            raw.replay(raw.current_streams(), None, False)

    def _add(
        self,
        operation: str,
        kernel: Kernel | Plugin,
        programs: Programs | Checked,
        data: Any,
        columns: dict[str, Any],
        only: Active | None,
        first_sample: int,
        act: Callable[[Recording, _core.Call, _core.Program, Any], T],
    ) -> T:
        """Binds a kernel's call and has `act` record it: now, and whenever it must be recorded again.

        The last argument of `act` is the samples' pandas index, or None.
        """
        self._recording.require_current(operation)
        given = Data(operation, data, columns)

        def step(recording: Recording) -> T:
            call, inputs, program, _ = _run.bind(operation, kernel, programs, given, recording, only, first_sample)
            with recording.adding(inputs, written_by(program), given):
                result = act(recording, call, program, inputs and inputs.index)
            recording.guard(programs, call, program)
            return result

        return self._recording.add(step)

    def _condition(self, what: str, condition: object) -> _core.Values:
        if not isinstance(condition, Scalar) or condition._traits[2]:
            raise ColumnError(
                f"{what} is {condition!r}, but must be a Scalar of one number, such as pipeline.reduce('any', flags) "
                "or active.count"
            )
        return self._placed(what, condition)

    def _placed(self, what: str, scalar: Scalar) -> _core.Values:
        gpu = self._recording.raw.gpu
        if None not in (gpu, scalar._gpu) and gpu != scalar._gpu:
            raise ColumnError(f"{what} is on the device {scalar.device}, but the pipeline is on {self.device}")
        return scalar._place(CPU if gpu is None else gpu)

    @contextlib.contextmanager
    def _block(self, name: str, details: str, passes: int = 1) -> Iterator[None]:
        """If it raises, its calls are dropped."""
        recording, start = self._recording, len(self._lines)
        undo = recording.undo_from_here()
        recording.add(lambda recording: recording.settled().open())
        self._note(name, details)
        self._passes.append(passes)
        this_thread.blocks += 1
        try:
            yield
            recording.settled()
            recording.require_untouched(name)
        except BaseException:
            recording.raw.abandon()
            undo()
            del self._lines[start:]
            raise
        finally:
            self._passes.pop()
            this_thread.blocks -= 1
            if not self._passes:
                recording.sums.clear()

    def _note(self, call: str, details: str = "") -> None:
        self._lines.append((len(self._passes), call, details))

    def _note_kernel(self, call: str, program: _core.Program) -> None:
        roles = {name: _core.roles[role] for name, role, _, _ in program.columns}
        written = [name for name, role in roles.items() if role.writes and (role.takes == "array" or not role.reads)]
        read = [name for name, role in roles.items() if role.reads and name not in written]
        parts = (f"{verb} {', '.join(names)}" for verb, names in (("writes", written), ("reads", read)) if names)
        self._note(call, "; ".join(parts))

    def _title(self) -> str:
        return f"Pipeline on {self.device}" if self._lines else "Empty pipeline"

    def __repr__(self) -> str:
        lines = (
            "  " * (depth + 1) + call + (f": {details}" if details else "") for depth, call, details in self._lines
        )
        return "\n".join([self._title(), *lines])

    def _repr_html_(self) -> str:
        rows = (("\N{EM SPACE}\N{EM SPACE}" * depth + call, details) for depth, call, details in self._lines)
        return html_table(self._title(), ("Call", "Details"), rows)
