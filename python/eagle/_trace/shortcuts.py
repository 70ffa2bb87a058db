"""Cheaper forms for an ODE's slope, which need only be right within rounding."""

from collections.abc import Sequence

import numpy as np

from . import graph
from . import operations as op
from .contraction import deciding
from .copying import copied
from .graph import Node, Region
from .values import wrap

_RSQRT = op.Operation("eagle::rsqrt({0})", lambda y, x: (-0.5 * y * y * y,), cost=op.DIVISION)
_ROOT = op.FUNCTIONS["sqrt"]
_HIGHEST_POWER = 5  # of a root, whose errors add up


def without_zeros(node: Node, operands: Sequence[Node]) -> Node | None:
    """A Change. Terms with a factor of 0 or 1 come from constant matrices, and the former would hide their pattern."""
    if node.operation is op.SUBTRACT and operands[1].value == 0:
        return operands[0]
    for known, other in (operands, operands[::-1]) if node.operation in (op.ADD, op.MULTIPLY) else ():
        if known.value == (node.operation is op.MULTIPLY):
            return other
        if known.value == 0:
            return known
    return None


def without_divisions(function: Region) -> Region:
    """Multiplies in place of dividing by a constant or a root, unless the last digit might decide something."""
    nodes = function.flat()
    exact = deciding(nodes)
    terms = {operand for node in nodes if node.operation in (op.ADD, op.SUBTRACT) for operand in node.operands}

    def change(node: Node, operands: Sequence[Node]) -> Node | None:
        if node.operation is not op.DIVIDE or node in exact or node.detail == op.UNFUSED:
            return None
        dividend, divisor = operands
        if not divisor.scope and node not in terms and 1e-30 < abs(divisor.value) < 1e30:  # 1 - y / 3 must reach 0
            return graph.node(op.MULTIPLY, dividend, graph.constant(1 / divisor.value, node.dtype))
        base, power = _as_power_of_root(divisor, _HIGHEST_POWER)
        if power % 2 == 0 or power > _HIGHEST_POWER:
            return None
        factor = (wrap(graph.node(_RSQRT, base)) ** power).node
        return factor if dividend.value == 1 else graph.node(op.MULTIPLY, dividend, factor)

    return copied(function, change)[0]


def _as_power_of_root(node: Node, depth: int) -> tuple[Node, int]:
    if node.operation is _ROOT:
        return node.operands[0], 1
    is_special = node.operation is op.WHERE and node.operands[0].operation is op.COMPARISONS["equal"]
    if is_special and node.operands[0].operands[1].value == -np.inf:  # as x ** 1.5 has it
        return _as_power_of_root(node.operands[2], depth)
    if node.operation is op.MULTIPLY and depth > 1:
        (base, power), (other, more) = (_as_power_of_root(each, depth - 1) for each in node.operands)
        if base is other:
            return base, power + more
    return node, 2
