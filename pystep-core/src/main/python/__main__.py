"""Starts a worker: `python THIS_FOLDER WORKER_FOLDER TIMEOUT`. Any CPython must parse this."""

import os
import sys

if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit("pystep needs Python 3.9 or later, and this is " + sys.version.split()[0])

from pystep_worker import supervisor

# In the cache, and only there, bytecode is worth writing whatever PYTHONDONTWRITEBYTECODE says.
here = sys.path[0]
if os.path.basename(here).startswith("worker-") and not os.path.exists(
    supervisor.__spec__.cached or ""
):
    import compileall

    compileall.compile_dir(here, quiet=2)

folder, timeout = sys.argv[1], float(sys.argv[2])
# Before the other imports, so that the supervisor stays a small process.
page = supervisor.fork_worker(folder, timeout)

from pystep_worker import loop  # noqa: E402

loop.serve(folder, page, timeout)
