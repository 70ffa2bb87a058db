"""The derivatives that a call with `wrt` has made, and the names by which they are asked for."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ._arrays import Array, namespace_of
from ._errors import ColumnError
from ._tables import on_host


class NoDerivative(ColumnError, KeyError):
    """A name was asked for that has none."""

    def __str__(self) -> str:
        return f"{self.args[0]}\n    {self._line}"  # KeyError's would quote it


@dataclass(frozen=True)
class Names:
    """The `known` names of a call's variables or results, other names for them, and why the rest have no derivative."""

    what: str
    known: tuple[str, ...]
    aliases: Mapping[str, str]
    reasons: Mapping[str, str]

    def find(self, operation: str, name: object) -> str:
        if not isinstance(name, str):
            raise ColumnError(
                f"{operation}: a {self.what} is given by its name, such as 'k', not by a {type(name).__name__}"
            )
        if (own := self.aliases.get(name, name)) in self.known:
            return own
        listed = ", ".join(self.known) or "none"
        if own in self.reasons:
            by = "by" if self.what == "variable" else "of"
            raise NoDerivative(f"{operation}: there is no derivative {by} '{name}', since {self.reasons[own]}")
        raise NoDerivative(f"{operation}: there is no {self.what} '{name}'. There are: {listed}")

    def find_part(self, operation: str, name: object) -> tuple[str, int | None]:
        """The name may be that of one component, such as "y0[1]"."""
        part = re.fullmatch(r"(.+)\[(\d+)\]", name) if isinstance(name, str) else None
        if part and self.aliases.get(part[0], part[0]) not in (*self.known, *self.reasons):
            return self.find(operation, part[1]), int(part[2])
        return self.find(operation, name), None


class Block(NamedTuple):
    """A result's derivatives, with the directions first. A vector variable's axes go before the result's `axis`."""

    values: Array
    axis: int


@dataclass(frozen=True)
class Derivatives:
    results: Names
    variables: Names
    blocks: Mapping[str, Block]
    directions: Mapping[str, tuple[int, tuple[int, ...]]]  # each variable's first, and its shape for one sample

    def of(self, result: str, variable: str) -> Array:
        values, axis = self.blocks[self.results.find("derivative", result)]
        name, part = self.variables.find_part("derivative", variable)
        first, shape = self.directions[name]
        values = values[first : first + math.prod(shape)].reshape(shape + tuple(values.shape[1:]))
        if part is not None:
            if not shape or part >= shape[0]:
                raise NoDerivative(f"derivative: there is no '{variable}', since '{name}' has the shape {shape}")
            values, shape = values[part], shape[1:]
        if not shape:
            return values
        own = tuple(range(len(shape)))
        return namespace_of(values).moveaxis(values, own, tuple(axis + k for k in own))

    def __reduce__(self) -> tuple[Any, ...]:
        blocks = {name: Block(on_host(values), axis) for name, (values, axis) in self.blocks.items()}
        return Derivatives, tuple(vars(replace(self, blocks=blocks)).values())


class Differentiated:
    """A result that a call may have given derivatives."""

    _derivatives: Derivatives | None = None

    def derivative(self, of: str, by: str) -> Array:
        """The derivative of the result `of`, by one of the variables in the call's `wrt`. A failed sample has NaN.

        It has the result's shape. A variable with several components, or a table, adds its axes after the result's
        components: that of a `(k, n)` state by a `(c, n)` parameter is `(k, c, n)`. Or `by` picks one, as in `"y0[1]"`.

        Raises a `ColumnError` that is also a `KeyError` if the call had no `wrt`, or if a name has no derivative.
        """
        if self._derivatives is None:
            raise NoDerivative(f"derivative: the call had no wrt. Pass wrt=[{by!r}]")
        return self._derivatives.of(of, by)
