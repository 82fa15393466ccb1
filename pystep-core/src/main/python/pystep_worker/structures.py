"""Structures: the form in which a batch's rows reach `process`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from operator import contains
from typing import Any

from pystep_worker.inputs import Batch

# Calls `process` for each item, a row's number and then its arguments, into a mode's sink.
Loop = Callable[[Callable[..., Any], Iterator[Any], Any, memoryview], None]


def generated(source: str, **names: Any) -> Any:
    # Unpacking into named locals is far quicker than *arguments or dict(zip()).
    exec(compile(source, __file__, "exec"), names)
    return names["generated"]


def _loop(arity: int) -> Loop:
    arguments = "".join(f"a{at}, " for at in range(arity))
    loop: Loop = generated(
        "def generated(process, calls, sink, page):\n"
        f"    for page[0], {arguments} in calls:\n"
        f"        sink.append(process({arguments}))"
    )
    return loop


class Structure:
    loop: Loop
    _columns: list[list[Any]]

    def arguments(self, batch: Batch) -> list[list[Any]]:
        """One list for each parameter of `process`, with an item for each row."""
        raise NotImplementedError

    def of_row(self, batch: Batch, row: int, again: bool) -> list[Any]:
        """One row's arguments. `again` undoes what an earlier call has done to them."""
        if again:
            batch.restore(row)
        return [column[row] for column in self._columns]

    def deleted(self, names: list[str], rows: Sequence[int]) -> list[str]:
        """Those of the fields that the script took out of any of these rows of the last batch."""
        return []


class Dicts(Structure):
    """A real dict a row."""

    def __init__(self, names: Sequence[str], leading: Sequence[str]) -> None:
        """The values of the `leading` fields come before the dict, as arguments of their own."""
        self.loop = _loop(len(leading) + 1)
        self._leading = leading
        self._names = dict.fromkeys(names)
        self._rows: list[dict[str, Any]] = []
        items = ", ".join(f"{name!r}: a{at}" for at, name in enumerate(names))
        values = "".join(f"a{at}, " for at in range(len(names)))
        self._build = generated(f"generated = lambda rows: [{{{items}}} for _, {values} in rows]")

    def arguments(self, batch: Batch) -> list[list[Any]]:
        self._rows = self._build(zip(range(batch.count), *map(batch.columns.get, self._names)))
        self._columns = [*map(batch.columns.__getitem__, self._leading), self._rows]
        return self._columns

    def of_row(self, batch: Batch, row: int, again: bool) -> list[Any]:
        arguments = super().of_row(batch, row, again)
        if again:
            arguments[-1] = self._rows[row] = {n: batch.columns[n][row] for n in self._names}
        return arguments

    def deleted(self, names: list[str], rows: Sequence[int]) -> list[str]:
        given = list(map(self._rows.__getitem__, rows))
        crossed = filter(self._names.__contains__, names)
        return [name for name in crossed if not all(map(contains, given, repeat(name)))]


class Unpacked(Structure):
    """No dict at all, for a `process` that takes its fields as arguments."""

    def __init__(self, names: Sequence[str], with_bounds: bool = False) -> None:
        """With bounds, two more say whether a row is its partition's first, and its last."""
        self.loop = _loop(len(names) + 2 * with_bounds)
        self._with_bounds = with_bounds
        self._ended = True
        self._names = names

    def arguments(self, batch: Batch) -> list[list[Any]]:
        columns = self._columns = [batch.columns[name] for name in self._names]
        if self._with_bounds:
            last = [False] * batch.count
            for end in batch.ends:
                last[end - 1] = True
            columns += [self._ended, *last[:-1]], last
            self._ended = last[-1]
        return columns
