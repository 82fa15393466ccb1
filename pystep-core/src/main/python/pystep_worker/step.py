"""What every loaded step has: its fields, its output, and what it does about a failed call."""

from __future__ import annotations

import gc
import json
import time
from collections.abc import Collection
from typing import Any

from pystep_worker.adapters import Printed
from pystep_worker.answers import HEAD, LAST, OPEN, Answer, Answered
from pystep_worker.channel import Channel
from pystep_worker.errors import Failure, Misfit, RowError, StepError, show
from pystep_worker.inputs import Batch, InputField
from pystep_worker.outputs import Declared, Drafted, Output, settled
from pystep_worker.process import Stopped, leave_if_forked
from pystep_worker.records import Table
from pystep_worker.script import Script
from pystep_worker.types import View
from pystep_worker.watch import Watch


class Resume:
    """Of a batch that other workers have died on. Each death stands for one try of its call."""

    def __init__(self, told: dict[str, Any]) -> None:
        #: The first row that has no answer yet.
        self.start: int = told.get("start", 0)
        #: Whether workers died between calls, so that each call must be sent before the next.
        self.careful: bool = told.get("careful", False)
        #: The death that took the earlier rows of the first call's partition with it.
        self.lost = Failure(*told["lost"]) if told.get("lost") else None
        self.deaths: dict[tuple[int, int], list[Failure]] = {}
        for row, end, failure in told.get("deaths", ()):
            self.deaths.setdefault((row, end), []).append(Failure(*failure))

    def replay(self, row: int, end: int = 0) -> None:
        """Raises in place of a try that a worker has died of."""
        if self.deaths.get((row, end)):
            raise RowError(self.deaths[row, end].pop(0))


_FIRST_TIME = Resume({})
_ENDINGS = frozenset({Stopped, Answered, StepError})


def pause_before(retry: int) -> float:
    """The seconds before a call is repeated, the first time being 0."""
    return min(0.1 * 2.0 ** min(retry, 10), 30)


class Step:
    #: Why the script needs a single worker; None if its calls are independent.
    why_sequential: str | None
    #: Whether text should come with its offsets, as Arrow has it.
    wants_arrow = False
    #: How many rows a worker runs at once.
    concurrency = 1
    #: Whether a column is decoded only when it is asked for.
    _is_lazy = False

    def __init__(self, script: Script, step: dict[str, Any], watch: Watch, link: Channel) -> None:
        self._script = script
        self._step = step
        self._watch = watch
        self._channel = link
        self._view = View.of(step)
        self._inputs = [InputField(field, self._view) for field in step["input"]]
        #: The host's hidden fields, which each result takes from its source row.
        self._lineage = [InputField(field, self._view) for field in step["lineage"]]
        self._names = [field.name for field in self._inputs]
        self._goes_on: bool = step["goes_on"]
        self._retries: int = step["retries"]
        self._resume = _FIRST_TIME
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
        self.crossing.update((field.name, field) for field in self._lineage)
        self._output: Output
        self._passed = passed
        if declared is None:
            self._output = Drafted(
                [*self._inputs, *self._lineage], [n for n in passed if n not in self._step["drop"]]
            )
        else:
            self._output = Declared(declared, self._view, self._step["keeps_failed"])
        self._answer = self._answer_in(self._output)

    def _answer_in(self, output: Output) -> Answer:
        return Answer(self._channel, output, self._goes_on, self._misfit, self._script.warn)

    def held(self) -> dict[str, Any]:
        """The globals that must stay as they are, if calls are independent."""
        return self._script.namespace

    def trust(self) -> None:
        """Stops copying each result, which guards it against changes by a later call."""
        raise NotImplementedError

    def resume(self, told: dict[str, Any]) -> None:
        self._resume = Resume(told)

    def run(self, parts: list[bytes]) -> None:
        """Answers a BATCH. The first failure ends it, unless failed rows have somewhere to go."""
        self._answer.begin(Batch(self.crossing, parts, self._is_lazy), self._resume.start)
        try:
            if self._resume is not _FIRST_TIME:
                self._answer.void()
            self._run()
        except Answered:
            self._forget()
            self._watch.leave()
        self._resume = _FIRST_TIME

    def _run(self) -> None:
        raise NotImplementedError

    def _forget(self) -> None:
        """Drops the results that have gathered."""
        raise NotImplementedError

    def _failure_of(self, error: BaseException) -> Failure:
        """What an exception out of the running call means for its rows."""
        leave_if_forked(error)
        self._watch.pause()
        if type(error) in _ENDINGS:
            raise error
        if self._watch.late:
            error = self._watch.late.pop(self._watch.page[0], error)
        if type(error) is Misfit:
            return self._bad_result(None, str(error))
        if type(error) is RowError:
            return error.failure
        # A traceback costs more than many rows, and only the run's first is shown.
        return self._script.blame(error, self._names, traced=not self._answer.failures)

    def _back_off(self, retry: int) -> None:
        self._watch.leave()
        if self._answer.is_open:
            self._answer.void()
        time.sleep(pause_before(retry))

    def _bad_result(self, field: str | None, message: str) -> Failure:
        return Failure("BadResult", message, self._script.result_line(field))

    def _misfit(self, row: int, call: range, why: Any) -> Failure:
        failure = why if isinstance(why, Failure) else self._bad_result(*why)
        return self._explained(failure, call)

    def translate(self) -> dict[str, Any]:
        """For the JVM's compiler."""
        raise NotImplementedError

    def _declare(self, plan: bytes) -> Declared:
        if self._settling is None:
            self._settling = Declared(json.loads(plan), self._view, self._step["keeps_failed"])
            self._answer = self._answer_in(self._settling)
        return self._settling

    def rerun(self, parts: list[bytes]) -> None:
        """Runs a batch of a compiled script again, now that its types are inferred."""
        output = self._declare(parts.pop(1))
        names = {*self.crossing, *output.retyped}
        self.crossing = {each.name: each for each in self._inputs if each.name in names}
        output.nulls = set(output.names) - set(self._passed)
        self.run(parts)

    def settle(self, parts: list[bytes]) -> None:
        """Converts a draft to the inferred fields, which are the same for each draft."""
        shape, plan, head, failures, draft, *columns = parts
        output = self._declare(plan)
        fields = {each.name: each for each in self._inputs if each.name in output.retyped}
        start, end, results, flags = HEAD.unpack(head)
        self._answer.begin(Batch(fields, [shape, *columns]), start)
        listed = self._answer.failures
        for first, stop, *cause in json.loads(failures or "[]"):
            listed.append((first, stop, Failure(*cause) if cause else listed[-1][2]))
        table = settled(draft, output.names) if results else Table.empty()
        try:
            self._answer.send(table, end, {}, flags & OPEN | LAST)
        except Answered:
            return

    def _explained(self, failure: Failure, call: range) -> Failure:
        """Says which rows share the failure: those of a batch, or of a partition."""
        batch = self._answer.batch
        keys = [name for name in self._step["partition_by"] if name in batch.fields]
        if keys and call.start < batch.count:
            key = ", ".join(f"{name} = {show(batch.exact(name)[call.start])}" for name in keys)
            where = f"in the partition {key}"
        elif len(call) < 2 or self._step["mode"] == "partition":
            return failure
        elif self._goes_on:
            where = f"in a batch of {len(call):,} rows: `isolate_errors` finds those at fault"
        else:
            where = f"in the batch that starts with this row, of length {len(call):,}"
        return failure._replace(message=f"{failure.message} ({where})")
