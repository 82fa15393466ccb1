from typing import Any


def process(frame: Any) -> Any:
    gross = frame["price"] * frame["qty"]
    return gross.groupby(frame["country"]).agg(["sum", "median"]).reset_index()
