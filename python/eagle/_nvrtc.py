"""Finds NVRTC, in NVIDIA's wheels or in a toolkit, and compiles GPU code with it."""

import ctypes
import functools
import os
import shutil
import sys
from collections.abc import Iterator
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import NamedTuple

from ._cache import HEADERS
from ._errors import Error


class Toolkit(NamedTuple):
    library: Path
    headers: Path  # the folder that holds cuda/std


def _roots() -> Iterator[Path]:
    yield from (Path(entry, "nvidia", "cu13") for entry in sys.path)
    yield from (Path(os.environ[name]) for name in ("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX") if os.environ.get(name))
    if nvcc := shutil.which("nvcc"):
        yield Path(nvcc).resolve().parents[1]
    yield Path("/usr/local/cuda")


@functools.cache
def find() -> Toolkit | None:
    for root in _roots():
        for base in (root, *root.glob("targets/*")):
            libraries = sorted([*base.glob("lib*/libnvrtc.so.??"), *base.glob("lib/*-linux-gnu/libnvrtc.so.??")])
            for headers in (base / "include" / "cccl", base / "include"):
                if libraries and (headers / "cuda" / "std" / "cstdint").exists():
                    return Toolkit(libraries[-1].resolve(), headers)
    return None


def require() -> Toolkit:
    if toolkit := find():
        return toolkit
    raise Error(
        "compiling for a GPU: NVRTC and the CUDA headers were not found. Install this package with its extra, as in "
        "pip install '.[cuda]', or set CUDA_HOME to a CUDA toolkit"
    )


@functools.cache
def _library() -> ctypes.CDLL:
    path = require().library
    for builtins in path.parent.glob("libnvrtc-builtins.so.*.*"):  # NVRTC opens it by name, and a wheel is on no path
        ctypes.CDLL(str(builtins))
    return ctypes.CDLL(str(path))


def architectures() -> list[int]:
    """Those that NVRTC knows, rising."""
    count = c_int()
    _library().nvrtcGetNumSupportedArchs(byref(count))
    known = (c_int * count.value)()
    _library().nvrtcGetSupportedArchs(known)
    return sorted(known)


def compile_source(
    source: str, architecture: int, *, ptx: bool = False, kernel: str | None = None
) -> tuple[bytes, str]:
    """Returns the code, and the symbol of the C++ expression `kernel`. A GPU too new for NVRTC gets PTX."""
    nvrtc = _library()
    if architecture not in (known := architectures()):
        if architecture < known[0]:
            raise Error(f"compiling for a GPU: {require().library} cannot compile for one as old as sm_{architecture}")
        architecture, ptx = max(each for each in known if each < architecture), True
    options = [
        "-std=c++20",
        "-default-device",
        "-DEAGLE_DEPLOYED",
        f"-arch={'compute' if ptx else 'sm'}_{architecture}",
    ]
    options += [f"-I{HEADERS}", f"-I{require().headers}"]
    program = c_void_p()

    def output(what: str) -> bytes:
        size = c_size_t()
        getattr(nvrtc, f"nvrtcGet{what}Size")(program, byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{what}")(program, buffer)
        return buffer.raw if what == "CUBIN" else buffer.value

    try:
        nvrtc.nvrtcCreateProgram(byref(program), source.encode(), b"kernel.cu", 0, None, None)
        if kernel:
            nvrtc.nvrtcAddNameExpression(program, kernel.encode())
        words = (c_char_p * len(options))(*map(os.fsencode, options))
        if status := nvrtc.nvrtcCompileProgram(program, len(options), words):
            raise Error(f"NVRTC: failed with status {status}:\n{output('ProgramLog').decode(errors='replace')}")
        symbol = c_char_p()
        if kernel:
            nvrtc.nvrtcGetLoweredName(program, kernel.encode(), byref(symbol))
        return output("PTX" if ptx else "CUBIN"), (symbol.value or b"").decode()
    finally:
        nvrtc.nvrtcDestroyProgram(byref(program))
