"""Results on their way out: converted to declared types, or drafted until their types are known."""

from __future__ import annotations

import pickle
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from pystep_worker import channel
from pystep_worker.errors import Failure, Misfit, RowMisfits, StepError
from pystep_worker.frames.columns import as_list, kind_of
from pystep_worker.inputs import Batch, InputField
from pystep_worker.records import Kept, Table
from pystep_worker.shapes import Shape
from pystep_worker.types import Type, View, type_of
from pystep_worker.types.layout import pack_bits
from pystep_worker.values import SCALARS, JsonText, Unreadable, plain

# What a RESULT says of each field.
_NEW, _KEPT, _MIXED, _UNCHANGED = b"n", b"k", b"m", b"u"


class Output:
    kind: int
    #: Whether failed rows stay in the output.
    keeps_failed = False

    def encode(self, table: Table, batch: Batch, misfits: RowMisfits) -> list[bytes]:
        """The parts that follow a message's head. They are of no use if a misfit was noted."""
        raise NotImplementedError

    def originals(self, batch: Batch, start: int, end: int) -> list[bytes]:
        """The parts that end a message: what stands in retyped fields if these rows fail."""
        raise NotImplementedError

    def expect(self, columns: dict[str, Any]) -> None:
        """Notes the columns of a result without rows. They count if no result has any."""


def _note(misfits: RowMisfits, row: int, name: str, why: str) -> None:
    misfits.setdefault(row, (name, f"field {name!r}: {why}"))


class Declared(Output):
    kind = channel.RESULT

    def __init__(self, fields: list[dict[str, Any]], view: View, keeps_failed: bool) -> None:
        self.keeps_failed = keeps_failed
        # A field is `retyped` if the input has one of its name but of another type.
        self._fields: list[tuple[str, Type, bool]] = [
            (field["name"], type_of(field, view), field["retyped"]) for field in fields
        ]
        self.names = [field["name"] for field in fields]
        self.retyped = {field["name"] for field in fields if field["retyped"]}
        #: The fields that are null where results lack them, and not the input's own.
        self.nulls: set[str] = set()

    def encode(self, table: Table, batch: Batch, misfits: RowMisfits) -> list[bytes]:
        rows = table.rows
        if not rows:
            return [b"", b""]
        states = []
        parts = [b"" if table.aligned else struct.pack(f"{len(rows)}i", *rows), b""]
        for name, type_, retyped in self._fields:
            values = table.columns.get(name, [None] * len(rows) if name in self.nulls else None)
            state = _KEPT if values is None else _MIXED if name in table.partial else _NEW
            if values is not None and type(values) is not list:
                from pystep_worker.frames import arrow

                if arrow.write(values, type_, parts):
                    states.append(_NEW)
                    continue
                values = as_list(values)
            if retyped and state != _NEW:
                originals = batch.originals(name, rows)
                values = [o if v is Kept else v for v, o in zip(values or originals, originals)]
                state = _NEW
            states.append(state)
            if values is not None:
                if state == _MIXED:
                    parts.append(pack_bits(value is Kept for value in values))
                    values = [None if value is Kept else value for value in values]
                for at, why in type_.encode(values, parts).items():
                    _note(misfits, rows[at], name, why)
        parts[1] = b"".join(
            _UNCHANGED if state == _NEW and name in table.unchanged else state
            for name, state in zip(self.names, states)
        )
        return parts

    def originals(self, batch: Batch, start: int, end: int) -> list[bytes]:
        parts: list[bytes] = []
        for name, type_, retyped in self._fields:
            if retyped:
                type_.encode(batch.originals(name, range(start, end)), parts)
        return parts


class _Evidence(NamedTuple):
    shape: Shape
    #: Whether the input has a field of this name whose type holds all the values.
    fits_input: bool


