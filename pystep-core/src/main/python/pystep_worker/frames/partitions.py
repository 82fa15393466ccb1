"""Walks over a worker's batches one call at a time. A partition may go on through many batches."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pystep_worker.frames import needs
from pystep_worker.frames.given import Given, Segment
from pystep_worker.inputs import Batch


class Cursor:
    def __init__(self, batch: Batch, advance: Callable[[], Batch]) -> None:
        """`advance` answers the current batch, and gives the next."""
        self.batch = batch
        #: The next row to be taken.
        self.at = 0
        #: The current call's first row; 0 also if that was in an earlier batch.
        self.first = 0
        self._advance = advance
        self._ends = iter(batch.ends)
        self._end: int | None = 0

    def next_call(self) -> bool:
        """Moves on to the next call, if this batch has one."""
        self.first = self.at
        self._end = next(self._ends, None)
        return self.at < self.batch.count or self._end is not None

    def take(self, limit: int | None = None) -> Given:
        """So many of the call's rows, or all that remain."""
        segments: list[Segment] = []
        while True:
            end = self.batch.count if self._end is None else self._end
            stop = end if limit is None else min(end, self.at + limit)
            segments.append((self.batch, self.at, stop))
            limit = None if limit is None else limit - (stop - self.at)
            self.at = stop
            if limit == 0 or self._end is not None:
                return Given([each for each in segments if each[2] > each[1]] or segments)
            self.batch = self._advance()
            self.at = self.first = 0
            self._ends = iter(self.batch.ends)
            self._end = next(self._ends, None)

    def skip_rest(self) -> None:
        while self.take(10_000).count:
            pass


class ChunkReader:
    """A partition as frames, with the methods of pandas' TextFileReader."""

    def __init__(self, cursor: Cursor, build: Callable[[Given], Any], chunksize: int) -> None:
        self.chunksize = chunksize
        #: The rows that were read last.
        self.given = cursor.take(0)
        self._cursor: Cursor | None = cursor
        self._build = build
        self._read = 0

    def read(self, nrows: int | None = None) -> Any:
        given = self._cursor and self._cursor.take(nrows)
        if not given or not given.count:
            raise StopIteration
        self.given, given.first_label = given, self._read
        frame = self._build(given)
        frame.index = needs("pandas").RangeIndex(self._read, self._read + given.count)
        self._read += given.count
        return frame

    def get_chunk(self, size: int | None = None) -> Any:
        return self.read(self.chunksize if size is None else size)

    def close(self, *_: object) -> None:
        self._cursor = None

    def __iter__(self) -> ChunkReader:
        return self

    __next__ = get_chunk
    __enter__ = __iter__
    __exit__ = close
