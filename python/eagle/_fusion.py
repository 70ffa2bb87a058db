"""Makes one kernel of a pipeline's neighbouring for_each calls, which calls their bodies in turn on shared columns.

Each sample then goes through all the calls before the next has begun them. That gives the same bits as long as no call
can see what another has written for another sample, since the compiler contracts nothing in traced code.
"""

import itertools
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from . import _core
from ._arrays import CPU
from ._trace import Column, Traced, source

# These limits keep a fused kernel about as quick to compile as one call's, and its values in a GPU's registers. The
# calls in a loop count once.
MOST_CALLS = 16
MOST_TEXT = 30_000  # characters of their bodies, for about 700 operations
MOST_VALUES = 64  # components of all the columns
LONGEST_PASS = 8  # calls that are recognised when they come again

# A CPU already runs neighbours tile by tile in its cache, and overlaps the work of successive packets, which one long
# chain would prevent. With AVX2, 100 fused calls of a sine took 2.4 times as long. Tests set this, to run fused code.
ON_CPU = False

_NEVER_FUSED = ("records", "stack", "row", "inputRow")  # the first two start afresh with each call


class Use(NamedTuple):
    """What a call does with one of its columns. Uses with equal keys can share a column."""

    key: Hashable
    column: Column
    binding: _core.Binding | None = None
    memory: range = range(0)  # the addresses

    @property
    def writes(self) -> bool:
        role = _core.roles[self.column.role]
        return role.writes and role.takes == "array"


class Deferred:
    """A for_each that its pipeline has checked, but has neither compiled nor recorded yet."""

    def __init__(self, name: str, traced: Traced, call: _core.Call, program: _core.Program) -> None:
        self.name, self.traced, self.call = name, traced, call
        self.samples, given = call.expect(program)
        self.uses = [self._use(column, given.get(column.name)) for column in traced.columns]
        self.key = traced.source, name, self.samples, *(use.key for use in self.uses)

    def _use(self, column: Column, given: "_core.Given | None") -> Use:
        if given is None:  # the index, or a check
            return Use((column.role, column.name), column)
        binding, address, size, number = given
        if number:  # those of other columns are kept apart, so that the code does not depend on chance
            return Use((self.traced.source, column.name, number), column, binding)
        takes = _core.roles[column.role].takes
        label = column.name if takes == "table" else ""  # which its errors quote
        key = takes, label, address, size, column.dtype, column.components
        return Use(key, column, binding, range(address, address + size))


class Loop(NamedTuple):
    calls: Sequence[Deferred]
    passes: int


