"""The columns that are not arrays. Each goes to the device of the first call that uses it, and stays there.

A pickled one holds its state on the host, and its copy goes to the device of its own first call.
"""

import contextlib
import copyreg
from typing import Any, Literal, NoReturn

import numpy as np
import numpy.typing as npt

from . import _core
from ._arrays import CPU, device_name, gpu_named
from ._at_once import announce_read, require_no_block
from ._errors import ColumnError, Error
from ._foreign import to_numpy
from ._refusals import whole
from ._tabular import TallyResult


def _refuse_pipeline(_: object) -> NoReturn:
    raise ColumnError(
        "a Pipeline and its loops cannot be pickled, since they are recorded on this process's memory. Send a function "
        "that records them"
    )


copyreg.pickle(_core.Pipeline, _refuse_pipeline)
copyreg.pickle(_core.Values, _refuse_pipeline)  # every other holder of them sends their numbers


class Placed:
    """The extension reads the three attributes, and calls `_place(gpu, length, first_sample)` for the real thing."""

    _traits: tuple[str, str, int]  # the role, the dtype and the number of components
    _gpu: int | None = None
    _size: int | None = None

    @property
    def device(self) -> str | None:
        """None until a call has decided it."""
        return device_name(self._gpu)


def _complete(value: npt.ArrayLike) -> npt.ArrayLike:
    """The value itself, unless NumPy would make a number of a missing one in it."""
    if type(value) not in (float, int):
        try:
            for part in value if isinstance(value, list | tuple) else [value]:
                to_numpy(part)
        except ValueError as error:
            raise ColumnError(f"Scalar: its value cannot be read: {error}") from None
    return value


