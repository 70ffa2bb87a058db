"""Turns a Python function into the C++ source of a plugin, by calling it on values that record what is done.

- Rewriting (`syntax.py`, `rewrite.py`, `calls.py`). Each function of the user's is rebuilt as it is called, so that its
  conditions, jumps, calls and stores go through `runtime.py`. Its source counts only if it compiles to the code that is
  running.
- Tracing values (`values.py`, `ufuncs.py`, `rules.py`, `functions.py`, `builtin.py`, `linalg.py`). A `Number` or
  `Vector` adds nodes to the graph. NumPy resolves the types.
- Tracing control (`flow.py`, `loops.py`, `state.py`, `kinds.py`). Each path is traced under its mask. A journal undoes
  its changes to Python's state, and the states are merged where paths meet. A loop's pass is traced until the types of
  its variables settle.
- Python's objects (`stores.py`, `aliases.py`, `identity.py`, `iterators.py`, `watch.py`). A merged object is a copy, so
  a change in place spoils those that it may be. Code that was not rewritten is found by a profile hook, from the first
  traced condition on, and its changes by comparing. The hook about halves the speed of tracing.
- Tracing again (`buffers.py`, `exactness.py`). The trace starts over when a NumPy array must become a traced vector, or
  a long loop over constants must be unrolled after all.
- The graph (`graph.py`, `operations.py`). A node is an operation, a type and operands; branches and loops are regions.
  Constants fold and equal nodes are shared as they are made. Each operation has one record: its type, its C++, its cost
  and its derivative.
- Passes (`passes.py`). They drop what is unused, place checks for the samples that use a value (`checks.py`), choose
  the fused products (`contraction.py`), make arguments of changed constants (`variation.py`), and hoist
  (`hoisting.py`). `derivatives.py` runs during the trace.
- Writing (`source.py`, `Prelude.h`). The C++ is compiled with contraction off, so the graph alone decides the bits.

A costly value that stays the same over a sample's steps becomes a derived column, which is worked out as the sample
starts. `captures.py` tries to prove that a function's constants are unchanged. It knows a list of safe things
(`purity.py`), and anything else means tracing again. A pipeline keeps its calls as steps (`_recording.py`), to record
them with new constants.
"""

from . import draws, fields, interp, linalg, operators, runtime  # noqa: F401 (they register themselves)
from .derivatives import jacobian
from .errors import TraceError
from .kernel import explore, trace
from .repeat import repeat_until
from .signature import Argument, Column, Traced

__all__ = ["Argument", "Column", "TraceError", "Traced", "explore", "jacobian", "repeat_until", "trace"]
