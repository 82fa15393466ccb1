"""Finds out whether rows have changed anything that the script holds, however they did it.

The syntax tree cannot show that a library's method changes its object. So the worker notes every
value that the globals lead to before the first row, and compares them whenever the JVM asks.
"""

from __future__ import annotations

import decimal
import enum
import gc
import io
import sys
import time
import zlib
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count
from types import FunctionType, ModuleType
from typing import Any

from pystep_worker.analysis.origins import is_library
from pystep_worker.frames import library_of
from pystep_worker.values import SCALARS, same

_COLLECTIONS = (list, tuple, set, frozenset, dict)
# An object may make up new ones each time that it is asked for its state.
_MAX_LEVELS = 1000


class _Seen:
    """The objects that a snapshot has reached, numbered in that order."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}
        # An object that was freed would leave its id to another.
        self._objects: list[Any] = []

    def add(self, values: list[Any]) -> tuple[list[Any], Iterable[int]]:
        """Those that are new; and if any is not, the number of each, to tell which one it is."""
        new = dict(zip(map(id, values), values))
        for known in new.keys() & self._numbers.keys():
            del new[known]
        self._numbers.update(zip(new, count(len(self._numbers))))
        self._objects += new.values()
        numbers = map(self._numbers.__getitem__, map(id, values))
        return list(new.values()), numbers if len(new) < len(values) else ()


class State:
    def __init__(self, held: dict[str, Any], namespace: dict[str, Any]) -> None:
        """`held` is the script's `namespace`, or the part of it that no row may change."""
        start = time.monotonic()
        self._held = held
        self._namespace = namespace
        self._before = self._snapshot()
        #: About how long one comparison takes.
        self.seconds = time.monotonic() - start

    def changed(self) -> str | None:
        """The name of a global that is no longer what it was."""
        now = self._snapshot()
        for name in dict.fromkeys([*now, *self._before]):
            if not _are_same(now.get(name, []), self._before.get(name, [])):
                return name
        return None

    def _snapshot(self) -> dict[str, list[Any]]:
        seen = _Seen()
        held = _without_dunders(self._held)
        return {name: self._scalars_in(value, seen) for name, value in held.items()}

    def _scalars_in(self, value: Any, seen: _Seen) -> list[Any]:
        """Goes a level at a time, so that a large look-up table costs no Python code an item."""
        scalars: list[Any] = []
        level = [value]
        for _ in range(_MAX_LEVELS):
            if SCALARS.issuperset(map(type, level)):
                return scalars + level
            below: list[Any] = []
            for cls, values in _by_class(level).items():
                if cls in SCALARS:
                    scalars += values
                    continue
                new, repeats = seen.add(values)
                scalars += id(cls), len(values), *repeats
                if cls in _COLLECTIONS:
                    scalars += map(len, new)
                    below += chain.from_iterable(new)
                    below += chain.from_iterable(map(dict.values, new)) if cls is dict else ()
                else:
                    below += chain([cls], *map(self._parts_of, new))
            level = below
        return scalars

    def _parts_of(self, value: Any) -> Iterable[Any]:
        """What an object would give to pickle, without the caches that fill as it is read."""
        if isinstance(value, (ModuleType, io.IOBase)):
            return [id(value)]
        if isinstance(value, type):
            return [id(value), *self._parts_of_class(value)]
        if isinstance(value, FunctionType):
            return [id(value), *self._parts_of_function(value)]
        if isinstance(value, enum.Enum):
            return [value.value, {k: v for k, v in vars(value).items() if not k.startswith("_")}]
        if isinstance(value, decimal.Context):
            return [value.prec, value.rounding]
        try:
            parts = _parts_of_array(value)
            return _pickled_parts(value) if parts is None else parts
        except Exception:
            return gc.get_referents(value)

    def _is_library(self, module: Any) -> bool:
        name = str(module)
        return name in sys.modules and name != self._namespace["__name__"] and is_library(name)

    def _parts_of_class(self, cls: type) -> list[Any]:
        if self._is_library(cls.__module__) and cls.__module__ != "__main__":
            return []
        members = [
            member
            for name, member in vars(cls).items()
            if not _is_generated(name) or isinstance(member, (FunctionType, staticmethod))
        ]
        return [*cls.__bases__, members]

    def _parts_of_function(self, function: FunctionType) -> list[Any]:
        names = function.__globals__
        module = str(names.get("__name__"))
        if self._is_library(module) and names is vars(sys.modules[module]):
            return []
        return [
            function.__defaults__,
            function.__kwdefaults__,
            gc.get_referents(*function.__closure__ or ()),
            _without_dunders(vars(function)),
            # A function that the client has sent brings its own globals.
            None if names is self._namespace else _without_dunders(names),
        ]


def _are_same(now: list[Any], before: list[Any]) -> bool:
    # The first comparison is quick, but takes two NaNs for different.
    return now == before or (len(now) == len(before) and all(map(same, now, before)))


def _by_class(values: list[Any]) -> dict[type, list[Any]]:
    if len(set(map(type, values))) == 1:
        return {type(values[0]): values}
    groups = defaultdict(list)
    for value in values:
        groups[type(value)].append(value)
    return groups


def _is_generated(name: str) -> bool:
    """Python keeps caches in a class under such names, as `__slotnames__` and `_abc_impl` are."""
    return name == "_abc_impl" or (name.startswith("_") and name.endswith("_"))


def _without_dunders(namespace: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in namespace.items()
        if not (name.startswith("__") and name.endswith("__"))
    }


def _pickled_parts(value: Any) -> list[Any]:
    reduced = value.__reduce_ex__(4)
    if isinstance(reduced, str):
        return [reduced]
    return [*reduced[1:3], *(items and list(items) for items in reduced[3:5])]


def _parts_of_array(value: Any) -> list[Any] | None:
    """The values of a frame or an array, whose layout a library may change as it reads them."""
    library = library_of(value)
    module = sys.modules.get(library)
    if module is None:
        return None
    if library == "numpy":
        if not isinstance(value, module.ndarray):
            return None
        values = value.ravel().tolist() if value.dtype.hasobject else zlib.crc32(value.tobytes())
        return [value.dtype.str, value.shape, values]
    if library == "pandas":
        return _parts_of_pandas(value, module)
    if library == "polars" and isinstance(value, module.DataFrame):
        return list(value.get_columns())
    if library == "polars" and isinstance(value, module.Series):
        return [value.name, str(value.dtype), value.to_physical().to_list()]
    # Arrow's arrays, and the expressions of polars, cannot be changed.
    return []


def _parts_of_pandas(value: Any, pandas: ModuleType) -> list[Any] | None:
    if isinstance(value, pandas.DataFrame):
        return [value.columns, value.index, *value._iter_column_arrays(), value.attrs]
    if isinstance(value, pandas.Series):
        return [value.name, value.index, value.array, value.attrs]
    if isinstance(value, (pandas.Index, pandas.Timestamp, pandas.Timedelta)):
        return None
    if hasattr(value, "_pa_array"):
        # Joining gives the values one layout, however they were cut into chunks.
        joined = sys.modules["pyarrow"].concat_arrays(value._pa_array.chunks)
        return [each and zlib.crc32(each) for each in joined.buffers()]
    if isinstance(value, pandas.api.extensions.ExtensionArray):
        arrays = [part for name, part in vars(value).items() if name != "_cache"]
        return [str(value.dtype), getattr(value, "_ndarray", None), *arrays]
    # Anything else is a constant, or a view of a frame such as `groupby` gives.
    return [getattr(value, "obj", None)]
