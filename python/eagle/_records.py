"""Results of which each sample has its own number: records and logs. And the stack, and a Scalar's history."""

import itertools
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from . import _core
from ._arrays import NUMPY, Array, Library
from ._at_once import announce_read
from ._errors import ColumnError, Error
from ._objects import Placed, Scalar
from ._refusals import whole
from ._tables import Host, Table, components, frame_of

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_ROWS = 2**32 - 2
Field = tuple[str, str, int]  # a name, a dtype and a number of components


class Rows:
    """The arrays of a set of records. Each field is longer than the rows that there are, unless they were pickled."""

    def __init__(self, raw: _core.Rows, fields: Sequence[Field], library: Library | None, cure: str) -> None:
        """`cure` ends the error for rows that did not fit."""
        self.raw: _core.Rows | None = raw
        self.offsets, self.library, self.cure = raw.offsets, library or NUMPY, cure
        self.fields = {name: raw.field(k, dtype, width) for k, (name, dtype, width) in enumerate(fields)}

    def count(self, operation: str) -> int:
        if self.raw is None:
            return int(self.offsets.to_host()[-1])
        announce_read(operation, self.raw.count)
        return self.raw.row_count(operation, self.cure)

    def on_host(self, name: str, count: int) -> Host:
        """With a row for each component."""
        values = self.fields[name].slice(0, count)
        return values.to_host().reshape((values.components, count) if values.components else count)

    def __getstate__(self) -> tuple[Host, dict[str, Host]]:
        count = self.count("pickling records")
        return self.offsets.to_host(), {name: self.on_host(name, count) for name in self.fields}

    def __setstate__(self, state: tuple[Host, Mapping[str, Host]]) -> None:
        def kept(array: Host) -> _core.Values:
            return _core.Values.from_host(array, array.dtype.name, len(array) if array.ndim > 1 else 0)

        self.raw, self.library, self.cure = None, NUMPY, ""
        self.offsets, self.fields = kept(state[0]), {name: kept(array) for name, array in state[1].items()}

    def to_pandas(self, names: Sequence[str]) -> "DataFrame":
        count, offsets = self.count("to_pandas"), self.offsets.to_host()
        table: Table = {"sample": np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))}
        for name in names:
            table |= components(name, self.on_host(name, count))
        return frame_of(table, None)


class Ragged:
    """A different number of values for each sample. `ragged[i]` gives those of sample i, and iterating is faster.

    It shows the latest call or replay, and gives new arrays each time it is read. They are of that call's library, and
    on its device. Its length is the number of samples.

    Raises `IndexError` for a sample that there is not, `Error` if the rows did not fit, and `ColumnError` if it is used
    as an array in place of its `values`.
    """

    def __init__(self, rows: Callable[[], Rows], name: str) -> None:
        self._rows, self._name = rows, name

    def _take(self, first: int, count: int) -> Array:
        rows = self._rows()
        values = rows.fields[self._name].slice(first, count)
        if values.components:
            return rows.library.take(values, (values.components, count)).T
        return rows.library.take(values, (count,))

    @property
    def values(self) -> Array:
        """The values of all samples, in order: of the shape `(rows,)`, or `(rows, k)` for vectors."""
        return self._take(0, self._rows().count("Ragged.values"))

    @property
    def offsets(self) -> Array:
        """Where each sample's values start, and then their total: n + 1 numbers."""
        rows = self._rows()
        rows.count("Ragged.offsets")
        return rows.library.take(rows.offsets, (rows.offsets.length,), shared=False)

    @property
    def counts(self) -> Array:
        """How many values each sample has."""
        offsets = self.offsets
        return offsets[1:] - offsets[:-1]

    def __len__(self) -> int:
        """The number of samples."""
        return self._rows().offsets.length - 1

    def __getitem__(self, sample: int) -> Array:
        if not -len(self) <= operator.index(sample) < len(self):
            raise IndexError(f"there is no sample {sample} among {len(self):,}")
        self._rows().count("reading a sample's rows")
        first, end = map(int, self._rows().offsets.slice(operator.index(sample) % len(self), 2).to_host())
        return self._take(first, end - first)

    def __iter__(self) -> Iterator[Array]:
        values, offsets = self.values, self._rows().offsets.to_host().tolist()
        return (values[first:end] for first, end in itertools.pairwise(offsets))

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise ColumnError("each sample has its own number of these, so they make no array. Take .values, or [sample]")

    def to_pandas(self) -> "DataFrame":
        """A DataFrame with each value beside the index of its sample."""
        return self._rows().to_pandas([self._name])

    def __reduce__(self) -> tuple[Any, ...]:
        return Ragged._of, (self._rows(), self._name)

    @staticmethod
    def _of(rows: Rows, name: str) -> "Ragged":
        return Ragged(lambda: rows, name)

    def __repr__(self) -> str:
        return f"<Ragged {self._name} of {len(self):,} samples>"


class _Field(Ragged, Placed):
    """A field of a Records, which is also a column. The extension reads `_only` too."""

    def __init__(self, records: "Records", name: str) -> None:
        super().__init__(records._filled, name)
        self._records = records

    def _place(self, *_: object) -> _core.Values:
        return self._rows().fields[self._name]

    @property
    def _only(self) -> _core.Only:
        return self._records._raw().only

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"a Ragged has no {name}. Its array is .values")

    @property
    def _traits(self) -> tuple[str, str, int]:  # type: ignore[override]
        return "input", self._place().dtype, self._place().components

    @property
    def _gpu(self) -> int:  # type: ignore[override]
        return self._place().gpu

    @property
    def _size(self) -> int:  # type: ignore[override]
        return self._place().length


