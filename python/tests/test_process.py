"""Signals, threads and forks."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pytest
from kernels import axpy, crawl, halve

import eagle

# Uninterrupted, so many steps take some seconds to minutes, and nothing is raised until they have all been made.
ENDLESS = 2**32 - 1


@pytest.fixture(autouse=True)
def _hear_ctrl_c() -> Iterator[None]:
    """A shell starts a background job with SIGINT ignored, and Python then sets no handler."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def interrupt(call: Callable[[], object], raises: type[BaseException] = KeyboardInterrupt) -> None:
    """The signal comes from another thread, which also shows that the call has released the GIL."""
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(raises):
        call()
    timer.join()


def assert_stopped_early(x: Any) -> None:
    """For samples that start at 2 and grow by a part in 2**32 each step."""
    assert 2 < float(x.max()) < 2 * np.exp(0.9)


@pytest.mark.parametrize("progress", [False, True])
def test_ctrl_c_stops_a_run_and_the_next_one_works(xp: Any, progress: bool) -> None:
    eagle.run_until_done(halve, x=xp.put([2.0]), factor=0.5, progress=progress)
    x = xp.put([2.0] * 64)
    interrupt(lambda: eagle.run_until_done(halve, max_steps=ENDLESS, progress=progress, x=x, factor=1 + 2.0**-32))
    assert_stopped_early(x)
    assert eagle.run_until_done(halve, x=xp.put([4.0]), factor=0.5).counts() == {eagle.Status.DONE: 1}


@pytest.mark.parametrize("recorded", [False, True])
def test_ctrl_c_stops_a_long_for_each_on_the_cpu(recorded: bool) -> None:
    eagle.for_each(crawl, x=np.zeros(0))
    x, pipeline = np.full(1 << 24, 2.0), eagle.Pipeline()
    pipeline.for_each(crawl, x=x)
    interrupt(pipeline.replay if recorded else lambda: eagle.for_each(crawl, x=x))
    assert 0 < np.count_nonzero(x == 2) < len(x)


def test_ctrl_c_stops_a_pipeline_and_it_can_be_replayed(xp: Any) -> None:
    x, factor, more = xp.put([2.0] * 64), eagle.Scalar(1 + 2.0**-32), eagle.Scalar(True)
    pipeline = eagle.Pipeline()
    with pipeline.do_while(max_steps=ENDLESS) as loop:
        outcome = pipeline.run_until_done(halve, max_steps=ENDLESS, x=x, factor=factor)
        loop.condition = more
    interrupt(pipeline.replay)
    assert_stopped_early(x)
    assert outcome.counts() == {eagle.Status.CANCELLED: 64} and loop.steps == 1
    factor.value, more.value = 0.5, False
    pipeline.replay()
    assert outcome.counts() == {eagle.Status.DONE: 64}


def test_a_handler_of_the_programs_own_decides(xp: Any) -> None:
    def on_second_signal(*_: object) -> None:
        heard.append(None)
        if len(heard) == 1:
            threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        else:
            raise TimeoutError

    heard: list[None] = []
    x = xp.put([2.0])
    eagle.run_until_done(halve, x=x.copy(), factor=0.5)
    before = signal.signal(signal.SIGINT, on_second_signal)
    try:
        interrupt(lambda: eagle.run_until_done(halve, max_steps=ENDLESS, x=x, factor=1 + 2.0**-32), TimeoutError)
    finally:
        signal.signal(signal.SIGINT, before)
    assert len(heard) == 2
    assert_stopped_early(x)


def test_the_bar_ends_at_the_total(xp: Any, capsys: pytest.CaptureFixture[str]) -> None:
    eagle.run_until_done(halve, progress=True, x=xp.put(np.full(5000, 64.0)), factor=0.5)
    assert "5.00k/5.00k" in capsys.readouterr().err


def total_steps(gpu: bool = False) -> int:
    if gpu:
        eagle.Random(1, size=1)._place(0, 1, 0)
    return int(eagle.run_until_done(halve, x=np.full(100_000, 8.0), factor=0.5).steps.sum())


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_has_its_own_threads_but_no_gpu(xp: Any) -> None:
    eagle.for_each(axpy, y=xp.put([0.0]), x=xp.put([0.0]), a=1.0)
    assert total_steps() == 300_000
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(total_steps).get(60) == 300_000
        if xp.on_gpu:
            with pytest.raises(eagle.Error, match='forked.*"spawn"'):
                pool.apply_async(total_steps, (True,)).get(60)
    assert total_steps() == 300_000
