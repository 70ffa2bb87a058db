"""Traces a function of one sample into a plugin's body."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _core
from .._place import Place
from .._status import Status
from . import flow, graph, source
from . import operations as op
from .buffers import with_buffers
from .captures import Captures
from .columns import INDEX, Columns, TracedColumn
from .errors import refuse
from .graph import Node, Region
from .kinds import split
from .operations import BOOL
from .original import Original
from .passes import derivations, gains_from_unrolling, optimise, settle
from .sample import Fields
from .signature import DERIVED, Argument, Traced
from .values import Value, cells, lift

STATUS_CODES = {*map(int, Status), *range(Status.user(0), Status.user(127) + 1)}


@with_buffers
def trace(
    function: Callable[[Any], Any],
    arguments: Mapping[str, Argument],
    until_done: bool | None,
    may_vary: bool = False,
    mode: str = "",
) -> Traced:
    """With `until_done` None, the function runs until done if it returns anything.

    With `may_vary`, constants that differ from those of an earlier trace become columns. With a `mode`, "forward" or
    "reverse", the result keeps its graph for derivatives.
    """
    if not any(argument.counts_samples for argument in arguments.values()):
        refuse(
            "a call needs an array, or a Random with a size, to say how many samples there are. For one sample, pass np.array([x])."
        )
    captures = Captures(function)
    with graph.building():
        columns = Columns(arguments)
        with flow.function_scope() as body:
            fields = Fields({*arguments, INDEX}, lambda name: columns[name].value(), "column")
            fields.fixed = _fixed(arguments)
            returned, place = fields.pass_to(function)
            once = returned is None or until_done is False
            for name, value in fields.values.items():
                lasts = not once or columns[name].argument.is_array
                if isinstance(value, Value) and name not in fields.fixed and lasts:
                    store(columns[name], value, name in fields.assigned)
            if until_done and returned is None:
                refuse(
                    "run_until_done needs a kernel that returns whether it is done, such as s.x < 0. Add that return, or call for_each for one step.",
                    place,
                )
            ending = None if returned is None else step_result(returned, place)
            if ending and not once:
                graph.append(op.RETURN if ending.dtype == BOOL else op.RETURN_STATUS, ending)

        unread = tuple(sorted(arguments.keys() - columns.slots.keys()))
        if not (live := settle(body)):
            refuse("this kernel changes nothing. Assign to a column, as in s.x = s.x + 1.", place)
        if mode == "reverse":
            _keep_rewritten_rows_in_registers(live, columns)
        original = Original({"Body": body}, columns, place) if mode else None
        columns.use_all()
        traced = written_out(body, columns, live, once, place, may_vary)
    return replace(traced, is_current=captures.guard(), unread=unread, original=original)


def _keep_rewritten_rows_in_registers(live: Collection[Node], columns: Columns) -> None:
    """A reverse pass repeats steps, and could not take back what they have written to memory."""
    for slot in (columns[node.operands[0].detail] for node in live if node.operation in (op.LOOKUP, op.PEEK)):
        if slot.written:
            slot.value().as_whole()


def written_out(
    body: Region,
    columns: Columns,
    live: Collection[Node],
    once: bool,
    place: Place,
    may_vary: bool = True,
    headers: Sequence[str] = (),
    members: Sequence[str] = (),
) -> Traced:
    """Optimises a settled body, and makes a plugin of it and of the columns that have been used."""
    optimise([body], columns, steps=not once, may_vary=may_vary)
    has_numbers = any(slot.argument.is_array and not slot.is_row for slot in columns.slots.values())
    if not has_numbers and any(x.operation is op.LOOP for x in live):
        columns[INDEX]  # a loop's variables take their width from it
    slots = columns.in_order()
    declared = tuple(slot.column(live, once, place) for slot in slots)
    writer = source.Writer(slots, declared)
    structs = writer.fillers(derivations(columns), range(len(slots)))
    writes = [column.role != DERIVED and _core.roles[column.role].writes for column in declared]
    parameters = (f"{'const ' * (not own)}auto& c{k}" for k, own in enumerate(writes))
    unrolls = not once and gains_from_unrolling(body, columns)
    structs.append(
        writer.struct("Body", body, parameters, [*members, *["static constexpr int unrolledSteps = 8;"] * unrolls])
    )
    listed = ["Body", *map(source.declaration, declared)]
    text = source.plugin(["eagle/plugin.h", *headers], structs, "EAGLE_PLUGIN", listed)
    kind: Any = "once" if once else "until-done"
    return Traced(text, kind, declared, identity=columns.identity, constants=columns.constant_arrays())


@with_buffers
def explore(function: Callable[[Any], Any], names: Collection[str], argument_of: Callable[[str], Argument]) -> None:
    """Calls the function only to ask `argument_of` about each of `names` that it uses, once."""
    arguments: dict[str, Argument] = {}

    def load(name: str) -> Any:
        if name in names:
            arguments[name] = argument_of(name)
            fields.fixed = _fixed(arguments)
        return columns[name].value()

    with graph.building():
        columns = Columns(arguments)
        with flow.function_scope():
            fields = Fields({*names, INDEX}, load, "column")
            fields.pass_to(function)


def _fixed(arguments: Mapping[str, Argument]) -> dict[str, str]:
    fixed = {} if INDEX in arguments else {INDEX: "a sample's index cannot be assigned."}
    for name, argument in arguments.items():
        if argument.traits.takes == "value" and not argument.traits.writes:
            fixed[name] = f"{name} is one value for all samples, so it cannot be assigned. Pass an array."
    return fixed


def store(slot: TracedColumn, value: Any, always: bool) -> None:
    """Writes a column's last value, if it was assigned or a component has changed."""
    dtype = slot.argument.dtype
    nodes = list(cells(value, dtype).flat)
    if always or any(node is not slot.read(k, dtype) for k, node in enumerate(nodes)):
        slot.written = True
        write(slot, nodes)


