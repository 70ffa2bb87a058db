"""Data goes in as it is: a DataFrame, points as rows, and a grid of parameters."""

from typing import Any

import numpy as np
import pandas as pd

import eagle


# begin: frame
@eagle.kernel
def grow(s: Any) -> None:
    s.mass *= np.exp(s.rate * s.days)


frame = pd.DataFrame({"strain": ["wild", "mutant"], "mass": [1.0, 2.0], "rate": [0.3, 0.1]})
later = frame.assign(**eagle.for_each(grow, frame, days=7, in_place=False))
print(later.round(2))
# end: frame


# begin: vectors
@eagle.kernel
def normalise(s: Any) -> None:
    s.p /= np.linalg.norm(s.p)


points = np.array([[3.0, 4.0], [0.0, 2.0], [8.0, 6.0]])
eagle.for_each(normalise, p=eagle.vectors(points, sample_axis=0))
print(points.round(2).tolist())
# end: vectors

# begin: grid
grid = eagle.grid(k=[0.5, 1.0, 2.0], feed=[1.0, 2.0])
solution = eagle.solve_ode(lambda t, y, k, feed: feed - k * y, (0, 40), 0.0, **grid)
print(grid.reshape(solution.y).round(2))
# end: grid
