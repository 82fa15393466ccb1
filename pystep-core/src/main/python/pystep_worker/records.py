"""Matches rows that a script returns to the step's output fields."""

from __future__ import annotations

import contextlib
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

from pystep_worker.errors import MAX_FIELDS, Failure, Misfit, RowMisfits, StepError, nearest, show
from pystep_worker.frames.columns import joined
from pystep_worker.inputs import Batch
from pystep_worker.structures import Structure
from pystep_worker.values import plain

PRINTED_ARE_ROWS = ". Printed lines are results too: print anything else to sys.stderr"


def label_text(label: Any) -> str:
    """A label as a field's name. Several levels, as after agg(["min", "max"]), are joined."""
    return (
        "_".join(str(part) for part in label if part != "") if type(label) is tuple else str(label)
    )


def check_positions(labels: Iterable[Any], fields: Sequence[str]) -> None:
    """Refuses to match by position where a label would go to a field other than its own."""
    for label, field in zip(map(label_text, labels), fields):
        if label != field and label in fields:
            raise Misfit(
                f"matching by position would put the result's {label!r} into the field {field!r}:"
                f" label the result with the fields {show(list(fields))}, or use that order"
            )


class Kept:
    """As a value in a column of results: the input row's own value."""


class Table:
    """Results by column. Output fields that are not here keep their input values."""

    #: Whether each row that did not fail has one result.
    aligned = False
    #: The row after the last of each call, unless each row is a call.
    ends: Sequence[int] = ()
    #: The results themselves, if they differ in their keys and no fields are declared.
    records: Sequence[dict[str, Any]] = ()
    #: The columns that are sent, though each value is that of an input row.
    unchanged: Collection[str] = ()

    def __init__(
        self, rows: Sequence[int], columns: dict[str, Any], partial: Collection[str] = ()
    ) -> None:
        #: For each result, its row in the batch.
        self.rows = rows
        #: Each field's list or Arrow array; None once its values are known to be the input's own.
        self.columns = columns
        #: The columns that may hold Kept.
        self.partial = partial

    @classmethod
    def empty(cls) -> Table:
        return cls([], {})

    def like(self, rows: Sequence[int], columns: dict[str, Any]) -> Table:
        table = Table(rows, columns, self.partial)
        table.aligned, table.ends, table.unchanged = self.aligned, self.ends, self.unchanged
        return table

    def call_of(self, row: int, first: int) -> range:
        """The rows of this one's call, none of which is before the first."""
        if not self.ends:
            return range(row, row + 1)
        at = min(bisect_right(self.ends, row), len(self.ends) - 1)
        return range(max(self.ends[at - 1] if at else first, first), self.ends[at])

    def is_divisible(self) -> bool:
        return not self.ends and len(self.rows) > 1 and self.rows[0] < self.rows[-1]

    def without(self, spans: Sequence[tuple[int, int]]) -> Table:
        """Without the results of the rows from and up to each pair. The pairs are in order."""
        bounds = [0, *(bisect_left(self.rows, row) for span in spans for row in span), None]
        kept = list(map(slice, bounds[::2], bounds[1::2]))

        def cut(column: Any) -> Any:
            return None if column is None else joined([column[each] for each in kept])

        records = cut(list(self.records))
        # The keys of a failed row alone must not become fields.
        names = dict.fromkeys(chain.from_iterable(records)) if self.records else self.columns
        columns = {name: cut(self.columns[name]) for name in names if name in self.columns}
        table = self.like(cut(list(self.rows)), columns)
        table.records = records
        return table

    def mark_kept(self, batch: Batch) -> Table:
        """Tells apart the values that the script left alone."""
        for name in batch.columns:
            values = self.columns.get(name)
            flags = values is not None and batch.unchanged(name, values, self.rows)
            if flags is True:
                self.columns[name] = None
            elif flags and values:
                self.columns[name] = [Kept if flag else each for flag, each in zip(flags, values)]
                self.partial = {*self.partial, name}
        return self


