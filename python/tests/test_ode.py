"""solve_ode against closed forms and published values. Each system is compiled once, and serves several tests."""

import math
import pickle
from typing import Any

import numpy as np
import pytest
from kernels import decay

import eagle
from eagle import Status, solve_ode


def spring(t: Any, y: Any, omega: Any) -> Any:
    x, v = y
    return [v, -(omega**2) * x]


OMEGA = np.linspace(0.5, 3, 11)


def test_an_array_as_long_as_y0_is_examined_once(monkeypatch: pytest.MonkeyPatch) -> None:
    def solve() -> Any:
        return solve_ode(spring, (0, 1), [1, 0], args=(np.array([1.0, 2.0]),)).y[0]

    solve()
    monkeypatch.delattr("eagle._ode.refuse_ambiguity")
    assert solve() == pytest.approx(np.cos([1, 2]), abs=1e-5)


def test_output_times_in_every_library(any_xp: Any) -> None:
    start = np.stack([np.ones(11), np.zeros(11)])
    y0, times = any_xp.put(start), np.array([0, 1, 2.5])
    for sign in (1, -1):
        solution = solve_ode(spring, (0, sign * 3), y0, t_eval=sign * times, args=(any_xp.put(OMEGA),), rtol=1e-9)
        assert any_xp.get(solution.y)[0] == pytest.approx(np.cos(np.outer(OMEGA, times)), abs=1e-7)
        assert any_xp.get(solution.y_final)[1] == pytest.approx(-sign * OMEGA * np.sin(3 * OMEGA), abs=1e-7)
    assert type(solution.y) is type(solution.t_final) is type(y0)
    assert solution.success and solution.t.tolist() == [0, -1, -2.5]
    assert np.array_equal(any_xp.get(y0), start)
    assert np.array_equal(any_xp.get(solution.accepted) + any_xp.get(solution.rejected), any_xp.get(solution.steps))
    assert "11 samples" in repr(solution) and "Tsitouras54" in repr(solution) and solution.message == "11 DONE"


def test_a_span_for_each_sample_and_one_start_for_all(any_xp: Any) -> None:
    ends = np.linspace(0, 2, 11)
    solution = solve_ode(spring, (0, any_xp.put(ends)), [1, 0], "RK45", [0.5, 1.5], args=(any_xp.put(OMEGA),))
    assert np.array_equal(any_xp.get(solution.t_final), ends)
    expected = np.where(ends[:, None] >= [0.5, 1.5], np.cos(np.outer(OMEGA, [0.5, 1.5])), np.nan)
    assert any_xp.get(solution.y)[0] == pytest.approx(expected, abs=1e-5, nan_ok=True)
    assert np.array_equal(any_xp.get(solution.valid), np.isfinite(expected).sum(axis=1))


def test_one_span_and_no_output_times_change_no_bit(any_xp: Any) -> None:
    """Such a solve has code of its own."""
    spans = (0.5, -3), (any_xp.put(np.full(11, 0.5)), -3)
    plain, general = (solve_ode(spring, span, [1, 0], args=(any_xp.put(OMEGA),)) for span in spans)
    for name in ("y", "t", "accepted", "rejected", "valid"):
        assert np.array_equal(any_xp.get(getattr(plain, name)), any_xp.get(getattr(general, name)))
    assert any_xp.get(plain.y)[0] == pytest.approx(np.cos(3.5 * OMEGA), abs=1e-4)
    assert any_xp.get(plain.valid).tolist() == pickle.loads(pickle.dumps(plain)).valid.tolist() == [0] * 11


def test_a_failed_sample_spoils_no_other(xp: Any) -> None:
    solution = solve_ode(spring, (0, 1), [xp.put([1, np.nan, 1]), 0], args=(xp.put([1, 1, 1e6]),), max_steps=100)
    assert xp.get(solution.status).tolist() == [Status.DONE, Status.NON_FINITE, Status.STEP_LIMIT]
    assert not solution.success
    assert xp.get(solution.y)[0] == pytest.approx([math.cos(1), np.nan, np.nan], abs=1e-6, nan_ok=True)
    assert xp.get(solution.y_final)[0, 2] == pytest.approx(math.cos(1e6 * xp.get(solution.t_final)[2]), abs=1e-4)
    assert solution.message.startswith("1 DONE, 1 STEP_LIMIT, 1 NON_FINITE") and "Rodas4" in solution.message


def test_a_failure_is_nan_in_every_library(any_xp: Any) -> None:
    solution = solve_ode(spring, (0, 1), [1, 0], args=(any_xp.put([1, 1e9]),))
    assert any_xp.get(solution.status).tolist() == [Status.DONE, Status.STEP_LIMIT]
    assert np.isnan(any_xp.get(solution.y)).tolist() == [[False, True]] * 2
    assert type(solution.y) is type(solution.y_final)


