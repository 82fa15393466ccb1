"""Gives back the originals of the values that a script returns as it got them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from pystep_worker.errors import Misfit
from pystep_worker.frames import MARKS
from pystep_worker.frames.blocks import Block
from pystep_worker.frames.columns import as_list, joined
from pystep_worker.frames.gathered import finished
from pystep_worker.frames.given import Given
from pystep_worker.inputs import Batch
from pystep_worker.records import Kept
from pystep_worker.values import Unreadable, plain, why_unreadable


def restored(columns: dict[str, Any], block: Block, given: Given, by_row: bool) -> dict[str, Any]:
    """With `by_row`, a value that is still its own row's becomes Kept."""
    exact = dict(columns)
    for name in MARKS.keys() & columns.keys() if MARKS else ():
        from pystep_worker.frames.nans import unmarked

        exact[name] = unmarked(columns[name], name)
    for name in {name for batch, _, _ in given.segments for name in _delicate(batch)}:
        if name in columns:
            exact[name] = _with_originals(
                name, {**columns, name: exact[name]}, block, given, by_row
            )
    return exact


def _delicate(batch: Batch) -> set[str]:
    """The fields that a script may see with a loss, so that only their originals are exact."""
    if "delicate" not in batch.cache:
        batch.cache["delicate"] = {
            name
            for name, field in batch.fields.items()
            if not field.exact
            or (Unreadable.any_made and Unreadable in map(type, batch.columns.get(name, ())))
        }
    names: set[str] = batch.cache["delicate"]
    return names


def _values(column: Any, given: Given, name: str) -> list[Any]:
    return as_list(finished(joined([column]), given.segments[0][0].fields[name]))


def _with_originals(
    name: str, columns: dict[str, Any], block: Block, given: Given, by_row: bool
) -> list[Any]:
    values, exact = _values(columns[name], given, name), given.exact(name)
    after, before = _looks(values), _looks(given.pristine(name))
    rows = _likely_rows(block, given)
    # If the script has computed values, one that equals another row's is a coincidence.
    if not Counter(after) - Counter(before):
        rows = _rows_by_value(name, after, before, rows, columns, given)
    restored = list(values)
    for at, row in enumerate(rows):
        if 0 <= row < given.count and after[at] == before[row]:
            restored[at] = Kept if by_row and row == at else exact[row]
    return restored


def _likely_rows(block: Block, given: Given) -> Sequence[int]:
    """By pandas' index, else by position. After `reset_index`, or a sort, both are wrong."""
    rows = range(block.count)
    if block.index is not None and block.index.dtype.kind == "i":
        labelled: list[int] = (block.index - given.first_label).tolist()
        if labelled != list(rows):
            return labelled
    return rows if block.count == given.count else ()


def _rows_by_value(
    name: str,
    after: list[str],
    before: list[str],
    likely: Sequence[int],
    columns: dict[str, Any],
    given: Given,
) -> Sequence[int]:
    """For each value a row that had it."""

    def at(rows: Sequence[int], values: list[str]) -> list[str | None]:
        return [values[row] if 0 <= row < given.count else None for row in rows]

    originals = _looks(given.exact(name))
    rows = {look: row for row, look in enumerate(before)}
    unclear = {look for look, was in zip(before, originals) if was != originals[rows[look]]}
    stayed = at(likely, before) == after
    if stayed and not unclear:
        return likely
    others = [each for each in columns if each != name and each in given.segments[0][0].fields]
    pairs = [(_looks(_values(columns[n], given, n)), _looks(given.pristine(n))) for n in others]
    if any(new == at(likely, old) and len(set(old)) == len(old) for new, old in pairs):
        return likely
    if unclear.isdisjoint(after):
        return [rows[look] for look in after]
    # Rows look alike in this field and differ in their originals, so the others must tell.
    for new, old in pairs:
        places = {look: row for row, look in enumerate(old)}
        found = [places.get(look, -1) for look in new]
        if len(places) == len(old) and at(found, before) == after:
            return found
    moved = [new != at(likely, old) and not Counter(new) - Counter(old) for new, old in pairs]
    if stayed and not any(moved):
        return likely
    raise Misfit(
        f"values of {name!r} that differ look the same to the script, and their rows cannot be"
        " told: keep a unique field, or do without `cast`, `decimals: float` or naive `datetimes`"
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
