"""Blocks that wait to be sent together, since a message for each small call would cost too much."""

from __future__ import annotations

from typing import Any

from pystep_worker.frames.columns import as_list, joined
from pystep_worker.inputs import InputField
from pystep_worker.modes import PIECE_BYTES
from pystep_worker.records import Table
from pystep_worker.values import weight

_PIECE_ROWS = 16_384


class Gathered:
    def __init__(self, inputs: dict[str, InputField]) -> None:
        self._inputs = inputs
        #: Each block's columns, its length, and the first row of the call that it came from.
        self._blocks: list[tuple[dict[str, Any], int, int]] = []
        self._count = self._bytes = 0

    def takes(self, names: Any) -> bool:
        has_room = self._count < _PIECE_ROWS and self._bytes < PIECE_BYTES
        return not self._blocks or (has_room and list(names) == list(self._blocks[0][0]))

    def add(self, columns: dict[str, Any], count: int, row: int) -> None:
        self._blocks.append((columns, count, row))
        self._count += count
        self._bytes += sum(weight(each) for each in columns.values() if type(each) is list)

    def drop(self, row: int) -> None:
        """Forgets the blocks from this row on."""
        while self._blocks and self._blocks[-1][2] >= row:
            self._blocks.pop()

    def take(self, end: int) -> Table:
        """The blocks of the calls that start before this row."""
        taken = [each for each in self._blocks if each[2] < end]
        rest, self._blocks, self._count, self._bytes = self._blocks[len(taken) :], [], 0, 0
        for each in rest:
            self.add(*each)
        rows: list[int] = []
        for _, count, row in taken:
            rows += [row] * count
        columns = {
            name: finished(joined([each[0][name] for each in taken]), self._inputs.get(name))
            for name in (taken[0][0] if taken else ())
        }
        return Table(rows, columns)


def finished(column: Any, field: InputField | None) -> Any:
    """Undoes what the structure did to the type of an input field that came back."""
    kind = field.seen.described["kind"] if field and type(column) is not list else None
    if field is None or kind not in ("date", "json", "uuid"):
        return column
    from pystep_worker.frames import arrow

    alike = arrow.cast_exactly(column, arrow.arrow_type(field.seen.described, None))
    if alike is None or kind == "date":
        return column if alike is None else alike
    return [value if value is None else field.seen.load(value) for value in as_list(alike)]  # type: ignore[attr-defined]
