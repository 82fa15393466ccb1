"""The user's script: compiled, run as a module, and blamed for its exceptions."""

from __future__ import annotations

import ast
import linecache
import os
import sys
import tokenize
import traceback
from collections.abc import Callable, Sequence
from functools import partial
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

from pystep_worker import importable
from pystep_worker.analysis.field_use import field_use
from pystep_worker.analysis.independence import why_sequential
from pystep_worker.analysis.module import Module
from pystep_worker.analysis.row_use import RowUse, only_subscripts
from pystep_worker.analysis.snippet import Snippet, assigned
from pystep_worker.errors import Failure, RowError, StepError, invalid, nearest
from pystep_worker.process import Stopped, leave_if_forked, warn
from pystep_worker.tracebacks import message_of, traceback_of
from pystep_worker.watch import Timeout

if TYPE_CHECKING:
    from pystep_worker.sent import Sent

_MODULE = "pystep_script"
_ASYNC_FLAGS = 0x80 | 0x200  # CO_COROUTINE and CO_ASYNC_GENERATOR, without importing inspect.


class Script:
    def __init__(self, step: dict[str, Any], name: str = _MODULE) -> None:
        """Compiles the script, and runs none of it."""
        self._step = step
        self._name = name
        self.filename = step["path"] or ("<script>" if name == _MODULE else f"<{name}>")
        #: What the script finds as globals, and of those the whole tables.
        self.given: dict[str, Any] = {}
        self.tables: dict[str, Any] = {}
        self.namespace: dict[str, Any] = {}
        #: `process` itself, if it is an `async def`.
        self.coroutine: Callable[..., Any] | None = None
        self._blamed: tuple[Any, Failure] = None, Failure("", "")
        self._others: list[Script] = []
        self._files = {"<setup>", "<finish>", self.filename}
        self._initialised = False
        self._sent: Sent | None = None
        self._is_snippet = step["mode"] in ("variables", "table")

        tree, self.code = _compiled(step["source"], self.filename)
        setup, self.setup = _compiled(step.get("setup") or "", "<setup>")
        finish, self.finish = _compiled(step.get("finish") or "", "<finish>")
        self.trees = [setup, tree, finish]
        self.module = Module(tree)
        self.row_use: RowUse | None = None
        if self._is_snippet:
            self.snippet = Snippet(tree, setup, finish)
            for field, variable in self.output_variables().items():
                Snippet.check_output_name(variable, field)
        elif not any(map(step.get, ("script_field", "script_file_field", "pickled"))):
            self.module.check_process()
            self.row_use = self._find_row_use()

    def _find_row_use(self) -> RowUse | None:
        step = self._step
        if step.get("argument"):
            return None
        if step["mode"] == "partition":
            # A frame of which the script only picks columns by name needs no others.
            use = (
                RowUse.of(self.module, "cell")
                if step["as"] in ("pandas", "polars", "arrow")
                else None
            )
            return use if use and use.keys else None
        if step.get("as", "dict") == "dict":
            return RowUse.of(self.module, step["mode"])
        # A Series or a frame has its columns by key too, but also much else.
        return RowUse.of(self.module, "cell") if step["mode"] == "cell" else None

    def output_variables(self) -> dict[str, str]:
        """For each declared field of a snippet, the variable that holds it."""
        variables = {field: variable for variable, field in self._step["bind"].items()}
        if self._step["infer_variables"]:
            return {self._step["bind"].get(name, name): name for name in self.snippet.variables()}
        fields = [] if self._step["result"] else self._step["names"]
        return {field: variables.get(field, field) for field in fields}

    def describe(self) -> dict[str, Any]:
        """What the syntax alone tells the JVM."""
        annotated = self._step["mode"] == "cell" and self._step["as"] in ("dict", "series")
        snippet = self.snippet if self._is_snippet else None
        return {
            "returns": self.module.return_type() if annotated else None,
            **field_use(self._step, self.module, self.row_use, snippet),
        }

    def new_namespace(self) -> dict[str, Any]:
        module = sys.modules[self._name] = ModuleType(self._name)
        self.namespace = vars(module)
        self.namespace.update(self.given)
        sys.argv = [self.filename]
        sys.path[:0] = self._step.get("libraries", ())
        if self._step["path"]:
            self.namespace["__file__"] = self._step["path"]
            sys.path.insert(0, os.path.dirname(self._step["path"]))
        if self._step.get("folder"):
            self._publish()
        return self.namespace

    def _publish(self) -> None:
        code = importable.definitions(self.trees, self.filename) if self._is_snippet else self.code
        # Tables may be large, so they are written only where that could be of use.
        whole = importable.starts_processes(self._step["source"] + (self._step.get("setup") or ""))
        names = [name for name in (*self.given, "__file__") if whole or name not in self.tables]
        given = {name: self.namespace[name] for name in names if name in self.namespace}
        importable.publish(self._step["folder"], self._name, code, given)

    def guarded(self, action: Callable[[], object]) -> None:
        """Runs code of the user's that belongs to no row."""
        try:
            action()
        except Stopped:
            raise
        except BaseException as error:
            leave_if_forked(error)
            raise StepError(self.blame(error), invalid=False) from None
        leave_if_forked(None)

    def load(self) -> Callable[..., Any]:
        """Runs the top level, and gives `process`."""
        namespace = self.new_namespace()
        self.guarded(lambda: exec(self.code, namespace))
        if self._step.get("pickled"):
            self.guarded(self._unpickle)
        process: Callable[..., Any] | None = namespace.get("process")
        if not callable(process):
            raise self.module.no_process()
        self.coroutine = process if _is_async(process) else None
        if self._step.get("concurrency") and not self.coroutine:
            raise invalid(
                "`concurrency` needs `async def process`: for a plain `def`, set `workers`"
            )
        return _blocking(process)

    def _unpickle(self) -> None:
        from pystep_worker.sent import Sent

        sent = self._sent = Sent(self._step["pickled"])
        self._files.update(sent.sources)
        sent.load()
        self.namespace["process"] = sent.function

    def why_sequential(self) -> str | None:
        """Of a script that is loaded."""
        with_frames = self._step.get("as", "dict") not in ("dict", "dicts")
        if self._sent:
            return self._sent.why_sequential(with_frames)
        return why_sequential(self.module, self.namespace, with_frames=with_frames)

    def use_by_key(self) -> RowUse | None:
        """Of a loaded `process` that only subscripts its row by constants, and may return it."""
        module = self._sent.module() if self._sent else self.module
        use = module and RowUse.of(module, self._step["mode"])
        return use if module and use and only_subscripts(module) else None

    def load_another(self, source: str, is_path: bool) -> tuple[Script, Callable[..., Any]]:
        """A module that a row brings. Its failures are that row's, and it shuts down with this."""
        path = os.path.abspath(source) if is_path else None
        if path:
            with tokenize.open(path) as file:
                source = file.read()
        try:
            step = {"source": source, "path": path, "mode": "cell", "folder": self._step["folder"]}
            other = Script(step, f"{_MODULE}_{len(self._others) + 1}")
            other.given = self.given
            self._others.append(other)
            self._files.add(other.filename)
            return other, other.load()
        except StepError as error:
            raise RowError(error.failure) from None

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
        except BaseException as error:
            leave_if_forked(error)
            self.shutdown()
            raise

    def shutdown(self) -> None:
        for other in self._others:
            other.shutdown()
        if not self._initialised:
            return
        self._initialised = False
        try:
            self.guarded(lambda: self._hook("shutdown"))
        except StepError as error:
            self.warn("An exception from shutdown() is ignored", error.failure)

    def warn(self, what: str, failure: Failure) -> None:
        where = f", at script line {failure.line}" if failure.line else ""
        message = f"{what}{where}: {failure.type}: {failure.message}"
        warn(self._step["folder"], message, failure.traceback)

    def _hook(self, name: str) -> None:
        hook = None if self._is_snippet else self.namespace.get(name)
        if callable(hook):
            _blocking(hook)()

    def result_line(self, field: str | None) -> int | None:
        if not self._is_snippet:
            return self.module.result_line(field)
        variable = self.output_variables().get(field or "", self._step["result"])
        lines = [each.lineno for each in self.module.tree.body if variable in assigned(each)]
        return lines[-1] if lines else None

    def blame(
        self, error: BaseException, fields: Sequence[str] = (), traced: bool = True
    ) -> Failure:
        """Describes an exception by the user's frames alone."""
        first = last = None
        link = error.__traceback__
        while link:
            if link.tb_frame.f_code.co_filename in self._files:
                first, last = first or link, link
            link = link.tb_next
        message = message_of(error)
        line = last.tb_lineno if last else None
        # Failed rows tend to fail alike.
        key = type(error), message, line
        if key == self._blamed[0] and not traced:
            return self._blamed[1]
        if last and line and type(error) is Timeout:
            code = linecache.getline(last.tb_frame.f_code.co_filename, line).strip()
            message += f", and was at line {line}: {code}"
        shown = traceback_of(error, first) if traced and first else ""
        failure = Failure(type(error).__name__, message + _remedy(error, message, fields), line)
        self._blamed = key, failure
        return failure._replace(traceback=shown) if shown else failure


