"""The graph of a trace, kept so that programs for its derivatives can be made without calling the user's code again."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from .._place import Place
from . import graph
from . import operations as op
from .buffers import plan
from .columns import Columns, TracedColumn
from .copying import copied, inlined
from .graph import Node, Region
from .operations import UINT
from .signature import Argument
from .values import Number

SAMPLE = " sample"  # the index column, by a name that no keyword has


class Results(NamedTuple):
    """What a function has stored in each column, and what it returns."""

    stored: dict[str, list[Node]]
    returned: Node | None


def _as_rounded(node: Node, operands: Sequence[Node]) -> Node | None:
    """A Change. Derivatives add uses, so a later contraction would choose otherwise, and samples might go other ways."""
    is_sum = node.operation in (op.ADD, op.SUBTRACT)
    return graph.node(node.operation, *operands, detail=op.UNFUSED) if is_sum else None


class Original:
    def __init__(
        self, functions: Mapping[str, Region], columns: Columns, place: Place, *, settled: bool = True
    ) -> None:
        """It takes copies. Those of `settled` functions will round as they do."""
        change = _as_rounded if settled else lambda *_: None
        self.functions = {name: copied(function, change)[0] for name, function in functions.items()}
        self.place = place
        self.returns_status = any(
            x.operation is op.RETURN_STATUS for each in functions.values() for x in each.nodes[-1:]
        )
        self.arguments = {**columns.arguments, **{name: slot.argument for name, slot in columns.slots.items()}}
        self.written = [name for name, slot in columns.slots.items() if slot.written]
        self.rows = {name: slot.is_row for name, slot in columns.slots.items()}
        self._layouts = plan().layouts
        self.derived: dict[Hashable, Any] = {}  # the programs that have been made of it

    @contextmanager
    def deriving(self) -> Iterator[tuple[Columns, Region]]:
        """Opens the function of a new graph, in which the original's columns can be used."""
        plan().rows.update(self.rows)
        plan().layouts.update(self._layouts)
        with graph.building() as traced:
            columns = Columns(self.arguments)
            yield columns, traced.enter(None)

    def inline(self, name: str, columns: Columns, given: Mapping[str, Sequence[Node]], **how: Any) -> Results:
        """Adds one of its functions to the current region, with `given` values for some of the columns."""

        def outside(node: Node) -> Node:
            if node.operation is op.READ:
                column, k = node.detail
                return (
                    graph.convert(given[column][k], node.dtype)
                    if column in given
                    else columns[column].read(k, node.dtype)
                )
            return columns[node.detail].handle if node.operation is op.HANDLE else node

        nodes = self.functions[name].nodes
        returns = (op.RETURN, op.RETURN_STATUS)
        new = inlined([node for node in nodes if node.operation not in (op.STORE, *returns)], outside, **how)
        stored: dict[str, list[Node]] = {}
        for node in nodes:
            if node.operation is op.STORE:
                stored.setdefault(node.operands[0].detail, []).append(new(node.operands[1]))
        return Results(stored, new(nodes[-1].operands[0]) if nodes and nodes[-1].operation in returns else None)

    def real_reads(self, slot: TracedColumn) -> Iterator[tuple[int, Node]]:
        """Each way in which a component of the column may be read as a real number."""
        dtypes = (op.SINGLE, op.DOUBLE) if slot.argument.weak else (slot.argument.dtype,)
        return ((k, slot.read(k, dtype)) for k in range(slot.argument.components or 1) for dtype in dtypes)

    def is_in_memory(self, name: str) -> bool:
        return name in self.arguments and (self.arguments[name].role == "table" or self.rows.get(name, False))


def change_of(name: str) -> str:
    """The column of the derivatives of a column, or by it."""
    return f" d {name}"


def copies_of(name: str) -> str:
    """The number of copies of the exact sums in a column."""
    return f" copies {name}"


def exact_sums(columns: Columns, name: str) -> Callable[[Any, Node, Node | None], None]:
    """Returns what adds a term, where a mask holds, to the sum with some index."""

    def add(index: Any, term: Node, mask: Node | None) -> None:
        sums = columns.add(name, Argument("table", op.INT)).handle
        copies = columns.add(copies_of(name), Argument("parameter", op.INT)).read(0, op.INT)
        place = index.node_as(op.INT) if isinstance(index, Number) else graph.constant(index, op.INT)
        terms = graph.convert(term, op.DOUBLE), mask or graph.constant(True, op.BOOL)
        graph.append(op.ADD_EXACTLY, sums, copies, columns[SAMPLE].read(0, UINT), place, *terms)

    return add
