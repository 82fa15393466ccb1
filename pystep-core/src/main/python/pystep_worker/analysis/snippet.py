"""What the syntax of a snippet, with its `setup` and `finish`, says about its variables."""

from __future__ import annotations

import ast
import copy
import keyword
from collections.abc import Iterable, Iterator

from pystep_worker.analysis.module import FUNCTIONS, Module, bound_name
from pystep_worker.analysis.row_use import introspects
from pystep_worker.errors import invalid, nearest

_RESERVED = ("resourceFilesArray", "resourceJepFile", "generateRow")
_SCOPES = (*FUNCTIONS, ast.ClassDef, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def assigned(tree: ast.AST) -> set[str]:
    """The globals that this code may bind; "*" stands for those of a star import."""
    names = {name for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names}
    names |= {node.target.id for node in ast.walk(tree) if isinstance(node, ast.NamedExpr)}
    return names | {name for node in _at_top(tree) if (name := bound_name(node))}


def _at_top(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, _SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _at_top(child)


def _read(node: ast.AST) -> set[str]:
    names = {
        n.id for n in ast.walk(node) if isinstance(n, ast.Name) and type(n.ctx) is not ast.Store
    }
    changed = [each.target for each in ast.walk(node) if isinstance(each, ast.AugAssign)]
    return names | {target.id for target in changed if isinstance(target, ast.Name)}


class Snippet:
    def __init__(self, body: ast.Module, setup: ast.Module, finish: ast.Module) -> None:
        self._body, self._setup, self._finish = body, setup, finish
        trees = body, setup, finish
        self.of_setup = assigned(setup)
        self._assigned = set().union(*map(assigned, trees))
        self._opaque = any(introspects(ast.walk(tree)) for tree in trees)
        #: Every variable that the code may use; None if that cannot be told.
        self.mentioned = None if self._opaque else self._assigned.union(*map(_read, trees))

    def variables(self) -> list[str]:
        """Those that the snippet itself sets, in their order."""
        stored = [n for n in _at_top(self._body) if isinstance(n, ast.Name) and bound_name(n)]
        return list(dict.fromkeys(node.id for node in stored if not node.id.startswith("_")))

    @staticmethod
    def check_output_name(variable: str, field: str) -> None:
        usable = variable.isascii() and variable.isidentifier() and not keyword.iskeyword(variable)
        if not usable or variable in _RESERVED:
            raise invalid(
                f"the output {field!r} cannot be the variable {variable!r}."
                f" Give it another one, as in `bind: {{my_variable: {field}}}`"
            )

    def check_assigned(self, variable: str) -> None:
        if not self._opaque and not self._assigned & {variable, "*"}:
            raise invalid(
                f"no code assigns the output variable {variable!r}"
                f"{nearest(variable, self._assigned)}: assign it, or `bind` another variable"
            )

    def carried(self, fresh: Iterable[str], outputs: Iterable[str]) -> str | None:
        """A variable that may go from one row to the next; `fresh` ones are set for each row."""
        changing = assigned(self._body) - set(fresh)
        # Outputs are read, and functions of `setup` may read, whatever the snippet has assigned.
        stale = changing & {*outputs, *self._read_by_functions()}
        _run_through(self._body.body, changing, stale)
        return min(stale, default=None)

    def _read_by_functions(self) -> set[str]:
        nodes = ast.walk(self._setup)
        return set().union(*(_read(node) for node in nodes if isinstance(node, _SCOPES)))

    def with_locals(
        self, given: list[str], reset: list[str], outputs: list[str]
    ) -> ast.FunctionDef | None:
        """The snippet as a function from `given` to a tuple, if that makes no difference."""
        fresh = {*given, *reset}
        module_only = (ast.Global, ast.Delete, ast.ImportFrom, ast.ClassDef, ast.AnnAssign)
        if self._opaque or self.carried(fresh, outputs) or fresh & self._read_by_functions():
            return None
        if any(isinstance(node, module_only) for node in ast.walk(self._body)):
            return None
        if not fresh.issuperset(outputs):
            return None
        function = ast.parse("def process(): pass").body[0]
        assert isinstance(function, ast.FunctionDef)
        function.name = "<module>"
        function.args.args = list(map(ast.arg, given))
        function.body = [
            *(ast.Assign([ast.Name(name, ast.Store())], ast.Constant(None)) for name in reset),
            *copy.deepcopy(self._body.body),
            ast.Return(ast.Tuple([ast.Name(name, ast.Load()) for name in outputs], ast.Load())),
        ]
        return function

    def as_function(self, parameters: Iterable[str], with_setup: bool) -> Module:
        """The code as a module with a `process`, for the analysis of functions."""
        trees = [self._setup, self._body, self._finish]
        outside, inside = ([], trees) if with_setup else (trees[:1], trees[1:])
        function = ast.parse("def process(_): pass").body[0]
        assert isinstance(function, ast.FunctionDef)
        # An empty list makes each a local that belongs to the call.
        given = [
            ast.Assign([ast.Name(name, ast.Store())], ast.List([], ast.Load()))
            for name in parameters
        ]
        function.body = [*given, *(each for tree in inside for each in copy.deepcopy(tree.body))]
        body = [*(each for tree in outside for each in tree.body), function]
        return Module(ast.fix_missing_locations(ast.Module(body, [])))


def _run_through(statements: list[ast.stmt], unset: set[str], stale: set[str]) -> set[str]:
    """Notes the `unset` names that may be read, and gives those that may still be unset after."""
    for statement in statements:
        if isinstance(statement, ast.If):
            stale |= unset & _read(statement.test)
            branches = statement.body, statement.orelse
            unset = set().union(*(_run_through(branch, unset, stale) for branch in branches))
        elif isinstance(statement, (ast.For, ast.While)):
            head = statement.iter if isinstance(statement, ast.For) else statement.test
            stale |= unset & _read(head)
            _run_through(
                statement.body, unset - assigned(getattr(statement, "target", head)), stale
            )
            _run_through(statement.orelse, unset, stale)
        elif isinstance(statement, ast.Try):
            done = _run_through(statement.body + statement.orelse, unset, stale)
            for handler in statement.handlers:
                done = done | _run_through(handler.body, unset - {handler.name}, stale)
            unset = done & _run_through(statement.finalbody, unset, stale)
        else:
            stale |= unset & _read(statement)
            if isinstance(statement, (ast.Assign, ast.Import, ast.ImportFrom, ast.FunctionDef)):
                unset = unset - {bound_name(node) for node in _certainly_bound(statement)}
    return unset


def _certainly_bound(statement: ast.stmt) -> list[ast.AST]:
    if isinstance(statement, ast.Assign):
        return [node for target in statement.targets for node in ast.walk(target)]
    return getattr(statement, "names", [statement])
