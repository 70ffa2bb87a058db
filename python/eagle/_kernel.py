"""Kernels: Python functions that are traced and compiled on first use."""

import functools
import linecache
import os
import sys
import weakref
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from types import FunctionType
from typing import Any, SupportsIndex

import numpy as np

from . import _compile, _core
from ._errors import ColumnError, Error
from ._inputs import Inputs
from ._refusals import names_an_option, refuse_keyword
from ._trace import Argument, Traced, TraceError, trace
from ._trace.captures import Captures
from ._trace.errors import is_tracing
from ._trace.syntax import remember


def arguments_of(call: _core.Call) -> dict[str, Argument]:
    return {
        name: Argument(role, np.dtype(dtype), settings=placed._settings, layout=placed._layout)
        if _core.roles[role].has_settings
        else Argument(role, np.dtype(dtype), components, weak, layout=getattr(placed, "_layout", ()))
        for name, role, dtype, components, weak, placed in call.arguments
    }


@functools.lru_cache(maxsize=256)
def _loaded(name: str, source: str, gpu: int, compiler: str | None) -> list[_core.Program]:
    """The place of a source's loaded code, which is empty at first. Kernels of the same name and source share it."""
    return []


def program_of(name: str, traced: Traced, gpu: int) -> _core.Program:
    """A new program with the trace's constants. Its code is compiled or loaded only if that was not done lately."""
    loaded = _loaded(name, traced.source, gpu, os.environ.get("CXX"))
    if not loaded:
        loaded.append(_compile.program(name, traced, gpu))
    return loaded[0].with_constants(traced)


def _key(traced: Traced, gpu: int) -> tuple[object, ...]:
    return traced.source, gpu, *((name, values.tobytes()) for name, values in traced.constants.items())


class Programs:
    """One function's programs. It is traced again unless the call's signature and its constants are as before."""

    def __init__(self, name: str, tracer: Callable[[Mapping[str, Argument]], Traced], compiles: bool = True) -> None:
        """Unless it `compiles`, its programs have no code, and serve only to check a call."""
        self._compiles = compiles
        self._name = name
        self._tracer = tracer
        self._by_signature: dict[bytes, tuple[_core.Program, Callable[[], bool]]] = {}
        # These two forget a program once it is neither the latest for a signature nor recorded in a pipeline.
        self._by_source = weakref.WeakValueDictionary[tuple[object, ...], _core.Program]()
        self.traces = weakref.WeakKeyDictionary[_core.Program, Traced]()

    def of(self, call: _core.Call) -> _core.Program:
        if (known := self._by_signature.get(call.signature)) and known[1]():
            return known[0]
        call.require_sample_axes()  # first, since an array that lies the wrong way round would baffle the tracer
        traced = self._tracer(arguments_of(call))
        key = _key(traced, call.gpu)
        program = self._by_source.get(key) or (
            program_of(self._name, traced, call.gpu) if self._compiles else _core.Program(self._name, traced, b"", "")
        )
        self._by_source[key], self.traces[program] = program, traced
        self._by_signature[call.signature] = program, traced.is_current
        return program

    def guard(self, call: _core.Call, program: _core.Program) -> Callable[[], bool]:
        """For a call that has just got `program`: says at any later time whether it would get the same one."""
        arguments, identity = arguments_of(call), self.traces[program].identity
        latest, proven = self._by_signature[call.signature]
        proven = proven if latest is program else lambda: False  # another thread has traced since

        def is_current() -> bool:
            nonlocal proven
            if proven():
                return True
            traced = self._tracer(arguments)
            same = traced.identity == identity
            proven = traced.is_current if same else proven
            return same

        return is_current


def _examples(columns: Mapping[str, Any]) -> dict[str, Argument]:
    """The examples' lengths need not agree, and a lone sample may stand for vectors of any size."""
    inputs = Inputs("save", columns)
    for name, view in inputs.views.items():
        if view.is_per_sample and view.array.shape[-1] > 1:
            _core.Call("save", {name: view.column()}).require_sample_axes()  # which refuses rows that are not marked
    return arguments_of(_core.Call("save", inputs.columns()))


