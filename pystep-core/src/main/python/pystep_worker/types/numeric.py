"""Booleans and numbers."""

from __future__ import annotations

import decimal
import math
import re
import struct
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from pystep_worker.types.base import Scalar
from pystep_worker.types.layout import Bits, Blocks, Numbers

# Our own, since the script may change the thread's context.
_EXACT = decimal.Context(
    prec=decimal.MAX_PREC,
    rounding=decimal.ROUND_HALF_UP,
    Emax=decimal.MAX_EMAX,
    Emin=decimal.MIN_EMIN,
    traps=[],
)
_NUMBER = re.compile(
    r"\s*[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d{1,9})?|inf|infinity|nan)\s*", re.A | re.I
)


class _Number(Scalar):
    def number(self, value: Any) -> Decimal:
        """Any number or numeric text; a float counts as its shortest repr."""
        cls = type(value)
        if cls is float:
            return Decimal(repr(value))
        if cls in (Decimal, int, bool) or (cls is str and _NUMBER.fullmatch(value)):
            return Decimal(value)
        self.refuse(value, "it is not a number")


class Boolean(Scalar):
    layout = Bits()
    classes = frozenset({bool})
    direct = True

    def store(self, value: Any) -> bool:
        if type(value) is str and value.lower() in ("true", "false"):
            return value.lower() == "true"
        if type(value) in (bool, int, float) and value in (0, 1):
            return bool(value)
        self.refuse(value)


class Integer(_Number):
    classes = frozenset({int})
    direct = True

    def __init__(self, name: str, size: int, signed: bool) -> None:
        super().__init__(name)
        code = {1: "b", 2: "h", 4: "i", 8: "q"}[size]
        self.layout = Numbers(code if signed else code.upper())
        self._least = -(1 << 8 * size - 1) if signed else 0
        self._most = self._least + (1 << 8 * size) - 1

    def store(self, value: Any) -> int:
        number = value
        if type(value) is not int:
            number = self.number(value)
            if not number.is_finite() or number != number.to_integral_value(context=_EXACT):
                self.refuse(value, "it is not a whole number")
            if type(value) is float and abs(value) >= 2**53:
                self.refuse(value, "a float of 2**53 or more may have lost digits")
        if not self._least <= number <= self._most:
            self.refuse(value, f"the range is {self._least} to {self._most}")
        return int(number)


class Float(_Number):
    classes = frozenset({float})
    direct = True

    def __init__(self, name: str, size: int) -> None:
        super().__init__(name)
        self.layout = Numbers("d" if size == 8 else "f")
        self._form = struct.Struct("<d" if size == 8 else "<f")

    def store(self, value: Any) -> float:
        whole = type(value) is int
        number = value if whole or type(value) is float else self.number(value)
        try:
            nearest: float = self._form.unpack(self._form.pack(float(number)))[0]
        except (OverflowError, ValueError):
            self.refuse(value, "it is out of range")
        if type(number) is Decimal and math.isinf(nearest) and number.is_finite():
            self.refuse(value, "it is out of range")
        if whole and nearest != value:
            self.refuse(value, "it would lose digits")
        return nearest

    def holds(self, values: Sequence[Any]) -> bool:
        return super().holds(values) and (
            self._form.size == 8 or all(v is None or v != v or self.store(v) == v for v in values)
        )


class FixedPoint(_Number):
    def __init__(self, name: str, size: int, precision: int, scale: int, as_float: bool) -> None:
        super().__init__(name)
        self.layout = Blocks(size)
        self.classes = frozenset({float if as_float else Decimal})
        self.exact = not as_float
        self._size = size
        self._digits = precision - scale
        self._bound = 10**precision
        self._scale = scale

    def load(self, stored: bytes) -> Decimal | float:
        value = Decimal(int.from_bytes(stored, "little", signed=True)).scaleb(-self._scale, _EXACT)
        return value if self.exact else float(value)

    def store(self, value: Any) -> bytes:
        number = self.number(value)
        if not number.is_finite():
            self.refuse(value, "it is not finite")
        # The first test keeps 1e999999999 from being written out in full.
        if not number or number.adjusted() < self._digits:
            unscaled = int(number.scaleb(self._scale, _EXACT).to_integral_value(context=_EXACT))
            if abs(unscaled) < self._bound:
                return unscaled.to_bytes(self._size, "little", signed=True)
        self.refuse(value, f"there is room for {self._digits} digits before the point")

    def holds(self, values: Sequence[Any]) -> bool:
        return super().holds(values) and all(
            value is None or self.load(self.store(value)) == value for value in values
        )
