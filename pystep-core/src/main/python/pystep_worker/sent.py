"""A function that the Python client has pickled, with the source files that it came from."""

from __future__ import annotations

import ast
import base64
import contextlib
import copy
import linecache
import pickle
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from types import CodeType, FunctionType, ModuleType
from typing import Any

from pystep_worker.analysis.independence import why_sequential
from pystep_worker.analysis.module import FUNCTIONS, Module

_ENTRY = "the function"
_FLAGS = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT


class _Unjudged(Exception):
    pass


class Sent:
    def __init__(self, encoded: str) -> None:
        #: By file name. Those that the client could not read are empty.
        self.sources: dict[str, str]
        self.sources, self._pickled = pickle.loads(base64.b64decode(encoded))
        for name, text in self.sources.items():
            linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name

    def load(self) -> None:
        self.function: Callable[..., Any]
        self.function, modules = pickle.loads(self._pickled)
        sys.modules.update(modules)

    def module(self) -> Module | None:
        """Just the function's definition, as `process`; None if that is not plain to see."""
        function = self.function
        function = function.func if type(function) is partial and not function.args else function
        found = (
            _definitions(function.__code__, self.sources) if type(function) is FunctionType else []
        )
        if len(found) != 1:
            return None
        return Module(ast.fix_missing_locations(ast.Module([_plainly("process", found[0])], [])))

    def why_sequential(self, with_frames: bool) -> str | None:
        try:
            return _StandIn(self.sources).judge(self.function, with_frames)
        except _Unjudged as reason:
            return str(reason)


class _StandIn:
    """A script to judge in the function's place: its definition, and all that it refers to by name.

    Variables of closures become globals, which rows share just the same.
    """

    def __init__(self, sources: dict[str, str]) -> None:
        self._sources = sources
        self._body: list[ast.stmt] = []
        self._real: dict[str, Any] = {}
        self._namespace: dict[str, Any] = {"__name__": "pystep_stand_in"}

    def judge(self, function: Any, with_frames: bool) -> str | None:
        self._bind(_ENTRY, function)
        module = Module(ast.fix_missing_locations(ast.Module(self._body, [])))
        return why_sequential(module, self._namespace, [_ENTRY], False, with_frames)

    def _bind(self, name: str, value: Any) -> None:
        if name in self._real:
            if self._real[name] is not value:
                raise _Unjudged(f"`{name}` means different things in the functions that it calls")
            return
        self._real[name] = self._namespace[name] = value
        if type(value) is partial:
            self._bind(f"{name}.func", value.func)
            inner = self._namespace[f"{name}.func"]
            self._namespace[name] = partial(inner, *value.args, **value.keywords)
        elif type(value) is FunctionType and value.__code__.co_filename in self._sources:
            self._define(name, value)
        elif isinstance(value, ModuleType):
            self._body.append(ast.Import([ast.alias(value.__name__, name)]))
        elif home := _home(value):
            self._body.append(ast.ImportFrom(home, [ast.alias(value.__name__, name)], 0))

    def _define(self, name: str, function: FunctionType) -> None:
        code = function.__code__
        found = _definitions(code, self._sources)
        if not found:
            raise _Unjudged(f"the source of `{code.co_name}` cannot be found")
        self._body += [_plainly(name, node) for node in found]
        # Never called: the judge looks only at what it carries.
        double = self._namespace[name] = FunctionType((lambda: None).__code__, self._namespace)
        double.__defaults__, double.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
        vars(double).update(vars(function))
        for variable, cell in zip(code.co_freevars, function.__closure__ or ()):
            # A variable that has no value yet.
            with contextlib.suppress(ValueError):
                self._bind(variable, cell.cell_contents)
        for used in sorted(set(_names(code)) & function.__globals__.keys()):
            self._bind(used, function.__globals__[used])


def _definitions(code: CodeType, sources: dict[str, str]) -> list[Any]:
    """Several if one line has several lambdas; none if the file has changed since it was run."""
    try:
        tree = ast.parse(sources.get(code.co_filename, ""))
        # A notebook compiles each statement on its own, which can give other bytecode.
        alone = (each for each in tree.body if (each.end_lineno or 0) >= code.co_firstlineno)
        parts = tree, ast.Module(list(islice(alone, 1)), [])
        if not any(_holds(compile(part, "", "exec", _FLAGS, True), code) for part in parts):
            return []
    except SyntaxError:
        return []
    return [
        node
        for node in ast.walk(tree)
        if isinstance(node, FUNCTIONS)
        and getattr(node, "name", "<lambda>") == code.co_name
        and min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        == code.co_firstlineno
    ]


def _holds(outer: CodeType, code: CodeType) -> bool:
    inner = (each for each in outer.co_consts if isinstance(each, CodeType))
    return any(
        (each.co_firstlineno == code.co_firstlineno and _gist(each) == _gist(code))
        or _holds(each, code)
        for each in inner
    )


def _gist(code: CodeType) -> list[Any]:
    constants = (_gist(each) if isinstance(each, CodeType) else each for each in code.co_consts)
    return [code.co_code, code.co_names, code.co_varnames, code.co_freevars, *constants]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _home(value: Any) -> str | None:
    """The module from which a library's function or class would be imported."""
    module, name = getattr(value, "__module__", None), getattr(value, "__name__", None)
    if not (callable(value) and isinstance(module, str) and isinstance(name, str)):
        return None
    homes = module.partition(".")[0], module
    return next(
        (each for each in homes if getattr(sys.modules.get(each), name, None) is value), None
    )


def _plainly(name: str, node: Any) -> ast.stmt:
    """The definition under this name, without what ran when it was made."""
    arguments = copy.deepcopy(node.args)
    arguments.defaults, arguments.kw_defaults = [], [None] * len(arguments.kwonlyargs)
    for each in ast.walk(arguments):
        if isinstance(each, ast.arg):
            each.annotation = None
    plain: Any = ast.parse("def f(): pass").body[0]
    plain.name, plain.args = name, arguments
    plain.body = node.body if isinstance(node.body, list) else [ast.Return(node.body)]
    return ast.copy_location(plain, node)  # type: ignore[no-any-return]
