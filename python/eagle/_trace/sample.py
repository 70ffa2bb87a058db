"""The `s` of a kernel, and the like object that holds a loop's variables."""

from collections.abc import Callable, Collection
from typing import Any

from .._place import Place, here
from . import flow, graph
from .calls import call
from .errors import raised_at, refuse, suggestion
from .journal import Item
from .values import Value, Vector, assigned, wrap


class Fields:
    """Named values that keep their type and shape. `load` gives one when it is first used."""

    def __init__(self, names: Collection[str], load: Callable[[str], Any], what: str) -> None:
        self.names = names
        self.load = load
        self.what = what
        self.born = next(Vector.clock)
        self.caller = here()
        self.values: dict[str, Any] = {}
        self.assigned: set[str] = set()
        self.fixed: dict[str, str] = {}  # why a name cannot be assigned

    def get(self, name: str) -> Any:
        if name not in self.names:
            known = ", ".join(sorted(self.names))
            refuse(
                f"there is no {self.what} {name}.{suggestion(name, self.names)} There are: {known}. Each one that is "
                f"read or assigned must be given, as in {name}=..., in the call at {self.caller}."
            )
        if name not in self.values:
            value = self.values[name] = self.load(name)
            if isinstance(value, Vector):
                value.born, value.frozen = self.born, self.fixed.get(name, "")
        return self.values[name]

    def set(self, name: str, value: Any) -> None:
        old = self.get(name)
        if hasattr(type(old), "as_whole"):
            old.as_whole()
        if name in self.fixed or not isinstance(old, Value):
            refuse(self.fixed.get(name) or old.ADVICE)
        self.assigned.add(name)
        if value is not old:
            if graph.mask() is not None:
                flow.current().state.touch(Item(self.values, name))
            self.values[name] = wrap(assigned(value, old.dtype, old.shape, name))

    def pass_to(self, function: Callable[[Any], Any]) -> tuple[Any, Place]:
        """Calls a function of one sample, as `call` does."""
        usage = f"The function gets one argument, whose attributes are the {self.what}s: write def f(s), and s.name."
        try:
            return call(function, usage, self._view())
        except NameError as error:
            if error.name in self.names:
                refuse(f"{error}, but there is a {self.what} of that name. Write s.{error.name}.", raised_at(error))
            raise

    def _view(self) -> Any:
        """An object with these attributes and no others, so that any name can be a column's."""
        fields = self

        class Sample:
            __slots__ = ()

            def __getattr__(self, name: str) -> Any:
                if name.startswith("__") and name not in fields.names:
                    raise AttributeError(name)
                return fields.get(name)

            def __setattr__(self, name: str, value: Any) -> None:
                fields.set(name, value)

            def __repr__(self) -> str:
                return f"<traced {fields.what}s {', '.join(sorted(fields.names))}>"

        return Sample()
