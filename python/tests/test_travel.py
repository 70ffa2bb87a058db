"""Kernels, results and the state of random streams and tallies go to other processes, and tallies add."""

import copy
import os
import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from kernels import halve, look_up, score

import eagle
from eagle import Status

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/python"


@eagle.kernel
def deposit(s: Any) -> None:
    s.tally.add(s.bin, s.x)


def sent(value: Any) -> Any:
    stored = pickle.dumps(value)
    assert b"eagle._" not in stored
    return pickle.loads(stored)


def python(*arguments: str | Path, stdin: bytes = b"", **environment: str) -> str:
    return subprocess.check_output([sys.executable, *arguments], input=stdin, env=os.environ | environment).decode()


def tally_of(xp: Any, x: Any, first: int = 0, tally: eagle.Tally | None = None, **options: Any) -> eagle.Tally:
    tally = tally or eagle.Tally(3)
    bins = (first + np.arange(len(x))) % 3
    eagle.for_each(deposit, x=xp.put(x), bin=xp.put(bins), tally=tally, first_sample=first, **options)
    return tally


def bits(tally: eagle.Tally) -> bytes:
    return np.array(tally.result()).tobytes()


def draw(xp: Any, random: eagle.Random, first: int = 0) -> list[float]:
    u = xp.put(np.zeros(5))
    eagle.for_each(score, u=u, random=random, bins=eagle.Tally(4), first_sample=first)
    return list(xp.get(u))


def test_an_outcome_arrives_with_numpys_arrays(any_xp: Any) -> None:
    outcome = eagle.run_until_done(halve, max_steps=3, in_place=False, x=any_xp.put([4.0, 32.0]), factor=0.5)
    arrived = sent(sent(outcome))
    assert arrived.counts() == {Status.DONE: 1, Status.STEP_LIMIT: 1} and "2 samples on cpu" in repr(arrived)
    for array, expected in ((arrived.steps, [2, 3]), (arrived.status, [1, 2]), (arrived.columns["x"], [1, 4])):
        assert type(array) is np.ndarray and array.tolist() == expected


def test_a_pipelines_outcome_arrives_as_it_was(xp: Any) -> None:
    pipeline = eagle.Pipeline()
    outcome = pipeline.run_until_done(halve, x=xp.put([8.0]), factor=0.5)
    pipeline.replay()
    kept = copy.deepcopy(outcome)
    pipeline.replay()
    assert kept.steps.tolist() == [3] and xp.get(outcome.steps).tolist() == [1]


def decay(t: Any, y: Any, k: Any) -> Any:
    return -k * y


@pytest.mark.parametrize("t_eval", [None, [1.0, 0.5, 0.0]])
@pytest.mark.parametrize("rates", [2.0, [1.0, 2.0, np.nan], []])
def test_a_solution_arrives_whole(xp: Any, rates: Any, t_eval: Any) -> None:
    lone = isinstance(rates, float)
    solution = eagle.solve_ode(decay, (1, 0), [1.0, 3.0], t_eval=t_eval, k=rates if lone else xp.put(rates))
    arrived = sent(solution)
    for name in ("y", "y_final", "t_final", "status", "steps", "accepted", "rejected", "valid"):
        original = getattr(solution, name)
        np.testing.assert_array_equal(getattr(arrived, name), original if lone else xp.get(original), strict=True)
    assert (arrived.method, arrived.message, arrived.success) == (solution.method, solution.message, solution.success)


def test_a_random_goes_on_where_it_was_on_any_device(xp: Any) -> None:
    random, numpy = eagle.Random(7, stream=2), type(xp)("numpy")
    fresh, first = sent(random), draw(xp, random, 100)
    here, there, reseeded = sent(sent(random)), sent(random), sent(random)
    assert first == draw(xp, fresh, 100) != draw(xp, random, 100) == draw(xp, here, 100) == draw(numpy, there, 100)
    with pytest.raises(eagle.ColumnError, match="first used with first_sample=100"):
        draw(xp, sent(random))
    reseeded.reseed(7)
    assert draw(xp, reseeded, 100) == first


def test_a_random_keeps_its_chosen_device_where_there_is_one(xp: Any) -> None:
    assert sent(eagle.Random(1, device=xp.device)).device == xp.device
    assert draw(xp, sent(eagle.Random(1, device="cuda:999"))) == draw(xp, eagle.Random(1))


def test_small_things(xp: Any) -> None:
    scalar = sent(eagle.Scalar([1, 2], np.int16))
    assert scalar.value.tolist() == [1, 2] and scalar.value.dtype == np.int16
    y = xp.put([0.0])
    eagle.for_each(look_up, y=y, i=xp.put([1]), values=sent(eagle.table(xp.put([3.0, 4.0]))))
    assert xp.get(y) == 4
    with pytest.raises(eagle.Error, match="cannot be pickled.*Send its indices"):
        pickle.dumps(eagle.compact(xp.put([True])))
    pipeline = eagle.Pipeline("cpu")
    with pipeline.do_while() as loop:
        loop.condition = eagle.Scalar(False)
    for recorded in (pipeline, loop):
        with pytest.raises(eagle.Error, match="cannot be pickled.*Send a function"):
            pickle.dumps(recorded)


