"""Many rows at once: frames, arrays and lists, on their way to a script and back.

The libraries are imported only when a step asks for one of their structures.
"""

from __future__ import annotations

import functools
import importlib
import sys
from typing import Any

from pystep_worker.errors import invalid

#: For each field that has had a NaN in pandas, the bits by which `nans` knows it again.
MARKS: dict[str, int] = {}


class RowIndex:
    """Marks the index of a frame that a script is handed.

    pandas gives each index a token, which its views share and `Index.is_` compares. With one of
    this class as the token, a Series shows by itself that its index came from the rows.
    """

    @classmethod
    def of(cls, start: int, count: int) -> Any:
        index = sys.modules["pandas"].RangeIndex(start, start + count)
        index._id = cls()
        return index


def needs(package: str) -> Any:
    try:
        return importlib.import_module(package)
    except ImportError as error:
        name = package.partition(".")[0]
        raise invalid(
            f"this step needs {name} ({error}): install it with"
            f" `{sys.executable} -m pip install {name}`, or choose another `python`"
        ) from None


def library_of(value: Any) -> str:
    """The library whose class this is, or is derived from."""
    cls: Any = type(value)
    return _library_of_class(cls)


@functools.lru_cache(256)
def _library_of_class(cls: type) -> str:
    for base in cls.__mro__:
        library = base.__module__.partition(".")[0]
        if library in ("pandas", "numpy", "polars", "pyarrow"):
            return library
    return ""
