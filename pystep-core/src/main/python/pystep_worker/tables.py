"""Whole tables, which a script finds as globals."""

from __future__ import annotations

from typing import Any

from pystep_worker.errors import Failure, StepError
from pystep_worker.frames.given import Given, builder
from pystep_worker.inputs import Batch, InputField
from pystep_worker.types import View


class WholeTable:
    def __init__(self, described: dict[str, Any], batches: list[list[bytes]], view: View) -> None:
        fields = {each["name"]: InputField(each, view) for each in described["fields"]}
        loaded = [Batch(fields, parts, lazy=True) for parts in batches]
        self.structure: str = described["as"]
        self.given = Given([(batch, 0, batch.count) for batch in loaded])
        columns = {label: fields[name] for label, name in described["columns"].items()}
        build = builder(self.structure, columns, view)
        try:
            self.value = build(self.given)
        except (ArithmeticError, TypeError, ValueError) as error:
            message = f"cannot make the table {described['name']!r}: {error}"
            raise StepError(Failure(type(error).__name__, message), invalid=False) from None
