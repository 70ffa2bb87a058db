"""Picks the columns that a kernel needs from a mapping or a DataFrame, and leaves the others unread."""

import contextlib
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import numpy as np

from . import _core
from ._errors import ColumnError, Error
from ._foreign import is_frame, names_of
from ._grid import Grid, GridColumn
from ._inputs import Inputs
from ._kernel import Kernel, arguments_of
from ._refusals import names_an_option, refuse_unnamed
from ._results import Columns
from ._trace import Argument, explore
from ._trace.columns import INDEX
from ._view import Vectors, require_untracked

T = TypeVar("T")

# For each kernel, and each set of names that it was offered, those that it last needed.
_needed: "weakref.WeakKeyDictionary[Kernel, dict[tuple[str, ...], list[str]]]" = weakref.WeakKeyDictionary()


def _column(data: Any, name: str) -> Any:
    """`data[name]`, marked as vectors where `data` knows that each of its rows is a sample."""
    column = data[name]
    of_records = isinstance(data, np.ndarray) and data.ndim == 1 and column.ndim == 2
    return Vectors(column, 0) if of_records or (isinstance(data, Columns) and name in data._by_rows) else column


class Data:
    """A call's keywords, and behind them the columns of its `data`."""

    def __init__(self, operation: str, data: Any, keywords: Mapping[str, Any]) -> None:
        names = [] if data is None else names_of(data)
        if names is None or (names and not any(isinstance(name, str) for name in names)):
            refuse_unnamed(operation)
        self._operation, self._keywords = operation, keywords
        self._data, self._entries = data, dict[str, Any]()
        self.names = tuple(name for name in names if isinstance(name, str) and name not in keywords)

    def pick(self, names: Iterable[str]) -> dict[str, Any]:
        """Those of the columns that it has, and all the keywords."""
        picked, renews = {}, is_frame(self._data)  # a frame's column is a snapshot, but a mapping's entry is the thing
        for name in names:
            if (count := self.names.count(name)) > 1:
                raise ColumnError(f"{self._operation}: {count} columns are called '{name}'. Rename or drop the others")
            if count:
                if renews or name not in self._entries:
                    self._entries[name] = _column(self._data, name)
                picked[name] = self._entries[name]
        return {**picked, **self._keywords}

    def argument(self, name: str) -> Argument:
        value = self.pick([name])[name]
        return arguments_of(self._call({name: value.axis if isinstance(value, GridColumn) else value}))[name]

    def readable(self) -> Iterable[tuple[str, Argument]]:
        """The columns that a kernel could take."""
        for name in self.names:
            require_untracked(self._operation, name, self._data[name] if isinstance(self._data, Mapping) else None)
            with contextlib.suppress(ColumnError):
                yield name, self.argument(name)

    def offer(self, kernel: Kernel, attempt: Callable[[dict[str, Any]], T]) -> T:
        """Returns `attempt` of the columns that the kernel needs, which must raise an Error for any others."""
        if not self.names:
            return attempt(self.pick(()))
        known, offered = _needed.setdefault(kernel, {}), (*self.names, "", *self._keywords)
        if offered in known:
            with contextlib.suppress(Error):  # its constants or the columns' types may have changed what it reads
                return attempt(self.pick(known[offered]))
        known[offered] = self._needed_by(kernel)
        return attempt(self.pick(known[offered]))

    def _needed_by(self, kernel: Kernel) -> list[str]:
        used: dict[str, Argument] = {}
        try:
            explore(
                kernel._function,
                [*self.names, *self._keywords],
                lambda name: used.setdefault(name, self.argument(name)),
            )
        except ColumnError as error:
            error._locate()  # the fault is the call's, though the kernel's line came upon it
            raise
        except (TypeError, ValueError, IndexError):
            self._call(self.pick(used)).require_sample_axes()  # an array that lies the wrong way round baffles a kernel
            raise
        if INDEX in used and INDEX in self.names:
            raise ColumnError(
                f"{self._operation}: s.index is a sample's position, but there is a column 'index' too, as after "
                "reset_index(). Drop that column, or pass it as index=... if the kernel is to read it"
            )
        if any(argument.is_array for argument in [*used.values(), *map(self.argument, self._keywords)]):
            return list(used)
        return [*used, *self._counting()[:1]]

    def _counting(self) -> list[str]:
        """The columns that can say how many samples there are, for a kernel that reads no array. They must agree."""
        arrays = [name for name, argument in self.readable() if argument.is_array]
        if not isinstance(self._data, Grid):  # whose columns do agree, and may be huge
            self._call(self.pick(arrays)).require_sample_axes()
        return [name for name in arrays if name != INDEX and not names_an_option(name)]

    def _call(self, values: Mapping[str, Any]) -> _core.Call:
        return _core.Call(self._operation, Inputs(self._operation, values).columns())
