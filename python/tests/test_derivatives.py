"""Derivatives of kernels, against closed forms, finite differences, and each mode against the other."""

import importlib.util
import math
import pickle
import random
from fractions import Fraction

import numpy as np
import pytest
from scipy import special

import eagle
from eagle._trace import operations


def both_ways(xp, call, kernel, of, wrt, **columns):
    """Checks that the modes agree and leave the values' bits alone. Returns the derivatives by each variable."""

    def placed():
        return {
            name: xp.put(x) if isinstance(x, np.ndarray) else x() if callable(x) else x for name, x in columns.items()
        }

    def new(result):
        return xp.get(getattr(result, "columns", result)[of])

    plain = new(call(kernel, in_place=False, **placed()))
    forward = call(kernel, in_place=False, wrt=wrt, **placed())
    result, pull_back = eagle.vjp(call, kernel, **placed())
    assert np.array_equal(new(forward), plain) and np.array_equal(new(result), plain)
    weights = np.random.default_rng(0).normal(size=plain.shape)
    gradient, found = pull_back(**{of: xp.put(weights)}), {}
    for name in wrt:
        found[name] = xp.get(forward.derivative(of, name))
        own = gradient[name] if isinstance(gradient[name], np.ndarray | np.generic) else xp.get(gradient[name])
        terms = found[name] * (weights[:, None] if found[name].ndim > weights.ndim > 1 else weights)
        terms = terms.sum(0) if weights.ndim > 1 else terms
        expected = terms if isinstance(columns[name], np.ndarray) else terms.sum(-1)
        assert own == pytest.approx(expected.reshape(own.shape), rel=1e-9, abs=1e-11), name
    return found


def differences(call, kernel, of, name, h=1e-6, **columns):
    ends = (call(kernel, in_place=False, **columns | {name: columns[name] + d}) for d in (h, -h))
    up, down = (getattr(each, "columns", each)[of] for each in ends)
    return (up - down) / (2 * h)


RULES = {
    **{name: getattr(np, name) for name in operations.FUNCTIONS if hasattr(np, name) and name != "ldexp"},
    **{name: getattr(special, name) for name in ("exp10", "erf", "erfc", "gamma")},
    "lgamma": special.gammaln,
    "ldexp": lambda a: np.ldexp(a, 3),
    "arccosh": lambda a: np.arccosh(1 + a),
    "negative power": lambda a, b: (-a) ** 3 / b**2,
    "fused": lambda a, b: (a * b - 2 * a) - b * b + 3 * (-(a * a) + b),
    "remainder": lambda a, b: (7 * a) % b - (5 * a) // b,
    "where": lambda a, b: np.where(a > b, a * a, -b),
    "converted": lambda a, b: (a * 2**30).astype(int) * 0 + np.floor(3 * b) * a,
    "clip": lambda a, b: np.clip(a, 0.4, 0.4 + b),
    "logaddexp": np.logaddexp,
    "interp": lambda a, b: np.interp(a, [0, 0.5, 1], np.stack([b, 2 * b * b, -b])),
    "solve": lambda a, b: np.linalg.solve(np.stack([np.stack([a, b]), np.stack([b + 2, a * b])]), np.stack([a, b]))[1],
}


def test_the_rule_of_every_operation(xp):
    assert RULES.keys() >= operations.FUNCTIONS.keys()

    def apply(rule, a, b):
        return rule(*(a, b)[: getattr(rule, "nin", None) or rule.__code__.co_argcount])

    @eagle.kernel
    def kernel(s):
        s.out = [apply(rule, s.a[k], s.b) for k, rule in enumerate(RULES.values())]

    generator = np.random.default_rng(1)
    a, b = generator.uniform(0.1, 0.9, (len(RULES), 80)), generator.uniform(0.1, 0.9, 80)
    columns = {"out": np.zeros_like(a), "a": a, "b": b}
    by_b = differences(eagle.for_each, kernel, "out", "b", **columns)
    by_a = differences(eagle.for_each, kernel, "out", "a", **columns)
    assert both_ways(xp, eagle.for_each, kernel, "out", ["b"], **columns)["b"] == pytest.approx(
        by_b, rel=1e-6, abs=1e-8
    )
    _, pull_back = eagle.vjp(eagle.for_each, kernel, **{name: xp.put(x) for name, x in columns.items()})
    assert xp.get(pull_back(out=1)["a"]) == pytest.approx(by_a, rel=1e-6, abs=1e-8)


