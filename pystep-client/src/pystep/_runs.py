"""Follows a run in the engine: its prints, its progress, and its end."""

from __future__ import annotations

import contextlib
import sys
import time
from typing import Any

from pystep._context import Context
from pystep._errors import PystepError, error_of
from pystep._http import events


class _Progress:
    """One line that is redrawn where someone is watching, and else a new one now and then."""

    def __init__(self) -> None:
        self._is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._due = time.monotonic() + (1 if self._is_watched else 10)
        self._is_shown = False
        self._width = 0
        self.figures: dict[str, Any] = {}

    def show(self) -> None:
        if time.monotonic() < self._due or not self.figures.get("rows_expected"):
            return
        self._due = time.monotonic() + (0.2 if self._is_watched else 10)
        done, rows = self.figures["rows_in"], self.figures["rows_expected"]
        line = f"{self.figures['name']}: {done:,} of {rows:,} rows ({done / rows:.0%})"
        print(line, end="\r" if self._is_watched else "\n", file=sys.stderr, flush=True)
        self._is_shown, self._width = True, len(line) * self._is_watched

    def say(self, line: str) -> None:
        print(line.ljust(self._width), file=sys.stderr)
        self._width = 0

    def end(self) -> None:
        if self._is_shown:
            self.say(
                "{name}: {rows_in:,} rows in, {rows_out:,} out, {seconds:.1f} s".format_map(
                    self.figures
                )
            )
            for note in self.figures["notes"]:
                self.say(f"  {note}")


def follow(context: Context, path: str, **body: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """What the run gives, and its figures if it has a step."""
    progress = _Progress()
    told: dict[str, Any] = {}
    try:
        with context._api.open("POST", context._at(path), body) as response:
            for kind, content in events(response):
                told[kind] = content
                if kind == "log":
                    progress.say(content["line"])
                elif kind == "progress" and content:
                    progress.figures = content[0]
                progress.show()
    except KeyboardInterrupt:
        # Hanging up has cancelled it too, but this waits until its workers are gone.
        with contextlib.suppress(PystepError, KeyError):
            context._api.call("DELETE", f"runs/{told['run']}")
        raise
    finally:
        progress.end()
    if "error" in told:
        raise error_of(told["error"], told.get("failed_row"))
    if "done" not in told:
        raise PystepError("The engine has ended during the run")
    return told["done"], progress.figures
