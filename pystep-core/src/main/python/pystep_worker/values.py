"""The plain values that the type table works on, and how any Python object becomes one."""

from __future__ import annotations

import copyreg
import enum
import io
import json
import numbers
import os
import sys
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Iterator, Mapping, MappingView, Set
from datetime import date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from types import ModuleType
from typing import Any, NoReturn
from uuid import UUID

from pystep_worker.errors import MAX_DEPTH, Misfit, show

NoneType = type(None)


class _Nanoseconds:
    """Carries the digits that Python's time classes lack. Values derived from one have none."""

    nanosecond = 0

    def __repr__(self) -> str:
        return f"datetime.{super().__repr__()}"

    def __reduce_ex__(self, protocol: Any) -> Any:
        reduced: Any = super().__reduce_ex__(protocol)
        return with_nanoseconds, (type(self).__bases__[1](*reduced[1]), self.nanosecond)


# Named as their bases, which is all that a script should see of them.
NanoDatetime, NanoTime, NanoTimedelta = (
    type(base.__name__, (_Nanoseconds, base), {"__module__": "datetime"})
    for base in (datetime, time, timedelta)
)


def with_nanoseconds(value: datetime | time | timedelta, nanosecond: int) -> Any:
    """The value as an instance of the standard class, or of ours if it has nanoseconds."""
    result: Any
    if isinstance(value, timedelta):
        parts = value.days, value.seconds, value.microseconds
        result = (NanoTimedelta if nanosecond else timedelta)(*parts)
    else:
        clock = value.hour, value.minute, value.second, value.microsecond, value.tzinfo
        if isinstance(value, datetime):
            day = value.year, value.month, value.day
            result = (NanoDatetime if nanosecond else datetime)(*day, *clock, fold=value.fold)
        else:
            result = (NanoTime if nanosecond else time)(*clock, fold=value.fold)
    if nanosecond:
        result.nanosecond = nanosecond
    return result


class UnreadableValue(Exception):
    """The script used a value that could not be handed to it."""


class Unreadable:
    """Stands in for a value that Python cannot hold. It can be passed on, but not looked at."""

    __slots__ = ("_position", "_reason")

    #: Most runs never make one, and then need not search their columns for any.
    any_made = False

    def __init__(self, reason: str, position: int) -> None:
        Unreadable.any_made = True
        self._reason = reason
        self._position = position

    def _refuse(self, *_: object) -> NoReturn:
        raise UnreadableValue(self._reason)

    def __deepcopy__(self, _: object = None) -> Unreadable:
        return self

    def __reduce_ex__(self, _: object) -> Any:
        return Unreadable, (self._reason, self._position)

    __getattr__ = _refuse
    # isinstance() asks for this, and must not answer "no" about a date that is merely too large.
    __class__ = property(_refuse)


for _name in "repr str format bytes bool hash eq ne lt le gt ge len iter contains getitem".split():
    setattr(Unreadable, f"__{_name}__", Unreadable._refuse)
for _name in "int float index neg abs round add radd sub rsub mul rmul truediv rtruediv".split():
    setattr(Unreadable, f"__{_name}__", Unreadable._refuse)


def why_unreadable(value: Unreadable) -> str:
    return value._reason


SCALARS = frozenset(
    {NoneType, bool, int, float, str, bytes, Decimal, UUID, Unreadable}
    | {date, time, datetime, timedelta, NanoDatetime, NanoTime, NanoTimedelta}
)


def same(a: Any, b: Any) -> bool:
    """Whether two plain values cannot be told apart: 1 is not 1.0, and NaN is NaN."""
    cls = type(a)
    if cls is not type(b):
        return False
    if cls is list:
        return len(a) == len(b) and all(map(same, a, b))
    if cls is dict:
        return len(a) == len(b) and all(map(same, a, b)) and all(map(same, a.values(), b.values()))
    if cls is Unreadable:
        return bool(a._reason == b._reason and a._position == b._position)
    if cls is float:
        return bool(a.hex() == b.hex())
    return bool(a == b) and all(getattr(a, n, 0) == getattr(b, n, 0) for n in _HIDDEN_FROM_EQUALS)


_HIDDEN_FROM_EQUALS = ("nanosecond", "fold")


def weight(value: Any, depth: int = 0) -> int:
    """Roughly the bytes that a value takes, judged of a long list by a sample."""
    cls = type(value)
    if cls is str or cls is bytes:
        return len(value)
    if cls not in (dict, list, tuple) or depth > 3:
        return 16
    items = list(value.values()) if cls is dict else value
    stride = 1 + len(items) // 32
    return 16 + stride * sum(weight(each, depth + 1) for each in items[::stride])


