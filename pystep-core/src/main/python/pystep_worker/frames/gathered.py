"""Results that wait to be sent together, since a message for each small call costs too much."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pystep_worker.frames.columns import finished, joined
from pystep_worker.frames.given import Given, Segment
from pystep_worker.frames.lineage import Results, labelled_rows, source_rows
from pystep_worker.frames.unchanged import Rows, is_unchanged
from pystep_worker.inputs import InputField
from pystep_worker.modes import PIECE_BYTES
from pystep_worker.records import Table
from pystep_worker.values import weight

_PIECE_ROWS = 16_384


class Gathered:
    def __init__(self, inputs: dict[str, InputField]) -> None:
        self._inputs = inputs
        #: Each with the first row of the call that it came from.
        self._waiting: list[tuple[Results, int]] = []
        self._count = self._bytes = 0
        #: The fields in which all results so far had their source rows' values.
        self._unchanged = set(inputs)

    def takes(self, names: Any) -> bool:
        has_room = self._count < _PIECE_ROWS and self._bytes < PIECE_BYTES
        return not self._waiting or (has_room and list(names) == list(self._waiting[0][0].columns))

    def add(self, results: Results, row: int) -> None:
        self._waiting.append((results, row))
        self._count += results.length
        self._bytes += sum(weight(each) for each in results.columns.values() if type(each) is list)

    def drop(self, row: int) -> None:
        """Forgets the results from this row on."""
        while self._waiting and self._waiting[-1][1] >= row:
            self._waiting.pop()

    def take(self, end: int) -> Table:
        """The results of the calls that start before this row."""
        taken = [results for results, row in self._waiting if row < end]
        rows: list[int] = []
        for results, row in self._waiting[: len(taken)]:
            rows += [row] * results.length
        rest, self._waiting, self._count, self._bytes = self._waiting[len(taken) :], [], 0, 0
        for each in rest:
            self.add(*each)
        columns = {
            name: finished(joined([each.columns[name] for each in taken]), self._inputs.get(name))
            for name in (taken[0].columns if taken else ())
        }
        table = Table(rows, columns)
        if taken:
            names = self._unchanged & columns.keys()
            changed = _changed(names, columns, taken, _quick_rows)
            if changed:
                # One guess must serve all fields, since a guess from one field fits that field.
                changed = min(changed, _changed(names, columns, taken, source_rows), key=len)
            self._unchanged -= changed
            table.unchanged = names - changed
        return table


def _quick_rows(results: Results) -> Sequence[int]:
    by_position = range(results.first, results.first + results.length)
    return labelled_rows(results.labels, results.given) or by_position


def _changed(
    names: set[str],
    columns: dict[str, Any],
    taken: list[Results],
    guess: Callable[[Results], Sequence[int]],
) -> set[str]:
    """The fields whose values differ from the guessed rows'. All calls are compared at once."""
    if not names:
        return names
    segments: list[Segment] = []
    numbers: list[int] = []
    given, offset = None, 0
    for results in taken:
        if results.given is not given:
            offset += given.count if given else 0
            given = results.given
            _extend(segments, given.segments)
        if not given.count:
            return names
        rows = guess(results)
        # Without a usable guess the first row stands in, so that a partition's key still agrees.
        is_valid = min(rows) >= 0 and max(rows) < given.count
        numbers += map(offset.__add__, rows) if is_valid else [offset] * results.length
    whole, chosen = Given(segments) if offset else taken[0].given, Rows(numbers)
    return {name for name in names if not is_unchanged(columns[name], whole, name, chosen)}


def _extend(segments: list[Segment], more: Sequence[Segment]) -> None:
    for batch, start, end in more:
        if segments and segments[-1][0] is batch and segments[-1][2] == start:
            start = segments.pop()[1]
        segments.append((batch, start, end))
