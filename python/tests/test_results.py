"""Results as DataFrames and as pictures."""

import pickle
import sys
from typing import Any

import numpy as np
import pytest
from kernels import halve, rotate

import eagle
from eagle import grid

RATES = np.array([0.5, 1.0, 2.0])
TIMES = np.array([0.0, 0.5, 1.0, 2.0])


def decay(t: Any, y: Any, k: Any) -> Any:
    return -k * y


def tally_result() -> eagle.TallyResult:
    return eagle.TallyResult(np.arange(6.0), np.full(6, 0.25))


@pytest.fixture
def pandas() -> Any:
    return pytest.importorskip("pandas")


@pytest.fixture
def ax() -> Any:
    return pytest.importorskip("matplotlib.figure").Figure().subplots()


def test_an_outcome_has_a_row_for_each_sample(any_xp: Any, pandas: Any) -> None:
    outcome = eagle.run_until_done(halve, max_steps=3, in_place=False, x=any_xp.put([4.0, 32.0]), factor=0.5)
    frame = outcome.to_pandas(over=grid(x=[4.0, 32.0]))
    expected = {"grid.x": [4, 32], "steps": [2, 3], "status": ["done", "step_limit"], "x": [1, 4]}
    assert frame.to_dict("list") == expected and frame.index.name == "sample"
    frame.loc[0, "x"] = 9.0
    assert any_xp.get(outcome.columns["x"])[0] == 1


def test_no_column_hides_another(pandas: Any) -> None:
    @eagle.kernel
    def end(s: Any) -> Any:
        s.steps = 7.0
        rotate(s)
        return eagle.Status.user(3)

    outcome = eagle.run_until_done(end, in_place=False, steps=np.zeros(3), v=np.ones((2, 3)), shift=(0.0, 0.0))
    assert dict(outcome.to_pandas().loc[2]) == {
        "steps": 1,
        "status": "user_3",
        "columns.steps": 7,
        "v[0]": -1,
        "v[1]": 1,
    }


@pytest.mark.parametrize("sample_axis", [0, 1])
def test_a_vector_has_a_column_for_each_component(xp: Any, pandas: Any, sample_axis: int) -> None:
    points = np.array([[1.0, 2.0], [3.0, 4.0]])
    v = eagle.vectors(xp.put(points.T if sample_axis else points), sample_axis)
    columns = eagle.for_each(rotate, v=v, shift=(0.0, 0.0), in_place=False)
    for each in (columns, pickle.loads(pickle.dumps(columns))):
        assert each.to_pandas().to_dict("list") == {"v[0]": [-2, -4], "v[1]": [1, 3]}


def test_a_solution_has_a_row_for_each_sample_and_time(any_xp: Any, pandas: Any) -> None:
    solution = eagle.solve_ode(decay, (0, 3), [1.0, 3.0], t_eval=TIMES, k=any_xp.put(RATES))
    frame = solution.to_pandas(over=grid(k=RATES))
    assert list(frame["sample"]) == [0] * 4 + [1] * 4 + [2] * 4 and list(frame.t) == [*TIMES] * 3
    assert frame["y[1]"].to_numpy() == pytest.approx(3 * np.exp(-frame.k * frame.t), 1e-4)
    assert (frame.status == "done").all() and (frame.t_final == 3).all()


def test_a_failed_sample_and_a_lone_one(pandas: Any) -> None:
    frame = eagle.solve_ode(decay, (0, 1), [1.0, 3.0], k=np.array([1.0, np.nan, 0.0])).to_pandas()
    assert list(frame["y[0]"]) == pytest.approx([np.exp(-1), np.nan, 1], 1e-5, nan_ok=True)
    assert list(frame.status) == ["done", "non_finite", "done"]
    lone = eagle.solve_ode(decay, (2, 0), [1.0, 3.0], t_eval=TIMES[::-1], k=1.0).to_pandas()
    assert list(lone["y[0]"]) == pytest.approx(np.exp(2 - TIMES[::-1]), 1e-4)


def test_a_tally_result_is_still_a_pair(pandas: Any) -> None:
    total, _ = result = tally_result()
    assert result.to_pandas().to_dict("list") == {"total": list(total), "standard_error": [0.25] * 6}
    assert repr(result) == "<TallyResult of 6 bins: 0 ± 0.25, 1 ± 0.25, 2 ± 0.25, 3 ± 0.25, ...>"


def test_few_trajectories_are_lines(xp: Any, ax: Any) -> None:
    eagle.solve_ode(decay, (0, 2), [1.0, 3.0], t_eval=TIMES, k=xp.put(RATES)).plot("y[1]", ax=ax)
    drawn = np.array([line.get_ydata() for line in ax.lines])
    assert drawn == pytest.approx(3 * np.exp(-np.outer(RATES, TIMES)), 1e-4) and ax.get_ylabel() == "y[1]"


def test_many_are_a_median_and_a_band(xp: Any, ax: Any) -> None:
    rates = np.append(np.linspace(0, 1, 101), np.nan)
    eagle.solve_ode(decay, (0, 2), [1.0, 3.0], t_eval=TIMES[1:], k=xp.put(rates)).plot("y[0]", ax=ax)
    assert ax.lines[0].get_ydata() == pytest.approx(np.exp(-0.5 * TIMES[1:]), 1e-4)
    t, y = ax.collections[0].get_paths()[0].vertices.T
    assert np.unique(y[t == 2]) == pytest.approx(np.exp([-1.9, -0.1]), 1e-4)


