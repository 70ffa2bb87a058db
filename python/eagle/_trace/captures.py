"""Watches the values that a function takes from outside, which become constants of its code.

They are found in its bytecode, and in that of the user's functions that it calls.
"""

import dis
import functools
import operator
import random
import sys
from collections import deque
from collections.abc import Callable, Collection, Iterator
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from .._objects import Scalar
from .errors import Place, is_library, refuse
from .values import MOST_CONSTANTS

Found = tuple[Any, Place | None]  # a value, and where the code names it

_MISSING = object()
_NUMBERS = (int, float, str, bytes, type(None), np.generic)
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_DRAW = (
    "this would draw once, while the function is traced, and give all samples the same number. Pass "
    "rng=eagle.Random(...) as a column and call s.rng.uniform() or s.rng.normal(), or draw outside the kernel."
)


class Captures:
    """Made before the functions are traced."""

    def __init__(self, *functions: Any) -> None:
        self._functions = functions
        self._packages = {_package(getattr(getattr(f, "func", f), "__module__", "")) for f in functions if f}
        self._walk()
        self._before = [(generator, _state(generator), place) for generator, place in self._generators]

    def watch(self) -> Callable[[], bool]:
        """Call after the trace. The result says whether tracing again would read the same values."""
        for generator, state, place in self._before:
            if _state(generator) != state:
                refuse(_DRAW, place)
        self._walk()  # again, since a function may count its calls or fill a cache
        return self._unchanged

    def _unchanged(self) -> bool:
        for read, value in self._same:
            if read() is not value:
                return False
        for check in self._checks:
            if not check():
                return False
        return True

    def _walk(self) -> None:
        self._same: list[tuple[Callable[[], Any], Any]] = []
        self._checks: list[Callable[[], bool]] = []
        self._generators: list[Found] = []
        named: list[Found] = [(function, None) for function in self._functions]
        self._held: list[Found] = []  # the contents of objects that are passed whole, which may never be used
        self._surely_used = True
        seen: dict[Any, Any] = {}
        while named or self._held:
            self._surely_used &= bool(named)
            value, place = (named or self._held).pop()
            key = (id(value.__func__), id(value.__self__)) if isinstance(value, MethodType) else id(value)
            if not isinstance(value, _NUMBERS) and key not in seen:
                seen[key] = value
                named += self._inside(value, place)

    def _owns(self, module: str) -> bool:
        """Whether it is the user's: not installed, or in one package with a traced function."""
        installed = "-packages" in (getattr(sys.modules.get(module), "__file__", None) or "")
        return not _is_foreign(module) and (not installed or _package(module) in self._packages)

    def _watch(self, read: Callable[[], Any]) -> Any:
        self._same.append((read, read()))
        return self._same[-1][1]

    def _inside(self, value: Any, place: Place | None) -> Iterator[Found]:
        """Watches a value's contents, and gives those that may have their own."""
        owner = getattr(value, "__self__", value) if callable(value) else value
        if isinstance(owner, _GENERATORS) and not isinstance(owner, random.SystemRandom):
            self._generators.append((owner, place))
        elif isinstance(value, MethodType) and _package(type(owner).__module__) == "scipy" and value.__name__ == "rvs":
            yield getattr(owner, "random_state", None), place
        elif value is np.random.default_rng or (isinstance(value, type) and issubclass(value, _GENERATORS)):
            if self._surely_used:
                refuse(_DRAW, place)
        elif isinstance(value, MethodType):
            yield from self._named_by(value.__func__, value.__self__)
        elif isinstance(value, FunctionType):
            yield from self._named_by(value, _MISSING)
        else:
            self._held += [(part, place) for part in self._parts(value, owner)]

    def _parts(self, value: Any, owner: Any) -> list[Any]:
        if isinstance(value, np.ndarray):
            if value.size <= MOST_CONSTANTS:
                data = value.tobytes()
                self._checks.append(lambda: value.tobytes() == data)
            elif self._surely_used and value.flags.writeable:  # tracing again is quicker than comparing it
                self._checks.append(lambda: False)
            return []
        if isinstance(value, Scalar):
            number = value.value.tobytes()
            self._checks.append(lambda: value.value.tobytes() == number)
            return []
        if isinstance(value, tuple):
            return [*value, type(value)]
        if isinstance(value, list | set | deque):
            return self._items(value)
        if isinstance(value, dict):
            return self._items(value.keys()) + self._items(value.values())
        if isinstance(value, functools.partial):
            return [value.func, value.args, value.keywords]
        if isinstance(value, ModuleType):
            return [
                self._attribute(value, name) for name in dir(value) if name[0] != "_" and self._owns(value.__name__)
            ]
        if owner is not value:
            return [owner]
        kind = value if isinstance(value, type) else type(value)
        if not self._owns(kind.__module__) and kind.__name__ != "SimpleNamespace":
            return [getattr(value, "__wrapped__", None)]
        names = [*getattr(value, "__dict__", ()), *(name for base in kind.__mro__[:-1] for name in vars(base))]
        wanted = [name for name in dict.fromkeys(names) if not name.startswith("__") or _is_method(kind, name)]
        return [self._attribute(value, name) for name in wanted]

    def _items(self, items: Collection[Any]) -> list[Any]:
        kept = list(items)
        self._checks.append(lambda: len(items) == len(kept) and all(map(operator.is_, items, kept)))
        return kept

    def _attribute(self, owner: Any, name: str) -> Any:
        """Runs none of the user's code: for a property, it gives the getter."""
        declared = getattr(type(owner), name, None)
        if isinstance(owner, Scalar):
            return owner
        if isinstance(declared, property | functools.cached_property):
            getter = declared.fget if isinstance(declared, property) else declared.func
            return MethodType(getter, owner) if isinstance(getter, FunctionType) else None
        read = functools.partial(getattr, owner, name, _MISSING)
        value = read()
        return self._watch(read) if read() is value else value  # a bound method is new each time

    def _named_by(self, function: Any, bound: Any) -> Iterator[Found]:
        if not isinstance(function, FunctionType) or not self._owns(function.__globals__.get("__name__", "")):
            return
        code = self._watch(functools.partial(getattr, function, "__code__"))  # a notebook's autoreload replaces it
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        for defaults in ("__defaults__", "__kwdefaults__"):
            if getattr(function, defaults):
                yield self._watch(functools.partial(getattr, function, defaults)), None
        yield from ((module, None) for module in _imports(code))
        for is_global, (name, *attributes), place in _paths(code):
            if is_global:
                value = self._watch(functools.partial(function.__globals__.get, name, _MISSING))
            elif name in cells:
                value = self._watch(functools.partial(_contents, cells[name]))
            else:
                value = bound if code.co_varnames[:1] == (name,) else _MISSING
            for attribute in attributes:
                if value is _MISSING or isinstance(value, (np.ndarray, MethodType, *_GENERATORS)):
                    break
                fixed = isinstance(value, ModuleType) and _is_foreign(value.__name__)
                value = getattr(value, attribute, _MISSING) if fixed else self._attribute(value, attribute)
            yield value, place


