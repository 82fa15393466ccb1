"""The speed and memory of steps."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import polars
import pyarrow.feather
import pyarrow.parquet

import peers
from harness import (
    DECLARED,
    HERE,
    INFERRED,
    PYSTEP,
    Contender,
    Harness,
    checksum_of,
    java,
    java_command,
    peak_megabytes,
)


class Engine(Harness):
    def files(self) -> None:
        source = self.orders(self.rows)
        for work in DECLARED:
            commands = {
                peer: [sys.executable, HERE / "peers.py", peer, work, source, self.output]
                for peer in ("duckdb", "polars")
            }
            commands["pystep"] = self.pystep(work, source, self.output, DECLARED[work])
            commands["cpython"] = [*commands["pystep"], "--compile=false"]
            self.against_peers(
                f"{work}, {self.rows:,} rows, Parquet to Parquet",
                self.processes(commands, work),
            )

    def batches(self) -> None:
        table = pyarrow.parquet.read_table(self.orders(self.rows))
        frame = polars.from_arrow(table)
        source = self.as_arrow(self.orders(self.rows))

        def timed(work: str, compute: Callable[[str], Any]) -> tuple[float, float]:
            start = time.perf_counter()
            result = compute(work)
            return time.perf_counter() - start, checksum_of(work, duckdb.from_arrow(result))

        def with_duckdb(work: str) -> Any:
            return peers.with_duckdb(work, table).to_arrow_table()

        def with_polars(work: str) -> Any:
            return peers.with_polars(work, frame.lazy()).collect()

        for work in DECLARED:
            contenders: dict[str, Contender] = {
                "duckdb": partial(timed, work, with_duckdb),
                "polars": partial(timed, work, with_polars),
            }
            for form in ("pystep", "cpython", "java"):
                contenders[form] = partial(self.in_memory, form, work, source)
            seconds = self.against_peers(f"{work}, {len(table):,} rows, in memory", contenders)
            print(f"  pystep: {seconds['pystep'] / seconds['java']:.2f} times the Java loop's time")

    def fallback(self) -> None:
        command = self.pystep("overflows", self.orders(self.rows), self.output, DECLARED["net"])
        commands = {"pystep": command, "cpython": [*command, "--compile=false"]}
        seconds = self.race("Every row falls back", self.processes(commands, "net"))
        print(f"  pystep: {seconds['pystep'] / seconds['cpython']:.2f} times as long")

    def groups(self) -> None:
        source = self.orders(self.rows // 5)
        flags = ["--mode", "partition", "--partition-by", "customer", "--adds", "z=double"]
        commands = {
            "pandas": [sys.executable, HERE / "peers.py", "pandas", "groups", source, self.output],
            "pystep": self.pystep("groups", source, self.output, flags),
        }
        seconds = self.race(f"groups, {self.rows // 5:,} rows", self.processes(commands, "groups"))
        print(f"  pystep: {seconds['pandas'] / seconds['pystep']:.2f} times pandas' speed")

    def forms(self) -> None:
        source, snippet = self.orders(self.rows), self.scratch / "snippet.py"
        snippet.write_text("net = price * qty * (1 - (discount or 0))")
        files = ["-i", source, "-o", self.output]
        commands = {
            "cell": self.pystep("net", source, self.output, DECLARED["net"]),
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
            "arrow": self.pystep(
                "net_arrow", source, self.output, [*DECLARED["net"], "--as", "arrow"]
            ),
        }
        seconds = self.race(f"net, {self.rows:,} rows", self.processes(commands, "net"))
        bare = {"no Python": java_command("PassThrough", source, self.output)}
        seconds.update(self.race("The same batches", self.processes(bare, None)))
        print(f"  variables: {seconds['variables'] / seconds['cell']:.2f} times cell's time")
        print(f"  arrow: {seconds['arrow'] / seconds['no Python']:.2f} times that with no Python")

    def failures(self) -> None:
        whole, broken = self.orders(self.rows), self.broken(self.rows)
        plain = [*DECLARED["net"], "--compile=false"]
        guards = [*plain, "--timeout", "5", "--error-output", self.scratch / "e.parquet"]
        commands = {
            "plain": self.pystep("net", whole, self.output, plain),
            "guarded": self.pystep("net", whole, self.output, guards),
            "failing": self.pystep("net", broken, self.output, guards),
        }

        def in_memory(form: str, source: Path) -> tuple[float, float]:
            return self.in_memory(f"{form},cpython", "net", self.as_arrow(source))

        in_batches: dict[str, Contender] = {
            "plain": partial(in_memory, "plain", whole),
            "guarded": partial(in_memory, "guarded", whole),
            "failing": partial(in_memory, "guarded", broken),
        }
        # The rows that fail count for nothing in the checksum.
        for title, each in (("files", self.processes(commands, "net")), ("memory", in_batches)):
            seconds = self.race(f"net with 1% of its rows failing, {title}", each)
            for other in ("plain", "guarded"):
                print(f"  failing: {seconds['failing'] / seconds[other]:.2f} times {other}'s time")

    def waits(self) -> None:
        report = self.scratch / "report.json"
        for workers, concurrency in ((1, 16), (2, 16), (1, 100)):
            flags = ["--mode=cell", f"--workers={workers}", f"--concurrency={concurrency}"]
            command = self.pystep("waits", self.orders(2000), self.output, flags)
            whole, _ = self.process([*command, "--report", report], None)
            step = json.loads(report.read_text())["steps"][0]["seconds"]
            ideal = 2000 * 0.05 / workers / concurrency
            print(
                f"2,000 waits of 50 ms, {workers} x {concurrency} at once: ideally {ideal:.2f} s;"
                f" the step takes {step / ideal:.2f} times that, the process {whole / ideal:.2f}"
            )

    def chunks(self) -> None:
        flags = ["--mode", "partition", "--as", "chunks"]
        peak = peak_megabytes(self.pystep("chunks", self.orders(2 * self.rows), self.output, flags))
        print(f"One partition of {2 * self.rows:,} rows in chunks: peak memory {peak} MB")

    def start(self) -> None:
        source = self.scratch / "small.csv"
        duckdb.read_parquet(str(self.orders(100))).write_csv(str(source))
        commands = {
            "pystep": self.pystep("net", source, self.scratch / "output.csv", INFERRED["net"]),
            "import pandas": [sys.executable, "-c", "import pandas"],
        }
        seconds = self.race("100 rows of CSV, whole process", self.processes(commands, None))
        print(f"  pystep: {seconds['pystep'] / seconds['import pandas']:.2f} times as long")

    def call(self) -> None:
        call, bare = java("SingleRow", HERE / "steps" / "net.py", sys.executable)
        print(f"One row: {call:.1f} µs, a bare round trip {bare:.1f} µs: {call / bare:.2f} times")
