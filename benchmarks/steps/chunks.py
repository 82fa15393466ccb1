from typing import Any


def process(chunks: Any) -> Any:
    return {"items": sum(frame["qty"].sum() for frame in chunks)}
