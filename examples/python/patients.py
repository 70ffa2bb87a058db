"""A population of patients, each with their own doses and their own times of sampling.

A tablet passes from the gut into the blood, and is cleared from there. The answer is checked against the closed form.
With a file's name, it also draws the measurements there.
"""

import sys
from typing import Any

import numpy as np

import eagle

PATIENTS = 10_000
rng = np.random.default_rng(1)
absorption = rng.lognormal(np.log(1.2), 0.3, PATIENTS)  # per hour
elimination = rng.lognormal(np.log(0.1), 0.3, PATIENTS)
volume = rng.lognormal(np.log(40), 0.2, PATIENTS)  # litres

# Six doses are meant to be eight hours apart. They are taken late, and one in ten is forgotten.
taken = 8 * np.arange(6)[:, None] + rng.exponential(0.5, (6, PATIENTS))
taken[rng.random(taken.shape) < 0.1] = np.nan
milligrams = rng.choice([250.0, 500.0], taken.shape)
sampled = np.sort(rng.uniform(0, 48, (4, PATIENTS)), axis=0)


# begin: patients
def body(t: Any, y: Any, ka: Any, ke: Any, **_: Any) -> Any:
    gut, blood = y
    return [-ka * gut, ka * gut - ke * blood]


def swallow(t: Any, y: Any, j: Any, dose: Any, **_: Any) -> Any:
    return [y[0] + dose[j], y[1]]


solution = eagle.solve_ode(
    body,
    (0, 48),
    [0, 0],
    t_eval=sampled,  # (4, n)
    events=eagle.at(taken, swallow),  # (6, n), with NaN for a forgotten dose
    observe=lambda t, y, litres, **_: y[1] / litres,
    ka=absorption,
    ke=elimination,
    dose=milligrams,
    litres=volume,
)
concentration = solution.y  # (n, 4)
# end: patients

since = np.nan_to_num(sampled[:, None] - taken).clip(0)
each_dose = (np.exp(-elimination * since) - np.exp(-absorption * since)) * absorption / (absorption - elimination)
exact = (milligrams * each_dose).sum(axis=1).T / volume[:, None]
if not np.allclose(concentration, exact, rtol=1e-4, atol=1e-6):
    raise SystemExit("the concentrations differ from the closed form")
assert solution.t_events
print(
    f"{solution.t_events[0].counts.sum():,} doses; a median of {np.median(concentration):.2f} mg/L, as the closed form has it"
)

if len(sys.argv) > 1:
    from matplotlib.figure import Figure

    hours = np.linspace(0, 48, 961)
    few: dict[str, Any] = {"ka": absorption[:3], "ke": elimination[:3], "dose": milligrams[:, :3]}
    courses = eagle.solve_ode(body, (0, 48), [0, 0], t_eval=hours, events=eagle.at(taken[:, :3], swallow), **few)
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.hexbin(sampled.T, concentration, gridsize=(60, 20), extent=(0, 48, 0, 30), cmap="Greys", vmax=150)
    for i in range(3):
        axes.plot(hours, courses.y[1, i] / volume[i], f"C{i}", sampled[:, i], concentration[i], f"oC{i}")
    axes.set(xlabel="time, hours", ylabel="concentration, mg/L", xlim=(0, 48), ylim=(0, 30))
    figure.savefig(sys.argv[1])
