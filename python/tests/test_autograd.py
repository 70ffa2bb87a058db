"""Calls inside PyTorch's autograd, and under JAX's transformations."""

import types

import numpy as np
import pytest
from conftest import Arrays

import eagle

K = np.array([0.5, 1.0, 2.0])


@pytest.fixture(params=["torch-cpu", "torch-cuda"])
def pt(request):
    return Arrays(request.param)


@pytest.fixture(params=["jax-cpu", "jax-cuda"])
def jx(request):
    arrays = Arrays(request.param)
    with arrays.module.default_device(arrays.put([0.0]).device):
        yield arrays


@eagle.kernel
def compound(s):
    s.x = s.x * s.rate + s.feed[s.left] * s.gain
    s.left -= 1
    return s.left == 0


def decay(t, y, k):
    return -k * y


def test_a_run_passes_gradcheck(pt):
    def run(x, rate, feed, gain):
        columns = {"x": x, "rate": rate, "left": pt.put([1, 2, 3])}
        return eagle.run_until_done(compound, columns, feed=eagle.table(feed), gain=gain, in_place=False).columns["x"]

    inputs = [pt.put(each).requires_grad_() for each in (K, K / 3, [1.0, 2.0, 3.0, 4.0], 0.7)]
    assert pt.module.autograd.gradcheck(run, inputs)


def test_a_call_in_place_gives_its_tensors_a_history(pt):
    rate, x, left = pt.put(K).requires_grad_(), pt.put([1.0] * 3), pt.put([1, 1, 1])
    columns = {"rate": rate, "feed": eagle.table(pt.put([0.0] * 2)), "gain": 1.0}
    for _ in range(2):
        assert eagle.for_each(compound, x=x, left=left.fill_(1), **columns) is None
    x.sum().backward()
    assert list(pt.get(rate.grad)) == list(2 * K) and list(pt.get(left)) == [0] * 3

    leaf = pt.put(K).requires_grad_()
    with pytest.raises(eagle.ColumnError, match="'x', which cannot take a gradient in place"):
        eagle.for_each(compound, x=leaf, left=left, **columns)
    with pt.module.no_grad():
        eagle.for_each(compound, x=leaf, left=left, **columns)
    assert list(pt.get(leaf.detach())) == list(K * K)
    with pytest.raises(eagle.ColumnError, match="requires a gradient"):
        eagle.Pipeline().for_each(compound, x=x.detach(), left=left, **columns)


def test_solves_whose_functions_capture_what_changes_before_the_backward_pass(pt):
    k, start, end = (pt.put(each).requires_grad_() for each in (K, 2.0, 1.5))
    loss = 0
    for scale in (1.0, 2.0):
        solution = eagle.solve_ode(lambda t, y, k: -scale * k * y, (0, end), [start, 0], args=(k,), rtol=1e-9)  # noqa: B023
        loss = loss + solution.y[0].sum() + solution.t_final.sum()
    assert len(solution.to_pandas()) == 3
    loss.backward()
    rates = np.stack([K, 2 * K])
    assert pt.get(k.grad) == pytest.approx((-3 * rates / K * np.exp(-1.5 * rates)).sum(0), 1e-6)
    assert start.grad.item() == pytest.approx(np.exp(-1.5 * rates).sum(), 1e-6)
    assert end.grad.item() == pytest.approx(6 - (2 * rates * np.exp(-1.5 * rates)).sum(), 1e-6)


def test_a_tensor_in_any_mapping(pt):
    k = pt.put(K).requires_grad_()
    eagle.solve_ode(decay, (0, 1), 1.0, args=types.MappingProxyType({"k": k})).y.sum().backward()
    assert pt.get(k.grad) == pytest.approx(-np.exp(-K), 1e-4)


def test_dual_tensors_are_refused(pt):
    forward, k = pt.module.autograd.forward_ad, pt.put(K)
    with forward.dual_level():
        dual = forward.make_dual(k.clone(), k)
        for mistake in (
            lambda: eagle.solve_ode(decay, (0, 1), 1.0, k=dual),
            lambda: eagle.solve_ode(decay, (0, 1), 1.0, k=dual[0]),
            lambda: eagle.solve_ode(decay, (0, dual[0]), 1.0, k=k),
            lambda: eagle.solve_ode(decay, (0, 1), [dual[0], 1.0], k=k),
            lambda: eagle.solve_ode(decay, (0, 2), 1.0, k=k, t_eval=dual),
            lambda: eagle.for_each(compound, x=k, rate=k, left=k.long(), feed=eagle.table(dual), gain=1.0),
        ):
            with pytest.raises(eagle.ColumnError, match="is a dual tensor"):
                mistake()
        assert eagle.solve_ode(decay, (0, 1), 1.0, k=k).success


