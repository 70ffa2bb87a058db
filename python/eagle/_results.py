"""What calls return. Their arrays belong to the library, and lie on the device, of the call's own."""

import html
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from . import _core
from ._arrays import NUMPY, Array, Library, device_name
from ._at_once import announce_read
from ._objects import Scalar
from ._status import Status


def html_table(caption: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Iterable[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<table><caption>{html.escape(caption)}</caption>{line('th', headings)}{body}</table>"


class Outcome:
    """How each sample ended. A pipeline's shows its latest replay, and gives new arrays each time it is read."""

    def __init__(self, raw: _core.Outcome, library: Library | None, recorded: bool, columns: dict[str, Array]) -> None:
        self._raw = raw
        self._library = library or NUMPY
        self._recorded = recorded
        self._taken: dict[str, Array] = {}
        #: With in_place=False, the new arrays of the columns that were written.
        self.columns = columns

    def _take(self, name: str, values: _core.Values, shape: tuple[int, ...] | None = None) -> Array:
        if self._recorded:
            announce_read(f"Outcome.{name}", values)
        if self._recorded or name not in self._taken:
            self._taken[name] = self._library.take(values, shape or (values.length,), shared=not self._recorded)
        return self._taken[name]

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
    """The samples that `compact` found. Pass it to a call as `only`. Its length is their number."""

    def __init__(self, scanner: _core.Scanner, library: Library | None) -> None:
        self._scanner = scanner
        self._library = library or NUMPY

    @property
    def count(self) -> Scalar:
        """Their number, on the device: for the condition of a recorded loop."""
        return Scalar._of(self._scanner.count)

    @property
    def indices(self) -> Array:
        """In rising order, as a new array."""
        return self._library.take(self._scanner.indices, (len(self),), shared=False)

    def __len__(self) -> int:
        announce_read("Active", self._scanner.count)
        return int(self.count._peek())

    def __repr__(self) -> str:
        indices = self._scanner.indices
        return f"<Active: {self.count._peek():,} of {indices.length:,} samples on {device_name(indices.gpu)}>"
