"""What the tracer decides and refuses. Nothing here is compiled."""

import collections
import functools
import math
import queue
import random
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest
from programs import DTYPES, random_columns, random_program

import eagle
from eagle._trace import Argument, Traced, trace

F64, I64 = np.dtype(float), np.dtype(int)
ARGUMENTS = {
    "x": Argument("input", F64),
    "speed": Argument("input", np.dtype("float32")),
    "n": Argument("input", np.dtype("int8")),
    "p": Argument("input", F64, 3),
    "dt": Argument("parameter", F64, weak=True),
    "g": Argument("parameter", F64, 3, weak=True),
    "t": Argument("table", F64),
    "matrix": Argument("table", F64, 2),
    "rng": Argument("random", F64),
}
GENERATOR = np.random.default_rng(0)
LONG = np.arange(65.0)
SETTINGS = SimpleNamespace(weights=np.ones(3))


def traced(expression: Callable[[Any], Any], target: str = "x", **changed: Argument) -> Traced:
    return trace(lambda s: setattr(s, target, expression(s)), ARGUMENTS | changed, False)


def declared(result: Traced) -> dict[str, tuple[str, str]]:
    return {column.name: (column.role, column.dtype.name) for column in result.columns}


def into_numpy_component(s: Any) -> None:
    SETTINGS.weights[0] = s.x


def into_numpy_vector(s: Any) -> None:
    SETTINGS.weights += s.p


def through_a_mask(s: Any) -> None:
    s.x[s.x < 0] = 0


def into_shared_vector(s: Any) -> None:
    s.g[1:][0] = 1


def through_a_pass(s: Any) -> Any:
    kept = queue.SimpleQueue()
    eagle.repeat_until(3, lambda v: kept.put(v.x + 1) or True, x=s.x)
    return [kept.get() for _ in range(kept.qsize())][-1] + 1


MISTAKES = [
    (lambda s: s.x > 0 & s.x < 1, "Parenthesise"),
    (lambda s: sorted(s.p)[1], "with min and max"),
    (lambda s: math.sin(s.p), "one number, not a vector"),
    (lambda s: math.comb(s.n, 2), r"no math\.comb"),
    (lambda s: sum(range(s.n)), "only a for statement"),
    (lambda s: len(range(s.x)), r"int\(x\)"),
    (lambda s: (s.x > 0) is True, "Write =="),
    (lambda s: np.linalg.inv(s.p), "one square matrix"),
    (lambda s: np.linalg.solve(np.eye(2), s.p), "of as many"),
    (lambda s: eagle.jacobian(s.x), "takes a function"),
    (lambda s: s.sped, "no column sped. Did you mean speed"),
    (lambda s: getattr(s, "sped", 0), "Did you mean speed"),
    (lambda s: setattr(s, "sped", 0), "Did you mean speed"),
    (lambda s: setattr(s, "dt", 0), "one value for all samples"),
    (lambda s: setattr(s, "n", s.x), "n holds int8, and this value is float64"),
    (lambda s: setattr(s, "n", s.n / 2), "astype"),
    (lambda s: s.n + 300, "300 does not fit int8"),
    (lambda s: s.n**-1, "negative power"),
    (lambda s: -(s.x > 0), "boolean negative"),
    (lambda s: s.x * 1j, "not with 1j"),
    (lambda s: s.p, r"x has shape \(\) for each sample"),
    (lambda s: s.p + s.p[:2], r"shapes \(3,\) and \(2,\)"),
    (lambda s: s.p[3], "out of bounds"),
    (lambda s: s.p[s.x], "integer"),
    (lambda s: s.x[0], "one number of one sample"),
    (lambda s: np.sum(s.x), r"eagle\.reduce"),
    (lambda s: np.roll(s.x, 1), "cannot reach its neighbours"),
    (lambda s: s.index / s.x.size, "number of samples as a keyword"),
    (lambda s: s.index / np.size(s.x), "one number of one sample"),
    (lambda s: np.max(s.x, s.speed), r"two values, write np\.maximum"),
    (lambda s: setattr(s.p, "x", 0), "no x to assign"),
    (lambda s: s.x * eagle.Scalar(1.0), "cannot capture a Scalar"),
    (lambda s: np.random.normal(s.x), r"eagle\.Random"),
    (lambda s: np.sort(s.p), r"no np\.sort"),
    (lambda s: np.sum(s.p, keepdims=True), r"takes \(a, axis\)"),
    (lambda s: np.sum([s.x > 0, s.n > 0]), r"np\.stack"),
    (lambda s: np.sum([s.n.astype(np.int32)] * 2), "without widening"),
    (lambda s: np.max([s.x, 0.0]), r"Build the vector with np\.stack"),
    (lambda s: np.sin(np.array([s.x, 0.0])), r"np\.stack"),
    (lambda s: LONG[s.n], r"eagle\.table"),
    (lambda s: s.t[s.x], "index is an integer"),
    (lambda s: s.matrix[0][1], r"table\[j, i\]"),
    (lambda s: s.matrix[[0, 1], [1, 0]], "one axis only"),
    (lambda s: s.t * 2, r"table\[i\]"),
    (lambda s: s.rng.normals(), "Did you mean normal"),
    (lambda s: s.rng.integers(5, 3), "no integers"),
    (lambda s: s.rng.integers(np.int8(3), 3), "no integers"),
    (lambda s: s.rng.integers(300, dtype=np.uint8), "does not fit uint8"),
    (lambda s: s.rng.integers(2**63 + 1), "does not fit int64"),
    (lambda s: s.rng.uniform(1, 0), "low no greater"),
    (lambda s: s.rng.uniform(-1e308, 1e308), "finite bounds"),
    (lambda s: s.rng.normal(0, [1, -1]), "not be negative"),
    (lambda s: s.rng.normal(s.p, size=1), "cannot take arguments"),
    (lambda s: s.rng.random(dtype=int), "float32 or float64"),
    (lambda s: np.select([s.x], [1]), "takes conditions"),
    (lambda s: np.interp(s.x, [0, 1], [0, 1, 2]), "of one length"),
    (lambda s: s.x + np.random.normal(), "would draw once"),
    (lambda s: s.x + random.random(), "would draw once"),
    (lambda s: s.x + GENERATOR.normal(), "would draw once"),
    (lambda s: s.x + np.random.default_rng().normal(), "would draw once"),
    (lambda s: eagle.repeat_until(s.n, lambda v: True), "constant integer"),
    (lambda s: eagle.repeat_until(3, lambda v: None), "returns whether it is done"),
]


