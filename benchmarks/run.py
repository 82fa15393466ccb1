"""Measures pystep beside its peers, and checks that their results agree. See docs/benchmarks.md."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from pathlib import Path

from client import Client
from engine import Engine
from formats import Formats
from harness import PYSTEP, run
from hosts import Hosts
from shapes import JOBS, Shapes
from spark import Spark


def main() -> None:
    parts = {
        name: kind
        for kind in (Shapes, Engine, Formats, Spark, Client, Hosts)
        for name in vars(kind)
        if name[0] != "_"
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--jobs", nargs="+", choices=JOBS, default=(), help="of shapes, memory and cores"
    )
    arguments = parser.parse_args()
    os.environ["PYSTEP_PYTHON"] = sys.executable
    # Whole jobs have no Java of their own.
    if any(parts[part] is not Shapes for part in arguments.only):
        run(["mvn", "--quiet", "--batch-mode", "-pl", "benchmarks", "-am", "compile"])
    run([PYSTEP, "--version"])
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.only:
            harness = parts[part](Path(scratch), arguments.rows, arguments.runs, arguments.jobs)
            getattr(harness, part)()


if __name__ == "__main__":
    main()
