"""Real PostgreSQL, SQLite, and H2 through `driver_jar`."""

import sqlite3
from contextlib import closing
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.feather
import pytest

import postgres

READS_ALL = "def process(row): return dict(row.items())"
ODD = 'it\'s "odd"; drop'
TABLE = pa.table(
    {
        ODD: [2**63 - 1, None],
        "x": [0.1 + 0.2, 5e-324],
        "d": pa.array([Decimal("12345678901234567890.10"), None], pa.decimal128(30, 2)),
        "s": ["007", ""],
        "ok": [True, None],
        "b": [b"\0\xff", None],
        "day": [date(1582, 10, 10), None],
        "clock": [time(23, 59, 59, 999999), None],
        # Berlin skips this hour.
        "at": [datetime(2024, 3, 31, 2, 30, 0, 1), None],
        "instant": [datetime(2024, 10, 27, 0, 30, tzinfo=timezone.utc), None],
    }
)


@pytest.fixture(params=["postgres", "sqlite", "h2"])
def login(request, root, monkeypatch):
    monkeypatch.setenv("TZ", "Europe/Berlin")
    if request.param == "postgres":
        login = request.getfixturevalue("pg")
        postgres.sql(login, "drop schema public cascade; create schema public")
        return login
    if request.param == "sqlite":
        return {"jdbc": "jdbc:sqlite:new/shop.db"}
    jar = root / "pystep-cli/target/test-drivers/h2.jar"
    return {"jdbc": f"jdbc:h2:{Path.cwd()}/shop", "driver_jar": str(jar)}


@pytest.fixture
def write(pipeline):
    def write(table, place, *more, status=0):
        pyarrow.feather.write_feather(pa.table(table), "in.arrow")
        step = {"script": READS_ALL, "output": place}
        return pipeline(step, *more, inputs={"rows": "in.arrow"}, status=status).stderr

    return write


@pytest.fixture
def read(pipeline):
    def read(place):
        pipeline({"script": READS_ALL, "output": "out.arrow"}, inputs={"rows": place})
        return pyarrow.feather.read_table("out.arrow")

    return read


def test_values_and_names_come_back_exactly(login, write, read):
    write(TABLE, {**login, "table": ODD})
    assert read({**login, "table": ODD}).equals(TABLE)


def test_a_table_changes_only_if_the_whole_run_succeeds(login, write, read):
    place = {**login, "table": "t"}
    write({"a": [1]}, place)
    assert "if_exists" in write({"a": [2]}, place, status=2)
    for how in ("append", "replace"):
        fails = {"script": "def process(row): 1 / 0"}
        write({"a": [3]}, {**place, "if_exists": how}, fails, status=1)
    write({"a": [4]}, {**place, "if_exists": "append"})
    assert read(place)["a"].to_pylist() == [1, 4]
    write({"b": ["x"]}, {**place, "if_exists": "replace"})
    assert read(place).to_pydict() == {"b": ["x"]}


@pytest.mark.parametrize(
    ("column", "fits", "misfit"),
    [
        ("numeric(9,2)", 0.1, 0.125),
        ("integer", 3.0, 1.5),
        ("real", 0.5, 0.1 + 0.2),
        ("timestamp(0)", datetime(2024, 1, 1), datetime(2024, 1, 1, microsecond=5)),
        ("varchar(2)", "ab", "ab "),
        ("integer[]", [1.0], [1.5]),
        ("money", 1.25, 1.255),
        ("numeric(50,2)", 1.25, 1.255),
        ("numeric(5,-2)", 100, 150),
        ("numeric(5,1)[]", [1.5], [1.25]),
        ("timestamp(0)[]", [datetime(2024, 1, 1)], [datetime(2024, 1, 1, microsecond=5)]),
    ],
)
def test_an_append_never_rounds(pg, write, column, fits, misfit):
    postgres.sql(pg, f"drop table if exists narrow; create table narrow (V {column})")
    place = {**pg, "table": "public.narrow", "if_exists": "append"}
    assert "'V' in row 2" in write({"V": [fits, misfit]}, place, status=1)
    write({"V": [fits]}, place)
    assert postgres.sql(pg, "select count(*) from narrow") == "1"


def test_what_a_commit_would_refuse_fails_before_any_commit(pg, write):
    columns = "a int unique deferrable initially deferred, i interval day"
    postgres.sql(pg, f"create table late ({columns}); insert into late values (1)")
    late = {**pg, "table": "late", "if_exists": "append"}
    first = {"jdbc": "jdbc:sqlite:first.db", "table": "t"}
    assert "duplicate" in write({"a": [1]}, first, {"sql": "from rows", "output": late}, status=1)
    assert not Path("first.db").exists()
    assert "'i' would cut" in write({"i": [timedelta(hours=29)]}, late, status=1)
    again = {"sql": "from rows", "output": {**late, "table": "public.late"}}
    assert "also an output" in write({"a": [2]}, late, again, status=2)


def test_the_types_of_postgres(pg, read, pipeline):
    query = """select 1.50::numeric n, 1e40::numeric huge, '{1,NULL}'::int[] l,
        '{"a\\"b"}'::text[] t, '{"k": 1.10}'::jsonb j, '1 day -2 hours'::interval i,
        '1 month'::interval m, '::1'::inet ip"""
    row = {"n": Decimal("1.50"), "huge": str(10**40), "l": [1, None], "t": ['a"b']}
    row.update(j='{"k": 1.10}', i=timedelta(hours=22), m="P1M", ip="::1")
    assert read({**pg, "query": query}).to_pylist() == [row]
    step = {"script": READS_ALL, "output": {**pg, "table": "copied", "if_exists": "replace"}}
    pipeline(step, inputs={"rows": {**pg, "query": query}})
    assert read({**pg, "table": "copied"}).to_pylist() == [row]
    endless = {**pg, "query": "select 'infinity'::date d"}
    assert "'d' in row 1" in pipeline(step, inputs={"rows": endless}, status=1).stderr


def test_a_column_of_sqlite_is_typed_by_all_its_values(read, write):
    with closing(sqlite3.connect("loose.db")) as database, database:
        database.execute("create table t (n integer, m integer, day date, money numeric)")
        database.execute("insert into t values (1, 1, '2024-01-31', 1), (1.5, 'x', null, 2)")
    place = {"jdbc": "jdbc:sqlite:loose.db", "table": "t"}
    expected = {"n": [1.0, 1.5], "m": ["1", "x"], "day": [date(2024, 1, 31), None], "money": [1, 2]}
    assert read(place).to_pydict() == expected
    for value in (float("nan"), "007", Decimal("0.12345678901234567891")):
        assert "row 1" in write({"money": [value]}, {**place, "if_exists": "append"}, status=1)


def test_no_sqlite_file_is_made_by_a_run_that_fails(pipeline):
    place = {"jdbc": "jdbc:sqlite:none.db", "table": "t"}
    pipeline({"script": READS_ALL}, inputs={"rows": place}, status=1)
    pipeline({"mode": "table", "result": "x", "script": "x = 1 / 0", "output": place}, status=1)
    assert not Path("none.db").exists()


@pytest.mark.parametrize(
    "url", ["{}?password=wr0ng%21", "{}?password=wr0ng%", "jdbc:no://me:wr0ng@x"]
)
def test_no_password_is_shown(pg, pipeline, url):
    place = {"jdbc": url.format(pg["jdbc"]), "user": "me", "table": "t"}
    done = pipeline({"sql": "from t"}, inputs={"t": place}, status=1 if "%21" in url else 2)
    assert "wr0ng" not in done.stderr + Path("report.json").read_text()
