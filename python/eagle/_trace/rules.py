"""Each ufunc, for numbers that already have the types of NumPy's loop.

A rule is an operation of the graph, or a function that is itself traced. Its key is the ufunc's name and the kinds of dtype that it serves.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from . import graph
from . import operations as op
from .errors import refuse
from .values import Number, checked

Rule = op.Operation | Callable[..., Any]

_NEGATIVE_POWER = "NumPy takes no integer to a negative power. Make either a float"

LONGEST_PRODUCT = 8  # x**8 by multiplying is still within the 4 ulp of pow


def _unsigned(dtype: Any) -> Any:
    return np.dtype(f"u{max(dtype.itemsize, 4)}")


def _logic(join: Callable[..., graph.Node]) -> Rule:
    return lambda *operands: Number(join(*(x.node for x in operands)))


def _float_divmod(a: Any, b: Any) -> tuple[Any, Any]:
    rest = np.fmod(a, b)
    beyond = (rest != 0) & ((b < 0) != (rest < 0))
    near = np.where(beyond, (a - rest) / b - 1, (a - rest) / b)
    whole = np.where(near - np.floor(near) > 0.5, np.floor(near) + 1, np.floor(near))
    quotient = np.where(b == 0, a / b, np.where(near == 0, np.copysign(near, a / b), whole))
    return quotient, np.where(rest == 0, np.copysign(rest, b), np.where(beyond, rest + b, rest))


def _truncated(a: Any, b: Any) -> tuple[Any, Any]:
    """C's quotient and remainder, but 0 for a divisor of 0, and wrapping around for one of -1."""
    safe = np.where((b == 0) | (b == -1), 1, b)
    quotient = a.through(op.QUOTIENT, safe)
    return np.where(b == 0, 0, np.where(b == -1, -a, quotient)), a - quotient * safe


def _integer_divmod(a: Any, b: Any) -> tuple[Any, Any]:
    quotient, rest = _truncated(a, b)
    beyond = (rest != 0) & ((b < 0) != (rest < 0))
    return np.where(beyond, quotient - 1, quotient), np.where(beyond, rest + b, rest)


