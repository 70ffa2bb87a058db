"""The parts of Python that a trace could get wrong unnoticed: each is as in CPython, or is refused."""

import abc
import collections
import contextlib
import dataclasses
import enum
import functools
import heapq
import math
import runpy
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from test_flow import ARGUMENTS, agree

import eagle
from eagle._trace import trace

X = np.array([-2.5, -1, -0.3, 0, 0.2, 0.5, 1, 1.7, 2.675, 3, 7.25])


class Tank(abc.ABC):  # noqa: B024
    def __init__(self, level):
        self._level, self._area, self.changes = level if level > 0 else 0.0, None, 0

    def __iadd__(self, amount):
        self._level += amount
        return self

    def __lshift__(self, amount):
        self.changes += amount

    @property
    def level(self):
        return self._level

    @level.setter
    def level(self, level):
        self._level, self.changes = level, self.changes + 1

    @property
    def area(self):
        if self._area is None:
            self._area = 2 * self._level
        return self._area

    @functools.cached_property
    def mass(self):
        return 3 * self._level


@dataclasses.dataclass
class Checked:
    x: float

    def __post_init__(self):
        self.x = self.x if self.x < 2 else -1


@dataclasses.dataclass(slots=True)
class Slim:
    x: float


class Phase(enum.Enum):
    ICE, WATER = "ice", "water"


def unseen_stores(s):
    tank, notes = Tank(s.x), {"calls": 0}

    def count():
        try:
            return 1
        finally:
            notes["calls"] += 1

    def counting():
        for k in range(4):
            yield k + count()

    early = tank.mass + tank.area if s.x > 2 else 0
    if s.x > 0:
        tank += count()
        tank.level = tank.level + 1
    while tank.changes < s.x:
        tank << 2
    for k in counting():
        if k > s.x:
            break
    for _ in range(100):
        tank += 0.5
    return early, tank.level, tank.changes, tank.mass, tank.area, notes["calls"]


def library_stores(s):
    matrix, row, heap, counts = np.zeros((2, 2)), np.array([-1.0, 2]), [3.0, 5.0], collections.Counter(a=1)
    if s.x > 0:
        np.fill_diagonal(matrix, 1)
        np.maximum(row, 0, out=row)
        heapq.heapreplace(heap, 4.0)
        counts.subtract("aa")
    else:
        np.copyto(matrix, [4, 5])
        counts["a"] += 2
    return *matrix.ravel(), *row, *heap, counts["a"]


def copies(s):
    first, second, force = [s.x, 1.0], {"a": 1.0}, np.zeros(2)
    chosen, named = (first.copy(), second.copy()) if s.x > 0 else (first[::-1], {"a": s.x})
    chosen[0] += 2
    named["a"] += 2
    last = [s.x, 1.0]
    if s.x > 1:
        last = [3.0, 4.0]
    last[0] += 1
    while last[1] < s.x + 3:
        last[1] += 1
        if last[1] > 2:
            last = [last[0] * 2, last[1]]
        last[0] -= 1
    force += np.array([s.x, 1.0])
    other, shared = np.ones(2).copy() * 2, np.asarray(force).astype(float, copy=False)
    other[0] = s.x
    force += 1
    return *first, *chosen, named["a"], *last, *other, *shared


def choices(s):
    def hit(x):
        return None if x < 0 else (x, 1.0)

    def scaler(x):
        def scale():
            return factor

        factor = 2.0
        if x > 0:
            return scale
        factor = 3.0
        return scale

    pairs, found, phase = zip([1, 2], [3, 4], strict=True), hit(s.x), Phase.ICE if s.x < 0 else Phase.WATER
    assert s.x < 9, "x is %g" % s.x  # noqa: UP031
    kinds = np.isscalar(s.x), type(float(s.x)) is float, isinstance(found, tuple)
    phases = phase is Phase.ICE, phase != Phase.ICE, phase in (Phase.WATER,)
    made = Checked(s.x).x, (Slim(s.x) if s.x > 1 else Slim(2)).x, scaler(s.x)(), sum(a * b for a, b in pairs)
    return *kinds, *phases, *made, -1 if found is None else found[0]


def numbers(s):
    k = int(s.x) + 31
    zeros = math.copysign(1, -int(s.x)), math.copysign(1, int(s.x) * -3)
    return int(s.x > 0), (3**k + 1) % 10, int(3**k) % 7, round(float(s.x), 2), *zeros


