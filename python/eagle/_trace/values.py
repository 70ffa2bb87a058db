"""What a traced function computes with: numbers, which never change, and vectors, which are like small arrays."""

import itertools
import sys
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np

from .._arrays import library_of
from .._foreign import is_foreign
from .._objects import Placed
from .._place import here
from . import graph
from .errors import NO_SIZE, STACK, asked_by_user, refuse, refuse_number, refuse_truth, suggestion
from .graph import Node
from .operations import BOOL, DOUBLE, INT, REFUSED, Operation
from .signature import DType

# Filled by the modules that are written in terms of these classes.
HANDLERS: dict[Any, Callable[..., Any]] = {}

OVERFLOW = "arithmetic on Python integers overflows int64"

_METHODS = (
    "all any argmax argmin clip copy cumsum dot max mean min prod ravel reshape round std sum trace transpose var"
)
MAY_BE_LIST = (
    "a traced condition chose between a list and a vector, for which this operator differs. Make a vector of the list, "
    "with np.stack."
)
_SHAPES = (
    "A column of the shape (k, n) is a vector of k, and so is an array that the function captures. Pass values for each "
    "sample as a keyword, and rows as eagle.vectors(array, sample_axis=0)."
)


class Value:
    """Sends Python's operators and NumPy's functions to their handlers."""

    dtype: DType
    shape: tuple[int, ...]
    weak = False
    is_chosen = False  # whether a traced condition has chosen it among several
    may_be_list = False  # whether Python has a list or a tuple in its place, for some samples

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        return HANDLERS["ufunc"](ufunc, method, inputs, **keywords)

    def __array_function__(self, function: Any, types: Any, args: Any, keywords: Any) -> Any:
        return HANDLERS["function"](function, args, keywords)

    def __getattr__(self, name: str) -> Any:
        """NumPy's methods. It also looks for a method by a ufunc's name on the elements of an np.array([...])."""
        if name == "__array_interface__" and self.dtype.itemsize < 4 and not self.shape:  # np.array([...]) asks this
            refuse_number()  # it would not be promoted with the other elements
        if name == "__array_interface__":
            HANDLERS["watch"]()
        if name.startswith("_"):
            raise AttributeError(name)
        if name == "reshape":
            return lambda *shape: np.reshape(self, shape[0] if len(shape) == 1 else shape)
        if name in _METHODS.split() or isinstance(vars(np).get(name), np.ufunc):
            return lambda *args, **keywords: getattr(np, name)(self, *args, **keywords)
        known = [*_METHODS.split(), "astype"]
        refuse(f"a traced value has no {name}.{suggestion(name, known)} It has {', '.join(known)}.")

    def __setattr__(self, name: str, value: Any) -> None:
        if asked_by_user():
            self.refuse_to_assign(name)
        object.__setattr__(self, name, value)

    def refuse_to_assign(self, name: str) -> NoReturn:
        refuse(f"a traced value has no {name} to assign. Assign to the column, or to a component, as in p[0] = 1.")

    def __bool__(self) -> bool:
        return refuse_truth()

    def __float__(self, *_: Any) -> NoReturn:
        refuse_number()

    __int__ = __index__ = __complex__ = __round__ = __floor__ = __ceil__ = __trunc__ = __hash__ = __float__

    def __format__(self, _: str) -> str:
        if asked_by_user():
            HANDLERS["spelt"](self)
        return repr(self)

    def __str__(self) -> str:
        HANDLERS["spelt"](self)
        return repr(self)

    def __repr__(self) -> str:
        return f"<traced {self.dtype}{list(self.shape) or ''}>"

    def __deepcopy__(self, _: Any = None) -> Any:
        return self.copy()

    __copy__ = __deepcopy__

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        if not self.shape and asked_by_user():
            refuse(NO_SIZE)
        return int(np.prod(self.shape))

    def flatten(self) -> Any:
        return self.ravel().copy()

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        if not copy and self.shape and self.dtype == dtype:
            return self
        return wrap(cells(self, graph.supported(dtype)).copy())


