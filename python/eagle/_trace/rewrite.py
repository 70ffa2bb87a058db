"""Rewrites a function so that its control flow, its calls and its stores go through the tracer (see runtime.py).

Each statement stays where it is, with its line, and no block becomes a function. So names resolve as before, and an
error points at the user's own text.
"""

import ast
import copy
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from .syntax import RUNTIME, Definition

_Node = TypeVar("_Node", bound=ast.AST)

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_JUMPS = (ast.Return, ast.Break, ast.Continue, ast.Raise, ast.Assert, ast.If, ast.For, ast.While)  # or have guards
_FUNCTION = f"{RUNTIME}frame"
_RELATIONS = (ast.Is, ast.IsNot, ast.In, ast.NotIn, ast.Eq, ast.NotEq)
_IN_PLACE = {
    "Mult": "imul",
    "Div": "itruediv",
    "MatMult": "imatmul",
    "BitAnd": "iand",
    "BitOr": "ior",
    "BitXor": "ixor",
}
_DEEPEST_GUARD = 9  # Python nests at most 20 blocks


def rewritten(tree: Definition) -> Definition:
    _Rewriter().visit(tree)
    waiting: list[tuple[ast.AST, int]] = [(tree, tree.lineno)]
    while waiting:  # a new node stands on the first line of the nearest old one
        node, line = waiting.pop()
        line = getattr(node if hasattr(node, "lineno") else _on(line, node), "lineno", line)
        waiting += ((child, line) for child in ast.iter_child_nodes(node))
    return tree


def _on(line: int, node: _Node) -> _Node:
    if "lineno" in node._attributes:
        vars(node).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
    return node


def _within(nodes: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """These and all below them, except what inner functions and classes hold."""
    waiting = list(nodes)
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, _SCOPES):
            waiting += ast.iter_child_nodes(node)


def _can_be_rewritten(nodes: Sequence[ast.AST]) -> bool:
    """A generator pauses in the middle of a path, and a `finally` runs on paths that have jumped."""
    for node in _within(nodes):
        if isinstance(node, ast.Yield | ast.YieldFrom | ast.Await) or getattr(node, "finalbody", None):
            return False
        if type(node).__name__ == "TryStar":
            return False
    return True


def _assigned(*nodes: ast.AST) -> ast.expr:
    """A lambda whose closure holds the variables that these may assign, through which the tracer reaches them."""
    names: set[str] = set()
    for node in _within(nodes):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add((node.asname or node.name).partition(".")[0])
        else:
            names.update(name for name in (vars(node).get("name"), vars(node).get("rest")) if isinstance(name, str))
    if not names:
        return ast.Constant(None)
    return _lambda(ast.Tuple([_load(name) for name in sorted(names)], ast.Load()))


def _lambda(body: ast.expr) -> ast.expr:
    return ast.Lambda(ast.arguments([], [], None, [], [], None, []), body)


def _can_be_deferred(node: ast.AST) -> bool:
    """Whether it means the same inside a lambda."""
    own = ("super", "locals", "vars", "eval")
    return not any(isinstance(each, ast.NamedExpr) or getattr(each, "id", "") in own for each in ast.walk(node))


def _captured(nodes: Sequence[ast.AST]) -> tuple[str, ...]:
    """The names that inner functions use."""
    inner = (node for node in _within(nodes) if isinstance(node, (*_SCOPES, ast.GeneratorExp)))
    return tuple(sorted({each.id for node in inner for each in ast.walk(node) if isinstance(each, ast.Name)}))


def _new(node: ast.expr) -> ast.expr:
    return _call("new", node, ast.List([], ast.Load()))


def _load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _call(name: str, *arguments: Any, on: str = RUNTIME) -> ast.Call:
    nodes = [each if isinstance(each, ast.AST) else ast.Constant(each) for each in arguments]
    return ast.Call(ast.Attribute(_load(on), name, ast.Load()), nodes, [])  # type: ignore[arg-type]


