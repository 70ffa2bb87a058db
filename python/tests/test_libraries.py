"""Living beside other libraries: their OpenMP, and their arrays that hold no values."""

import ctypes
import os
import subprocess
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from kernels import axpy

import eagle
from eagle import _core


def use(array: Any) -> None:
    eagle.for_each(axpy, y=np.ones(4), x=array, a=1.0)


def test_the_extension_needs_no_more_than_openmp_4_5() -> None:
    code = Path(_core.__file__).read_bytes()
    assert b"OMP_1.0" in code or b"libomp" in code
    assert b"OMP_5." not in code


@pytest.mark.skipif(find_spec("torch") is None, reason="it needs PyTorch")
@pytest.mark.parametrize("modules", ["torch, eagle", "eagle, torch"])
def test_a_fork_is_safe_with_the_openmp_of_pytorch(modules: str) -> None:
    program = f"""
import {modules}
import os, signal, numpy as np

def works():
    return eagle.reduce("sum", np.ones(5_000_000)) == 5_000_000

assert works()
if os.fork() == 0:
    signal.alarm(60)
    os._exit(0 if works() else 1)
assert os.wait()[1] == 0 and works()
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_each_child_of_several_has_threads() -> None:
    program = """
import eagle, os, signal, numpy as np

for _ in range(3):
    if os.fork() == 0:
        signal.alarm(60)
        before = len(os.listdir("/proc/self/task"))
        eagle.reduce("sum", np.ones(5_000_000))
        os._exit(0 if len(os.listdir("/proc/self/task")) > before else 1)
    assert os.wait()[1] == 0
"""
    environment = {**os.environ, "OMP_NUM_THREADS": "2"}
    assert subprocess.run([sys.executable, "-c", program], env=environment, check=False).returncode == 0


class Hollow:
    """An array of any library, whose DLPack tensor has a null pointer."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape = shape

    def __dlpack_device__(self) -> tuple[int, int]:
        return 1, 0

    def __dlpack__(self, stream: None) -> object:
        capsule = np.ones(self.shape).__dlpack__()
        pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_void_p.from_address(tensor).value = None
        return capsule


@pytest.mark.parametrize("shape", [(), (4,), (2, 4)])
def test_an_array_without_memory_is_refused_unless_it_is_empty(shape: tuple[int, ...]) -> None:
    with pytest.raises(eagle.ColumnError, match="'x' has a shape but no memory"):
        use(Hollow(shape))
    eagle.for_each(axpy, y=np.ones(0), x=Hollow((0,)), a=1.0)


def fake(torch: Any) -> Any:
    with torch._subclasses.FakeTensorMode():
        return torch.ones(10_000)


def freed(torch: Any) -> Any:
    view = torch.ones(10_000)[-4:]
    view.untyped_storage().resize_(0)
    return view


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda torch: use(torch.ones(4, device="meta")), "no memory"),
        (lambda torch: use(fake(torch)[:4]), "no memory"),
        (lambda torch: use(fake(torch)[-4:]), "no memory"),
        (lambda torch: use(freed(torch)), "no memory"),
        (lambda torch: torch.vmap(use)(torch.ones(3, 4)), "no memory"),
        (lambda torch: torch.func.functionalize(use)(torch.ones(4)), "no memory"),
        (lambda torch: use(torch.ones(4).to_sparse()), "to_dense"),
        (lambda torch: use(torch.ones(2, 4).to_sparse_csr()), "to_dense"),
        (lambda torch: use(torch.nested.nested_tensor([torch.ones(4), torch.ones(3)])), "unbind"),
        (lambda torch: use(torch.quantize_per_tensor(torch.ones(4), 0.1, 0, torch.quint8)), "dequantize"),
    ],
)
def test_a_tensor_without_plain_values_is_refused(call: Callable[[Any], None], words: str) -> None:
    with pytest.raises(eagle.ColumnError, match=f"'x' .*{words}"):
        call(pytest.importorskip("torch"))


def test_a_deleted_jax_array_and_a_traced_one_in_a_reduction_are_refused() -> None:
    jax = pytest.importorskip("jax")
    array = jax.numpy.ones(4)
    for transform in (jax.jit, jax.vmap, jax.grad):
        with pytest.raises(eagle.ColumnError, match="'array' .*outside"):
            transform(lambda x: eagle.reduce("sum", x))(array)
    array.delete()
    with pytest.raises(eagle.ColumnError, match="'x' .*deleted"):
        use(array)
