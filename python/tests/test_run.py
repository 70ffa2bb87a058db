"""for_each and run_until_done, on every array library. The kernels are shared, since each takes seconds to compile."""

import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest
from kernels import axpy, halve, look_up, rotate, score

import eagle
from eagle import Status


def test_samples_run_in_place_until_each_is_done(any_xp: Any) -> None:
    x = any_xp.put([3.0, 1024.0, 2.0**40])
    if any_xp.library == "jax":
        with pytest.raises(eagle.ColumnError, match="'x' is read-only.*in_place=False"):
            eagle.run_until_done(halve, x=x, factor=0.5)
        return
    outcome = eagle.run_until_done(halve, max_steps=20, x=x, factor=0.5)
    assert any_xp.get(x).tolist() == [0.75, 1.0, 2.0**20]
    assert any_xp.get(outcome.steps).tolist() == [2, 10, 20]
    assert any_xp.get(outcome.status).tolist() == [Status.DONE, Status.DONE, Status.STEP_LIMIT]


def test_new_arrays_leave_the_old_ones_alone(any_xp: Any) -> None:
    x, y = any_xp.put([3.0, 0.0, 8.0, 0.0])[::2], any_xp.put([1.0, 2.0])
    outcome = eagle.run_until_done(halve, in_place=False, x=x, factor=0.5)
    new = eagle.for_each(axpy, in_place=False, y=y, x=y, a=2.0)
    assert any_xp.get(outcome.columns["x"]).tolist() == [0.75, 1.0]
    assert any_xp.get(outcome.steps).tolist() == [2, 3]
    assert list(new) == ["y"] and any_xp.get(new["y"]).tolist() == [3.0, 6.0]
    assert any_xp.get(x).tolist() == [3.0, 8.0] and any_xp.get(y).tolist() == [1.0, 2.0]
    for result in (outcome.steps, outcome.status, outcome.columns["x"], new["y"]):
        assert type(result) is type(y) and result.device == y.device


def test_libraries_mix_and_immutable_arrays_are_inputs(any_xp: Any) -> None:
    y = pytest.importorskip("cupy").ones(3) if any_xp.on_gpu else np.ones(3)
    eagle.for_each(axpy, y=y, x=any_xp.put([1.0, 2.0, 3.0]), a=any_xp.put(2.0))
    assert y.tolist() == [3.0, 5.0, 7.0]


def test_any_dlpack_producer_works(xp: Any) -> None:
    y = xp.put([1.0, 2.0])

    class Foreign:
        def __dlpack__(self, stream: Any = None) -> Any:
            return y.__dlpack__(stream=stream)

        def __dlpack_device__(self) -> Any:
            return y.__dlpack_device__()

    assert eagle.run_until_done(halve, x=Foreign(), factor=0.5).steps.tolist() == [1, 1]
    assert y.tolist() == [0.5, 1.0]


def test_scalars_and_sizes_compile_nothing(xp: Any, monkeypatch: pytest.MonkeyPatch) -> None:
    eagle.for_each(axpy, y=xp.put([0.0]), x=xp.put([1.0]), a=1.0)
    monkeypatch.delattr("eagle._compile.program")
    for n, a in [(0, 1.5), (1, -2), (1001, np.float64(0.25)), (100_003, eagle.Scalar(3.0))]:
        x, y = xp.put(np.arange(n), float), xp.put(np.ones(n))
        eagle.for_each(axpy, a=a, x=x, y=y)
        np.testing.assert_array_equal(xp.get(y), 1 + float(a) * np.arange(n))


def test_vectors_lie_component_by_component(xp: Any) -> None:
    v = xp.put([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])
    eagle.for_each(rotate, v=v, shift=(10.0, 20))
    assert v.tolist() == [[6.0, 5.0, 4.0], [21.0, 22.0, 23.0]]