def random_kernel(seed, folder):
    """Branches, loops that end early, lookups and draws, nested, on values that stay of the order of 1."""
    pick = random.Random(seed).choice
    names = ["s.x", "s.y", "u", "v"]

    def value(depth):
        if depth == 0:
            return pick([*names, *names, "s.p", "s.q", "s.table[s.slot]", "s.rng.uniform()"])
        a, b = value(depth - 1), value(pick(range(depth)))
        forms = ["({} + {}) / 2", "np.sin({} * {})", "np.tanh({} - {})", "{} / (1 + {} ** 2)", "min({}, {})"]
        return "(" + pick([*forms, "np.where({0} > 0, np.sqrt({0}), {1})"][: 6 - ("rng" in a)]).format(a, b) + ")"

    def block(depth, pad):
        for _ in range(pick([2, 3])):
            kind = pick(["set", "set", "if", "for", "while"]) if depth else "set"
            if kind == "set":
                yield f"{pad}{pick(names)} = {value(2)}"
                continue
            if kind == "while":
                yield from (f"{pad}n{depth} = 0", f"{pad}while n{depth} < 3 + s.slot:", f"{pad}    n{depth} += 1")
            else:
                yield f"{pad}if {value(1)} > 0.3:" if kind == "if" else f"{pad}for _ in range(s.slot):"
            yield from block(depth - 1, pad + "    ")
            if kind != "if":
                yield from (f"{pad}    if {value(1)} > 0.7:", f"{pad}        break")

    lines = ["import numpy as np", "def step(s):", "    u, v = s.p * s.y, s.q + s.table[0] * s.rng.uniform()"]
    lines += [*block(2, "    "), "    s.x = 0.8 * s.x + 0.3 * np.sin(u + v + s.y)", "    s.left -= 1 + 0 * s.slot"]
    path = folder / f"program{seed}.py"
    path.write_text("\n".join([*lines, "    return s.left <= 0\n"]))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return eagle.kernel(module.step)


@pytest.mark.parametrize("seed", range(3))
def test_random_programs(xp, seed, tmp_path):
    kernel, generator, n = random_kernel(seed, tmp_path), np.random.default_rng(seed), 61
    table = generator.uniform(0.1, 1, 4)
    arrays = dict(zip("xyp", generator.uniform(0.1, 1, (3, n)), strict=True))
    arrays |= {"slot": generator.integers(0, 4, n), "left": generator.integers(1, 7, n), "q": 0.4}
    objects = {"table": lambda: eagle.table(xp.put(table)), "rng": lambda: eagle.Random(5)}
    found = both_ways(xp, eagle.run_until_done, kernel, "x", ["x", "y", "p", "q", "table"], **arrays, **objects)

    def end(**changed):
        given = arrays | {"table": eagle.table(table), "rng": eagle.Random(5)} | changed
        return eagle.run_until_done(kernel, in_place=False, **given).columns["x"]

    h = 1e-6
    for name in "xypq":
        expected = (end(**{name: arrays[name] + h}) - end(**{name: arrays[name] - h})) / (2 * h)
        assert np.isclose(found[name], expected, rtol=1e-4, atol=1e-7).mean() > 0.95, name  # a few cross a branch


@eagle.kernel
def compound(s):
    s.x = s.x * s.rate + s.feed
    s.left -= 1
    return s.left == 0


def test_runs_of_very_different_lengths(xp):
    """The longest needs several levels of the tape."""
    steps = np.array([1, 2, 3, 4, 5, 191, 192, 193, 197, 4_900, 5_001, 300_000, 7, 1])
    rate = 1 - np.linspace(0.1, 2, len(steps)) / steps
    _, pull_back = eagle.vjp(
        eagle.run_until_done, compound, x=xp.put(3 + 0 * rate), rate=xp.put(rate), feed=0, left=xp.put(steps)
    )
    gradient = pull_back(x=1)
    assert xp.get(gradient["x"]) == pytest.approx(rate**steps, 1e-9)
    assert xp.get(gradient["rate"]) == pytest.approx(3 * steps * rate ** (steps - 1.0), 1e-9)
    assert gradient["feed"] == pytest.approx(((1 - rate**steps) / (1 - rate)).sum(), 1e-9)


