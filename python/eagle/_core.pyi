"""The extension, from python/src. A device is a GPU's number, or -1 for the CPU. A dtype is its NumPy name."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Final, Literal, TypeAlias

import numpy.typing as npt

from ._arrays import Library
from ._trace import Traced

_Column: TypeAlias = tuple[str, str, str, int]  # name, role, dtype, components

#: The outcome; each sample's time, accepted and rejected trials and number of saved states; those states, as
#: (times, components, samples) in rising order of time; whether save_at falls; and the logs, each
#: with the fields of a time and a state.
Solved: TypeAlias = tuple[Outcome, Values, Values, Values, Values, Values, bool, list[Rows]]

#: A tally's exact sums and the census of its samples, in a form that is the same on every device.
Deposits: TypeAlias = tuple[bytes, bytes]

#: A column's binding; the address and the size of its memory, or a Random's or a Tally's identity and 0; and for a
#: number, the bytes that the kernel gets.
Given: TypeAlias = tuple[Binding, int, int, bytes]

version: str

#: The library's table of roles, by name.
roles: dict[str, Role]

class Role:
    """A row of the table in eagle/plugin/Role.h, which explains each member."""

    takes: Final[Literal["array", "value", "table", "nothing", "handle"]]
    per_sample: Final[bool]
    reads: Final[bool]
    writes: Final[bool]
    in_ode: Final[bool]
    has_settings: Final[bool]
    is_indexed: Final[bool]

class Values:
    """Numbers in the library's own memory. The constructor makes a scalar."""

    def __init__(self, gpu: int, dtype: str, components: int, value: bytes, /) -> None: ...
    gpu: Final[int]
    dtype: Final[str]
    length: Final[int]
    components: Final[int]
    awaits_compact: Final[bool]
    def announce_read(self, operation: str, /) -> None: ...
    @staticmethod
    def from_host(array: npt.NDArray[Any], dtype: str, components: int = 0, gpu: int = -1) -> Values:
        """A copy."""
    @staticmethod
    def allocate(gpu: int, dtype: str, length: int, zeroed: bool, /) -> Values: ...
    def assign(self, values: Values, /) -> None: ...
    def shaped(self, shape: tuple[int, ...], /) -> Any:
        """Its own memory, for DLPack."""
    def slice(self, first: int, count: int, /) -> Values:
        """A copy of some of its elements."""
    def to_host(self) -> npt.NDArray[Any]:
        """Flat. It shares a CPU's memory, and waits for a GPU."""
    def upload(self, value: bytes, /) -> None: ...

class Marked:
    def __init__(self, role: str, value: object, /) -> None: ...
    role: Final[str]
    value: Final[object]

class Random:
    def __init__(
        self, generator: str, gpu: int, size: int, seed: int, stream: int, first_sample: int, directions: bytes, /
    ) -> None: ...
    @property
    def draws(self) -> Values:
        """The words of the samples' states that change."""
    def reseed(self, seed: int, stream: int, /) -> None: ...

class Tally:
    def reset(self) -> None: ...
    def record_reset(self, pipeline: Pipeline, /) -> None: ...
    def download(self) -> tuple[Values, Values]: ...

class PortableTally(Tally):
    """It starts as the sum of `parts`."""

    def __init__(
        self, gpu: int, axes: list[Any], resolution: float, batches: int, parts: list[Deposits], /
    ) -> None: ...
    def deposits(self, operation: str, /) -> Deposits: ...

def check_axes(owner: str, axes: list[Any], /) -> None:
    """Each axis is a number of bins, or a list of points."""

def grid_table(axes: list[Any], values: Any, components: int, nearest: bool, fill: float | None) -> Values:
    """An Interpolant's table, on the CPU."""

class Scanner:
    only: Final[Only]
    indices: Final[Values]
    count: Final[Values]

class Only:
    """The samples that a call covers."""

class Column:
    """One that a program declares."""

    fields: Final[list[tuple[str, str, int]]]  # each one's name, dtype and components

class Rows:
    """The memory of a set of records."""

    def __init__(self, gpu: int, samples: int, capacity: int, column: Column, /) -> None: ...
    count: Final[Values]
    offsets: Final[Values]
    only: Final[Only]
    def field(self, k: int, dtype: str, components: int, /) -> Values: ...
    def row_count(self, operation: str, cure: str, /) -> int:
        """Waits for the device, and raises if the rows did not fit."""

class History:
    def __init__(self, scalar: Values, capacity: int, /) -> None: ...
    def record(self, pipeline: Pipeline, scalar: Values, /) -> None:
        """Records that the value is appended here, and that the history is emptied ahead of any open block."""
    def filled(self, scalar: Values, /) -> Values: ...

class Outcome:
    def __init__(self, status: Values, steps: Values, /) -> None: ...
    status: Final[Values]
    steps: Final[Values]

class Monitor:
    """Follows a run, and cancels it, from any thread."""

    def reset(self) -> None: ...
    def cancel(self) -> None: ...
    finished: Final[int]
    total: Final[int]

