"""One record for each operation of a graph: its type, its C++ and its derivative."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

BOOL, INT, UINT, SINGLE, DOUBLE = map(np.dtype, ("bool", "int64", "uint64", "float32", "float64"))
COUNT = np.dtype("uint32")  # of steps or passes

CALL = 20  # the cost of a maths function, in additions
DIVISION = 8


@dataclass(frozen=True, eq=False)
class Operation:
    """In `form`, {0} and so on are the operands, and {detail} is the node's own.

    {T} converts to the result's type, and {U} to an unsigned one that C++ does not promote. {model} is any value that
    each sample has a copy of.
    """

    form: str
    # Given the result and the operands as traced numbers, for each operand either the partial derivative, or a linear
    # function of the operand's change, or None for zero. Without a rule, the result has no slope.
    slopes: Callable[..., tuple[Any, ...]] | None = None
    result: np.dtype[Any] | int | None = 0  # a type; or the position of the operand whose type it has; or given
    cost: int = 1
    exact: Callable[..., Any] | None = None  # what works it out for constants, to the same bits
    commutes: bool = False
    effect: bool = False  # it must run even if nothing uses its value
    masked: bool = False  # it uses its other operands only where its last holds
    draws: bool = False  # from its first operand, where its last holds
    movable: bool = True  # its value follows from its operands alone, and working it out never does harm


def _fixed(form: str, result: Any = None, **traits: Any) -> Operation:
    return Operation(form, result=result, movable=False, **traits)


# What the graph's structure is made of. source.py writes those without a form.
CONSTANT = _fixed("")
HANDLE = _fixed("")  # a column itself
READ = _fixed("")  # a component of a column, in some type
WHEN = _fixed("", cost=0)  # its region is of use only where the operand holds
LOOP = _fixed("", cost=100)  # its region repeats while the operand, one of its variables, holds
VARIABLE = _fixed("")  # a loop's: it starts as the first operand, and each pass sets it to the second
RESULT = _fixed("{0}", cost=0)  # a variable, after the loop that is the second operand
COPY = Operation("{0}", lambda y, x: (1,), cost=0)

# The first operand, but a sample must not use it where the second holds. The detail is the message.
CHECKED = _fixed("", 0, slopes=lambda y, x, wrong: (1, None))
ABSENT = _fixed("", 0, slopes=CHECKED.slopes)  # the same, for a variable that is None or unset on some paths
REFUSED = _fixed("")  # a value that nothing may use. The detail is the message and its place

STORE = _fixed("{0}{detail} = {1}", effect=True)
RETURN = _fixed("return {0}", effect=True, cost=0)
RETURN_STATUS = _fixed("return eagle::convert<eagle::Status>({0})", effect=True, cost=0)
RAISE = _fixed("if (eagle::any({0})) [[unlikely]] {1}.at(0, {0})", effect=True)  # a check's column is an empty table

SIZE = Operation("aether::stl::int64_t({0}.size())", result=INT, cost=0)
LOOKUP = _fixed("{0}.at({1})", 0, cost=CALL)
PEEK = _fixed("np::peek({0}, {1})", 0, cost=CALL)  # a lookup that gives zero for a bad index
CHECK_INDEX = _fixed("np::check({0}, {1}, {2})", effect=True)
COMPONENT = _fixed("{0}[{detail}]", 0, cost=0)

# The last operand of these is the mask.
DRAW = _fixed("{0}.{detail}({1})", effect=True, draws=True, cost=100)
DRAW_INTEGER = _fixed("{0}.integer({1}, {2})", UINT, effect=True, draws=True, cost=100)
DEPOSIT = _fixed("{0}.add({1}, {2}, {3})", effect=True, masked=True, cost=100)
SET_ENTRY = _fixed("{0}.set({1}, {2}, {3})", effect=True, masked=True, cost=CALL)
APPEND = _fixed("{0}.{detail}({1}, {2})", effect=True, masked=True, cost=100)  # to records, or to a stack
POP = _fixed("{0}.pop({1})", effect=True, cost=CALL)

# One word of a stream's state.
STREAM_PLACE = _fixed("eagle::detail::StreamPlace::of({0})[{detail}]", UINT)
SEEK = _fixed("eagle::detail::StreamPlace::of({0})[{detail}] = {1}", effect=True)

# The first operand, which was drawn with the second as its shape.
SHAPED = Operation(
    "{0}", lambda y, x, shape: (1, y.refused("a gamma or beta draw has no derivative by its shape")), cost=0
)

# Of an Interpolant's table. The detail of the last two starts with its number of axes and its components.
GRID_ENTRY = Operation("eagle::detail::GridTable::entry({0}, {detail})", result=DOUBLE)
IS_GRID = Operation("eagle::detail::GridTable::is({0}, {detail[0]}, {detail[1]})", result=BOOL)
CELL_NEAR = Operation(
    "eagle::detail::GridTable::cellNear({0}, {detail[0]}, {detail[1]}, {detail[2]}, {1})", result=INT, cost=CALL
)

# These take the sums and their number of copies. The first then takes the sample's index, as eagle/gradient says.
ADD_EXACTLY = _fixed("eagle::detail::ExactSums::add({0}, {1}, {2}, {3}, {4}, {5})", effect=True, masked=True, cost=100)
EXACT_TOTAL = _fixed("eagle::detail::ExactSums::total({0}, {1}, {2})", DOUBLE, cost=100)

STACK_SIZE = _fixed("eagle::convert<aether::stl::int64_t>({0}.size())", INT)
TO_BITS = Operation("np::toBits({0})", result=None)
FROM_BITS = Operation("np::fromBits({0})", result=None)


@functools.cache
def calling(function: str, count: int, argument: str = "#") -> Operation:
    """A C++ function of so many operands, each of which takes the place of the # in `argument`."""
    return _fixed(f"{function}({', '.join(argument.replace('#', f'{{{k}}}') for k in range(count))})", cost=count)


