"""Expressions as nodes. Whatever is not named here is refused, and runs in CPython."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Callable, Sequence
from types import BuiltinFunctionType, FunctionType
from typing import Any

from pystep_worker.compiler.names import Names, Record
from pystep_worker.compiler.tree import Builder, Node, refusal, scalar

_SIGNS = dict(
    zip(
        "Add Sub Mult Div FloorDiv Mod Pow BitAnd BitOr BitXor LShift RShift USub UAdd".split(),
        "+ - * / // % ** & | ^ << >> - +".split(),
    )
)
_ORDERS = {ast.Lt: "<0", ast.LtE: "<=0", ast.Gt: ">0", ast.GtE: ">=0"}
_FORMAT = re.compile(r"(?:(.)?([<>^]))?([-+ ]?)(0?)(\d{0,3})([,_]?)(?:\.(\d\d?))?([dfsx%]?)", re.A)
_END = 2**62


class Expressions:
    """`Statements` completes this: a call or a comprehension has statements within it."""

    def __init__(self, tree: Builder, names: Names) -> None:
        self.tree = tree
        self.names = names

    def _inline(self, function: FunctionType, call: ast.Call) -> Node:
        raise NotImplementedError

    def _each(self, source: Any, body: Callable[[], Node]) -> Node:
        raise NotImplementedError

    def value(self, node: ast.AST) -> Node:
        self.tree.line = getattr(node, "lineno", self.tree.line)
        if self.names.is_constant(node) and scalar(self.names.constant(node)):
            return self.tree.const(self.names.constant(node))
        method = getattr(self, f"_{type(node).__name__.lower()}", None)
        if method is None:
            raise refusal(node)
        result: Node = method(node)
        return result

    def _name(self, node: ast.Name) -> Node:
        names = self.names
        if node.id not in names.variables or names.is_constant(node) or names.record(node):
            raise refusal(node, f"uses `{node.id}` as a whole")
        return self.tree.get(self.names.variables[node.id])

    def operation(self, node: Any, *operands: Node) -> Node:
        if type(node.op).__name__ not in _SIGNS:
            raise refusal(node)
        return self.tree.call(_SIGNS[type(node.op).__name__], *operands)

    def _binop(self, node: ast.BinOp) -> Node:
        return self.operation(node, self.value(node.left), self.value(node.right))

    def _unaryop(self, node: ast.UnaryOp) -> Node:
        if isinstance(node.op, ast.Not):
            return self._not(self.value(node.operand))
        return self.operation(node, self.value(node.operand))

    def _not(self, value: Node) -> Node:
        return self.tree.call("not", self.tree.call("bool", value))

    def _boolop(self, node: ast.BoolOp) -> Node:
        return self._chain(list(map(self.value, node.values)), isinstance(node.op, ast.And))

    def _chain(self, values: Sequence[Node], while_true: bool) -> Node:
        tree = self.tree
        first, result = tree.held(values[0])
        goes_on = tree.get(result) if while_true else self._not(tree.get(result))
        rest = [tree.when(goes_on, tree.set(result, value)) for value in values[1:]]
        return tree.block(first, *rest, tree.get(result))

    def _ifexp(self, node: ast.IfExp) -> Node:
        return self.tree.choice(*map(self.value, (node.test, node.body, node.orelse)))

    def _compare(self, node: ast.Compare) -> Node:
        tree = self.tree
        record = self.names.record(node.comparators[0])
        if record and len(node.ops) == 1 and isinstance(node.ops[0], (ast.In, ast.NotIn)):
            found = self._has_key(record, self.key(node.left))
            return found if isinstance(node.ops[0], ast.In) else self._not(found)
        first, left = tree.held(self.value(node.left))
        tests = []
        for sign, other in zip(node.ops, node.comparators):
            if isinstance(sign, (ast.In, ast.NotIn)) and len(node.ops) == 1:
                test = self._contains(other, left)
            else:
                hold, right = tree.held(self.value(other))
                test = tree.block(hold, self._relation(sign, left, right, other))
                left = right
            is_negated = isinstance(sign, (ast.NotIn, ast.NotEq, ast.IsNot))
            tests.append(self._not(test) if is_negated else test)
        return tree.block(first, self._chain(tests, True))

    def _relation(self, sign: ast.cmpop, left: int, right: int, other: ast.expr) -> Node:
        tree = self.tree
        both = tree.get(left), tree.get(right)
        if type(sign) in _ORDERS:
            return tree.call(_ORDERS[type(sign)], tree.call("compare", *both))
        if isinstance(sign, (ast.Eq, ast.NotEq)):
            return tree.call("==", *both)
        is_unique = isinstance(other, ast.Constant) and type(other.value) in (bool, type(None))
        if is_unique and isinstance(sign, (ast.Is, ast.IsNot)):
            return tree.call("is", *both)
        raise refusal(other, "compares identities")

    def _contains(self, whole: ast.expr, item: int) -> Node:
        tree, constant = self.tree, self.names.container(whole)
        if constant is not None:
            table = tree.table(constant, "members", whole)
            return tree.node("has", table, tree.get(item))
        if isinstance(whole, (ast.Tuple, ast.List)):
            held = [tree.held(self.value(each)) for each in whole.elts]
            tests = [tree.call("among", tree.get(item), tree.get(each)) for _, each in held]
            return tree.block(*(each for each, _ in held), self._chain(tests, False))
        return tree.call("in", tree.get(item), self.value(whole))

    def key(self, node: ast.AST) -> str:
        key = self.names.constant(node) if self.names.is_constant(node) else None
        if type(key) is not str:
            raise refusal(node, "uses a key that is not constant text")
        return key

    def _has_key(self, record: Record, key: str) -> Node:
        if key in (record.fields or ()):
            return self.tree.const(True)
        return self.tree.node("bound", record.variable(key))

    def _subscript(self, node: ast.Subscript) -> Node:
        tree, record, part = self.tree, self.names.record(node.value), node.slice
        if record:
            return tree.get(record.variable(self.key(part)))
        if self.names.container(node.value) is not None:
            return self.item(node.value, self.value(part))
        whole = self.value(node.value)
        if not isinstance(part, ast.Slice):
            return tree.call("[]", whole, self.value(part))
        if ast.unparse(part) == "::-1":
            return tree.call("[::-1]", whole)
        if part.step:
            raise refusal(node)
        start = self.value(part.lower) if part.lower else tree.const(0)
        return tree.call("[:]", whole, start, self.value(part.upper or ast.Constant(_END)))

    def item(self, whole: ast.expr, key: Node) -> Node:
        """Of a constant container."""
        tree, constant = self.tree, self.names.container(whole)
        if type(constant) is dict:
            return tree.node("look_up", tree.table(constant, "items", whole), key)
        if type(constant) not in (list, tuple):
            raise refusal(whole)
        return tree.node("look_up", tree.table(constant, "places", whole), tree.call("index", key))

    def _attribute(self, node: ast.Attribute) -> Node:
        return self.tree.call(f".{node.attr}", self.value(node.value))

    def _list(self, node: ast.List | ast.Tuple) -> Node:
        result = self.tree.call("list")
        for each in node.elts:
            result = self.tree.call("append", result, self.value(each))
        return result

    def _listcomp(self, node: ast.ListComp | ast.GeneratorExp) -> Node:
        return self._folded(node, self.tree.call("list"), "append")

    def _folded(self, node: Any, start: Node, operation: str) -> Node:
        tree = self.tree
        first, result = tree.held(start)

        end = tree.name()

        def add() -> Node:
            step = tree.set(result, tree.call(operation, tree.get(result), self.value(node.elt)))
            if operation not in ("any", "all") or not isinstance(node, ast.GeneratorExp):
                return step
            is_settled = tree.get(result) if operation == "any" else self._not(tree.get(result))
            return tree.block(step, tree.when(is_settled, tree.node("leave", end)))

        return tree.block(first, tree.node("scope", end, self._each(node, add)), tree.get(result))

    def _joinedstr(self, node: ast.JoinedStr) -> Node:
        result = self.tree.const("")
        for at, each in enumerate(map(self.value, node.values)):
            result = self.tree.call("+", result, each) if at else each
        return result

    def _formattedvalue(self, node: ast.FormattedValue) -> Node:
        value = self.value(node.value)
        parts: Any = getattr(node.format_spec, "values", [])
        if node.conversion not in (-1, ord("s")) or not all(map(self.names.is_constant, parts)):
            raise refusal(node.value, "has a conversion or a format that is not constant")
        value = value if node.conversion == -1 else self.tree.call("str", value)
        return self._formatted(value, "".join(map(self.names.constant, parts)), node.value)

    def _formatted(self, value: Node, spec: str, source: ast.AST) -> Node:
        tree, found = self.tree, _FORMAT.fullmatch(spec)
        if not spec:
            return tree.call("str", value)
        if not scalar(spec) or (not found and not re.search("%[YmdHMS]", spec)):
            raise refusal(source, f"has the format `{spec}`")
        if not found:
            return tree.call(".strftime()", value, tree.const(spec))
        fill, align, sign, zero, width, grouping, places, kind = found.groups("")
        if zero and (align or grouping):
            raise refusal(source, f"has the format `{spec}`")
        padding = (fill or zero or " ", "=" if zero else align, int(width or 0))
        details = (sign, grouping, int(places or -1), kind)
        return tree.call("format", value, *map(tree.const, (*padding, *details)))

    def _call(self, node: ast.Call) -> Node:
        if not self.names.is_constant(node.func):
            if isinstance(node.func, ast.Attribute) and not node.keywords:
                return self._method(node.func, node.args)
            raise refusal(node)
        function = self.names.constant(node.func)
        if type(function) is FunctionType:
            return self._inline(function, node)
        is_builtin = type(function) in (BuiltinFunctionType, type)
        if node.keywords or not is_builtin or function.__module__ not in ("builtins", "math"):
            raise refusal(node)
        if function.__module__ == "math" and function is getattr(math, function.__name__):
            return self.tree.call(f"math.{function.__name__}", *map(self.value, node.args))
        return self._builtin(function.__name__, node)

    def _builtin(self, name: str, node: ast.Call) -> Node:
        tree, given = self.tree, node.args
        first: Any = given[0] if given else None
        if name in ("min", "max") and len(given) > 1:
            return self._extreme(given, "<0" if name == "min" else ">0")
        if name in ("any", "all", "sum") and isinstance(first, (ast.GeneratorExp, ast.ListComp)):
            start = tree.const({"any": False, "all": True, "sum": 0}[name])
            if len(given) == 1:
                return self._folded(first, start, name)
        elif name == "len" and len(given) == 1 and self.names.container(first) is not None:
            return tree.const(len(self.names.container(first)))
        elif name == "format" and len(given) == 2:
            return self._formatted(self.value(first), self.key(given[1]), node)
        elif name == "isinstance" and len(given) == 2 and self.names.is_constant(given[1]):
            classes = self.names.constant(given[1])
            classes = classes if type(classes) is tuple else (classes,)
            if all(each in (bool, int, float, str) for each in classes):
                listed = tree.const(" ".join(each.__name__ for each in classes))
                return tree.call("isinstance", self.value(first), listed)
        elif name in ("abs", "bool", "chr", "float", "int", "len", "ord", "round", "str"):
            return tree.call(name, *map(self.value, given))
        raise refusal(node, f"calls `{name}`")

    def _extreme(self, given: Sequence[ast.expr], better: str) -> Node:
        tree = self.tree
        held = [tree.held(self.value(each)) for each in given]
        best = held[0][1]
        steps = [
            tree.when(
                tree.call(better, tree.call("compare", tree.get(each), tree.get(best))),
                tree.set(best, tree.get(each)),
            )
            for _, each in held[1:]
        ]
        return tree.block(*(each for each, _ in held), *steps, tree.get(best))

    def _method(self, method: ast.Attribute, given: list[ast.expr]) -> Node:
        tree, owner = self.tree, method.value
        if method.attr == "get" and len(given) in (1, 2):
            return self._get(owner, given)
        first = given[0] if len(given) == 1 else None
        if method.attr in ("startswith", "endswith") and first and self.names.container(first):
            hold, text = tree.held(self.value(owner))
            ends = self.names.container(first)
            if type(ends) is not tuple or not all(type(e) is str and scalar(e) for e in ends):
                raise refusal(first)
            tests = [tree.call(f".{method.attr}()", tree.get(text), tree.const(e)) for e in ends]
            return tree.block(hold, self._chain(tests, False))
        if method.attr == "join" and isinstance(first, (ast.GeneratorExp, ast.Tuple)):
            items = self._list(first) if isinstance(first, ast.Tuple) else self._listcomp(first)
            return tree.call(".join()", self.value(owner), items)
        return tree.call(f".{method.attr}()", *map(self.value, (owner, *given)))

    def _get(self, owner: ast.expr, given: list[ast.expr]) -> Node:
        tree, record, table = self.tree, self.names.record(owner), self.names.container(owner)
        held = []
        if record:
            key = self.key(given[0])
            has, found = self._has_key(record, key), tree.get(record.variable(key))
        elif type(table) is dict:
            hold, wanted = tree.held(self.value(given[0]))
            found = self.item(owner, tree.get(wanted))
            held, has = [hold], tree.node("has", found[2], tree.get(wanted))
        else:
            raise refusal(owner, "calls `get` of what is no constant dict")
        hold, default = tree.held(self.value(given[1]) if given[1:] else tree.const(None))
        return tree.block(*held, hold, tree.choice(has, found, tree.get(default)))
