"""Tells which values of a result's column are still those that the script was given."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pystep_worker.frames.columns import as_list, is_missing, joined
from pystep_worker.frames.gathered import finished
from pystep_worker.frames.given import Given, arrow_of
from pystep_worker.inputs import Batch
from pystep_worker.values import Unreadable, same


def is_delicate(batch: Batch, name: str, in_pandas: bool) -> bool:
    """Whether the structure shows the field with a loss, so that only its original is exact."""
    if (name, "delicate") not in batch.cache:
        field = batch.fields[name]
        delicate = not field.exact
        if in_pandas and field.type.described["kind"] == "float":
            from pystep_worker.frames.arrow import compute

            delicate = delicate or bool(compute.any(compute.is_nan(arrow_of(batch, name))).as_py())
        batch.cache[name, "delicate"] = delicate
    return bool(batch.cache[name, "delicate"])


def unchanged(column: Any, given: Given, name: str, in_pandas: bool) -> bool | list[bool]:
    """All, none that matter, or a flag for each value. The column has the given rows' length."""
    column = joined([column])
    batch = given.segments[0][0]
    delicate = any(is_delicate(each, name, in_pandas) for each, _, _ in given.segments)
    if type(column) is list:
        if not (delicate or Unreadable.any_made):
            return False
        flags = list(map(same, column, given.pristine(name)))
        return all(flags) or (any(flags) and flags)
    from pystep_worker.frames.arrow import cast_exactly, compute, is_readable, pa

    if not is_readable(batch.fields[name].seen.described):
        return False
    original = given.arrow(name)
    if in_pandas and pa.types.is_floating(original.type):
        original = compute.if_else(compute.is_nan(original), None, original)
    elif in_pandas and pa.types.is_timestamp(column.type) and column.type.tz is None:
        naive_utc = batch.fields[name].view.datetimes == "naive-utc"
        if getattr(original.type, "tz", None):
            original = (
                original.cast(pa.timestamp(original.type.unit))
                if naive_utc
                else compute.local_timestamp(original)
            )
    column = cast_exactly(
        pa.chunked_array(getattr(column, "chunks", [column]), column.type), original.type
    )
    if column is None:
        return False
    if column.equals(original) and not _differs_in_sign(column, original):
        return True
    if not delicate or original.type.num_fields:
        return False
    both_null = compute.and_(column.is_null(), original.is_null())
    flags = as_list(compute.or_(both_null, compute.equal(column, original).fill_null(False)))
    return any(flags) and flags


def _differs_in_sign(column: Any, original: Any) -> bool:
    """Arrow takes -0.0 for 0.0."""
    from pystep_worker.frames.arrow import compute, pa

    if not pa.types.is_floating(column.type):
        return False
    return not compute.atan2(column, -1.0).equals(compute.atan2(original, -1.0))


def is_reordered(columns: dict[str, Any], given: Given) -> bool:
    """Whether some field has its values in another order, and none proves that the rows stayed."""
    permuted = False
    fields = given.segments[0][0].fields
    for name in (name for name in columns if name in fields and fields[name].exact):
        after = list(map(_comparable, as_list(finished(joined([columns[name]]), fields[name]))))
        before = list(map(_comparable, given.values(name)))
        if after == before and len(set(before)) == len(before):
            return False
        permuted = permuted or (after != before and sorted(after) == sorted(before))
    return permuted


def _comparable(value: Any) -> str:
    return "None" if type(value) is Unreadable or value != value else repr(value)


def source_rows(index: Any, columns: dict[str, Any], count: int, given: Given) -> Sequence[int]:
    """For each of so many results the given row that it seems to be; none if that is unknown."""
    if index is not None and index.dtype.kind == "i":
        rows: list[int] = (index - given.first_label).tolist()
        if rows != list(range(count)):
            return rows
    # Numbered from 0, or not at all, as rows also are after a sort or a filter.
    return range(count) if count == given.count and not is_reordered(columns, given) else ()


def restored(column: Any, rows: Sequence[int], given: Given, name: str, in_pandas: bool) -> Any:
    """The column with the exact original of each value that its row still has."""
    values = list(as_list(finished(joined([column]), given.segments[0][0].fields[name])))
    before, exact = given.pristine(name), given.exact(name)
    for at, row in enumerate(rows):
        if 0 <= row < given.count:
            seen = None if in_pandas and is_missing(before[row]) else before[row]
            values[at] = exact[row] if same(values[at], seen) else values[at]
    return values
