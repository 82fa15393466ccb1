"""The modes that hand the script many rows at once: what each makes of a call's value."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from pystep_worker.errors import Misfit
from pystep_worker.frames import library_of
from pystep_worker.frames.blocks import Block, blocks, frame_block
from pystep_worker.frames.columns import column_of

# From a call's value and the number of rows that it got.
Reader = Callable[[Any, int], Iterable[Block]]


def reader_of(step: dict[str, Any]) -> Reader:
    fields = {field["name"] for field in step["input"]}

    def cell(result: Any, count: int) -> Iterable[Block]:
        if isinstance(result, Mapping):
            if set(result) != set(range(count)):
                raise Misfit(f"a dict as the result needs a value for each index, 0 to {count - 1}")
            result = [result[at] for at in range(count)]
        column = column_of(_in_order(result, count, fields))
        return [_of_length(Block([step["column"]], [column], len(column), True), count)]

    def row(result: Any, count: int) -> Iterable[Block]:
        if result is None:
            raise Misfit("process gave None in place of a frame: is a `return` missing?")
        if isinstance(result, Mapping):
            result = {label: _in_order(column, count, fields) for label, column in result.items()}
        return [_of_length(frame_block(_in_order(result, count, fields)), count)]

    def rows(result: Any, count: int) -> Iterable[Block]:
        return [frame_block(result)] if isinstance(result, Mapping) else blocks(result)

    return {"cell": cell, "row": row, "rows": rows}.get(
        step["mode"], lambda result, _: blocks(result)
    )


def _in_order(result: Any, count: int, fields: set[str]) -> Any:
    """A pandas result whose index is a permutation of the batch's gets the batch's order."""
    index = getattr(result, "index", None) if library_of(result) == "pandas" else None
    if index is None or index.name in fields or index.dtype.kind != "i" or len(index) != count:
        return result
    shuffled = not index.is_monotonic_increasing and index.is_unique
    return (
        result.sort_index() if shuffled and (index.min(), index.max()) == (0, count - 1) else result
    )


def _of_length(block: Block, count: int) -> Block:
    if block.count != count:
        raise Misfit(
            f"process gave {block.count:,} results for {count:,} rows."
            " To change the number of rows, use `mode: rows`"
        )
    return block
