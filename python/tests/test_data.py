"""A mapping, a DataFrame or a grid supplies the columns that a call needs."""

import itertools
import pickle
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xarray as xr
from kernels import axpy, decay, halve, rotate

import eagle

FRAME = pd.DataFrame(
    {"name": list("abc"), "gaps": pd.array([1, None, 3]), "x": [1.0, 2.0, 4.0], "y": 1.0, "k": 2.0, "factor": 0.5}
)
TABLES: dict[str, Callable[[pd.DataFrame], Any]] = {
    "frame": lambda frame: frame.copy(),
    "dict": lambda frame: {0: None, **frame},
    "arrow": pa.table,
    "dataset": lambda frame: xr.Dataset(frame).set_coords("x"),
    "records": lambda frame: frame.to_records(),
}


@pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)
def test_a_table_may_have_more_than_a_call_needs(make: Callable[[pd.DataFrame], Any]) -> None:
    data = make(FRAME)
    new = eagle.for_each(axpy, data, a=2.0, in_place=False)
    assert list(new) == ["y"] and new["y"].tolist() == [3, 5, 9] and np.asarray(data["y"]).tolist() == [1] * 3
    assert eagle.run_until_done(halve, data, in_place=False).steps.tolist() == [1, 1, 2]
    assert eagle.solve_ode(decay, (0, 1), data["x"], args=data).y == pytest.approx(FRAME.x * np.exp(-2), rel=1e-5)

    y, pipeline = np.zeros(3), eagle.Pipeline()
    pipeline.for_each(axpy, data, y=y, a=3.0)  # a keyword comes first
    pipeline.replay()
    assert y.tolist() == [3, 6, 12]
    with pytest.raises(eagle.ColumnError, match="reads no column 'k'"):
        eagle.for_each(axpy, data, y=y, a=1.0, k=1.0)


def test_a_dictionary_is_written_in_place_and_recorded_as_it_is(xp: Any) -> None:
    data, pipeline = {"x": xp.put([1.0]), "y": xp.put([0.0]), "a": 1.0, "only": "unused"}, eagle.Pipeline()
    eagle.for_each(axpy, data)
    for data["a"] in (10.0, 100.0):
        pipeline.for_each(axpy, data)
    pipeline.replay()
    assert data["y"].tolist() == [111]


def test_the_columns_follow_the_constants() -> None:
    which = ""

    @eagle.kernel
    def take(s: Any) -> None:
        s.y = getattr(s, which)

    for which in ("x", "k", "x"):
        assert eagle.for_each(take, FRAME, in_place=False)["y"].tolist() == FRAME[which].tolist()
    which = "gaps"
    with pytest.raises(eagle.ColumnError, match="'gaps' .*missing"):
        eagle.for_each(take, FRAME, in_place=False)


def test_a_table_counts_the_samples_of_a_kernel_that_reads_none_of_it() -> None:
    @eagle.kernel
    def count(s: Any) -> None:
        s.bins.add(0)

    bins = eagle.Tally(1)
    eagle.for_each(count, FRAME, bins=bins)
    eagle.for_each(count, FRAME.rename(columns={"x": "active"}), bins=bins)
    assert bins.result().total == pytest.approx(6)
    with pytest.raises(eagle.ColumnError, match="'x' has the length 9, but 'edges' has 2"):
        eagle.for_each(count, {"edges": np.arange(2), "x": np.ones(9)}, bins=bins)


def test_a_spare_column_does_not_pass_for_the_index() -> None:
    @eagle.kernel
    def number(s: Any) -> None:
        s.y = s.index

    frame = FRAME[::-1].reset_index()
    with pytest.raises(eagle.ColumnError, match="a column 'index' too"):
        eagle.for_each(number, frame, in_place=False)
    assert eagle.for_each(number, frame, index=frame["index"], in_place=False)["y"].tolist() == [2, 1, 0]
    assert eagle.for_each(axpy, frame, a=1.0, in_place=False)["y"].tolist() == [5, 3, 2]


def test_records_and_results_know_that_their_vectors_are_rows() -> None:
    records = np.array([([1, 2], 0), ([3, 4], 0)], [("v", "f8", 2), ("mass", "f8")])
    eagle.for_each(rotate, records, shift=(0.0, 0.0))
    assert records["v"].tolist() == [[-2, 1], [-4, 3]]
    new = eagle.for_each(rotate, records, shift=(0.0, 0.0), in_place=False)
    eagle.for_each(rotate, new, shift=(0.0, 0.0))
    assert new["v"].tolist() == [[2, -1], [4, -3]]


def test_an_ode_takes_the_parameters_that_it_names() -> None:
    solution = eagle.solve_ode(lambda t, y, **p: -p["x"] * y, (0, 1), 1.0, args=FRAME)
    assert solution.y == pytest.approx(np.exp(-FRAME.x), rel=1e-5)
    with pytest.raises(eagle.ColumnError, match="takes none of them"):
        eagle.solve_ode(lambda t, y, rate=1.0: -rate * y, (0, 1), 1.0, args=FRAME)
    with pytest.raises(eagle.ColumnError, match=r"args=\(k,\)"):
        eagle.solve_ode(decay, (0, 1), 1.0, args=FRAME.k)


