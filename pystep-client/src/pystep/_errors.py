"""What the engine's failures become."""

from __future__ import annotations

from typing import Any


class PystepError(Exception):
    """The engine cannot do what was asked, or cannot be reached."""


class InvalidArgument(PystepError, ValueError):
    """The call is wrong whatever the rows hold."""


class ScriptError(PystepError):
    """The function has raised an exception, given a result that does not fit, or died."""

    #: The name of the exception's class; or `BadResult` or `WorkerDied`.
    type: str
    #: The row's number, from 1, and its values as text. With partitions, the first row of that one.
    row: int | None
    values: dict[str, str | None] | None
    #: The function's own frames, as Python prints them.
    traceback: str


def error_of(told: dict[str, Any], failed: dict[str, Any] | None = None) -> PystepError:
    script = told.get("script")
    if not script:
        return (InvalidArgument if told["code"] == "invalid" else PystepError)(told["message"])
    values = failed and dict(zip((each["name"] for each in failed["fields"]), failed["rows"][0]))
    lines = [f"{script['step']} failed" + (f" on row {script['row']}" if script["row"] else "")]
    if values:
        shown = ", ".join(f"{name}={value!s:.40}" for name, value in values.items())
        lines[0] += f" ({shown:.400})"
    if script["traceback"]:
        lines += ["Traceback (most recent call last):", script["traceback"].rstrip()]
    error = ScriptError("\n".join([*lines, f"{script['type']}: {script['message']}"]))
    error.type, error.row, error.traceback = (
        script["type"],
        script["row"] or None,
        script["traceback"],
    )
    error.values = values or None
    return error
