"""Python's built-in functions and those of `math`, for traced arguments. Their results are Python's own numbers."""

import functools
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from . import flow, graph
from . import operations as op
from .errors import refuse
from .flow import Branch, truth
from .handles import Table
from .operations import DOUBLE, INT
from .ranges import Range
from .records import Stack
from .values import Number, Value, Vector, Weak, checked, lift

Function = Callable[..., Any]

# By the id of the function that each replaces, since not every callable has a hash.
REPLACEMENTS: dict[int, Function] = {}
_ALWAYS: set[int] = set()  # those whose arguments may hide traced values, as a generator does
_TAKE_FUNCTIONS = (map, functools.reduce)
_CONSUMERS = (min, max, any, all, *_TAKE_FUNCTIONS)


def replaced(function: Function, callee: Function) -> Function:
    """`callee` prepares a function that is passed to this one."""

    def call(*args: Any, **keywords: Any) -> Any:
        for each in args if function in _CONSUMERS else ():
            flow.current().iterators.use(each)
        if function in _TAKE_FUNCTIONS and args:
            return function(callee(args[0]), *args[1:], **keywords)
        if keywords.get("key"):
            keywords["key"] = callee(keywords["key"])
        is_traced = id(function) in _ALWAYS or any(map(holds_traced, (*args, *keywords.values())))
        return (REPLACEMENTS[id(function)] if is_traced else function)(*args, **keywords)

    return call


def holds_traced(x: Any) -> bool:
    if isinstance(x, list | tuple) or (isinstance(x, np.ndarray) and x.dtype == object):
        return any(map(holds_traced, x.flat if isinstance(x, np.ndarray) else x))
    return isinstance(x, Value)


def replaces(*functions: Any, always: bool = False) -> Callable[[Function], Function]:
    def register(replacement: Function) -> Function:
        REPLACEMENTS.update(dict.fromkeys(map(id, functions), replacement))
        _ALWAYS.update(map(id, functions) if always else ())
        return replacement

    return register


def _one(x: Any) -> Any:
    x = lift(x)
    if x.shape:
        refuse("this takes one number, not a vector. Use NumPy's function, which works on each component.")
    return x


def _double(x: Any) -> Any:
    return _one(x).astype(DOUBLE)


def _python(x: Any) -> Any:
    return Weak(x.node)


def _choose(condition: Any, first: Any, second: Any) -> Any:
    branch = Branch(condition)
    if branch.test is not False:
        branch.keep(first)
    if branch.otherwise():
        branch.keep(second)
    return branch.end()


def _whole(rounding: np.ufunc) -> Function:
    def whole(x: Any) -> Any:
        x = _one(x)
        if x.dtype.kind != "f":
            return x + 0 if x.weak else Weak(_fitting(x).node_as(INT), most=2 ** min(8 * x.dtype.itemsize, 63))
        flow.current().calls_that_raise += 1
        near = rounding(_double(x)) + 0.0  # an integer has no -0
        node = checked(near.astype(INT), ~(abs(near) < 2.0**62), "an integer is made of NaN, or of 2**62 or more").node
        if x.weak and x.as_integer:  # a double has lost the last digits of a large power
            node = graph.where((abs(near) < 2.0**53).node, node, x.as_integer().node_as(INT))
        result = Weak(node, near.node, most=2**63 if x.weak and x.as_integer else 2**62)
        result.is_natural = _double(x).node.operation is op.FUNCTIONS["absolute"]
        return result

    return whole


def _fitting(x: Any) -> Any:
    message = "a Python integer is made of a uint64 that does not fit int64"
    return checked(x, x >= 2**63, message) if x.dtype == op.UINT else x


def _extreme(original: Function, beats: Function) -> Function:
    """Of equal values the first stays, and NaN stays only where it comes first."""

    def extreme(*args: Any, key: Function | None = None, **default: Any) -> Any:
        items = list(args[0] if len(args) == 1 else args)
        keys = [key(item) for item in items] if key else items
        if not any(map(holds_traced, keys)):
            return items[original(range(len(items)), key=keys.__getitem__)] if items else original(items, **default)
        pairs = zip(keys, items, strict=True)
        return functools.reduce(lambda best, pair: _choose(beats(pair[0], best[0]), pair, best), pairs)[1]

    return extreme


def _search(wanted: bool) -> Function:
    """`any` or `all`. A generator goes on only for the samples that are still undecided."""

    def search(items: Iterable[Any]) -> Any:
        branches, result = [], not wanted
        for item in items:
            test = truth(item)
            if test is wanted:
                result = wanted
                break
            if not isinstance(test, bool):
                branches.append(branch := Branch(Number(test if wanted else graph.negation(test))))
                branch.keep(wanted)
                branch.otherwise()
                flow.current().iterators.note(items)
        for branch in reversed(branches):
            branch.keep(result)
            result = branch.end()
        return result

    return search


@replaces(round)
def _round(number: Any, ndigits: int | None = None) -> Any:
    if ndigits is None:
        return _whole(np.rint)(number)
    if number.weak and number.dtype == DOUBLE and 0 < ndigits <= 22:  # 10**22 is the last exact power
        return _python(_to_decimals(_double(number), 10.0**ndigits))
    return _python(np.round(number, ndigits)) if number.weak else np.round(number, ndigits)


