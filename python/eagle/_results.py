"""What calls return. Their arrays belong to the library, and lie on the device, of the call's own."""

import html
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from . import _core
from ._arrays import NUMPY, Array, Library, device_name
from ._at_once import announce_read
from ._derivatives import Differentiated
from ._errors import ColumnError
from ._objects import Scalar
from ._status import Status
from ._tables import Host, Labels, Table, beside, components, on_host
from ._tabular import Tabular
from ._view import View


def html_table(caption: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Iterable[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<table><caption>{html.escape(caption)}</caption>{line('th', headings)}{body}</table>"


def values_of(array: Host) -> _core.Values:
    return _core.Values.from_host(array, array.dtype.name)


class Columns(dict[str, Array], Tabular, Differentiated):
    """A dictionary of the new arrays that a call with `in_place=False` made for the columns that it wrote.

    Vectors that were given as rows come back as rows.
    """

    def __init__(self, arrays: Mapping[str, Array], by_rows: Iterable[str] = (), index: Any = None) -> None:
        super().__init__(arrays)
        self._by_rows: tuple[str, ...] = arrays._by_rows if isinstance(arrays, Columns) else tuple(by_rows)
        self._index = arrays._index if isinstance(arrays, Columns) else index

    def _table(self) -> Table:
        table: Table = {}
        for name, array in self.items():
            table |= components(name, on_host(array).T if name in self._by_rows else on_host(array))
        return table

    def _portable(self) -> tuple[dict[str, Host], tuple[str, ...], Any]:
        return {name: on_host(array) for name, array in self.items()}, self._by_rows, self._index

    def __reduce__(self) -> tuple[Any, ...]:
        return Columns, self._portable(), {"_derivatives": self._derivatives}


class Outcome(Tabular, Differentiated):
    """How each sample of `run_until_done` ended. Its length is the number of samples.

    A pipeline's outcome shows the latest replay, and gives new arrays each time it is read. Once an outcome has been
    pickled, it is on the CPU, and its arrays are NumPy's.
    """

    def __init__(self, raw: _core.Outcome, library: Library | None, recorded: bool, columns: dict[str, Array]) -> None:
        self._raw = raw
        self._library = library or NUMPY
        self._recorded = recorded
        self._taken: dict[str, Array] = {}
        self._columns = columns
        self._index = getattr(columns, "_index", None)

    def _take(self, name: str, values: _core.Values, shape: tuple[int, ...] | None = None) -> Array:
        if self._recorded:
            announce_read(f"Outcome.{name}", values)
        if self._recorded or name not in self._taken:
            self._taken[name] = self._library.take(values, shape or (values.length,), shared=not self._recorded)
        return self._taken[name]

    def _on_host(self, operation: str) -> tuple[Host, Host]:
        """The status and the steps."""
        if self._recorded:
            announce_read(operation, self._raw.status)
        return self._raw.status.to_host(), self._raw.steps.to_host()

    @cached_property
    def columns(self) -> Columns:
        """With in_place=False, the new arrays of the columns that were written."""
        return Columns(self._columns)

    @property
    def status(self) -> Array:
        """A `Status` for each sample, as uint8. One that the call did not cover is RUNNING."""
        return self._take("status", self._raw.status)

    @property
    def steps(self) -> Array:
        """How often the kernel was called for each sample."""
        return self._take("steps", self._raw.steps)

    def counts(self) -> dict[Status, int]:
        """How many samples have each status that occurs."""
        if self._recorded:
            announce_read("Outcome.counts", self._raw.status)
        return self._counts()

    def _counts(self) -> dict[Status, int]:
        return {Status(code): int(count) for code, count in enumerate(np.bincount(self._raw.status.to_host())) if count}

    def __len__(self) -> int:
        return self._raw.steps.length

    def _table(self) -> Table:
        status, steps = self._on_host("reading an Outcome")
        found = list(self._counts())
        labels = Labels(np.searchsorted(found, status), [each.name.lower() for each in found])
        own: Table = {"steps": steps.astype(np.int64), "status": labels}  # a difference of unsigned ones would wrap
        return own | beside(own, "columns", self.columns._table())

    def __getstate__(self) -> dict[str, Any]:
        return {
            "ending": self._on_host("pickling an Outcome"),
            "columns": self.columns._portable(),
            "derivatives": self._derivatives,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        Outcome.__init__(self, _core.Outcome(*map(values_of, state["ending"])), None, False, Columns(*state["columns"]))
        self._derivatives = state["derivatives"]

    def _title(self) -> str:
        return f"{type(self).__name__} of {len(self):,} samples on {device_name(self._raw.steps.gpu)}"

    def _rows(self) -> Iterable[tuple[Any, ...]]:
        status, steps = self._raw.status.to_host(), self._raw.steps.to_host()
        for each, count in self._counts().items():
            taken = steps[status == each]
            least, most = taken.min(), taken.max()
            yield each.name, f"{count:,}", f"{least:,}" if least == most else f"{least:,} to {most:,}"

    def __repr__(self) -> str:
        return "<" + "; ".join([self._title(), *("{1} {0} after {2} steps".format(*row) for row in self._rows())]) + ">"

    def _repr_html_(self) -> str:
        return html_table(self._title(), ("Status", "Samples", "Steps"), self._rows())


class Active:
    """The samples that `compact` found. Pass it to a call as `only`. Its length is their number.

    It belongs to its device, so pickling it raises `ColumnError`.
    """

    def __init__(self, scanner: _core.Scanner, library: Library | None) -> None:
        self._scanner = scanner
        self._flags: View | None = None  # if they came with labels, which a call's columns must then share
        self._library = library or NUMPY

    @property
    def count(self) -> Scalar:
        """Their number, on the device: for the condition of a recorded loop."""
        return Scalar._of(self._scanner.count)

    @property
    def indices(self) -> Array:
        """Their indices in rising order, as a new array."""
        return self._library.take(self._scanner.indices, (len(self),), shared=False)

    def __len__(self) -> int:
        announce_read("Active", self._scanner.count)
        return int(self.count._peek())

    def __reduce__(self) -> NoReturn:
        raise ColumnError(
            "what compact returns cannot be pickled, since it belongs to its device. Send its indices, or send the "
            "flags and call eagle.compact where they arrive"
        )

    def __repr__(self) -> str:
        indices = self._scanner.indices
        return f"<Active: {self.count._peek():,} of {indices.length:,} samples on {device_name(indices.gpu)}>"
