"""Arrays go in as people have them, and a kernel acts on each as on a contiguous one."""

import array
import itertools
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xarray as xr
from kernels import axpy, count_down, decay, halve, look_up, rotate

import eagle

X = np.array([0.5, 1.0, 2.0, 4.0])


def unaligned(values: Any) -> Any:
    array = np.zeros(values.nbytes + 1, np.uint8)[1:].view(values.dtype)
    array[:] = values
    return array


def field(values: Any) -> Any:
    return np.array([(x, 0) for x in values], [("a", "f8"), ("b", "u1")])["a"]


class OnlyNumPy:
    def __init__(self, values: Any, lends: bool = True) -> None:
        self.values, self.lends = values, lends

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return self.values if self.lends else self.values.copy()


class OnlyDLPack:
    def __init__(self, values: Any) -> None:
        self.__dlpack_device__, self._values = values.__dlpack_device__, values

    def __dlpack__(self, **options: Any) -> Any:
        return self._values.__dlpack__(**options)


Make = Callable[[Any], Any]
WRITABLE: dict[str, Make] = {
    "strided": lambda x: np.repeat(x, 3)[::3],
    "reversed": lambda x: x[::-1].copy()[::-1],
    "swapped": lambda x: x.astype(">f8"),
    "unaligned": unaligned,
    "field": field,
    "unmasked": lambda x: np.ma.array(x.copy(), mask=False),
    "xarray": lambda x: xr.DataArray(np.repeat(x, 2))[::2],
    "buffer": lambda x: array.array("d", x),
    "protocol": lambda x: OnlyNumPy(x.copy()),
}
READ_ONLY: dict[str, Make] = {
    "frozen": lambda x: np.broadcast_to(np.repeat(x, 2)[::2], x.shape),
    "pandas": pd.Series,
    "nullable": lambda x: pd.Series(x, dtype="Float64"),
    "categorical": lambda x: pd.Series(x, dtype="category"),
    "index": pd.Index,
    "arrow": pa.array,
    "chunked": lambda x: pa.chunked_array([x[:1], x[1:]]),
    "lazy": lambda x: OnlyNumPy(x, lends=False),
}


def each_of(kinds: dict[str, Make]) -> Any:
    return pytest.mark.parametrize("make", kinds.values(), ids=kinds)


@each_of(WRITABLE | READ_ONLY)
def test_whatever_is_only_read_is_accepted(make: Make) -> None:
    y, pipeline = np.zeros(4), eagle.Pipeline()
    eagle.for_each(axpy, y=y, x=make(X), a=1.0)
    pipeline.for_each(axpy, y=y, x=make(X), a=2.0)
    total = pipeline.reduce("sum", make(X))
    pipeline.replay()
    assert y.tolist() == list(3 * X) and total.value == eagle.reduce("sum", make(X)) == 7.5
    assert eagle.run_until_done(halve, x=np.full(4, 4.0), factor=make(X / 8)).steps.tolist() == [1, 1, 1, 2]
    eagle.for_each(look_up, y=y, values=eagle.table(make(X)), i=np.array([3, 3, 0, 1]))
    assert y.tolist() == [4, 4, 0.5, 1]
    assert eagle.for_each(axpy, y=make(X), x=X, a=1.0, in_place=False)["y"].tolist() == list(2 * X)

    solution = eagle.solve_ode(decay, (0, make(X + 4)), make(X), t_eval=make(X), k=make(X / 4))
    assert solution.y == pytest.approx(X[:, None] * np.exp(-np.outer(X / 4, X)), rel=1e-5)
    solution = eagle.solve_ode(decay, make(X[:2]), [make(X), 1.0], k=1.0)
    assert solution.y == pytest.approx(np.exp(-0.5) * np.array([X, np.ones(4)]), rel=1e-5)


