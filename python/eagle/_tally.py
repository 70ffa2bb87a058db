"""The column of bins that all samples add into."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from . import _core
from ._arrays import CPU, Array
from ._at_once import require_no_block
from ._errors import ColumnError
from ._inputs import Inputs, write_back
from ._objects import Placed, axes_in
from ._refusals import whole
from ._tabular import TallyResult

_MOST_BINS = 2**31 - 1


def _edges_of(given: Any) -> list[npt.NDArray[np.float64]]:
    edges = axes_in("Tally: edges", given)
    edges = list(edges[0]) if len(edges) == 1 and edges[0].ndim == 2 else edges
    if any(each.ndim != 1 for each in edges):
        raise ColumnError("Tally: edges has a vector of rising numbers for each axis, as in edges=(x_edges, y_edges)")
    return edges


class Tally(Placed):
    """Bins that all samples add into, with the same result in any order. Deposits build up until a reset.

    It has a number of `bins`, or a shape of them, or the `edges` of each axis. Each deposit is rounded to a multiple of
    `resolution`. The standard error comes from `batches` groups of samples. Tallies of the same settings add with `+`
    and `sum`, exactly.

    Raises Error if edges do not rise, or if there would be 2³¹ bins or more.
    """

    def __init__(
        self,
        bins: int | Sequence[int] | None = None,
        *,
        edges: Any = None,
        resolution: float = 1e-9,
        batches: int = 32,
    ) -> None:
        if (bins is None) == (edges is None):
            raise ColumnError("Tally: give either its bins, as in Tally(10) or Tally((3, 4)), or its edges")
        self._edges = [] if edges is None else _edges_of(edges)
        if edges is not None:
            self._shape = tuple(len(each) - 1 for each in self._edges)
        else:
            lengths = list(bins) if np.ndim(bins) == 1 else [bins]  # type: ignore[arg-type]
            self._shape = tuple(whole("Tally: bins", each, 1, _MOST_BINS) for each in lengths)
        _core.check_axes("Tally", self._axes())
        if not 1e-280 <= resolution <= 1e280:
            raise ColumnError(f"Tally: resolution is {resolution}; it must be from 1e-280 to 1e+280")
        self._settings = (math.prod(self._shape), float(resolution), whole("Tally: batches", batches, 1, 2**20))
        self._traits = ("tally", "float64", self._settings[0])  # a program is for one number of bins
        self._layout = (self._shape, bool(self._edges)) if self._edges or len(self._shape) > 1 else ()
        self._bins: _core.PortableTally | None = None
        self._brought: list[_core.Deposits] = []  # by pickling or adding, until there are bins

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of bins along each axis."""
        return self._shape

    @property
    def edges(self) -> tuple[npt.NDArray[np.float64], ...] | None:
        """Those of each axis, or None if it was made without."""
        return tuple(each.copy() for each in self._edges) or None

    def result(self) -> TallyResult:
        """Waits for the device. Raises if a deposit was refused, or if the resolution is too coarse for a bin."""
        require_no_block("Tally.result")
        bins = self._bins or self._made(CPU, self._brought)
        result = TallyResult(*(part.to_host().reshape(self.shape) for part in bins.download()))
        result._edges = self.edges
        return result

    def totals(self, out: Array) -> None:
        """Writes each bin's total into a float64 array on the tally's device, without waiting for it.

        Where `result` would raise, it writes NaN. Raises ColumnError unless `out` has a value for each bin.
        """
        require_no_block("Tally.totals", "Record it with pipeline.totals(tally, out)")
        inputs = Inputs("totals", self._totals_into(out))
        inputs.write_in_place(["out"])
        _core.Call("totals", inputs.columns()).totals()
        write_back(inputs.views.values())

    def _totals_into(self, out: Array) -> dict[str, Any]:
        shape = getattr(out, "shape", None)
        if shape is None or tuple(shape) not in (self.shape, self._settings[:1]) or len(shape) > 2:
            found = f"a {type(out).__name__}" if shape is None else f"of the shape {tuple(shape)}"
            raise ColumnError(f"totals: 'out' is {found}; pass a float64 array of the shape {self._settings[:1]}")
        return {"tally": self, "out": _core.Marked("table", out)}

    def reset(self) -> None:
        """Empties the bins."""
        require_no_block("Tally.reset", "Record it with pipeline.reset(tally)")
        self._brought = []
        if self._bins is not None:
            self._bins.reset()

    def _axes(self) -> list[Any]:
        return [each.tolist() for each in self._edges] or list(self.shape)

    def _made(self, gpu: int, parts: "list[_core.Deposits]") -> _core.PortableTally:
        return _core.PortableTally(gpu, self._axes(), *self._settings[1:], parts)

    def _place(self, gpu: int, *_: object) -> _core.Tally:
        if self._bins is None:
            self._bins = self._made(gpu, self._brought)
            self._gpu, self._brought = gpu, []
        return self._bins

    def _deposits(self, operation: str) -> "list[_core.Deposits]":
        require_no_block(operation)
        return self._brought if self._bins is None else [self._bins.deposits(operation)]

    def __add__(self, other: "Tally") -> "Tally":
        """A new tally, with the very bits that one would have had from the calls of both. Their devices may differ."""
        if not isinstance(other, Tally):
            return NotImplemented
        if (other._settings, other._axes()) != (self._settings, self._axes()):
            raise ColumnError(f"{self} and {other} cannot be added. Make them with the same bins, edges and settings")
        operation = "adding tallies"
        total = self._empty()
        total._brought = [self._made(CPU, self._deposits(operation) + other._deposits(operation)).deposits(operation)]
        return total

    def __radd__(self, other: Literal[0]) -> "Tally":
        """`sum` starts from 0."""
        return self + self._empty() if isinstance(other, int) and other == 0 else NotImplemented

    def _empty(self, batches: int = 0) -> "Tally":
        bins = None if self._edges else self.shape
        return Tally(bins, edges=self.edges, resolution=self._settings[1], batches=batches or self._settings[2])

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_bins": None, "_gpu": None, "_brought": self._deposits("pickling a Tally")}

    def __repr__(self) -> str:
        bins = f"edges for {self.shape}" if self._edges else self.shape if self._layout else self.shape[0]
        return "Tally({}, resolution={}, batches={})".format(bins, *self._settings[1:])
