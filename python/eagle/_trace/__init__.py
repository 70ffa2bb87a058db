"""Turns a Python function into the C++ source of a plugin, by calling it on values that record what is done."""

from . import draws, fields, interp, linalg, operators, runtime  # noqa: F401 (they register themselves)
from .derivatives import jacobian
from .errors import TraceError
from .kernel import explore, trace
from .repeat import repeat_until
from .signature import Argument, Column, Traced

__all__ = ["Argument", "Column", "TraceError", "Traced", "explore", "jacobian", "repeat_until", "trace"]
