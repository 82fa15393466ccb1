"""The user's script: compiled, run as a module, and blamed for its exceptions."""

from __future__ import annotations

import ast
import linecache
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from pystep_worker.analysis.module import Module
from pystep_worker.analysis.row_use import RowUse
from pystep_worker.errors import Failure, StepError, nearest
from pystep_worker.process import Stopped

_MODULE = "pystep_script"
_OURS = os.path.dirname(__file__)
_MAX_MESSAGE = 4000


class Script:
    def __init__(self, source: str, path: str | None, mode: str) -> None:
        """Compiles the script, and runs none of it."""
        self.filename = path or "<script>"
        self.namespace: dict[str, Any] = {}
        self._path = path
        self._initialised = False
        lines = source.replace("\r\n", "\n").split("\n")
        linecache.cache[self.filename] = len(source), None, [f"{x}\n" for x in lines], self.filename
        try:
            tree = ast.parse(source, self.filename)
            self._code = compile(tree, self.filename, "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError) as error:
            shown = "".join(traceback.format_exception_only(type(error), error)[:-1])
            message, line = getattr(error, "msg", str(error)), getattr(error, "lineno", None)
            failure = Failure(type(error).__name__, message, line, shown)
            raise StepError(failure, invalid=True) from None
        self.module = Module(tree)
        self.module.check_process()
        self.row_use = RowUse.of(self.module, returns_rows=mode != "cell")

    def describe(self) -> dict[str, Any]:
        """What the syntax alone tells the JVM."""
        use = self.row_use
        return {
            "returns": self.module.return_type(),
            "keys": use and sorted(use.keys),
            "written": use and sorted(use.written),
            "passes_row": use and use.passes_row,
        }

    def load(self, params: dict[str, Any]) -> Callable[..., Any]:
        """Runs the top level, and gives `process`."""
        module = sys.modules[_MODULE] = ModuleType(_MODULE)
        self.namespace = vars(module)
        self.namespace["params"] = params
        sys.argv = [self.filename]
        if self._path:
            self.namespace["__file__"] = self._path
            sys.path.insert(0, os.path.dirname(self._path))
        try:
            exec(self._code, self.namespace)
        except Stopped:
            raise
        except BaseException as error:
            raise StepError(self.blame(error), invalid=False) from None
        process: Callable[..., Any] | None = self.namespace.get("process")
        if not callable(process):
            raise self.module.no_process()
        return process

    def define(self, function: ast.FunctionDef) -> Callable[..., Any]:
        """A further function over the script's globals, to which it is not added."""
        tree = ast.fix_missing_locations(ast.Module([*self.module.futures, function], []))
        defined: dict[str, Callable[..., Any]] = {}
        exec(compile(tree, self.filename, "exec", dont_inherit=True), self.namespace, defined)
        return defined[function.name]

    def init(self) -> None:
        """Calls the script's `init`, unless it has already succeeded."""
        if self._initialised:
            return
        self._initialised = True
        try:
            self._hook("init")
        except BaseException:
            self.shutdown()
            raise

    def shutdown(self) -> None:
        if not self._initialised:
            return
        self._initialised = False
        try:
            self._hook("shutdown")
        except Stopped:
            raise
        except BaseException as error:
            failure = self.blame(error)
            print(f"{failure.traceback}{failure.type}: {failure.message}", file=sys.stderr)
            print("This failure of shutdown() is ignored.", file=sys.stderr)

    def _hook(self, name: str) -> None:
        hook = self.namespace.get(name)
        if callable(hook):
            hook()

    def blame(self, error: BaseException, fields: Sequence[str] = ()) -> Failure:
        """Describes an exception by the user's frames alone."""
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if not frame.filename.startswith(_OURS)]
        lines = [frame.lineno for frame in theirs if frame.filename == self.filename]
        try:
            message = str(error)
        except Exception:
            message = "(its message cannot be shown)"
        if len(message) > _MAX_MESSAGE:
            message = message[:_MAX_MESSAGE] + "..."
        return Failure(
            type(error).__name__,
            message + _remedy(error, message, fields),
            lines[-1] if lines else None,
            "".join(traceback.format_list(theirs)),
        )


def _remedy(error: BaseException, message: str, fields: Sequence[str]) -> str:
    if isinstance(error, TypeError) and "Decimal" in message and "'float'" in message:
        return " (set `decimals: float` to have decimal fields arrive as floats)"
    if isinstance(error, ModuleNotFoundError):
        return f" (install it for {sys.executable}, or choose another `python`)"
    key = error.args[0] if type(error) is KeyError and error.args else None
    return nearest(key, fields) if type(key) is str and key not in fields else ""
