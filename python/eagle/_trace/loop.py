"""A bounded loop inside a kernel, in which each sample makes its own number of passes."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import graph
from .errors import refuse
from .functions import strong
from .graph import BOOL
from .lookups import guard_lookups
from .sample import Fields
from .values import Number, cells, each, lift, wrap


def repeat_until(max_passes: int, function: Callable[[Any], Any], /, **variables: Any) -> tuple[Any, Any]:
    """Inside a kernel, calls `function(v)` until it returns true, at most `max_passes` times.

    The keywords are the attributes of `v`, and all that a pass may change. Returns them as the last pass left them,
    and whether it returned true.
    """
    model = graph.current().model
    if not isinstance(max_passes, int | np.integer) or not 1 <= max_passes < 2**63:
        refuse(f"max_passes is a constant integer from 1 up, not {max_passes!r}. Test any other limit in the pass.")
    assert model
    state = {}
    for name, start in variables.items():
        x = strong(start)
        state[name] = each(lambda node: graph.append(graph.VARIABLE, node.dtype, model, node), cells(x, x.dtype))

    def read(name: str) -> Any:
        return wrap(each(lambda variable: graph.append("{}", variable.dtype, variable), state[name]))

    with graph.scope(model) as body:
        fields = Fields(state, read, "loop variable")
        for name in state:
            fields.get(name)
        returned, place = fields.pass_to(function)
        if returned is None or lift(returned).dtype != BOOL or lift(returned).shape:
            refuse(f"a loop's pass returns whether it is done, such as v.x < 1, and not {returned!r}.", place)
        for name, value in fields.values.items():
            each(lambda *nodes: graph.statement("{} = {}", *nodes), state[name], cells(value, value.dtype))
        leave("return {}", lift(returned).node_as(BOOL))

    flat = [variable for nodes in state.values() for variable in nodes.flat]
    form = f"aether::detail::repeatListed({int(max_passes)}, @{', {}' * len(flat)})"
    loop = graph.append(form, BOOL, *flat, effect=True)
    loop.body = body
    return SimpleNamespace(**{name: read(name) for name in state}), Number(loop)


def leave(form: str = "", *operands: graph.Node) -> None:
    """Ends the current scope, with this as its last statement."""
    nodes = graph.current().nodes
    last = graph.statement(form, *operands) if form else None
    guard_lookups()
    if last:
        nodes.append(nodes.pop(nodes.index(last)))