def test_an_inner_loop_that_converges(xp):
    @eagle.kernel
    def kepler(s):
        anomaly = s.mean
        while abs(step := (anomaly - s.e * np.sin(anomaly) - s.mean) / (1 - s.e * np.cos(anomaly))) > 1e-14:
            anomaly -= step / 8
        s.anomaly = anomaly

    mean, e = np.linspace(0.1, 3, 37), np.linspace(0, 0.6, 37)[::-1] + 0.1
    anomaly = eagle.for_each(kepler, mean=mean, e=e, anomaly=0 * e, in_place=False)["anomaly"]
    found = both_ways(xp, eagle.for_each, kepler, "anomaly", ["mean", "e"], mean=mean, e=e, anomaly=0 * e)
    assert found["mean"] == pytest.approx(1 / (1 - e * np.cos(anomaly)), 1e-9)
    assert found["e"] == pytest.approx(np.sin(anomaly) / (1 - e * np.cos(anomaly)), 1e-9)


def test_a_side_that_is_not_taken_leaves_no_nan(xp):
    @eagle.kernel
    def kernel(s):
        s.y = np.where(s.x > 0, s.k * np.log(s.x) * np.sqrt(s.x), s.k) + np.sqrt(max(s.x - 5, 0) * s.k)
        if s.x != 0:
            s.y += s.k / s.x

    found = both_ways(xp, eagle.for_each, kernel, "y", ["x", "k"], x=np.array([-1.0, 0, 1]), y=np.zeros(3), k=2.0)
    assert list(found["x"]) == [-2, 0, 0] and list(found["k"]) == [0, 1, 1]


def test_vectors_locals_and_single_precision(xp):
    @eagle.kernel
    def turn(s):
        s.p = s.gain * np.stack([s.p[1], s.p[0]]) + s.table[:, s.k] * s.memory
        s.memory *= 2
        s.k += 1
        return s.k == 2

    table = np.array([[1, 2], [3, 4]], np.float32)
    given = {"gain": (2.0, 3.0), "table": eagle.table(xp.put(table)), "memory": eagle.local(np.float32(1))}
    given |= {"p": eagle.vectors(xp.put(np.ones((3, 2)), np.float32)), "k": xp.put([0, 0, 1])}
    outcome = eagle.run_until_done(turn, in_place=False, wrt=["p", "gain", "memory", "table"], **given)
    assert list(outcome.columns) == ["p", "k"] or list(outcome.columns) == ["k", "p"]
    assert xp.get(outcome.derivative("p", "p")).tolist() == [[[6, 0], [0, 6]]] * 2 + [[[0, 2], [3, 0]]]
    assert xp.get(outcome.derivative("p", "gain[0]")).tolist() == [[6, 3], [6, 3], [1, 0]]
    assert xp.get(outcome.derivative("p", "memory")).tolist() == [[10, 11], [10, 11], [2, 4]]
    gradient = eagle.vjp(eagle.run_until_done, turn, **given)[1](p=np.array([[1.0, 0]] * 3))
    assert xp.get(gradient["p"]).tolist() == [[6, 0], [6, 0], [0, 2]] and "32" in str(gradient["p"].dtype)
    assert list(gradient["gain"]) == [13, 4] and gradient["memory"] == 22
    assert xp.get(gradient["table"]).tolist() == [[0, 5], [4, 0]]
    assert xp.get(outcome.derivative("p", "table"))[:, 0].sum(0).tolist() == [[0, 5], [4, 0]]


def test_rows_in_memory(xp):
    @eagle.kernel
    def walk(s):
        s.x = s.x * s.rate + s.pushes[s.k % 12]
        s.path[s.k % 10] = s.x
        s.k += 1
        return s.k == s.last

    columns = {"x": np.ones(13), "rate": np.linspace(0.5, 1, 13), "k": np.zeros(13, int), "last": np.arange(1, 27, 2)}
    columns |= {"pushes": np.random.default_rng(0).random((12, 13)), "path": np.ones((10, 13))}
    found = both_ways(xp, eagle.run_until_done, walk, "path", ["rate", "pushes", "path"], **columns)
    assert found["rate"] == pytest.approx(differences(eagle.run_until_done, walk, "path", "rate", **columns), abs=1e-6)
    assert found["path"][:, :, 1].tolist() == np.diag([0] * 3 + [1] * 7).tolist()


def test_a_row_that_is_read_and_written(xp):
    @eagle.kernel
    def mix(s):
        s.cells[s.k + 1] *= s.cells[s.k]
        s.k += 1
        return s.k == 8

    cells = np.random.default_rng(0).uniform(0.5, 1.5, (9, 11))
    found = both_ways(xp, eagle.run_until_done, mix, "cells", ["cells"], cells=cells, k=np.zeros(11, int))
    assert found["cells"][8] == pytest.approx(cells.prod(0) / cells)


