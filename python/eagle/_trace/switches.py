"""Finds where an ODE's slope jumps or bends, and writes the functions that eagle/ode/detail/Seams.h asks about that.

A switch on what is linear in time, piece by piece, has a time that can be worked out. Any other is found as a root.
"""

import enum
import operator
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import graph
from . import operations as op
from .copying import Change, copied
from .derivatives import differentiate
from .graph import Node, Region
from .operations import BOOL, DOUBLE
from .values import wrap


class Motion(enum.IntEnum):
    """How a value changes between switches."""

    STILL = 0
    LINEAR = 1  # in time
    CURVED = 2  # in time alone
    WITH_STATE = 3


_ORDERINGS = {op.COMPARISONS[name] for name in ("less", "less_equal", "greater", "greater_equal")}
_COPYSIGN, _FMOD, _ABS, _MAX, _MIN = map(op.FUNCTIONS.get, ("copysign", "fmod", "absolute", "maximum", "minimum"))
_ANGLE = op.FUNCTIONS["arctan2"]
_EQUALITIES = {op.COMPARISONS[name] for name in ("equal", "not_equal")}
_KINKS = {_ABS, _MAX, _MIN}
_SUMS = {op.ADD, op.SUBTRACT, op.NEGATE, op.WHERE, op.CONVERT, op.COPY, op.CHECKED, op.ABSENT, op.VARIABLE, op.RESULT}
_SATURATING = set(map(op.FUNCTIONS.get, ("tanh", "arctan", "erf", "erfc")))
_EPSILON = float(np.finfo(DOUBLE).eps)
_MAY_RAISE = {op.LOOKUP, op.CHECKED, op.ABSENT, op.RAISE, op.VARIABLE}


class Edge(NamedTuple):
    """An operation switches where `gap` is zero, or with a `period`, at each multiple of that."""

    gap: Any
    period: Any = None

    @property
    def nearest(self) -> Any:
        """The gap from the nearest place at which it switches."""
        return self.gap if self.period is None else self.gap - self.period * np.rint(self.gap / self.period)


def edge_of(node: Node, operands: Sequence[Node]) -> Edge:
    a, b = wrap(operands[0]), wrap(operands[-1])
    if node.operation in _ORDERINGS or node.operation in (_MAX, _MIN):
        return Edge(a - b)
    if node.operation in (_ABS, _COPYSIGN, op.TESTS["signbit"]):
        return Edge(b)
    if node.operation is _ANGLE:
        return Edge(np.where(b < 0, a, np.inf))
    return Edge(a + 0.5 if node.operation is op.STAIRS["rint"] else a, abs(b) if node.operation is _FMOD else 1.0)


def subjects(node: Node) -> Sequence[Node]:
    """The operands on which it switches."""
    operation = node.operation
    if operation in (_COPYSIGN, op.TESTS["signbit"]):
        return node.operands[-1:]
    if operation is _ANGLE:
        return node.operands[:1]
    is_stair = operation in op.STAIRS.values() or (operation is op.CONVERT and node.dtype.kind in "iu")
    return node.operands if is_stair or operation is _FMOD or operation in _ORDERINGS or operation in _KINKS else ()


def is_equality(node: Node) -> bool:
    """Whether it is == or != of floats, other than a test for infinity."""
    is_real = node.operation in _EQUALITIES and node.operands[0].dtype.kind == "f"
    return is_real and not any(x.value in (np.inf, -np.inf) for x in node.operands)


def may_jump(function: Region) -> bool:
    nodes = function.flat()
    used = _deciding(nodes)
    return any(is_equality(x) or (subjects(x) and x.operation not in _KINKS and x in used) for x in nodes)


def as_choice(node: Node, operands: Sequence[Node]) -> tuple[Any, Any, Any] | None:
    """For a kink: the comparison that holds where its gap is positive, its value there, and its value elsewhere."""
    if node.operation not in _KINKS:
        return None
    a, b = wrap(operands[0]), wrap(operands[-1])
    if node.operation is _ABS:
        return a >= 0, a, -a
    return (a >= b, a, b) if node.operation is _MAX else (a >= b, b, a)


