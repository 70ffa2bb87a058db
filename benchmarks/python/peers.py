"""A million oscillators in EAGLE and in each other library that is installed, each in a process of its own.

raptor-eagle's package is also named `eagle`, so install it with raptor-hawk by `pip install --target FOLDER`, and name that
folder in RAPTOR_PATH.
"""

import functools
import importlib
import importlib.metadata
import os
import site
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np
from oscillators import Ensemble, closed_form, draw, oscillate, rk4
from rows import libraries, on_host, report, seconds, timed

ALLOWED_ERROR = 1e-4  # RK4 itself leaves about 3e-5, and a step too few or many about 0.1
LONGEST = 1000  # steps

# Each contender takes the arrays, and gives one of these. It runs to the end, and returns the last positions.
Run = Callable[[], Any]


def ours(ensemble: Ensemble) -> Run:
    eagle = importlib.import_module("eagle")
    kernel, columns = eagle.kernel(oscillate), ensemble._asdict()
    return lambda: (eagle.run_until_done(kernel, **columns), ensemble.x)[1]


def numba_prange(ensemble: Ensemble) -> Run:
    numba = importlib.import_module("numba")
    step = numba.njit(rk4, fastmath=True)

    def loop(xs: Any, vs: Any, left: Any, omega: Any, zeta: Any) -> Any:
        for i in numba.prange(len(xs)):
            x, v = xs[i], vs[i]
            for _ in range(left[i]):
                x, v = step(x, v, omega[i], zeta[i])
            xs[i], vs[i], left[i] = x, v, 0
        return xs

    compiled = numba.njit(loop, parallel=True, fastmath=True)
    return lambda: compiled(*ensemble)


RAW_KERNEL = """
extern "C" __global__ void oscillate(double* xs, double* vs, int* left, const double* omega,
                                     const double* zeta, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const double dt = 0.01, spring = -omega[i] * omega[i], damping = -2 * zeta[i] * omega[i];
    double x = xs[i], v = vs[i];
    for (int steps = left[i]; steps > 0; --steps) {
        const double a1 = spring * x + damping * v, v2 = v + dt / 2 * a1;
        const double a2 = spring * (x + dt / 2 * v) + damping * v2, v3 = v + dt / 2 * a2;
        const double a3 = spring * (x + dt / 2 * v2) + damping * v3, v4 = v + dt * a3;
        const double a4 = spring * (x + dt * v3) + damping * v4;
        x += dt / 6 * (v + 2 * v2 + 2 * v3 + v4);
        v += dt / 6 * (a1 + 2 * a2 + 2 * a3 + a4);
    }
    xs[i] = x, vs[i] = v, left[i] = 0;
}
"""