@functools.cache
def method(name: str, count: int) -> Operation:
    """A method of the first operand, which takes so many more."""
    return _fixed(f"{{0}}.{name}({', '.join(f'{{{k + 1}}}' for k in range(count))})")


def _listed(first: int, count: int, form: str = "#") -> str:
    return ", ".join(form.replace("#", f"{{{k}}}") for k in range(first, first + count))


@functools.cache
def drawing(count: int, *, as_vector: bool = False) -> Operation:
    """A draw with so many parameters, between its stream and its mask. The detail is its name."""
    listed = "eagle::Vec<decltype({0}.uniform()), N>{{#}}".replace("N", str(count)) if as_vector else "#"
    form = "{0}.{detail}(#)".replace("#", f"{listed.replace('#', _listed(1, count))}, {{{count + 1}}}")
    return _fixed(form, effect=True, draws=True, masked=True, cost=300)


@functools.cache
def binning(name: str, count: int) -> Operation:
    """A tally's method that takes a Vec of so many operands, all of one type."""
    element = "decltype(" + _listed(1, count).replace(",", " +") + ")"
    return _fixed(f"{{0}}.{name}(eagle::Vec<{element}, {count}>{{{{{_listed(1, count)}}}}})", INT, cost=CALL)


AND = Operation("{0} && {1}")
OR = Operation("{0} || {1}")
NOT = Operation("!{0}")
WHERE = Operation(
    "eagle::select({0}, {1}, {2})",
    lambda y, which, a, b: (None, lambda da: np.where(which, da, 0), lambda db: np.where(which, 0, db)),
    result=1,
)
CONVERT = Operation("{T}({0})", lambda y, x: (lambda dx: dx.astype(y.dtype),), result=None)

