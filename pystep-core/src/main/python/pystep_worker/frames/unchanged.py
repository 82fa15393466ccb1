"""Gives back the originals of the values that a script returns as it got them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from pystep_worker.errors import Misfit
from pystep_worker.frames import MARKS, needs
from pystep_worker.frames.blocks import Block
from pystep_worker.frames.columns import as_list, finished, joined
from pystep_worker.frames.given import Given
from pystep_worker.frames.lineage import labelled_rows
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
    labelled = labelled_rows(block.index, given)
    if labelled and labelled != list(rows):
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


def is_unchanged(column: Any, given: Given, name: str, rows: Rows) -> bool:
    """Whether a list or an Arrow array has just the values that these rows have in the field."""
    field = given.segments[0][0].fields.get(name)
    if field is None or field.is_cast:
        return False
    if type(column) is not list:
        return field.exact and _is_same_array(column, given, name, rows)
    if ("originals", name) not in given.cache:
        given.cache["originals", name] = (given.pristine if field.exact else given.exact)(name)
    originals = map(given.cache["originals", name].__getitem__, rows.numbers)
    return all(map(_is_same_value, column, originals))


def _is_same_value(value: Any, original: Any) -> bool:
    # NaNs look alike, though their bits may differ.
    is_nan = type(value) is float and value != value
    return value is original or (not is_nan and _look(value) == _look(original))


def _is_same_array(column: Any, given: Given, name: str, rows: Rows) -> bool:
    from pystep_worker.frames.arrow import cast_exactly, pa

    original = rows.of(given, name)
    column = pa.chunked_array(getattr(column, "chunks", [column]), column.type)
    column = cast_exactly(column, original.type)
    if column is None:
        return False
    if not pa.types.is_floating(column.type):
        return bool(column.equals(original))
    # Arrow takes -0.0 for 0.0, and a NaN for no other, so their bits are compared.
    bits = pa.binary(column.type.bit_width // 8)
    ours, theirs = (
        pa.chunked_array([c.view(bits) for c in each.chunks], bits) for each in (column, original)
    )
    return bool(ours.equals(theirs))


class Rows:
    """Some of the given rows, in any order."""

    def __init__(self, numbers: Sequence[int]) -> None:
        self.numbers = numbers
        run = range(numbers[0], numbers[0] + len(numbers)) if numbers else range(0)
        self._run = run if numbers == run or numbers == list(run) else None
        self._indexes: Any = None

    def of(self, given: Given, name: str) -> Any:
        """Their values in a field, as a chunked Arrow array."""
        if self._run is not None:
            return given.arrow(name)[self._run.start : self._run.stop]
        if self._indexes is None:
            self._indexes = needs("pyarrow").array(self.numbers, "int64")
        if ("combined", name) not in given.cache:
            # Arrow would join the chunks again for each `take`.
            table = needs("pyarrow").table({name: given.arrow(name)})
            given.cache["combined", name] = table.combine_chunks()[name]
        return given.cache["combined", name].take(self._indexes)
