"""Measures pystep beside its peers, and checks that their results agree. See docs/benchmarks.md."""

from __future__ import annotations

import argparse
import contextlib
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import polars
import psutil
import pyarrow.feather
import pyarrow.parquet

import orders
import peers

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
}

# Does the work once, and gives the seconds that it took and its checksum.
Contender = Callable[[], tuple[float, float]]


class Benchmark:
    def __init__(self, scratch: Path, rows: int, runs: int) -> None:
        self._scratch = scratch
        self._rows = rows
        self._runs = runs
        self._output = scratch / "output.parquet"

    def _orders(self, rows: int) -> Path:
        path = self._scratch / f"orders-{rows}.parquet"
        if not path.exists():
            orders.write(path, rows)
        return path

    def _race(self, title: str, contenders: dict[str, Contender]) -> dict[str, float]:
        """The contenders take turns, so that a slow spell of the machine hits them alike."""
        results = [{name: run() for name, run in contenders.items()} for _ in range(self._runs)]
        checksums = [checksum for turn in results for _, checksum in turn.values()]
        if not all(math.isclose(each, checksums[0], rel_tol=1e-9) for each in checksums):
            sys.exit(f"{title}: the results differ: {results}")
        seconds = {n: statistics.median(turn[n][0] for turn in results) for n in contenders}
        print(f"{title}: " + ", ".join(f"{name} {each:.2f} s" for name, each in seconds.items()))
        return seconds

    def _against_peers(self, title: str, contenders: dict[str, Contender]) -> None:
        seconds = self._race(title, contenders)
        best = min(seconds["duckdb"], seconds["polars"])
        for name in sorted(seconds.keys() - {"duckdb", "polars"}):
            print(f"  {name}: {best / seconds[name]:.2f} times the faster peer's speed")

    def _pystep(self, work: str, source: Path, target: Path, flags: Sequence[Any]) -> list[Any]:
        return [PYSTEP, "run", HERE / "steps" / f"{work}.py", "-i", source, "-o", target, *flags]

    def _process(self, command: Sequence[Any], work: str | None) -> tuple[float, float]:
        self._output.unlink(missing_ok=True)
        start = time.perf_counter()
        _run(command)
        seconds = time.perf_counter() - start
        return seconds, _checksum(work, duckdb.read_parquet(str(self._output))) if work else 0

    def _processes(self, commands: dict[str, list[Any]], work: str | None) -> dict[str, Contender]:
        return {name: partial(self._process, command, work) for name, command in commands.items()}

    def _as_arrow(self, parquet: Path) -> Path:
        path = parquet.with_suffix(".arrow")
        if not path.exists():
            table = pyarrow.parquet.read_table(parquet)
            pyarrow.feather.write_feather(table, path, "uncompressed", chunksize=16_384)
        return path

    def _in_memory(self, form: str, work: str, source: Path) -> tuple[float, float]:
        target = self._scratch / "output.arrow"
        seconds = _java("InMemory", form, HERE / "steps" / f"{work}.py", source, target)
        return seconds, _checksum(work, duckdb.from_arrow(pyarrow.feather.read_table(target)))

    def files(self) -> None:
        source = self._orders(self._rows)
        for work in DECLARED:
            commands = {
                peer: [sys.executable, HERE / "peers.py", peer, work, source, self._output]
                for peer in ("duckdb", "polars")
            }
            commands["pystep"] = self._pystep(work, source, self._output, DECLARED[work])
            self._against_peers(
                f"{work}, {self._rows:,} rows, Parquet to Parquet",
                self._processes(commands, work),
            )

    def batches(self) -> None:
        table = pyarrow.parquet.read_table(self._orders(self._rows))
        frame = polars.from_arrow(table)
        source = self._as_arrow(self._orders(self._rows))

        def timed(work: str, compute: Callable[[str], Any]) -> tuple[float, float]:
            start = time.perf_counter()
            result = compute(work)
            return time.perf_counter() - start, _checksum(work, duckdb.from_arrow(result))

        def with_duckdb(work: str) -> Any:
            return peers.with_duckdb(work, table).to_arrow_table()

        def with_polars(work: str) -> Any:
            return peers.with_polars(work, frame.lazy()).collect()

        for work in DECLARED:
            contenders: dict[str, Contender] = {
                "duckdb": partial(timed, work, with_duckdb),
                "polars": partial(timed, work, with_polars),
                "pystep": partial(self._in_memory, work, work, source),
            }
            self._against_peers(f"{work}, {len(table):,} rows, in memory", contenders)

    def groups(self) -> None:
        source = self._orders(self._rows // 5)
        flags = ["--mode", "partition", "--partition-by", "customer", "--adds", "z=double"]
        commands = {
            "pandas": [sys.executable, HERE / "peers.py", "pandas", "groups", source, self._output],
            "pystep": self._pystep("groups", source, self._output, flags),
        }
        seconds = self._race(
            f"groups, {self._rows // 5:,} rows", self._processes(commands, "groups")
        )
        print(f"  pystep: {seconds['pandas'] / seconds['pystep']:.2f} times pandas' speed")

    def forms(self) -> None:
        source, snippet = self._orders(self._rows), self._scratch / "snippet.py"
        snippet.write_text("net = price * qty * (1 - (discount or 0))")
        files = ["-i", source, "-o", self._output]
        commands = {
            "cell": self._pystep("net", source, self._output, DECLARED["net"]),
            "variables": [
                PYSTEP,
                "run",
                snippet,
                *files,
                "--mode",
                "variables",
                "--adds",
                "net=double",
            ],
            "arrow": self._pystep(
                "net_arrow", source, self._output, [*DECLARED["net"], "--as", "arrow"]
            ),
        }
        seconds = self._race(f"net, {self._rows:,} rows", self._processes(commands, "net"))
        bare = {"no Python": _java_command("PassThrough", source, self._output)}
        seconds.update(self._race("The same batches", self._processes(bare, None)))
        print(f"  variables: {seconds['variables'] / seconds['cell']:.2f} times cell's time")
        print(f"  arrow: {seconds['arrow'] / seconds['no Python']:.2f} times that with no Python")

    def failures(self) -> None:
        whole, broken = self._orders(self._rows), self._scratch / "broken.parquet"
        orders_ = duckdb.read_parquet(str(whole))
        orders_.select("* replace (if(id % 100 = 0, null, qty) as qty)").write_parquet(str(broken))
        guards = [*DECLARED["net"], "--timeout", "5", "--error-output", self._scratch / "e.parquet"]
        commands = {
            "plain": self._pystep("net", whole, self._output, DECLARED["net"]),
            "guarded": self._pystep("net", whole, self._output, guards),
            "failing": self._pystep("net", broken, self._output, guards),
        }

        def in_memory(work: str, source: Path) -> tuple[float, float]:
            return self._in_memory(work, "net", self._as_arrow(source))

        in_batches: dict[str, Contender] = {
            "plain": partial(in_memory, "net", whole),
            "guarded": partial(in_memory, "guarded", whole),
            "failing": partial(in_memory, "guarded", broken),
        }
        # The rows that fail count for nothing in the checksum.
        for title, each in (("files", self._processes(commands, "net")), ("memory", in_batches)):
            seconds = self._race(f"net with 1% of its rows failing, {title}", each)
            for other in ("plain", "guarded"):
                print(f"  failing: {seconds['failing'] / seconds[other]:.2f} times {other}'s time")

    def waits(self) -> None:
        report = self._scratch / "report.json"
        for workers, concurrency in ((1, 16), (2, 16), (1, 100)):
            flags = ["--mode=cell", f"--workers={workers}", f"--concurrency={concurrency}"]
            command = self._pystep("waits", self._orders(2000), self._output, flags)
            whole, _ = self._process([*command, "--report", report], None)
            step = json.loads(report.read_text())["steps"][0]["seconds"]
            ideal = 2000 * 0.05 / workers / concurrency
            print(
                f"2,000 waits of 50 ms, {workers} x {concurrency} at once: ideally {ideal:.2f} s;"
                f" the step takes {step / ideal:.2f} times that, the process {whole / ideal:.2f}"
            )

    def chunks(self) -> None:
        flags = ["--mode", "partition", "--as", "chunks"]
        peak = _peak_megabytes(
            self._pystep("chunks", self._orders(2 * self._rows), self._output, flags)
        )
        print(f"One partition of {2 * self._rows:,} rows in chunks: peak memory {peak} MB")

    def start(self) -> None:
        source = self._scratch / "small.csv"
        duckdb.read_parquet(str(self._orders(100))).write_csv(str(source))
        commands = {
            "pystep": self._pystep("net", source, self._scratch / "output.csv", INFERRED["net"]),
            "import pandas": [sys.executable, "-c", "import pandas"],
        }
        seconds = self._race("100 rows of CSV, whole process", self._processes(commands, None))
        print(f"  pystep: {seconds['pystep'] / seconds['import pandas']:.2f} times as long")

    def memory(self) -> None:
        for target in (self._output, self._scratch / "output.csv"):
            for work in DECLARED:
                for types, flags in (("declared", DECLARED[work]), ("inferred", INFERRED[work])):
                    small, large = (
                        _peak_megabytes(self._pystep(work, self._orders(rows), target, flags))
                        for rows in (self._rows // 10, self._rows)
                    )
                    print(
                        f"{work}, {types}, to {target.suffix}: peak memory {small} MB at"
                        f" {self._rows // 10:,} rows, {large} MB at {self._rows:,}:"
                        f" {large / small:.2f} times"
                    )

    def call(self) -> None:
        call, bare = _java("SingleRow", HERE / "steps" / "net.py", sys.executable)
        print(f"One row: {call:.1f} µs, a bare round trip {bare:.1f} µs: {call / bare:.2f} times")


def _run(command: Sequence[Any]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, cwd=HERE.parent)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def _java_command(main: str, *arguments: Any) -> list[Any]:
    path = f"{HERE}/target/classes:{HERE.parent}/pystep-cli/target/dist/pystep/lib/*"
    java = ["java", "--add-opens=java.base/java.nio=ALL-UNNAMED", "-cp", path]
    return [*java, f"dev.pystep.benchmarks.{main}", *arguments]


def _java(main: str, *arguments: Any) -> Any:
    return json.loads(_run(_java_command(main, *arguments)))


def _checksum(work: str, relation: Any) -> float:
    return float(relation.aggregate(CHECKSUMS[work]).fetchall()[0][0])


def _peak_megabytes(command: Sequence[Any]) -> int:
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


def main() -> None:
    parts = ["files", "batches", "groups", "forms", "start", "memory", "chunks", "call"]
    parts += ["failures", "waits"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    os.environ["PYSTEP_PYTHON"] = sys.executable
    _run(["mvn", "--quiet", "--batch-mode", "-pl", "benchmarks", "-am", "compile"])
    _run([PYSTEP, "--version"])
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(Path(scratch), arguments.rows, arguments.runs)
        for part in arguments.only:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
