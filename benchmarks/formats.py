"""The speed and memory of files, databases and environments."""

from __future__ import annotations

import json
import sys
import time
from functools import partial
from typing import Any

import duckdb

import postgres
from harness import (
    DECLARED,
    HERE,
    INFERRED,
    PYSTEP,
    Contender,
    Harness,
    checksum_of,
    peak_megabytes,
    run,
)


class Formats(Harness):
    def csv(self) -> None:
        source, target = self.as_text(self.orders(self.rows), "csv"), self.scratch / "output.csv"
        commands = {
            peer: [sys.executable, HERE / "peers.py", peer, "clean", source, target]
            for peer in ("duckdb", "polars")
        }
        commands["pystep"] = self.pystep("clean", source, target, DECLARED["clean"])

        commands["cpython"] = [*commands["pystep"], "--compile=false"]

        def timed(command: list[Any]) -> tuple[float, float]:
            target.unlink(missing_ok=True)
            seconds, _ = self.process(command, None)
            return seconds, checksum_of("clean", duckdb.read_csv(str(target)))

        contenders: dict[str, Contender] = {n: partial(timed, c) for n, c in commands.items()}
        self.against_peers(f"clean, {self.rows:,} rows, CSV to CSV", contenders)

    def scaling(self) -> None:
        for form in ("csv", "tsv.gz", "jsonl", "json", "parquet", "arrow", "xlsx"):
            large, seconds = self.rows // (50 if form == "xlsx" else 5), []
            for rows in (large // 10, large):
                source, target = (self.scratch / f"{name}.{form}" for name in ("in", "out"))
                # A sheet holds no microseconds.
                flags = [*DECLARED["net"], "--drop=ordered"]
                run(self.pystep("net", self.orders(rows), source, flags))
                command = self.pystep("clean", source, target, DECLARED["clean"])
                seconds.append(self.process(command, None)[0])
            print(
                f"{form}, in and out: {seconds[0]:.1f} s, and for ten times the rows ({large:,})"
                f" {seconds[1]:.1f} s: {seconds[1] / seconds[0]:.1f} times"
            )

    def database(self) -> None:
        rows, script = self.rows // 2, str(HERE / "steps" / "net.py")
        with postgres.server() as login:

            def copy(source: Any, table: str) -> list[Any]:
                step = {"mode": "cell", "script_file": script, "type": "double", "column": "net"}
                steps = [{**step, "output": {**login, "table": table}}]
                pipeline = self.scratch / "database.yaml"
                pipeline.write_text(json.dumps({"inputs": {"orders": source}, "steps": steps}))
                return [PYSTEP, "run", pipeline]

            run(copy(str(self.orders(rows)), "orders"))
            start = time.perf_counter()
            peak = peak_megabytes(copy({**login, "table": "orders"}, "copied"))
            seconds = time.perf_counter() - start
            same = "select count(*) from (table orders intersect table copied) same"
            if postgres.sql(login, same) != str(rows):
                sys.exit("the copied table differs")
        print(f"{rows:,} rows from PostgreSQL to PostgreSQL: {seconds:.0f} s, peak {peak} MB")

    def environment(self) -> None:
        plain = self.pystep("net", self.orders(100), self.output, INFERRED["net"])
        commands = {"plain": plain, "cached": [*plain, "--packages=pytz"]}
        run(commands["cached"])
        seconds = self.race("100 rows", self.processes(commands, "net"), runs=7 * self.runs)
        print(f"  cached environment: {seconds['cached'] / seconds['plain']:.2f} times as long")
