"""Forward differentiation, as a pass over the nodes that a function has added to the graph, and eagle.jacobian."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from . import graph
from . import operations as op
from .calls import callee
from .errors import refuse
from .functions import real
from .graph import Node, Region
from .purity import inert
from .values import Number, cells, each, wrap

Tangents = dict[int, Node]  # a node's derivatives, by the inputs that it depends on


@inert
def jacobian(function: Callable[..., Any]) -> Callable[..., Any]:
    """Makes a function that gives the exact derivatives of `function` by its first argument, inside a kernel or an ODE.

    For a result of the shape `(m,)` and an argument of the shape `(n,)`, they have the shape `(m, n)`. They follow the
    branches and loops that the sample takes, and may be nested. Raises `TraceError` unless `function` returns a number
    or a vector.
    """
    if not callable(function):
        refuse(f"eagle.jacobian takes a function, not {function!r:.60}. Write eagle.jacobian(f)(x).")
    return functools.partial(_derivatives, function)


@inert
def _derivatives(function: Callable[..., Any], x: Any, /, *args: Any, **keywords: Any) -> Any:
    region, x = graph.current().region, real(x)
    first = len(region.nodes)
    inputs = each(lambda node: graph.append(op.COPY, node), cells(x, x.dtype))
    result = callee(function)(wrap(inputs.copy()), *args, **keywords)
    if result is None:
        refuse("the function of eagle.jacobian must return a number or a vector.")
    y = real(result)
    tangents = differentiate(region, first, list(inputs.flat))
    zero = graph.constant(0, y.dtype)
    rows = [[tangents.get(node, {}).get(k, zero) for k in range(inputs.size)] for node in cells(y, y.dtype).flat]
    return wrap(np.array(rows, object).reshape(y.shape + x.shape))


class Memory:
    """Says how the entries of tables and rows change, and hears what goes into rows and tallies. Here nothing does."""

    def directions(self, column: str, component: int) -> Iterable[int]:
        return ()

    def read(self, column: str, index: Node, component: int) -> Tangents:
        return {}

    def write(self, effect: Node, tangents: Mapping[Node, Tangents]) -> None:
        pass


def entry_of(node: Node) -> tuple[str, Node, int] | None:
    """For a real number that is read from memory: the column's name, the index and the component."""
    lookup = node.operands[0] if node.operation is op.COMPONENT else node
    if lookup.operation not in (op.LOOKUP, op.PEEK) or node.dtype.kind != "f":
        return None
    return lookup.operands[0].detail, lookup.operands[1], 0 if lookup is node else node.detail


def entries(nodes: Sequence[Node]) -> dict[Node, tuple[str, Node, int]]:
    """The same for all such nodes. The lookup of a whole vector is none."""
    vectors = {node.operands[0] for node in nodes if node.operation is op.COMPONENT}
    return {node: entry for node in nodes if node not in vectors and (entry := entry_of(node))}


def dependence(nodes: Sequence[Node], inputs: Sequence[Node]) -> dict[Node, frozenset[int]]:
    """For each node that has a slope, the inputs that it may depend on."""
    return spread(nodes, {node: frozenset([k]) for k, node in enumerate(inputs)})


def spread(nodes: Sequence[Node], found: dict[Node, frozenset[int]]) -> dict[Node, frozenset[int]]:
    """Adds the nodes that follow from those in `found`."""
    carriers = (op.VARIABLE, op.RESULT, op.REFUSED)
    nodes = [x for x in nodes if x.dtype in (op.SINGLE, op.DOUBLE) and (x.operation.slopes or x.operation in carriers)]
    nodes = [node for node in nodes if node.dtype is not None and node not in found]
    while True:
        for node in nodes:
            if sets := [found[operand] for operand in node.operands if operand in found]:
                found[node] = frozenset().union(*sets)
        loops = ((node, node.operands[1]) for node in nodes if node.operation is op.VARIABLE)
        if all(found.get(following, frozenset()) <= found.get(node, frozenset()) for node, following in loops):
            return found


def differentiate(region: Region, first: int, inputs: Sequence[Node]) -> dict[Node, Tangents]:
    """By each of the inputs, as `push_forward` does it."""
    return push_forward(region, first, {node: {k: graph.constant(1, node.dtype)} for k, node in enumerate(inputs)})


def push_forward(
    region: Region, first: int, seeds: Mapping[Node, Tangents], memory: Memory | None = None
) -> dict[Node, Tangents]:
    """Puts each node's derivatives behind it, from `region.nodes[first]` on. A loop gets more variables."""
    traced, flat = graph.current(), Region(None, None, nodes=region.nodes[first:]).flat()
    sources = {node: frozenset(own) for node, own in seeds.items()}
    read = entries(flat) if memory else {}
    for node, (column, _, component) in read.items():
        if memory and (directions := frozenset(memory.directions(column, component))):
            sources[node] = directions
    depends, tangents = spread(flat, sources), dict(seeds)

    def of(node: Node, k: int) -> Node:
        return tangents.get(node, {}).get(k) or graph.constant(0, node.dtype)

    def visit(inner: Region, first: int) -> None:
        nodes = inner.nodes[first:]
        del inner.nodes[first:]
        with traced.revisit(inner):
            variables = [] if inner is region else [node for node in inner.variables if node in depends]
            for node in variables:
                tangents[node] = {k: graph.variable(of(node.operands[0], k)) for k in sorted(depends[node])}
            for node in nodes:
                traced.place(node)
                if node.body:
                    visit(node.body, 0)
                elif node.operation is op.RESULT and node in depends:
                    variable, loop = node.operands
                    tangents[node] = {k: traced.result(each, loop) for k, each in tangents[variable].items()}
                elif memory and node in read and node in depends:
                    tangents[node] = memory.read(*read[node])
                elif node in depends and node not in tangents:
                    tangents[node] = _chain(node, tangents, may_be_infinite(node, careful=memory is not None))
                elif memory and node.operation.effect:
                    memory.write(node, tangents)
            for node in variables:
                for k, variable in tangents[node].items():
                    variable.operands += (of(node.operands[1], k),)

    visit(region, first)
    return tangents


_FUNCTIONS = set(op.FUNCTIONS.values())


def may_be_infinite(node: Node, careful: bool = True) -> bool:
    """Whether its slope may be. To be `careful` is to allow for a division by zero too."""
    return node.operation in _FUNCTIONS or (careful and any(x.operation is op.DIVIDE for x in (node, *node.operands)))


def slopes_of(node: Node) -> Iterable[tuple[Node, Any]]:
    """Its operands with their slopes, where those are not zero."""
    assert node.operation.slopes
    slopes = node.operation.slopes(Number(node), *map(Number, node.operands))
    return [(operand, slope) for operand, slope in zip(node.operands, slopes, strict=True) if slope is not None]


def _chain(node: Node, tangents: dict[Node, Tangents], is_steep: bool) -> Tangents:
    sums: dict[int, Any] = {}
    for operand, slope in slopes_of(node):
        for k, change in tangents.get(operand, {}).items():
            own = term(slope, Number(change), is_steep)
            sums[k] = sums[k] + own if k in sums else own
    return {k: total.node_as(node.dtype) for k, total in sums.items()}


def term(slope: Any, change: Any, is_steep: bool) -> Any:
    """No change gives none, even where the slope is infinite, as that of a root is at 0."""
    if callable(slope):
        return slope(change)
    if isinstance(slope, int):
        return change if slope == 1 else -change
    if change.node.value == 1:
        return slope
    return np.where(change == 0, 0, slope * change) if is_steep else slope * change
