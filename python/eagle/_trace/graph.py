"""The record of a trace: typed operations in the order that they were asked for, in regions, with equal ones shared."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import operations as op
from .errors import refuse
from .operations import BOOL, DOUBLE, SINGLE, Operation
from .signature import DType


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """One number of one sample, or with no dtype a statement."""

    operation: Operation
    operands: tuple["Node", ...]
    dtype: Any
    scope: "Region | None"  # the function or loop outside which it has no value; None for a constant
    detail: Any = None
    value: Any = None  # a constant's
    body: "Region | None" = None  # a branch's or a loop's

    @property
    def key(self) -> tuple[Any, ...]:
        return self.operation, self.operands, self.dtype, self.detail


@dataclass(eq=False, repr=False)
class Region:
    """A function, a loop's pass, or the part of one of them that only some samples need.

    The values of the last kind outlive it. They are garbage for the other samples, so only a `where` may use them.
    """

    parent: "Region | None"
    mask: Node | None  # the samples that get here; None for all
    scope: "Region" = field(init=False)
    nodes: list[Node] = field(default_factory=list)
    variables: list[Node] = field(default_factory=list)  # a loop's
    keys: list[tuple[Any, ...]] = field(default_factory=list)  # of the nodes that may be shared while it is open
    is_open: bool = True

    def __post_init__(self) -> None:
        self.scope = self

    def flat(self, *, loops: bool = True) -> list[Node]:
        """Its nodes and those of its regions, in order. A region's own node comes before its contents."""
        found: list[Node] = []
        waiting = [iter(self.nodes)]
        while waiting:
            for each in waiting[-1]:
                found.append(each)
                if each.body and (loops or each.operation is op.WHEN):
                    waiting.append(iter(each.body.variables + each.body.nodes))
                    break
            else:
                waiting.pop()
        return found


def reaching(ends: Iterable[Node], sources: Callable[[Node], Iterable[Node]] = lambda node: node.operands) -> set[Node]:
    """These nodes, their sources, the sources of those, and so on."""
    found: set[Node] = set()
    waiting = list(ends)
    while waiting:
        if (each := waiting.pop()) not in found:
            found.add(each)
            waiting += sources(each)
    return found


class Graph:
    """A trace in the making. Its outermost region holds the functions, and the columns belong to it."""

    check_for: Callable[[str], Node]  # the column that raises a message
    generator_of: Callable[[str], str]  # that of a random column

    def __init__(self) -> None:
        self.root = self.region = Region(None, None)
        self.shared: dict[tuple[Any, ...], Node] = {}
        self.constants: dict[tuple[DType, str], Node] = {}
        self.made = 0

    def enter(self, mask: Node | None) -> Region:
        """Opens a function or a loop's pass."""
        self.region = Region(self.region, mask)
        return self.region

    def narrow(self, mask: Node) -> None:
        """Opens a region for the samples of the mask, which are among the current ones."""
        when, scope = append(op.WHEN, mask), self.region.scope
        when.body = self.enter(mask)
        when.body.scope = scope

    def open_loop(self, entry: Node) -> Node:
        """Opens a pass. Its mask is a variable, which holds for the samples that still repeat it."""
        body = self.enter(None)
        body.mask = variable(entry)
        return body.mask

    def close_loop(self, goes_on: Node) -> Callable[[Node], Node]:
        """The result gives a variable's value after the loop."""
        body = self.region
        assert body.mask and body.parent
        body.mask.operands += (goes_on,)
        self.leave_to(body.parent)
        loop = Node(op.LOOP, (body.mask,), None, self.region.scope, body=body)
        self.region.nodes.append(loop)
        return lambda each: each.operands[0] if each.operands[1] is each else self.result(each, loop)

    def result(self, of: Node, loop: Node) -> Node:
        self.region.nodes.append(Node(op.RESULT, (of, loop), of.dtype, self.region.scope))
        return self.region.nodes[-1]

    def leave_to(self, region: Region) -> None:
        while self.region is not region:
            self._unshare(self.region, 0)
            self.region.is_open = False
            assert self.region.parent
            self.region = self.region.parent

    def place(self, new: Node) -> None:
        """Puts a node at the end of the current region, for later ones to share."""
        self.region.nodes.append(new)
        key = new.key
        if key not in self.shared:
            self.shared[key] = new
            self.region.keys.append(key)

    def mark(self) -> Callable[[], None]:
        """The result forgets all that has been added since."""
        region, nodes, keys = self.region, len(self.region.nodes), len(self.region.keys)

        def forget() -> None:
            self.leave_to(region)
            self._unshare(region, keys)
            del region.nodes[nodes:]

        return forget

    @contextmanager
    def revisit(self, region: Region) -> Iterator[None]:
        """For a pass that adds nodes to a region that was closed."""
        outer, was_open, shared = self.region, region.is_open, self.shared
        keys, region.keys = region.keys, []
        self.region, region.is_open, self.shared = region, True, {}
        try:
            yield
        finally:
            self.region, region.is_open, self.shared, region.keys = outer, was_open, shared, keys

    def _unshare(self, region: Region, first: int) -> None:
        for key in region.keys[first:]:
            del self.shared[key]
        del region.keys[first:]


_current: ContextVar[Graph | None] = ContextVar("graph", default=None)


def current() -> Graph:
    return _current.get() or refuse(
        "a traced value, eagle.repeat_until and eagle.jacobian can be used only inside a kernel or an ODE's function."
    )


