"""reduce and compact, against NumPy."""

from typing import Any

import numpy as np
import pytest
from kernels import axpy, halve

import eagle

OPERATORS = ["sum", "min", "max", "argmin", "argmax", "all", "any", "mean", "var"]


@pytest.mark.parametrize("op", OPERATORS)
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int64", "float32", "float64"])
def test_reductions_agree_with_numpy_and_between_devices(xp: Any, dtype: str, op: Any) -> None:
    for n in (1, 1025, 70_001):
        values = (np.random.default_rng(n).uniform(-3, 100, n).astype(np.int64) / 1.1).astype(
            np.int64 if dtype[0] == "u" else dtype
        )
        values = values.astype(dtype)
        result = eagle.reduce(op, xp.put(values))
        assert result == pytest.approx(
            getattr(values.astype(np.float64), op)(), rel=1e-6 if dtype == "float32" else 1e-12
        )
        assert result.tobytes() == eagle.reduce(op, values).tobytes()


def test_a_sum_follows_the_librarys_tree(xp: Any) -> None:
    values = np.random.default_rng(1).normal(size=2**15)
    nodes = values
    while len(nodes) > 1:
        nodes = nodes[::2] + nodes[1::2]
    assert eagle.reduce("sum", xp.put(values)) == nodes[0]


def test_vectors_and_no_samples(xp: Any) -> None:
    assert eagle.reduce("var", xp.put([[1.0, 3.0], [0.0, 4.0]]), ddof=1).tolist() == [2.0, 8.0]
    empty = xp.put(np.zeros(0))
    assert [eagle.reduce(op, empty) for op in ("sum", "min", "argmax")] == [0, np.inf, -1]
    assert len(eagle.compact(empty > 0).indices) == 0
    with pytest.raises(eagle.ColumnError, match="one of sum, min"):
        eagle.reduce("product", empty)


def test_compaction_lists_the_set_flags(any_xp: Any) -> None:
    flags = np.random.default_rng(2).random(100_003) < 0.3
    active = eagle.compact(any_xp.put(flags))
    assert len(active) == flags.sum()
    np.testing.assert_array_equal(any_xp.get(active.indices), np.flatnonzero(flags))
    assert repr(active) == f"<Active: {flags.sum():,} of 100,003 samples on {any_xp.device}>"


def test_calls_cover_only_the_active_samples(xp: Any) -> None:
    x, y = xp.put([4.0, 8.0, 16.0]), xp.put([0.0, 0.0, 0.0])
    active = eagle.compact(x != 8)
    eagle.for_each(axpy, only=active, y=y, x=x, a=1.0)
    assert y.tolist() == [4.0, 0.0, 16.0]
    assert eagle.reduce("sum", x, only=active) == 20
    assert eagle.run_until_done(halve, only=active, x=x, factor=0.5).steps.tolist() == [2, 0, 4]
    assert eagle.compact(x > 100, out=active) is active and len(active) == 0
    with pytest.raises(eagle.ColumnError, match="flags of the length 3, but the columns have 2"):
        eagle.reduce("sum", x[:2], only=active)
    with pytest.raises(eagle.ColumnError, match="'flags' must have the dtype bool"):
        eagle.compact(x)