@each_of(WRITABLE)
def test_a_view_is_written_in_place(make: Make) -> None:
    y, pipeline = make(X), eagle.Pipeline()
    pipeline.for_each(axpy, y=y, x=np.broadcast_to(1.0, 4), a=1.0)
    eagle.for_each(axpy, y=y, x=X, a=1.0)
    pipeline.replay()
    assert np.asarray(y).tolist() == list(2 * X + 1)


@each_of(READ_ONLY | {"coordinate": lambda x: xr.Dataset(coords={"x": x}).x})
def test_a_write_is_never_lost(make: Make) -> None:
    y = make(X.copy())
    if isinstance(y, pd.Series) and pd.__version__ < "3":
        pytest.skip("an older Series lends its memory")
    for call in (eagle.for_each, eagle.Pipeline().for_each):
        with pytest.raises(eagle.ColumnError, match="'y' is read-only.*in_place=False"):
            call(axpy, y=y, x=X, a=1.0)
    assert np.asarray(y).tolist() == list(X)


def test_a_strided_array_of_an_unknown_library() -> None:
    y = np.ones(8)
    eagle.for_each(axpy, y=OnlyDLPack(y[::2]), x=OnlyDLPack(X), a=1.0)
    assert y[::2].tolist() == list(X + 1)


def test_contiguous_values_are_not_copied() -> None:
    x, y = np.ones(1_000_000), np.zeros(1_000_000)
    given = [pd.Series(x), pa.array(x), xr.DataArray(x)]
    for measured in (False, True):  # the first round traces and compiles
        tracemalloc.start()
        for each in given:
            eagle.for_each(axpy, {"y": y, "x": each}, a=1.0)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert not measured or peak < x.nbytes / 16
    assert (y == 6).all()


@pytest.mark.parametrize(
    "x",
    [
        np.ma.array(X, mask=[0, 1, 0, 0]),
        lambda: pytest.importorskip("dask.array").ma.masked_array(X, [0, 1, 0, 0]),
        pd.Series([1, None, 2, 3], dtype="Int64"),
        pd.Series([1, None, 2, 3], dtype="float64[pyarrow]"),
        pd.Series([1, None, 2, 3], dtype="category"),
        pd.array([True, None, True, True]),
        pa.array([1.0, None, 2.0, 3.0]),
        pa.chunked_array([[1], [None, 2, 3]]),
    ],
    ids=lambda x: type(x).__name__,
)
def test_a_missing_value_is_refused(x: Any) -> None:
    x = x() if callable(x) else x
    calls: list[Callable[[], object]] = [
        lambda: eagle.for_each(axpy, y=np.ones(4), x=x, a=1.0),
        lambda: eagle.for_each(look_up, y=np.ones(1), values=eagle.table(x), i=np.zeros(1, int)),
        lambda: eagle.reduce("sum", x),
        lambda: eagle.solve_ode(decay, (0, 1), x, k=1.0),
        lambda: eagle.solve_ode(decay, (0, 9), 1.0, t_eval=x, k=1.0),
        lambda: eagle.grid(k=x),
        lambda: eagle.Scalar(x),
        lambda: setattr(eagle.Scalar(X), "value", x),
        lambda: eagle.Scalar([1.0, np.ma.masked]),
    ]
    for call in calls:
        with pytest.raises(eagle.ColumnError, match="1 of its values is missing"):
            call()


def test_nan_is_a_number_and_a_null_among_vectors_is_not() -> None:
    assert np.isnan([eagle.reduce("sum", make([1.0, np.nan])) for make in (pd.Series, pa.array)]).all()
    with pytest.raises(eagle.ColumnError, match="missing"):
        eagle.reduce("sum", pa.table({"a": [1.0, None], "b": [1.0, 2.0]}))


