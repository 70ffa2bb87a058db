"""Mends np.nan_to_num for an np.array([...]) of traced values.

To NumPy that is an array of objects. Its other functions ask each element what to do, or fail. This one returns the
array as it is and asks nobody, so the only way to hear of it is to watch calls, as a profiler does.
"""

import inspect
import sys
from types import FrameType
from typing import Any

import numpy as np

from .errors import STACK, after_call, refuse
from .values import HANDLERS, Value, lift

_NAN_TO_NUM = inspect.unwrap(np.nan_to_num).__code__


def _start_watching() -> None:
    """Watching slows the trace, so it starts only once the function makes such an array."""
    undo, profiler = after_call.get(), sys.getprofile()
    if undo and profiler is not _on_event:
        undo.callback(getattr(profiler, "enable", lambda: sys.setprofile(profiler)))  # cProfile's is no function
        sys.setprofile(_on_event)


def _on_event(frame: FrameType, event: str, result: Any) -> None:
    if frame.f_code is not _NAN_TO_NUM or event != "return":
        return
    if isinstance(result, Value):
        refuse(f"np.nan_to_num cannot change this. {STACK}")
    if isinstance(result, np.ndarray) and result.dtype == object:
        fills = {name: frame.f_locals[name] for name in ("nan", "posinf", "neginf")}
        result[...] = np.array(HANDLERS[np.nan_to_num](lift(result), **fills))


HANDLERS.update(objects=_start_watching)