def test_tallied_weights(xp):
    @eagle.kernel
    def absorb(s):
        s.bins.add(s.k, s.w * s.share)
        s.w *= 1 - s.share
        s.k += 1
        return s.k == s.bins.size or s.rng.uniform() < 0.3

    def given():
        columns = {"w": xp.put(np.ones(101)), "k": xp.put(np.zeros(101, int)), "share": 0.25}
        return columns | {"bins": eagle.Tally(4), "rng": eagle.Random(3)}

    outcome, k = eagle.run_until_done(absorb, wrt="share", **(columns := given())), np.arange(4)
    visits = (xp.get(outcome.steps) > k[:, None]).sum(1)
    expected = visits * (0.75**k - 0.25 * k * 0.75 ** (k - 1.0))
    assert columns["bins"].result().total == pytest.approx(visits * 0.25 * 0.75**k)
    assert xp.get(outcome.derivative("bins", "share")) == pytest.approx(expected)

    _, pull_back = eagle.vjp(eagle.run_until_done, absorb, **(columns := given()))
    for weights in ([1, 0, 0, 0], [3, -1, 2, 5]):
        assert pull_back(bins=weights)["share"] == pytest.approx(expected @ weights)
    assert columns["bins"].result().total == pytest.approx(visits * 0.25 * 0.75**k)  # the pull-back adds nothing


def test_sums_are_exact_in_any_order(xp):
    @eagle.kernel
    def scale(s):
        s.x = s.x * s.k + s.x * s.table[s.slot]

    generator = np.random.default_rng(2)
    x = generator.normal(size=5003) * 10.0 ** generator.integers(-320, 300, 5003)
    x = np.concatenate([x, -x[x > 1e-20], -x[x < -1e-20], [5e-324]])
    slots = (abs(x) > 1e-30).astype(int)
    expected = [float(sum(map(Fraction, part.tolist()))) for part in (x, x[slots == 0], x[slots == 1])]
    found = set()
    for order in (np.arange(len(x)), generator.permutation(len(x))):
        columns = {
            "x": xp.put(x[order]),
            "slot": xp.put(slots[order]),
            "k": 1.0,
            "table": eagle.table(xp.put([0.0, 0.0])),
        }
        gradient = eagle.vjp(eagle.for_each, scale, **columns)[1](x=1)
        found.add((float(gradient["k"]), *xp.get(gradient["table"]).tolist()))
    assert len(found) == 1 and list(found.pop()) == pytest.approx(expected, rel=3e-16, abs=0)

    for terms, total in (
        ([1, np.inf], np.inf),
        ([-np.inf, 1], -np.inf),
        ([np.inf, -np.inf], np.nan),
        ([1e308] * 2, np.inf),
    ):
        columns |= {"x": xp.put(terms, float), "slot": xp.put([0, 0])}
        assert np.array_equal(eagle.vjp(eagle.for_each, scale, **columns)[1](x=1)["k"], total, equal_nan=True)


def test_a_failed_sample_has_nan(xp):
    def given():
        return {"x": xp.put([1.0, 1.0]), "rate": xp.put([2.0, 2.0]), "feed": 0, "left": xp.put([2, 99]), "max_steps": 5}

    forward = xp.get(eagle.run_until_done(compound, wrt=["rate"], **given()).derivative("x", "rate"))
    assert forward[0] == 4 and np.isnan(forward[1])
    _, pull_back = eagle.vjp(eagle.run_until_done, compound, **given())
    weighed, left_out = pull_back(x=1), pull_back(x=[1, 0])
    for gradient in (weighed, left_out):
        assert np.array_equal(xp.get(gradient["rate"]), forward, equal_nan=True)
    assert math.isnan(weighed["feed"]) and left_out["feed"] == 3


@pytest.mark.parametrize("call", [eagle.for_each, eagle.run_until_done])
def test_samples_that_are_left_out_keep_their_values(xp, call):
    columns = {"x": np.array([3.0, 3.0]), "rate": np.array([2.0, 2.0]), "feed": 0.0, "left": np.array([1, 1])}
    found = both_ways(
        xp, call, compound, "x", ["x", "rate", "feed"], only=eagle.compact(xp.put([False, True])), **columns
    )
    assert [list(each) for each in found.values()] == [[1, 2], [0, 3], [0, 1]]


