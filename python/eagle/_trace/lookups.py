"""Keeps a table lookup or another check from raising in the samples that do not use its value.

Both sides of an np.where are computed, and its condition may come later than a lookup, or depend on one. So such a
lookup gives zero for a bad index, and is checked at the end, once it is known which samples needed it.
"""

from . import graph
from .graph import BOOL, Node

Need = Node | None  # the samples that use a value; None for all


def guard_lookups() -> None:
    """Call once, when the current scope has all its statements."""
    nodes = list(graph.current().nodes)
    affected: set[Node] = set()
    for node in nodes:
        if node.form == graph.LOOKUP or node.form.startswith(graph.CHECKED) or not affected.isdisjoint(node.operands):
            affected.add(node)

    needs: dict[Node, Need] = {}
    for node in reversed(nodes):
        if node.body:
            needs.update(dict.fromkeys(node.uses()))
        own_need = needs.get(node)
        if node.effect or node.form == graph.VARIABLE:
            needs[node] = None
        if node not in needs or node not in affected:
            continue
        for position, operand in enumerate(node.operands):
            if operand in affected:
                is_bound = node.form == graph.INTEGER and position == 1  # the stream moves on whatever it is
                need = own_need if is_bound else _both(needs[node], _condition(node, position))
                needs[operand] = _either(needs[operand], need) if operand in needs else need
        if node.form == graph.LOOKUP and (need := needs[node]):
            node.form = "np::peek({}, {})"
            graph.statement("np::check({}, {}, {})", *node.operands, need)
        elif node.form.startswith(graph.CHECKED):
            _raise_where(_both(needs[node], node.operands[1]), node.form)
            node.form, node.operands = "{}", node.operands[:1]


def _raise_where(wrong: Need, check: str) -> None:
    """A check's column is an empty table, so any lookup in it raises."""
    model = graph.current().model
    assert wrong and model and model.scope and model.scope.check_for
    graph.statement("if (eagle::any({})) [[unlikely]] {}.at(0)", wrong, model.scope.check_for(check))


def _condition(node: Node, position: int) -> Need:
    """Where a node uses this operand."""
    if position == 0 or node.form not in (graph.WHERE, graph.AND, graph.OR, graph.DEPOSIT):
        return None
    if node.form == graph.OR or (node.form == graph.WHERE and position == 2):
        return graph.node(graph.NOT, BOOL, node.operands[0])
    return None if node.operands[0].value else node.operands[0]


def _both(a: Need, b: Need) -> Need:
    return graph.node(graph.AND, BOOL, a, b) if a and b and a is not b else a or b


def _either(a: Need, b: Need) -> Need:
    return a and b and (a if a is b else graph.node(graph.OR, BOOL, a, b))
