"""Generators, distributions, tallies with axes and interpolants."""

import copy
import pickle

import numpy as np
import pytest
from scipy import stats
from scipy.interpolate import RegularGridInterpolator

import eagle

N = 50_000
GENERATORS = {
    "philox": lambda: eagle.Random(3),
    "xoshiro": lambda: eagle.Random(3, generator="xoshiro"),
    "sobol": lambda: eagle.Sobol(200, seed=3),
}
each_generator = pytest.mark.parametrize("make", GENERATORS.values(), ids=GENERATORS)


def run(function, xp, shape, **columns):
    out = xp.put(np.zeros(shape))
    columns = {name: xp.put(x) if isinstance(x, np.ndarray) else x for name, x in columns.items()}
    return xp.get(eagle.for_each(eagle.kernel(function), in_place=False, out=out, **columns)["out"])


@pytest.fixture
def host(request):
    return type("Host", (), {"put": staticmethod(np.array), "get": staticmethod(np.asarray)})


def follows(x, law):
    points = law.ppf([0.01, 0.3, 0.5, 0.9, 0.999])
    shares = law.cdf(points)
    return np.all(abs((x[:, None] <= points).mean(0) - shares) <= 5 * np.sqrt(shares * (1 - shares) / len(x)) + 1e-12)


@each_generator
def test_distributions_follow_their_laws(xp, make):
    def draw(s):
        s.out[:2] = s.rng.poisson([2.5, s.a * 30])
        s.out[2] = s.rng.binomial(40, s.a / 3)
        s.out[3] = s.rng.gamma(s.a, 3.0) if s.a > 0 else 0.0
        s.out[4] = s.rng.beta(0.5, s.a)
        s.out[5:8] = s.rng.lognormal(s.a, 0.5, size=3)
        s.out[8:11] = s.rng.direction()
        s.out[11] = s.rng.choice([5.0, 6.0, 7.0], p=[s.a, 0, 6])
        s.out[12] = s.rng.choice(s.weights.size, p=s.weights)
        s.out[13] = s.rng.choice(4)

    weights = eagle.table(xp.put([1.0, 2.0, 0.0, 5.0]))
    out = run(draw, xp, (14, N), a=np.full(N, 2.0), rng=make(), weights=weights)
    laws = [stats.poisson(2.5), stats.poisson(60), stats.binom(40, 2 / 3), stats.gamma(2, scale=3), stats.beta(0.5, 2)]
    laws += [stats.lognorm(0.5, scale=np.exp(2))] * 3 + [stats.uniform(-1, 2)] * 3
    laws += [
        stats.rv_discrete(values=([5, 7], [0.25, 0.75])),
        stats.rv_discrete(values=([0, 1, 3], [1 / 8, 1 / 4, 5 / 8])),
    ]
    assert [k for k, law in enumerate([*laws, stats.randint(0, 4)]) if not follows(out[k], law)] == []
    assert (out[8:11] ** 2).sum(0) == pytest.approx(1)
    assert abs(np.corrcoef(out) - np.eye(14)).max() < 5 / np.sqrt(N)


@pytest.mark.parametrize(
    ("draw", "words"),
    [
        (lambda s: s.rng.poisson(s.a), "mean of poisson"),
        (lambda s: s.rng.binomial(3, s.a), "a p from 0 to 1"),
        (lambda s: s.rng.gamma(s.a), "shape of gamma"),
        (lambda s: s.rng.choice(2, p=[1, s.a]), "weights of choice"),
        (lambda s: s.rng.choice(3, p=[1, 2]), "a weight in p for each"),
    ],
)
def test_a_bad_parameter_is_an_error(host, draw, words):
    def use(s):
        s.out = draw(s)

    with pytest.raises(eagle.Error, match=words):
        run(use, host, 2, a=np.array([0.5, -1]), rng=eagle.Random(1))


def test_normals_come_in_pairs(host):
    def draw(s):
        s.out[:3] = s.a.normal(size=3)
        s.out[3:] = [s.b.normal(), s.b.normal(), s.a.random() - s.b.random()]

    out = run(draw, host, (6, 9), a=eagle.Random(1), b=eagle.Random(1))
    assert (out[[0, 2]] == out[3:5]).all() and not out[5].any()


