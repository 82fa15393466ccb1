"""The rows of one call. A partition may go on through many batches."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator
from typing import IO, Any

from pystep_worker.frames.given import Given, Segment
from pystep_worker.inputs import Batch


class Call:
    """`batch`, `start` and `end` tell where the call is in the last batch that it has reached."""

    def __init__(
        self,
        batch: Batch,
        start: int,
        end: int | None,
        advance: Callable[[], Batch],
        repeatable: bool,
    ) -> None:
        """`end` is None if the call goes on. `advance` answers a batch, and gives the next."""
        self.batch = batch
        self.start = start
        self.end = end
        #: Whether a script has had these rows, and may have changed them.
        self.used = False
        self._advance = advance
        self._repeatable = repeatable
        self._earlier: IO[bytes] | None = None
        self._earlier_count = 0

    @property
    def rows(self) -> range:
        return range(self.start, self.batch.count if self.end is None else self.end)

    def read(self) -> Cursor:
        """From the call's first row."""
        used, self.used = self.used, True
        return Cursor(self._segments(used))

    def halves(self) -> Iterator[Call]:
        middle = (self.start + self.rows.stop) // 2
        for start, end in ((self.start, middle), (middle, self.end)):
            half = Call(self.batch, start, end, self._advance, False)
            half.used = True
            yield half

    def skip(self) -> None:
        self._repeatable = False
        while self.end is None:
            self._go_on()
        if self._earlier:
            self._earlier.close()

    def _segments(self, anew: bool) -> Iterator[Segment]:
        if self._earlier:
            self._earlier.seek(0)
            for _ in range(self._earlier_count):
                start, parts = pickle.load(self._earlier)
                batch = Batch(self.batch.fields, parts, lazy=True)
                yield batch, start, batch.count
        yield self.batch.anew() if anew else self.batch, self.start, self.rows.stop
        while self.end is None:
            self._go_on()
            yield self.batch, 0, self.rows.stop

    def _go_on(self) -> None:
        if self._repeatable:
            import tempfile

            # On disk, since a partition may exceed memory.
            self._earlier = self._earlier or tempfile.TemporaryFile()  # noqa: SIM115
            pickle.dump((self.start, self.batch.parts), self._earlier)
            self._earlier_count += 1
        self.batch = self._advance()
        self.start, self.end = 0, next(iter(self.batch.ends), None)


class Cursor:
    def __init__(self, segments: Iterator[Segment]) -> None:
        self._segments = segments
        #: What is left of the current batch.
        self.rest = next(segments)

    def take(self, limit: int | None = None) -> Given:
        """So many of the call's rows, or all that remain."""
        taken: list[Segment] = []
        while True:
            batch, start, end = self.rest
            stop = end if limit is None else min(end, start + limit)
            taken.append((batch, start, stop))
            limit = None if limit is None else limit - (stop - start)
            following = None if limit == 0 else next(self._segments, None)
            self.rest = following or (batch, stop, end)
            if not following:
                return Given([each for each in taken if each[2] > each[1]] or taken[:1])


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
        self._read += given.count
        return self._build(given)

    def get_chunk(self, size: int | None = None) -> Any:
        return self.read(self.chunksize if size is None else size)

    def close(self, *_: object) -> None:
        self._cursor = None

    def __iter__(self) -> ChunkReader:
        return self

    __next__ = get_chunk
    __enter__ = __iter__
    __exit__ = close
