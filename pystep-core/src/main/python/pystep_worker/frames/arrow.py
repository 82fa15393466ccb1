"""A message's parts as pyarrow's arrays, without a copy, and such arrays as parts again."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pystep_worker.errors import MAX_VALUE_BYTES
from pystep_worker.frames import needs
from pystep_worker.types import Type
from pystep_worker.types.layout import last_offset

pa = needs("pyarrow")
compute = needs("pyarrow.compute")

_UNITS = {1: "ns", 1000: "us", 10**6: "ms", 10**9: "s"}


def is_readable(described: dict[str, Any]) -> bool:
    return described["kind"] != "opaque" and all(map(is_readable, described.get("children", ())))


def arrow_type(described: dict[str, Any], zone: str | None) -> Any:
    kind, size, unit = described["kind"], described["size"], _UNITS.get(described.get("nanos", 0))
    children = [pa.field(c["name"], arrow_type(c, zone)) for c in described.get("children", ())]
    if kind in ("signed", "unsigned", "float"):
        return getattr(pa, f"{ {'signed': 'int', 'unsigned': 'uint'}.get(kind, kind) }{8 * size}")()
    table = {
        "boolean": pa.bool_,
        "string": pa.string,
        "json": pa.string,
        "numeric": pa.string,
        "uuid": lambda: pa.binary(16),
        "binary": lambda: pa.binary(described["length"] or -1),
        "decimal": lambda: getattr(pa, f"decimal{8 * size}")(
            described["precision"], described["scale"]
        ),
        "date": pa.date32 if size == 4 else pa.date64,
        "time": lambda: (pa.time32 if size == 4 else pa.time64)(unit),
        "duration": lambda: pa.duration(unit),
        "timestamp": lambda: pa.timestamp(unit),
        "instant": lambda: pa.timestamp(unit, zone or described["zone"]),
        "list": lambda: pa.list_(children[0].type),
        "struct": lambda: pa.struct(children),
        "map": lambda: pa.map_(children[0].type, children[1].type),
    }
    return table[kind]()


def read(type_: Any, parts: Iterator[bytes], count: int) -> Any:
    """One column, whose text must have its offsets."""
    validity = next(parts)
    buffers = [pa.py_buffer(validity) if validity else None]
    children = None
    if pa.types.is_struct(type_):
        children = [read(field.type, parts, count) for field in type_]
    else:
        own = next(parts)
        buffers.append(pa.py_buffer(own))
        if type_ in (pa.string(), pa.binary()):
            buffers.append(pa.py_buffer(next(parts)))
        elif type_.num_fields:
            children = [read(type_.field(0).type, parts, last_offset(own))]
    return pa.Array.from_buffers(type_, count, buffers, children=children)


def _family(type_: Any) -> Any:
    """Within one, a safe cast either keeps each value or fails."""
    if pa.types.is_integer(type_):
        return "integer"
    if pa.types.is_timestamp(type_):
        return "timestamp", type_.tz is None
    if pa.types.is_duration(type_):
        return "duration"
    if pa.types.is_time(type_):
        return "time"
    if pa.types.is_fixed_size_binary(type_) or str(type_) in ("binary", "large_binary"):
        return "binary"
    return "text" if str(type_) in ("string", "large_string", "string_view") else type_


def cast_exactly(array: Any, type_: Any) -> Any:
    """The array as this type, or None if that takes more than Arrow's own lossless casts."""
    if array.type == type_:
        return array
    as_days = pa.types.is_date(type_) and _family(array.type) == ("timestamp", True)
    widened = array.type == pa.float32() and type_ == pa.float64()
    narrowed = array.type == pa.float64() and type_ == pa.float32()
    if not (as_days or widened or narrowed or _family(array.type) == _family(type_)):
        return None
    try:
        result = array.cast(type_)
    except pa.ArrowException:
        return None
    return None if (as_days or narrowed) and not result.cast(array.type).equals(array) else result


def positions(array: Any, among: Any) -> list[int]:
    """Where each value is among others. Empty if those repeat, or lack one of the values."""
    array = cast_exactly(array, among.type)
    if array is None or compute.count_distinct(among, "all").as_py() < len(among):
        return []
    found = compute.index_in(array, among)
    return [] if found.null_count else python_values(found)


def fits(array: Any, target: Type) -> bool:
    return _is_flat(target) and cast_exactly(array, arrow_type(target.described, "UTC")) is not None


def _is_flat(target: Type) -> bool:
    others = ("json", "numeric", "opaque", "list", "struct", "map")
    return target.described["kind"] not in others and not target.described["length"]


def extremes(array: Any) -> Any:
    """The least and the greatest value, or any one where size does not bear on the type.

    None if the values may differ in other ways, such as in having nanoseconds.
    """
    type_ = array.type
    if pa.types.is_floating(type_) or _family(type_) in ("text", "binary"):
        first = compute.index(array.is_valid(), True).as_py()
        return array[max(first, 0) : first + 1]
    if not (pa.types.is_primitive(type_) or pa.types.is_decimal(type_)):
        return None
    try:
        if getattr(type_, "unit", None) == "ns":
            counts = array.cast(pa.int64())
            if not compute.multiply(compute.divide(counts, 1000), 1000).equals(counts):
                return None
        return pa.array(compute.min_max(array).values(), type_)
    except pa.ArrowException:
        return None


def compact(array: Any) -> Any:
    """A copy in one chunk, whose buffers hold just its values."""
    return pa.concat_arrays([*getattr(array, "chunks", [array]), pa.nulls(0, array.type)])


def write(array: Any, target: Type, parts: list[bytes]) -> bool:
    """Appends a flat column without looking at its values, if its type allows that."""
    if not _is_flat(target):
        return False
    array = cast_exactly(array, arrow_type(target.described, "UTC"))
    if array is None:
        return False
    array = compact(array)
    count, (validity, data, *rest) = len(array), array.buffers()
    if rest and (compute.max(compute.binary_length(array)).as_py() or 0) > MAX_VALUE_BYTES:
        return False
    bits = 32 * (count + 1) if rest else array.type.bit_width * count
    parts.append(validity[: (count + 7) // 8].to_pybytes() if array.null_count else b"")
    parts.append(data[: (bits + 7) // 8].to_pybytes() if bits else b"")
    if rest:
        parts.append(rest[0][: last_offset(parts[-1])].to_pybytes() if rest[0] else b"")
    return True


def python_values(array: Any) -> list[Any]:
    values: list[Any] = array.to_pylist()
    return [_with_dicts(value, array.type) for value in values] if array.type.num_fields else values


def _with_dicts(value: Any, type_: Any) -> Any:
    """pyarrow gives a map as a list of pairs."""
    if value is None or not type_.num_fields:
        return value
    if pa.types.is_map(type_):
        return {key: _with_dicts(each, type_.item_type) for key, each in value}
    if pa.types.is_struct(type_):
        return {field.name: _with_dicts(value[field.name], field.type) for field in type_}
    return [_with_dicts(each, type_.field(0).type) for each in value]
