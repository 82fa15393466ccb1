"""Hands each row over as a pandas Series, in which each value keeps its own class."""

from __future__ import annotations

from collections.abc import Callable
from operator import eq
from typing import Any

from pystep_worker.errors import Misfit
from pystep_worker.frames import needs
from pystep_worker.frames.blocks import blocks
from pystep_worker.frames.columns import is_missing
from pystep_worker.values import SCALARS, Unreadable

Function = Callable[..., Any]
_READABLE = SCALARS - {Unreadable}


def _maker(names: list[str]) -> Function:
    """From a row's values to its Series.

    The parts are private to pandas, but its constructor takes several times as long as they do.
    """
    pandas, fromiter = needs("pandas"), needs("numpy").fromiter
    model = pandas.Series(None, pandas.Index(names), object)
    labels, first = model.index, model._mgr.blocks[0]
    labels.get_indexer(names)
    series, manager, block, place = pandas.Series, type(model._mgr), type(first), first.mgr_locs
    new, start, count = series.__new__, pandas.core.generic.NDFrame.__init__, len(names)

    def make(values: Any) -> Any:
        made = new(series)
        start(made, manager(block(fromiter(values, object, count), place, 1), labels._view()))
        made.__dict__["_name"] = None
        return made

    return make


def on_series(function: Function, step: dict[str, Any], mode: str, by_key: bool) -> Function:
    """`by_key` says that the function could not tell a dict from a Series, which costs far more."""
    series: Any = None
    make: Any = None

    def call(row: dict[str, Any]) -> Any:
        nonlocal make, series
        if by_key:
            return function(row.copy())
        if make is None:
            make, series = _maker(list(row)), needs("pandas").Series
        return function(make(row.values()))

    def as_rows(row: dict[str, Any]) -> list[Any]:
        result = call(row)
        if type(result) is series and result.dtype.kind == "O":
            labels = result.index.tolist()
            if labels and type(labels[0]) is str and len(set(labels)) == len(labels):
                result = dict(zip(labels, result.tolist()))
        if type(result) in (dict, list):
            values = result.values() if type(result) is dict else result
            # The usual result: one row of plain values, and no NaN.
            if values and _READABLE.issuperset(map(type, values)) and all(map(eq, values, values)):
                return [result.copy()]
        found = blocks(result, keep_nan=True)
        results = [each for block in found for each in block.with_index(step).records()]
        for record in results:
            for key in record if type(record) is dict else range(len(record)):
                # In a pandas result NaN means null, unless it is the one that came in.
                own = [row.get(key)] if type(key) is str else row.values()
                if is_missing(record[key]) and not any(record[key] is each for each in own):
                    record[key] = None
        return results

    def as_row(row: dict[str, Any]) -> Any:
        results = as_rows(row)
        if len(results) > 1:
            raise Misfit(f"process gave {len(results)} rows in place of one: use `mode: rows`")
        return results[0] if results else None

    return {"cell": call, "row": as_row, "rows": as_rows}[mode]
