"""All that depends on the operating system: sessions, signals, descriptors and the row marker."""

from __future__ import annotations

import faulthandler
import mmap
import os
import signal
import socket
import sys
from typing import BinaryIO


class Stopped(BaseException):
    """The JVM no longer wants the call that is running."""


def detach() -> None:
    """Leads a new process group, which ends when the JVM's end of standard input closes."""
    if os.getpgrp() != os.getpid():
        os.setsid()
    # Forked twice, so that a script that waits for its children does not find the sentinel.
    child = os.fork()
    if child == 0:
        if os.fork() == 0:
            _watch()
        os._exit(0)
    os.waitpid(child, 0)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(  # type: ignore[union-attr]
            encoding="utf-8", errors="backslashreplace", line_buffering=True
        )


def _watch() -> None:
    # A process, since a thread would not run while C code holds the GIL.
    os.close(1)
    os.close(2)
    while os.read(0, 1):
        pass
    os.killpg(0, signal.SIGKILL)


def connect(folder: str) -> socket.socket:
    """Connects to the JVM. From here on a crash leaves its traceback."""
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
    connection.connect(os.path.join(folder, "socket"))
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 20)
    crash = os.open(os.path.join(folder, "crash"), os.O_WRONLY | os.O_CREAT, 0o600)
    faulthandler.enable(crash, all_threads=False)

    def leave() -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if connection.fileno() >= 0:
            os.close(connection.detach())

    os.register_at_fork(after_in_child=leave)
    return connection


def reader(connection: socket.socket) -> BinaryIO:
    """Unlike that of makefile(), this one runs no Python code for a read."""
    return open(connection.fileno(), "rb", 1 << 16, closefd=False)


def heed_stop() -> None:
    """Makes the next SIGTERM raise Stopped."""
    signal.signal(signal.SIGTERM, _stop)


def _stop(*_: object) -> None:
    ignore_stop()
    raise Stopped


def ignore_stop() -> None:
    """Lets the script's clean-up run undisturbed; the JVM kills a worker that takes too long."""
    signal.signal(signal.SIGTERM, lambda *_: None)


def exit_as_stopped() -> None:
    """Reports the signal that stopped the worker the way shells do."""
    sys.exit(128 + signal.SIGTERM)


def row_marker(folder: str) -> memoryview:
    """One integer that the JVM can still read after this process has died."""
    with open(os.path.join(folder, "row"), "r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), 4)).cast("i")
