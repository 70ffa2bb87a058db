"""The gradient of the sum of x² over the spread oscillators, by each one's two parameters, beside the run itself."""

import argparse
import functools
import importlib.util
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from oscillators import Ensemble, closed_form, draw, oscillate, rk4

import eagle


def ours(ensemble: Ensemble) -> tuple[Any, Any]:
    outcome, pull_back = eagle.vjp(eagle.run_until_done, oscillate, **ensemble._asdict())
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


def milliseconds(xp: Any, work: Callable[[], Any], rounds: int) -> float:
    times = []
    for _ in range(rounds + 1):
        before = time.perf_counter()
        work()
        if xp is not np:
            xp.cuda.Device().synchronize()
        times.append(time.perf_counter() - before)
    return 1e3 * statistics.median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true", help="needs CuPy; it also runs JAX, if that is installed")
    parser.add_argument("--samples", type=int, default=1_000_000)
    options = parser.parse_args()
    xp, rounds = (importlib.import_module("cupy"), 31) if options.gpu else (np, 7)

    print(f"Gradient, {options.samples:,} samples on the {'GPU' if options.gpu else 'CPU'}")
    for factor in (1, 10):
        host = draw(options.samples)
        host = host._replace(left=factor * host.left)
        ensemble = Ensemble(*map(xp.asarray, host))
        check("EAGLE", host, ours(ensemble))
        run = milliseconds(
            xp, functools.partial(eagle.run_until_done, oscillate, in_place=False, **ensemble._asdict()), rounds
        )
        both = milliseconds(xp, functools.partial(ours, ensemble), rounds)
        print(
            f"{factor:2} times the steps: the run {run:.3f} ms; with its gradient {both:.3f} ms, {both / run:.1f} times that",
            flush=True,
        )
    if options.gpu and importlib.util.find_spec("jax"):
        rival = jax_scan(host := draw(options.samples))
        check("JAX", host, rival())
        print(f"JAX, a checkpointed scan: {milliseconds(xp, rival, 7):.3f} ms")


if __name__ == "__main__":
    main()
