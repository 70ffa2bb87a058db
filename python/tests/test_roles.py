"""The table of roles, and a column that goes by nothing else."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import eagle
from eagle import _core


@eagle.kernel
def sum_up(s):
    s.sums = s.sums + np.stack([np.float32(1), s.sums[0]])
    s.left = s.left - 1
    s.total = s.sums[1]
    return s.left + s.n <= 0


def columns(xp: Any, left: Any) -> dict[str, Any]:
    start = pickle.loads(pickle.dumps(eagle.local((np.float32(1), np.float32(0)))))
    return {"sums": start, "left": eagle.local(left), "n": xp.put(np.arange(40)), "total": xp.put(np.zeros(40))}


def triangle(left: int) -> list[int]:
    return [(left + n) * (left + n + 1) // 2 for n in range(40)]


def test_a_local_starts_afresh_for_each_sample_and_call(xp: Any) -> None:
    given = columns(xp, 1)
    for _ in range(2):
        outcome = eagle.run_until_done(sum_up, **given)
        assert given["total"].tolist() == triangle(1)
        assert outcome.steps.tolist() == list(range(1, 41))


def test_a_local_reads_its_scalar_at_each_replay_and_leaves_it_alone(xp: Any) -> None:
    left = eagle.Scalar(1)
    given, pipeline = columns(xp, left), eagle.Pipeline()
    pipeline.run_until_done(sum_up, **given)
    for start in (1, 5):
        left.value = start
        pipeline.replay()
        assert given["total"].tolist() == triangle(start)
        assert left.value == start


@pytest.mark.parametrize("start", [np.ones(40), [1], None, eagle.Random(1)], ids=lambda start: type(start).__name__)
def test_a_local_starts_at_one_value(start: Any) -> None:
    with pytest.raises(eagle.ColumnError, match="'left' is a"):
        eagle.run_until_done(sum_up, n=np.arange(40), left=eagle.local(start))


def test_an_ode_takes_no_local() -> None:
    with pytest.raises(eagle.ColumnError, match="'k' cannot be a column"):
        eagle.solve_ode(lambda t, y, k: -k * y, (0, 1), np.ones(2), k=eagle.local(1.0))


def test_the_schema_and_the_manual_know_every_role() -> None:
    root = Path(__file__).parents[2]
    for role in _core.roles:
        assert f'"{role}"' in (root / "schema/manifest-2.schema.json").read_text()
        assert f"| `{role}" in (root / "docs/plugins.md").read_text()


def test_a_refused_call_leaves_a_random_its_length_to_choose() -> None:
    draw = eagle.kernel(lambda s: setattr(s, "x", s.y + s.rng.uniform()))
    eagle.for_each(draw, x=np.zeros(2), y=np.zeros(2), rng=eagle.Random(1))
    rng, x = eagle.Random(1), np.zeros(3)
    with pytest.raises(eagle.ColumnError, match="has the length"):
        eagle.for_each(draw, x=np.zeros(5), y=np.zeros(3), rng=rng)
    eagle.for_each(draw, x=x, y=np.zeros(3), rng=rng)
    assert (x > 0).all()


def test_a_kernel_without_an_array_can_loop() -> None:
    def double(v):
        v.x = 2 * v.x
        return v.x > 5

    bins = eagle.Tally(1)
    kernel = eagle.kernel(lambda s: s.bins.add(0, eagle.repeat_until(9, double, x=np.ceil(s.rng.uniform()))[0].x))
    eagle.for_each(kernel, bins=bins, rng=eagle.Random(1, size=5))
    assert bins.result().total.tolist() == [40]


def test_a_kernel_that_runs_once_and_writes_only_a_local_is_refused() -> None:
    with pytest.raises(eagle.TraceError, match="changes nothing"):
        eagle.for_each(eagle.kernel(lambda s: setattr(s, "k", s.x)), x=np.ones(2), k=eagle.local(0.0))
