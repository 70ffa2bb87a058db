"""Stiff, wide and rough systems, against published values, closed forms and SciPy."""

import math
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import eagle
from eagle import Status
from eagle._trace import Argument
from eagle._trace.ode import System, trace_ode

problems = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/python/problems.py")))


def source_of(slope, n=1, method="Tsitouras54"):
    return trace_ode(System(slope, (), None, method, 0), {"y": Argument("input", np.dtype(float), n)})


@pytest.mark.parametrize("name", problems.STIFF)
def test_the_bari_problems_meet_their_published_values(xp, name):
    problem, method = problems.STIFF[name], "Rodas4" if name in ("POLLU", "OREGO") else "Rodas5P"
    for rtol in (1e-4, 1.1e-6):
        start = xp.put(np.transpose([problem.start] * 21), float)
        solution = eagle.solve_ode(
            problem.slope, (0, problem.end), start, method, rtol=rtol, atol=rtol * problem.scale, mass=problem.mass
        )
        assert solution.success and problem.error(xp.get(solution.y)[:, -1]) < 3 * rtol


def test_a_conservation_law_holds_however_its_terms_are_written(xp):
    def pyrolysis(t, y):
        reactions = np.stack([7.89e-10 * y[0], 1.1e7 * y[0] * y[2], 1.13e9 * y[1] * y[2], 1.13e3 * y[3]])
        return np.array([[-1, -1, 0, 0], [1, 0, -1, 0], [1, -1, -1, 1], [0, 1, 0, -1]]) @ reactions

    problem = problems.STIFF["E5"]
    solution = eagle.solve_ode(pyrolysis, (0, 1e13), [xp.put([1.76e-3]), 0, 0, 0], "Rodas4", atol=1.1e-24)
    assert xp.get(solution.y)[:, 0] == pytest.approx(problem.reference, abs=1e-24)


def test_a_wide_explicit_system_and_its_dense_output(xp):
    start = xp.put(np.transpose([problems.STARS] * 29), float)
    solution = eagle.solve_ode(problems.pleiades, (0, 3.1), start, "DOP853", [3], rtol=1e-11, atol=1e-11)
    assert xp.get(solution.y)[:7, -1, 0] == pytest.approx(problems.STARS_X_AT_3, abs=1e-8)


def test_a_constant_matrix_shows_its_zeros_and_poor_pivots_do_no_harm(xp):
    linalg = pytest.importorskip("scipy.linalg")
    block = np.array([[0, 1e6, 0], [0, 0, 1], [-1, -3e6, -3]])
    matrix = np.kron(np.eye(12), block) + np.diag(np.resize([0.0, 0, 1], 35), -1)
    start = np.resize([1.0, 0, 0], 36)
    assert "SparseLayout" in source_of(lambda t, y: matrix @ y, 36, "Rodas5P").source
    solution = eagle.solve_ode(
        lambda t, y: matrix @ y, (0, 0.5), [*(xp.put([x]) for x in start)], "Rodas5P", rtol=1e-9, atol=1e-15
    )
    assert xp.get(solution.y)[::3, 0] == pytest.approx((linalg.expm(0.5 * matrix) @ start)[::3], 1e-6)


def test_a_large_constant_matrix_may_be_sparse():
    line = np.eye(11, k=1) + np.eye(11, k=-1) - 2 * np.eye(11)
    plate = np.kron(line, np.eye(11)) + np.kron(np.eye(11), line)
    assert len(source_of(lambda t, y: plate @ y, 121, "Rodas5P").source.splitlines()) < 3000


def test_a_dense_coupling_keeps_its_code_short(xp):
    def herd(t, y):
        return 1e4 * (np.mean(y) - y) - y

    start = np.arange(60.0)
    assert "Derivatives" not in source_of(herd, 60, "Rosenbrock43").source
    solution = eagle.solve_ode(herd, (0, 1), [*(xp.put([x]) for x in start)], "Rodas4")
    assert xp.get(solution.y) == pytest.approx(start.mean() / math.e, 1e-5)
    with pytest.raises(eagle.TraceError, match=r"16,384 entries.*these 129 components"):
        source_of(herd, 129, "Rosenbrock43")