ADD = Operation("{0} + {1}", lambda y, a, b: (1, 1), exact=np.add, commutes=True)
SUBTRACT = Operation("{0} - {1}", lambda y, a, b: (1, -1), exact=np.subtract)
MULTIPLY = Operation("{0} * {1}", lambda y, a, b: (b, a), exact=np.multiply, commutes=True)
DIVIDE = Operation("{0} / {1}", lambda y, a, b: (1 / b, -y / b), cost=DIVISION, exact=np.divide)
NEGATE = Operation("-{0}", lambda y, x: (-1,), cost=0, exact=np.negative)

HELD = Operation("{0}", cost=0)  # the same value, without a slope
CHANGE = Operation("decltype({0})(0)", lambda y, x: (1,), cost=0)  # zero, with the same slope


def _fused(product: int, addend: int) -> Operation:
    return Operation(
        f"np::multiplyAdd({'-' * (product < 0)}{{0}}, {{1}}, {'-' * (addend < 0)}{{2}})",
        lambda y, a, b, c: (b, a, addend) if product > 0 else (-b, -a, addend),
    )


# By the signs of the product and of the addend. Only contraction makes these.
FUSED = {(product, addend): _fused(product, addend) for product in (1, -1) for addend in (1, -1)}
UNFUSED = "unfused"  # the detail of a sum or a quotient that must round as it stands

SEAMLESS = "seamless"  # the detail of a comparison that chooses among pieces which meet

# These go by the names of NumPy's ufuncs.
COMPARISONS = {
    name: Operation(f"{{0}} {sign} {{1}}", result=BOOL, exact=getattr(np, name))
    for name, sign in {
        "equal": "==",
        "not_equal": "!=",
        "less": "<",
        "less_equal": "<=",
        "greater": ">",
        "greater_equal": ">=",
    }.items()
}
TESTS = {name: Operation(f"eagle::{name}({{0}})", result=BOOL) for name in ("isfinite", "isnan", "isinf", "signbit")}
STAIRS = {name: Operation(f"eagle::{name}({{0}})") for name in ("floor", "ceil", "trunc", "rint")}
INTEGER = {
    **{
        name: Operation(f"{{T}}({{U}}({{0}}) {sign} {{U}}({{1}}))", exact=getattr(np, name))
        for name, sign in {"add": "+", "subtract": "-", "multiply": "*"}.items()
    },
    **{
        name: Operation(f"{{T}}({{0}} {sign} {{1}})", exact=getattr(np, name))
        for name, sign in {"bitwise_and": "&", "bitwise_or": "|", "bitwise_xor": "^"}.items()
    },
    "invert": Operation("{T}(~{0})", exact=np.invert),
}

# These take only operands for which C++ defines them.
SHIFT_LEFT = Operation("{T}({U}({0}) << {U}({1}))")
SHIFT_RIGHT = Operation("{T}({0} >> {1})")
QUOTIENT = Operation("{T}({0} / {1})", cost=CALL)
INTEGER_POWER = Operation("np::power({0}, {1})", cost=CALL)
GCD = Operation("np::gcd({0}, {1})", cost=100)


def _of_one(name: str, slope: Callable[[Any, Any], Any], cost: int = CALL) -> Operation:
    return Operation(f"eagle::{name}({{0}})", lambda y, x: (slope(y, x),), cost=cost)


def _of_two(name: str, slopes: Callable[[Any, Any, Any], tuple[Any, Any]], cost: int = CALL) -> Operation:
    return Operation(f"eagle::{name}({{0}}, {{1}})", slopes, cost=cost)


def _first_where(first: Any) -> tuple[Any, Any]:
    return lambda da: np.where(first, da, 0), lambda db: np.where(first, 0, db)


def _atan2_slopes(angle: Any, y: Any, x: Any) -> tuple[Any, Any]:
    length = np.hypot(x, y)  # whose square might overflow or vanish
    return x / length / length, -y / length / length


def _tanh_slope(y: Any, x: Any) -> Any:
    decay = np.exp(-2 * abs(x))  # 1 - y² would lose every digit in the tails
    return 4 * decay / (1 + decay) ** 2


