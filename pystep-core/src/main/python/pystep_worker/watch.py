"""What the worker tells its supervisor of the running call, and how an overdue one ends."""

from __future__ import annotations

import faulthandler
import os
import signal
from types import FrameType

from pystep_worker.process import OURS, stack_file
from pystep_worker.supervisor import CLOCK, END, LATE_CLOCK, LATE_ROW, NO_ROW, OVERDUE, ROW


class Timeout(BaseException):
    """Not an Exception, so that a script's `except Exception` lets it pass."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"the call took longer than {seconds:g} s")


class Watch:
    def __init__(self, folder: str, page: memoryview, timeout: float) -> None:
        #: Its first item is the current row, which a loop over rows sets by itself.
        self.page = page
        self.timeout = timeout
        #: By row, the timeouts that were raised. They count even if the script has caught them.
        self.late: dict[int, Timeout] = {}
        self._clock = 0
        # A forked child that comes back to our loop then fails at once, and calls no further row.
        os.register_at_fork(after_in_child=page.release)
        if timeout:
            signal.signal(OVERDUE, self._overdue)
            faulthandler.register(OVERDUE, stack_file(folder, "stuck"), False, chain=True)

    def enter(self, row: int, end: int = 0) -> None:
        """These rows are to blame if the worker dies. Their call's time does not run yet."""
        self.page[ROW], self.page[END] = row, end

    def start(self) -> None:
        self.page[CLOCK] = self._clock = self._clock % 1_000_000_000 + 1

    def pause(self) -> int:
        """Stops the call's time, and gives what `resume` needs."""
        clock, self.page[CLOCK] = self.page[CLOCK], 0
        return clock

    def resume(self, clock: int) -> None:
        self.page[CLOCK] = clock

    def leave(self) -> None:
        self.page[CLOCK], self.page[ROW] = 0, NO_ROW

    def _overdue(self, _: int, frame: FrameType | None) -> None:
        page = self.page
        row = page[ROW]
        is_running = page[CLOCK] and (row, page[CLOCK]) == (page[LATE_ROW], page[LATE_CLOCK])
        if is_running and row not in self.late and _in_script(frame):
            self.late[row] = Timeout(self.timeout)
            raise self.late[row]


def _in_script(frame: FrameType | None) -> bool:
    """Between two calls our own code must not be interrupted; the signal comes again if need be."""
    while frame and frame.f_code.co_filename.startswith(OURS):
        if frame.f_globals.get("__name__") == "pystep_worker.loop":
            return False
        frame = frame.f_back
    return frame is not None
