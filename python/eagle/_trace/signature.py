"""What goes into a trace, and what comes out."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from .. import _core

if TYPE_CHECKING:
    from .original import Original

DType = np.dtype[Any]

DERIVED = "derived"  # a role that _core.roles lacks, since no program binds it: see eagle/plugin/Derived.h
LONGEST_VECTOR = 1024  # a longer column can only be a row: see eagle/plugin/Role.h


@dataclass(frozen=True)
class Argument:
    """All that a trace knows of a keyword of a call. Calls with equal arguments share their code."""

    role: str  # a key of _core.roles. An array is an "input" until the function writes it
    dtype: DType
    components: int = 0  # of a vector; 0 for a plain number. A stack has its depth here
    weak: bool = False  # a Python number, which takes the type of what it meets
    settings: tuple[int, float, int] = (1, 1e-9, 32)  # bins, resolution and batches, if the role has them
    # A random column's generator, unless it is Philox. A tally's shape, and whether it has edges, unless it is a plain
    # row of bins. For a table that is an Interpolant, its number of axes and its components.
    layout: tuple[Any, ...] = ()

    @property
    def traits(self) -> _core.Role:
        return _core.roles[self.role]

    @property
    def generator(self) -> str:
        return str(self.layout[0]) if self.role == "random" and self.layout else "philox"

    @property
    def is_interpolant(self) -> bool:
        return self.role == "table" and bool(self.layout)

    @property
    def is_array(self) -> bool:
        return self.role != DERIVED and self.traits.takes == "array"

    @property
    def counts_samples(self) -> bool:
        """Records take their number of samples from each call."""
        return self.traits.per_sample and self.role != "records"


class Field(NamedTuple):
    name: str
    dtype: DType
    components: int


@dataclass(frozen=True)
class Column:
    """A parameter's dtype may differ from its argument's. An integer that does not fit it must be refused."""

    name: str
    role: str
    dtype: DType
    components: int
    settings: tuple[int, float, int] = Argument.settings
    depth: int = 0  # a stack's
    fields: tuple[Field, ...] = ()  # of records
    generator: str = "philox"  # a random column's


@dataclass(frozen=True)
class Traced:
    source: str
    kind: Literal["once", "until-done", "ode"]
    columns: tuple[Column, ...]  # one for each argument, and the index if it is used
    method: str = ""
    adaptive: bool = False
    # Whether all that the function reads from outside is proven unchanged. If not, it must be traced again.
    is_current: Callable[[], bool] = field(default=lambda: True, compare=False, repr=False)
    identity: int = 0  # the same for traces that compute the same, whichever constants have become arguments
    unread: tuple[str, ...] = ()  # the arguments that a kernel never names
    may_hide_pulses: bool = False  # whether an ODE's functions depend on time in ways that have no known switch times
    stops: bool = False  # whether anything but its span's end can end a sample of an ODE, or change its state
    logs: int = 0
    observed: int | None = None  # the components of what an ODE saves, if that is not its state
    # The values of the parameter columns that the program binds itself. Each is a vector of 1 to 1,024 components, and
    # its name starts with a space, which a saved plugin refuses. A GPU takes 32,764 bytes for all columns together.
    constants: Mapping[str, np.ndarray[Any, DType]] = field(default_factory=dict, compare=False)
    original: "Original | None" = field(default=None, compare=False, repr=False)  # if derivatives were foreseen

    @functools.cached_property
    def body(self) -> str:
        """A for_each kernel's `struct Body`. With `source.plugin` around it, it needs nothing else of the source."""
        return self.source[self.source.index("struct Body {") : self.source.rindex("EAGLE_PLUGIN(")]
