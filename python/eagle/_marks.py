"""The functions that give a value a role other than the one that its form implies. The package exports them all."""

import copyreg

from . import _core
from ._arrays import Array

__all__ = ["table"]

copyreg.pickle(_core.Marked, lambda marked: (_core.Marked, (marked.role, marked.value)))


def table(array: Array) -> _core.Marked:
    """Marks an array as one that every sample may index, read-only. Its length is its own."""
    return _core.Marked("table", array)
