"""A script's syntax tree, indexed once for every question that is asked of it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Union

from pystep_worker.errors import StepError, invalid, nearest

Definition = Union[ast.FunctionDef, ast.AsyncFunctionDef]
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
FUNCTIONS = (*_DEFINITIONS, ast.Lambda)
_ANNOTATIONS = {
    "bool": "boolean",
    "int": "integer",
    "float": "double",
    "str": "string",
    "bytes": "binary",
}


def bound_name(node: ast.AST) -> str | None:
    """The name that this node binds or deletes, in whichever scope it stands."""
    if isinstance(node, ast.Name):
        return None if isinstance(node.ctx, ast.Load) else node.id
    if isinstance(node, ast.arg):
        return node.arg
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    # Definitions, `except ... as` and the captures of `match`.
    name = getattr(node, "name", None) or getattr(node, "rest", None)
    return name if isinstance(name, str) else None


def text_constant(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and type(node.value) is str else None


class Module:
    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.nodes = list(ast.walk(tree))
        self.parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self.futures: list[ast.stmt] = [
            node
            for node in tree.body
            if isinstance(node, ast.ImportFrom) and node.module == "__future__"
        ]
        self._bindings = [node for node in self.nodes if bound_name(node) in ("process", "*")]
        found = [node for node in self._bindings if bound_name(node) == "process"]
        #: The definition of `process`, if the script has just one, at its top level.
        self.process: Definition | None = None
        if len(found) == 1 and isinstance(found[0], _DEFINITIONS) and found[0] in tree.body:
            before = {
                node for each in tree.body[: tree.body.index(found[0])] for node in ast.walk(each)
            }
            # A later `import *` might replace it.
            self.process = found[0] if set(self._bindings) - before == {found[0]} else None

    def function_of(self, node: ast.AST) -> ast.AST | None:
        """The function whose call runs this node; its defaults and decorators run outside it."""
        while node in self.parents:
            parent = self.parents[node]
            if isinstance(parent, FUNCTIONS) and (
                node is parent.body or (isinstance(parent.body, list) and node in parent.body)
            ):
                return parent
            node = parent
        return None

    def results(self) -> Iterator[ast.Return | ast.Yield | ast.YieldFrom]:
        """The places where `process` gives something."""
        for node in ast.walk(self.process) if self.process else ():
            gives = isinstance(node, (ast.Return, ast.Yield, ast.YieldFrom))
            if gives and self.function_of(node) is self.process:
                yield node  # type: ignore[misc]

    def has_generator(self) -> bool:
        return any(isinstance(n, (ast.Yield, ast.YieldFrom, ast.GeneratorExp)) for n in self.nodes)

    def check_process(self) -> None:
        """Refuses a script that cannot have a `process` that takes a row."""
        if not self._bindings:
            raise self.no_process()
        if self.process and not self.process.decorator_list:
            given = self.process.args
            positional = len(given.posonlyargs) + len(given.args)
            needs_more = positional - len(given.defaults) > 1 or None in given.kw_defaults
            if needs_more or not (positional or given.vararg):
                message = "process must take one argument, as in `def process(row):`"
                raise invalid(message, self.process.lineno)

    def no_process(self) -> StepError:
        names = [node.name for node in self.tree.body if isinstance(node, _DEFINITIONS)]
        close = [name for name in names if name != "process" and nearest(name, ["process"])]
        remedy = f"rename {close[0]!r}" if close else "add `def process(row):`"
        return invalid(f"the script defines no function `process`: {remedy}", None)

    def return_type(self) -> str | None:
        """The type that the return annotation of `process` declares."""
        if not self.process or not self.process.returns or self.process.decorator_list:
            return None
        text = ast.unparse(self.process.returns).replace("typing.", "")
        for mark in ("Optional[", "Union[", *"]|,'"):
            text = text.replace(mark, " ")
        names = set(text.split()) - {"None"}
        return _ANNOTATIONS.get(names.pop()) if len(names) == 1 else None

    def result_line(self, field: str | None) -> int | None:
        """The line to blame for a result: the only one that could have made it, else the `def`."""
        if not self.process:
            return None
        writes: list[ast.expr | None] = []
        for node in ast.walk(self.process):
            if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
                writes.append(node.slice)
            elif isinstance(node, ast.Dict):
                writes += node.keys
        lines = {key.lineno for key in writes if key and field and text_constant(key) == field}
        lines = lines or {
            node.lineno
            for node in self.results()
            if node.value and not (field and ast.unparse(node.value) == "None")
        }
        return lines.pop() if len(lines) == 1 else self.process.lineno
