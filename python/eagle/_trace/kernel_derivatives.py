"""Makes the programs for the derivatives of a kernel, from the graph that its trace has kept."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._place import here
from .._status import Status
from . import graph
from . import operations as op
from .buffers import plan, with_buffers
from .columns import Columns, TracedColumn
from .contraction import contract
from .derivatives import Memory, Tangents, push_forward
from .errors import refuse
from .graph import Node, Region
from .hoisting import hoist_from_loops
from .kernel import write, written_out
from .operations import BOOL, COUNT, DOUBLE, INT
from .original import SAMPLE, Original, change_of, copies_of, exact_sums
from .passes import drop_unused
from .reverse import LIGHT_PASS, AdjointMemory, Mask, Reverse
from .signature import Argument, Traced
from .values import wrap

STEPS, STATUS = " steps", " status"
_HEADERS = ("eagle/gradient/detail/ExactSum.h", "eagle/gradient/detail/Tape.h")
_PACKETS = 4  # of a light run on a CPU, which with AVX-512 take two thirds of the time of one
_OUTPUTS = (op.DEPOSIT, op.SET_ENTRY, op.APPEND, op.RAISE, op.CHECK_INDEX)

# For each variable, its first direction, and the length of each of its components: 1, unless they lie in memory.
Directions = Mapping[str, tuple[int, int]]


def weight_of(name: str) -> str:
    """The column of the cotangents of a result."""
    return f" weight {name}"


def finished(body: Region, columns: Columns, original: Original, once: bool, members: Sequence[str] = ()) -> Traced:
    """For the function that `Original.deriving` has opened."""
    live = drop_unused(body)
    contract(body)
    for name, slot in list(columns.slots.items()):
        if not slot.written and not slot.is_read(live) and not (slot.argument.counts_samples and name[0] != " "):
            del columns.slots[name]
    return written_out(body, columns, live, once, original.place, headers=_HEADERS, members=members)


def store(slot: TracedColumn, nodes: Iterable[Node]) -> None:
    slot.written = True
    write(slot, (graph.convert(node, slot.argument.dtype) for node in nodes))


def row(columns: Columns, name: str, dtype: Any, length: int, *, written: bool) -> Node:
    """The handle of a new column that stays in memory."""
    plan().rows[name] = True
    slot = columns.add(name, Argument("input", dtype, length))
    slot.written |= written
    return slot.handle


def succeeded(status: Any) -> Any:
    """For an array of statuses, or a traced one. A sample that a call has left out is still RUNNING."""
    return (status <= int(Status.DONE)) | (status == int(Status.STOPPED)) | (status >= int(Status.user(0)))


def _reals(original: Original) -> list[str]:
    return [name for name in original.written if original.arguments[name].dtype.kind == "f"]


class _Changes(Memory):
    """Direction k of entry i of a written row or a tally is entry k * length + i of its column of changes."""

    def __init__(self, original: Original, columns: Columns, directions: Directions, count: int) -> None:
        self._original, self._columns, self._directions, self._count = original, columns, directions, count

    def directions(self, column: str, component: int) -> Iterable[int]:
        if column in self._original.written:
            return range(self._count)
        first, length = self._directions.get(column, (0, 0))
        return range(first + component * length, first + (component + 1) * length)

    def read(self, column: str, index: Node, component: int) -> Tangents:
        own, at = self.directions(column, component), wrap(index).astype(INT)
        dtype = self._original.arguments[column].dtype
        if column in self._original.written:
            return {k: graph.append(op.PEEK, self._row(column), self._place(column, k, at).node) for k in own}
        return {k: (at == entry).node_as(dtype) for entry, k in enumerate(own)}

    def write(self, effect: Node, tangents: Mapping[Node, Tangents]) -> None:
        if effect.operation is op.APPEND and effect.detail == "push":
            words = (x.operands[0] if x.operation is op.CONVERT else x for x in effect.operands[1].operands)
            if any((x.operands[0] if x.operation is op.TO_BITS else x) in tangents for x in words):
                refuse(_ON_STACK.format(effect.operands[0].detail), self._original.place)
        if effect.operation not in (op.DEPOSIT, op.SET_ENTRY) or effect.operands[2].dtype.kind != "f":
            return
        handle, index, value, mask = effect.operands
        column, own, at = handle.detail, tangents.get(value, {}), wrap(index).astype(INT)
        for k in own if effect.operation is op.DEPOSIT else range(self._count):
            if effect.operation is op.DEPOSIT:
                exact_sums(self._columns, change_of(column))(self._place(column, k, at), own[k], mask)
            else:
                inside = graph.both(mask, ((at >= 0) & (at < self._original.arguments[column].components)).node)
                change = own.get(k) or graph.constant(0, value.dtype)
                graph.append(op.SET_ENTRY, self._row(column), self._place(column, k, at).node, change, inside)

    def _place(self, column: str, k: int, index: Any) -> Any:
        argument = self._original.arguments[column]
        return index + k * (argument.components or argument.settings[0])

    def _row(self, column: str) -> Node:
        argument = self._original.arguments[column]
        return row(self._columns, change_of(column), argument.dtype, argument.components * self._count, written=True)


_ON_STACK = "there is no derivative through the Stack '{}'. Keep what must wait in a column of vectors."


@with_buffers
def with_changes(original: Original, directions: Directions, count: int) -> Traced:
    """The kernel itself, which also carries the derivatives of the columns that it writes in `count` directions."""
    with original.deriving() as (columns, body):
        seeds: dict[Node, Tangents] = {}
        for name, (first, _) in directions.items():
            if not original.is_in_memory(name):
                own = original.real_reads(columns[name])
                seeds |= {read: {first + k: graph.constant(1, read.dtype)} for k, read in own}
        carried = [name for name in _reals(original) if not original.is_in_memory(name)]
        for name in carried:
            reads = columns[name].own_reads()
            argument = replace(columns[name].argument, components=len(reads) * count)
            changes = columns.add(change_of(name), argument).own_reads()
            seeds |= {read: dict(enumerate(changes[c :: len(reads)])) for c, read in enumerate(reads)}

        stored, ending = original.inline("Body", columns, {})
        tangents = push_forward(body, 0, seeds, _Changes(original, columns, directions, count))
        for name in original.written:
            store(columns[name], stored.get(name, ()))
        for name in carried:
            zero = graph.constant(0, columns[name].argument.dtype)
            store(
                columns[change_of(name)], (tangents.get(x, {}).get(k, zero) for k in range(count) for x in stored[name])
            )
        if ending:
            graph.append(op.RETURN if ending.dtype == BOOL else op.RETURN_STATUS, ending)
        columns.use_all()
        live = drop_unused(body)
        contract(body)
        return written_out(body, columns, live, not ending, original.place, headers=_HEADERS)


class Gradients(AdjointMemory):
    """A table's adjoints go into exact sums, and a row's into a row. That of a written row starts as its cotangent."""

    def __init__(
        self, original: Original, columns: Columns, wrt: Collection[str], weighted: Collection[str] = ()
    ) -> None:
        self._original, self._columns = original, columns
        self.moving = {name for name in wrt if original.is_in_memory(name)}
        self.weighted = weighted

    def add(self, column: str, index: Node, component: int, adjoint: Node, mask: Mask) -> None:
        handle, at = self._columns[column].handle, wrap(index).astype(INT)
        size = wrap(graph.node(op.SIZE, handle))
        mask = graph.both(mask, ((at >= 0) & (at < size)).node)
        if self._original.arguments[column].role == "table":
            exact_sums(self._columns, change_of(column))(at + component * size, adjoint, mask)
        else:
            total = graph.node(op.ADD, graph.append(op.PEEK, self._row(column), index), adjoint)
            graph.append(op.SET_ENTRY, self._row(column), index, total, mask)

    def take(self, effect: Node) -> Node:
        handle, index, value, mask = effect.operands
        if effect.operation is op.DEPOSIT:
            return graph.append(
                op.PEEK, self._columns.add(weight_of(handle.detail), Argument("table", DOUBLE)).handle, index
            )
        adjoint = graph.append(op.PEEK, self._row(handle.detail), index)
        graph.append(op.SET_ENTRY, self._row(handle.detail), index, graph.constant(0, value.dtype), mask)
        return adjoint

    def _row(self, column: str) -> Node:
        argument = self._original.arguments[column]
        return row(self._columns, change_of(column), argument.dtype, argument.components, written=True)


def sum_of_reads(original: Original, slot: TracedColumn, sweep: Reverse) -> list[Any]:
    """The adjoint of each component of a column."""
    totals: dict[int, Any] = {}
    for k, read in original.real_reads(slot):
        adjoint = wrap(sweep.adjoint(read))
        totals[k] = (
            adjoint
            if k not in totals or not totals[k].node.scope
            else totals[k] + adjoint
            if adjoint.node.scope
            else totals[k]
        )
    return list(totals.values())


def _as_peek(node: Node, operands: Sequence[Node]) -> Node | None:
    """A Change. The run itself has checked each index."""
    return graph.append(op.PEEK, *operands) if node.operation is op.LOOKUP else None


@with_buffers
def gradients(original: Original, wrt: Sequence[str], weighted: Sequence[str], once: bool, counted: bool) -> Traced:
    """A kernel that goes back through a whole run, from the columns as they were before it.

    If it is `counted`, it takes each sample's steps and status. A tally's cotangents come in a table.
    """
    for name, argument in original.arguments.items():
        if argument.role == "stack":
            refuse(_ON_STACK.format(name), original.place)
    with original.deriving() as (columns, body):
        states = [name for name in original.written if not original.is_in_memory(name)]
        starts = {name: columns[name].own_reads() for name in states}
        steps: Any = None
        if counted:
            status = wrap(columns.add(STATUS, Argument("input", np.dtype("uint8"))).read(0, np.dtype("uint8")))
            steps = np.where(succeeded(status), wrap(columns.add(STEPS, Argument("input", COUNT)).read(0, COUNT)), 0)
        ends, loop = _whole_run(original, columns, starts, steps, once)
        hoist_from_loops(body)

        in_memory = [name for name in weighted if name not in states]
        sweep = Reverse(
            Gradients(original, columns, wrt, in_memory), {loop: steps.node} if loop and steps is not None else None
        )
        for name in (name for name in weighted if name in states):
            weights = columns.add(weight_of(name), replace(columns[name].argument, role="input")).own_reads()
            for end, weight in zip(ends[name], weights, strict=True):
                sweep.seed(end, weight)
        numbers = [columns[name] for name in wrt if not original.is_in_memory(name)]
        sweep.sweep(body, list(body.nodes), (read for slot in numbers for _, read in original.real_reads(slot)))
        for slot in numbers:
            adjoints = sum_of_reads(original, slot, sweep)
            if slot.argument.is_array:
                store(columns.add(change_of(slot.name), slot.argument), (x.node for x in adjoints))
            for k, adjoint in enumerate(() if slot.argument.is_array else adjoints):
                exact_sums(columns, change_of(slot.name))(k, adjoint.node, succeeded(status).node if counted else None)

        body.nodes = [node for node in body.nodes if node is not loop]
        _drop_outputs(body)
        is_light = loop and loop.body and sum(node.operation.cost for node in loop.body.flat()) <= LIGHT_PASS
        return finished(
            body, columns, original, True, [f"static constexpr int packetsAtOnce = {_PACKETS};"] * bool(is_light)
        )


def _whole_run(
    original: Original, columns: Columns, starts: Mapping[str, Sequence[Node]], steps: Any, once: bool
) -> tuple[dict[str, list[Node]], Node | None]:
    """The states at the end, and the loop over the steps if there is one."""
    traced = graph.current()
    going = None if steps is None else (steps > 0).node
    if not once:
        assert going
        going = traced.open_loop(going)
        starts = {name: [graph.variable(node) for node in nodes] for name, nodes in starts.items()}
    stored = original.inline("Body", columns, starts, mask=going, change=_as_peek).stored
    ends = {
        name: [graph.where(going, new, old) if going else new for new, old in zip(stored[name], nodes, strict=True)]
        for name, nodes in starts.items()
    }
    if once:
        return ends, None
    for name, variables in starts.items():
        for variable, end in zip(variables, ends[name], strict=True):
            variable.operands += (end,)
    result = traced.close_loop(graph.constant(False, BOOL))  # it never runs: the reverse pass is told its count
    loop = traced.region.nodes[-1]
    return {name: [*map(result, variables)] for name, variables in starts.items()}, loop


def _drop_outputs(region: Region) -> None:
    """Those of the kernel itself, which the run has already made."""

    def is_own(node: Node) -> bool:
        return node.operation is op.SET_ENTRY and node.operands[0].detail.startswith(change_of(""))

    region.nodes = [node for node in region.nodes if node.operation not in _OUTPUTS or is_own(node)]
    for node in region.nodes:
        if node.body:
            _drop_outputs(node.body)


def _plain(arguments: Mapping[str, Argument]) -> Original:
    with graph.building():
        return Original({}, Columns(arguments), here())


@with_buffers
def totals() -> Traced:
    """A kernel that has a sample for each exact sum, and rounds it."""
    original = _plain({"total": Argument("input", DOUBLE), "sums": Argument("table", INT)})
    with original.deriving() as (columns, body):
        copies = columns.add(copies_of("sums"), Argument("parameter", INT)).read(0, INT)
        store(
            columns["total"],
            [graph.append(op.EXACT_TOTAL, columns["sums"].handle, copies, columns[SAMPLE].read(0, op.UINT))],
        )
        return finished(body, columns, original, True)


@with_buffers
def summation(dtype: Any, components: int) -> Traced:
    """A kernel that adds up each component of the terms of the samples that have succeeded."""
    original = _plain({"terms": Argument("input", dtype, components), STATUS: Argument("input", np.dtype("uint8"))})
    with original.deriving() as (columns, body):
        counts = succeeded(wrap(columns[STATUS].own_reads()[0])).node
        for k, read in enumerate(columns["terms"].own_reads()):
            exact_sums(columns, "sums")(k, read, counts)
        return finished(body, columns, original, True)


@with_buffers
def conversion(source: Argument, dtype: Any) -> Traced:
    """A kernel that sets an array to another, or to one value for all samples."""
    original = _plain({"from": source, "to": Argument("input", dtype, source.components)})
    with original.deriving() as (columns, body):
        store(columns["to"], columns["from"].own_reads())
        return finished(body, columns, original, True)
