"""Plugins: kernels that were built before, in Python or in C++."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from ._arrays import CPU
from ._at_once import require_no_block
from ._data import Data
from ._errors import ColumnError
from ._inputs import Inputs, write_back, written_by
from ._random import Random
from ._refusals import refuse_keyword, whole
from ._tally import Tally

_CALLS = {"once": "for_each", "until-done": "run_until_done", "ode": "solve_ode"}


class Checked:
    """Gives a plugin's one program to the calls that suit it."""

    def __init__(self, plugin: "Plugin", kind: str | None) -> None:
        self._program, self._name, self._names, self._kind = plugin._program, plugin.__name__, plugin._names, kind
        self._passed: set[bytes] = set()

    def of(self, call: _core.Call, *others: str) -> _core.Program:
        """`others` are arguments that are not columns."""
        program = self._program
        if call.signature in self._passed:
            return program
        if self._kind not in (None, program.kind):
            raise ColumnError(f"{_CALLS[self._kind or '']}: the plugin {self._name} is for {_CALLS[program.kind]}")
        for name, *_ in call.arguments:
            if name not in self._names and name not in others:
                raise ColumnError(f"{self._name}: {refuse_keyword(name, self._names, program.kind)}")
        if call.gpu != CPU and not program.has_gpu_code:
            raise ColumnError(f"{self._name}: the arrays are on a GPU, but the plugin was built without GPU code")
        self._passed.add(call.signature)
        return program


class Plugin:
    """What `eagle.load` returns. It goes wherever a kernel does, or to `solve_ode` if it holds an ODE.

    A call raises `ColumnError` if it is of another kind, or is on a GPU for which the plugin has no code. A plugin
    pickles as its path, which the other process must be able to read.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path).absolute()
        self._program = _core.Program.load(Path(path))
        self.__name__ = self._path.name
        self._names = [name for name, role, _, _ in self._program.columns if _core.roles[role].takes != "nothing"]
        self._once, self._until_done, self._ode, self._any = (Checked(self, kind) for kind in (*_CALLS, None))

    @property
    def kind(self) -> str:
        """Which call runs it: "once" for `for_each`, "until-done" for `run_until_done`, or "ode" for `solve_ode`."""
        return self._program.kind

    @property
    def columns(self) -> dict[str, tuple[str, np.dtype[Any], int]]:
        """Each column's role, dtype, and number of components, which is 0 for a plain number."""
        return {name: (role, np.dtype(dtype), k) for name, role, dtype, k in self._program.columns}

    def tally(self, name: str) -> Tally:
        """An empty tally with the settings that the plugin declares for that column.

        Raises `ColumnError` if it has no tally of that name.
        """
        if name not in self._program.tallies:
            raise ColumnError(f"{self.__name__}: it has no tally '{name}'")
        bins, resolution, batches = self._program.tallies[name]
        return Tally(bins, resolution=resolution, batches=batches)

    def start(self, random: Random, data: Any = None, /, *, first_sample: int = 0, **columns: Any) -> None:
        """Fills the state and input columns by the plugin's starting body, which draws from `random`.

        The other arguments are as for `for_each`. Raises `ColumnError` if `random` is not a `Random`, or a column does
        not suit the plugin.
        """
        require_no_block("start")
        own = "start's Random"
        if not isinstance(random, Random):
            raise ColumnError(f"start: its first argument is an eagle.Random, not {random!r}")
        first_sample = whole("start: first_sample", first_sample, 0, 2**64 - 1)
        inputs = Inputs("start", Data("start", data, columns).pick(self._names))
        call = _core.Call("start", {**inputs.columns(), own: random}, first_sample=first_sample)
        program = self._any.of(call, own)
        inputs.write_in_place(written_by(program, starts=True))
        try:
            call.start(program, own)
        finally:
            write_back(inputs.views.values())

    def __reduce__(self) -> tuple[Any, ...]:
        return Plugin, (self._path,)

    def __repr__(self) -> str:
        columns = (f"{name}: {role} {dtype}{f'[{k}]' if k else ''}" for name, role, dtype, k in self._program.columns)
        return f"<eagle.Plugin {self.__name__}, for {_CALLS[self.kind]} ({', '.join(columns)})>"


def load(path: str | os.PathLike[str]) -> Plugin:
    """Loads a folder that `Kernel.save` or `eagle build` wrote. It is native code, to be trusted as any program.

    Raises `Error` if the folder holds no plugin that can be loaded.
    """
    return Plugin(path)
