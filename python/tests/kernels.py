"""The few kernels that the tests of the calls share."""

from typing import Any

import numpy as np

import eagle


@eagle.kernel
def halve(s: Any) -> Any:
    s.x = s.x * s.factor
    return s.x <= 1.0


@eagle.kernel
def axpy(s: Any) -> None:
    s.y += s.a * s.x


@eagle.kernel
def rotate(s: Any) -> None:
    s.v = [s.shift[0] - s.v[1], s.shift[1] + s.v[0]]


@eagle.kernel
def look_up(s: Any) -> None:
    s.y = s.values[s.i]


@eagle.kernel
def score(s: Any) -> None:
    s.u = s.random.uniform()
    s.bins.add((4 * s.u).astype(np.int64), 1.0)


@eagle.kernel
def count_down(s: Any) -> None:
    s.x -= 1.0
    s.alive = s.x > 0.0


@eagle.kernel
def crawl(s: Any) -> None:
    def grow(v: Any) -> Any:
        v.x = v.x * 1.0001
        return v.x > 1e9

    s.x = eagle.repeat_until(20_000, grow, x=s.x)[0].x


def decay(t: Any, y: Any, k: Any) -> Any:
    return -k * y
