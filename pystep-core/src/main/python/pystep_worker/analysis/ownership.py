"""Which objects belong to the running call, so that it may change them without keeping state."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from pystep_worker.analysis import library
from pystep_worker.analysis.module import FUNCTIONS, Module, text_constant
from pystep_worker.analysis.scopes import COMPREHENSIONS, Scopes, called_name

_FRESH = (ast.List, ast.Set, ast.Dict, ast.Constant, ast.JoinedStr, ast.BinOp, *COMPREHENSIONS)


class Ownership:
    def __init__(
        self, module: Module, scopes: Scopes, entries: Sequence[str], with_frames: bool
    ) -> None:
        """The worker calls the `entries`. `with_frames` says that it hands them frames."""
        self._module = module
        self._scopes = scopes
        self._entries = entries
        self._with_frames = with_frames
        #: The bindings that are being judged, so that `frame = frame.dropna()` comes to an end.
        self._assumed: set[ast.AST] = set()

    def is_own(self, target: ast.AST) -> bool:
        """Whether the running call was handed this object, or has made it."""
        if self._with_frames and self._is_own_frame(target):
            return True
        if not isinstance(target, ast.Name):
            return self._is_fresh(target)
        scope = self._scopes.scope_of(target)
        if scope is None or scope is not self._module.function_of(target):
            return False
        return all(map(self._binds_own, self._scopes.bindings_of(target)))

    def _binds_own(self, binding: ast.AST) -> bool:
        parent = self._module.parents[binding]
        if isinstance(binding, ast.arg):
            return self._is_row(binding)
        if isinstance(parent, (ast.Assign, ast.AnnAssign)):
            return parent.value is None or self._is_fresh(parent.value)
        return isinstance(parent, ast.AugAssign)

    def _is_row(self, binding: ast.AST) -> bool:
        process = self._module.process
        return (
            process is not None
            and not process.decorator_list
            and _parameters(process)[:1] == [binding]
            and not self._uses_of("process")
        )

    def _uses_of(self, name: str) -> list[ast.AST]:
        return [node for node in self._scopes.nodes if getattr(node, "id", None) == name]

    def _is_fresh(self, value: ast.AST) -> bool:
        if isinstance(value, ast.Call):
            name, function = called_name(value), value.func
            redefined = name in self._scopes.definitions or (
                isinstance(function, ast.Name)
                and bool(self._scopes.bindings_of(function))
                and not self._scopes.is_only_imported(function)
            )
            return name in library.MAKERS and not redefined
        return isinstance(value, _FRESH) or self._is_input_value(value)

    def _is_input_value(self, value: ast.AST) -> bool:
        """Whether this is `row["key"]`, and nothing that might be shared is stored there."""
        if not isinstance(value, ast.Subscript) or not isinstance(value.value, ast.Name):
            return False
        key, bindings = text_constant(value.slice), self._scopes.bindings_of(value.value)
        if key is None or len(bindings) != 1 or not self._is_row(bindings[0]):
            return False
        for use in self._uses_of(value.value.id):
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

    def _is_own_frame(self, value: ast.AST) -> bool:
        """Whether this is the call's frame, a part of it, or a new one that a library has made."""
        if isinstance(value, (ast.Attribute, ast.Subscript)):
            return self._is_own_frame(value.value)
        if isinstance(value, ast.Name):
            is_local = not self._scopes.is_global(value)
            return is_local and all(map(self._binds_own_frame, self._scopes.bindings_of(value)))
        if isinstance(value, (ast.BinOp, ast.Compare, ast.UnaryOp)):
            return any(map(self._is_own_frame, ast.iter_child_nodes(value)))
        if not isinstance(value, ast.Call):
            return False
        homes = {path.partition(".")[0] for path in self._scopes.imported_paths(value.func)}
        if homes:
            # NumPy often gives a view of its first argument.
            viewed = value.args[:1] if "numpy" in homes else []
            return homes <= library.FRAME_LIBRARIES and all(map(self.is_own, viewed))
        if isinstance(value.func, ast.Name):
            return self._gives_own_frame(value.func)
        if called_name(value) == "pipe" and value.args and isinstance(value.args[0], ast.Name):
            return self._gives_own_frame(value.args[0])
        return self._is_own_frame(value.func)

    def _gives_own_frame(self, function: ast.Name) -> bool:
        """Whether this is a function of the script's, all of whose results are the call's own."""
        bindings = self._scopes.bindings_of(function)
        if len(bindings) != 1 or not isinstance(bindings[0], ast.FunctionDef):
            return False
        return not bindings[0].decorator_list and self._binds_own_frame(bindings[0])

    def _binds_own_frame(self, binding: ast.AST) -> bool:
        if binding in self._assumed:
            return True
        self._assumed.add(binding)
        try:
            values = self._values_of(binding)
            return values is not None and all(map(self._is_own_frame, values))
        finally:
            self._assumed.remove(binding)

    def _values_of(self, binding: ast.AST) -> Sequence[ast.AST] | None:
        """What a variable is taken from, or a function returns; None if that cannot be told."""
        parent = self._module.parents[binding]
        if isinstance(binding, ast.arg):
            return self._arguments_for(binding, self._module.parents[parent])
        if isinstance(binding, ast.FunctionDef):
            returns = (node for node in ast.walk(binding) if isinstance(node, ast.Return))
            return [node.value for node in returns if node.value]
        while isinstance(parent, ast.Tuple):
            parent = self._module.parents[parent]
        if isinstance(parent, (ast.For, ast.comprehension)):
            return [parent.iter]
        if isinstance(parent, (ast.Assign, ast.AnnAssign)) and parent.value:
            return [parent.value]
        return [] if isinstance(parent, ast.AugAssign) else None

    def _arguments_for(self, parameter: ast.arg, function: ast.AST) -> list[ast.AST] | None:
        """All that the script passes for it. The worker's own argument needs no judging."""
        assert isinstance(function, FUNCTIONS)
        parameters = _parameters(function)
        is_method = isinstance(self._module.parents[function], ast.ClassDef)
        if parameter not in parameters or is_method or getattr(function, "decorator_list", None):
            return None
        at = parameters.index(parameter)
        name = getattr(function, "name", None)
        if name in self._entries and at > 0:
            return None
        arguments: list[ast.AST] = []
        for use in self._uses_of(name) if name else [function]:
            call = self._module.parents[use]
            if not isinstance(call, ast.Call):
                return None
            if call.func is use and at < len(call.args):
                arguments.append(call.args[at])
            elif at == 0 and call.args[:1] == [use] and isinstance(call.func, ast.Attribute):
                # As in `frame.pipe(tidy)`, or `apply`.
                arguments.append(call.func.value)
            else:
                return None
        return arguments


def _parameters(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> list[ast.arg]:
    return [*function.args.posonlyargs, *function.args.args]