def test_what_was_on_any_device_loads_without_a_gpu(xp: Any) -> None:
    outcome = eagle.run_until_done(halve, in_place=False, x=xp.put([8.0]), factor=0.5)
    random = eagle.Random(1, device=xp.device)
    draw(xp, random)
    stored = pickle.dumps((outcome, random, tally_of(xp, [1.0, 2.0, 3.0]), Status.user(77)))
    code = (
        "import pickle, sys; outcome, random, tally, status = pickle.load(sys.stdin.buffer);"
        "print(outcome.steps, outcome.columns, random.device in (None, 'cpu'), tally.result().total, status.name,"
        "{'cupy', 'pandas', 'matplotlib'} & set(sys.modules))"
    )
    expected = "[3] {'x': array([1.])} True [1. 2. 3.] USER_77 set()\n"
    assert python("-c", code, stdin=stored, CUDA_VISIBLE_DEVICES="") == expected


def test_parts_add_up_to_the_bits_of_the_whole(xp: Any) -> None:
    x = np.random.default_rng(0).normal(0, 1e9, 1000)  # the sums pass 64 bits, on both sides of zero
    whole, numpy = tally_of(xp, x), type(xp)("numpy")
    parts = [tally_of(xp, x[611:], 611), sent(tally_of(xp, x[:5])), tally_of(numpy, x[5:611], 5), eagle.Tally(3)]
    before = bits(parts[0])
    assert bits(sum(parts)) == bits(sum(parts[::-1])) == bits(sent(whole)) == bits(whole)
    assert bits(parts[0]) == before
    assert whole.result().total == pytest.approx(np.bincount(np.arange(1000) % 3, x), 1e-12)


def test_a_sum_goes_on_gathering_as_one_tally_would(xp: Any) -> None:
    x = np.random.default_rng(0).random(50)
    some = eagle.compact(xp.put(x < 0.5))
    one = tally_of(xp, x[:7], tally=tally_of(xp, x, tally=tally_of(xp, x[:40]), only=some))
    joined = tally_of(xp, x[:40]) + tally_of(xp, x, only=some)
    pipeline = eagle.Pipeline()
    with pipeline.repeat(1):
        pipeline.for_each(deposit, x=xp.put(x[:7]), bin=xp.put(np.arange(7) % 3), tally=joined)
    pipeline.replay()
    assert bits(joined) == bits(one)
    emptied = sent(joined)
    emptied.reset()
    assert not emptied.result().total.any()


@pytest.mark.parametrize(("x", "words"), [(np.nan, "NaN or infinite"), (1e-12, "below the"), (1.44e-9, "rounding")])
def test_a_parts_fault_is_the_sums(xp: Any, x: float, words: str) -> None:
    with pytest.raises(eagle.Error, match=words):
        (eagle.Tally(3) + sent(tally_of(xp, np.full(960, x)))).result()


def test_only_like_tallies_add() -> None:
    for other in (eagle.Tally(4), eagle.Tally(3, resolution=1e-6), eagle.Tally(3, batches=8)):
        with pytest.raises(eagle.ColumnError, match="same bins, edges and settings"):
            eagle.Tally(3) + other
    with pytest.raises(TypeError):
        1 + eagle.Tally(3)
    with pytest.raises(eagle.ColumnError, match="Add the tallies themselves"):
        eagle.Tally(3).result() + eagle.Tally(3).result()


def test_joblib_takes_a_lambda_and_a_local_kernel() -> None:
    joblib = pytest.importorskip("joblib")
    step = 2.5
    shift = eagle.kernel(lambda s: setattr(s, "x", s.x + step))

    @eagle.kernel
    def twice(s: Any) -> None:
        shift(s)
        shift(s)

    # Both workers need the same new code at once, from the one cache.
    calls = (joblib.delayed(eagle.for_each)(twice, x=np.full(2, k / 1), in_place=False) for k in range(4))
    assert [each["x"][0] for each in joblib.Parallel(2)(calls)] == [5, 6, 7, 8]


def test_a_scripts_kernel_goes_by_name_under_pickle_and_whole_under_cloudpickle() -> None:
    pytest.importorskip("cloudpickle")
    script = """
import cloudpickle, eagle, pickle
@eagle.kernel
def grow(s):
    s.x *= 2
assert all(pickle.loads(pickle.dumps(grow, protocol)) is grow for protocol in (5, 2))
print(cloudpickle.dumps(grow).hex())
"""
    grow = pickle.loads(bytes.fromhex(python("-c", script)))
    assert eagle.for_each(grow, x=np.full(1, 3.0), in_place=False)["x"] == 6 and grow.__name__ == "grow"


def test_a_notebooks_kernel_takes_its_source_along() -> None:
    pytest.importorskip("cloudpickle")
    script = """
import cloudpickle, eagle, linecache
for name, cell in {"<one>": "def size(x): return x if x > 0 else -x", "<two>": "def fold(s): s.x = size(s.x)"}.items():
    linecache.cache[name] = len(cell), None, [cell + "\\n"], name
    exec(compile(cell, name, "exec"))
print(cloudpickle.dumps(eagle.kernel(fold)).hex())
"""
    fold = pickle.loads(bytes.fromhex(python("-c", script)))
    assert eagle.for_each(fold, x=np.full(1, -3.0), in_place=False)["x"] == 3


def test_a_scripts_slope_has_its_source_in_a_worker(tmp_path) -> None:
    pytest.importorskip("joblib")
    (tmp_path / "script.py").write_text("""
import eagle, joblib
def work(start):
    return eagle.solve_ode(lambda t, y: 1.0 if y > 0 else -1.0, (0, 2), start).y
print(*(f"{y:.6f}" for y in joblib.Parallel(2)(map(joblib.delayed(work), (1.0, -1.0)))))
""")
    assert python(tmp_path / "script.py") == "3.000000 -3.000000\n"


def test_the_manuals_run_on_dask() -> None:
    pytest.importorskip("distributed")
    assert python(EXAMPLES / "workers.py") == (EXAMPLES / "workers.expected.txt").read_text()