def _moving(node: Node) -> Sequence[Node]:
    """The operands that it follows continuously."""
    if node.dtype is None or node.dtype.kind != "f" or node.operation in op.STAIRS.values():
        return ()
    return node.operands[:1] if node.operation is _COPYSIGN else node.operands


def _spread(nodes: Sequence[Node], levels: dict[Node, int], level_of: Callable[[Node], int]) -> None:
    """Raises the levels of the nodes until they agree around every loop."""
    changed = True
    while changed:
        changed = False
        for node in nodes:
            if (level := level_of(node)) > levels.get(node, 0):
                levels[node], changed = level, True


def without_windows(function: Region) -> Change:
    """abs(x) < w becomes two comparisons, since each has a plain root where this one has a narrow dip.

    That in max(abs(x), w) stays, since it makes only a kink.
    """
    deciding = _deciding(function.flat())

    def change(node: Node, operands: Sequence[Node]) -> Node | None:
        for k, operand in enumerate(operands if node.operation in _ORDERINGS and node in deciding else ()):
            if operand.operation is _ABS and operand.dtype.kind == "f":
                sides = operand.operands[0], graph.node(op.NEGATE, operand.operands[0])
                both = [graph.node(node.operation, *(side, operands[1 - k])[:: 1 - 2 * k]) for side in sides]
                is_below = (node.operation in (op.COMPARISONS["less"], op.COMPARISONS["less_equal"])) == (k == 0)
                return graph.both(*both) if is_below else graph.either(*both)
        return None

    return change


