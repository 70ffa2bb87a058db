"""Derivatives of solves, against closed forms, finite differences, and each mode against the other."""

import numpy as np
import pytest

import eagle
from eagle._gradient import solves

K = np.array([0.5, 1.0, 2.0])
TIGHT = {"rtol": 1e-9, "atol": 1e-12}


def both_ways(xp, wrt, *arguments, of="y", call=eagle.solve_ode, rel=1e-6, **keywords):
    """Checks that the modes agree. Returns the solution, and its derivatives by each variable."""

    def placed():
        arrays = {name: xp.put(x) for name, x in keywords.items() if isinstance(x, np.ndarray) and name != "mass"}
        return keywords | arrays | ({"rng": eagle.Random(keywords["rng"])} if "rng" in keywords else {})

    arguments = [xp.put(x) if isinstance(x, np.ndarray) else x for x in arguments]
    solution = call(*arguments, wrt=wrt, **placed())
    again, pull_back = eagle.vjp(call, *arguments, **placed())
    values = xp.get(getattr(solution, of))
    assert solution.success and np.array_equal(xp.get(getattr(again, of)), values, equal_nan=True)
    weights = np.random.default_rng(0).uniform(0.5, 1.5, values.shape) * np.isfinite(values)
    gradient, found = pull_back(wrt=wrt, **{of: weights}), {}
    for name in wrt:
        found[name] = xp.get(solution.derivative(of, name))
        own = gradient[name] if isinstance(gradient[name], np.ndarray | np.generic) else xp.get(gradient[name])
        has_components = of != "t_final" and xp.get(solution.y_final).ndim > 1 and "observe" not in keywords
        spread = weights.reshape(
            weights.shape[:has_components] + (1,) * (found[name].ndim - weights.ndim) + weights.shape[has_components:]
        )
        terms = np.nansum(found[name] * spread, 0) if has_components else found[name] * spread
        terms = np.nansum(terms, -1) if of == "y" and keywords.get("t_eval") is not None else terms
        assert own == pytest.approx(terms if own.shape == terms.shape else terms.sum(-1), rel, 1e-8), name
    return solution, found


def differences(name, *arguments, h=1e-5, call=eagle.solve_ode, **keywords):
    def end(d):
        random = {"rng": eagle.Random(keywords["rng"])} if "rng" in keywords else {}
        return call(*arguments, **keywords | random | {name: keywords[name] + d}).y

    return (end(h) - end(-h)) / (2 * h)


def forced(t, y, k, push):
    return -k * y + push * np.sin(9 * t)


@pytest.mark.parametrize("method", ["Tsit5", "DOP853", "RKF78", "Rodas4", "Rodas5P"])
def test_a_solution_at_rest_still_has_accurate_derivatives(xp, method):
    """Its steps are far too long for them."""
    t, k = np.array([0.0, 0.7, 6.0]), K[:, None]
    keywords = {"method": method, "t_eval": list(t), "k": K, "push": 0, "max_step": 100, **TIGHT}
    solution, found = both_ways(xp, ["y0", "push"], forced, (0, 6), np.zeros(3), **keywords)
    assert xp.get(solution.steps).max() < 12
    assert found["y0"] == pytest.approx(np.exp(-k * t), 1e-6, 1e-10)
    assert found["push"] == pytest.approx(
        (k * np.sin(9 * t) - 9 * np.cos(9 * t) + 9 * np.exp(-k * t)) / (k * k + 81), 1e-6
    )


def test_the_values_are_those_of_a_plain_solve_and_a_fixed_step_has_its_own_derivative(xp):
    keywords = {"method": "RK4", "step": 0.3, "t_eval": [1.0, 0.45, 0.0], "k": K, "push": 1.0}
    solution, found = both_ways(xp, ["k"], forced, (1, 0), 1.0, rel=1e-12, **keywords)
    assert np.array_equal(xp.get(solution.y), eagle.solve_ode(forced, (1, 0), 1.0, **keywords).y)
    assert found["k"] == pytest.approx(differences("k", forced, (1, 0), 1.0, **keywords), 1e-8)