def _package(module: str | None) -> str:
    return (module or "").partition(".")[0]


def _is_foreign(module: str) -> bool:
    return is_library(module or "") or _package(module) in sys.stdlib_module_names


def _is_method(kind: type, name: str) -> bool:
    return isinstance(getattr(kind, name, None), FunctionType)


def _imports(code: CodeType) -> list[ModuleType]:
    """The loaded modules that the code imports for itself."""
    names = [each.argval for each in dis.get_instructions(code) if each.opname == "IMPORT_NAME"]
    return [sys.modules[name] for name in names if name in sys.modules]


def _contents(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return _MISSING


def _state(generator: Any) -> str:
    if isinstance(generator, random.Random):
        return repr(generator.getstate())
    state = (
        generator.get_state(False) if isinstance(generator, np.random.RandomState) else generator.bit_generator.state
    )
    return repr(state)


def _paths(code: CodeType) -> list[tuple[bool, tuple[str, ...], Place]]:
    """Each name that the code loads with the attributes that follow, as in config.planet.mass, and if it is global."""
    paths: dict[tuple[bool, tuple[str, ...]], Place] = {}
    lines = {offset: line for start, end, line in code.co_lines() for offset in range(start, end, 2)}
    path: tuple[str, ...] = ()
    is_global, place = False, Place(code.co_filename, code.co_firstlineno)
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_ATTR", "LOAD_METHOD") and path:
            path += (instruction.argval,)
        elif instruction.opname != "EXTENDED_ARG":
            if path:
                paths.setdefault((is_global, path), place)
            is_global = instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME")
            place = Place(code.co_filename, lines.get(instruction.offset) or code.co_firstlineno)
            path = ()
            if is_global or "LOAD_FAST" in instruction.opname or instruction.opname == "LOAD_DEREF":
                *others, last = instruction.argval if isinstance(instruction.argval, tuple) else [instruction.argval]
                paths.update({(False, (name,)): place for name in others})
                path = (last,)
    inner = [found for constant in code.co_consts if isinstance(constant, CodeType) for found in _paths(constant)]
    return [(*key, place) for key, place in paths.items()] + inner
