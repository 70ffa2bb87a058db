"""What the derivatives of a solve need at a switch: by how much the slope jumps there, and what sets its time.

Several switches may fall together, and the variables may move each in its own way. So they are crossed in turns.
"""

import enum
import functools
import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import graph
from . import operations as op
from .columns import Columns
from .copying import copied
from .derivatives import push_forward
from .graph import Node, Region
from .operations import DOUBLE, INT
from .switches import Switches, as_choice, edge_of, height_of, is_equality, subjects
from .values import wrap


class _SideChange(enum.IntEnum):
    """The size of a side in a switch's row, as eagle/ode/detail/Trail.h explains it."""

    WITH_BRANCH = 2
    SEEN = 3


class Timing(enum.IntEnum):
    """The same for what that row says of switch times."""

    APART = 0
    COVERED = 1
    ON_TIME = 2


class _Edge(NamedTuple):
    gap: Any
    originals: list[Node]  # the nodes of the slope that switch there


class _Met(NamedTuple):
    """The switches that are being crossed, so far; and of the one whose turn it is the gap, its rate, and a number from
    1 up that stands for the columns behind it."""

    number: Any
    gap: Any
    rate: Any
    source: Any


class _Report:
    """What a switch's row tells. It comes in the solver's columns: the sides in " sides", the Timing in " dW", and the
    signed time within which switch times count in " way"."""

    def __init__(self, switches: Switches, columns: Columns) -> None:
        self._switches, self._dtype, jumps = switches, columns["y"].argument.dtype, set(switches.jumps)
        self._sides = {x: columns[" sides"].read(k, self._dtype) for k, x in enumerate(switches.located)}
        self._behind = {x: graph.reaching(x.operands) & jumps for x in self._sides if x in jumps}
        self._timing = wrap(columns[" dW"].read(0, self._dtype))
        self.reach = wrap(columns[" way"].read(0, DOUBLE))

    def _may_have_changed(self, switches: Iterable[Node]) -> Any:
        def each(node: Node) -> Any:
            if node in self._sides:
                return abs(wrap(self._sides[node])) >= int(_SideChange.WITH_BRANCH)
            return self._timing != int(Timing.APART) if node in self._switches.timed else True

        return functools.reduce(operator.or_, map(each, switches), wrap(graph.constant(False, op.BOOL)))

    def side(self, edge: _Edge) -> Any:
        """Zero if the solver does not look for its roots."""
        return wrap(next((self._sides[x] for x in edge.originals if x in self._sides), graph.constant(0, self._dtype)))

    def has_seen(self, edge: _Edge) -> Any:
        """Whether the solver has seen the edge change its side, where no other switch can be the cause."""
        is_caused = self._may_have_changed(self._switches.causes([x for x in edge.originals if x in self._sides]))
        return (abs(self.side(edge)) == int(_SideChange.SEEN)) & ~is_caused

    def is_at(self, edge: _Edge, rate: Any, rounding: Any, follows: Any) -> Any:
        """Judges any other edge by its gap. It `follows` where one before it is being crossed."""
        if edge.originals[0] in self._switches.timed:
            return (self._timing == int(Timing.ON_TIME)) & (abs(edge.gap) <= abs(self.reach * rate))
        located = [x for x in edge.originals if x in self._sides]
        located = located or [x for x, behind in self._behind.items() if not behind.isdisjoint(edge.originals)]
        near = abs(root_reach(self.reach, self._dtype) * rate)
        return self._may_have_changed(located) & (abs(edge.gap) <= np.where(follows, near / 16, near) + rounding)


def root_reach(reach: Any, dtype: Any) -> Any:
    """How far from a stop its root may be. With a float's clock that is 256 rounding errors of the time."""
    return reach * (2**15 if dtype == op.SINGLE else 1)


def crossing(switches: Switches, slopes: Sequence[Node], columns: Columns) -> Region:
    """A function that stores the slope after " j" turns in " dydt", and the members of a _Met in " list".

    The slope's own rate goes into " seen". It reads the state's rate from " dydt", and a _Report.
    """
    jumps, edges = set(switches.jumps), dict[Node, _Edge]()
    differences: dict[Node, Node] = {}  # of the operands of each == and !=
    sources: dict[frozenset[Node], int] = {}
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
        rate, side, is_seen = wrap(rates[edge.gap.node][0]).through(op.HELD), report.side(edge), report.has_seen(edge)
        k = node.operands.index(subjects(node)[0])
        drift, rounding = report.reach * rate, 4 * np.finfo(operands[k].dtype).eps * abs(operands[k])
        beyond = np.copysign(2 * abs(edge.gap) + 4 * abs(drift) + rounding, drift).through(op.HELD)

        def shifted(shift: Any) -> list[Any]:
            return [*operands[:k], operands[k] + shift.astype(operands[k].dtype), *operands[k + 1 :]]

        # Another switch may have carried it across, or opened its branch, and left it close ahead: y % 1 < 0.001.
        comes_from_side = side * height_of(node, [x.node for x in shifted(-beyond)], side.dtype) >= 0
        is_near = report.is_at(edge, rate, rounding, met.number > 0) & np.isfinite(rate) & comes_from_side
        is_at, is_past = (is_seen | is_near) & (rate != 0), met.number < turn
        operands = shifted(np.where(is_at, np.where(is_past, beyond, -beyond), 0))
        if node.operation in op.COMPARISONS.values():  # whose gap may pass through a pole, against its rate
            rises = node.operation in (op.COMPARISONS["greater"], op.COMPARISONS["greater_equal"])
            is_above = ((side > 0) != is_past) == rises
            operands = [np.where(is_seen, x, y) for x, y in zip((is_above, ~is_above), operands, strict=True)]
        node.operands = tuple(x.node for x in operands)
        is_chosen = is_at & (met.number == turn)
        reads = frozenset(x for x in graph.reaching(edge.originals) if x.operation in (op.READ, op.HANDLE))
        own = edge.gap, rate, sources.setdefault(reads, len(sources) + 1)
        return _Met(met.number + is_at, *(np.where(is_chosen, x, other) for x, other in zip(own, met[1:], strict=True)))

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
        met = visit(
            function, _Met(*map(wrap, (graph.constant(0, INT), *(graph.constant(x, DOUBLE) for x in (0, 1, 0)))))
        )
        trends = (rates.get(new(x), {}).get(0) or graph.constant(0, x.dtype) for x in slopes)
        for name, values in ((" dydt", map(new, slopes)), (" seen", trends), (" list", (each.node for each in met))):
            for value in values:
                graph.append(op.STORE, columns[name].handle, value)
    return function
