"""Fits each of 10,000 patients' rates of absorption and elimination, and their volume, with a PyTorch optimiser.

The measurements come from the model's closed form, so the fit must find the values that made them. With a file's
name, it also draws some of the fitted curves there.
"""

import sys
from typing import Any

import torch

import eagle

PATIENTS, DOSE = 10_000, 500.0
TIMES = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 12.0, 24.0]  # hours
torch.manual_seed(1)
place: dict[str, Any] = {"dtype": torch.float64, "device": "cuda" if torch.cuda.is_available() else "cpu"}

typical = torch.tensor([[1.2], [0.1], [40.0]], **place)  # per hour, per hour, and litres
true = typical * torch.exp(0.25 * torch.randn(3, PATIENTS, **place))
t, (ka, ke, litres) = torch.tensor(TIMES, **place), true[..., None]
measured = DOSE / litres * ka / (ka - ke) * (torch.exp(-ke * t) - torch.exp(-ka * t))


# begin: fit
def body(t: Any, y: Any, ka: Any, ke: Any) -> Any:
    gut, blood = y
    return [-ka * gut, ka * gut - ke * blood]


logs = typical.log().repeat(1, PATIENTS).requires_grad_()
optimiser = torch.optim.Rprop([logs], lr=0.05)
for _ in range(120):
    ka, ke, litres = logs.exp()
    blood = eagle.solve_ode(body, (0, 24), [DOSE, 0], t_eval=TIMES, ka=ka, ke=ke).y[1]
    loss = (torch.log(blood / litres[:, None] / measured) ** 2).sum()
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
# end: fit

worst = (logs.detach().exp() / true - 1).abs().max().item()
if not worst < 0.01:
    raise SystemExit(f"a fitted value is off by {worst:.1%}")
print(f"All {true.numel():,} values are within 1% of those that made the data")

if len(sys.argv) > 1:
    from matplotlib.figure import Figure

    hours = torch.linspace(0, 24, 241).tolist()
    ka, ke, litres = torch.cat([typical, logs.detach()[:, :5].exp()], dim=1).cpu().numpy()
    curves = eagle.solve_ode(body, (0, 24), [DOSE, 0], t_eval=hours, ka=ka, ke=ke).y[1] / litres[:, None]
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.plot(hours, curves[0], "k--", label="first guess")
    for i, curve in enumerate(curves[1:]):
        axes.plot(hours, curve, f"C{i}", label=None if i else "fitted")
        axes.plot(TIMES, measured[i].cpu(), f"oC{i}", markersize=4, label=None if i else "measured")
    axes.set(xlabel="time, hours", ylabel="concentration, mg/L")
    axes.legend(frameon=False)
    figure.savefig(sys.argv[1])
