"""Which fields `process` can reach, so that no others need to cross over."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from pystep_worker.analysis.module import Definition, Module, bound_name, text_constant

# Ways to a function's variables that do not spell their names.
_INTROSPECTION = frozenset(
    "locals vars globals dir eval exec breakpoint set_trace inspect _getframe f_locals f_back"
    " f_globals currentframe tb_frame gi_frame __code__ __globals__ modules"
    " setattr evaluate".split()
)
_LOOPS = (ast.ListComp, ast.GeneratorExp)


def introspects(nodes: Iterable[ast.AST]) -> bool:
    # pandas' `query` reads `@row`.
    return any(
        _spelt(node) in _INTROSPECTION
        or (isinstance(node, ast.Call) and _spelt(node.func) == "query")
        for node in nodes
    )


class RowUse:
    """Of a `process` that reaches its row by constant keys only, and perhaps passes it on."""

    def __init__(self, function: Definition, row: str) -> None:
        self.function = function
        self.row = row
        self.keys: set[str] = set()
        self.written: set[str] = set()
        self.read: set[str] = set()
        #: Whether every result is the row, or starts as a copy of it.
        self.passes_row = False

    @classmethod
    def of(cls, module: Module, mode: str) -> RowUse | None:
        """None if the script might reach any field."""
        function = module.process
        if function is None or function.decorator_list:
            return None
        parameters = [*function.args.posonlyargs, *function.args.args]
        if not parameters or introspects(module.nodes):
            return None
        use = cls(function, parameters[0].arg)
        rows = [
            row
            for result in (module.results() if mode != "cell" else ())
            for row in given_rows(result, mode == "rows")
        ]
        passing = set(map(use._passed, rows))
        if len(passing) > 1 and None in passing:
            return None
        for node in (node for statement in function.body for node in ast.walk(statement)):
            if bound_name(node) == use.row:
                return None
            if isinstance(node, ast.Name) and node.id == use.row:
                if node in passing:
                    use.passes_row = True
                elif not use._note(node, module):
                    return None
        return use

    def _passed(self, value: ast.AST | None) -> ast.AST | None:
        """The `row` of a result that is `row` or `{**row, ...}`."""
        if isinstance(value, ast.Dict) and value.keys[:1] == [None]:
            keys = list(map(text_constant, value.keys[1:]))
            self.written.update(key for key in keys if key is not None)
            self.keys |= self.written
            value = None if None in keys else value.values[0]
        return value if isinstance(value, ast.Name) and value.id == self.row else None

    def _note(self, row: ast.Name, module: Module) -> bool:
        """Notes the key of one use of the row, if it has a constant one."""
        parent = module.parents[row]
        key = text_constant(_key_of(row, parent, module.parents.get(parent)))
        if key is not None:
            self.keys.add(key)
            is_store = isinstance(getattr(parent, "ctx", None), ast.Store)
            if is_store:
                self.written.add(key)
            if not is_store or isinstance(module.parents.get(parent), ast.AugAssign):
                self.read.add(key)
        return key is not None


def given_rows(
    result: ast.Return | ast.Yield | ast.YieldFrom, gives_many: bool
) -> Iterator[ast.AST | None]:
    """The expressions that may be a row of this result, and None where the syntax does not tell."""
    for value in _branches(result.value):
        # Unless many rows are expected, a list is one row, whose values go to fields by position.
        if gives_many and not isinstance(result, ast.Yield) and isinstance(value, ast.List):
            yield from value.elts
        elif gives_many and not isinstance(result, ast.Yield) and isinstance(value, _LOOPS):
            yield value.elt
        else:
            yield None if isinstance(result, ast.YieldFrom) else value


def _branches(value: ast.AST | None) -> list[ast.AST]:
    """What a conditional expression may give, apart from None."""
    if isinstance(value, ast.IfExp):
        return [*_branches(value.body), *_branches(value.orelse)]
    return [] if value is None or _is_none(value) else [value]


def _key_of(row: ast.Name, parent: ast.AST, grandparent: ast.AST | None) -> ast.AST | None:
    """The key of `row[key]`, `key in row`, `row.get(key, ...)` or `row.setdefault(key, ...)`."""
    if isinstance(parent, ast.Subscript) and parent.value is row:
        return None if isinstance(parent.ctx, ast.Del) else parent.slice
    if isinstance(parent, ast.Compare) and parent.comparators == [row]:
        return parent.left if isinstance(parent.ops[0], (ast.In, ast.NotIn)) else None
    if (
        isinstance(parent, ast.Attribute)
        and parent.attr in ("get", "setdefault")
        and isinstance(grandparent, ast.Call)
        and grandparent.func is parent
    ):
        return next(iter(grandparent.args), None)
    return None


def _spelt(node: ast.AST) -> str | None:
    return getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "name", None)


def _is_none(node: ast.AST | None) -> bool:
    return node is None or (isinstance(node, ast.Constant) and node.value is None)


def only_subscripts(module: Module) -> bool:
    """Of a `process` with a RowUse: whether it does without the methods of a dict, too."""
    assert module.process
    row = (module.process.args.posonlyargs + module.process.args.args)[0].arg
    uses = [each for each in module.nodes if isinstance(each, ast.Name) and each.id == row]
    return all(isinstance(module.parents[each], (ast.Subscript, ast.Return)) for each in uses)
