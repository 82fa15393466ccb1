"""Results on their way out: converted to declared types, or drafted until their types are known."""

from __future__ import annotations

import pickle
import struct
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple

from pystep_worker import channel
from pystep_worker.errors import Failure, Misfit, RowMisfits, StepError
from pystep_worker.inputs import Batch, InputField
from pystep_worker.records import Kept, Table
from pystep_worker.shapes import Shape
from pystep_worker.types import Type, View, type_of
from pystep_worker.types.layout import pack_bits
from pystep_worker.values import SCALARS, plain

# What a RESULT says of each field.
_NEW, _KEPT, _MIXED = b"n", b"k", b"m"


class Piece(NamedTuple):
    """Results by column, with the values that the script left alone told apart."""

    rows: Sequence[int]
    #: None for a column that was kept whole; else its values, of which some may be Kept.
    columns: dict[str, list[Any] | None]
    #: The columns in which some are.
    mixed: set[str]

    def before(self, row: int) -> Piece:
        end = bisect_left(self.rows, row)
        columns = {name: each and each[:end] for name, each in self.columns.items()}
        return Piece(self.rows[:end], columns, self.mixed)


def piece_of(table: Table, batch: Batch) -> Piece:
    piece = Piece(table.rows, {}, set())
    for name, values in table.columns.items():
        flags = name in batch.columns and batch.unchanged(name, values, table.rows)
        if isinstance(flags, list):
            values = [Kept if flag else value for flag, value in zip(flags, values)]
        if isinstance(flags, list) or name in table.partial:
            piece.mixed.add(name)
        piece.columns[name] = None if flags is True else values
    return piece


class Output:
    kind: int

    def encode(self, piece: Piece, batch: Batch, misfits: RowMisfits) -> list[bytes]:
        """The parts that follow a message's head. They are of no use if a misfit was noted."""
        raise NotImplementedError


def _note(misfits: RowMisfits, row: int, name: str, why: str) -> None:
    misfits.setdefault(row, (name, f"field {name!r}: {why}"))


class Declared(Output):
    kind = channel.RESULT

    def __init__(self, fields: list[dict[str, Any]], view: View) -> None:
        # A field is `retyped` if the input has one of its name but of another type.
        self._fields: list[tuple[str, Type, bool]] = [
            (field["name"], type_of(field, view), field["retyped"]) for field in fields
        ]
        self.names = [field["name"] for field in fields]
        self.retyped = {field["name"] for field in fields if field["retyped"]}

    def encode(self, piece: Piece, batch: Batch, misfits: RowMisfits) -> list[bytes]:
        rows = piece.rows
        states = []
        parts = [b"" if type(rows) is range else struct.pack(f"{len(rows)}i", *rows), b""]
        for name, type_, retyped in self._fields:
            values = piece.columns.get(name)
            state = _KEPT if values is None else _MIXED if name in piece.mixed else _NEW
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
        parts[1] = b"".join(states)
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

    def encode(self, piece: Piece, batch: Batch, misfits: RowMisfits) -> list[bytes]:
        columns: dict[str, list[Any] | None] = dict.fromkeys(self._passed)
        evidence = {name: _Evidence(Shape(), True) for name in self._passed}
        for name, values in piece.columns.items():
            seen = new = columns[name] = values and self._plain(name, values, piece.rows, misfits)
            if new is None or name in piece.mixed:
                before = batch.pristine(name, piece.rows)
                seen = [b if v is Kept else v for v, b in zip(new or before, before)]
                new = [value for value in new or () if value is not Kept]
            fits = name in self._inputs and self._inputs[name].holds(new)
            evidence[name] = _Evidence(Shape.of(seen or ()), fits)
        return [
            pickle.dumps(evidence) if piece.rows else b"",
            pickle.dumps(Piece(piece.rows, columns, piece.mixed), pickle.HIGHEST_PROTOCOL),
        ]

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


def infer(pickled_evidence: Sequence[bytes]) -> dict[str, Any]:
    """The fields of all drafts; a type of None is that of the input's field."""
    merged: dict[str, _Evidence] = {}
    for pickled in pickled_evidence:
        for name, later in pickle.loads(pickled).items():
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


def settled(pickled_piece: bytes, names: Sequence[str]) -> Piece:
    """A draft's piece, with nulls for the fields that only other pieces have."""
    piece: Piece = pickle.loads(pickled_piece)
    for name in names:
        piece.columns.setdefault(name, [None] * len(piece.rows))
    return piece
