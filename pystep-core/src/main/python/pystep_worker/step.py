"""One loaded step: a script, a structure, a mode and an output, joined by one loop over rows."""

from __future__ import annotations

import gc
import json
import struct
from collections.abc import Iterator
from typing import Any

from pystep_worker.analysis.independence import why_sequential
from pystep_worker.analysis.unpacking import unpack
from pystep_worker.errors import Failure, Misfit, RowMisfits
from pystep_worker.inputs import Batch, InputField
from pystep_worker.modes import Cell, Mode, PieceFull, Row, Rows, UnpackedRow
from pystep_worker.outputs import Declared, Drafted, Output, settled
from pystep_worker.process import Stopped
from pystep_worker.records import Records, Table
from pystep_worker.script import Script
from pystep_worker.structures import Dicts, Structure, Unpacked
from pystep_worker.types import View

Message = tuple[int, list[bytes]]

_NO_ROW = -1
# Of the batch's rows: where this piece starts and ends; then how many results it has.
_HEAD = struct.Struct("<iii")


class Step:
    def __init__(self, script: Script, step: dict[str, Any], marker: memoryview) -> None:
        self._script = script
        self._marker = marker
        self._view = View(step["decimals"] == "float", step["timezone"])
        self._inputs = [InputField(field, self._view) for field in step["input"]]
        self._names = [field.name for field in self._inputs]
        self._process = script.load(step["params"])
        self.why_sequential = why_sequential(script.module, script.namespace)

        use = script.row_use
        used = [name for name in self._names if use is None or name in use.keys]
        # A field that changes its type must cross over, whether or not the script looks at it.
        crossing = {*used, *(field["name"] for field in step["output"] or () if field["retyped"])}
        self._crossing = {field.name: field for field in self._inputs if field.name in crossing}
        self.crossing = list(self._crossing)

        mutable = {field.name for field in self._inputs if field.mutable}
        unpacked = use and unpack(use, used, mutable, one_row=step["mode"] == "row")
        self._structure: Structure = Unpacked(used) if unpacked else Dicts(used)
        if unpacked:
            self._process = script.define(unpacked.function)
        keys = unpacked.keys if unpacked else None
        passed = self._names if step["mode"] == "cell" or (use and use.passes_row) else []
        shown = set(used if keys is None else keys)
        self._mode = self._mode_of(step, [name for name in passed if name not in shown], keys)
        self._output: Output
        if step["output"] is None:
            self._output = Drafted(self._inputs, [n for n in passed if n not in step["drop"]])
        else:
            self._output = Declared(step["output"], self._view)
        self._settling: Declared | None = None
        # Kept from batch to batch, since a range would make each number anew.
        self._numbers: list[int] = []

        # A batch is many thousand young objects and no garbage: look for cycles less often.
        gc.set_threshold(max(gc.get_threshold()[0], 50_000))

    def _mode_of(self, step: dict[str, Any], hidden: list[str], keys: list[str] | None) -> Mode:
        shared = self.why_sequential is not None
        if step["mode"] == "cell":
            return Cell(step["column"], shared)
        records = Records(step, hidden, self._structure)
        if step["mode"] == "rows":
            return Rows(records, shared, self._marker)
        return Row(records, shared) if keys is None else UnpackedRow(records, shared, keys)

    def run(self, count: int, parts: list[bytes]) -> Iterator[Message]:
        """Calls the script for each row of a batch, up to the first that fails."""
        batch = Batch(self._crossing, count, parts)
        if len(self._numbers) != count:
            self._numbers = list(range(count))
        calls = zip(self._numbers, *self._structure.arguments(batch))
        start = 0
        while start < count:
            end, failure = self._call(calls, start, count)
            misfits: RowMisfits = {}
            done = range(start, end)
            table = self._mode.take(done, misfits).mark_kept(batch)
            yield self._message(self._output, table, batch, done, misfits, failure)
            if failure or misfits:
                return
            start = end

    def _call(self, calls: Iterator[Any], start: int, count: int) -> tuple[int, Failure | None]:
        """Goes on until the batch ends, a piece is full or a row fails; says where it stopped."""
        marker = self._marker
        marker[0] = start
        try:
            self._script.init()
            self._structure.loop(self._process, calls, self._mode.sink(), marker)
            return count, None
        except PieceFull:
            return marker[0] + 1, None
        except Misfit as misfit:
            return marker[0], self._bad_result(None, str(misfit))
        except Stopped:
            raise
        except BaseException as error:
            return marker[0], self._script.blame(error, self._names)
        finally:
            marker[0] = _NO_ROW

    def settle(self, count: int, parts: list[bytes]) -> Message:
        """Converts a draft to the inferred fields, which are the same for each draft."""
        plan, head, draft, *columns = parts
        if self._settling is None:
            self._settling = Declared(json.loads(plan), self._view)
        retyped = self._settling.retyped
        batch = Batch(
            {each.name: each for each in self._inputs if each.name in retyped}, count, columns
        )
        table = settled(draft, self._settling.names)
        return self._message(self._settling, table, batch, range(*_HEAD.unpack(head)[:2]), {}, None)

    def _message(
        self,
        output: Output,
        table: Table,
        batch: Batch,
        calls: range,
        misfits: RowMisfits,
        failure: Failure | None,
    ) -> Message:
        """The results of the calls before the first failure, and that failure."""
        end = calls.stop
        parts = output.encode(table, batch, misfits)
        if misfits:
            end = min(misfits)
            failure = self._bad_result(*misfits[end])
            table = table.before(end)
            parts = output.encode(table, batch, {})
        head = _HEAD.pack(calls.start, end, len(table.rows))
        return output.kind, [
            head,
            json.dumps(failure._asdict()).encode() if failure else b"",
            *parts,
        ]

    def _bad_result(self, field: str | None, message: str) -> Failure:
        return Failure("BadResult", message, self._script.module.result_line(field))
