"""Draws the pictures in docs/gallery/ from the examples. It needs the Python package, Matplotlib, SciPy and PyTorch."""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
NAMES = ["orbits", "kinetics", "neuron", "patients", "greeks", "tissue", "criticality", "fit"]
JUPITER = 5.202887  # its distance from the Sun, in au


def draw_orbits(program: Path, picture: Path) -> None:
    """Where the generated population ends, coloured by the steps that each object took."""
    table = subprocess.check_output([program, "--output", "-"], text=True)
    end = np.sort(np.genfromtxt(table.splitlines(), delimiter=",", names=True), order="steps")
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    dots = axes.scatter(end["x"], end["y"], 1.5, end["steps"], cmap="plasma", norm="log", vmin=50, vmax=1000, lw=0)
    angles = np.linspace(0, 2 * np.pi, 200)
    axes.plot(JUPITER * np.cos(angles), JUPITER * np.sin(angles), "--", color="grey", linewidth=0.8)
    axes.text(4.3, 3.9, "Jupiter's orbit", color="grey")
    axes.set(xlabel="x, au", ylabel="y, au", xlim=(-9, 9), ylim=(-6, 6), aspect="equal")
    figure.colorbar(dots, label="steps in ten years", extend="both", ticks=[50, 100, 200, 500, 1000], format="%d")
    figure.savefig(picture)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES, help=f"by default all: {', '.join(NAMES)}")
    parser.add_argument("--orbits", type=Path, default=ROOT / "build/bin/orbits", help="the built program")
    options = parser.parse_args()

    for name in options.names:
        picture = ROOT / f"docs/gallery/{name}.png"
        if name == "orbits":
            draw_orbits(options.orbits, picture)
        else:
            subprocess.run([sys.executable, ROOT / f"examples/python/{name}.py", picture], check=True)
        # A palette makes the file about a third of the size.
        Image.open(picture).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(picture, optimize=True)


if __name__ == "__main__":
    main()