def untaken_errors(s):
    def fail():
        raise ValueError

    edges, bin, zero = [0, 1, 2, 100], 0, 0.0
    while s.x > edges[bin]:
        bin += 1
    if s.x > 100:
        bin = 2 * fail()
    elif s.x > 50:
        bin = {}["key"]
    return bin, 1 / zero if s.x > 100 else s.x, s.x > 100 and math.log(zero)


def test_objects_choices_and_numbers_are_as_in_python(xp):
    agree(xp, unseen_stores, library_stores, copies, choices, numbers, untaken_errors, rel=1e-15, x=X)
    assert sys.getprofile() is None


def long_loops(s):
    shifted = turned = decided = dosed = s.x
    for k in range(70):
        shifted += (1 << k) % 7
    for k in range(-50, 50):
        turned += math.atan2(-k, -1) + round(k * 0.005, 2)
    for k in range(1, 130):
        decided += math.floor(math.log(k, 5))
    for day in range(70):
        try:
            dosed += {10: 1.0}[day]
        except Exception:  # noqa: BLE001
            dosed /= 2
    u, v, count = np.stack([s.x, 1.0]), np.zeros(2), 0
    for _ in range(70):
        v[0] = u[0] + 1
        u, v = v, u
    for _ in range(70):
        count += 2
        dosed += 1
    return shifted, turned, decided, dosed, *u, list(range(200))[count]


def time_loops(s):
    state, count, t = {"v": 0.0}, 0, 0.0
    for step in range(3000):
        state["v"] += 0.01 * ((s.x if step >= 10 else 0.0) - math.sin(state["v"]))
        count += 1
    v = state["v"]
    while t < 30:
        v += 0.01 * math.sin(v + t)
        t += 0.01
    return v, t, count


def test_a_long_loop_gives_what_unrolling_gives(xp):
    agree(xp, long_loops, time_loops, rel=1e-12, x=X)
    assert trace(lambda s: setattr(s, "x", sum(time_loops(s))), ARGUMENTS, False).source.count("sin(") < 100


def test_a_constant_that_does_not_fit_widens_its_variable(xp):
    def widened(s):
        return 1e100 if s.x < 1 else s.x, math.log(1e-300 if s.x < 1 else s.x), 1000 if s.n < 3 else s.n

    agree(xp, widened, rel=1e-14, x=X.astype(np.float32), n=np.arange(11, dtype=np.int8))


def test_derivatives_at_points_where_a_formula_has_a_seam(xp):
    @eagle.kernel
    def slopes(s):
        functions = lambda x: np.logaddexp(0, x), lambda x: np.linalg.det([[0, 1], [x, 2]]), lambda x: np.sinc(x + 1e-9)
        s.out = [eagle.jacobian(function)(s.x) for function in functions]

    eagle.for_each(slopes, x=xp.put([0.0]), out=(out := xp.put(np.zeros((3, 1)))))
    assert xp.get(out)[:, 0] == pytest.approx([0.5, -1, -(np.pi**2) / 3e9], rel=1e-12, abs=0)


@eagle.kernel
def failing(s):
    if s.way == 1:
        s.x = {}["key"]
    if s.way != 2:
        flag = True
    if s.way == 3:
        raise ValueError("%g" % s.x)  # noqa: UP031
    s.x = (int(s.way) * 2**61) % 7 if flag else len(s.table) + eagle.repeat_until(2, lambda v: None if s.x else True)[1]


@pytest.mark.parametrize(
    ("way", "words", "line"),
    [(1, "KeyError", 3), (2, "flag is used", 4), (3, "ValueError", 7), (4, "overflows", 8)],
)
def test_an_exception_on_a_samples_own_path_is_an_error_with_its_line(xp, way, words, line):
    table = eagle.table(xp.put([1.0]))
    eagle.for_each(failing, x=xp.put([1.0]), way=xp.put([0]), table=table)
    with pytest.raises(eagle.Error, match=f"{words}.*:{failing._function.__code__.co_firstlineno + line}\\b"):
        eagle.for_each(failing, x=xp.put([1.0]), way=xp.put([way]), table=table)


def test_a_mistake_in_a_branch_shows_at_once():
    with pytest.raises(NameError):
        trace(lambda s: s.x > 0 and misspelt, ARGUMENTS, False)  # noqa: F821