def test_labels_that_would_pair_the_samples_otherwise_are_refused() -> None:
    series = pd.Series(X, index=list("abcd"))
    others = [series[::-1], xr.DataArray(X, coords={"i": list("dcba")}, dims="i")]
    for other in others:
        with pytest.raises(eagle.ColumnError, match="'x' has another index than 'y'"):
            eagle.for_each(axpy, series.to_frame("y"), x=other, a=1.0, in_place=False)
        with pytest.raises(eagle.ColumnError, match="another index"):
            eagle.solve_ode(decay, (0, 1), [series, 0.0], k=other)
        with pytest.raises(eagle.ColumnError, match="'array' has another index than 'flags'"):
            eagle.reduce("sum", series, only=eagle.compact(other > 1))
    assert eagle.reduce("sum", series, only=eagle.compact(series > 1)) == 6
    with pytest.raises(eagle.ColumnError, match="'x' lies along 'b', but 'y' along 'a'"):
        eagle.for_each(axpy, y=xr.DataArray(X.copy(), dims="a"), x=xr.DataArray(X, dims="b"), a=1.0)
    i = pd.Series([3, 2, 1, 0], index=series.index)
    assert eagle.for_each(look_up, y=series, i=i, values=eagle.table(series[::-1]), in_place=False)["y"][0] == 0.5


def test_views_of_each_library_are_written_in_place(any_xp: Any) -> None:
    rows = any_xp.put([[1.0, 0.0], [0.0, 2.0], [3.0, 4.0]])
    turned = [[0, 1], [-2, 0], [-4, 3]]
    new = eagle.for_each(rotate, v=eagle.vectors(rows, sample_axis=0), shift=(0.0, 0.0), in_place=False)["v"]
    assert type(new) is type(rows) and new.tolist() == turned
    assert eagle.reduce("sum", eagle.vectors(rows, sample_axis=0)).tolist() == [4, 6]
    if any_xp.library != "jax":
        eagle.for_each(rotate, v=eagle.vectors(rows, sample_axis=0), shift=(0.0, 0.0))
        eagle.for_each(axpy, y=rows[:, 0], x=rows[:, 1], a=10.0)
        assert rows.tolist() == [[10, 1], [-2, 0], [26, 3]]
        with pytest.raises(eagle.ColumnError, match="overlap"):
            eagle.for_each(axpy, y=rows[1:, 0], x=rows[:2, 0], a=1.0)


def test_only_views_that_share_a_number_overlap(xp: Any) -> None:
    cuts = [
        slice(start, start + 3 * step if step > 0 else start - 3, step) for start in (3, 4, 6) for step in (1, 2, 3, -1)
    ]
    for a, b in itertools.product(cuts, cuts):
        expected, both = np.arange(16.0), xp.put(np.arange(16.0))
        if set(expected[a]) & set(expected[b]):
            with pytest.raises(eagle.ColumnError, match="overlap in memory, and the kernel writes 'y'"):
                eagle.for_each(axpy, y=both[a], x=both[b], a=1.0)
        else:
            eagle.for_each(axpy, y=both[a], x=both[b], a=1.0)
            expected[a] += expected[b]
        assert both.tolist() == expected.tolist()


def test_samples_that_share_memory_are_not_written() -> None:
    with pytest.raises(eagle.ColumnError, match="'y' has samples that share memory"):
        eagle.for_each(axpy, y=np.lib.stride_tricks.as_strided(np.ones(1), (4,), (0,)), x=X, a=1.0)


def test_a_view_has_its_results_when_the_call_raises(xp: Any) -> None:
    both = xp.put([[4.0, 0.5], [4.0, 1.0]])
    with pytest.raises(eagle.StepLimitError):
        eagle.run_until_done(halve, x=both[:, 0], factor=both[:, 1])
    assert both.tolist() == [[1, 0.5], [4, 1]]


