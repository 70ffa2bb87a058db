"""Every keyword has an effect, whole numbers among them never wrap, and an array's library hears of a write."""

import itertools
import operator
from typing import Any

import numpy as np
import pytest
from kernels import axpy, halve

import eagle


@pytest.mark.parametrize(
    ("name", "cure"),
    [
        ("max_iter", "option max_steps"),
        ("maxstep", "option max_steps"),
        ("where", "option only"),
        ("copy", "option in_place"),
        ("factors", "column factor"),
        ("seed", r"eagle\.Random"),
        ("mass", "Leave it out"),
    ],
)
def test_a_keyword_that_nothing_reads_is_refused(name: str, cure: str, tmp_path: Any) -> None:
    x = np.full(1, 8.0)
    columns: dict[str, Any] = {"x": x, "factor": 0.5, name: np.ones(1, bool)}
    for call in (eagle.run_until_done, eagle.Pipeline().run_until_done, lambda k, **c: k.save(tmp_path / "k", **c)):
        with pytest.raises(eagle.ColumnError, match=f"reads no column '{name}'.*{cure}"):
            call(halve, **columns)
    assert x[0] == 8


def test_an_option_of_another_call_is_refused() -> None:
    columns: dict[str, Any] = {"x": np.ones(1), "y": np.ones(1), "a": 1.0}
    with pytest.raises(eagle.ColumnError, match="max_steps is for run_until_done"):
        eagle.for_each(axpy, max_steps=3, **columns)
    with pytest.raises(eagle.ColumnError, match="outside a pipeline"):
        eagle.Pipeline().for_each(axpy, in_place=False, **columns)


def test_one_array_may_only_count_the_samples() -> None:
    @eagle.kernel
    def count(s: Any) -> None:
        s.bins.add(0)

    bins = eagle.Tally(1)
    with pytest.raises(eagle.ColumnError, match="'where'"):
        eagle.for_each(count, bins=bins, where=np.zeros(7, bool))
    eagle.for_each(count, bins=bins, samples=np.zeros(7))
    assert bins.result().total == pytest.approx(7)


def test_whole_numbers_are_exact_or_an_error(xp: Any) -> None:
    functions = [
        *(operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod, operator.rshift, operator.xor),
        lambda a, b: a << (b % 70),
        lambda a, b: abs(a) // 3,
        lambda a, b: a**3 % 7,
        lambda a, b: (-a > b) + 0,
    ]

    @eagle.kernel
    def work(s: Any) -> None:
        results = [function(s.a, s.b) for function in functions]
        s.wide = np.select([s.which == k for k in range(len(functions))], results)
        s.narrow = np.where(s.which == -1, s.narrow + s.a * s.b, s.narrow)

    values = [0, 1, -1, 63, 100_000, -(2**31), 2**32, 3_037_000_500, 2**63 - 1, -(2**63)]
    for a, b, which in itertools.product(values, values, range(-1, len(functions))):
        columns = {"a": a, "b": b, "which": which, "wide": xp.put([0]), "narrow": xp.put([0], np.int32)}
        try:
            exact = functions[which](a, b) if which >= 0 else a * b
            steps = {8: abs(a), 9: a**3, 10: -a}
            np.array([exact, steps.get(which, 0)], np.int64 if which >= 0 else np.int32)
        except (ArithmeticError, ValueError):
            with pytest.raises(eagle.Error, match="Python integer"):
                eagle.for_each(work, **columns)
        else:
            eagle.for_each(work, **columns)
            assert columns["wide" if which >= 0 else "narrow"].tolist() == [exact], (a, b, which)


def test_a_saved_plugin_keeps_its_checks_and_has_the_latest_constants(tmp_path: Any) -> None:
    offset = 1

    @eagle.kernel
    def add(s: Any) -> None:
        s.x = s.x + s.a * s.a + offset

    x = np.zeros(1, np.int32)
    eagle.Pipeline().for_each(add, x=x, a=3)
    offset = 2
    add.save(tmp_path / "add.eagle")
    plugin = eagle.load(tmp_path / "add.eagle")
    eagle.for_each(plugin, x=x, a=3)
    assert x[0] == 11 and set(plugin.columns) == {"x", "a"}
    with pytest.raises(eagle.Error, match="does not fit int32"):
        eagle.for_each(plugin, x=x, a=100_000)
    with pytest.raises(eagle.ColumnError, match="'where'.*option only"):
        eagle.for_each(plugin, x=x, a=3, where=True)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_pytorch_hears_of_each_write(device: str) -> None:
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    x, y = (torch.ones(3, dtype=torch.float64, device=device) for _ in range(2))
    pipeline = eagle.Pipeline()
    pipeline.for_each(axpy, y=y.detach(), x=x, a=1.0)
    eagle.for_each(axpy, y=y, x=x, a=1.0, in_place=False)
    assert y._version == 0
    for write in (
        lambda: eagle.for_each(axpy, y=y[1:], x=x[1:], a=1.0),
        lambda: eagle.run_until_done(halve, x=y, factor=0.5),
        pipeline.replay,
        pipeline.replay,
    ):
        loss = (torch.ones_like(y, requires_grad=True) * y).sum()
        write()
        with pytest.raises(RuntimeError, match="inplace"):
            loss.backward()
    assert x._version == 0
    with torch.inference_mode():
        unversioned = torch.ones_like(x)
    eagle.for_each(axpy, y=unversioned, x=x, a=1.0)
    assert unversioned.tolist() == [2] * 3
