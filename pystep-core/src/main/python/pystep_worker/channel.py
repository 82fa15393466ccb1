"""Messages to and from the JVM. A message is a kind and a list of byte strings, its parts."""

from __future__ import annotations

import json
import socket
import struct
from array import array
from collections.abc import Sequence
from typing import Any, BinaryIO

VERSION = 4

HELLO, COMPILE, LOAD, BATCH, INFER, SETTLE, REPLY, RESULT, DRAFT, FAILED, TABLE = range(11)
RESUME, BUILD, TRANSLATE, RERUN, CHECK = range(11, 16)

_HEAD = struct.Struct("<III")


class Channel:
    def __init__(self, connection: socket.socket, reader: BinaryIO) -> None:
        self._connection = connection
        self._read = reader.read

    def receive(self) -> tuple[int, list[bytes]] | None:
        """The next message, or None once the JVM has no more."""
        read = self._read
        head = read(_HEAD.size)
        if not head:
            return None
        kind, count, _ = _HEAD.unpack(head)
        return kind, list(map(read, memoryview(read(4 * count)).cast("I").tolist()))

    def send(self, kind: int, parts: Sequence[bytes]) -> None:
        sizes = list(map(len, parts))
        head = array("I", (kind, len(sizes), sum(sizes), *sizes))
        self._connection.sendall(b"".join((head, *parts)))

    def send_json(self, kind: int, content: Any) -> None:
        self.send(kind, [json.dumps(content).encode()])