def test_the_ends_of_the_span_positional_arguments_and_what_is_observed(xp):
    def seen(t, y, k):
        return k * y[0] * t

    start, times = np.array([0.0, 0.1, 0.2]), np.array([[1.0, 2.0, np.nan], [0.5, 0.3, 0.4]])
    arguments = (lambda t, y, k: [-k * y[0], y[0]]), (xp.put(start), 2.5), [3, xp.put(0 * K)]
    solution, found = both_ways(
        xp, ["k", "t_span[0]", "t_span[1]"], *arguments, args=(xp.put(K),), of="y_final", **TIGHT
    )
    end = 3 * np.exp(-K * (2.5 - start))
    assert found["k"][0] == pytest.approx(-(2.5 - start) * end, 1e-7)
    assert found["t_span[1]"] == pytest.approx(np.stack([-K * end, end]), 1e-7) == -found["t_span[0]"]
    assert list(xp.get(solution.derivative("t_final", "t_span[1]"))) == [1] * 3
    assert np.array_equal(xp.get(solution.derivative("y", "args[0]")), found["k"])

    by_start = eagle.vjp(eagle.solve_ode, *arguments, args=(xp.put(K),), **TIGHT)[1](y=[[1] * 3, [0] * 3])["y0"]
    assert by_start[0] == pytest.approx(end.sum() / 3, 1e-7) and list(xp.get(by_start[1])) == [0] * 3

    _, found = both_ways(xp, ["k"], *arguments, k=K, t_eval=times, observe=seen, **TIGHT)
    gone = times.T - start[:, None]
    assert found["k"] == pytest.approx(
        3 * times.T * np.exp(-K[:, None] * gone) * (1 - K[:, None] * gone), 1e-6, nan_ok=True
    )


def test_bounces_and_the_time_of_the_last(xp):
    def floor(t, y, g, e):
        return y[0]

    floor.direction, floor.terminal, floor.reset = -1, 3, lambda t, y, g, e: [y[0], -e * y[1]]
    arguments = (lambda t, y, g, e: [y[1], -g]), (0, 99), [10, 0]
    keywords, e = {"events": floor, "g": K, "e": 0.8, **TIGHT}, 0.8
    _, found = both_ways(xp, ["g", "e", "y0"], *arguments, of="t_final", **keywords)
    last = np.sqrt(20 / K) * (1 + 2 * e + 2 * e * e)
    assert found["g"] == pytest.approx(-last / (2 * K), 1e-8) and found["y0"][0] == pytest.approx(last / 20, 1e-8)
    assert found["e"] == pytest.approx(np.sqrt(20 / K) * (2 + 4 * e), 1e-8)
    _, found = both_ways(xp, ["g", "e", "y0"], *arguments, **keywords)
    assert found["e"] == pytest.approx(np.stack([0 * K, 3 * e * e * np.sqrt(20 * K)]), 1e-8, 1e-9)

    keywords["t_eval"] = [1.0, 7.0, 11.0, 13.0]
    _, found = both_ways(xp, ["g"], *arguments, **keywords)
    assert found["g"] == pytest.approx(differences("g", *arguments, **keywords), 1e-5, nan_ok=True)


def test_doses_their_times_and_an_infusion_that_ends_with_one(xp):
    def body(t, y, k, dose, until):
        return -k * y + (1.0 if t < until else 0.0)

    times = np.array([[0.0] * 3, [1.0, 2.0, 1.5]])
    doses = eagle.at(xp.put(times), lambda t, y, j, k, dose, until: y + dose[j])
    keywords = {"events": doses, "k": K, "dose": eagle.table(xp.put([2.0, 3.0])), "until": 2.0, **TIGHT}
    _, found = both_ways(xp, ["dose", "until", "events[0].times"], body, (0, 3), 0.0, **keywords)
    left = np.exp(-K * (3 - times))
    assert found["dose"] == pytest.approx(left, 1e-7) and found["until"] == pytest.approx(np.exp(-K), 1e-7)
    assert found["events[0].times"] == pytest.approx([[2], [3]] * K * left, 1e-7)


def test_switches_that_fall_together_and_that_repeat(xp):
    def pulses(t, y, a, b, period):
        return [2.0 * (t < a) + 3.0 * (t >= b), 1.0 if t % period < 0.25 else 0.0, np.floor(t / period)]

    keywords = {"a": np.array([1.0, 0.5, 1.2]), "b": 1.0, "period": 1.0}
    _, found = both_ways(xp, list(keywords), pulses, (0, 2.1), np.zeros((3, 3)), **keywords)
    assert found["a"][0] == pytest.approx(2) and found["b"][0] == pytest.approx(-3)
    assert found["period"][1] == pytest.approx(-2) and found["period"][2] == pytest.approx(-3)


@pytest.mark.parametrize("method", ["Tsit5", "Rodas4"])
def test_switches_and_kinks_on_the_state(xp, method):
    def heater(t, y, k, level):
        return [-k if y[0] > level else -3 * k * (y[0] - 299), max(y[0] - 300.5, 0.0)]

    keywords = {"method": method, "k": K / 2, "level": 300.0, **TIGHT}
    _, found = both_ways(xp, ["k", "level"], heater, (0, 5), [301, 0], rel=1e-5, **keywords)
    k = K / 2
    excess = np.exp(-3 * k * (5 - 1 / k))
    assert found["level"][0] == pytest.approx(-2 * excess, 1e-5, 1e-8)
    assert found["k"] == pytest.approx(np.stack([-15 * excess, -0.125 / k**2]), 1e-5, 1e-7)


