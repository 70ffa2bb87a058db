"""The gradient of the sum of x² over the spread oscillators, by each one's two parameters, beside the run itself."""

import functools
import importlib.util
from collections.abc import Callable
from typing import Any

import numpy as np
from oscillators import Ensemble, closed_form, draw, oscillate, rk4
from rows import libraries, median, report, timed

import eagle

KERNEL = eagle.kernel(oscillate)


def ours(ensemble: Ensemble) -> tuple[Any, Any]:
    outcome, pull_back = eagle.vjp(eagle.run_until_done, KERNEL, **ensemble._asdict())
    gradient = pull_back(x=2 * outcome.columns["x"], wrt=["omega", "zeta"])
    return gradient["omega"], gradient["zeta"]


def jax_scan(host: Ensemble) -> Callable[[], Any]:
    """A masked scan over the longest run, in unrolled pieces that the backward pass works out again."""
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    piece = 20

    def loss(omega: Any, zeta: Any, x: Any, v: Any, left: Any) -> Any:
        def steps(state: Any, first: Any) -> Any:
            for k in range(piece):
                state = tuple(
                    jax.numpy.where(first + k < left, *both)
                    for both in zip(rk4(state[0], state[1], omega, zeta), state, strict=True)
                )
            return state, None

        return (jax.lax.scan(jax.checkpoint(steps), (x, v), np.arange(0, host.left.max(), piece))[0][0] ** 2).sum()

    compiled = jax.jit(jax.grad(loss, (0, 1)))
    arrays = jax.device_put((host.omega, host.zeta, host.x, host.v, host.left))
    return lambda: jax.block_until_ready(compiled(*arrays))


def check(name: str, host: Ensemble, gradient: Any) -> None:
    """Against differences of the closed form, from which RK4 itself strays a little."""
    for parameter, found in zip(("omega", "zeta"), gradient, strict=True):
        up, down = (closed_form(host._replace(**{parameter: getattr(host, parameter) + d})) ** 2 for d in (1e-6, -1e-6))
        error = np.abs(np.asarray(found.get() if hasattr(found, "get") else found) - (up - down) / 2e-6).max()
        if not error < 1e-2:
            raise SystemExit(f"{name}'s gradient by {parameter} is wrong by {error}")


def measure(xp: Any) -> None:
    for factor in (1, 10):
        host = draw(1_000_000)
        host = host._replace(left=factor * host.left)
        ensemble, rounds = Ensemble(*map(xp.asarray, host)), 3 if xp is np else 31
        check("EAGLE", host, ours(ensemble))
        run = median(functools.partial(eagle.run_until_done, KERNEL, in_place=False, **ensemble._asdict()), xp, rounds)
        both = median(functools.partial(ours, ensemble), xp, rounds)
        row = {
            "Steps": f"{10 * factor:,} to {1000 * factor:,}",
            "The run": timed(run),
            "With its gradient": timed(both),
        }
        if xp is not np and factor == 1 and importlib.util.find_spec("jax"):
            check("JAX", host, (rival := jax_scan(host))())
            row["JAX, a checkpointed `scan`"] = timed(median(rival, xp))
        report("gradient", xp, row)


if __name__ == "__main__":
    for library in libraries():
        measure(importlib.import_module(library))