def region() -> Region | None:
    """None outside a trace."""
    graph = _current.get()
    return graph.region if graph else None


def mask() -> Node | None:
    """The samples that reach the line being traced; None for all."""
    graph = _current.get()
    return graph.region.mask if graph else None


def progress() -> int:
    """It grows with each node that is made."""
    graph = _current.get()
    return graph.made if graph else 0


@contextmanager
def building() -> Iterator[Graph]:
    graph = Graph()
    token = _current.set(graph)
    try:
        yield graph
    finally:
        graph.root.is_open = False
        _current.reset(token)


ENDED = (
    "this value was made in a loop's pass or in another trace, which has ended. "
    "Let a loop hand on its results in variables, lists or columns."
)


def _made(operation: Operation, operands: tuple[Node, ...], dtype: Any, detail: Any, graph: Graph) -> Node:
    for operand in operands:
        if operand.scope and not operand.scope.is_open:
            refuse(ENDED)
    graph.made += 1
    return Node(operation, operands, dtype, graph.region.scope, detail)


def _type(operation: Operation, operands: tuple[Node, ...]) -> Any:
    return operands[operation.result].dtype if isinstance(operation.result, int) else operation.result


def append(operation: Operation, *operands: Node, dtype: Any = None, detail: Any = None) -> Node:
    """A new node, which is never shared."""
    graph = current()
    new = _made(operation, operands, _type(operation, operands) if dtype is None else dtype, detail, graph)
    graph.region.nodes.append(new)
    return new


def node(operation: Operation, *operands: Node, dtype: Any = None, detail: Any = None) -> Node:
    """The node for an expression without effects."""
    if dtype is None:
        dtype = _type(operation, operands)
    graph = current()
    key = (operation, operands, dtype, detail)
    known = graph.shared.get(key)
    if known is None and operation.commutes:
        known = graph.shared.get((operation, operands[::-1], dtype, detail))
    if known is not None:
        return known
    if operation.exact and operands[0].scope is None and operands[-1].scope is None:
        with np.errstate(all="ignore"):
            return constant(operation.exact(*(operand.value for operand in operands)), dtype)
    new = graph.shared[key] = _made(operation, operands, dtype, detail, graph)
    graph.region.nodes.append(new)
    graph.region.keys.append(key)
    return new


def variable(start: Node) -> Node:
    """Of the loop that is open. Its next value is to be added to its operands."""
    body = current().region
    body.variables.append(Node(op.VARIABLE, (start,), start.dtype, body))
    return body.variables[-1]


def supported(dtype: Any) -> DType:
    checked: DType = np.dtype(dtype)
    if checked.kind not in "biu" and checked not in (SINGLE, DOUBLE):
        refuse(f"a kernel has no {checked}. It computes with bools, integers, float32 and float64.")
    return checked


def constant(number: Any, dtype: DType) -> Node:
    known, spelt = current().constants, (dtype, repr(number) if type(number) in (float, int, bool) else "")
    if spelt in known:
        return known[spelt]
    if isinstance(number, int) and dtype.kind in "iu" and not np.iinfo(dtype).min <= number <= np.iinfo(dtype).max:
        refuse(f"the Python integer {number} does not fit {dtype}. Widen the other operand with astype.")
    with np.errstate(all="ignore"):
        value = np.asarray(number).astype(dtype)[()]
    new = known.setdefault((dtype, "bits " + value.tobytes().hex()), Node(op.CONSTANT, (), dtype, None, value=value))
    if spelt[1]:
        known[spelt] = new
    return new


def whatever(dtype: DType) -> Node:
    """A constant for where any value will do."""
    zero = Node(op.CONSTANT, (), dtype, None, "whatever", dtype.type(0))
    return current().constants.setdefault((dtype, zero.detail), zero)


def convert(x: Node, dtype: DType) -> Node:
    if x.dtype == dtype:
        return x
    if x.scope is None and (x.dtype.kind != "f" or dtype.kind == "f"):
        return constant(x.value, dtype)
    return node(op.CONVERT, x, dtype=dtype)


def negation(x: Node) -> Node:
    if x.scope is None:
        return constant(not x.value, BOOL)
    return x.operands[0] if x.operation is op.NOT else node(op.NOT, x)


def both(a: Node | None, b: Node) -> Node:
    """As with a mask, None stands for true."""
    if a is None or a is b:
        return b
    if a.scope is None or b.scope is None:
        known, other = (a, b) if a.scope is None else (b, a)
        return other if known.value else known
    return node(op.AND, a, b)


def either(a: Node, b: Node) -> Node:
    if a.scope is None or b.scope is None:
        known, other = (a, b) if a.scope is None else (b, a)
        return known if known.value else other
    return a if a is b else node(op.OR, a, b)


def where(which: Node, a: Node, b: Node) -> Node:
    if which.scope is None or a is b:
        return a if which.value else b
    if a.dtype == BOOL:
        if a is which or a.scope is None:
            return either(which, b) if a is which or a.value else both(negation(which), b)
        if b is which or b.scope is None:
            return both(which, a) if b is which or not b.value else either(negation(which), a)
    return node(op.WHERE, which, a, b)


def checked(x: Node, wrong: Node, message: str) -> Node:
    """The same value, but the call raises if a sample uses it while the condition holds."""
    if wrong.scope is None and not wrong.value:
        return x
    if wrong.scope is None and mask() is None:
        refuse(f"{message}.")
    return node(op.CHECKED, x, wrong, detail=message)