def test_a_mass_matrix_of_finite_elements(xp):
    n = 40
    mass = (4 * np.eye(n) + np.eye(n, k=1) + np.eye(n, k=-1)) / 6
    start, cosine = np.sin(np.pi * np.arange(1, n + 1) / (n + 1)), math.cos(math.pi / (n + 1))
    solution = eagle.solve_ode(problems.heat, (0, 1), list(start), args=(xp.put([300.0]),), mass=mass)
    assert xp.get(solution.y)[:, 0] == pytest.approx(start * math.exp(-1800 * (1 - cosine) / (2 + cosine)), 1e-6)


def test_constraints_are_checked_at_the_start_and_solved_again_after_a_switch(xp):
    def circuit(t, y, step):
        """A capacitor between two nodes, each with a resistor. No row of its matrix is zero."""
        return [(step if t > 1 else 0) - y[0], -y[1]]

    start, times = xp.put([[0.0, 0.5, 0.5], [0.0, -0.5, 0.5]]), np.array([0.5, 1.5, 3])
    solution = eagle.solve_ode(circuit, (0, 3), start, t_eval=times, args=(xp.put([2.0] * 3),), mass=[[1, -1], [-1, 1]])
    assert xp.get(solution.status).tolist() == [Status.DONE, Status.DONE, Status.INCONSISTENT]
    source = 2 * (times > 1)
    charge = np.outer([0, 1], np.exp(-times / 2)) + source * (1 - np.exp((1 - times) / 2))
    assert xp.get(solution.y)[:, :2] == pytest.approx(np.array([source + charge, source - charge]) / 2, abs=1e-6)


def test_an_event_on_a_constrained_component_fires_once_each_time(xp):
    def tank(t, y):
        return [1, y[1] ** 3 + y[1] - y[0], 0]

    def full(t, y):
        return y[1] - 1

    def half(t, y):
        return y[1] - 0.5

    full.reset, full.direction = lambda t, y: [0, y[1], y[2]], 1
    half.reset, half.direction = lambda t, y: [y[0], y[1], y[2] + 1], 1
    solution = eagle.solve_ode(
        tank, (0, 20.625 - 0.3), [xp.put([0.0]), 0, 0], events=[full, half], mass=np.diag([1, 0, 1])
    )
    assert xp.get(solution.y)[[0, 2], 0] == pytest.approx([0.325, 10], abs=1e-4)


def test_a_diode_is_solved_from_a_start_on_a_switch_and_backwards_in_time(xp):
    def circuit(t, y, volts):
        return [y[1], 1e-12 * np.expm1(y[1] / 0.026) - ((volts if t < 0 else 0) - y[1]) / 1e3]

    volts = np.array([0.3, 5, 240])
    solution = eagle.solve_ode(circuit, (0, -2), [0, 0], t_eval=[-1], args=(xp.put(volts),), mass=np.diag([1, 0]))
    area, drop = xp.get(solution.y)[..., 0]
    assert drop + 1e-9 * np.expm1(drop / 0.026) == pytest.approx(volts, 1e-4) and area == pytest.approx(-drop, 1e-5)


def test_mass_is_a_matrix_only_if_the_function_does_not_take_it():
    assert eagle.solve_ode(lambda t, y, mass: 1 / mass, (0, 1), 0.0, mass=4.0).y == pytest.approx(0.25)
    for mass, method, words in (
        (np.eye(3), None, "3 rows, but y has 2"),
        ([1, 0], None, "square"),
        (np.full((2, 2), np.nan), None, "finite"),
        (np.eye(2), "Tsit5", "Rodas5P"),
    ):
        with pytest.raises(eagle.ColumnError, match=words):
            eagle.solve_ode(lambda t, y: -y, (0, 1), [1, 1], method, mass=mass)


