"""Text, bytes, UUIDs and JSON."""

from __future__ import annotations

import contextlib
import json
import math
from collections.abc import Sequence
from datetime import date, time, timedelta
from decimal import Decimal, InvalidOperation
from typing import Any
from uuid import UUID

from pystep_worker.errors import MAX_VALUE_BYTES, Misfit, show
from pystep_worker.types.base import Misfits, Scalar, convert_each
from pystep_worker.types.layout import Blobs, Blocks, Text
from pystep_worker.values import JsonText, Unreadable, why_unreadable

_TOO_LARGE = f"a value may have at most {MAX_VALUE_BYTES >> 20} MiB"


def as_text(value: Any) -> str:
    """A plain scalar as str() gives it, but with dates and times in ISO 8601."""
    nanos = getattr(value, "nanosecond", 0)
    if isinstance(value, (date, time)):
        if not nanos:
            return value.isoformat()
        text: str = value.isoformat(timespec="microseconds")  # type: ignore[call-arg]
        end = text.index(".") + 7
        return f"{text[:end]}{nanos:03}{text[end:]}"
    if isinstance(value, timedelta) and nanos:
        return f"{value}{'' if value.microseconds else '.000000'}{nanos:03}"
    # str() refuses very long integers.
    return str(Decimal(value) if type(value) is int and value.bit_length() > 2000 else value)


def as_json(value: Any) -> str:
    """A plain value as JSON. Numbers keep every digit; dates and times become text."""
    cls = type(value)
    if cls is list:
        return f"[{','.join(map(as_json, value))}]"
    if cls is dict:
        members = {_quoted(as_text(key)): as_json(each) for key, each in value.items()}
        if len(members) < len(value):
            raise Misfit(f"two keys of {show(value)} would be the same text in JSON")
        return f"{{{','.join(map(':'.join, members.items()))}}}"
    if cls is Unreadable:
        raise Misfit(why_unreadable(value))
    if value is None or cls is bool:
        return json.dumps(value)
    finite = math.isfinite(value) if cls is float else cls is not Decimal or value.is_finite()
    if cls is bytes or not finite:
        raise Misfit(f"JSON cannot hold {show(value)}")
    return as_text(value) if cls in (int, float, Decimal) else _quoted(as_text(value))


_quoted = json.JSONEncoder(ensure_ascii=False).encode


class String(Scalar):
    layout = Text()
    classes = frozenset({str})

    def __init__(self, name: str, length: int | None = None) -> None:
        super().__init__(name)
        self._length = length
        self.direct = length is None

    def write_directly(self, values: Sequence[Any]) -> list[bytes]:
        try:
            # Joining checks the classes too.
            return [b"", *self.layout.write(values)]
        except TypeError:
            return super().write_directly(values)

    def store(self, value: Any) -> str:
        if type(value) in (list, dict):
            self.refuse(value, "it is not a scalar; declare json")
        return self.checked(value if type(value) is str else as_text(value))

    def checked(self, text: str) -> str:
        if self._length is not None and len(text) > self._length:
            self.refuse(text, f"it has {len(text)} characters")
        try:
            size = len(text.encode())
        except UnicodeEncodeError:
            self.refuse(text, "it holds a lone surrogate")
        if size > MAX_VALUE_BYTES:
            self.refuse(text, _TOO_LARGE)
        return text


class Json(String):
    exact = False
    mutable = True
    classes = frozenset({bool, int, float, str, list, dict})

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.direct = False

    def load(self, stored: str) -> Any:
        return json.loads(stored)

    def store(self, value: Any) -> str:
        return self.checked(as_json(value))

    def encode(self, values: Sequence[Any], parts: list[bytes]) -> Misfits:
        misfits: Misfits = {}
        stored = convert_each(values, self.store, misfits, keep=JsonText)
        stored = [each.text if type(each) is JsonText else each for each in stored]
        parts += self._write(stored, None in stored)
        return misfits


class Numeric(String):
    """A decimal of any size and scale, stored as its digits."""

    exact = False

    def __init__(self, name: str, as_float: bool) -> None:
        super().__init__(name)
        self.direct = False
        self._class = float if as_float else Decimal
        self.classes = frozenset({self._class})

    def load(self, stored: str) -> Any:
        return self._class(stored)

    def store(self, value: Any) -> str:
        with contextlib.suppress(InvalidOperation):
            if type(value) in (int, float, Decimal, str):
                number = Decimal(repr(value) if type(value) is float else value)
                if number.is_finite() and abs(number.adjusted()) < 10**6:
                    return str(number)
        self.refuse(value, "it is no finite number")


class Binary(Scalar):
    classes = frozenset({bytes})

    def __init__(self, name: str, size: int | None) -> None:
        super().__init__(name)
        self.layout = Blobs() if size is None else Blocks(size)
        self.direct = size is None
        self._size = size

    def store(self, value: Any) -> bytes:
        if type(value) is not bytes or self._size not in (None, len(value)):
            self.refuse(value)
        if len(value) > MAX_VALUE_BYTES:
            self.refuse(value, _TOO_LARGE)
        return value


class Uuid(Scalar):
    layout = Blocks(16)
    classes = frozenset({UUID})

    def load(self, stored: bytes) -> UUID:
        return UUID(bytes=stored)

    def store(self, value: Any) -> bytes:
        if type(value) is not UUID:
            self.refuse(value, "it is not a uuid.UUID")
        return value.bytes
