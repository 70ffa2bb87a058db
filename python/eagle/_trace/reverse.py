"""Reverse differentiation, as a pass that adds the adjoints of some nodes behind them.

An adjoint comes with the mask of the samples for which it counts. For the others it may be garbage, as on the side of
an np.where that they did not take, so no NaN from there reaches a result.
"""

import functools
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from . import graph
from . import operations as op
from .copying import inlined
from .derivatives import entries, may_be_infinite, slopes_of, spread, term
from .graph import Node, Region
from .hoisting import hoist_from_loops
from .operations import BOOL, COUNT, UINT
from .values import Number, wrap

Mask = Node | None  # None for all samples

# A GPU gives each thread a kilobyte of local memory whether it is used or not.
_TAPE_BYTES = 960
_FEWEST_SLOTS, _MOST_SLOTS = 16, 48

# Several light passes count as one, which spares traffic to the tape. The first is in additions.
LIGHT_PASS, _LIGHT_TOGETHER = 64, 4


class AdjointMemory:
    """Takes the adjoints of the entries of tables and rows, and gives those of what goes into rows and tallies."""

    moving: Collection[str] = ()  # the columns whose entries have adjoints
    weighted: Collection[str] = ()  # and those for which `take` gives any

    def add(self, column: str, index: Node, component: int, adjoint: Node, mask: Mask) -> None:
        raise NotImplementedError

    def take(self, effect: Node) -> Node:
        raise NotImplementedError