class Number(Value):
    node: Node
    shape = ()

    def __init__(self, node: Node) -> None:
        self.__dict__.update(node=node, dtype=node.dtype)

    def node_as(self, dtype: DType) -> Node:
        return graph.convert(self.node, dtype)

    def through(self, operation: Operation, *others: "Number") -> Any:
        return Number(graph.node(operation, self.node, *(other.node for other in others)))

    def refused(self, message: str) -> Any:
        """A number of this type, which is an error if it is ever used."""
        return Number(graph.append(REFUSED, dtype=self.dtype, detail=(f"{message}.", here())))


class Weak(Number):
    """A Python number that is known only at run time. `in_doubles` is an integer's value, worked out so.

    An integer whose own node is never used can travel as a double, so that 1 and 0.5 give the same code. So it is only
    a use of that node which raises an error if the integer has `overflowed`, or does not fit the type that it meets.
    """

    weak = True
    in_doubles: Node | None = None
    overflowed: Any = None
    most: int  # a bound on an integer's magnitude
    is_natural = False  # whether it is known to be an integer from 0 up
    is_of_keywords = False  # whether it comes from keywords and constants alone
    # For a float that comes from an integer's power of unknown sign, the integer that Python has if it is not negative.
    as_integer: Callable[[], Any] | None = None

    def __init__(self, node: Node, in_doubles: Node | None = None, overflowed: Any = None, most: int = 2**63) -> None:
        most = 1 if node.dtype == BOOL else most
        self.__dict__.update(node=node, dtype=node.dtype, in_doubles=in_doubles, overflowed=overflowed, most=most)

    def unchecked(self) -> Number:
        """An integer's lowest 64 bits."""
        return Number(graph.convert(self.node, INT))

    def node_as(self, dtype: DType) -> Node:
        if self.in_doubles and dtype.kind == "f":
            return graph.convert(self.in_doubles, dtype)
        node = self.node
        if self.overflowed is not None:
            node = graph.checked(node, self.overflowed.node, f"{OVERFLOW} at {here()}. Use floats")
        if self.dtype == INT and dtype.kind in "iu" and dtype != INT and not self._surely_fits(dtype):
            x: Any = self.unchecked()
            limits = np.iinfo(dtype)
            message = f"a Python integer that comes from keywords does not fit {dtype}. Widen the array that it meets"
            node = graph.checked(node, ((x < limits.min) | (x > limits.max)).node, message)
        return graph.convert(node, dtype)

    def _surely_fits(self, dtype: DType) -> bool:
        return self.most <= np.iinfo(dtype).max and (dtype.kind == "i" or self.is_natural)


class Literal(Weak):
    """A Python number in the function's text."""

    value: Any

    def __init__(self, value: float) -> None:
        is_whole = isinstance(value, int)
        dtype = BOOL if isinstance(value, bool) else INT if is_whole else DOUBLE
        self.__dict__.update(value=value, dtype=dtype, most=abs(value) if is_whole else 0)
        self.__dict__.update(is_natural=is_whole and value >= 0)

    def unchecked(self) -> Number:
        return Number(self.node_as(INT))

    def node_as(self, dtype: DType) -> Node:
        return graph.constant(self.value, dtype)


