"""The input's fields, and one batch of their values as the script sees them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import is_
from typing import Any

from pystep_worker.types import Misfits, Type, View, type_of
from pystep_worker.types.base import convert_each
from pystep_worker.types.textual import Json, String, as_json
from pystep_worker.values import JsonText, Unreadable, plain, same


class InputField:
    def __init__(self, described: dict[str, Any], view: View) -> None:
        self.name: str = described["name"]
        self.part_count: int = described["parts"]
        self.view = view
        self.type = type_of(described, view)
        self.is_cast = "cast" in described
        #: The type in which the script sees the field.
        self.seen = type_of(described["cast"], view) if self.is_cast else self.type
        #: The field's type without a view that loses anything.
        self.faithful = type_of(described, View(timezone=view.timezone))
        self.mutable = self.seen.mutable
        self.exact = not self.is_cast and self.type.exact
        #: Takes this field's column from the parts, as the script sees it.
        self.decode = self._cast if self.is_cast else self.type.decode

    def _cast(self, parts: Iterator[bytes], count: int) -> list[Any]:
        return self._converted(self.faithful.decode(parts, count), self.seen)

    def decode_exactly(self, parts: Iterator[bytes], count: int) -> list[Any]:
        """As `decode`, but no decimal becomes a float and no instant naive."""
        exact = InputField(self.type.described, View(timezone=self.view.timezone))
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

    def __init__(
        self, fields: dict[str, InputField], parts: list[bytes], lazy: bool = False
    ) -> None:
        """A lazy batch decodes a column only when `column` asks for it."""
        rest = iter(parts)
        #: The number of rows, and the row after the last of each call that ends in this batch.
        self.count, *self.ends = memoryview(next(rest)).cast("i").tolist()
        self.fields = fields
        self.columns: dict[str, list[Any]] = {}
        #: For whatever else is made of the batch once, and used by several calls.
        self.cache: dict[Any, Any] = {}
        self.parts = parts
        for name, field in () if lazy else fields.items():
            self.columns[name] = field.decode(rest, self.count)

    def anew(self) -> Batch:
        """The same rows, untouched by any call."""
        return Batch(self.fields, self.parts, lazy=True)

    def restore(self, row: int) -> None:
        """Gives a row new copies of the values that a call can change in place."""
        for name, column in self.columns.items():
            if self.fields[name].mutable:
                column[row] = plain(self.pristine(name, [row])[0])

    def stored(self, name: str) -> Iterator[bytes]:
        """The parts from this field's on."""
        before = takewhile(lambda field: field.name != name, self.fields.values())
        return iter(self.parts[1 + sum(field.part_count for field in before) :])

    def column(self, name: str) -> list[Any]:
        if name not in self.columns:
            self.columns[name] = self.fields[name].decode(self.stored(name), self.count)
        return self.columns[name]

    def exact(self, name: str) -> list[Any]:
        """The values as the input has them, whatever `cast` and `decimals` say."""
        if (name, "exact") not in self.cache:
            self.cache[name, "exact"] = self.fields[name].faithful.decode(
                self.stored(name), self.count
            )
        values: list[Any] = self.cache[name, "exact"]
        return values

    def verbatim(self, name: str) -> list[Any]:
        """The exact values, for an output and not for a script."""
        if type(self.fields[name].faithful) is not Json:
            return self.exact(name)
        if (name, "verbatim") not in self.cache:
            texts = String("json").decode(self.stored(name), self.count)
            self.cache[name, "verbatim"] = [JsonText(t) if type(t) is str else t for t in texts]
        values: list[Any] = self.cache[name, "verbatim"]
        return values

    def unchanged(self, name: str, values: list[Any], rows: Sequence[int]) -> bool | list[bool]:
        """Which values are still those of these rows: all, none that matter, or a flag for each.

        A value that would come out the same anyway is not worth a flag.
        """
        field = self.fields[name]
        before = self.pristine(name, rows)
        # Identity would make the answer for a cast depend on which small values CPython shares.
        if field.mutable or field.is_cast:
            flags = list(map(same, values, before))
        elif all(map(is_, values, before)):
            return True
        elif field.exact and not (Unreadable.any_made and Unreadable in set(map(type, values))):
            return False
        else:
            flags = list(map(is_, values, before))
        return all(flags) or (any(flags) and flags)

    def pristine(self, name: str, rows: Sequence[int]) -> list[Any]:
        """These rows' values as the script got them, even if it has changed them in place."""
        field = self.fields[name]
        if field.mutable and (name, "pristine") not in self.cache:
            self.cache[name, "pristine"] = field.decode(self.stored(name), self.count)
        return _pick(self.cache[name, "pristine"] if field.mutable else self.column(name), rows)

    def originals(self, name: str, rows: Sequence[int]) -> list[Any]:
        """These rows' values at their full precision, to be converted to another type."""
        return _pick(self.fields[name].decode_exactly(self.stored(name), self.count), rows)


def _pick(column: list[Any], rows: Sequence[int]) -> list[Any]:
    if type(rows) is range:
        return column[rows.start : rows.stop]
    return list(map(column.__getitem__, rows))
