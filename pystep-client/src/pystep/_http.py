"""Calls to the engine's API."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any
from urllib.parse import urlencode, urlsplit

from pystep._errors import InvalidArgument, PystepError, error_of

_PATIENCE = 30


class Api:
    """Each call has a connection of its own, so threads may share this. No proxy sees the token."""

    def __init__(self, url: str, token: str | None) -> None:
        self._url = urlsplit(url)
        self._token = token or self._url.fragment.removeprefix("token=")
        if self._url.scheme not in ("http", "https") or not self._url.hostname or not self._token:
            raise InvalidArgument(
                "Give the URL that `pystep serve` has printed, or `url` and `token`"
            )

    @contextlib.contextmanager
    def open(
        self, method: str, path: str, body: Any = None, **query: Any
    ) -> Iterator[HTTPResponse]:
        """The body is a dict for JSON, or an iterator of bytes."""
        kind = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        connection = kind(self._url.hostname or "", self._url.port, timeout=_PATIENCE)
        target = f"{self._url.path.rstrip('/')}/api/{path}?{urlencode(query, doseq=True)}"
        content = json.dumps(body).encode() if isinstance(body, dict) else body
        try:
            connection.connect()
            # A query may take any time.
            connection.sock.settimeout(None)
            # A server that refuses a body stops reading it, and has said why.
            with contextlib.suppress(ConnectionError):
                connection.request(
                    method, target, content, {"Authorization": f"Bearer {self._token}"}
                )
            with connection.getresponse() as response:
                if response.status >= 300:
                    raise _refusal(response)
                yield response
        except (OSError, HTTPException) as error:
            raise PystepError(f"Cannot reach the engine at {self._url.netloc}: {error!r}") from None
        finally:
            connection.close()

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        with self.open(method, path, body, **query) as response:
            return json.loads(response.read() or "null")


def _refusal(response: HTTPResponse) -> PystepError:
    if response.headers.get_content_type() == "application/json":
        return error_of(json.load(response)["error"])
    return PystepError(f"The engine's address answers {response.status} {response.reason}")


def events(response: HTTPResponse) -> Iterator[tuple[str, Any]]:
    """Each one's kind and content. The blank lines that keep the call alive are of the kind ""."""
    for line in response:
        yield json.loads(line).popitem() if line.strip() else ("", None)
