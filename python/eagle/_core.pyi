"""The extension, from python/src. A device is a GPU's number, or -1 for the CPU. A dtype is its NumPy name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias, final

import numpy.typing as npt

from ._arrays import Library

_Column: TypeAlias = tuple[str, str, str, int]  # name, role, dtype, components
_Kind: TypeAlias = Literal["array", "scalar", "table", "random", "tally"]

#: The outcome; each sample's time, accepted and rejected trials and number of saved states; those states, as
#: (times, components, samples) in rising order of time; and whether save_at falls.
Solved: TypeAlias = tuple[Outcome, Values, Values, Values, Values, Values, bool]

#: A tally's exact sums and the census of its samples, in a form that is the same on every device.
Deposits: TypeAlias = tuple[bytes, bytes]

version: str

@final
class Values:
    """Numbers in the library's own memory. The constructor makes a scalar."""

    def __init__(self, gpu: int, dtype: str, components: int, value: bytes, /) -> None: ...
    @property
    def gpu(self) -> int: ...
    @property
    def dtype(self) -> str: ...
    @property
    def length(self) -> int: ...
    @property
    def components(self) -> int: ...
    @property
    def awaits_compact(self) -> bool: ...
    def announce_read(self, operation: str, /) -> None: ...
    @staticmethod
    def from_host(array: npt.NDArray[Any], dtype: str, /) -> Values:
        """A copy, on the CPU."""
    def to_host(self) -> npt.NDArray[Any]:
        """Flat. It shares a CPU's memory, and waits for a GPU."""
    def upload(self, value: bytes, /) -> None: ...

@final
class Vectors:
    def __init__(self, array: object, /) -> None: ...

@final
class Table:
    def __init__(self, array: object, /) -> None: ...
    @property
    def array(self) -> object: ...

@final
class Random:
    def __init__(self, gpu: int, size: int, seed: int, stream: int, first_sample: int, /) -> None: ...
    @property
    def draws(self) -> Values:
        """How many numbers each sample has drawn."""
    def reseed(self, seed: int, stream: int, /) -> None: ...

class Tally:
    def reset(self) -> None: ...
    def download(self) -> tuple[list[float], list[float]]: ...

@final
class PortableTally(Tally):
    """It starts as the sum of `parts`."""

    def __init__(self, gpu: int, bins: int, resolution: float, batches: int, parts: list[Deposits], /) -> None: ...
    def deposits(self, operation: str, /) -> Deposits: ...

@final
class Scanner:
    @property
    def indices(self) -> Values: ...
    @property
    def count(self) -> Values: ...

@final
class Outcome:
    @property
    def status(self) -> Values: ...
    @property
    def steps(self) -> Values: ...

@final
class Watch:
    """Follows a run, and cancels it, from any thread."""

    def reset(self) -> None: ...
    def cancel(self) -> None: ...
    @property
    def finished(self) -> int: ...
    @property
    def total(self) -> int: ...

@final
class Program:
    """A plugin. `code` is a CPU library of that variant, or without one a GPU image."""

    def __init__(
        self,
        name: str,
        kind: str,
        columns: Sequence[tuple[str, str, str, int, tuple[int, float, int]]],
        method: str,
        adaptive: bool,
        stops: bool,
        code: bytes,
        variant: str | None,
    ) -> None: ...
    @staticmethod
    def load(folder: Path, /) -> Program: ...
    @property
    def kind(self) -> str: ...
    @property
    def method(self) -> str: ...
    @property
    def has_gpu_code(self) -> bool: ...
    @property
    def columns(self) -> list[_Column]: ...
    @property
    def tallies(self) -> dict[str, tuple[int, float, int]]: ...

@final
class Pipeline:
    def __init__(self, gpu: int | None) -> None: ...
    @property
    def gpu(self) -> int | None: ...
    @property
    def watch(self) -> Watch: ...
    @property
    def waits(self) -> bool: ...
    def open(self) -> None:
        """Starts a block, which one of the next three ends."""
    def abandon(self) -> None: ...
    def close_loop(self, passes: int | None, condition: Values | None) -> tuple[Values, Values]:
        """Returns the loop's status and its number of passes."""
    def close_branch(self, condition: Values, /) -> None: ...
    def current_streams(self) -> list[int]: ...
    def replay(self, streams: list[int], watch: Watch | None, interruptible: bool) -> None: ...
    def dot(self) -> str: ...

@final
class Call:
    """Keyword arguments, read for one piece of work. Those that the program does not declare are left out.

    With `fresh`, the written arrays are copies that nothing else has seen. With `interruptible`, Ctrl-C cancels `watch`.
    """

    def __init__(
        self,
        operation: str,
        columns: dict[str, Any],
        pipeline: Pipeline | None = None,
        only: Scanner | None = None,
        first_sample: int = 0,
        fresh: bool = False,
    ) -> None: ...
    @property
    def gpu(self) -> int: ...
    @property
    def signature(self) -> bytes:
        """Equal for calls that one program serves."""
    @property
    def arguments(self) -> list[tuple[str, _Kind, str, int, bool, object]]:
        """Each one's name, kind, dtype and components, whether it is a Python number, and the package's object, if any."""
    @property
    def library(self) -> Library | None: ...
    def require_one_length(self) -> None: ...
    def run(self, program: Program, max_steps: int | None, watch: Watch | None, interruptible: bool) -> Outcome: ...
    def start(self, program: Program, random: str, /) -> None: ...
    def solve(
        self,
        program: Program,
        start: str,
        end: str,
        settings: dict[str, Any],
        watch: Watch | None,
        interruptible: bool,
    ) -> Solved:
        """Solves in place in the state column. `start` and `end` name columns.

        `settings` may have rtol, atol (a list), first_step, max_step, step, save_at (a list) and max_steps.
        """
    def reduce(self, op: str, ddof: int, into: Values | None) -> Values: ...
    def compact(self, into: Scanner | None) -> Scanner: ...
    def receive(self, result: Values, /) -> None:
        """Fills the call's one GPU array from the start of a result."""

def architecture(gpu: int, /) -> int: ...
def check_columns(
    name: str, kind: str, columns: Sequence[tuple[str, str, str, int, tuple[int, float, int]]], saved: bool, /
) -> None:
    """Raises if no program, or no `saved` plugin, can have these columns."""

def cpu_variants() -> list[str]: ...
def compile_for_cpu(headers: Path, cxx: list[str], source: Path, variant: str, library: Path, /) -> None: ...
def build(headers: Path, cxx: list[str], source: Path, output: Path, gpu_images: dict[str, bytes], /) -> None: ...
def shut_down() -> None: ...
