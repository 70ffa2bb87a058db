"""Branches, functions and jumps, for rewritten code. Conditions on constants stay Python's.

Under a traced condition each path is traced in turn, from the same state and with its own mask, and the states are
merged where the paths meet. A jump keeps its path for the place that it goes to, and the rest of its block is skipped.
"""

import functools
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Optional

import numpy as np

from .._place import Place, here
from . import graph
from . import operations as op
from .buffers import Site, unroll
from .errors import Signal, TraceError, forget_refusal, latest_refusal, raised_at, refuse
from .exactness import doubtful_loops
from .graph import Node, Region
from .iterators import Iterators
from .journal import ANYTHING, Cell, Global, Item, Location
from .kinds import Maybe, absence, may_be_none, split
from .operations import BOOL
from .records import Stack
from .state import Path, State
from .values import HANDLERS, Value, Vector, Weak

Names = Optional[Callable[[], Any]]  # noqa: UP045 (a lambda that names the variables which a statement assigns)

_CANNOT_CATCH = "a kernel cannot catch what only some samples raise. Test the condition with an if instead."


class Flow:
    """Where the trace of one function has got to."""

    def __init__(self) -> None:
        self.state = State()
        self.iterators = Iterators()
        self.stack: list[Construct] = []
        self.has_branched = False
        self.packages: set[str] = set()  # those whose functions the trace has called
        self.counters: dict[Node, Site] = {}  # of the loops over constants that are rolled
        self.alive = True  # false from a jump until paths meet
        self.tentative = False  # within a loop that is to be unrolled if anything in it might notice being rolled
        self.calls_that_raise = 0  # those for which Python has an exception, where a kernel has none
        self.divisions = 0  # by traced values
        own = {"failed": False, "passes": np.int32(0)}
        self.failed, self.passes = Item(own, "failed"), Item(own, "passes")

    def watch(self) -> None:
        """Call where paths part."""
        self.has_branched = True
        HANDLERS["watch"]()

    def go_on_with(self, paths: Sequence[Path]) -> None:
        """After a construct that other paths have jumped out of."""
        self.alive = bool(paths)
        masks = [path.mask for path in paths if path.mask]
        if masks and len(masks) == len(paths):
            mask = functools.reduce(graph.either, masks)
            wider = graph.current().region
            graph.current().leave_to(next(each.base for each in reversed(self.stack) if each.base))
            graph.current().narrow(mask)
            self.iterators.go_on_from(wider)

    def jump(self, target: "Construct", paths: list[Path], mark: int) -> None:
        paths.append(self.state.path(mark))
        self.abandon(target)

    def abandon(self, target: "Construct") -> None:
        self.alive = False
        for construct in self.stack[self.stack.index(target) + 1 :]:
            construct.escaped = True

    def fail(self, wrong: Node, message: str) -> None:
        """The call raises for the samples where `wrong` holds, and they take no further step."""
        graph.append(op.RAISE, wrong, detail=message)
        failed = truth(self.failed.get())
        self.state.write(self.failed, Weak(graph.either(as_node(failed), wrong)))

    def fail_with(self, error: BaseException | str, place: Place) -> None:
        """For all the samples that are here."""
        mask = graph.mask()
        assert mask
        text = error if isinstance(error, str) else f"{type(error).__name__}{f' ({error})' * bool(str(error))}"
        self.fail(mask, f"{text} at {place}")

    def absorb(self, error: BaseException, depth: int) -> bool:
        """Whether Python's exception has become an error at run time. If so, the stack is cut to this depth.

        It does if it is one that a sample's values may cause, and not a mistake in the program or a limit of the tracer.
        """
        if not all(isinstance(each, Block) or each.mask is graph.mask() for each in self.stack[depth:]):
            return False
        if not isinstance(error, Unreached):
            is_mistake = isinstance(error, ValueError) and re.search("unpack|ufunc|dtype|shape|array", str(error))
            if not isinstance(error, ArithmeticError | LookupError | ValueError) or is_mistake or latest_refusal():
                return False
            if self.tentative or any(isinstance(x, Attempt) and x.catches(type(error)) for x in self.stack[:depth]):
                return False
            self.fail_with(error, raised_at(error))
        del self.stack[depth:]
        return True


class Unreached(Signal):
    """All the samples on this path have raised, so an expression has no value to go on with."""


_current: ContextVar[Flow | None] = ContextVar("flow", default=None)


def current() -> Flow:
    """Rewritten code may outlive its trace, and is then plain Python."""
    if (flow := _current.get()) is None:
        _current.set(flow := Flow())
    return flow


