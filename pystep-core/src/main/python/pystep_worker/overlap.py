"""Runs the rows of an `async def process` side by side, and keeps what came of each."""

from __future__ import annotations

import asyncio
import contextvars
import os
import pickle
import tempfile
import time
import types
from collections.abc import Callable, Generator, Iterator
from itertools import chain
from typing import IO, Any

from pystep_worker.coroutines import event_loop, wait_for
from pystep_worker.errors import Failure, RowError
from pystep_worker.frames import library_of
from pystep_worker.modes import snapshot
from pystep_worker.step import Resume, pause_before
from pystep_worker.values import plain, weight
from pystep_worker.watch import Timeout, Watch

# Of one generator. Further results wait on disk until those of all rows before it are out.
_BYTES_IN_MEMORY = 256 << 10


class _Call:
    def __init__(self, row: int) -> None:
        #: None once the call has ended, which tasks that it started may outlive.
        self.row: int | None = row
        #: The seconds for which its own code has held the loop.
        self.busy = 0.0
        self.late = False


_CURRENT: contextvars.ContextVar[_Call] = contextvars.ContextVar("call")


class Overlap:
    def __init__(
        self,
        function: Callable[..., Any],
        alone: Callable[..., Any],
        step: dict[str, Any],
        watch: Watch,
        failure_of: Callable[[BaseException], Failure],
    ) -> None:
        """`alone` makes one call of the function, and waits for it."""
        self.concurrency: int = step["concurrency"] or 16
        self._function = function
        self._alone = alone
        self._step = step
        self._watch = watch
        self._failure_of = failure_of
        self._outcomes: dict[int, Any] = {}
        self._gave_up: set[int] = set()
        self._busy = 0.0
        self._spool: IO[bytes] | None = None
        event_loop().set_task_factory(self._task)

    def has(self, row: int) -> bool:
        return row in self._outcomes

    def gave_up(self, row: int) -> bool:
        """Whether the row has had its retries here."""
        return row in self._gave_up

    def refuse(self, row: int, failure: Failure) -> None:
        self._outcomes[row] = RowError(failure)

    def result(self, *arguments: Any) -> Any:
        """Stands for `process` in the loop over rows."""
        if self._watch.page[0] not in self._outcomes:
            return self._alone(*arguments)
        outcome = self._outcomes.pop(self._watch.page[0])
        if type(outcome) is RowError:
            raise outcome
        return outcome

    def run(self, rows: range, arguments: Callable[[int, bool], list[Any]], resume: Resume) -> None:
        self._outcomes.clear()
        self._gave_up.clear()
        if self._spool:
            self._spool.truncate(0)
        waiting = iter(rows)
        running: dict[int, asyncio.Future[Any]] = {}

        async def lane() -> None:
            for row in waiting:
                running[row] = asyncio.ensure_future(self._tries(row, arguments, resume))
                await asyncio.wait([running[row]])
                if not running[row].cancelled():
                    self._outcomes[row] = running[row].result()
                del running[row]
                if self._gave_up and not self._step["goes_on"]:
                    # The run ends at the first failed row, so later ones count for nothing.
                    for later in [each for each in running if each > min(self._gave_up)]:
                        running[later].cancel()
                    return

        async def lanes() -> None:
            await asyncio.gather(*(lane() for _ in range(min(self.concurrency, len(rows)))))

        self._watch.leave()
        wait_for(lanes())

    async def _tries(
        self, row: int, arguments: Callable[[int, bool], list[Any]], resume: Resume
    ) -> Any:
        for tried in range(self._step["retries"] + 1):
            if tried:
                await asyncio.sleep(pause_before(tried - 1))
            call = _Call(row)
            mark = _CURRENT.set(call)
            task = asyncio.ensure_future(self._call(call, arguments(row, tried > 0), resume))
            _CURRENT.reset(mark)
            try:
                outcome = await self._within_time(task, call)
            finally:
                call.row = None
                task.cancel()
            if type(outcome) is not RowError:
                return outcome
            if not outcome.failure.may_pass:
                break
        self._gave_up.add(row)
        return outcome

    async def _call(self, call: _Call, arguments: list[Any], resume: Resume) -> Any:
        row = self._watch.page[0]
        try:
            resume.replay(row)
            result = self._function(*arguments)
            if isinstance(result, types.AsyncGeneratorType):
                result = await self._all_of(result)
            else:
                result = self._copied(await result)
            if row in self._watch.late:
                raise self._watch.late[row]
            return result
        except BaseException as error:
            if call.late:
                error = Timeout(self._watch.timeout).with_traceback(error.__traceback__)
            return RowError(self._failure_of(error))

    def _copied(self, result: Any) -> Any:
        """Other calls run before the result is converted, and might change it."""
        if library_of(result) or isinstance(result, Iterator):
            return result
        if self._step["mode"] == "cell":
            return plain(result)
        if type(result) is list and self._step["mode"] == "rows":
            return [each if library_of(each) else snapshot(each) for each in result]
        return snapshot(result) if type(result) is dict else result

    async def _all_of(self, generator: Any) -> Iterator[Any]:
        """To its end, since other rows may be waiting for something that it holds."""
        items: list[Any] = []
        places, room = [], _BYTES_IN_MEMORY
        async for item in generator:
            items.append(item.copy() if library_of(item) == "pandas" else snapshot(item))
            room -= 256 + weight(items[-1])
            if room < 0:
                self._spool = self._spool or tempfile.TemporaryFile()  # noqa: SIM115
                places.append(self._spool.seek(0, os.SEEK_END))
                pickle.dump(items, self._spool)
                items, room = [], _BYTES_IN_MEMORY
        return chain(chain.from_iterable(map(self._spooled, places)), items)

    def _spooled(self, place: int) -> Any:
        assert self._spool
        self._spool.seek(place)
        return pickle.load(self._spool)

    async def _within_time(self, task: asyncio.Future[Any], call: _Call) -> Any:
        timeout = self._watch.timeout
        start, busy = time.monotonic(), self._busy
        left = timeout
        while left > 0 and not task.done():
            await asyncio.wait([task], timeout=left)
            # The time in which other rows held the loop is not this one's.
            left = timeout - (time.monotonic() - start) + (self._busy - busy - call.busy)
        if not timeout or task.done():
            return await asyncio.shield(task)
        call.late = True
        task.cancel()
        # A script may catch the cancellation, and go on or return a value.
        await asyncio.wait([task], timeout=2)
        outcome = task.result() if task.done() and not task.cancelled() else None
        late = Failure("Timeout", str(Timeout(timeout)))
        return outcome if type(outcome) is RowError else RowError(late)

    def _task(self, loop: Any, coroutine: Any, **options: Any) -> Any:
        """Every task is watched as its row's, also those that the script starts."""
        call = _CURRENT.get(None)

        async def watched() -> Any:
            return await self._watched(coroutine, call)

        return asyncio.Task(watched() if call else coroutine, loop=loop, **options)

    @types.coroutine
    def _watched(self, coroutine: Any, call: Any) -> Generator[Any, Any, Any]:
        go_on, value = coroutine.send, None
        while True:
            row, start = call.row, time.monotonic()
            if row is not None:
                self._watch.enter(row)
                self._watch.start()
            try:
                awaited = go_on(value)
            except StopIteration as end:
                return end.value
            finally:
                spent = time.monotonic() - start
                call.busy += spent
                self._busy += spent
                if row is not None:
                    self._watch.leave()
            try:
                go_on, value = coroutine.send, (yield awaited)
            except BaseException as thrown:
                go_on, value = coroutine.throw, thrown
