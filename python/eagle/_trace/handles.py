"""What a traced function sees of a table, a random stream and a tally."""

from typing import Any, NoReturn

import numpy as np

from . import graph
from .errors import refuse, suggestion
from .functions import strong
from .graph import BOOL, DOUBLE, INT, UINT, Node
from .values import Number, Weak, cells, each, lift, wrap


class Handle:
    ADVICE: str

    def __init__(self, node: Node, components: int) -> None:
        self._node = node
        self._components = components

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        refuse(f"there is no {name} here.{suggestion(name, dir(self))} {self.ADVICE}")

    def _misused(self, *_: Any, **__: Any) -> NoReturn:
        refuse(self.ADVICE)

    __array__ = __len__ = __iter__ = __bool__ = __float__ = __call__ = __setitem__ = _misused
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _misused


def _whole(value: Any, what: str) -> Any:
    x = strong(value)
    if x.dtype.kind not in "iu":
        refuse(f"{what} is an integer, not {x.dtype}. Write np.floor(x).astype(int).")
    return x


class Table(Handle):
    ADVICE = "A table is read-only. Index it with an integer, as in table[i]; its length is table.size."

    @property
    def size(self) -> Any:
        """The number of entries."""
        return Weak(graph.node(f"{graph.cpp_type(INT)}({{}}.size())", INT, self._node))

    def __getitem__(self, key: Any) -> Any:
        if self._components:
            if not isinstance(key, tuple) or len(key) != 2 or isinstance(key[1], slice):
                refuse("this table has the shape (k, m). Write table[:, i] for the vector at i, or table[j, i].")
            if np.ndim(lift(key[1])) > 0 and not isinstance(key[0], slice) and np.ndim(lift(key[0])) > 0:
                refuse("a table takes a vector of indices on one axis only. Look the entries up one by one.")
            return self._look_up(key[1])[key[0]]
        if isinstance(key, tuple | slice):
            refuse(self.ADVICE)
        return self._look_up(key)

    def _look_up(self, key: Any) -> Any:
        index = _whole(key, "a table's index")
        if index.dtype.kind == "i":
            index = index.astype(INT)
            index = np.where((index < 0) & (index + self.size >= 0), index + self.size, index)
        dtype = self._node.dtype
        entries = each(lambda i: graph.node(graph.LOOKUP, dtype, self._node, i), cells(index, index.dtype))
        if not self._components:
            return wrap(entries)
        parts = [each(lambda e, k=k: graph.node(f"{{}}[{k}]", dtype, e), entries) for k in range(self._components)]
        return wrap(np.stack(parts))


class RandomStream(Handle):
    """Named as a NumPy Generator. Where `where` is false, a draw gives its mean and leaves the stream where it is."""

    ADVICE = "Draw from a Random with random(), uniform(), normal(), exponential(), integers() or bits()."

    def _draw(self, name: str, dtype: Any, size: Any, where: Any, *parameters: Any) -> Any:
        shape = np.broadcast_shapes(*(lift(x).shape for x in (where, *parameters))) if size is None else size
        masks = np.broadcast_to(cells(lift(where), BOOL), shape)
        return wrap(each(lambda mask: graph.append(f"{{}}.{name}({{}})", dtype, self._node, mask, effect=True), masks))

    def random(self, size: Any = None, *, where: Any = True) -> Any:
        return self._draw("uniform", self._node.dtype, size, where)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None, *, where: Any = True) -> Any:
        width = 1.0 if (type(low), type(high)) == (float, float) and high - low == 1 else lift(high) - lift(low)
        return _scaled(low, width, self._draw("uniform", self._node.dtype, size, where, low, high))

    def standard_normal(self, size: Any = None, *, where: Any = True) -> Any:
        return self.normal(size=size, where=where)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None, *, where: Any = True) -> Any:
        return _scaled(loc, scale, self._draw("normal", self._node.dtype, size, where, loc, scale))

    def exponential(self, scale: Any = 1.0, size: Any = None, *, where: Any = True) -> Any:
        return _scaled(0.0, scale, self._draw("exponential", self._node.dtype, size, where, scale))

    def bits(self, size: Any = None, *, where: Any = True) -> Any:
        return self._draw("bits", UINT, size, where)

    def integers(self, low: Any, high: Any = None, size: Any = None, *, where: Any = True) -> Any:
        """From `low` to before `high`. The bias is at most (high - low) / 2**64."""
        low, high = (_whole(x, "a bound").astype(INT) for x in ((0, low) if high is None else (low, high)))
        first, last = (x.node.value if isinstance(x, Number) else None for x in (low, high))
        if first is not None and last is not None and first >= last:
            refuse(f"there are no integers from {first} to before {last}.")
        return low + (self._draw("bits", UINT, size, where, low, high) % (high - low).astype(UINT)).astype(INT)


def _scaled(offset: Any, scale: Any, x: Any) -> Any:
    x = x if type(scale) is float and scale == 1 else x * scale
    return x if type(offset) is float and offset == 0 else x + offset


class TallyBins(Handle):
    ADVICE = "Add into a Tally with add(bin, value, where=condition); its number of bins is size."

    size = Table.size
    __getitem__ = Handle._misused

    def add(self, bin: Any, value: Any = 1.0, *, where: Any = True) -> None:
        bin = _whole(bin, "a tally's bin")
        operands = cells(lift(where), BOOL), cells(bin, bin.dtype), cells(lift(value), DOUBLE)
        each(lambda mask, *rest: graph.statement(graph.DEPOSIT, mask, self._node, *rest), *operands)