@dataclass(frozen=True)
class Group:
    """Calls that become one node of the pipeline."""

    loops: tuple[Loop, ...]

    @property
    def calls(self) -> list[Deferred]:
        """Those in a loop are listed once."""
        return [call for loop in self.loops for call in loop.calls]

    @property
    def size(self) -> int:
        return sum(len(loop.calls) * loop.passes for loop in self.loops)

    @property
    def name(self) -> str:
        return " + ".join(dict.fromkeys(call.name for call in self.calls))

    def shared(self) -> dict[Hashable, Use]:
        """The fused kernel's columns."""
        shared: dict[Hashable, Use] = {}
        for use in (use for call in self.calls for use in call.uses):
            first = shared.setdefault(use.key, use)
            if first.column.role == "input" and use.writes:
                shared[use.key] = use._replace(column=replace(use.column, role="state"))
        return shared

    def can_fuse(self) -> bool:
        calls = self.calls
        if calls[0].call.gpu == CPU and not ON_CPU:
            return False
        if len(calls) > MOST_CALLS or any(call.samples != calls[0].samples for call in calls):
            return False
        if sum(len(call.traced.body) for call in calls) > MOST_TEXT:
            return False
        uses = self.shared().values()
        if any(use.column.role in _NEVER_FUSED for use in uses):
            return False
        if sum(1 if use.column.role == "tally" else use.column.components or 1 for use in uses) > MOST_VALUES:
            return False
        # A tally counts the samples of each call, for its standard errors.
        tallies = [
            use.key
            for loop in self.loops
            for call in loop.calls
            for use in call.uses * min(loop.passes, 2)
            if use.column.role == "tally"
        ]
        names = [_fused(use.column, k).name for k, use in enumerate(uses)]
        if len(set(names)) < len(names) or len(set(tallies)) < len(tallies):
            return False
        return not any(
            a.memory.start < b.memory.stop and b.memory.start < a.memory.stop and (a.writes or b.writes)
            for a, b in itertools.combinations(uses, 2)
        )

    def kernel(self) -> tuple[Traced, dict[str, _core.Binding]]:
        """The kernel, and what to bind to its columns. A lone call keeps its own, which direct calls use too."""
        if self.size == 1:
            (call,) = self.calls
            return call.traced, {use.column.name: use.binding for use in call.uses if use.binding}
        shared = self.shared()
        columns = [_fused(use.column, k) for k, use in enumerate(shared.values())]
        names = {key: f"c{k}" for k, key in enumerate(shared)}
        spaces = {body: f"call{k}" for k, body in enumerate(dict.fromkeys(call.traced.body for call in self.calls))}
        lines = []
        for calls, passes in self.loops:
            inner = [_statement(spaces[call.traced.body], call, names) for call in calls]
            lines += inner if passes == 1 else [f"for (int pass = 0; pass < {passes}; ++pass) {{", *inner, "}"]
        parameters = ", ".join(
            f"{'' if _core.roles[column.role].writes else 'const '}auto& c{k}" for k, column in enumerate(columns)
        )
        structs = [f"namespace {space} {{\n{body}}}\n" for body, space in spaces.items()]
        structs.append("\n".join([f"struct Body {{ EAGLE_HD void operator()({parameters}) const {{", *lines, "} };\n"]))
        text = source.plugin(["eagle/plugin.h"], structs, "EAGLE_PLUGIN", ["Body", *map(source.declaration, columns)])
        bindings = {
            column.name: use.binding for column, use in zip(columns, shared.values(), strict=True) if use.binding
        }
        return Traced(text, "once", tuple(columns)), bindings


def _fused(column: Column, k: int) -> Column:
    """A table keeps its name, which errors quote."""
    if column.role == "table":
        return column
    return replace(column, name=f"fused {k}", role="parameter" if column.role == "local" else column.role)


def _statement(space: str, call: Deferred, names: dict[Hashable, str]) -> str:
    """Each call gets a new copy of a local."""
    copies, arguments = "", []
    for k, use in enumerate(call.uses):
        is_local = use.column.role == "local"
        copies += f"auto local{k} = {names[use.key]}; " * is_local
        arguments.append(f"local{k}" if is_local else names[use.key])
    return f"{{ {copies}{space}::Body{{}}({', '.join(arguments)}); }}"


def _loop_at(calls: Sequence[Deferred], start: int) -> Loop:
    """The shortest run of calls from `start` on that comes again at once and can be fused, or else the one call."""

    def comes_again(period: int, passes: int) -> bool:
        first = start + period * passes
        return first + period <= len(calls) and all(calls[start + k].key == calls[first + k].key for k in range(period))

    for period in range(1, LONGEST_PASS + 1):
        if comes_again(period, 1) and Group((Loop(body := calls[start : start + period], 2),)).can_fuse():
            return Loop(body, next(passes for passes in itertools.count(2) if not comes_again(period, passes)))
    return Loop([calls[start]], 1)


def groups(calls: Sequence[Deferred]) -> Iterator[Group]:
    """All the calls, in order, with as many in each group as it can take."""
    group, start = Group(()), 0
    while start < len(calls):
        loop = _loop_at(calls, start)
        start += len(loop.calls) * loop.passes
        larger = Group((*group.loops, loop))
        if group.loops and not larger.can_fuse():
            yield group
            larger = Group((loop,))
        group = larger
    if group.loops:
        yield group
