"""Moves work to where it is done less often: out of a loop, or out of all of a sample's steps."""

from collections.abc import Callable, Collection, Sequence

from . import operations as op
from .graph import Node, Region, reaching

# Each value that a sample carries from step to step takes a register of a GPU, and is moved with its lane on a CPU.
MOST_CARRIED = 24


def hoist_from_loops(region: Region) -> None:
    nodes = []
    for node in region.nodes:
        if node.body:
            hoist_from_loops(node.body)
            if node.operation is op.LOOP:
                for each in _take(node.body, set(node.body.variables)):
                    each.scope = node.scope
                    nodes.append(each)
        nodes.append(node)
    region.nodes = nodes


def _take(region: Region, varying: set[Node]) -> list[Node]:
    """Removes the nodes that depend on none of `varying`, and adds the others to that."""
    taken, kept = [], []
    for node in region.nodes:
        if node.operation.movable and varying.isdisjoint(node.operands):
            taken.append(node)
        else:
            if node.operation is op.WHEN and node.body:
                taken += _take(node.body, varying)
            kept.append(node)
            varying.add(node)
    region.nodes = kept
    return taken


def hoist_from_steps(
    functions: Sequence[Region], shared: Collection[Node], own: Collection[Node], carry: Callable[[Node], Node]
) -> list[Node]:
    """Returns the nodes to work out once for each sample, in order.

    `shared` are the reads that are the same for all samples, and `own` those that stay the same for each. `carry` gets
    each value that the functions are to read in place of working it out, and gives that read.
    """
    nodes = [node for function in functions for node in function.flat()]
    work = dict.fromkeys([*shared, *own], 0)  # what each value that never changes costs, with its operands
    of_sample = set(own)
    frontier: dict[Node, None] = {}
    firsts: dict[tuple[object, ...], Node] = {}
    same: dict[Node, Node] = {}  # the first node with each one's value, which may be in another function
    for node in nodes:
        operands = [operand for operand in node.operands if operand.scope]
        if node.operation.movable and all(operand in work for operand in operands):
            work[node] = min(node.operation.cost + sum(work[operand] for operand in operands), 2**30)
            key = node.operation, node.dtype, node.detail, *(same.get(operand, operand) for operand in node.operands)
            same[node] = firsts.setdefault(key, node)
            if not of_sample.isdisjoint(operands):
                of_sample.add(node)
            if node.dtype.kind == "f":
                continue
        frontier.update((operand, None) for operand in operands if work.get(operand) and operand.dtype.kind == "f")

    # A compiler keeps cheap arithmetic on shared values out of the steps by itself, and at no cost to each sample.
    worthwhile = [node for node in frontier if node in of_sample or work[node] >= op.DIVISION]
    chosen = sorted(dict.fromkeys(same[node] for node in worthwhile), key=lambda node: -work[node])[:MOST_CARRIED]

    needed = reaching(chosen)
    copies: dict[Node, Node] = {}
    for node in nodes:
        if node in needed:
            operands = [copies.get(operand, operand) for operand in node.operands]
            copies[node] = Node(node.operation, tuple(operands), node.dtype, node.scope, node.detail)
    reads = {node: carry(copies[node]) for node in chosen}
    for node in worthwhile:
        if same[node] in reads:
            node.operation, node.operands, node.detail = op.COPY, (reads[same[node]],), None
    return list(copies.values())
