"""The gradient of the sum of x² over the spread oscillators, by each one's two parameters, beside the run itself."""

import functools
import importlib
from typing import Any

import numpy as np
from oscillators import Ensemble, closed_form, draw, oscillate
from rows import libraries, median, on_host, report, timed

import eagle

KERNEL = eagle.kernel(oscillate)


def ours(ensemble: Ensemble) -> tuple[Any, Any]:
    outcome, pull_back = eagle.vjp(eagle.run_until_done, KERNEL, **ensemble._asdict())
    gradient = pull_back(x=2 * outcome.columns["x"], wrt=["omega", "zeta"])
    return gradient["omega"], gradient["zeta"]


def check(host: Ensemble, gradient: Any) -> None:
    """Against differences of the closed form, from which RK4 itself strays a little."""
    for parameter, found in zip(("omega", "zeta"), gradient, strict=True):
        up, down = (closed_form(host._replace(**{parameter: getattr(host, parameter) + d})) ** 2 for d in (1e-6, -1e-6))
        error = np.abs(on_host(found) - (up - down) / 2e-6).max()
        if not error < 1e-2:
            raise SystemExit(f"the gradient by {parameter} is wrong by {error}")


def measure(xp: Any) -> None:
    for factor in (1, 10):
        host = draw(1_000_000)
        host = host._replace(left=factor * host.left)
        ensemble, rounds = Ensemble(*map(xp.asarray, host)), 3 if xp is np else 31
        check(host, ours(ensemble))
        run = median(functools.partial(eagle.run_until_done, KERNEL, in_place=False, **ensemble._asdict()), xp, rounds)
        both = median(functools.partial(ours, ensemble), xp, rounds)
        row = {
            "Steps": f"{10 * factor:,} to {1000 * factor:,}",
            "The run": timed(run),
            "With its gradient": timed(both),
        }
        report("gradient", xp, row)


if __name__ == "__main__":
    for library in libraries():
        measure(importlib.import_module(library))
