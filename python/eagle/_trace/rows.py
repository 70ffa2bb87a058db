"""Indexing by a value that is known only when the kernel runs: in a short vector, or in a sample's row in memory."""

from typing import Any, NoReturn

import numpy as np

from .._place import here
from . import flow, graph
from . import operations as op
from .buffers import TraceAgain, plan
from .errors import refuse, refuse_number
from .graph import Node
from .handles import from_the_end, reached, whole
from .operations import BOOL, INT
from .signature import LONGEST_VECTOR
from .values import HANDLERS, Number, Value, Vector, Weak, assigned, cells, checked, each, lift, wrap

# A vector chooses among all its components, which costs less than going to memory only if they are few.
_LONGEST_CHOICE = 8
_LONGEST_CAPTURED = 64


class OwnRow:
    """What a function sees of a column of vectors that stays in memory."""

    ndim = 1

    def __init__(self, name: str, node: Node, length: int, on_write: Any) -> None:
        self._name, self._node, self._on_write = name, node, on_write
        self.dtype, self.size, self.shape = node.dtype, length, (length,)

    def __len__(self) -> int:
        return self.size

    def _indices(self, key: Any) -> Any:
        if isinstance(key, slice | tuple | type(...) | None):
            self.as_whole()
        if isinstance(key, int | np.integer) and not -self.size <= key < self.size:
            refuse(f"index {key} is out of range for {self._name}, which has {self.size} values for each sample.")
        index = from_the_end(key, self.size, "a row's index")
        return cells(index, index.dtype)

    def __getitem__(self, key: Any) -> Any:
        return wrap(each(lambda index: graph.append(op.LOOKUP, self._node, index), self._indices(key)))

    def __setitem__(self, key: Any, value: Any) -> None:
        indices = self._indices(key)
        self._on_write()
        values = assigned(value, self.dtype, indices.shape, self._name)
        each(lambda *nodes: graph.append(op.SET_ENTRY, self._node, *nodes), indices, values, reached(True))

    def as_whole(self, *_: Any, **__: Any) -> NoReturn:
        """For any use but indexing. The column must then be a vector after all."""
        if self.size > LONGEST_VECTOR:
            refuse(
                f"{self._name} has {self.size:,} values for each sample, and the limit for a vector is "
                f"{LONGEST_VECTOR:,}. Index them one at a time, as in for k in range(len(x)): x[k]."
            )
        plan().rows[self._name] = False
        raise TraceAgain

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        self.as_whole()


_OF_ANY_OBJECT = {"__setattr__", "__hash__", "__repr__", "__str__", "__format__"}
for _name in {*vars(Value), *vars(Vector)} - vars(OwnRow).keys() - _OF_ANY_OBJECT:
    if _name.startswith("__") and callable(getattr(Vector, _name)):
        setattr(OwnRow, _name, OwnRow.as_whole)


def _choices(vector: Vector, key: Any) -> tuple[list[tuple[Any, tuple[Any, ...]]], Any]:
    """For each constant key that the traced one may be, where it is that; and where it is none."""
    parts = list(key) if isinstance(key, tuple) else [key]
    if len(parts) > vector.ndim or not all(isinstance(x, Number | int | np.integer | slice) for x in parts):
        refuse("a traced index is one integer, beside other integers and slices. Look the entries up one by one.")
    traced = [axis for axis, part in enumerate(parts) if isinstance(part, Number)]
    sources = graph.reaching(whole(parts[axis], "a vector's index").node for axis in traced)
    if flow.current().tentative and not any(x.operation is op.READ or x.operation.effect for x in sources):
        refuse_number()  # it counts the passes of a loop over constants, which is then unrolled
    if vector.column and vector.size > _LONGEST_CHOICE and vector.column not in plan().rows:
        plan().rows[vector.column] = True
        raise TraceAgain

    choices: list[tuple[Any, tuple[Any, ...]]] = [(True, tuple(parts))]
    outside: Any = False
    for axis in traced:
        length = vector.shape[axis]
        index = from_the_end(parts[axis], length, "a vector's index")
        outside = (index < 0) | (index >= length) | outside
        choices = [
            ((index == k) & where, (*rest[:axis], k, *rest[axis + 1 :]))
            for where, rest in choices
            for k in range(length)
        ]
    return choices, outside


def _out_of_range(vector: Vector) -> str:
    return f"an index is out of range for a vector of the shape {vector.shape} at {here()}"


def get(vector: Vector, key: Any) -> Any:
    choices, outside = _choices(vector, key)
    chosen = vector[choices[0][1]]
    if isinstance(chosen, Vector) and not vector.frozen:
        refuse("a traced index would give a copy of this part, and not a view. Index every axis, as in m[i, j].")
    for where, fixed in choices[1:]:
        chosen = np.where(where, vector[fixed], chosen)
    chosen = checked(chosen, outside, _out_of_range(vector))
    if isinstance(chosen, Vector):
        chosen.frozen = vector.frozen
    return chosen


def put(vector: Vector, key: Any, value: Any) -> None:
    choices, outside = _choices(vector, key)
    new = wrap(assigned(value, vector.dtype, vector[choices[0][1]].shape, "a vector"))
    flow.current().fail(reached(outside)[()], _out_of_range(vector))
    for where, fixed in choices:
        vector[fixed] = np.where(where, new, vector[fixed])


def item(owner: Any, key: Any) -> Any:
    """`owner[key]`, where a short list or array of numbers also takes a traced key."""
    is_traced = isinstance(key, Number) or (type(key) is tuple and any(isinstance(part, Number) for part in key))
    if not is_traced or not isinstance(owner, list | tuple | np.ndarray) or not 0 < len(owner) <= _LONGEST_CAPTURED:
        return owner[key]
    if not all(isinstance(x, Value | int | float | np.number | list | tuple | np.ndarray) for x in owner):
        return owner[key]
    vector = lift(owner)
    if vector.size > _LONGEST_CAPTURED:
        return owner[key]
    vector.frozen = "a traced index gives a copy of a part of a list or an array."
    chosen = get(vector, key.astype(INT) if isinstance(key, Number) and key.dtype == BOOL else key)
    if isinstance(chosen, Vector) and any(isinstance(x, Vector) and not x.frozen for x in owner):
        refuse("a traced index would give a copy of one of these arrays, and not the array. Choose with np.where.")
    return Weak(chosen.node) if all(lift(x).weak for x in owner) else chosen


HANDLERS.update(get=get, put=put)
