"""What a traced function sees of Records and of a Stack, and how the fields of a row share one column."""

import collections
import functools
import keyword
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from . import graph
from . import operations as op
from .buffers import TraceAgain, plan
from .errors import refuse
from .graph import Node
from .handles import Handle, reached
from .operations import DOUBLE
from .signature import LONGEST_VECTOR, DType, Field
from .values import Number, Weak, cells, common, each, lift, wrap

_LONE = "value"  # the name of a field that was given without one


class Layout(NamedTuple):
    """A row is a vector of words. Where its fields differ in type, each word holds the bits of one component."""

    fields: tuple[Field, ...] = ()
    weak: frozenset[str] = frozenset()  # the fields that have been Python's numbers everywhere so far
    is_lone: bool = False  # whether its one field has no name

    @property
    def word(self) -> DType:
        dtypes = {field.dtype for field in self.fields} or {DOUBLE}
        return dtypes.pop() if len(dtypes) == 1 else np.dtype(f"u{max(4, *(dtype.itemsize for dtype in dtypes))}")

    @property
    def components(self) -> int:
        words = sum(field.components or 1 for field in self.fields)
        return words if words > 1 else 0


def _as_word(node: Node, word: DType) -> Node:
    if node.dtype.kind == "f" and node.dtype != word:
        node = graph.node(op.TO_BITS, node, dtype=np.dtype(f"u{node.dtype.itemsize}"))
    return graph.convert(node, word)


def _from_word(node: Node, dtype: DType) -> Node:
    if dtype.kind == "f" and node.dtype != dtype:
        return graph.node(op.FROM_BITS, graph.convert(node, np.dtype(f"u{dtype.itemsize}")), dtype=dtype)
    return graph.convert(node, dtype)


def _layout_of(values: Mapping[str, Any], is_lone: bool) -> Layout:
    for name, x in values.items():
        if (
            not (name.isidentifier() and name.isascii())
            or keyword.iskeyword(name)
            or name[0] == "_"
            or name == "sample"
        ):
            refuse(f"a field cannot be called {name!r}. Use a plain name in ASCII, other than sample.")
        if x.ndim > 1:
            refuse(f"{name} has the shape {x.shape}, but a field is a number or a vector. Pass its ravel().")
    fields = tuple(Field(name, x.dtype, x.shape[0] if x.shape else 0) for name, x in values.items())
    layout = Layout(fields, frozenset(name for name, x in values.items() if x.weak), is_lone)
    if layout.components > LONGEST_VECTOR:
        refuse(f"a row has {layout.components:,} numbers here, and the limit is {LONGEST_VECTOR:,}.")
    return layout


def _widened(known: Layout, values: Mapping[str, Any], is_lone: bool) -> Layout:
    """Each field gets the type that NumPy would give all the values that it has."""
    new = _layout_of(values, is_lone)
    shapes = [sorted((field.name, field.components) for field in each.fields) for each in (known, new)]
    if shapes[0] != shapes[1]:
        before, now = (", ".join(name + f"[{k}]" * bool(k) for name, k in each) for each in shapes)
        refuse(f"every row has the same fields, but this one has {now}, and another has {before}.")

    def wider(field: Field) -> Field:
        example = (Weak if field.name in known.weak else Number)(graph.whatever(field.dtype))
        return field._replace(dtype=common(example, values[field.name]))

    return Layout(tuple(map(wider, known.fields)), known.weak & new.weak, known.is_lone)


class _Appends:
    _node: Node
    _was_read = False  # before any layout was known

    def _append(self, method: str, unnamed: tuple[Any, ...], named: Mapping[str, Any], where: Any) -> None:
        if len(unnamed) + bool(named) != 1:
            refuse(f"write {method}(x) for one value, or name each, as in {method}(energy=e, cell=c).")
        if lift(where).shape:
            refuse(f"the condition of {method} is one for the whole row. Join those of a vector with np.any or np.all.")
        values = {name: lift(x) for name, x in (named or {_LONE: unnamed[0]}).items()}
        name = self._node.detail
        known = plan().layouts.get(name)
        layout = plan().layouts[name] = _widened(known, values, not named) if known else _layout_of(values, not named)
        if self._was_read or (known and known.fields != layout.fields):
            raise TraceAgain
        words = [_as_word(x, layout.word) for each in layout.fields for x in cells(values[each.name], each.dtype).flat]
        row = graph.append(op.calling("np::pack", 1 + len(words)), self._node, *words, dtype=layout.word)
        graph.append(op.APPEND, self._node, row, reached(where)[()], detail=method)


class RecordWriter(_Appends, Handle, role="records"):
    ADVICE = "Append to Records with add(name=value, ..., where=condition). They can be read only after the call."

    __getitem__ = Handle._misused

    def add(self, *unnamed: Any, where: Any = True, **named: Any) -> None:
        self._append("add", unnamed, named, where)


@functools.cache
def _entry(names: tuple[str, ...]) -> Any:
    return collections.namedtuple("Entry", names)


class Stack(_Appends, Handle, role="stack"):
    ADVICE = "A Stack has push(name=value, ..., where=condition), pop() and size."

    __getitem__ = Handle._misused

    @property
    def size(self) -> Any:
        size = Weak(graph.append(op.STACK_SIZE, self._node), most=2**31)
        size.is_natural = True
        return size

    def push(self, *unnamed: Any, where: Any = True, **named: Any) -> None:
        self._append("push", unnamed, named, where)

    def pop(self) -> Any:
        """Until the trace has come to a push, it cannot tell what there is to pop. That push starts it again."""
        layout: Layout | None = plan().layouts.get(self._node.detail)
        if layout is None:
            self._was_read = True
            raise IndexError("pop from an empty stack")
        row = graph.append(op.POP, self._node, reached(True)[()], dtype=layout.word)
        words = iter([graph.node(op.COMPONENT, row, detail=k) for k in range(layout.components)] or [row])
        values = [
            wrap(each(lambda _, to=field.dtype: _from_word(next(words), to), np.empty(field.components or ())))
            for field in layout.fields
        ]
        return values[0] if layout.is_lone else _entry(tuple(field.name for field in layout.fields))(*values)