@pytest.mark.parametrize("on_state", [False, True])
def test_switches_that_are_written_with_equalities_and_kinks(xp, on_state):
    def steps(t, y, a):
        x = y[0] if on_state else t
        rises = [np.heaviside(x - a, 0.5), min(x, a) == a, np.minimum(x, a) != x, np.maximum(x - a, 0) > 0]
        falls = [1.0 if max(a - x, 0.0) else 0.0, np.maximum(a - x, 0) > 0, abs(x - a) == a - x]
        return [1.0, 0.0 if x == a else 1.0 * (x > a), *rises, *falls]

    _, found = both_ways(xp, ["a"], steps, (0, 3), np.zeros((9, 3)), a=0.7 * K, **TIGHT)
    assert found["a"] == pytest.approx(np.outer([0, -1, -1, -1, -1, -1, 1, 1, 1], [1] * 3))


@pytest.mark.parametrize("larger", [max, np.maximum])
def test_an_equality_makes_a_switch_of_a_kink_in_the_state(xp, larger):
    _, found = both_ways(xp, ["a"], lambda t, y, a: 3.0 if larger(y - a, 0.0) else 1.0, (0, 3), 0.0, a=K)
    assert found["a"] == pytest.approx(-2)


def nested(t, y, a, b):
    if y[0] > a:
        return [2.0, 0.5] if y[1] > b else [0.5, 1.5]
    return [1.0, 1 + y[0] / 10]


def twice(t, y, a, b):
    return [np.where(y[0] > a, 0.0, 1 + y[1]), np.where(y[0] <= a, 0.0, b) + y[0] / 10]


def stairs(t, y, a, b):
    return [1.1 + 0.3 * np.floor(y[0] / a), 100 * b * (y[0] % a < 0.002)]


def set_point(t, y, a, b):
    level = a + np.floor(t / b)
    return [1.0 if y[0] < level else 0.2, y[0] * (y[0] > level)]


def curve_at_a_time(t, y, a, b):
    return [(np.sin(np.pi * t / a) > 0) * (1 + y[1]), b * (t > a) * (np.sin(np.pi * t / a) < 0)]


def through_a_pole(t, y, a, b):
    return [1 + (np.tan(a * y[0]) > b), y[0]]


def rising_level(t, y, a, b):
    return [a + (t > 2.5), b * (y[0] > 0.4 + 0.3 * t)]


@pytest.mark.parametrize("slope", [nested, twice, stairs, set_point, curve_at_a_time, through_a_pole, rising_level])
def test_switches_that_depend_on_each_other_agree_with_differences(xp, slope):
    a, b = np.random.default_rng(0).uniform(0.8, 1.2, (2, 50))
    arguments, keywords = (slope, (0, 3.1), [0.01, 0]), {"a": a, "b": b, "rtol": 1e-11, "atol": 1e-13}
    _, found = both_ways(xp, ["a", "b"], *arguments, **keywords)
    for name in "ab":
        assert found[name] == pytest.approx(differences(name, *arguments, h=1e-6, **keywords), 1e-4, 1e-4)


def in_float32(xp, slope, span, y0, wrt, **keywords):
    columns = {name: xp.put(np.float32(x)) if isinstance(x, np.ndarray) else x for name, x in keywords.items()}
    solution = eagle.solve_ode(slope, span, xp.put(np.float32(y0)), wrt=wrt, **columns)
    return [xp.get(solution.derivative("y", name)) for name in wrt]


@pytest.mark.parametrize("options", [{}, {"method": "RK4", "step": 7.0}], ids=["adaptive", "fixed"])
def test_a_pulse_that_a_float32_clock_cannot_resolve(xp, options):
    def pulse(t, y, k, on, off):
        return k if on < t < off else 0 * y

    for span, on, length in [((0, 1000), 900.1, 1e-5), ((1000, 0), 100.1, 3e-4), ((-1000, 0), -999.99, 3e-4)]:
        way, keywords = np.sign(span[1] - span[0]), {"k": K, "on": on, "off": on + length, **options}
        found = in_float32(xp, pulse, span, 0 * K, ["k", "on", "off"], **keywords)
        assert way * np.array(found) == pytest.approx(np.array([length + 0 * K, -K, K]), 1e-4)


