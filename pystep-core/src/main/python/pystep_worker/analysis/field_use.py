"""Which input fields a step reads and writes, so that its host can leave the others alone."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import Any

from pystep_worker.analysis.module import Module, text_constant
from pystep_worker.analysis.row_use import RowUse, given_rows
from pystep_worker.analysis.snippet import Snippet


def field_use(
    step: dict[str, Any], module: Module, use: RowUse | None, snippet: Snippet | None
) -> dict[str, Any]:
    """`reads` and `writes` are None where they may be any fields.

    `needs` are those of `reads` that the input must have, and `passes` says that each result starts
    as a copy of its row, whatever the step declares.
    """
    if step["mode"] == "variables" and snippet:
        if snippet.mentioned is None or any(map(step.get, ("result", "finish", "infer_variables"))):
            return _described(None, None)
        names = {*snippet.mentioned, *step["bind"].values(), *step["resources"], "params"}
        return _described(names, step["names"])
    if step["mode"] == "cell":
        if step["argument"] and step["source"]:
            return _described([step["argument"]], [step["column"]], True, [step["argument"]])
        needs = use.keys - use.written if use else ()
        return _described(use.keys if use else None, [step["column"]], True, needs)
    if not use or step["mode"] == "partition" or step["positional"] or step["printed"]:
        return _described(None, None)
    if use.passes_row:
        return _described(use.keys, use.written, True, use.keys - use.written)
    keys = _keys_of_results(module, step["mode"] == "rows")
    if keys is None:
        return _described(None, None)
    return _described(use.keys | keys, {*keys, *step["names"]}, False, use.keys - use.written)


def _described(
    reads: Iterable[str] | None,
    writes: Iterable[str] | None,
    passes: bool = False,
    needs: Iterable[str] = (),
) -> dict[str, Any]:
    return {
        "reads": None if reads is None else sorted(reads),
        "writes": None if writes is None else sorted(writes),
        "passes": passes,
        "needs": sorted(needs),
    }


def _keys_of_results(module: Module, gives_many: bool) -> set[str] | None:
    """If every result is a dict that is written out with constant keys."""
    keys: set[str | None] = set()
    for result in module.results():
        for row in given_rows(result, gives_many):
            keys.update(map(text_constant, row.keys) if isinstance(row, ast.Dict) else [None])
    return None if None in keys else {key for key in keys if key is not None}