def test_what_pytorch_cannot_have_is_refused(pt):
    def half(t, y, k):
        return y - 0.5

    k = pt.put(K).requires_grad_()
    solution = eagle.solve_ode(decay, (0, 2), 1.0, k=k, events=half)
    (slope,) = pt.module.autograd.grad(solution.y.sum(), k, create_graph=True)
    for words, mistake in {
        "second order": lambda: slope.sum().backward(),
        "'k' is differentiated by its own library": lambda: eagle.solve_ode(decay, (0, 2), 1.0, k=k, wrt=["k"]),
        "t_events and y_events have no derivative": lambda: solution.t_events,
        "by 't_eval'": lambda: eagle.solve_ode(decay, (0, 2), 1.0, k=pt.put(K), t_eval=k),
        "is differentiating or tracing. Pass it as a keyword": lambda: eagle.solve_ode(lambda t, y: y * k, (0, 2), 1.0),
        "torch.func": lambda: pt.module.func.grad(lambda k: eagle.solve_ode(decay, (0, 2), 1.0, k=k).y.sum())(k),
    }.items():
        with pytest.raises(eagle.Error, match=words):
            mistake()
    with pt.module.no_grad():
        assert pt.get(solution.t_events[0].values) == pytest.approx(np.log(2) / K, 1e-4)


def test_a_run_under_jit_vmap_and_grad(jx):
    jax = jx.module

    def run(x, rate, feed, gain):
        columns = {"x": x, "rate": rate, "left": np.array([1, 2, 3]), "unused": "text"}
        return eagle.run_until_done(compound, columns, feed=eagle.table(feed), gain=gain, in_place=False)

    def plain(x, rate, feed, gain):
        for left in (3, 2, 1):
            x = jax.numpy.where(np.array([1, 2, 3]) >= left, x * rate + feed[left] * gain, x)
        return x

    inputs = jx.put(K), jx.put(K / 3), jx.put([1.0, 2.0, 3.0, 4.0]), 0.7
    outcome = jax.jit(run)(*inputs)
    assert outcome.columns["x"].device == inputs[0].device and list(outcome.steps) == [1, 2, 3]
    assert jx.get(outcome.columns["x"]) == pytest.approx(jx.get(plain(*inputs)))
    found = jax.jit(jax.jacrev(lambda *given: run(*given).columns["x"], range(4)))(*inputs)
    for ours, theirs in zip(found, jax.jacrev(plain, range(4))(*inputs), strict=True):
        assert jx.get(ours) == pytest.approx(jx.get(theirs))


def test_a_solve_under_jit_keeps_what_it_captured(jx):
    jax = jx.module

    def loss(k, start):
        total, times = 0, jax.numpy.linspace(2, 2.5, 2)
        for scale in (1.0, 2.0):

            def slope(t, y, k):
                return -scale * k * y  # noqa: B023

            total += eagle.solve_ode(slope, (0, 3), [start, 1], t_eval=times, k=k, rtol=1e-9).y[0, :, 0].sum()
        return total

    value, (by_k, by_start) = jax.jit(jax.value_and_grad(loss, (0, 1)))(jx.put(K), 3.0)
    rates = np.stack([K, 2 * K])
    assert float(value) == pytest.approx(3 * np.exp(-2 * rates).sum(), 1e-6) == 3 * float(by_start)
    assert jx.get(by_k) == pytest.approx((-6 * rates / K * np.exp(-2 * rates)).sum(0), 1e-6)


def test_calls_under_jit_on_arrays_that_it_does_not_trace(jx):
    k, columns = jx.put(K), {"left": jx.put([1, 1, 1]), "feed": eagle.table(jx.put([0.0, 1.0])), "gain": 1.0}

    def both():
        return eagle.solve_ode(decay, (0, 1), 1.0, k=k).y, eagle.for_each(
            compound, x=k, rate=k, in_place=False, **columns
        )

    y, new = jx.module.jit(both)()
    assert jx.get(y) == pytest.approx(np.exp(-K), 1e-4) and list(jx.get(new["x"])) == list(K * K + 1)


