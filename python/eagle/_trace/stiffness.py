"""What a stiff method needs of a slope: its constraints and conservation laws, the layout of its matrix, and its Jacobian.

eagle/ode/detail/Structure.h reads the members that are written here.
"""

import functools
import math
import operator
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._errors import ColumnError
from .._place import Place
from . import graph
from . import operations as op
from .copying import copied
from .derivatives import differentiate
from .errors import refuse
from .graph import Node, Region
from .values import wrap

Store = Callable[[int, Node], None]

_SIGNS = {op.ADD: (1, 1), op.SUBTRACT: (1, -1), op.NEGATE: (-1,)}
_MOST_COEFFICIENTS = 2**21  # among which to look for conservation laws, in about a second


class Mass:
    """A mass matrix in which each constraint is a row of zeros."""

    def __init__(self, doubles: bytes, n: int) -> None:
        matrix = np.frombuffer(doubles)
        if matrix.size != n * n:
            raise ColumnError(f"solve_ode: mass has {math.isqrt(matrix.size)} rows, but y has {n} components")
        self.matrix = matrix.reshape(n, n).copy()
        self._sums = _vanishing_sums(self.matrix)
        self.matrix[list(self._sums)] = 0
        self.constraints = [row for row in range(n) if not self.matrix[row].any()]
        self.is_plain = np.array_equal(self.matrix != 0, np.eye(n, dtype=bool))

    def equations(self, slopes: Sequence[Node]) -> list[Node]:
        """The slopes, but for each constraint the sum of them that must be zero."""

        def total(weights: Any) -> Any:
            return functools.reduce(
                operator.add, (float(w) * wrap(x) for w, x in zip(weights, slopes, strict=True) if w)
            )

        return [total(self._sums[row]).node if row in self._sums else slope for row, slope in enumerate(slopes)]

    def members(self) -> list[str]:
        bands = [np.trim_zeros(row) for row in self.matrix]
        lowest = [int(np.argmax(row != 0)) for row in self.matrix]
        values = [*np.concatenate(bands).tolist(), 0.0]
        tables = _braced([_braced(lowest), _braced(np.cumsum([0, *map(len, bands)])), _braced(values)])
        return [
            f"static constexpr eagle::ode::detail::Bands<{len(bands)}, {len(values)}> bands = {tables};",
            "EAGLE_HD static constexpr double massMatrix(int row, int column) { return bands.at(row, column); }",
        ]


class Matrix:
    """`pattern` has the components on which each slope depends."""

    def __init__(self, pattern: Sequence[Collection[int]], mass: Mass | None, place: Place) -> None:
        self._n = n = len(pattern)
        filled = mass.matrix != 0 if mass else np.eye(n, dtype=bool)
        for row, columns in enumerate(pattern):
            filled[row, list(columns)] = True
        self._count = int(filled.sum())
        may_fit = self._count <= _core.most_entries
        self._layout = _core.fix_pivots(n, filled.tobytes(), not mass or mass.is_plain) if may_fit else None
        if (len(self._layout[-1]) if self._layout else n * n) > _core.most_entries:
            cures = [f"Order the equations so that number {k} involves y[{k}]" for k in range(n) if not filled[k, k]]
            refuse(
                f"a stiff method's matrix may have {_core.most_entries:,} entries with its fill, and that of these {n} "
                f"components needs more. {[*cures, 'Couple fewer of them, or use an explicit method'][0]}.",
                place,
            )

    def members(self) -> list[str]:
        if not self._layout:
            return []
        kind = f"eagle::ode::detail::SparseLayout<{self._n}, {len(self._layout[-1])}>"
        return [f"struct Layout {{ static constexpr {kind} value = {_braced(map(_braced, self._layout))}; }};"]

    def is_worth_writing_out(self, slope: Region) -> bool:
        """A dense Jacobian with many more entries than its slope has operations compiles sooner as calls on Duals."""
        return bool(self._layout) or self._count <= max(1000, 4 * len(slope.flat()))

    def jacobian(
        self, slope: Region, slopes: Sequence[Node], variables: Sequence[Node], entry: Store, by_time: Store
    ) -> Region:
        """The last variable is time. A derivative that is not finite, as that of a norm at zero, is left out."""
        function, new = copied(slope, harmless=True)
        tangents = differentiate(function, 0, variables)
        doubtful: set[Node] = set()  # the others can only overflow
        for node in function.flat():
            if (
                node.operation.cost >= op.DIVISION
                or not doubtful.isdisjoint(node.operands)
                or node.operation is op.VARIABLE
            ):
                doubtful.add(node)
        with graph.current().revisit(function):
            for row, node in enumerate(slopes):
                places = self._places(row)
                for k, derivative in sorted(tangents.get(new(node), {}).items()):
                    x = wrap(derivative)
                    usable = (
                        graph.where(np.isfinite(x).node, derivative, graph.constant(0, x.dtype))
                        if derivative in doubtful
                        else derivative
                    )
                    entry(places[k], usable) if k < self._n else by_time(row, usable)
        return function

    def _places(self, row: int) -> dict[int, int]:
        """Of a row's entries, by their columns."""
        if not self._layout:
            return {column: row * self._n + column for column in range(self._n)}
        _, first, _, columns = self._layout
        return {columns[e]: e for e in range(first[row], first[row + 1])}


