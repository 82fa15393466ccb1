"""The functions of steps/, each in the quickest ordinary form for a user of another tool.

`python peers.py PEER WORK INPUT OUTPUT` runs one between files of Parquet, CSV or JSON Lines.
A function gets only the fields that it uses. Failed rows go to errors.parquet, beside the output.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any

from steps import groups, summary, width

_CLEANED = ("name", "domain", "tier")
_CHAIN = ("net", "clean", "filter")
_KEYS = {"groups": "customer", "countries": "country"}
_SUMMARISED = ("country", "price", "qty")


def net(price: float, qty: int, discount: float | None) -> float:
    return price * qty * (1 - (discount or 0))


def clean(name: str, email: str, price: float, qty: int) -> tuple[str, str, str]:
    total = price * qty
    tier = "gold" if total > 3000 else "silver" if total > 500 else "bronze"
    return name.strip().title(), email.split("@")[1].lower(), tier


def _net_of_row(row: dict[str, Any]) -> Any:
    return row["price"] * row["qty"] * (1 - (row["discount"] or 0))


def _clean_row(row: dict[str, Any]) -> dict[str, str]:
    total = row["price"] * row["qty"]
    return {
        "name": row["name"].strip().title(),
        "domain": row["email"].split("@")[1].lower(),
        "tier": "gold" if total > 3000 else "silver" if total > 500 else "bronze",
    }


def _clean_values(name: str, email: str, price: float, qty: int) -> dict[str, str]:
    total = price * qty
    return {
        "name": name.strip().title(),
        "domain": email.split("@")[1].lower(),
        "tier": "gold" if total > 3000 else "silver" if total > 500 else "bronze",
    }


def _wanted(paid: bool, price: float, qty: int) -> bool:
    return paid and price * qty > 1000


def _wanted_row(row: dict[str, Any]) -> Any:
    return row["paid"] and row["price"] * row["qty"] > 1000


def _tags(tags: str) -> list[str]:
    return tags.split(";")


def _width(*values: Any) -> int:
    return sum(len(str(value)) for value in values if value is not None)


def _net_or_null(price: float, qty: int, discount: float | None) -> float | None:
    try:
        return price * qty * (1 - (discount or 0))
    except Exception:
        return None


def _net_of_row_or_null(row: dict[str, Any]) -> Any:
    try:
        return row["price"] * row["qty"] * (1 - (row["discount"] or 0))
    except Exception:
        return None


def _why(price: float, qty: int, discount: float | None) -> str:
    """Calling the few failed rows again is quicker than returning a pair for every row."""
    try:
        net(price, qty, discount)
    except Exception as error:
        return str(error)
    return ""


def _scored(frame: Any, work: str) -> Any:
    import pandas

    return pandas.concat(groups.process(group) for _, group in frame.groupby(_KEYS[work]))


def with_duckdb(work: str, orders: Any) -> Any:
    """A relation, from a file's path or an Arrow table."""
    import duckdb

    database = duckdb.connect()
    if type(orders) is not str:
        rows = database.from_arrow(orders)
    elif orders.endswith(".jsonl"):
        # The types that DuckDB guesses from a sample do not fit every later line.
        rows = database.sql(f"from read_json('{orders}', sample_size = -1)")
    else:
        rows = database.sql(f"from '{orders}'")
    for step in _CHAIN if work == "chain" else [work]:
        rows = _duckdb_step(step, database, rows)
    return rows


def _duckdb_step(work: str, database: Any, rows: Any) -> Any:
    import duckdb

    if work in ("net", "failing"):
        types = ["DOUBLE", "BIGINT", "DOUBLE"]
        function = net if work == "net" else _net_or_null
        database.create_function("net", function, types, "DOUBLE", null_handling="special")
        rows = rows.select("*, net(price, qty, discount) as net")
        if work == "net":
            return rows
        database.create_function("why", _why, types, "VARCHAR", null_handling="special")
        rows.to_table("called")
        return database.table("called")
    if work == "clean":
        types = ["VARCHAR", "VARCHAR", "DOUBLE", "BIGINT"]
        result = duckdb.struct_type(dict.fromkeys(_CLEANED, "VARCHAR"))
        database.create_function("clean", clean, types, result)
        called = rows.select("*, clean(name, email, price, qty) as cleaned")
        return called.select("* exclude (name, cleaned), cleaned.*")
    if work == "filter":
        database.create_function("wanted", _wanted, ["BOOLEAN", "DOUBLE", "BIGINT"], "BOOLEAN")
        return rows.filter("wanted(paid, price, qty)")
    if work == "explode":
        database.create_function("tags_of", _tags, ["VARCHAR"], "VARCHAR[]")
        return rows.select("*, unnest(tags_of(tags)) as tag")
    if work == "width":
        database.create_function("width", _width, None, "BIGINT", null_handling="special")
        return rows.select(f"*, width({', '.join(rows.columns)}) as width")
    if work == "total":
        return _duckdb_step("net", database, rows).aggregate("country, sum(net) as net")
    if work == "summary":
        return database.from_df(summary.process(rows.select(*_SUMMARISED).df()))
    return database.from_df(_scored(rows.df(), work))


