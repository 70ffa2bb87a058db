"""What a traced function sees of a Random or a Sobol."""

from typing import Any

import numpy as np

from . import graph
from . import operations as op
from .errors import refuse
from .handles import Handle, Table, reached, whole
from .operations import BOOL, DOUBLE, INT, SINGLE, UINT
from .values import cells, checked, each, lift, wrap


class RandomStream(Handle, role="random"):
    """Named as a NumPy Generator. Where `where` is false, a draw leaves the stream where it is."""

    ADVICE = (
        "Draw from a Random with random(), uniform(), normal(), exponential(), integers() or bits(); or with poisson(), "
        "binomial(), gamma(), beta(), lognormal(), choice() or direction()."
    )

    def _draw(self, name: str, dtype: Any, masks: Any, *parameters: Any) -> Any:
        operation = op.DRAW_INTEGER if name == "integer" else op.drawing(len(parameters)) if parameters else op.DRAW
        operands = (*(cells(x, x.dtype) for x in parameters), reached(masks))
        return wrap(
            each(lambda *nodes: graph.append(operation, self._node, *nodes, dtype=dtype, detail=name), *operands)
        )

    def _vector(self, name: str, length: int, mask: graph.Node) -> list[graph.Node]:
        drawn = graph.append(op.DRAW, self._node, mask, dtype=DOUBLE, detail=name)
        return [graph.node(op.COMPONENT, drawn, detail=k) for k in range(length)]

    def _normals(self, masks: Any) -> Any:
        """Neighbours with the same mask share a draw."""
        own = np.array(reached(masks), object)
        waiting, nodes = list(own.flat)[::-1], list[graph.Node]()
        while waiting:
            mask = waiting.pop()
            if waiting and waiting[-1] is mask:
                nodes += self._vector("template normals<2>", 2, waiting.pop())
            else:
                nodes.append(graph.append(op.DRAW, self._node, mask, dtype=DOUBLE, detail="normal"))
        return wrap(np.array(nodes, object).reshape(own.shape)[()])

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
        x = _scaled(_real(loc), scale, self._normals(masks))
        return checked(x, _where_drawn(masks, scale < 0), "the scale of normal must not be negative")

    def exponential(self, scale: Any = 1.0, size: Any = None, *, where: Any = True) -> Any:
        masks, scale = _masks(size, where, scale), _real(scale)
        x = _scaled(0.0, scale, self._draw("exponential", DOUBLE, masks))
        return checked(x, _where_drawn(masks, scale < 0), "the scale of exponential must not be negative")

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None, *, where: Any = True) -> Any:
        masks, sigma = _masks(size, where, mean, sigma), _real(sigma)
        x = np.where(masks, np.exp(_scaled(_real(mean), sigma, self._normals(masks))), 0.0)
        return checked(x, _where_drawn(masks, sigma < 0), "the sigma of lognormal must not be negative")

    def standard_gamma(self, shape: Any, size: Any = None, dtype: Any = DOUBLE, *, where: Any = True) -> Any:
        return self.gamma(shape, size=size, where=where).astype(_real_type(dtype))

    def gamma(self, shape: Any, scale: Any = 1.0, size: Any = None, *, where: Any = True) -> Any:
        masks, scale = _masks(size, where, shape, scale), _real(scale)
        x = self._shaped("gamma", masks, "the shape of gamma must be finite, and not negative", shape)
        return checked(
            _scaled(0.0, scale, x), _where_drawn(masks, scale < 0), "the scale of gamma must not be negative"
        )

    def beta(self, a: Any, b: Any, size: Any = None, *, where: Any = True) -> Any:
        return self._shaped("beta", _masks(size, where, a, b), "the a and b of beta must be finite and positive", a, b)

    def _shaped(self, name: str, masks: Any, complaint: str, *shapes: Any) -> Any:
        shapes = tuple(lift(shape).astype(DOUBLE) for shape in shapes)
        x = self._draw(name, DOUBLE, masks, *shapes)
        for shape in shapes:
            x = wrap(each(lambda *nodes: graph.node(op.SHAPED, *nodes), cells(x, DOUBLE), cells(shape, DOUBLE)))
        return checked(x, np.isnan(x), complaint)

    def poisson(self, lam: Any = 1.0, size: Any = None, *, where: Any = True) -> Any:
        k = self._draw("poisson", INT, _masks(size, where, lam), lift(lam).astype(DOUBLE))
        return checked(k, k < 0, "the mean of poisson must be from 0 to 1e15")

    def binomial(self, n: Any, p: Any, size: Any = None, *, where: Any = True) -> Any:
        k = self._draw("binomial", INT, _masks(size, where, n, p), lift(n).astype(DOUBLE), lift(p).astype(DOUBLE))
        return checked(k, k < 0, "binomial needs a whole n from 0 to 1e15, and a p from 0 to 1")

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None, *, where: Any = True) -> Any:
        """One of `a`, or of `range(a)`, by the weights `p`. Each is a vector or a table, and `p` may have any sum."""
        if replace is not True:
            refuse("choice draws with replacement only.")
        a, p = (x if x is None or isinstance(x, Table) else lift(x) for x in (a, p))
        if any(x._components if isinstance(x, Table) else np.ndim(x) > 1 for x in (a, p)) or _length(p, 1) is None:
            refuse("choice takes a count or a vector, and a vector of weights as p.")
        count = whole(a, "the count of choice") if _length(a) is None else _length(a)
        if p is None:
            k = self.integers(count, size=size, where=where)
        else:
            weights = [p._node] if isinstance(p, Table) else list(cells(p.astype(DOUBLE), DOUBLE))
            draw = op.drawing(len(weights), as_vector=not isinstance(p, Table))
            masks = reached(_masks(size, where))
            k = wrap(
                each(lambda mask: graph.append(draw, self._node, *weights, mask, dtype=INT, detail="choice"), masks)
            )
            k = checked(k, k < 0, "the weights of choice must be finite and not negative, and not all zero")
            k = checked(k, count != _length(p), "choice needs a weight in p for each of a")
        if _length(a) is None:
            return k

        def entry(index: graph.Node) -> Any:
            return graph.node(op.PEEK, a._node, index) if isinstance(a, Table) else a[wrap(index)].node

        chosen = wrap(each(entry, cells(k, INT)))
        return np.where(_masks(size, where), chosen, 0).astype(chosen.dtype)

    def direction(self, *, where: Any = True) -> Any:
        """A vector of three, uniform on the unit sphere."""
        if lift(where).shape:
            refuse("a direction takes one condition as where.")
        return wrap(np.array(self._vector("direction", 3, reached(where)[()]), object))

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


def _length(x: Any, of_none: int | None = None) -> Any:
    """None for a number."""
    return of_none if x is None else x.size if isinstance(x, Table) or x.shape else None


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
