from typing import Any


def process(row: Any) -> Any:
    return row["price"] * ((row["qty"] << 64) >> 64) * (1 - (row["discount"] or 0))
