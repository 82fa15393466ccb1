"""The input's fields, and one batch of their values as the script sees them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import is_
from typing import Any

from pystep_worker.types import Misfits, Type, View, type_of
from pystep_worker.types.base import convert_each
from pystep_worker.types.textual import String, as_json
from pystep_worker.values import Unreadable, same


class InputField:
    def __init__(self, described: dict[str, Any], view: View) -> None:
        self.name: str = described["name"]
        self.part_count: int = described["parts"]
        self.type = type_of(described, view)
        self._described = described
        self._view = view
        self._cast = type_of(described["cast"], view) if "cast" in described else None
        #: Takes this field's column from the parts, as the script sees it.
        self.decode = self.type.decode
        if self._cast:
            # A cast starts from the exact value, not from a decimal's float.
            source, cast = type_of(described, View(timezone=view.timezone)), self._cast
            self.decode = lambda parts, count: self._converted(source.decode(parts, count), cast)
        self.is_cast = self._cast is not None
        self.mutable = (self._cast or self.type).mutable
        self.exact = self._cast is None and self.type.exact

    def decode_exactly(self, parts: Iterator[bytes], count: int) -> list[Any]:
        """As `decode`, but no decimal becomes a float."""
        exact = InputField(self._described, View(timezone=self._view.timezone))
        return exact.decode(parts, count)

    def _converted(self, values: list[Any], cast: Type) -> list[Any]:
        misfits: Misfits = {}
        if type(cast) is String and self.type.mutable:
            values = convert_each(values, as_json, misfits)
        stored: list[bytes] = []
        misfits.update(cast.encode(values, stored))
        results = cast.decode(iter(stored), len(values))
        # An error only if the script reads the value, whether or not the field crossed over.
        for at, why in misfits.items():
            results[at] = Unreadable(f"cannot cast field {self.name!r}: {why}", at)
        return results


class Batch:
    """Consecutive input rows: the columns that crossed over, and no others."""

    def __init__(self, fields: dict[str, InputField], count: int, parts: list[bytes]) -> None:
        self.count = count
        self.columns: dict[str, list[Any]] = {}
        self._fields = fields
        self._parts = parts
        self._pristine: dict[str, list[Any]] = {}
        rest = iter(parts)
        for name, field in fields.items():
            self.columns[name] = field.decode(rest, count)

    def _stored(self, name: str) -> Iterator[bytes]:
        """The parts from this field's on."""
        before = takewhile(lambda field: field.name != name, self._fields.values())
        return iter(self._parts[sum(field.part_count for field in before) :])

    def unchanged(self, name: str, values: list[Any], rows: Sequence[int]) -> bool | list[bool]:
        """Which values are still those of these rows: all, none that matter, or a flag for each.

        A value that would come out the same anyway is not worth a flag.
        """
        field = self._fields[name]
        before = self.pristine(name, rows)
        # Identity would make the answer for a cast depend on which small values CPython shares.
        if field.mutable or field.is_cast:
            flags = list(map(same, values, before))
        elif all(map(is_, values, before)):
            return True
        elif field.exact and Unreadable not in set(map(type, values)):
            return False
        else:
            flags = list(map(is_, values, before))
        return all(flags) or (any(flags) and flags)

    def pristine(self, name: str, rows: Sequence[int]) -> list[Any]:
        """These rows' values as the script got them, even if it has changed them in place."""
        field = self._fields[name]
        if field.mutable and name not in self._pristine:
            self._pristine[name] = field.decode(self._stored(name), self.count)
        return _pick(self._pristine.get(name, self.columns[name]), rows)

    def originals(self, name: str, rows: Sequence[int]) -> list[Any]:
        """These rows' values at their full precision, to be converted to another type."""
        return _pick(self._fields[name].decode_exactly(self._stored(name), self.count), rows)


def _pick(column: list[Any], rows: Sequence[int]) -> list[Any]:
    if type(rows) is range:
        return column[rows.start : rows.stop]
    return list(map(column.__getitem__, rows))
