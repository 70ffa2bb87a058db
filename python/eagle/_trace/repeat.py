"""eagle.repeat_until: a loop with a limit of its own, whose pass is a function."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import graph
from .errors import refuse
from .flow import as_node, truth
from .functions import strong
from .journal import Item
from .loops import Loop, Steps
from .operations import BOOL
from .purity import inert
from .ranges import Range
from .sample import Fields
from .values import Number, lift


@inert
def repeat_until(max_passes: int, function: Callable[[Any], Any], /, **variables: Any) -> tuple[Any, Any]:
    """Inside a kernel, calls `function(v)` until it returns true, at most `max_passes` times.

    The keywords are the attributes of `v`. They keep the type that they start with, so start a sum at `0.0`. Returns
    them as the last pass left them, and whether it returned true. A path that returns nothing goes on.

    Raises `TraceError` unless `max_passes` is a constant integer from 1 up, and the function returns a condition.
    """
    graph.current()
    if not isinstance(max_passes, int | np.integer) or not 1 <= max_passes < 2**63:
        refuse(f"max_passes is a constant integer from 1 up, not {max_passes!r}. Test any other limit in the pass.")
    fields = Fields(variables, lambda name: strong(variables[name]).copy(), "loop variable")
    for name in variables:
        fields.get(name)
    done = Item({"": strong(False)}, "")
    loop = Loop()
    counting = loop.counting(Range(max_passes), None)

    def test() -> Steps:
        more = yield from counting.test()
        return graph.both(graph.negation(done.get().node), as_node(more))

    for _ in loop.roll(counting._replace(test=test)):
        returned, place = fields.pass_to(function)
        if returned is None or lift(returned).dtype != BOOL or lift(returned).shape:
            refuse(f"a loop's pass returns whether it is done, such as v.x < 1, and not {returned!r}.", place)
        loop.flow.state.write(done, Number(as_node(truth(returned))))
    loop.end()
    loop.flow.state.forget(loop.mark, [done, *(Item(fields.values, name) for name in variables)])
    return SimpleNamespace(**fields.values), done.get()