def _do(name: str, *arguments: Any, on: str = RUNTIME) -> ast.stmt:
    return ast.Expr(_call(name, *arguments, on=on))


def _set(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def _attempt(types: Sequence[ast.expr]) -> ast.expr:
    return _call("Attempt", _lambda(ast.Tuple(copy.deepcopy(list(types)), ast.Load())))


def _choice(start: ast.expr, first: ast.expr, second: ast.expr, *, guards: bool = False) -> ast.expr:
    """`start` opens a branch. Each of the others is worked out only on its own path."""

    def kept(value: ast.expr) -> ast.expr:
        keep = _call("keep", value)
        return _call("guarded", _lambda(keep)) if guards and not isinstance(value, ast.Name | ast.Constant) else keep

    paths = zip((start, _call("otherwise")), (first, second), strict=True)
    return _call("end", *(ast.BoolOp(ast.And(), [test, kept(value)]) for test, value in paths))


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self._temporaries = (f"{RUNTIME}{k}" for k in itertools.count())
        self._loop = ""
        self._depth = 0  # of the blocks that count towards Python's limit

    def visit(self, node: ast.AST) -> Any:
        result = super().visit(node)
        for each in result if isinstance(result, list) else [result]:
            if hasattr(node, "lineno") and not hasattr(each, "lineno"):
                _on(node.lineno, each)
        return result

    def _block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        """What follows a jump runs only if some path has gone on."""
        block: list[ast.stmt] = []
        open_block = block
        for statement, following in zip(statements, [*statements[1:], None], strict=False):
            may_jump = following and any(isinstance(node, _JUMPS) for node in _within([statement]))
            result = self.visit(statement)
            open_block += result if isinstance(result, list) else [result]
            if may_jump and following:
                open_block = []
                block.append(_on(following.lineno, ast.If(_call("alive"), open_block, [])))
        return block

    def _guarded(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        """A long chain of `elif`s leaves room for the guards of their bodies."""
        is_elif = len(statements) == 1 and isinstance(statements[0], ast.If)
        if not statements or self._depth + 4 * is_elif > _DEEPEST_GUARD:
            return self._block(statements)
        self._depth += 1
        block = self._block(statements)
        self._depth -= 1
        return [ast.With([ast.withitem(_call("Guard"), None)], block)]

    # Functions and jumps.

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        if _can_be_rewritten(node.body):
            start = _set(_FUNCTION, _call("Function", _assigned(*node.body), _captured(node.body)))
            docstring = node.body[:1] if ast.get_docstring(node) is not None else []
            end = _on(node.body[-1].lineno, ast.Return(_call("result", on=_FUNCTION)))
            outer, self._depth = self._depth, 0
            node.body = [*docstring, start, *self._guarded(node.body), end]
            self._depth = outer
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        if _can_be_rewritten([node.body]):
            node.body = self.visit(node.body)
        return node

    def visit_ClassDef(self, node: ast.AST) -> ast.AST:
        return node

    visit_AsyncFunctionDef = visit_ClassDef

    def visit_Return(self, node: ast.Return) -> ast.AST:
        return _do("leave", self.visit(node.value) if node.value else None, on=_FUNCTION)

    def visit_Break(self, node: ast.Break) -> ast.AST:
        return _do("leave", on=self._loop)

    def visit_Continue(self, node: ast.Continue) -> ast.AST:
        return _do("skip", on=self._loop)

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        if node.exc is None:
            return node
        text, is_simple = ast.unparse(node.exc), _can_be_deferred(node.exc)
        self.generic_visit(node)
        error = copy.deepcopy(node.exc)
        before = [] if is_simple else [_set(f"{RUNTIME}error", error)]
        throw = _do("throw", _lambda(error if is_simple else _load(f"{RUNTIME}error")), text, on=_FUNCTION)
        return ast.If(_call("raises_in_python", on=_FUNCTION), [node], [*before, throw])

    def visit_Assert(self, node: ast.Assert) -> Any:
        error = ast.Raise(ast.Call(_load("AssertionError"), [node.msg] if node.msg else [], []), None)
        test = ast.If(ast.UnaryOp(ast.Not(), node.test), [ast.copy_location(error, node)], [])
        return self.visit(ast.copy_location(test, node)) if __debug__ else ast.Pass()

    # Statements with blocks.

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        names = _assigned(*node.body, *node.orelse)
        return [
            ast.If(_call("then", self._condition(node.test), names), self._guarded(node.body), []),
            ast.If(_call("otherwise"), self._guarded(node.orelse) or [ast.Pass()], []),
            _do("end"),
        ]

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        loop, names = next(self._temporaries), _assigned(node)
        is_forever = isinstance(node.test, ast.Constant) and bool(node.test.value)
        test = ast.Assign([ast.Attribute(_load(loop), "condition", ast.Store())], self._condition(node.test))
        step = ast.If(_load(f"{loop}tests"), [test], self._body(node, loop))
        return self._repeating(node, loop, names, _call("as_while", is_forever, on=loop), [step])

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        loop, names = next(self._temporaries), _assigned(node)
        item = ast.Assign([self.visit(node.target)], ast.Attribute(_load(loop), "item", ast.Load()))
        start = _set(f"{loop}items", self.visit(node.iter))
        steps = _call("over", _load(f"{loop}items"), on=loop)
        return [start, *self._repeating(node, loop, names, steps, [item, *self._body(node, loop)])]

    def _body(self, node: ast.For | ast.While, loop: str) -> list[ast.stmt]:
        outer, self._loop = self._loop, loop
        self._depth += 2
        body = self._block(node.body)
        self._depth -= 2
        self._loop = outer
        return body

    def _repeating(
        self, node: ast.For | ast.While, loop: str, names: ast.expr, steps: ast.expr, step: list[ast.stmt]
    ) -> list[ast.stmt]:
        attempt = ast.With([ast.withitem(_load(loop), None)], step)
        return [
            _set(loop, _call("Loop", names, bool(node.orelse))),
            ast.For(ast.Name(f"{loop}tests", ast.Store()), steps, [attempt], []),
            ast.If(_call("alive"), self._guarded(node.orelse) or [ast.Pass()], []),
            _do("end", on=loop),
        ]

    def visit_With(self, node: ast.With) -> list[ast.stmt]:
        block = next(self._temporaries)
        calls = [item.context_expr for item in node.items if isinstance(item.context_expr, ast.Call)]
        types = [kind for call in calls if ast.unparse(call.func).endswith("suppress") for kind in call.args]
        start = _attempt(types) if types else _call("Block")
        node.items = [self.visit(item) for item in node.items]
        node.body = [*self._block(node.body), _do("succeed", on=block)]
        return [_set(block, start), node, _do("end", on=block)]

    def visit_Try(self, node: ast.Try) -> list[ast.stmt]:
        block = next(self._temporaries)
        start = _attempt([handler.type or _load("BaseException") for handler in node.handlers])
        node.body = [*self._block(node.body), _do("succeed", on=block)]
        for handler in node.handlers:
            handler.body = [_do("end", on=block), *self._block(handler.body)]
        node.orelse = [ast.If(_call("alive"), self._block(node.orelse), [])] if node.orelse else []
        return [_set(block, start), node]

    def visit_Match(self, node: ast.Match) -> ast.AST:
        patterns = {type(each).__name__ for case in node.cases for each in ast.walk(case.pattern)}
        self.generic_visit(node)
        node.subject = _call("matched", node.subject, tuple(sorted(patterns)))
        return node

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        node.body = self._block(node.body)
        return node

    # Expressions that work out only some of their operands.

    def _condition(self, node: ast.expr) -> Any:
        """Where only its truth matters, the operands of `and` and `or` need have nothing else in common."""
        if isinstance(node, ast.BoolOp):
            return self._join(
                node, [_call("as_bool", self._condition(value)) for value in node.values], _assigned(node)
            )
        return self.visit(node)

    def _join(self, node: ast.BoolOp, values: Sequence[ast.expr], names: ast.expr) -> ast.expr:
        first, *others = values
        if not others:
            return first
        guards = len(node.values) <= _DEEPEST_GUARD and all(map(_can_be_deferred, others))
        paths = self._join(node, others, copy.deepcopy(names)), _call("subject")
        return _choice(_call("then", first, names), *paths[:: 1 if isinstance(node.op, ast.And) else -1], guards=guards)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        names = _assigned(node)
        return self._join(node, [self.visit(value) for value in node.values], names)

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        names = _assigned(node)
        start = _call("then", self._condition(node.test), names)
        guards = _can_be_deferred(node.body) and _can_be_deferred(node.orelse)
        return _choice(start, self.visit(node.body), self.visit(node.orelse), guards=guards)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if isinstance(node.op, ast.Not):
            return _call("negation", self._condition(node.operand))
        self.generic_visit(node)
        return node if isinstance(node.operand, ast.Constant) else _new(node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        names = _assigned(node)
        self.generic_visit(node)
        if len(node.ops) == 1 and not isinstance(node.ops[0], _RELATIONS):
            return node
        lefts = [node.left, *(_call("middle") for _ in node.ops)]
        *links, last = zip((type(each).__name__ for each in node.ops), lefts, node.comparators, strict=False)
        result: ast.expr = _call("compare", *last)
        for link in reversed(links):
            result = _choice(_call("link", *link, copy.deepcopy(names)), result, _call("subject"))
        return result

    # Calls, stores and new containers.

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        node.func = _call("callee", node.func)
        return _new(node)

    def visit_Attribute(self, node: ast.Attribute | ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Constant | ast.Slice | ast.Tuple):
            node.slice = _call("as_key", node.slice)
        if not isinstance(node.ctx, ast.Load):
            node.value = _call("target", node.value)
        elif isinstance(node, ast.Subscript):
            parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
            is_fixed = all(isinstance(part, ast.Constant | ast.Slice) for part in parts)
            return _new(node if is_fixed else _call("item", node.value, node.slice))
        elif not node.attr.startswith("__"):
            node.value = _call("source", node.value, node.attr)
        return node

    visit_Subscript = visit_Attribute

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        """The target's object and index are worked out once."""
        place, steps = node.target, []
        for field in ("value", "slice"):
            if hasattr(place, field):
                steps.append(_set(name := next(self._temporaries), self.visit(getattr(place, field))))
                setattr(place, field, _load(name))
        old = copy.deepcopy(place)
        old.ctx = ast.Load()
        name = type(node.op).__name__
        result = _call("update", _IN_PLACE.get(name, f"i{name.lower()}"), self.visit(old), self.visit(node.value))
        return [*steps, ast.Assign([self.visit(place)], _new(result))]

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        unpacks = isinstance(node.targets[0], ast.Tuple | ast.List) and not isinstance(node.value, ast.Tuple)
        self.generic_visit(node)
        node.value = _call("used", node.value) if unpacks else node.value
        return node

    def visit_Starred(self, node: ast.Starred) -> ast.AST:
        self.generic_visit(node)
        node.value = _call("used", node.value) if isinstance(node.ctx, ast.Load) else node.value
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.iter = _call("used", node.iter)
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        node.target, node.value = self.visit(node.target), node.value and self.visit(node.value)
        return node

    def visit_List(self, node: ast.expr) -> ast.AST:
        self.generic_visit(node)
        return node if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del) else _new(node)

    visit_ListComp = visit_Dict = visit_DictComp = visit_Set = visit_SetComp = visit_List
    visit_GeneratorExp = visit_BinOp = visit_List
