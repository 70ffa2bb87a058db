"""What a traced function sees of a table, a random stream and a tally."""

from typing import Any, NoReturn

import numpy as np

from . import graph
from . import operations as op
from .errors import refuse, suggestion
from .functions import strong
from .graph import Node
from .operations import BOOL, DOUBLE, INT, SINGLE, UINT
from .values import Weak, cells, checked, each, lift, wrap

HANDLES: dict[str, type["Handle"]] = {}


class Handle:
    """A subclass names the role that it stands for. A column of any other role is seen as its numbers."""

    ADVICE: str

    def __init_subclass__(cls, role: str) -> None:
        HANDLES[role] = cls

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


class RandomStream(Handle, role="random"):
    """Named as a NumPy Generator. Where `where` is false, a draw gives its mean and leaves the stream where it is."""

    ADVICE = "Draw from a Random with random(), uniform(), normal(), exponential(), integers() or bits()."

    def _draw(self, name: str, dtype: Any, masks: Any, *parameters: Any) -> Any:
        operation = op.DRAW_INTEGER if parameters else op.DRAW
        operands = (*(cells(x, x.dtype) for x in parameters), reached(masks))
        return wrap(
            each(lambda *nodes: graph.append(operation, self._node, *nodes, dtype=dtype, detail=name), *operands)
        )

    def random(self, size: Any = None, dtype: Any = DOUBLE, *, where: Any = True) -> Any:
        x = self._draw("uniform", DOUBLE, _masks(size, where))
        return x if _real_type(dtype) == DOUBLE else np.minimum(x.astype(dtype), 1 - 2.0**-24)  # it may round to 1

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None, *, where: Any = True) -> Any:
        masks, low, high = _masks(size, where, low, high), _real(low), _real(high)
        width = high - low
        wrong = _where_drawn(masks, np.logical_not((width >= 0) & (width < np.inf)))
        x = _scaled(low, width, self._draw("uniform", DOUBLE, masks))
        return checked(x, wrong, "uniform needs finite bounds, with low no greater than high")

    def standard_normal(self, size: Any = None, dtype: Any = DOUBLE, *, where: Any = True) -> Any:
        return self.normal(size=size, where=where).astype(_real_type(dtype))

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None, *, where: Any = True) -> Any:
        masks, scale = _masks(size, where, loc, scale), _real(scale)
        x = _scaled(_real(loc), scale, self._draw("normal", DOUBLE, masks))
        return checked(x, _where_drawn(masks, scale < 0), "the scale of normal must not be negative")

    def exponential(self, scale: Any = 1.0, size: Any = None, *, where: Any = True) -> Any:
        masks, scale = _masks(size, where, scale), _real(scale)
        x = _scaled(0.0, scale, self._draw("exponential", DOUBLE, masks))
        return checked(x, _where_drawn(masks, scale < 0), "the scale of exponential must not be negative")

    def bits(self, size: Any = None, *, where: Any = True) -> Any:
        return self._draw("bits", UINT, _masks(size, where))

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = INT,
        endpoint: bool = False,
        *,
        where: Any = True,
    ) -> Any:
        """From `low` to before `high`, or with `endpoint` to `high` itself."""
        dtype = graph.supported(dtype)
        if dtype.kind == "f":
            refuse(f"the dtype of integers is an integer's or bool, not {dtype}.")
        low, high = (_bound(x) for x in ((0, low) if high is None else (low, high)))
        masks, beyond = _masks(size, where, low, high), int(not endpoint)
        least, most = (0, 1) if dtype == BOOL else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        first, end = (lift(np.uint64(x % 2**64)) if isinstance(x, int) else x.astype(UINT) for x in (low, high))
        x = (first + self._draw("integer", UINT, masks, end - first - beyond)).astype(dtype)
        for outside in (low < least, high > most + beyond):
            x = checked(x, _where_drawn(masks, outside), f"a bound of integers does not fit {dtype}")
        empty = low > high if endpoint else low >= high
        return checked(x, _where_drawn(masks, empty), "there are no integers from low to high")


def reached(where: Any) -> Any:
    """The nodes of a condition, for the samples that get to this line."""
    return each(lambda node: graph.both(graph.mask(), node), cells(lift(where), BOOL))


def _masks(size: Any, where: Any, *parameters: Any) -> Any:
    """For each number that is drawn, whether it is."""
    shapes = [lift(x).shape for x in (where, *parameters)]
    try:
        shape = np.broadcast_shapes(*shapes, () if size is None else size)
    except ValueError:
        shape = None
    if shape is None or (size is not None and shape != np.broadcast_shapes(size)):
        refuse(f"a draw of the size {size} cannot take arguments of the shapes {', '.join(map(str, shapes))}.")
    return wrap(np.broadcast_to(cells(lift(where), BOOL), shape).copy())


def _where_drawn(masks: Any, wrong: Any) -> Any:
    """A constant stays one, so that the tracer itself refuses it."""
    known = _known(lift(wrong))
    return masks & wrong if known is None else bool(known.any()) and masks


def _known(x: Any) -> Any:
    """The value of a constant, which spares its check at run time; or else None."""
    nodes = cells(x, x.dtype)
    return None if any(node.scope for node in nodes.flat) else each(lambda node: node.value, nodes).astype(x.dtype)


def _real(parameter: Any) -> Any:
    """In float64, as NumPy takes it."""
    x = lift(parameter).astype(DOUBLE)
    known = _known(x)
    return x if known is None else known if x.shape else float(known)


def _bound(parameter: Any) -> Any:
    """A constant becomes a Python integer, since it may be 2**64."""
    if isinstance(parameter, int | np.integer):
        return int(parameter)
    return whole(parameter, "a bound")


def _real_type(dtype: Any) -> Any:
    return np.dtype(dtype) if np.dtype(dtype) in (SINGLE, DOUBLE) else refuse("a draw's dtype is float32 or float64.")


def _scaled(offset: Any, scale: Any, x: Any) -> Any:
    x = x if type(scale) is float and scale == 1 else x * scale
    return x if type(offset) is float and offset == 0 else x + offset


class TallyBins(Handle, role="tally"):
    ADVICE = "Add into a Tally with add(bin, value, where=condition); its number of bins is size."

    size = Table.size
    __getitem__ = Handle._misused

    def add(self, bin: Any, value: Any = 1.0, *, where: Any = True) -> None:
        bin = whole(bin, "a tally's bin")
        operands = cells(bin, bin.dtype), cells(lift(value), DOUBLE), reached(where)
        each(lambda *nodes: graph.append(op.DEPOSIT, self._node, *nodes), *operands)
