"""What rewritten code makes objects through, and reads and changes them through."""

import functools
import operator
import sys
from collections.abc import Iterator
from types import FunctionType
from typing import Any

import numpy as np

from . import flow, graph
from .buffers import is_buffer, made_at, must_hold_traced
from .builtin import holds_traced
from .contents import CONTAINERS
from .errors import refuse
from .flow import Branch
from .journal import Attribute, memory_of
from .kinds import gap, is_object, is_optional
from .purity import package_of
from .values import HANDLERS, Value, Weak


def new(value: Any, control: Any) -> Any:
    """For the result of any expression. It is new if it has no more references than `control`, which is."""
    if isinstance(value, Value | float | int) or sys.getrefcount(value) > sys.getrefcount(control):
        return value
    now = flow.current()
    if isinstance(value, np.ndarray):
        if value.base is not None and (is_buffer(value) or sys.getrefcount(value.base) > 2):
            return value
        now.state.note_birth(memory_of(value))
        if type(value) is np.ndarray and value.dtype != object and value.shape:
            return made_at((sys._getframe(1).f_code, sys._getframe(1).f_lasti), value)
    elif isinstance(value, Iterator):
        now.iterators.note(value)
    elif isinstance(value, CONTAINERS) or is_object(value):
        now.state.note_birth(value)
    return value


def update(name: str, left: Any, right: Any) -> Any:
    """The result of `+=` or one of its kin, which has this name in `operator`."""
    if not isinstance(left, Value):
        method = getattr(type(left), f"__{name}__", None)
        if type(method) is FunctionType and is_object(left):
            result = HANDLERS["callee"](method)(left, right)
            if result is not NotImplemented:
                return result
        elif isinstance(left, CONTAINERS):
            if holds_traced(right):
                must_hold_traced(left)
            flow.current().iterators.use(right)
            flow.current().state.before_change(left, resizes=not isinstance(left, np.ndarray))
    return getattr(operator, name)(left, right)


def _declared(owner: Any, name: str) -> Any:
    return next((vars(base)[name] for base in type(owner).__mro__ if name in vars(base)), None)


def source(owner: Any, name: str) -> Any:
    """What stands in for an object whose attribute is about to be read, so that a property is rewritten too."""
    found = getattr(type(owner), name, None)
    if type(found) not in (property, functools.cached_property) or not is_object(owner):
        return owner
    is_plain = not hasattr(type(owner), "__getattr__") and _declared(owner, name) is found
    return _Source(owner) if is_plain else owner


class _Source:
    def __init__(self, owner: Any) -> None:
        self.owner = owner

    def __getattribute__(self, name: str) -> Any:
        owner = object.__getattribute__(self, "owner")
        found = _declared(owner, name)
        if type(found) is property:
            return HANDLERS["callee"](found.fget)(owner) if found.fget else getattr(owner, name)
        cached, location = vars(owner).get(name), Attribute(owner, name)
        is_partial = name in vars(owner) and flow.current().state.partly_set.get(location, owner) is cached
        if is_partial and not (isinstance(cached, Value) and is_optional(cached)):
            refuse(f"only some samples have worked out {name}. Read it once before the condition.")
        branch = Branch(Weak(gap(cached)) if is_partial else name not in vars(owner))
        if branch.test is not False:
            value = HANDLERS["callee"](found.func)(owner)
            flow.current().state.before_change(owner, name)
            vars(owner)[name] = value
        branch.otherwise()
        branch.end()
        return vars(owner)[name]


def target(owner: Any, name: str | None = None) -> Any:
    """What stands in for an object whose attribute or item is about to be assigned."""
    if name and isinstance(owner, Value):
        owner.refuse_to_assign(name)
    is_own = package_of(type(owner).__module__) == "eagle"  # traced values and samples see to themselves
    return owner if is_own else _Target(owner)


class _Target:
    _owner: Any

    def __init__(self, owner: Any) -> None:
        vars(self)["_owner"] = owner

    def __setattr__(self, name: str, value: Any) -> None:
        owner, found = self._owner, _declared(self._owner, name)
        if type(method := _declared(owner, "__setattr__")) is FunctionType and is_object(owner):
            HANDLERS["callee"](method)(owner, name, value)
        elif type(found) is property and found.fset:
            HANDLERS["callee"](found.fset)(owner, value)
        elif type(method := _declared(found, "__set__")) is FunctionType:
            HANDLERS["callee"](method)(found, owner, value)
        else:
            flow.current().state.before_change(owner, name)
            setattr(owner, name, value)

    def __delattr__(self, name: str) -> None:
        flow.current().state.before_change(self._owner, name)
        delattr(self._owner, name)

    def __setitem__(self, key: Any, value: Any) -> None:
        owner = self._owner
        if type(method := _declared(owner, "__setitem__")) is FunctionType and is_object(owner):
            HANDLERS["callee"](method)(owner, key, value)
            return
        if isinstance(owner, np.ndarray) and (holds_traced(value) or holds_traced(key)):
            must_hold_traced(owner)
        is_list_slice = isinstance(key, slice) and not isinstance(owner, np.ndarray)
        _before_item_changes(owner, key not in owner if isinstance(owner, dict) else is_list_slice)
        owner[key] = value

    def __delitem__(self, key: Any) -> None:
        _before_item_changes(self._owner, True)
        del self._owner[key]


def _before_item_changes(owner: Any, resizes: bool) -> None:
    if graph.mask() is not None and not isinstance(owner, CONTAINERS):
        refuse(f"a {type(owner).__name__} cannot be changed under a traced condition. Use a list or a dictionary.")
    flow.current().state.before_change(owner, resizes=resizes)
