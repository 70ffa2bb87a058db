"""Kernels: Python functions that are traced and compiled on first use, and plugins that were built before."""

import functools
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from . import _compile, _core
from ._arrays import CPU
from ._errors import ColumnError, Error
from ._objects import Random, Tally, whole
from ._trace import Argument, Traced, trace

_CALLS = {"once": "for_each", "until-done": "run_until_done", "ode": "solve_ode"}


def arguments_of(call: _core.Call) -> dict[str, Argument]:
    return {
        name: Argument(kind, np.dtype(dtype), tally=placed._settings)
        if isinstance(placed, Tally)
        else Argument(kind, np.dtype(dtype), components, weak)
        for name, kind, dtype, components, weak, placed in call.arguments
    }


class Programs:
    """One function's programs. It is traced again for a call with a new signature, or once a global has changed."""

    def __init__(self, name: str, tracer: Callable[[Mapping[str, Argument]], Traced]) -> None:
        self._name = name
        self._tracer = tracer
        self._by_signature: dict[bytes, tuple[_core.Program, Callable[[], bool]]] = {}
        self._by_source: dict[tuple[str, int], _core.Program] = {}

    def of(self, call: _core.Call) -> _core.Program:
        if (known := self._by_signature.get(call.signature)) and known[1]():
            return known[0]
        call.require_one_length()  # first, since an array that lies the wrong way round would baffle the tracer
        traced = self._tracer(arguments_of(call))
        key = (traced.source, call.gpu)
        program = self._by_source.get(key) or _compile.program(self._name, traced, call.gpu)
        self._by_source[key] = program
        self._by_signature[call.signature] = program, traced.is_current
        return program


class Kernel:
    """What `@eagle.kernel` makes. Pass it to `for_each` or `run_until_done`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise ColumnError(f"kernel: {function!r} is not a function")
        self.__name__: str = type(function).__name__
        functools.update_wrapper(self, function, updated=())
        self.function = function
        self._once = Programs(self.__name__, lambda arguments: self._trace(arguments, False))
        self._until_done = Programs(self.__name__, lambda arguments: self._trace(arguments, True))
        self._latest: Traced | None = None

    def _trace(self, arguments: Mapping[str, Argument], until_done: bool | None) -> Traced:
        self._latest = trace(self.function, arguments, until_done)
        return self._latest

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Calls the plain function, as another kernel may."""
        return self.function(*arguments, **keywords)

    def save(self, path: str | os.PathLike[str], /, **columns: Any) -> None:
        """Writes a plugin, for `eagle.load`, the `eagle` command or C++.

        `columns` are examples, of which only the types count. Without any, those of the latest compilation apply.
        """
        traced = trace(self.function, arguments_of(_core.Call("save", columns)), None) if columns else self._latest
        if traced is None:
            raise Error(
                f"save: {self.__name__} has not run yet, so the types of its columns are unknown. Give an example of "
                "each, as in save(path, x=np.zeros(1), dt=0.1)"
            )
        _compile.save(traced, Path(path))

    def __reduce__(self) -> str | tuple[Any, ...]:
        """By name where the decorator has replaced the function, so that other processes can be sent it."""
        module = sys.modules.get(self.__module__)
        return self.__name__ if getattr(module, self.__name__, None) is self else (Kernel, (self.function,))

    def __repr__(self) -> str:
        return f"<eagle.Kernel {self.__name__}>"


def kernel(function: Callable[..., Any]) -> Kernel:
    """Makes a kernel of a function of one sample. It is traced and compiled once for each set of column types."""
    return function if isinstance(function, Kernel) else Kernel(function)


class _Checked:
    """Gives a plugin's one program to the calls that suit it."""

    def __init__(self, plugin: "Plugin", kind: str | None) -> None:
        self._program, self._name, self._kind = plugin._program, plugin.__name__, kind
        self._passed: set[bytes] = set()

    def of(self, call: _core.Call, *others: str) -> _core.Program:
        """`others` are arguments that are not columns."""
        program = self._program
        if call.signature in self._passed:
            return program
        if self._kind not in (None, program.kind):
            raise ColumnError(f"{_CALLS[self._kind or '']}: the plugin {self._name} is for {_CALLS[program.kind]}")
        names = [name for name, role, _, _ in program.columns if role != "index"]
        for name, *_ in call.arguments:
            if name not in names and name not in others:
                raise ColumnError(f"{self._name}: it has no column '{name}', but only {', '.join(names)}")
        if call.gpu != CPU and not program.has_gpu_code:
            raise ColumnError(f"{self._name}: the arrays are on a GPU, but the plugin was built without GPU code")
        self._passed.add(call.signature)
        return program


class Plugin:
    """What `eagle.load` returns. It goes wherever a kernel does, or to `solve_ode` if it holds an ODE."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path).absolute()
        self._program = _core.Program.load(Path(path))
        self.__name__ = self._path.name
        self._once, self._until_done, self._ode, self._any = (_Checked(self, kind) for kind in (*_CALLS, None))

    @property
    def kind(self) -> str:
        """One of "once", "until-done" and "ode"."""
        return self._program.kind

    @property
    def columns(self) -> dict[str, tuple[str, np.dtype[Any], int]]:
        """Each column's role, dtype, and number of components, which is 0 for a plain number."""
        return {name: (role, np.dtype(dtype), k) for name, role, dtype, k in self._program.columns}

    def tally(self, name: str) -> Tally:
        """An empty tally with the bins and settings that the plugin declares for that column."""
        if name not in self._program.tallies:
            raise ColumnError(f"{self.__name__}: it has no tally '{name}'")
        bins, resolution, batches = self._program.tallies[name]
        return Tally(bins, resolution=resolution, batches=batches)

    def start(self, random: Random, /, *, first_sample: int = 0, **columns: Any) -> None:
        """Fills the state and input columns by the plugin's starting body, which draws from `random`."""
        own = "start's Random"
        if not isinstance(random, Random):
            raise ColumnError(f"start: its first argument is an eagle.Random, not {random!r}")
        first_sample = whole("start: first_sample", first_sample, 0, 2**64 - 1)
        call = _core.Call("start", {**columns, own: random}, first_sample=first_sample)
        call.start(self._any.of(call, own), own)

    def __reduce__(self) -> tuple[Any, ...]:
        return Plugin, (self._path,)

    def __repr__(self) -> str:
        columns = (f"{name}: {role} {dtype}{f'[{k}]' if k else ''}" for name, role, dtype, k in self._program.columns)
        return f"<eagle.Plugin {self.__name__}, for {_CALLS[self.kind]} ({', '.join(columns)})>"


def load(path: str | os.PathLike[str]) -> Plugin:
    """Loads a folder that `Kernel.save` or `eagle build` wrote. It is native code, to be trusted as any program."""
    return Plugin(path)
