"""What every entry of the type table can do."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from pystep_worker.errors import Misfit, show
from pystep_worker.types.layout import Layout, Parts, set_nulls, validity
from pystep_worker.values import SCALARS, NoneType, Unreadable, plain, why_unreadable

# Why values did not fit, by their position in the column.
Misfits = dict[int, str]


class Type:
    name: str
    #: As the JVM put it.
    described: dict[str, Any]
    #: Whether decoding and encoding gives back the very bytes, so that no original is needed.
    exact = False
    #: Whether a script can change a decoded value in place.
    mutable = False

    def decode(self, parts: Parts, count: int) -> list[Any]:
        """Takes one column from the parts, as the values that a script sees."""
        raise NotImplementedError

    def encode(self, values: Sequence[Any], parts: list[bytes]) -> Misfits:
        """Appends one column to the parts, with a null in place of each value that does not fit."""
        raise NotImplementedError

    def holds(self, values: Sequence[Any]) -> bool:
        """Whether these plain values are all of this type's Python class, and fit exactly."""
        raise NotImplementedError

    def refuse(self, value: Any, why: str = "") -> NoReturn:
        raise Misfit(f"{show(value)} does not fit {self.name}" + (f": {why}" if why else ""))


def convert_each(
    values: Sequence[Any], convert: Callable[[Any], Any], misfits: Misfits, keep: type | None = None
) -> list[Any]:
    """Converts the plain form of each value but nulls and those of the class to keep."""
    results = list(values)
    for at, value in enumerate(values):
        cls = type(value)
        if value is None or cls is keep:
            continue
        try:
            if cls not in SCALARS:
                value = plain(value)
            if type(value) is Unreadable:
                raise Misfit(why_unreadable(value))
            results[at] = None if value is None else convert(value)
        except Misfit as misfit:
            results[at] = None
            misfits[at] = str(misfit)
    return results


class Scalar(Type):
    """A type without children. `load` and `store` lead from its layout's values and back."""

    exact = True
    layout: Layout
    #: The Python classes that a script sees.
    classes: frozenset[type]
    #: Whether those are the layout's own values, so that a whole column needs no conversion.
    direct = False

    def __init__(self, name: str) -> None:
        self.name = name

    def load(self, stored: Any) -> Any:
        """Raises OverflowError or ValueError if Python cannot hold the value."""
        return stored

    def store(self, value: Any) -> Any:
        """Takes any plain value but None, and raises Misfit unless it fits."""
        raise NotImplementedError

    def decode(self, parts: Parts, count: int) -> list[Any]:
        bitmap = next(parts)
        stored = self.layout.read(parts, count)
        if bitmap:
            set_nulls(stored, bitmap)
        if self.direct:
            return stored
        load = self.load
        for at, each in enumerate(stored):
            if each is not None and type(each) is not Unreadable:
                try:
                    stored[at] = load(each)
                except (OverflowError, ValueError, RecursionError) as error:
                    reason = f"Python cannot hold this {self.name} value ({error})"
                    stored[at] = Unreadable(reason, at)
        return stored

    def encode(self, values: Sequence[Any], parts: list[bytes]) -> Misfits:
        if self.direct:
            try:
                parts += self.write_directly(values)
                return {}
            except (OverflowError, TypeError, ValueError, struct.error):
                pass  # The way value by value converts, or finds the one at fault.
        misfits: Misfits = {}
        stored = convert_each(values, self.store, misfits)
        parts += self._write(stored, None in stored)
        return misfits

    def write_directly(self, values: Sequence[Any]) -> list[bytes]:
        classes = set(map(type, values))
        if classes <= self.classes:
            return [b"", *self.layout.write(values)]
        if not classes - {NoneType} <= self.classes:
            raise TypeError
        return self._write(values, nulls=True)

    def _write(self, stored: Sequence[Any], nulls: bool) -> list[bytes]:
        if not nulls:
            return [b"", *self.layout.write(stored)]
        blank = self.layout.blank
        filled = [blank if each is None else each for each in stored]
        return [validity(stored), *self.layout.write(filled)]

    def holds(self, values: Sequence[Any]) -> bool:
        return set(map(type, values)) - {NoneType} <= self.classes and not self.encode(values, [])


class Opaque(Type):
    """A type that scripts cannot read. Only its nulls cross over."""

    def __init__(self, name: str) -> None:
        self.name = name

    def decode(self, parts: Parts, count: int) -> list[Any]:
        reason = f"a value of type {self.name} can be passed on, but not read"
        return set_nulls([Unreadable(reason, at) for at in range(count)], next(parts))

    def encode(self, values: Sequence[Any], parts: list[bytes]) -> Misfits:
        misfits: Misfits = {}
        parts.append(validity(convert_each(values, self.refuse, misfits)))
        return misfits

    def holds(self, values: Sequence[Any]) -> bool:
        return all(value is None for value in values)
