"""Makes a long call hear Ctrl-C, and shows its progress."""

import _signal  # type: ignore[import-not-found]  # signal.getsignal takes microseconds to wrap its answer
import functools
import os
import signal
from collections.abc import Callable
from threading import get_ident, main_thread
from typing import TypeVar

from . import _core
from ._errors import Error

T = TypeVar("T")

_handler = functools.partial(_signal.getsignal, _signal.SIGINT)
_DEFAULT = signal.default_int_handler
_MAIN_THREADS = _core.Monitor()
_SECONDS_BETWEEN_LOOKS = 0.05

# The thread that hears signals. To ask `threading` for it would be a twentieth of a small call.
_main = main_thread().ident
os.register_at_fork(after_in_child=lambda: globals().update(_main=get_ident()))


def monitored(
    work: Callable[..., T], arguments: tuple[object, ...], progress: bool, monitor: _core.Monitor | None = None
) -> T:
    """Returns `work(*arguments, monitor, interruptible)`. A pipeline brings the monitor that it has recorded."""
    if not progress and (own := main_threads_monitor()):
        return work(*arguments, monitor or own, True)
    if progress or (callable(_handler()) and get_ident() == _main):
        return _on_another_thread(work, arguments, progress, monitor or _core.Monitor())
    return monitored_here(work, arguments, monitor)


def monitored_here(work: Callable[..., T], arguments: tuple[object, ...], monitor: _core.Monitor | None = None) -> T:
    """The same for work that is mostly too short to be worth a thread. Only Python's default handler stops it."""
    if own := main_threads_monitor():
        return work(*arguments, monitor or own, True)
    if monitor:
        monitor.reset()
    return work(*arguments, monitor, False)


def main_threads_monitor() -> _core.Monitor | None:
    """The monitor that Ctrl-C cancels, unless this is another thread, or the program has a handler of its own."""
    return _MAIN_THREADS if _handler() is _DEFAULT and get_ident() == _main else None


def _on_another_thread(
    work: Callable[..., T], arguments: tuple[object, ...], progress: bool, monitor: _core.Monitor
) -> T:
    """This one draws the bar, and runs the program's own signal handlers. Only one that raises cancels the work."""
    from concurrent.futures import ThreadPoolExecutor, wait

    bar = None
    if progress:
        from tqdm.auto import tqdm

        bar = tqdm(unit=" samples", unit_scale=True)
    monitor.reset()
    with ThreadPoolExecutor(1) as pool:
        try:
            future = pool.submit(work, *arguments, monitor, False)
            running = True
            while running:
                running = not wait([future], _SECONDS_BETWEEN_LOOKS).done
                if bar is not None:
                    bar.total = monitor.total
                    bar.update(monitor.finished - bar.n)
        except BaseException:
            monitor.cancel()
            raise
        finally:
            if bar is not None:
                bar.close()
    if isinstance(error := future.exception(), Error):
        error._locate()
    return future.result()
