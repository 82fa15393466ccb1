"""What every loaded step has: its fields, its output, and the way its results leave."""

from __future__ import annotations

import gc
import json
import struct
from collections.abc import Collection
from typing import Any

from pystep_worker.adapters import Printed
from pystep_worker.channel import Channel
from pystep_worker.errors import Failure, Misfit, RowError, RowMisfits, show
from pystep_worker.inputs import Batch, InputField
from pystep_worker.outputs import Declared, Drafted, Output, settled
from pystep_worker.process import Stopped
from pystep_worker.records import Table
from pystep_worker.script import Script
from pystep_worker.types import View

NO_ROW = -1
_ROW_MODES = ("cell", "row", "rows")
# Of the batch's rows, where a piece starts and ends; its results; whether it is the batch's last.
_HEAD = struct.Struct("<iiii")


class Step:
    #: Why the script needs a single worker; None if its calls are independent.
    why_sequential: str | None
    #: Whether text should come with its offsets, as Arrow has it.
    wants_arrow = False

    def __init__(
        self, script: Script, step: dict[str, Any], marker: memoryview, channel: Channel
    ) -> None:
        self._script = script
        self._step = step
        self._marker = marker
        self._channel = channel
        self._view = View.of(step)
        self._inputs = [InputField(field, self._view) for field in step["input"]]
        self._names = [field.name for field in self._inputs]
        self._settling: Declared | None = None
        self._printed = Printed() if step["printed"] else None
        # A batch is many thousand young objects and no garbage: look for cycles less often.
        gc.set_threshold(max(gc.get_threshold()[0], 50_000))

    def _plan(self, used: Collection[str], passed: Collection[str]) -> None:
        """`used` fields reach the script, and `passed` ones are in each result, used or not."""
        declared = self._step["output"]
        # A field that changes its type must cross over, whether or not the script looks at it.
        names = {*used, *(field["name"] for field in declared or () if field["retyped"])}
        self.crossing = {field.name: field for field in self._inputs if field.name in names}
        self._output: Output
        if declared is None:
            self._output = Drafted(self._inputs, [n for n in passed if n not in self._step["drop"]])
        else:
            self._output = Declared(declared, self._view)

    def run(self, parts: list[bytes]) -> None:
        """Answers a BATCH: calls the script for its rows, up to the first that fails."""
        raise NotImplementedError

    def _failure_of(self, error: BaseException) -> Failure:
        """What an exception out of a call means for its rows."""
        if isinstance(error, Stopped):
            raise error
        if isinstance(error, Misfit):
            return self._bad_result(None, str(error))
        if isinstance(error, RowError):
            return error.failure
        return self._script.blame(error, self._names)

    def _bad_result(self, field: str | None, message: str) -> Failure:
        return Failure("BadResult", message, self._script.result_line(field))

    def settle(self, parts: list[bytes]) -> None:
        """Converts a draft to the inferred fields, which are the same for each draft."""
        shape, plan, head, draft, *columns = parts
        if self._settling is None:
            self._settling = Declared(json.loads(plan), self._view)
        fields = {each.name: each for each in self._inputs if each.name in self._settling.retyped}
        table = settled(draft, self._settling.names)
        done = range(*_HEAD.unpack(head)[:2])
        self._send(self._settling, table, Batch(fields, [shape, *columns]), done, {}, None, True)

    def _send(
        self,
        output: Output,
        table: Table,
        batch: Batch,
        done: range,
        misfits: RowMisfits,
        failure: Failure | None,
        last: bool,
    ) -> bool:
        """Sends the results of the calls before the first failure; says whether there was none."""
        end = done.stop
        parts = output.encode(table, batch, misfits)
        if misfits:
            end = min(misfits)
            failure = self._bad_result(*misfits[end])
            table = table.before(end)
            parts = output.encode(table, batch, {})
        head = _HEAD.pack(done.start, end, len(table.rows), last or failure is not None)
        why = (
            json.dumps(self._explained(failure, batch, end)._asdict()).encode() if failure else b""
        )
        self._channel.send(output.kind, [head, why, *parts])
        return failure is None

    def _explained(self, failure: Failure, batch: Batch, row: int) -> Failure:
        """Says which rows share the failure: those of a batch, or of a partition."""
        if self._step["as"] in ("pandas", "polars", "arrow") and self._step["mode"] in _ROW_MODES:
            where = f"in the batch that starts with this row, of length {batch.count:,}"
            return failure if row else failure._replace(message=f"{failure.message} ({where})")
        keys = [name for name in self._step["partition_by"] if name in batch.fields]
        if not keys or row >= batch.count:
            return failure
        key = ", ".join(f"{name} = {show(batch.exact(name)[row])}" for name in keys)
        return failure._replace(message=f"{failure.message} (in the partition {key})")