def test_a_bad_index_into_a_table_is_reported_by_its_call(xp: Any) -> None:
    values, y = eagle.table(xp.put([10.0, 20.0, 30.0])), xp.put([0.0, 0.0])
    with pytest.raises(eagle.Error, match="index 3 is out of range"):
        eagle.for_each(look_up, y=y, i=xp.put([0, 3]), values=values)
    eagle.for_each(look_up, y=y, i=xp.put([2, 0]), values=values)
    assert y.tolist() == [30.0, 10.0]


def test_random_numbers_follow_the_seed_and_the_index(xp: Any) -> None:
    def draw(n: int, random: eagle.Random, first_sample: int = 0) -> Any:
        u = xp.put(np.zeros(n))
        eagle.for_each(score, u=u, random=random, bins=tally, first_sample=first_sample)
        return xp.get(u)

    random, tally = eagle.Random(7), eagle.Tally(4)
    first = draw(1000, random)
    assert tally.result().total.tolist() == np.bincount((4 * first).astype(int)).tolist()
    assert abs(first.mean() - 0.5) < 0.04
    assert not np.any(draw(1000, random) == first)
    random.reseed(7)
    np.testing.assert_array_equal(draw(1000, random), first)
    np.testing.assert_array_equal(draw(100, eagle.Random(7), first_sample=900), first[900:])
    with pytest.raises(eagle.ColumnError, match="'random' has the length 1000, but 'u' has 5|'u' has the length 5"):
        draw(5, random)
    tally.reset()
    assert not tally.result().total.any()


def test_a_random_and_a_tally_need_no_array() -> None:
    @eagle.kernel
    def dart(s: Any) -> None:
        s.hits.add(0, np.where(s.rng.random() ** 2 + s.rng.random() ** 2 < 1, s.weight, 0.0))

    hits, n = eagle.Tally(1), 400_000
    eagle.for_each(dart, rng=eagle.Random(3, size=n), hits=hits, weight=4 / n)
    assert abs(hits.result().total[0] - np.pi) < 5 * np.sqrt(np.pi * (4 - np.pi) / n)


def test_results_outlive_their_outcome_and_arrays_are_let_go() -> None:
    x = np.full(100_000, 8.0)
    steps, alive = eagle.run_until_done(halve, x=x, factor=0.5).steps, weakref.ref(x)
    del x
    gc.collect()
    eagle.run_until_done(halve, x=np.full(100_000, 64.0), factor=0.5)
    assert alive() is None and (steps == 3).all()


def test_threads_share_a_kernel(xp: Any) -> None:
    def run(k: int) -> int:
        return int(eagle.run_until_done(halve, x=xp.put(np.full(1000, 2.0**k)), factor=0.5).steps.sum())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(1, 40))) == [1000 * k for k in range(1, 40)]


def test_outcomes_print_a_summary(xp: Any) -> None:
    outcome = eagle.run_until_done(halve, max_steps=20, x=xp.put([3.0, 1024.0, 2.0**40]), factor=0.5)
    assert (
        repr(outcome)
        == f"<Outcome of 3 samples on {xp.device}; 2 DONE after 2 to 10 steps; 1 STEP_LIMIT after 20 steps>"
    )
    assert "<td>STEP_LIMIT</td><td>1</td><td>20</td>" in outcome._repr_html_()
    assert Status.user(3) == 131 and Status(131).name == "USER_3"


def test_a_kernel_can_be_sent_to_another_process() -> None:
    assert pickle.loads(pickle.dumps(halve)) is halve


def test_a_bad_index_is_reported_by_its_replay(xp: Any) -> None:
    pipeline = eagle.Pipeline()
    pipeline.for_each(look_up, y=xp.put([0.0]), i=xp.put([1]), values=eagle.table(xp.put([1.0])))
    with pytest.raises(eagle.Error, match="index 1 is out of range"):
        pipeline.replay()


def test_a_kernel_may_return_every_status() -> None:
    endings = [*(each for each in eagle.Status if each != eagle.Status.RUNNING), eagle.Status.user(127)]

    @eagle.kernel
    def end(s: Any) -> Any:
        return np.select([s.k == k for k in range(len(endings))], endings, eagle.Status.DONE)

    assert eagle.run_until_done(end, k=np.arange(len(endings))).status.tolist() == endings
