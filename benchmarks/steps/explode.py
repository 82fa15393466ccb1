from typing import Any


def process(row: Any) -> Any:
    for tag in row["tags"].split(";"):
        row["tag"] = tag
        yield row
