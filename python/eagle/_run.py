"""The calls that run at once. A Pipeline records the same ones through the helpers here."""

import contextlib
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Literal, NoReturn, get_args, overload

from . import _core
from ._arrays import CPU, Array, library_of
from ._at_once import require_made, require_no_block, this_thread
from ._data import Data
from ._errors import ColumnError, StepLimitError, Tracked
from ._foreign import is_frame
from ._inputs import Inputs, require_paired, write_back, written_by
from ._kernel import Kernel, Programs
from ._monitor import main_threads_monitor, monitored
from ._plugin import Checked, Plugin
from ._recording import Recording
from ._records import note_recorded
from ._refusals import refuse_unnamed, whole
from ._results import Active, Columns, Outcome
from ._view import View

Operator = Literal["sum", "min", "max", "argmin", "argmax", "all", "any", "mean", "var"]
Names = str | Sequence[str]
_OPERATORS = get_args(Operator)


class _ByDefault(int):
    """A number that the caller did not pass."""


MAX_STEPS = _ByDefault(1_000_000)
MOST_STEPS = 2**32 - 1


def new_call(
    operation: str,
    columns: dict[str, Any],
    pipeline: _core.Pipeline | None = None,
    only: Active | None = None,
    first_sample: int = 0,
    fresh: bool = False,
) -> _core.Call:
    if only is not None and not isinstance(only, Active):
        raise ColumnError(f"{operation}: 'only' is a {type(only).__name__}; pass only=eagle.compact(flags)")
    if pipeline is None and this_thread.blocks:
        require_no_block(operation, "Call the pipeline's method of that name, or move it out of the block")
    if pipeline is None and only is not None:
        require_made(operation, only._scanner.count)
    if type(first_sample) is not int or first_sample:
        first_sample = whole(f"{operation}: first_sample", first_sample, 0, 2**64 - 1)
    return _core.Call(operation, columns, pipeline, None if only is None else only._scanner.only, first_sample, fresh)


def forward(
    call: Callable[..., Any], arguments: tuple[Any, ...], columns: dict[str, Any], wrt: Names, **options: Any
) -> Any:
    """Makes a call with derivatives."""
    from ._gradient.calls import prepared  # which is built on these calls

    return prepared(call, arguments, options | columns, "forward").with_derivatives(wrt)


def step_limit(operation: str, max_steps: int) -> int | None:
    """None stands for the default, which it is an error to reach."""
    return None if max_steps is MAX_STEPS else whole(f"{operation}: max_steps", max_steps, 1, MOST_STEPS)


def require_kernel(operation: str, kernel: object) -> None:
    if not isinstance(kernel, (Kernel, Plugin)):
        raise ColumnError(f"{operation}: {kernel!r} is not a kernel; put @eagle.kernel above the function")


def open_call(
    operation: str, values: dict[str, Any], recording: Recording | None, only: Active | None, first_sample: int
) -> tuple[_core.Call, Inputs | None]:
    """Makes a call of whatever the caller has. There are no Inputs if it runs at once, on contiguous arrays."""
    if recording is None:
        try:
            return new_call(operation, values, None, only, first_sample), None
        except ColumnError:
            pass
    if is_frame(values.get("data")) or isinstance(values.get("data"), Mapping):
        raise ColumnError(f"{operation}: 'data' holds several columns. Pass it right after the kernel, without data=")
    inputs = Inputs(operation, values, recording.copied if recording else ())
    call = new_call(operation, inputs.columns(), recording.raw if recording else None, only, first_sample)
    if recording:
        note_recorded(values)
    if only is not None and only._flags is not None:
        require_paired([only._flags, *inputs.views.values()])
    return call, inputs


def bind(
    operation: str,
    kernel: Kernel | Plugin,
    programs: Programs | Checked,
    data: Data,
    recording: Recording | None,
    only: Active | None,
    first_sample: int,
) -> tuple[_core.Call, Inputs | None, _core.Program, dict[str, Any]]:
    """The same for the columns of `data` that the kernel needs. It also returns the program, and those columns."""

    def attempt(values: dict[str, Any]) -> tuple[_core.Call, Inputs | None, _core.Program, dict[str, Any]]:
        call, inputs = open_call(operation, values, recording, only, first_sample)
        return call, inputs, programs.of(call), values

    return data.offer(kernel, attempt) if isinstance(kernel, Kernel) else attempt(data.pick(kernel._names))


