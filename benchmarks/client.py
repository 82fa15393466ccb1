"""The Python client: its speed beside pandas, and a server under load."""

from __future__ import annotations

import json
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import duckdb
import pandas
import psutil

from harness import HERE, PYSTEP, Harness, checksum_of

sys.path.append(str(HERE.parent / "pystep-client/src"))
import pystep

_LOAD_SECONDS = 300


def totalled(row: Any) -> Any:
    row["price"] = row["price"] * row["qty"]
    return row


def net(row: Any) -> Any:
    return [row["id"], row["price"] * row["qty"]]


def scored(frame: Any) -> Any:
    return frame.assign(z=(frame.price - frame.price.mean()) / frame.price.std())


def _timed(work: Callable[[], Any], checksum: Callable[[Any], float]) -> tuple[float, float]:
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    return seconds, checksum(result if isinstance(result, pandas.DataFrame) else result.to_pandas())


class Client(Harness):
    def map_row(self) -> None:
        frame = pandas.read_parquet(self.orders(self.rows // 10))
        with pystep.create_context():
            table = pystep.copy_to_sql(frame, "orders")
            returns = {"id": int, "price": float}
            for title, theirs, ours in (
                (
                    "changes its row",
                    partial(frame.apply, totalled, axis=1),
                    partial(table.map_row, totalled, workers=2),
                ),
                (
                    "gives two values",
                    lambda: pandas.DataFrame(
                        frame.apply(net, axis=1).tolist(), columns=list(returns)
                    ),
                    partial(table.map_row, net, returns=returns, workers=2),
                ),
            ):
                self._against_pandas(
                    f"map_row, {len(frame):,} rows, a function that {title}",
                    theirs,
                    ours,
                    lambda rows: (rows.price * (rows.id % 5)).sum(),
                )

    def map_partition(self) -> None:
        frame = pandas.read_parquet(self.orders(self.rows // 5))
        with pystep.create_context():
            table = pystep.copy_to_sql(frame, "orders")
            self._against_pandas(
                f"map_partition, groups, {len(frame):,} rows",
                lambda: pandas.concat(scored(group) for _, group in frame.groupby("customer")),
                lambda: table.map_partition(
                    lambda rows: scored(rows.read()),
                    data_partition_column="customer",
                    returns={**table.dtypes, "z": float},
                    workers=2,
                ),
                lambda rows: checksum_of("groups", duckdb.from_df(rows[["id", "z"]])),
            )

    def _against_pandas(self, title: str, theirs: Any, ours: Any, checksum: Any) -> None:
        seconds = self.race(
            title,
            {
                "pandas": partial(_timed, theirs, checksum),
                "pystep": partial(_timed, ours, checksum),
            },
        )
        print(f"  pystep: {seconds['pandas'] / seconds['pystep']:.2f} times pandas' speed")

    def load(self) -> None:
        pipe: Any = {"stdout": subprocess.PIPE, "text": True}
        with psutil.Popen([PYSTEP, "serve", self.scratch, "--port=0"], **pipe) as server:
            try:
                url = server.stdout.readline().strip()
                clients = [
                    subprocess.Popen([sys.executable, __file__, url, str(n)], **pipe)
                    for n in range(8)
                ]
                for minute in range(1, _LOAD_SECONDS // 60 + 1):
                    time.sleep(60)
                    print(f"  minute {minute}: {_held(server)}")
                calls = [json.loads(client.communicate()[0]) for client in clients]
                time.sleep(1)
                print(f"Eight clients: {sum(calls):,} rounds, all right; then {_held(server)}")
            finally:
                server.terminate()


def _held(server: Any) -> str:
    return (
        f"{server.memory_info().rss // 10**6} MB, {server.num_threads()} threads,"
        f" {server.num_fds()} open files, {len(server.children())} workers"
    )


def _one_client(url: str, number: int) -> None:
    """Prints its rounds, or fails at the first result that is not its own."""
    end, rounds = time.monotonic() + _LOAD_SECONDS, 0
    while time.monotonic() < end:
        with pystep.create_context(url=url):
            mark = number * 10**6 + rounds
            table = pystep.copy_to_sql(
                pandas.DataFrame({"n": range(2000), "mark": mark}), f"t{number}", "replace"
            )
            added = table.map_row(partial(lambda by, row: [row["n"] % 7, row["mark"] + by], number))
            sums = added.map_partition(lambda rows: rows.read().sum(), data_partition_column="n")
            if sums.to_sql(f"s{number}", "replace").to_pandas()["mark"].sum() != 2000 * (
                mark + number
            ):
                sys.exit(f"client {number} got another's result")
        rounds += 1
    print(rounds)


if __name__ == "__main__":
    _one_client(sys.argv[1], int(sys.argv[2]))