@contextmanager
def function_scope() -> Iterator[Region]:
    """For each function that becomes one of the plugin's."""
    traced = graph.current()
    token = _current.set(flow := Flow())
    try:
        yield (function := traced.enter(None))
        if flow.counters:
            unroll(doubtful_loops(function, flow.counters, flow.state.doubts))
    except Unreached as signal:
        refuse("this raises for all the samples that get here. Put the call in an if statement.", raised_at(signal))
    except Signal:
        flow.state.undo(0)  # the next trace must not start inside a branch
        raise
    finally:
        _current.reset(token)
        traced.leave_to(traced.root)


def truth(x: Any) -> bool | Node:
    if isinstance(x, Stack):
        return truth(x.size)
    if not isinstance(x, Value):
        return truth(Weak(graph.negation(absence(x)))) if type(x) is Maybe else bool(x)
    if isinstance(x, Vector):
        if x.nodes.size > 1:
            refuse("a vector has a truth value for each component. Join them with np.any or np.all.")
        x = np.ravel(x)[0]
    number, absent = split(x) if may_be_none(x) else (x, as_node(False))
    is_true = number.node_as(BOOL) if number.dtype == BOOL else (number != 0).node
    node = graph.both(graph.negation(absent), is_true)
    return node if node.scope else bool(node.value)


def as_bool(x: Any) -> Any:
    test = truth(x)
    return test if isinstance(test, bool) else Weak(test)


def as_node(test: bool | Node) -> Node:
    return graph.constant(test, BOOL) if isinstance(test, bool) else test


def locations(names: Names) -> list[Location]:
    if names is None:
        return []
    code = names.__code__
    cells = map(Cell, names.__closure__ or (), code.co_freevars)
    return [*cells, *(Global(names.__globals__, name) for name in code.co_names)]


class Construct:
    """A statement that is being traced."""

    base: Region | None = None  # where its own statements start, if it has a region
    escaped = False  # whether a path has jumped out of it

    def __init__(self) -> None:
        self.flow = current()
        self.flow.stack.append(self)
        self.mark = self.flow.state.mark()
        self.region = graph.region()
        self.mask = graph.mask()

    def close(self) -> None:
        if self.flow.stack.pop() is not self:  # an exception has left another open, and unseen code has caught it
            refuse(_CANNOT_CATCH)

    def back_to(self, region: Region | None) -> None:
        if region:
            graph.current().leave_to(region)

    def take_return(self, function: "Function", value: Any) -> bool:
        """Whether this is where a return goes first."""
        return False


class Branch(Construct):
    """An `if`, or an expression that works out only one of its operands."""

    middle: Any  # of a chain of comparisons

    def __init__(self, subject: Any, names: Names = None) -> None:
        self.subject = subject
        self.test = truth(subject)
        super().__init__()
        self.values: dict[str, Any] = {}
        if isinstance(self.test, Node):
            self.flow.watch()
            self.paths: list[Path] = []
            self.locations = [*locations(names), Item(self.values, "this expression")]
            self._open(self.test)

    def otherwise(self) -> bool:
        if isinstance(self.test, bool):
            return not self.test
        self._close(self.test)
        self.flow.state.undo(self.mark)
        self._open(graph.negation(self.test))
        return True

    def keep(self, value: Any) -> None:
        self.values["this expression"] = value

    def guard(self, operand: Callable[[], None]) -> None:
        """Works out an operand that may raise for the samples of its path."""
        depth = len(self.flow.stack)
        try:
            operand()
        except (Exception, Unreached) as error:
            if isinstance(self.test, bool) or not self.flow.absorb(error, depth):
                raise
            self.keep(ANYTHING)

    def end(self) -> Any:
        """Returns the value that each sample's path has kept."""
        flow = self.flow
        self.close()
        if isinstance(self.test, Node):
            self._close(None)
            flow.state.join(self.mark, self.paths)
            flow.state.forget(self.mark, self.locations[-1:])
            flow.alive = True
            if self.escaped:
                flow.go_on_with(self.paths)
        if (value := self.values.get("this expression")) is ANYTHING:
            raise Unreached
        return value

    def _open(self, condition: Node) -> None:
        graph.current().narrow(graph.both(self.mask, condition))
        self.base = graph.region()
        self.flow.state.touch(*self.locations)
        self.flow.alive = True

    def _close(self, condition: Node | None) -> None:
        if self.flow.alive:
            self.paths.append(self.flow.state.path(self.mark, condition))
        self.back_to(self.region)


