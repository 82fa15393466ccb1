from typing import Any


def process(row: Any) -> Any:
    return row if row["paid"] and row["price"] * row["qty"] > 1000 else None
