"""Steps that hand the script many rows at once: a batch, or a partition."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import Any

from pystep_worker import adapters, channel
from pystep_worker.answers import LAST, OPEN
from pystep_worker.errors import Failure
from pystep_worker.frames.blocks import Block
from pystep_worker.frames.calls import reader_of
from pystep_worker.frames.columns import finished, joined
from pystep_worker.frames.gathered import Gathered
from pystep_worker.frames.given import Given, builder
from pystep_worker.frames.lineage import Results, source_rows
from pystep_worker.frames.matching import Matcher
from pystep_worker.frames.partitions import Call, ChunkReader, Cursor
from pystep_worker.frames.unchanged import Rows, is_unchanged, restored
from pystep_worker.inputs import Batch
from pystep_worker.process import Stopped
from pystep_worker.records import Kept, Table
from pystep_worker.script import Script
from pystep_worker.step import Step
from pystep_worker.values import JsonText, plain
from pystep_worker.watch import Watch

_MOST_ROWS = 65_536


class FrameStep(Step):
    _current: Call
    _is_lazy = True
    _copies = True

    def __init__(
        self, script: Script, step: dict[str, Any], watch: Watch, link: channel.Channel
    ) -> None:
        super().__init__(script, step, watch, link)
        self._by_row = step["mode"] in ("cell", "row")
        self._isolates: bool = step["isolate_errors"]
        self._gathered = Gathered({field.name: field for field in self._inputs})
        self._read = reader_of(step)
        self._matcher = Matcher(step, self._by_row)
        #: The results of a call whose rows line up with them.
        self._lined_up: Table | None = None
        self._load()

    def _load(self) -> None:
        step, use = self._step, self._script.row_use
        used = [name for name in self._names if use is None or name in use.keys]
        self._plan([*used, *step["partition_by"]], self._names if step["mode"] == "cell" else ())
        self.wants_arrow = step["as"] != "dicts"
        self._build = builder(step["as"], {name: self.crossing[name] for name in used}, self._view)
        self._process: Callable[..., Any] = self._script.load()
        self.why_sequential = self._script.why_sequential()
        if self._printed:
            self._process = adapters.printing(
                self._process, self._printed, step["delimiter"], step["quotechar"]
            )

    def trust(self) -> None:
        # A generator may still go on to change what it gave.
        self._copies = bool(self._step["pickled"] or self._script.module.has_generator())

    def _run(self) -> None:
        answer, lost = self._answer, self._resume.lost
        row = answer.sent if self._step["mode"] == "partition" else 0
        while True:
            ends = answer.batch.ends
            at = bisect_right(ends, row) if row else 0
            end = ends[at] if at < len(ends) else None
            call = self._current = Call(answer.batch, row, end, self._advance, self._retries > 0)
            if lost:
                self._conclude(call, lost)
            else:
                self._handle(call, self._retries)
            row, lost = call.rows.stop, None
            if row == answer.batch.count:
                self._watch.leave()
                return

    def _handle(self, call: Call, retries: int) -> None:
        """Makes a call; and if it fails and errors are to be isolated, one for each half."""
        rows = call.rows
        divides = self._isolates and len(rows) > 1
        if self._isolates and rows.stop <= self._answer.sent:
            return
        failure = None
        if not (divides and self._failed_before(rows)):
            self._current = call
            failure = self._tries(call, retries)
            if not (failure and divides):
                self._conclude(call, failure)
                return
        if self._answer.is_open:
            self._answer.void()
        for half in call.halves():
            self._handle(half, self._retries if len(half.rows) == 1 else 0)

    def _failed_before(self, rows: range) -> bool:
        """Whether a worker that has died since was already at a part of these rows."""
        parts = [range(*each) for each in self._resume.deaths if each[0] in rows]
        return rows.start < self._answer.sent or any(len(each) < len(rows) for each in parts)

    def _tries(self, call: Call, retries: int) -> Failure | None:
        for tried in range(retries + 1):
            if tried:
                self._back_off(tried - 1)
            try:
                self._try(call)
            except BaseException as error:
                failure = self._failure_of(error)
                self._gathered.drop(call.start)
                self._lined_up = None
                if failure.may_pass:
                    continue
                break
            if not self._isolates or self._by_row:
                return None
            # Only a call for each half can tell the rows that a misfit came from.
            self._spill(call.start, 0)
            return self._answer.misfit
        return failure

    def _try(self, call: Call) -> None:
        watch = self._watch
        self._answer.misfit = None
        watch.enter(call.start, call.rows.stop)
        self._resume.replay(call.start, call.rows.stop)
        self._script.init()
        self._call(call.read())
        watch.pause()
        if watch.late:
            raise watch.late.popitem()[1]

    def _conclude(self, call: Call, failure: Failure | None) -> None:
        answer = self._answer
        if self._goes_on or not failure:
            call.skip()
        rows = call.rows
        if failure:
            answer.fail(rows.start, rows.stop, self._explained(failure, rows))
        last = rows.stop == answer.batch.count
        alone = answer.is_open or self._step["mode"] != "partition"
        if last or alone or (failure and (self._resume.deaths or not self._goes_on)):
            table, self._lined_up = self._lined_up or self._taken(rows.stop), None
            answer.send(table, rows.stop, {}, LAST if last else 0)

    def _call(self, cursor: Cursor) -> None:
        batch, first, _ = cursor.rest
        keys = {name: batch.exact(name)[first] for name in self._step["partition_by"]}
        if self._step["as"] == "chunks":
            with ChunkReader(cursor, self._build, self._step["batch_size"]) as reader:
                self._watch.start()
                for block in self._blocks(self._process(reader), 0):
                    self._gather(block, reader.given, keys)
            return
        given = cursor.take()
        argument = self._build(given)
        self._watch.start()
        for block in self._blocks(self._process(argument), given.count):
            if self._by_row:
                self._line_up(block, given)
            else:
                self._gather(block, given, keys)

    def _blocks(self, result: Any, count: int) -> Iterator[Block]:
        return (block.with_index(self._step) for block in self._read(result, count))

    def _columns(self, block: Block, keys: dict[str, Any]) -> dict[str, Any]:
        return {
            name: [keys.get(name)] * block.count if at is None else block.columns[at]
            for name, at in self._matcher.match(block).items()
        }

    def _gather(self, block: Block, given: Given, keys: dict[str, Any]) -> None:
        if not block.count:
            is_labelled = block.labels or (block.columns and self._step["mode"] == "table")
            if is_labelled and not self._step["declared"]:
                self._output.expect(self._columns(block, keys))
            return
        columns = restored(self._columns(block, keys), block, given, by_row=False)
        if self._copies:
            columns = {name: _copied(column) for name, column in columns.items()}
        for start in range(0, block.count, _MOST_ROWS):
            count = min(block.count - start, _MOST_ROWS)
            part, index = columns, block.index
            if count < block.count:
                part = {name: column[start : start + count] for name, column in columns.items()}
                index = None if index is None else index[start : start + count]
            results = Results(part, count, index, given, given.results)
            given.results += count
            if self._lineage:
                rows = source_rows(results)
                part.update({f.name: given.taken(f.name, rows) for f in self._lineage})
            if not self._gathered.takes(part):
                self._send_earlier()
            if not self._gathered.takes(part):
                self._spill(self._current.start, 0)
            self._gathered.add(results, self._current.start)

    def _line_up(self, block: Block, given: Given) -> None:
        """Results match rows, so what the call left alone can stay in the JVM."""
        self._watch.pause()
        rows = self._current.rows
        table = self._lined_up = Table(rows, {}, set())
        table.aligned = True
        table.ends = [rows.stop] if self._goes_on and not self._isolates else ()
        columns = restored(self._columns(block, {}), block, given, by_row=True)
        for name, column in columns.items():
            column = joined([column])
            if type(column) is list and any(value is Kept for value in column):
                table.partial = {*table.partial, name}
                column = None if all(value is Kept for value in column) else column
            elif is_unchanged(column, given, name, Rows(range(given.count))):
                column = None
            else:
                column = finished(column, self.crossing.get(name))
            table.columns[name] = column

    def _taken(self, end: int) -> Table:
        """The results of the calls up to this row. That of mode table has no row."""
        table = self._gathered.take(max(end, 1))
        is_partition = self._step["mode"] == "partition"
        table.ends = [*self._answer.batch.ends, self._answer.batch.count] if is_partition else [end]
        return table

    def _send_earlier(self) -> None:
        if self._answer.sent < self._current.start:
            clock = self._watch.pause()
            self._answer.send(self._taken(self._current.start), self._current.start, {}, 0)
            self._watch.resume(clock)

    def _spill(self, end: int, flags: int) -> None:
        """Sends what the running call has given so far, as a part of its answer."""
        self._send_earlier()
        clock = self._watch.pause()
        self._answer.send(self._taken(self._current.rows.stop), end, {}, OPEN | flags)
        self._watch.resume(clock)

    def _advance(self) -> Batch:
        clock = self._watch.pause()
        self._spill(self._answer.batch.count, LAST)
        self._watch.enter(0, 1)
        message = self._channel.receive()
        if message is None or message[0] != channel.BATCH:
            raise Stopped
        self._answer.begin(Batch(self.crossing, message[1], lazy=True))
        self._resume.deaths.clear()
        self._watch.resume(clock)
        return self._answer.batch

    def _forget(self) -> None:
        self._gathered.drop(0)
        self._lined_up = None


def _copied(column: Any) -> Any:
    if type(column) is list:
        return [each if type(each) is JsonText else plain(each) for each in column]
    # Arrow's arrays cannot change, and have no such method.
    return getattr(column, "copy", lambda: column)()
