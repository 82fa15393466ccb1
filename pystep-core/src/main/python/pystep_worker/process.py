"""The worker's side of the operating system: its streams, its socket, its signals and its forks."""

from __future__ import annotations

import faulthandler
import json
import os
import signal
import socket
import sys
import traceback
from typing import BinaryIO, NoReturn

_MAX_WARNINGS = 20

_forked = False
_exit = os._exit
_warned: set[str] = set()


class Stopped(BaseException):
    """The JVM no longer wants the call that is running."""


def take_streams() -> None:
    """Standard input is the supervisor's; the script finds an empty one."""
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(  # type: ignore[union-attr]
            encoding="utf-8", errors="backslashreplace", line_buffering=True
        )


def connect(folder: str) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
    connection.connect(os.path.join(folder, "socket"))
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 20)

    def leave() -> None:
        global _forked
        _forked = True
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        faulthandler.disable()
        os._exit = _exit
        if connection.fileno() >= 0:
            os.close(connection.detach())

    os.register_at_fork(after_in_child=leave)
    return connection


def reader(connection: socket.socket) -> BinaryIO:
    """Unlike that of makefile(), this one runs no Python code for a read."""
    return open(connection.fileno(), "rb", 1 << 16, closefd=False)


def stack_file(folder: str, name: str) -> int:
    return os.open(os.path.join(folder, name), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)


def warn(folder: str, message: str, details: str = "") -> None:
    """Logs what went wrong without failing the run, and leaves it for the JVM's report."""
    print(f"{message}\n{details}".rstrip(), file=sys.stderr)
    if message not in _warned and len(_warned) < _MAX_WARNINGS:
        _warned.add(message)
        with open(os.path.join(folder, "warnings"), "a") as file:
            print(json.dumps(message), file=file)


def heed_endings(folder: str) -> None:
    """Makes SIGTERM raise Stopped, and every end but SIGKILL leave the stack for the JVM."""
    crash = stack_file(folder, "crash")
    faulthandler.enable(crash, all_threads=False)

    def stop(*_: object) -> None:
        ignore_stop()
        faulthandler.dump_traceback(crash, all_threads=False)
        raise Stopped

    def exit_at_once(status: int) -> NoReturn:
        faulthandler.dump_traceback(crash, all_threads=False)
        _exit(status)

    signal.signal(signal.SIGTERM, stop)
    os._exit = exit_at_once


def ignore_stop() -> None:
    """Lets the script's clean-up run undisturbed; the JVM kills a worker that takes too long."""
    signal.signal(signal.SIGTERM, lambda *_: None)


def exit_as_stopped() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.raise_signal(signal.SIGTERM)


def leave_if_forked(error: BaseException | None) -> None:
    """Ends a script's forked child that has come back to our code, as its own program would end."""
    if not _forked:
        return
    status = 0
    if isinstance(error, SystemExit):
        status = error.code if isinstance(error.code, int) else int(error.code is not None)
    elif error and not traceback.extract_tb(error.__traceback__)[-1].filename.startswith(OURS):
        print(f"{type(error).__name__} in a forked process: {error}", file=sys.stderr)
        status = 1
    sys.stdout.flush()
    _exit(status)


#: The start of the path of each file that is no part of a script or its libraries.
OURS = os.path.dirname(__file__)
