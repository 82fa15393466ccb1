"""A loaded step as the JVM's compiler takes it, or the reason why it cannot be compiled."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from types import FunctionType
from typing import Any

from pystep_worker.analysis.snippet import assigned
from pystep_worker.compiler import characters
from pystep_worker.compiler.names import Names
from pystep_worker.compiler.results import Results
from pystep_worker.compiler.tree import Builder, Node, Refusal
from pystep_worker.errors import Misfit
from pystep_worker.records import Records
from pystep_worker.script import Script
from pystep_worker.structures import Unpacked
from pystep_worker.variables import Variables

_MOST_LEVELS = 200
# Inference keeps these types whatever values of their class a script gives.
_HOLD_ALL = ("boolean", "integer", "double", "string", "date", "timestamp")


def translate(script: Script, step: dict[str, Any], variables: Variables | None) -> dict[str, Any]:
    try:
        return _Translation(script, step).of(variables)
    except Refusal as refusal:
        return {"refusal": str(refusal)}
    except Exception as error:
        # The script runs as well without.
        return {"refusal": f"the compiler cannot follow it ({type(error).__name__})"}


class _Translation:
    def __init__(self, script: Script, step: dict[str, Any]) -> None:
        self._script = script
        self._step = step
        self._tree = Builder()
        self._inputs = {field["name"]: field for field in step["input"]}

    def of(self, variables: Variables | None) -> dict[str, Any]:
        step = self._step
        for key in ("printed", "result", "partition_by", "finish", "infer_variables"):
            if step[key]:
                raise Refusal(f"the step has `{key}`")
        body, fields, passes = self._snippet(variables) if variables else self._function()
        nodes = _flat(body)
        for name in (node[2] for node in nodes if node[0] == "field"):
            if "cast" in self._inputs[name]:
                raise Refusal(f"it reads the field {name!r}, which has a `cast`")
        for name in () if step["declared"] else self._inputs.keys() & fields:
            if self._inputs[name]["type"] not in _HOLD_ALL:
                raise Refusal(f"the type of the field {name!r} is not declared")
        uses_text = any(node[0] == "call" and re.match(r"\.\w+\(", node[2]) for node in nodes)
        return {
            "body": body,
            "tables": self._tree.tables,
            "fields": fields,
            "passes": passes or step["mode"] == "cell" or step["declared"] == "adds",
            "characters": characters.tables() if uses_text else None,
        }

    def _function(self) -> Any:
        step, tree, namespace = self._step, self._tree, self._script.namespace
        for hook in filter(namespace.__contains__, ("init", "shutdown")):
            raise Refusal(f"the script has `{hook}`")
        definition = self._definition_of(namespace.get("process"))
        if not definition or len(definition.args.args) != 1:
            raise Refusal("`process` is no plain function of one argument")
        results = Results(tree, Names(namespace, set()), self._definition_of)
        results.mode, results.column = step["mode"], step["column"]
        results.row.fields = list(self._inputs)
        parameter, first = definition.args.args[0].arg, tree.block()
        if step["argument"]:
            first, results.names.variables[parameter] = tree.held(
                tree.node("field", step["argument"])
            )
        else:
            results.names.records[parameter] = results.row
        body, *rest = results.translate(
            definition.body, lambda: results.returned(None), self._match
        )
        return tree.block(first, body), *rest

    def _snippet(self, variables: Variables) -> Any:
        tree, body = self._tree, self._script.module.tree
        starts = {name: tree.node("field", field) for name, field in variables.given.items()}
        starts.update({name: tree.const(None) for name in variables.reset})
        names = Names(self._script.namespace, {*starts, *assigned(body)})
        names.variables = {name: tree.name() for name in starts}
        first = [tree.set(names.variables[name], value) for name, value in starts.items()]
        results = Results(tree, names, self._definition_of)
        results.mode = "active" if self._step["active"] else "variables"
        results.outputs, results.row.fields = self._script.output_variables(), list(self._inputs)
        last: Any = tree.block if self._step["active"] else results.emit_variables
        node, *rest = results.translate(body.body, last, self._match)
        return tree.block(*first, node), *rest

    def _definition_of(self, function: Any) -> ast.FunctionDef | None:
        """If it is just what a `def` at the top level made."""
        if type(function) is not FunctionType or function.__globals__ is not self._script.namespace:
            return None
        code = function.__code__
        for tree, filename in zip(self._script.trees, ("<setup>", self._script.filename)):
            for node in tree.body if code.co_filename == filename else ():
                if not isinstance(node, ast.FunctionDef) or node.decorator_list:
                    continue
                given = node.args
                is_plain = not (
                    given.posonlyargs or given.kwonlyargs or given.vararg or given.kwarg
                )
                if is_plain and (node.name, node.lineno) == (code.co_name, code.co_firstlineno):
                    return node
        return None

    def _match(self, keys: list[str], passes: bool) -> dict[str, str | None]:
        """By the very rules that a result meets in CPython, here with its keys as its values."""
        step = self._step
        if step["mode"] == "cell":
            return {key: key for key in keys if key not in step["drop"]}
        if step["positional"]:
            raise Refusal("the step has `positional`")
        hidden = [name for name in self._inputs if passes and name not in keys]
        try:
            table = Records(step, hidden, Unpacked([])).table_of_columns(
                {k: [k] for k in keys}, [0]
            )
        except Misfit as misfit:
            raise Refusal(str(misfit)) from None
        return {name: column[0] for name, column in table.columns.items()}


def _flat(node: Node) -> Sequence[Node]:
    nodes, level = [], [node]
    for _ in range(_MOST_LEVELS):
        nodes += level
        level = [child for each in level for child in each[3:]]
    if level:
        raise Refusal("it is too long, or nested too deeply")
    return nodes
