"""Steps that hand the script many rows at once: a batch, or a partition."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

from pystep_worker import adapters, channel
from pystep_worker.analysis.independence import why_sequential
from pystep_worker.errors import Failure, Misfit
from pystep_worker.frames.blocks import Block
from pystep_worker.frames.calls import reader_of
from pystep_worker.frames.columns import as_list, joined
from pystep_worker.frames.gathered import Gathered, finished
from pystep_worker.frames.given import Given, builder
from pystep_worker.frames.matching import Matcher
from pystep_worker.frames.partitions import ChunkReader, Cursor
from pystep_worker.frames.unchanged import (
    is_delicate,
    is_reordered,
    restored,
    source_rows,
    unchanged,
)
from pystep_worker.inputs import Batch
from pystep_worker.process import Stopped
from pystep_worker.records import Kept, Table
from pystep_worker.script import Script
from pystep_worker.step import NO_ROW, Step
from pystep_worker.values import plain


class _Answered(BaseException):
    """The batch has its last answer, so a call that is still running must end."""


class FrameStep(Step):
    _cursor: Cursor

    def __init__(
        self, script: Script, step: dict[str, Any], marker: memoryview, link: channel.Channel
    ) -> None:
        super().__init__(script, step, marker, link)
        self._by_row = step["mode"] in ("cell", "row")
        self._in_pandas = step["as"] in ("pandas", "chunks")
        self._gathered = Gathered({field.name: field for field in self._inputs})
        self._read = reader_of(step)
        self._matcher = Matcher(step, self._by_row)
        self._sent = 0
        self._load()

    def _load(self) -> None:
        step, use = self._step, self._script.row_use
        used = [name for name in self._names if use is None or name in use.keys]
        self._plan(used, self._names if step["mode"] == "cell" else ())
        self.wants_arrow = step["as"] != "dicts"
        self._build = builder(step["as"], {name: self.crossing[name] for name in used}, self._view)
        self._process: Callable[..., Any] = self._script.load()
        self.why_sequential = why_sequential(self._script.module, self._script.namespace)
        # A script with state, or a generator, may go on to change what it gave.
        self._volatile = self.why_sequential is not None or self._script.module.has_generator()
        if self._printed:
            self._process = adapters.printing(
                self._process, self._printed, step["delimiter"], step["quotechar"]
            )

    def run(self, parts: list[bytes]) -> None:
        cursor = self._cursor = Cursor(Batch(self.crossing, parts, lazy=True), self._advance)
        self._sent = 0
        try:
            while cursor.next_call():
                self._marker[0] = cursor.first
                self._script.init()
                self._call(cursor)
            self._flush(cursor.at, last=True)
        except _Answered:
            pass
        except BaseException as error:
            with contextlib.suppress(_Answered):
                self._flush(cursor.first, True, self._failure_of(error))
        finally:
            self._marker[0] = NO_ROW

    def _call(self, cursor: Cursor) -> None:
        keys = {name: cursor.batch.exact(name)[cursor.at] for name in self._step["partition_by"]}
        if self._step["as"] == "chunks":
            with ChunkReader(cursor, self._build, self._step["batch_size"]) as reader:
                for block in self._read(self._process(reader), 0):
                    self._gather(block, reader.given, keys)
            cursor.skip_rest()
            return
        given = cursor.take()
        for block in self._read(self._process(self._build(given)), given.count):
            if self._by_row:
                self._answer_by_row(block, given)
            self._gather(block, given, keys)

    def _columns(self, block: Block, keys: dict[str, Any]) -> dict[str, Any]:
        return {
            name: [keys.get(name)] * block.count if at is None else block.columns[at]
            for name, at in self._matcher.match(block).items()
        }

    def _gather(self, block: Block, given: Given, keys: dict[str, Any]) -> None:
        if not block.count:
            return
        columns = self._columns(block, keys)
        delicate = self._delicate(given).intersection(columns)
        rows = source_rows(block.index, columns, block.count, given) if delicate else ()
        for name in delicate if rows else ():
            columns[name] = restored(columns[name], rows, given, name, self._in_pandas)
        if not self._gathered.takes(columns):
            self._flush(self._cursor.first, last=False)
        if self._volatile:
            columns = {name: _copied(column) for name, column in columns.items()}
        self._gathered.add(columns, block.count, self._cursor.first)

    def _delicate(self, given: Given) -> set[str]:
        names: set[str] = set()
        for batch, _, _ in given.segments:
            if "delicate" not in batch.cache:
                batch.cache["delicate"] = {
                    n for n in batch.fields if is_delicate(batch, n, self._in_pandas)
                }
            names |= batch.cache["delicate"]
        return names

    def _answer_by_row(self, block: Block, given: Given) -> None:
        """The call had the whole batch, so what it left alone can stay in the JVM."""
        batch, rows = self._cursor.batch, range(given.count)
        table = Table(rows, {}, set())
        columns = self._columns(block, {})
        # Values that merely look alike must not swap their originals.
        moved = self._delicate(given).intersection(columns)
        moved = moved if moved and is_reordered(columns, given) else set()
        for name, column in columns.items():
            column = joined([column])
            comparable = name in batch.fields and name not in moved
            flags = comparable and unchanged(column, given, name, self._in_pandas)
            column = None if flags is True else finished(column, batch.fields.get(name))
            if isinstance(flags, list):
                column = [Kept if flag else each for flag, each in zip(flags, as_list(column))]
                table.partial = {*table.partial, name}
            table.columns[name] = column
        self._send(self._output, table, batch, rows, {}, None, True)
        raise _Answered

    def _flush(self, end: int, last: bool, failure: Failure | None = None) -> None:
        """Sends what has gathered, as the answer for the rows up to `end`."""
        try:
            table = self._gathered.take()
        except Misfit as misfit:
            table, end, failure = Table([], {}), self._sent, self._failure_of(misfit)
        if failure:
            table = table.before(end)
        done, self._sent = range(self._sent, end), end
        if not self._send(self._output, table, self._cursor.batch, done, {}, failure, last):
            raise _Answered

    def _advance(self) -> Batch:
        self._flush(self._cursor.batch.count, last=True)
        self._sent = self._marker[0] = 0
        message = self._channel.receive()
        if message is None or message[0] != channel.BATCH:
            raise Stopped
        return Batch(self.crossing, message[1], lazy=True)


def _copied(column: Any) -> Any:
    # Arrow's arrays cannot change, and have no such method.
    return plain(column) if type(column) is list else getattr(column, "copy", lambda: column)()