class Switches:
    """`state` has the reads of the components that move."""

    def __init__(self, slope: Region, time: Node, state: Collection[Node], *, locates: bool) -> None:
        self.slope, self.time, self._nodes = slope, time, slope.flat()
        branches = (node for node in self._nodes if node.operation is op.WHEN)
        self._masks = {inner: node.operands[0] for node in branches if node.body for inner in node.body.nodes}
        self._motion: dict[Node, int] = {time: Motion.LINEAR, **dict.fromkeys(state, Motion.WITH_STATE)}
        _spread(self._nodes, self._motion, self._motion_of)
        levels = {node: self._fastest(subjects(node)) for node in self._nodes}
        levels |= {x: self._motion[x] for x in self._nodes if x.operation in (_FMOD, _ANGLE) and levels[x]}
        self.timed = {node for node, level in levels.items() if level == Motion.LINEAR}

        self._switching = [node for node in self._nodes if levels[node]]

        # The error control sees to a kink in the state, unless == makes a jump of it, as in max(y, 0) == 0.
        # A loop's conditions have no one root.
        compared = graph.reaching((x for node in self._nodes if is_equality(node) for x in node.operands), _moving)
        self._sharp = {node for node in compared if node.operation in _KINKS}
        self._sharp |= {node.operands[0] for node in compared if _is_extreme(node)}
        self._deciding = _deciding(self._nodes)
        self.located = [
            node
            for node in (slope.flat(loops=False) if locates else ())
            if levels[node] == Motion.CURVED
            or (levels[node] == Motion.WITH_STATE and node.operation not in _KINKS and node in self._deciding)
            or (levels[node] == Motion.WITH_STATE and node in self._sharp)
            if node.detail != op.SEAMLESS
        ]
        self._stops = self.timed.union(self.located)

    def _fastest(self, nodes: Sequence[Node]) -> int:
        return max((self._motion.get(node, 0) for node in nodes), default=0)

    def _motion_of(self, node: Node) -> int:
        if (fastest := self._fastest(_moving(node))) != Motion.LINEAR:
            return fastest
        is_linear = node.operation in _SUMS or node.operation in _KINKS or node.operation is _COPYSIGN
        if node.operation in (op.MULTIPLY, op.DIVIDE, _FMOD):
            a, b = (each in self._motion for each in node.operands)
            is_linear = not b or (not a and node.operation is op.MULTIPLY)
        return Motion.LINEAR if is_linear else Motion.CURVED

    def settle_times(self) -> None:
        """Makes all that decides a switch time round as written, so that it is the same in each function."""
        terms = graph.reaching(x for node in self.timed for x in subjects(node))
        for node in terms.intersection(self._nodes):
            if node.operation in (op.ADD, op.SUBTRACT, op.DIVIDE):
                node.detail = op.UNFUSED

    def cover_time(self) -> bool:
        """Whether the slope is a polynomial in time between its switch times, so that no pulse can hide there."""
        timely: dict[Node, int] = {self.time: 1}
        _spread(self._nodes, timely, lambda node: any(each in timely for each in _moving(node)))
        for node in filter(timely.__contains__, self._nodes):
            is_quotient = node.operation is op.DIVIDE and node.operands[1] not in timely
            is_polynomial = node.operation in _SUMS or node.operation is op.MULTIPLY or is_quotient
            if self._motion[node] > Motion.LINEAR and not is_polynomial:
                return False
        others = (node for node in self._nodes if node not in self.timed)
        return bool(self.timed) and not any(each in timely for node in others for each in subjects(node))

    def _rounding_of(self, node: Node, new: Sequence[Any], result: Any, roundings: dict[Node, Any]) -> Any:
        """A bound on the rounding error of a value that is linear in time, in units of a double's epsilon."""
        known = [roundings.get(operand) for operand in node.operands]
        if node.operation is op.WHERE:
            return np.where(new[0], *(0.0 if each is None else each for each in known[1:]))
        inherited = sum(each for each in known if each is not None)
        if node.operation in (op.MULTIPLY, op.DIVIDE):
            factor = abs(new[0] if node.operands[1] in self._motion else new[1])
            inherited = inherited * factor if node.operation is op.MULTIPLY else inherited / factor
        rounds = node.operation in (op.ADD, op.SUBTRACT, op.MULTIPLY, op.DIVIDE, op.CONVERT)
        return (
            inherited + abs(result).astype(DOUBLE) * float(np.finfo(node.dtype).eps / _EPSILON)
            if rounds
            else (None if isinstance(inherited, int) else inherited)
        )

    def next_time(self, way: Node) -> Region:
        """The function that gives the next switch time, times `way`."""
        return self._least(
            lambda edge, rate, doubt: _wait(edge, rate * wrap(way), doubt),
            lambda wait: wrap(way) * wrap(self.time) + wait,
        )

    def doubt(self) -> Region:
        """The function that gives the longest time for which rounding leaves the side of a switch at hand in doubt."""
        return self._least(
            lambda edge, rate, doubt: np.where(abs(edge.nearest / rate) <= 4 * doubt, -doubt, 0.0), operator.neg
        )

    def _least(self, measure: Callable[[Edge, Any, Any], Any], returned: Callable[[Any], Any]) -> Region:
        """A function of the least `measure` of any switch in time, which gets its edge, its rate and its doubt."""
        edges: dict[Region, list[tuple[Node, Edge]]] = {}
        roundings: dict[Node, Any] = {}

        def note(node: Node, operands: Sequence[Node]) -> None:
            if node in self.timed:
                edges.setdefault(graph.current().region, []).append((node, edge_of(node, operands)))
            if self._motion.get(node) == Motion.LINEAR:
                checked = node.operation in (op.CHECKED, op.ABSENT)
                result = operands[0] if checked else graph.node(node.operation, *operands, dtype=node.dtype)
                roundings[node] = self._rounding_of(node, [*map(wrap, operands)], wrap(result), roundings)

        function, new = copied(self.slope, note, harmless=True, flat=True)
        rates, never = differentiate(function, 0, [self.time]), graph.constant(np.inf, DOUBLE)

        def visit(region: Region, least: Any) -> Any:
            """A loop keeps the least of all its passes. So a bisection finds the next point of its table."""
            for node, edge in edges.get(region, ()):
                if rate := rates.get(edge.gap.node, {}).get(0):
                    # The solver itself allows for a few rounding errors of t.
                    own = [each for operand in node.operands if (each := roundings.get(operand)) is not None]
                    doubt = (
                        2 * _EPSILON * np.maximum(sum(own) / abs(wrap(rate)) - 4 * abs(wrap(self.time)), 0)
                        if own
                        else 0.0
                    )
                    least = np.minimum(least, self._in_branch(node, new, measure(edge, wrap(rate), doubt)))
            for loop in [node for node in region.nodes if node.body]:
                assert loop.body and loop.body.mask
                with graph.current().revisit(loop.body):
                    kept = graph.variable(never)
                    kept.operands += (graph.where(loop.body.mask, visit(loop.body, wrap(kept)).node, kept),)
                if kept.operands[1] is not kept:
                    least = np.minimum(least, wrap(graph.current().result(kept, loop)))
            return least

        with graph.current().revisit(function):
            graph.append(op.RETURN, returned(visit(function, wrap(never))).node)
        return function

    def heights(self, store: Callable[[list[Node]], None], dtype: Any) -> Region:
        """The function that tells each located switch's side, and how far it is from its edge."""
        function, new = copied(self.slope, harmless=True, flat=True)
        with graph.current().revisit(function):
            heights = ((node, height_of(node, [*map(new, node.operands)], dtype)) for node in self.located)
            store([self._in_branch(node, new, height).node for node, height in heights])
        return function

    @property
    def jumps(self) -> list[Node]:
        """The switches at which a solve stops and the slope may jump, and the kinks that those or an == depend on."""
        divided = graph.reaching(filter(None, map(_divisor, self._poles)))
        own = {x for x in self._stops if (x.operation not in _KINKS or x in divided) and x.detail != op.SEAMLESS}
        found = graph.reaching([*own, *filter(is_equality, self._nodes)]) if self._stops else own
        return [x for x in self._switching if x in found]

    def causes(self, nodes: Sequence[Node]) -> list[Node]:
        """The other switches whose jump may carry one of these across."""
        behind = graph.reaching(x for node in nodes for x in node.operands)
        return [
            x
            for x in self._switching
            if x in behind
            if x in self._stops or (x.operation not in _KINKS and x in self._deciding and x.detail != op.SEAMLESS)
        ]

    @property
    def _poles(self) -> list[Node]:
        """The nodes that may have a pole, of which a jump can be made, as in x / abs(x) or arctan(1 / x)."""
        return [x for x in self._nodes if _divisor(x) in self._motion]

    def unstopped(self, *, in_time: bool = False) -> list[Node]:
        """The nodes at which the slope might jump inside a step, or all but jump; or those that depend on time alone."""
        saturating = (x for x in self._nodes if x.operation in _SATURATING and x in self._motion)
        nodes = [*(x for x in self._switching if x not in self._stops), *self._poles, *saturating]
        return [x for x in nodes if not in_time or self._fastest(x.operands) < Motion.WITH_STATE]

    def _in_branch(self, node: Node, new: Callable[[Node], Node], value: Any) -> Any:
        """Infinity where the sample does not reach the node."""
        return np.where(wrap(new(self._masks[node])), value, np.inf) if node in self._masks else value

    def holding(self, side_of: Callable[[int], Node]) -> tuple[Region, Callable[[Node], Node]]:
        """The slope, with each switch on the side that it is told, as `copied` returns it.

        That takes a branch beyond its condition. So nothing is held where that could raise, or keep a loop from ending.
        """
        located = {node: k for k, node in enumerate(self.located)}
        free: dict[Node, int] = {node: 1 for node, motion in self._motion.items() if motion > Motion.LINEAR}

        def follows(node: Node) -> bool:
            return not (node in located and node.operation in _ORDERINGS) and any(x in free for x in node.operands)

        _spread(self._nodes, free, follows)
        may_hold = not any(node.operation in _MAY_RAISE and node in free for node in self._nodes)

        def hold(node: Node, operands: Sequence[Node]) -> Node | None:
            if not may_hold or node not in located:
                return None
            side = wrap(side_of(located[node]))
            held = _held(node, operands, side)
            if node in self._sharp and (choice := as_choice(node, operands)):
                held = np.where(side == 0, held, np.where(side > 0, *choice[1:]))
            return held.node  # type: ignore[no-any-return]

        return copied(self.slope, hold)


