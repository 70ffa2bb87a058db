"""Runs one function both as a kernel and by NumPy, and makes random ones."""

import random
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

import eagle

Results = dict[str, Any]
INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
FLOATS = [np.dtype("float32"), np.dtype("float64")]
DTYPES = [np.dtype(bool), *INTEGERS, *FLOATS]


def edges(dtype: np.dtype[Any]) -> Any:
    """The values at which arithmetic goes wrong, and some plain ones."""
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        sizes = [0, 0.1, 0.5, 0.7, 1, 1.5, 2, 2.5, 3, 7.25, 1e-20, 2**23 + 1, 2**52 + 1, limits.max, limits.tiny / 8]
        return np.array([np.nan, *(sign * x for x in [*sizes, np.inf] for sign in (1.0, -1.0))], dtype)
    whole = np.iinfo(dtype)
    values = [0, 1, -1, 2, 3, -3, 6, 7, -7, 8, 31, 32, 63, 64, 100, whole.min, whole.min + 1, whole.max - 1, whole.max]
    return np.array([x for x in values if whole.min <= x <= whole.max], dtype)


def compare(xp: Any, function: Callable[[Any], Results], **columns: Any) -> None:
    """`function` names its results. One whose name starts with ~ may differ by rounding, and the others not at all."""
    with np.errstate(all="ignore"):
        expected = {name: np.asarray(x) for name, x in function(SimpleNamespace(**columns)).items()}
    length = max(np.shape(column)[-1] for column in columns.values() if np.ndim(column))
    rows: dict[str, list[Any]] = {}
    for name, values in expected.items():
        rows.setdefault(f"out_{values.dtype}", []).extend((name, index) for index in np.ndindex(values.shape[:-1]))

    @eagle.kernel
    def kernel(s: Any) -> None:
        results = function(s)
        for name in columns:
            getattr(s, name)  # a random program may have no use for it
        assert {name: x.dtype for name, x in results.items()} == {name: x.dtype for name, x in expected.items()}
        for out, places in rows.items():
            setattr(s, out, [results[name][index] if index else results[name] for name, index in places])

    outs = {out: xp.put(np.zeros((len(places), length), out[4:])) for out, places in rows.items()}
    eagle.for_each(kernel, **outs, **{name: xp.put(x) if np.ndim(x) else x for name, x in columns.items()})
    faults = []
    for out, places in rows.items():
        for (name, index), found in zip(places, xp.get(outs[out]), strict=True):
            wanted = np.broadcast_to(expected[name][index], length)
            if not (right := _agree(name, found, wanted)).all():
                k = right.argmin()
                inputs = {column: x[..., k] for column, x in columns.items() if np.ndim(x)}
                faults.append(f"{name} is {found[k]!r}, not {wanted[k]!r}, for {inputs}")
    assert not faults, "\n".join(faults)


def _agree(name: str, found: Any, wanted: Any) -> Any:
    if wanted.dtype.kind != "f":
        return found == wanted
    limits = np.finfo(wanted.dtype)
    with np.errstate(all="ignore"):
        if name.startswith("~"):
            found, wanted = (np.clip(x, -limits.max, limits.max) for x in (found, wanted))  # rounding may overflow
            return np.isclose(found, wanted, 16 * limits.eps, limits.tiny, equal_nan=True)
    same_sign = (np.signbit(found) == np.signbit(wanted)) | name.startswith("±")  # NumPy leaves some zeros' signs open
    return ((found == wanted) & same_sign) | (np.isnan(found) & np.isnan(wanted))


_EXACT: list[Any] = [
    *(np.add, np.subtract, np.multiply, np.divide, np.floor_divide, np.remainder, np.fmod, np.negative, np.absolute),
    *(np.bitwise_and, np.bitwise_or, np.bitwise_xor, np.invert, np.left_shift, np.right_shift, np.square, np.sign),
    *(np.less, np.less_equal, np.equal, np.not_equal, np.greater, np.logical_and, np.logical_xor, np.logical_not),
    *(np.floor, np.ceil, np.trunc, np.rint, np.sqrt, np.isnan, np.isfinite, np.minimum, np.maximum, np.where, np.clip),
]
_CONSTANTS = [0, 1, 2, -1, 3, 100, 300, -70_000, 0.1, -2.5, True, np.float32(0.3), np.int16(-5), np.uint8(200)]


def random_columns(seed: int, length: int) -> dict[str, Any]:
    """An array of each dtype, half of it edge cases, and Python numbers."""
    generator = np.random.default_rng(seed)
    columns: dict[str, Any] = {"yes": np.ones(length, bool), "real": 0.3, "whole": 5}
    for dtype in DTYPES:
        plain = (generator.normal(size=length) * 20).astype(dtype if dtype.kind == "f" else int).astype(dtype)
        columns[dtype.name] = np.where(generator.random(length) < 0.5, generator.choice(edges(dtype), length), plain)
    return columns


def random_program(seed: int, size: int) -> Callable[[Any], Results]:
    """Each step applies a function to columns, constants and earlier results. All are exactly rounded."""
    choose = random.Random(seed)
    steps: list[tuple[Any, list[Any]]] = []

    def take(s: Any, pool: list[Any], function: Any, operands: list[Any]) -> Any:
        values = [pool[x] if kind == "pool" else getattr(s, x) if kind == "column" else x for kind, x in operands]
        result = values[0].astype(function) if isinstance(function, np.dtype) else function(*values)
        if result.dtype.kind == "f" and function in (np.minimum, np.maximum, np.clip):
            return np.where(result == 0, 0, result)  # NumPy leaves the sign of this zero open
        if result.dtype.kind == "f" and function in (np.multiply, np.divide, np.square):
            return np.where(s.yes, result, 0)  # so that it is not fused with a sum
        return result

    def run(s: Any) -> list[Any]:
        pool = [getattr(s, dtype.name) for dtype in DTYPES]
        for function, operands in steps:
            pool.append(take(s, pool, function, operands))
        return pool

    example = SimpleNamespace(**random_columns(0, 1))
    pool = run(example)
    while len(steps) < size:
        function = choose.choice(_EXACT if choose.random() < 0.9 else DTYPES)
        count = 1 if isinstance(function, np.dtype) else getattr(function, "nin", 3)
        operands: list[Any] = [("pool", choose.randrange(len(pool))) for _ in range(count)]
        if count > 1 and choose.random() < 0.3:
            other = choose.choice([("column", "real"), *(("constant", x) for x in _CONSTANTS)])
            operands[choose.randrange(function is np.clip, count)] = other
        if isinstance(function, np.dtype) and pool[operands[0][1]].dtype.kind == "f" and function.kind in "iu":
            continue  # undefined in NumPy, if out of range
        try:
            with np.errstate(all="ignore"):
                result = take(example, pool, function, operands)
                if function is np.where:
                    [np.array(x, result.dtype) for kind, x in operands[1:] if type(x) is int and kind == "constant"]
        except (TypeError, OverflowError):
            continue
        if result.dtype in DTYPES:
            steps.append((function, operands))
            pool.append(result)

    def program(s: Any) -> Results:
        results = run(s)[len(DTYPES) :]
        return {f"{k + len(DTYPES)}: {steps[k]}": x for k, x in enumerate(results)}

    return program