@pytest.mark.parametrize(("mistake", "cure"), MISTAKES, ids=[cure for _, cure in MISTAKES])
def test_a_mistake_gets_its_line_and_a_cure(mistake: Any, cure: str) -> None:
    line = mistake.__code__.co_firstlineno

    def kernel(s: Any) -> None:
        s.x = mistake(s)

    with pytest.raises(eagle.TraceError, match=f"^.*{cure}") as caught:  # the quoted line holds the cure too
        trace(kernel, ARGUMENTS, False)
    place = str(caught.value).partition(": ")[0]
    assert place == f"{__file__}:{line if 'x has shape' not in cure else kernel.__code__.co_firstlineno + 1}"


@pytest.mark.parametrize(
    ("kernel", "until_done", "cure"),
    [
        (into_numpy_component, False, "inside the function"),
        (through_a_mask, False, r"x = np\.where"),
        (into_numpy_vector, False, "a = a \\+ b"),
        (into_shared_vector, False, "one value for all samples"),
        (lambda s: setattr(s, "x", through_a_pass(s)), False, "has ended"),
        (lambda s: None, False, "changes nothing"),
        (lambda s: None, True, "returns whether it is done"),
        (lambda s: s.x * 2, False, "Assign results to columns"),
        (lambda s: s.n, True, "eagle.Status"),
        (lambda s: np.where(s.x > 0, 77, 0), True, "eagle.Status"),
        (lambda s: s.p > 0, True, r"np\.any"),
    ],
)
def test_a_wrong_statement_or_return_is_refused(kernel: Any, until_done: bool, cure: str) -> None:
    with pytest.raises(eagle.TraceError, match=cure):
        trace(kernel, ARGUMENTS, until_done)


def test_a_call_needs_an_array() -> None:
    with pytest.raises(eagle.TraceError, match="needs an array"):
        trace(lambda s: s.index > 3, {}, True)


