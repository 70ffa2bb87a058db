"""The Greeks of a call option from simulated paths, checked against the formulas of Black and Scholes."""

import math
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
