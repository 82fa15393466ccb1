"""The answer to one batch, as it leaves the worker piece by piece."""

from __future__ import annotations

import json
import struct
import sys
from collections.abc import Callable
from typing import Any

from pystep_worker.channel import Channel
from pystep_worker.errors import Failure, RowMisfits
from pystep_worker.inputs import Batch
from pystep_worker.outputs import Output
from pystep_worker.records import Table

# Of the batch's rows, where a piece starts and ends; its results; its flags.
HEAD = struct.Struct("<iiii")
# The batch has no further piece; the piece's call goes on; that call's earlier pieces do not count.
LAST, OPEN, VOID = 1, 2, 4
_MOST_BYTES = 128 << 20

# From a row whose result does not fit, the rows of its call, and the field and reason.
Blame = Callable[[int, range, Any], Failure]


class Answered(BaseException):
    """A failure has ended the batch, so a call that is still running must end too."""


class Answer:
    """A piece holds any number of whole calls, or else a part of one call and nothing more."""

    def __init__(
        self,
        channel: Channel,
        output: Output,
        goes_on: bool,
        blame: Blame,
        warn: Callable[[str, Failure], None],
    ) -> None:
        """`goes_on` says that failed rows have somewhere to go."""
        self._channel = channel
        self._output = output
        self._goes_on = goes_on
        self._blame = blame
        self._warn = warn
        #: Whether the running call has sent a piece.
        self.is_open = False
        #: The last result of that call that did not fit.
        self.misfit: Failure | None = None

    def begin(self, batch: Batch, start: int = 0) -> None:
        self.batch = batch
        #: The rows before this one are answered.
        self.sent = start
        #: Not yet sent: the first row, the end of the rows, and the failure.
        self.failures: list[tuple[int, int, Failure]] = []
        self._ended = False

    def fail(self, start: int, end: int, failure: Failure) -> None:
        if 0 < end <= self.sent:
            self._warn("After its partition's last row, `finish` failed too", failure)
        self.failures.append((start, end, failure))

    def void(self) -> None:
        """Takes back the pieces of the running call, which is to be made again."""
        self.misfit = None
        self.send(Table.empty(), self.sent, {}, OPEN | VOID)

    def send(self, table: Table, end: int, misfits: RowMisfits, flags: int) -> None:
        """Answers the rows up to `end`. Raises Answered if a failure ends the batch."""
        if self._ended:
            raise Answered
        parts = self._output.encode(table, self.batch, misfits)
        if misfits:
            table = self._without(table, misfits)
            parts = self._output.encode(table, self.batch, {})
        failures = b""
        if self.failures and not self._goes_on:
            del self.failures[1:]
            start, end, _ = self.failures[0]
            table, flags = table.without([(start, sys.maxsize)]), LAST
            parts = self._output.encode(table, self.batch, {})
            self._ended = True
        elif end - self.sent > 1 and sum(map(len, parts)) > _MOST_BYTES and table.is_divisible():
            parts.clear()
            self._send_halves(table, end, flags)
            return
        if self.failures:
            failures = self._take_failures(end)
        head = HEAD.pack(self.sent, end, len(table.rows), flags)
        if self._output.keeps_failed:
            parts += self._output.originals(self.batch, self.sent, end)
        self._channel.send(self._output.kind, [head, failures, *parts])
        self.sent, self.is_open = end, flags & OPEN > 0
        if self._ended:
            raise Answered

    def _without(self, table: Table, misfits: RowMisfits) -> Table:
        """Fails each call that has a misfit, and takes its results away."""
        calls: dict[range, int] = {}
        for row in sorted(misfits):
            calls.setdefault(table.call_of(row, self.sent), row)
        failed = {start for start, _, _ in self.failures}
        for call, row in calls.items():
            self.misfit = self._blame(row, call, misfits[row])
            if call.start not in failed:
                self.fail(call.start, call.stop, self.misfit)
        self.failures.sort(key=lambda each: each[0])
        return table.without([(call.start, max(call.stop, call.start + 1)) for call in calls])

    def _send_halves(self, table: Table, end: int, flags: int) -> None:
        middle = max(table.rows[len(table.rows) // 2], table.rows[0] + 1)
        later = [each for each in self.failures if each[0] >= middle]
        self.failures = [each for each in self.failures if each[0] < middle]
        self.send(table.without([(middle, end)]), middle, {}, 0)
        self.failures = later
        self.send(table.without([(0, middle)]), end, {}, flags)

    def _take_failures(self, end: int) -> bytes:
        """A call that is open, or was answered before, has only some of its rows here, or none."""
        first, before = self.sent, None
        listed: list[Any] = []
        for start, stop, failure in self.failures:
            rows = max(start, first), min(max(stop, first), end)
            # A cause that repeats is told once.
            listed.append(rows if failure is before else rows + failure)
            before = failure
        self.failures = []
        return json.dumps(listed).encode()
