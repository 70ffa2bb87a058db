"""The default step limit is an error, a tally can be trusted, and errors speak Python."""

import pickle
import re
from typing import Any

import numpy as np
import pytest

import eagle
from eagle import Status


@eagle.kernel
def count(s: Any) -> Any:
    s.x += 1
    return s.x >= s.goal


@eagle.kernel
def score(s: Any) -> None:
    s.tally.add(s.bin, s.x)


@pytest.mark.parametrize("progress", [False, True])
def test_the_error_of_the_default_limit_has_the_results(xp: Any, progress: bool) -> None:
    x, goal = xp.put(np.zeros(2)), xp.put(np.array([5, 2e6]))
    with pytest.raises(eagle.StepLimitError, match="1000000 steps. Pass max_steps") as raised:
        eagle.run_until_done(count, x=x, goal=goal, in_place=False, progress=progress)
    outcome = raised.value.outcome
    assert outcome is not None and outcome.counts() == {Status.DONE: 1, Status.STEP_LIMIT: 1}
    assert xp.get(outcome.columns["x"]).tolist() == [5, 1e6] and not xp.get(x).any()
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
    assert Status.STEP_LIMIT in eagle.run_until_done(count, max_steps=1_000_000, x=x, goal=goal).counts()


def test_a_replay_raises_for_the_default_limit(xp: Any) -> None:
    x, goal = xp.put(np.zeros(2)), xp.put(np.array([5, 1.5e6]))
    pipeline = eagle.Pipeline()
    pipeline.run_until_done(count, max_steps=1, x=x, goal=goal)
    outcome = pipeline.run_until_done(count, x=x, goal=goal)
    with pytest.raises(eagle.StepLimitError) as raised:
        pipeline.replay()
    assert raised.value.outcome is outcome
    pipeline.replay()
    assert outcome.counts() == {Status.DONE: 2}


def test_a_loop_raises_for_the_default_limit() -> None:
    pipeline = eagle.Pipeline("cpu")
    with pipeline.do_while() as loop:
        loop.condition = eagle.Scalar(True)
    with pytest.raises(eagle.StepLimitError, match="do_while: the loop"):
        pipeline.replay()
    assert loop.status == Status.STEP_LIMIT


def test_a_standard_error_is_the_same_in_parts_and_in_a_loop(xp: Any) -> None:
    x = np.random.default_rng(1).normal(100, 1, 1000)
    whole, parts, looped = eagle.Tally(1), eagle.Tally(1), eagle.Tally(1)
    pipeline, few = eagle.Pipeline(), xp.put(x[:37])
    eagle.for_each(score, x=xp.put(x), bin=0, tally=whole)
    for first, end in ((611, 1000), (0, 5), (5, 611)):
        eagle.for_each(score, x=xp.put(x[first:end]), bin=0, tally=parts, first_sample=first)
    assert parts.result() == whole.result()
    assert whole.result().standard_error[0] == pytest.approx(np.sqrt(1000), 0.4)

    pipeline.for_each(score, x=xp.put(x), bin=0, tally=looped)
    with pipeline.repeat(3):
        pipeline.for_each(score, x=few, bin=0, tally=looped)
    pipeline.replay()
    for _ in range(3):
        eagle.for_each(score, x=few, bin=0, tally=whole)
    assert looped.result() == whole.result()


@pytest.mark.parametrize(
    ("x", "index", "words"), [(1.44e-9, 0, "finer resolution"), (1.0, 1, "where="), (np.nan, 0, "NaN or infinite\n")]
)
def test_a_tally_complains_in_python(xp: Any, x: float, index: int, words: str) -> None:
    tally = eagle.Tally(1)
    eagle.for_each(score, x=xp.put(np.full(64, x)), bin=index, tally=tally)
    with pytest.raises(eagle.Error, match=f"^Tally.result: .*{words}") as raised:
        tally.result()
    assert not re.search("::|download", str(raised.value))


def test_a_call_complains_in_python(xp: Any) -> None:
    @eagle.kernel
    def look_up(s: Any) -> None:
        s.x = s.values[s.x.astype(int)]

    with pytest.raises(eagle.Error, match=r"np\.where\n"):
        eagle.for_each(look_up, x=xp.put(np.full(1, 3.0)), values=eagle.table(xp.put(np.zeros(2))))
    with pytest.raises(eagle.Error, match="first_sample\n"):
        eagle.for_each(score, x=xp.put(np.ones(3)), bin=0, tally=eagle.Tally(1), first_sample=2**64 - 1)
