"""The Greeks of a call option from simulated paths, checked against the formulas of Black and Scholes.

With a file's name, it also draws there how two of them depend on the spot price.
"""

import math
import sys
from statistics import NormalDist
from typing import Any

import numpy as np

import eagle

PATHS, STEPS = 400_000, 16
SPOT, STRIKE, RATE, VOLATILITY, YEARS = 100.0, 105.0, 0.03, 0.2, 1.0


# begin: kernel
@eagle.kernel
def path(s: Any) -> Any:
    dt = s.years / STEPS
    s.growth += (s.rate - s.volatility**2 / 2) * dt + s.volatility * math.sqrt(dt) * s.rng.normal()
    s.left -= 1
    if s.left == 0:
        s.payoff = math.exp(-s.rate * s.years) * max(s.spot * math.exp(s.growth) - STRIKE, 0.0)
    return s.left == 0


market: dict[str, Any] = {"spot": SPOT, "rate": RATE, "volatility": VOLATILITY, "years": YEARS}
own: dict[str, Any] = {"growth": eagle.local(0.0), "left": eagle.local(STEPS), "payoff": np.zeros(PATHS)}
# end: kernel

# begin: forward
outcome = eagle.run_until_done(path, wrt=list(market), rng=eagle.Random(1), in_place=False, **market, **own)
deltas = outcome.derivative("payoff", "spot")  # one for each path
# end: forward

# begin: reverse
outcome_again, pull_back = eagle.vjp(eagle.run_until_done, path, rng=eagle.Random(1), **market, **own)
greeks = pull_back(payoff=1 / PATHS)  # the gradient of the mean payoff
delta, vega = greeks["spot"], greeks["volatility"]
# end: reverse

normal, spread = NormalDist(), VOLATILITY * math.sqrt(YEARS)
d1 = (math.log(SPOT / STRIKE) + RATE * YEARS) / spread + spread / 2
owed = STRIKE * math.exp(-RATE * YEARS) * normal.cdf(d1 - spread)
exact = {
    "spot": normal.cdf(d1),
    "rate": YEARS * owed,
    "volatility": SPOT * normal.pdf(d1) * math.sqrt(YEARS),
    "years": SPOT * normal.pdf(d1) * spread / (2 * YEARS) + RATE * owed,
}
for name, value in exact.items():
    each = outcome.derivative("payoff", name)
    error = each.std() / math.sqrt(PATHS)
    if not (abs(greeks[name] - value) < 4 * error and math.isclose(greeks[name], each.mean())):
        raise SystemExit(f"the derivative by {name} is {greeks[name]}, and not {value}")
    print(f"by {name:10} {greeks[name]:7.3f} ± {error:.3f}, where Black and Scholes have {value:7.3f}")

if len(sys.argv) > 1:
    from matplotlib.figure import Figure

    spots, fine = np.linspace(60, 160, 21), np.linspace(60, 160, 201)
    sweep: dict[str, Any] = market | own | {"spot": np.resize(spots, 21 * 40_000), "payoff": np.zeros(21 * 40_000)}
    outcome = eagle.run_until_done(path, wrt=["spot", "volatility"], rng=eagle.Random(1), in_place=False, **sweep)
    d1s = d1 + np.log(fine / SPOT) / spread
    formulas = np.vectorize(normal.cdf)(d1s), fine * np.vectorize(normal.pdf)(d1s) * math.sqrt(YEARS)
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    for axes, name, formula in zip(figure.subplots(1, 2), ("spot", "volatility"), formulas, strict=True):
        axes.plot(fine, formula, "k", linewidth=1, label="Black and Scholes")
        axes.plot(spots, outcome.derivative("payoff", name).reshape(-1, 21).mean(axis=0), ".", label="simulated")
        axes.set(xlabel="spot price", ylabel=f"derivative of the price by {name}")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(sys.argv[1])
