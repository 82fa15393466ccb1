"""The worker's one loop: answer the JVM's messages until it has no more."""

from __future__ import annotations

import contextlib
import json
import sys

from pystep_worker import channel, process
from pystep_worker.errors import StepError
from pystep_worker.outputs import infer
from pystep_worker.script import Script
from pystep_worker.step import Step


class _Worker:
    # Set by the first two messages, which come in this order.
    _script: Script
    _step: Step

    def __init__(self, folder: str) -> None:
        self._marker = process.row_marker(folder)
        connection = process.connect(folder)
        self._channel = channel.Channel(connection, process.reader(connection))

    def serve(self) -> None:
        self._channel.send_json(channel.HELLO, {"protocol": channel.VERSION})
        while message := self._channel.receive():
            try:
                self._answer(*message)
            except StepError as error:
                content = {**error.failure._asdict(), "invalid": error.invalid}
                self._channel.send_json(channel.FAILED, content)

    def _answer(self, kind: int, parts: list[bytes]) -> None:
        if kind == channel.BATCH:
            for message in self._step.run(int.from_bytes(parts[0], "little"), parts[1:]):
                self._channel.send(*message)
        elif kind == channel.SETTLE:
            self._channel.send(*self._step.settle(int.from_bytes(parts[0], "little"), parts[1:]))
        elif kind == channel.COMPILE:
            self._script = Script(**json.loads(parts[0]))
            self._channel.send_json(channel.REPLY, self._script.describe())
        elif kind == channel.LOAD:
            step = self._step = Step(self._script, json.loads(parts[0]), self._marker)
            reply = {"crossing": step.crossing, "sequential": step.why_sequential}
            self._channel.send_json(channel.REPLY, reply)
        elif kind == channel.INFER:
            self._channel.send_json(channel.REPLY, infer(parts))
        else:
            raise ValueError(f"unknown message {kind}")

    def shut_down(self) -> None:
        if hasattr(self, "_script"):
            self._script.shutdown()
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):
                stream.flush()
        with contextlib.suppress(OSError):
            self._channel.send(channel.REPLY, [])


def serve(folder: str) -> None:
    worker = _Worker(folder)
    try:
        process.heed_stop()
        # The JVM may give up on a run while an answer is on its way.
        with contextlib.suppress(ConnectionError):
            worker.serve()
        process.ignore_stop()
    except process.Stopped:
        process.exit_as_stopped()
    finally:
        worker.shut_down()
