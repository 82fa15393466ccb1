"""The functions of steps/, each in the quickest ordinary form for a DuckDB, Polars or pandas user.

`python peers.py PEER WORK INPUT OUTPUT` runs one from Parquet to Parquet, or CSV to CSV.
"""

from __future__ import annotations

import sys
from typing import Any

_CLEANED = ("name", "domain", "tier")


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


def with_duckdb(work: str, orders: Any) -> Any:
    """A relation, from a file's path or an Arrow table."""
    import duckdb

    database = duckdb.connect()
    rows = database.sql(f"from '{orders}'") if type(orders) is str else database.from_arrow(orders)
    if work == "net":
        types = ["DOUBLE", "BIGINT", "DOUBLE"]
        database.create_function("net", net, types, "DOUBLE", null_handling="special")
        return rows.select("*, net(price, qty, discount) as net")
    result = duckdb.struct_type(dict.fromkeys(_CLEANED, "VARCHAR"))
    database.create_function("clean", clean, ["VARCHAR", "VARCHAR", "DOUBLE", "BIGINT"], result)
    called = rows.select("*, clean(name, email, price, qty) as cleaned")
    return called.select("* exclude (name, cleaned), cleaned.*")


def with_polars(work: str, orders: Any) -> Any:
    """A lazy frame, from a lazy frame."""
    import polars as pl

    if work == "net":
        used = pl.struct("price", "qty", "discount")
        return orders.with_columns(net=used.map_elements(_net_of_row, pl.Float64))
    result = pl.Struct(dict.fromkeys(_CLEANED, pl.String))
    cleaned = pl.struct("name", "email", "price", "qty").map_elements(_clean_row, result)
    return orders.with_columns(cleaned=cleaned).drop("name").unnest("cleaned")


def main(peer: str, work: str, source: str, target: str) -> None:
    if peer == "pandas":
        import pandas

        from steps.groups import process

        groups = pandas.read_parquet(source).groupby("customer")
        pandas.concat(process(group) for _, group in groups).to_parquet(target)
    elif peer == "duckdb":
        rows = with_duckdb(work, source)
        (rows.write_csv if target.endswith(".csv") else rows.write_parquet)(target)
    else:
        import polars as pl

        if target.endswith(".csv"):
            with_polars(work, pl.scan_csv(source)).sink_csv(target)
        else:
            with_polars(work, pl.scan_parquet(source)).sink_parquet(target, compression="snappy")


if __name__ == "__main__":
    main(*sys.argv[1:])
