"""Blocks that wait to be sent together, since a message for each small call would cost too much."""

from __future__ import annotations

from typing import Any

from pystep_worker.frames.columns import as_list, joined
from pystep_worker.inputs import InputField
from pystep_worker.records import Table

_PIECE_ROWS = 16_384


class Gathered:
    def __init__(self, inputs: dict[str, InputField]) -> None:
        self._inputs = inputs
        self._rows: list[int] = []
        self._chunks: dict[str, list[Any]] = {}

    def takes(self, names: Any) -> bool:
        return not self._rows or (
            len(self._rows) < _PIECE_ROWS and list(names) == list(self._chunks)
        )

    def add(self, columns: dict[str, Any], count: int, row: int) -> None:
        """`row` is the first of the call that the columns came from."""
        self._rows += [row] * count
        for name, column in columns.items():
            self._chunks.setdefault(name, []).append(column)

    def take(self) -> Table:
        rows, chunks, self._rows, self._chunks = self._rows, self._chunks, [], {}
        return Table(
            rows,
            {name: finished(joined(each), self._inputs.get(name)) for name, each in chunks.items()},
        )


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
