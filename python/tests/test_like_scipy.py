"""solve_ode beside SciPy's solve_ivp: what is alike, and the differences that docs/coming-from.md lists."""

import math
from typing import Any

import numpy as np
import pytest

import eagle

solve_ivp = pytest.importorskip("scipy.integrate").solve_ivp


def circle(t: Any, y: Any) -> Any:
    return [-y[1], y[0]]


def both(t_span: tuple[float, float], y0: Any = (1.0, 0.0), **options: Any) -> tuple[Any, Any]:
    """Our solution, and SciPy's at the same tolerances."""
    ours = eagle.solve_ode(circle, t_span, list(y0), **options)
    return ours, solve_ivp(circle, t_span, list(y0), rtol=1e-6, atol=1e-9, **options)


def test_the_default_tolerances_and_rk45_are_as_listed() -> None:
    plain = eagle.solve_ode(circle, (0, 30), [1, 0])
    spelled = eagle.solve_ode(circle, (0, 30), [1, 0], "RK45", rtol=1e-6, atol=1e-9)
    assert np.array_equal(plain.y, spelled.y)


@pytest.mark.parametrize("end", [3.0, -3.0, 0.0])
def test_without_t_eval_there_is_only_the_end(end: float) -> None:
    ours, theirs = both((0, end))
    assert ours.success and ours.t == theirs.t[-1]
    assert ours.y == pytest.approx(theirs.y[:, -1], abs=1e-5)


@pytest.mark.parametrize("sign", [1, -1])
def test_events_are_alike_in_both_directions_but_for_what_never_happened(sign: int) -> None:
    def second_crossing(t: Any, y: Any) -> Any:
        return y[0]

    def never(t: Any, y: Any) -> Any:
        return y[1] - 2

    vars(second_crossing)["terminal"] = 2
    times = sign * np.array([1.0, 4.0, 6.0])
    ours, theirs = both((0, sign * 7), t_eval=times, events=[second_crossing, never])
    assert ours.t_events[0] == pytest.approx(theirs.t_events[0], abs=1e-5)
    assert ours.y_events[0] == pytest.approx(theirs.y_events[0], abs=1e-5)
    assert ours.y[:, :2] == pytest.approx(theirs.y, abs=1e-5)

    assert np.array_equal(ours.t, times) and np.isnan(ours.y[:, 2]).all()
    assert (ours.y_events[1].shape, theirs.y_events[1].shape) == ((0, 2), (0,))


def test_the_first_step_is_taken_as_given_or_shortened() -> None:
    assert eagle.solve_ode(circle, (2, 1), [1, 0], first_step=1 / 64, max_steps=1).t_final == 2 - 1 / 64
    assert eagle.solve_ode(circle, (0, 1), [1, 0], first_step=9).y == pytest.approx([math.cos(1), math.sin(1)])
    with pytest.raises(ValueError, match="first_step"):
        solve_ivp(circle, (0, 1), [1, 0], first_step=9)


@pytest.mark.parametrize("start", [math.nan, math.inf])
def test_a_start_that_is_not_finite_is_a_status(start: float) -> None:
    assert eagle.solve_ode(circle, (0, 1), [start, 0]).status[0] == eagle.Status.NON_FINITE
    with pytest.raises(ValueError, match="finite"):
        solve_ivp(circle, (0, 1), [start, 0])


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        ({"y0": [1j, 0]}, "real numbers"),
        ({"y0": [], "fun": lambda t, y: y}, "y0 is an array"),
        ({"rtol": [1e-3, 1e-4]}, "rtol must be a number"),
        ({"method": "RK23"}, "Use Tsit5"),
        ({"method": "BDF"}, "Use Rodas"),
        ({"method": "LSODA"}, "Use Rodas"),
        ({"method": "Radau", "jac": [[0, -1], [1, 0]]}, "Rodas"),
        ({"vectorized": True}, "no vectorized"),
    ],
)
def test_what_only_scipy_takes_is_refused(changed: dict[str, Any], words: str) -> None:
    problem = {"fun": circle, "t_span": (0, 1), "y0": [1, 0]} | changed
    assert solve_ivp(**problem).success
    with pytest.raises(eagle.ColumnError, match=words):
        eagle.solve_ode(**problem)


def test_a_negative_max_step_is_a_value_error() -> None:
    with pytest.raises(ValueError, match="max_step is -1"):
        eagle.solve_ode(circle, (0, 1), [1, 0], max_step=-1)