def _bell(x: Any) -> Any:
    return 2 / math.sqrt(math.pi) * np.exp(-x * x)


DIGAMMA = Operation(
    "np::digamma({0})", lambda y, x: (y.refused("the gamma function has only one derivative"),), cost=100
)

# By the names of NumPy's and SciPy's ufuncs. In a slope, y is the result.
FUNCTIONS: dict[str, Operation] = {
    "absolute": _of_one("abs", lambda y, x: lambda dx: np.where(x < 0, -dx, dx), cost=1),
    "sqrt": _of_one("sqrt", lambda y, x: 0.5 / abs(y), DIVISION),
    "cbrt": _of_one("cbrt", lambda y, x: 1 / (3 * y * y)),
    "exp": _of_one("exp", lambda y, x: y),
    "exp2": _of_one("exp2", lambda y, x: math.log(2) * y),
    "exp10": _of_one("exp10", lambda y, x: math.log(10) * y),
    "expm1": _of_one("expm1", lambda y, x: np.exp(x)),
    "log": _of_one("log", lambda y, x: 1 / x),
    "log2": _of_one("log2", lambda y, x: 1 / math.log(2) / x),
    "log10": _of_one("log10", lambda y, x: 1 / math.log(10) / x),
    "log1p": _of_one("log1p", lambda y, x: 1 / (1 + x)),
    "sin": _of_one("sin", lambda y, x: np.cos(x)),
    "cos": _of_one("cos", lambda y, x: -np.sin(x)),
    "tan": _of_one("tan", lambda y, x: 1 + y * y),
    "arcsin": _of_one("asin", lambda y, x: 1 / np.sqrt((1 - x) * (1 + x))),
    "arccos": _of_one("acos", lambda y, x: -1 / np.sqrt((1 - x) * (1 + x))),
    "arctan": _of_one("atan", lambda y, x: 1 / (1 + x * x)),
    "sinh": _of_one("sinh", lambda y, x: np.cosh(x)),
    "cosh": _of_one("cosh", lambda y, x: np.sinh(x)),
    "tanh": _of_one("tanh", _tanh_slope),
    "arcsinh": _of_one("asinh", lambda y, x: 1 / np.hypot(x, 1)),
    "arccosh": _of_one("acosh", lambda y, x: 1 / (np.sqrt(x - 1) * np.sqrt(x + 1))),
    "arctanh": _of_one("atanh", lambda y, x: 1 / ((1 - x) * (1 + x))),
    "erf": _of_one("erf", lambda y, x: _bell(x)),
    "erfc": _of_one("erfc", lambda y, x: -_bell(x)),
    "gamma": _of_one("tgamma", lambda y, x: y * x.through(DIGAMMA)),
    "lgamma": _of_one("lgamma", lambda y, x: x.through(DIGAMMA)),
    "arctan2": _of_two("atan2", _atan2_slopes),
    "hypot": _of_two("hypot", lambda y, a, b: (np.where(y == 0, 0, a / y), np.where(y == 0, 0, b / y))),
    "fmod": _of_two("fmod", lambda y, a, b: (1, np.rint((y - a) / b))),
    "copysign": _of_two("copysign", lambda y, a, b: (np.copysign(1, a) * np.copysign(1, b), None), cost=1),
    "maximum": _of_two("max", lambda y, a, b: _first_where(a >= b), cost=2),
    "minimum": _of_two("min", lambda y, a, b: _first_where(a <= b), cost=2),
    "pow": _of_two(
        "pow", lambda y, a, b: (np.where(b == 0, 0, b * a ** (b - 1)), np.where(y == 0, 0, y * np.log(a))), 3 * CALL
    ),
    "nextafter": Operation("np::nextafter({0}, {1})", lambda y, a, b: (1, None), cost=CALL),
    "ldexp": Operation(
        "np::ldexp({0}, {1})", lambda y, x, n: (lambda dx: dx.through(FUNCTIONS["ldexp"], n), None), cost=CALL
    ),
}
