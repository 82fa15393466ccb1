from typing import Any


def process(row: Any) -> Any:
    return sum(len(str(value)) for value in row.values() if value is not None)
