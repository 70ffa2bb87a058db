"""Makes a call part of PyTorch's autograd, where one of its tensors requires a gradient."""

import importlib
from typing import Any, NoReturn

from .._arrays import Array
from .._errors import ColumnError, Error
from .._records import Records
from .._results import Outcome
from .._solution import Solution
from .._view import Vectors
from .calls import Call, changed, prepared
from .reverse import PullBack

torch: Any = importlib.import_module("torch")

Leaf = tuple[str, int | None]  # a variable's name, and the place in it


class _Results(torch.autograd.Function):  # type: ignore[misc]
    """Ties results that are already known to the tensors that they came from."""

    @staticmethod
    def forward(
        context: Any, pull_back: PullBack, leaves: list[Leaf], results: dict[str, Array], *tensors: Array
    ) -> Any:
        context.set_materialize_grads(False)
        context.asked = pull_back, leaves, list(results)
        context.tensors = tensors  # only their kinds matter, and that a second order would depend on them
        return tuple(result.detach() for result in results.values())

    @staticmethod
    def backward(context: Any, *cotangents: Array) -> Any:
        return None, None, None, *_Gradients.apply(*context.asked, *cotangents, *context.tensors)


class _Gradients(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, pull_back: PullBack, leaves: list[Leaf], names: list[str], *tensors: Array) -> Any:
        weights = {name: each.detach() for name, each in zip(names, tensors, strict=False) if each is not None}
        if not weights:
            return (None,) * len(leaves)
        gradient = pull_back(wrt=[name for name, _ in leaves], **weights)
        parts = (gradient[name] if part is None else gradient[name][part] for name, part in leaves)
        return tuple(
            torch.as_tensor(x).to(tensor).reshape(tensor.shape)
            for x, tensor in zip(parts, tensors[len(names) :], strict=True)
        )

    @staticmethod
    def backward(context: Any, *cotangents: Array) -> NoReturn:
        raise Error("backward: there is no derivative of second order through a call of eagle")


def _refuse_logs() -> None:
    if torch.is_grad_enabled():
        raise ColumnError(
            "Solution: t_events and y_events have no derivative, so read them under torch.no_grad(). For one that has, "
            "let the event end the solve, and use t_final and y_final"
        )


def run(call: Call, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    tensors: list[tuple[Leaf, Array]] = []

    def detached(name: str, part: int | None, value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        if torch._C._functorch.is_functorch_wrapped_tensor(value):
            raise ColumnError(
                f"{call.__name__}: '{name}' is inside a transformation of torch.func, and those are not supported. Use "
                "backward or torch.autograd.grad"
            )
        if torch.autograd.forward_ad.unpack_dual(value).tangent is not None:
            raise ColumnError(
                f"{call.__name__}: '{name}' is a dual tensor, and PyTorch's forward_ad is not supported. For forward "
                "mode, pass plain tensors and wrt"
            )
        if not value.requires_grad:
            return value
        tensors.append(((name, part), value))
        return value.detach()

    plain = changed(arguments, keywords, detached)
    if not tensors:
        raise ColumnError(
            f"{call.__name__}: a tensor that requires a gradient must be a keyword, or an entry of a mapping"
        )
    if not torch.is_grad_enabled():
        return call(*plain[0], **plain[1])

    differentiable = prepared(call, *plain, "reverse")
    columns = getattr(differentiable, "columns", {})
    for name in (name for name, value in columns.items() if isinstance(value, Records)):
        differentiable.result_names.find(call.__name__, name)
    names = differentiable.variable_names
    tensors = [each for each in tensors if names.aliases.get(each[0][0], each[0][0]) in (*names.known, *names.reasons)]
    for (name, _), _ in tensors:
        names.find(call.__name__, name)
    targets = _targets(call, arguments, keywords, differentiable) if keywords.get("in_place") else {}

    result = differentiable.run()
    if isinstance(result, Solution):
        known = {name: getattr(result, name) for name in ("y", "y_final", "t_final")}
        result._before_logs_are_read = _refuse_logs  # type: ignore[method-assign]
        into = result._taken
    else:
        into = result.columns if isinstance(result, Outcome) else result
        known = {name: into[name] for name in differentiable.results if name in into}
    if known and tensors:
        known = {name: torch.as_tensor(each) for name, each in known.items()}
        tied = _Results.apply(
            PullBack(differentiable), [leaf for leaf, _ in tensors], known, *(each for _, each in tensors)
        )
        into.update(zip(known, tied, strict=True))
    if not keywords.get("in_place"):
        return result
    for name, target in targets.items():
        target[...] = into.pop(name)
    return result if isinstance(result, Outcome) else None


def _targets(call: Call, arguments: tuple[Any, ...], keywords: dict[str, Any], differentiable: Any) -> dict[str, Array]:
    """The arrays that a call in place writes."""
    targets = {}
    for name in (name for name in differentiable.original.written if name in differentiable._views):
        value = keywords[name] if name in keywords else arguments[1][name]
        target = value.array if isinstance(value, Vectors) else value
        if not differentiable._views[name].is_per_sample:
            continue
        if name in differentiable.results and (
            not isinstance(target, torch.Tensor) or (target.is_leaf and target.requires_grad)
        ):
            raise ColumnError(
                f"{call.__name__}: the kernel writes '{name}', which cannot take a gradient in place, since it is a leaf of "
                "autograd or no tensor. Pass in_place=False, and use the result's new tensors"
            )
        targets[name] = target
    return targets
