"""Compiled kernels against NumPy and closed forms. Each holds many expressions, since compiling takes seconds."""

import math
import runpy
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from programs import Results, compare, random_columns, random_program

import eagle


@pytest.mark.parametrize("seed", [1, 2])
def test_random_programs_match_numpy(xp: Any, seed: int) -> None:
    compare(xp, random_program(seed, 90), **random_columns(seed, 1003))


def test_vectors_match_numpy(xp: Any) -> None:
    matrix = np.array([[1.0, 2, 0], [0, -1, 4]])

    def functions(s: Any) -> Results:
        x, y, z = s.p
        moved = s.p.copy()
        alias, tail = moved, moved[1:]
        moved += s.q
        tail[0] = 5
        return {
            "aliases": alias,
            "broadcast": s.p * x - s.q[::-1],
            "np.array": np.array([y, -x, z]) * 2 + s.q,
            "np.stack": np.where(s.p > 0, np.stack([x, y, s.count[0]]), 0),
            "matrix": matrix @ s.p,
            "cross": np.cross(s.p, s.q, axis=0),
            "~norm": np.linalg.norm(s.p, axis=0) + np.linalg.norm(s.q, np.inf, axis=0),
            "sum": np.sum(s.p * s.q, axis=0) + sum(s.q) + s.p.prod(0),
            "narrow sum": s.count.sum(axis=0) + (s.p > 0).sum(axis=0),
            "~mean": s.count.mean(axis=0),
            "extremes": np.concatenate([np.stack([s.p.min(0), s.p.max(0)]), np.roll(s.q, 1, axis=0)]),
            "argmax": np.argmax(s.p, axis=0) * 3 + np.argmin(s.q, axis=0),
            "any": np.any(s.p > 3, axis=0) ^ np.all(s.q < 3, axis=0),
            "~spread": np.std(s.p, axis=0) + s.q.var(0, ddof=1),
            "interp": np.interp(x, [-4, 0, 0.5, 4.5], [1, 3, -2, 6], right=9),
            "polyval": np.polyval([2, 0, -1], x),
        }

    p, q, count = np.random.default_rng(3).integers(-9, 10, (3, 3, 101))  # small, so that the arithmetic is exact
    compare(xp, functions, p=p + 0.5, q=q + 0.25, count=(count * 14).astype(np.int8))


def test_what_is_assigned_is_written(xp: Any) -> None:
    def kinetic(v: Any) -> Any:
        return v @ v / 2

    @eagle.kernel
    def step(s: Any) -> None:
        old = s.x
        s.x += 1
        s.a, s.b = s.b, s.a
        before, alias = s.p.copy(), s.p
        s.p[0] = old
        alias *= 2
        s.p = s.p[::-1] + np.dot(np.outer(before, [1, 0]), s.g[:2])
        s.energy = kinetic(before)
        s.place = s.index * 2 + s.g[2].astype(int)

    given = {"x": [1.0, 2], "a": [3.0, 4], "b": [5.0, 6], "p": [[1.0, 2], [3, 4]], "energy": [0.0, 0], "place": [0, 0]}
    columns = {name: xp.put(values) for name, values in given.items()}
    eagle.for_each(step, g=(10.0, 0.0, 7.9), first_sample=100, **columns)
    assert {name: xp.get(array).tolist() for name, array in columns.items()} == {
        "x": [2, 3],
        "a": [5, 6],
        "b": [3, 4],
        "p": [[16, 28], [32, 44]],
        "energy": [5, 10],
        "place": [207, 209],
    }


