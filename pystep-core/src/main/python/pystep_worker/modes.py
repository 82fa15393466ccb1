"""Modes: what the value of one call means, and how the values of many become columns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from types import GeneratorType
from typing import Any

from pystep_worker.errors import Misfit, RowMisfits, show
from pystep_worker.records import Records, Table
from pystep_worker.values import SCALARS, plain

_PIECE_ROWS = 16_384


class PieceFull(Exception):
    """Enough results have gathered to send them before the next call."""


class Mode:
    """Gathers the results of consecutive calls."""

    #: Takes the value of one call. Raises Misfit or PieceFull.
    collect: Callable[[Any], None]

    def take(self, calls: range, misfits: RowMisfits) -> Table:
        """The results of these calls, which are then forgotten. Misfits are noted by row."""
        raise NotImplementedError


class Cell(Mode):
    def __init__(self, column: str, shared: bool) -> None:
        """`shared` says that a later call might change an earlier call's result."""
        self._column = column
        self._values: list[Any] = []
        append = self._values.append
        self.collect = (lambda value: append(plain(value))) if shared else append

    def take(self, calls: range, misfits: RowMisfits) -> Table:
        values = self._values.copy()
        self._values.clear()
        return Table(calls, {self._column: values})


def _snapshot(record: Any) -> Any:
    if type(record) is dict and SCALARS.issuperset(map(type, record.values())):
        return record.copy()
    return plain(Records.labelled(record))


class Row(Mode):
    def __init__(self, records: Records, shared: bool) -> None:
        self._records = records
        self._results: list[Any] = []
        append = self._results.append
        self.collect = (lambda result: append(_snapshot(result))) if shared else append

    def take(self, calls: range, misfits: RowMisfits) -> Table:
        table = self._records.table(self._results, calls, misfits)
        self._results.clear()
        return table


class UnpackedRow(Mode):
    """Mode row, for a `process` that was rewritten to return a tuple with these keys."""

    def __init__(self, records: Records, shared: bool, keys: list[str]) -> None:
        self._records = records
        self._keys = keys
        self._values: list[Any] = []
        extend = self._values.extend
        self.collect = (lambda values: extend(plain(values))) if shared else extend

    def take(self, calls: range, misfits: RowMisfits) -> Table:
        columns = {key: self._values[at :: len(self._keys)] for at, key in enumerate(self._keys)}
        self._values.clear()
        try:
            return self._records.table_of_columns(columns, calls)
        except Misfit as misfit:
            misfits.update(dict.fromkeys(calls, (None, str(misfit))))
            return Table(calls, {})


class Rows(Mode):
    def __init__(self, records: Records, shared: bool, marker: memoryview) -> None:
        self._records = records
        self._shared = shared
        self._marker = marker
        self._results: list[Any] = []
        self._rows: list[int] = []
        self.collect = self._collect

    def _collect(self, result: Any) -> None:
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
                return list(map(_snapshot, _without_return(result)))
            if not isinstance(result, Mapping):
                return list(map(_snapshot, result))
            result = [result]
        return list(map(_snapshot, result)) if self._shared else result

    def take(self, calls: range, misfits: RowMisfits) -> Table:
        results, rows, self._results, self._rows = self._results, self._rows, [], []
        return self._records.table(results, rows, misfits)


def _without_return(generator: Any) -> Iterable[Any]:
    returned = yield from generator
    if returned is not None:
        raise Misfit(
            f"process is a generator, so the {show(returned)} that it returned would be lost:"
            " yield the rows instead"
        )