@each_generator
def test_streams_go_on_in_a_copy_and_start_again_when_reseeded(xp, make):
    def draw(s):
        s.out = s.rng.random()

    rng = make()
    first = run(draw, xp, 20, rng=rng)
    twins = copy.copy(rng), pickle.loads(pickle.dumps(rng))
    second = run(draw, xp, 20, rng=rng)
    assert (first != second).all() and all((run(draw, xp, 20, rng=twin) == second).all() for twin in twins)
    rng.reseed(3)
    assert (run(draw, xp, 20, rng=rng) == first).all()
    assert (run(draw, xp, 5, rng=make(), first_sample=15) == first[15:]).all()


def test_sobol_points_are_scipys_with_their_digits_scrambled(host):
    def draw(s):
        s.out = s.rng.random(40)

    ours, plain = (
        run(draw, host, (40, 256), rng=eagle.Sobol(40, seed=1)),
        stats.qmc.Sobol(40, scramble=False).random(256).T,
    )
    ours = ours[:, np.arange(256) ^ np.arange(256) >> 1]  # SciPy goes in Gray's order
    for boxes in (2, 16, 256):
        assert all(
            len({*zip(a * boxes // 1, b * boxes // 1, strict=True)}) == boxes for a, b in zip(ours, plain, strict=True)
        )
    with pytest.raises(eagle.Error, match="39 dimensions"):
        run(draw, host, (40, 50), rng=eagle.Sobol(39))


@pytest.mark.parametrize("name", ["xoshiro", "sobol"])
def test_noise_and_its_derivatives_take_any_generator(xp, name):
    options = {"step": 0.1, "sigma": 0.5, "t_eval": [0.25, 1.0]}
    problem = (lambda t, y, sigma: 0 * y, lambda t, y, sigma: sigma + 0 * y, (0, 1), xp.put(np.zeros(N)))
    solution, pull_back = eagle.vjp(eagle.solve_sde, *problem, rng=GENERATORS[name](), **options)
    y = xp.get(solution.y)
    assert follows(y[..., 0].ravel() if y.shape[-1] == 2 else y[0].ravel(), stats.norm(0, 0.25))
    end = xp.get(solution.y_final)
    assert follows(end, stats.norm(0, 0.5))
    assert pull_back(y_final=solution.y_final)["sigma"] == pytest.approx((end**2).sum() / 0.5)


@each_generator
def test_a_reverse_pass_repeats_the_draws(xp, make):
    @eagle.kernel
    def grow(s):
        s.x *= 1 + s.rng.gamma(2.0, s.scale)
        return s.rng.random() < 0.3

    columns = {"x": xp.put(np.ones(100)), "scale": xp.put(np.full(100, 0.1))}
    forward = eagle.run_until_done(grow, in_place=False, wrt=["scale"], rng=make(), **columns)
    _, pull_back = eagle.vjp(eagle.run_until_done, grow, rng=make(), **columns)
    assert xp.get(pull_back(x=1.0)["scale"]) == pytest.approx(xp.get(forward.derivative("x", "scale")))


def test_a_shape_has_no_derivative():
    @eagle.kernel
    def draw(s):
        s.x = s.rng.gamma(s.x)

    with pytest.raises(eagle.Error, match="by its shape"):
        eagle.for_each(draw, x=np.ones(3), rng=eagle.Random(1), wrt=["x"])


def test_a_saved_kernel_keeps_its_generator_and_checks_its_field(tmp_path):
    @eagle.kernel
    def draw(s):
        s.x = s.field(s.rng.random())

    field, x = eagle.Interpolant([0, 1], [3, 5]), np.zeros(9)
    draw.save(tmp_path / "draw.eagle", x=x, rng=GENERATORS["xoshiro"](), field=field)
    plugin = eagle.load(tmp_path / "draw.eagle")
    eagle.for_each(plugin, x=x, rng=GENERATORS["xoshiro"](), field=field)
    assert (eagle.for_each(draw, x=x, rng=GENERATORS["xoshiro"](), field=field, in_place=False)["x"] == x).all()
    with pytest.raises(eagle.Error, match="xoshiro"):
        eagle.for_each(plugin, x=x, rng=eagle.Random(1), field=field)
    for other in (eagle.table(np.full(20, 1e9)), eagle.Interpolant([0, 1], np.eye(2))):
        with pytest.raises(eagle.Error, match="must be an Interpolant"):
            eagle.for_each(plugin, x=x, rng=GENERATORS["xoshiro"](), field=other)


@eagle.kernel
def score(s):
    s.tally.add_at(s.p, s.weight)


def test_a_tally_bins_as_histogramdd_and_has_derivatives(xp):
    edges = np.linspace(-1, 1, 11), np.array([-np.inf, 0, 0.1, 0.5]), np.array([-0.5, 0.5])
    generator = np.random.default_rng(0)
    p, weight = generator.integers(-12, 13, (3, 5000)) / 10, generator.random(5000)
    tally = eagle.Tally(edges=edges)
    _, pull_back = eagle.vjp(eagle.for_each, score, p=xp.put(p), weight=xp.put(weight), tally=tally)
    expected = np.histogramdd(p.T, edges, weights=weight)[0]
    assert tally.result().total == pytest.approx(expected) and tally.shape == (10, 3, 1)
    assert (pickle.loads(pickle.dumps(tally)) + tally).result().total == pytest.approx(2 * expected)
    cotangent = generator.random(tally.shape)
    assert xp.get(pull_back(tally=cotangent)["weight"]) @ weight == pytest.approx((cotangent * expected).sum())
    with pytest.raises(eagle.ColumnError, match="edges"):
        tally + eagle.Tally(edges=[2 * each for each in edges])
    eagle.for_each(score, p=xp.put(np.full((3, 4), np.nan)), weight=1.0, tally=tally)
    with pytest.raises(eagle.Error, match="4 deposits were out of range for the 10 by 3 by 1"):
        tally.result()


def test_a_kernel_follows_the_shape_of_its_tally():
    @eagle.kernel
    def last(s):
        s.tally.add((s.i, s.tally.shape[1] - 1))

    for shape in ((2, 3), (3, 2)):
        eagle.for_each(last, i=np.array([1, 1, 0]), tally=(tally := eagle.Tally(shape)))
        assert tally.result().total[:2, -1].tolist() == [1, 2] and len(tally.result().to_pandas()) == 6
    with pytest.raises(eagle.TraceError, match="takes a tuple of 3"):
        eagle.for_each(last, i=np.array([1]), tally=eagle.Tally((2, 2, 2)))
    with pytest.raises(eagle.TraceError, match="takes a tuple of 1"):
        eagle.for_each(eagle.kernel(lambda s: s.tally.add((s.i, 0))), i=np.array([1]), tally=eagle.Tally(6))
    with pytest.raises(eagle.TraceError, match="with edges"):
        eagle.for_each(score, p=np.ones(2), weight=1.0, tally=eagle.Tally(4))


def test_totals_reach_the_next_recorded_call(xp):
    if xp.library == "jax":
        pytest.skip("its arrays cannot be written")

    @eagle.kernel
    def share(s):
        s.weight = s.weight / s.totals[int(s.p)]

    tally, totals, weight = eagle.Tally(edges=[0, 1, 2]), xp.put(np.zeros(2)), xp.put([1.0, 3.0, 5.0])
    p, pipeline = xp.put([0.5, 0.5, 1.5]), eagle.Pipeline(xp.device)
    pipeline.reset(tally)
    pipeline.for_each(score, p=p, weight=weight, tally=tally)
    pipeline.totals(tally, totals)
    pipeline.for_each(share, p=p, weight=weight, totals=eagle.table(totals))
    for expected in ([4, 5], [1, 1]):
        pipeline.replay()
        assert xp.get(totals).tolist() == expected and xp.get(weight).tolist() == [0.25, 0.75, 1]
    tally.totals(direct := xp.put(np.zeros(4))[::2])
    assert xp.get(direct).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: eagle.Tally(), "either"),
        (lambda: eagle.Tally((2**20, 2**20)), "limit"),
        (lambda: eagle.Tally(edges=[0, 1, 1]), "must rise"),
        (lambda: eagle.Tally(edges=[[0, 1], [2]]), "axis 1 is empty"),
        (lambda: eagle.Tally(2).totals(np.zeros(3)), "shape"),
        (lambda: eagle.Tally(2).totals(np.zeros(2, np.float32)), "float64"),
        (lambda: eagle.Random(1, generator="pcg"), "xoshiro"),
        (lambda: eagle.Sobol(0), "dimensions"),
        (lambda: eagle.Interpolant([0, 2, 1], [0, 0, 0]), "must rise"),
        (lambda: eagle.Interpolant(([0, 1], [0, 1, 2]), np.zeros((3, 2))), "shape"),
        (lambda: eagle.Interpolant([0, 1], [0, 1j]), "real numbers"),
        (lambda: eagle.Interpolant([0, 1], [0, 1], outside="wrap"), "nearest"),
    ],
)
def test_bad_settings_are_refused(make, words):
    with pytest.raises(eagle.Error, match=words):
        make()