def _unread(traced: Traced, arguments: Mapping[str, Argument]) -> list[str]:
    """The keywords without any effect. If the kernel reads no array, one may be there to count the samples."""
    counting = [name for name, argument in arguments.items() if argument.is_array]
    counting = counting or [name for name, argument in arguments.items() if argument.counts_samples]
    needed = counting if len(counting) == 1 and not names_an_option(counting[0]) else []
    return [name for name in traced.unread if name not in needed]


def _named(module: str, name: str) -> object:
    return functools.reduce(lambda owner, part: getattr(owner, part, None), name.split("."), sys.modules.get(module))


class Kernel:
    """What `@eagle.kernel` makes. Pass it to `for_each` or `run_until_done`, or call it from another kernel.

    It pickles as its function does. joblib, Dask and `cloudpickle` also send a lambda, a local function, or one from a
    script or a notebook, with its constants and its source. To send a notebook's slope that has an `if`, put it in a
    module.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise ColumnError(f"kernel: {function!r} is not a function")
        self.__name__: str = type(function).__name__
        functools.update_wrapper(self, function, updated=())
        self._function = function
        if isinstance(function, FunctionType):
            linecache.getlines(function.__code__.co_filename)  # read now, since the file may be edited before the trace
        self._once = Programs(self.__name__, lambda arguments: self._trace(arguments, False))
        self._deferred = Programs(self.__name__, lambda arguments: self._trace(arguments, False), compiles=False)
        self._until_done = Programs(self.__name__, lambda arguments: self._trace(arguments, True))
        self._kept: dict[tuple[bool, str], Programs] = {}
        self._latest: tuple[Mapping[str, Argument], bool | None] | None = None

    def _keeping(self, until_done: bool, mode: str) -> Programs:
        """Programs without code, whose traces keep their graphs for this mode of differentiation."""
        if (until_done, mode) not in self._kept:
            tracer = functools.partial(self._trace, until_done=until_done, mode=mode)
            self._kept[until_done, mode] = Programs(self.__name__, tracer, compiles=False)
        return self._kept[until_done, mode]

    def _trace(
        self, arguments: Mapping[str, Argument], until_done: bool | None, may_vary: bool = True, mode: str = ""
    ) -> Traced:
        traced = trace(self._function, arguments, until_done, may_vary, mode)
        if unread := _unread(traced, arguments):
            read = [name for name in arguments if name not in traced.unread]
            raise ColumnError(f"{self.__name__}: {refuse_keyword(unread[0], read, traced.kind)}")
        self._latest = arguments, until_done
        return traced

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Calls the plain function, as another kernel may."""
        try:
            return self._function(*arguments, **keywords)
        except (TypeError, AttributeError) as error:
            if is_tracing():
                raise
            raise ColumnError(
                f"{self.__name__}: a direct call only runs the plain function, which failed: {error}. To run the kernel "
                f"on arrays, write eagle.for_each({self.__name__}, x=x, ...), or eagle.run_until_done"
            ) from error

    def save(self, path: str | os.PathLike[str], /, **columns: Any) -> None:
        """Writes a plugin, for `eagle.load`, the `eagle` command or C++.

        It has code for every CPU variant, and for GPUs if NVRTC is there. `columns` are examples, of which only the
        types count. Without any, those of the latest trace apply, and it raises `Error` if there has been none.
        """
        example = (_examples(columns), None) if columns else self._latest
        if example is None:
            raise Error(
                f"save: {self.__name__} has not run yet, so the types of its columns are unknown. Give an example of "
                "each, as in save(path, x=np.zeros(1), dt=0.1)"
            )
        _compile.save(self._trace(*example, may_vary=False), Path(path))

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """A kernel travels as its function does: by name under pickle, and where need be whole under cloudpickle."""
        name = getattr(self, "__qualname__", self.__name__)
        if _named(self.__module__, name) is not self:
            return Kernel._arrive, (self._function, "", self._sources())
        if not isinstance(self._function, FunctionType) or int(protocol) < 4:  # the first protocol with dotted names
            return name
        self._function.__qualname__ = f"{name}.__wrapped__"  # where pickle finds it, now that the kernel has its name
        return Kernel._arrive, (self._function, name, self._sources())

    def _sources(self) -> dict[str, str]:
        """A worker has no copy of a notebook's cells, and perhaps none of a script."""
        try:
            return {file: "".join(linecache.getlines(file)) for file in sorted(Captures(self._function).files)}
        except TraceError:
            return {}  # the worker will raise it

    @classmethod
    def _arrive(cls, function: FunctionType, name: str, sources: Mapping[str, str]) -> "Kernel":
        """This process's own kernel of the function, if it has one, with all that it has compiled."""
        remember(sources)
        known = _named(function.__module__, name) if name else None
        return known if isinstance(known, cls) and known._function is function else cls(function)

    def __repr__(self) -> str:
        return f"<eagle.Kernel {self.__name__}>"


