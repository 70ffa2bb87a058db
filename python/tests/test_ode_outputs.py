"""Logs, schedules, observers, noise and recorded solves, against SciPy and closed forms."""

import pickle

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import eagle


def event(function, **attributes):
    vars(function).update(attributes)
    return function


def pendulum(t, y, length):
    return [y[1], -np.sin(y[0]) / length]


def test_logs_are_scipys(xp):
    events = [
        event(lambda t, y, _: y[0] - 0.3, direction=-1),
        event(lambda t, y, _: y[1] + 0.1, terminal=5),
        lambda t, y, _: t - 1.25,
    ]
    lengths = np.array([0.2, 1, 30, 3])
    options = {"events": events, "rtol": 1e-10, "atol": 1e-12}
    ours = eagle.solve_ode(pendulum, (0, 20), [1, 0], args=(xp.put(lengths),), **options)
    travelled = pickle.loads(pickle.dumps(ours))
    for i, length in enumerate(lengths):
        theirs = solve_ivp(pendulum, (0, 20), [1, 0], args=(length,), **options)
        assert float(ours.t_final[i]) == pytest.approx(theirs.t[-1])
        for k in range(3):
            assert xp.get(ours.t_events[k][i]) == pytest.approx(theirs.t_events[k])
            assert travelled.y_events[k][i] == pytest.approx(theirs.y_events[k].reshape(-1, 2), abs=1e-7)


def test_a_neuron_that_is_reset_has_its_spikes_logged_however_many(xp):
    def solve(**options):
        spike = event(lambda t, v, _: v - 1, reset=lambda t, v, _: 0.0, log=options.pop("log", True))
        return eagle.solve_ode(
            lambda t, v, i: i - v, (0, 50), xp.put([0.0] * 3), events=spike, args=(current,), **options
        )

    current = xp.put([0.5, 2, 400])
    period = np.log([2, 400 / 399])
    solution = solve()
    assert solution.t_events[0].counts.tolist() == [0, *(50 // period)]
    assert xp.get(solution.t_events[0][1]) == pytest.approx(period[0] * np.arange(1, 73), 1e-5)
    assert xp.get(solution.y_events[0].values) == pytest.approx(1)
    silent = solve(log=False)
    assert silent.t_events == [None] and silent.y_final.tolist() == solution.y_final.tolist()
    with pytest.raises(eagle.Error, match=f"{int((50 // period).sum())} rows.*max_events"):
        solve(max_events=100)


def infusion(t, y, **_):
    return [y[1] - 0.5 * y[0], 0]


def test_schedules_work_with_each_other_with_events_and_with_a_stiff_method(xp):
    """A pump is switched on and off for all, each has doses of their own, and too high a level ends the run."""
    pump = eagle.at([1, 3], lambda t, y, j, **_: [y[0], [2, 0][j]])
    doses = eagle.at(xp.put([[5.0, 0, 2], [4, np.nan, 2]]), lambda t, y, j, mg: [y[0] + mg[j], y[1]])
    toxic = event(lambda t, y, **_: y[0] - 3.5, terminal=True, direction=1)
    mg = xp.put([[1.0, 1, 1], [2, 0, 0.9]])
    solution = eagle.solve_ode(infusion, (0, 6), [0, 0], "Rodas5P", events=[pump, doses, toxic], mg=mg, rtol=1e-9)
    pumped = 4 * (1 - np.exp(-1)) * np.exp(-1.5)
    at_two = 4 * (1 - np.exp(-0.5)) + 1.9
    assert solution.y_final[0, :2].tolist() == pytest.approx(
        [pumped + np.exp(-0.5) + 2 * np.exp(-1), pumped + np.exp(-3)]
    )
    assert solution.t_events[2].values.tolist() == pytest.approx([2 + 2 * np.log((4 - at_two) / 0.5)])
    assert solution.t_events[1].values.tolist() == [4, 5, 0, 2, 2] and solution.t_events[0].counts.tolist() == [2, 2, 1]


def test_an_action_or_an_observer_raises_only_for_the_samples_that_it_is_called_for():
    def dose(t, y, j, kind, strength):
        assert kind[j] >= 0
        return y + strength[kind[j]]

    solution = eagle.solve_ode(
        lambda t, y, **_: 0.0,
        (0, 1),
        np.zeros(3),
        t_eval=np.array([[1, np.nan, 1]]),
        events=eagle.at(np.array([[0.5, np.nan, 0.7]]), dose),
        observe=lambda t, y, strength, **_: [t, strength[int(y) - 1 if y else 99]],
        kind=np.array([[0, -7, 1]]),
        strength=eagle.table(np.array([1.0, 2])),
    )
    np.testing.assert_equal(solution.y[..., 0], [[1, np.nan, 1], [1, np.nan, 2]])
    assert solution.t.shape == (3, 1) and solution.valid.tolist() == [1, 0, 1]
    assert pickle.loads(pickle.dumps(solution)).to_pandas()["y[1]"].tolist()[::2] == [1, 2]


def decay(t, y):
    return -y


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"events": eagle.at(np.arange(3.0), lambda t, y, j: y)}, "as many samples"),
        ({"events": eagle.at([[1], [2, 3]], lambda t, y, j: y)}, "nested lists"),
        ({"events": eagle.at(np.ones((2, 4)), lambda t, y, j: y + 1)}, "length 4"),
        ({"events": eagle.at([0.5], lambda t, y: y + 1)}, "place j"),
        ({"events": event(lambda t, y: y, terminal=-1)}, "terminal is -1"),
        ({"events": event(lambda t, y: y, log=False)}, "do nothing"),
        ({"observe": lambda t, y: y}, "no t_eval"),
        ({"t_eval": np.ones((2, 4))}, "t_eval"),
    ],
)
def test_a_mistake_is_refused(options, words):
    with pytest.raises(eagle.Error, match=words):
        eagle.solve_ode(decay, (0, 1), np.ones(3), **options)