def test_an_array_as_long_as_the_state_is_refused_only_if_it_could_be_either() -> None:
    rates = np.array([1.0, 2.0])
    with pytest.raises(eagle.ColumnError, match=r"pass tuple\(k\)"):
        solve_ode(decay, (0, 1), [1, 1], k=rates)
    with pytest.raises(eagle.ColumnError, match=r"args\[0\].*capture it"):
        solve_ode(lambda t, y, a: a @ y - y, (0, 1), [1, 1], args=(np.eye(2),))
    with pytest.raises(eagle.ColumnError, match=r"pass tuple\(args\[1\]\)"):
        solve_ode(lambda t, y, w, k: spring(t, y, w) - k * y, (0, 1), [1, 1], args=(rates, rates))

    assert solve_ode(decay, (0, 1), [1, 1], k=tuple(rates)).y == pytest.approx(np.exp(-rates), rel=1e-5)
    assert solve_ode(spring, (0, 1), [1, 0], args=(rates,)).y[0] == pytest.approx(np.cos(rates), abs=1e-5)


def test_a_long_list_of_components(xp: Any) -> None:
    solution = solve_ode(lambda t, y, k: -k * y, (0, 1), list(range(70)), k=xp.put([1, 2]))
    assert xp.get(solution.y) == pytest.approx(np.outer(range(70), np.exp([-1, -2])), rel=1e-5)


def test_doses_in_single_precision_at_a_unix_date(xp: Any) -> None:
    def dose(t: Any, y: Any, on: Any) -> Any:
        return np.where((t > on) & (t < on + 1), 1.0, 0.0)

    def half(t: Any, y: Any, on: Any) -> Any:
        return y - 0.5

    start = 1.7e9 + np.linspace(0, 7, 20)
    on = start + np.linspace(5, 85, 20)
    call = {"fun": dose, "y0": xp.put(np.zeros(20), np.float32), "on": xp.put(on)}
    assert xp.get(solve_ode(t_span=(xp.put(start), xp.put(start + 100)), **call).y) == pytest.approx(1, abs=2e-3)
    vars(half).update(terminal=True)
    stopped = solve_ode(t_span=(1.7e9, np.inf), events=half, **call)
    assert xp.get(stopped.t_final) - on == pytest.approx(0.5, abs=2e-3)


def test_only_a_system_that_reads_the_time_takes_a_hundred_steps() -> None:
    assert solve_ode(spring, (0, 1), [1, 0], args=(OMEGA,)).steps.max() < 30
    assert solve_ode(lambda t, y: t, (0, 1), 0.0).steps >= 100
    assert solve_ode(lambda t, y: t, (0, 1), 0.0, max_step=np.inf).steps < 30


def test_a_bouncing_ball(xp: Any) -> None:
    def flight(t: Any, y: Any, restitution: Any, bounces: Any) -> Any:
        slope = np.zeros_like(y)
        slope[:2] = y[1], -9.81
        return slope

    def floor(t: Any, y: Any, **_: Any) -> Any:
        return y[0]

    def bounce(t: Any, y: Any, restitution: Any, bounces: Any) -> None:
        y[1] *= -restitution
        y[2] += 1

    def ceiling(t: Any, y: Any, **_: Any) -> Any:
        return y[0] - 1.1

    vars(floor).update(direction=-1, reset=bounce)
    vars(ceiling).update(terminal=Status.user(1))
    columns = {"restitution": xp.put([0.8, 0.8, 0.8, 0.8, 2]), "bounces": xp.put([1, 2, 3, 10**6, 9])}
    solution = solve_ode(
        flight, (0, 9), [1, 0, 0], events=[floor, ceiling], stop=lambda t, y, **c: y[2] >= c["bounces"], **columns
    )
    impacts = [0.451523640985731, 1.173961466562900, 1.751911727024635]
    assert xp.get(solution.t)[:3] == pytest.approx(impacts, abs=1e-12)
    assert xp.get(solution.t)[3] == pytest.approx(4.063712768871578, abs=1e-5)
    assert xp.get(solution.status).tolist() == [Status.STOPPED] * 3 + [Status.STEP_TOO_SMALL, Status.user(1)]
    assert xp.get(solution.y_final)[0].min() >= 0


def test_robertsons_stiff_system(xp: Any) -> None:
    def robertson(t: Any, y: Any, slow: Any) -> Any:
        rates = np.array([slow * y[0], 1e4 * y[1] * y[2], 3e7 * y[1] ** 2])
        return np.array([[-1, 1, 0], [1, -1, -1], [0, 0, 1]]) @ rates

    solution = solve_ode(robertson, (0, 1e11), [1, 0, 0], "Rodas4", slow=xp.put([0.04]), rtol=1e-8, atol=[1e-16] * 3)
    assert xp.get(solution.y)[::2, 0] == pytest.approx([2.083340149701255e-8, 0.9999999791665050], rel=1e-6)