def test_jax_without_doubles_and_a_failed_sample(jx):
    def end(start, k):
        return eagle.solve_ode(lambda t, y, k: k * y * y, (0, 1), start, k=k, rtol=1e-5).y.sum()

    with jx.module.enable_x64(False):
        by_start, by_k = jx.module.grad(end, (0, 1))(jx.put([0.5, 2], np.float32), 1.0)
    assert by_start.dtype == np.float32 and np.isnan(by_k)
    assert jx.get(by_start) == pytest.approx([4, np.nan], 1e-3, nan_ok=True)


def test_jax_without_doubles_does_not_narrow_what_it_is_given(jx):
    @eagle.kernel
    def digits(s):
        s.x = s.a * (s.i % 1000)

    def end(k, start):
        return eagle.solve_ode(decay, (start, start + 10), 1.0, k=k, rtol=1e-5).y.sum()

    def last(a):
        return eagle.for_each(digits, a=a, i=np.array([2**33 + 5]), x=np.zeros(1), in_place=False)["x"].sum()

    @eagle.kernel
    def grow(s):
        s.n *= s.k

    jax = jx.module
    with jax.enable_x64(False):
        for start in (np.full(1, 1.7e9), jx.put([1_700_000_001], np.int32)):
            found = jax.jit(jax.value_and_grad(lambda k: end(k, start)))(0.1)  # noqa: B023
            assert found == pytest.approx((1 / np.e, -10 / np.e), 1e-4)
        assert jax.value_and_grad(last)(1.0) == (597, 597)
        with pytest.raises(jax.errors.JaxRuntimeError, match="'n', whose values do not fit the int32"):
            jax.jit(lambda k: eagle.for_each(grow, n=np.array([2**20]), k=k, in_place=False)["n"])(2**20).tolist()


def test_draws_under_jax(jx):
    @eagle.kernel
    def shake(s):
        s.p = s.p * s.rng.normal(size=2)

    def shaken(p, rng=None):
        return eagle.for_each(shake, p=eagle.vectors(p), rng=rng or eagle.Random(1), in_place=False)["p"]

    ones, jax = jx.put(np.ones((5, 2))), jx.module
    draws = jx.get(shaken(ones))
    assert np.array_equal(jx.get(jax.jit(jax.grad(lambda p: shaken(p).sum()))(ones)), draws)
    assert np.array_equal(jx.get(jax.vmap(shaken)(jax.numpy.stack([ones, 2 * ones]))), [draws, 2 * draws])
    with pytest.raises(eagle.ColumnError, match="would repeat those draws"):
        jax.jit(lambda p: shaken(shaken(p, own := eagle.Random(1)), own))(ones)
    rng = eagle.Random(1)
    for repeating in (jax.jit, jax.vmap, lambda f: lambda p: jax.lax.fori_loop(0, 2, lambda _, x: f(x), p)):
        with pytest.raises(eagle.ColumnError, match="made outside a function that JAX traces"):
            repeating(lambda p: shaken(p.reshape(-1, 2), rng))(ones)
    assert np.array_equal(jx.get(jax.grad(lambda p: shaken(p, rng).sum())(ones)), draws)


def test_what_jax_cannot_have_is_refused(jx):
    @eagle.kernel
    def count(s):
        s.bins.add(0, s.x)

    def end(k):
        return eagle.solve_ode(decay, (0, 1), 1.0, k=k).y

    jax, x = jx.module, jx.put(K)
    for words, mistake in {
        "second order": lambda: jax.grad(jax.grad(end))(1.0),
        "Pass in_place=False": lambda: jax.jit(lambda x: eagle.for_each(count, x=x, bins=eagle.Tally(1)))(x),
        "'bins' would be filled": lambda: jax.jit(
            lambda x: eagle.for_each(count, x=x, bins=eagle.Tally(1), in_place=False)
        )(x),
        "by 't_eval'": lambda: jax.grad(lambda t: eagle.solve_ode(decay, (0, 2), 1.0, k=1.0, t_eval=t).y.sum())(x),
    }.items():
        with pytest.raises(eagle.Error, match=words):
            mistake()
