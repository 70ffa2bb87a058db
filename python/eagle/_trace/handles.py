"""What a traced function sees of a table and a tally, and the base of all columns that are not numbers."""

from typing import Any, NoReturn

import numpy as np

from . import graph
from . import operations as op
from .errors import refuse, suggestion
from .functions import strong
from .graph import Node
from .operations import BOOL, DOUBLE, INT
from .values import Weak, cells, each, lift, wrap

HANDLES: dict[str, type["Handle"]] = {}


class Handle:
    """A subclass names the role that it stands for. A column of any other role is seen as its numbers."""

    ADVICE: str

    def __init_subclass__(cls, role: str) -> None:
        HANDLES[role] = cls

    def __init__(self, node: Node, components: int, layout: tuple[Any, ...] = ()) -> None:
        self._node = node
        self._layout = layout
        self._components = components

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        refuse(f"there is no {name} here.{suggestion(name, (x for x in dir(self) if x[0] != '_'))} {self.ADVICE}")

    def _misused(self, *_: Any, **__: Any) -> NoReturn:
        refuse(self.ADVICE)

    __array__ = __len__ = __iter__ = __bool__ = __float__ = __call__ = __setitem__ = _misused
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _misused


def whole(value: Any, what: str) -> Any:
    x = strong(value)
    if x.dtype.kind not in "iu":
        refuse(f"{what} is an integer, not {x.dtype}. Write np.floor(x).astype(int).")
    return x


def from_the_end(key: Any, size: Any, what: str) -> Any:
    """The index that a key stands for, which may be negative as in Python."""
    index = whole(key, what)
    if index.dtype.kind == "i" and not (lift(key).weak and lift(key).is_natural):
        index = index.astype(INT)
        return np.where((index < 0) & (index + size >= 0), index + size, index)
    return index


class Table(Handle, role="table"):
    ADVICE = "A table is read-only. Index it with an integer, as in table[i]; its length is table.size."

    @property
    def size(self) -> Any:
        """The number of entries."""
        size = Weak(graph.node(op.SIZE, self._node), most=2**56)
        size.is_of_keywords = True
        return size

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
        index = from_the_end(key, self.size, "a table's index")
        entries = each(lambda i: graph.node(op.LOOKUP, self._node, i), cells(index, index.dtype))
        if not self._components:
            return wrap(entries)
        parts = [each(lambda e, k=k: graph.node(op.COMPONENT, e, detail=k), entries) for k in range(self._components)]
        return wrap(np.stack(parts))


def reached(where: Any) -> Any:
    """The nodes of a condition, for the samples that get to this line."""
    return each(lambda node: graph.both(graph.mask(), node), cells(lift(where), BOOL))


class TallyBins(Handle, role="tally"):
    ADVICE = (
        "Add into a Tally with add(bin, value, where=condition), or add_at(point, value); its number of bins is size."
    )

    size = Table.size
    __getitem__ = Handle._misused

    @property
    def shape(self) -> Any:
        """The number of bins along each axis."""
        if not self._layout:
            return (wrap(graph.node(op.SIZE, self._node)),)
        # A saved kernel may be given another tally of as many bins.
        last = self._bins("binOf", [lift(np.int64(length - 1)) for length in self._layout[0]])
        graph.append(op.RAISE, reached(last < 0)[()], detail=f"the tally must have the shape {self._layout[0]}")
        return self._layout[0]

    @property
    def _rank(self) -> int:
        return len(self._layout[0]) if self._layout else 1

    def add(self, bin: Any, value: Any = 1.0, *, where: Any = True) -> None:
        """A tally with several axes takes an index for each. Vectors of indices or of values make several deposits."""
        if self._rank > 1 or isinstance(bin, tuple):
            indices = (whole(index, "a tally's bin").astype(INT) for index in self._each_axis(bin, "add", "indices"))
            bin = self._bins("binOf", list(indices))
        self._deposit(whole(bin, "a tally's bin"), value, where)

    def add_at(self, point: Any, value: Any = 1.0, *, where: Any = True) -> None:
        """Adds to the bin that has the point, as np.histogramdd does. A point outside the edges adds nothing."""
        if not self._layout or not self._layout[1]:
            refuse("add_at needs a Tally with edges, as in Tally(edges=np.linspace(0, 1, 11)).")
        is_bare = self._rank == 1 and not isinstance(point, tuple)
        coordinates = [point] if is_bare else self._each_axis(point, "add_at", "coordinates")
        bin = self._bins("binAt", [lift(x).astype(DOUBLE) for x in coordinates])
        self._deposit(bin, value, (bin != -1) & lift(where).astype(BOOL))

    def _deposit(self, bin: Any, value: Any, where: Any) -> None:
        operands = cells(bin, bin.dtype), cells(lift(value), DOUBLE), reached(where)
        each(lambda *nodes: graph.append(op.DEPOSIT, self._node, *nodes), *operands)

    def _each_axis(self, given: Any, method: str, what: str) -> list[Any]:
        parts = list(given) if isinstance(given, tuple | list) or lift(given).shape else [given]
        if len(parts) != self._rank:
            refuse(
                f"{method} takes a tuple of {self._rank} {what} for this tally, one for each axis, and not of {len(parts)}."
            )
        return parts

    def _bins(self, method: str, parts: list[Any]) -> Any:
        operation = op.binning(method, len(parts))
        return wrap(
            each(lambda *nodes: graph.append(operation, self._node, *nodes), *(cells(x, x.dtype) for x in parts))
        )
