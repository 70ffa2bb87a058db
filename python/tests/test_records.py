"""Records, stacks and indices that only the run knows. The oracle is Python itself, on one sample at a time."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest

import eagle


class Rows(list):
    """Records or a stack, in plain Python."""

    size = property(len)

    def add(self, where=True, **fields):
        if where:
            self.append(SimpleNamespace(**fields))

    push = add


def in_python(kernel, lists, **columns):
    samples = []
    for i in range(np.shape(next(iter(columns.values())))[-1]):
        s = SimpleNamespace(**{name: x[..., i].copy()[()] for name, x in columns.items()}, **{k: Rows() for k in lists})
        while kernel(s) not in (None, True):
            pass
        samples.append(s)
    return samples


@eagle.kernel
def shower(s):
    """It pops before it has pushed anything, and its fields get wider as it goes on."""
    if s.energy < 1:
        s.hits.add(energy=s.energy, depth=0, odd=s.depth % 2 == 1, at=[s.depth, -1], where=s.energy > 0.6)
        if not s.later:
            return True
        top = s.later.pop()
        s.energy, s.depth = top.energy * top.sign, top.depth
        return False
    s.depth += 1
    s.later.push(energy=-s.energy / 3, depth=s.depth, sign=np.int8(-1))
    s.energy /= 2
    if len(s.later) > 2:
        s.hits.add(at=[0, 0], odd=False, depth=s.depth / 2, energy=0)
    return False


def showers(n):
    return {"energy": np.random.default_rng(n).uniform(0, 40, n).astype(np.float32), "depth": np.zeros(n, np.int32)}


def test_fields_of_any_types_come_back_as_python_has_them(xp):
    hits = eagle.Records(capacity=3e4)
    for n in (1, 37, 700):
        expected = in_python(shower, ("hits", "later"), **showers(n))
        columns = {name: xp.put(x) for name, x in showers(n).items()}
        eagle.run_until_done(shower, hits=hits, later=eagle.Stack(8), **columns)
        assert hits.counts.tolist() == [len(s.hits) for s in expected]
        for name in hits:
            assert hits[name].values.tolist() == [getattr(row, name) for s in expected for row in s.hits]
    dtypes = {name: str(hits[name].values.dtype) for name in hits}
    assert dtypes == {"energy": "float32", "depth": "float64", "odd": "bool", "at": "int64"}
    assert hits["at"][-1].tolist() == [row.at for row in expected[-1].hits] == list(hits["at"])[-1].tolist()
    assert list(hits.to_pandas()) == ["sample", "energy", "depth", "odd", "at[0]", "at[1]"]
    assert pickle.loads(pickle.dumps(hits)).to_pandas().equals(hits.to_pandas())
    assert int(hits.count) == len(hits) == sum(len(s.hits) for s in expected)


@eagle.kernel
def digits(s):
    n = s.n
    while n > 0:
        s.out.add(n % 10)
        n //= 10


def test_a_replay_starts_afresh_and_a_field_feeds_the_next_call(xp):
    n, out, squares = xp.put([120, 0, 7]), eagle.Records(6), eagle.Records(6)
    pipeline = eagle.Pipeline()
    pipeline.for_each(digits, n=n, out=out)
    pipeline.for_each(digits, n=n, out=out)
    pipeline.for_each(eagle.kernel(lambda s: s.out.add(s.d**2, where=s.d != 1)), d=out["value"], out=squares)
    total = pipeline.reduce("sum", out["value"])
    pipeline.replay()
    assert squares["value"].values.tolist() == [0, 4, 49] and total.value == 10
    n[0] = 3
    pipeline.replay()
    assert squares["value"].values.tolist() == [9, 49] and total.value == 10 and out.offsets.tolist() == [0, 1, 1, 2]
    with pytest.raises(eagle.ColumnError, match="pipeline has recorded"):
        eagle.for_each(digits, n=n[:2], out=out)
    n[1] = 12345
    with pytest.raises(eagle.Error, match="7 rows"):
        pipeline.replay()
    with pytest.raises(eagle.Error, match="7 rows"):
        len(out)


def test_a_saved_kernel_keeps_its_fields_and_its_depth(tmp_path):
    direct, loaded = eagle.Records(999), eagle.Records(999)
    eagle.run_until_done(shower, hits=direct, later=eagle.Stack(8), **showers(9))
    shower.save(tmp_path / "shower.eagle")
    plugin = eagle.load(tmp_path / "shower.eagle")
    eagle.run_until_done(plugin, hits=loaded, **showers(9))
    assert loaded.to_pandas().equals(direct.to_pandas())
    with pytest.raises(eagle.Error, match="later.*depth of 2"):
        eagle.run_until_done(plugin, hits=loaded, later=eagle.Stack(2), **showers(9))


def two_shapes(s):
    s.out.add(a=s.n)
    s.out.add(b=s.n)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (two_shapes, "same fields"),
        (lambda s: s.out.add(s.n, s.n), "name each"),
        (lambda s: s.out.add(sample=s.n), "cannot be called"),
        (lambda s: s.out.add(s.n, where=[s.n > 0, True]), "whole row"),
        (lambda s: s.out.append(s.n), "add"),
        (lambda s: s.out[s.n], "after the call"),
    ],
)
def test_a_mistake_with_records_is_refused(function, words):
    with pytest.raises(eagle.TraceError, match=words):
        eagle.for_each(eagle.kernel(function), n=np.arange(2), out=eagle.Records(9))


@eagle.kernel
def sort(s):
    for k in range(1, s.length):
        j = k
        while j > 0 and s.row[j - 1] > s.row[j]:
            s.row[j - 1], s.row[j] = s.row[j], s.row[j - 1]
            j -= 1
    s.row[-1] += s.row[-s.length]


@pytest.mark.parametrize("size", [5, 40, 3000])
def test_a_sample_sorts_its_own_row(xp, size):
    rng = np.random.default_rng(size)
    start, length = rng.random((size, 21)), rng.integers(1, min(size, 30) + 1, 21)
    row = xp.put(start)
    eagle.for_each(sort, row=row, length=xp.put(length))
    assert xp.get(row).T.tolist() == [s.row.tolist() for s in in_python(sort, (), row=start, length=length)]
    with pytest.raises(eagle.Error, match="out of range"):
        eagle.for_each(sort, row=row, length=xp.put(length * 0 + size + 1))


WEIGHTS = np.array([[1.0, 2], [3, 4], [5, 6]])


@eagle.kernel
def choose(s):
    """Its long row is also used whole, and so cannot stay in memory."""
    counts = np.zeros((2, 3))
    counts[s.k % 2, s.k] += [0.5, 1.5, 4][s.k] * WEIGHTS[s.k][1]
    s.x = s.row[s.k + 9] / np.sum(s.row) + counts[1, s.k] + np.where(s.k < 1, s.row[s.k + 11], 0) + counts.sum()


def test_any_short_list_or_vector_takes_such_an_index(xp):
    columns = {"k": np.array([0, 1, 2, -1]), "x": np.zeros(4), "row": np.arange(48.0).reshape(12, 4)}
    columns["row"] = np.pad(columns["row"], ((0, 2), (0, 0)))
    expected = [s.x for s in in_python(choose, (), **columns)]
    on_device = {name: xp.put(x) for name, x in columns.items()}
    eagle.for_each(choose, **on_device)
    assert on_device["x"].tolist() == pytest.approx(expected, 1e-14)


def test_a_row_that_is_too_long_for_a_vector_says_so():
    with pytest.raises(eagle.TraceError, match="one at a time"):
        eagle.for_each(eagle.kernel(lambda s: setattr(s, "x", s.row.sum())), x=np.zeros(2), row=np.zeros((2000, 2)))


def test_a_history_has_each_pass_of_the_latest_replay(xp):
    x, pipeline = xp.put([8.0, 2]), eagle.Pipeline()
    with pipeline.repeat(2), pipeline.do_while(max_steps=3) as loop:
        pipeline.for_each(eagle.kernel(lambda s: setattr(s, "x", s.x / 2)), x=x)
        loop.condition = pipeline.reduce("max", x)
        roomy, tight = pipeline.history(loop.condition), pipeline.history(loop.condition, capacity=5)
    pipeline.replay()
    pipeline.replay()
    assert roomy.values.tolist() == [2.0**-k for k in range(4, 10)]
    with pytest.raises(eagle.Error, match="6 values"):
        tight.values  # noqa: B018


def test_a_refused_call_on_a_field_keeps_the_rows():
    rows = eagle.Records(8)
    eagle.for_each(eagle.kernel(lambda s: s.out.add(s.x)), x=np.arange(4.0), out=rows)
    with pytest.raises(eagle.ColumnError, match="that this call fills"):
        eagle.for_each(eagle.kernel(lambda s: s.out.add(s.x)), x=rows["value"], out=rows)
    with pytest.raises(eagle.Error, match="whole samples"):
        eagle.for_each(eagle.kernel(lambda s: s.t.add(0, s.x)), x=rows["value"], t=eagle.Tally(1))
    assert rows["value"].values.tolist() == [0, 1, 2, 3]


def test_a_choice_among_arrays_that_may_change_is_refused():
    @eagle.kernel
    def aliasing(s):
        arrays = [np.stack([s.x, s.x]), np.stack([s.x, -s.x])]
        chosen = arrays[s.i]
        arrays[0][0] = 9
        s.x = chosen[0]

    with pytest.raises(eagle.TraceError, match="would give a copy of one of these arrays"):
        eagle.for_each(aliasing, x=np.zeros(2), i=np.arange(2))