def cupy_raw_kernel(ensemble: Ensemble) -> Run:
    cupy = importlib.import_module("cupy")
    kernel, n, stream = cupy.RawKernel(RAW_KERNEL, "oscillate"), len(ensemble.x), cupy.cuda.get_current_stream()

    def run() -> Any:
        kernel(((n + 255) // 256,), (256,), (*ensemble, np.int32(n)))
        stream.synchronize()
        return ensemble.x

    return run


def in_jax(ensemble: Ensemble, is_scan: bool) -> Run:
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)

    def loop(x: Any, v: Any, left: Any, omega: Any, zeta: Any) -> Any:
        return jax.lax.while_loop(lambda c: c[2] > 0, lambda c: (*rk4(c[0], c[1], omega, zeta), c[2] - 1), (x, v, left))

    def scan(x: Any, v: Any, left: Any, omega: Any, zeta: Any) -> Any:
        def step(state: Any, k: Any) -> Any:
            pairs = zip(rk4(state[0], state[1], omega, zeta), state, strict=True)
            return tuple(jax.numpy.where(k < left, *pair) for pair in pairs), None

        return jax.lax.scan(step, (x, v), np.arange(LONGEST, dtype=np.int32), unroll=20)[0]

    compiled, arrays = jax.jit(scan if is_scan else jax.vmap(loop)), jax.device_put([*map(on_host, ensemble)])
    return lambda: jax.block_until_ready(compiled(*arrays))[0]


def dr_jit(ensemble: Ensemble) -> Run:
    dr = importlib.import_module("drjit")
    types = importlib.import_module("drjit.llvm" if isinstance(ensemble.x, np.ndarray) else "drjit.cuda")
    x, v, left, omega, zeta = ((types.Int if a.dtype.kind == "i" else types.Float64)(on_host(a)) for a in ensemble)

    def run() -> Any:
        start = types.Float64(x), types.Float64(v), types.Int(left)
        end = dr.while_loop(start, lambda x, v, n: n > 0, lambda x, v, n: (*rk4(x, v, omega, zeta), n - 1))
        dr.eval(end)
        dr.sync_thread()
        return end[0]

    return run


def warp(ensemble: Ensemble) -> Run:
    wp = importlib.import_module("warp")
    wp.config.log_level = wp.LOG_WARNING
    wp.init()
    kernel, arrays = importlib.import_module("warp_kernel").oscillate, [*map(wp.from_dlpack, ensemble)]

    def run() -> Any:
        wp.launch(kernel, len(ensemble.x), [*arrays, 0.01], device=arrays[0].device)
        wp.synchronize_device(arrays[0].device)
        return ensemble.x

    return run


class Raptor:
    """Its first run builds a `Simulation`, which must be reset before each later one."""

    def __init__(self, ensemble: Ensemble) -> None:
        theirs, kernels = importlib.import_module("eagle"), importlib.import_module("raptor_kernel")
        on_cpu = isinstance(ensemble.x, np.ndarray)
        kernel = kernels.counting_in_floats if on_cpu else kernels.counting_in_integers
        self._steps, self._left = ensemble.left.copy(), ensemble.left.astype(float if on_cpu else np.int32)
        columns = ensemble._asdict() | {"left": self._left}
        self._simulation = functools.cache(lambda: theirs.simulation(kernel, max_steps=2 * LONGEST, **columns))

    def reset(self) -> None:
        self._left[...] = self._steps
        self._simulation().reset()

    def __call__(self) -> Any:
        return self._simulation().run().x


# By their labels: the distribution, the array libraries on whose devices it runs, and the contender.
PEERS: dict[str, tuple[str, tuple[str, ...], Callable[[Ensemble], Run]]] = {
    "EAGLE {}": ("eagle-ensemble", ("cupy", "numpy"), ours),
    "raptor-eagle {}, a `Simulation` built once": ("raptor-eagle", ("cupy", "numpy"), Raptor),
    "Dr.Jit {}, a symbolic loop": ("drjit", ("cupy", "numpy"), dr_jit),
    "Warp {}, a thread a sample": ("warp-lang", ("cupy",), warp),
    "A `RawKernel` of CuPy {}, a thread a sample": ("", ("cupy",), cupy_raw_kernel),
    "JAX {}, a masked `scan` unrolled 20 times": ("jax", ("cupy",), lambda ensemble: in_jax(ensemble, True)),
    "JAX {}, `vmap` of a `while_loop`": ("jax", ("cupy",), lambda ensemble: in_jax(ensemble, False)),
    "Numba {}, `prange` with `fastmath`": ("numba", ("numpy",), numba_prange),
}


def keep(ends: list[Any], run: Run) -> None:
    """It is a timed run whose result is checked."""
    ends[0] = run()


def measure(label: str, xp: Any) -> None:
    distribution, _, contender = PEERS[label]
    if distribution and not any(importlib.metadata.distributions(name=distribution)):
        print(f"{distribution} is not installed, and is skipped.", file=sys.stderr)
        return
    row: dict[str, Any] = {
        "Library": label.format(importlib.metadata.version(distribution) if distribution else xp.__version__)
    }
    firsts: list[float] = []
    for spread in (True, False):
        host = draw(1_000_000, spread)
        start, work = (Ensemble(*map(xp.array, host)) for _ in range(2))
        times: list[float] = []
        run, ends = contender(work), [None]
        firsts.append(seconds(functools.partial(keep, ends, run), xp))
        while len(times) < 3 or (len(times) < 101 and sum(times) < 0.3):
            for array, values in zip(work[:3], start, strict=False):
                array[...] = values
            if isinstance(run, Raptor):
                run.reset()
            times.append(seconds(functools.partial(keep, ends, run), xp))
        if not (error := np.abs(on_host(ends[0]) - closed_form(host)).max()) < ALLOWED_ERROR:
            raise SystemExit(f"{label} is wrong by {error}")
        row["Spread" if spread else "Uniform"] = timed(statistics.median(times))
    report("peers", xp, row | {"First call": timed(firsts[0])})


def measure_with_empty_caches(label: str, library: str, distribution: str) -> int:
    path = {"PYTHONPATH": os.environ.get("RAPTOR_PATH", "")} if distribution == "raptor-eagle" else {}
    with tempfile.TemporaryDirectory() as folder:
        caches = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "EAGLE_CACHE_DIR"), folder)
        environment = os.environ | path | caches | {"PYTHONUSERBASE": site.getuserbase()}
        return subprocess.run([sys.executable, __file__, label, library], env=environment, check=False).returncode


def main() -> None:
    failed = False
    for library in libraries():
        for label, (distribution, devices, _) in PEERS.items():
            if library in devices:
                failed |= measure_with_empty_caches(label, library, distribution) != 0
    sys.exit(failed)


if __name__ == "__main__":
    measure(sys.argv[1], importlib.import_module(sys.argv[2])) if len(sys.argv) > 1 else main()
