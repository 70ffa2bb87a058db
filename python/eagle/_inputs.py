"""Makes the values that a call was given into columns that the extension takes, and brings the results back."""

import itertools
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from . import _core
from ._arrays import CPU, gpu_of, library_of
from ._errors import ColumnError
from ._grid import GridColumn
from ._refusals import refuse_overlap
from ._results import Columns
from ._view import Vectors, View


class Inputs:
    """One call's values. It shares the copies of the `earlier` views of a pipeline, where it has the same ones."""

    def __init__(self, operation: str, values: Mapping[str, Any], earlier: Sequence[View] = ()) -> None:
        self._operation, self._given = operation, values
        self._values = _with_grids_placed(values) if GridColumn in map(type, values.values()) else dict(values)
        self.views = {name: view for name, value in self._values.items() if (view := View.of(operation, name, value))}
        if lent := [view for view in self.views.values() if view.owner is not None]:
            require_paired(lent)
        for view in self.views.values():
            if not view.is_plain:
                shared = next((other.copy for other in earlier if view.is_same(other)), None)
                view.copy = view.library.copy(view.array) if shared is None else shared

    @property
    def index(self) -> Any:
        """The samples' pandas index, if a column has one that is more than their numbers."""
        index = next((view.index for view in self.views.values() if view.index is not None), None)
        is_bare = index is None or (index.name is None and index.equals(sys.modules["pandas"].RangeIndex(len(index))))
        return None if is_bare else index

    def columns(self) -> dict[str, Any]:
        return self._values | {name: view.column() for name, view in self.views.items()}

    def write_in_place(self, names: Collection[str]) -> None:
        """Refuses unless a kernel that writes these columns would act on the copies as on the caller's memory."""
        for view in self._among(names):
            view.require_writable()
            view.written = True
        for a, b in itertools.combinations(self.views.values(), 2):
            if (a.copy is not None or b.copy is not None) and a.clashes_with(b):
                written, other = (a.name, b.name) if a.written else (b.name, a.name)
                raise ColumnError(f"{self._operation}: {refuse_overlap(written, other)}")

    def write_copies(self, names: Collection[str]) -> Callable[[], Columns]:
        """Gives these columns arrays of their own. What it returns gives those, once the kernel has run."""
        views = self._among(names)
        for view in views:
            if view.copy is None:
                view.copy = view.library.copy(view.array)
        by_rows = [view.name for view in views if view.by_rows]
        return lambda: Columns({view.name: view.result() for view in views}, by_rows, self.index)

    def guard(self, fetch: Callable[[Iterable[str]], Mapping[str, Any]] | None) -> Callable[[], bool] | None:
        """Says at any later time whether the values, which `fetch` may give anew, would be read from the same memory.

        It is None where they always would, as arrays are.
        """
        axes = {
            name: (each.axis, each.axis.tobytes()) for name, each in self._given.items() if isinstance(each, GridColumn)
        }
        lent = {name: view for name, view in self.views.items() if view.owner is not None and name not in axes}

        def is_current() -> bool:
            values = fetch(lent) if fetch else self._given
            return all(axis.tobytes() == before for axis, before in axes.values()) and all(
                (now := View.of(self._operation, name, values[name])) and now.is_same(view)
                for name, view in lent.items()
            )

        return is_current if axes or lent else None

    def _among(self, names: Collection[str]) -> list[View]:
        return [self.views[name] for name in names if name in self.views]


def written_by(program: _core.Program, starts: bool = False) -> list[str]:
    """The arrays that its body writes. Its starting body may write any."""
    roles = ((name, _core.roles[role]) for name, role, _, _ in program.columns)
    return [name for name, role in roles if role.takes == "array" and (role.writes or starts)]


def write_back(views: Iterable[View]) -> None:
    """Follows a kernel, also one that has raised."""
    for view in views:
        if view.written and view.copy is not None:
            view.library.assign(view.array, view.copy)


def _with_grids_placed(values: Mapping[str, Any]) -> dict[str, Any]:
    """A grid's columns go to the GPU of the other arrays, if they have one."""
    grids = {name: value for name, value in values.items() if isinstance(value, GridColumn) and value.size}
    for value in values.values():
        array = value.value if isinstance(value, _core.Marked) else value
        array = array.array if isinstance(array, Vectors) else array
        if (library := library_of(type(array))) and not library.by_value and (gpu := gpu_of(array)) != CPU:
            return {**values, **{name: column.on_gpu(library, gpu) for name, column in grids.items()}}
    return dict(values)


def require_paired(views: Collection[View]) -> None:
    """Samples are paired by position, so labels that would pair them otherwise are refused."""
    for first, view in itertools.pairwise(view for view in views if view.dimension is not None):
        if view.dimension != first.dimension:
            view.refuse(
                f"lies along '{view.dimension}', but '{first.name}' along '{first.dimension}'. Use eagle.grid for all "
                "their combinations, eagle.vectors for rows of vectors, or its .to_numpy() to pair them by position"
            )
    for first, view in itertools.pairwise(view for view in views if view.index is not None):
        if not view.index.equals(first.index):
            view.refuse(
                f"has another index than '{first.name}', but samples are paired by position. Put the columns in one "
                "DataFrame to align them, or pass its .to_numpy() to ignore its index"
            )
