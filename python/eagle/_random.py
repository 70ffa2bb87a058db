"""The columns that give each sample its own random numbers."""

import contextlib
import sys
from typing import Any, Literal, Self

import numpy as np
import numpy.typing as npt

from . import _core
from ._arrays import CPU, gpu_named
from ._at_once import announce_read, require_no_block
from ._errors import ColumnError, Error
from ._objects import Placed
from ._refusals import whole
from ._tables import require

_MOST_DIMENSIONS = 21201  # for which SciPy has direction numbers


def _repeating_trace() -> object:
    """The trace, if any, in which JAX runs this code once for many uses. One for derivatives does not count."""
    if not (core := sys.modules.get("jax._src.core")):  # whose public name has moved between versions
        return None
    trace = core.find_top_trace(())
    while type(trace).__name__ in ("JVPTrace", "LinearizeTrace"):
        trace = trace.parent_trace
    return None if type(trace).__name__ == "EvalTrace" else trace


class Random(Placed):
    """A stream of random numbers for each sample, which depends on the seed, `stream` and the sample's index alone.

    Each call and each replay goes on where the last one stopped. `size` and `device` are needed only by a call that
    has no arrays. The generator "xoshiro" is faster, and gives other numbers.

    A call raises ColumnError if its length, device or `first_sample` differs from that of the first call, or if
    JAX traces the call but not the making of the `Random`.
    """

    _traits = ("random", "float64", 0)
    _directions = b""  # a Sobol's
    _is_spent = False  # by a call that JAX has traced

    def __init__(
        self,
        seed: int,
        *,
        stream: int = 0,
        size: int | None = None,
        device: str | None = None,
        generator: Literal["philox", "xoshiro"] = "philox",
    ) -> None:
        if not isinstance(generator, str) or generator not in ("philox", "xoshiro"):
            raise ColumnError(f"Random: generator is 'philox' or 'xoshiro', not {generator!r:.60}")
        self._layout = () if generator == "philox" else (generator,)
        self._streams: _core.Random | None = None
        self._first_sample: int | None = None
        self._size = None if size is None else whole("Random: size", size, 0, 2**63 - 1)
        self._gpu = self._chosen_gpu = gpu_named(device)
        self._start(seed, stream)

    @property
    def _generator(self) -> str:
        return str(self._layout[0]) if self._layout else "philox"

    def reseed(self, seed: int, *, stream: int | None = None) -> None:
        """Starts every sample afresh, also for calls that are already recorded. Raises inside a pipeline's block."""
        require_no_block("Random.reseed")
        self._start(seed, stream)

    def _start(self, seed: int, stream: int | None) -> None:
        self._seed = whole("Random: seed", seed, 0, 2**64 - 1)
        if stream is not None:
            self._stream = whole("Random: stream", stream, 0, 2**64 - 1)
        self._is_spent, self._made_in = False, _repeating_trace()
        self._draws: npt.NDArray[Any] | None = None  # where each stream was when it was pickled
        if self._streams is not None:
            self._streams.reseed(self._seed, self._stream)

    def _require_unspent(self) -> None:
        if _repeating_trace() not in (None, self._made_in):
            raise ColumnError(
                "Random: it was made outside a function that JAX traces, as for jit, vmap or scan, so each run of that "
                "function would repeat its draws. Make it inside if that is meant; for fresh draws, loop inside the "
                "kernel, or pass those of jax.random as a column"
            )
        if self._is_spent:
            raise ColumnError(
                "Random: a call that JAX has traced has used it, and another would repeat those draws. Make a Random "
                "for each call, inside the function, with a seed or a stream of its own"
            )

    def _place(self, gpu: int, length: int | None, first_sample: int) -> _core.Random:
        self._require_unspent()
        if self._first_sample not in (first_sample, None):
            raise ColumnError(
                f"Random: it was first used with first_sample={self._first_sample}, and now with {first_sample}. "
                "Make one with the same seed for each part"
            )
        if self._streams is None:
            if length is None:
                raise ColumnError("Random: the call has no array to say how many samples there are; give it a size")
            streams = _core.Random(
                self._generator, gpu, length, self._seed, self._stream, first_sample, self._directions
            )
            if self._draws is not None:
                streams.draws.upload(self._draws.astype(np.uint64).tobytes())
            self._streams, self._draws = streams, None
            self._gpu, self._size, self._first_sample = gpu, length, first_sample
        return self._streams

    def __copy__(self) -> Self:
        """Streams of its own that go on from the same draws, on the same device."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _streams=None, _made_in=_repeating_trace())
        if self._streams is not None and self._gpu is not None:
            announce_read("copying a Random", self._streams.draws)
            twin._place(self._gpu, self._size, self._first_sample or 0).draws.assign(self._streams.draws)
        return twin

    def __getstate__(self) -> dict[str, Any]:
        draws = self._draws
        if self._streams is not None and self._size:
            announce_read("pickling a Random", self._streams.draws)
            draws = self._streams.draws.to_host()
            draws = draws.astype(np.min_scalar_type(draws.max()))
        return vars(self) | {"_streams": None, "_gpu": None, "_draws": draws, "_made_in": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """It keeps a `device` that it was made with, if this process can use it. Every device gives the same numbers."""
        vars(self).update(state)
        with contextlib.suppress(Error):
            if self._chosen_gpu is not None and self._chosen_gpu != CPU:
                _core.architecture(self._chosen_gpu)
            self._gpu = self._chosen_gpu

    def _options(self) -> str:
        return f"stream={self._stream}, size={self._size}, device={self.device!r}"

    def __repr__(self) -> str:
        generator = f", generator={self._generator!r}" if self._layout else ""
        return f"Random({self._seed}, {self._options()}{generator})"


class Sobol(Random):
    """Quasi-random numbers in the place of a Random. Sample i has point i of Sobol's sequence, scrambled by the seed.

    Each draw takes the point's next coordinate, and one past its `dimensions` raises Error. It needs SciPy.
    A tally's standard error is for independent samples, so take the scatter of runs with several seeds instead.
    """

    def __init__(
        self, dimensions: int, seed: int = 0, *, stream: int = 0, size: int | None = None, device: str | None = None
    ) -> None:
        super().__init__(seed, stream=stream, size=size, device=device)
        self._layout = ("sobol",)
        dimensions = whole("Sobol: dimensions", dimensions, 1, _MOST_DIMENSIONS)
        engine = require("Sobol", "scipy", "sobol").stats.qmc.Sobol(dimensions, scramble=False, bits=32)
        self._directions = engine._sv.astype(np.uint32).tobytes()  # Joe and Kuo's, which have no public name

    def __repr__(self) -> str:
        return f"Sobol({len(self._directions) // 128}, {self._seed}, {self._options()})"
