"""Recording and replay."""

import gc
from typing import Any

import numpy as np
import pytest
from kernels import axpy, count_down, halve

import eagle


def test_nothing_runs_until_a_replay_and_scalars_change_between_them(xp: Any) -> None:
    y, a = xp.put([0.0, 0.0]), eagle.Scalar(1.0)
    pipeline = eagle.Pipeline()
    pipeline.for_each(axpy, y=y, x=xp.put([1.0, 2.0]), a=a)  # which alone keeps x alive
    total = pipeline.reduce("sum", y)
    gc.collect()
    xp.put([np.nan, np.nan])
    assert y.tolist() == [0, 0] and total.value == 0 and pipeline.device == xp.device
    for a.value in (1, 10, 100):
        pipeline.replay()
    assert y.tolist() == [111, 222] and total.value == 333
    with pytest.raises(eagle.ColumnError, match="does not fit its dtype int64"):
        eagle.Scalar(1).value = 0.5


def test_a_name_that_is_rebound_after_recording_changes_no_replay(xp: Any) -> None:
    y, x, a = xp.put([0.0]), xp.put([1.0]), eagle.Scalar(2.0)
    recorded = y
    pipeline = eagle.Pipeline()
    pipeline.for_each(axpy, y=y, x=x, a=a)
    for total in (2, 4):
        y, x, a = xp.put([-7.0]), xp.put([100.0]), eagle.Scalar(1000.0)
        pipeline.replay()
        assert (recorded.tolist(), y.tolist()) == ([total], [-7])


def test_a_result_feeds_a_later_call_and_outcomes_follow_the_replays(xp: Any) -> None:
    x, ones = xp.put([2.0, 4.0]), xp.put([1.0, 1.0])
    pipeline = eagle.Pipeline()
    pipeline.for_each(axpy, y=x, x=ones, a=pipeline.reduce("max", x))
    outcome = pipeline.run_until_done(halve, x=x, factor=0.5)
    pipeline.replay()
    first = outcome.steps
    pipeline.replay()
    assert first.tolist() == [3, 3] and outcome.steps.tolist() == [1, 1]


@pytest.mark.parametrize(("max_steps", "status", "left"), [(100, "DONE", 0), (3, "STEP_LIMIT", 2)])
def test_a_loop_runs_until_no_sample_is_active(xp: Any, max_steps: int, status: str, left: float) -> None:
    x, alive = xp.put([1.0, 5.0, 2.0]), xp.put([True] * 3)
    active = eagle.compact(alive)
    pipeline = eagle.Pipeline()
    with pipeline.do_while(max_steps=max_steps) as loop:
        pipeline.for_each(count_down, only=active, x=x, alive=alive)
        loop.condition = pipeline.compact(alive, out=active).count
    pipeline.replay()
    assert x.tolist() == [0, left, 0]
    assert (loop.status.name, loop.steps) == (status, 5 - left)


def test_loops_and_branches_nest(xp: Any) -> None:
    y, x, switch = xp.put([0.0]), xp.put([1.0]), eagle.Scalar(-0.0)
    pipeline = eagle.Pipeline()
    with pipeline.repeat(3):
        with pipeline.repeat(4):
            pipeline.for_each(axpy, y=y, x=x, a=1.0)
        with pipeline.when(switch):
            pipeline.for_each(axpy, y=y, x=x, a=100.0)
    with pipeline.repeat(0):
        pipeline.for_each(axpy, y=y, x=x, a=0.5)
    pipeline.replay()
    assert y.tolist() == [12]
    switch.value = 2
    pipeline.replay()
    assert y.tolist() == [324]
    assert repr(pipeline).splitlines()[:3] == [f"Pipeline on {xp.device}", "  repeat: 3 times", "    repeat: 4 times"]
    assert "<td>writes y; reads" in pipeline._repr_html_() and "axpy" in pipeline.dot()


def test_a_block_that_fails_is_dropped(xp: Any) -> None:
    y, x = xp.put([0.0]), xp.put([1.0])
    pipeline = eagle.Pipeline()
    with pytest.raises(eagle.ColumnError, match="loop.condition is None"), pipeline.do_while():
        pipeline.for_each(axpy, y=y, x=x, a=100.0)
    with pytest.raises(eagle.Error, match="still being recorded"), pipeline.repeat(2):
        pipeline.replay()
    pipeline.for_each(axpy, y=y, x=x, a=1.0)
    pipeline.replay()
    assert y.tolist() == [1]


def test_a_block_refuses_what_would_act_only_once(xp: Any) -> None:
    x, y, a = xp.put([1.0, 2.0]), xp.put([0.0, 0.0]), eagle.Scalar(1.0)
    pipeline, other, random, tally = eagle.Pipeline(), eagle.Pipeline(), eagle.Random(1), eagle.Tally(1)
    mistakes = {
        "Scalar.value": lambda: setattr(a, "value", float(a) + 1),
        "for_each": lambda: eagle.for_each(axpy, y=y, x=x, a=a),
        "Random.reseed": lambda: random.reseed(2),
        "Tally.reset": tally.reset,
        "Pipeline.replay": other.replay,
        "Active": lambda: len(pipeline.compact(xp.put([True, False]))),
    }
    for name, mistake in mistakes.items():
        with pytest.raises(eagle.Error, match=f"{name}: this acts at once"), pipeline.repeat(3):
            mistake()
    with pytest.raises(eagle.Error, match="Scalar.value: this acts at once"), pipeline.when(a):
        bool(pipeline.reduce("sum", y))
    with pipeline.repeat(3):
        pipeline.for_each(axpy, y=y, x=x, a=eagle.Scalar(2 * a.value))
    pipeline.replay()
    assert y.tolist() == [6, 12]


def test_recording_goes_on_after_a_change_or_a_read_only_once_it_has_run(xp: Any) -> None:
    x, y, a = xp.put([1.0, 2.0]), xp.put([0.0, 0.0]), eagle.Scalar(1.0)
    pipeline = eagle.Pipeline()
    pipeline.for_each(axpy, y=y, x=x, a=a)
    a.value = 2.0
    with pytest.raises(eagle.Error, match="Scalar.value changed a column"):
        pipeline.for_each(axpy, y=y, x=x, a=a)
    total, active = pipeline.reduce("sum", y), pipeline.compact(xp.put([True, False]))
    assert repr(total).startswith("Scalar(0.0") and repr(active).startswith("<Active: 0 of 2")
    with pytest.raises(eagle.Error, match="`compact` that finds these samples has only been recorded"):
        eagle.reduce("sum", y, only=active)
    pipeline.reduce("max", y)
    with pytest.raises(eagle.Error, match="Scalar.value read .* stale"):
        pipeline.for_each(axpy, y=y, x=x, a=float(total))
    pipeline.replay()
    pipeline.for_each(axpy, y=y, x=x, a=float(total))
    pipeline.replay()
    assert y.tolist() == [10, 20]


def test_a_block_refuses_another_librarys_change_to_its_array(xp: Any) -> None:
    x, y, pipeline = xp.put([1.0, np.inf]), xp.put([1.0, 2.0]), eagle.Pipeline()
    with pytest.raises(eagle.Error, match="repeat: the array 'y' was changed inside"), pipeline.repeat(3):
        pipeline.for_each(axpy, y=y, x=x, a=1.0)
        y *= 2
    y[:] = 0
    with pipeline.repeat(3):
        pipeline.for_each(axpy, y=y, x=x, a=1.0)
    pipeline.replay()
    assert y.tolist() == [3, np.inf]
