"""The rows of one call, and the structures in which a script can get them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any

from pystep_worker.errors import invalid
from pystep_worker.frames import needs
from pystep_worker.inputs import Batch, InputField
from pystep_worker.types import View

Segment = tuple[Batch, int, int]


class Given:
    """Stretches of one or more batches; at least one, though it may be empty."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        self.segments = segments
        #: The first row's label in a pandas index.
        self.first_label = 0
        #: How many results these rows have given so far.
        self.results = 0
        #: For whatever is made of these rows once, and used for each of their results.
        self.cache: dict[Any, Any] = {}
        self.count = sum(end - start for _, start, end in segments)

    def _joined(self, column: Callable[[Batch], list[Any]]) -> list[Any]:
        return list(chain.from_iterable(column(b)[start:end] for b, start, end in self.segments))

    def values(self, name: str) -> list[Any]:
        return self._joined(lambda batch: batch.column(name))

    def pristine(self, name: str) -> list[Any]:
        """As the script got them, even if it has changed them in place."""
        return [v for b, start, end in self.segments for v in b.pristine(name, range(start, end))]

    def exact(self, name: str) -> list[Any]:
        """As the input has them, whatever `cast` and `decimals` say."""
        return self._joined(lambda batch: batch.verbatim(name))

    def taken(self, name: str, rows: Sequence[int]) -> list[Any]:
        """The values of these rows, and None for a row that is not here."""
        if ("values", name) not in self.cache:
            self.cache["values", name] = self.values(name)
        values = self.cache["values", name]
        return [values[row] if 0 <= row < self.count else None for row in rows]

    def arrow(self, name: str) -> Any:
        chunks = [arrow_of(batch, name)[start:end] for batch, start, end in self.segments]
        return needs("pyarrow").chunked_array(chunks)


def arrow_of(batch: Batch, name: str) -> Any:
    """A field of a batch as an Arrow array, as the script is to see it."""
    if (name, "arrow") not in batch.cache:
        from pystep_worker.frames import arrow

        field = batch.fields[name]
        described, zone = field.seen.described, field.view.timezone
        type_ = arrow.arrow_type(described, zone)
        if field.is_cast:
            parts: list[bytes] = []
            for why in field.seen.encode(batch.column(name), parts).values():
                raise ValueError(why)
            array = arrow.pa.array(batch.column(name), type_) if _has_text(described) else None
            array = arrow.read(type_, iter(parts), batch.count) if array is None else array
        else:
            array = arrow.read(type_, batch.stored(name), batch.count)
        if described["kind"] == "decimal" and field.view.decimals_as_float:
            # Arrow's own cast does not always give the nearest float.
            array = arrow.pa.array(batch.column(name), arrow.pa.float64())
        batch.cache[name, "arrow"] = array
    return batch.cache[name, "arrow"]


def _has_text(described: dict[str, Any]) -> bool:
    """The worker writes text without the offsets that Arrow needs."""
    return described["kind"] == "string" or any(map(_has_text, described.get("children", ())))


def builder(structure: str, fields: Mapping[str, InputField], view: View) -> Callable[[Given], Any]:
    """Makes the structure of this name. `fields` has each column's label and its field."""
    if structure == "dicts":
        return lambda given: _dicts(given, fields)
    if structure == "numpy":
        return _numpy(fields)
    if structure in ("pandas", "chunks"):
        from pystep_worker.frames.pandas_frames import PandasFrames

        return PandasFrames(fields, view).build
    from pystep_worker.frames import arrow

    for field in fields.values():
        if not arrow.is_readable(field.seen.described):
            raise invalid(
                f"`as: {structure}` cannot hand over the field {field.name!r} of type"
                f" {field.type.name}: leave it out in a step before, or use `as: pandas`"
            )
    convert = needs("polars").from_arrow if structure == "polars" else lambda table: table
    return lambda given: convert(
        arrow.pa.table({label: given.arrow(field.name) for label, field in fields.items()})
    )


def _dicts(given: Given, fields: Mapping[str, InputField]) -> list[dict[str, Any]]:
    columns = [given.values(field.name) for field in fields.values()]
    return [dict(zip(fields, row)) for _, *row in zip(range(given.count), *columns)]


def _numpy(fields: Mapping[str, InputField]) -> Callable[[Given], Any]:
    numpy = needs("numpy")
    kinds = {field.name: field.seen.described["kind"] for field in fields.values()}
    for name, kind in kinds.items():
        if kind not in ("boolean", "signed", "unsigned", "float", "decimal", "numeric"):
            raise invalid(
                f"`as: numpy` takes numbers and booleans, and the field {name!r} is {kind}:"
                " choose others with `fields`, or `cast` it"
            )

    def build(given: Given) -> Any:
        columns = [given.values(field.name) for field in fields.values()]
        whole = not any(None in column for column in columns)
        found = set(kinds.values()) if whole else set()
        dtype = bool if found == {"boolean"} else float
        if found and found <= {"signed", "unsigned"}:
            dtype = numpy.int64
        return numpy.array(columns, dtype).reshape(len(columns), given.count).T.copy()

    return build
