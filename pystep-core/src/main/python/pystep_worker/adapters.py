"""Wrappers that give `process` another way in or out, and leave the loop around it as it is."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from types import GeneratorType
from typing import Any

from pystep_worker.errors import Misfit, show
from pystep_worker.frames import needs
from pystep_worker.frames.blocks import blocks
from pystep_worker.frames.columns import is_missing
from pystep_worker.script import Script

Function = Callable[..., Any]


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


def on_series(function: Function, mode: str) -> Function:
    """Hands a row's dict over as a pandas Series, in which each value keeps its own class."""
    pandas, numpy = needs("pandas"), needs("numpy")
    labels: Any = None

    def call(row: dict[str, Any]) -> Any:
        nonlocal labels
        if labels is None:
            labels = pandas.Index(list(row))
        values = numpy.fromiter(row.values(), object, len(row))
        return function(pandas.Series(values, labels.copy(), object, copy=False))

    def as_rows(row: dict[str, Any]) -> list[Any]:
        given: dict[Any, Any] = dict(row)
        results = [each for block in blocks(call(row), keep_nan=True) for each in block.records()]
        for record in results:
            for key in record if type(record) is dict else range(len(record)):
                # In a pandas result NaN means null, unless it is the one that came in.
                if is_missing(record[key]) and record[key] is not given.get(key):
                    record[key] = None
        return results

    def as_row(row: dict[str, Any]) -> Any:
        results = as_rows(row)
        if len(results) > 1:
            raise Misfit(f"process gave {len(results)} rows in place of one: use `mode: rows`")
        return results[0] if results else None

    return {"cell": call, "row": as_row, "rows": as_rows}[mode]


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
    """Makes rows of the lines that a call prints. They come before those that it returns."""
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

    def process(*arguments: Any) -> Iterator[Any]:
        lines: list[bytes] = []
        printed.of_call = lines
        try:
            result = function(*arguments)
            # A generator prints only as it is run.
            many = isinstance(result, (GeneratorType, list))
            returned = list(result) if many else [] if result is None else [result]
        finally:
            printed.of_call = None
        yield from rows_of(b"".join(lines).decode())
        yield from returned

    return process
