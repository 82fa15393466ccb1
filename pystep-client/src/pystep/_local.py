"""Calls a function in this process, between two runs in the engine.

The first gives each call's argument and the second takes its results, so values are converted by
the worker alone.
"""

from __future__ import annotations

import asyncio
import contextlib
import inspect
import io
import pickle
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pandas

from pystep._errors import PystepError
from pystep._pickling import Pickler


class _Chunks:
    """A partition as the worker's reader gives it."""

    def __init__(self, frame: pandas.DataFrame, size: int) -> None:
        self._rest = frame
        self.chunksize = size
        #: The index of each chunk that was read.
        self.indexes: list[Any] = []

    def get_chunk(self, size: int | None = None) -> pandas.DataFrame:
        return self.read(self.chunksize if size is None else size)

    def read(self, nrows: int | None = None) -> pandas.DataFrame:
        if not len(self._rest):
            raise StopIteration
        chunk = self._rest.iloc[:nrows]
        self._rest = self._rest.iloc[len(chunk) :]
        plain = {"Int64": "int64", "UInt64": "uint64", "boolean": "bool"}
        whole = [
            name for name in chunk if str(chunk[name].dtype) in plain and not chunk[name].hasnans
        ]
        chunk = chunk.astype({name: plain[str(chunk[name].dtype)] for name in whole}).copy()
        self.indexes.append(chunk.index)
        return chunk

    __next__ = get_chunk

    def __iter__(self) -> _Chunks:
        return self

    def close(self) -> None:
        self._rest = self._rest.iloc[:0]

    def __enter__(self) -> _Chunks:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _ResultPickler(Pickler):
    """Leaves out what the worker must take from its own argument again."""

    def __init__(self, fields: dict[int, str], argument: Any) -> None:
        super().__init__()
        self._fields = fields
        self._indexes = argument.indexes if isinstance(argument, _Chunks) else []

    def persistent_id(self, value: Any) -> str | tuple[int, int] | None:
        if isinstance(value, pandas.RangeIndex) and any(map(value.is_, self._indexes)):
            return value.start, value.stop
        return self._fields.get(id(value))


def _taken(printed: io.StringIO) -> str:
    text = printed.getvalue()
    printed.seek(0)
    printed.truncate()
    return text


def _yields(results: Generator[Any, Any, Any]) -> Iterator[Any]:
    if (yield from results) is not None:
        raise PystepError("The function both yields and returns a value: yield that one too")


def called(
    function: Callable[[Any], Any], arguments: Iterable[bytes], chunk_size: int
) -> list[tuple[str, Any]]:
    """For each call, what it printed and its results. An exception is the caller's to see."""
    calls = []
    for given in map(pickle.loads, arguments):
        values = list(given.items()) if given.ndim == 1 else []
        # Of the others, Python shares equal values, and so `is` tells nothing.
        fields = {
            id(v): name
            for name, v in values
            if v is not None and not isinstance(v, (int, str, bytes, list, dict))
        }
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            argument = given if given.ndim == 1 else _Chunks(given, chunk_size)
            result = function(argument)
            if inspect.iscoroutine(result):
                # A notebook's own thread has a loop running.
                with ThreadPoolExecutor(1) as thread:
                    result = thread.submit(asyncio.run, result).result()
            if isinstance(result, Iterator):
                result = [
                    (_taken(printed), _ResultPickler(fields, argument).pickled(each))
                    for each in (_yields(result) if inspect.isgenerator(result) else result)
                ]
            else:
                result = _ResultPickler(fields, argument).pickled(result)
        calls.append((_taken(printed), result))
    return calls