def _to_decimals(x: Any, scale: float) -> Any:
    """Python rounds the exact product, so what the product has lost decides a tie. Dekker's method finds that."""

    def halves(y: Any) -> tuple[Any, Any]:
        spread = y * (2.0**27 + 1)
        high = spread - (spread - y)
        return high, y - high

    product, (a, b), (c, d) = x * scale, halves(x), halves(scale)
    lost = a * c - product + a * d + b * c + b * d
    is_false_tie = (abs(product - np.rint(product)) == 0.5) & (lost != 0)
    whole = np.where(is_false_tie, np.floor(product) + (lost > 0), np.rint(product))
    return np.where(abs(product) < 2.0**53, np.copysign(whole, x) / scale, x)


@replaces(np.asarray, np.asanyarray)
def _asarray(a: Any, dtype: Any = None, **options: Any) -> Any:
    """NumPy would make a copy of a traced vector, where it shares an array."""
    if isinstance(a, Vector) and not options and dtype is not object:
        return a.astype(a.dtype if dtype is None else dtype, copy=a.may_be_list)
    return np.asarray(a, dtype, **options)


@replaces(len, always=True)
def _len(x: Any) -> Any:
    if isinstance(x, Stack):
        return x.size
    return x._components or x.size if isinstance(x, Table) else len(x)


replaces(int)(_whole(np.trunc))
replaces(float)(lambda x: _python(_double(x)))
replaces(bool)(lambda x: test if isinstance(test := truth(x), bool) else Weak(test))
replaces(range)(Range)
replaces(min, always=True)(_extreme(min, lambda a, b: a < b))
replaces(max, always=True)(_extreme(max, lambda a, b: a > b))
replaces(any, always=True)(_search(True))
replaces(all, always=True)(_search(False))
replaces(*_TAKE_FUNCTIONS)(map)
for _type in {np.dtype(code).type for code in "?bhilqBHILQfd"}:
    replaces(_type)(lambda x, dtype=_type: lift(x).astype(dtype))


def _of_doubles(function: Function) -> Function:
    def of_doubles(*args: Any, **keywords: Any) -> Any:
        flow.current().calls_that_raise += 1
        result = function(*map(_double, args), **keywords)
        return tuple(map(_python, result)) if isinstance(result, tuple) else _python(result)

    return of_doubles


def _is_close(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    allowed = np.maximum(rel_tol * np.maximum(abs(a), abs(b)), abs_tol)
    return (a == b) | (np.isfinite(a) & np.isfinite(b) & (abs(a - b) <= allowed))


def _remainder(x: Any, y: Any) -> Any:
    """Exact. A tie goes to the even multiple."""
    size, rest = abs(y), np.fmod(abs(x), 2 * abs(y))
    less = rest - size
    nearest = np.where(rest <= size - rest, rest, np.where(less < size - less, less, less - size))
    return np.copysign(1, x) * nearest


def _length(*sides: Any) -> Any:
    return functools.reduce(np.hypot, sides[1:], abs(sides[0]))


def _integer(x: Any, what: str) -> Any:
    if _one(x).dtype.kind == "f":
        refuse(f"math.{what} takes integers. Write int(x).")
    return _fitting(lift(x).astype(lift(x).dtype)).astype(INT)


def _isqrt(n: Any) -> Any:
    n = _integer(n, "isqrt")
    root = np.minimum(np.sqrt(n), 3037000499).astype(INT)  # it may be too large by 1
    return Weak(checked(root - (root * root > n), n < 0, "math.isqrt of a negative number").node, most=2**32)


def _factorial(n: Any) -> Any:
    n = _integer(n, "factorial")
    flow.current().state.doubts.append(n.node)
    real = checked((n + 1.0).through(op.FUNCTIONS["gamma"]), n < 0, "math.factorial of a negative number")
    return Weak(real.node_as(INT), real.node, overflowed=n > 20)


def _common(ufunc: np.ufunc, a: Any, b: Any) -> Any:
    a, b = (_integer(x, ufunc.__name__) for x in (a, b))
    divisor = np.gcd(a, b)
    return _python(divisor) if ufunc is np.gcd else abs(_python(a // np.maximum(divisor, 1)) * _python(b))


def _through(name: str) -> Function:
    return lambda x: x.through(op.FUNCTIONS[name])


_SAME_IN_NUMPY = (
    "sqrt cbrt exp exp2 expm1 log2 log10 log1p sin cos tan sinh cosh tanh fabs fmod copysign isnan isinf isfinite "
    "degrees radians nextafter modf"
)
_OF_DOUBLES: dict[str, Function] = {
    **{name: getattr(np, name) for name in _SAME_IN_NUMPY.split()},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
    **{name: _through(name) for name in ("erf", "erfc", "gamma", "lgamma")},
    "log": lambda x, base=None: np.log(x) if base is None else np.log(x) / np.log(base),
    "pow": np.power,
    "hypot": _length,
    "isclose": _is_close,
    "remainder": _remainder,
}
_MATH: dict[str, Function] = {
    **{name: _of_doubles(function) for name, function in _OF_DOUBLES.items()},
    **{name: _whole(getattr(np, name)) for name in ("floor", "ceil", "trunc")},
    "dist": lambda p, q: _python(_length(*(_double(a) - _double(b) for a, b in zip(p, q, strict=True)))),
    "ldexp": lambda x, i: _python(np.ldexp(_double(x), _integer(i, "ldexp"))),
    "isqrt": _isqrt,
    "factorial": _factorial,
    "gcd": lambda *all: functools.reduce(functools.partial(_common, np.gcd), all, 0),
    "lcm": lambda *all: functools.reduce(functools.partial(_common, np.lcm), all, 1),
}
for _name in _MATH.keys() & vars(math).keys():
    replaces(getattr(math, _name))(_MATH[_name])