def conservation_laws(slope: Region, slopes: Sequence[Node]) -> list[str]:
    """The members that list the sums of components which never change, since the terms of their slopes cancel."""
    order = {node: k for k, node in enumerate(slope.flat())}
    rows = [_terms(node, order) for node in slopes]
    columns = {term: k for k, term in enumerate(dict.fromkeys(term for row in rows for term in row))}
    if not 0 < len(rows) * len(columns) <= _MOST_COEFFICIENTS:
        return []
    matrix = np.zeros((len(rows), len(columns)))
    for own, row in zip(matrix, rows, strict=True):
        own[[columns[term] for term in row]] = list(row.values())
    laws = (" ".join(f"term({k}, {law[k]});" for k in np.flatnonzero(law)) for law in _vanishing_sums(matrix).values())
    calls = " ".join(f"visit([](const auto& term) EAGLE_ALWAYS {{ {law} }});" for law in laws if law.count(";") > 1)
    members = (
        "static constexpr bool hasLaws = true;",
        f"EAGLE_INLINE static void forLaws(const auto& visit) {{ {calls} }}",
    )
    return list(members) if calls else []


def _terms(total: Node, order: dict[Node, int]) -> dict[Node, float]:
    """The terms of a sum with their factors. Only a small whole or half number counts as a factor, as in a reaction."""

    def parts(node: Node) -> list[tuple[Node, float]]:
        if node.operation in _SIGNS:
            return list(zip(node.operands, _SIGNS[node.operation], strict=True))
        for known, other in (node.operands, node.operands[::-1]) if node.operation is op.MULTIPLY else ():
            if not known.scope and abs(known.value) <= 16 and known.value % 0.5 == 0:
                return [(other, float(known.value))]
        return []

    factors = defaultdict(float, {total: 1.0})
    sums = graph.reaching([total], lambda node: (part for part, _ in parts(node)))
    for node in sorted(filter(parts, sums), key=order.__getitem__, reverse=True):
        whole = factors.pop(node)
        for part, factor in parts(node):
            factors[part] += whole * factor
    return {term: factor for term, factor in factors.items() if term.value != 0}


def _vanishing_sums(matrix: np.ndarray[Any, Any]) -> dict[int, Any]:
    """For each row that earlier ones cancel, the weights of the rows in that sum."""
    n, m = matrix.shape
    pivots, sums = _core.find_dependent_rows(n, m, matrix.tobytes())
    return {row: weights for row, weights in enumerate(np.frombuffer(sums).reshape(n, n)) if pivots[row] < 0}


def _braced(items: Iterable[Any]) -> str:
    return "{" + ", ".join(map(str, items)) + "}"
