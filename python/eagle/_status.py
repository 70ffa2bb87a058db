"""Why a sample ended."""

import enum
from typing import Any

_FIRST_USER = 128


class Status(enum.IntEnum):
    """Why a sample ended. An outcome's `status` holds these numbers, and a kernel may return one."""

    RUNNING = 0
    """The sample has not ended, or the call did not cover it."""
    DONE = 1
    """Its kernel returned true, or its solve reached the end of the span."""
    STEP_LIMIT = 2
    """It reached `max_steps`."""
    NON_FINITE = 3
    """Its start, its span or every trial step was NaN or infinite."""
    STEP_TOO_SMALL = 4
    """Its step fell to the rounding error of the time, as at a blow-up, or its events piled up."""
    STOPPED = 5
    """A terminal event or `stop` ended it."""
    CANCELLED = 6
    """The run was cancelled before it ended."""
    SLOPE_JUMPED = 7
    """Its next step has a jump that would spoil the derivatives."""
    CHATTERING = 8
    """It crossed a switch endlessly."""
    INCONSISTENT = 9
    """The constraints of its mass matrix cannot be met."""
    WRONG_PATTERN = 10
    """Its derivatives show a dependence that the sparse pattern lacks."""

    @classmethod
    def user(cls, k: int) -> "Status":
        """A reason of your own. Raises `ValueError` unless k is from 0 to 127."""
        if not 0 <= k < _FIRST_USER:
            raise ValueError(f"Status.user: {k} is not between 0 and 127")
        return cls(_FIRST_USER + k)

    @classmethod
    def _missing_(cls, value: object) -> "Status | None":
        if not isinstance(value, int) or not _FIRST_USER <= value < 2 * _FIRST_USER:
            return None
        member = int.__new__(cls, value)
        member._name_, member._value_ = f"USER_{value - _FIRST_USER}", value
        cls._value2member_map_[value] = member
        return member

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        """By its number, since a user's status has no name in a process that has not seen it."""
        return Status, (int(self),)