def test_roles_follow_from_use() -> None:
    def kernel(s: Any) -> Any:
        s.p[1] += s.dt
        s.x = s.speed * s.index
        return s.n > 0

    roles = {name: role for name, (role, _) in declared(trace(kernel, ARGUMENTS, False)).items()}
    assert roles.items() >= {"p": "state", "x": "output", "speed": "input", "dt": "parameter", "index": "index"}.items()
    assert [trace(kernel, ARGUMENTS, until_done).kind for until_done in (False, None)] == ["once", "until-done"]


def test_a_python_number_travels_as_what_it_meets() -> None:
    whole = Argument("parameter", I64, weak=True)
    for real in (lambda s: s.x * s.dt, lambda s: -s.dt * s.x + (1 - s.dt) ** 2 / 2, lambda s: s.x * (s.dt > 0)):
        assert traced(real, dt=whole).source == traced(real).source
    assert declared(traced(lambda s: s.speed * s.dt))["dt"] == ("parameter", "float32")
    assert declared(traced(lambda s: s.n + s.dt + s.x * s.dt, dt=whole))["dt"] == ("parameter", "int8")
    assert declared(traced(lambda s: s.dt - s.k, dt=whole, k=whole))["dt"] == ("parameter", "int64")


def test_types_are_numpys() -> None:
    columns = random_columns(0, 1)
    arguments = {name: Argument("input", x.dtype) for name, x in columns.items() if np.ndim(x)}
    for seed in range(10):
        program = random_program(seed, 200)
        with np.errstate(all="ignore"):
            expected = [x.dtype for x in program(SimpleNamespace(**columns)).values()]

        def kernel(s: Any, program: Any = program, expected: Any = expected) -> bool:
            assert [x.dtype for x in program(s).values()] == expected
            return True

        assert set(expected) <= set(DTYPES)
        trace(kernel, arguments | {"real": ARGUMENTS["dt"]}, True)


def test_equal_expressions_are_shared_and_squares_are_products() -> None:
    source = traced(lambda s: np.sin(s.x) ** 2 + np.sin(s.x) + s.rng.random() * s.rng.random()).source
    assert [source.count(word) for word in ("sin(", "pow(", ".uniform(")] == [1, 0, 2]


def test_a_deep_expression_stays_small() -> None:
    def deep(s: Any) -> Any:
        return functools.reduce(lambda x, _: np.where(x > 0, x * x, x), range(10_000), s.t[s.n])

    assert len(traced(deep).source.splitlines()) < 100_000


def test_the_text_depends_only_on_what_is_computed() -> None:
    def kernel(s: Any) -> None:
        s.p += s.g * s.dt

    assert trace(kernel, ARGUMENTS, None) == trace(kernel, dict(reversed(ARGUMENTS.items())), None)


def test_a_name_stays_a_string() -> None:
    source = traced(lambda s: 1, 'é"); #{}\n', **{'é"); #{}\n': ARGUMENTS["x"]}).source
    assert r'("\303\251\042\051\073\040\043\173\175\012")' in source


def test_a_draw_from_a_hidden_generator_is_refused() -> None:
    held = collections.ChainMap({"rng": GENERATOR})

    def importing(s: Any) -> float:
        from numpy.random import normal

        return normal()

    for draw in (lambda s: held["rng"].random(), importing):
        with pytest.raises(eagle.TraceError, match="would draw once"):
            traced(draw)


def test_a_draw_through_scipy_is_refused() -> None:
    stats = pytest.importorskip("scipy.stats")
    frozen = stats.norm(1, 2)
    for draw in (lambda s: stats.norm.rvs(), lambda s: frozen.rvs()):
        with pytest.raises(eagle.TraceError, match="would draw once"):
            traced(draw)


def test_a_failure_inside_scipy_points_at_the_call() -> None:
    spline = pytest.importorskip("scipy.interpolate").CubicSpline([0, 1, 2], [0, 1, 4])
    with pytest.raises(eagle.TraceError, match=f"^{__file__}.*scipy cannot be traced"):
        traced(lambda s: spline(s.x))


def test_a_function_of_numba_is_traced_through_its_plain_form() -> None:
    double = pytest.importorskip("numba").njit(lambda x: 2 * x)
    with pytest.raises(eagle.TraceError, match=f"^{__file__}.*py_func"):
        traced(lambda s: double(s.x))
    assert traced(lambda s: double.py_func(s.x)) == traced(lambda s: 2 * s.x)
