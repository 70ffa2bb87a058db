"""The multiplication factor of a bare slab of plutonium, by generations of neutrons, as in 11_critical_slab.cpp.

This is problem PUa-1-0-SL of Sood, Forster and Parsons (2003), whose slab is exactly critical. With a file's name, it
also draws there how the fissions settle.
"""

import sys
from typing import Any

import numpy as np

import eagle

HALF_WIDTH = 1.853722  # cm
TOTAL, SCATTERING, FISSION, PER_FISSION = 0.32640, 0.225216, 0.081600, 3.24  # the cross sections are per cm
NEUTRONS, GENERATIONS, UNSETTLED = 100_000, 50, 10


@eagle.kernel
def fly(s: Any) -> Any:
    """One flight. A collision leaves a site in the bank as often as it would free a neutron, on average."""
    s.x += s.rng.uniform(-1, 1) * s.rng.exponential(1 / TOTAL)
    if abs(s.x) >= HALF_WIDTH:
        return True
    if s.rng.random() < PER_FISSION * FISSION / TOTAL:
        s.bank.add(x=s.x)
    return s.rng.random() > SCATTERING / TOTAL


rng, chooser, bank = eagle.Random(1), np.random.default_rng(1), eagle.Records(capacity=2 * NEUTRONS)
sites = [np.zeros(1)]  # the first generation starts in the middle
for _ in range(GENERATIONS):
    eagle.run_until_done(fly, x=chooser.choice(sites[-1], NEUTRONS), rng=rng, bank=bank)
    sites.append(bank["x"].values)

factors = np.array([len(each) for each in sites[1:]]) / NEUTRONS
settled = factors[UNSETTLED:]
k, error = settled.mean(), settled.std(ddof=1) / np.sqrt(len(settled))
if not abs(k - 1) < 4 * error:
    raise SystemExit(f"k is {k} ± {error}, and not 1")
print(f"k = {k:.4f} ± {error:.4f}, where the published value is 1")

if len(sys.argv) > 1:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.4), layout="constrained")
    across, by_generation = figure.subplots(1, 2)
    for generation in (1, 2, GENERATIONS):
        density, edges = np.histogram(sites[generation], 41, (-HALF_WIDTH, HALF_WIDTH), density=True)
        across.plot((edges[1:] + edges[:-1]) / 2, density, label=str(generation))
    across.set(xlabel="place in the slab, cm", ylabel="share of the fissions, 1/cm", ylim=(0, None))
    across.legend(title="generation", frameon=False, loc="upper left", handlelength=1)
    by_generation.axhline(1, color="black", linewidth=1, label="published")
    by_generation.plot(range(1, GENERATIONS + 1), factors, ".", label="simulated")
    by_generation.set(xlabel="generation", ylabel="multiplication factor")
    by_generation.legend(frameon=False)
    figure.savefig(sys.argv[1])
