"""Which input row each row of a returned frame came from.

That is a guess. Whoever uses it compares the values, so a wrong guess changes no value.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pystep_worker.frames import library_of
from pystep_worker.frames.columns import as_list
from pystep_worker.frames.given import Given
from pystep_worker.values import SCALARS, Unreadable

_KEY_KINDS = ("signed", "unsigned", "string", "float", "decimal", "timestamp", "instant", "uuid")
# Arrow hashes all the given rows anew for each block of results, where a dict is made once.
_MOST_REHASHED = 100


class Results(NamedTuple):
    """Consecutive results of one call."""

    columns: dict[str, Any]
    length: int
    #: The index of a pandas frame, or None.
    labels: Any
    given: Given
    #: How many results of the given rows came before these.
    first: int


def labelled_rows(index: Any, given: Given) -> list[int] | None:
    """The rows that a pandas index of integers names."""
    if index is None or index.dtype.kind != "i" or index.hasnans:
        return None
    labels: list[int] = index.tolist()
    return [label - given.first_label for label in labels] if given.first_label else labels


def source_rows(results: Results) -> Sequence[int]:
    """By a field whose values tell the rows apart; else by pandas' index; else by position."""
    by_fields = _by_fields(results.columns, results.given)
    found = next(by_fields, None)
    by_position = range(results.first, results.first + results.length)
    labelled = labelled_rows(results.labels, results.given)
    # Labels mislead after `reset_index`, and a field after it has been rewritten. So the labels
    # win only if some field agrees with them, or if none tells the rows apart.
    is_reset = labelled in (list(by_position), list(range(results.length)))
    if labelled and not is_reset and (found is None or found == labelled or labelled in by_fields):
        return labelled
    return found or by_position


def _by_fields(columns: dict[str, Any], given: Given) -> Iterator[list[int]]:
    """The source rows according to each field that tells them."""
    fields = given.segments[0][0].fields
    for name, column in columns.items():
        field = fields.get(name)
        if field and field.exact and field.seen.described["kind"] in _KEY_KINDS:
            is_arrow = library_of(column) == "pyarrow" and given.count <= _MOST_REHASHED * len(
                column
            )
            rows = (_rows_in_arrow if is_arrow else _rows_in_python)(column, name, given)
            if rows:
                yield rows


def _rows_in_arrow(column: Any, name: str, given: Given) -> list[int]:
    from pystep_worker.frames import arrow

    return arrow.positions(column, given.arrow(name))


def _rows_in_python(column: Any, name: str, given: Given) -> list[int]:
    """Empty if two given rows have the same value, or if a result's value is in no given row."""
    if ("places", name) not in given.cache:
        places = {_key(value): row for row, value in enumerate(given.values(name))}
        given.cache["places", name] = places if len(places) == given.count else {}
    places = given.cache["places", name]
    rows = [places.get(_key(value), -1) for value in as_list(column)] if places else []
    return [] if -1 in rows else rows


def _key(value: Any) -> Any:
    return value if type(value) in SCALARS and type(value) is not Unreadable else id(value)