def test_a_field_of_vectors_is_scipys_inside_and_what_was_asked_outside(xp):
    def read(s):
        s.out = s.field(s.p)

    generator = np.random.default_rng(1)
    axes, values = (np.linspace(1, -1, 21), np.geomspace(0.01, 1, 7)), generator.normal(size=(21, 7, 3))
    p = generator.integers(-24, 25, (2, 2000)) / 20
    ours = run(read, xp, (3, 2000), p=p, field=eagle.Interpolant(axes, values, outside=7))
    assert ours.T == pytest.approx(RegularGridInterpolator(axes, values, bounds_error=False, fill_value=7)(p.T))
    ours = run(read, xp, (3, 2000), p=p, field=eagle.Interpolant(axes, values, outside="nearest"))
    assert ours.T == pytest.approx(RegularGridInterpolator(axes, values)(np.clip(p.T, [-1, 0.01], 1)))
    for bad in (1.01, np.nan):
        with pytest.raises(eagle.Error, match="outside 'field'"):
            run(read, xp, (3, 2), p=np.array([[0, 0], [0.5, bad]]), field=eagle.Interpolant(axes, values))


def test_a_node_keeps_its_value_beside_an_infinite_one(host):
    def read(s):
        s.out = s.field(s.x)

    x, values = np.arange(0, 5, 0.5), [1, 2, np.inf, 4]
    assert (
        run(read, host, 10, x=x, field=eagle.Interpolant(range(4), values, outside="nearest"))
        == np.interp(x, range(4), values)
    ).all()