class Reverse:
    """One sweep. `counts` has the number of passes of the loops for which that is known beforehand."""

    def __init__(self, memory: AdjointMemory, counts: Mapping[Node, Node] | None = None) -> None:
        self._memory, self._counts = memory, dict(counts or {})
        self._halves: dict[
            Mask, tuple[Node, Mask, Node]
        ] = {}  # a mask's other half, both together, and what splits them
        self._has_edges = False  # whether an adjoint may be infinite where all values are finite
        self._terms: dict[Node, list[tuple[Node, Mask]]] = {}

    def seed(self, node: Node, adjoint: Node, mask: Mask = None) -> None:
        if node.scope and (mask is None or mask.scope or mask.value):
            self._terms.setdefault(node, []).append((adjoint, mask if mask and mask.scope else None))

    def sweep(self, region: Region, nodes: Sequence[Node], variables: Iterable[Node]) -> None:
        """Through these nodes of the region, as far as they follow from the variables."""
        flat = Region(None, None, nodes=list(nodes)).flat()
        self._entries = {node: entry for node, entry in entries(flat).items() if entry[0] in self._memory.moving}
        self._variables = set(variables)
        self._moving = spread(flat, dict.fromkeys([*self._variables, *self._entries], frozenset([0]))).keys()
        self._has_edges |= any(node in self._moving and _has_edge(node) for node in flat)
        self._visit(region, nodes, None)

    def adjoint(self, variable: Node) -> Node:
        """For all samples."""
        if variable not in self._terms:
            return graph.constant(0, variable.dtype)
        return _materialised(*self._sum(variable))

    def _sum(self, node: Node) -> tuple[Node, Mask]:
        sums: dict[Mask, Node] = {}

        def add(adjoint: Node, mask: Mask) -> None:
            sums[mask] = graph.node(op.ADD, sums[mask], adjoint) if mask in sums else adjoint

        for adjoint, mask in self._terms[node]:
            add(adjoint, mask)
        while first := next((x for x in sums if x in self._halves and self._halves[x][0] in sums), None):
            second, whole, which = self._halves[first]
            add(graph.where(which, sums.pop(first), sums.pop(second)), whole)
        if len(sums) == 1:
            return next((adjoint, mask) for mask, adjoint in sums.items())
        parts = (_materialised(adjoint, mask) for mask, adjoint in sums.items())
        return functools.reduce(functools.partial(graph.node, op.ADD), parts), _union(sums)

    def _is_weighted(self, node: Node) -> bool:
        return node.operation in (op.DEPOSIT, op.SET_ENTRY) and node.operands[0].detail in self._memory.weighted

    def _visit(self, region: Region, nodes: Sequence[Node], reached: Mask) -> None:
        traced = graph.current()
        for node in reversed(nodes):
            if node.operation is op.LOOP:
                self._loop(region, node)
            elif node.body:
                around = traced.region
                traced.narrow(node.operands[0])
                self._visit(node.body, list(node.body.nodes), node.operands[0])
                traced.leave_to(around)
            elif self._is_weighted(node):
                self.seed(node.operands[2], self._memory.take(node), node.operands[3])
            elif node in self._terms and node in self._moving and node not in self._variables:
                adjoint, mask = self._sum(node)
                self._pass_on(node, adjoint, mask or reached)

    def _pass_on(self, node: Node, adjoint: Node, mask: Mask) -> None:
        if node in self._entries:
            self._memory.add(*self._entries[node], adjoint, mask)
        elif node.operation is op.RESULT:
            self.seed(node.operands[0], adjoint, mask)
        elif node.operation is op.WHERE:
            which, a, b = node.operands
            first, second = graph.both(mask, which), graph.both(mask, graph.negation(which))
            if mask not in (first, second):
                self._halves[first] = second, mask, which
            self.seed(a, adjoint, first)
            self.seed(b, adjoint, second)
        else:
            for operand, slope in slopes_of(node):
                if operand in self._moving:
                    own = term(slope, wrap(adjoint), may_be_infinite(node))
                    if self._has_edges and isinstance(slope, Number) and slope.node.scope:
                        own = np.where(wrap(slope.node) == 0, 0, own)
                    self.seed(operand, own.node_as(operand.dtype), mask)

    def _loop(self, region: Region, loop: Node) -> None:
        """Adds a loop that goes back through its passes."""
        assert loop.body
        inside = [*loop.body.variables, *loop.body.flat()]
        variables = [node for node in loop.body.variables if node in self._moving]
        ends = {node: self._sum(node) for node in variables if node in self._terms}
        weighted = [node for node in inside if self._is_weighted(node)]
        if not ends and not weighted:
            return
        own = set(inside)
        used = (x for node in inside for x in node.operands[node in variables :])
        outer = [node for node in dict.fromkeys(used) if node in self._moving and node not in own]
        need = None if weighted else _union(mask for _, mask in ends.values())
        count = _materialised(self._counts.get(loop) or self._count(region, loop), need)
        starts = [_materialised(*ends[x]) if x in ends else graph.constant(0, x.dtype) for x in variables]
        starts += [graph.constant(0, node.dtype) for node in outer]

        passes = _Passes(region, loop, count, [*(node for node in inside if node in self._moving), *weighted])
        traced = graph.current()
        traced.open_loop(passes.rewinder.ask("goesBack"))
        adjoints = [graph.variable(start) for start in starts]
        before = passes.state_before_last()
        first = len(traced.region.nodes)
        after = passes.repeat(before, "last")
        hoist_from_loops(latest := Region(None, None, nodes=traced.region.nodes[first:]))
        traced.region.nodes[first:] = latest.nodes

        inner = Reverse(self._memory)
        inner._has_edges = self._has_edges
        for node, adjoint in zip([*(after[x] for x in variables), *outer], adjoints, strict=True):
            inner.seed(node, adjoint)
        inputs = [*(before[x] for x in variables), *outer]
        inner.sweep(traced.region, latest.nodes, inputs)
        for adjoint, node in zip(adjoints, inputs, strict=True):
            adjoint.operands += (inner.adjoint(node),)
        result = traced.close_loop(passes.rewinder.ask("retreat", passes.tape))
        for node, adjoint in zip([*(x.operands[0] for x in variables), *outer], adjoints, strict=True):
            self.seed(node, result(adjoint), need)

    def _count(self, region: Region, loop: Node) -> Node:
        """Makes a loop count each sample's passes."""
        assert loop.body
        with graph.current().revisit(loop.body):
            passes = graph.variable(graph.constant(0, COUNT))
            passes.operands += (graph.node(op.INTEGER["add"], passes, graph.convert(loop.operands[0], COUNT)),)
        region.nodes.insert(region.nodes.index(loop) + 1, count := Node(op.RESULT, (passes, loop), COUNT, loop.scope))
        return count


_EDGES = {op.FUNCTIONS[name] for name in ("sqrt", "cbrt", "pow", "arcsin", "arccos", "arccosh")}


def _has_edge(node: Node) -> bool:
    """Whether its slope is infinite at the end of its domain. A length has no derivative at zero anyway."""
    if node.operation not in _EDGES or (node.operation is op.FUNCTIONS["pow"] and (node.operands[1].value or 0) >= 1):
        return False
    sums = (op.ADD, op.FUSED[1, 1])
    parts = graph.reaching(
        node.operands[:1], lambda x: x.operands[2 * (x.operation is not op.ADD) :] if x.operation in sums else ()
    )
    products = (x for x in parts if x.scope and x.operation is not op.ADD)
    return not all(x.operation in (op.MULTIPLY, sums[1]) and x.operands[0] is x.operands[1] for x in products)


