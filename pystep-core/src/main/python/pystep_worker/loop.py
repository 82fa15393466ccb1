"""The worker's one loop: answer the JVM's messages until it has no more."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from typing import Any

from pystep_worker import channel, needs, process
from pystep_worker.answers import HEAD, LAST
from pystep_worker.environments import Environment, supply
from pystep_worker.errors import StepError
from pystep_worker.frame_step import FrameStep
from pystep_worker.outputs import infer
from pystep_worker.row_step import RowStep
from pystep_worker.script import Script
from pystep_worker.step import Step
from pystep_worker.table_step import TableStep
from pystep_worker.tables import WholeTable
from pystep_worker.types import View
from pystep_worker.watch import Watch


class _Worker:
    # Set by the first two messages, which come in this order.
    _settings: dict[str, Any]
    _script: Script
    _step: Step

    def __init__(self, folder: str, watch: Watch) -> None:
        self._folder = folder
        self._watch = watch
        self._tables: dict[str, list[list[bytes]]] = {}
        connection = process.connect(folder)
        self._channel = channel.Channel(connection, process.reader(connection))

    def serve(self) -> None:
        self._channel.send_json(channel.HELLO, {"protocol": channel.VERSION})
        while message := self._channel.receive():
            try:
                self._answer(*message)
            except StepError as error:
                self._watch.leave()
                content = {**error.failure._asdict(), "invalid": error.invalid}
                self._channel.send_json(channel.FAILED, content)

    def _answer(self, kind: int, parts: list[bytes]) -> None:
        if kind == channel.BATCH:
            self._step.run(parts)
        elif kind == channel.SETTLE:
            self._step.settle(parts)
        elif kind == channel.RESUME:
            self._step.resume(json.loads(parts[0]))
        elif kind == channel.COMPILE:
            self._settings = {**json.loads(parts[0]), "folder": self._folder}
            self._script = Script(self._settings)
            self._channel.send_json(channel.REPLY, {**self._script.describe(), **self._wanted()})
        elif kind == channel.BUILD:
            environment = Environment(needs.packages(self._settings))
            environment.build()
            self._channel.send_json(channel.REPLY, environment.python)
        elif kind == channel.TABLE:
            self._tables.setdefault(parts.pop(1).decode(), []).append(parts)
        elif kind == channel.LOAD:
            step = self._step = self._load({**self._settings, **json.loads(parts[0])})
            reply: dict[str, Any] = {
                "crossing": list(step.crossing),
                "sequential": step.why_sequential,
            }
            reply.update(arrow=step.wants_arrow, concurrency=step.concurrency)
            self._channel.send_json(channel.REPLY, reply)
        elif kind == channel.INFER:
            self._tell(infer(parts))
        elif kind == channel.TRANSLATE:
            self._tell(self._step.translate())
        elif kind == channel.RERUN:
            self._step.rerun(parts)
        else:
            raise ValueError(f"unknown message {kind}")

    def _tell(self, content: Any) -> None:
        """In the form of a draft, as all that passes through the JVM's lanes has."""
        summary = json.dumps(content).encode()
        self._channel.send(channel.DRAFT, [HEAD.pack(0, 0, 0, LAST), b"", summary, b""])

    def _wanted(self) -> dict[str, Any]:
        """The Python that the step must move to; or that it has first to be built."""
        packages = needs.packages(self._settings)
        environment = Environment(packages) if packages else None
        if not environment or environment.is_current():
            return {}
        return {"environment": environment.python} if environment.is_ready() else {"build": True}

    def _load(self, step: dict[str, Any]) -> Step:
        script = self._script
        limited = needs.limit_threads(step, script.module)
        own = [*step["libraries"], *filter(None, [os.path.dirname(step["path"] or "")])]
        supply(needs.helpers(step, script.trees), own)
        script.given.update(step["resources"], params=step["params"])
        for each in step["tables"]:
            table = WholeTable(each, self._tables.pop(each["name"]), View.of(step))
            script.tables[each["name"]] = table
            script.given[each["name"]] = table.build()
        kind: type[Step] = RowStep if step["as"] in ("dict", "series") else FrameStep
        kind = TableStep if step["mode"] == "table" else kind
        loaded = kind(script, step, self._watch, self._channel)
        for name in limited if loaded.why_sequential and not step["workers"] else ():
            os.environ.pop(name, None)
        return loaded

    def shut_down(self) -> None:
        if hasattr(self, "_script"):
            self._script.shutdown()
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
