"""Derivatives through whole calls: forwards with `wrt`, backwards with `vjp`, and inside PyTorch and JAX.

- Forward mode (`derivatives.py`) puts each node's derivatives behind it. Reverse mode (`reverse.py`) adds adjoints at
  the end, each with the mask of the samples for which it counts. The copy is taken after contraction, so both round as
  the plain kernel does, and samples take the same paths.
- A loop is reversed from a tape of at most 48 states in the lane's own stack, placed by the binomial rule (`Tape.h`).
  The steps of a run are one more such loop, so its pull-back is a single `for_each`, over samples sorted by their
  steps. Four light steps count as one pass, and a CPU takes four packets of them at once.
- A solve leaves a trail (`Trail.h`): a row for each accepted step, output, event and switch. A kernel follows the rows
  in either direction (`solve_derivatives.py`), and differentiates the method's step as traced from the solver's own
  tables (`steppers.py`). An event or a switch moves a lag in time, which the next step takes back along its own slope.
- Sums over samples are fixed-point numbers that span all doubles (`ExactSum.h`), since a gradient has no natural
  resolution.
"""