def _materialised(value: Node, mask: Mask) -> Node:
    return graph.where(mask, value, graph.constant(0, value.dtype)) if mask else value


def _union(masks: Iterable[Mask]) -> Mask:
    return functools.reduce(lambda a, b: a and b and graph.either(a, b), masks)


class _Rewinder:
    """The class of that name in eagle/gradient/detail/Tape.h."""

    def __init__(self, passes: Node, slots: int) -> None:
        self.node = graph.append(op.calling(f"eagle::detail::Rewinder<{slots}>", 1), passes, dtype=COUNT)

    def ask(self, method: str, *operands: Node, dtype: object = BOOL) -> Node:
        return graph.append(op.method(method, len(operands)), self.node, *operands, dtype=dtype)


class _Passes:
    """Repeats a loop's passes from a tape. Their state has the variables that `wanted` needs, and each random stream."""

    def __init__(self, region: Region, loop: Node, count: Node, wanted: Sequence[Node]) -> None:
        assert loop.body
        self._body, self._going, self._count = loop.body, loop.operands[0], count
        inside = loop.body.flat()
        draws = [node for node in inside if node.operation.draws]
        own = {*inside, *loop.body.variables} - {self._going}
        around = {inner: node for node in inside if node.body for inner in node.body.nodes + node.body.variables}
        needed = graph.reaching(
            [*wanted, *draws], lambda x: (*x.operands, *([around[x]] if x in around else ())) if x in own else ()
        )
        self._variables = [node for node in loop.body.variables if node in needed and node is not self._going]
        places = self._places = [
            Node(op.STREAM_PLACE, (stream,), UINT, loop.scope, word)
            for stream in dict.fromkeys(draw.operands[0] for draw in draws)
            for word in range(4 if graph.current().generator_of(stream.detail) == "xoshiro" else 1)
        ]
        region.nodes[region.nodes.index(loop) : region.nodes.index(loop)] = places

        is_light = sum(node.operation.cost for node in inside if node in needed) <= LIGHT_PASS
        self._together = _LIGHT_TOGETHER if is_light else 1
        self._may_overrun = not any(node.operation is op.LOOP for node in inside)  # which might then not end
        self._keys = [*self._variables, *places]
        starts = [*(node.operands[0] for node in self._variables), *places]
        self._dtypes = [start.dtype for start in starts]
        slots = min(max(_TAPE_BYTES // (4 + sum(x.itemsize for x in self._dtypes)), _FEWEST_SLOTS), _MOST_SLOTS)
        groups = (wrap(count).astype(UINT) + (self._together - 1)) // self._together
        self.rewinder = _Rewinder(groups.node_as(COUNT), slots)
        start_tape = op.calling(f"eagle::detail::startTape<{slots}>", len(starts), "np::variable({model}, #)")
        self.tape = graph.append(start_tape, *starts, dtype=COUNT)

    def state_before_last(self) -> dict[Node, Node]:
        traced, ask = graph.current(), self.rewinder.ask
        kept = [ask(f"template latest<{k}>", self.tape, dtype=dtype) for k, dtype in enumerate(self._dtypes)]
        traced.open_loop(ask("resume", self.tape))
        state = {key: graph.variable(start) for key, start in zip(self._keys, kept, strict=True)}
        after = self.repeat(state, "place")
        for key, variable in state.items():
            variable.operands += (after[key],)
        result = traced.close_loop(ask("advance", self.tape, *after.values()))
        return {key: graph.append(op.COPY, result(variable)) for key, variable in state.items()}

    def repeat(self, state: Mapping[Node, Node], place: str) -> dict[Node, Node]:
        """The state after the passes at the rewinder's `place`."""
        first = wrap(self.rewinder.ask(place, dtype=COUNT)) * self._together
        for word in self._places:
            graph.append(op.SEEK, *word.operands, state[word], detail=word.detail)
        known = {node: graph.whatever(node.dtype) for node in self._body.variables}
        known |= {node: state[node] for node in self._variables}

        def outside(node: Node) -> Node:
            return known.get(node, node)

        for k in range(self._together):
            is_free = place == "place" and self._may_overrun  # since no state beyond a sample's last pass is used
            known[self._going] = graph.constant(True, BOOL) if is_free else (first + k < wrap(self._count)).node
            with graph.current().revisit(graph.current().region):  # so that it shares no node with other work
                new = inlined(self._body.nodes, outside)
            known |= {node: new(node.operands[1]) for node in self._variables}
        known |= {word: graph.append(op.STREAM_PLACE, *word.operands, detail=word.detail) for word in self._places}
        return {key: known[key] for key in self._keys}
