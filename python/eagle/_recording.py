"""What a pipeline has recorded, in a form that can be recorded again once its constants or its data have changed."""

import contextlib
import threading
from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

import numpy as np

from . import _core
from ._at_once import this_thread
from ._data import Data
from ._errors import Error
from ._fusion import Deferred, groups
from ._inputs import Inputs
from ._kernel import Programs, program_of
from ._plugin import Checked
from ._tables import on_host
from ._view import View

T = TypeVar("T")


def _sum_of(view: View) -> bytes:
    with np.errstate(all="ignore"):
        return on_host(view.array.sum()).tobytes()


class Recording:
    def __init__(self, gpu: int | None) -> None:
        self.raw = _core.Pipeline(gpu)
        self.steps: list[Callable[[Recording], object]] = []
        #: For each traced program and signature, whether its kernel would still give that program.
        self.guards: dict[tuple[_core.Program, bytes], Callable[[], bool]] = {}
        #: The same for each call's Series and the like: whether their values still lie where the call reads them.
        self.sources: list[Callable[[], bool]] = []
        self.views: list[View] = []
        #: The views that the calls work on copies of, which each replay must renew.
        self.copied: list[View] = []
        #: The latest calls, which `raw` does not have yet, since the next may be fused with them.
        self.deferred: list[Deferred] = []
        #: The arrays of the open blocks' calls, each with its sum at that time.
        self.sums: list[tuple[View, bytes]] = []
        self._settling = threading.Lock()

    def settled(self) -> _core.Pipeline:
        """Compiles and records the deferred calls, and returns `raw`. Those that it fails on stay deferred."""
        if not self._settling.acquire(blocking=False):
            raise Error("Pipeline: it is in use on another thread")
        try:
            for group in groups(self.deferred.copy()):
                (traced, bindings), call = group.kernel(), group.calls[0].call
                call.run_expected(program_of(group.name, traced, call.gpu), bindings)
                del self.deferred[: group.size]
        finally:
            self._settling.release()
        return self.raw

    def add(self, step: Callable[["Recording"], T]) -> T:
        """Takes a step now, and keeps it for `again`."""
        result = step(self)
        self.steps.append(step)
        return result

    @contextlib.contextmanager
    def adding(self, inputs: Inputs | None, written: Collection[str], data: Data | None = None) -> Iterator[None]:
        """Its block records a call. Replays then look after that call's inputs."""
        assert inputs is not None
        inputs.write_in_place(written)
        for view in inputs.views.values():
            for other in self.copied if view.copy is None else self.views:
                if view.copy is not other.copy and view.clashes_with(other):
                    view.refuse(
                        f"overlaps '{other.name}' of an earlier call, and one is written. A replay works on a copy of "
                        "a strided view, so the other would be stale. Pass the same view to both, or contiguous arrays"
                    )
        yield
        for view in inputs.views.values() if this_thread.blocks else ():
            if hasattr(view.array, "sum") and not any(view.is_same(other) for other, _ in self.sums):
                self.sums.append((view, _sum_of(view)))
        self.views += inputs.views.values()
        self.copied += (view for view in inputs.views.values() if view.copy is not None)
        if guard := inputs.guard(data.pick if data else None):
            self.sources.append(guard)

    def guard(self, programs: Programs | Checked, call: _core.Call, program: _core.Program) -> None:
        if isinstance(programs, Programs) and (key := (program, call.signature)) not in self.guards:
            self.guards[key] = programs.guard(call, program)

    def undo_from_here(self) -> Callable[[], None]:
        """Returns what forgets the calls that are recorded from now on."""
        self.settled()
        before = self.steps.copy(), self.guards.copy(), self.sources.copy(), self.views.copy(), self.copied.copy()

        def undo() -> None:
            self.steps, self.guards, self.sources, self.views, self.copied = before
            self.deferred.clear()

        return undo

    def is_current(self) -> bool:
        for is_current in self.guards.values():
            if not is_current():
                return False
        return not self.sources or all(is_current() for is_current in self.sources)

    def require_current(self, operation: str) -> None:
        """A replay has one value for each constant, so calls that were recorded with different ones cannot be right."""
        if not all(is_current() for is_current in self.guards.values()):
            raise Error(
                f"{operation}: a value that a kernel of this pipeline captures has changed since that kernel was "
                "recorded, but a replay gives every call the latest value. Pass what differs between the calls as a "
                "keyword, or start a new Pipeline"
            )

    def require_untouched(self, block: str) -> None:
        for view, before in self.sums:
            if _sum_of(view) != before:
                raise Error(
                    f"{block}: the array '{view.name}' was changed inside the `with` block, which runs only once, to be "
                    "recorded, so no replay would repeat that. Change it in a kernel, or outside the block"
                )

    def again(self) -> "Recording":
        """The same calls with today's constants and data. Their results move to it, so this recording is spent."""
        self.guards, self.sources = dict.fromkeys(self.guards, lambda: False), [lambda: False]
        fresh = Recording(self.raw.gpu)
        for step in self.steps:
            fresh.add(step)
        return fresh