class Vector(Value):
    """A vector or a matrix of one sample. A slice shares its nodes, as in NumPy."""

    clock = itertools.count(1)

    def __init__(self, nodes: Any) -> None:
        self.nodes = nodes
        self.dtype = nodes.flat[0].dtype
        self.shape = nodes.shape
        self.born = next(self.clock)
        self.frozen = ""  # why it cannot be changed
        self.column = ""  # its name, if it is a whole column that could stay in memory instead

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[k] for k in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        return HANDLERS["get"](self, key) if _is_traced(key) else self.rearranged(self.nodes[self._checked(key)])

    def __setitem__(self, key: Any, value: Any) -> None:
        if self.frozen:
            refuse(f"{self.frozen} Change a copy().")
        if _is_traced(key):
            HANDLERS["put"](self, key, value)
            return
        shape = np.shape(self.nodes[self._checked(key)])
        nodes = assigned(value, self.dtype, shape, "a vector")[()]
        HANDLERS["before_write"](self)
        self.nodes[key] = nodes

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        HANDLERS["watch"]()
        numbers = each(lambda node: Number(node), self.nodes)
        numbers.flags.writeable = bool(copy)  # a change would not reach this vector
        return numbers

    @property
    def T(self) -> Any:
        return self.rearranged(self.nodes.T)

    def rearranged(self, nodes: Any) -> Any:
        result = wrap(nodes)
        if self.may_be_list and isinstance(result, Vector):
            result.may_be_list = True
        if isinstance(result, Vector) and np.may_share_memory(nodes, self.nodes):
            result.born, result.frozen = self.born, self.frozen
        return result

    def _checked(self, key: Any) -> Any:
        try:
            self.nodes[key]
        except IndexError as error:
            refuse(f"{error}. A kernel sees one sample, and this vector has shape {self.shape}.")
        return key


def _is_traced(key: Any) -> bool:
    return any(isinstance(part, Value) for part in (key if isinstance(key, tuple) else [key]))


def each(function: Callable[..., Any], *arrays: Any) -> Any:
    """An array of objects, with `function` of the elements of arrays that broadcast together."""
    if all(type(array) is np.ndarray and not array.shape for array in arrays):
        result = np.empty((), object)
        result[()] = function(*(array[()] for array in arrays))
        return result
    try:
        arrays = tuple(np.broadcast_arrays(*arrays))
    except ValueError:
        refuse(f"shapes {' and '.join(str(np.shape(array)) for array in arrays)} do not go together. {_SHAPES}")
    result = np.empty(arrays[0].shape, object)
    for index in np.ndindex(result.shape):
        result[index] = function(*(array[index] for array in arrays))
    return result


def wrap(nodes: Any) -> Any:
    nodes = np.asarray(nodes, object)
    if nodes.size == 0:
        refuse("a vector needs at least one component.")
    return Vector(nodes) if nodes.ndim else Number(nodes[()])


def lift(x: Any) -> Any:
    """The Value for anything that NumPy would take as an operand."""
    if isinstance(x, Value):
        return x
    if isinstance(x, int | float) and not isinstance(x, np.generic):
        return Literal(int(x) if isinstance(x, int) and not isinstance(x, bool) else x)
    if isinstance(x, np.ma.MaskedArray) and np.ma.is_masked(x):
        refuse("this constant has masked values, and a kernel would not see the mask. Use its .filled(x).")
    if isinstance(x, np.ndarray) and x.dtype == object:
        return lift(x.tolist())
    if isinstance(x, np.ndarray | np.generic):
        dtype = graph.supported(x.dtype.newbyteorder("="))
        if (np.count_nonzero(x) if x.ndim == 2 and x.size <= _LARGEST_SPARSE else x.size) > MOST_CONSTANTS:
            refuse(f"an array of {x.size} numbers is too large a constant. Pass it as a column, or as an eagle.table.")
        return wrap(each(lambda value: graph.constant(value, dtype), np.asarray(x)))
    if isinstance(x, list | tuple | range) and len(x):
        parts = [lift(part) for part in x]
        if len({part.shape for part in parts}) > 1:
            refuse(f"the parts of this vector have different shapes: {[part.shape for part in parts]}.")
        dtype = common(*parts)
        return wrap(np.stack([cells(part, dtype) for part in parts]))
    if hasattr(type(x), "as_whole"):
        x.as_whole()
    if isinstance(x, Placed):
        refuse(f"a kernel cannot capture a {type(x).__name__}. Pass it as a keyword of the call, and read it from s.")
    if (library := library_of(type(x))) and library.tracking(x):
        refuse(
            f"a kernel cannot capture a {type(x).__name__} that its library is differentiating or tracing. Pass it as a "
            "keyword of the call, or as an eagle.table in one."
        )
    if not hasattr(type(x), "ADVICE") and is_foreign(x):
        refuse(
            f"a kernel cannot compute with a captured {type(x).__name__}. Pass it as a keyword of the call if it has a "
            "value for each sample, or else capture a NumPy array of it."
        )
    refuse(
        x.ADVICE if hasattr(type(x), "ADVICE") else f"a kernel computes with numbers and vectors, not with {x!r:.60}."
    )


