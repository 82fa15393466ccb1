"""Which input row each row of a returned frame came from.

The host uses this only to write a value as its file spelt it, and checks that the value is the
same. So a wrong guess changes no value.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from pystep_worker.frames.blocks import Block
from pystep_worker.frames.columns import as_list
from pystep_worker.frames.given import Given
from pystep_worker.values import SCALARS, Unreadable

_KEY_KINDS = ("signed", "unsigned", "string", "float", "decimal", "timestamp", "instant", "uuid")


def source_rows(columns: dict[str, Any], block: Block, given: Given) -> Sequence[int]:
    """By a field whose values tell the rows apart; else by pandas' index; else by position."""
    first = given.cache.get("results", 0)
    given.cache["results"] = first + block.count
    by_fields = _by_fields(columns, given)
    found = next(by_fields, None)
    if block.index is not None and block.index.dtype.kind == "i":
        labelled: list[int] = (block.index - given.first_label).tolist()
        # Labels mislead after `reset_index`, and a field after it has been rewritten. So the labels
        # win only if some field agrees with them, or if none tells the rows apart.
        is_reset = labelled == list(range(block.count))
        if not is_reset and (found is None or found == labelled or labelled in by_fields):
            return labelled
    return found or range(first, first + block.count)


def _by_fields(columns: dict[str, Any], given: Given) -> Iterator[list[int]]:
    """The source rows according to each field that tells them."""
    fields = given.segments[0][0].fields
    for name in columns:
        field = fields.get(name)
        if field and field.exact and field.seen.described["kind"] in _KEY_KINDS:
            places = _places(name, given)
            values = as_list(columns[name]) if places else []
            rows = [places.get(_key(value), -1) for value in values]
            if rows and -1 not in rows:
                yield rows


def _places(name: str, given: Given) -> dict[Any, int]:
    """The row of each of a field's values; empty if two rows have the same."""
    if ("places", name) not in given.cache:
        places = {_key(value): row for row, value in enumerate(given.values(name))}
        given.cache["places", name] = places if len(places) == given.count else {}
    found: dict[Any, int] = given.cache["places", name]
    return found


def _key(value: Any) -> Any:
    return value if type(value) in SCALARS and type(value) is not Unreadable else id(value)
