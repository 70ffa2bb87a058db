"""The calls that run at once. A Pipeline records the same ones through the helpers here."""

from typing import Any, Literal, get_args, overload

from . import _core
from ._arrays import CPU, Array, library_of
from ._at_once import require_made, require_no_block, this_thread
from ._errors import ColumnError, StepLimitError
from ._kernel import Kernel
from ._plugin import Plugin
from ._refusals import whole
from ._results import Active, Outcome
from ._watch import watched, watched_here

Operator = Literal["sum", "min", "max", "argmin", "argmax", "all", "any", "mean", "var"]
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
    return _core.Call(operation, columns, pipeline, None if only is None else only._scanner, first_sample, fresh)


def step_limit(operation: str, max_steps: int) -> int | None:
    """None stands for the default, which it is an error to reach."""
    return None if max_steps is MAX_STEPS else whole(f"{operation}: max_steps", max_steps, 1, MOST_STEPS)


def require_kernel(operation: str, kernel: object) -> None:
    if not isinstance(kernel, (Kernel, Plugin)):
        raise ColumnError(f"{operation}: {kernel!r} is not a kernel; put @eagle.kernel above the function")


def copies_of_written(program: _core.Program, columns: dict[str, Any]) -> dict[str, Array]:
    written = (name for name, role, _, _ in program.columns if role in ("state", "output") and name in columns)
    return {name: library.copy(columns[name]) for name in written if (library := library_of(type(columns[name])))}


@overload
def for_each(
    kernel: Kernel | Plugin,
    /,
    *,
    in_place: Literal[False],
    only: Active | None = ...,
    first_sample: int = ...,
    **columns: Any,
) -> dict[str, Array]: ...
@overload
def for_each(
    kernel: Kernel | Plugin,
    /,
    *,
    in_place: Literal[True] = ...,
    only: Active | None = ...,
    first_sample: int = ...,
    **columns: Any,
) -> None: ...
def for_each(
    kernel: Kernel | Plugin,
    /,
    *,
    in_place: bool = True,
    only: Active | None = None,
    first_sample: int = 0,
    **columns: Any,
) -> dict[str, Array] | None:
    """Calls the kernel once for each sample, on the device where the arrays are. On a GPU the work is queued.

    With `in_place=False` the arrays stay as they are, and it returns new ones for the columns that the kernel writes.
    `only` restricts it to some samples. `first_sample` is the index of the arrays' first one in a larger ensemble.
    """
    require_kernel("for_each", kernel)
    call = new_call("for_each", columns, None, only, first_sample)
    program = kernel._once.of(call)
    copies = None
    if not in_place:
        copies = copies_of_written(program, columns)
        call = new_call("for_each", columns | copies, None, only, first_sample, True)
    if call.gpu == CPU:
        watched_here(call.run, (program, 1))
    else:
        call.run(program, 1, None, False)
    return copies


def run_until_done(
    kernel: Kernel | Plugin,
    /,
    *,
    max_steps: int = MAX_STEPS,
    progress: bool = False,
    in_place: bool = True,
    only: Active | None = None,
    first_sample: int = 0,
    **columns: Any,
) -> Outcome:
    """Calls the kernel on each sample until it returns true or a Status, or `max_steps` times. It waits for the end.

    Without `max_steps` the limit is a million, and to reach it raises a StepLimitError, which has the `outcome`.
    Ctrl-C stops it after a whole step. `progress` shows a bar. With `in_place=False` the outcome's `columns` are the
    new arrays. The rest is as for `for_each`.
    """
    require_kernel("run_until_done", kernel)
    limit = step_limit("run_until_done", max_steps)
    call = new_call("run_until_done", columns, None, only, first_sample)
    program = kernel._until_done.of(call)
    copies = {}
    if not in_place:
        copies = copies_of_written(program, columns)
        call = new_call("run_until_done", columns | copies, None, only, first_sample, True)
    try:
        return Outcome(watched(call.run, (program, limit), progress), call.library, False, copies)
    except StepLimitError as error:
        if error._raw is not None:
            error.outcome = Outcome(error._raw, call.library, False, copies)
        raise


def reduce_on(
    pipeline: _core.Pipeline | None,
    op: Operator,
    array: Array,
    only: Active | None,
    ddof: int,
    into: _core.Values | None = None,
) -> _core.Values:
    if not isinstance(op, str) or op not in _OPERATORS:
        raise ColumnError(f"reduce: its first argument is one of {', '.join(_OPERATORS)}, not {op!r}")
    ddof = whole("reduce: ddof", ddof, 0, MOST_STEPS)
    if ddof and op != "var":
        raise ColumnError(f"reduce: ddof is for 'var', not for {op!r}")
    return new_call("reduce", {"array": array}, pipeline, only).reduce(op, ddof, into)


def reduce(op: Operator, array: Array, /, *, only: Active | None = None, ddof: int = 0) -> Any:
    """Combines the samples into a NumPy number, or one for each component, with the same bits on every device.

    `ddof` is for "var", as in NumPy. For no samples, "argmin" and "argmax" give -1.
    """
    values = reduce_on(None, op, array, only, ddof)
    return values.to_host() if values.components else values.to_host()[0]


def compact_on(pipeline: _core.Pipeline | None, flags: Array, out: Active | None) -> Active:
    if out is not None and not isinstance(out, Active):
        raise ColumnError(f"compact: 'out' is a {type(out).__name__}, not what an earlier compact returned")
    call = new_call("compact", {"flags": flags}, pipeline)
    scanner = call.compact(None if out is None else out._scanner)
    return Active(scanner, call.library) if out is None else out


def compact(flags: Array, /, *, out: Active | None = None) -> Active:
    """Finds the samples whose flag is set. With `out`, an earlier result is renewed, also for recorded calls."""
    return compact_on(None, flags, out)
