"""Finds NVRTC, in NVIDIA's wheels or in a toolkit, and compiles GPU code with it."""

import contextlib
import ctypes
import functools
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import NamedTuple

from ._cache import HEADERS
from ._errors import Error

# Traced code spells out every fused operation, so the compiler is to add none.
OPTIONS = ("-std=c++20", "-default-device", "-DEAGLE_DEPLOYED", "-DEAGLE_LEAN", "--fmad=false", "--device-int128")
_OLDEST = (12, 4)
_WHEELS = ("cu13", "cuda_nvrtc", "cuda_cccl")  # the folders in `nvidia`: one for CUDA 13, and two for CUDA 12


class Toolkit(NamedTuple):
    library: Path
    headers: Path  # the folder that holds cuda/std


def _roots() -> Iterator[Path]:
    if chosen := os.environ.get("EAGLE_CUDA_HOME"):
        yield Path(chosen)
        return
    yield from (Path(entry, "nvidia", wheel) for wheel in _WHEELS for entry in sys.path)
    yield from (Path(os.environ[name]) for name in ("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX") if os.environ.get(name))
    if nvcc := shutil.which("nvcc"):
        yield Path(nvcc).resolve().parents[1]
    yield Path("/usr/local/cuda")


def _headers_in(bases: Iterable[Path]) -> Path | None:
    folders = (base / folder for base in bases for folder in ("include/cccl", "include"))
    return next((folder for folder in folders if (folder / "cuda/std/cstdint").exists()), None)


def _version_of(library: Path) -> tuple[int, ...]:
    """From the names of its files, since loading it to ask takes long. Only the major version may be known."""
    major = library.name.split(".")[2]
    minors = (each.name.split(".")[3] for each in library.parent.glob(f"libnvrtc-builtins.so.{major}.[0-9]*"))
    return int(major), *sorted(map(int, minors))[-1:]


def _driver_major() -> int | None:
    """The major version of CUDA that the driver supports, if there is one. Asking does not start CUDA."""
    version = c_int()
    with contextlib.suppress(OSError):
        ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(byref(version))
    return version.value // 1000 or None


@functools.cache
def _search() -> Toolkit | list[str]:
    """The first NVRTC that will do, or else what is wrong with each that was found."""
    bases = [base for root in _roots() if root.is_dir() for base in (root, *root.glob("targets/*"))]
    faults = {}
    for base in bases:
        patterns = (f"{folder}/libnvrtc.so.{end}" for folder in ("lib*", "lib/*-linux-gnu") for end in ("1?", "11.?"))
        for library in sorted((each for pattern in patterns for each in base.glob(pattern)), reverse=True):
            version = _version_of(library)
            # The wheels of CUDA 12 have a folder each, and the few headers that kernels use suit any version.
            headers = _headers_in([base, base.parent / "cuda_cccl", *bases])
            if version < _OLDEST[: len(version)]:
                fault = "is too old"
            elif version[0] > (driver := _driver_major() or version[0]):
                fault = f"is too new for the driver, which supports CUDA {driver}"
            elif headers is None:
                fault = "lacks the CUDA headers (CCCL)"
            else:
                return Toolkit(library.resolve(), headers)
            faults[library.resolve()] = f"NVRTC {'.'.join(map(str, version))} in {library.parent} {fault}"
    return list(faults.values())


def find() -> Toolkit | None:
    found = _search()
    return found if isinstance(found, Toolkit) else None


def require() -> Toolkit:
    found = _search()
    if isinstance(found, Toolkit):
        return found
    if chosen := os.environ.get("EAGLE_CUDA_HOME"):
        cure = f"EAGLE_CUDA_HOME is {chosen}, so nothing else was searched. Set it to another CUDA toolkit, or unset it"
    else:
        cure = (
            "Install this package with an extra: 'eagle-ensemble[cuda]' for CUDA 13, or 'eagle-ensemble[cuda12]' for "
            "CUDA 12. Or set CUDA_HOME to a CUDA toolkit"
        )
    raise Error(
        f"compiling for a GPU: {'; '.join(found) or 'NVRTC was not found'}. NVRTC {_OLDEST[0]}.{_OLDEST[1]} or later is "
        f"needed, with its headers. {cure}"
    )


@functools.cache
def _library() -> ctypes.CDLL:
    path = require().library
    # CuPy takes any NVRTC that is already loaded, even of another major version than its own. So it chooses first.
    if cupy := sys.modules.get("cupy"):
        with contextlib.suppress(Exception):  # it will say what is wrong when it is used
            cupy.cuda.nvrtc.getVersion()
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
    options = [*OPTIONS, f"-arch={'compute' if ptx else 'sm'}_{architecture}", f"-I{HEADERS}", f"-I{require().headers}"]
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