def test_a_map_has_the_first_axis_across_in_rising_order(xp: Any, ax: Any) -> None:
    rates, starts = np.array([1.0, 0.01, 0.1]), np.array([1.0, 2.0])
    swept = grid(**{r"$\k$": rates, "fixed": [1], "start": starts})
    solution = eagle.solve_ode(decay, (0, 2), xp.put([swept["start"]] * 2), t_eval=[0.5, 1.0], k=swept[r"$\k$"])
    solution.plot(over=swept, ax=ax)
    mesh = ax.collections[0]
    assert mesh.get_array().data == pytest.approx(np.outer(starts, np.exp(-np.sort(rates))), 1e-4)
    assert mesh.get_coordinates()[0, :, 0].data == pytest.approx(10 ** np.array([-2.5, -1.5, -0.5, 0.5]))
    assert (ax.get_xscale(), ax.get_yscale(), ax.get_ylabel(), ax.get_title()) == ("log", "linear", "start", "t = 1")
    ax.figure.draw_without_rendering()  # as TeX, the first name would be an error


def test_a_histogram_counts_every_sample_by_its_status(xp: Any, ax: Any) -> None:
    eagle.run_until_done(halve, max_steps=3, x=xp.put([2.0, 8.0, 8.0, 99.0]), factor=0.5).plot(ax=ax)
    assert [list(bars.datavalues) for bars in ax.containers] == [[1, 0, 2], [0, 0, 1]]
    assert [text.get_text() for text in ax.get_legend().texts] == ["done", "step_limit"]


def test_a_tally_has_its_error_bars(ax: Any) -> None:
    tally_result().plot(ax=ax)
    assert np.array(ax.collections[0].get_segments())[4].tolist() == [[4, 3.75], [4, 4.25]]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"column": "totl"}, "no column 'totl'. The result has total, standard_error"),
        ({"column": grid(a=range(6))}, "A grid is over="),
        ({"over": np.arange(6)}, "pass the eagle.grid"),
        ({"over": grid(a=range(2), b=range(2))}, "2 by 2 points, but the result has 6 rows"),
    ],
)
def test_a_plot_is_refused_with_its_cause(arguments: dict[str, Any], words: str) -> None:
    with pytest.raises(eagle.ColumnError, match=words):
        tally_result().plot(**arguments)


@pytest.mark.parametrize(
    ("package", "method", "extra"), [("pandas", "to_pandas", "pandas"), ("matplotlib", "plot", "plot")]
)
def test_a_missing_extra_is_named(monkeypatch: pytest.MonkeyPatch, package: str, method: str, extra: str) -> None:
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ImportError, match=rf"{method} needs {package}.*eagle-ensemble\[{extra}\]"):
        getattr(tally_result(), method)()


@pytest.mark.parametrize("axes", [{"a": [1, 2, 3, np.inf]}, {"a": [1, np.nan], "b": [1, 2]}])
def test_an_axis_that_is_not_finite_is_not_drawn(axes: dict[str, Any]) -> None:
    with pytest.raises(eagle.ColumnError, match="the axis a has values that are not finite"):
        eagle.Tally(4).result().plot(over=eagle.grid(**axes))


def test_results_keep_the_index_of_their_columns(pandas: Any) -> None:
    frame = pandas.DataFrame({"x": [8.0, 2.0, 4.0], "k": RATES}, index=[2, 0, 1])
    outcome = eagle.run_until_done(halve, frame, factor=0.5, in_place=False)
    pipeline = eagle.Pipeline()
    recorded = pipeline.run_until_done(halve, x=np.array(frame.x), factor=frame.k * 0 + 0.5)
    pipeline.replay()
    in_place = eagle.run_until_done(halve, x=np.array(frame.x), factor=frame.k * 0 + 0.5)
    for each in (outcome, pickle.loads(pickle.dumps(outcome)), recorded, in_place):
        assert list(frame.join(each.to_pandas()["steps"]).steps) == [3, 1, 2]
    assert list(eagle.for_each(halve, frame, factor=0.5, in_place=False).to_pandas().index) == [2, 0, 1]

    solution = pickle.loads(pickle.dumps(eagle.solve_ode(decay, (0, 1), 1.0, k=frame.k)))
    assert list(frame.join(solution.to_pandas()).y) == pytest.approx(np.exp(-RATES), 1e-5)
    long = eagle.solve_ode(decay, (0, 2), 1.0, t_eval=TIMES, k=frame.k).to_pandas().join(frame, on="sample")
    assert list(long.y) == pytest.approx(list(np.exp(-long.k * long.t)), 1e-5)


def test_a_tally_shows_its_edges(pandas: Any, ax: Any) -> None:
    line = pickle.loads(pickle.dumps(eagle.Tally(edges=[1, 10, 100, 1000]).result()))
    assert list(line.to_pandas().low) == [1, 10, 100] and list(line.to_pandas().high) == [10, 100, 1000]
    assert line.plot(ax=ax).lines[0].get_xdata() == pytest.approx(10 ** np.array([0.5, 1.5, 2.5]))
    assert ax.get_xscale() == "log"

    sheet = eagle.Tally(edges=([0, 1, 4], [5, 6, 7, 9])).result()
    assert list(sheet.to_pandas()["high[1]"]) == [6, 7, 9] * 2
    corners = sheet.plot(ax=ax.figure.add_subplot()).collections[0].get_coordinates()
    assert list(corners[0, :, 0]) == [0, 1, 4] and list(corners[:, 0, 1]) == [5, 6, 7, 9]