def _prepare(
    operation: str,
    kernel: Kernel | Plugin,
    data: Any,
    columns: dict[str, Any],
    in_place: bool,
    only: Active | None,
    first_sample: int,
) -> tuple[_core.Call, _core.Program, Collection[View], Callable[[], dict[str, Array]]]:
    """Returns the call and its program, the views to write back after it, and what then gives any new arrays."""
    if type(kernel) is not Kernel:
        require_kernel(operation, kernel)
    programs = kernel._once if operation == "for_each" else kernel._until_done
    if data is None:
        call, inputs = open_call(operation, columns, None, only, first_sample)
        program = programs.of(call)
    else:
        given = Data(operation, data, columns)
        call, inputs, program, columns = bind(operation, kernel, programs, given, None, only, first_sample)
    if in_place and inputs is None:
        return call, program, (), dict
    written = written_by(program)
    if inputs is None:
        new = {
            name: library.copy(columns[name]) for name in written if (library := library_of(type(columns.get(name))))
        }
        copies, columns = new.copy, columns | new
    elif in_place:
        inputs.write_in_place(written)
        return call, program, inputs.views.values(), lambda: Columns({}, index=inputs.index)
    else:
        copies, columns = inputs.write_copies(written), inputs.columns()
    return new_call(operation, columns, None, only, first_sample, True), program, (), copies


@overload
def for_each(
    kernel: Kernel | Plugin,
    data: Any = ...,
    /,
    *,
    in_place: Literal[False],
    only: Active | None = ...,
    first_sample: int = ...,
    wrt: Names | None = ...,
    **columns: Any,
) -> Columns: ...
@overload
def for_each(
    kernel: Kernel,
    data: Any = ...,
    /,
    *,
    in_place: bool = ...,
    only: Active | None = ...,
    first_sample: int = ...,
    wrt: Names,
    **columns: Any,
) -> Columns: ...
@overload
def for_each(
    kernel: Kernel | Plugin,
    data: Any = ...,
    /,
    *,
    in_place: Literal[True] = ...,
    only: Active | None = ...,
    first_sample: int = ...,
    **columns: Any,
) -> None: ...
def for_each(
    kernel: Kernel | Plugin,
    data: Any = None,
    /,
    *unnamed: NoReturn,
    in_place: bool = True,
    only: Active | None = None,
    first_sample: int = 0,
    wrt: Names | None = None,
    **columns: Any,
) -> Columns | None:
    """Calls the kernel once for each sample, on the device where the arrays are.

    A column is an array of the shape `(n,)` or `(k, n)` that holds bools, integers, float32 or float64. It may also be
    a number or a tuple for all samples, a `Scalar`, `Random`, `Sobol`, `Tally`, `Interpolant`, `Records` or `Stack`, or
    what `vectors`, `table` or `local` returns. A call needs an array, or a `Random` with a size, to count the samples.

    Samples are paired by position. A strided, misaligned or byte-swapped array is copied for the call, and written back
    even if the call raises. A write raises a PyTorch tensor's version, so autograd refuses an overwritten value.
    Results belong to the first array's library, or to NumPy for pandas, xarray, Arrow, and JAX's float64 without
    `jax_enable_x64`.

    On a GPU it returns once the work is queued, and keeps the arrays alive until that is done. It waits if the kernel
    has a loop, a table, records, a stack, a row or a check; if it writes a strided view; or if an array is managed,
    pinned, or neither CuPy's nor PyTorch's. Ctrl-C stops it only on a CPU, and only under Python's own signal handler.

    Raises `ColumnError` for a keyword that the kernel never reads, a list, missing values other than NaN, pandas or
    xarray labels that differ, or a sparse, nested, quantized or valueless tensor. It does so too for a written array
    that is read-only, is broadcast, or shares a number with another column. Raises `TraceError` if the kernel cannot be
    traced, and `Error` if compiling fails or a sample fails one of the checks listed under `kernel`.

    Args:
        kernel: A function under `@eagle.kernel`, or a loaded plugin.
        data: A mapping, DataFrame, Arrow table, Dataset or structured array. It supplies the columns that the kernel
            needs and no keyword gives. It cannot have a column called `index` if the kernel reads `s.index`.
        in_place: If false, the arrays stay as they are, and it returns new ones for the written columns.
        only: The result of `compact`, to cover only those samples.
        first_sample: The index of the arrays' first sample in a larger ensemble. `s.index` and random numbers follow
            it.
        wrt: The columns by which to differentiate, with up to 256 numbers in all, and 1,024 derivatives of a column for
            each sample. It then always returns a result, which has a `derivative` method.
        **columns: The attributes of the kernel's sample. None can have the name of an option.
    """
    if unnamed:
        refuse_unnamed("for_each")
    if wrt is not None:
        return forward(for_each, (kernel, data), columns, wrt, in_place=in_place, only=only, first_sample=first_sample)  # type: ignore[no-any-return]
    try:
        call, program, views, copies = _prepare("for_each", kernel, data, columns, in_place, only, first_sample)
    except Tracked as tracked:
        options = {"in_place": in_place, "only": only, "first_sample": first_sample}
        return tracked.library.tracked_call(for_each, (kernel, data), options | columns)  # type: ignore[no-any-return]
    try:
        monitor = main_threads_monitor() if call.gpu == CPU else None
        call.run(program, 1, monitor, monitor is not None)
    finally:
        if views:
            write_back(views)
    return None if in_place else Columns(copies())