@pytest.mark.parametrize(
    ("method", "dtype"), [("Tsit5", float), ("Rodas5P", float), ("RK4", float), ("Tsit5", np.float32)]
)
def test_steps_end_on_every_kind_of_switch_in_time(xp, method, dtype):
    def pulses(t, y, width, starts):
        inside = 0.0
        for k in range(starts.size):
            if starts[k] <= t < starts[k] + width:
                inside = 1 / width
        return [
            inside,
            1 / width if (t - 3) % 24 < width else 0,
            max(0, 1 - abs(t - 55) / width) / width,
            np.interp(t, [7, 7 + width, 7 + 2 * width], [0, 1 / width, 0]),
            float(int(t / 30)),
            np.heaviside(t - 90, 0.5) + math.copysign(1, t - 20),
        ]

    width, wanted = np.array([1 / 64, 0.3, 0.9]), np.array([[3], [5], [1], [1], [120], [70]])
    options = {"step": 7.0} if method == "RK4" else {"atol": 1e-4}
    options |= {"width": xp.put(width), "starts": eagle.table(xp.put([80.1, 0, 33.3]))}
    for span, sign in (((0, 100), 1), ((100, 0), -1)):
        solution = eagle.solve_ode(pulses, span, xp.put(np.zeros((6, 3), dtype)), method, **options)
        assert xp.get(solution.y) == pytest.approx(sign * wanted * np.ones(3), 1e-10 if dtype is float else 1e-3)
        assert xp.get(solution.steps).max() < 70


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rounding_loses_no_dose_and_a_branch_that_is_not_taken_costs_no_step(xp, dtype):
    def doses(t, y, year):
        return 1e4 * ((year - t) % 1 < 1e-4) + (np.sign(np.sin(1e6 * t)) + t % 1e-6 if year < 0 else 0)

    solution = eagle.solve_ode(doses, (0, 365), xp.put([0, 0, 0], dtype), args=(xp.put([0.5, 365, 2020.25]),))
    assert xp.get(solution.y) == pytest.approx(365, 1e-5) and xp.get(solution.steps).max() < 3000


def test_only_a_slope_that_may_hide_a_pulse_has_short_steps():
    assert not source_of(lambda t, y: np.where(t % 2 < 1, t * y, 0)).may_hide_pulses
    assert source_of(lambda t, y: np.where(t < 1, np.exp(-t * t), y)).may_hide_pulses
    assert source_of(lambda t, y: np.where((t < 9) & (t > y), 1.0, y)).may_hide_pulses


@pytest.mark.parametrize("method", ["Tsit5", "Rodas4"])
def test_a_switch_on_the_state_is_a_root(xp, method):
    def regions(t, y, width):
        return [
            1.0,
            1 / width if abs(y[0] - 2) < width / 2 else 0,
            (1.0 if y[2] < 1 else 0.5) + 0 * y[2],
            -1 if y[3] > 0 else 0,
            math.floor(y[0]),
            1 if np.sin(np.pi * t) > 0.5 else 0,
            -4 * math.sqrt(y[6]) if y[6] > 0 else 0,
        ]

    solution = eagle.solve_ode(regions, (0, 6), [0, 0, 0, 1, 0, 0, 1], method, args=(xp.put([1e-3, 0.7]),))
    assert solution.success
    assert xp.get(solution.y) == pytest.approx(np.outer([6, 1, 3.5, 0, 15, 2, 0], [1, 1]), abs=2e-5)
    assert xp.get(solution.y)[[1, 2, 4]] == pytest.approx(np.outer([1, 3.5, 15], [1, 1]), abs=1e-10)


def test_chattering_is_a_status_and_rounding_is_no_chatter(xp):
    def block(t, y, pull):
        """Dry friction, and two equal temperatures whose flow takes its rate from the warmer one."""
        flow = (y[1] - y[2]) * (2 if y[1] * 3 > y[2] + y[2] + y[2] else 1)
        return [pull - np.sign(y[0]), -y[1] / 3 - flow, flow - y[2] / 3]

    solution = eagle.solve_ode(block, (0, 9), [1, 0.7, 0.7], args=(xp.put([0.5, 2, -2]),))
    assert xp.get(solution.status).tolist() == [Status.CHATTERING, Status.DONE, Status.DONE]
    assert xp.get(solution.t_final) == pytest.approx([2, 9, 9]) and xp.get(solution.steps).max() < 200
    assert xp.get(solution.y)[:, 2] == pytest.approx([1 / 3 - 9, 0.7 / math.e**3, 0.7 / math.e**3], 1e-5)


