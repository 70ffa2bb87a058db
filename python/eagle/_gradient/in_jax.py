"""Makes a call part of a function that JAX traces.

XLA hands its buffers over through its foreign function interface, on the device where they are. The user's functions
are traced when JAX traces the call, so later changes to what they capture have no effect, as always under jit.
"""

import copy
import functools
import importlib
import math
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from .. import _core
from .._arrays import Array, Library
from .._errors import ColumnError, Error
from .._random import Random
from .._records import Records
from .._results import Columns, Outcome
from .._tally import Tally
from .._trace.kernel_derivatives import succeeded
from .._view import Vectors
from .base import Differentiable, spoilt
from .buffers import Buffer, converted
from .calls import Call, changed, prepared
from .reverse import is_unharmed
from .runs import Run
from .solves import Solve

jax: Any = importlib.import_module("jax")
jnp: Any = jax.numpy
buffer_callback = importlib.import_module("jax.experimental.buffer_callback").buffer_callback

Specs = dict[str, tuple[tuple[int, ...], Any]]  # shapes and dtypes
_SETTINGS = (
    "t_eval",
    "atol",
    "mass",
    "events[",
)  # NumPy's arrays of these stay on the host, unless each sample has its own


class TracedResult:
    """Stands for an Outcome or a Solution, and has those of its members that are arrays."""

    def __init__(self, members: Mapping[str, Any]) -> None:
        vars(self).update(members)

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"a result that JAX traces has no {name}, but only {', '.join(vars(self))}")

    def __repr__(self) -> str:
        return f"<traced result with {', '.join(vars(self))}>"


jax.tree_util.register_pytree_node(
    TracedResult, lambda each: ([vars(each)], None), lambda _, parts: TracedResult(*parts)
)
jax.tree_util.register_pytree_node(
    Columns, lambda each: ([dict(each)], each._by_rows), lambda rows, parts: Columns(parts[0], rows)
)


class _Lent:
    """One of XLA's buffers, for the time of a callback. XLA's stream orders its use."""

    class _Xla(Library):
        def __init__(self) -> None:
            self.export = lambda lent: lent.buffer.__dlpack__(stream=None)

    _library = _Xla()

    def __init__(self, buffer: Any) -> None:
        self.buffer = buffer


def _callback(work: Any, specs: Specs, operands: Sequence[Array]) -> dict[str, Array]:
    """`work` takes a Buffer for each operand, and returns the Values of each result."""
    shapes = [operand.shape for operand in operands]
    flat = {
        name: jax.ShapeDtypeStruct((math.prod(shape),), jax.dtypes.canonicalize_dtype(dtype))
        for name, (shape, dtype) in specs.items()
    }

    def callback(*arguments: Any) -> None:
        _core.with_usual_floats(lambda: fill(*arguments))

    def fill(context: Any, outputs: Mapping[str, Any], *inputs: Any) -> None:
        kind, gpu = next(iter(outputs.values())).__dlpack_device__()
        if kind != 1:
            _core.await_stream(gpu, context.stream)
        buffers = [Buffer.copy_of(_Lent(each), shape) for each, shape in zip(inputs, shapes, strict=True)]
        for name, values in work(*buffers).items():
            _require_fit(name, values, flat[name].dtype)
            _core.Call("result", {name: _Lent(outputs[name])}, fresh=True).receive(converted(values, flat[name].dtype))

    results = buffer_callback(callback, flat, vmap_method="sequential")(*(operand.reshape(-1) for operand in operands))
    return {name: results[name].reshape(shape) for name, (shape, _) in specs.items()}


