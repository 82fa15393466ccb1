"""Whole jobs of many shapes, each against the fastest of DuckDB, Polars and Daft."""

from __future__ import annotations

import json
import os
import shutil
import statistics
import sys
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from harness import HERE, PYSTEP, Contender, Harness, checksum_of, peak_megabytes

PEERS = ("duckdb", "polars", "daft")


class Job(NamedTuple):
    # Names the peers' code, and the checksum.
    work: str
    steps: list[dict[str, Any]]
    source: str = "parquet"
    target: str = "parquet"
    # The job reads one in so many of the benchmark's rows.
    share: int = 1


def _step(script: str, **keys: Any) -> dict[str, Any]:
    return {"script_file": str(HERE / "steps" / f"{script}.py"), **keys}


_NET = _step("net", mode="cell", column="net", type="double")
_CLEAN = _step("clean", adds={"domain": "string", "tier": "string"})
_WANTED = _step("wanted", mode="rows")
_SCORES = _step("groups", mode="partition", adds={"z": "double"})
_TOTAL = "select country, sum(net) as net from priced group by all"
JOBS = {
    "net": Job("net", [_NET]),
    "clean": Job("clean", [_CLEAN]),
    "inferred": Job("clean", [_step("clean")]),
    "chain": Job("chain", [_NET, _CLEAN, _WANTED]),
    "filter": Job("filter", [_WANTED]),
    "explode": Job("explode", [_step("explode", mode="rows", adds={"tag": "string"})]),
    "failing": Job("failing", [{**_NET, "error_output": "out/errors.parquet"}]),
    "whole-row": Job("width", [_step("width", mode="cell", column="width", type="integer")]),
    "total": Job("total", [{**_NET, "name": "priced"}, {"sql": _TOTAL}]),
    "parts": Job("net", [_NET], "parts"),
    "summary": Job("summary", [_step("summary", mode="partition")]),
    "groups": Job("groups", [{**_SCORES, "partition_by": "customer"}], share=5),
    "countries": Job("countries", [{**_SCORES, "partition_by": "country"}]),
    "csv": Job("clean", [_CLEAN], "csv", "csv"),
    "csv-net": Job("net", [_NET], "csv", "csv"),
    "csv-parquet": Job("net", [_NET], "csv", "parquet"),
    "parquet-csv": Job("net", [_NET], "parquet", "csv"),
    "jsonl": Job("clean", [_CLEAN], "jsonl", "jsonl"),
}


class Shapes(Harness):
    def shapes(self) -> None:
        seconds = {name: self._race(name, JOBS[name]) for name in self.jobs or JOBS}
        speeds = {
            name: min(each[peer] for peer in PEERS) / each["pystep"]
            for name, each in seconds.items()
        }
        print("\n| Job | DuckDB | Polars | Daft | pystep | Speed against the fastest |")
        print("|---" * 6 + "|")
        for name, each in seconds.items():
            times = " | ".join(f"{each[tool]:.1f} s" for tool in (*PEERS, "pystep"))
            print(f"| `{name}` | {times} | {speeds[name]:.2f} |")
        worst = min(speeds, key=speeds.__getitem__)
        mean = statistics.geometric_mean(speeds.values())
        print(f"\nGeometric mean {mean:.2f}; worst {speeds[worst]:.2f} ({worst})")

    def memory(self) -> None:
        for name in self.jobs or JOBS:
            small, large = (
                peak_megabytes(self._prepare(JOBS[name], rows)[2])
                for rows in (self.rows // 10, self.rows)
            )
            print(f"{name}: {small} MB, and {large} MB at ten times the rows: {large / small:.2f}")

    def cores(self) -> None:
        first = min(os.sched_getaffinity(0))
        for name in self.jobs or JOBS:
            command = self._prepare(JOBS[name], self.rows)[2]
            commands = {"one core": ["taskset", "-c", str(first), *command], "all": command}
            seconds = self.race(name, self.processes(commands, None))
            print(f"  {seconds['one core'] / seconds['all']:.2f} times as fast on all cores")

    def _prepare(self, job: Job, rows: int) -> tuple[Path, Path, list[Any]]:
        """Gives the input, the output and pystep's command."""
        source = (self.broken if job.work == "failing" else self.orders)(rows // job.share)
        if job.source == "parts":
            source = self.in_parts(source)
        elif job.source != "parquet":
            source = self.as_text(source, job.source)
        target = self.scratch / "out" / f"output.{job.target}"
        shutil.rmtree(target.parent, ignore_errors=True)
        steps = [*job.steps[:-1], {**job.steps[-1], "output": str(target)}]
        pipeline = self.scratch / "job.yaml"
        pipeline.write_text(json.dumps({"inputs": {"orders": str(source)}, "steps": steps}))
        return source, target, [PYSTEP, "run", pipeline]

    def _race(self, name: str, job: Job) -> dict[str, float]:
        source, target, ours = self._prepare(job, self.rows)
        commands: dict[str, list[Any]] = {
            peer: [sys.executable, HERE / "peers.py", peer, job.work, source, target]
            for peer in PEERS
        }
        commands["pystep"] = ours

        def timed(command: list[Any]) -> tuple[float, float]:
            target.parent.mkdir()
            seconds, _ = self.process(command, None)
            result = _read(target)
            # A row or a field that is missing shows, whatever the work's own checksum leaves out.
            checksum = checksum_of(job.work, result) + len(result) * len(result.columns)
            if job.work == "failing":
                checksum += checksum_of("errors", _read(target.with_name("errors.parquet")))
            shutil.rmtree(target.parent)
            return seconds, checksum

        contenders: dict[str, Contender] = {n: partial(timed, c) for n, c in commands.items()}
        return self.race(f"{name}, {self.rows // job.share:,} rows", contenders)


def _read(path: Path) -> Any:
    """Daft writes a folder of files."""
    files = [str(file) for file in path.iterdir()] if path.is_dir() else [str(path)]
    reader = {".parquet": "read_parquet", ".csv": "read_csv", ".jsonl": "read_json"}[path.suffix]
    return duckdb.sql(f"from {reader}({files})")
