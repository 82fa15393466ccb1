"""Whole tables, which a script finds as globals."""

from __future__ import annotations

from typing import Any

from pystep_worker.errors import Failure, StepError
from pystep_worker.frames.given import Given, builder
from pystep_worker.inputs import Batch, InputField
from pystep_worker.types import View


class WholeTable:
    def __init__(self, described: dict[str, Any], batches: list[list[bytes]], view: View) -> None:
        self._fields = {each["name"]: InputField(each, view) for each in described["fields"]}
        self._name = described["name"]
        self._batches = batches
        columns = {label: self._fields[name] for label, name in described["columns"].items()}
        self._build = builder(described["as"], columns, view)

    def build(self) -> Any:
        """The table as it came in, whatever a script has done to an earlier one."""
        loaded = [Batch(self._fields, parts, lazy=True) for parts in self._batches]
        self.given = Given([(batch, 0, batch.count) for batch in loaded])
        try:
            return self._build(self.given)
        except (ArithmeticError, TypeError, ValueError) as error:
            message = f"cannot make the table {self._name!r}: {error}"
            raise StepError(Failure(type(error).__name__, message), invalid=False) from None
