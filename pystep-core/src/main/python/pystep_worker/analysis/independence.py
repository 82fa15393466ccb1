"""Whether a script provably carries nothing from one row to the next.

The syntax tree says what the code may do, and the loaded module says what its globals are. Every
function counts as code that runs for a row. Rows are independent if:

1. all that the script takes from builtins and libraries is known to be pure;
2. no function assigns a global, or uses one that changes by being used (an iterator, a file);
3. whatever a function changes is its own, or else no changeable global is ever handed around.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Sequence
from typing import Any

from pystep_worker.analysis import library
from pystep_worker.analysis.module import Module, text_constant
from pystep_worker.analysis.ownership import Ownership
from pystep_worker.analysis.scopes import Scopes, called_name
from pystep_worker.analysis.shared import DEEP, Shared, Stateful


class _Sequential(Exception):
    def __init__(self, node: ast.AST, what: str) -> None:
        super().__init__(f"line {getattr(node, 'lineno', 1)} {what}")


def why_sequential(
    module: Module,
    namespace: dict[str, Any],
    entries: Sequence[str] = ("process", "init", "shutdown"),
    spelt: bool = True,
    with_frames: bool = False,
) -> str | None:
    """The reason why the script needs a single worker, or None. The worker calls the `entries`.

    `spelt` says that the script has made all its objects itself, and so names all that they hold.
    `with_frames` says that `process` is handed frames.
    """
    try:
        _Judge(module, namespace, entries, spelt, with_frames).judge()
    except _Sequential as reason:
        return str(reason)
    except Exception:
        return "the script's objects cannot be judged"
    return None


class _Judge:
    def __init__(
        self,
        module: Module,
        namespace: dict[str, Any],
        entries: Sequence[str],
        spelt: bool,
        with_frames: bool,
    ) -> None:
        self._entries = entries
        self._module = module
        self._namespace = namespace
        self._scopes = Scopes(module)
        self._ownership = Ownership(module, self._scopes, entries, with_frames)
        self._shared = Shared(namespace, spelt)
        self._handed_around = False
        self._foreign_changes: list[ast.expr] = []
        self._volatile: list[ast.AST] = []

    def judge(self) -> None:
        for name in filter(self._namespace.__contains__, self._entries):
            self._depth(self._module.process or self._module.tree, name)
            function = self._namespace[name]
            homes = self._namespace["__name__"], "functools"
            home = getattr(function, "__module__", type(function).__module__)
            if callable(function) and home not in homes:
                raise _Sequential(self._module.tree, f"takes `{name}` from another module")
        for node in self._scopes.nodes:
            in_row = self._module.function_of(node) is not None
            self._check_library(node, in_row)
            if in_row:
                self._check_state(node)
        if self._foreign_changes and (self._handed_around or self._shared.hidden):
            target = self._foreign_changes[0]
            raise _Sequential(target, f"changes `{ast.unparse(target)}`, which rows may share")
        if self._volatile and self._scopes.set_up_calls_script():
            raise _Sequential(self._volatile[0], "makes a value that workers would disagree on")

    def _check_library(self, node: ast.AST, in_row: bool) -> None:
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            star = node.module or "."
            if not library.is_wholly_pure(star):
                raise _Sequential(node, f"imports all of `{star}`, which cannot be judged")
        if not isinstance(node, (ast.Name, ast.Attribute)):
            return
        parent = self._module.parents[node]
        name = self._scopes.real_name(node)
        if not (isinstance(parent, ast.Attribute) and parent.value is node):
            for path in self._scopes.imported_paths(node):
                if not _is_pure_use(path, parent):
                    raise _Sequential(node, f"uses `{path}`, which may keep state")
            if name in library.VOLATILE or self._reads_clock(node, parent):
                if not in_row:
                    raise _Sequential(node, "makes a value that workers would disagree on")
                self._volatile.append(node)
        if isinstance(node, ast.Name) and not self._scopes.imported_paths(node):
            if not self._scopes.is_global(node) or name in self._namespace:
                return
            impure = name in library.IMPURE_BUILTINS or (
                name == "getattr" and not _is_harmless_getattr(parent)
            )
            if name == "hash" and not _hashes_text(node, parent):
                raise _Sequential(node, "uses `hash`, which may differ from worker to worker")
        else:
            impure = name in library.IMPURE_METHODS or (in_row and name in library.SET_UP_ONLY)
            call = parent if isinstance(parent, ast.Call) and parent.func is node else None
            impure |= library.is_impure_use(name, call, self._scopes.imports("pathlib"))
        if impure:
            raise _Sequential(node, f"uses `{name}`, which cannot be judged")
        if name == "open" and not _only_reads(node, parent):
            raise _Sequential(node, "opens a file that it may write")

    def _reads_clock(self, node: ast.expr, call: ast.AST) -> bool:
        if library.CLOCKS.intersection(self._scopes.imported_paths(node)):
            return True
        arguments = call.args if isinstance(call, ast.Call) and call.func is node else []
        return any(text_constant(argument) in ("now", "today") for argument in arguments)

    def _check_state(self, node: ast.AST) -> None:
        if isinstance(node, (ast.Global, ast.Nonlocal)):
            for name in self._scopes.assigned_beside(node):
                raise _Sequential(node, f"keeps `{name}` from one row to the next")
        elif isinstance(node, ast.Name) and self._scopes.is_global(node):
            imported = self._scopes.is_only_imported(node)
            self._follow(node, 0 if imported else self._depth(node, node.id))
        for target in self._changed_by(node):
            self._check_change(target, node)

    def _depth(self, node: ast.AST, name: str) -> int:
        try:
            return self._shared.depth(self._namespace.get(name))
        except Stateful as what:
            raise _Sequential(node, f"uses `{name}`, which holds {what}") from None

    def _follow(self, node: ast.AST, depth: int) -> None:
        """Follows a global through the expression around it, for as long as it could be changed."""
        while depth > 0:
            parent = self._module.parents[node]
            call = self._module.parents.get(parent)
            if isinstance(parent, ast.Subscript) and parent.value is node:
                # A slice of an array is a view of it.
                node, depth = parent, depth if isinstance(parent.slice, ast.Slice) else depth - 1
            elif isinstance(parent, ast.Attribute) and isinstance(call, ast.Call):
                if call.func is not parent or parent.attr not in _LOOK_UPS:
                    break
                # The other look-ups give a new container of the same items.
                node, depth = call, depth - 1 if parent.attr == "get" or depth == 1 else DEEP
            elif isinstance(parent, (ast.Compare, ast.FormattedValue)) or (
                depth == 1 and _takes_items_only(parent, node)
            ):
                return
            else:
                break
        if depth > 0:
            self._handed_around = True

    def _changed_by(self, node: ast.AST) -> list[ast.expr]:
        """The objects that this node may change."""
        if isinstance(node, (ast.Subscript, ast.Attribute)) and not isinstance(node.ctx, ast.Load):
            return [node.value]
        if isinstance(node, ast.AugAssign):
            return [node.target]
        if isinstance(node, ast.Call):
            # NumPy takes its `out` by position too: add(total, x, total).
            paths = [path.split(".") for path in self._scopes.imported_paths(node.func)]
            functions: list[Any] = [
                getattr(sys.modules.get(path[0]), path[-1], None) for path in paths
            ]
            functions.append(self._namespace.get(getattr(node.func, "id", "")))
            inputs = [each.nin for each in functions if type(each).__name__ == "ufunc"]
            return node.args[min(inputs, default=len(node.args)) :]
        if isinstance(node, ast.keyword) and node.arg in library.MUTATING_KEYWORDS:
            if ast.unparse(node) in ("copy=True", "inplace=False", "in_place=False"):
                return []
            call = self._module.parents[node]
            method = getattr(call, "func", None)
            if node.arg in library.IN_PLACE and isinstance(method, ast.Attribute):
                return [method.value]
            return [each for each in ast.iter_child_nodes(call) if isinstance(each, ast.expr)]
        if isinstance(node, (ast.Name, ast.Attribute)) and isinstance(node.ctx, ast.Load):
            name = self._scopes.real_name(node)
            mutates = isinstance(node, ast.Attribute) and (
                name in library.MUTATING_METHODS or name in _MUTATING_DUNDERS
            )
            call = self._module.parents[node]
            # Of the two methods called `partition`, the one whose result is unused is NumPy's.
            mutates |= name == "partition" and isinstance(self._module.parents.get(call), ast.Expr)
            imported = bool(self._scopes.imported_paths(node))
            builtin = isinstance(node, ast.Name) and self._scopes.is_global(node)
            if (imported and mutates) or (
                (imported or builtin) and name in library.MUTATING_FUNCTIONS
            ):
                direct = isinstance(call, ast.Call) and call.func is node and call.args
                return call.args[:1] if direct else [node]  # type: ignore[attr-defined]
            if mutates:
                return [node.value]  # type: ignore[union-attr]
        return []

    def _check_change(self, target: ast.expr, change: ast.AST) -> None:
        if self._ownership.is_own(target) or self._scopes.is_new_instance(target):
            return
        root = target
        while isinstance(root, (ast.Subscript, ast.Attribute)):
            root = root.value
        is_store = not isinstance(getattr(change, "ctx", None), ast.Load)
        if isinstance(root, ast.Name) and self._scopes.is_global(root):
            constant = root.id in self._namespace and not callable(self._namespace[root.id])
            unchangeable = constant and type(self._namespace[root.id]) in (str, bytes)
            if not unchangeable and (is_store or isinstance(change, ast.Attribute)):
                raise _Sequential(target, f"changes `{root.id}`, which rows share")
        if is_store and isinstance(change, ast.Attribute) and not self._scopes.is_self(target):
            # It might be a function, a class or a module.
            raise _Sequential(target, f"changes `{ast.unparse(target)}`, which rows may share")
        self._foreign_changes.append(target)


_LOOK_UPS = frozenset({"get", "keys", "values", "items", "index", "count", "copy"})
_MUTATING_DUNDERS = frozenset(
    f"__{name}__"
    for name in (*library.MUTATING_FUNCTIONS, "setattr", "delattr", "setstate", "init")
)


def _is_pure_use(path: str, parent: ast.AST) -> bool:
    if path == "os.environ":
        return isinstance(parent, ast.Subscript) and isinstance(parent.ctx, ast.Load)
    # Under another name, a module's impure members would go unnoticed.
    return library.is_pure(path) if "." in path else library.is_wholly_pure(path)


def _takes_items_only(parent: ast.AST, node: ast.AST) -> bool:
    if isinstance(parent, (ast.For, ast.comprehension)):
        return parent.iter is node
    if isinstance(parent, ast.Call):
        return called_name(parent) in library.READERS and node in parent.args
    return isinstance(parent, ast.Starred)


def _hashes_text(function: ast.expr, call: ast.AST) -> bool:
    """The hash of text is the same in each worker. That of None, NaN or an object is an address."""
    if not isinstance(call, ast.Call) or call.func is not function or len(call.args) != 1:
        return False
    (value,) = call.args
    return isinstance(value, ast.JoinedStr) or (
        isinstance(value, ast.Call) and called_name(value) == "str"
    )


def _is_harmless_getattr(call: ast.AST) -> bool:
    name = text_constant(call.args[1]) if isinstance(call, ast.Call) and call.args[1:] else None
    risky = library.MUTATING_METHODS | library.IMPURE_METHODS | library.VOLATILE
    if name is None or name in risky or name.startswith("__"):
        return False
    return not library.is_impure_use(name, None, with_paths=True)


def _only_reads(function: ast.expr, call: ast.AST) -> bool:
    if not isinstance(call, ast.Call) or call.func is not function:
        return False
    # `open(path, mode)`, but `path.open(mode)`.
    modes = call.args[1:2] if isinstance(function, ast.Name) else call.args[:1]
    modes += [each.value for each in call.keywords if each.arg in ("mode", None)]
    starred = any(isinstance(each, ast.Starred) for each in call.args)
    return not starred and all(text_constant(mode) in ("r", "rb", "rt") for mode in modes)
