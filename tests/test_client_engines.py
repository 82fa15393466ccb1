"""The client's engines, and how they and their tables end."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import pandas
import pytest
from conftest import ROOT, eventually, serving

import postgres
import pystep

STALLS = """
import os, sys, time, pandas, pystep
pystep.create_context(url=sys.argv[1] or None)
table = pystep.copy_to_sql(pandas.DataFrame({"n": [1]}), "t", "replace")
kept = table.map_row(lambda row: row)
def stall(row):
    print(os.getpid(), file=sys.stderr)
    time.sleep(600)
try:
    table.map_row(stall)
except KeyboardInterrupt:
    print(len(kept), flush=True)
    time.sleep(600)
"""


@contextlib.contextmanager
def client(script, *arguments):
    settings = {**os.environ, "PYTHONPATH": str(ROOT / "pystep-client/src")}
    pipes = {**dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE), "text": True}
    command = [sys.executable, "-c", script, *arguments]
    with subprocess.Popen(command, env=settings, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def engine_of(process):
    return int(subprocess.check_output(["pgrep", "-P", str(process.pid)]))


def temporary_tables():
    return list(Path(os.environ["TMPDIR"]).glob("pystep-*/????????-????-*"))


def test_ctrl_c_cancels_the_run_and_a_kill_ends_the_engine():
    with client(STALLS, "") as process:
        worker, engine = int(process.stderr.readline()), engine_of(process)
        os.killpg(process.pid, signal.SIGINT)
        assert process.stdout.readline() == "1\n"
        assert not is_alive(worker)
        assert temporary_tables()
    assert eventually(lambda: not is_alive(engine))


def test_ctrl_c_ends_the_query_of_any_call(pg):
    script = """
import json, sys, pystep
pystep.create_context(**json.loads(sys.argv[1]))
slow = "select n from generate_series(1, 5000) n where n <> 500 or pg_sleep(600 + n)::text = ''"
rows = pystep.DataFrame(query=slow)
for call in sys.stdin:
    try:
        eval(call)
    except KeyboardInterrupt:
        print("interrupted", flush=True)
"""
    sleeping = "select count(*) from pg_stat_activity where wait_event = 'PgSleep'"
    with client(script, json.dumps(pg)) as process:
        for call in ("map_row(lambda row: row)", "shape", "to_pandas()", "to_sql('never')"):
            print(f"rows.{call}", file=process.stdin, flush=True)
            assert eventually(lambda: postgres.sql(pg, sleeping) == "1"), call
            os.killpg(process.pid, signal.SIGINT)
            assert process.stdout.readline() == "interrupted\n"
            assert eventually(lambda: postgres.sql(pg, sleeping) == "0"), call
        engine = engine_of(process)
    assert eventually(lambda: not is_alive(engine))


def test_a_write_that_waited_for_a_lock_is_not_committed_after_ctrl_c(pg):
    script = """
import json, sys, time, pandas, pystep
pystep.create_context(**json.loads(sys.argv[1]))
pystep.copy_to_sql(pandas.DataFrame({"n": [1]}), "locked")
print(flush=True), input()
try:
    pystep.DataFrame(query="select 2::bigint n").to_sql("locked", "append")
except KeyboardInterrupt:
    print("interrupted", flush=True)
    time.sleep(600)
"""
    waiting = "select count(*) from pg_stat_activity where wait_event = '{}'".format
    hold = "begin; lock table locked in share mode; select pg_sleep(600)"
    release = "select pg_terminate_backend(pid) from pg_stat_activity where wait_event = 'PgSleep'"
    others = "select count(*) from pg_stat_activity where application_name like '%JDBC%'"
    with client(script, json.dumps(pg)) as process, ThreadPoolExecutor() as threads:
        process.stdout.readline()
        threads.submit(postgres.sql, pg, hold)
        try:
            assert eventually(lambda: postgres.sql(pg, waiting("PgSleep")) == "1")
            print(file=process.stdin, flush=True)
            assert eventually(lambda: postgres.sql(pg, waiting("relation")) == "1")
            os.killpg(process.pid, signal.SIGINT)
            assert process.stdout.readline() == "interrupted\n"
        finally:
            postgres.sql(pg, release)
        assert eventually(lambda: postgres.sql(pg, others) == "0")
        assert postgres.sql(pg, "table locked") == "1"
        engine = engine_of(process)
    assert eventually(lambda: not is_alive(engine))


def test_a_server_drops_what_a_killed_client_had():
    with serving(".") as server:
        with client(STALLS, server.url) as process:
            worker = int(process.stderr.readline())
            assert temporary_tables()
        assert eventually(lambda: not is_alive(worker) and not temporary_tables())


def test_a_file_has_the_old_table_or_the_new_after_a_kill():
    script = """
import pystep
pystep.create_context(database="shop.duckdb")
for size in range(200_000, 300_000):
    query = f"select {size} size, md5(range::text) from range({size})"
    pystep.DataFrame(query=query).to_sql("t", "replace")
    print(flush=True)
"""
    with client(script) as process:
        process.stdout.readline()
        # The log, or the file itself, grows while the next table is written.
        written = lambda: sum(file.stat().st_size for file in Path().glob("shop.duckdb*"))  # noqa: E731
        before = written()
        assert eventually(lambda: written() != before)
        engine = engine_of(process)
        os.kill(engine, signal.SIGKILL)
    assert eventually(lambda: not is_alive(engine))
    with pystep.create_context(database="shop.duckdb"):
        sizes = pystep.DataFrame("t").to_pandas()["size"]
        assert set(sizes) == {len(sizes)}
        assert pystep.list_tables() == ["t"]


def test_postgres(pg):
    postgres.sql(pg, 'drop table if exists "a b", taxed; create table "a b" as select 1.10 price')
    with pytest.raises(pystep.PystepError, match="authentication") as raised:
        pystep.create_context(**{**pg, "password": "wrong-word"})
    assert "wrong-word" not in str(raised.value)
    with pystep.create_context(**pg):
        table = pystep.DataFrame("a b")
        taxed = table.map_row(lambda row: row * Decimal("1.19"), returns={"price": "decimal(9,3)"})
        assert taxed.to_sql("taxed").shape == (1, 1)
        pystep.copy_to_sql(pandas.DataFrame({"price": [Decimal("2")]}), "taxed", "append")
        assert {"a b", "taxed"} <= set(pystep.list_tables())
        pystep.drop_table("a b")
    assert postgres.sql(pg, "select sum(price) from taxed") == "3.309"
    with pytest.raises(pystep.PystepError, match="context was removed"):
        taxed.to_pandas()


def test_the_wheel_runs_away_from_the_checkout(monkeypatch):
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--prefix=installed"]
    subprocess.run([*pip, "--no-warn-script-location", "--ignore-installed", ROOT], check=True)
    monkeypatch.setenv("PYTHONPATH", str(next(Path.cwd().glob("installed/lib/*/site-packages"))))
    example = ROOT / "examples/orders/pipeline.yaml"
    assert "Ada Adler" in subprocess.check_output(
        ["installed/bin/pystep", "run", example], text=True
    )
    script = """
import pystep
pystep.create_context()
print(len(pystep.DataFrame(query="select 1").map_row(lambda row: row)))
"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b"1\n"
    monkeypatch.setenv("JAVA_HOME", "nowhere")
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "needs Java 17 or later: install a JDK" in done.stderr