class JsonText:
    """An input's JSON value on its way out, whose digits and `null` parsing would lose."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text


def plain(value: Any, depth: int = 0) -> Any:
    """A private copy of a value, made only of SCALARS, lists and dicts."""
    cls = type(value)
    if cls in SCALARS:
        return value
    if depth >= MAX_DEPTH:
        raise Misfit(f"the value is nested more than {MAX_DEPTH} deep, or contains itself")
    depth += 1
    if cls is list or cls is tuple:
        return [each if type(each) in SCALARS else plain(each, depth) for each in value]
    if cls is dict:
        return {
            k if type(k) is str else _key(k): v if type(v) in SCALARS else plain(v, depth)
            for k, v in value.items()
        }
    return plain(_simpler(value), depth - 1 if isinstance(value, _COLLECTIONS) else depth)


_COLLECTIONS = (list, tuple, range, deque, MappingView, Mapping, Set)


def _key(key: Any) -> Any:
    result = plain(key)
    if type(result) not in SCALARS:
        raise Misfit(f"the key {show(key)} is not a scalar")
    return result


def _simpler(value: Any) -> Any:
    """One step from an object towards a plain value."""
    library = type(value).__module__.partition(".")[0]
    if type(value) is JsonText:
        return json.loads(value.text)
    if library == "numpy":
        return _from_numpy(value)
    if library == "pandas":
        return _from_pandas(value)
    if hasattr(value, "savefig") and "matplotlib" in sys.modules:
        return _svg(value)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, (datetime, time, timedelta)):
        return with_nanoseconds(value, getattr(value, "nanosecond", 0))
    for base, convert in _SUBCLASSES:
        if isinstance(value, base):
            return convert(value)
    if isinstance(value, (Awaitable, AsyncIterator)):
        raise Misfit(f"a {type(value).__name__} is not a value yet: await it in an `async def`")
    if isinstance(value, Iterator):
        raise Misfit(f"a {type(value).__name__} is not a value yet: wrap it in list()")
    if isinstance(value, ModuleType) or (callable(value) and hasattr(value, "__qualname__")):
        raise Misfit(f"{show(value)} is code, not a value")
    return str(value) if _is_its_text(value) else _pickled_state(value)


def _is_its_text(value: Any) -> bool:
    """Whether an object is made of its own text again, as an IP address or a version is."""
    cls: Any = type(value)
    is_value = cls.__str__ is not object.__str__ and cls.__eq__ is not object.__eq__
    if not is_value or cls.__hash__ is None or hasattr(value, "__dataclass_fields__"):
        return False
    try:
        return bool(cls(str(value)) == value)
    except Exception:
        return False


def _sorted(members: Set[Any]) -> list[Any]:
    try:
        return sorted(members)
    except TypeError:
        return sorted(members, key=repr)


_SUBCLASSES: list[tuple[Any, Any]] = [
    (str, str.__str__),
    (int, int.__int__),
    (float, float.__float__),
    (Decimal, Decimal),
    ((bytes, bytearray, memoryview), bytes),
    (date, lambda day: date(day.year, day.month, day.day)),
    (Mapping, dict),
    ((list, tuple, range, deque, MappingView), list),
    (Set, _sorted),
    (os.PathLike, os.fspath),
    ((numbers.Number, tzinfo), str),
]


def _from_numpy(value: Any) -> Any:
    if isinstance(value, sys.modules["numpy"].dtype):
        return str(value)
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    if kind is None:
        return _pickled_state(value)
    if kind in "mM" and value.ndim:
        return list(value)
    if kind in "mM" and value.dtype.str.endswith("[ns]") and value == value:
        # NumPy would hand nanoseconds over as a bare integer.
        micros, nanos = divmod(int(value.astype("int64")), 1000)
        span = timedelta(microseconds=micros)
        return with_nanoseconds(datetime(1970, 1, 1) + span if kind == "M" else span, nanos)
    result = value.tolist()
    if type(result) is type(value) or (kind in "mM" and type(result) is int):
        raise Misfit(f"Python has no exact equivalent of {show(value)}")
    return result


def _from_pandas(value: Any) -> Any:
    pandas = sys.modules["pandas"]
    if value is pandas.NA or value is pandas.NaT:
        return None
    if isinstance(value, pandas.Timestamp):
        return with_nanoseconds(value, value.nanosecond)
    if isinstance(value, pandas.Timedelta):
        return with_nanoseconds(value, value.nanoseconds)
    if isinstance(value, (pandas.Interval, pandas.Period, pandas.api.extensions.ExtensionDtype)):
        return str(value)
    raise Misfit(f"a pandas {type(value).__name__} is not one value: convert it first")


def _svg(figure: Any) -> str:
    text = io.StringIO()
    # Without these, the same figure would differ each time by its date and its ids.
    with sys.modules["matplotlib"].rc_context({"svg.hashsalt": "pystep"}):
        figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()


def _pickled_state(value: Any) -> Any:
    if hasattr(value, "__dataclass_fields__"):
        fields = sys.modules["dataclasses"].fields(value)
        return {field.name: getattr(value, field.name) for field in fields}
    try:
        reduced: Any = (*value.__reduce_ex__(2), None)
    except Exception as error:
        raise Misfit(f"{show(value)} has no state that could be stored: {error}") from None
    make, arguments, state = reduced[:3]
    if isinstance(state, tuple) and len(state) == 2 and hasattr(value, "__slots__"):
        return {**(state[0] or {}), **state[1]}
    if make is copyreg.__newobj__:  # type: ignore[attr-defined]
        arguments = arguments[1:]
    if not arguments:
        return {} if state is None else state
    if state is None:
        return arguments[0] if len(arguments) == 1 else arguments
    return [*arguments, state]