MOST_CONSTANTS = 10_000  # each becomes text for the compiler; more is surely a column that was captured by mistake
_LARGEST_SPARSE = 2**16  # a matrix of this size may have more zeros than that


def cells(x: Any, dtype: DType) -> Any:
    """The nodes of a Value, converted, in an array of its shape."""
    if isinstance(x, Vector):
        return x.nodes if x.dtype == dtype else each(lambda node: graph.convert(node, dtype), x.nodes)
    return np.array(x.node_as(dtype), object)


def checked(x: Any, wrong: Any, message: str) -> Any:
    """The same value, but the call raises if a sample uses it while `wrong` holds."""
    return wrap(each(lambda a, b: graph.checked(a, b, message), cells(x, x.dtype), cells(lift(wrong), BOOL)))


def common(*values: Any) -> DType:
    """NumPy's promotion."""
    if not values[0].weak and all(x.dtype is values[0].dtype for x in values):
        return values[0].dtype  # type: ignore[no-any-return]
    examples = {"b": False, "i": 0, "u": 0, "f": 0.0}
    return np.result_type(*(examples[x.dtype.kind] if x.weak else x.dtype for x in values))


def assigned(value: Any, dtype: DType, shape: tuple[int, ...], target: str) -> Any:
    """The nodes to store in something of this type and shape, where NumPy's same_kind rule allows it."""
    x = lift(value)
    x = x.as_integer() if x.weak and x.as_integer and dtype.kind in "iu" else x
    fits = x.weak and x.dtype.kind in "iu" and dtype.kind in "iu"
    if not fits and not np.can_cast(x.dtype, dtype, "same_kind"):
        refuse(f"{target} holds {dtype}, and this value is {x.dtype}. Convert it with astype, or use a wider type.")
    nodes = cells(x, dtype)
    try:
        return np.broadcast_to(nodes, shape).copy()
    except ValueError:
        refuse(f"{target} has shape {shape} for each sample, and this value has shape {x.shape}. {_SHAPES}")


def _define(name: str, ufunc: np.ufunc) -> None:
    def forward(self: Value, *other: Any) -> Any:
        narrow = self.dtype.kind != "f" and self.dtype.itemsize < 8
        if narrow and name in ("add", "mul") and sys._getframe(1).f_globals.get("__name__", "").startswith("numpy._"):
            refuse(f"NumPy would add or multiply these {self.dtype} values without widening them. {STACK}")
        return HANDLERS["operator"](ufunc, self, *other)

    def in_place(self: Vector, other: Any) -> Vector:
        if self.may_be_list:
            refuse(MAY_BE_LIST)
        self[...] = ufunc(self, other)
        return self

    setattr(Value, f"__{name}__", forward)
    if name in _ARITHMETIC:
        setattr(Value, f"__r{name}__", lambda self, other: HANDLERS["operator"](ufunc, other, self))
        setattr(Vector, f"__i{name}__", in_place)


_ARITHMETIC: dict[str, np.ufunc] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "truediv": np.divide,
    "pow": np.power,
    "floordiv": np.floor_divide,
    "mod": np.remainder,
    "divmod": np.divmod,
    "matmul": np.matmul,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "lshift": np.left_shift,
    "rshift": np.right_shift,
}
COMPARISONS: dict[str, np.ufunc] = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}
_UNARY: dict[str, np.ufunc] = {"neg": np.negative, "pos": np.positive, "abs": np.absolute, "invert": np.invert}
for _name, _ufunc in (_ARITHMETIC | COMPARISONS | _UNARY).items():
    _define(_name, _ufunc)
