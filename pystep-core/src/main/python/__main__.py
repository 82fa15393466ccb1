"""Starts a worker: `python THIS_FOLDER WORKER_FOLDER TIMEOUT`. Any CPython must parse this."""

import sys

if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit("pystep needs Python 3.9 or later, and this is " + sys.version.split()[0])

from pystep_worker import supervisor

folder, timeout = sys.argv[1], float(sys.argv[2])
# Before the other imports, so that the supervisor stays a small process.
page = supervisor.fork_worker(folder, timeout)

from pystep_worker import loop  # noqa: E402

loop.serve(folder, page, timeout)
