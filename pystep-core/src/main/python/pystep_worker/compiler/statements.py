"""Statements as nodes. A helper's body takes the place of each call of it."""

from __future__ import annotations

import ast
import copy
import math
from collections.abc import Callable, Iterable, Sequence
from types import FunctionType
from typing import Any

from pystep_worker.analysis.module import bound_name
from pystep_worker.compiler.expressions import Expressions
from pystep_worker.compiler.names import Names
from pystep_worker.compiler.tree import Builder, Node, refusal, scalar

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def bound_in(nodes: Iterable[ast.AST]) -> list[str]:
    """The names that this code binds in its own scope, once for each place."""
    names = []
    for node in nodes:
        if not isinstance(node, _COMPREHENSIONS):
            names += [*filter(None, [bound_name(node)]), *bound_in(ast.iter_child_nodes(node))]
    return names


class Statements(Expressions):
    """The body of one function."""

    def __init__(
        self,
        tree: Builder,
        names: Names,
        definition_of: Callable[[FunctionType], ast.FunctionDef | None],
        callers: Sequence[FunctionType] = (),
    ) -> None:
        super().__init__(tree, names)
        self._definition_of = definition_of
        self._callers = callers
        self.end, self._result = tree.name(), tree.name()
        #: For each loop around the current statement, the labels of `break` and of `continue`.
        self._loops: list[tuple[int, int]] = []
        #: The statements that always run once, and bind a name that nothing else does.
        self._only_bindings: list[ast.stmt] = []

    def body(self, statements: list[ast.stmt], *after: Callable[[], Node]) -> Node:
        """The parameters are in `names` already."""
        tree, names, bound = self.tree, self.names, bound_in(statements)
        for name in {*bound} & {*names.records, *names.constants}:
            raise refusal(statements[0], f"starts a function that assigns `{name}`")
        own = [name for name in dict.fromkeys(bound) if name not in names.variables]
        self._only_bindings = [
            each
            for each in statements
            if all(name in own and bound.count(name) == 1 for name in bound_in([each]))
        ]
        names.variables.update({name: tree.name() for name in own})
        unset = [tree.set(names.variables[name], tree.node("unbound")) for name in own]
        whole = tree.block(*unset, self._all(statements), *(each() for each in after))
        return tree.node("scope", self.end, whole)

    def _all(self, statements: list[ast.stmt]) -> Node:
        return self.tree.block(*map(self.statement, statements))

    def statement(self, node: ast.stmt) -> Node:
        tree = self.tree
        tree.line = node.lineno
        if isinstance(node, ast.Pass):
            return tree.block()
        if isinstance(node, ast.Expr):
            return self.effect(node.value)
        if isinstance(node, ast.Return):
            return tree.block(self.returned(node.value), tree.node("leave", self.end))
        # Outside a function, an annotation is evaluated.
        is_evaluated = isinstance(node, ast.AnnAssign) and self.names.changing and not self._callers
        if is_evaluated and not self.names.is_constant(node.annotation):  # type: ignore[attr-defined]
            raise refusal(node)
        if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
            targets: Any = node.targets if isinstance(node, ast.Assign) else [node.target]
            return self.assignment(node, targets, node.value)
        if isinstance(node, ast.AugAssign):
            # Only a list would change in place, and `+` takes none.
            return self._store(
                node.target, self.operation(node, *map(self.value, (node.target, node.value)))
            )
        if isinstance(node, ast.If):
            return tree.when(self.value(node.test), self._all(node.body), self._all(node.orelse))
        if isinstance(node, (ast.Break, ast.Continue)):
            return tree.node("leave", self._loops[-1][isinstance(node, ast.Continue)])
        if isinstance(node, ast.For) and not node.orelse:
            return self._for(node.target, node.iter, lambda: self._all(node.body))
        if isinstance(node, ast.While) and not node.orelse:
            return self._loop(self.value(node.test), lambda: self._all(node.body))
        if node in self._only_bindings and ast.unparse(node) == "import math":
            self.names.constants["math"] = math
            return tree.block()
        return self._failing(node)

    def _failing(self, node: ast.stmt) -> Node:
        """A row that raises goes to CPython. What it runs there must be as simple as the rest."""
        tree = self.tree
        if isinstance(node, ast.Raise):
            self._require_quiet(filter(None, [node.exc, node.cause]))
            return tree.node("fall_back")
        if isinstance(node, ast.Assert):
            self._require_quiet(filter(None, [node.msg]))
            return tree.when(self.value(node.test), tree.block(), tree.node("fall_back"))
        if isinstance(node, ast.Try) and not node.finalbody:
            body = self._all(node.body)
            handlers = tree.block(*(self._all(each.body) for each in node.handlers))
            return tree.block(body, tree.when(tree.const(False), handlers), self._all(node.orelse))
        raise refusal(node)

    def _require_quiet(self, messages: Iterable[ast.expr]) -> None:
        for node in (node for each in messages for node in ast.walk(each)):
            if isinstance(node, ast.Call) and getattr(node.func, "attr", "") != "format":
                called = (
                    self.names.constant(node.func) if self.names.is_constant(node.func) else len
                )
                is_error = isinstance(called, type) and issubclass(called, BaseException)
                is_plain = is_error and FunctionType not in map(
                    type, (called.__init__, called.__new__)
                )
                if not is_plain and called not in (repr, type):
                    self.value(node)

    def effect(self, node: ast.expr) -> Node:
        is_comment = isinstance(node, ast.Constant)
        return self.tree.block() if is_comment else self.value(node)

    def returned(self, node: ast.expr | None) -> Node:
        return self.tree.set(self._result, self.value(node or ast.Constant(None)))

    def assignment(self, node: ast.stmt, targets: list[ast.expr], value: ast.expr) -> Node:
        tree, target = self.tree, targets[0]
        is_only = len(targets) == 1 and node in self._only_bindings
        if is_only and isinstance(target, ast.Name) and self.names.container(value) is not None:
            self.names.constants[target.id] = self.names.container(value)
            return tree.block()
        places, items = getattr(target, "elts", []), getattr(value, "elts", [])
        if len(targets) == 1 and isinstance(value, ast.Tuple) and len(places) == len(items) > 0:
            held = [tree.held(self.value(each)) for each in items]
            stores = [self._store(place, tree.get(v)) for place, (_, v) in zip(places, held)]
            return tree.block(*(each for each, _ in held), *stores)
        hold, variable = tree.held(self.value(value))
        return tree.block(hold, *(self._store(each, tree.get(variable)) for each in targets))

    def _store(self, target: ast.expr, value: Node) -> Node:
        tree = self.tree
        if isinstance(target, ast.Name):
            return tree.set(self.names.variables[target.id], value)
        if isinstance(target, (ast.Tuple, ast.List)):
            hold, whole = tree.held(tree.call("unpack", value, tree.const(len(target.elts))))
            items = [
                tree.call("[]", tree.get(whole), tree.const(n)) for n in range(len(target.elts))
            ]
            return tree.block(hold, *map(self._store, target.elts, items))
        record = self.names.record(target.value) if isinstance(target, ast.Subscript) else None
        if not record or self._callers:
            raise refusal(target, f"changes `{ast.unparse(target)}`")
        key = self.key(target.slice)  # type: ignore[attr-defined]
        record.written[key] = None
        return tree.set(record.variable(key), value)

    def _loop(self, test: Node, body: Callable[[], Node]) -> Node:
        tree = self.tree
        self._loops.append((tree.name(), tree.name()))
        inner = body()
        stop, go_on = self._loops.pop()
        turn = tree.when(test, tree.node("scope", go_on, inner), tree.node("leave", stop))
        return tree.node("scope", stop, tree.node("loop", None, turn))

    def _is_call_of(self, node: ast.AST, function: Any) -> bool:
        if not isinstance(node, ast.Call) or node.keywords or not self.names.is_constant(node.func):
            return False
        return self.names.constant(node.func) is function

    def _for(
        self, target: ast.expr, source: Any, body: Callable[[], Node], scoped: bool = False
    ) -> Node:
        """Counts through a range, or through the places of anything else."""
        tree, counter, place = self.tree, None, target
        pair = getattr(target, "elts", [])
        if len(pair) == 2 and self._is_call_of(source, enumerate) and len(source.args) == 1:
            (counter, place), source = pair, source.args[0]
        first, at, bounds = [], tree.name(), [tree.const(0), tree.const(0), tree.const(1)]
        item = tree.get(at)
        if self._is_call_of(source, range) and 1 <= len(source.args) <= 3 and not counter:
            start = len(source.args) == 1
            bounds[start : start + len(source.args)] = map(self.value, source.args)
        elif type(self.names.container(source)) in (list, tuple):
            bounds[1], item = tree.const(len(self.names.container(source))), self.item(source, item)
        else:
            hold, whole = tree.held(self.value(source))
            first = [hold]
            bounds[1], item = (
                tree.call("len", tree.get(whole)),
                tree.call("[]", tree.get(whole), item),
            )
        held = [tree.held(tree.call("index", each)) for each in bounds]
        begin, end, step = (tree.get(variable) for _, variable in held)
        if scoped:
            self._shadow(bound_in([target]))

        def turn() -> Node:
            stores = [self._store(counter, tree.get(at))] if counter else []
            stores.append(self._store(place, item))
            return tree.block(*stores, tree.set(at, tree.call("+", tree.get(at), step)), body())

        loop = self._loop(tree.call("within", tree.get(at), end, step), turn)
        return tree.block(*first, *(each for each, _ in held), tree.set(at, begin), loop)

    def _shadow(self, own: list[str]) -> None:
        names = self.names = copy.copy(self.names)
        names.variables = {**names.variables, **{name: self.tree.name() for name in own}}
        names.records = {k: v for k, v in names.records.items() if k not in own}
        names.constants = {k: v for k, v in names.constants.items() if k not in own}

    def _each(self, source: Any, body: Callable[[], Node]) -> Node:
        if len(source.generators) > 1:
            raise refusal(source)
        [over], outer = source.generators, self.names

        def filtered() -> Node:
            node = body()
            for test in reversed(over.ifs):
                node = self.tree.when(self.value(test), node)
            return node

        loop = self._for(over.target, over.iter, filtered, scoped=True)
        self.names = outer
        return loop

    def _inline(self, function: FunctionType, call: ast.Call) -> Node:
        tree, definition = self.tree, self._definition_of(function)
        if not definition or function in self._callers:
            raise refusal(call, f"calls `{function.__name__}`, which is no simple helper")
        parameters = [each.arg for each in definition.args.args]
        given: dict[Any, ast.expr] = dict(zip(parameters, call.args))
        given.update({each.arg: each.value for each in call.keywords})
        defaults = dict(zip(reversed(parameters), reversed(function.__defaults__ or ())))
        is_plain = len(given) == len(call.args) + len(call.keywords)
        if not is_plain or {*given, *defaults} != {*parameters}:
            raise refusal(call)
        names, first = Names(self.names.namespace, self.names.changing), []
        for name in {**given, **defaults}:
            record = self.names.record(given[name]) if name in given else None
            whole = self.names.container(given[name]) if name in given else defaults[name]
            if record:
                names.records[name] = record
            elif whole is not None and not scalar(whole):
                names.constants[name] = whole
            else:
                value = self.value(given[name]) if name in given else tree.const(whole)
                hold, names.variables[name] = tree.held(value)
                first.append(hold)
        helper = Statements(tree, names, self._definition_of, [*self._callers, function])
        body = helper.body(definition.body, lambda: helper.returned(None))
        tree.line = call.lineno
        return tree.block(*first, body, tree.get(helper._result))
