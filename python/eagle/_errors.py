"""The package's exceptions, and the library's errors in Python's words."""

from typing import TYPE_CHECKING, Any

from ._place import here

if TYPE_CHECKING:
    from . import _core
    from ._arrays import Library
    from ._results import Outcome


class Error(RuntimeError):
    """The base of the package's exceptions. Its text names the operation, the values, the cause and your line."""

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        self._locate()

    def _locate(self) -> None:
        """Blames the line that this thread is running."""
        place = here()
        self._line = f"{place}: {place.text}" if place.text else str(place)

    def __str__(self) -> str:
        return f"{super().__str__()}\n    {self._line}"


class ColumnError(Error, TypeError, ValueError):
    """An argument was refused, before anything ran. It is also a `TypeError` and a `ValueError`."""


class Tracked(ColumnError):
    """An array's own library follows what is done with it. A call that can then starts again, in a way that it sees."""

    def __init__(self, message: str, library: "Library") -> None:
        super().__init__(message)
        self.library = library

    def __reduce__(self) -> tuple[Any, ...]:
        return ColumnError, self.args, {"_line": self._line}


class StepLimitError(Error):
    """A sample or a loop had not finished at the default `max_steps`. The rest of the work has been done."""

    outcome: "Outcome | None" = None
    """What `run_until_done` would have returned. In a pipeline it is that of the first run that shows the limit."""
    _raw: "_core.Outcome | None" = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args, {"_line": self._line, "outcome": self.outcome}


_IN_PYTHON = {
    "Device::cuda": "opening a GPU",
    "GraphPipeline::launch": "Pipeline.replay",
    "GraphPipeline::build": "Pipeline.replay",
    "Random::reseed": "Random.reseed",
    "Scanner::run": "compact",
    "Tally::download": "Tally.result",
    "Tally::reset": "Tally.reset",
    ". downloadUnchecked() gives the totals anyway": "",
    "takes a mask: add(bin, value, mask)": "takes a condition: add(bin, value, where=condition)",
    "takes a mask: at(index, mask)": "goes inside an np.where",
    "Set maxSteps to allow more, or to get Status::StepLimit": "Pass max_steps to allow more, or to get Status.STEP_LIMIT",
    "flags for a Scanner of": "flags, but 'out' was made for",
    "was firstSample negative?": "pass a smaller first_sample",
    "set the Part's firstSample instead": "pass first_sample instead",
    "ode::solve": "solve_ode",
    " relTol": " rtol",
    " absTol": " atol",
    " firstStep": " first_step",
    " largestStep": " max_step",
    " saveAt": " t_eval",
    " saveEachAt": " t_eval",
    " logRoom": " max_events",
    ": to - from is": ": the length of t_span is",
    ": from is": ": t_span[0] is",
    ": from has": ": t_span[0] has",
    ": to has": ": t_span[1] has",
    ": to is": ": t_span[1] is",
}


def from_library(kind: str, text: str, raw: "_core.Outcome | None") -> Error:
    """The extension raises what this returns. `kind` names one of the classes above."""
    for phrase, ours in _IN_PYTHON.items():
        text = text.replace(phrase, ours)
    error: Error = globals()[kind](text)
    if isinstance(error, StepLimitError):
        error._raw = raw
    return error