def test_a_choice_from_a_table_is_zero_where_it_is_not_made(host):
    def draw(s):
        s.out = s.rng.choice(s.values, p=s.flags, where=s.index > 0)

    tables = {"values": eagle.table(np.array([7, 8])), "flags": eagle.table(np.array([False, True]))}
    assert run(draw, host, 3, rng=eagle.Random(1), **tables).tolist() == [0, 8, 8]


def test_only_a_point_that_is_used_must_be_inside(host):
    def read(s):
        s.out = s.field(s.x) if s.x <= 2 else -1.0

    assert run(read, host, 3, x=np.array([0.5, 2, 9]), field=eagle.Interpolant([0, 1, 2], [0, 4, 3])).tolist() == [
        2,
        3,
        -1,
    ]


@pytest.mark.parametrize("span", [(0, 100), (100, 0)])
def test_a_solve_finds_a_narrow_pulse_in_a_field(xp, span):
    field = eagle.Interpolant([0, 37, 37.001, 37.002, 100], [0, 0, 1000, 0, 0], outside=0)
    solution = eagle.solve_ode(lambda t, y, rate: rate(t), span, xp.put([0.0]), rate=field)
    assert xp.get(solution.y_final) == pytest.approx(np.sign(span[1] - span[0]))


def test_a_field_has_a_slope(xp):
    field = eagle.Interpolant([0, 1, 3], [0, -2, -6])
    for method in (None, "Rodas5P"):
        solution = eagle.solve_ode(lambda t, y, f: f(y), (0, 1), xp.put([2.5]), method, f=field, wrt=["y0"], rtol=1e-8)
        assert xp.get(solution.derivative("y_final", "y0")) == pytest.approx(np.exp(-2), 1e-5)
