"""What a kernel takes from outside is never stale, and plain values are proven unchanged without a trace."""

import collections
import dataclasses
import enum
import functools
import math
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import MappingProxyType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pytest

import eagle
from eagle._trace import Argument, Traced, trace

GRAVITY = 1.0
Case = tuple[Callable[[], Any], Callable[[], object]]  # gives 1, and after the change 2


class Base:
    k: Any = 1.0

    def get(self) -> Any:
        return self.k

    @property
    def computed(self) -> Any:
        return self.k

    @classmethod
    def shared(cls) -> Any:
        return cls.k

    def __call__(self) -> Any:
        return self.k


class Derived(Base):
    def get(self) -> Any:
        return super().get()


class Slotted:
    __slots__ = ("k",)

    def __init__(self) -> None:
        self.k = 1.0


@dataclasses.dataclass
class Data:
    k: float = 1.0


@dataclasses.dataclass(frozen=True)
class Frozen:
    values: list[float]


class Pair(NamedTuple):
    values: list[float]


class Mode(enum.Enum):
    FAST = 1


class Forwarding:
    def __init__(self, values: dict[str, float]) -> None:
        self.values = values

    def __getattr__(self, name: str) -> float:
        if name == "k":
            return self.values[name]
        raise AttributeError(name)


class Falling:
    def __init__(self) -> None:
        self.pull = GRAVITY


def k_of(holder: Any) -> Any:
    return holder.k


def attribute(holder: Any, read: Callable[[Any], Callable[[], Any]], owner: Any = None) -> Case:
    return read(holder), lambda: setattr(owner or holder, "k", 2.0)


def item(holder: Any, key: Any, owner: Any = None) -> Case:
    return lambda: holder[key], lambda: (holder if owner is None else owner).__setitem__(key, 2)


def provable(patch: pytest.MonkeyPatch) -> Iterator[Case]:
    def heavier() -> None:
        patch.setitem(globals(), "GRAVITY", 2.0)

    yield lambda: GRAVITY * math.cos(0) * np.ones(2)[0] * int(eagle.Status.DONE) * (Mode.FAST is not None), heavier
    yield lambda: Falling().pull, heavier
    yield eagle.kernel(lambda: GRAVITY), heavier
    yield lambda: abs(1), lambda: patch.setitem(globals(), "abs", lambda _: 2)
    for kind in (Base, Derived, Slotted, Data, lambda: SimpleNamespace(k=1.0)):
        yield attribute(kind(), lambda h: lambda: h.k)
        yield attribute(kind(), lambda h: lambda: k_of(h))
        yield attribute(kind(), lambda h: lambda: getattr(h, "k", None))
    yield attribute(Derived(), lambda h: h.get)
    yield attribute(Base(), lambda h: h)
    yield attribute(Base(), lambda h: lambda: h.computed)
    yield attribute(Base(), lambda h: functools.partial(k_of, h))
    for read in (lambda h: h.shared, lambda h: lambda: h.k, lambda h: lambda: type(h).k, lambda h: lambda: k_of(h)):
        yield read(Derived()), lambda: patch.setattr(Base, "k", 2.0)
    yield Derived().get, lambda: patch.setattr(Base, "get", lambda _: 2.0)
    yield attribute(module := ModuleType("tuning"), lambda h: vars(h).update(k=1.0) or (lambda: h.k), module)
    yield attribute(lambda: None, lambda h: lambda: getattr(h, "k", 1.0))
    yield item([1.0], 0)
    yield item({"k": 1.0}, "k")
    yield item(collections.deque([1.0]), 0)
    yield item(np.ones(20_000), -1)
    yield item(np.broadcast_to(base := np.ones(1), 3), 0, base)
    values: dict[str, float] = {"k": 1.0}
    yield attribute(Forwarding(values), lambda h: lambda: h.k)[0], lambda: values.update(k=2.0)
    for wrapper in (Frozen, Pair):
        held = wrapper([1.0])
        yield functools.partial(lambda h: h.values[0], held), functools.partial(held.values.insert, 0, 2.0)
    chosen, grid, step = {1}, np.ones((1, 2)), eagle.Scalar(1.0)
    yield lambda: max(chosen), lambda: chosen.add(2)
    yield lambda: len(grid), lambda: grid.resize((2, 1), refcheck=False)
    yield lambda: step.value, lambda: setattr(step, "value", 2.0)

    def scaled(factor: float = 1.0) -> float:
        return factor

    yield scaled, lambda: patch.setattr(scaled, "__defaults__", (2.0,))
    yield scaled, lambda: patch.setattr(scaled, "__code__", (lambda factor: 2 * factor).__code__)


