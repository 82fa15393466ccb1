"""The functions that workers run for `exec_mode="local"`. They travel by value."""

from __future__ import annotations

import io
import pickle
from collections.abc import Callable, Iterator
from typing import Any


def capture(given: Any) -> list[Any]:
    """A row with what the function would get: a Series, or the partition as one frame."""
    return [[pickle.dumps(given.read() if hasattr(given, "get_chunk") else given)]]


def replaying(calls: list[tuple[str, Any]]) -> Callable[[Any], Any]:
    """Prints and gives, call by call, what the function did in the client."""
    rest = iter(calls)

    def replay(given: Any) -> Any:
        values: Any = (
            given.read() if hasattr(given, "get_chunk") else dict(zip(given.index, given.array))
        )

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, field: Any) -> Any:
                """A value that was passed on is the worker's own again, and so stays exact."""
                if type(field) is str:
                    return values[field]
                # The rows of a chunk. Their index must be known as the frame's own.
                index = type(values.index)(*field)
                index._id = type(values.index._id)()
                return index

        def load(pickled: bytes) -> Any:
            return Unpickler(io.BytesIO(pickled)).load()

        def in_turns(turns: list[tuple[str, bytes]]) -> Iterator[Any]:
            for text, each in turns:
                print(text, end="")
                yield load(each)
            print(printed, end="")

        printed, result = next(rest)
        if type(result) is list:
            return in_turns(result)
        print(printed, end="")
        return load(result)

    return replay
