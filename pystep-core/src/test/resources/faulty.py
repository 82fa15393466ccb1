"""The fault test's script. Each row says in `fault` what is to go wrong with it."""

import asyncio
import ctypes
import itertools
import os
import signal
import subprocess
import time

RAISES, MISFIT, SEGFAULT, EXITS, KILLED, SLEEPS, SPINS, FLAKY, HAS_CHILD = range(1, 10)
tried = set()


def value(n, fault):
    if fault == RAISES:
        raise ValueError(n)
    if fault == MISFIT:
        return iter([])
    if fault == SEGFAULT:
        ctypes.string_at(0)
    if fault == EXITS:
        os._exit(0)
    if fault == KILLED:
        os.kill(os.getpid(), signal.SIGKILL)
    if fault == SLEEPS:
        time.sleep(600)
    if fault == SPINS:
        sum(itertools.count())
    if fault == FLAKY and n not in tried:
        tried.add(n)
        raise ConnectionError(n)
    if fault == HAS_CHILD:
        subprocess.Popen(["sleep", "6001"], start_new_session=True)
    return -n


def cell(row):
    return value(row["n"], row["fault"])


def row(row):
    return {**row, "m": cell(row)}


def rows(given):
    """Enough results for several pieces now and then. Only the last has a value."""
    for _ in range(20_000 if given["n"] % 97 == 5 or given["fault"] == RAISES else 0):
        yield {**given, "m": None}
    yield row(given)


async def later(row):
    await asyncio.sleep(600 if row["fault"] == SLEEPS and row["n"] % 2 else row["n"] % 3 / 1000)
    return cell(row)


def column(batch):
    return list(map(value, batch["n"].to_pylist(), batch["fault"].to_pylist()))


def batch(batch):
    return {**batch.to_pydict(), "m": column(batch)}


def dicts(partition):
    yield from map(row, partition)


def chunks(reader):
    for frame in reader:
        yield from map(row, frame.to_dict("records"))
