"""A call's columns while it is traced: what the function sees of each, and how the plugin declares it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._place import Place
from . import graph
from .errors import refuse
from .graph import DOUBLE, INT, UINT, Node
from .handles import HANDLES
from .signature import Argument, Column, DType
from .values import Number, Weak, each, wrap

INDEX = "index"


@dataclass(eq=False)
class TracedColumn:
    """One column. Its nodes belong to the scope around the traced functions."""

    name: str
    argument: Argument
    handle: Node  # the C++ parameter itself
    reads: dict[tuple[int, DType], Node] = field(default_factory=dict)  # by component, and by the type it is read as
    written: bool = False

    def read(self, component: int, dtype: DType) -> Node:
        return self.reads.setdefault((component, dtype), Node("", (), dtype, self.handle.scope))

    def value(self) -> Any:
        role, dtype, components = self.argument.role, self.argument.dtype, self.argument.components
        if role in HANDLES:
            return HANDLES[role](self.handle, components)
        if components:
            return wrap(each(lambda k: self.read(int(k), dtype), np.arange(components)))
        return Parameter(self) if self.argument.weak else Number(self.read(0, INT if role == "index" else dtype))

    def is_read(self, live: Collection[Node]) -> bool:
        return any(node in live for node in (self.handle, *self.reads.values()))

    def column(self, live: Collection[Node], once: bool, place: Place) -> Column:
        role, dtype = self.argument.role, self.argument.dtype
        used = {node.dtype for node in self.reads.values() if node in live}
        if role == "input" and self.written:
            role = "output" if once and not used else "state"
        if self.argument.weak and not self.argument.components and dtype.kind != "b":
            dtype = self._narrowest(used, place)
        return Column(self.name, role, dtype, self.argument.components, self.argument.settings)

    def _narrowest(self, used: set[DType], place: Place) -> DType:
        """The type in which a Python number travels: an integer must fit all that it is used as, as in NumPy."""
        integers = sorted((dtype for dtype in used if dtype.kind in "iu"), key=str)
        if not integers or self.argument.dtype.kind == "f":
            return graph.SINGLE if used == {graph.SINGLE} else DOUBLE
        for dtype in integers:
            if all(np.can_cast(dtype, other) for other in integers):
                return dtype
        types = " and ".join(map(str, integers))
        refuse(f"{self.name} is a Python integer that is used as {types}. Pass np.{integers[0]}(...).", place)


class Parameter(Weak):
    """A Python number given for a column. It is read in each type that it meets."""

    def __init__(self, slot: TracedColumn) -> None:
        self.slot = slot
        self.dtype = slot.argument.dtype
        self.most = 1 if self.dtype == graph.BOOL else 2**63

    def node_as(self, dtype: DType) -> Node:
        return self.slot.read(0, dtype)

    def unchecked(self) -> Number:
        return Number(self.node_as(INT))


class Columns:
    """All of a call's slots, in the order of their first use, so that the order of the keywords does not matter."""

    def __init__(self, arguments: Mapping[str, Argument]) -> None:
        self.arguments = arguments
        self.slots: dict[str, TracedColumn] = {}
        self.scope = graph.current()
        self.scope.check_for = self._check_for
        self.model = Node("", (), graph.BOOL, self.scope)

    def __getitem__(self, name: str) -> TracedColumn:
        if name not in self.slots:
            given = self.arguments.get(name) or Argument("index", UINT)
            argument = replace(given, dtype=graph.supported(given.dtype))
            self.slots[name] = TracedColumn(name, argument, Node("", (), argument.dtype, self.scope))
        return self.slots[name]

    def _check_for(self, name: str) -> Node:
        table = Argument("table", graph.BOOL)
        return self.slots.setdefault(name, TracedColumn(name, table, Node("", (), table.dtype, self.scope))).handle

    def complete(self) -> list[TracedColumn]:
        """Adds the columns that were never used."""
        for name in sorted(self.arguments):
            self[name]
        return list(self.slots.values())
