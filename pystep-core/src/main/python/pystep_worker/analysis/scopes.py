"""What the names in a script stand for."""

from __future__ import annotations

import ast
from collections import defaultdict

from pystep_worker.analysis.module import FUNCTIONS, Module, bound_name

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def called_name(call: ast.Call) -> str | None:
    return getattr(call.func, "id", None) or getattr(call.func, "attr", None)


class Scopes:
    def __init__(self, module: Module) -> None:
        self._module = module
        skipped = {node for block in _main_blocks(module.tree) for node in ast.walk(block)}
        #: In source order, and without what never runs in a worker.
        self.nodes = sorted(
            (node for node in module.nodes if node not in skipped),
            key=lambda node: getattr(node, "lineno", 0),
        )
        self._imports: dict[str, list[str]] = defaultdict(list)
        self._bindings: dict[tuple[ast.AST | None, str], list[ast.AST]] = defaultdict(list)
        self._declared_global: set[tuple[ast.AST | None, str]] = set()
        #: The names of the script's functions, methods and classes.
        self.definitions = set()
        for node in self.nodes:
            name = bound_name(node)
            if isinstance(node, ast.Global):
                self._declared_global |= {(module.function_of(node), n) for n in node.names}
            if name is None:
                continue
            self._bindings[self._binding_scope(node), name].append(node)
            if isinstance(node, ast.alias):
                self._imports[name].append(self._import_path(node))
            elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                self.definitions.add(name)

    def _import_path(self, alias: ast.alias) -> str:
        statement = self._module.parents[alias]
        if isinstance(statement, ast.ImportFrom):
            return f"{'.' * statement.level}{statement.module or ''}.{alias.name}"
        return alias.name if alias.asname else alias.name.partition(".")[0]

    def _scopes_around(self, node: ast.AST) -> list[ast.AST]:
        """The functions and comprehensions whose variables this node sees, innermost first."""
        scopes: list[ast.AST] = []
        function = self._module.function_of(node)
        inside: set[ast.AST] = set()
        while node in self._module.parents:
            inside.add(node)
            node = self._module.parents[node]
            if node is function:
                return [*scopes, node, *self._scopes_around(node)]
            # A comprehension's first iterable belongs to the scope outside.
            if isinstance(node, COMPREHENSIONS) and node.generators[0].iter not in inside:
                scopes.append(node)
        return scopes

    def _binding_scope(self, node: ast.AST) -> ast.AST | None:
        parent = self._module.parents[node]
        if isinstance(node, ast.arg):
            return self._module.parents[parent]
        if isinstance(parent, ast.NamedExpr):
            return self._module.function_of(node)
        outer = parent
        while not isinstance(outer, (*FUNCTIONS, *COMPREHENSIONS, ast.ClassDef, ast.Module)):
            outer = self._module.parents[outer]
        return None if isinstance(outer, ast.Module) else outer

    def scope_of(self, name: ast.Name) -> ast.AST | None:
        for scope in self._scopes_around(name):
            if (scope, name.id) in self._declared_global:
                break
            if (scope, name.id) in self._bindings:
                return scope
        return None

    def bindings_of(self, name: ast.Name) -> list[ast.AST]:
        """The nodes that give this variable a value."""
        return self._bindings.get((self.scope_of(name), name.id), [])

    def is_global(self, name: ast.Name) -> bool:
        return self.scope_of(name) is None

    def assigned_beside(self, declaration: ast.Global | ast.Nonlocal) -> list[str]:
        """The declared names that the declaring function assigns."""
        function = self._module.function_of(declaration)
        return [name for name in declaration.names if (function, name) in self._bindings]

    def imported_paths(self, node: ast.AST) -> list[str]:
        """What `np.linalg.norm` may stand for, if its first name is an import and nothing else."""
        attributes: list[str] = []
        while isinstance(node, ast.Attribute):
            attributes.insert(0, node.attr)
            node = node.value
        if not isinstance(node, ast.Name) or not isinstance(node.ctx, ast.Load):
            return []
        scope = self.scope_of(node)
        if not any(
            isinstance(each, ast.alias) for each in self._bindings.get((scope, node.id), ())
        ):
            return []
        return [".".join([path, *attributes]) for path in self._imports[node.id]]

    def is_only_imported(self, name: ast.Name) -> bool:
        bindings = self.bindings_of(name)
        return bool(bindings) and all(isinstance(each, ast.alias) for each in bindings)

    def real_name(self, node: ast.Name | ast.Attribute) -> str:
        """The last part of the name, as it was before any `import ... as`."""
        if isinstance(node, ast.Attribute):
            return node.attr
        return next(iter(self.imported_paths(node)), node.id).rpartition(".")[2]

    def set_up_calls_script(self) -> bool:
        """Whether the top level might run one of the script's own functions."""
        return any(
            isinstance(node, ast.Lambda)
            or (isinstance(node, ast.Name) and node.id in self.definitions)
            for node in self.nodes
            if self._module.function_of(node) is None
        )

    def imports(self, module: str) -> bool:
        return any(path.split(".")[0] == module for each in self._imports.values() for path in each)

    def is_new_instance(self, target: ast.AST) -> bool:
        """Whether this is the `self` of a constructor."""
        name = getattr(self._module.function_of(target), "name", "")
        return name in ("__init__", "__post_init__") and self.is_self(target)

    def is_self(self, target: ast.AST) -> bool:
        """Whether this is the instance that a plain method runs on."""
        method = self._module.function_of(target)
        return (
            isinstance(target, ast.Name)
            and isinstance(method, ast.FunctionDef)
            and isinstance(self._module.parents[method], ast.ClassDef)
            and not method.decorator_list
            and method.name not in ("__new__", "__init_subclass__", "__class_getitem__")
            and self._bindings.get((method, target.id)) == method.args.args[:1]
        )


def _main_blocks(tree: ast.Module) -> list[ast.stmt]:
    return [
        statement
        for node in tree.body
        if isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"
        for statement in node.body
    ]