def _divisor(node: Node) -> Node | None:
    """The operand at whose zeros it may have a pole."""
    if node.operation is op.DIVIDE:
        return node.operands[1]
    is_power = node.operation is op.FUNCTIONS["pow"] and not (node.operands[1].value or -1) > 0
    return node.operands[0] if is_power or node.operation is op.FUNCTIONS["tan"] else None


def _is_extreme(node: Node) -> bool:
    """Whether it chooses between the operands of its own comparison, as Python's min and max do."""
    return node.operation is op.WHERE and set(node.operands[0].operands) == set(node.operands[1:])


def _deciding(nodes: Sequence[Node]) -> set[Node]:
    """The operands that are used for more than such a choice."""
    return {operand for node in nodes if not _is_extreme(node) for operand in node.operands}


def _wait(edge: Edge, rate: Any, doubt: Any) -> Any:
    """Where rounding leaves the side in `doubt` for some time, one step ends before that time and the next after it."""
    gap, period = edge
    if period is None:
        ahead = -gap / rate
    else:
        rest = np.fmod(abs(gap), period)
        left = np.where((gap * rate < 0) & (rest > 0), rest, period - rest)
        behind = (period - left) / abs(rate)
        ahead = np.where(behind < doubt, -behind, left / abs(rate))
    wait = np.where(ahead > 2 * doubt, ahead - doubt, ahead + 2 * doubt)
    return np.where(wait > doubt, wait, np.inf)


