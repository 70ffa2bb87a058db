"""Write one sample's step in Python, and run it on millions: as SIMD code on a CPU, or on a GPU."""

import atexit as _atexit

from . import _core, _marks
from ._errors import ColumnError, Error, StepLimitError
from ._gradient.calls import vjp
from ._gradient.reverse import Gradient
from ._grid import Grid, grid
from ._interpolant import Interpolant
from ._kernel import Kernel, kernel
from ._marks import *
from ._objects import Scalar
from ._ode import solve_ode, solve_sde
from ._ode_events import Schedule, at
from ._pipeline import Loop, Pipeline
from ._plugin import Plugin, load
from ._random import Random, Sobol
from ._records import History, Ragged, Records, Stack
from ._results import Active, Columns, Outcome
from ._run import compact, for_each, reduce, run_until_done
from ._solution import Solution
from ._status import Status
from ._tabular import TallyResult
from ._tally import Tally
from ._trace import TraceError, jacobian, repeat_until
from ._view import vectors

__version__: str = _core.version
__all__ = [
    "Active",
    "ColumnError",
    "Columns",
    "Error",
    "Gradient",
    "Grid",
    "History",
    "Interpolant",
    "Kernel",
    "Loop",
    "Outcome",
    "Pipeline",
    "Plugin",
    "Ragged",
    "Random",
    "Records",
    "Scalar",
    "Schedule",
    "Sobol",
    "Solution",
    "Stack",
    "Status",
    "StepLimitError",
    "Tally",
    "TallyResult",
    "TraceError",
    "at",
    "compact",
    "for_each",
    "grid",
    "jacobian",
    "kernel",
    "load",
    "reduce",
    "repeat_until",
    "run_until_done",
    "solve_ode",
    "solve_sde",
    "vectors",
    "vjp",
]
__all__ += _marks.__all__

# Tracebacks and pickles then hold no name of a private module.
for _name in __all__:
    globals()[_name].__module__ = __name__

_atexit.register(_core.shut_down)
