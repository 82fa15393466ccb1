"""Type inference. A shape sums up values, and shapes merge, so batches cannot affect the answer."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain
from typing import Any
from uuid import UUID

from pystep_worker.errors import MAX_FIELDS, Misfit
from pystep_worker.values import NanoDatetime, NanoTime, NanoTimedelta

_KINDS: dict[type, str] = {
    bool: "boolean",
    int: "integer",
    float: "double",
    Decimal: "decimal",
    str: "string",
    UUID: "string",
    bytes: "binary",
    date: "date",
    time: "time",
    NanoTime: "time",
    timedelta: "duration",
    NanoTimedelta: "duration",
}
_WITH_NANOS = frozenset({NanoDatetime, NanoTime, NanoTimedelta})
_MAX_DIGITS = 38


class Shape:
    def __init__(self) -> None:
        self.kinds: set[str] = set()
        self.nanos = False
        self.past_64_bits = False
        self.digits = 0
        self.scale = 0
        self.items: Shape | None = None
        self.fields: dict[str, Shape] = {}
        # Of the dicts whose keys are not all text.
        self.entries: tuple[Shape, Shape] | None = None

    @classmethod
    def of(cls, values: Sequence[Any]) -> Shape:
        """The shape of plain values."""
        shape = cls()
        classes = set(map(type, values))
        for each in classes:
            alike = values if len(classes) == 1 else [v for v in values if type(v) is each]
            shape._add(each, alike)
        return shape

    def _add(self, cls: type, values: Sequence[Any]) -> None:
        if cls in _KINDS:
            self.kinds.add(_KINDS[cls])
        if cls in _WITH_NANOS:
            self.nanos = self.nanos or any(value.nanosecond for value in values)
        if cls is int:
            least, most = min(values), max(values)
            self.past_64_bits = least < -(2**63) or most >= 2**63
            self.digits = max(self.digits, Decimal(max(-least, most)).adjusted() + 1)
        elif cls is Decimal:
            for value in filter(Decimal.is_finite, values):
                self.digits = max(self.digits, value.adjusted() + 1 if value else 0)
                self.scale = max(self.scale, -value.as_tuple().exponent)
        elif cls is datetime or cls is NanoDatetime:
            self.kinds.update({"timestamptz" if v.tzinfo else "timestamp" for v in values})
        elif cls is list:
            self.kinds.add("list")
            self.items = Shape.of(list(chain.from_iterable(values)))
        elif cls is dict:
            self.kinds.add("dict")
            self._add_dicts(values)

    def _add_dicts(self, dicts: Sequence[dict[Any, Any]]) -> None:
        members: dict[str, list[Any]] = {}
        maps = []
        for each in dicts:
            if set(map(type, each)) <= {str}:
                for key, value in each.items():
                    members.setdefault(key, []).append(value)
            else:
                maps.append(each)
        self._add_fields((key, Shape.of(values)) for key, values in members.items())
        if maps:
            values = [value for each in maps for value in each.values()]
            self.entries = Shape.of(list(chain.from_iterable(maps))), Shape.of(values)

    def _add_fields(self, fields: Iterable[tuple[str, Shape]]) -> None:
        for key, shape in fields:
            # One more than the limit is enough to refuse the type later.
            if key in self.fields or len(self.fields) <= MAX_FIELDS:
                self.fields.setdefault(key, Shape()).merge(shape)

    def merge(self, later: Shape) -> Shape:
        self.kinds |= later.kinds
        self.nanos |= later.nanos
        self.past_64_bits |= later.past_64_bits
        self.digits = max(self.digits, later.digits)
        self.scale = max(self.scale, later.scale)
        if later.items:
            self.items = (self.items or Shape()).merge(later.items)
        self._add_fields(later.fields.items())
        if later.entries:
            keys, values = self.entries or (Shape(), Shape())
            self.entries = keys.merge(later.entries[0]), values.merge(later.entries[1])
        return self

    def type(self, mixes: list[str]) -> str:
        """The type's name. Appends to `mixes` a note on each mix that became text or JSON."""
        kinds = self.kinds
        if kinds == {"integer", "double"}:
            return "double"
        if kinds == {"integer"}:
            return f"decimal({_MAX_DIGITS},0)" if self.past_64_bits else "integer"
        if kinds - {"integer"} == {"decimal"}:
            if self.digits + self.scale > _MAX_DIGITS:
                raise Misfit(
                    f"its values need {self.digits} digits before the point and {self.scale} after"
                    f" it, and a decimal has at most {_MAX_DIGITS}"
                )
            return f"decimal({_MAX_DIGITS},{self.scale})"
        if len(kinds) > 1:
            name = "string" if "string" in kinds and not kinds & {"list", "dict"} else "json"
            mixes.append(f"mixes {' and '.join(sorted(kinds))} values, which became {name}")
            return name
        if self.items:
            return f"list<{self.items.type(mixes)}>"
        if "dict" in kinds:
            return self._dict_type(mixes)
        return next(iter(kinds), "string") + ("_ns" if self.nanos else "")

    def _dict_type(self, mixes: list[str]) -> str:
        if len(self.fields) > MAX_FIELDS:
            raise Misfit(f"its dicts have more than {MAX_FIELDS:,} different keys")
        if self.entries:
            keys, values = self.entries
            for field in self.fields.values():
                keys.kinds.add("string")
                values.merge(field)
            return f"map<{keys.type(mixes)}, {values.type(mixes)}>"
        fields = [f"{json.dumps(key)}: {shape.type(mixes)}" for key, shape in self.fields.items()]
        return f"struct<{', '.join(fields)}>" if fields else "json"
