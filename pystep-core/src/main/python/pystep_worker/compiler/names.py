"""What a name stands for while one function is translated."""

from __future__ import annotations

import ast
import builtins
import math
from typing import Any

from pystep_worker.compiler.tree import Builder, Node, refusal

CONTAINERS = (dict, list, tuple, set, frozenset)


class NotConstant(Exception):
    pass


class Record:
    """A dict that is reached only by constant keys, each of which is a variable."""

    def __init__(self, tree: Builder, fields: list[str] | None) -> None:
        """With `fields` it is the input's row, or starts as a copy of that."""
        self.fields = fields
        self.variables: dict[str, int] = {}
        #: The keys that the script may set.
        self.written: dict[str, None] = {}
        self._tree = tree

    def variable(self, key: str) -> int:
        if key not in self.variables:
            self.variables[key] = self._tree.name()
        return self.variables[key]

    def start(self) -> list[Node]:
        """Once all its uses are known: what gives the variables their first values."""
        tree, fields = self._tree, self.fields or ()
        return [
            tree.set(variable, tree.node("field", key) if key in fields else tree.node("unbound"))
            for key, variable in self.variables.items()
        ]


class Names:
    def __init__(self, namespace: dict[str, Any], changing: set[str]) -> None:
        """The globals are constants, since rows are independent; but for a snippet's variables."""
        self.variables: dict[str, int] = {}
        self.records: dict[str, Record] = {}
        self.constants: dict[str, Any] = {}
        self.namespace = namespace
        self.changing = changing

    def record(self, node: ast.AST) -> Record | None:
        return self.records.get(node.id) if isinstance(node, ast.Name) else None

    def constant(self, node: ast.AST) -> Any:
        """Raises NotConstant also where Python would raise."""
        try:
            return self._constant(node)
        except (LookupError, TypeError, AttributeError):
            raise NotConstant from None

    def is_constant(self, node: ast.AST) -> bool:
        try:
            self.constant(node)
        except NotConstant:
            return False
        return True

    def container(self, node: ast.AST) -> Any:
        """The constant dict, set, list or tuple that this is; else None."""
        value = self.constant(node) if self.is_constant(node) else None
        return value if type(value) in CONTAINERS else None

    def _constant(self, node: ast.AST) -> Any:
        of = self._constant
        if isinstance(node, ast.Constant):
            return node.value
        if isinstance(node, ast.Name):
            return self._named(node)
        if isinstance(node, (ast.Tuple, ast.List, ast.Set)):
            kind: Any = {ast.Tuple: tuple, ast.List: list, ast.Set: set}[type(node)]
            return kind(map(of, node.elts))
        if isinstance(node, ast.Dict) and all(node.keys):
            return {of(key): of(value) for key, value in zip(node.keys, node.values) if key}
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            if type(number := of(node.operand)) in (int, float):
                return -number
        elif isinstance(node, ast.Attribute) and of(node.value) is math:
            return getattr(math, node.attr)
        elif isinstance(node, ast.Subscript) and type(whole := of(node.value)) in CONTAINERS:
            return whole[of(node.slice)]
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "get":
            table = of(node.func.value)  # type: ignore[attr-defined]
            if type(table) is dict and not node.keywords:
                return table.get(*map(of, node.args))
        raise NotConstant

    def _named(self, node: ast.Name) -> Any:
        if node.id in self.constants:
            return self.constants[node.id]
        if node.id in self.variables or node.id in self.records:
            raise NotConstant
        if node.id in self.changing:
            raise refusal(node, f"reads `{node.id}` of the snippet within a function")
        return self.namespace[node.id] if node.id in self.namespace else getattr(builtins, node.id)