def changing_a_chosen_array(s):
    left, right = np.zeros(2), np.ones(2)
    (left if s.x < 0 else right)[0] += 1  # here
    s.x = left[0]


def changing_what_a_vector_may_be(s):
    items = [1.0, 2.0]
    chosen = items if s.x > 0 else s.p * 2
    items[0] = 7  # here
    s.x = chosen[0]


def changing_what_a_loop_may_have_kept(s):
    p = start = np.ones(2)
    while p[0] > s.x:
        p = p / 2
    p[1] = 9  # here
    s.x = start[1]


def swallowing(s):
    with contextlib.suppress(Exception):
        s.x = np.arange(99.0)[int(s.x)]  # here


def swallowing_unseen(s):
    def items():
        try:
            yield [1.0, 2.0][s.x.astype(int)]  # here
        except TypeError:
            yield 0

    s.x = sum(items())


def catching_all(s):
    try:  # here
        s.x = 1 / float(s.x)
    except Exception:  # noqa: BLE001
        s.x = 0


def asking_which(s):
    a, b = Checked(0), Checked(1)
    s.x = (a if s.x > 0 else b) is a  # here


def searching(s):
    a, b = Tank(0), Tank(1)
    s.x = (a if s.x > 0 else b) in [a]  # here


def asking_the_class(s):
    s.x = isinstance(Slim(1) if s.x > 0 else Checked(1), Slim)  # here


def asking_unseen(s):
    def gaps(x):  # here
        yield x is None

    s.x = sum(gaps(s.x if s.x > 0 else None))


def matching(s):
    match s.x if s.x > 0 else None:  # here
        case None:
            s.x = 1


def asking_for_an_attribute(s):
    notes = SimpleNamespace()
    if s.x > 0:
        notes.kind = "hit"
    s.x = hasattr(notes, "kind")  # here


def assigning_unseen(s):
    count = 0

    def counting():  # here
        nonlocal count
        yield (count := count + 1)

    s.x = sum(counting()) if s.x > 0 else count


def sharing_an_iterator(s):
    terms = iter([1, 2, 3])
    for term, _ in zip(terms, "abc", strict=True):
        if term > s.x:
            break
    s.x = sum(terms)  # here


def repeating_a_list(s):
    s.x = len(([1, 2] if s.x > 0 else s.p) * 2)  # here


def ordering(s):
    s.x, _ = ({"a": 1, "b": 2} if s.x > 0 else {"b": 3, "a": 4}).values()  # here


def unrolling_too_much(s):
    weights = list(range(999))
    for k in range(999):  # here
        s.x += weights[k]


@pytest.mark.parametrize(
    ("kernel", "cure"),
    [
        (changing_a_chosen_array, "Choose copies"),
        (changing_what_a_vector_may_be, "Choose copies"),
        (changing_what_a_loop_may_have_kept, "Choose copies"),
        (swallowing, "needs a number"),
        (swallowing_unseen, "needs a number"),
        (catching_all, "raises nothing to catch"),
        (asking_which, "cannot tell which"),
        (searching, "cannot tell which"),
        (asking_the_class, "inside the branches"),
        (asking_unseen, "plain function"),
        (matching, "if and elif"),
        (asking_for_an_attribute, "only some samples have assigned kind"),
        (assigning_unseen, "count would change for all"),
        (sharing_an_iterator, "Make a list"),
        (repeating_a_list, r"np\.stack"),
        (ordering, "one dict or another"),
        (unrolling_too_much, "minutes to compile"),
    ],
)
def test_what_would_differ_from_python_is_refused_with_its_line(kernel, cure, monkeypatch):
    monkeypatch.setattr("eagle._trace.loops._MOST_UNROLLED_NODES", 200)
    with pytest.raises(eagle.TraceError, match=f"^.*{cure}.*\n.*# here"):
        trace(kernel, ARGUMENTS, False)


def test_long_chains_and_deep_nests_of_conditions(tmp_path):
    chain = [f"    {'el' * (k > 0)}if s.x < {k}: s.x = {k}" for k in range(200)]
    nest = [f"{'    ' * k}{'for _ in (0,)' if k % 5 == 0 else f'if s.x > {k}'}:" for k in range(1, 31)]
    (path := tmp_path / "deep.py").write_text("\n".join(["def kernel(s):", *chain, *nest, "    " * 31 + "s.x = 0"]))
    trace(runpy.run_path(str(path))["kernel"], ARGUMENTS, False)