def test_short_doses_a_narrow_band_and_a_slow_rise_in_float32(xp):
    def slope(t, y, a):
        level = a / 10 if t < 900 else 0.0
        return [1.0 * (t % 24 < a / 100), 0.5 if 1 < y[1] < 1.00001 else 1.0, 1e-3, 1.0 * (y[2] - 300 > level)]

    by_a, by_start = in_float32(xp, slope, (1, 1000), np.outer([0, 0, 300, 0], [1] * 3), ["a", "y0"], a=K)
    assert by_a[0] == pytest.approx(0.41, 1e-4) and by_a[3] == pytest.approx(-100, 1e-4)
    assert by_start[1, 1] == pytest.approx(1, 1e-4)


def test_a_switch_time_that_rounding_leaves_in_doubt_counts_once(xp):
    def slope(t, y, a, epoch):
        return [1.0 * (epoch + t > epoch + a), 1.0 * (np.float32(t) * np.float32(2) > a)]

    epoch = np.array([0, 100, 1e5, 1e6, 2451545, 1e7, 1e9])
    _, found = both_ways(xp, ["a"], slope, (0, 3), [0, 0], a=1.1, epoch=epoch)
    assert found["a"] == pytest.approx(np.outer([-1, -0.5], [1] * 7))


def test_a_switch_time_rounds_as_it_is_written(xp):
    a, b = np.random.default_rng(1).uniform(0.8, 1.2, (2, 300)).astype(np.float32)

    def slope(t, y, a, b):
        return [1.0 * (t > a + 0.2 * b), 1.0 * (t > np.sqrt(a / 3))]

    keywords = {"method": "RK4", "step": 0.1, "a": a, "b": b}
    solution, found = both_ways(xp, ["b"], slope, (0, 3), np.zeros((2, 300)), **keywords)
    assert xp.get(solution.y) == pytest.approx(3 - np.float64([a + 0.2 * b, np.sqrt(a / 3)]), 1e-12)
    assert found["b"][0] == pytest.approx(-0.2)


@pytest.mark.parametrize("on_state", [False, True])
def test_a_switch_in_a_constraint(xp, on_state):
    def slope(t, y, a, b):
        x = y[2] if on_state else t
        return [y[1] + (x > b), 4.0 * (x > a) - 6.0 * (x <= a) + 6 - y[1] ** 3 - y[1], 1.0]  # y[1] goes from 0 to 2

    keywords = {"method": "Rodas4", "mass": np.diag([1.0, 0, 1]), "a": K, "b": 1.0}
    _, found = both_ways(xp, ["a", "b"], slope, (0, 3), [0, 0, 0], **keywords)
    assert found["a"][0] == pytest.approx(-2, 1e-5) and found["b"][0] == pytest.approx(-1, 1e-5)


def test_two_switches_in_constraints_at_one_instant_have_nan(xp):
    def slope(t, y, a):
        return [y[1], 1.0 * (t > a) + (t > 1) - y[1]]

    solution = eagle.solve_ode(slope, (0, 3), [0, 0], "Rodas4", mass=np.diag([1.0, 0]), a=xp.put(K), wrt=["a"])
    assert xp.get(solution.derivative("y", "a"))[0] == pytest.approx([-1, np.nan, -1], nan_ok=True)


def test_kinks_in_constraints_at_one_instant_spoil_nothing(xp):
    def slope(t, y, a, b):
        return [y[1] + y[2], (3 * (t - a) if t > a else 0.0) - y[1], (t - b if t > b else 0.0) - y[2]]

    _, found = both_ways(xp, ["a"], slope, (0, 3), [0, 0, 0], "Rodas4", mass=np.diag([1.0, 0, 0]), a=K, b=K)
    assert found["a"][0] == pytest.approx(-3 * (3 - K))


def test_a_condition_that_another_uncovers_just_ahead_counts_once(xp):
    def slope(t, y, a):
        return [1.0, 1.0 if t > a and y[0] > a else 0.0, 1.0 if y[0] > a and y[0] > a + 2e-4 else 0.0]

    a = np.linspace(100, 900, 50)
    assert in_float32(xp, slope, (0, 1000), np.zeros((3, 50)), ["a"], a=a)[0][1:] == pytest.approx(-1)


@pytest.mark.parametrize(("on_state", "dtype"), [(False, np.float32), (False, np.float64), (True, np.float64)])
def test_a_ramp_between_two_switches_is_right_or_has_nan(xp, on_state, dtype):
    def slope(t, y, a, width):
        x = ((y if on_state else t) - a) / width
        return 1.0 if x < 0 else 1 + x if x < 1 else 2.0

    keywords = {"a": xp.put(np.linspace(0.8, 1.2, 120)), "width": xp.put(np.tile(0.1 ** np.arange(2, 14), 10))}
    solution = eagle.solve_ode(slope, (0, 2), xp.put(np.zeros(120, dtype)), wrt=["a"], **keywords)
    found = xp.get(solution.derivative("y", "a")).reshape(10, 12)
    assert np.isfinite(found[:, :7]).all() and found[np.isfinite(found)] == pytest.approx(-1, 1e-2)


