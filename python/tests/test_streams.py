"""GPU work is ordered with the current stream of CuPy or PyTorch, and keeps its arrays alive."""

import contextlib
import time
import weakref
from typing import Any

import pytest
from kernels import axpy, halve

import eagle

N = 1 << 26  # each pass takes a GPU far longer than the host needs to queue the next


@pytest.fixture(params=["default", "own"])
def stream(any_xp: Any, request: pytest.FixtureRequest) -> Any:
    if not any_xp.on_gpu or any_xp.library == "jax":
        pytest.skip("it has no streams")
    cuda = any_xp.module.cuda
    if request.param == "default":
        return contextlib.nullcontext()
    return cuda.Stream(non_blocking=True) if any_xp.library == "cupy" else cuda.stream(cuda.Stream())


def full(xp: Any, value: float) -> Any:
    where = {"device": "cuda"} if xp.library == "torch" else {}
    return xp.module.full((N,), value, dtype=xp.module.float64, **where)


@pytest.mark.parametrize("recorded", [False, True])
def test_work_waits_for_the_stream_and_the_stream_for_it(any_xp: Any, stream: Any, recorded: bool) -> None:
    with stream:
        x, y = full(any_xp, 0), full(any_xp, 0)
        pipeline = eagle.Pipeline()
        pipeline.for_each(axpy, y=y, x=x, a=1.0)
        for _ in range(20):
            x += 1
            pipeline.replay() if recorded else eagle.for_each(axpy, y=y, x=x, a=1.0)
            y *= -1
        assert float(y.min()) == float(y.max()) == -10  # 1 - 2 + 3 ... - 20
        for _ in range(10):
            x += 1.2
        assert int(eagle.run_until_done(halve, x=x, factor=0.49).steps.sum()) == 5 * N


def test_arrays_live_until_the_work_is_done_and_no_longer(any_xp: Any, stream: Any) -> None:
    with stream:
        y = full(any_xp, 0)
        for _ in range(200):  # together, more than a GPU holds
            x = full(any_xp, 1)
            eagle.for_each(axpy, y=y, x=x, a=1.0)
            last = weakref.ref(x)
            del x
        assert float(y.min()) == float(y.max()) == 200
    deadline = time.monotonic() + 30
    while last() is not None and time.monotonic() < deadline:
        time.sleep(0.01)
    assert last() is None
