"""Robertson's stiff reactions, followed over sixteen decades of time for a thousand sets of rates.

The first set is problem ROBER of the University of Bari's Test Set for IVP Solvers, and is checked against its solution.
With a file's name, it also draws the amounts there.
"""

import sys
from typing import Any

import numpy as np

import eagle

PUBLISHED = [2.083340149701255e-8, 8.333360770334713e-14, 0.9999999791665050]  # after 1e11 s

factors = np.random.default_rng(1).lognormal(0, 0.5, (3, 1000))
factors[:, 0] = 1
rates = np.array([[0.04], [3e7], [1e4]]) * factors


def react(t: Any, y: Any, k: Any) -> Any:
    """A → B, 2B → B + C, and B + C → A + C."""
    a, b, c = y
    made, used = k[0] * a - k[2] * b * c, k[1] * b**2
    return [-made, made - used, used]


times = np.geomspace(1e-5, 1e11, 161)
solution = eagle.solve_ode(react, (0, 1e11), [1, 0, 0], "Rodas5P", t_eval=times, rtol=1e-8, atol=1e-20, k=rates)

if not solution.success:
    raise SystemExit(solution.message)
for name, amount, published in zip("ABC", solution.y_final[:, 0], PUBLISHED, strict=True):
    if not abs(amount / published - 1) < 1e-6:
        raise SystemExit(f"{name} ends at {amount}, and not at {published}")
    print(f"{name} ends at {amount:.5e}, where the test set has {published:.5e}")

if len(sys.argv) > 1:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    for label, amounts in zip(("A", "10,000 B", "C"), solution.y * [[[1]], [[1e4]], [[1]]], strict=True):
        axes.fill_between(times, *np.percentile(amounts, [5, 95], axis=0), alpha=0.25, linewidth=0)
        axes.semilogx(times, amounts[0], label=label)
    axes.set(xlabel="time, s", ylabel="amount", xlim=(times[0], times[-1]))
    axes.legend(loc="center right", frameon=False)
    figure.savefig(sys.argv[1])