def test_an_event_at_a_switch_of_its_own(xp):
    def on_time(t, y, a, b):
        return t - 1.0

    def on_state(t, y, a, b):
        return y[0] - 1.5

    def slope(t, y, a, b):
        return [1.0, 1.0 * (t > a), 1.0 * (y[0] > b), 1.0 * (t > 1), 1.0 * (y[0] > 1.5)]

    keywords = {"events": [on_time, on_state], "a": 1.0, "b": 1.5}
    _, found = both_ways(xp, ["a", "b", "y0"], slope, (0, 3), np.zeros((5, 8)), **keywords)
    assert found["a"][:, 0] == pytest.approx([0, -1, 0, 0, 0]) and found["b"][:, 0] == pytest.approx([0, 0, -1, 0, 0])
    assert found["y0"][:, 0, 0] == pytest.approx([1, 0, 1, 0, 1])


def test_an_action_has_its_own_time_in_float32(xp):
    doses = eagle.at([0.1, 0.7], lambda t, y, j, k: y + k if t in (0.1, 0.7) else y)
    assert in_float32(xp, lambda t, y, k: 0 * y, (0, 1), 0 * K, ["k"], k=K, events=doses)[0] == pytest.approx(2)


def test_the_cut_of_an_angle(xp):
    def angles(t, y, a):
        return [np.arctan2(np.sin(t / a), np.cos(t / a)), np.arctan2(np.sin(y[2]), np.cos(y[2])), -1 / a]

    a = np.array([0.9, 1.0, 1.2])
    _, found = both_ways(xp, ["a"], angles, (0, 6), np.zeros((3, 3)), a=a, **TIGHT)
    assert found["a"][0] == pytest.approx(2 * np.pi**2 - 18 / a**2, 1e-6) == -found["a"][1]


def test_events_of_one_instant(xp):
    def event(function, **traits):
        vars(function).update(direction=1, **traits)
        return function

    spike, second = event(lambda t, y, a: y - a, reset=lambda t, y, a: 0.0), event(lambda t, y, a: y - a, terminal=2)
    keywords = {"events": [spike, second], "a": K, "of": "t_final", **TIGHT}
    _, found = both_ways(xp, ["a"], lambda t, y, a: 1 - 0.1 * y, (0, 30), 0.0, **keywords)
    assert found["a"] == pytest.approx(2 / (1 - 0.1 * K))

    left = event(lambda t, y, a, b: y[0] - a, reset=lambda t, y, a, b: [-9, y[1]])
    right = event(lambda t, y, a, b: y[1] - b, reset=lambda t, y, a, b: [y[0], -9])
    _, found = both_ways(xp, ["a", "b"], lambda t, y, a, b: [1, 1], (0, 3), [0, 0], events=[left, right], a=K, b=K)
    assert found["a"] == pytest.approx(np.outer([-1, 0], [1] * 3)) == found["b"][::-1]


def test_an_event_that_jumps_through_zero_has_nan(xp):
    def gated(t, y, a):
        return y - (0.01 if t < a else 0.5)

    gated.terminal = True
    arguments, a = ((lambda t, y, a: -y), (0, 3), 1.0), xp.put([0.5, 1.0])
    solution = eagle.solve_ode(*arguments, a=a, events=gated, wrt=["a", "y0"], **TIGHT)
    assert solution.success and xp.get(solution.t_final) == pytest.approx([np.log(2), 1])
    assert xp.get(solution.derivative("t_final", "y0")) == pytest.approx([1, np.nan], nan_ok=True)
    gradient = eagle.vjp(eagle.solve_ode, *arguments, a=a, events=gated)[1](t_final=1)
    assert xp.get(gradient["a"]) == pytest.approx([0, np.nan], nan_ok=True)


def test_a_table_that_is_interpolated(xp):
    def driven(t, y, k, at, values):
        return np.interp(t, at, values) - k * y

    tables = {"at": eagle.table(xp.put([0.0, 1.0, 2.0])), "values": eagle.table(xp.put([1.0, 4.0, 2.0]))}
    _, found = both_ways(xp, ["values", "at"], driven, (0, 2), 0.0, k=0 * K, **tables, **TIGHT)
    assert found["values"][:, 0] == pytest.approx([0.5, 1, 0.5]) and found["at"][1, 0] == pytest.approx(-0.5)


def robertson(t, y, a, b, c):
    return [-a * y[0] + b * y[1] * y[2], a * y[0] - b * y[1] * y[2] - c * y[1] ** 2, c * y[1] ** 2]


