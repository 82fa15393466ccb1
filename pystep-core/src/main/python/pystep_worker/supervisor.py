"""The worker's parent: it times calls, tells how the worker ended, and leaves no process behind.

It is a process, since a thread would not run while C code holds the GIL. The JVM holds its standard
input: a byte there asks the worker to stop, and the end of it kills the worker.
"""

from __future__ import annotations

import mmap
import os
import select
import signal
import sys
import time

# The integers of the page that the two share. The worker writes the call's first row, the end of
# its rows (0 for a single row), and a number for the call, which is 0 while its time stands still.
# The supervisor copies the first and the last of those when the call is overdue.
ROW, END, CLOCK, LATE_ROW, LATE_CLOCK = range(5)
NO_ROW = -1
OVERDUE = signal.SIGUSR2

# How long an overdue call has to come to its end, and a killed process to go.
_GRACE = 2.0
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


def fork_worker(folder: str, timeout: float) -> memoryview:
    """Returns in the worker only, which leads a process group."""
    # Out of reach of the terminal's Ctrl-C, which the JVM passes on in its own time.
    if os.getpgrp() != os.getpid():
        os.setsid()
    page = memoryview(mmap.mmap(-1, 4 * 5)).cast("i")
    page[ROW] = NO_ROW
    # Children that leave the worker's group still come to this process when their parent ends.
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    for stream in (sys.stdout, sys.stderr):
        stream.flush()
    worker = os.fork()
    if worker:
        os._exit(_Supervisor(worker, folder, page, timeout).run())
    os.setpgid(0, 0)
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    return page


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        try:
            import ctypes
        except ImportError:
            return
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


class _Supervisor:
    def __init__(self, worker: int, folder: str, page: memoryview, timeout: float) -> None:
        self._worker = worker
        self._folder = folder
        self._page = page
        self._timeout = timeout
        self._status: int | None = None
        self._call = (0, 0)
        self._spent = 0.0
        self._stuck = False

    def run(self) -> int:
        """Gives the exit status, once the worker and all that it started have ended."""
        woken, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGTERM, lambda *_: self._send(signal.SIGTERM))
        tick = min(max(self._timeout / 20, 0.002), 0.1)
        while self._reap() and self._status is None:
            before = time.monotonic()
            ready = select.select([0, woken], [], [], tick if self._timeout else None)[0]
            if woken in ready:
                os.read(woken, 4096)
            if 0 in ready:
                self._send(signal.SIGTERM if os.read(0, 1) else signal.SIGKILL)
            if self._timeout:
                # A longer gap is a machine that slept, and no time that the call had.
                self._time(min(time.monotonic() - before, tick + 0.1))
        self._end_the_rest()
        return self._report(os.waitstatus_to_exitcode(self._status or 0))

    def _send(self, number: int) -> None:
        if self._status is None:
            os.kill(self._worker, number)

    def _reap(self) -> bool:
        """Whether any child is left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                self._status = ended[1] if ended[0] == self._worker else self._status
        except ChildProcessError:
            return False
        return True

    def _time(self, passed: float) -> None:
        page = self._page
        row, clock = page[ROW], page[CLOCK]
        if not clock or self._stuck:
            return
        # A partition's first row changes as it goes on from batch to batch.
        call = clock, 0 if page[END] else row
        self._spent = self._spent + passed if call == self._call else 0.0
        self._call = call
        if self._spent > self._timeout + _GRACE:
            self._stuck = True
            self._send(signal.SIGKILL)
        elif self._spent > self._timeout:
            page[LATE_ROW], page[LATE_CLOCK] = row, clock
            # The signal leaves the worker's stack there, even in C code. Only the last one counts.
            self._write("stuck", "")
            self._send(OVERDUE)

    def _end_the_rest(self) -> None:
        _kill(-self._worker)
        deadline = time.monotonic() + _GRACE
        while self._reap() and time.monotonic() < deadline:
            for child in _children():
                _kill(child)
            time.sleep(0.001)

    def _report(self, code: int) -> int:
        how = f"ended with exit code {code}"
        if code < 0:
            names = {each.value: each.name for each in signal.Signals}
            how = f"was killed by {names.get(-code, f'signal {-code}')}"
            how += ", perhaps for want of memory" if code == -signal.SIGKILL else ""
        self._write("ending", f"{self._page[ROW]} {self._page[END]} {self._stuck} {how}")
        return code if code >= 0 else 128 - code

    def _write(self, name: str, text: str) -> None:
        try:
            with open(os.path.join(self._folder, name), "w") as file:
                file.write(text)
        except OSError:
            # The folder is gone with its JVM, or the disk is full: the work goes on all the same.
            return


def _kill(pid: int) -> None:
    try:
        os.kill(pid, signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        return


def _children() -> list[int]:
    """Only on Linux does this process have any but the worker."""
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                parent = file.read().rpartition(b") ")[2].split()[1]
        except (OSError, IndexError):
            continue
        if int(parent) == os.getpid():
            found.append(int(name))
    return found
