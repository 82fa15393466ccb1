"""Rows as a pandas frame."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any

from pystep_worker.frames import RowIndex, arrow, needs
from pystep_worker.frames.given import Given
from pystep_worker.frames.nans import marked
from pystep_worker.inputs import Batch, InputField
from pystep_worker.types import View
from pystep_worker.types.temporal import zone_named

pandas = needs("pandas")
numpy = needs("numpy")
pa = arrow.pa

_TEXT = pandas.Series([""]).dtype
# NumPy has no null for these, so their dtype depends on whether the frame has one.
_MASKED = ("boolean", "signed", "unsigned")


class PandasFrames:
    def __init__(self, fields: Mapping[str, InputField], view: View) -> None:
        self._fields = fields
        self._view = view
        self._masked = [f.name for f in fields.values() if f.seen.described["kind"] in _MASKED]

    def build(self, given: Given) -> Any:
        frame = self._rows(given)
        frame.index = RowIndex.of(given.first_label, given.count)
        return frame

    def _rows(self, given: Given) -> Any:
        batch, start, end = given.segments[0]
        if len(given.segments) > 1 or 2 * given.count > batch.count:
            return self._frame(given, {n for n in self._masked if given.arrow(n).null_count})
        # Small partitions are slices of one frame of their batch, which costs far less.
        counts = batch.cache.get("nulls") or batch.cache.setdefault(
            "nulls", [self._null_counts(batch)]
        )
        with_nulls = frozenset(name for name, seen in counts[0].items() if seen[end] > seen[start])
        if with_nulls not in batch.cache:
            if len(batch.cache) > 2 * len(self._fields) + 16:
                return self._frame(given, with_nulls)
            batch.cache[with_nulls] = self._frame(Given([(batch, 0, batch.count)]), with_nulls)
        return batch.cache[with_nulls]._slice(slice(start, end))

    def _null_counts(self, batch: Batch) -> dict[str, list[int]]:
        """For each field that has nulls, how many come before each row."""
        whole = Given([(batch, 0, batch.count)])
        arrays = {name: whole.arrow(name) for name in self._masked}
        return {
            name: [0, *array.is_null().to_numpy().cumsum().tolist()]
            for name, array in arrays.items()
            if array.null_count
        }

    def _frame(self, given: Given, with_nulls: Any) -> Any:
        index = pandas.RangeIndex(given.count)
        columns = {
            label: self._column(given, field, field.name in with_nulls)
            for label, field in self._fields.items()
        }
        # A Series keeps its dtype, where a bare array of objects would be converted.
        series = {k: pandas.Series(v, index, v.dtype, copy=False) for k, v in columns.items()}
        return pandas.DataFrame(series, index, copy=True)

    def _column(self, given: Given, field: InputField, has_nulls: bool) -> Any:
        kind = field.seen.described["kind"]
        if kind in _MASKED:
            array = given.arrow(field.name)
            blank = False if kind == "boolean" else 0
            values = array.fill_null(blank).to_numpy()
            values = values if values.dtype in (bool, numpy.uint64) else values.astype(numpy.int64)
            masked = pandas.arrays.BooleanArray if kind == "boolean" else pandas.arrays.IntegerArray
            return masked(values, array.is_null().to_numpy()) if has_nulls else values
        if kind == "float" or (kind == "decimal" and self._view.decimals_as_float):
            return marked(given.arrow(field.name).cast(pa.float64()), field.name)
        if kind == "numeric" and self._view.decimals_as_float:
            return numpy.array(given.values(field.name), float)
        if kind in ("date", "timestamp", "instant", "duration"):
            # Else some value is past pandas' range, and the column holds objects.
            with contextlib.suppress(pa.ArrowInvalid):
                return self._moments(given.arrow(field.name), kind)
        if kind == "string" and numpy.dtype(object) != _TEXT:
            return _TEXT.__from_arrow__(given.arrow(field.name))
        return numpy.fromiter(given.values(field.name), object, given.count)

    def _moments(self, array: Any, kind: str) -> Any:
        unit = "ns" if getattr(array.type, "unit", "") == "ns" else "us"
        if kind == "duration":
            return array.cast(pa.duration(unit)).to_numpy()
        values = array.cast(pa.timestamp(unit)).to_numpy()
        if kind != "instant" or self._view.datetimes == "naive-utc":
            return values
        zone = zone_named(array.type.tz, self._view.datetimes)
        aware = pandas.DatetimeIndex(values).tz_localize("UTC").tz_convert(zone)
        return (aware.tz_localize(None) if self._view.datetimes == "naive" else aware).array
