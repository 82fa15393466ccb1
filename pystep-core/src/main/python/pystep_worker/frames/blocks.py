"""Whatever a script may give as rows, as blocks of columns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from types import GeneratorType
from typing import Any

from pystep_worker.errors import Misfit, show
from pystep_worker.frames import RowIndex, library_of
from pystep_worker.frames.columns import as_list, column_of, is_missing
from pystep_worker.modes import without_return
from pystep_worker.records import Records
from pystep_worker.values import SCALARS, plain


class Block:
    """Rows that have the same labels."""

    __slots__ = ("columns", "count", "index", "is_frame", "labels")

    def __init__(self, labels: Any, columns: list[Any], count: int, is_frame: bool) -> None:
        #: None if the columns are known only by position.
        self.labels: list[Any] | None = labels
        self.columns = columns
        self.count = count
        #: A column that a frame lacks is an error, while a key that a dict lacks is null.
        self.is_frame = is_frame
        #: Of a pandas frame, which may tell the row that each came from.
        self.index: Any = None

    def with_index(self, step: dict[str, Any]) -> Block:
        """Puts the labels of an unnamed index first, as `describe()` and `corr()` need.

        An index of integers only numbers the rows. Where fields are declared, only a declared one
        is added.
        """
        index = self.index
        if index is None or index.dtype.kind in "iu" or not self.columns:
            return self
        levels = {
            at: index.get_level_values(at) for at, name in enumerate(index.names) if name is None
        }
        levels = {at: level for at, level in levels.items() if not _numbers_rows(level)}
        labels = self.labels or list(range(len(self.columns)))
        added = {}
        for at, level in levels.items():
            names = ["index", "level_0"] if len(levels) == 1 else [f"level_{at}"]
            name = next((each for each in names if each not in labels), names[-1])
            if not step["declared"] or step["bind"].get(name, name) in step["names"]:
                added[name] = column_of(level)
        if added:
            self.labels = None if step["declared"] and not self.labels else [*added, *labels]
            self.columns = [*added.values(), *self.columns]
        return self

    def renamed(self, names: Mapping[str, str]) -> Block:
        self.labels = self.labels and [names.get(label, label) for label in self.labels]
        return self

    def records(self) -> list[Any]:
        rows = zip(*map(as_list, self.columns))
        if self.labels is None:
            return list(map(list, rows))
        check_distinct(self.labels)
        return [dict(zip(self.labels, row)) for row in rows]


def _numbers_rows(level: Any) -> bool:
    return level.inferred_type in ("integer", "empty")


def check_distinct(labels: list[Any]) -> None:
    if len(set(labels)) < len(labels):
        twice = next(label for label in labels if labels.count(label) > 1)
        raise Misfit(f"the result has two columns named {show(twice)}: rename one")


def blocks(result: Any, keep_nan: bool = False, nested: bool = False) -> Iterator[Block]:
    """Each block is complete before the next is asked for, so a generator may reuse its objects.

    With `keep_nan` the caller decides which of a Series' NaNs mean null.
    """
    result = Records.labelled(result)
    library = library_of(result)
    if result is None:
        return
    if isinstance(result, Mapping):
        yield _row(list(result), list(result.values()))
    elif library == "pandas" and getattr(result, "ndim", 0) == 1 and hasattr(result, "index"):
        if type(result.index._id) is RowIndex:
            raise Misfit(
                "the result is a Series with a value for each row, but a Series counts as one row."
                " To return a column, give a frame, as in `frame.assign(name=series)`"
            )
        values = [v if keep_nan or not is_missing(v) else None for v in result.tolist()]
        yield _row(_labels(result.index), values)
    elif library == "numpy" and getattr(result, "ndim", 0) in (1, 2):
        table = result.reshape(1, -1) if result.ndim == 1 else result
        yield Block(None, list(map(plain, table.T)), len(table), is_frame=True)
    elif library and hasattr(result, "columns"):
        yield frame_block(result)
    elif isinstance(result, (list, tuple)) and (nested or is_row(result) or _are_nulls(result)):
        yield _row(None, list(result))
    elif isinstance(result, Iterable) and not isinstance(result, (str, bytes)) and not nested:
        for each in without_return(result) if isinstance(result, GeneratorType) else result:
            yield from blocks(each, keep_nan, nested=True)
    else:
        raise Misfit(f"{show(result)} is no row: give a frame, a Series, an array or a dict")


def is_row(items: Any) -> bool:
    return any(
        each is not None and (type(each) in SCALARS or getattr(each, "ndim", 1) == 0)
        for each in items
    )


def _are_nulls(items: Any) -> bool:
    return bool(items) and all(each is None for each in items)


def _row(labels: list[Any] | None, values: list[Any]) -> Block:
    return Block(labels, [[value] for value in plain(values)], 1, is_frame=False)


def _labels(index: Any) -> list[Any] | None:
    # pandas takes text from Arrow one label at a time, which is slow beside a small call.
    texts = getattr(index._data, "_pa_array", None) if index.nlevels == 1 else None
    is_text = texts is not None and texts.type == "large_string" and not texts.null_count
    labels: list[Any] = texts.to_numpy().tolist() if texts and is_text else index.tolist()
    unlabelled = labels and type(labels[0]) is int and labels == list(range(len(labels)))
    return None if unlabelled else labels


def frame_block(frame: Any) -> Block:
    """A frame of pandas, polars or pyarrow, or a dict of columns."""
    library = library_of(frame)
    if isinstance(frame, Mapping):
        columns = list(map(column_of, frame.values()))
        lengths = dict(zip(frame, map(len, columns)))
        if len(set(lengths.values())) > 1:
            raise Misfit(f"the result's columns differ in length: {show(lengths)}")
        return Block(list(frame), columns, max(lengths.values(), default=0), is_frame=True)
    if library == "pandas" and getattr(frame, "ndim", 0) == 2:
        named = [name for name in frame.index.names if name is not None]
        for name in [name for name in named if name in frame]:
            if not frame[name].array.equals(frame.index.get_level_values(name).array):
                raise Misfit(f"the result has an index and a column named {show(name)}: rename one")
            named.remove(name)
        if named:
            frame = frame.reset_index(named)
        # Private, but the public ways to a frame's columns cost more than a small call does.
        columns = list(frame._iter_column_arrays())
        block = Block(_labels(frame.columns), columns, len(frame), is_frame=True)
        block.index = frame.index
        return block
    if library == "polars" and hasattr(frame, "columns"):
        frame = (frame.collect() if hasattr(frame, "collect") else frame).to_arrow()
    if hasattr(frame, "column_names"):
        return Block(frame.column_names, frame.columns, frame.num_rows, is_frame=True)
    if library == "numpy" and getattr(frame, "ndim", 0) == 2:
        return next(blocks(frame))
    raise Misfit(f"process gave {show(frame)} in place of a frame or a dict of columns")
