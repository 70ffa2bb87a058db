"""Writes traced functions out as C++. The text depends only on what they compute, since it is the cache's key."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

from .. import _core
from . import graph
from .columns import TracedColumn
from .graph import Node, Scope, cpp_type
from .signature import Column

# g++ 12 takes quadratic time over one function: minutes for 20,000 operations. A call in 1,000 costs nothing.
LONGEST_PART = 1000


def live_nodes(*scopes: Scope) -> set[Node]:
    """Those that have effects, and all that they use."""
    live: set[Node] = set()
    waiting = [node for scope in scopes for node in scope.nodes if node.effect]
    while waiting:
        node = waiting.pop()
        if node not in live:
            live.add(node)
            waiting += node.operands
            waiting += [inner for inner in node.body.nodes if inner.effect] if node.body else []
    return live


class Writer:
    """Parameter k of each function is `ck`, and column k is slots[k]. `model` stands for the first array."""

    def __init__(self, slots: Sequence[TracedColumn], columns: Sequence[Column], model: Node) -> None:
        self.columns = list(zip(slots, columns, strict=True))
        self.model = model

    def struct(self, name: str, scope: Scope, parameters: Sequence[str]) -> str:
        self.live = live_nodes(scope)
        self.names = {slot.handle: f"c{k}" for k, (slot, _) in enumerate(self.columns)}
        for slot, _ in reversed(self.columns):
            if slot.argument.is_array or slot.argument.role == "index":
                self.names[self.model] = self.names[slot.handle] + "[0]" * bool(slot.argument.components)
        lines = "".join(f"        {line}\n" for line in [*self._reads(), *self._lines(scope)])
        listed = ", ".join(f"[[maybe_unused]] {parameter}" for parameter in parameters)
        return f"struct {name} {{\n    EAGLE_HD auto operator()({listed}) const {{\n{lines}    }}\n}};\n"

    def _declare(self, node: Node) -> str:
        self.names[node] = f"v{len(self.names)}"
        unused = "[[maybe_unused]] " if node.effect else ""
        return f"{unused}{'' if node.form == graph.VARIABLE else 'const '}auto {self.names[node]} = "

    def _reads(self) -> Iterator[str]:
        for slot, column in self.columns:
            for (component, dtype), node in sorted(slot.reads.items(), key=lambda read: (read[0][0], read[0][1].name)):
                if node in self.live:
                    text = self.names[slot.handle] + (f"[{component}]" if column.components else "")
                    text = text if dtype == column.dtype else f"eagle::convert<{cpp_type(dtype)}>({text})"
                    yield f"{self._declare(node)}{text};"

    def _lines(self, scope: Scope) -> Iterator[str]:
        """A long function is cut into parts, each of which hands on the values that later ones use."""
        nodes = [node for node in scope.nodes if node in self.live]
        *parts, last = [nodes[k : k + LONGEST_PART] for k in range(0, len(nodes), LONGEST_PART)]
        last_use = {used: k // LONGEST_PART for k, node in enumerate(nodes) for used in node.uses()}
        for k, part in enumerate(parts):
            lines = list(self._statements(part))
            kept = [self.names[node] for node in part if last_use.get(node, k) > k]
            yield f"const auto part{k} = np::apart([&] {{"
            yield from ("    " + line for line in lines)
            yield "    struct Kept { " + "".join(f"decltype({name}) {name}_; " for name in kept) + "};"
            yield f"    return Kept{{{', '.join(kept)}}};"
            yield "});"
            yield from (f"auto {name} = part{k}.{name}_;" for name in kept)
        yield from self._statements(last)

    def _statements(self, nodes: list[Node]) -> Iterator[str]:
        for node in nodes:
            text = node.form.format(*(self.names[x] if x.scope else x.form for x in node.operands))
            text = (self._declare(node) if node.dtype is not None else "") + text + ";"
            if node.body:
                before, after = text.split("@")
                yield before + "[&](auto&...) {"
                yield from ("    " + line for line in self._lines(node.body))
                yield "}" + after
            else:
                yield text


def declaration(column: Column) -> str:
    element = cpp_type(column.dtype)
    element = f"eagle::Vec<{element}, {column.components}>" if column.components else element
    settings = ", {}, {{{!r}, {}}}".format(*column.settings) if _core.roles[column.role].has_settings else ""
    return f"eagle::plugin::{column.role}<{element}>({_quoted(column.name)}{settings})"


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
