"""The record of a trace: lines of C++ in the order that they were asked for, with equal ones shared."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .errors import refuse
from .signature import DType

BOOL, INT, UINT, SINGLE, DOUBLE = map(np.dtype, ("bool", "int64", "uint64", "float32", "float64"))

# The forms that the passes over a graph look for.
WHERE = "eagle::select({}, {}, {})"
AND, OR, NOT = "{} && {}", "{} || {}", "!{}"
LOOKUP = "{}.at({})"
DEPOSIT = "{1}.add({2}, {3}, {0})"
INTEGER = "{}.integer({}, {})"
CHECKED = "error: "  # and a message. Together they name a plugin's check: see eagle/plugin/Description.h
VARIABLE = "np::variable({}, {})"


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """One number of one sample, or with no dtype a statement. `form` is its C++, with {} for each operand."""

    form: str
    operands: tuple["Node", ...]
    dtype: Any
    scope: "Scope | None"  # None for a constant
    effect: bool = False  # it must run even if nothing uses its value
    value: Any = None  # a constant's
    body: "Scope | None" = None  # a loop's
    depth: int = 0  # of the longest chain of operations that leads to it

    def uses(self) -> Iterator["Node"]:
        """Its operands, and all that a loop's pass refers to."""
        yield from self.operands
        for inner in self.body.nodes if self.body else ():
            yield from inner.uses()


@dataclass(eq=False, repr=False)
class Scope:
    """A function, or the pass of a loop."""

    nodes: list[Node] = field(default_factory=list)
    shared: dict[tuple[Any, ...], Node] = field(default_factory=dict)
    open: bool = True
    model: Node | None = None  # any value that each sample has a copy of
    check_for: Callable[[str], Node] | None = None  # the outermost scope's: the column for a check's name


_current: ContextVar[Scope | None] = ContextVar("scope", default=None)


def current() -> Scope:
    return _current.get() or refuse("a traced value, and eagle.repeat_until, can be used only inside a kernel.")


@contextmanager
def scope(model: Node | None = None) -> Iterator[Scope]:
    inner = Scope(model=model)
    token = _current.set(inner)
    try:
        yield inner
    finally:
        inner.open = False
        _current.reset(token)


def append(form: str, dtype: DType | None, *operands: Node, effect: bool = False) -> Node:
    """A new node, which is never shared."""
    if any(operand.scope and not operand.scope.open for operand in operands):
        refuse(
            "this value was made in a loop's pass or in another trace, which has ended. "
            "Pass whatever a loop changes to eagle.repeat_until as a keyword."
        )
    within = current()
    depth = 1 + max((operand.depth for operand in operands), default=0)
    within.nodes.append(Node(form, operands, dtype, within, effect, depth=depth))
    return within.nodes[-1]


def node(form: str, dtype: DType, *operands: Node) -> Node:
    """The node for a pure expression."""
    shared = current().shared
    key = (form, dtype, *(operand if operand.scope else operand.form for operand in operands))
    if key not in shared:
        shared[key] = append(form, dtype, *operands)
    return shared[key]


def statement(form: str, *operands: Node) -> Node:
    return append(form, None, *operands, effect=True)


def checked(x: Node, wrong: Node, message: str) -> Node:
    """The same value, but the call raises if a sample uses it while the condition holds.

    The message becomes a column's name, so it has at most 120 characters, and no =.
    """
    if wrong.scope is None:
        return refuse(f"{message}.") if wrong.value else x
    return node(CHECKED + message, x.dtype, x, wrong)


def supported(dtype: Any) -> DType:
    checked: DType = np.dtype(dtype)
    if checked.kind not in "biu" and checked not in (SINGLE, DOUBLE):
        refuse(f"a kernel has no {checked}. It computes with bools, integers, float32 and float64.")
    return checked


def cpp_type(dtype: DType) -> str:
    return {"bool": "bool", "float32": "float", "float64": "double"}.get(dtype.name, f"aether::stl::{dtype.name}_t")


def constant(number: Any, dtype: DType) -> Node:
    if isinstance(number, int) and dtype.kind in "iu" and not np.iinfo(dtype).min <= number <= np.iinfo(dtype).max:
        refuse(f"the Python integer {number} does not fit {dtype}. Widen the other operand with astype.")
    with np.errstate(all="ignore"):
        value = np.asarray(number).astype(dtype)[()]
    return Node(_literal(value), (), dtype, None, value=value)


def _literal(value: Any) -> str:
    name, size = cpp_type(value.dtype), value.dtype.itemsize
    if value.dtype == BOOL:
        return "true" if value else "false"
    if value.dtype.kind in "iu":
        return f"{name}({value})" if abs(int(value)) < 2**63 else f"{name}({int(value) % 2**64}ULL)"
    if not np.isfinite(value):
        return f"__builtin_bit_cast({name}, {int(value.view(f'u{size}')):#x}{'U' if size == 4 else 'ULL'})"
    digits = repr(float(value)) + ("F" if size == 4 else "")
    return f"({digits})" if np.signbit(value) else digits


def convert(x: Node, dtype: DType) -> Node:
    if x.dtype == dtype:
        return x
    if x.scope is None and (x.dtype.kind != "f" or dtype.kind == "f"):
        return constant(x.value, dtype)
    return node(conversion_to(dtype) + "({})", dtype, x)


def conversion_to(dtype: DType) -> str:
    return "np::toInt16" if dtype == np.int16 else f"eagle::convert<{cpp_type(dtype)}>"
