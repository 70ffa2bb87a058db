"""The pull-back that eagle.vjp returns, and the gradient that it gives."""

import functools
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._arrays import NUMPY, Array
from .._derivatives import Names
from .._errors import ColumnError
from .._tables import on_host
from .._trace.kernel_derivatives import succeeded
from .base import Differentiable, any_failed, cast, spoilt
from .buffers import Buffer, summed
from .solves import Solve


class Gradient(dict[str, Any]):
    """A dictionary with the derivative of the weighted sum of the results by each variable, in that variable's shape.

    That of a number or a table that all samples share is summed over them exactly, so it has the same bits in any
    order. A key such as `"y0[1]"` picks one component. A name without a derivative raises a `KeyError` that says why.

    A sample has failed, and has NaN, unless it ended as `DONE`, `STOPPED` or a status of your own. In a solve it also
    fails if its derivatives need `max_steps` more steps than its solution did.
    """

    _names: Names

    def __missing__(self, name: str) -> Any:
        own, part = self._names.find_part("pull_back", name)
        return self[own] if part is None else self[own][part]


def is_unharmed(call: Differentiable, weights: Mapping[str, Array], is_sound: Array) -> Array:
    """Whether no failed sample has a weight, without which sums over the samples do not depend on it."""
    parts = (
        ((weight == 0) | is_sound).all() if call.results[name].is_own else (weight == 0).all() | is_sound.all()
        for name, weight in weights.items()
    )
    return functools.reduce(operator.and_, parts)


class PullBack:
    """What `vjp` returns beside the result. Call it with weights for one or more results, by name, to get a `Gradient`.

    A weight has its result's shape, or is one number. `wrt=[...]` restricts the work to some variables. Raises
    `ColumnError` if there is no weight, if one has no name, or if a name has no derivative.

    It keeps a copy of the columns, and of the place of each random stream. For a kernel it repeats the steps from a
    small tape for each lane. For a solve it solves again and lists the accepted steps, for as many samples at a time as
    fit into 128 MB on a CPU, or 1 GB on a GPU. Each entry of a table takes 640 bytes or more while its gradient is
    summed.
    """

    def __init__(self, call: Differentiable) -> None:
        self._call = call

    def __call__(self, *unnamed: Any, wrt: Any = None, **cotangents: Any) -> Gradient:
        call = self._call
        if unnamed or not cotangents:
            example = next(iter(call.results), "x")
            raise ColumnError(
                f"pull_back: give each cotangent by the name of its result, as in pull_back({example}=1.0)"
            )
        totals: dict[str, Any] = {}
        for given, cotangent in cotangents.items():
            name = call.result_names.find("pull_back", given)
            totals[name] = totals[name] + cotangent if name in totals else cotangent
        weights = {name: call.stored(name, cotangent) for name, cotangent in totals.items()}
        chosen = list(call.variables) if wrt is None else call.chosen(wrt)
        buffers, status = call.gradients(weights, chosen) if chosen else ({}, None)

        is_sound, sums_hold = None, True
        if (
            status is not None
            and call.may_fail
            and any_failed(status)
            and not (on_cpu := succeeded(status.to_host())).all()
        ):
            is_sound = succeeded(Buffer(status).taken(call.library))
            on_the_host = {name: np.asarray(x) if isinstance(x, Buffer) else on_host(x) for name, x in weights.items()}
            sums_hold = bool(is_unharmed(call, on_the_host, on_cpu))

        def shared(buffer: Buffer, library: Any = NUMPY) -> Array:
            return buffer.taken(library)[()] * (1 if sums_hold else np.nan)

        gradient = Gradient()
        for name, buffer in buffers.items():
            variable = call.variables[name]
            if variable.is_own:
                own = buffer.taken(call.library)
                own = cast(own if is_sound is None else spoilt(own, is_sound), variable.dtype)
                gradient[name] = own.T if variable.by_rows else own
            else:
                gradient[name] = (
                    cast(shared(buffer, call.library), variable.dtype) if variable.is_table else shared(buffer)
                )
        if isinstance(call, Solve) and "y0" in gradient and np.any(parts := call.shared_parts_of_start()):
            sums = shared(summed(buffers["y0"], call.ended))
            mixed = isinstance(parts, list) and [
                sums[k] if is_shared else gradient["y0"][k] for k, is_shared in enumerate(parts)
            ]
            gradient["y0"] = sums if np.all(parts) else mixed

        unasked = dict.fromkeys(call.variables.keys() - gradient.keys(), "wrt does not name it")
        gradient._names = Names(
            "variable", tuple(gradient), call.variable_names.aliases, {**call.variable_names.reasons, **unasked}
        )
        return gradient
