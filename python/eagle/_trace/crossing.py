"""What the derivatives of a solve need at a switch: by how much the slope jumps there, and what sets its time.

Several switches may fall together, and the variables may move each in its own way. So they are crossed in turns.
"""

import enum
import functools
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
from .switches import Switches, as_choice, edge_of, is_equality, subjects
from .values import wrap


class _Change(enum.IntEnum):
    """The size of a side in a trail's row, if the switch has left it. A branch that is not taken counts as positive."""

    IN_BRANCH = 2  # which was not taken before, or is not now
    SEEN = 3


class _Edge(NamedTuple):
    gap: Any
    originals: list[Node]  # the nodes of the slope that switch there


class _Met(NamedTuple):
    """The switches that are being crossed, so far; and the gap and the rate of the one whose turn it is."""

    number: Any
    gap: Any
    rate: Any


class _Report:
    """What the solver tells of a stop: in " sides" which switches on the state have changed, in " dW" whether it is at
    a switch time, and in " way" the signed time within which those count."""

    def __init__(self, switches: Switches, columns: Columns) -> None:
        self._timed, self._dtype, jumps = switches.timed, columns["y"].argument.dtype, set(switches.jumps)
        self._sides = {x: columns[" sides"].read(k, self._dtype) for k, x in enumerate(switches.located) if x in jumps}
        self._causes = {x: graph.reaching(x.operands) & jumps for x in self._sides}
        self._is_on_time = columns[" dW"].read(0, self._dtype)
        self.reach = wrap(columns[" way"].read(0, DOUBLE))

    def old_side(self, edge: _Edge) -> Any:
        """Zero unless the solver has seen it change, and no other switch can be the cause."""
        own = (wrap(self._sides[x]) for x in edge.originals if x in self._sides and not self._causes[x])
        side = next(own, wrap(graph.constant(0, self._dtype)))
        return np.where(abs(side) == int(_Change.SEEN), side, 0)

    def is_at(self, edge: _Edge, rate: Any, rounding: Any, follows: Any) -> Any:
        """For any other edge. It `follows` where one before it is being crossed."""
        drift = abs(self.reach * rate)
        if edge.originals[0] in self._timed:
            return (wrap(self._is_on_time) != 0) & (abs(edge.gap) <= drift)
        located = [x for x in edge.originals if x in self._sides]
        located = located or [x for x, causes in self._causes.items() if not causes.isdisjoint(edge.originals)]
        sizes = (abs(wrap(self._sides[x])) for x in located)
        has_changed = functools.reduce(np.maximum, sizes, wrap(graph.constant(0, self._dtype))) >= int(
            _Change.IN_BRANCH
        )

        # A float's clock finds a root less closely than a switch time. And one switch may carry another across, or open
        # its branch, and leave it close by, as in y % 1 < 0.001.
        near = drift * (2**15 if self._dtype == op.SINGLE else 1)
        return has_changed & (abs(edge.gap) <= np.where(follows, near / 16, near) + rounding)


def crossing(switches: Switches, slopes: Sequence[Node], columns: Columns) -> Region:
    """A function that stores the slope after " j" turns in " dydt", and the members of a _Met in " list".

    It reads the state's rate from " dydt", and a _Report.
    """
    jumps, edges = set(switches.jumps), dict[Node, _Edge]()
    differences: dict[Node, Node] = {}  # of the operands of each == and !=
    report, turn = _Report(switches, columns), wrap(columns[" j"].read(0, INT))

    def note(node: Node, operands: Sequence[Node]) -> Node | None:
        if is_equality(node):
            difference = graph.node(op.SUBTRACT, *operands)
            differences.setdefault(made := graph.node(node.operation, *operands), difference)
            return made
        if node not in jumps:
            return None
        gap, choice = edge_of(node, operands).nearest, as_choice(node, operands)
        made = choice[0].node if choice else graph.node(node.operation, *operands, dtype=node.dtype)
        edges.setdefault(made, _Edge(gap, [])).originals.append(node)
        return graph.where(*(each.node for each in choice)) if choice else made

    function, new = copied(switches.slope, note, harmless=True, flat=True)
    seeds = {y: {0: rate} for y, rate in zip(columns["y"].own_reads(), columns[" dydt"].own_reads(), strict=True)}
    rates = push_forward(function, 0, seeds | {switches.time: {0: graph.constant(1, DOUBLE)}})

    def force(node: Node, met: _Met) -> _Met:
        """Moves a switch that is being crossed to the side that its turn asks for."""
        edge, operands = edges[node], [*map(wrap, node.operands)]
        rate, side = wrap(rates[edge.gap.node][0]).through(op.HELD), report.old_side(edge)
        k = node.operands.index(subjects(node)[0])
        drift, rounding = report.reach * rate, 4 * np.finfo(operands[k].dtype).eps * abs(operands[k])
        is_at = (side != 0) | (report.is_at(edge, rate, rounding, met.number > 0) & np.isfinite(rate))
        is_at, is_past = is_at & (rate != 0), met.number < turn
        beyond = np.copysign(2 * abs(edge.gap) + 4 * abs(drift) + rounding, drift)
        shift: Any = np.where(is_at, np.where(is_past, beyond, -beyond), 0)
        operands[k] = operands[k] + shift.through(op.HELD).astype(operands[k].dtype)
        if node.operation in op.COMPARISONS.values():  # whose gap may pass through a pole, against its rate
            rises = node.operation in (op.COMPARISONS["greater"], op.COMPARISONS["greater_equal"])
            is_above = ((side > 0) != is_past) == rises
            operands = [np.where(side != 0, x, y) for x, y in zip((is_above, ~is_above), operands, strict=True)]
        node.operands = tuple(x.node for x in operands)
        is_chosen = is_at & (met.number == turn)
        return _Met(met.number + is_at, np.where(is_chosen, edge.gap, met.gap), np.where(is_chosen, rate, met.rate))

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
