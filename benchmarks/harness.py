"""Runs contenders in turns, times them, and checks that their results agree."""

from __future__ import annotations

import contextlib
import json
import math
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import psutil
import pyarrow.feather
import pyarrow.parquet

from orders import write as write_orders

HERE = Path(__file__).resolve().parent
PYSTEP = HERE.parent / "pystep"
INFERRED = {"net": ["--mode", "cell", "--column", "net"], "clean": []}
DECLARED = {
    "net": [*INFERRED["net"], "--type", "double"],
    "clean": ["--adds", "domain=string", "--adds", "tier=string"],
}
# Each depends on the results and on the rows that they belong to.
CHECKSUMS = {
    "net": "sum(net * (id % 5))",
    "groups": "sum(abs(z) * (id % 5))",
    "clean": "sum((length(name) + 3 * ascii(name) + 5 * ascii(domain) + ascii(tier)) * (id % 5))",
    "filter": "sum(id)",
    "explode": "sum((length(tag) + ascii(tag)) * (id % 5))",
    "width": "sum(width * (id % 5))",
    "total": "sum(net * ascii(country))",
    "summary": "sum((sum + 1000 * median) * ascii(country))",
    "errors": "sum(id + length(error_message))",
}
CHECKSUMS["chain"] = f"{CHECKSUMS['net']} + {CHECKSUMS['clean']}"
CHECKSUMS["failing"] = CHECKSUMS["net"]
CHECKSUMS["countries"] = CHECKSUMS["groups"]

# Does the work once, and gives the seconds that it took and its checksum.
Contender = Callable[[], tuple[float, float]]


class Harness:
    def __init__(self, scratch: Path, rows: int, runs: int, jobs: Sequence[str] = ()) -> None:
        self.scratch = scratch
        self.rows = rows
        self.runs = runs
        self.jobs = jobs
        self.output = scratch / "output.parquet"

    def orders(self, rows: int) -> Path:
        path = self.scratch / f"orders-{rows}.parquet"
        if not path.exists():
            write_orders(path, rows)
        return path

    def broken(self, rows: int) -> Path:
        """Orders of which 1% have no `qty`."""
        path = self.scratch / f"broken-{rows}.parquet"
        if not path.exists():
            whole = duckdb.read_parquet(str(self.orders(rows)))
            whole.select("* replace (if(id % 100 = 0, null, qty) as qty)").write_parquet(str(path))
        return path

    def in_parts(self, parquet: Path) -> Path:
        """The same rows in 200 files, as a pattern."""
        folder = parquet.with_suffix(".parts")
        if not folder.exists():
            folder.mkdir()
            table = pyarrow.parquet.read_table(parquet)
            size = math.ceil(len(table) / 200)
            for start in range(0, len(table), size):
                part = folder / f"{start:010}.parquet"
                pyarrow.parquet.write_table(table.slice(start, size), part)
        return folder / "*.parquet"

    def race(self, title: str, contenders: dict[str, Contender], runs: int = 0) -> dict[str, float]:
        """The contenders take turns, so that a slow spell of the machine hits them alike."""
        turns = range(runs or self.runs)
        results = [{name: once() for name, once in contenders.items()} for _ in turns]
        checksums = [checksum for turn in results for _, checksum in turn.values()]
        if not all(math.isclose(each, checksums[0], rel_tol=1e-9) for each in checksums):
            sys.exit(f"{title}: the results differ: {results}")
        seconds = {n: statistics.median(turn[n][0] for turn in results) for n in contenders}
        print(f"{title}: " + ", ".join(f"{name} {each:.2f} s" for name, each in seconds.items()))
        sys.stdout.flush()
        return seconds

    def against_peers(self, title: str, contenders: dict[str, Contender]) -> dict[str, float]:
        seconds = self.race(title, contenders)
        best = min(seconds["duckdb"], seconds["polars"])
        for name in sorted(seconds.keys() - {"duckdb", "polars"}):
            print(f"  {name}: {best / seconds[name]:.2f} times the faster peer's speed")
        return seconds

    def pystep(self, work: str, source: Path, target: Path, flags: Sequence[Any]) -> list[Any]:
        return [PYSTEP, "run", HERE / "steps" / f"{work}.py", "-i", source, "-o", target, *flags]

    def process(self, command: Sequence[Any], work: str | None) -> tuple[float, float]:
        self.output.unlink(missing_ok=True)
        start = time.perf_counter()
        run(command)
        seconds = time.perf_counter() - start
        return seconds, checksum_of(work, duckdb.read_parquet(str(self.output))) if work else 0

    def processes(self, commands: dict[str, list[Any]], work: str | None) -> dict[str, Contender]:
        return {name: partial(self.process, command, work) for name, command in commands.items()}

    def as_arrow(self, parquet: Path) -> Path:
        path = parquet.with_suffix(".arrow")
        if not path.exists():
            table = pyarrow.parquet.read_table(parquet)
            pyarrow.feather.write_feather(table, path, "uncompressed", chunksize=16_384)
        return path

    def as_text(self, parquet: Path, form: str) -> Path:
        path = parquet.with_suffix(f".{form}")
        if not path.exists():
            duckdb.sql(f"copy (from '{parquet}') to '{path}'")
        return path

    def in_memory(self, form: str, work: str, source: Path) -> tuple[float, float]:
        target = self.scratch / "output.arrow"
        seconds = java("InMemory", form, HERE / "steps" / f"{work}.py", source, target)
        return seconds, checksum_of(work, duckdb.from_arrow(pyarrow.feather.read_table(target)))


def run(command: Sequence[Any]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, cwd=HERE.parent)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def java_command(main: str, *arguments: Any) -> list[Any]:
    path = f"{HERE}/target/classes:{HERE.parent}/pystep-cli/target/dist/pystep/lib/*"
    java = ["java", "--add-opens=java.base/java.nio=ALL-UNNAMED", "-cp", path]
    return [*java, f"dev.pystep.benchmarks.{main}", *arguments]


def java(main: str, *arguments: Any) -> Any:
    return json.loads(run(java_command(main, *arguments)))


def checksum_of(work: str, relation: Any) -> float:
    return float(relation.aggregate(CHECKSUMS[work]).fetchall()[0][0])


def peak_megabytes(command: Sequence[Any]) -> int:
    """The most that the process and all its descendants held at once."""
    peak = 0
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.02)
    if process.returncode:
        sys.exit(f"{command} failed")
    return peak // 10**6
