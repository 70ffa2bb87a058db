"""Takes traced functions through the passes, each of which changes the graph in place in linear time."""

from collections.abc import Iterator, Sequence

from . import graph
from . import operations as op
from .checks import place_checks
from .columns import Columns, TracedColumn
from .contraction import contract
from .errors import refuse
from .graph import Node, Region
from .hoisting import hoist_from_loops, hoist_from_steps
from .signature import DERIVED
from .variation import free_constants

_HEAVIEST_UNROLLED = 64  # in additions. The oscillators have 24, and gain 4 to 12% on an H100


def settle(function: Region) -> set[Node]:
    """Decides what it raises and how it rounds. Returns the nodes that it needs, as it was traced."""
    live = drop_unused(function)
    place_checks(function)
    contract(function)
    return live


def optimise(functions: Sequence[Region], columns: Columns, *, steps: bool, may_vary: bool) -> None:
    """For settled functions, whose results it does not change. With `steps`, a sample calls them many times."""
    for function in functions:
        hoist_from_loops(function)
    if may_vary:
        columns.identity = free_constants(functions, columns.argument_for)
    if steps:
        columns.derivation.nodes[:0] = hoist_from_steps(functions, *columns.unchanging(), columns.carry)
    for function in functions:
        drop_unused(function)


def derivations(columns: Columns) -> Iterator[tuple[TracedColumn, Region]]:
    """Each derived column, with the function that fills it."""
    for slot in columns.slots.values():
        if slot.argument.role == DERIVED:
            nodes = [x for x in columns.derivation.nodes if x.operation is not op.STORE or x.operands[0] is slot.handle]
            drop_unused(function := Region(None, None, nodes=nodes))
            yield slot, function


def gains_from_unrolling(step: Region, columns: Columns) -> bool:
    """Whether it is light, and its end is a matter of counting, so that a GPU can see that several steps ahead."""
    has_other_effects = any(node.operation.effect and node.operation is not op.STORE for node in step.nodes[:-1])
    if has_other_effects or sum(node.operation.cost for node in step.flat()) > _HEAVIEST_UNROLLED:
        return False
    stores = [node for node in step.nodes if node.operation is op.STORE]
    stored = {
        read: [store.operands[1] for store in stores if store.operands[0] is slot.handle]
        for slot in columns.slots.values()
        for read in slot.reads.values()
    }
    deciding = graph.reaching(step.nodes[-1].operands, lambda node: stored.get(node, node.operands))
    return all(node.dtype.kind != "f" and node.operation.cost <= 1 for node in deciding)


def drop_unused(function: Region) -> set[Node]:
    """Keeps the nodes that have effects, and all that they use, and returns those."""
    nodes = function.flat()
    around = {inner: node for node in nodes if node.body for inner in node.body.nodes + node.body.variables}
    effects = [node for node in nodes if node.operation.effect]
    live = graph.reaching(effects, lambda node: (*node.operands, around[node]) if node in around else node.operands)

    for node in nodes:
        if node.operation is op.REFUSED and node in live:
            refuse(*node.detail)
    if any(node.operation not in (op.CONSTANT, op.READ, op.HANDLE) for node in live.difference(nodes)):
        refuse(graph.ENDED)
    for region in (function, *(node.body for node in nodes if node.body)):
        region.nodes = [node for node in region.nodes if node in live]
        region.variables = [node for node in region.variables if node in live]
    return live