def test_a_stiff_system_and_the_same_with_a_constraint(xp):
    def constrained(t, y, a, b, c):
        return [*robertson(t, y, a, b, c)[:2], y[0] + y[1] + y[2] - 1]

    keywords = {"t_eval": [1.0, 1e3, 1e7], "a": 0.04 * K, "b": 1e4, "c": 3e7, "rtol": 1e-8, "atol": 1e-14}
    _, found = both_ways(xp, ["a", "c"], robertson, (0, 1e7), [1, 0, 0], "Rodas5P", rel=1e-5, **keywords)
    expected = differences("a", robertson, (0, 1e7), [1, 0, 0], "Rodas5P", **keywords | {"rtol": 1e-12})
    assert found["a"] == pytest.approx(expected, 1e-4, 1e-11)
    _, found = both_ways(xp, ["a"], constrained, (0, 1e7), [1, 0, 0], mass=np.diag([1, 1, 0]), rel=1e-5, **keywords)
    assert found["a"] == pytest.approx(expected, 1e-4, 1e-9)


def test_an_event_on_a_constrained_component(xp):
    def half(t, y, k):
        return y[1] - 0.25

    half.terminal = True
    keywords = {"events": half, "mass": np.diag([2, 0]), "k": K, **TIGHT}
    _, found = both_ways(
        xp, ["k"], lambda t, y, k: [-k * y[0], y[0] ** 2 - y[1]], (0, 9), [1, 1], of="t_final", **keywords
    )
    assert found["k"] == pytest.approx(-2 * np.log(2) / K**2, 1e-6)


def test_noise_repeats(xp):
    arguments = (lambda t, y, mu, sigma: mu * y), (lambda t, y, mu, sigma: sigma * y), (0, 1), 1.0
    keywords = {
        "call": eagle.solve_sde,
        "step": 0.1,
        "rng": 4,
        "t_eval": [0.0, 0.25, 0.27, 1.0],
        "mu": 0.1,
        "sigma": K / 4,
    }
    _, found = both_ways(xp, ["mu", "sigma"], *arguments, rel=1e-12, **keywords)
    for name, each in found.items():
        assert each == pytest.approx(differences(name, *arguments, **keywords), 1e-7)


def test_single_precision_one_sample_and_few_trails_at_a_time(xp, monkeypatch):
    k = np.linspace(0.1, 3, 70, dtype=np.float32)
    arguments, keywords = (forced, (5, 6), np.ones(70, np.float32)), {"k": k, "push": 0.0, "rtol": 1e-5}
    _, whole = both_ways(xp, ["k"], *arguments, rel=1e-3, **keywords)
    assert whole["k"].dtype == np.float32 and whole["k"] == pytest.approx(-np.exp(-k), 1e-3)
    monkeypatch.setattr(solves, "_BYTES_ON_CPU", 20_000)
    monkeypatch.setattr(solves, "_BYTES_ON_GPU", 20_000)
    assert np.array_equal(both_ways(xp, ["k"], *arguments, rel=1e-3, **keywords)[1]["k"], whole["k"])

    lone, pull_back = eagle.vjp(eagle.solve_ode, forced, (0, 1), 2.0, k=1.0, push=0.0, **TIGHT)
    assert lone.y.shape == () and pull_back(y=1)["k"] == pytest.approx(-2 / np.e) == -2 * pull_back(y=1)["y0"]


def test_a_failed_sample_has_nan(xp):
    arguments = (lambda t, y, k: k * y * y), (0, 1), xp.put([0.5, 2.0])
    forward = xp.get(eagle.solve_ode(*arguments, k=1.0, wrt=["y0"]).derivative("y", "y0"))
    assert forward[0] == pytest.approx(4, 1e-4) and np.isnan(forward[1])
    _, pull_back = eagle.vjp(eagle.solve_ode, *arguments, k=1.0)
    assert xp.get(pull_back(y=[1, 0])["y0"]) == pytest.approx(forward, 1e-4, nan_ok=True)
    assert np.isnan(pull_back(y=1)["k"]) and pull_back(y=[1, 0])["k"] == pytest.approx(1, 1e-4)

    at_rest = eagle.solve_ode(forced, (0, 1), xp.put([0.0, 0.0]), k=xp.put([1, 1e9]), push=0, max_steps=500, wrt=["y0"])
    assert at_rest.success and list(np.isnan(xp.get(at_rest.derivative("y", "y0")))) == [False, True]


