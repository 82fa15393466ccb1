"""Rewrites `process` to do without a dict: fields become variables, and a returned row a tuple.

Only the function's nodes change, so line numbers hold. Whatever could tell the two forms apart,
such as a key that is read before it is set, keeps the dict.
"""

from __future__ import annotations

import ast
import copy
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from pystep_worker.analysis.module import FUNCTIONS, text_constant
from pystep_worker.analysis.row_use import RowUse


class Unpacking(NamedTuple):
    #: Takes the fields as its arguments.
    function: ast.FunctionDef
    #: The keys of the tuples that it returns in place of dicts; None if its results are unchanged.
    keys: list[str] | None


class _NeedsDict(Exception):
    pass


def unpack(
    use: RowUse, fields: Sequence[str], mutable: Collection[str], one_row: bool
) -> Unpacking | None:
    """`one_row` says that each call must return one row. `mutable` fields can change in place."""
    if not isinstance(use.function, ast.FunctionDef):
        return None
    if sum(isinstance(node, ast.arg) for node in ast.walk(use.function.args)) != 1:
        return None
    for as_tuples in (True, False) if one_row else (False,):
        rewriter = _Rewriter(use, fields, mutable, as_tuples)
        try:
            function = copy.deepcopy(use.function)
            rewriter.rewrite(function)
        except (_NeedsDict, RecursionError):
            continue
        function.returns = None
        function.args.posonlyargs, function.args.defaults = [], []
        function.args.args = [ast.arg(_variable(name)) for name in fields]
        return Unpacking(function, rewriter.keys)
    return None


def _variable(key: str) -> str:
    # Not an identifier, so that it cannot collide with one of the script's.
    return f"row[{key!a}]"


class _Rewriter(ast.NodeTransformer):
    def __init__(
        self, use: RowUse, fields: Sequence[str], mutable: Collection[str], as_tuples: bool
    ) -> None:
        self.keys: list[str] | None = None
        self._row = use.row
        self._fields = fields
        self._changing = [name for name in fields if name in use.written or name in mutable]
        self._as_tuples = as_tuples
        #: The new keys that the row certainly has at this point, in their order.
        self._added: list[str] = []
        self._nested = False

    def rewrite(self, function: ast.FunctionDef) -> None:
        if self._block(function.body) and self._as_tuples:
            raise _NeedsDict  # It might return None.

    def _block(self, statements: list[ast.stmt]) -> bool:
        """Rewrites statements that run one after another, and says whether their end is reached."""
        for at, statement in enumerate(statements):
            if isinstance(statement, ast.If):
                reached = self._branches(statement)
            else:
                if isinstance(statement, ast.Assign) and len(statement.targets) == 1:
                    self._assignment(statement)
                else:
                    self.visit(statement)
                reached = not isinstance(statement, (ast.Return, ast.Raise))
            if not reached:
                for unreachable in statements[at + 1 :]:
                    self.visit(unreachable)
                return False
        return True

    def _branches(self, statement: ast.If) -> bool:
        statement.test = self.visit(statement.test)
        before, ends = self._added, []
        for branch in (statement.body, statement.orelse):
            self._added = before
            if self._block(branch):
                ends.append(self._added)
        if ends and ends[0] != ends[-1]:
            raise _NeedsDict
        self._added = ends[0] if ends else before
        return bool(ends)

    def _assignment(self, statement: ast.Assign) -> None:
        statement.value = self.visit(statement.value)
        key = self._key(statement.targets[0])
        if key is not None and not self._has(key):
            self._added = [*self._added, key]
        statement.targets[0] = self.visit(statement.targets[0])

    def _key(self, node: ast.AST) -> str | None:
        """The key of `row["key"]`, `row.get("key")` or `row.get("key", CONSTANT)`."""
        if isinstance(node, ast.Subscript):
            holder, key = node.value, node.slice
        elif (
            isinstance(node, ast.Call)
            and isinstance(node.func, ast.Attribute)
            and node.func.attr == "get"
            and not node.keywords
            and len(node.args) in (1, 2)
            and isinstance(node.args[-1], ast.Constant)
        ):
            holder, key = node.func.value, node.args[0]
        else:
            return None
        return text_constant(key) if getattr(holder, "id", None) == self._row else None

    def _has(self, key: str) -> bool:
        return key in self._fields or key in self._added

    def visit(self, node: ast.AST) -> Any:
        key = self._key(node)
        if key is not None:
            context = getattr(node, "ctx", ast.Load())
            if not self._has(key) or (self._nested and isinstance(context, ast.Store)):
                raise _NeedsDict
            return ast.copy_location(ast.Name(_variable(key), context), node)
        if isinstance(node, ast.Name) and node.id == self._row:
            raise _NeedsDict
        if self._as_tuples and not self._nested:
            # A `finally` may change the row after its `return`.
            if isinstance(node, (ast.Yield, ast.YieldFrom)) or getattr(node, "finalbody", None):
                raise _NeedsDict
            if isinstance(node, ast.Return):
                node.value = self._tuple(node.value)
                return node
        outer = self._nested
        self._nested |= isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.comprehension))
        self.generic_visit(node)
        self._nested = outer
        return node

    def _tuple(self, result: ast.expr | None) -> ast.expr:
        """For `row`, `{**row, "key": value}` or `{"key": value}`."""
        if isinstance(result, ast.Name):
            result = ast.copy_location(ast.Dict([None], [result]), result)
        if not isinstance(result, ast.Dict):
            raise _NeedsDict
        keys: list[str] = []
        values: list[ast.expr] = []
        for at, (key, value) in enumerate(zip(result.keys, result.values)):
            name = text_constant(key)
            if name is not None:
                keys.append(name)
                values.append(self.visit(value))
            elif at == 0 and key is None and getattr(value, "id", None) == self._row:
                keys += [*self._changing, *self._added]
                values += [ast.Name(_variable(each), ast.Load()) for each in keys]
            else:
                raise _NeedsDict
        if self.keys not in (None, keys):
            raise _NeedsDict
        self.keys = keys
        return ast.copy_location(ast.Tuple(values, ast.Load()), result)
