"""Makes a new function of the graph from an old one, with changes on the way."""

from collections.abc import Callable, Sequence

from . import graph
from . import operations as op
from .graph import Node, Region

# Gets an old node and its new operands, and returns what takes its place; or None for the same operation on those.
Change = Callable[[Node, Sequence[Node]], Node | None]

_UNCHECKED = (op.CHECKED, op.ABSENT)


def copied(
    function: Region, change: Change = lambda *_: None, *, harmless: bool = False, flat: bool = False
) -> tuple[Region, Callable[[Node], Node]]:
    """Also returns what gives an old node's new one. A `harmless` copy has no effects and raises nothing.

    A `flat` one works out both sides of every branch.
    """
    traced = graph.current()
    region = traced.enter(None)
    new = inlined(function.nodes, change=change, harmless=harmless, flat=flat)
    traced.leave_to(traced.root)
    return region, new


def inlined(
    nodes: Sequence[Node],
    outside: Callable[[Node], Node] = lambda node: node,
    change: Change = lambda *_: None,
    *,
    mask: Node | None = None,
    harmless: bool = False,
    flat: bool = False,
) -> Callable[[Node], Node]:
    """The same, into the current region. `outside` gives what stands for the other nodes that they use.

    Only the samples of the `mask` enter its loops, draw, and write to memory.
    """
    traced = graph.current()
    new: dict[Node, Node] = {}

    def of(node: Node) -> Node:
        return new.get(node) or outside(node)

    def visit(nodes: Sequence[Node]) -> None:
        for node in nodes:
            if node.body and node.operation is op.LOOP:
                new[node] = loop(node.body, node.operands[0])
            elif node.body:
                around = traced.region
                if not flat:
                    traced.narrow(graph.both(mask, of(node.operands[0])))
                visit(node.body.nodes)
                traced.leave_to(around)
            elif node.operation is op.RESULT:
                new[node] = traced.result(*map(of, node.operands))
            elif not (harmless and node.operation.effect):
                operands = [of(operand) for operand in node.operands]
                new[node] = change(node, operands) or same(node, operands)

    def loop(body: Region, going: Node) -> Node:
        others = [variable for variable in body.variables if variable is not going]
        new[going] = traced.open_loop(graph.both(mask, of(going.operands[0])))
        new.update((variable, graph.variable(of(variable.operands[0]))) for variable in others)
        visit(body.nodes)
        for variable in others:
            new[variable].operands += (of(variable.operands[1]),)
        traced.close_loop(of(going.operands[1]))
        return traced.region.nodes[-1]

    def same(node: Node, operands: Sequence[Node]) -> Node:
        if harmless and node.operation in _UNCHECKED:
            return operands[0]
        operation = op.PEEK if harmless and node.operation is op.LOOKUP else node.operation
        if operation.masked or operation.draws:
            operands = [*operands[:-1], graph.both(mask, operands[-1])]
        make = graph.node if operation.movable else graph.append
        return make(operation, *operands, dtype=node.dtype, detail=node.detail)

    visit(nodes)
    return of
