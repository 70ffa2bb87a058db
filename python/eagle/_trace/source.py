"""Writes traced functions out as C++. The text depends only on what they compute, since it is the cache's key."""

import functools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .. import _core
from . import operations as op
from .columns import TracedColumn
from .graph import Node, Region
from .signature import DERIVED, Column, DType

# Costs are in additions. g++ 12 takes quadratic time over one function: minutes for 20,000 operations. A call in 2,000
# costs nothing.
LONGEST_PART = 2000

# A cheaper region is worked out for all lanes, since a packet's test of its mask is hard to predict.
WORTH_SKIPPING = 16

Lines = list[str]


class Writer:
    """Parameter k of each function is `ck`, and column k is slots[k]."""

    def __init__(self, slots: Sequence[TracedColumn], columns: Sequence[Column]) -> None:
        self.columns = list(zip(slots, columns, strict=True))
        self.model = ""  # any value that each sample has a copy of
        for k, slot in reversed(list(enumerate(slots))):
            if (slot.argument.is_array and not slot.is_row) or slot.argument.role == "index":
                self.model = f"c{k}" + "[0]" * bool(slot.argument.components)

    def struct(self, name: str, function: Region, parameters: Iterable[str], members: Sequence[str] = ()) -> str:
        nodes = function.flat()
        self.names = {slot.handle: f"c{k}" for k, (slot, _) in enumerate(self.columns)}
        self.position = {node: k for k, node in enumerate(nodes)}
        self.last_use = {operand: k for k, node in enumerate(nodes) for operand in node.operands}
        self.end: dict[Node, int] = {}  # the position of the last node in each region
        self.cost: dict[Node, int] = {}
        for node in reversed(nodes):
            if node.body:
                self._measure(node, node.body)
        lines = [*self._reads(), *self._block(function.nodes)[0]]
        listed = ", ".join(f"[[maybe_unused]] {parameter}" for parameter in parameters)
        call = [f"EAGLE_HD auto operator()({listed}) const {{", *_indented(lines), "}"]
        return "\n".join([f"struct {name} {{", *_indented([*members, *call]), "};\n"])

    def fillers(self, derivations: Iterable[tuple[TracedColumn, Region]], sources: Iterable[int]) -> list[str]:
        """The structs that fill the derived columns from the others."""
        slots = [slot for slot, _ in self.columns]
        others = [f"const auto& c{k}" for k in sources if slots[k].argument.role != DERIVED]
        return [
            self.struct(_filler(slot.argument.dtype), function, [f"auto& c{slots.index(slot)}", *others])
            for slot, function in derivations
        ]

    def _measure(self, node: Node, body: Region) -> None:
        last = [node, *body.variables, *body.nodes][-1]
        self.end[node] = self.end.get(last, self.position[last])
        self.cost[node] = node.operation.cost + sum(self.cost.get(each, each.operation.cost) for each in body.nodes)
        for variable in body.variables:  # its next value is used after the whole pass
            following = variable.operands[1]
            self.last_use[following] = max(self.last_use[following], self.end[node] + 1)

    def _declare(self, node: Node) -> str:
        self.names[node] = name = f"v{len(self.names)}"
        return f"{'[[maybe_unused]] ' * node.operation.effect}auto {name} = "

    def _name(self, node: Node) -> str:
        return self.names[node] if node.scope else literal(node.dtype, node.value.tobytes())

    def _reads(self) -> Iterable[str]:
        for slot, column in self.columns:
            for (component, dtype), node in sorted(slot.reads.items(), key=lambda read: (read[0][0], read[0][1].name)):
                if node in self.last_use:
                    text = self.names[slot.handle] + (f"[{component}]" if column.components else "")
                    text = text if dtype == column.dtype else f"eagle::convert<{cpp_type(dtype)}>({text})"
                    yield f"{self._declare(node)}{text};"

    def _block(self, nodes: list[Node]) -> tuple[Lines, list[Node]]:
        """The lines, and the values that they declare. A long block is cut into parts."""
        lines: Lines = []
        declared: list[Node] = []
        first = cost = 0
        for k, node in enumerate(nodes[:-1]):
            cost += self.cost.get(node, node.operation.cost)
            if cost >= LONGEST_PART and nodes[k + 1].operation is not op.RESULT:
                part = self._statements(nodes[first : k + 1])
                self._enclose("np::apart(", *part, self.position[nodes[k + 1]], lines, declared)
                first, cost = k + 1, 0
        rest = self._statements(nodes[first:])
        return lines + rest[0], declared + rest[1]

    def _enclose(
        self, call: str, inner: Lines, values: list[Node], end: int, lines: Lines, declared: list[Node]
    ) -> None:
        """Puts lines in a lambda, which hands on the values that are used from `end` on."""
        kept = [node for node in values if self.last_use.get(node, 0) >= end]
        names, result = [self.names[node] for node in kept], f"part{end}_{len(lines)}"
        lines.append(f"[[maybe_unused]] auto {result} = {call}[&] {{")
        lines += _indented(inner)
        lines.append("    struct Kept { " + "".join(f"decltype({name}) k{k}; " for k, name in enumerate(names)) + "};")
        lines += [f"    return Kept{{{', '.join(names)}}};", "});"]
        self.names |= {node: f"{result}.k{k}" for k, node in enumerate(kept)}
        declared += kept

    def _statements(self, nodes: list[Node]) -> tuple[Lines, list[Node]]:
        lines: Lines = []
        declared: list[Node] = []
        for node in nodes:
            if node.body is None:
                text = _form(node.operation, node.dtype).format(
                    *map(self._name, node.operands), detail=node.detail, model=self.model
                )
                lines.append(f"{text};" if node.dtype is None else f"{self._declare(node)}{text};")
                declared.append(node)
            elif node.operation is op.LOOP:
                lines += self._loop(node, node.body)
                declared += node.body.variables
            elif self.cost[node] < WORTH_SKIPPING:
                inner, values = self._statements(node.body.nodes)
                lines += inner
                declared += values
            else:
                call = f"np::when({self._name(node.operands[0])}, "
                self._enclose(call, *self._block(node.body.nodes), self.end[node] + 1, lines, declared)
        return lines, declared

    def _loop(self, node: Node, body: Region) -> Lines:
        starts = [f"np::variable({self.model}, {self._name(each.operands[0])});" for each in body.variables]
        lines = [self._declare(each) + start for each, start in zip(body.variables, starts, strict=True)]
        self.names[node] = ""  # it is only an operand so that its results come after it
        inner = self._block(body.nodes)[0]
        inner += (f"auto next{k} = {self._name(each.operands[1])};" for k, each in enumerate(body.variables))
        inner += (f"{self.names[each]} = next{k};" for k, each in enumerate(body.variables))
        return [*lines, f"while (eagle::any({self.names[node.operands[0]]})) {{", *_indented(inner), "}"]