MIXING = np.array([[1.0, 0, 0.5], [0.6, 0.8, 0]])


@pytest.mark.parametrize("noise", [MIXING, np.array([1.0, 2])], ids=["general", "diagonal"])
def test_noise_has_its_covariance(xp, noise):
    y0 = xp.put(np.zeros((2, 40_000)))
    ends = eagle.solve_sde(lambda t, y: [1, 0], lambda t, y: noise, (0, 2), y0, step=0.25, rng=eagle.Random(1)).y_final
    exact = 2 * (noise @ noise.T if noise.ndim == 2 else np.diag(noise**2))
    assert np.cov(xp.get(ends)) == pytest.approx(exact, rel=0.03, abs=0.06)
    assert xp.get(ends).mean(1) == pytest.approx([2, 0], abs=0.05)


def test_a_random_path_is_the_same_with_a_log_that_needs_a_second_try():
    def solve(**options):
        rng = eagle.Random(1, size=2000)
        return eagle.solve_sde(lambda t, y: -50 * y, lambda t, y: 1.0, (0, 1), 1.0, step=0.01, rng=rng, **options)

    kick = eagle.at([0.505], lambda t, y, j: y + 100)
    logged = solve(events=[lambda t, y: y, kick], t_eval=[0.505, 0.51])
    assert logged.t_events[0].counts.sum() > 40_000
    assert logged.y_final.tolist() == solve(events=kick).y_final.tolist()
    assert logged.y.mean(0) == pytest.approx([0, 75], abs=0.02)
    with pytest.raises(eagle.TraceError, match="column for each source"):
        eagle.solve_sde(decay, lambda t, y: [1, 2, 3], (0, 1), [1, 1], step=0.1, rng=eagle.Random(1))


def test_a_recorded_solve_follows_its_start_and_feeds_later_calls(xp):
    y0, end, pipeline = xp.put([1.0, 2, 4]), eagle.Scalar(1.0), eagle.Pipeline()
    with pipeline.repeat(2):
        solution = pipeline.solve_ode(decay, (0, end), y0, t_eval=[0.5], events=lambda t, y: y - 1.2, rtol=1e-9)
        pipeline.for_each(eagle.kernel(lambda s: setattr(s, "a", s.b)), a=y0, b=solution.y_final)
    pipeline.replay()
    assert y0.tolist() == pytest.approx(np.exp(-2) * np.array([1, 2, 4]))
    assert solution.y[:, 0].tolist() == pytest.approx(np.exp(-1.5) * np.array([1, 2, 4]))
    assert solution.t_events[0].values.tolist() == pytest.approx([np.log(4 / 1.2) - 1])
    y0[:] = 1
    end.value = 2
    pipeline.replay()
    assert solution.y[:, 0].tolist() == pytest.approx([np.exp(-2.5)] * 3) and solution.t_events[0].counts.sum() == 0


def test_a_recorded_solve_with_noise_goes_on_with_its_streams(xp):
    arguments = (decay, lambda t, y: 1.0, (0, 1), [xp.put(np.ones(5)), 0])
    pipeline, rng = eagle.Pipeline(), eagle.Random(3)
    recorded = pipeline.solve_sde(*arguments, step=0.1, rng=eagle.Random(3))
    for _ in range(2):
        pipeline.replay()
        assert recorded.y.tolist() == eagle.solve_sde(*arguments, step=0.1, rng=rng).y.tolist()


def test_a_time_that_rounds_to_an_end_of_the_span_is_that_end():
    def still(t, y):
        return 0 * y

    doses = eagle.at(np.array([[0.7, 0.9]], np.float32), lambda t, y, j: y + 1)
    assert eagle.solve_ode(still, (0.7, 0.9), np.zeros(2, np.float32), events=doses).y_final.tolist() == [1, 0]
    for span, times in ((0.7, 0.8), np.array([[0.7, 0.8]], np.float32)), ((0, 0.3), np.array([[0, 3 * 0.1]])):
        assert (eagle.solve_ode(still, span, np.ones(2), t_eval=times).y == 1).all()


def test_a_replayed_solve_follows_what_its_function_captures(xp):
    rate, pipeline = 1.0, eagle.Pipeline()
    solution = pipeline.solve_ode(lambda t, y: -rate * y, (0, 1), xp.put([1.0]))
    for rate in (1.0, 2.0, 3.0):
        pipeline.replay()
        assert xp.get(solution.y) == pytest.approx([np.exp(-rate)], 1e-4)