def _product(x: Any, count: int) -> Any:
    if count <= 1:
        return x if count else np.ones_like(x)
    half = _product(x, count // 2)
    return half * half * x if count % 2 else half * half


def _float_power(x: Any, y: Any) -> Any:
    known = y.node.value
    if known in range(LONGEST_PRODUCT + 1):
        return _product(x, int(known))
    if known in (0.5, 1.5):
        return np.sqrt(x) if known == 0.5 else np.where(x == -np.inf, np.inf, x * np.sqrt(x))
    if known in (-1, -2, -3, -1.5):
        return 1 / x ** -float(known)
    return x.through(op.FUNCTIONS["pow"], y)


def _integer_power(x: Any, y: Any) -> Any:
    known = y.node.value
    if known is not None and known < 0:
        refuse(f"{_NEGATIVE_POWER}.")
    if known is not None:
        return _product(x, int(known))
    y = checked(y, y < 0, _NEGATIVE_POWER) if y.dtype.kind == "i" else y
    wide = _unsigned(x.dtype)
    return x.astype(wide).through(op.INTEGER_POWER, y.astype(wide)).astype(x.dtype)


def _shift(operation: op.Operation, beyond: Callable[[Any], Any]) -> Rule:
    def shift(x: Any, count: Any) -> Any:
        bits = 8 * x.dtype.itemsize
        return np.where((count >= 0) & (count < bits), x.through(operation, count & (bits - 1)), beyond(x))

    return shift


def _magnitude(x: Any) -> Any:
    return np.abs(x).astype(f"u{x.dtype.itemsize}").astype(_unsigned(x.dtype))


def _gcd(a: Any, b: Any) -> Any:
    return _magnitude(a).through(op.GCD, _magnitude(b))


def _bit_count(x: Any) -> Any:
    bits = _magnitude(x).astype(np.uint64)
    for width, mask in ((1, 0x5555555555555555), (2, 0x3333333333333333), (4, 0x0F0F0F0F0F0F0F0F)):
        bits = (bits & mask) + ((bits >> width) & mask)
    return ((bits * 0x0101010101010101) >> 56).astype(np.uint8)


def _log_add_exp(a: Any, b: Any, exp: Any, unit: float) -> Any:
    """It takes no maximum and no magnitude, whose kinks would spoil the derivatives where a equals b."""
    high, low = np.where(a > b, a, b), np.where(a > b, b, a)
    return np.where((a == b) & np.isinf(a), a, high + unit * np.log1p(exp(low - high)))


def _modf(x: Any) -> tuple[Any, Any]:
    return np.copysign(np.where(np.isinf(x), 0, x - np.trunc(x)), x), np.trunc(x)


def _same(x: Any) -> Any:
    return x


_RULES: dict[tuple[str, str], Rule] = {
    **{(name, "f"): operation for name, operation in (op.FUNCTIONS | op.STAIRS).items()},
    **{(name, "iu"): operation for name, operation in op.INTEGER.items()},
    **{(name, "biuf"): operation for name, operation in op.COMPARISONS.items()},
    **{(name, "f" if name == "signbit" else "biuf"): operation for name, operation in op.TESTS.items()},
    ("add", "f"): op.ADD,
    ("subtract", "f"): op.SUBTRACT,
    ("multiply", "f"): op.MULTIPLY,
    ("add bitwise_or maximum fmax", "b"): _logic(graph.either),
    ("multiply bitwise_and minimum fmin", "b"): _logic(graph.both),
    ("bitwise_xor", "b"): op.COMPARISONS["not_equal"],
    ("invert", "b"): _logic(graph.negation),
    ("logical_and", "biuf"): lambda a, b: a.astype(bool) & b.astype(bool),
    ("logical_or", "biuf"): lambda a, b: a.astype(bool) | b.astype(bool),
    ("logical_xor", "biuf"): lambda a, b: a.astype(bool) ^ b.astype(bool),
    ("logical_not", "biuf"): lambda x: ~x.astype(bool),
    ("positive conjugate", "biuf"): _same,
    ("floor ceil trunc", "biu"): _same,
    ("negative", "f"): op.NEGATE,
    ("negative", "iu"): lambda x: 0 - x,
    ("absolute", "bu"): _same,
    ("absolute", "i"): lambda x: np.where(x < 0, -x, x),
    ("fabs", "f"): op.FUNCTIONS["absolute"],
    ("sign", "u"): lambda x: (x > 0).astype(x.dtype),
    ("sign", "if"): lambda x: np.where(x > 0, 1, np.where(x < 0, -1, np.where(x == 0, 0, x))),
    ("square", "iuf"): lambda x: x * x,
    ("divide", "f"): op.DIVIDE,
    ("reciprocal", "f"): lambda x: 1 / x,
    ("divmod", "f"): _float_divmod,
    ("divmod", "iu"): _integer_divmod,
    ("floor_divide", "iuf"): lambda a, b: np.divmod(a, b)[0],
    ("remainder", "iuf"): lambda a, b: np.divmod(a, b)[1],
    ("fmod", "iu"): lambda a, b: _truncated(a, b)[1],
    ("power float_power", "f"): _float_power,
    ("power", "iu"): _integer_power,
    ("left_shift", "iu"): _shift(op.SHIFT_LEFT, lambda x: 0),
    ("right_shift", "iu"): _shift(op.SHIFT_RIGHT, lambda x: -(x < 0).astype(x.dtype)),
    ("gcd", "iu"): lambda a, b: _gcd(a, b).astype(a.dtype),
    ("lcm", "iu"): lambda a, b: (_magnitude(a) // _gcd(a, b) * _magnitude(b)).astype(a.dtype),
    ("bitwise_count", "iu"): _bit_count,
    ("maximum", "iu"): op.FUNCTIONS["maximum"],
    ("minimum", "iu"): op.FUNCTIONS["minimum"],
    ("fmax", "iuf"): lambda a, b: np.where((a >= b) | np.isnan(b), a, b),
    ("fmin", "iuf"): lambda a, b: np.where((a <= b) | np.isnan(b), a, b),
    ("modf", "f"): _modf,
    ("heaviside", "f"): lambda x, at_zero: np.where(x > 0, 1, np.where(x < 0, 0, np.where(x == 0, at_zero, x))),
    ("ldexp", "f"): lambda x, n: x.through(op.FUNCTIONS["ldexp"], np.clip(n, -9999, 9999).astype(x.dtype)),
    ("deg2rad radians", "f"): lambda x: x * (math.pi / 180),
    ("rad2deg degrees", "f"): lambda x: x * (180 / math.pi),
    ("logaddexp", "f"): lambda a, b: _log_add_exp(a, b, np.exp, 1),
    ("logaddexp2", "f"): lambda a, b: _log_add_exp(a, b, np.exp2, 1 / math.log(2)),
    ("gammaln", "f"): lambda x: np.where(x == -np.inf, x, x.through(op.FUNCTIONS["lgamma"])),
    ("expit", "f"): lambda x: 1 / (1 + np.exp(-x)),
}

RULES = {(name, kind): rule for (names, kinds), rule in _RULES.items() for name in names.split() for kind in kinds}
