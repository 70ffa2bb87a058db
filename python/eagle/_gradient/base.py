"""What the derivatives of a kernel's call and of a solve have in common: their variables, and their two modes."""

import copy
import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._arrays import CPU, NUMPY, Array, Library, library_of, namespace_of
from .._derivatives import Block, Derivatives, Names
from .._errors import ColumnError
from .._kernel import Fixed
from .._objects import Scalar
from .._random import Random
from .._run import reduce
from .._status import Status
from .._trace import Argument, Traced
from .._trace.kernel_derivatives import Directions, succeeded
from .._trace.original import Original
from .._view import View
from .buffers import Buffer

MOST_DIRECTIONS = 256
A_COUNT = "it is a count or a flag, and not a real number"

Shape = tuple[int, ...]


class Variable(NamedTuple):
    column: str
    shape: Shape  # of its value as a kernel takes it
    dtype: np.dtype[Any]
    is_own: bool  # whether each sample has its own value, along the last axis
    is_table: bool = False
    by_rows: bool = False  # whether the user's array is the transpose

    @property
    def shape_of_one(self) -> Shape:
        return self.shape[:-1] if self.is_own else self.shape


class Result(NamedTuple):
    """`shape` is that in memory. The functions turn such an array, with any axes before it, into the user's; and back."""

    shape: Shape
    dtype: np.dtype[Any]
    axis: int  # as for a Block
    shown: Callable[[Array], Array] = lambda array: array
    stored: Callable[[Array], Array] = lambda array: array
    is_own: bool = True


def snapshot(value: Any, view: View | None = None) -> Any:
    """A column as it is now, whatever happens to the user's."""
    if view is not None:
        return view.marked(view.library.copy(view.array))
    if isinstance(value, _core.Marked):
        return _core.Marked(value.role, snapshot(value.value))
    return copy.copy(value) if isinstance(value, Random | Scalar) else value


def cast(array: Array, dtype: np.dtype[Any]) -> Array:
    xp = namespace_of(array)
    return array.to(getattr(xp, dtype.name)) if xp.__name__ == "torch" else array.astype(dtype, copy=False)


def spoilt(array: Array, is_sound: Array) -> Array:
    return namespace_of(array).where(is_sound, array, np.nan)


def any_failed(status: _core.Values) -> bool:
    """It may also be true where none has."""
    return status.length > 0 and int(reduce("max", Buffer(status))) > Status.DONE