def test_more_rows_than_columns_need_a_sample_axis() -> None:
    @eagle.kernel
    def total(s: Any) -> None:
        s.v += s.w

    def add(v: Any, w: Any, **options: Any) -> Any:
        return eagle.for_each(total, v=v, w=w, in_place=False, **options)["v"].tolist()

    v = np.zeros((3, 2))
    assert add(np.zeros((3, 4)), 1.0) == [[1] * 4] * 3  # so that the next call's types are known
    refused: list[Callable[[], object]] = [
        lambda: add(v, 1.0),
        lambda: add(v, v),
        lambda: add(v, np.ones(3)),
        lambda: eagle.for_each(total, v=v, w=1.0),
        lambda: eagle.for_each(rotate, {"v": v, "shift": (0.0, 0.0)}),
        lambda: eagle.reduce("sum", v),
        lambda: eagle.solve_ode(decay, (0, 1), v, k=1.0),
        lambda: eagle.solve_ode(lambda t, y, k: -k[0] * y, (0, 1), 1.0, k=v),
    ]
    for call in refused:
        with pytest.raises(eagle.ColumnError, match=r"eagle\.vectors\(\w+, sample_axis=0\)"):
            call()
    assert add(v, np.array([1.0, 2.0])) == [[1, 2]] * 3
    assert add(v, 1.0, only=eagle.compact(np.array([False, True]))) == [[0, 1]] * 3
    assert add(eagle.vectors(v, sample_axis=1), 1.0) == [[1, 1]] * 3
    assert add(eagle.vectors(v, sample_axis=0), np.arange(3.0)) == [[0, 0], [1, 1], [2, 2]]


def test_the_rows_of_a_frame_are_its_samples() -> None:
    frame = pd.DataFrame({"a": [1.0, 2.0], "b": [3, 4], "c": [5.0, 6.0]})
    assert eagle.reduce("sum", frame).tolist() == [3, 7, 11]
    assert eagle.solve_ode(decay, (0, 1), frame, k=1.0).y == pytest.approx(frame.to_numpy().T / np.e, rel=1e-5)


@pytest.mark.parametrize(
    ("array", "axis", "words"), [(X, 0, "2-D"), ([[1.0]], 0, "list"), (np.eye(2), 2, "0 for rows")]
)
def test_vectors_are_two_dimensional(array: Any, axis: int, words: str) -> None:
    with pytest.raises(eagle.ColumnError, match=words):
        eagle.reduce("sum", eagle.vectors(array, sample_axis=axis))


def test_a_replay_sees_and_writes_views(xp: Any) -> None:
    both, flags, pipeline = xp.put([[3.0, 0.0], [1.0, 0.0]]), xp.put(np.ones(4, bool)), eagle.Pipeline()
    with pipeline.do_while() as loop:
        pipeline.for_each(count_down, only=pipeline.compact(flags[::2]), x=both[:, 0], alive=flags[::2])
        pipeline.for_each(axpy, y=both[:, 1], x=both[:, 0], a=1.0)
        loop.condition = pipeline.reduce("any", flags[::2])
    pipeline.replay()
    assert both.tolist() == [[0, 3], [0, 0]]
    both[1, 0], flags[2] = 5.0, True
    pipeline.replay()
    assert both.tolist() == [[0, 3], [0, 10]] and flags.tolist() == [False, True] * 2
    with pytest.raises(eagle.ColumnError, match="'array' overlaps 'x' of an earlier call"):
        pipeline.reduce("sum", both)


def test_a_replay_follows_values_that_move() -> None:
    frame, series, y = pd.DataFrame({"x": X}), pd.Series([1, 1, 1, 1], dtype="category"), np.zeros(4)
    pipeline = eagle.Pipeline()
    pipeline.for_each(axpy, frame, y=y, a=series)

    def replayed() -> list[float]:
        y[:] = 0
        pipeline.replay()
        return list(y)

    assert replayed() == list(X)
    frame.loc[0, "x"] = 9.0
    assert replayed() == [9, 1, 2, 4]
    frame["x"] = 3.0
    series[1] = np.nan
    with pytest.raises(eagle.ColumnError, match="missing"):
        replayed()
    series[1] = 1
    assert replayed() == [3] * 4
