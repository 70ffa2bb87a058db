"""The functions that give a value a role other than the one that its form implies. The package exports them all."""

import copyreg
from typing import Any

from . import _core
from ._arrays import Array

__all__ = ["local", "table"]

# A pickle calls the function that has the role's name, and so names no private module.
copyreg.pickle(_core.Marked, lambda marked: (globals()[marked.role], (marked.value,)))


def table(array: Array) -> _core.Marked:
    """Marks an array as one that every sample may index, read-only. Its length m is its own.

    A kernel reads `s.table[i]`, where a negative index counts from the end, and `s.table.size` or `len` gives m. A
    `(k, m)` array takes `s.table[:, i]` for a vector, or `s.table[j, i]` with a constant j.

    An index out of range raises `Error` when the call ends, but only if the entry was used. It is not used on the side
    of an `if` or an `np.where` that a sample does not take, to the right of an `&` or `|` that its left side decides,
    or in a deposit that is not made. Inside a loop's pass, only the conditions in that pass count.
    """
    return _core.Marked("table", array)


# begin: local
def local(start: Any) -> _core.Marked:
    """A variable of each sample's own, with no array behind it. It starts at a number, a tuple or a Scalar.

    A call raises `ColumnError` if it starts at anything else.
    """
    return _core.Marked("local", start)


# end: local