def test_the_stiff_method_differentiates_every_function(xp: Any) -> None:
    """Each term is y, written in another way. A wrong derivative would cost the method its order, and many steps."""

    def halve(v: Any) -> Any:
        v.x /= 2
        return v.x < 0

    def decay(t: Any, y: Any, mixed: Any) -> Any:
        terms = [
            *(np.sin(np.arcsin(y)), np.cos(np.arccos(y)), np.tan(np.arctan(y)), np.tanh(np.arctanh(y))),
            *(np.sinh(np.arcsinh(y)), np.arccosh(np.cosh(y)), np.log2(np.exp2(y)), np.log1p(np.expm1(y))),
            *(np.log10(10**y), np.cbrt(y**3), np.hypot(0.6 * y, 0.8 * y), (y + 2) % 2, np.ldexp(y, 2) / 4),
            np.copysign(-y, 1) + np.rint(y / 4) + np.trunc(y / 2) + (y / 2).astype(int),
            np.nextafter(y, np.ceil(y)),
            4 * eagle.repeat_until(2, halve, x=y)[0].x,
        ]
        return -np.where(mixed, sum(terms) / len(terms), y)

    solution = solve_ode(decay, (0, 1), xp.put([0.9, 0.9]), "Rodas4", args=[xp.put([True, False])], rtol=1e-9)
    assert xp.get(solution.y) == pytest.approx(0.9 / math.e, rel=1e-8)
    assert xp.get(solution.steps)[0] == xp.get(solution.steps)[1]


def test_a_fixed_step_in_single_precision(xp: Any) -> None:
    solution = solve_ode(lambda t, y, k: k * t * y, (0, 1), xp.put([1, 2], np.float32), "RK4", step=0.125, k=-2)
    assert xp.get(solution.y).dtype == np.float32 and xp.get(solution.accepted).tolist() == [8, 8]
    assert xp.get(solution.y) == pytest.approx(np.array([1, 2]) / math.e, rel=1e-4)


def test_one_problem_has_scipys_shapes() -> None:
    solution = solve_ode(spring, (0, math.pi), [1, 0], "DOP853", [0, math.pi / 2, math.pi], args=(1,), rtol=1e-10)
    assert solution.y == pytest.approx(np.array([[1, 0, -1], [0, -1, 0]]), abs=1e-8)
    assert solution.t_final == math.pi


def event(**attributes: Any) -> Any:
    def crossing(t: Any, y: Any, omega: Any) -> Any:
        return y[0] > 0 if attributes.get("direction") else y[0]

    vars(crossing).update(attributes)
    return crossing


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        ({"method": "Radau"}, "Use Rodas4"),
        ({"method": "Euler"}, "There are Tsit5, DOP853"),
        ({"dense_output": True}, "t_eval"),
        ({"events": event(terminal=True, direction=1)}, "passes through zero"),
        ({"events": event(reset=lambda t, y, omega: None)}, "returns the new state"),
        ({"t_span": (0, 1, 2)}, r"\(start, end\)"),
        ({"t_span": (0, np.nan)}, r"t_span\[1\] is nan"),
        ({"t_span": (0, np.inf)}, "no terminal event"),
        ({"t_span": (0, np.inf), "events": event(reset=lambda t, y, omega: -y)}, "no terminal event"),
        ({"max_iter": 10}, "Did you mean the option max_steps"),
        ({"reltol": 1e-3, "fun": lambda t, y, omega, **_: -y}, "Did you mean the option rtol"),
        ({"y0": [0] * 1025}, "1,025 components, and the limit is 1,024"),
        ({"t_eval": [2]}, "outside t_span"),
        ({"t_eval": [1, 0]}, "t_eval is out of order"),
        ({"rtol": -1}, "solve_ode: rtol is -1"),
        ({"atol": [1, 2, 3]}, "atol has 3 values"),
        ({"args": OMEGA}, "args must be a tuple"),
        ({"args": (eagle.Random(1),)}, "trial states"),
        ({"y0": [OMEGA, OMEGA[1:]]}, "y0 is an array"),
        ({"y0": np.ones(11)}, "one number of one sample"),
        ({"y0": np.ones((2, 5))}, "length"),
        ({"fun": lambda t, y, omega: y[0]}, "y has 2 for each sample"),
        ({"fun": lambda t, y, omega: y.__imul__(2)}, "only an event's reset"),
    ],
)
def test_what_cannot_be_given_is_refused(changed: dict[str, Any], words: str) -> None:
    with pytest.raises(eagle.Error, match=words):
        solve_ode(**{"fun": spring, "t_span": (0, 1), "y0": [1, 0], "args": (OMEGA,)} | changed)


def test_habits_from_scipy_get_a_cure() -> None:
    with pytest.raises(eagle.TraceError, match="takes a list as one vector"):
        solve_ode(lambda t, y: np.roll(y, 1) - y, (0, 1), np.arange(5.0))
    with pytest.raises(eagle.ColumnError, match="real numbers"):
        solve_ode(spring, (0, 1), list(np.array([1j, 0])), args=(OMEGA,))
    assert solve_ode(spring, (0, 1), [1, 0], args=(OMEGA,)).t_events is None
