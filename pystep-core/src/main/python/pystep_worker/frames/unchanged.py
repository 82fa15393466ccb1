"""Gives back the originals of the values that a script returns as it got them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from pystep_worker.errors import Misfit
from pystep_worker.frames.blocks import Block
from pystep_worker.frames.columns import as_list, joined
from pystep_worker.frames.gathered import finished
from pystep_worker.frames.given import Given, arrow_of
from pystep_worker.inputs import Batch
from pystep_worker.records import Kept
from pystep_worker.values import Unreadable, plain, why_unreadable


def restored(
    columns: dict[str, Any], block: Block, given: Given, in_pandas: bool, by_row: bool
) -> dict[str, Any]:
    """With `by_row`, a value that is still its own row's becomes Kept."""
    fields = given.segments[0][0].fields
    exact = dict(columns)
    for name in columns if any(_delicate(each) for each, _, _ in given.segments) else ():
        if not any(name in _delicate(each) for each, _, _ in given.segments):
            continue
        if in_pandas and fields[name].seen.described["kind"] == "float":
            from pystep_worker.frames.nans import unmarked

            exact[name] = unmarked(columns[name])
        if not fields[name].exact or (by_row and type(joined([exact[name]])) is list):
            exact[name] = _with_originals(name, exact, block, given, by_row)
    return exact


def _delicate(batch: Batch) -> set[str]:
    """The fields that a script may see with a loss, so that only their originals are exact."""
    if "delicate" not in batch.cache:
        batch.cache["delicate"] = {
            name
            for name, field in batch.fields.items()
            if not field.exact
            or _has_nan(batch, name)
            or (Unreadable.any_made and Unreadable in map(type, batch.columns.get(name, ())))
        }
    names: set[str] = batch.cache["delicate"]
    return names


def _has_nan(batch: Batch, name: str) -> bool:
    if batch.fields[name].type.described["kind"] != "float" or (name, "arrow") not in batch.cache:
        return False
    from pystep_worker.frames.arrow import compute

    return bool(compute.any(compute.is_nan(arrow_of(batch, name))).as_py())


def _values(column: Any, given: Given, name: str) -> list[Any]:
    return as_list(finished(joined([column]), given.segments[0][0].fields[name]))


def _with_originals(
    name: str, columns: dict[str, Any], block: Block, given: Given, by_row: bool
) -> list[Any]:
    values, exact = _values(columns[name], given, name), given.exact(name)
    after, before = _looks(values), _looks(given.pristine(name))
    rows = _labelled_rows(block, given)
    if rows is None:
        rows = _rows_by_value(name, after, before, columns, given)
    restored = list(values)
    for at, row in enumerate(rows):
        if 0 <= row < given.count and after[at] == before[row]:
            restored[at] = Kept if by_row and row == at else exact[row]
    return restored


def _labelled_rows(block: Block, given: Given) -> Sequence[int] | None:
    """Labels from 0 on tell nothing, since rows also have those after `reset_index`."""
    if block.index is None or block.index.dtype.kind != "i":
        return None
    rows: list[int] = (block.index - given.first_label).tolist()
    return None if rows == list(range(block.count)) else rows


def _rows_by_value(
    name: str, after: list[str], before: list[str], columns: dict[str, Any], given: Given
) -> Sequence[int]:
    """For each value a row that had it, or -1."""
    in_place = range(given.count) if len(after) == given.count else ()
    if Counter(after) - Counter(before):
        # The script has computed values, and one that equals another row's is a coincidence.
        return in_place
    originals = _looks(given.exact(name))
    rows = {look: row for row, look in enumerate(before)}
    unclear = {look for look, was in zip(before, originals) if was != originals[rows[look]]}
    if after == before and not unclear:
        return in_place
    others = [each for each in columns if each != name and each in given.segments[0][0].fields]
    pairs = [(_looks(_values(columns[n], given, n)), _looks(given.pristine(n))) for n in others]
    if any(new == old and len(set(old)) == len(old) for new, old in pairs):
        return in_place
    if unclear.isdisjoint(after):
        return [rows[look] for look in after]
    # Rows look alike in this field and differ in their originals, so the others must tell.
    if after == before and all(new == old or sorted(new) != sorted(old) for new, old in pairs):
        return in_place
    for new, old in pairs:
        places = {look: row for row, look in enumerate(old)}
        found = [places.get(look, -1) for look in new]
        if len(places) == len(old) and after == [row >= 0 and before[row] for row in found]:
            return found
    raise Misfit(
        f"values of {name!r} that differ look the same to the script, and their rows cannot be"
        " told: keep pandas' index, or do without `cast`, `decimals: float` or naive `datetimes`"
    )


def _looks(values: list[Any]) -> list[str]:
    return list(map(_look, values))


def _look(value: Any) -> str:
    """Equal for two values that a script cannot tell apart, in any structure."""
    if type(value) is Unreadable:
        return f"{why_unreadable(value)} {value._position}"
    if type(value) in (list, dict):
        items = value.items() if type(value) is dict else enumerate(value)
        return str([(_look(key), _look(each)) for key, each in items])
    if hasattr(value, "isoformat"):
        return f"{plain(value).isoformat()} {getattr(value, 'nanosecond', 0)}"
    return repr(value)


def is_unchanged(column: Any, given: Given, name: str) -> bool:
    """Whether an Arrow array is the input's own, which then need not cross over again."""
    fields = given.segments[0][0].fields
    if type(column) is list or name not in fields or not fields[name].exact:
        return False
    from pystep_worker.frames.arrow import cast_exactly, compute, pa

    original = given.arrow(name)
    column = pa.chunked_array(getattr(column, "chunks", [column]), column.type)
    column = cast_exactly(column, original.type)
    if column is None or not column.equals(original):
        return False
    # Arrow takes -0.0 for 0.0.
    is_float = pa.types.is_floating(column.type)
    return not is_float or bool(compute.atan2(column, -1.0).equals(compute.atan2(original, -1.0)))