def height_of(node: Node, operands: Sequence[Node], dtype: Any) -> Any:
    gap, period = edge_of(node, operands)
    size, is_positive = abs(gap), ~np.signbit(gap)
    if node.operation in _ORDERINGS:
        is_positive = wrap(graph.node(node.operation, *operands, dtype=BOOL))
    elif period is not None:
        rest = np.fmod(size, period)
        size, is_positive = np.minimum(rest, period - rest), is_positive ^ (np.fmod(size, 2 * period) >= period)
    size = np.maximum(size.astype(dtype), np.finfo(dtype).tiny)
    return np.where(np.isnan(size), np.inf, np.where(is_positive, size, -size))


def _held(node: Node, operands: Sequence[Node], side: Any) -> Any:
    """The operation's value on this side of its edge. A side of 0 leaves it free."""

    def at(*values: Any) -> Any:
        return wrap(graph.node(node.operation, *(x.node for x in values), dtype=node.dtype))

    first, *others = map(wrap, operands)
    free = at(first, *others)
    if node.operation in _ORDERINGS:
        return np.where(side == 0, free, side > 0)
    if node.operation is _COPYSIGN:
        return np.where(side == 0, free, at(first, side.astype(node.dtype)))
    gap, period = edge_of(node, operands)
    if node.operation is _ANGLE:
        is_astray = (side * free < 0) & (abs(free) > 0.75 * np.pi)
        return np.where(is_astray, free - np.copysign(2 * np.pi, free), free)
    if period is None:
        return free

    # A stair's side tells odd from even. So a value that has gone astray belongs to the nearer of the next two.
    rest, astray = np.fmod(abs(gap), period), side * height_of(node, operands, side.dtype) < 0
    to_middle = period / 2 - rest + np.where(astray, np.where(rest < period / 2, -period, period).astype(gap.dtype), 0)
    shift = to_middle * np.copysign(1, gap)
    if node.operation is _FMOD:
        return np.where(astray, at(first + shift, *others) - shift, free)
    return np.where((side == 0) | ~np.isfinite(shift), free, at(first + shift))
