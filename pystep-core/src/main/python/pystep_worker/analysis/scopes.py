"""What the names in a script stand for."""

from __future__ import annotations

import ast
from collections import defaultdict

from pystep_worker.analysis import library
from pystep_worker.analysis.module import FUNCTIONS, Module, bound_name, text_constant

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_FRESH = (ast.List, ast.Set, ast.Dict, ast.Constant, ast.JoinedStr, ast.BinOp, *_COMPREHENSIONS)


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
        self._definitions = set()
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
                self._definitions.add(name)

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
            if isinstance(node, _COMPREHENSIONS) and node.generators[0].iter not in inside:
                scopes.append(node)
        return scopes

    def _binding_scope(self, node: ast.AST) -> ast.AST | None:
        parent = self._module.parents[node]
        if isinstance(node, ast.arg):
            return self._module.parents[parent]
        if isinstance(parent, ast.NamedExpr):
            return self._module.function_of(node)
        outer = parent
        while not isinstance(outer, (*FUNCTIONS, *_COMPREHENSIONS, ast.ClassDef, ast.Module)):
            outer = self._module.parents[outer]
        return None if isinstance(outer, ast.Module) else outer

    def _scope_of(self, name: ast.Name) -> ast.AST | None:
        for scope in self._scopes_around(name):
            if (scope, name.id) in self._declared_global:
                break
            if (scope, name.id) in self._bindings:
                return scope
        return None

    def is_global(self, name: ast.Name) -> bool:
        return self._scope_of(name) is None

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
        scope = self._scope_of(node)
        if not any(
            isinstance(each, ast.alias) for each in self._bindings.get((scope, node.id), ())
        ):
            return []
        return [".".join([path, *attributes]) for path in self._imports[node.id]]

    def is_only_imported(self, name: ast.Name) -> bool:
        bindings = self._bindings.get((self._scope_of(name), name.id))
        return bool(bindings) and all(isinstance(each, ast.alias) for each in bindings or ())

    def real_name(self, node: ast.Name | ast.Attribute) -> str:
        """The last part of the name, as it was before any `import ... as`."""
        if isinstance(node, ast.Attribute):
            return node.attr
        return next(iter(self.imported_paths(node)), node.id).rpartition(".")[2]

    def set_up_calls_script(self) -> bool:
        """Whether the top level might run one of the script's own functions."""
        return any(
            isinstance(node, ast.Lambda)
            or (isinstance(node, ast.Name) and node.id in self._definitions)
            for node in self.nodes
            if self._module.function_of(node) is None
        )

    def is_own(self, target: ast.AST) -> bool:
        """Whether an object was made by the running call: its row, or a fresh local."""
        if not isinstance(target, ast.Name):
            return self._is_fresh(target)
        scope = self._scope_of(target)
        if scope is None or scope is not self._module.function_of(target):
            return False
        return all(map(self._binds_own, self._bindings[scope, target.id]))

    def _is_row(self, binding: ast.AST) -> bool:
        process = self._module.process
        return (
            process is not None
            and not process.decorator_list
            and [*process.args.posonlyargs, *process.args.args][:1] == [binding]
            and not any(getattr(node, "id", None) == "process" for node in self.nodes)
        )

    def _is_input_value(self, value: ast.AST) -> bool:
        """Whether this is `row["key"]`, and nothing that might be shared is stored there."""
        if not isinstance(value, ast.Subscript) or not isinstance(value.value, ast.Name):
            return False
        row, key = value.value.id, text_constant(value.slice)
        bindings = self._bindings.get((self._scope_of(value.value), row), [])
        if key is None or len(bindings) != 1 or not self._is_row(bindings[0]):
            return False
        for use in (node for node in self.nodes if getattr(node, "id", None) == row):
            holder = self._module.parents[use]
            if isinstance(holder, ast.Subscript) and isinstance(holder.ctx, ast.Store):
                statement = self._module.parents[holder]
                stored = getattr(statement, "value", holder)
                harmless = isinstance(statement, ast.AugAssign) or isinstance(stored, _FRESH)
                if not harmless and text_constant(holder.slice) in (None, key):
                    return False
            elif (
                not isinstance(holder, (ast.Subscript, ast.Return))
                and getattr(holder, "attr", "") != "get"
            ):
                return False
        return True

    def _binds_own(self, binding: ast.AST) -> bool:
        parent = self._module.parents[binding]
        if isinstance(binding, ast.arg):
            return self._is_row(binding)
        if isinstance(parent, (ast.Assign, ast.AnnAssign)):
            return parent.value is None or self._is_fresh(parent.value)
        return isinstance(parent, ast.AugAssign)

    def _is_fresh(self, value: ast.AST) -> bool:
        if isinstance(value, ast.Call):
            name = called_name(value)
            redefined = name in self._definitions or (
                isinstance(value.func, ast.Name)
                and (self._scope_of(value.func), name) in self._bindings
                and not self.is_only_imported(value.func)
            )
            return name in library.MAKERS and not redefined
        return isinstance(value, _FRESH) or self._is_input_value(value)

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