def _indented(lines: Lines) -> Lines:
    return ["    " + line for line in lines]


def cpp_type(dtype: DType) -> str:
    return {"bool": "bool", "float32": "float", "float64": "double"}.get(dtype.name, f"aether::stl::{dtype.name}_t")


def cpp_generator(name: str) -> str:
    return f"eagle::Generator::{name.title()}"


def cpp_vector(dtype: DType, components: int) -> str:
    return f"eagle::Vec<{cpp_type(dtype)}, {components}>" if components else cpp_type(dtype)


@functools.cache
def _form(operation: op.Operation, dtype: Any) -> str:
    if dtype is None:
        return operation.form
    form = operation.form
    for mark, to in (("{T}", dtype), ("{U}", np.dtype(f"u{max(dtype.itemsize, 4)}"))):
        form = form.replace(mark, "np::toInt16" if to == np.int16 else f"eagle::convert<{cpp_type(to)}>")
    return form


@functools.lru_cache(maxsize=4096)
def literal(dtype: DType, bits: bytes) -> str:
    value, name, size = np.frombuffer(bits, dtype)[0], cpp_type(dtype), dtype.itemsize
    if dtype == op.BOOL:
        return "true" if value else "false"
    if dtype.kind in "iu":
        return f"{name}({value})" if abs(int(value)) < 2**63 else f"{name}({int(value) % 2**64}ULL)"
    if not np.isfinite(value):
        return f"__builtin_bit_cast({name}, {int(value.view(f'u{size}')):#x}{'U' if size == 4 else 'ULL'})"
    digits = repr(float(value)) + ("F" if size == 4 else "")
    return f"({digits})" if np.signbit(value) else digits


def declaration(column: Column) -> str:
    element = cpp_type(column.dtype)
    if column.role != DERIVED and _core.roles[column.role].is_indexed:
        return f"eagle::plugin::{column.role}<{element}, {column.components}>({_quoted(column.name)})"
    element = cpp_vector(column.dtype, column.components)
    if column.role == DERIVED:
        return f"eagle::plugin::derived<{element}, {_filler(column.dtype)}>({_quoted(column.name)})"
    if column.generator != "philox":
        element += f", {cpp_generator(column.generator)}"
    settings = ", {}, {{{!r}, {}}}".format(*column.settings) if _core.roles[column.role].has_settings else ""
    if column.depth:
        settings = f", {column.depth}"
    if column.fields:
        settings = ", " + _quoted(" ".join(f"{name} {dtype} {components}" for name, dtype, components in column.fields))
    return f"eagle::plugin::{column.role}<{element}>({_quoted(column.name)}{settings})"


def _filler(dtype: DType) -> str:
    return f"Derive{dtype.name.title()}"


def _quoted(name: str) -> str:
    encoded = name.encode(errors="backslashreplace")
    return '"' + "".join(chr(b) if bytes([b]).isalnum() or b == ord("_") else f"\\{b:03o}" for b in encoded) + '"'


@functools.cache
def _prelude() -> str:
    return Path(__file__).with_name("Prelude.h").read_text(encoding="utf-8")


def plugin(headers: Sequence[str], structs: Sequence[str], macro: str, arguments: Sequence[str]) -> str:
    code = "\n".join(structs)
    parts = ["".join(f"#include <{header}>\n" for header in headers), *[_prelude()] * ("np::" in code), code]
    return "\n".join([*parts, f"{macro}(" + ",\n    ".join(arguments) + ")\n"])