class Records(Placed):
    """Rows that the samples append, as in `s.hits.add(energy=e, cell=c)`. `hits["energy"]` then gives a `Ragged`.

    Each field is a number or a vector, of the type that NumPy would give all its values. Every `add` names the same
    fields, with up to 1,024 numbers in all; none is called `sample` or starts with `_`. `add(x)` makes one field called
    `value`, and `where=condition` acts as an `if`. A kernel cannot read the rows, and an ODE's functions cannot add
    any.

    Each call and each replay starts them afresh. `capacity` is the room for the rows of all samples together. If that
    is too little, none is kept, and the call raises an `Error` that says how many there were. Reading them before any
    call raises `Error` too, and an unknown field raises `KeyError`.

    A field can be a column of `reduce`, or of a later call, which then runs for each row. That call's other arrays have
    the length `capacity`, its fields come from one `Records`, and it takes no `only` and no `Tally`. After pickling,
    pass the field's `values` instead.
    """

    _traits = ("records", "float64", 0)

    def __init__(self, capacity: float) -> None:
        if isinstance(capacity, float) and capacity.is_integer():
            capacity = int(capacity)
        self.capacity = whole("Records: capacity", capacity, 0, MOST_ROWS)
        """The room for the rows of all samples together."""
        self._rows: Rows | None = None
        self._made_for: tuple[int, int, list[Field]] | None = None
        self._is_recorded = False

    def _place(self, gpu: int, length: int | None, _: int, column: _core.Column, library: Library | None) -> _core.Rows:
        if length is None:
            raise ColumnError("Records: the call has no array to say how many samples there are")
        wanted = gpu, length, column.fields
        if wanted != self._made_for:
            if self._is_recorded and self._made_for:
                raise ColumnError(
                    "Records: a pipeline has recorded a call with them, on another device, for another number of "
                    "samples or with other fields. Make new Records for this call"
                )
            self._rows = self._made_for = None  # which frees their memory first
            raw = _core.Rows(gpu, length, self.capacity, column)
            self._rows, self._made_for = Rows(raw, column.fields, library, ". Raise their capacity"), wanted
        self._filled().library = library or NUMPY
        return self._raw()

    def _filled(self) -> Rows:
        if self._rows is None:
            raise Error("Records: no call has been given them yet")
        return self._rows

    def _raw(self) -> _core.Rows:
        if (raw := self._filled().raw) is None:
            raise ColumnError("Records: these were pickled, so they are on no device. Pass a field's .values")
        return raw

    def keys(self) -> list[str]:
        """The names of the fields."""
        return list(self._filled().fields)

    def __getitem__(self, name: str) -> Ragged:
        if name not in self.keys():
            raise KeyError(f"the records have no field {name!r}, but only {', '.join(self.keys())}")
        return _Field(self, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __len__(self) -> int:
        """The number of rows."""
        return self._filled().count("len(Records)")

    @property
    def count(self) -> Scalar:
        """The number of rows, on the device: for a later call, or the condition of a recorded loop."""
        return Scalar._of(self._raw().count)

    @property
    def offsets(self) -> Array:
        """Where each sample's rows start, and then their total: n + 1 numbers."""
        return self[self.keys()[0]].offsets

    @property
    def counts(self) -> Array:
        """How many rows each sample has."""
        return self[self.keys()[0]].counts

    def to_pandas(self) -> "DataFrame":
        """A DataFrame of the fields, with the index of each row's sample in the column `sample`."""
        return self._filled().to_pandas(self.keys())

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_made_for": None, "_is_recorded": False}

    def __repr__(self) -> str:
        return f"Records(capacity={self.capacity})" + (f" of {', '.join(self.keys())}" if self._rows else "")


def note_recorded(values: Mapping[str, Any]) -> None:
    """The Records among a recorded call's columns must keep their memory from now on."""
    for value in values.values():
        if isinstance(records := value._records if isinstance(value, _Field) else value, Records):
            records._is_recorded = True


class Stack(Placed):
    """A stack for each sample, with room for `depth` entries, for work that it puts aside.

    A kernel calls `push(name=value, ...)`, with fields and `where` as for `Records`. `pop()` returns an entry with
    those attributes, or after `push(x)` the value itself. `size`, `len` and `if` say how many entries there are.

    Each sample starts with an empty stack, and only the samples that are being worked on have memory for one. To push
    onto a full stack, or to pop from an empty one, raises `Error` when the call ends. An ODE's functions cannot take
    one. A saved kernel keeps its depth, so a call of that plugin may leave the stack out.
    """

    def __init__(self, depth: int) -> None:
        self.depth = whole("Stack: depth", depth, 1, 2**31 - 1)
        """The room for each sample's entries."""
        self._traits = ("stack", "float64", self.depth)

    def _place(self, *_: object) -> list[float]:
        return [float(self.depth)]

    def __repr__(self) -> str:
        return f"Stack(depth={self.depth})"


class History:
    """What `Pipeline.history` gives: the values that a Scalar had in the latest replay."""

    def __init__(self, scalar: _core.Values, capacity: int) -> None:
        self._scalar, self._raw = scalar, _core.History(scalar, capacity)

    @property
    def values(self) -> Host:
        """A new NumPy array, with a row for each time that the replay came by.

        Reading it waits for the device, and raises `Error` if the values did not fit.
        """
        announce_read("History.values", self._scalar)
        values = self._raw.filled(self._scalar).to_host().copy()
        return values.reshape(-1, self._scalar.components) if self._scalar.components else values

    def __repr__(self) -> str:
        return f"<History of {self._scalar.dtype}>"
