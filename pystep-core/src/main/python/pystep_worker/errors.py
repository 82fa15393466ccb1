"""What can go wrong with a step, as it crosses to the JVM."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable
from typing import NamedTuple, Optional, Union

MAX_DEPTH = 64
MAX_FIELDS = 20_000
MAX_VALUE_BYTES = 64 << 20


class Failure(NamedTuple):
    type: str
    message: str
    line: int | None = None
    traceback: str = ""

    @property
    def may_pass(self) -> bool:
        """Whether it is worth another try."""
        return self.type != "BadResult"


class StepError(Exception):
    """A failure that belongs to no row. `invalid` blames the step's definition, not its run."""

    def __init__(self, failure: Failure, invalid: bool) -> None:
        self.failure = failure
        self.invalid = invalid


def invalid(message: str, line: int | None = None) -> StepError:
    return StepError(Failure("InvalidScript", message, line), invalid=True)


class RowError(Exception):
    """A row's failure that has already been described."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Misfit(Exception):
    """A result that cannot become what the step's output needs. The message says why."""


# For each row of a batch whose result cannot stand: the field at fault, if any, and the reason.
RowMisfits = dict[int, Union[tuple[Optional[str], str], Failure]]

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = _SHORT.maxlong = 100


def show(value: object) -> str:
    """A value for a message: short, and valid text whatever the value holds."""
    try:
        return _SHORT.repr(value)
    except Exception:
        return f"a value of type {type(value).__name__}"


def nearest(name: object, known: Iterable[str]) -> str:
    """A suggestion to append to a message, or nothing."""
    import difflib

    by_case = {each.lower(): each for each in known}
    close = difflib.get_close_matches(str(name).lower(), by_case, 1)
    return f" (did you mean {by_case[close[0]]!r}?)" if close else ""