@pytest.mark.parametrize(
    "rate",
    [
        lambda p, q: np.where((np.sin(p) > 0.5) & (q > 50), 1.0, 0.0),
        lambda p, q: 1.0 * (np.sin(p) > 0) * (np.sin(q) > 0),
        lambda p, q: np.where(np.sin(p) > 0.9, np.sin(p) - 0.9, 0.0),
    ],
    ids=["gate", "both", "kink"],
)
def test_a_switch_still_cuts_steps_after_many_crossings_without_a_jump(xp, rate):
    a, b = np.random.default_rng(1).uniform(0.8, 1.2, (2, 8))
    arguments = lambda t, y, a, b: [a, b, rate(y[0], y[1])], (0, 100), [0.1, 0.7, 0]
    t = (np.arange(200_000)[:, None] + 0.5) / 2000
    by_midpoints = 100 * rate(0.1 + a * t, 0.7 + b * t).mean(0)
    assert xp.get(eagle.solve_ode(*arguments, a=xp.put(a), b=xp.put(b)).y)[2] == pytest.approx(by_midpoints, 5e-4)


def test_a_guard_at_zero_lets_a_component_decay_to_it(xp):
    def chain(t, y, k, power):
        return [-k * y[0], k * y[0] - (0.2 * y[1] ** power if y[1] > 0 else 0)]

    solution = eagle.solve_ode(chain, (0, 200), [1, 0], args=(xp.put([1.0, 10, 10]), xp.put([0.7, 0.7, 0])))
    assert xp.get(solution.y) == pytest.approx(0, abs=1e-7) and xp.get(solution.steps).max() < 5000


def test_a_branch_that_guards_a_lookup_is_not_taken_beyond_its_condition(xp):
    def climb(t, y, speeds):
        return speeds[int(y)] if y < speeds.size else 0.0

    solution = eagle.solve_ode(climb, (0, 5), xp.put([0.0]), speeds=eagle.table(xp.put([1.0, 2, 4])))
    assert xp.get(solution.y) == pytest.approx(3, 1e-4)


@pytest.mark.parametrize("method", ["Tsit5", "DOP853", "Rodas4"])
def test_a_tank_drains_to_its_event(xp, method):
    def empty(t, y):
        return y

    empty.terminal = True
    solution = eagle.solve_ode(lambda t, y: -np.sqrt(y), (0, 9), xp.put([1.0, 4, 100]), method, events=empty)
    assert xp.get(solution.status).tolist() == [Status.STOPPED, Status.STOPPED, Status.DONE]
    assert xp.get(solution.t_final) == pytest.approx([2, 4, 9], 1e-3)


def test_a_drug_that_is_cleared_stays_at_zero_between_its_doses(xp):
    def patient(t, y, half):
        return [(4 if t % 10 < 1 else 0) - y[0] / (half + y[0]), y[2], -y[1]]

    times = np.array([3, 9.9, 13, 19.9])
    solution = eagle.solve_ode(patient, (0, 20), [0, 1, 0], "Rodas5P", times, args=(xp.put([1e-7, 1e-9, 1e-11]),))
    assert xp.get(solution.y)[0] == pytest.approx(np.array([[1, 0, 1, 0]] * 3), abs=1e-5)
    assert xp.get(solution.y)[1, 0] == pytest.approx(np.cos(times), abs=1e-4)


def test_a_step_that_is_cut_before_zero_has_not_crossed_it(xp):
    def cleared(t, y, half):
        return -1 if y > 0.01 else -0.5 * y / (half + y)

    solution = eagle.solve_ode(cleared, (0, 20), xp.put([1.0, 2, 3]), args=(xp.put([1e-9, 1e-11, 1e-13]),))
    assert solution.success and xp.get(solution.y) == pytest.approx(0, abs=1e-8)