class Fixed(Kernel):
    """A kernel that has been traced for good."""

    def __init__(self, name: str, traced: Traced) -> None:
        self.__name__, self.traced = name, replace(traced, is_current=lambda: True)
        self._once = self._until_done = Programs(name, lambda _: self.traced)
        self.program_on = functools.cache(functools.partial(program_of, name, self.traced))

    def _keeping(self, until_done: bool, mode: str) -> Programs:
        return self._once


def kernel(function: Callable[..., Any]) -> Kernel:
    """Makes a kernel of a function of one sample. It is traced and compiled once for each set of column types.

    Raises `ColumnError` if `function` cannot be called. A call of the kernel refuses a keyword that it never reads; to
    accept one that only some settings need, name it, as in `_ = s.drag`.

    **Captured values.** Each call compares the numbers, strings, containers, own objects and NumPy arrays of up to 1
    MiB that the function reads from outside. Up to 64 numbers that have changed become arguments, but a change of the
    operations, as of a loop's length, compiles again. A function that reads anything else, such as a pandas table, a
    file or another package's function, is traced for every call, which takes about a millisecond for a small one.

    **Loops.** A loop over constants of more than 64 passes is still unrolled if one of its numbers is needed as a
    constant, or if it changes an outside object or a list's length. It is then refused beyond 150,000 operations. One
    whose arithmetic might differ from Python's, as in `1 << k`, is unrolled up to that size, and beyond it stays a loop
    with a kernel's integers and rounding.

    **Python integers.** Among keywords, their arithmetic is exact or an error. `2**s.k` is a float, and so is an
    integer that is used only as one, so `-s.k` may be `-0.0`. `%`, `//`, `int` and an integer column take a power's
    exact value, unless it has passed through a condition or a loop.

    **Checks.** These raise `TraceError` for constants. Otherwise the call raises `Error` when it ends, if a sample used
    the value:

    - a Python integer beyond int64 or the type of the array that it meets, a divisor of zero, or a negative shift;
    - an integer's power with a negative exponent;
    - `int`, `round`, `math.floor` or `math.ceil` of NaN, or of a size of 2⁶² or more;
    - an index out of range, full `Records`, or a `Stack` that is full or empty;
    - `np.interp` in tables of two lengths;
    - a draw whose parameter is out of range;
    - `solve`, `inv` or `cholesky` of a matrix that is singular, or not positive definite;
    - a variable that is `None`, or was never assigned, on the sample's path.

    The call also raises `Error` if a sample reaches a `raise`, fails an `assert`, or makes over 10,000,000 passes of
    all loops in one step. That sample takes no further step.
    """
    return function if isinstance(function, Kernel) else Kernel(function)