def with_polars(work: str, orders: Any) -> Any:
    """A lazy frame, from a lazy frame."""
    import polars as pl

    if work == "chain":
        for step in _CHAIN:
            orders = with_polars(step, orders)
        return orders
    if work in ("net", "failing"):
        function = _net_of_row if work == "net" else _net_of_row_or_null
        used = pl.struct("price", "qty", "discount")
        return orders.with_columns(net=used.map_elements(function, pl.Float64))
    if work == "clean":
        result = pl.Struct(dict.fromkeys(_CLEANED, pl.String))
        cleaned = pl.struct("name", "email", "price", "qty").map_elements(_clean_row, result)
        return orders.with_columns(cleaned=cleaned).drop("name").unnest("cleaned")
    if work == "filter":
        used = pl.struct("paid", "price", "qty")
        return orders.filter(used.map_elements(_wanted_row, pl.Boolean))
    if work == "explode":
        tags = pl.col("tags").map_elements(_tags, pl.List(pl.String))
        return orders.with_columns(tag=tags).explode("tag")
    if work == "width":
        return orders.with_columns(width=pl.struct(pl.all()).map_elements(width.process, pl.Int64))
    if work == "total":
        return with_polars("net", orders).group_by("country").agg(pl.sum("net"))
    if work == "summary":
        return pl.from_pandas(
            summary.process(orders.select(_SUMMARISED).collect().to_pandas())
        ).lazy()
    return pl.from_pandas(_scored(orders.collect().to_pandas(), work)).lazy()


def _with_daft(work: str, orders: Any) -> Any:
    import daft

    kinds = daft.DataType

    def call(function: Any, kind: Any, *fields: str) -> Any:
        return daft.func(function, return_dtype=kind)(*map(daft.col, fields))

    if work == "chain":
        for step in _CHAIN:
            orders = _with_daft(step, orders)
        return orders
    if work in ("net", "failing"):
        function = net if work == "net" else _net_or_null
        return orders.with_column(
            "net", call(function, kinds.float64(), "price", "qty", "discount")
        )
    if work == "clean":
        result = kinds.struct(dict.fromkeys(_CLEANED, kinds.string()))
        cleaned = call(_clean_values, result, "name", "email", "price", "qty")
        fields = {name: daft.col("cleaned").get(name) for name in _CLEANED}
        return orders.with_column("cleaned", cleaned).with_columns(fields).exclude("cleaned")
    if work == "filter":
        return orders.where(call(_wanted, kinds.bool(), "paid", "price", "qty"))
    if work == "explode":
        tags = call(_tags, kinds.list(kinds.string()), "tags")
        return orders.with_column("tag", tags).explode("tag")
    if work == "width":
        return orders.with_column("width", call(_width, kinds.int64(), *orders.column_names))
    if work == "total":
        return _with_daft("net", orders).groupby("country").sum("net")
    if work == "summary":
        return daft.from_pandas(summary.process(orders.select(*_SUMMARISED).to_pandas()))
    return daft.from_pandas(_scored(orders.to_pandas(), work).reset_index(drop=True))


def _run_duckdb(work: str, source: str, target: str, errors: str) -> None:
    rows = with_duckdb(work, source)
    if work == "failing":
        failed = rows.filter("net is null")
        failed.select("* exclude net, why(price, qty, discount) as error_message").to_parquet(
            errors
        )
        rows = rows.filter("net is not null")
    if target.endswith(".jsonl"):
        rows.query("result", f"copy result to '{target}'")
    else:
        (rows.write_csv if target.endswith(".csv") else rows.write_parquet)(target)


def _run_polars(work: str, source: str, target: str, errors: str) -> None:
    import polars as pl

    if source.endswith(".csv"):
        # Text that goes on as text need not be parsed.
        orders = pl.scan_csv(source, try_parse_dates=target.endswith(".parquet"))
    else:
        orders = (pl.scan_ndjson if source.endswith(".jsonl") else pl.scan_parquet)(source)
    rows = with_polars(work, orders)
    if work == "failing":
        rows = rows.collect().lazy()
        why = pl.struct("price", "qty", "discount").map_elements(lambda r: _why(**r), pl.String)
        failed = rows.filter(pl.col("net").is_null()).drop("net")
        failed.with_columns(error_message=why).sink_parquet(errors, compression="snappy")
        rows = rows.drop_nulls("net")
    if target.endswith(".parquet"):
        rows.sink_parquet(target, compression="snappy")
    else:
        (rows.sink_csv if target.endswith(".csv") else rows.sink_ndjson)(target)


def _run_daft(work: str, source: str, target: str, errors: str) -> None:
    # Or Daft reports each import and query to its makers.
    os.environ["DO_NOT_TRACK"] = "1"
    import daft

    forms = {".parquet": "parquet", ".csv": "csv", ".jsonl": "json"}
    rows = _with_daft(work, getattr(daft, f"read_{forms[Path(source).suffix]}")(source))
    if work == "failing":
        rows = rows.collect()
        why = daft.func(_why, return_dtype=daft.DataType.string())
        message = why(rows["price"], rows["qty"], rows["discount"])
        failed = rows.where(rows["net"].is_null()).exclude("net")
        failed.with_column("error_message", message).write_parquet(errors)
        rows = rows.where(rows["net"].not_null())
    getattr(rows, f"write_{forms[Path(target).suffix]}")(target)
    # Daft's threads can abort the interpreter while it shuts down. The output is whole by now.
    os._exit(0)


def main(peer: str, work: str, source: str, target: str) -> None:
    if peer == "pandas":
        import pandas

        _scored(pandas.read_parquet(source), work).to_parquet(target)
    else:
        run = {"duckdb": _run_duckdb, "polars": _run_polars, "daft": _run_daft}[peer]
        run(work, source, target, str(Path(target).with_name("errors.parquet")))


if __name__ == "__main__":
    main(*sys.argv[1:])
