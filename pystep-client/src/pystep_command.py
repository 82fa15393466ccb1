"""The `pystep` command. It is outside the package, so that it starts without importing pandas."""

from __future__ import annotations

import os
import sys
from pathlib import Path


def launcher() -> list[str]:
    """The wheel's; in an editable install, the checkout's."""
    here = Path(__file__).resolve().parent
    carried = here / "pystep" / "engine" / "bin" / "pystep"
    return ["/bin/sh", str(carried if carried.exists() else here.parents[1] / "pystep")]


def main() -> None:
    os.execv("/bin/sh", [*launcher(), *sys.argv[1:]])
