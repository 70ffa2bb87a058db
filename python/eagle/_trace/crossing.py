"""What the derivatives of a solve need at a switch: by how much the slope jumps there, and what sets its time.

Several switches may fall together, and the variables may move each in its own way. So they are crossed in turns.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import graph
from . import operations as op
from .columns import Columns
from .copying import copied
from .derivatives import push_forward
from .graph import Node, Region
from .operations import DOUBLE, INT
from .switches import Edge, Switches, as_choice, edge_of, is_equality, subjects
from .values import wrap


class _Met(NamedTuple):
    """The switches that lie within reach, so far; and the gap and the rate of the one whose turn it is."""

    number: Any
    gap: Any
    rate: Any


def crossing(switches: Switches, slopes: Sequence[Node], columns: Columns) -> Region:
    """A function that stores the slope after " j" turns in " dydt", and the members of a _Met in " list".

    It reads the state's rate from " dydt", and from " way" the signed time within which switches count.
    """
    jumps, edges = set(switches.jumps), dict[Node, Edge]()
    differences: dict[Node, Node] = {}  # of the operands of each == and !=
    reach, turn = wrap(columns[" way"].read(0, DOUBLE)), wrap(columns[" j"].read(0, INT))

    def note(node: Node, operands: Sequence[Node]) -> Node | None:
        if is_equality(node):
            difference = graph.node(op.SUBTRACT, *operands)
            differences.setdefault(made := graph.node(node.operation, *operands), difference)
            return made
        if node not in jumps:
            return None
        gap, period = edge_of(node, operands)
        if period is not None:
            gap = gap - period * np.rint(gap / period)
        if choice := as_choice(node, operands):
            edges.setdefault(choice[0].node, Edge(gap))
            return graph.where(*(each.node for each in choice))
        made = graph.node(node.operation, *operands, dtype=node.dtype)
        edges.setdefault(made, Edge(gap))
        return made

    function, new = copied(switches.slope, note, harmless=True, flat=True)
    seeds = {y: {0: rate} for y, rate in zip(columns["y"].own_reads(), columns[" dydt"].own_reads(), strict=True)}
    rates = push_forward(function, 0, seeds | {switches.time: {0: graph.constant(1, DOUBLE)}})

    def force(node: Node, met: _Met) -> _Met:
        """Moves a switch that is within reach to the side that its turn asks for."""
        gap, rate = edges[node].gap, wrap(rates[edges[node].gap.node][0]).through(op.HELD)
        is_near = (abs(gap) <= abs(reach * rate)) & (rate != 0) & np.isfinite(rate)
        position = node.operands.index(subjects(node)[0])
        subject = wrap(node.operands[position])
        beyond = np.copysign(4 * abs(reach * rate) + 4 * np.finfo(subject.dtype).eps * abs(subject), reach * rate)
        shift: Any = np.where(is_near, np.where(met.number < turn, beyond, -beyond), 0)
        moved = (subject + shift.through(op.HELD).astype(subject.dtype)).node
        node.operands = (*node.operands[:position], moved, *node.operands[position + 1 :])
        is_chosen = is_near & (met.number == turn)
        return _Met(met.number + is_near, np.where(is_chosen, gap, met.gap), np.where(is_chosen, rate, met.rate))

    def part(node: Node) -> None:
        """Operands that move apart are equal for an instant at most, which belongs to neither side."""
        rate, (a, b) = wrap(rates[differences[node]][0]), node.operands
        unequal = graph.constant(np.nan, a.dtype)
        node.operands = (graph.where(((rate != 0) & np.isfinite(rate)).node, unequal, a), b)

    def visit(region: Region, met: _Met) -> _Met:
        nodes, region.nodes = region.nodes, []
        for node in nodes:
            if node in edges and rates.get(edges[node].gap.node):
                met = force(node, met)
            elif node in differences and rates.get(differences[node]):
                part(node)
            region.nodes.append(node)
            if node.body and node.body.mask:
                with graph.current().revisit(node.body):
                    variables = [graph.variable(each.node) for each in met]
                    after = visit(node.body, _Met(*map(wrap, variables)))
                    for variable, each in zip(variables, after, strict=True):
                        variable.operands += (graph.where(node.body.mask, each.node, variable),)
                met = _Met(*(wrap(graph.current().result(variable, node)) for variable in variables))
        return met

    with graph.current().revisit(function):
        met = visit(function, _Met(*map(wrap, (graph.constant(0, INT), *(graph.constant(x, DOUBLE) for x in (0, 1))))))
        for name, values in ((" dydt", map(new, slopes)), (" list", (each.node for each in met))):
            for value in values:
                graph.append(op.STORE, columns[name].handle, value)
    return function