class Differentiable:
    """A call that has been traced, and has not run yet. Its derivatives are of that trace."""

    operation: str
    kernel: Fixed
    may_fail = True  # whether a sample can
    gpu: int
    samples: int
    library: Library
    variables: dict[str, Variable]
    variable_names: Names
    results: dict[str, Result]
    result_names: Names

    def run(self) -> Any:
        """Makes the call, without changing any array, and keeps what `gradients` needs."""
        raise NotImplementedError

    def gradients(
        self, weights: Mapping[str, Array], wrt: Sequence[str]
    ) -> tuple[dict[str, Buffer], _core.Values | None]:
        """From cotangents, as they lie in memory. Also returns the statuses; those of failed samples count for nothing."""
        raise NotImplementedError

    def _run_forward(self, directions: Directions, count: int) -> tuple[Any, dict[str, Array], _core.Values | None]:
        """Returns the call's result, the derivatives of each of its `results` in so many directions, and the statuses."""
        raise NotImplementedError

    @property
    def original(self) -> Original:
        assert self.kernel.traced.original
        return self.kernel.traced.original

    def _adopt(self, name: str, traced: Traced, call: _core.Call) -> None:
        assert traced.original
        self.kernel = traced.original.derived.setdefault("itself", Fixed(name, traced))
        self.gpu, self.library = call.gpu, call.library or NUMPY

    def _derived(self, key: Hashable, make: Callable[[], Traced]) -> Fixed:
        if key not in self.original.derived:
            self.original.derived[key] = Fixed(self.kernel.__name__, make())
        return self.original.derived[key]  # type: ignore[no-any-return]

    def _variable(self, column: str, argument: Argument, view: View | None, length: int = 0) -> Variable | str:
        """Or else why it is none. `length` is that of a table without a view."""
        if argument.traits.takes == "handle":
            return f"it is a {argument.role.title()}, and not a number"
        if argument.is_interpolant:
            return "it is an Interpolant, whose values are fixed. Pass them as a table to np.interp"
        dtype = next((each.dtype for each in self.kernel.traced.columns if each.name == column), np.dtype(float))
        if dtype.kind != "f" or (argument.dtype.kind != "f" and (argument.components or not argument.weak)):
            return "it is a count or a flag, as this call takes it. If it is meant as a real number, pass 2.0 and not 2"
        shape: Shape = (argument.components,) * bool(argument.components)
        if argument.is_array or argument.role == "table":
            shape += (view.array.shape[-1] if view else length,)
        return Variable(
            column, shape, argument.dtype, argument.is_array, argument.role == "table", bool(view and view.by_rows)
        )

    def _name_variables(self, found: Mapping[str, Variable | str], aliases: Mapping[str, str]) -> None:
        self.variables = {name: each for name, each in found.items() if isinstance(each, Variable)}
        reasons = {name: each for name, each in found.items() if isinstance(each, str)}
        self.variable_names = Names("variable", tuple(self.variables), aliases, reasons)

    def _name_results(self, reasons: Mapping[str, str], aliases: Mapping[str, str]) -> None:
        counts = dict.fromkeys(("steps", "status"), A_COUNT)
        self.result_names = Names("result", tuple(self.results), aliases, counts | dict(reasons))

    def chosen(self, wrt: Any) -> list[str]:
        listed = [wrt] if isinstance(wrt, str) else wrt
        if not isinstance(listed, list | tuple) or not listed:
            raise ColumnError(f"{self.operation}: wrt is a list of one or more names, as in wrt=['k'], not {wrt!r:.60}")
        return list(dict.fromkeys(self.variable_names.find_part(self.operation, name)[0] for name in listed))

    def with_derivatives(self, wrt: Any) -> Any:
        """Makes the call in forward mode."""
        places, count = {}, 0
        for name in self.chosen(wrt):
            places[name] = count, self.variables[name].shape_of_one
            count += math.prod(places[name][1])
        if not 0 < count <= MOST_DIRECTIONS:
            raise ColumnError(
                f"{self.operation}: wrt names {count:,} numbers for each sample, and it takes from 1 to {MOST_DIRECTIONS}. "
                "For more, use eagle.vjp"
            )
        directions = {}
        for name, (first, shape) in places.items():
            variable = self.variables[name]
            directions[variable.column] = first, shape[-1] if variable.is_table else math.prod(shape)
        result, changes, status = self._run_forward(directions, count)

        if status is not None and self.may_fail and any_failed(status):
            is_sound = succeeded(Buffer(status).taken(self.library))
            changes = {
                name: spoilt(x, is_sound if self.results[name].is_own else is_sound.all())
                for name, x in changes.items()
            }
        blocks = {name: Block(self.results[name].shown(x), self.results[name].axis) for name, x in changes.items()}
        unasked = dict.fromkeys(self.variables.keys() - places.keys(), "the call's wrt does not name it")
        names = Names(
            "variable", tuple(places), self.variable_names.aliases, {**self.variable_names.reasons, **unasked}
        )
        result._derivatives = Derivatives(self.result_names, names, blocks, places)
        return result

    def stored(self, name: str, cotangent: Any) -> Array:
        """A result's cotangent, as the result lies in memory. It may be given on the host, or as one number."""
        result = self.results[name]
        library = library_of(type(cotangent))
        is_host = library is None or library is NUMPY or library.by_value
        array = np.asarray(cotangent) if is_host else cotangent
        if library and (reason := library.tracking(array)):
            raise ColumnError(
                f"pull_back: there is no derivative of second order, by the cotangent of '{name}': {reason}"
            )
        shape = result.shown(np.broadcast_to(0.0, result.shape)).shape
        if (
            tuple(array.shape) not in (shape, ())
            or "complex" in str(array.dtype)
            or (is_host and array.dtype.kind not in "biuf")
        ):
            raise ColumnError(
                f"pull_back: the cotangent of '{name}' is a real number or an array of the shape {shape}, as the result "
                f"is. This one has the shape {tuple(array.shape)} and the dtype {array.dtype}"
            )
        array = cast(result.stored(namespace_of(array).broadcast_to(array, shape)), result.dtype)
        if is_host and self.gpu != CPU:
            return Buffer.from_host(self.gpu, array)
        view = View.of("pull_back", name, array)
        assert view
        return array if view.is_plain else view.library.copy(array)
