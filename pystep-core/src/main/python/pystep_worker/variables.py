"""Mode variables: a snippet, made into a function of one row."""

from __future__ import annotations

from collections.abc import Callable
from types import FunctionType
from typing import Any

from pystep_worker.analysis.independence import why_sequential
from pystep_worker.analysis.snippet import Snippet
from pystep_worker.errors import invalid
from pystep_worker.frames.blocks import blocks
from pystep_worker.script import Script
from pystep_worker.structures import generated
from pystep_worker.values import plain


class Variables:
    """`process` takes the values of `fields` and, if partitioned, whether its row is the first and
    the last of a partition. It gives a tuple with `keys`, or if those are None a list of rows."""

    def __init__(self, script: Script, step: dict[str, Any]) -> None:
        snippet = script.snippet
        self._script, self._step = script, step
        self._namespace = script.new_namespace()
        self._base = dict(self._namespace)
        self._names = [field["name"] for field in step["input"]]
        self._outputs = script.output_variables()
        #: Takes the rows of `generateRow`.
        self.emit: Callable[[list[Any]], object] = self._refuse_rows
        #: The partition's keys from the start of its last row until `finish` runs.
        self._ending: tuple[Any, ...] | None = None
        self._begun = False
        #: From the start of `finish` until the next row.
        self.in_finish = False
        #: What a row that `finish` makes has in place of the input's values.
        self._passed: dict[str, Any] = {}

        given = self._given(snippet)
        reset = {variable: None for variable in self._outputs.values() if variable not in given}
        if step["result"]:
            reset[step["result"]] = None
        for variable in snippet.of_setup & set(self._outputs.values()):
            given.pop(variable, None)
            reset.pop(variable, None)
        #: The field that each of these variables starts a row as, and those that start as None.
        self.given, self.reset = given, list(reset)
        self.fields = list(dict.fromkeys([*given.values(), *step["partition_by"]]))
        self.is_partitioned = bool(step["partition_by"] or step["finish"])
        self.keys = None if step["active"] or step["result"] else list(self._outputs)
        if step["active"]:
            self._base["generateRow"] = self._generate_row
        # Local variables are twice as quick as a module's.
        simple = (
            self.keys is not None and not self.is_partitioned and len(given) == len(self.fields)
        )
        local = (
            snippet.with_locals([*given], [*reset], [*self._outputs.values()]) if simple else None
        )
        self.process = script.define(local) if local else self._generate(given, list(reset))
        if not self.is_partitioned:
            script.guarded(self._begin)
        self.why_sequential = self._judge(snippet, [*given, *reset])
        #: The objects that live from one row, or one partition, to the next.
        self.held = {
            name: value
            for name, value in self._namespace.items()
            if name not in {*given, *reset, "generateRow"}
        }

    def _given(self, snippet: Snippet) -> dict[str, str]:
        """The field for each input variable that the code may use."""
        bound = {name: field for name, field in self._step["bind"].items() if field in self._names}
        renamed = set(bound.values())
        given = {**{name: name for name in self._names if name not in renamed}, **bound}
        outputs = set(self._outputs.values())
        for variable, field in given.items():
            if variable in self._base or (variable in snippet.of_setup and variable not in outputs):
                raise invalid(
                    f"the input field {field!r} would overwrite the variable {variable!r}."
                    f" Give it another one, as in `bind: {{my_variable: {field}}}`"
                )
        for variable in sorted(outputs - set(given)):
            snippet.check_assigned(variable)
        used = snippet.mentioned
        return {v: field for v, field in given.items() if used is None or v in used or v in outputs}

    def _generate(self, given: dict[str, str], reset: list[str]) -> Callable[..., Any]:
        at = {field: f"a{n}" for n, field in enumerate(self.fields)}
        keys = "".join(f"{at[field]}, " for field in self._step["partition_by"])
        results = "".join(f"get({variable!r}), " for variable in self._outputs.values())
        result = "collect()" if self._step["result"] else f"({results})"
        result = "[]" if self._step["active"] else result
        lines = [
            *(f"names[{variable!r}] = {at[field]}" for variable, field in given.items()),
            *(f"names[{variable!r}] = None" for variable in reset),
            "body()",
            f"result = {result}",
        ]
        if self.is_partitioned:
            lines = [
                f"enter(first, ({keys}) if last else None)",
                *lines,
                "if last: return end(result)",
            ]
        parameters = ", ".join([*at.values(), *(["first", "last"] * self.is_partitioned)])
        function: Callable[..., Any] = generated(
            "\n    ".join([f"def generated({parameters}):", *lines, "return result"]),
            names=self._namespace,
            get=self._namespace.get,
            # Module code as a function keeps its meaning, and is quicker to call than exec().
            body=FunctionType(self._script.code, self._namespace),
            enter=self._enter,
            collect=self._collect,
            end=self._end,
        )
        return function

    def _enter(self, first: bool, ending: tuple[Any, ...] | None) -> None:
        self.in_finish = False
        # If `setup` failed, the next row tries it again.
        if first or not self._begun:
            self._begun, self._ending = False, None
            self._begin()
            self._begun = True
        self._ending, self._passed = ending, {}

    def _begin(self) -> None:
        self._namespace.clear()
        self._namespace.update(self._base)
        exec(self._script.setup, self._namespace)

    def _generate_row(self) -> None:
        values = {field: self._namespace.get(variable) for field, variable in self._outputs.items()}
        self.emit([{**self._passed, **plain(values)}])

    @staticmethod
    def _refuse_rows(_: list[Any]) -> None:
        raise RuntimeError("generateRow() belongs in `script` or `finish`")

    def _collect(self) -> list[Any]:
        result = blocks(self._namespace.get(self._step["result"]))
        renamed = (block.with_index(self._step).renamed(self._step["bind"]) for block in result)
        return [record for block in renamed for record in block.records()]

    def _end(self, result: Any) -> Any:
        result = plain(result)
        return result + self.finish()

    @property
    def owes_finish(self) -> bool:
        return self._ending is not None

    def finish(self) -> list[Any]:
        """Runs `finish`, and gives the rows of its `result`."""
        keys, self._ending, self.in_finish = self._ending or (), None, True
        if self._step["declared"] == "adds":
            self._passed = dict.fromkeys(self._names)
            self._passed.update(zip(self._step["partition_by"], keys))
        if self._step["result"]:
            self._namespace[self._step["result"]] = None
        exec(self._script.finish, self._namespace)
        return [{**self._passed, **row} if type(row) is dict else row for row in self._collect()]

    def _judge(self, snippet: Snippet, fresh: list[str]) -> str | None:
        by_partition = bool(self._step["partition_by"])
        if self.is_partitioned and not by_partition:
            return "`finish` follows the last row of the whole input"
        carried = None if by_partition else snippet.carried(fresh, self._outputs.values())
        if carried:
            return f"`{carried}` may keep its value from one row to the next"
        module = snippet.as_function([*fresh, "generateRow"], with_setup=by_partition)
        return why_sequential(module, self._namespace, entries=())
