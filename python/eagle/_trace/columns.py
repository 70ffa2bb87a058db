"""A call's columns while it is traced: what the function sees of each, and how the plugin declares it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._place import Place
from . import graph
from . import operations as op
from .buffers import plan
from .errors import refuse
from .graph import Node, Region
from .handles import HANDLES
from .operations import BOOL, DOUBLE, INT, SINGLE, UINT
from .records import Layout
from .rows import OwnRow
from .signature import DERIVED, LONGEST_VECTOR, Argument, Column, DType
from .values import Number, Weak, each, wrap

INDEX = "index"


def is_row(name: str, argument: Argument) -> bool:
    """Whether a column of vectors stays in memory."""
    return argument.is_array and plan().rows.get(name, argument.components > LONGEST_VECTOR)


@dataclass(eq=False)
class TracedColumn:
    """One column. Its nodes belong to the region around the traced functions."""

    name: str
    argument: Argument
    handle: Node  # the C++ parameter itself
    reads: dict[tuple[int, DType], Node] = field(default_factory=dict)  # by component, and by the type it is read as
    written: bool = False
    may_be_row: bool = True
    is_fixed: bool = False  # whether an ODE's functions have it, which must not write it

    @property
    def is_row(self) -> bool:
        return self.may_be_row and is_row(self.name, self.argument)

    def read(self, component: int, dtype: DType) -> Node:
        read = Node(op.READ, (), dtype, self.handle.scope, (self.name, component))
        return self.reads.setdefault((component, dtype), read)

    def own_reads(self) -> list[Node]:
        """Of each component, in the column's own type."""
        return [self.read(k, self.argument.dtype) for k in range(self.argument.components or 1)]

    def add_component(self) -> Node:
        """For a column that the tracer fills itself. Returns the new component."""
        self.argument = replace(self.argument, components=self.argument.components + 1)
        return self.read(self.argument.components - 1, self.argument.dtype)

    def value(self) -> Any:
        role, dtype, components = self.argument.role, self.argument.dtype, self.argument.components
        if role in HANDLES:
            return HANDLES["interpolant" if self.argument.is_interpolant else role](
                self.handle, components, self.argument.layout
            )
        if self.is_row:
            return OwnRow(self.name, self.handle, components, self._note_write)
        if components:
            vector = wrap(each(lambda k: self.read(int(k), dtype), np.arange(components)))
            vector.column = self.name if self.may_be_row and self.argument.is_array else ""
            return vector
        return Parameter(self) if self.argument.weak else Number(self.read(0, INT if role == "index" else dtype))

    def _note_write(self) -> None:
        if self.is_fixed:
            refuse(f"only an event's reset can change y, and nothing can change {self.name}.")
        self.written = True

    def is_read(self, live: Collection[Node]) -> bool:
        return any(node in live for node in (self.handle, *self.reads.values()))

    def column(self, live: Collection[Node], once: bool, place: Place) -> Column:
        role, dtype = self.argument.role, self.argument.dtype
        used = {node.dtype for node in self.reads.values() if node in live}
        if role in ("records", "stack"):
            layout = plan().layouts.get(self.name, Layout())
            own = {"fields": layout.fields} if role == "records" else {"depth": self.argument.components}
            return Column(self.name, role, layout.word, layout.components, **own)
        if self.is_row:
            role = "row" if self.written else "inputRow"
        elif role == "input" and self.written:
            role = "output" if once and not used else "state"
        if self.argument.weak and not self.argument.components and dtype.kind != "b":
            dtype = self._narrowest(used, place)
        return Column(
            self.name, role, dtype, self.argument.components, self.argument.settings, generator=self.argument.generator
        )

    def _narrowest(self, used: set[DType], place: Place) -> DType:
        """The type in which a Python number travels: an integer must fit all that it is used as, as in NumPy."""
        integers = sorted((dtype for dtype in used if dtype.kind in "iu"), key=str)
        if not integers or self.argument.dtype.kind == "f":
            return SINGLE if used == {SINGLE} else DOUBLE
        for dtype in integers:
            if all(np.can_cast(dtype, other) for other in integers):
                return dtype
        types = " and ".join(map(str, integers))
        refuse(f"{self.name} is a Python integer that is used as {types}. Pass np.{integers[0]}(...).", place)


class Parameter(Weak):
    """A Python number given for a column. It is read in each type that it meets."""

    slot: TracedColumn

    def __init__(self, slot: TracedColumn) -> None:
        dtype = slot.argument.dtype
        self.__dict__.update(slot=slot, dtype=dtype, most=1 if dtype == BOOL else 2**63)

    def node_as(self, dtype: DType) -> Node:
        return self.slot.read(0, dtype)

    def unchecked(self) -> Number:
        return Number(self.node_as(INT))


class Columns:
    """All of a call's slots, in the order of their first use, so that the order of the keywords does not matter."""

    def __init__(self, arguments: Mapping[str, Argument]) -> None:
        self.arguments = arguments
        self.slots: dict[str, TracedColumn] = {}
        self._constants: dict[str, list[Any]] = {}  # of the parameters that no keyword gives
        self.derivation = Region(None, None)  # what fills the derived columns
        self.identity = 0  # see Traced
        self._root = graph.current().root
        graph.current().generator_of = lambda name: arguments[name].generator
        graph.current().check_for = lambda name: self.add(name, Argument("table", BOOL)).handle

    def __getitem__(self, name: str) -> TracedColumn:
        if name not in self.slots:
            given = self.arguments.get(name) or Argument("index", UINT)
            self.add(name, replace(given, dtype=graph.supported(given.dtype)))
        return self.slots[name]

    def argument_for(self, constant: Node) -> Node:
        name = f" {constant.dtype}"
        self._constants.setdefault(name, []).append(constant.value)
        return self.add(name, Argument("parameter", constant.dtype)).add_component()

    def carry(self, value: Node) -> Node:
        """Stores a node of the derivation in a derived column, and returns its read."""
        slot = self.add(f" derived {value.dtype}", Argument(DERIVED, value.dtype))
        self.derivation.nodes.append(Node(op.STORE, (slot.handle, value), None, None, f"[{slot.argument.components}]"))
        return slot.add_component()

    def constant_arrays(self) -> dict[str, Any]:
        return {name: np.array(values) for name, values in self._constants.items()}

    def unchanging(self) -> tuple[list[Node], list[Node]]:
        """The reads that are the same for all samples, and those that stay the same for each."""
        shared: list[Node] = []
        own: list[Node] = []
        for slot in self.slots.values():
            if not slot.written:
                is_own = slot.argument.is_array or slot.argument.role == "index"
                (own if is_own else shared).extend(slot.reads.values())
        return shared, own

    def use_all(self) -> None:
        """Adds the columns that were never used."""
        for name in sorted(self.arguments):
            self[name]

    def add(self, name: str, argument: Argument) -> TracedColumn:
        """One that the caller's arguments lack, unless it has been added before."""
        if name not in self.slots:
            self.slots[name] = TracedColumn(name, argument, Node(op.HANDLE, (), argument.dtype, self._root, name))
        return self.slots[name]

    def in_order(self) -> list[TracedColumn]:
        """The derived ones come last."""
        return sorted(self.slots.values(), key=lambda slot: slot.argument.role == DERIVED)