class Scalar(Placed):
    """One number or vector on a device. Recorded calls read it when they run, so it may change between replays."""

    _is_result = False

    def __init__(self, value: npt.ArrayLike, dtype: npt.DTypeLike | None = None) -> None:
        self._host = np.array(_complete(value), dtype)
        self._values: _core.Values | None = None
        kind = self._host.dtype
        if self._host.ndim > 1 or self._host.size == 0 or kind.kind not in "biuf" or kind.char in "eg":
            raise ColumnError(f"Scalar: {value!r} is not a real number, or a short vector of them")
        self._host = self._host.astype(kind.name)
        self._traits = ("parameter", kind.name, self._host.size if self._host.ndim else 0)

    @classmethod
    def _of(cls, values: _core.Values) -> "Scalar":
        scalar = cls(np.zeros(values.components or (), values.dtype))
        scalar._values, scalar._gpu, scalar._is_result = values, values.gpu, True
        return scalar

    @property
    def value(self) -> Any:
        """Reading it waits for the device. Work that is already queued still sees the old value after a change."""
        if self._is_result and self._values is not None:
            announce_read("Scalar.value", self._values)
        return self._peek()

    @value.setter
    def value(self, value: npt.ArrayLike) -> None:
        require_no_block("Scalar.value", "Set it before the block, or let a kernel work the value out")
        given = np.asarray(_complete(value))
        fits = given.shape == self._host.shape and given.dtype.kind in "biuf"
        if fits:
            with np.errstate(all="ignore"):
                converted = given.astype(self._host.dtype)
            fits = converted.dtype.kind == "f" or np.array_equal(converted, given)
        if not fits:
            raise ColumnError(
                f"Scalar: {value!r} does not fit its dtype {self._host.dtype} and shape {self._host.shape}. "
                "Give those when you make it, as in Scalar(1.0)"
            )
        self._host = converted
        if self._values is not None:
            self._values.upload(converted.tobytes())

    def _peek(self) -> Any:
        return (self._host if self._values is None else self._values.to_host()).reshape(self._host.shape).copy()[()]

    def _place(self, gpu: int, *_: object) -> _core.Values:
        if self._values is None:
            self._values = _core.Values(gpu, self._traits[1], self._traits[2], self._host.tobytes())
            self._gpu = gpu
        return self._values

    def __float__(self) -> float:
        return float(self.value)

    def __int__(self) -> int:
        return int(self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __reduce__(self) -> tuple[Any, ...]:
        return Scalar, (self.value,)

    def __repr__(self) -> str:
        return f"Scalar({self._peek().tolist()}, dtype={self._host.dtype.name!r})"


class Random(Placed):
    """A stream of random numbers for each sample, which depends on the seed, `stream` and the sample's index alone.

    Each call and each replay goes on where the last one stopped. `size` and `device` are needed only by a call that
    has no arrays.
    """

    _traits = ("random", "float64", 0)
    _is_spent = False  # by a call that JAX has traced

    def __init__(self, seed: int, *, stream: int = 0, size: int | None = None, device: str | None = None) -> None:
        self._streams: _core.Random | None = None
        self._first_sample: int | None = None
        self._size = None if size is None else whole("Random: size", size, 0, 2**63 - 1)
        self._gpu = self._chosen_gpu = gpu_named(device)
        self._start(seed, stream)

    def reseed(self, seed: int, *, stream: int | None = None) -> None:
        """Starts every sample afresh, also for calls that are already recorded."""
        require_no_block("Random.reseed")
        self._start(seed, stream)

    def _start(self, seed: int, stream: int | None) -> None:
        self._seed = whole("Random: seed", seed, 0, 2**64 - 1)
        if stream is not None:
            self._stream = whole("Random: stream", stream, 0, 2**64 - 1)
        self._is_spent = False
        self._draws: npt.NDArray[Any] | None = None  # how far each stream had got when it was pickled
        if self._streams is not None:
            self._streams.reseed(self._seed, self._stream)

    def _require_unspent(self) -> None:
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
            streams = _core.Random(gpu, length, self._seed, self._stream, first_sample)
            if self._draws is not None:
                streams.draws.upload(self._draws.astype(np.uint64).tobytes())
            self._streams, self._draws = streams, None
            self._gpu, self._size, self._first_sample = gpu, length, first_sample
        return self._streams

    def __copy__(self) -> "Random":
        """Streams of its own that go on from the same draws, on the same device."""
        twin = object.__new__(Random)
        vars(twin).update(vars(self), _streams=None)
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
        return vars(self) | {"_streams": None, "_gpu": None, "_draws": draws}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """It keeps a `device` that it was made with, if this process can use it. Every device gives the same numbers."""
        vars(self).update(state)
        with contextlib.suppress(Error):
            if self._chosen_gpu is not None and self._chosen_gpu != CPU:
                _core.architecture(self._chosen_gpu)
            self._gpu = self._chosen_gpu

    def __repr__(self) -> str:
        return f"Random({self._seed}, stream={self._stream}, size={self._size}, device={self.device!r})"


class Tally(Placed):
    """Bins that all samples add into, with the same result in any order. Deposits build up until a reset.

    Each is rounded to a multiple of `resolution`. The standard error comes from `batches` groups of samples. Tallies of
    the same settings add with `+` and `sum`, exactly.
    """

    def __init__(self, bins: int, *, resolution: float = 1e-9, batches: int = 32) -> None:
        bins = whole("Tally: bins", bins, 1, 2**31 - 1)
        if not 1e-280 <= resolution <= 1e280:
            raise ColumnError(f"Tally: resolution is {resolution}; it must be from 1e-280 to 1e+280")
        self._settings = (bins, float(resolution), whole("Tally: batches", batches, 1, 2**20))
        self._traits = ("tally", "float64", bins)  # a program is for one number of bins
        self._bins: _core.PortableTally | None = None
        self._brought: list[_core.Deposits] = []  # by pickling or adding, until there are bins

    def result(self) -> TallyResult:
        """Waits for the device. Raises if a deposit was refused, or if the resolution is too coarse for a bin."""
        require_no_block("Tally.result")
        bins = self._bins or _core.PortableTally(CPU, *self._settings, self._brought)
        return TallyResult(*(np.array(part, np.float64) for part in bins.download()))

    def reset(self) -> None:
        """Empties the bins."""
        require_no_block("Tally.reset")
        self._brought = []
        if self._bins is not None:
            self._bins.reset()

    def _place(self, gpu: int, *_: object) -> _core.Tally:
        if self._bins is None:
            self._bins = _core.PortableTally(gpu, *self._settings, self._brought)
            self._gpu, self._brought = gpu, []
        return self._bins

    def _deposits(self, operation: str) -> "list[_core.Deposits]":
        require_no_block(operation)
        return self._brought if self._bins is None else [self._bins.deposits(operation)]

    def __add__(self, other: "Tally") -> "Tally":
        """A new tally, with the very bits that one would have had from the calls of both. Their devices may differ."""
        if not isinstance(other, Tally):
            return NotImplemented
        if other._settings != self._settings:
            raise ColumnError(f"{self} and {other} cannot be added. Make them with the same bins and settings")
        operation = "adding tallies"
        both = _core.PortableTally(CPU, *self._settings, self._deposits(operation) + other._deposits(operation))
        total = self._empty()
        total._brought = [both.deposits(operation)]
        return total

    def __radd__(self, other: Literal[0]) -> "Tally":
        """`sum` starts from 0."""
        return self + self._empty() if isinstance(other, int) and other == 0 else NotImplemented

    def _empty(self) -> "Tally":
        bins, resolution, batches = self._settings
        return Tally(bins, resolution=resolution, batches=batches)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_bins": None, "_gpu": None, "_brought": self._deposits("pickling a Tally")}

    def __repr__(self) -> str:
        return "Tally({}, resolution={}, batches={})".format(*self._settings)