def test_an_event_does_not_fall_back_on_a_default_that_the_table_replaces() -> None:
    def reached(t: Any, y: Any, k: Any, x: Any = 0.5) -> Any:
        return y - x

    vars(reached).update(terminal=True)
    with pytest.raises(eagle.TraceError, match=r"decay\(\) got an unexpected keyword argument 'x'"):
        eagle.solve_ode(decay, (0, 9), 8.0, args=FRAME, events=reached)


def test_a_grid_of_whole_times_and_as_many_points_as_components(xp: Any) -> None:
    grid = eagle.grid(end=[1, 2])
    y = eagle.solve_ode(decay, (0, grid["end"]), xp.put([1.0, 1.0]), k=1.0).y
    assert xp.get(y) == pytest.approx(np.exp([-1, -2]), rel=1e-5)
    y = eagle.solve_ode(decay, (0, 1), [1.0, 3.0], k=grid["end"]).y
    assert y == pytest.approx(np.outer([1, 3], np.exp([-1, -2])), rel=1e-5)


def test_two_columns_of_one_name_are_refused() -> None:
    with pytest.raises(eagle.ColumnError, match="2 columns are called 'x'"):
        eagle.for_each(axpy, pd.concat([FRAME, FRAME.x], axis=1), a=1.0, in_place=False)


def test_a_grid_is_all_combinations_in_order() -> None:
    axes = {"a": [1, 2], "b": [0.5, 1.5, 2.5], "c": [False, True]}
    grid, points = eagle.grid(**axes), list(itertools.product(*axes.values()))
    assert list(zip(*grid.values(), strict=True)) == points == list(pd.DataFrame(dict(grid)).itertuples(index=False))
    assert grid.shape == (2, 3, 2) and {name: axis.tolist() for name, axis in grid.axes.items()} == axes
    b = np.array(points)[:, 1]
    for key in (7, -1, slice(3, 11, 2), slice(None, None, -1), b > 1):
        assert np.array_equal(grid["b"][key], b[key])
    assert (2 * grid["b"] == np.add(b, grid["b"])).all() and grid["b"].max() == 2.5
    with pytest.raises(ValueError, match="read-only"):
        np.exp(b, out=grid["b"])
    assert np.asarray(eagle.grid(a=[], b=[1, 2])["b"]).shape == (0,)


def test_a_sweep_is_reshaped_to_its_grid(any_xp: Any) -> None:
    x, a = np.array([1.0, 2.0, 3.0]), np.array([10.0, 20.0])
    grid = eagle.grid(x=x, unused=[0], a=a)
    y = eagle.for_each(axpy, grid, y=any_xp.put(np.zeros(6)), in_place=False)["y"]
    assert grid.reshape(y)[:, 0].tolist() == np.outer(x, a).tolist()


def test_reshape_finds_the_samples() -> None:
    grid, times = eagle.grid(k=[1.0, 2.0], start=[1.0, 2.0, 3.0]), np.linspace(0, 1, 6)
    y = eagle.solve_ode(decay, (0, 1), [grid["start"], 0.0], t_eval=times, args=grid).y
    exact = np.einsum("s,kt->kst", grid.axes["start"], np.exp(-np.outer(grid.axes["k"], times)))
    assert grid.reshape(y[..., :5])[0] == pytest.approx(exact[..., :5], rel=1e-5)
    assert grid.reshape(y, sample_axis=1)[0] == pytest.approx(exact, rel=1e-5)
    with pytest.raises(eagle.ColumnError, match="Pass sample_axis"):
        grid.reshape(y)
    with pytest.raises(eagle.ColumnError, match="has 6 points"):
        grid.reshape(np.zeros(5))


def test_a_grid_holds_only_its_axes() -> None:
    axis = np.arange(10_000.0)
    tracemalloc.start()
    grid = eagle.grid(a=axis, b=axis)
    columns, last = dict(grid), grid["a"][-3:]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < axis.nbytes and len(columns["b"]) == 10**8 and last.tolist() == [9999] * 3
    assert len(pickle.dumps([grid, columns])) < 3 * axis.nbytes and pickle.loads(pickle.dumps(grid)) == grid


def test_a_replay_follows_the_axes_of_a_grid(xp: Any) -> None:
    x, y, pipeline = np.array([1.0, 2.0]), xp.put(np.zeros(4)), eagle.Pipeline()
    pipeline.for_each(axpy, eagle.grid(x=x, a=[1.0, 10.0]), y=y)
    pipeline.replay()
    x[0] = 100.0
    pipeline.replay()
    assert y.tolist() == [101, 1010, 4, 40]


@pytest.mark.parametrize("axes", [{}, {"k": 1.0}, {"k": np.eye(2)}, {"k": ["a"]}, {"k": [[1], [1, 2]]}])
def test_an_axis_is_a_list_of_numbers(axes: dict[str, Any]) -> None:
    with pytest.raises(eagle.ColumnError, match="^grid: "):
        eagle.grid(**axes)