class Function(Construct):
    """A call of one of the user's functions.

    `names` has all the variables that it assigns. Those in `captured` may outlive it, in an inner function.
    """

    def __init__(self, names: Names, captured: Sequence[str]) -> None:
        super().__init__()
        self.base = self.region
        self.paths: list[Path] = []
        self.value = Item({"the result": ANYTHING}, "the result")
        local = sys._getframe(1).f_code.co_cellvars
        assigned = locations(names)
        self.own = {self.value, *(each for each in assigned if isinstance(each, Cell) and each.name in local)}
        self.dying = {each for each in self.own if each is not self.value and each.name not in captured}
        self.flow.state.touch(*(each for each in assigned if each not in self.dying))

    def leave(self, value: Any = None) -> None:
        next(each for each in reversed(self.flow.stack) if each.take_return(self, value))

    def take_return(self, function: "Function", value: Any) -> bool:
        if graph.mask() is self.mask and not self.paths:
            self.value.set(value)
            self.flow.abandon(self)
        else:
            self.flow.state.write(self.value, value)
            self.flow.jump(self, self.paths, self.mark)
        return True

    def raises_in_python(self) -> bool:
        """Whether a `raise` here is for all the samples that a handler, or else the caller, would see."""
        attempt = next((each for each in reversed(self.flow.stack) if isinstance(each, Attempt)), None)
        if attempt and attempt.mask is not graph.mask():
            refuse(_CANNOT_CATCH)
        return graph.mask() is None or attempt is not None

    def throw(self, make: Callable[[], Any], text: str) -> None:
        """The source's text stands in for a message that needs a traced value."""
        try:
            error = make()
        except TraceError:
            forget_refusal()
            error = text
        self.flow.fail_with(error() if isinstance(error, type) else error, here())
        self.leave(ANYTHING)

    def result(self) -> Any:
        flow = self.flow
        if flow.alive:
            self.leave()
        self.close()
        self.back_to(self.region)
        if self.paths:
            flow.state.forget(self.mark, self.dying)
            flow.state.join(self.mark, self.paths, self.dying)
        flow.state.forget(self.mark, self.own)
        flow.alive = True
        value = self.value.get()
        if value is ANYTHING and self.mask is not None and any(isinstance(each, Function) for each in flow.stack):
            raise Unreached
        return None if value is ANYTHING else value


class Guard:
    """A `with` around a block. It turns an exception that only some of the function's samples meet into a `raise`."""

    def __enter__(self) -> None:
        self._depth = len(current().stack)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if error is None:
            return False
        flow = current()
        function = next(each for each in reversed(flow.stack[: self._depth]) if isinstance(each, Function))
        if graph.mask() is function.mask:
            if flow.stack[self._depth - 1] is function:  # the exception ends the call
                del flow.stack[self._depth - 1 :]
            return False
        if not flow.absorb(error, self._depth):
            return False
        function.leave(ANYTHING)
        return True


class Block(Construct):
    """A `with`, which may swallow an exception."""

    def __init__(self) -> None:
        super().__init__()
        self.refusal = latest_refusal()
        self.progress = graph.progress(), self.flow.calls_that_raise, self.flow.divisions

    def succeed(self) -> None:
        """Call at the end of the block."""
        if graph.progress() != self.progress[0] and "raise" in np.geterr().values():
            self.flow.calls_that_raise += 1
        self.refusal = latest_refusal()

    def end(self) -> None:
        """Also call when an exception has been caught. The tracer's own are not the user's to catch."""
        if isinstance(error := sys.exc_info()[1], Signal):
            raise error
        if (refusal := latest_refusal()) and refusal is not self.refusal:
            raise refusal
        if self not in self.flow.stack:
            return
        place = self.flow.stack.index(self)
        if any(each.mask is not graph.mask() for each in self.flow.stack[place + 1 :]):
            refuse(_CANNOT_CATCH)
        del self.flow.stack[place:]


class Attempt(Block):
    """A `try`, or a `with suppress`. `caught` gives the exceptions that it names."""

    def __init__(self, caught: Callable[[], Any]) -> None:
        super().__init__()
        self._caught = caught

    def catches(self, *kinds: type) -> bool:
        try:
            return any(issubclass(kind, self._caught()) for kind in kinds)
        except (NameError, AttributeError, TypeError):  # Python looks at a handler only once there is an exception
            return False

    def succeed(self) -> None:
        super().succeed()
        may_raise, divides = self.flow.calls_that_raise != self.progress[1], self.flow.divisions != self.progress[2]
        if (may_raise and self.catches(ValueError, OverflowError, ZeroDivisionError, FloatingPointError)) or (
            divides and self.catches(ZeroDivisionError) and not self.catches(Exception)
        ):
            refuse("a kernel's arithmetic gives infinity or NaN, and raises nothing to catch. Test with an if instead.")
        self.end()


def _spelt(value: Value) -> None:
    if current().tentative:
        refuse("this number is known only when the kernel runs, so it has no text.")
    if current().counters and "node" in vars(value):
        current().state.doubts.append(vars(value)["node"])


HANDLERS.update(before_write=lambda vector: current().state.before_change(vector), spelt=_spelt)
