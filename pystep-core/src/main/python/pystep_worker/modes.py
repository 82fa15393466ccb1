"""Modes: what the value of one call means, and how the values of many become columns."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import GeneratorType, SimpleNamespace
from typing import Any, Protocol

from pystep_worker.errors import Misfit, RowMisfits, show
from pystep_worker.records import Records, Table
from pystep_worker.values import SCALARS, plain, weight

PIECE_BYTES = 8 << 20


class PieceFull(Exception):
    """The results that have gathered must be sent before the next call."""


class Sink(Protocol):
    def append(self, result: Any, /) -> None:
        """Takes the value of one call. May raise Misfit or PieceFull."""


class Mode:
    """Gathers the results of consecutive calls."""

    #: The items that one call adds to the results.
    _width = 1

    def __init__(self) -> None:
        #: Whether a later call might change an earlier call's result.
        self.copies = True
        self._results: list[Any] = []

    def sink(self) -> Sink:
        """Where the calls up to the next `take` put their values. A bare list is quickest."""
        return self if self.copies else self._results

    def append(self, result: Any) -> None:
        raise NotImplementedError

    def drop(self, row: int, good: int) -> None:
        """Forgets what a failed call left. So many calls since the last `take` did not fail."""
        del self._results[good * self._width :]

    def take(self, rows: Sequence[int], end: int, misfits: RowMisfits) -> Table:
        """Takes the results before `end`, which are those of these rows. Notes misfits by row."""
        results, self._results = self._results, []
        table = self._table(results, rows, misfits)
        table.aligned = True
        return table

    def _table(self, results: list[Any], calls: Sequence[int], misfits: RowMisfits) -> Table:
        raise NotImplementedError


class Cell(Mode):
    def __init__(self, column: str) -> None:
        super().__init__()
        self._column = column

    def append(self, result: Any) -> None:
        self._results.append(result if type(result) in SCALARS else _copy_of(result))

    def _table(self, results: list[Any], calls: Sequence[int], misfits: RowMisfits) -> Table:
        return Table(calls, {self._column: results})


def _copy_of(value: Any) -> Any:
    try:
        return plain(value)
    except Misfit:
        # Converting it fails again, and can then name its field.
        return value


def snapshot(record: Any) -> Any:
    if type(record) is dict:
        if SCALARS.issuperset(map(type, record.values())):
            return record.copy()
        return {key: _copy_of(value) for key, value in record.items()}
    # A copy would make a list of a set, and so a row of what is none.
    return record if isinstance(record, (set, frozenset)) else _copy_of(Records.labelled(record))


class Row(Mode):
    def __init__(self, records: Records) -> None:
        super().__init__()
        self._records = records

    def append(self, result: Any) -> None:
        self._results.append(snapshot(result))

    def _table(self, results: list[Any], calls: Sequence[int], misfits: RowMisfits) -> Table:
        return self._records.table(results, calls, misfits)


class UnpackedRow(Row):
    """For a `process` that was rewritten to return a tuple with these keys."""

    def __init__(self, records: Records, keys: list[str]) -> None:
        super().__init__(records)
        self._keys = keys
        self._width = len(keys)

    def sink(self) -> Sink:
        return self if self.copies else SimpleNamespace(append=self._results.extend)

    def append(self, result: Any) -> None:
        self._results += map(_copy_of, result)

    def _table(self, results: list[Any], calls: Sequence[int], misfits: RowMisfits) -> Table:
        columns = {key: results[at :: len(self._keys)] for at, key in enumerate(self._keys)}
        try:
            return self._records.table_of_columns(columns, calls)
        except Misfit as misfit:
            misfits.update(dict.fromkeys(calls, (None, str(misfit))))
            return Table(calls, {})


class Rows(Mode):
    def __init__(self, records: Records, page: memoryview, spill: Callable[[int], None]) -> None:
        """`spill` sends results of the running call's row or earlier ones, as `take` gives them."""
        super().__init__()
        self._records = records
        self._page = page
        self._spill = spill
        self._rows: list[int] = []
        self._room = PIECE_BYTES
        self._unweighed = 0
        #: Whether the running call has sent a part of its results, so that its end must follow.
        self.parted = False

    def sink(self) -> Sink:
        return self

    def append(self, result: Any) -> None:
        if result is not None:
            self.add(self._expand(result))
        if self.parted:
            raise PieceFull

    def add(self, records: Iterable[Any]) -> None:
        """Takes some of the running call's results."""
        row, results, rows = self._page[0], self._results, self._rows
        for record in records:
            results.append(record)
            rows.append(row)
            self._unweighed -= 1
            if self._unweighed < 0:
                self._weigh(record, row)

    def _weigh(self, record: Any, row: int) -> None:
        size = max(weight(record), 512)
        # Weighing costs more than keeping, so a small result stands for the next ones too.
        self._unweighed = 15 if size < 4096 else 0
        self._room -= size * (1 + self._unweighed)
        if self._room < 0:
            self._spill(row)

    def _expand(self, result: Any) -> Iterable[Any]:
        if type(result) is not list:
            result = Records.labelled(result)
            if isinstance(result, (str, bytes, bytearray)) or not isinstance(result, Iterable):
                raise Misfit(f"process returned {show(result)}, not a row or an iterable of rows")
            if isinstance(result, GeneratorType):
                return map(snapshot, without_return(result))
            if not isinstance(result, Mapping):
                return map(snapshot, result)
            result = [result]
        return map(snapshot, result) if self.copies else result

    def drop(self, row: int, good: int) -> None:
        kept = bisect_left(self._rows, row)
        del self._results[kept:], self._rows[kept:]

    def take(self, rows: Sequence[int], end: int, misfits: RowMisfits) -> Table:
        count = bisect_left(self._rows, end)
        results, rows = self._results[:count], self._rows[:count]
        del self._results[:count], self._rows[:count]
        self._room, self.parted = PIECE_BYTES, False
        return self._records.table(results, rows, misfits)


def without_return(generator: Any) -> Iterable[Any]:
    returned = yield from generator
    if returned is not None:
        raise Misfit(
            f"process is a generator, so the {show(returned)} that it returned would be lost:"
            " yield the rows instead"
        )
