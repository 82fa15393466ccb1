"""Wrappers that give `process` another way in or out, and leave the loop around it as it is."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from itertools import chain
from types import GeneratorType
from typing import Any

from pystep_worker.errors import Misfit, show
from pystep_worker.frames.blocks import is_row
from pystep_worker.modes import without_return
from pystep_worker.script import Script

Function = Callable[..., Any]
_END = object()


def dispatching(script: Script, is_path: bool) -> Function:
    """Takes a module's source or path before the argument for its `process`."""
    loaded: dict[str, tuple[Script, Function]] = {}

    def process(source: Any, argument: Any) -> Any:
        if type(source) is not str:
            raise Misfit(f"the row's script is {show(source)}, not text")
        if source not in loaded:
            loaded[source] = script.load_another(source, is_path)
        module, function = loaded[source]
        module.init()
        return function(argument)

    return process


class Printed(io.RawIOBase):
    """Stands behind sys.stdout from before the script's top level, which may hold on to that."""

    def __init__(self) -> None:
        self.of_call: list[bytes] | None = None
        sys.stdout = io.TextIOWrapper(self, "utf-8", write_through=True)

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        if self.of_call is None:
            return os.write(1, data)
        self.of_call.append(bytes(data))
        return len(data)


def printing(function: Function, printed: Printed, delimiter: str, quote: str | None) -> Function:
    """Makes rows of the lines that a call prints. They come before those that it gives next."""
    plain = rf"(?P<plain>(?:(?!{re.escape(delimiter)})[^\r\n])*)"
    mark = re.escape(quote or "")
    quoted = rf"{mark}(?P<quoted>(?:[^{mark}]|{mark}{mark})*){mark}|" if quote else ""
    cell = re.compile(rf"(?:{quoted}{plain})(?:(?P<more>{re.escape(delimiter)})|\r?\n|\r|\Z)")

    def rows_of(text: str) -> Iterator[list[str | None]]:
        at = 0
        row: list[str | None] = []
        while at < len(text) or row:
            found = cell.match(text, at)
            assert found, "a plain cell matches anywhere"
            if found["plain"] is None:
                row.append(found["quoted"].replace(f"{quote}{quote}", f"{quote}"))
            elif quote and found["plain"].startswith(quote):
                raise Misfit(f"process printed a quote that it did not close: {show(text[at:])}")
            else:
                row.append(found["plain"] or None)
            at = found.end()
            if not found["more"]:
                yield row
                row = []

    def caught(lines: list[bytes], call: Function, *arguments: Any) -> Any:
        printed.of_call = lines
        try:
            return call(*arguments)
        finally:
            printed.of_call = None

    def in_turns(results: Iterator[Any], lines: list[bytes]) -> Iterator[Any]:
        """A generator prints only as it is run, and its results must be taken as they come."""
        while (result := caught(lines, next, results, _END)) is not _END:
            text = b"".join(lines).decode()
            if text.endswith("\n") and not (quote and text.count(quote) % 2):
                lines.clear()
                yield from rows_of(text)
            yield result
        yield from rows_of(b"".join(lines).decode())

    def process(*arguments: Any) -> Any:
        lines: list[bytes] = []
        result = caught(lines, function, *arguments)
        if isinstance(result, GeneratorType):
            return in_turns(iter(without_return(result)), lines)
        if not lines:
            return result
        many = type(result) is list and not is_row(result)
        returned = result if many else [] if result is None else [result]
        return chain(rows_of(b"".join(lines).decode()), returned)

    return process