def run_until_done(
    kernel: Kernel | Plugin,
    data: Any = None,
    /,
    *unnamed: NoReturn,
    max_steps: int = MAX_STEPS,
    progress: bool = False,
    in_place: bool = True,
    only: Active | None = None,
    first_sample: int = 0,
    wrt: Names | None = None,
    **columns: Any,
) -> Outcome:
    """Calls the kernel on each sample until it returns true or a `Status`, and waits for the end.

    The other arguments and the errors are those of `for_each`. With `in_place=False`, the outcome's `columns` are the
    new arrays. Ctrl-C stops it after a whole step; if the program has its own signal handler, it stops when that
    raises.

    Args:
        max_steps: A sample that reaches this limit ends as `STEP_LIMIT`. If it is not given, the limit is a million,
            and to reach it raises `StepLimitError` once all samples have ended.
        progress: Shows a bar. That needs a thread, as does a signal handler of your own, and costs up to a millisecond
            a call.
    """
    if unnamed:
        refuse_unnamed("run_until_done")
    limit = step_limit("run_until_done", max_steps)
    options = {
        "max_steps": max_steps,
        "progress": progress,
        "in_place": in_place,
        "only": only,
        "first_sample": first_sample,
    }
    if wrt is not None:
        return forward(run_until_done, (kernel, data), columns, wrt, **options)  # type: ignore[no-any-return]
    try:
        call, program, views, copies = _prepare("run_until_done", kernel, data, columns, in_place, only, first_sample)
    except Tracked as tracked:
        return tracked.library.tracked_call(run_until_done, (kernel, data), options | columns)  # type: ignore[no-any-return]
    try:
        return Outcome(monitored(call.run, (program, limit), progress), call.library, False, copies())
    except StepLimitError as error:
        if error._raw is not None:
            error.outcome = Outcome(error._raw, call.library, False, copies())
        raise
    finally:
        if views:
            write_back(views)


def reduce_on(
    recording: Recording | None,
    op: Operator,
    array: Array,
    only: Active | None,
    ddof: int,
    into: _core.Values | None = None,
) -> _core.Values:
    if not isinstance(op, str) or op not in _OPERATORS:
        raise ColumnError(f"reduce: its first argument is one of {', '.join(_OPERATORS)}, not {op!r}")
    if type(ddof) is not int or ddof:
        ddof = whole("reduce: ddof", ddof, 0, MOST_STEPS)
    if ddof and op != "var":
        raise ColumnError(f"reduce: ddof is for 'var', not for {op!r}")
    call, inputs = open_call("reduce", {"array": array}, recording, only, 0)
    if recording is None:
        return call.reduce(op, ddof, into)
    recording.settled()
    with recording.adding(inputs, ()):
        return call.reduce(op, ddof, into)


def reduce(op: Operator, array: Array, /, *, only: Active | None = None, ddof: int = 0) -> Any:
    """Combines the samples into a NumPy number, or one for each component, with the same bits on every device.

    With no samples it gives the operator's identity, such as `inf` for "min", and -1 for "argmin" and "argmax". Raises
    `ColumnError` for an unknown operator, an array that `for_each` would refuse, a tensor that requires a gradient, or
    an array that JAX traces.

    Args:
        op: "sum", "min", "max", "argmin", "argmax", "all", "any", "mean" or "var".
        array: A column, or a field of `Records`.
        only: The result of `compact`, to cover only those samples.
        ddof: As in NumPy, and only for "var".
    """
    values = reduce_on(None, op, array, only, ddof)
    return values.to_host() if values.components else values.to_host()[0]


def compact_on(recording: Recording | None, flags: Array, out: Active | None) -> Active:
    if out is not None and not isinstance(out, Active):
        raise ColumnError(f"compact: 'out' is a {type(out).__name__}, not what an earlier compact returned")
    call, inputs = open_call("compact", {"flags": flags}, recording, None, 0)
    if recording:
        recording.settled()
    with recording.adding(inputs, ()) if recording else contextlib.nullcontext():
        scanner = call.compact(None if out is None else out._scanner)
    active = Active(scanner, call.library) if out is None else out
    active._flags = inputs.views["flags"] if inputs and inputs.views["flags"].owner is not None else None
    return active


def compact(flags: Array, /, *, out: Active | None = None) -> Active:
    """Finds the samples whose flag is set, for a later call's `only`. On a GPU the work is queued.

    With `out`, an earlier result is renewed, also for the recorded calls that use it. Raises `ColumnError` if `out` is
    not such a result, and `Error` if it was made for another number of flags.
    """
    return compact_on(None, flags, out)
