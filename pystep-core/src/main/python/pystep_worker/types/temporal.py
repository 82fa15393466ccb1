"""Dates, times, timestamps and durations."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from typing import Any

from pystep_worker.errors import Failure, StepError
from pystep_worker.frames import needs
from pystep_worker.types.base import Scalar
from pystep_worker.types.layout import Numbers
from pystep_worker.values import NanoDatetime, NanoTime, NanoTimedelta, with_nanoseconds

_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=timezone.utc)
_EPOCH_DAY = _EPOCH.toordinal()
_MICROSECOND = timedelta(microseconds=1)

# One grammar for every Python: what fromisoformat() accepts grew in 3.11.
_CLOCK = r"(?P<clock>\d\d:\d\d(?::\d\d)?)(?:\.(?P<fraction>\d{1,9}))?"
_ISO_TIME = re.compile(_CLOCK, re.A)
_ISO_DATETIME = re.compile(
    rf"(?P<day>\d{{4}}-\d\d-\d\d)(?:[T ]{_CLOCK}(?P<offset>Z|[+-]\d\d(?::?\d\d)?)?)?", re.A
)


def zone_named(name: str, encoding: str = "zoneinfo") -> tzinfo:
    if name[0] in "+-" or name == "Z":
        digits = name[1:].replace(":", "")
        offset = timedelta(hours=int(digits[:2] or 0), minutes=int(digits[2:4] or 0))
        return timezone(-offset if name[0] == "-" else offset)
    if encoding == "pytz":
        zone: tzinfo = needs("pytz").timezone(name)
        return zone
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError):
        if name == "UTC":
            return timezone.utc
        message = f"this Python does not know the time zone {name!r}: install the package tzdata"
        raise StepError(Failure("UnknownZone", message), invalid=True) from None


def _parsed(value: Any, grammar: re.Pattern[str]) -> Any:
    """ISO 8601 text as a time or a datetime; anything else as it is."""
    match = grammar.fullmatch(value) if type(value) is str else None
    if not match:
        return value
    found = match.groupdict()
    if found["fraction"] and len(found["clock"]) < len("00:00:00"):
        return value
    micros, nanos = divmod(int((found["fraction"] or "").ljust(9, "0")), 1000)
    try:
        clock = time.fromisoformat(found["clock"] or "00:00").replace(microsecond=micros)
        if "day" not in found:
            return with_nanoseconds(clock, nanos)
        zone = zone_named(found["offset"]) if found["offset"] else None
        day = date.fromisoformat(found["day"])
        return with_nanoseconds(datetime.combine(day, clock, zone), nanos)
    except ValueError:
        return value


class Date(Scalar):
    classes = frozenset({date})

    def __init__(self, name: str, size: int) -> None:
        super().__init__(name)
        self.layout = Numbers("i" if size == 4 else "q")
        self._per_day = 1 if size == 4 else 86_400_000

    def load(self, stored: int) -> date:
        return date.fromordinal(stored // self._per_day + _EPOCH_DAY)

    def store(self, value: Any) -> int:
        day = _parsed(value, _ISO_DATETIME)
        if not isinstance(day, date):
            self.refuse(value)
        nanos: int = getattr(day, "nanosecond", 0)
        if isinstance(day, datetime) and (day.tzinfo or day.time() != time() or nanos):
            self.refuse(value, "its time would be lost; use .date()")
        return (day.toordinal() - _EPOCH_DAY) * self._per_day


class _Ticks(Scalar):
    """A count of seconds, milliseconds, microseconds or nanoseconds."""

    def __init__(self, name: str, size: int, nanos: int) -> None:
        super().__init__(name)
        self.layout = Numbers("i" if size == 4 else "q")
        self._nanos = nanos

    def after(self, span: timedelta) -> Any:
        """The value that lies so long after this type's zero."""
        raise NotImplementedError

    def load(self, stored: int) -> Any:
        micros, nanos = divmod(stored * self._nanos, 1000)
        value = self.after(_MICROSECOND * micros)
        return with_nanoseconds(value, nanos) if nanos else value

    def ticks(self, value: Any, span: timedelta) -> int:
        nanos: int = span // _MICROSECOND * 1000 + getattr(value, "nanosecond", 0)
        ticks, rest = divmod(nanos, self._nanos)
        if rest:
            self.refuse(value, "a fraction of a second would be lost")
        if not -(2**63) <= ticks < 2**63:
            self.refuse(value, "it is out of range")
        return ticks


class Duration(_Ticks):
    classes = frozenset({timedelta, NanoTimedelta})

    def after(self, span: timedelta) -> timedelta:
        return span

    def store(self, value: Any) -> int:
        if not isinstance(value, timedelta):
            self.refuse(value)
        return self.ticks(value, value)


class Time(_Ticks):
    classes = frozenset({time, NanoTime})

    def after(self, span: timedelta) -> time:
        if span.days:
            raise ValueError("it lies outside one day")
        return (_EPOCH + span).time()

    def store(self, value: Any) -> int:
        clock = _parsed(value, _ISO_TIME)
        if not isinstance(clock, time):
            self.refuse(value)
        if clock.tzinfo:
            self.refuse(value, "its zone would be lost")
        return self.ticks(clock, datetime.combine(_EPOCH, clock) - _EPOCH)


class Timestamp(_Ticks):
    classes = frozenset({datetime, NanoDatetime})

    def after(self, span: timedelta) -> datetime:
        return _EPOCH + span

    def moment(self, value: Any) -> datetime:
        moment = _parsed(value, _ISO_DATETIME)
        if isinstance(moment, datetime):
            return moment
        if not isinstance(moment, date):
            self.refuse(value)
        return datetime.combine(moment, time())

    def store(self, value: Any) -> int:
        moment = value if type(value) is datetime else self.moment(value)
        if moment.tzinfo:
            self.refuse(value, "its zone would be lost; declare timestamptz")
        return self.ticks(moment, moment - _EPOCH)


class Instant(Timestamp):
    def __init__(
        self, name: str, nanos: int, zone: str | None, own_zone: str, encoding: str
    ) -> None:
        super().__init__(name, 8, nanos)
        in_utc = encoding == "naive-utc"
        self._encoding = encoding
        self._shown = timezone.utc if in_utc else zone_named(zone or own_zone, encoding)
        #: In which a naive result is read.
        self._zone = zone_named(zone or ("UTC" if in_utc else own_zone))
        self.exact = not encoding.startswith("naive")

    def after(self, span: timedelta) -> datetime:
        moment = (_UTC_EPOCH + span).astimezone(self._shown)
        if self._encoding == "offset":
            return moment.replace(tzinfo=timezone(moment.utcoffset() or timedelta()), fold=0)
        return moment if self.exact else moment.replace(tzinfo=None)

    def store(self, value: Any) -> int:
        moment = aware = self.moment(value)
        if moment.utcoffset() is None:
            aware = moment.replace(tzinfo=self._zone)
            # Only in a gap is the offset from before the change the smaller one.
            if aware.replace(fold=0) - _UTC_EPOCH > aware.replace(fold=1) - _UTC_EPOCH:
                self.refuse(value, f"clocks in {self._zone} skipped that time")
        return self.ticks(moment, aware - _UTC_EPOCH)

    def holds(self, values: Sequence[Any]) -> bool:
        return super().holds(values) and (
            not self.exact or all(v is None or v.tzinfo for v in values)
        )
