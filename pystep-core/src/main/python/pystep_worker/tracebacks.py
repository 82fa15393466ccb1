"""A script's exception in words, without any frame of the worker's own."""

from __future__ import annotations

import traceback
from collections.abc import Iterator
from itertools import islice
from types import TracebackType

from pystep_worker.process import OURS

_MAX_MESSAGE = 4000
_MAX_CAUSES = 10


def message_of(error: BaseException) -> str:
    try:
        message = str(error)
    except Exception:
        return "(its message cannot be shown)"
    return message if len(message) <= _MAX_MESSAGE else message[:_MAX_MESSAGE] + "..."


def traceback_of(error: BaseException, start: TracebackType) -> str:
    """The exception's frames from `start` on, and then each exception that led to it."""
    causes = (
        f"{relation} {type(cause).__name__}: {message_of(cause)}\n{_frames(cause.__traceback__)}"
        for relation, cause in islice(_causes(error, {id(error)}), _MAX_CAUSES)
    )
    return _frames(start) + "".join(causes)


def _causes(error: BaseException, seen: set[int]) -> Iterator[tuple[str, BaseException]]:
    is_group = type(error).__name__.endswith("ExceptionGroup")
    related = [("Containing", each) for each in getattr(error, "exceptions", ()) if is_group]
    context = None if error.__suppress_context__ else error.__context__
    if error.__cause__ is not None:
        related.append(("Caused by", error.__cause__))
    # An exception that only the worker raised and caught is no part of the script's story.
    elif context is not None and _frames(context.__traceback__):
        related.append(("While handling", context))
    for relation, cause in related:
        if id(cause) not in seen:
            seen.add(id(cause))
            yield relation, cause
            yield from _causes(cause, seen)


def _frames(start: TracebackType | None) -> str:
    theirs = [each for each in traceback.extract_tb(start) if not each.filename.startswith(OURS)]
    return "".join(traceback.format_list(theirs))
