"""Steps that call the script once a row: a structure and a mode, joined by one loop."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

from pystep_worker import adapters
from pystep_worker.analysis.unpacking import unpack
from pystep_worker.answers import LAST, OPEN
from pystep_worker.channel import Channel
from pystep_worker.errors import Failure, RowMisfits
from pystep_worker.modes import Cell, Mode, PieceFull, Row, Rows, UnpackedRow
from pystep_worker.records import Records
from pystep_worker.script import Script
from pystep_worker.series import on_series
from pystep_worker.step import Step
from pystep_worker.structures import Dicts, Structure, Unpacked
from pystep_worker.supervisor import NO_ROW
from pystep_worker.variables import Variables
from pystep_worker.watch import Watch

if TYPE_CHECKING:
    from pystep_worker.overlap import Overlap


class RowStep(Step):
    _process: Callable[..., Any]
    _structure: Structure
    _mode: Mode
    _overlap: Overlap | None = None
    _variables: Variables | None = None

    def __init__(self, script: Script, step: dict[str, Any], watch: Watch, link: Channel) -> None:
        super().__init__(script, step, watch, link)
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
            self.why_sequential = script.why_sequential()

        if script.coroutine and not step["printed"]:
            self._load_overlap(script.coroutine)
        by_key = script.use_by_key() if step["as"] == "series" else None
        # A Series converts the value of a key that it did not have.
        if by_key and not (by_key.written & by_key.read) <= set(self._names):
            by_key = None
        if by_key and not by_key.passes_row and by_key.keys <= set(used):
            used = [name for name in used if name in by_key.keys]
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
            self._process = on_series(self._process, step, step["mode"], by_key is not None)
        if self._printed:
            self._process = adapters.printing(
                self._process, self._printed, step["delimiter"], step["quotechar"]
            )

        passed = self._names if step["mode"] == "cell" or (use and use.passes_row) else []
        self._plan([*sources, *used], passed)
        keys = unpacked.keys if unpacked else None
        shown = set(used if keys is None else keys)
        self._mode = self._mode_of(step["mode"], [n for n in passed if n not in shown], keys)

    def _load_overlap(self, function: Callable[..., Any]) -> None:
        from pystep_worker.overlap import Overlap

        if self._step["as"] == "series":
            function = on_series(function, self._step, "cell", False)
        self._overlap = Overlap(function, self._process, self._step, self._watch, self._failure_of)
        self._process = self._overlap.result
        self.concurrency = self._overlap.concurrency

    def _load_snippet(self) -> None:
        variables = self._variables = Variables(self._script, self._step)
        self._process = variables.process
        self._structure = Unpacked(variables.fields, with_bounds=variables.is_partitioned)
        self.why_sequential = variables.why_sequential
        self._plan(
            [*variables.fields, *self._step["partition_by"]],
            self._names if self._step["infer_variables"] else (),
        )
        self._mode = self._mode_of("rows" if variables.keys is None else "row", [], variables.keys)
        if isinstance(self._mode, Rows):
            variables.emit = self._mode.add

    def _mode_of(self, mode: str, hidden: list[str], keys: list[str] | None) -> Mode:
        if mode == "cell":
            return Cell(self._step["column"])
        records = Records(self._step, hidden, self._structure)
        if mode == "rows":
            return Rows(records, self._watch.page, self._spill)
        return Row(records) if keys is None else UnpackedRow(records, keys)

    def held(self) -> dict[str, Any]:
        return self._variables.held if self._variables else super().held()

    def trust(self) -> None:
        self._mode.copies = False

    def translate(self) -> dict[str, Any]:
        from pystep_worker.compiler.translation import translate

        return translate(self._script, self._step, self._variables)

    def _run(self) -> None:
        answer, resume = self._answer, self._resume
        count, row = answer.batch.count, answer.sent
        if len(self._numbers) != count:
            self._numbers = list(range(count))
        calls: Iterator[Any] = zip(self._numbers, *self._structure.arguments(answer.batch))
        if row:
            next(islice(calls, row - 1, None))
        while row < count:
            stop = self._stop_after(row) if resume.deaths or self._one_by_one() else count
            if self._overlap and not resume.careful and not self._overlap.has(row):
                self._start_together(row)
            some = calls if stop == count else islice(calls, stop - row)
            row, failure = self._call(some, row, stop)
            if failure:
                self._after_failure(row, failure)
                row += 1
            if row < count and (answer.is_open or resume.careful or (failure and resume.deaths)):
                self._send(row, 0)
        if not resume.careful:
            self._watch.page[0] = NO_ROW
        self._send(count, LAST)
        self._watch.page[0] = NO_ROW

    def _stop_after(self, row: int) -> int:
        """Where the loop must next leave off, in a batch that workers have died on."""
        later = [start for start, _ in self._resume.deaths if start > row]
        return row + 1 if self._one_by_one() else min(later, default=self._answer.batch.count)

    def _one_by_one(self) -> bool:
        """A timeout that the script has caught shows only once the loop has left off."""
        return self._resume.careful or bool(self._retries and self._watch.timeout)

    def _start_together(self, first: int) -> None:
        """Makes the calls of all further rows. The loop then only collects what came of them."""
        assert self._overlap
        rows = range(first, self._answer.batch.count)
        self._watch.enter(first)
        try:
            if not self._resume.deaths.get((first, 0)):
                self._script.init()
                self._overlap.run(rows, self._arguments, self._resume)
        except BaseException as error:
            self._overlap.refuse(first, self._failure_of(error))

    def _arguments(self, row: int, again: bool) -> list[Any]:
        return self._structure.of_row(self._answer.batch, row, again)

    def _call(self, calls: Iterator[Any], start: int, stop: int) -> tuple[int, Failure | None]:
        """Goes on until the calls end, a piece is full or a row fails; says where it stopped."""
        watch = self._watch
        watch.page[0] = start
        try:
            if self._resume.deaths:
                self._resume.replay(start)
            if not (self._overlap and self._overlap.has(start)):
                self._script.init()
        except BaseException as error:
            next(calls)
            return start, self._failure_of(error)
        try:
            if watch.timeout:
                watch.start()
            self._structure.loop(self._process, calls, self._mode.sink(), watch.page)
            if watch.timeout:
                watch.pause()
                if self._retries and watch.late:
                    raise watch.late[start]
            return stop, None
        except PieceFull:
            watch.pause()
            return watch.page[0] + 1, None
        except BaseException as error:
            failure = self._failure_of(error)
            return watch.page[0], failure

    def _after_failure(self, row: int, failure: Failure | None) -> None:
        answer = self._answer
        self._mode.drop(row, row - answer.sent - len(answer.failures))
        for retry in range(self._retries):
            if not self._may_retry(row, failure):
                break
            self._back_off(retry)
            _, failure = self._call(iter([(row, *self._arguments(row, True))]), row, row + 1)
            if not failure:
                return
            self._mode.drop(row, row - answer.sent - len(answer.failures))
        assert failure
        if self._step["partition_by"]:
            failure = self._explained(failure, range(row, row + 1))
        answer.fail(row, row + 1, failure)
        if not self._goes_on:
            self._send(row + 1, LAST)
        elif self._variables and self._variables.owes_finish:
            self._finish_after(row)

    def _may_retry(self, row: int, failure: Failure | None) -> bool:
        # After `finish`, the row's own part would count twice.
        in_finish = self._variables and self._variables.in_finish
        is_tried = self._overlap and self._overlap.gave_up(row)
        return bool(failure and failure.may_pass and not in_finish and not is_tried)

    def _finish_after(self, row: int) -> None:
        """A partition's last row has failed, and `finish` may still have the others' results."""
        assert self._variables
        self._send(row + 1, 0)
        self._watch.start()
        try:
            rows = self._variables.finish()
            if isinstance(self._mode, Rows):
                self._mode.add(rows)
            self._watch.pause()
        except BaseException as error:
            failure = self._explained(self._failure_of(error), range(row, row + 1))
            self._answer.fail(row, row + 1, failure)
            self._mode.drop(row, 0)
        self._send(row + 1, 0)

    def _spill(self, row: int) -> None:
        """Sends the results before this row's; or if there are none, what it has given so far."""
        assert isinstance(self._mode, Rows)
        clock = self._watch.pause()
        if row > self._answer.sent:
            self._send(row, 0)
        else:
            misfits: RowMisfits = {}
            table = self._mode.take((), row + 1, misfits).mark_kept(self._answer.batch)
            self._answer.send(table, self._answer.sent, misfits, OPEN)
            self._mode.parted = True
        self._watch.resume(clock)

    def _send(self, end: int, flags: int) -> None:
        answer, late = self._answer, self._watch.late
        rows = (
            self._without_failed(answer.sent, end) if answer.failures else range(answer.sent, end)
        )
        misfits: RowMisfits = {}
        for row in [row for row in late if row < end] if late else ():
            misfits[row] = self._script.blame(late.pop(row))
        table = self._mode.take(rows, end, misfits).mark_kept(answer.batch)
        answer.send(table, end, misfits, flags)

    def _without_failed(self, start: int, end: int) -> list[int]:
        rows: list[int] = []
        for failed, after, _ in self._answer.failures:
            rows += self._numbers[start:failed]
            start = after
        return rows + self._numbers[start:end]

    def _forget(self) -> None:
        self._mode.drop(0, 0)
        self._watch.late.clear()
