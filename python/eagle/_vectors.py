"""Says which axis of a 2-D array counts the samples."""

from dataclasses import dataclass

from ._arrays import Array
from ._errors import ColumnError


@dataclass(frozen=True, eq=False)
class Vectors:
    """What `eagle.vectors` returns."""

    array: Array
    sample_axis: int


def vectors(array: Array, sample_axis: int = 0) -> Vectors:
    """Marks a 2-D array as a vector for each sample: a row with `sample_axis=0`, or a column with `sample_axis=1`.

    A kernel writes it in place. Rows in C order cost a copy for each call, which (k, n) arrays do not.
    """
    if isinstance(sample_axis, bool) or sample_axis not in (0, 1, -1, -2):
        raise ColumnError(f"vectors: sample_axis is {sample_axis!r}; write 0 for rows, or 1 for columns")
    if isinstance(array, list | tuple):
        raise ColumnError(f"vectors: it takes a 2-D array, not a {type(array).__name__}. Pass np.array(...) of it")
    return Vectors(array, int(sample_axis) % 2)
