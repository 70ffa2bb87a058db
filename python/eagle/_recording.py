"""What a pipeline has recorded, in a form that can be recorded again once a kernel's constants have changed."""

from collections.abc import Callable
from typing import TypeVar

from . import _core
from ._errors import Error
from ._kernel import Programs
from ._plugin import Checked

T = TypeVar("T")


class Recording:
    def __init__(self, gpu: int | None) -> None:
        self.raw = _core.Pipeline(gpu)
        self.steps: list[Callable[[Recording], object]] = []
        #: For each traced program and signature, whether its kernel would still give that program.
        self.watches: dict[tuple[_core.Program, bytes], Callable[[], bool]] = {}

    def add(self, step: Callable[["Recording"], T]) -> T:
        """Takes a step now, and keeps it for `again`."""
        result = step(self)
        self.steps.append(step)
        return result

    def run(
        self, programs: Programs | Checked, call: _core.Call, max_steps: int | None
    ) -> tuple[_core.Program, _core.Outcome]:
        program = programs.of(call)
        outcome = call.run(program, max_steps, None, False)
        if isinstance(programs, Programs) and (key := (program, call.signature)) not in self.watches:
            self.watches[key] = programs.watch(call, program)
        return program, outcome

    def is_current(self) -> bool:
        for is_current in self.watches.values():
            if not is_current():
                return False
        return True

    def require_current(self, operation: str) -> None:
        """A replay has one value for each constant, so calls that were recorded with different ones cannot be right."""
        if not self.is_current():
            raise Error(
                f"{operation}: a value that a kernel of this pipeline captures has changed since that kernel was "
                "recorded, but a replay gives every call the latest value. Pass what differs between the calls as a "
                "keyword, or start a new Pipeline"
            )

    def again(self) -> "Recording":
        """The same calls with today's constants. Their results move to the new recording, so this one is spent."""
        self.watches = dict.fromkeys(self.watches, lambda: False)
        fresh = Recording(self.raw.gpu)
        for step in self.steps:
            fresh.add(step)
        return fresh
