"""All that rewritten code calls by name."""

import operator
from collections.abc import Callable
from typing import Any

from . import flow, graph
from .calls import callee
from .flow import Attempt, Block, Branch, Function, Guard, Names, as_bool, truth
from .identity import as_key, is_equal, is_in, is_same, is_unequal, matched
from .loops import Loop
from .rows import item
from .stores import new, source, target, update
from .values import Weak

__all__ = [
    "Attempt",
    "Block",
    "Function",
    "Guard",
    "Loop",
    "as_bool",
    "as_key",
    "callee",
    "item",
    "matched",
    "new",
    "source",
    "target",
    "update",
]


def used(items: Any) -> Any:
    return flow.current().iterators.use(items)


def alive() -> bool:
    return flow.current().alive


def _branch() -> Branch:
    branch = flow.current().stack[-1]
    assert isinstance(branch, Branch)
    return branch


def then(subject: Any, names: Names) -> bool:
    return Branch(subject, names).test is not False


def otherwise() -> bool:
    return _branch().otherwise()


def keep(value: Any) -> None:
    _branch().keep(value)


def guarded(operand: Callable[[], None]) -> None:
    _branch().guard(operand)


def end(*_: Any) -> Any:
    return _branch().end()


def subject() -> Any:
    return _branch().subject


def link(relation: str, left: Any, right: Any, names: Names) -> bool:
    """One comparison of a chain, which is not its last."""
    branch = Branch(compare(relation, left, right), names)
    branch.middle = right
    return branch.test is not False


def middle() -> Any:
    return _branch().middle


def negation(x: Any) -> Any:
    test = truth(x)
    return not test if isinstance(test, bool) else Weak(graph.negation(test))


def compare(relation: str, left: Any, right: Any) -> Any:
    """The relation has the name of its class in `ast`."""
    if relation in ("IsNot", "NotIn"):
        return negation(compare(relation.replace("Not", ""), left, right))
    return _RELATIONS[relation](left, right)


_RELATIONS = {
    "Eq": is_equal,
    "NotEq": is_unequal,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
    "Is": is_same,
    "In": is_in,
}
