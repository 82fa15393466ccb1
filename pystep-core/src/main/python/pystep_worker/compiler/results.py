"""The step's own function: the one whose values are results."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from pystep_worker.compiler.names import Record
from pystep_worker.compiler.statements import Statements
from pystep_worker.compiler.tree import Node, Refusal, refusal

# From a result's keys, and whether it has the input's fields too: for each output field that is not
# the input's own, the key that fills it, or None for a null.
Match = Callable[[list[str], bool], dict[str, "str | None"]]


class Results(Statements):
    mode = "cell"
    column = ""
    #: Of a snippet: each output field's variable.
    outputs: dict[str, str]

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.row = Record(self.tree, None)
        self._own: list[Record] = []
        #: Each result's node, the record that it starts from, and its further values.
        self._results: list[tuple[Node, Record | None, dict[str, Node]]] = []
        self._yields = False
        self._given_as_rows: set[str] = set()

    def translate(self, statements: list[ast.stmt], last: Callable[[], Node], match: Match) -> Any:
        """The tree, the output fields that it fills, and whether results have the input's too."""
        nodes = [node for each in statements for node in ast.walk(each)]
        self._yields = any(isinstance(node, ast.Yield) for node in nodes)
        given = [node.value for node in nodes if isinstance(node, (ast.Return, ast.Yield))]
        self._given_as_rows = {each.id for each in given if isinstance(each, ast.Name)}
        body = self.body(statements, last)
        fields: dict[str, None] = {}
        plans = []
        for _, record, values in self._results:
            # Only now are all the keys known that a loop may have set by then.
            held = {key: self._held(record, key) for key in record.written} if record else {}
            values = {**held, **values}
            plan = match(list(values), bool(record and record.fields is not None))
            plans.append(
                {
                    name: self.tree.const(None) if key is None else values[key]
                    for name, key in plan.items()
                }
            )
            fields.update(dict.fromkeys(plan))
        if not plans:
            raise Refusal("it gives no row")
        passed = {bool(record and record.fields is not None) for _, record, _ in self._results}
        inputs = fields.keys() & set(self.row.fields or ())
        if len(passed) > 1 or any(not inputs <= plan.keys() for plan in plans):
            raise Refusal("its results differ in which of the input's fields they have")
        for (node, _, _), filled in zip(self._results, plans):
            node += [filled.get(name) or self.tree.node("unbound") for name in fields]
        first = [node for record in (self.row, *self._own) for node in record.start()]
        return self.tree.block(*first, body), list(fields), passed.pop()

    def _held(self, record: Record, key: str) -> Node:
        # A result that lacks an input's field may keep it, or be an error. Any other is null.
        return self.tree.node(
            "get" if key in (self.row.fields or ()) else "peek", record.variable(key)
        )

    def emit(self, record: Record | None, values: dict[str, Node]) -> Node:
        # Also a value that is dropped is computed, since it might raise.
        held = {key: self.tree.held(value) for key, value in values.items()}
        node = self.tree.node("emit")
        self._results.append((node, record, {k: self.tree.get(v) for k, (_, v) in held.items()}))
        return self.tree.block(*(each for each, _ in held.values()), node)

    def emit_variables(self) -> Node:
        tree, names = self.tree, self.names
        values = {
            field: self.value(ast.Name(variable, ast.Load()))
            if variable not in names.variables or variable in names.constants
            else tree.get(names.variables[variable])
            for field, variable in self.outputs.items()
        }
        return self.emit(None, values)

    def _row(self, node: ast.expr) -> Node:
        record = self.names.record(node)
        return self.emit(record, {}) if record else self.emit(*self._literal(node))

    def _literal(self, node: ast.expr) -> tuple[Record | None, dict[str, Node]]:
        if not isinstance(node, ast.Dict):
            raise refusal(node, "gives a row that is no dict with constant keys")
        pairs = list(zip(node.keys, node.values))
        record = self.names.record(pairs[0][1]) if pairs and not pairs[0][0] else None
        values = {self.key(key or value): self.value(value) for key, value in pairs[bool(record) :]}
        if len(values) + bool(record) < len(pairs) or not all(node.keys[bool(record) :]):
            raise refusal(node)
        return record, values

    def returned(self, node: ast.expr | None) -> Node:
        is_none = node is None or (isinstance(node, ast.Constant) and node.value is None)
        if self._yields and (self.mode != "rows" or not is_none):
            raise Refusal("it is a generator that is not one of rows")
        if self.mode == "cell":
            return self.emit(None, {self.column: self.value(node or ast.Constant(None))})
        if node is None or is_none:
            return self.tree.block() if self.mode == "rows" else self.tree.node("fall_back")
        if isinstance(node, ast.IfExp):
            return self.tree.when(
                self.value(node.test), *map(self.returned, (node.body, node.orelse))
            )
        if self.mode == "rows" and isinstance(node, ast.List):
            return self.tree.block(*map(self._row, node.elts))
        if self.mode == "rows" and isinstance(node, ast.ListComp):
            return self._each(node, lambda: self._row(node.elt))
        return self._row(node)

    def effect(self, node: ast.expr) -> Node:
        if isinstance(node, ast.Yield) and node.value and self.mode == "rows":
            return self._row(node.value)
        is_ours = self.mode == "active" and "generateRow" not in self.names.variables
        if is_ours and ast.unparse(node) == "generateRow()":
            return self.emit_variables()
        return super().effect(node)

    def assignment(self, node: ast.stmt, targets: list[ast.expr], value: ast.expr) -> Node:
        name = getattr(targets[0], "id", "")
        is_only = len(targets) == 1 and node in self._only_bindings
        if not (is_only and name in self._given_as_rows and isinstance(value, ast.Dict)):
            return super().assignment(node, targets, value)
        # A result in the making.
        start, values = self._literal(value)
        if start:
            raise refusal(value)
        record = self.names.records[name] = Record(self.tree, None)
        record.written.update(dict.fromkeys(values))
        self._own.append(record)
        return self.tree.block(*(self.tree.set(record.variable(k), v) for k, v in values.items()))
