"""Makes the programs that follow a solve's trail with derivatives: forwards in one direction, or backwards.

Each step of such a kernel takes one leg. The solver has fitted its steps to the solution alone, which may be at rest
while its derivatives are not. So a leg whose derivative has too large an error is taken in shorter parts.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _core
from .._status import Status
from . import graph
from . import operations as op
from .buffers import with_buffers
from .columns import Columns
from .derivatives import Memory, Tangents, push_forward
from .graph import Node, Region
from .hoisting import hoist_from_loops
from .kernel_derivatives import Directions, Gradients, finished, row, store, sum_of_reads
from .operations import COUNT, DOUBLE, INT
from .original import change_of
from .reverse import AdjointMemory, Reverse
from .signature import Argument, Traced
from .steppers import State, largest
from .trail import SPAN, Leg, OriginalSystem, Row
from .values import wrap

# The columns: of each sample its first row and its number of rows; the derivatives that it carries, and those of its
# outputs; what it remembers between steps; the relative and the absolute tolerance; and the direction.
FIRST, LENGTH, CARRIED, LAG, SAVED = " first", " length", " carried", " lag", " saved"
PROGRESS, TOLERANCES, DIRECTION = " progress", " tolerances", " direction"
START = (0.0, 0.0, np.inf, 0.0)  # of PROGRESS: the legs that are done, how much of the next is, the stride and the peak

_SLACK = 4  # in tolerances, so that a leg which the solver has accepted is seldom cut up
_FLOOR = 1e-3  # the share of the largest derivative so far below which one counts as small


def _reads(columns: Columns, name: str, argument: Argument) -> State:
    return [*map(wrap, columns.add(name, argument).own_reads())]


def _if_finite(x: Any, value: Any) -> Any:
    return np.where(np.isfinite(x), value, 0)


class _Walk:
    """What both directions share: the part of a leg that this step tries, and the choice of the next."""

    def __init__(self, original: OriginalSystem, columns: Columns, moving: Collection[str], backwards: bool) -> None:
        self._original, self._columns = original, columns
        state = original.arguments["y"]
        self.carried = _reads(columns, CARRIED, state) + _reads(columns, LAG, replace(state, components=0))
        first, self._legs = (_reads(columns, name, Argument("input", COUNT))[0] for name in (FIRST, LENGTH))
        self._done, self._covered, self._stride, self._peak = _reads(columns, PROGRESS, Argument("local", DOUBLE, 4))
        rtol, self.atol = _reads(columns, TOLERANCES, Argument("parameter", DOUBLE, 2))
        self.rtol = _SLACK * np.maximum(rtol, 64 * float(np.finfo(state.dtype).eps))
        if original.system.method == "DormandPrince853":  # whose estimate is of a lower order than the method's error
            self.rtol **= 0.75
        self.is_first = (self._done == 0) & (self._covered == 0)

        index = first + (self._legs - 1 - self._done if backwards else self._done)
        self.row = Row(original, columns, index, self._done < self._legs, moving)
        rest = abs(self.row.length) - self._covered
        self._finishes = ~self.row.advances | (rest <= 1.05 * self._stride)
        self._size = np.where(self._finishes, np.maximum(rest, 0), self._stride)
        offset = np.where(self._finishes, 0, rest - self._size) if backwards else self._covered
        self._offset = np.where(self.row.advances, np.copysign(offset, self.row.length), 0)
        self.saves = self.row.is_a(Leg.SAVE) & (self._covered == 0 if backwards else self._finishes)

    def try_part(self) -> None:
        """Traces the `outputs` as a function of the `inputs`. Each is a state and its lag."""
        y = self.row.state_after(self._offset) if self._original.system.is_adaptive else self.row.y
        self.inputs = [graph.append(op.COPY, x.node) for x in (*y, wrap(graph.constant(0, y[0].dtype)))]
        *y, lag = map(wrap, self.inputs)
        self.outcome = self.row.follow(y, lag, self._offset, np.copysign(self._size, self.row.length))
        self.outputs = [x.node for x in (*self.outcome.y, self.outcome.lag)]

    def saved_at(self, count: int, *, written: bool) -> tuple[Node, list[Node]]:
        """The row of the outputs' derivatives, and the places in it of this leg's output."""
        seen, dtype = self.outcome.seen, self.inputs[0].dtype
        handle = row(self._columns, SAVED, dtype, count * len(seen), written=written)
        return handle, [(self.row.which * len(seen) + c).node for c in range(len(seen))]

    def surviving(self, errors: State, body: Region) -> State:
        """What earlier steps leave of the errors of adjoints.

        That of a stiff component is large, but they damp it. And a component that is small, though the solver has
        followed it, changes only by as little.
        """
        if (damped := self.outcome.step.damped) is None:
            return errors
        first, reverse = len(body.nodes), Reverse(AdjointMemory())
        inputs = [graph.append(op.COPY, x.node) for x in errors]
        for x, error in zip(damped([*map(wrap, inputs)]), errors, strict=True):
            reverse.seed(x.node, error.node)
        reverse.sweep(body, body.nodes[first:], inputs)
        is_damped = ~self._finishes | (self.row.follows_advance & (self._done + 1 < self._legs))
        most = largest(sizes := [abs(x) for x in self.row.y])
        shares = (np.where(size > self.atol, size / most, 1) for size in sizes)
        left = (share * wrap(reverse.adjoint(x)) for share, x in zip(shares, inputs, strict=True))
        return [np.where(is_damped, x, error) for x, error in zip(left, errors, strict=True)]

    def ratio_of(self, errors: State, before: State, after: State) -> Any:
        """The largest error over its tolerance. A derivative that is already lost has no say."""
        sizes = [np.maximum(abs(a), abs(b)) for a, b in zip(before, after, strict=True)]
        self.scale = largest([self._peak, *(_if_finite(x, x) for x in sizes)])
        floor = _FLOOR * self.scale + 1e-300
        ratios = (_if_finite(x, abs(e) / (size + floor)) for x, e, size in zip(before, errors, sizes, strict=True))
        return largest(list(ratios)) / self.rtol

    def judge(self, ratio: Any) -> Any:
        """Returns where this part is kept, and stores the progress."""
        least = np.maximum(2.0**-30 * abs(self.row.length), 2.0**-46 * abs(self.row.start))
        is_kept, stride, peak = wrap(graph.constant(True, op.BOOL)), self._stride, self._peak
        if ratio is not None:
            is_kept = ~self.row.advances | (ratio <= 1) | (self._size <= 2 * least)
            power = -1 / _core.methods[self._original.system.method]["order"]
            factor = np.where(ratio < np.inf, np.minimum(np.maximum(0.85 * ratio**power, 0.1), 8), 0.1)
            wanted = np.maximum(factor * self._size, least)
            wanted = np.where(is_kept & self._finishes, np.maximum(wanted, 2 * stride), wanted)
            stride = np.where(self.row.advances, wanted, stride)
            peak = np.where(is_kept & self.row.advances, self.scale, peak)
        is_done = is_kept & self._finishes
        done = self._done + is_done
        covered = np.where(is_done, 0, np.where(is_kept, self._covered + self._size, self._covered))
        progress: State = [done, covered, stride, peak]
        store(self._columns[PROGRESS], (x.node for x in progress))
        self._ends = done >= self._legs
        return is_kept

    def end(self, carried: State) -> None:
        store(self._columns[CARRIED], (x.node for x in carried[:-1]))
        store(self._columns[LAG], [carried[-1].node])
        running, done, failed = (graph.constant(x, INT) for x in (Status.RUNNING, Status.DONE, Status.NON_FINITE))
        status = graph.where(self.outcome.fails.node, failed, graph.where(self._ends.node, done, running))
        graph.append(op.RETURN_STATUS, status)


class _OneDirection(Memory):
    def __init__(self, original: OriginalSystem, directions: Directions, direction: Any) -> None:
        self._original, self._directions, self._direction = original, directions, direction

    def directions(self, column: str, component: int) -> list[int]:
        return [0] * (column in self._directions)

    def read(self, column: str, index: Node, component: int) -> Tangents:
        first, length = self._directions[column]
        is_moved = self._direction == first + component * length + wrap(index).astype(INT)
        return {0: is_moved.node_as(self._original.arguments[column].dtype)}


def _numbers(original: OriginalSystem, names: Collection[str]) -> list[str]:
    """The variables that the legs read as numbers."""
    return [name for name in names if name not in ("y", SPAN[0]) and not original.is_in_memory(name)]


@with_buffers
def along_trail(original: OriginalSystem, directions: Directions, outputs: int, end: Argument) -> Traced:
    """Leaves the derivatives of the last state and of its time, and of each of so many outputs. `end` is that of the span."""
    with original.deriving() as (columns, body):
        columns.add(SPAN[1], end)
        direction = _reads(columns, DIRECTION, Argument("parameter", INT))[0]
        seeds = {
            read: {0: (direction == directions[name][0] + k).node_as(read.dtype)}
            for name in _numbers(original, directions)
            for k, read in original.real_reads(columns[name])
        }
        walk = _Walk(original, columns, directions, backwards=False)
        own = [directions["y"][0] + k if "y" in directions else -1 for k in range(len(walk.carried) - 1)]
        own.append(directions.get(SPAN[0], (-1, 0))[0])
        starts = [
            np.where(walk.is_first, (direction == k).astype(x.dtype), x) for k, x in zip(own, walk.carried, strict=True)
        ]
        walk.try_part()
        seeds |= {node: {0: start.node} for node, start in zip(walk.inputs, starts, strict=True)}
        tangents = push_forward(body, 0, seeds, _OneDirection(original, directions, direction))

        def changes(nodes: Sequence[Node]) -> State:
            return [wrap(tangents.get(node, {}).get(0) or graph.constant(0, node.dtype)) for node in nodes]

        ends, error = changes(walk.outputs), walk.outcome.step.error
        is_kept = walk.judge(error and walk.ratio_of(changes([x.node for x in error]), starts[:-1], ends[:-1]))
        if outputs:
            saved, places = walk.saved_at(outputs, written=True)
            for place, change in zip(places, changes([x.node for x in walk.outcome.seen]), strict=True):
                graph.append(op.SET_ENTRY, saved, place, change.node, (is_kept & walk.saves).node)
        walk.end([np.where(is_kept, end, start) for end, start in zip(ends, starts, strict=True)])
        return finished(body, columns, original, False)


@with_buffers
def back_along_trail(original: OriginalSystem, wrt: Sequence[str], outputs: int, end: Argument) -> Traced:
    """Turns the cotangents of the last state and of its time into those of the first. Each sample has its own gradient
    of a shared number."""
    with original.deriving() as (columns, body):
        columns.add(SPAN[1], end)
        walk = _Walk(original, columns, wrt, backwards=True)
        walk.try_part()
        hoist_from_loops(body)
        nodes, slots = list(body.nodes), [columns[name] for name in _numbers(original, wrt)]
        variables = [*walk.inputs, *(read for slot in slots for _, read in original.real_reads(slot))]
        weights = [wrap(graph.constant(0, x.dtype)) for x in walk.outcome.seen]
        if outputs:
            saved, places = walk.saved_at(outputs, written=False)
            weights = [wrap(graph.append(op.PEEK, saved, place)) for place in places]

        def sweep(memory: AdjointMemory, *seeds: tuple[Sequence[Node], State, Any]) -> tuple[State, list[State]]:
            """The adjoints of the inputs, and of each slot. A seed has nodes, their adjoints, and where those count."""
            reverse = Reverse(memory)
            for ends, adjoints, mask in seeds:
                for node, adjoint in zip(ends, adjoints, strict=False):
                    reverse.seed(node, adjoint.node, mask.node)
            reverse.sweep(body, nodes, variables)
            return [wrap(reverse.adjoint(x)) for x in walk.inputs], [
                sum_of_reads(original, slot, reverse) for slot in slots
            ]

        # What an output adds to the adjoint of the state must be within the tolerance too.
        arriving = walk.carried[:-1]
        if outputs and original.system.is_adaptive:
            own = Reverse(AdjointMemory())
            for x, weight in zip(walk.outcome.seen, weights, strict=True):
                own.seed(x.node, weight.node, walk.saves.node)
            own.sweep(body, nodes, stepped := [x.node for x in walk.outcome.step.y])
            arriving = [x + wrap(own.adjoint(node)) for x, node in zip(arriving, stepped, strict=True)]

        sums = [
            _reads(columns, change_of(slot.name), Argument("input", DOUBLE, slot.argument.components)) for slot in slots
        ]
        ratio = None
        if error := walk.outcome.step.error:
            errors, own_errors = sweep(AdjointMemory(), ([x.node for x in error], arriving, walk.row.advances))
            ratio = walk.ratio_of(walk.surviving(errors[:-1], body), arriving, arriving)
            harmless = walk.scale * (walk.atol + walk.rtol * largest([abs(x) for x in walk.row.y]))
            for slot, totals, each in zip(slots, sums, own_errors, strict=True):
                dtype = DOUBLE if slot.argument.weak else slot.argument.dtype
                for k, (total, e) in enumerate(zip(totals, each, strict=True)):
                    size = abs(wrap(slot.read(k, dtype)))
                    share = abs(e) / (walk.rtol * abs(total) + harmless / np.where(size > 0, size, 1) + 1e-300)
                    ratio = np.maximum(ratio, _if_finite(share, share))
        is_kept = walk.judge(ratio)

        seen = [x.node for x in walk.outcome.seen] * bool(outputs)
        ends, terms = sweep(
            Gradients(original, columns, wrt),
            (walk.outputs, walk.carried, is_kept),
            (seen, weights, is_kept & walk.saves),
        )
        for slot, totals, each in zip(slots, sums, terms, strict=True):
            store(columns[change_of(slot.name)], ((total + x).node for total, x in zip(totals, each, strict=True)))
        walk.end([np.where(is_kept, end, start) for end, start in zip(ends, walk.carried, strict=True)])
        return finished(body, columns, original, False)
