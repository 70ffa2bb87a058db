"""The examples that the manual quotes print what it shows, and those of the gallery draw their pictures."""

import re
import runpy
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import eagle

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/python"
DRAWN = ["criticality", "fit", "greeks", "kinetics", "neuron", "patients", "tissue"]
NEEDS = {"fit": "torch", "neuron": "scipy"}


@pytest.mark.parametrize("name", ["falling", "outputs", "reference", "sweep", *DRAWN])
def test_output(name: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]) -> None:
    if name in NEEDS:
        pytest.importorskip(NEEDS[name])
    images = pytest.importorskip("matplotlib.image") if name in DRAWN else None
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [name, "picture.png"] if images else [name])
    runpy.run_path(str(EXAMPLES / f"{name}.py"))
    expected = re.sub(r"(?m)^# (begin|end): .*\n", "", (EXAMPLES / f"{name}.expected.txt").read_text())
    assert capsys.readouterr().out == expected
    if images:
        assert np.ptp(images.imread("picture.png")[..., :3], axis=-1).max() > 0.5  # empty axes have no colour


def test_the_pendulums_end_where_scipys_do() -> None:
    """Starts on the border of a basin may differ, since the example's steps are of the first order."""
    solve_ivp = pytest.importorskip("scipy.integrate").solve_ivp
    example, friction = runpy.run_path(str(EXAMPLES / "magnetic_pendulum.py")), 0.6
    magnets = np.array(example["MAGNETS"])

    def slope(t: float, y: Any) -> Any:
        offsets = magnets - y[:2]
        pull = (np.sum(offsets**2, axis=1) + example["HEIGHT"] ** 2) ** -1.5 @ offsets
        return [*y[2:], *(pull - 0.5 * y[:2] - friction * y[2:])]

    starts = [[x, y, 0, 0] for y in np.linspace(2.2, -2.2, 5) for x in np.linspace(-4.4, 4.4, 10)]
    ends = np.array([solve_ivp(slope, (0, 20), start, "DOP853", rtol=1e-5).y[:2, -1] for start in starts])
    nearest = np.linalg.norm(ends[:, None] - magnets, axis=-1).argmin(axis=1)
    caught = example["release"](np, 10, friction).status - eagle.Status.user(0)
    assert np.mean(caught == nearest) > 0.9
