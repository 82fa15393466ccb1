"""Starts a worker: `python THIS_FOLDER WORKER_FOLDER`. Any CPython must be able to parse this."""

import sys

if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit("pystep needs Python 3.9 or later, and this is " + sys.version.split()[0])

from pystep_worker import process

# Before the other imports, so that the sentinel is forked from a small process.
process.detach()

from pystep_worker import loop  # noqa: E402

loop.serve(sys.argv.pop())
