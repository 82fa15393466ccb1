"""Arrow's buffers to lists and back, a column at a time. Every loop here runs in C if it can."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, repeat
from operator import is_not
from typing import Any

from pystep_worker.errors import MAX_VALUE_BYTES
from pystep_worker.values import Unreadable

Parts = Iterator[bytes]

_TO_FLAGS = bytes.maketrans(b"01", b"\0\1")
_TO_DIGITS = bytes.maketrans(b"\0\1", b"01")


def unpack_bits(bitmap: bytes, count: int) -> bytes:
    """One byte, 0 or 1, for each bit."""
    digits = format(int.from_bytes(bitmap, "little"), f"0{count}b")
    return digits[::-1][:count].encode().translate(_TO_FLAGS)


def pack_bits(flags: Iterable[bool]) -> bytes:
    digits = bytes(flags).translate(_TO_DIGITS)[::-1]
    return int(digits or b"0", 2).to_bytes((len(digits) + 7) // 8, "little")


def validity(values: Sequence[Any]) -> bytes:
    return pack_bits(map(is_not, values, repeat(None)))


def set_nulls(values: list[Any], bitmap: bytes) -> list[Any]:
    if bitmap:
        find = unpack_bits(bitmap, len(values)).find
        at = find(0)
        while at >= 0:
            values[at] = None
            at = find(0, at + 1)
    return values


def pack_offsets(values: Sequence[Any]) -> bytes:
    return struct.pack(f"{len(values) + 1}i", 0, *accumulate(map(len, values)))


def cut(whole: Any, offsets: bytes) -> list[Any]:
    """The slices of a sequence that lie between neighbouring offsets."""
    bounds = memoryview(offsets).cast("i").tolist()
    return [whole[start:end] for start, end in zip(bounds, bounds[1:])]


def last_offset(offsets: bytes) -> int:
    return int.from_bytes(offsets[-4:], "little")


class Layout:
    """How one column of scalars lies in its parts, its validity bitmap aside."""

    blank: Any = 0

    def read(self, parts: Parts, count: int) -> list[Any]:
        raise NotImplementedError

    def write(self, values: Sequence[Any]) -> list[bytes]:
        """Raises ValueError, OverflowError or struct.error if any value is out of bounds."""
        raise NotImplementedError


class Bits(Layout):
    def read(self, parts: Parts, count: int) -> list[Any]:
        return memoryview(unpack_bits(next(parts), count)).cast("?").tolist()

    def write(self, values: Sequence[Any]) -> list[bytes]:
        return [pack_bits(values)]


class Numbers(Layout):
    def __init__(self, code: str) -> None:
        self._code: Any = code

    def read(self, parts: Parts, count: int) -> list[Any]:
        return memoryview(next(parts)).cast(self._code).tolist()

    def write(self, values: Sequence[Any]) -> list[bytes]:
        return [struct.pack(f"<{len(values)}{self._code}", *values)]


class Blocks(Layout):
    """Byte strings of one size."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.blank = bytes(size)

    def read(self, parts: Parts, count: int) -> list[Any]:
        data, size = next(parts), self._size
        return [data[at * size : (at + 1) * size] for at in range(count)]

    def write(self, values: Sequence[Any]) -> list[bytes]:
        return [b"".join(values)]


class Blobs(Layout):
    blank: Any = b""

    def read(self, parts: Parts, count: int) -> list[Any]:
        offsets = next(parts)
        return cut(next(parts), offsets)

    def write(self, values: Sequence[Any]) -> list[bytes]:
        if max(map(len, values), default=0) > MAX_VALUE_BYTES:
            raise OverflowError
        return [pack_offsets(values), b"".join(values)]


class Text(Blobs):
    """Joined by NUL and without offsets, unless a value holds a NUL."""

    blank: Any = ""

    def read(self, parts: Parts, count: int) -> list[Any]:
        offsets, data = next(parts), next(parts)
        if offsets:
            return list(map(_decoded, cut(data, offsets)))
        try:
            return data.decode().split("\0") if count else []
        except UnicodeDecodeError:
            return list(map(_decoded, data.split(b"\0")))

    def write(self, values: Sequence[Any]) -> list[bytes]:
        data = "\0".join(values).encode()
        if len(data) <= MAX_VALUE_BYTES and data.count(0) == len(values) - 1:
            return [b"", data]
        return super().write(list(map(str.encode, values)))


def _decoded(data: bytes) -> Any:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return Unreadable("the text is not valid UTF-8", hash(data))