class _Frozen:
    """A call whose arrays have become operands, and that has been traced on stand-ins for them."""

    def __init__(self, call: Call, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        self._call, self._arguments, self._keywords = call, arguments, keywords
        self.leaves: list[tuple[str, int | None]] = []
        self.operands: list[Array] = []
        self._dtypes: list[np.dtype[Any]] = []  # in which the call takes them

        def note(name: str, part: int | None, value: Any) -> Any:
            if isinstance(value, Tally | Records):
                raise ColumnError(
                    f"{call.__name__}: '{name}' would be filled as a side effect, which JAX does not allow. Use eagle.vjp"
                )
            if isinstance(value, Random):
                value._require_unspent()
                return copy.copy(value)
            is_setting = name.startswith(_SETTINGS) and (name == "mass" or np.ndim(value) < 2)
            if not isinstance(value, jax.Array) and (not isinstance(value, np.ndarray) or is_setting or not value.ndim):
                return value
            is_time = name.startswith(("t_", "events[")) and not arguments
            dtype = np.dtype(float if is_time else value.dtype)
            if isinstance(value, np.ndarray) and jax.dtypes.canonicalize_dtype(dtype) != dtype:
                return _Wide(value.astype(dtype, order="C"))
            self.leaves.append((name, part))
            self.operands.append(jnp.asarray(value))
            self._dtypes.append(dtype)
            return _Operand(len(self.operands) - 1)

        self._arguments, self._keywords = changed(arguments, keywords, note)
        self._weak = [jax.typeof(operand).weak_type for operand in self.operands]
        zeros = [np.zeros(x.shape, dtype) for x, dtype in zip(self.operands, self._dtypes, strict=True)]
        self.traced = prepared(call, *self._with(zeros, True), "reverse")

    def _with(self, arrays: Sequence[Any], stand_in: bool = False) -> tuple[tuple[Any, ...], dict[str, Any]]:
        def put(name: str, part: int | None, value: Any) -> Any:
            if isinstance(value, _Wide):
                return value.array if stand_in else Buffer.from_host(arrays[0].values.gpu, value.array)
            if not isinstance(value, _Operand):
                return copy.copy(value) if isinstance(value, Random) else value
            if (array := arrays[value.place]).ndim:
                return array
            return np.asarray(array).item() if self._weak[value.place] else np.asarray(array)[()]

        arguments, keywords = changed(self._arguments, self._keywords, put)
        if stand_in and not arguments and np.ndim(keywords["t_eval"]) == 1:
            keywords["t_eval"] = [float(np.ravel(keywords["t_span"][0])[:1].sum())] * len(keywords["t_eval"])
        return arguments, keywords

    def again(self, buffers: Sequence[Buffer]) -> Differentiable:
        arrays = [_as(each, dtype) for each, dtype in zip(buffers, self._dtypes, strict=True)]
        return prepared(self._call, *self._with(arrays), "reverse", self.traced.kernel)


class _Operand:
    def __init__(self, place: int) -> None:
        self.place = place


class _Wide:
    """A NumPy array that JAX would narrow to 32 bits. So it is no operand, and goes to the device at each call."""

    def __init__(self, array: np.ndarray) -> None:
        self.array = array


def _as(buffer: Buffer, dtype: Any) -> Buffer:
    return Buffer(converted(buffer.values, dtype), buffer.shape)


def _require_fit(name: str, values: _core.Values, narrow: np.dtype[Any]) -> None:
    """A result has a type of JAX's, which must hold its integers."""
    if narrow.kind in "iu" and narrow != values.dtype and ((array := values.to_host()).astype(narrow) != array).any():
        raise Error(f"the kernel writes '{name}', whose values do not fit the {narrow} of JAX. Set jax_enable_x64")


def _ending(call: Differentiable) -> Specs:
    """The arrays of a result that have no derivative."""
    each = (call.samples,)
    specs: Specs = {} if call.operation == "for_each" else {" status": (each, np.uint8), " steps": (each, np.uint32)}
    if isinstance(call, Solve):
        return (
            specs
            | {f" {name}": (each, np.uint32) for name in ("accepted", "rejected", *["valid"] * bool(call.outputs))}
            | {" falls": ((1,), np.bool_)}
        )
    assert isinstance(call, Run)
    arrays = {
        name: call._views[name] for name in call.original.written if name in call._views and name not in call.results
    }
    return specs | {name: (view.array.shape, view.array.dtype) for name, view in arrays.items() if view.is_per_sample}


def _outputs(call: Differentiable) -> dict[str, _core.Values]:
    """Makes the call."""
    result = call.run()
    values = {" status": result._raw.status, " steps": result._raw.steps} if isinstance(result, Outcome) else {}
    if not isinstance(call, Solve):
        return values | {name: each.values for name, each in (result.columns if values else result).items()}
    _, time, accepted, rejected, valid, saved, falls, _ = call.solved
    values |= {"y_final": result._y.values, "t_final": time, " accepted": accepted, " rejected": rejected}
    values[" falls"] = Buffer.from_host(call.gpu, np.array([falls])).values
    return values | ({"y": saved, " valid": valid} if call.outputs else {})


def _without_derivative(function: Any) -> Any:
    @jax.custom_jvp  # type: ignore[untyped-decorator]
    def guarded(*operands: Array) -> Any:
        return function(*operands)

    def refuse(*_: Any) -> NoReturn:
        raise Error("grad: there is no derivative of second order through a call of eagle")

    guarded.defjvp(refuse)
    return guarded


def _differentiable(frozen: _Frozen) -> Any:
    """The call as a function of its operands, which gives each array of its result as that lies in memory."""
    traced = frozen.traced
    specs = {
        name: (each.shape, np.float64 if name == "t_final" and isinstance(traced, Solve) else each.dtype)
        for name, each in traced.results.items()
    } | _ending(traced)

    def primal(*operands: Array) -> Any:
        return _callback(lambda *buffers: _outputs(frozen.again(buffers)), specs, operands)

    def forward(*operands: Any) -> Any:
        values = [operand.value for operand in operands]
        wanted = {k: None for k, operand in enumerate(operands) if operand.perturbed}
        for k in wanted:
            traced.variable_names.find(traced.operation, frozen.leaves[k][0])
        return _without_derivative(primal)(*values), (values, wanted)

    def backward(kept: Any, cotangents: Mapping[str, Any]) -> Any:
        operands, wanted = kept
        names = {k: traced.variable_names.find(traced.operation, frozen.leaves[k][0]) for k in wanted}
        wrt = list(dict.fromkeys(names.values()))
        given = (
            name for name in traced.results if not isinstance(cotangents[name], jax.custom_derivatives.SymbolicZero)
        )
        weights = {name: cotangents[name] for name in given}
        if not weights:
            return (None,) * len(operands)

        def work(*buffers: Buffer) -> dict[str, _core.Values]:
            call = frozen.again(buffers[: len(operands)])
            call.run()
            pairs = zip(weights, buffers[len(operands) :], strict=True)
            found, status = call.gradients({name: _as(x, traced.results[name].dtype) for name, x in pairs}, wrt)
            return {name: each.values for name, each in found.items()} | ({} if status is None else {" status": status})

        own = {name: (traced.variables[name].shape, operands[k].dtype) for k, name in names.items()}
        own |= {" status": specs[" status"]} if " status" in specs else {}
        found = _without_derivative(lambda *all: _callback(work, own, all))(*operands, *weights.values())
        if " status" in found:
            is_sound = succeeded(found.pop(" status"))
            holds = is_unharmed(traced, weights, is_sound)
            found = {name: spoilt(x, is_sound if traced.variables[name].is_own else holds) for name, x in found.items()}
        parts = {
            k: found[name] if frozen.leaves[k][1] is None else found[name][frozen.leaves[k][1]]
            for k, name in names.items()
        }
        return tuple(parts[k].astype(x.dtype) if k in parts else None for k, x in enumerate(operands))

    function = jax.custom_vjp(primal)
    function.defvjp(forward, backward, symbolic_zeros=True)
    return function


def _by_columns(value: Any) -> Any:
    """Vectors with a column for each sample, as a kernel takes them."""
    if isinstance(value, _core.Marked):
        return _core.Marked(value.role, _by_columns(value.value))
    return Vectors(value.array.T, 1) if isinstance(value, Vectors) and value.sample_axis == 0 else value


def _stand_in(name: str, part: int | None, value: Any) -> Any:
    return np.zeros(value.shape, value.dtype)[()] if isinstance(value, jax.Array) else value


def run(call: Call, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    result = _of_kernel(call, arguments, keywords) if arguments else _of_solve(call, keywords)
    for value in keywords.values():
        if isinstance(value, Random):
            value._is_spent = True
    return result


def _of_kernel(call: Call, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    if keywords["in_place"]:
        raise ColumnError(
            f"{call.__name__}: JAX's arrays cannot be changed. Pass in_place=False, and use the result's new ones"
        )
    if (data := arguments[1]) is not None:
        stand_ins = changed(arguments, keywords, _stand_in)
        needed = prepared(call, *stand_ins, "reverse")
        assert isinstance(needed, Run)
        keywords = {
            name: data[name] if stand_ins[0][1] is not data else each
            for name, each in needed.columns.items()
            if name not in keywords
        } | keywords
    by_rows = [name for name, value in keywords.items() if isinstance(value, Vectors) and value.sample_axis == 0]
    frozen = _Frozen(call, arguments[:1], {name: _by_columns(value) for name, value in keywords.items()})
    found = _differentiable(frozen)(*frozen.operands)
    ending = {name: found.pop(f" {name}") for name in ("status", "steps") if f" {name}" in found}
    columns = Columns({name: x.T if name in by_rows else x for name, x in found.items()}, by_rows)
    return TracedResult({"columns": columns, **ending}) if ending else columns


def _of_solve(call: Call, keywords: dict[str, Any]) -> TracedResult:
    times, y0 = keywords["t_eval"], _by_columns(keywords["y0"])
    keywords = {name: _by_columns(value) for name, value in keywords.items()}
    if isinstance(keywords.get("args"), tuple | list):
        keywords["args"] = tuple(map(_by_columns, keywords["args"]))
    _, stand_ins = changed(
        (), keywords | {"t_eval": times if np.ndim(times) == 2 else None, "observe": None}, _stand_in
    )
    first = prepared(call, (), stand_ins, "reverse")
    assert isinstance(first, Solve)
    if first.original.mass and isinstance(keywords["mass"], jax.core.Tracer):
        first.variable_names.find(call.__name__, "mass")
    shape, dtype = first.variables["y0"].shape, jax.dtypes.canonicalize_dtype(first.variables["y0"].dtype)
    spread = functools.partial(jnp.full, dtype=dtype)
    if isinstance(y0, list | tuple):
        start = jnp.stack([spread(shape[1:], part) for part in y0])
    else:
        start = spread(shape, y0.array if isinstance(y0, Vectors) else y0)

    frozen = _Frozen(call, (), keywords | {"y0": Vectors(start, 1) if start.ndim > 1 else start})
    found = _differentiable(frozen)(*frozen.operands)
    members = {name: found[f" {name}"] for name in ("status", "steps", "accepted", "rejected")}
    is_sound, sample = succeeded(members["status"]), 0 if first.problem.begin.lone else slice(None)
    members |= {name: found[name][..., sample] for name in ("y_final", "t_final")} | {"success": is_sound.all()}
    if times is None:  # a sum, so that the cotangent of a failed sample still arrives
        y = (found["y_final"] + jnp.where(is_sound, 0, np.nan).astype(dtype))[..., sample]
        return TracedResult(members | {"y": y, "t": members["t_final"]})
    saved = jnp.where(found[" falls"][0], found["y"][::-1], found["y"])[..., sample]
    times = _by_columns(times).array if isinstance(times, Vectors) else jnp.asarray(times)
    return TracedResult(members | {"y": jnp.moveaxis(saved, 0, -1), "t": times.T, "valid": found[" valid"]})
