"""A function as it travels: pickled, with the user's own modules by value, and with its source."""

from __future__ import annotations

import base64
import contextlib
import dis
import importlib.util
import io
import linecache
import marshal
import operator
import os
import pickle
import site
import sys
import sysconfig
import threading
from collections.abc import Iterator
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from pystep._errors import InvalidArgument

# cloudpickle's list of modules is global.
_LOCK = threading.RLock()
_PLACE = "__package__", "__path__", "__file__"
_INSTALLED = tuple(
    os.path.join(os.path.realpath(folder), "")
    for folder in (
        sysconfig.get_path("stdlib"),
        *site.getsitepackages(),
        site.getusersitepackages(),
    )
)


def _is_own(path: object) -> bool:
    """Whether a file is Python source that the engine cannot be expected to have."""
    if not (isinstance(path, str) and path.endswith(".py")):
        return False
    return not (
        "site-packages" in path
        or path.startswith(_INSTALLED)
        or os.path.realpath(path).startswith(_INSTALLED)
    )


@contextlib.contextmanager
def _own_modules_by_value() -> Iterator[list[ModuleType]]:
    with _LOCK:
        listed = cloudpickle.list_registry_pickle_by_value()
        own = [
            module
            for name, module in list(sys.modules.items())
            if type(module) is ModuleType
            and module.__name__ == name
            and name not in listed
            and (name == "pystep._replay" or _is_own(vars(module).get("__file__")))
        ]
        for module in own:
            cloudpickle.register_pickle_by_value(module)
        try:
            yield own
        finally:
            for module in own:
                cloudpickle.unregister_pickle_by_value(module)


class _Later:
    """Unpickles as the value of a call."""

    def __init__(self, *reduced: Any) -> None:
        self._reduced = reduced

    def __reduce__(self) -> tuple[Any, ...]:
        return self._reduced


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Notes the code that travels by value."""

    def __init__(self) -> None:
        self._file = io.BytesIO()
        super().__init__(self._file)
        self._empty_modules: dict[int, _Later] = {}
        self.code: list[CodeType] = []

    def reducer_override(self, value: Any) -> Any:
        if id(value) in self._empty_modules:
            held = {name: each for name, each in vars(value).items() if name != "__builtins__"}
            return operator.getitem, ([self._empty_modules[id(value)]], 0), held
        if type(value) is not CodeType:
            return super().reducer_override(value)
        # cloudpickle would leave out the file's name, by which tracebacks find their lines.
        self.code.append(value)
        return marshal.loads, (marshal.dumps(value),)

    def pickled(self, value: Any) -> bytes:
        with _own_modules_by_value() as modules:
            # cloudpickle would give a module's functions globals that are not the module's.
            for module in modules:
                place = {name: vars(module)[name] for name in _PLACE if name in vars(module)}
                empty = _Later(ModuleType, (module.__name__,), place)
                self._empty_modules[id(module)] = empty
                self.globals_ref[id(vars(module))] = _Later(vars, (empty,))
            self.dump(value)
        return self._file.getvalue()


def _imported(code: CodeType) -> Iterator[str]:
    """The user's own modules that a function imports only when it runs."""
    loaded: list[Any] = []
    for each in dis.get_instructions(code):
        if isinstance(each.argval, CodeType):
            yield from _imported(each.argval)
        elif each.opname.startswith("LOAD_"):
            loaded.append(each.argval)
        elif each.opname == "IMPORT_NAME":
            level, members = loaded[-2:]
            # The function may not get that far, or may catch this.
            with contextlib.suppress(ImportError):
                name = importlib.util.resolve_name("." * level + each.argval, _package(code))
                top = name.partition(".")[0]
                found = None if top == "__main__" else importlib.util.find_spec(top)
                if found and _is_own(found.origin):
                    __import__(name, fromlist=members)
                    yield from (name for name in list(sys.modules) if name.partition(".")[0] == top)


def _package(code: CodeType) -> str | None:
    modules = (vars(each) for each in list(sys.modules.values()) if type(each) is ModuleType)
    homes = (each for each in modules if each.get("__file__") == code.co_filename)
    return next((each.get("__package__") for each in homes), None)


def _source(file: str) -> str:
    linecache.checkcache(file)
    return "".join(linecache.getlines(file))


def encoded(function: Any) -> str:
    """As pystep_worker/sent.py reads it."""
    modules: dict[str, ModuleType] = {}
    while True:
        pickler = Pickler()
        try:
            pickled = pickler.pickled((function, modules))
        except (TypeError, pickle.PicklingError) as error:
            raise InvalidArgument(
                f"The function cannot travel to the engine, since it refers to something that"
                f" cannot be pickled ({error}): make that inside the function"
            ) from None
        needed = {name for code in pickler.code for name in _imported(code)} - modules.keys()
        if not needed:
            break
        modules.update((name, sys.modules[name]) for name in needed)
    sources = {name: _source(name) for name in {each.co_filename for each in pickler.code}}
    return base64.b64encode(pickle.dumps((sources, pickled))).decode()
