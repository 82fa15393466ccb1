"""A worker's one step, from its compiled script on: what each of the JVM's messages does to it."""

from __future__ import annotations

import json
import os
from typing import Any

from pystep_worker import channel, needs
from pystep_worker.analysis.state import State
from pystep_worker.answers import HEAD, LAST
from pystep_worker.environments import Environment, supply
from pystep_worker.frame_step import FrameStep
from pystep_worker.outputs import infer
from pystep_worker.row_step import RowStep
from pystep_worker.script import Script
from pystep_worker.step import Step
from pystep_worker.table_step import TableStep
from pystep_worker.tables import WholeTable
from pystep_worker.types import View
from pystep_worker.watch import Watch


class Work:
    # Set by LOAD, which comes before any rows.
    _step: Step

    def __init__(self, settings: dict[str, Any], watch: Watch, link: channel.Channel) -> None:
        self.script = Script(settings)
        self._settings = settings
        self._watch = watch
        self._channel = link
        self._tables: dict[str, list[list[bytes]]] = {}
        self._state: State | None = None

    def answer(self, kind: int, parts: list[bytes]) -> None:
        if kind == channel.BATCH:
            self._step.run(parts)
        elif kind == channel.SETTLE:
            self._step.settle(parts)
        elif kind == channel.RESUME:
            self._step.resume(json.loads(parts[0]))
        elif kind == channel.BUILD:
            environment = Environment(needs.packages(self._settings))
            environment.build()
            self._channel.send_json(channel.REPLY, environment.python)
        elif kind == channel.TABLE:
            self._tables.setdefault(parts.pop(1).decode(), []).append(parts)
        elif kind == channel.LOAD:
            settings = {**self._settings, **json.loads(parts[0])}
            step = self._step = self._load(settings)
            reply: dict[str, Any] = {
                "crossing": [
                    each["name"] for each in settings["input"] if each["name"] in step.crossing
                ],
                "sequential": step.why_sequential,
            }
            reply.update(arrow=step.wants_arrow, concurrency=step.concurrency)
            reply["check_seconds"] = self._watch_state(settings)
            self._channel.send_json(channel.REPLY, reply)
        elif kind == channel.INFER:
            self._tell(infer(parts))
        elif kind == channel.TRANSLATE:
            self._tell(self._step.translate())
        elif kind == channel.RERUN:
            self._step.rerun(parts)
        elif kind == channel.CHECK:
            self._tell(self._changed_global(ends_trial=json.loads(parts[0])))
        else:
            raise ValueError(f"unknown message {kind}")

    def _watch_state(self, step: dict[str, Any]) -> float | None:
        """Notes what the script holds, if that decides on workers. Gives the time that it took."""
        if self._step.why_sequential is None and step["workers"] != 1 and not step["on_trial"]:
            self._step.trust()
        if self._step.why_sequential or step["workers"] or needs.is_one_call(step):
            return None
        self._state = State(self._step.held(), self.script.namespace)
        return self._state.seconds

    def _changed_global(self, ends_trial: bool) -> str | None:
        name = self._state.changed() if self._state else None
        if name is None and ends_trial:
            self._step.trust()
        return name

    def _tell(self, content: Any) -> None:
        """In the form of a draft, as all that passes through the JVM's lanes has."""
        summary = json.dumps(content).encode()
        self._channel.send(channel.DRAFT, [HEAD.pack(0, 0, 0, LAST), b"", summary, b""])

    def _load(self, step: dict[str, Any]) -> Step:
        script = self.script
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
