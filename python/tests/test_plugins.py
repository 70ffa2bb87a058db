"""Kernel.save and eagle.load."""

import pickle
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from kernels import axpy

import eagle
from eagle import _compile
from eagle._trace import Traced
from eagle._trace.signature import Column

# What a traced kernel never has: a default, an output and a starting body.
SOURCE = """
#include <eagle/plugin.h>
struct Start {
    EAGLE_HD void operator()(const auto& index, auto& random, auto& x, const auto&) const {
        x = eagle::convert<double>(index) + random.uniform();
    }
};
struct Score {
    EAGLE_HD void operator()(const auto& x, const auto& scale, auto& y, auto& bins) const {
        y = scale * x;
        bins.add(eagle::convert<int>(x) / 2, 1.0);
    }
};
using namespace eagle::plugin;
EAGLE_PLUGIN(Score, input<double>("x"), parameter<double>("scale", 3.0), output<double>("y"), tally("bins", 3),
             start<Start>())
"""


@pytest.fixture(scope="session")
def saved(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("plugins") / "a $name's.eagle"
    axpy.save(path, y=np.zeros(1), x=np.zeros(1), a=1.0)
    return path


def test_a_saved_kernel_loads_and_runs(xp: Any, saved: Path) -> None:
    plugin, y = eagle.load(saved), xp.put([1.0, 2.0])
    eagle.for_each(plugin, y=y, x=xp.put([10.0, 20.0]), a=2)
    assert y.tolist() == [21, 42]
    assert plugin.kind == "once" and plugin.columns["y"] == ("state", np.float64, 0)
    assert "x: input float64" in repr(plugin)


def test_a_plugin_takes_what_it_declares_from_a_mapping(saved: Path) -> None:
    rows = np.array([[1.0, 10.0], [2.0, 20.0]])
    eagle.for_each(eagle.load(saved), {"y": rows[:, 0], "x": rows[:, 1], "name": ["a", "b"]}, a=2)
    assert rows.tolist() == [[21, 10], [42, 20]]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": np.ones(1, np.float32), "a": 1}, "'x' has the dtype float32, but the kernel takes float64"),
        ({"x": np.ones((2, 1)), "a": 1}, r"'x' has the shape \(2, n\), but the kernel takes \(n,\)"),
        ({"x": np.ones(1), "a": np.ones(1)}, "'a' is one value for all samples"),
        ({"x": np.ones(1), "a": 1, "b": 1}, "no column 'b'"),
        ({"x": np.ones(1)}, '"a" is missing'),
        ({"x": 1.0, "a": 1}, '"x" takes an array'),
    ],
)
def test_a_plugins_columns_are_checked(saved: Path, columns: dict[str, Any], message: str) -> None:
    with pytest.raises(eagle.ColumnError, match=message):
        eagle.for_each(eagle.load(saved), y=np.ones(1), **columns)


def test_a_kernel_is_saved_from_any_example_that_a_call_takes(monkeypatch: pytest.MonkeyPatch) -> None:
    def declared(**examples: Any) -> list[tuple[str, int]]:
        traces: list[Traced] = []
        monkeypatch.setattr(_compile, "save", lambda traced, path: traces.append(traced))
        axpy.save("unwritten.eagle", **examples)
        columns = {column.name: (column.dtype.name, column.components) for column in traces[0].columns}
        return [columns[name] for name in examples]

    rows, numbers = np.zeros((5, 3)), ("float64", 0)
    assert declared(y=rows[:, 0], x=pd.Series([1], dtype="int32"), a=np.ones(2, ">f4")) == [
        numbers,
        ("int32", 0),
        ("float32", 0),
    ]
    for vectors in (eagle.vectors(rows), pd.DataFrame(rows), rows.T, np.zeros((3, 1))):
        assert declared(y=vectors, x=eagle.grid(x=[1.0])["x"], a=1.0) == [("float64", 3), numbers, numbers]
    with pytest.raises(eagle.ColumnError, match="sample_axis=0"):
        declared(y=rows, x=1.0, a=1.0)


def test_mistakes_with_plugins_are_named(saved: Path, tmp_path: Path) -> None:
    with pytest.raises(eagle.ColumnError, match="is for for_each"):
        eagle.run_until_done(eagle.load(saved))
    with pytest.raises(eagle.Error, match="has not run yet"):
        eagle.kernel(axpy.__wrapped__).save(tmp_path / "unknown.eagle")
    with pytest.raises(eagle.Error, match="missing.eagle"):
        eagle.load(tmp_path / "missing.eagle")


@pytest.fixture(scope="session")
def written_in_cpp(tmp_path_factory: pytest.TempPathFactory) -> eagle.Plugin:
    path = tmp_path_factory.mktemp("plugins") / "score.eagle"
    with pytest.MonkeyPatch.context() as patch:
        if not Path("/dev/nvidiactl").exists():  # which also tries a save without NVRTC
            patch.setattr("eagle._nvrtc.find", lambda: None)
        _compile.save(Traced(SOURCE, "once", (Column("x", "state", np.dtype(float), 0),)), path)
    return eagle.load(path)


def test_a_plugin_starts_its_samples_and_fills_its_tally(xp: Any, written_in_cpp: eagle.Plugin) -> None:
    x, y, bins = xp.put(np.zeros(8))[::2], xp.put(np.zeros(4)), written_in_cpp.tally("bins")
    written_in_cpp.start(eagle.Random(1), {"x": x, "name": "unused"}, first_sample=1)
    eagle.for_each(written_in_cpp, x=x, y=y, bins=bins)
    assert np.floor(xp.get(x)).tolist() == [1, 2, 3, 4]
    assert y.tolist() == (3 * x).tolist()
    assert bins.result().total.tolist() == [1, 2, 1]


def test_the_package_has_one_version_and_its_types(saved: Path) -> None:
    assert eagle.__version__ == metadata.version("eagle-ensemble")
    assert eagle.__version__ in (saved / "manifest.json").read_text()
    assert all(resources.files(eagle).joinpath(name).is_file() for name in ("py.typed", "_core.pyi"))


def test_pickles_hold_only_public_names(saved: Path) -> None:
    for value in (eagle.load(saved), eagle.Status.DONE, eagle.Tally(2).result(), eagle.TraceError("no")):
        stored = pickle.dumps(value)
        assert b"eagle._" not in stored
        assert type(pickle.loads(stored)) is type(value)
