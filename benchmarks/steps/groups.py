from typing import Any


def process(frame: Any) -> Any:
    return frame.assign(z=(frame.price - frame.price.mean()) / frame.price.std())
