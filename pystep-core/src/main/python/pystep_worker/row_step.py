"""Steps that call the script once a row: a structure and a mode, joined by one loop."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from pystep_worker import adapters
from pystep_worker.analysis.independence import why_sequential
from pystep_worker.analysis.unpacking import unpack
from pystep_worker.channel import Channel
from pystep_worker.errors import Failure, RowMisfits
from pystep_worker.inputs import Batch
from pystep_worker.modes import Cell, Mode, PieceFull, Row, Rows, UnpackedRow
from pystep_worker.records import Records
from pystep_worker.script import Script
from pystep_worker.step import NO_ROW, Step
from pystep_worker.structures import Dicts, Structure, Unpacked
from pystep_worker.variables import Variables


class RowStep(Step):
    _process: Callable[..., Any]
    _structure: Structure
    _mode: Mode

    def __init__(
        self, script: Script, step: dict[str, Any], marker: memoryview, channel: Channel
    ) -> None:
        super().__init__(script, step, marker, channel)
        # Kept from batch to batch, since a range would make each number anew.
        self._numbers: list[int] = []
        if step["mode"] == "variables":
            self._load_snippet()
        else:
            self._load_function()

    def _load_function(self) -> None:
        step, script, use = self._step, self._script, self._script.row_use
        used = [name for name in self._names if use is None or name in use.keys]
        if step["argument"]:
            used = [step["argument"]]
        source = step["script_field"] or step["script_file_field"]
        if source:
            self._process = adapters.dispatching(script, is_path=not step["script_field"])
            self.why_sequential = "each row brings its own script"
        else:
            self._process = script.load()
            self.why_sequential = why_sequential(script.module, script.namespace)

        unpacked = None
        if use and step["as"] == "dict" and not step["printed"]:
            mutable = {field.name for field in self._inputs if field.mutable}
            unpacked = unpack(use, used, mutable, one_row=step["mode"] == "row")
        if unpacked:
            self._process = script.define(unpacked.function)
        sources = [source] if source else []
        self._structure = (
            Unpacked([*sources, *used]) if unpacked or step["argument"] else Dicts(used, sources)
        )
        if step["as"] == "series":
            self._process = adapters.on_series(self._process, step["mode"])
        if self._printed:
            self._process = adapters.printing(
                self._process, self._printed, step["delimiter"], step["quotechar"]
            )

        passed = self._names if step["mode"] == "cell" or (use and use.passes_row) else []
        self._plan([*sources, *used], passed)
        keys = unpacked.keys if unpacked else None
        shown = set(used if keys is None else keys)
        self._mode = self._mode_of(step["mode"], [n for n in passed if n not in shown], keys)

    def _load_snippet(self) -> None:
        variables = Variables(self._script, self._step)
        self._process = variables.process
        self._structure = Unpacked(variables.fields, with_bounds=variables.is_partitioned)
        self.why_sequential = variables.why_sequential
        self._plan(
            [*variables.fields, *self._step["partition_by"]],
            self._names if self._step["infer_variables"] else (),
        )
        self._mode = self._mode_of("rows" if variables.keys is None else "row", [], variables.keys)

    def _mode_of(self, mode: str, hidden: list[str], keys: list[str] | None) -> Mode:
        shared = self.why_sequential is not None
        if mode == "cell":
            return Cell(self._step["column"], shared)
        records = Records(self._step, hidden, self._structure)
        if mode == "rows":
            return Rows(records, shared, self._marker)
        return Row(records, shared) if keys is None else UnpackedRow(records, shared, keys)

    def run(self, parts: list[bytes]) -> None:
        batch = Batch(self.crossing, parts)
        count = batch.count
        if len(self._numbers) != count:
            self._numbers = list(range(count))
        calls = zip(self._numbers, *self._structure.arguments(batch))
        start = 0
        while start < count:
            end, failure = self._call(calls, start, count)
            misfits: RowMisfits = {}
            done = range(start, end)
            table = self._mode.take(done, misfits).mark_kept(batch)
            if not self._send(self._output, table, batch, done, misfits, failure, end == count):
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
        except BaseException as error:
            return marker[0], self._failure_of(error)
        finally:
            marker[0] = NO_ROW