def test_the_pull_back_is_that_of_the_call_as_it_was(xp):
    factor = 2.0

    @eagle.kernel
    def kernel(s):
        s.x = factor * s.x * s.k * s.rng.normal()

    x, k, rng = xp.put([1.0, 2.0]), eagle.Scalar(3.0), eagle.Random(1)
    eagle.for_each(kernel, x=xp.put([1.0, 2.0]), k=k, rng=rng)
    result, pull_back = eagle.vjp(eagle.for_each, kernel, x=x, k=k, rng=rng)
    expected = xp.get(result["x"]).copy()
    factor, k.value = 5.0, 7.0
    eagle.for_each(kernel, x=x, k=k, rng=rng)
    for _ in range(2):
        gradient = pull_back(x=1)
        assert xp.get(gradient["x"]) == pytest.approx(expected / [1, 2]) and gradient["k"] == pytest.approx(
            expected.sum() / 3
        )


def test_in_place_and_pickled(any_xp):
    columns = {"x": any_xp.put([3.0]), "rate": any_xp.put([2.0]), "left": any_xp.put([2]), "feed": 0.0}
    outcome = eagle.run_until_done(compound, wrt=["rate"], in_place=any_xp.library != "jax", **columns)
    assert type(outcome.derivative("x", "rate")) is type(columns["x"]) is type(outcome.steps)
    assert list(any_xp.get((outcome.columns or columns)["x"])) == [12]
    assert list(pickle.loads(pickle.dumps(outcome)).derivative("x", "rate")) == [12]
    gradient = eagle.vjp(eagle.run_until_done, compound, **columns | {"x": any_xp.put([3.0]), "left": any_xp.put([2])})[
        1
    ](x=any_xp.put([1.0]))
    assert type(gradient["rate"]) is type(columns["x"]) and list(any_xp.get(gradient["rate"])) == [12]


def test_no_samples(xp):
    columns = {"x": xp.put([], float), "rate": xp.put([], float), "left": xp.put([], int), "feed": 0.0}
    assert eagle.run_until_done(compound, wrt=["x"], **columns).derivative("x", "x").shape == (0,)
    gradient = eagle.vjp(eagle.run_until_done, compound, **columns)[1](x=1)
    assert gradient["x"].shape == (0,) and gradient["feed"] == 0


def test_what_has_no_derivative_is_refused_by_name():
    def given():
        return {"x": np.ones(2), "rate": np.ones(2), "feed": 0.0, "left": np.array([1, 1])}

    @eagle.kernel
    def stacks(s):
        s.stack.push(s.x)
        s.x = s.stack.pop() ** s.n + (s.n & 1)

    outcome = eagle.run_until_done(compound, wrt=["rate"], **given())
    _, pull_back = eagle.vjp(eagle.run_until_done, compound, **given())
    stacked = {"x": np.ones(2), "stack": eagle.Stack(2), "n": 2}
    for words, mistake in {
        "by 'left', since it is a count": lambda: eagle.run_until_done(compound, wrt=["left"], **given()),
        "no variable 'rte'. There are: x, rate, feed": lambda: eagle.run_until_done(compound, wrt=["rte"], **given()),
        "by its name": lambda: eagle.run_until_done(compound, wrt=[np.ones(2)], **given()),
        "of 'steps', since it is a count": lambda: outcome.derivative("steps", "rate"),
        "of 'rate', since it is not an array that the kernel writes": lambda: outcome.derivative("rate", "rate"),
        "by 'x', since the call's wrt does not name it": lambda: outcome.derivative("x", "x"),
        "had no wrt": lambda: eagle.run_until_done(compound, **given()).derivative("x", "x"),
        "of 'left', since it is a count": lambda: pull_back(left=1),
        "by 'left'": lambda: pull_back(x=1)["left"],
        r"shape \(2,\), as the result is": lambda: pull_back(x=np.ones(3)),
        "by the name of its result": lambda: pull_back(np.ones(2)),
        "second order": lambda: eagle.vjp(eagle.run_until_done, compound, wrt=["x"], **given()),
        "first argument is eagle.for_each": lambda: eagle.vjp(compound, **given()),
        "outside a pipeline": lambda: eagle.Pipeline().run_until_done(compound, wrt=("x",), **given()),
        "by 'n', since it is a count": lambda: eagle.for_each(stacks, wrt=["n"], **stacked),
        "through the Stack 'stack'": lambda: eagle.for_each(stacks, wrt=["x"], **stacked),
        "the Stack": lambda: eagle.vjp(eagle.for_each, stacks, **stacked)[1](x=1),
    }.items():
        with pytest.raises(eagle.Error, match=words):
            mistake()
