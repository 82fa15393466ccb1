"""The tree that crosses to the JVM. Its `Node` says what each kind of node does."""

from __future__ import annotations

import ast
import math
import re
from datetime import date, datetime
from typing import Any

#: The kind, the script's line, a value, and the children.
Node = list[Any]

_MOST_ENTRIES = 200_000
_BEYOND = re.compile("[^\0-\ud7ff\ue000-\uffff]")


class Refusal(Exception):
    """What keeps a script from compiling, as a sentence."""


def refusal(source: ast.AST, what: str = "") -> Refusal:
    text = ast.unparse(source).partition("\n")[0]
    shown = text if len(text) <= 40 else text[:40] + "..."
    return Refusal(f"line {getattr(source, 'lineno', 1)} {what or f'has `{shown}`'}")


def scalar(value: Any) -> list[Any] | None:
    """Its sort and its exact form; None if the JVM has no such value."""
    cls = type(value)
    if value is None or cls is bool:
        return ["NONE" if value is None else "BOOL", value]
    if cls is int and -(2**63) <= value < 2**63:
        return ["INT", value]
    if cls is float:
        return ["FLOAT", value.hex() if math.isfinite(value) else str(value)]
    if cls is str and (value.isascii() or not _BEYOND.search(value)):
        return ["STR", value]
    if cls is date or (cls is datetime and value.tzinfo is None):
        return ["DATE" if cls is date else "TIMESTAMP", value.isoformat()]
    return None


class Builder:
    """Makes nodes at the current line, and names for variables and labels."""

    def __init__(self) -> None:
        self.line = 1
        self.tables: list[list[Any]] = []
        self._made: dict[tuple[int, str], tuple[int, Any]] = {}
        self._count = self._entries = 0

    def node(self, kind: str, value: Any = None, *children: Node) -> Node:
        return [kind, self.line, value, *children]

    def name(self) -> int:
        self._count += 1
        if self._count > 5000:
            raise Refusal("it is too long")
        return self._count

    def const(self, value: Any) -> Node:
        return self.node("const", scalar(value))

    def call(self, operation: str, *arguments: Node) -> Node:
        return self.node("call", operation, *arguments)

    def block(self, *nodes: Node) -> Node:
        return self.node("block", None, *nodes)

    def get(self, variable: int) -> Node:
        return self.node("get", variable)

    def set(self, variable: int, value: Node) -> Node:
        return self.node("set", variable, value)

    def held(self, value: Node) -> tuple[Node, int]:
        """A statement that computes a value once, and its variable."""
        variable = self.name()
        return self.set(variable, value), variable

    def when(self, test: Node, then: Node, otherwise: Node | None = None) -> Node:
        return self.node("if", None, self.call("bool", test), then, otherwise or self.block())

    def choice(self, test: Node, then: Node, otherwise: Node) -> Node:
        result = self.name()
        chosen = self.when(test, self.set(result, then), self.set(result, otherwise))
        return self.block(chosen, self.get(result))

    def table(self, whole: Any, use: str, source: ast.AST) -> int:
        """Of a container's "members", its "items" or its "places". Each is made once."""
        if (id(whole), use) not in self._made:
            self._entries += len(whole)
            if self._entries > _MOST_ENTRIES:
                raise refusal(source, f"uses tables of more than {_MOST_ENTRIES:,} entries")
            pairs = whole.items() if use == "items" else [(each, None) for each in whole]
            if use == "places":
                pairs = [*enumerate(whole), *enumerate(whole, -len(whole))]
            entries = [[scalar(key), scalar(value)] for key, value in pairs]
            if any(None in entry or entry[0] == ["FLOAT", "nan"] for entry in entries):
                raise refusal(source, "uses a table of more than plain numbers and text")
            # The container stays alive here, so that no other gets its id.
            self._made[id(whole), use] = len(self.tables), whole
            self.tables.append(entries)
        return self._made[id(whole), use][0]
