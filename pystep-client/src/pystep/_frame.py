"""Rows that stay in the engine, and what can be done with them."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Mapping
from typing import Any

import pandas
import pyarrow as pa

from pystep import _arrow, _local, _replay, _runs
from pystep._arguments import Columns, Options
from pystep._context import Context, get_context
from pystep._errors import InvalidArgument, PystepError
from pystep._pickling import encoded

_SHOWN_ROWS = 10


class DataFrame:
    """A table, or the result of a query. Its rows reach this process only when asked for."""

    #: Of the run that made it, as in a report: `rows_in`, `workers`, `notes` and so on.
    stats: dict[str, Any] | None = None

    def __init__(
        self,
        table_name: str | None = None,
        *,
        query: str | None = None,
        schema_name: str | None = None,
    ) -> None:
        if (table_name is None) == (query is None) or not isinstance(query or table_name, str):
            raise InvalidArgument("A DataFrame takes a table's name, or `query`")
        self._context = get_context()
        self._rows: dict[str, Any] = (
            {"query": query} if query is not None else {"table": _table(table_name, schema_name)}
        )
        # So that a wrong name fails here.
        _ = self.dtypes

    @classmethod
    def from_table(cls, table_name: str, schema_name: str | None = None) -> DataFrame:
        return cls(table_name, schema_name=schema_name)

    @classmethod
    def from_query(cls, query: str) -> DataFrame:
        return cls(query=query)

    @classmethod
    def _on(cls, context: Context, rows: dict[str, Any]) -> DataFrame:
        frame = cls.__new__(cls)
        frame._context, frame._rows = context, rows
        if "temporary" in rows:
            weakref.finalize(frame, context._garbage.append, rows["temporary"])
        return frame

    def _ask(self, path: str, **more: Any) -> Any:
        return _runs.follow(self._context, path, rows=self._rows, **more)[0]

    @property
    def dtypes(self) -> dict[str, str]:
        """Each column's type, by the name that `returns` takes."""
        return {field["name"]: field["type"] for field in self._ask("fields")["fields"]}

    @property
    def columns(self) -> list[str]:
        return list(self.dtypes)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.dtypes)

    def __len__(self) -> int:
        return int(self._ask("count")["count"])

    def head(self, n: int = _SHOWN_ROWS) -> DataFrame:
        """The first rows, as a temporary table."""
        if type(n) is not int or n < 0:
            raise InvalidArgument("`n` must be a whole number, 0 or more")
        return self._on(self._context, self._ask("copies", limit=n))

    def to_arrow(self, num_rows: int | None = None) -> pa.Table:
        if num_rows is not None and type(num_rows) is not int:
            raise InvalidArgument("`num_rows` must be a whole number")
        if num_rows is not None or "temporary" not in self._rows:
            table = self._on(self._context, self._ask("copies", limit=num_rows)).to_arrow()
            self._context._drop_garbage()
            return table
        with self._context._api.open("GET", self._context._at("rows"), **self._rows) as response:
            table = pa.ipc.open_stream(response.read()).read_all()
        if len(table) != int(response.headers["Pystep-Rows"]):
            raise PystepError("The engine has sent only some of the rows")
        return table

    def to_pandas(self, num_rows: int | None = None) -> pandas.DataFrame:
        return _arrow.as_pandas(self.to_arrow(num_rows))

    def to_sql(
        self, table_name: str, if_exists: str = "fail", schema_name: str | None = None
    ) -> DataFrame:
        """Keeps the rows in a table, in one transaction. `if_exists` is fail, append or replace."""
        return self._on(
            self._context,
            self._ask("copies", table=_table(table_name, schema_name), if_exists=if_exists),
        )

    def map_row(
        self,
        user_function: Callable[[pandas.Series], Any],
        exec_mode: str = "IN-DB",
        chunk_size: int = 1000,
        num_rows: int = 1000,
        *,
        returns: Mapping[str, Any] | None = None,
        delimiter: str = "\t",
        quotechar: str | None = None,
        data_partition_column: Columns = None,
        data_hash_column: Columns = None,
        data_order_column: Columns = None,
        is_local_order: bool = False,
        sort_ascending: bool = True,
        nulls_first: bool = True,
        workers: int | str = "auto",
    ) -> Any:
        """Calls the function with a Series for each row. It returns or prints rows.

        The result is a DataFrame on a temporary table; with `exec_mode="local"`, a pandas frame.
        """
        return self._map(
            True, **{name: value for name, value in locals().items() if name != "self"}
        )

    def map_partition(
        self,
        user_function: Callable[[Any], Any],
        exec_mode: str = "IN-DB",
        chunk_size: int = 1000,
        num_rows: int = 1000,
        *,
        returns: Mapping[str, Any] | None = None,
        delimiter: str = "\t",
        quotechar: str | None = None,
        data_partition_column: Columns = None,
        data_hash_column: Columns = None,
        data_order_column: Columns = None,
        is_local_order: bool = False,
        sort_ascending: bool = True,
        nulls_first: bool = True,
        workers: int | str = "auto",
    ) -> Any:
        """The same for each partition, with a reader of frames of `chunk_size` rows."""
        return self._map(
            False, **{name: value for name, value in locals().items() if name != "self"}
        )

    def _map(self, by_row: bool, user_function: Callable[[Any], Any], **given: Any) -> Any:
        options = Options(**given)
        step = options.step(user_function, by_row, self.dtypes)
        if not options.is_local:
            return self._run(step, user_function)
        sample, step = self.head(options.num_rows), {**step, "workers": 1}
        # On no row, so that a wrong type is found before the function is called.
        self.head(0)._run(step, _replay.capture)
        arguments = sample._run({**step, "returns": {"pickled": "binary"}}, _replay.capture)
        calls = _local.called(
            user_function, arguments.to_arrow()[0].to_pylist(), options.chunk_size
        )
        return sample._run(step, _replay.replaying(calls)).to_pandas()

    def _run(self, step: dict[str, Any], function: Any) -> DataFrame:
        rows, stats = _runs.follow(
            self._context, "runs", rows=self._rows, step=step, function=encoded(function)
        )
        frame = self._on(self._context, rows)
        frame.stats = stats
        return frame

    def _view(self) -> tuple[pandas.DataFrame, str]:
        first = self.to_pandas(_SHOWN_ROWS)
        rows = len(first) if len(first) < _SHOWN_ROWS else len(self)
        return first, f"[{rows:,} rows x {len(first.columns)} columns]"

    def __repr__(self) -> str:
        if self._context._removed:
            return "<pystep.DataFrame of a context that was removed>"
        first, size = self._view()
        return f"{first.to_string(index=False, max_cols=20, max_colwidth=50)}\n{size}"

    def _repr_html_(self) -> str:
        first, size = self._view()
        return f"{first.to_html(index=False, max_cols=50, escape=True)}<p>{size}</p>"

    def __reduce__(self) -> Any:
        raise TypeError("a pystep DataFrame, which stays with its context; use its to_pandas()")


def _table(name: object, schema: object) -> list[object]:
    names = [name] if schema is None else [schema, name]
    if not all(isinstance(each, str) and each for each in names):
        raise InvalidArgument("The name of a table or a schema must be text, and not empty")
    return names


def copy_to_sql(
    df: Any, table_name: str, if_exists: str = "fail", schema_name: str | None = None
) -> DataFrame:
    """Makes a table of a frame of pandas, polars or pyarrow, in one transaction."""
    if isinstance(df, DataFrame):
        return df.to_sql(table_name, if_exists, schema_name)
    context, table = get_context(), _table(table_name, schema_name)
    rows = _arrow.stream_of(_arrow.as_arrow(df))
    context._call("PUT", "tables", rows, table=table, if_exists=if_exists)
    return DataFrame._on(context, {"table": table})


def list_tables() -> list[str]:
    """The tables and views of the default schema. Temporary ones have no name."""
    return list(get_context()._call("GET", "tables"))


def drop_table(table_name: str, schema_name: str | None = None) -> None:
    get_context()._call("DELETE", "tables", table=_table(table_name, schema_name))
