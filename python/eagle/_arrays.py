"""What differs between NumPy, CuPy, PyTorch and JAX. None is imported before the user has passed one of its arrays."""

import contextlib
import importlib
import operator
import re
import sys
import types
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _core
from ._errors import ColumnError, Tracked

Array = Any
CPU = -1
_DLPACK = (1, 0)
_ON_GPU = (2, 13)  # as DLPack numbers CUDA's own memory, and managed memory
_LEGACY_STREAM = 1  # as DLPack numbers it; the package's GPU work goes there


class Library:
    """Any library that speaks DLPack. The extension reads the first five attributes once."""

    #: Returns an array's DLPack capsule.
    export: Callable[[Array], object]
    #: Returns the current stream of a GPU. Without it, `export` orders the streams, and calls wait for their work.
    stream: Callable[[int], int] | None = None
    #: Hears of the arrays that a call or a replay has written.
    note_writes: Callable[[list[Array]], object] | None = None
    immutable = False
    by_value = False
    #: Whether it has `assign`, without which a strided view on the CPU is handled as NumPy's.
    assigns = False

    def __init__(self) -> None:
        self.export = self._export

    @staticmethod
    def _export(array: Array) -> object:
        stream = None if gpu_of(array) == CPU else _LEGACY_STREAM
        try:
            return array.__dlpack__(stream=stream, max_version=_DLPACK)
        except TypeError:  # from before DLPack 1.0
            return array.__dlpack__(stream=stream)

    def tracking(self, array: Array) -> str | None:
        """Says how the library follows what is done with this array, if it does."""
        return None

    def tracked_call(self, call: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        raise NotImplementedError

    def copy(self, array: Array) -> Array:
        """A contiguous array of its own."""
        return array.__array_namespace__().asarray(array, copy=True)

    def assign(self, to: Array, values: Array) -> None:
        """Returns once the values are there, since the host may be able to read them."""
        raise NotImplementedError

    def footprint(self, array: Array) -> np.ndarray:
        """A NumPy array at the same addresses. It raises if they are unknown."""
        return np.from_dlpack(array)

    def take(self, values: _core.Values, shape: tuple[int, ...], *, shared: bool = True) -> Array:
        """A result as an array of this library. Only if `shared` may it be the result's own memory."""
        if values.gpu != CPU and (array := self._empty_on_gpu(shape, values.dtype, values.gpu)) is not None:
            _core.Call("result", {"result": array.reshape(-1) if self.stream else array}, fresh=True).receive(values)
            return array
        host = values.to_host()[: int(np.prod(shape))].reshape(shape)
        return self._adopt(host if shared or values.gpu != CPU else host.copy())

    def _adopt(self, array: np.ndarray) -> Array:
        return array

    def _empty_on_gpu(self, shape: tuple[int, ...], dtype: str, gpu: int) -> Array | None:
        return None


def _at(address: int, shape: Sequence[int], strides: Sequence[int], itemsize: int) -> np.ndarray:
    """An array at that address, only for working out overlaps, since the address may be a GPU's."""
    if 0 in shape:
        return np.empty(shape, f"u{itemsize}")
    interface = {"data": (address, False), "shape": tuple(shape), "strides": tuple(strides), "typestr": f"=u{itemsize}"}
    return np.asarray(types.SimpleNamespace(__array_interface__=interface))


class _NumPy(Library):
    assigns = True

    def __init__(self) -> None:
        self.export = operator.methodcaller("__dlpack__", max_version=_DLPACK)
        self.stream = lambda gpu: _LEGACY_STREAM

    def copy(self, array: Array) -> Array:
        return array.astype(array.dtype.newbyteorder("=") if not array.dtype.isnative else array.dtype, order="C")

    def assign(self, to: Array, values: Array) -> None:
        to[...] = values

    def footprint(self, array: Array) -> np.ndarray:
        return np.asarray(array)


class _NumPyNumbers(Library):
    by_value = True

    def __init__(self) -> None:
        self.export = lambda number: np.asarray(number).__dlpack__(max_version=_DLPACK)


class _CuPy(Library):
    assigns = True

    def __init__(self) -> None:
        self._cupy = importlib.import_module("cupy")
        current = self._cupy.cuda.get_current_stream
        self.export = operator.methodcaller("__dlpack__", stream=-1)
        self.stream = lambda gpu: current(gpu).ptr

    def copy(self, array: Array) -> Array:
        with array.device:
            return array.copy(order="C")

    def assign(self, to: Array, values: Array) -> None:
        with to.device:
            to[...] = values
            self._cupy.cuda.get_current_stream().synchronize()

    def footprint(self, array: Array) -> np.ndarray:
        return _at(array.data.ptr, array.shape, array.strides, array.itemsize)

    def _empty_on_gpu(self, shape: tuple[int, ...], dtype: str, gpu: int) -> Array:
        with self._cupy.cuda.Device(gpu):
            return self._cupy.empty(shape, dtype)


class _PyTorch(Library):
    assigns = True

    def __init__(self) -> None:
        self._torch = torch = importlib.import_module("torch")
        self._forward = forward = importlib.import_module("torch.autograd.forward_ad")
        to_dlpack = torch.utils.dlpack.to_dlpack

        # Tensor.__dlpack__ and cuda.current_stream each take several microseconds.
        def export(tensor: Array) -> object:
            if tensor.requires_grad or (forward._current_level >= 0 and self.tracking(tensor)):
                raise BufferError(self.tracking(tensor))
            if tensor.is_neg():
                raise BufferError("its values are negated lazily. Pass its .resolve_neg()")
            try:
                # A view of a tensor without memory has its offset for an address. The extension sees only a null one.
                if tensor.storage_offset() and not tensor.untyped_storage().data_ptr() and tensor.numel():
                    raise BufferError("it has no memory")
                return to_dlpack(tensor)
            except Exception as error:
                raise BufferError(self._obstacle(tensor) or str(error)) from error

        def write_nothing(tensors: list[Array]) -> None:
            for tensor in tensors:
                if not tensor.is_inference():
                    tensor.detach()[..., :0].zero_()

        self.export = export
        # Autograd learns of a write from the tensor's version. Any operation in place raises it, but more slowly.
        self.note_writes = torch._C._increment_version if torch.__version__ >= "2.5" else write_nothing
        self.stream = getattr(
            torch._C, "_cuda_getCurrentRawStream", lambda gpu: torch.cuda.current_stream(gpu).cuda_stream
        )

    def tracking(self, array: Array) -> str | None:
        if self._forward._current_level >= 0 and self._forward.unpack_dual(array).tangent is not None:
            return "it is a dual tensor of forward_ad, whose tangent this call does not carry. Pass its .detach()"
        return (
            "it requires a gradient, which this call does not carry. Pass its .detach()"
            if array.requires_grad
            else None
        )

    def tracked_call(self, call: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return importlib.import_module("eagle._gradient.in_torch").run(call, arguments, keywords)

    def _obstacle(self, tensor: Array) -> str | None:
        """Why a tensor could not be exported, where PyTorch's own words would not help."""
        if tensor.is_nested:
            return "it is a nested tensor. Pass one of its parts, from .unbind()"
        if tensor.layout != self._torch.strided:
            return f"its layout is {tensor.layout}. Pass its .to_dense()"
        if tensor.is_quantized:
            return "it is quantized. Pass its .dequantize()"
        with contextlib.suppress(RuntimeError, ValueError):
            if tensor.untyped_storage().data_ptr():
                return None
        return "it has no memory, as with a meta or fake tensor, or inside torch.vmap. Pass a tensor that holds values"

    def copy(self, array: Array) -> Array:
        return array.clone(memory_format=self._torch.contiguous_format)

    def assign(self, to: Array, values: Array) -> None:
        with self._torch.inference_mode(to.is_inference()):
            to.copy_(values)
        if to.is_cuda:
            self._torch.cuda.current_stream(to.device).synchronize()

    def footprint(self, array: Array) -> np.ndarray:
        self.export(array)
        size = array.element_size()
        return _at(array.data_ptr(), array.shape, [size * stride for stride in array.stride()], size)

    def take(self, values: _core.Values, shape: tuple[int, ...], *, shared: bool = True) -> Array:
        tensor = super().take(values, shape, shared=shared)
        return tensor.long() if values.dtype == "uint32" else tensor  # PyTorch can do little with uint32

    def _adopt(self, array: np.ndarray) -> Array:
        return self._torch.from_numpy(array)

    def _empty_on_gpu(self, shape: tuple[int, ...], dtype: str, gpu: int) -> Array:
        return self._torch.empty(shape, dtype=getattr(self._torch, dtype), device=f"cuda:{gpu}")


class _Jax(Library):
    immutable = True

    def __init__(self) -> None:
        self._jax = importlib.import_module("jax")

        def export(array: Array) -> object:
            if reason := self.tracking(array):
                raise BufferError(reason)
            if array.is_deleted():
                raise BufferError("it has been deleted, or donated to a jitted function. Pass that function's result")
            return self._export(array)

        self.export = export

    def tracking(self, array: Array) -> str | None:
        reason = "JAX is tracing it, so it has no values. Make this call outside jit, vmap and grad"
        return reason if isinstance(array, self._jax.core.Tracer) else None

    def tracked_call(self, call: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return importlib.import_module("eagle._gradient.in_jax").run(call, arguments, keywords)

    def copy(self, array: Array) -> Array:
        new = self._jax.numpy.array(array, copy=True)  # which under jit is traced, even if the array is not
        if reason := self.tracking(new):
            raise Tracked(f"copy: an array cannot be shared, since {reason}", self)
        return new.block_until_ready()

    def take(self, values: _core.Values, shape: tuple[int, ...], *, shared: bool = True) -> Array:
        if self._jax.dtypes.canonicalize_dtype(values.dtype) != values.dtype:  # JAX would round it to 32 bits
            return NUMPY.take(values, shape, shared=shared)
        return super().take(values, (int(np.prod(shape)),), shared=shared).reshape(shape)

    def _adopt(self, array: np.ndarray) -> Array:
        return self._jax.device_put(array, self._jax.local_devices(backend="cpu")[0])

    def _empty_on_gpu(self, shape: tuple[int, ...], dtype: str, gpu: int) -> Array:
        device = next(each for each in self._jax.local_devices(backend="gpu") if each.local_hardware_id == gpu)
        return self.copy(self._jax.numpy.empty(shape, dtype, device=device))


NUMPY = _NumPy()
_BY_PACKAGE = {"cupy": _CuPy, "torch": _PyTorch, "jax": _Jax, "jaxlib": _Jax}
_by_type: dict[type, Library | None] = {}


def library_of(kind: type) -> Library | None:
    """None for a type that is no array, or one that is more than its memory shows: it may have missing values."""
    if kind not in _by_type:
        _by_type[kind] = _find_library(kind)
    return _by_type[kind]


def _find_library(kind: type) -> Library | None:
    if isinstance(own := getattr(kind, "_library", None), Library):
        return own
    if issubclass(kind, (np.number, np.bool_)):
        return _NumPyNumbers()
    if not hasattr(kind, "__dlpack__") or hasattr(kind, "__arrow_c_array__") or hasattr(kind, "__arrow_c_stream__"):
        return None
    if issubclass(kind, np.ndarray):
        return None if hasattr(kind, "mask") else NUMPY
    packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return next((_BY_PACKAGE[package] for package in packages if package in _BY_PACKAGE), Library)()


def namespace_of(array: Array) -> Any:
    """The module that has `stack` and the like for an array."""
    if hasattr(array, "__array_namespace__"):
        return array.__array_namespace__()
    packages = (base.__module__.partition(".")[0] for base in type(array).__mro__)
    return sys.modules[next(package for package in packages if package in ("torch", "cupy"))]


def gpu_of(array: Array) -> int:
    kind, number = array.__dlpack_device__()
    return int(number) if kind in _ON_GPU else CPU


def gpu_named(device: object) -> int | None:
    """From "cpu", "cuda" or "cuda:N"."""
    if device is None:
        return None
    if str(device) == "cpu":
        return CPU
    if found := re.fullmatch(r"cuda(?::(\d{1,4}))?", str(device)):
        return int(found[1] or 0)
    raise ColumnError(f"device: {device!r} is not a device; write 'cpu', 'cuda' or 'cuda:N'")


def device_name(gpu: int | None) -> str | None:
    return None if gpu is None else "cpu" if gpu == CPU else f"cuda:{gpu}"
