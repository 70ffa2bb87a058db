"""Photons in a slab of tissue, checked against van de Hulst's reflectance and transmittance.

With a file's name, it also draws the fluence there.
"""

import math
import sys
from typing import Any

import numpy as np

import eagle

PHOTONS = 2_000_000
ABSORPTION, SCATTERING, ANISOTROPY, THICKNESS = 10.0, 90.0, 0.75, 0.02  # in centimetres


def scattered(direction: Any, rng: Any) -> Any:
    """Turned by an angle from Henyey and Greenstein's law, towards any side."""
    g = ANISOTROPY
    cosine = (1 + g**2 - ((1 - g**2) / (1 - g + 2 * g * rng.random())) ** 2) / (2 * g)
    side = np.cross(direction, rng.direction())
    return cosine * direction + math.sqrt(max(1 - cosine**2, 0)) * side / np.linalg.norm(side)


# begin: kernel
@eagle.kernel
def fly(s: Any) -> Any:
    s.place += s.direction * s.rng.exponential(1 / (ABSORPTION + SCATTERING))
    x, y, depth = s.place
    if not 0 <= depth <= THICKNESS:
        s.escaped.add(int(depth > 0), s.weight)
        return True
    lost = s.weight * ABSORPTION / (ABSORPTION + SCATTERING)
    s.absorbed.add_at((math.hypot(x, y), depth), lost)
    s.weight -= lost
    s.direction = scattered(s.direction, s.rng)
    if s.weight < 1e-4:  # roulette: one in ten goes on, for all ten
        s.weight *= 10
        return s.rng.random() > 0.1
    return False


radii, depths = np.linspace(0, 0.03, 61), np.linspace(0, THICKNESS, 41)
absorbed, escaped = eagle.Tally(edges=(radii, depths)), eagle.Tally(2)
start = {"place": eagle.local((0.0, 0.0, 0.0)), "direction": eagle.local((0.0, 0.0, 1.0)), "weight": eagle.local(1.0)}
rng = eagle.Random(1, size=PHOTONS, generator="xoshiro")
eagle.run_until_done(fly, start, rng=rng, absorbed=absorbed, escaped=escaped)
# end: kernel

for name, published, total, error in zip(
    ("reflectance", "transmittance"), (0.09739, 0.66096), *escaped.result(), strict=True
):
    if abs(total - published * PHOTONS) > 4 * error:
        raise SystemExit(f"the {name} is {total / PHOTONS}, and not {published}")
    print(f"{name:13} {total / PHOTONS:.4f} ± {error / PHOTONS:.4f}, where van de Hulst has {published}")

if len(sys.argv) > 1:
    from matplotlib.figure import Figure

    volumes = np.outer(np.diff(math.pi * radii**2), np.diff(depths))
    fluence = absorbed.result().total / (volumes * ABSORPTION * PHOTONS)
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    figure.colorbar(axes.pcolormesh(10 * radii, 10 * depths, fluence.T, norm="log"), label="fluence of a photon, 1/cm²")
    axes.set(xlabel="distance from the beam, mm", ylabel="depth, mm", ylim=(10 * THICKNESS, 0))
    figure.savefig(sys.argv[1])
