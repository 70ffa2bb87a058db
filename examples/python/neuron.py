"""Hodgkin and Huxley's neuron under 201 steady currents, with every spike logged.

The times of the spikes are checked against SciPy's DOP853. With a file's name, it also draws them there.
"""

import sys
from typing import Any

import numpy as np
from scipy.integrate import solve_ivp

import eagle

SPAN = (0, 100)  # ms
REST = [-65.0, 0.0529, 0.5961, 0.3177]  # the voltage in mV, and the three gates


def ramp(x: Any) -> Any:
    return x / -np.expm1(-x)


def membrane(t: Any, y: Any, current: Any) -> Any:
    v, m, h, n = y
    return [
        current - 120 * m**3 * h * (v - 50) - 36 * n**4 * (v + 77) - 0.3 * (v + 54.387),
        ramp((v + 40) / 10) * (1 - m) - 4 * np.exp(-(v + 65) / 18) * m,
        0.07 * np.exp(-(v + 65) / 20) * (1 - h) - h / (1 + np.exp(-(v + 35) / 10)),
        0.1 * ramp((v + 55) / 10) * (1 - n) - 0.125 * np.exp(-(v + 65) / 80) * n,
    ]


def spike(t: Any, y: Any, current: Any) -> Any:
    return y[0]


spike.direction = 1  # type: ignore[attr-defined]

currents, times = np.linspace(0, 20, 201), np.linspace(*SPAN, 1001)  # µA/cm², and ms
solution = eagle.solve_ode(membrane, SPAN, REST, t_eval=times, events=spike, args=(currents,))
assert solution.t_events
spikes = solution.t_events[0]

for i in (50, 100, 200):
    other = solve_ivp(membrane, SPAN, REST, "DOP853", events=spike, args=(currents[i],), rtol=1e-9, max_step=0.2)
    expected = other.t_events[0]
    if len(spikes[i]) != len(expected) or not np.allclose(spikes[i], expected, rtol=0, atol=1e-3):
        raise SystemExit(f"the spikes are at {spikes[i]}, and not at {expected}")
    print(f"spikes at {currents[i]:2.0f} µA/cm²: {len(spikes[i])}, within 1 µs of SciPy's")

if len(sys.argv) > 1:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.4), layout="constrained")
    trace, raster = figure.subplots(2, sharex=True, height_ratios=(1, 2.5))
    trace.plot(times, solution.y[0, 100], "C1")
    trace.set(ylabel="mV")
    raster.axhline(currents[100], color="C1", linewidth=1)
    raster.plot(spikes.values, np.repeat(currents, spikes.counts), ".", markersize=2)
    raster.set(xlabel="time, ms", ylabel="current, µA/cm²", xlim=SPAN, ylim=(0, 20))
    figure.savefig(sys.argv[1])