def test_a_lookup_raises_only_where_its_value_is_used(xp: Any) -> None:
    @eagle.kernel
    def look(s: Any) -> None:
        entry = s.values[s.i]
        inside = (s.i < s.values.size) & (s.i >= -s.values.size)
        s.found = np.where(inside | s.insist, np.where(entry > 10, entry, -entry), 0)
        s.between = np.interp(s.between, s.values, s.heights)
        s.flag = inside & (s.points[1, s.i] > 4)

    tables = {"values": eagle.table(xp.put([10.0, 20, 30])), "points": eagle.table(xp.put([[1, 2, 3], [4, 5, 6]]))}
    columns = {"i": xp.put([0, 2, -2, 3, -4], np.int8), "found": xp.put(np.zeros(5)), "flag": xp.put([False] * 5)}
    tables["heights"], columns["between"] = eagle.table(xp.put([1, 5, 2])), xp.put([0.0, 15, 20, 25, 99])
    eagle.for_each(look, insist=False, **tables, **columns)
    assert xp.get(columns["found"]).tolist() == [-10, 30, 20, 0, 0]
    assert xp.get(columns["flag"]).tolist() == [False, True, True, False, False]
    assert xp.get(columns["between"]).tolist() == [1, 3, 5, 3.5, 2]
    with pytest.raises(eagle.Error, match="index (3|-4)"):
        eagle.for_each(look, insist=True, **tables, **columns)


def test_loops_and_statuses(xp: Any, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("eagle._trace.source.LONGEST_PART", 3)  # as if it were very long

    def collatz(v: Any) -> Any:
        odd, _ = eagle.repeat_until(64, halve, n=np.where(v.n % 2 == 1, 3 * v.n + 1, v.n), count=v.count + v.n % 2)
        v.n, v.count = odd.n, odd.count
        v.pair = [v.pair[1], v.pair[0] + v.pair[1]]
        return v.n == 1

    def halve(v: Any) -> Any:
        v.n >>= 1
        v.count += 1
        return v.n % 2 == 1

    @eagle.kernel
    def count(s: Any) -> Any:
        v, done = eagle.repeat_until(10, collatz, n=s.n, count=0, pair=[0.0, 1.0])
        s.n, s.fibonacci = v.n, v.pair[0]
        s.count += v.count
        return np.where(s.count > 112, eagle.Status.user(3), done)

    columns = {"n": xp.put([2, 6, 7, 27, 871]), "count": xp.put([0] * 5), "fibonacci": xp.put(np.zeros(5))}
    outcome = eagle.run_until_done(count, **columns)
    assert xp.get(columns["count"]).tolist()[:4] == [1, 8, 16, 111]  # the published lengths
    assert xp.get(columns["fibonacci"]).tolist()[:3] == [1, 2, 5]
    assert xp.get(outcome.status).tolist() == [eagle.Status.DONE] * 4 + [eagle.Status.user(3)]


def test_draws_are_never_shared_and_deposits_are_masked(xp: Any) -> None:
    @eagle.kernel
    def draw(s: Any) -> None:
        s.x = [s.rng.random() - s.rng.random(), *s.rng.normal(1, 2, size=2), s.rng.exponential(3), s.rng.uniform(-1, 5)]
        die = s.rng.integers(1, 7)
        s.faces.add(die - 1, s.weights[die], where=die < 4)

    n = 200_000
    x, faces = xp.put(np.zeros((5, n))), eagle.Tally(6)
    eagle.for_each(draw, x=x, rng=eagle.Random(1), faces=faces, weights=eagle.table(xp.put([0.0, 1, 2, 3])))
    deviations = np.array([math.sqrt(1 / 6), 2, 2, 3, math.sqrt(3)])
    assert np.all(abs(xp.get(x).mean(axis=1) - [0, 1, 1, 3, 2]) < 5 * deviations / math.sqrt(n))
    assert np.cov(xp.get(x) / deviations[:, None]) == pytest.approx(np.eye(5), abs=0.03)
    assert faces.result().total == pytest.approx(np.array([1, 2, 3, 0, 0, 0]) * n / 6, rel=0.03)


def test_the_tutorials_pendulums(xp: Any) -> None:
    tutorial = runpy.run_path(str(Path(__file__).parents[2] / "examples/python/magnetic_pendulum.py"))
    magnets = xp.get(tutorial["release"](xp.module, 40, 0.6).status).reshape(20, 40) - eagle.Status.user(0)
    assert [magnets[5, 20], magnets[12, 23], magnets[12, 16]] == [0, 1, 2]  # released beside each
    assert np.array_equal(magnets[:, ::-1], np.array([0, 2, 1])[magnets])  # a mirror swaps two of them