class Program:
    """A plugin. `code` is a CPU library of that variant, or with an empty one a GPU image, if any."""

    def __init__(self, name: str, traced: Traced, code: bytes, variant: str, /) -> None: ...
    def with_constants(self, traced: Traced, /) -> Program:
        """A program that shares this one's loaded code, and binds the constants of another trace of the same source."""
    @staticmethod
    def load(folder: Path, /) -> Program: ...
    kind: Final[str]
    method: Final[str]
    has_gpu_code: Final[bool]
    columns: Final[list[_Column]]  # without its checks and constants
    tallies: Final[dict[str, tuple[int, float, int]]]

class Binding:
    """What a call has for a column, as it was when the call was made."""

class Pipeline:
    def __init__(self, gpu: int | None) -> None: ...
    gpu: Final[int | None]
    monitor: Final[Monitor]
    waits: Final[bool]
    def open(self) -> None:
        """Starts a block, which one of the next three ends."""
    def abandon(self) -> None: ...
    def close_loop(self, passes: int | None, condition: Values | None) -> tuple[Values, Values]:
        """Returns the loop's status and its number of passes."""
    def close_branch(self, condition: Values, /) -> None: ...
    def current_streams(self) -> list[int]: ...
    def replay(self, streams: list[int], monitor: Monitor | None, interruptible: bool) -> None: ...
    def dot(self) -> str: ...

class Call:
    """Keyword arguments, read for one piece of work. Those that the program does not declare are left out.

    With `fresh`, the written arrays are copies that nothing else has seen. With `interruptible`, Ctrl-C cancels `monitor`.
    """

    def __init__(
        self,
        operation: str,
        columns: dict[str, Any],
        pipeline: Pipeline | None = None,
        only: Only | None = None,
        first_sample: int = 0,
        fresh: bool = False,
    ) -> None: ...
    gpu: Final[int]
    @property
    def signature(self) -> bytes:
        """Equal for calls that one program serves."""
    @property
    def arguments(self) -> list[tuple[str, str, str, int, bool, Any]]:
        """Each one's name, role, dtype and components, whether it is a Python number, and the package's object, if any."""
    library: Final[Library | None]
    def require_sample_axes(self) -> None: ...
    def run(self, program: Program, max_steps: int | None, monitor: Monitor | None, interruptible: bool) -> Outcome: ...
    def expect(self, program: Program, /) -> tuple[tuple[int, int, int], dict[str, Given]]:
        """Has the pipeline check a for_each, whose program needs no code. Returns what tells its samples, and its columns."""
    def run_expected(self, program: Program, bindings: dict[str, Binding], /) -> None:
        """Records the work of expected calls, over this one's samples."""
    def totals(self) -> None:
        """Of the keywords `tally` and `out`."""
    def start(self, program: Program, random: str, /) -> None: ...
    def solve(
        self,
        program: Program,
        start: str,
        end: str,
        settings: dict[str, Any],
        monitor: Monitor | None,
        interruptible: bool,
    ) -> Solved:
        """Solves in place in the state column. `start` and `end` name columns.

        `settings` may have rtol, atol (a list), first_step, max_step, step, save_at (a list), own_times (a column's
        name), max_steps and max_events.
        """
    def reduce(self, op: str, ddof: int, into: Values | None) -> Values: ...
    def compact(self, into: Scanner | None) -> Scanner: ...
    def receive(self, result: Values, /) -> None:
        """Fills the call's one array from the start of a result."""
    def copy(self) -> Values:
        """Of the call's one array."""

def architecture(gpu: int, /) -> int: ...
def check_columns(name: str, traced: Traced, saved: bool, /) -> None:
    """Raises if no program, or no `saved` plugin, can have these columns."""

def cpu_variants() -> list[str]: ...
def cpu_command(headers: Path, cxx: list[str], flags: list[str], variant: str, /) -> list[str]: ...
def compile_for_cpu(
    headers: Path, cxx: list[str], flags: list[str], source: Path, variant: str, library: Path, /
) -> None: ...
def build(
    headers: Path, cxx: list[str], flags: list[str], source: Path, output: Path, gpu_images: dict[str, bytes], /
) -> None: ...
def shut_down() -> None: ...

#: The length of one of the sums of eagle/gradient/detail/ExactSum.h, in 64-bit words.
words_of_sum: int

#: The coefficients of each class in eagle::ode that has a table.
methods: dict[str, dict[str, Any]]

def await_stream(gpu: int, stream: int, /) -> None:
    """Makes the GPU's later work wait for what the stream has so far."""

def with_usual_floats(work: Callable[[], object], /) -> None: ...
def samples_between(gpu: int, samples: int, first: int, end: int, /) -> Only: ...
def longest_first(steps: Values, /) -> Only:
    """All samples, in an order that puts those of like lengths together."""

# The functions of eagle/ode/detail/Elimination.h, on the bytes of matrices.
most_entries: int

def fix_pivots(n: int, pattern: bytes, mass_is_plain: bool, /) -> list[list[int]] | None:
    """The tables of a SparseLayout; None for a dense matrix."""

def find_dependent_rows(n: int, m: int, matrix: bytes, /) -> tuple[list[int], bytes]:
    """The pivots and the sums."""
