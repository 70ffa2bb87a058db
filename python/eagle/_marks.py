"""The functions that give a value a role other than the one that its form implies. The package exports them all."""

import copyreg
from typing import Any

from . import _core
from ._arrays import Array

__all__ = ["local", "table"]

# A pickle calls the function that has the role's name, and so names no private module.
copyreg.pickle(_core.Marked, lambda marked: (globals()[marked.role], (marked.value,)))


def table(array: Array) -> _core.Marked:
    """Marks an array as one that every sample may index, read-only. Its length is its own."""
    return _core.Marked("table", array)


# begin: local
def local(start: Any) -> _core.Marked:
    """A variable of each sample's own, with no array behind it. It starts at a number, a tuple or a Scalar."""
    return _core.Marked("local", start)


# end: local
