"""The worker's one loop: answer the JVM's messages until it has no more."""

from __future__ import annotations

import contextlib
import json
import sys
from typing import TYPE_CHECKING, Any

from pystep_worker import channel, needs, process
from pystep_worker.environments import Environment
from pystep_worker.errors import StepError
from pystep_worker.watch import Watch

if TYPE_CHECKING:
    from pystep_worker.work import Work


def _other_environment(settings: dict[str, Any]) -> Environment | None:
    """The step's own, unless it has none or this worker runs in it."""
    packages = needs.packages(settings)
    environment = Environment(packages) if packages else None
    return environment if environment and not environment.is_current() else None


class _Worker:
    def __init__(self, folder: str, watch: Watch) -> None:
        self._folder = folder
        self._watch = watch
        self._work: Work | None = None
        connection = process.connect(folder)
        self._channel = channel.Channel(connection, process.reader(connection))

    def serve(self) -> None:
        self._channel.send_json(channel.HELLO, {"protocol": channel.VERSION})
        while message := self._channel.receive():
            kind, parts = message
            try:
                if kind == channel.COMPILE:
                    settings = {**json.loads(parts[0]), "folder": self._folder}
                    self._channel.send_json(channel.REPLY, self._compile(settings))
                else:
                    assert self._work
                    self._work.answer(kind, parts)
            except StepError as error:
                self._watch.leave()
                content = {**error.failure._asdict(), "invalid": error.invalid}
                self._channel.send_json(channel.FAILED, content)

    def _compile(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Names the Python that the step must move to; or says whether that has to be built."""
        other = _other_environment(settings)
        if other and other.is_ready():
            return {"environment": other.python}
        # Only now, since a worker that hands its step on needs none of it.
        from pystep_worker.work import Work

        self._work = Work(settings, self._watch, self._channel)
        return {**self._work.script.describe(), "build": other is not None}

    def shut_down(self) -> None:
        if self._work:
            self._work.script.shutdown()
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):
                stream.flush()

    def say_farewell(self) -> None:
        with contextlib.suppress(OSError):
            self._channel.send(channel.REPLY, [])


def serve(folder: str, page: memoryview, timeout: float) -> None:
    process.take_streams()
    worker = _Worker(folder, Watch(folder, page, timeout))
    try:
        process.heed_endings(folder)
        # The JVM may give up on a run while an answer is on its way.
        with contextlib.suppress(ConnectionError):
            worker.serve()
        process.ignore_stop()
    except BaseException as error:
        process.leave_if_forked(error)
        worker.shut_down()
        if isinstance(error, process.Stopped):
            process.exit_as_stopped()
        raise
    worker.shut_down()
    worker.say_farewell()