def unprovable(patch: pytest.MonkeyPatch, folder: Path) -> Iterator[Case]:
    holder: Any
    for holder in (collections.UserDict(k=1), collections.ChainMap({"k": 1}), collections.OrderedDict(k=1)):
        yield item(holder, "k")
    yield item(MappingProxyType(values := {"k": 1}), "k", values)
    yield item(collections.UserList([1]), 0)
    yield item(np.ones(2**18), 0)
    yield item(np.ma.ones(1), 0)
    yield item(np.array([1], object), 0)
    yield item(bytearray([1]), 0)
    yield lambda: float(os.environ.get("EAGLE_TEST_K", "1")), lambda: patch.setenv("EAGLE_TEST_K", "2")
    yield lambda: globals()["GRAVITY"], lambda: patch.setitem(globals(), "GRAVITY", 2.0)
    cached = functools.lru_cache(lambda: GRAVITY)
    yield cached, lambda: (patch.setitem(globals(), "GRAVITY", 2.0), cached.cache_clear())
    yield attribute(Base(), lambda h: np.vectorize(h.get))
    yield attribute(Base(), lambda h: functools.partial(np.frompyfunc(lambda _: h.k, 1, 1), 0))
    file = folder / "k.txt"
    file.write_text("1")
    name = str(file)
    yield lambda: np.loadtxt(name), lambda: file.write_text("2")
    patch.setitem(sys.modules, "tuning", tuning := ModuleType("tuning"))
    vars(tuning)["k"] = 1.0

    def imported() -> Any:
        from tuning import k  # type: ignore[import-not-found]

        return k

    yield imported, lambda: vars(tuning).update(k=2.0)


def traced(read: Callable[[], Any]) -> Traced:
    return trace(lambda s: setattr(s, "x", read()), {"x": Argument("input", np.dtype(float))}, False)


@pytest.mark.parametrize("is_provable", [True, False])
def test_a_change_is_noticed(is_provable: bool, monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    for k, (read, change) in enumerate(provable(monkeypatch) if is_provable else unprovable(monkeypatch, tmp_path)):
        before = traced(read)
        assert before.source == traced(lambda: 1).source, k
        assert before.is_current() or not is_provable, k
        change()
        assert not before.is_current(), k
        assert traced(read).source == traced(lambda: 2).source, k
        monkeypatch.undo()


def test_only_what_is_read_counts() -> None:
    model, log, count = Base(), [], 0

    def counted() -> int:
        nonlocal count
        count += 1
        return count

    logged = traced(lambda: log.append(1) or model.get())
    vars(model)["unrelated"] = open
    assert logged.is_current()
    assert not traced(counted).is_current()


def test_a_compiled_function_may_be_named() -> None:
    class LikeCythons(type):
        __module__ = property(lambda _: "compiled")  # type: ignore[assignment]

    class Compiled(metaclass=LikeCythons):
        def __call__(self) -> float:
            return 2.0

    two = Compiled()
    assert traced(lambda: two()).source == traced(lambda: 2.0).source


def test_a_result_beside_a_constant_is_not_read(xp: Any) -> None:
    x, pipeline = xp.put([0.0, 1.0]), eagle.Pipeline()
    model: dict[str, Any] = {"step": 1.0, "total": pipeline.reduce("sum", x)}

    @eagle.kernel
    def climb(s: Any) -> None:
        s.x += model["step"]

    pipeline.for_each(climb, x=x)
    with pipeline.repeat(2):
        pipeline.for_each(climb, x=x)
    pipeline.replay()
    assert (x.tolist(), model["total"].value) == ([3, 4], 1)


def test_calls_and_replays_follow_a_constant(xp: Any, monkeypatch: pytest.MonkeyPatch) -> None:
    settings = collections.UserDict(step=1.0)

    @eagle.kernel
    def climb(s: Any) -> Any:
        s.x += settings["step"]
        return s.x >= 4

    x, pipeline, reader = xp.put([0.0, 2.0]), eagle.Pipeline(), eagle.Pipeline()
    with pipeline.repeat(1), pipeline.when(eagle.Scalar(True)):
        outcome = pipeline.run_until_done(climb, x=x)
    with pipeline.do_while(max_steps=3) as loop:
        loop.condition = pipeline.compact(xp.put([False, False])).count
    total, highest = pipeline.reduce("sum", x), pipeline.reduce("argmax", x)
    with reader.when(highest):  # another pipeline still sees the results
        seen = reader.reduce("max", x)
    for settings["step"], steps, ends in [(1.0, [4, 2], [4, 4]), (4.0, [1, 1], [4, 6])]:
        x[...] = xp.put([0.0, 2.0])
        pipeline.replay()
        reader.replay()
        assert (outcome.steps.tolist(), x.tolist(), total.value, loop.steps) == (steps, ends, sum(ends), 1)
    assert (highest.value, seen.value) == (1, 6)

    monkeypatch.setattr("eagle._compile.program", None)  # tracing again compiles nothing
    settings["step"] = 1.0
    eagle.run_until_done(climb, x=x)
    assert x.tolist() == [5, 7]
    with pytest.raises(eagle.Error, match="has changed since that kernel was recorded"):
        pipeline.run_until_done(climb, x=x)
