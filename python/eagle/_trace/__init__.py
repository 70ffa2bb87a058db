"""Turns a Python function into the C++ source of a plugin, by calling it once on values that record what is done."""

from . import interp, objects, operators  # noqa: F401 (they register themselves)
from .errors import TraceError
from .kernel import explore, trace
from .loop import repeat_until
from .signature import Argument, Column, Traced

__all__ = ["Argument", "Column", "TraceError", "Traced", "explore", "repeat_until", "trace"]
