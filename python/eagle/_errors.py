"""The package's exceptions, and the library's errors in Python's words."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import _core
    from ._results import Outcome


class Error(RuntimeError):
    """Its text names the operation, the values and the cause."""


class ColumnError(Error, TypeError, ValueError):
    """An argument was refused, before anything ran."""


class StepLimitError(Error):
    """A sample or a loop had not finished at the default `max_steps`. The rest of the work has been done."""

    #: What `run_until_done` would have returned. In a pipeline it is that of the first run that shows the limit.
    outcome: "Outcome | None" = None
    _raw: "_core.Outcome | None" = None

    def __reduce__(self) -> tuple[Any, ...]:
        """An outcome lives on its device, so only the text goes to another process."""
        return type(self), self.args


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
}


def from_library(kind: str, text: str, raw: "_core.Outcome | None") -> Error:
    """The extension raises what this returns. `kind` names one of the classes above."""
    for phrase, ours in _IN_PYTHON.items():
        text = text.replace(phrase, ours)
    error: Error = globals()[kind](text)
    if isinstance(error, StepLimitError):
        error._raw = raw
    return error