def test_what_has_no_derivative_is_refused_by_name():
    def high(t, y, off):
        return y - 2

    high.terminal = True
    solution = eagle.solve_ode(forced, (0, 1), 1.0, k=K, push=0.0, wrt=["k"])
    noisy = (lambda t, y, off: 1.0 * (t < off)), (lambda t, y, off: 1.0), (0, 1), np.ones(2)
    options = {"step": 0.1, "rng": eagle.Random(0), "off": 0.5}
    for words, mistake in {
        "^derivative: there is no derivative of 'accepted', since it is a count": lambda: solution.derivative(
            "accepted", "k"
        ),
        "of 't_events'.*t_final": lambda: solution.derivative("t_events", "k"),
        "by 'rtol'": lambda: eagle.solve_ode(forced, (0, 1), 1.0, k=K, push=0.0, wrt=["rtol"]),
        "solve_sde: the time of an event on a random path": lambda: eagle.solve_sde(
            *noisy, events=high, wrt=["y0"], **options
        ),
        "by 'off', since it moves a time on a random path": lambda: eagle.solve_sde(*noisy, wrt=["off"], **options),
    }.items():
        with pytest.raises(eagle.Error, match=words):
            mistake()


def in_a_loop(t, y, a):
    level = -300.0
    while level < y - a:  # a fourth pass, once y has passed a
        level += 100.0
    return 1.0 + level / 50


def nan_where(xp, *arguments, call=eagle.solve_ode, a, **keywords):
    """Both modes must agree, and the values be those of a plain solve."""

    def placed():
        return keywords | {"a": xp.put(a)} | ({"rng": eagle.Random(1)} if call is eagle.solve_sde else {})

    solution = call(*arguments, wrt=["a"], **placed())
    assert solution.success and np.array_equal(xp.get(solution.y), xp.get(call(*arguments, **placed()).y))
    lost = np.isnan(xp.get(solution.derivative("y", "a")))
    assert np.array_equal(np.isnan(xp.get(eagle.vjp(call, *arguments, **placed())[1](y=1)["a"])), lost)
    return lost.tolist()


@pytest.mark.parametrize(
    ("slope", "options"),
    [
        (lambda t, y, a: 3.0 if y > a else 1.0, {"method": "RK4", "step": 0.01}),
        (lambda t, y, a: -np.sign(y - a), {"method": "RK4", "step": 0.1}),
        (lambda t, y, a: 2.0 + np.sign(np.sin(t / a * 3)), {"method": "RK4", "step": 0.01}),
        (in_a_loop, {}),
        (lambda t, y, a: 2 + (y - a) / abs(y - a), {"method": "Rodas4"}),
        (lambda t, y, a: 2 + np.arctan(1 / (y - a)), {}),
    ],
    ids=["fixed", "resting", "curve", "loop", "quotient", "pole"],
)
def test_a_sample_has_nan_if_a_step_has_crossed_a_jump_that_moves(xp, slope, options):
    assert nan_where(xp, slope, (0, 2), 0.0, a=np.array([0.523, 50.0]), **options) == [True, False]


def test_so_it_has_with_noise(xp):
    smooth, rough = (lambda t, y, a: 1.0), (lambda t, y, a: 0.2 if y > a else 0.1)
    keywords = {"call": eagle.solve_sde, "step": 0.01, "a": np.array([0.05, 50.0])}
    assert nan_where(xp, smooth, rough, (0, 2), 0.0, **keywords) == [True, False]


def test_kinks_and_jumps_that_stand_still_spoil_nothing(xp):
    def driven(t, y, k):
        return np.sign(np.sin(5 * t)) - (k * (y - 0.2) if y > 0.2 else 0.0) - 0.1 * y / np.hypot(y, 1)

    keywords = {"method": "RK4", "step": 0.01, "k": K}
    _, found = both_ways(xp, ["k"], driven, (0, 3), 0.0, **keywords)
    assert found["k"] == pytest.approx(differences("k", driven, (0, 3), 0.0, h=1e-7, **keywords), 1e-5)


def test_a_quotient_that_jumps_at_a_time(xp):
    _, found = both_ways(xp, ["a"], lambda t, y, a: (t - a) / abs(t - a), (0, 3), 0.0, a=1.1 * K)
    assert found["a"] == pytest.approx(-2)


@pytest.mark.parametrize(
    ("front", "method"),
    [
        (lambda x: np.tanh(x / 1e-6), "Tsit5"),
        (lambda x: np.clip(x / 1e-4, -1, 1), "Rodas4"),
        (lambda x: x / (abs(x) + 1e-8), "DOP853"),
    ],
)
def test_derivatives_resolve_a_front_that_the_solve_steps_over(xp, front, method):
    a = np.random.default_rng(0).uniform(0.8, 1.2, 100)
    _, found = both_ways(xp, ["a"], lambda t, y, a: 2 + front(y - a), (0, 2), 0.0, method, a=a, rel=3e-3)
    assert found["a"] == pytest.approx(-2, 3e-3)


