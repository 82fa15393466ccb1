"""Modes: what the value of one call means, and how the values of many become columns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import GeneratorType, SimpleNamespace
from typing import Any, Protocol

from pystep_worker.errors import Misfit, RowMisfits, show
from pystep_worker.records import Records, Table
from pystep_worker.values import SCALARS, plain

_PIECE_ROWS = 16_384


class PieceFull(Exception):
    """Enough results have gathered to send them before the next call."""


class Sink(Protocol):
    def append(self, result: Any, /) -> None:
        """Takes the value of one call. May raise Misfit or PieceFull."""


class Mode:
    """Gathers the results of consecutive calls."""

    def __init__(self, shared: bool) -> None:
        """`shared` says that a later call might change an earlier call's result."""
        self._shared = shared
        self._results: list[Any] = []

    def sink(self) -> Sink:
        """Where the calls up to the next `take` put their values. A bare list is quickest."""
        return self if self._shared else self._results

    def append(self, result: Any) -> None:
        raise NotImplementedError

    def take(self, calls: range, misfits: RowMisfits) -> Table:
        """The results of these calls, which are then forgotten. Misfits are noted by row."""
        results, self._results = self._results, []
        return self._table(results, calls, misfits)

    def _table(self, results: list[Any], calls: range, misfits: RowMisfits) -> Table:
        raise NotImplementedError


class Cell(Mode):
    def __init__(self, column: str, shared: bool) -> None:
        super().__init__(shared)
        self._column = column

    def append(self, result: Any) -> None:
        self._results.append(plain(result))

    def _table(self, results: list[Any], calls: range, misfits: RowMisfits) -> Table:
        return Table(calls, {self._column: results})


def _snapshot(record: Any) -> Any:
    if type(record) is dict and SCALARS.issuperset(map(type, record.values())):
        return record.copy()
    return plain(Records.labelled(record))


class Row(Mode):
    def __init__(self, records: Records, shared: bool) -> None:
        super().__init__(shared)
        self._records = records

    def append(self, result: Any) -> None:
        self._results.append(_snapshot(result))

    def _table(self, results: list[Any], calls: range, misfits: RowMisfits) -> Table:
        return self._records.table(results, calls, misfits)


class UnpackedRow(Row):
    """For a `process` that was rewritten to return a tuple with these keys."""

    def __init__(self, records: Records, shared: bool, keys: list[str]) -> None:
        super().__init__(records, shared)
        self._keys = keys

    def sink(self) -> Sink:
        return self if self._shared else SimpleNamespace(append=self._results.extend)

    def append(self, result: Any) -> None:
        self._results += plain(result)

    def _table(self, results: list[Any], calls: range, misfits: RowMisfits) -> Table:
        columns = {key: results[at :: len(self._keys)] for at, key in enumerate(self._keys)}
        try:
            return self._records.table_of_columns(columns, calls)
        except Misfit as misfit:
            misfits.update(dict.fromkeys(calls, (None, str(misfit))))
            return Table(calls, {})


class Rows(Mode):
    def __init__(self, records: Records, shared: bool, marker: memoryview) -> None:
        super().__init__(shared)
        self._records = records
        self._marker = marker
        self._rows: list[int] = []

    def sink(self) -> Sink:
        return self

    def append(self, result: Any) -> None:
        if result is None:
            return
        results = self._expand(result)
        self._results += results
        self._rows += [self._marker[0]] * len(results)
        if len(self._rows) >= _PIECE_ROWS:
            raise PieceFull

    def _expand(self, result: Any) -> list[Any]:
        if type(result) is not list:
            result = Records.labelled(result)
            if isinstance(result, (str, bytes, bytearray)) or not isinstance(result, Iterable):
                raise Misfit(f"process returned {show(result)}, not a row or an iterable of rows")
            if isinstance(result, GeneratorType):
                return list(map(_snapshot, without_return(result)))
            if not isinstance(result, Mapping):
                return list(map(_snapshot, result))
            result = [result]
        return list(map(_snapshot, result)) if self._shared else result

    def _table(self, results: list[Any], calls: range, misfits: RowMisfits) -> Table:
        rows, self._rows = self._rows, []
        return self._records.table(results, rows, misfits)


def without_return(generator: Any) -> Iterable[Any]:
    returned = yield from generator
    if returned is not None:
        raise Misfit(
            f"process is a generator, so the {show(returned)} that it returned would be lost:"
            " yield the rows instead"
        )