class Records:
    def __init__(
        self,
        step: dict[str, Any],
        hidden: Sequence[str],
        structure: Structure,
    ) -> None:
        """`hidden` are fields that belong to every result, though no result shows them."""
        self._structure = structure
        self._inputs = [field["name"] for field in step["input"]]
        self._dropped = frozenset(step["drop"])
        self._positional = step["positional"]
        self._printed = step["printed"]
        self._adds = step["declared"] == "adds"
        self._declared: list[str] | None = step["names"] if step["declared"] else None
        named = frozenset(self._declared or ())
        apart = self._dropped | frozenset(hidden)
        self._wanted = [name for name in self._declared or () if name not in apart]
        # With `adds`, a result has all of these or none.
        self._others = [
            name
            for name in (self._inputs if self._adds else ())
            if name not in apart and name not in named
        ]
        self._known = named | self._dropped | frozenset(self._inputs if self._adds else ())
        self._undeclared = not self._known.issuperset(hidden)

    @staticmethod
    def labelled(result: Any) -> Any:
        """A named tuple or a dataclass as a dict; anything else as it is."""
        if isinstance(result, tuple) and hasattr(result, "_fields"):
            return dict(zip(result._fields, result))
        return plain(result) if hasattr(type(result), "__dataclass_fields__") else result

    def table_of_columns(self, columns: dict[str, list[Any]], rows: Sequence[int]) -> Table:
        """For results that all have the same keys. Raises Misfit if those are wrong."""
        columns = self._by_position(columns)
        self._check(columns, rows)
        for name in self._wanted:
            if name not in columns:
                columns[name] = [None] * len(rows)
        return Table(rows, self._without_dropped(columns))

    def table(self, results: list[Any], rows: Sequence[int], misfits: RowMisfits) -> Table:
        columns = self._uniform(results)
        if columns is not None:
            # Else the way row by row finds the ones at fault.
            with contextlib.suppress(Misfit):
                return self.table_of_columns(columns, rows)
        records = []
        for result, row in zip(results, rows):
            try:
                record = result if type(result) is dict else self._as_dict(result)
                record = self._by_position(record)
                self._check(record, (row,))
                records.append(record)
            except Misfit as misfit:
                misfits.setdefault(row, (None, str(misfit)))
                records.append({})
        names = dict.fromkeys(chain(chain.from_iterable(records), self._wanted))
        if len(names) > MAX_FIELDS:
            message = f"the results have more than {MAX_FIELDS:,} different keys"
            raise StepError(Failure("BadResult", message), invalid=False)
        absent = dict.fromkeys(self._others, Kept)
        columns = {name: [each.get(name, absent.get(name)) for each in records] for name in names}
        table = Table(rows, self._without_dropped(columns), absent)
        table.records = records if self._declared is None else ()
        return table

    def _by_position(self, record: dict[Any, Any]) -> dict[str, Any]:
        """With `positional`, a record whose keys are not all fields gets the fields' names."""
        if not self._positional or self._known.issuperset(record):
            return record
        fields = self._fields_for(len(record))
        check_positions(record, fields)
        return dict(zip(fields, record.values()))

    def _uniform(self, results: list[Any]) -> dict[str, list[Any]] | None:
        """The columns, in the usual case that all results are dicts with the same keys."""
        if set(map(type, results)) != {dict} or len(set(map(len, results))) != 1:
            return None
        if self._positional and len(set(map(tuple, results))) != 1:
            return None
        try:
            return {key: list(map(itemgetter(key), results)) for key in results[0]}
        except KeyError:
            return None

    def _without_dropped(self, columns: dict[str, list[Any]]) -> dict[str, list[Any]]:
        for name in self._dropped:
            columns.pop(name, None)
        return columns

    def _as_dict(self, result: Any) -> dict[str, Any]:
        if result is None:
            raise Misfit("process gave None in place of a row: is a `return row` missing?")
        record = plain(self.labelled(result))
        if type(record) is dict:
            return record
        if type(record) is not list or isinstance(result, (set, frozenset)):
            raise Misfit(
                f"process gave {show(result)} in place of a row (a dict)."
                " For one value a row, use `mode: cell`"
            )
        if self._declared is None and record and all(type(each) is dict for each in record):
            raise Misfit("process gave a list of rows in place of one row: use `mode: rows`")
        return dict(zip(self._fields_for(len(record)), record))

    def _fields_for(self, width: int) -> list[str]:
        """The fields that so many values fill, in order."""
        whole = list(dict.fromkeys(chain(self._inputs, self._declared or ())))
        orders = [self._declared or [], whole] if self._adds else [self._declared or whole]
        for names in orders:
            if len(names) == width:
                return names
        raise Misfit(
            f"the result has {width} values for the fields {show(orders[0])}"
            + (PRINTED_ARE_ROWS if self._printed else "")
        )

    def _check(self, record: dict[Any, Any], rows: Sequence[int]) -> None:
        """Checks the keys that the results of these rows have."""
        if self._declared is None:
            for key in record:
                if type(key) is not str:
                    raise Misfit(f"the result's key {show(key)} is not text")
        elif self._undeclared or not self._known.issuperset(record):
            keys = chain(self._inputs if self._undeclared else (), record)
            key = next(key for key in keys if key not in self._known)
            raise Misfit(
                f"the result has the undeclared field {show(key)}{nearest(key, self._known)}:"
                f" add it to `{'adds' if self._adds else 'returns'}`, or to `drop`"
            )
        missing = [name for name in self._others if name not in record]
        if missing and len(missing) == len(self._others):
            missing = self._structure.deleted(missing, rows)
        if missing:
            raise Misfit(
                f"the result lacks the input field {missing[0]!r}. To remove it, add"
                f" `drop: [{missing[0]}]`; to keep it, return the whole row or only added fields"
            )
