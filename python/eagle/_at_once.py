"""Refuses what would act once, in the middle of a recording, where the same lines without a pipeline would repeat it."""

import threading

from . import _core
from ._errors import Error


class _ThisThread(threading.local):
    #: How many `with` blocks of pipelines are open.
    blocks = 0


this_thread = _ThisThread()


def require_no_block(operation: str, cure: str = "Move it out of the block") -> None:
    if this_thread.blocks:
        raise Error(
            f"{operation}: this acts at once, but a pipeline's `with` block runs only once, to be recorded, so no "
            f"replay would repeat it. {cure}"
        )


def require_made(operation: str, values: _core.Values) -> None:
    if values.awaits_compact:
        raise Error(f"{operation}: the `compact` that finds these samples has only been recorded. Replay it first")


def announce_read(operation: str, values: _core.Values) -> None:
    """Comes before the host reads what a pipeline may write. If that is stale, the pipeline refuses its next call."""
    require_no_block(operation, "Give the result itself to a later call, to `when` or to `loop.condition`")
    require_made(operation, values)
    values.announce_read(operation)
