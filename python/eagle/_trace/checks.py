"""Keeps a table lookup or another check from raising in the samples that do not use its value.

Both sides of an np.where are computed, and its condition may come later than a lookup, or depend on one. So such a
lookup gives zero for a bad index, and is checked at the end, once it is known which samples needed it.
"""

from . import graph
from . import operations as op
from .graph import Node, Region

Need = Node | None  # the samples that use a value; None for all

_CHECKS = (op.CHECKED, op.ABSENT)
_LONGEST_MESSAGE = 120  # it becomes a column's name: see eagle/plugin/Description.h


def place_checks(scope: Region) -> None:
    """For a function or a loop's pass, and the loops in it. All their nodes must be live."""
    nodes = scope.flat(loops=False)
    ending = [scope.nodes.pop()] if nodes and nodes[-1].operation in (op.RETURN, op.RETURN_STATUS) else []
    affected: set[Node] = set()
    with graph.current().revisit(scope):
        for node in nodes:
            if node.operation is op.LOOP and node.body:
                _bring_absences_in(node.body)
                place_checks(node.body)
            elif node.operation is op.RAISE:
                node.operands += (_column(node.detail),)
            if node.operation is op.LOOKUP or node.operation in _CHECKS or not affected.isdisjoint(_used(node)):
                affected.add(node)
        if affected:
            _check(scope, nodes, affected)
    scope.nodes += ending


def _check(scope: Region, nodes: list[Node], affected: set[Node]) -> None:
    needs: dict[Node, Need] = {variable.operands[1]: None for variable in scope.variables}
    checks: list[tuple[op.Operation, tuple[Node, ...]]] = []

    def add(operand: Node, need: Need) -> None:
        if operand in affected:
            needs[operand] = _either(needs[operand], need) if operand in needs else need

    for node in reversed(nodes):
        operation, own_need = node.operation, needs.get(node)
        if operation is op.LOOP and node.body:
            mask = node.operands[0].operands[0]
            add(mask, None)
            for inner in node.body.variables + node.body.flat():
                for operand in inner.operands:
                    add(operand, None if mask.value else mask)
        if operation.effect:
            needs[node] = None
        if node not in needs or node not in affected:
            continue
        for position, operand in enumerate(_used(node)):
            if operand in affected:
                is_bound = operation is op.DRAW_INTEGER and position == 1  # the stream moves on whatever it is
                add(operand, own_need if is_bound else _both(needs[node], _condition(node, position)))
        if operation is op.LOOKUP and (need := needs[node]):
            node.operation = op.PEEK
            checks.append((op.CHECK_INDEX, (*node.operands, need)))
        elif operation in _CHECKS:
            checks.append((op.RAISE, (graph.both(needs[node], node.operands[1]), _column(node.detail))))

    # Some values are live only to say which samples may skip a region. Those need no check.
    for node in nodes:
        if node.operation is op.LOOKUP and node not in needs:
            node.operation = op.PEEK
        elif node.operation in _CHECKS:
            node.operation, node.operands, node.detail = op.COPY, node.operands[:1], None
    for operation, operands in reversed(checks):  # the first fault is the one that is reported
        graph.append(operation, *operands)


def _used(node: Node) -> tuple[Node, ...]:
    """For a sample that makes no pass, a loop's result is its start."""
    return node.operands[0].operands[:1] if node.operation is op.RESULT else node.operands


def _bring_absences_in(loop: Region) -> None:
    """A variable that may be unset is wrong only where a pass uses it, so the loop checks a copy of its own."""
    copies: dict[Node, Node] = {}
    inside = set(nodes := loop.flat())
    for node in nodes + loop.variables:
        for operand in node.operands:
            if operand.operation is op.ABSENT and operand not in inside:
                copy = copies.setdefault(
                    operand, Node(op.ABSENT, operand.operands, operand.dtype, loop, operand.detail)
                )
                node.operands = tuple(copy if each is operand else each for each in node.operands)
    loop.nodes[:0] = copies.values()


def _column(message: str) -> Node:
    text = " ".join(message.replace("=", " is ").split()).encode(errors="replace")
    text = text if len(text) <= _LONGEST_MESSAGE else text[:55] + b" ... " + text[-60:]
    return graph.current().check_for("error: " + text.decode(errors="ignore"))


def _condition(node: Node, position: int) -> Need:
    """Where a node uses this operand."""
    if node.operation.masked:
        mask = node.operands[-1]
        return None if mask.value or position == len(node.operands) - 1 else mask
    if position == 0 or node.operation not in (op.WHERE, op.AND, op.OR):
        return None
    return graph.negation(node.operands[0]) if node.operation is op.OR or position == 2 else node.operands[0]


def _both(a: Need, b: Need) -> Need:
    return graph.both(a, b) if b else a


def _either(a: Need, b: Need) -> Need:
    return a and b and graph.either(a, b)
