"""Contexts: the connection to an engine, and the life of temporary tables."""

from __future__ import annotations

import atexit
import contextlib
import os
import sys
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from pystep._engine import PrivateEngine
from pystep._errors import InvalidArgument, PystepError
from pystep._http import Api, events

_current: Context | None = None


class Context:
    """Made by `create_context`. As a context manager, it is removed at the end of the block."""

    def __init__(self, api: Api, login: dict[str, Any], engine: PrivateEngine | None) -> None:
        theirs = api.call("GET", "status")["python"]["version"]
        ours = "{}.{}".format(*sys.version_info)
        if not theirs.startswith(f"{ours}."):
            raise PystepError(
                f"The engine has Python {theirs} and this is {ours}, but functions travel pickled:"
                f" start the engine with PYSTEP_PYTHON set to a Python {ours}"
            )
        self._api = api
        self._engine = engine
        self._owner = os.getpid()
        self._removed = False
        #: Temporary tables that no frame refers to any more. They go with the next call.
        self._garbage: deque[str] = deque()
        # The engine keeps the context for as long as this call is open.
        with contextlib.ExitStack() as stack:
            beats = events(stack.enter_context(api.open("POST", "contexts", login)))
            self._path = "contexts/" + next(content for kind, content in beats if kind)
            threading.Thread(target=_hold, args=(stack.pop_all(), beats), daemon=True).start()

    def _at(self, path: str) -> str:
        if self._removed:
            raise PystepError("The frame's context was removed, and its temporary tables with it")
        self._drop_garbage()
        return f"{self._path}/{path}"

    def _drop_garbage(self) -> None:
        with contextlib.suppress(IndexError):
            while True:
                self._api.call("DELETE", f"{self._path}/tables", temporary=self._garbage.pop())

    def _call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        return self._api.call(method, self._at(path), body, **query)

    def close(self) -> None:
        """Drops the temporary tables, and stops a private engine."""
        global _current
        _current = None if _current is self else _current
        if self._removed or self._owner != os.getpid():
            return
        self._removed = True
        with contextlib.suppress(PystepError):
            self._api.call("DELETE", self._path)
        if self._engine:
            self._engine.stop()

    def __enter__(self) -> Context:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _hold(call: contextlib.ExitStack, beats: Iterator[Any]) -> None:
    with contextlib.suppress(PystepError), call:
        deque(beats, 0)


def create_context(
    *,
    database: str | os.PathLike[str] | None = None,
    jdbc: str | None = None,
    user: str | None = None,
    password: str | None = None,
    driver_jar: str | os.PathLike[str] | Sequence[str] = (),
    url: str | None = None,
    token: str | None = None,
) -> Context:
    """Connects to the server at `url`, or else starts a private engine.

    Tables are in the DuckDB file `database`, or behind `jdbc`; else in the engine's memory.
    """
    global _current
    if database and (jdbc or url):
        raise InvalidArgument(
            "`database` goes with neither `jdbc` nor `url`: a server has --database"
        )
    if (token and not url) or ((user or password or driver_jar) and not jdbc):
        raise InvalidArgument(
            "`token` goes with `url`; `user`, `password` and `driver_jar` with `jdbc`"
        )
    if _current:
        raise PystepError("There is a context already: call remove_context() first")
    jars = [driver_jar] if isinstance(driver_jar, (str, os.PathLike)) else driver_jar
    login = {"jdbc": jdbc, "user": user, "password": password, "driver_jar": [*map(str, jars)]}
    engine = (
        None if url else PrivateEngine([f"--database={os.fspath(database)}"] if database else [])
    )
    try:
        _current = Context(Api(engine.url if engine else url or "", token), login, engine)
    except BaseException:
        if engine:
            engine.stop()
        raise
    return _current


def get_context() -> Context:
    if not _current:
        raise PystepError("There is no context: call create_context() first")
    return _current


def remove_context() -> None:
    """Drops the temporary tables, and stops a private engine."""
    if _current:
        _current.close()


def _after_fork() -> None:
    """A child must not keep the engine alive."""
    if _current and _current._engine:
        _current._engine.let_go()


atexit.register(remove_context)
os.register_at_fork(after_in_child=_after_fork)
