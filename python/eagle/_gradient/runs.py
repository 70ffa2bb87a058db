"""The derivatives of for_each and run_until_done."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._arrays import CPU, Array, namespace_of
from .._data import Data
from .._errors import ColumnError
from .._inputs import Inputs
from .._kernel import Kernel, arguments_of
from .._random import Random
from .._results import Columns, Outcome
from .._run import MAX_STEPS, bind, for_each, require_kernel
from .._trace.kernel_derivatives import STATUS, STEPS, Directions, gradients, weight_of, with_changes
from .._trace.original import change_of
from .._trace.signature import LONGEST_VECTOR
from .base import A_COUNT, Differentiable, Result, snapshot
from .buffers import Buffer, Sums, as_column, filled, launch


@Kernel
def _cover(s: Any) -> None:
    s.steps = 1


def _transposed(array: Array) -> Array:
    return namespace_of(array).swapaxes(array, -1, -2)


class Run(Differentiable):
    def __init__(
        self,
        call: Callable[..., Any],
        kernel: Any,
        data: Any,
        options: dict[str, Any],
        columns: dict[str, Any],
        mode: str,
    ) -> None:
        self.operation, self._call, self._options = call.__name__, call, options
        require_kernel(self.operation, kernel)
        if not isinstance(kernel, Kernel):
            raise ColumnError(
                f"{self.operation}: the plugin {kernel.__name__} has no derivatives. Pass its Python kernel"
            )
        programs, given = kernel._keeping(call is not for_each, mode), Data(self.operation, data, columns)
        self._only, self._first_sample = options.get("only"), options.get("first_sample", 0)
        bound, inputs, program, self.columns = bind(
            self.operation, kernel, programs, given, None, self._only, self._first_sample
        )
        self._adopt(kernel.__name__, programs.traces[program], bound)
        self._views = (inputs or Inputs(self.operation, self.columns)).views
        self.may_fail = options.get("max_steps", MAX_STEPS) is not MAX_STEPS or self.original.returns_status
        arguments = arguments_of(bound)

        lengths = [view.array.shape[-1] for view in self._views.values() if view.is_per_sample]
        lengths += [each._size for each in self.columns.values() if isinstance(each, Random) and each._size is not None]
        for name, argument in arguments.items():
            if argument.is_array and name not in self._views:
                raise ColumnError(
                    f"{self.operation}: there is no derivative on '{name}', a field of Records. Pass its .values"
                )
        if not lengths:
            raise ColumnError("Random: the call has no array to say how many samples there are; give it a size")
        self.samples = lengths[0]
        self._name_variables(
            {name: self._variable(name, each, self._views.get(name)) for name, each in arguments.items()}, {}
        )

        self.results, reasons = {}, {}
        for name, argument in arguments.items():
            variable = self.variables.get(name)
            if argument.role == "tally":
                self.results[name] = Result(self.columns[name].shape, argument.dtype, 1, is_own=False)
            elif not argument.is_array or name not in self.original.written:
                reasons[name] = (
                    "Records have none" if argument.role == "records" else "it is not an array that the kernel writes"
                )
            elif variable is None:
                reasons[name] = A_COUNT
            elif variable.by_rows:
                self.results[name] = Result(variable.shape, variable.dtype, 2, _transposed, _transposed)
            else:
                self.results[name] = Result(variable.shape, variable.dtype, len(variable.shape) - 1)
        self._name_results(reasons, {})

    def _run_forward(self, directions: Directions, count: int) -> tuple[Any, dict[str, Array], _core.Values | None]:
        changes: dict[str, Any] = {}
        for name in (name for name in self.original.written if name in self.variables):
            variable = self.variables[name]
            size = math.prod(variable.shape_of_one)
            if size * count > LONGEST_VECTOR and (name in directions or not self.original.is_in_memory(name)):
                raise ColumnError(
                    f"{self.operation}: '{name}' would have {size * count:,} derivatives for each sample, and the limit is "
                    f"{LONGEST_VECTOR:,}. Name fewer in wrt, or use eagle.vjp"
                )
            start = np.eye(count, size, -directions[name][0]) if name in directions else np.zeros((count, size))
            values = tuple(start.ravel().tolist())
            own = (
                as_column(filled(self.gpu, variable.dtype, values, self.samples))
                if variable.is_own
                else _core.Marked("local", values)
            )
            changes[change_of(name)] = own
        kernel = self._derived(tuple(directions.items()), lambda: with_changes(self.original, directions, count))
        sums = {name: Sums(self.gpu, (count, *each.shape)) for name, each in self.results.items() if not each.is_own}
        for name, own_sums in sums.items():
            changes |= own_sums.columns(change_of(name))

        result = self._call(kernel, **self._options, **self.columns, **changes)
        result = Columns({}) if result is None else result
        if isinstance(result, Outcome):
            result._library = self.library
        found, new = {}, result.columns if isinstance(result, Outcome) else result
        for name, each in self.results.items():
            buffer = new.pop(change_of(name), changes[change_of(name)].value) if each.is_own else sums[name].totals()
            found[name] = self.library.take(buffer.values, (count, *each.shape))
        return result, found, result._raw.status if isinstance(result, Outcome) else None

    def run(self) -> Any:
        self._before = {name: snapshot(value, self._views.get(name)) for name, value in self.columns.items()}
        result = self._call(self.kernel, **self._options | {"in_place": False}, **self.columns)
        self._ending: dict[str, Buffer] = {}
        if isinstance(result, Outcome):
            self._ending = {STEPS: Buffer(result._raw.steps), STATUS: Buffer(result._raw.status)}
            if self.gpu == CPU:  # where the outcome's arrays are that memory itself, and the user may change them
                self._ending = {name: Buffer._library.copy(each) for name, each in self._ending.items()}
        elif self._only is not None:
            kinds = {STEPS: np.uint32, STATUS: np.uint8}
            self._ending = {
                name: Buffer.empty(self.gpu, kind, [self.samples], zeroed=True) for name, kind in kinds.items()
            }
            for_each(_cover, only=self._only, steps=self._ending[STEPS])
        return result

    def gradients(
        self, weights: Mapping[str, Array], wrt: Sequence[str]
    ) -> tuple[dict[str, Buffer], _core.Values | None]:
        once, counted = self._call is for_each, bool(self._ending)
        key = tuple(wrt), tuple(sorted(weights)), counted
        kernel = self._derived(key, lambda: gradients(self.original, wrt, key[1], once, counted))
        columns = {
            name: snapshot(value) if isinstance(value, Random) else value for name, value in self._before.items()
        }
        order = None if once else _core.longest_first(self._ending[STEPS].values)
        columns |= self._ending

        found: dict[str, Buffer] = {}
        for name, result in self.results.items():
            if not result.is_own:
                columns[name] = self.columns[name]._empty(batches=1)  # which only says where its bins are
                if name in weights:
                    columns[weight_of(name)] = _core.Marked("table", weights[name].reshape(-1))
            elif name in weights and self.original.is_in_memory(name):
                found[name] = Buffer.copy_of(weights[name], result.shape)
            elif name in weights:
                columns[weight_of(name)] = as_column(weights[name])
        sums = {name: Sums(self.gpu, self.variables[name].shape) for name in wrt if not self.variables[name].is_own}
        for name in (name for name in wrt if name not in sums and name not in found):
            variable = self.variables[name]
            found[name] = Buffer.empty(
                self.gpu, variable.dtype, variable.shape, zeroed=self.original.is_in_memory(name)
            )
        columns |= {change_of(name): as_column(buffer) for name, buffer in found.items()}
        for name, each in sums.items():
            columns |= each.columns(change_of(name))

        launch(kernel, columns, order, self._first_sample)
        found |= {name: each.totals() for name, each in sums.items()}
        return {name: found[name] for name in wrt}, None if once else self._ending[STATUS].values
