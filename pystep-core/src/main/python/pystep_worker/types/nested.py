"""Lists, structs and maps. Their children are converted as whole columns too."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, chain, repeat
from typing import Any

from pystep_worker.errors import nearest, show
from pystep_worker.types.base import Misfits, Type, convert_each
from pystep_worker.types.layout import Parts, cut, last_offset, pack_offsets, set_nulls, validity
from pystep_worker.values import SCALARS, Unreadable


def _encode_members(
    member: Type, groups: Sequence[Any], parts: list[bytes], misfits: Misfits
) -> None:
    """Encodes the members of all groups as one column, and blames each misfit on its group."""
    found = member.encode(list(chain.from_iterable(groups)), parts)
    if found:
        ends = list(accumulate(map(len, groups)))
        for at in sorted(found):
            misfits.setdefault(bisect_right(ends, at), found[at])


def _all_of(cls: type, values: Sequence[Any]) -> list[Any] | None:
    """The values that are not null, if each is of this class."""
    present = [value for value in values if value is not None]
    return present if set(map(type, present)) <= {cls} else None


class List(Type):
    mutable = True

    def __init__(self, name: str, item: Type, length: int | None) -> None:
        self.name = name
        self._item = item
        self._length = length

    def decode(self, parts: Parts, count: int) -> list[Any]:
        bitmap, offsets = next(parts), next(parts)
        return set_nulls(cut(self._item.decode(parts, last_offset(offsets)), offsets), bitmap)

    def _checked(self, value: Any) -> Any:
        if type(value) is not list or self._length not in (None, len(value)):
            self.refuse(value)
        return value

    def encode(self, values: Sequence[Any], parts: list[bytes]) -> Misfits:
        misfits: Misfits = {}
        lists = convert_each(values, self._checked, misfits, list if self._length is None else None)
        blank = [None] * (self._length or 0)
        filled = [blank if each is None else each for each in lists]
        parts += validity(lists), pack_offsets(filled)
        _encode_members(self._item, filled, parts, misfits)
        return misfits

    def holds(self, values: Sequence[Any]) -> bool:
        lists = _all_of(list, values)
        return (
            lists is not None
            and (self._length is None or set(map(len, lists)) <= {self._length})
            and self._item.holds(list(chain.from_iterable(lists)))
        )


class Struct(Type):
    mutable = True

    def __init__(self, name: str, fields: dict[str, Type]) -> None:
        self.name = name
        self._fields = fields

    def decode(self, parts: Parts, count: int) -> list[Any]:
        bitmap = next(parts)
        columns = [field.decode(parts, count) for field in self._fields.values()]
        rows = zip(*columns) if columns else repeat((), count)
        return set_nulls([dict(zip(self._fields, row)) for row in rows], bitmap)

    def _checked(self, value: Any) -> Any:
        if type(value) is list and len(value) == len(self._fields):
            return dict(zip(self._fields, value))
        if type(value) is not dict:
            self.refuse(value)
        for key in value:
            if key not in self._fields:
                self.refuse(value, f"there is no field {show(key)}{nearest(key, self._fields)}")
        return value

    def encode(self, values: Sequence[Any], parts: list[bytes]) -> Misfits:
        misfits: Misfits = {}
        structs = convert_each(values, self._checked, misfits)
        parts.append(validity(structs))
        for name, field in self._fields.items():
            column = [None if each is None else each.get(name) for each in structs]
            for at, why in field.encode(column, parts).items():
                misfits.setdefault(at, f"in {name!r}, {why}")
        return misfits

    def holds(self, values: Sequence[Any]) -> bool:
        structs = _all_of(dict, values)
        return (
            structs is not None
            and all(each.keys() <= self._fields.keys() for each in structs)
            and all(t.holds([each.get(n) for each in structs]) for n, t in self._fields.items())
        )


class Map(Type):
    mutable = True

    def __init__(self, name: str, key: Type, value: Type) -> None:
        self.name = name
        self._key = key
        self._value = value

    def decode(self, parts: Parts, count: int) -> list[Any]:
        bitmap, offsets, _ = next(parts), next(parts), next(parts)
        keys = cut(self._key.decode(parts, last_offset(offsets)), offsets)
        values = cut(self._value.decode(parts, last_offset(offsets)), offsets)
        return set_nulls(list(map(self._as_dict, keys, values, range(count))), bitmap)

    def _as_dict(self, keys: list[Any], values: list[Any], at: int) -> Any:
        if not _distinct_scalars(keys):
            return Unreadable(f"a dict cannot hold the keys of this {self.name}", at)
        return dict(zip(keys, values))

    def _checked(self, value: Any) -> Any:
        if type(value) is not dict:
            self.refuse(value)
        if None in value:
            self.refuse(value, "a key cannot be null")
        if not self._key.holds(list(value)):
            stored: list[bytes] = []
            fits = not self._key.encode(list(value), stored)
            if fits and not _distinct_scalars(self._key.decode(iter(stored), len(value))):
                self.refuse(value, "two of its keys would become one")
        return value

    def encode(self, values: Sequence[Any], parts: list[bytes]) -> Misfits:
        misfits: Misfits = {}
        maps = convert_each(values, self._checked, misfits)
        filled = [each or {} for each in maps]
        # The empty part is the validity of Arrow's struct of entries.
        parts += validity(maps), pack_offsets(filled), b""
        _encode_members(self._key, filled, parts, misfits)
        _encode_members(self._value, [each.values() for each in filled], parts, misfits)
        return misfits

    def holds(self, values: Sequence[Any]) -> bool:
        maps = _all_of(dict, values)
        return (
            maps is not None
            and self._key.holds(list(chain.from_iterable(maps)))
            and self._value.holds([value for each in maps for value in each.values()])
        )


_KEYS = SCALARS - {Unreadable}


def _distinct_scalars(keys: list[Any]) -> bool:
    return _KEYS.issuperset(map(type, keys)) and len(set(keys)) == len(keys)