def write(slot: TracedColumn, nodes: Iterable[Node]) -> None:
    for k, node in enumerate(nodes):
        graph.append(op.STORE, slot.handle, node, detail=f"[{k}]" if slot.argument.components else "")


def unless_failed(node: Node, otherwise: Any) -> Node:
    """A sample that has raised an error must end, since it might take as long to raise it again in every step."""
    failed = flow.as_node(flow.truth(flow.current().failed.get()))
    return graph.where(failed, graph.constant(otherwise, node.dtype), node)


def step_result(returned: Any, place: Place) -> Node:
    """A condition or a Status. A path that returns None goes on."""
    x = lift(returned) if isinstance(returned, Value | int | np.bool_ | np.integer) else None
    if x is not None and x.dtype == BOOL and x.shape:
        refuse("this returns a condition for each component. Join them with np.any or np.all.", place)
    if x is not None and not x.shape and x.dtype.kind != "f":
        x, absent = split(x)
        node = x.node_as(x.dtype)
        if _is_status(node):
            return unless_failed(graph.where(absent, graph.constant(Status.RUNNING, x.dtype), node), Status.DONE)
    refuse(
        f"the function may return a condition, or eagle.Status values, not {returned!r:.60}. Assign results to columns.",
        place,
    )


def _is_status(root: Node) -> bool:
    """Whether every value that it can take is a status. A condition stands for DONE or RUNNING."""
    waiting, seen = [root], set()
    while waiting:
        node = waiting.pop()
        if node in seen or node.dtype == BOOL or node.value in STATUS_CODES:
            continue
        seen.add(node)
        if node.operation not in (op.WHERE, op.CONVERT, op.VARIABLE, op.RESULT):
            return False
        waiting += node.operands[:1] if node.operation is op.RESULT else node.operands
    return True
