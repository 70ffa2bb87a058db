"""Traces a function of one sample into a plugin's body."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from .. import _core
from .._place import Place
from .._status import Status
from . import graph, source
from .captures import Captures
from .columns import INDEX, Columns, TracedColumn
from .errors import refuse
from .graph import BOOL, Node
from .loop import leave
from .sample import Fields
from .signature import Argument, Traced
from .values import Value, cells, lift

STATUS_CODES = {*map(int, Status), *range(Status.user(0), Status.user(127) + 1)}


def trace(function: Callable[[Any], Any], arguments: Mapping[str, Argument], until_done: bool | None) -> Traced:
    """With `until_done` None, the function runs until done if it returns anything."""
    if not any(argument.traits.per_sample for argument in arguments.values()):
        refuse(
            "a call needs an array, or a Random with a size, to say how many samples there are. For one sample, pass np.array([x])."
        )
    captures = Captures(function)
    with graph.scope():
        columns = Columns(arguments)
        with graph.scope(columns.model) as body:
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
            ending = () if returned is None else step_result(returned, place)
            leave(*() if once else ending)

        live = source.live_nodes(body)
        if once and not live:
            refuse("this kernel changes nothing. Assign to a column, as in s.x = s.x + 1.", place)
        unread = tuple(sorted(arguments.keys() - columns.slots.keys()))
        if columns.model in live and not any(argument.is_array for argument in arguments.values()):
            columns[INDEX]  # a loop's variables take their width from it
        slots = columns.complete()
        declared = tuple(slot.column(live, once, place) for slot in slots)

    parameters = [f"{'' if _core.roles[c.role].writes else 'const '}auto& c{k}" for k, c in enumerate(declared)]
    struct = source.Writer(slots, declared, columns.model).struct("Body", body, parameters)
    text = source.plugin(["eagle/plugin.h"], [struct], "EAGLE_PLUGIN", ["Body", *map(source.declaration, declared)])
    return Traced(text, "once" if once else "until-done", declared, is_current=captures.guard(), unread=unread)


def explore(function: Callable[[Any], Any], names: Collection[str], argument_of: Callable[[str], Argument]) -> None:
    """Calls the function only to ask `argument_of` about each of `names` that it uses, once."""
    arguments: dict[str, Argument] = {}

    def load(name: str) -> Any:
        if name in names:
            arguments[name] = argument_of(name)
            fields.fixed = _fixed(arguments)
        return columns[name].value()

    with graph.scope():
        columns = Columns(arguments)
        with graph.scope(columns.model):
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
        for k, node in enumerate(nodes):
            graph.statement(f"{{}}[{k}] = {{}}" if slot.argument.components else "{} = {}", slot.handle, node)


def step_result(returned: Any, place: Place) -> tuple[Any, ...]:
    """The statement that returns a condition or a Status."""
    x = lift(returned) if isinstance(returned, Value | int | np.bool_ | np.integer) else None
    if x is not None and x.dtype == BOOL:
        if x.shape:
            refuse("this returns a condition for each component. Join them with np.any or np.all.", place)
        return "return {}", x.node_as(BOOL)
    if x is None or x.shape or x.dtype.kind == "f" or not _is_status(x.node_as(x.dtype)):
        refuse(
            f"the function may return a condition, or an np.where of eagle.Status values, not {returned!r:.60}. "
            "Assign results to columns.",
            place,
        )
    return "return eagle::convert<eagle::Status>({})", x.node_as(x.dtype)


def _is_status(root: Node) -> bool:
    """Whether every value that it can take is a status. A condition stands for DONE or RUNNING."""
    waiting, seen = [root], set()
    while waiting:
        node = waiting.pop()
        if node in seen or node.dtype == BOOL or node.value in STATUS_CODES:
            continue
        seen.add(node)
        if node.form != graph.WHERE and not (node.form.startswith("eagle::convert") and len(node.operands) == 1):
            return False
        waiting += node.operands
    return True
