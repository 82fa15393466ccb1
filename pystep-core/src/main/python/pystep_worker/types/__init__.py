"""The type table: one entry for each type that the JVM describes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from pystep_worker.types.base import Misfits, Opaque, Type
from pystep_worker.types.nested import List, Map, Struct
from pystep_worker.types.numeric import Boolean, FixedPoint, Float, Integer
from pystep_worker.types.temporal import Date, Duration, Instant, Time, Timestamp
from pystep_worker.types.textual import Binary, Json, Numeric, String, Uuid

__all__ = ["Misfits", "Type", "View", "type_of"]


class View(NamedTuple):
    """The step's settings for how a script sees values."""

    decimals_as_float: bool = False
    timezone: str | None = None
    datetimes: str = "zoneinfo"

    @classmethod
    def of(cls, step: dict[str, Any]) -> View:
        return cls(step["decimals"] == "float", step["timezone"], step["datetimes"])


def type_of(described: dict[str, Any], view: View) -> Type:
    name, size, nanos = described["type"], described.get("size", 0), described.get("nanos", 0)
    length = described.get("length")
    children = {each["name"]: type_of(each, view) for each in described.get("children", ())}
    members = list(children.values())
    table: dict[str, Callable[[], Type]] = {
        "boolean": lambda: Boolean(name),
        "signed": lambda: Integer(name, size, signed=True),
        "unsigned": lambda: Integer(name, size, signed=False),
        "float": lambda: Float(name, size),
        "decimal": lambda: FixedPoint(
            name, size, described["precision"], described["scale"], view.decimals_as_float
        ),
        "string": lambda: String(name, length),
        "numeric": lambda: Numeric(name, view.decimals_as_float),
        "json": lambda: Json(name),
        "binary": lambda: Binary(name, length),
        "uuid": lambda: Uuid(name),
        "date": lambda: Date(name, size),
        "time": lambda: Time(name, size, nanos),
        "duration": lambda: Duration(name, size, nanos),
        "timestamp": lambda: Timestamp(name, size, nanos),
        "instant": lambda: Instant(name, nanos, view.timezone, described["zone"], view.datetimes),
        "list": lambda: List(name, members[0], length),
        "struct": lambda: Struct(name, children),
        "map": lambda: Map(name, *members),
        "opaque": lambda: Opaque(name),
    }
    result = table[described["kind"]]()
    result.described = described
    return result
