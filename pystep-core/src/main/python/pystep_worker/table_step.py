"""Mode table: a snippet that runs once, on whole inputs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pystep_worker.errors import Misfit, nearest
from pystep_worker.frame_step import FrameStep
from pystep_worker.frames.blocks import Block, blocks
from pystep_worker.frames.columns import joined
from pystep_worker.frames.matching import Matcher
from pystep_worker.frames.partitions import Cursor


class TableStep(FrameStep):
    """Its tables are globals, and its one batch has no rows."""

    def _load(self) -> None:
        self._plan((), ())
        self._matcher = Matcher(self._step, by_row=True)
        self._copies = self._has_run = False
        self.why_sequential = "mode table runs once"
        self._namespace = self._script.new_namespace()
        tables = list(self._script.tables.values())
        #: The only source, if there is just one.
        self._source = tables[0] if len(tables) == 1 else None
        for variable in filter(
            None, [self._step["result"], *self._script.output_variables().values()]
        ):
            if variable not in self._namespace:
                self._script.snippet.check_assigned(variable)

    def _call(self, cursor: Cursor) -> None:
        if self._has_run:
            self._script.given.update({name: t.build() for name, t in self._script.tables.items()})
            self._namespace = self._script.new_namespace()
        self._has_run = True
        self._watch.start()
        exec(self._script.code, self._namespace)
        self._watch.pause()
        given = self._source.given if self._source else cursor.take()
        if self._step["declared"] == "adds":
            self._gather(self._joined_to_source(), given, {})
            return
        for block in self._results():
            self._gather(block, given, {})

    def _variable(self, name: str) -> Any:
        if name not in self._namespace:
            raise Misfit(f"the script did not assign {name!r}{nearest(name, self._namespace)}")
        return self._namespace[name]

    def _results(self) -> Iterator[Block]:
        if self._step["result"]:
            return self._blocks(self._variable(self._step["result"]), 0)
        variables = self._script.output_variables().values()
        return blocks({variable: self._variable(variable) for variable in variables})

    def _joined_to_source(self) -> Block:
        assert self._source, "the JVM lets `adds` through only with one source"
        given, found = self._source.given, [block for block in self._results() if block.count]
        count = sum(block.count for block in found)
        if count != given.count:
            raise Misfit(
                f"the result has {count:,} rows and the source {given.count:,}, so `adds` cannot"
                " join them: use `returns`"
            )
        matched = [self._columns(block, {}) for block in found]
        columns = {
            name: given.exact(name) for name in self._names if name not in self._step["drop"]
        }
        for name in self._step["names"]:
            columns[name] = joined([each[name] for each in matched if name in each])
        self._matcher = Matcher({**self._step, "bind": {}}, by_row=True)
        return Block(list(columns), list(columns.values()), count, is_frame=True)