@pytest.mark.parametrize(("start", "width"), [(0, 1e-3), (-100, 1e-2)])
def test_so_they_do_in_float32(xp, start, width):
    a = np.linspace(0.8, 1.2, 100, dtype=np.float32)
    span, y0, keywords = (start, 2), xp.put(0 * a + start), {"a": xp.put(a), "wrt": ["a"]}
    solution = eagle.solve_ode(lambda t, y, a: 2 + np.tanh((y - a) / width), span, y0, **keywords)
    assert np.mean(abs(xp.get(solution.derivative("y", "a")) + 2) < 1e-2) > 0.95


@pytest.mark.parametrize(("dtype", "width", "share"), [(np.float32, 1e-4, 0.2), (np.float64, 1e-11, 0.08)])
def test_few_derivatives_are_rough_across_a_front_near_the_limit_of_rounding(xp, dtype, width, share):
    a = np.linspace(0.8, 1.2, 400, dtype=dtype)
    solution = eagle.solve_ode(
        lambda t, y, a: 2 + np.clip((y - a) / width, -1, 1), (0, 2), xp.put(0 * a), a=xp.put(a), wrt=["a"]
    )
    assert np.mean(abs(xp.get(solution.derivative("y", "a")) + 2) > 0.02) < share


@pytest.mark.parametrize("way", [1, -1])
def test_a_stop_rule_does_not_keep_a_front_from_being_resolved(xp, way):
    def slope(t, y, a):
        return way * (2 + np.tanh((y - a) / 1e-6))

    keywords = {"a": np.linspace(0.8, 1.2, 100), "stop": lambda t, y, a: y > 2}
    solution, found = both_ways(xp, ["a"], slope, (0, way * 9), 0.0, rel=3e-3, **keywords)
    assert np.all(xp.get(solution.status) == eagle.Status.STOPPED)
    assert found["a"] == pytest.approx(-2, 3e-3)


def test_a_sample_that_stops_at_a_switch_by_rounding_has_the_derivative_there(xp):
    def slope(t, y, a):
        return y if y < a else 2 * y if y < 3 else 5 * y

    keywords = {"a": np.linspace(0.8, 1.2, 2000), "stop": lambda t, y, a: y > a}
    solution, found = both_ways(xp, ["y0"], slope, (0, 9), 0.5, rel=1e-4, **keywords)
    assert np.isclose(xp.get(solution.y), keywords["a"], 1e-12, 0).any()
    assert found["y0"] == pytest.approx(4 * xp.get(solution.y), 1e-4)  # from the switch on, y = (y0 exp t)² / a


def test_a_large_state_at_rest_has_accurate_derivatives(xp):
    level = np.array([1.0, 1e12, 1e19])
    keywords = {"level": xp.put(level), "push": xp.put(0 * level), "wrt": ["push"]}
    solution = eagle.solve_ode(lambda t, y, level, push: 20 * (level - y) + push, (0, 10), xp.put(level), **keywords)
    assert xp.get(solution.derivative("y", "push")) == pytest.approx(0.05, 1e-4)


def test_no_place_of_a_jump_in_a_fixed_step_hides_it(xp):
    a = np.linspace(0.8, 1.2, 401)
    assert all(nan_where(xp, lambda t, y, a: 2 + np.sign(y - a), (0, 2), 0.0, a=a, method="RK4", step=0.01))


def test_a_stopped_sample_has_the_derivative_at_its_last_time(xp):
    keywords = {"k": K, "stop": lambda t, y, k: y < 0.3}
    solution, found = both_ways(xp, ["k"], lambda t, y, k: -k * y / (1 + y), (0, 99), 1.0, rel=1e-4, **keywords)
    y, t = xp.get(solution.y), xp.get(solution.t_final)
    assert found["k"] == pytest.approx(-t * y / (1 + y), 1e-4)  # since y + log y = 1 - k t


def test_a_stop_rule_keeps_the_length_of_a_pulse_that_float32_cannot_place(xp):
    def slope(t, y, k):
        return k * np.tanh(y + 20) if 900.1 < t < 900.1003 else 0 * y

    k = np.linspace(1e3, 2e3, 8, dtype=np.float32)
    arguments, keywords = (slope, (0, 1000), xp.put(0 * k)), {"k": xp.put(k), "stop": lambda t, y, k: y > 9}
    plain, solution = eagle.solve_ode(*arguments, **keywords), eagle.solve_ode(*arguments, wrt=["k"], **keywords)
    assert xp.get(solution.y).tolist() == xp.get(plain.y).tolist() == pytest.approx(3e-4 * k, 1e-4)
    assert xp.get(solution.derivative("y", "k")) == pytest.approx(3e-4, 1e-4)