def _is_async(function: Any) -> bool:
    """Also behind a partial, and as an object's `__call__`."""
    function = function.func if isinstance(function, partial) else function
    code = getattr(function, "__code__", None) or getattr(function.__call__, "__code__", None)
    return bool(code and code.co_flags & _ASYNC_FLAGS)


def _blocking(function: Callable[..., Any]) -> Callable[..., Any]:
    if not _is_async(function):
        return function
    from pystep_worker.coroutines import blocking

    return blocking(function)


def _compiled(source: str, filename: str) -> tuple[ast.Module, CodeType]:
    lines = source.replace("\r\n", "\n").split("\n")
    linecache.cache[filename] = len(source), None, [f"{line}\n" for line in lines], filename
    try:
        tree = ast.parse(source, filename)
        return tree, compile(tree, filename, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError) as error:
        shown = "".join(traceback.format_exception_only(type(error), error)[:-1])
        message, line = getattr(error, "msg", str(error)), getattr(error, "lineno", None)
        raise StepError(Failure(type(error).__name__, message, line, shown), invalid=True) from None


def _remedy(error: BaseException, message: str, fields: Sequence[str]) -> str:
    if isinstance(error, TypeError) and "Decimal" in message and "'float'" in message:
        return " (set `decimals: float` to have decimal fields arrive as floats)"
    if isinstance(error, ModuleNotFoundError):
        return f" (in {sys.executable}: list it in `packages`, install it, or set `python`)"
    if isinstance(error, NameError) and "'generateRow'" in message:
        return " (set `active: true`)"
    key = error.args[0] if type(error) is KeyError and error.args else None
    return nearest(key, fields) if type(key) is str and key not in fields else ""
