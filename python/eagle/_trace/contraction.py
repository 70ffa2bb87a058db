"""Chooses the products that are fused with a sum. No compiler chooses any, so the bits are the same everywhere."""

from collections import Counter

from . import operations as op
from .graph import Node, Region, reaching

_SUMS = (op.ADD, op.SUBTRACT)

# A last digit decides the result of these, at the edge of their domain or at a step.
_ROOTS = {op.FUNCTIONS[name] for name in ("sqrt", "log", "log2", "log10", "pow")}
_EDGES = {
    *_ROOTS,
    *(op.FUNCTIONS[name] for name in ("log1p", "arcsin", "arccos", "arccosh", "arctanh", "fmod")),
    *op.COMPARISONS.values(),
    *op.STAIRS.values(),
    op.TESTS["signbit"],
    op.RETURN,  # an event's function is compared with zero
}

# A zero or a sign comes through these unchanged.
_TRANSPARENT = {
    *(op.MULTIPLY, op.DIVIDE, op.NEGATE, op.WHERE, op.CONVERT, op.COPY, op.VARIABLE, op.RESULT),
    *(op.FUNCTIONS[name] for name in ("absolute", "maximum", "minimum", "copysign", "cbrt")),
}


def contract(function: Region) -> None:
    """Only a product with one use is fused, so no two uses disagree about its value.

    Where a sum might decide a result by cancelling, it rounds as Python's does. That is the last sum before an edge, and
    any earlier one that has products on both sides.
    """
    nodes = function.flat()
    depth: dict[Node, int] = {}
    has_product: set[Node] = set()
    squares: set[Node] = set()  # and their sums, which cannot cancel
    edges: list[Node] = []
    for node in nodes:
        operation, operands = node.operation, node.operands
        depth[node] = 1 + max([depth.get(operand, 0) for operand in operands], default=0)
        if operation is op.MULTIPLY:
            has_product.add(node)
            if operands[0] is operands[1]:
                squares.add(node)
        elif operation is op.NEGATE or operation in _SUMS:
            if not has_product.isdisjoint(operands):
                has_product.add(node)
            if operation is op.ADD and all(x in squares or (not x.scope and x.value >= 0) for x in operands):
                squares.add(node)
        elif _is_edge(node) and not (operation in _ROOTS and operands[0] in squares):
            edges += operands

    uses = Counter(operand for node in nodes for operand in node.operands)
    at_edge, near_edge = _reaching(edges, _TRANSPARENT), _reaching(edges, _TRANSPARENT | set(_SUMS))
    for node in nodes:
        may_cancel = node in at_edge or (node in near_edge and has_product.issuperset(node.operands))
        if node.operation in _SUMS and not may_cancel and node.detail != op.UNFUSED:
            _fuse(node, uses, depth)


def deciding(nodes: list[Node]) -> set[Node]:
    """The values whose last digit may reach an edge."""
    return _reaching([x for node in nodes if _is_edge(node) for x in node.operands], _TRANSPARENT | set(_SUMS))


def _is_edge(node: Node) -> bool:
    return node.operation in _EDGES or (node.operation is op.CONVERT and node.dtype.kind != "f")


def _reaching(ends: list[Node], through: set[op.Operation]) -> set[Node]:
    return reaching(ends, lambda node: node.operands if node.operation in through else ())


def _fuse(node: Node, uses: Counter[Node], depth: dict[Node, int]) -> None:
    """Of two products it takes the one whose factors arrive last, which shortens the wait for the sum."""
    terms = [(1, node.operands[0]), (1 if node.operation is op.ADD else -1, node.operands[1])]
    best = None
    for (sign, term), (other_sign, other) in (terms, terms[::-1]):
        if term.operation is op.NEGATE and uses[term] == 1:
            sign, term = -sign, term.operands[0]
        if term.operation is op.MULTIPLY and uses[term] == 1 and (best is None or depth[term] > depth[best]):
            best = term
            node.operation, node.operands = op.FUSED[sign, other_sign], (*term.operands, other)
