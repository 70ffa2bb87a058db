"""Makes a long call hear Ctrl-C, and shows its progress."""

import _signal  # type: ignore[import-not-found]  # signal.getsignal takes microseconds to wrap its answer
import signal
import threading
from collections.abc import Callable
from typing import TypeVar

from . import _core

T = TypeVar("T")

_MAIN_THREADS = _core.Watch()
_SECONDS_BETWEEN_LOOKS = 0.05


def watched(
    work: Callable[..., T], arguments: tuple[object, ...], progress: bool, watch: _core.Watch | None = None
) -> T:
    """Returns `work(*arguments, watch, interruptible)`. A pipeline brings the watch that it has recorded."""
    if not progress:
        handler = _signal.getsignal(_signal.SIGINT)
        if threading.get_ident() == threading.main_thread().ident and callable(handler):
            if handler is signal.default_int_handler:
                return work(*arguments, watch or _MAIN_THREADS, True)
        else:
            if watch:
                watch.reset()
            return work(*arguments, watch, False)
    return _on_another_thread(work, arguments, progress, watch or _core.Watch())


def _on_another_thread(work: Callable[..., T], arguments: tuple[object, ...], progress: bool, watch: _core.Watch) -> T:
    """This one draws the bar, and runs the program's own signal handlers. Only one that raises cancels the work."""
    from concurrent.futures import ThreadPoolExecutor, wait

    bar = None
    if progress:
        from tqdm.auto import tqdm

        bar = tqdm(unit=" samples", unit_scale=True)
    watch.reset()
    with ThreadPoolExecutor(1) as pool:
        try:
            future = pool.submit(work, *arguments, watch, False)
            running = True
            while running:
                running = not wait([future], _SECONDS_BETWEEN_LOOKS).done
                if bar is not None:
                    bar.total = watch.total
                    bar.update(watch.finished - bar.n)
        except BaseException:
            watch.cancel()
            raise
        finally:
            if bar is not None:
                bar.close()
    return future.result()
