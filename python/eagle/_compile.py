"""Turns a traced kernel into a plugin: with the C++ compiler for the CPU, and with NVRTC for a GPU."""

import tempfile
from pathlib import Path

from . import _core, _cxx, _nvrtc
from ._arrays import CPU
from ._cache import HEADERS, cached
from ._trace import Traced

_SAVED_ARCHITECTURES = (80, 90)  # a saved plugin has machine code for these, and PTX for the rest

_LIBRARY_SOURCE = """
#include <eagle/core/Config.h>
#include <{header}>
#include <eagle/reduction/detail/Reducers.h>
#include <python/Condition.h>
using namespace eagle::detail;
"""
_LIBRARY_HEADERS = {
    "tree": "eagle/reduction/detail/ReduceKernel.h",
    "compaction": "eagle/filtering/detail/CompactKernel.h",
    "decisionKernel": "eagle/graph/detail/DecisionKernel.h",
    "lengthSortKernel": "eagle/gradient/detail/LengthSort.h",
    "totalsKernel": "eagle/random/detail/TallyTotals.h",
    "historyKernel": "eagle/records/detail/HistoryKernel.h",
}


def program(name: str, traced: Traced, gpu: int) -> _core.Program:
    """Compiles it for one device, unless the disk cache has it."""
    _core.check_columns(name, traced, False)  # first, since a compiler takes longest over a kernel that passes a limit
    if gpu == CPU:
        variant = _core.cpu_variants()[-1]
        return _core.Program(name, traced, _for_cpu(traced.source, variant), variant)
    return _core.Program(name, traced, _for_gpu(traced.source, _core.architecture(gpu))[0], "")


def library_kernel(expression: str, gpu: int) -> tuple[bytes, str]:
    """The code and the symbol of one of the library's own kernels, for the extension."""
    header = next(header for start, header in _LIBRARY_HEADERS.items() if expression.startswith(start))
    return _for_gpu(_LIBRARY_SOURCE.format(header=header), _core.architecture(gpu), kernel=expression)


def save(traced: Traced, path: Path) -> None:
    """Writes a plugin for every CPU variant, and for GPUs if NVRTC is here."""
    _core.check_columns("save", traced, True)
    images = {}
    if _nvrtc.find():
        images = {f"gpu-sm{each}.cubin": _for_gpu(traced.source, each)[0] for each in _SAVED_ARCHITECTURES}
        images["gpu.ptx"], _ = _for_gpu(traced.source, max(_nvrtc.architectures()[0], 70), ptx=True)
    with tempfile.TemporaryDirectory(prefix="eagle-") as scratch:
        source = Path(scratch, "kernel.cpp")
        source.write_text(traced.source, "utf-8")
        _core.build(HEADERS, _cxx.compiler(), _cxx.FLAGS, source, path, images)


def _for_cpu(text: str, variant: str) -> bytes:
    compiler = _cxx.compiler()
    return cached((text, _cxx.identity(compiler, variant)), lambda: _cxx.compile_source(text, compiler, variant))


def _for_gpu(text: str, architecture: int, *, ptx: bool = False, kernel: str | None = None) -> tuple[bytes, str]:
    def make() -> bytes:
        code, symbol = _nvrtc.compile_source(text, architecture, ptx=ptx, kernel=kernel)
        return symbol.encode() + b"\n" + code

    # NVRTC is known by its file, since loading it to ask would take longer than all the rest.
    toolkit = _nvrtc.require()
    file = toolkit.library.stat()
    entry = cached((text, _nvrtc.OPTIONS, toolkit, file.st_size, file.st_mtime_ns, architecture, ptx, kernel), make)
    symbol, _, code = entry.partition(b"\n")
    return code, symbol.decode()