class Drafted(Output):
    """Pickles results for the JVM to keep, unread, until `infer` has seen the evidence of all."""

    kind = channel.DRAFT

    def __init__(self, inputs: Sequence[InputField], passed: Sequence[str]) -> None:
        """`passed` are the input fields that every result starts with, crossed over or not."""
        self._inputs = {field.name: field.type for field in inputs}
        self._passed = passed
        self._expected: dict[str, _Evidence] = {}

    def expect(self, columns: dict[str, Any]) -> None:
        for name, column in columns.items():
            shape = self._expected.setdefault(name, _Evidence(Shape(), name in self._inputs)).shape
            shape.kinds.update(filter(None, [kind_of(column)]))

    def encode(self, table: Table, batch: Batch, misfits: RowMisfits) -> list[bytes]:
        columns: dict[str, list[Any] | None] = dict.fromkeys(self._passed)
        evidence = {name: _Evidence(Shape(), True) for name in self._passed}
        for name, column in table.columns.items():
            array = column if column is not None else _own_array(name, table.rows, batch)
            sample = self._sample(name, array)
            if sample is not None:
                from pystep_worker.frames.arrow import compact

                # Pickling a slice would store the whole of its buffers.
                columns[name] = None if column is None else compact(column)
                fits = name in self._inputs and self._inputs[name].holds(sample)
                evidence[name] = _Evidence(Shape.of(sample), fits)
                continue
            values = None if column is None else as_list(column)
            seen = new = columns[name] = values and self._plain(name, values, table.rows, misfits)
            if values and new and new is not values:
                columns[name] = [v if type(v) is JsonText else p for v, p in zip(values, new)]
            if new is None or name in table.partial:
                before = batch.pristine(name, table.rows)
                seen = [b if v is Kept else v for v, b in zip(new or before, before)]
                new = [value for value in new or () if value is not Kept]
            fits = name in self._inputs and self._inputs[name].holds(new)
            evidence[name] = _Evidence(Shape.of(seen or ()), fits)
        expected, self._expected = self._expected, {}
        return [
            pickle.dumps((True, evidence) if table.rows else (False, expected)),
            pickle.dumps(table.like(table.rows, columns), pickle.HIGHEST_PROTOCOL),
        ]

    def _sample(self, name: str, column: Any) -> list[Any] | None:
        """A few values of an Arrow array that say as much about its type as all of them do."""
        if column is None or type(column) is list:
            return None
        from pystep_worker.frames import arrow

        own = self._inputs.get(name)
        # Arrow has a UUID as bytes, which would suggest another type.
        if own and not (own.exact and own.described["kind"] != "uuid" and arrow.fits(column, own)):
            return None
        extremes = arrow.extremes(column)
        sample = None if extremes is None else as_list(extremes)
        return None if sample is None or Unreadable in map(type, sample) else plain(sample)

    @staticmethod
    def _plain(name: str, values: list[Any], rows: Sequence[int], misfits: RowMisfits) -> list[Any]:
        if SCALARS.issuperset(map(type, values)):
            return values
        results = []
        for value, row in zip(values, rows):
            try:
                results.append(value if value is Kept else plain(value))
            except Misfit as misfit:
                results.append(None)
                _note(misfits, row, name, str(misfit))
        return results


def _own_array(name: str, rows: Sequence[int], batch: Batch) -> Any:
    """These rows of an input field, if the script got it from an Arrow array."""
    array = batch.cache.get((name, "arrow"))
    if array is None or type(rows) is not range or not batch.fields[name].exact:
        return None
    return array[rows.start : rows.stop]


def infer(pickled_evidence: Sequence[bytes]) -> dict[str, Any]:
    """The fields of all drafts; a type of None is that of the input's field."""
    merged: dict[str, _Evidence] = {}
    drafts = list(map(pickle.loads, pickled_evidence))
    with_rows = [evidence for has_rows, evidence in drafts if has_rows]
    for evidence in with_rows or [evidence for _, evidence in drafts]:
        for name, later in evidence.items():
            shape, fits = merged.get(name, (Shape(), True))
            merged[name] = _Evidence(shape.merge(later.shape), fits and later.fits_input)
    fields, notes = [], []
    for name, (shape, fits) in merged.items():
        mixes: list[str] = []
        try:
            fields.append({"name": name, "type": None if fits else shape.type(mixes)})
        except Misfit as misfit:
            message = f"no type can be inferred for field {name!r}: {misfit}. Declare its type"
            raise StepError(Failure("BadResult", message), invalid=False) from None
        notes += [f"field {name!r} {mix}" for mix in dict.fromkeys(mixes)]
    return {"fields": fields, "notes": notes}


def settled(pickled: bytes, names: Sequence[str]) -> Table:
    """A draft's results, with nulls for the fields that only other drafts have."""
    table: Table = pickle.loads(pickled)
    for name in names:
        table.columns.setdefault(name, [None] * len(table.rows))
    return table
