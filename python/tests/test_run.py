"""for_each and run_until_done, on every array library."""

from typing import Any

import numpy as np
import pytest

import eagle
from eagle import Status


@eagle.kernel
def halve(s: Any) -> Any:
    s.x = s.x * s.factor
    return s.x <= 1.0


@eagle.kernel
def axpy(s: Any) -> None:
    s.y += s.a * s.x


def test_samples_run_in_place_until_each_is_done(any_xp: Any) -> None:
    if any_xp.library == "jax":
        pytest.skip("its arrays cannot be written")
    x = any_xp.put([3.0, 1024.0, 2.0**40])
    outcome = eagle.run_until_done(halve, max_steps=20, x=x, factor=0.5)
    assert any_xp.get(x).tolist() == [0.75, 1.0, 2.0**20]
    assert type(outcome.steps) is type(x)
    assert any_xp.get(outcome.steps).tolist() == [2, 10, 20]
    assert any_xp.get(outcome.status).tolist() == [Status.DONE, Status.DONE, Status.STEP_LIMIT]
