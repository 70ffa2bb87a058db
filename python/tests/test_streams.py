"""GPU work is ordered with the current stream of CuPy or PyTorch, and keeps its arrays alive."""

import contextlib
import ctypes
import time
import weakref
from typing import Any

import numpy as np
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


def goes(array: weakref.ref[Any]) -> bool:
    deadline = time.monotonic() + 30
    while array() is not None and time.monotonic() < deadline:
        time.sleep(0.01)
    return array() is None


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
    assert goes(last)


@pytest.fixture
def cupy(xp: Any) -> Any:
    if not xp.on_gpu:
        pytest.skip("it needs a GPU")
    return xp.module


@pytest.mark.parametrize("non_blocking", [False, True])
@pytest.mark.parametrize("pooled", [False, True])
def test_the_users_capture_survives_the_release_of_an_array(cupy: Any, non_blocking: bool, pooled: bool) -> None:
    y, own = cupy.zeros(N), cupy.cuda.Stream(non_blocking=non_blocking)
    with contextlib.nullcontext() if pooled else cupy.cuda.using_allocator(None):  # the latter's end is a cudaFree
        x = cupy.ones(N)
    y += 1
    for _ in range(50):
        eagle.for_each(axpy, y=y, x=x, a=1.0)
    last = weakref.ref(x)
    del x
    with own:
        own.begin_capture(cupy.cuda.runtime.streamCaptureModeGlobal)
        try:
            y += 1
            assert goes(last)
        finally:
            own.end_capture()
    assert float(y.min()) == float(y.max()) == 51


@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize("kind", ["managed", "pinned"])
def test_the_host_sees_managed_or_pinned_memory_as_soon_as_a_call_returns(cupy: Any, kind: str, recorded: bool) -> None:
    owner = cupy.cuda.malloc_managed(8) if kind == "managed" else cupy.cuda.alloc_pinned_memory(8)
    memory = cupy.cuda.UnownedMemory(owner.ptr, 8, owner, device_id=0)
    y, x = cupy.ndarray((1,), np.float64, cupy.cuda.MemoryPointer(memory, 0)), cupy.ones(1)
    on_host, large = ctypes.c_double.from_address(owner.ptr), cupy.zeros(N)
    on_host.value = 0
    pipeline = eagle.Pipeline()
    pipeline.for_each(axpy, y=y, x=x, a=1.0)
    for calls in (1, 2, 3):
        for _ in range(20):  # the call queues behind these
            large += 1
        pipeline.replay() if recorded else eagle.for_each(axpy, y=y, x=x, a=1.0)
        assert on_host.value == calls
