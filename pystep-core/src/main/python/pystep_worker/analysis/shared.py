"""What the objects are that a loaded script holds between rows."""

from __future__ import annotations

import decimal
import enum
import functools
import re
import types
from collections import Counter, OrderedDict, deque
from collections.abc import Iterator
from datetime import tzinfo
from itertools import chain
from typing import Any

from pystep_worker.analysis import library
from pystep_worker.analysis.origins import is_library
from pystep_worker.errors import MAX_DEPTH
from pystep_worker.values import SCALARS

_IMMUTABLE = (*SCALARS, complex, range, slice, re.Pattern, tzinfo, enum.Enum)
# Libraries whose instances no pure call can change.
_VALUE_LIBRARIES = frozenset(
    "dataclasses fractions ipaddress operator pathlib string _struct typing".split()
)
_SEQUENCES = (list, set, bytearray, deque)
_MAPPINGS = (dict, OrderedDict, Counter, types.MappingProxyType)
#: The depth of an object that may hold anything that can change.
DEEP = MAX_DEPTH


class Stateful(Exception):
    """An object that merely using might change: an iterator, an open file, a stranger's class."""

    def __init__(self, value: object) -> None:
        super().__init__(f"a {type(value).__name__}")


class Shared:
    def __init__(self, namespace: dict[str, Any], spelt: bool) -> None:
        self._spelt = spelt
        self._namespace = namespace
        self._depths: dict[int, int] = {}
        self._alive: list[Any] = []
        #: Whether changeable objects reach the script's code other than through a global's name.
        self.hidden = False

    def depth(self, value: Any) -> int:
        """How many subscripts lead from a value to where nothing can change; 0 if it cannot."""
        if type(value) in SCALARS:
            return 0
        if id(value) not in self._depths:
            self._alive.append(value)
            # Until the real answer is known; only a container that holds itself can meet this.
            self._depths[id(value)] = 0 if callable(value) else DEEP
            self._depths[id(value)] = self._measure(value)
        return self._depths[id(value)]

    def _deepest(self, values: Any) -> int:
        values = list(values)
        if SCALARS.issuperset(map(type, values)):
            return 0
        if set(map(type, values)) == {dict} and len(values) > 100:
            # A look-up table of records, without a visit to each.
            return 1 + self._deepest(chain.from_iterable(map(dict.values, values)))
        return max(map(self.depth, values))

    def _measure(self, value: Any) -> int:
        cls = type(value)
        if cls in _SEQUENCES:
            return 1 + self._deepest(value)
        if cls in _MAPPINGS:
            return 1 + max(self._deepest(value), self._deepest(value.values()))
        if isinstance(value, (tuple, frozenset)):
            self.depth(cls)
            inner = self._deepest(value)
            return inner and inner + 1
        if self._is_scripts(cls):
            return self._instance(value)
        module = cls.__module__.partition(".")[0] if is_library(cls.__module__) else ""
        if isinstance(value, _IMMUTABLE) or module in _VALUE_LIBRARIES or _is_logger(cls):
            return 0
        if callable(value) or isinstance(value, (classmethod, staticmethod, property)):
            self._code(value)
            return 0
        if cls is types.ModuleType and library.is_wholly_pure(value.__name__):
            return 0
        if module in library.FRAME_LIBRARIES and not hasattr(value, "__next__"):
            return self._array(value)
        if cls is decimal.Context or cls is types.SimpleNamespace:
            self._deepest(getattr(value, "__dict__", {}).values())
            return DEEP
        raise Stateful(value)

    def _array(self, value: Any) -> int:
        if ".random" in type(value).__module__ or ".io" in type(value).__module__:
            raise Stateful(value)
        if type(value).__name__ == "ndarray" and value.dtype.kind in "biufcmMSU":
            return int(value.ndim) or 1
        return DEEP if hasattr(value, "__len__") else 0

    def _is_scripts(self, cls: type) -> bool:
        return bool(cls.__module__ == self._namespace["__name__"])

    def _instance(self, value: Any) -> int:
        cls = type(value)
        self.depth(cls)
        if isinstance(value, enum.Enum):
            # Only a method could give a member state, and it would get the member as `self`.
            self.hidden |= any(map(self._is_written_here, vars(cls).values()))
            self._hide([value.value])
            return 0
        if not all(base is object or self._is_scripts(base) for base in cls.__mro__):
            raise Stateful(value)
        # Its methods get it as `self`.
        self.hidden = True
        slots = [name for base in cls.__mro__ for name in vars(base).get("__slots__", ())]
        self._deepest(getattr(value, name, None) for name in slots if name != "__dict__")
        self._deepest(getattr(value, "__dict__", {}).values())
        return DEEP

    def _hide(self, values: Any) -> None:
        if self._deepest(values):
            self.hidden = True

    def _code(self, value: Any) -> None:
        """Follows a callable to the objects that it carries along."""
        if isinstance(value, types.FunctionType) and value.__globals__ is self._namespace:
            # Python's own cells lead back to a function's class, or to what made the function.
            named = zip(value.__code__.co_freevars, value.__closure__ or ())
            cells = [cell.cell_contents for name, cell in named if not name.startswith("__")]
            defaults = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
            self._hide([*cells, *defaults, *vars(value).values()])
        elif isinstance(value, type) and self._is_scripts(value):
            defaults = [*getattr(value, "_field_defaults", {}).values()]
            self._hide([*value.__bases__, *self._members(value), *defaults])
        elif isinstance(value, (classmethod, staticmethod)):
            self.depth(value.__func__)
        elif isinstance(value, property):
            self._hide([value.fget, value.fset])
        elif isinstance(value, functools.partial):
            self._hide([value.func, *value.args, *value.keywords.values()])
        else:
            self._foreign(value)

    def _is_written_here(self, member: Any) -> bool:
        return getattr(getattr(member, "fget", member), "__globals__", None) is self._namespace

    def _members(self, cls: type) -> Iterator[Any]:
        """A class's methods and attributes, without what Python and its libraries put there."""
        for name, member in vars(cls).items():
            written = self._is_written_here(member)
            generated = name in _GENERATED or (name.startswith("_") and name.endswith("_"))
            if written or not (generated or type(member).__name__ in _DESCRIPTORS):
                yield member

    def _foreign(self, value: Any) -> None:
        """A library's callable. Its name was judged where the script spelt it."""
        owner = getattr(value, "__self__", None)
        name = getattr(value, "__name__", "")
        home = getattr(value, "__module__", None) or getattr(owner, "__module__", "")
        is_plain_class = home == "builtins" and isinstance(value, type)
        if not (self._spelt or is_plain_class or library.is_pure(f"{home}.{name}")):
            raise Stateful(value)
        if owner is not None and not isinstance(owner, (types.ModuleType, type)):
            if self.depth(owner) and (name in library.MUTATING_METHODS or name.startswith("__")):
                raise Stateful(value)
            self._hide([owner])
        elif (
            not name
            or name in library.MUTATING_FUNCTIONS
            or (name in library.MUTATING_METHODS and hasattr(value, "__objclass__"))
        ):
            raise Stateful(value)


_GENERATED = frozenset({"_abc_impl", "_asdict", "_field_defaults", "_make", "_replace"})
_DESCRIPTORS = frozenset({"member_descriptor", "_tuplegetter"})


def _is_logger(cls: type) -> bool:
    return cls.__module__ == "logging" and cls.__name__.endswith("Logger")
