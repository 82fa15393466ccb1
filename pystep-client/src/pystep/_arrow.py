"""Between pandas, Arrow, and the streams of the API."""

from __future__ import annotations

import datetime as dt
import io
from collections.abc import Iterator
from typing import Any

import pandas
import pyarrow as pa

from pystep._errors import InvalidArgument

_BATCH_ROWS = 16_384


def as_arrow(frame: Any) -> pa.Table:
    """A named index becomes columns, and an unnamed one is dropped. In pandas, NaN is null."""
    try:
        if isinstance(frame, pandas.DataFrame):
            named = [name for name in frame.index.names if name is not None]
            frame = frame.reset_index(named) if named else frame
            columns = [_array(column) for _, column in frame.items()]
            return pa.table(columns, names=[str(name) for name in frame.columns])
        return pa.table(frame)
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        raise InvalidArgument(
            f"Cannot make a table of that {type(frame).__name__}: {error}"
        ) from None


def _array(column: pandas.Series) -> pa.Array:
    """Refuses what pyarrow would change in silence, such as a time among dates."""
    array = pa.array(column, from_pandas=True)
    if getattr(array.type, "extension_name", "").startswith("pandas."):
        raise ValueError(f"the column {column.name!r} is {column.dtype}: convert it first")
    if column.dtype == object and not pa.types.is_string(array.type):
        for given, got in zip(column, array.to_pylist()):
            if not _is_same(given, got):
                raise ValueError(f"in the column {column.name!r}, {given!r} would become {got!r}")
    return array


def _is_same(given: Any, got: Any) -> bool:
    if got is None:
        return True
    if type(got) is dict:
        return all(_is_same(given.get(key), value) for key, value in got.items())
    if type(got) is list:
        return all(map(_is_same, given, got))
    if isinstance(given, dt.datetime) and given.tzinfo and getattr(got, "tzinfo", None):
        # In the hour that clocks repeat, times of two zones are never equal.
        return not got - given
    return bool(given == got)


def stream_of(table: pa.Table) -> Iterator[bytes]:
    sent = io.BytesIO()
    with pa.ipc.new_stream(sent, table.schema) as writer:
        for batch in table.to_batches(_BATCH_ROWS):
            writer.write_batch(batch)
            yield sent.getvalue()
            sent.seek(0)
            sent.truncate()
    yield sent.getvalue()


def as_pandas(table: pa.Table) -> pandas.DataFrame:
    """No integer becomes a float for the sake of a null, as it would with `Table.to_pandas`."""
    return pandas.DataFrame(dict(zip(table.column_names, map(_series, table.columns))), copy=False)


def _series(column: pa.ChunkedArray) -> pandas.Series:
    kind = column.type
    if pa.types.is_nested(kind):
        values = column.to_pylist()
        is_map = pa.types.is_map(kind)
        return pandas.Series(
            [dict(v) if is_map and v is not None else v for v in values], dtype=object
        )
    nullable = {}
    if column.null_count and pa.types.is_integer(kind):
        nullable[kind] = pandas.api.types.pandas_dtype(
            str(kind).replace("u", "U").replace("i", "I")
        )
    elif column.null_count and pa.types.is_boolean(kind):
        nullable[kind] = pandas.BooleanDtype()
    return column.to_pandas(types_mapper=nullable.get, date_as_object=False).copy()
