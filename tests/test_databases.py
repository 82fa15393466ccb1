"""Real PostgreSQL and SQLite, and H2 and MariaDB through `driver_jar`."""

import sqlite3
import subprocess
from contextlib import closing
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import pandas
import pyarrow as pa
import pyarrow.feather
import pytest

import postgres
import pystep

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


EVERY_DATABASE = pytest.mark.parametrize(
    "login", ["postgres", "sqlite", "h2", "mariadb"], indirect=True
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
    if request.param == "mariadb":
        return request.getfixturevalue("maria").login("a")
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
    def read(place, **params):
        step = {"script": READS_ALL, "output": "out.arrow"}
        pipeline(step, inputs={"rows": place}, params=params)
        return pyarrow.feather.read_table("out.arrow")

    return read


def test_values_and_names_come_back_exactly(login, write, read):
    write(TABLE, {**login, "table": ODD})
    assert read({**login, "table": ODD}).equals(TABLE)


@EVERY_DATABASE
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


def h2_sql(login, text):
    """The lines of the last result, without its header."""
    shell = ["java", "-cp", login["driver_jar"], "org.h2.tools.Shell", "-url", login["jdbc"]]
    command = [*shell, "-user", "", "-password", "", "-sql", text]
    printed = subprocess.check_output(command, text=True)
    assert "Error" not in printed
    return [line.strip() for line in printed.splitlines()[1:-1]]


MARIADB_TABLES = """select concat(table_schema, '.', table_name) from information_schema.tables
    where table_schema in ('a', 'b') order by 1"""


@pytest.mark.parametrize(
    ("database", "table"),
    [("a", ["b", "t"]), ("a", "b.t"), ("", "b.t"), ("a?useCatalogTerm=SCHEMA", "b.t")],
)
def test_a_table_of_another_database_is_written_there(maria, write, read, database, table):
    place = {**maria.login(database), "table": table}
    write({"n": [1]}, place)
    write({"n": [2]}, {**place, "if_exists": "replace"})
    assert maria.sql(MARIADB_TABLES) == ["b.t"]
    assert maria.sql("select n from b.t") == ["2"]
    assert read(place).to_pydict() == {"n": [2]}


def test_the_client_keeps_a_table_in_the_database_that_it_names(maria):
    with pystep.create_context(**maria.login("a")):
        pystep.copy_to_sql(pandas.DataFrame({"n": [1]}), "t")
        pystep.copy_to_sql(pandas.DataFrame({"n": [2]}), "b.t")
        pystep.copy_to_sql(pandas.DataFrame({"n": [3, 4]}), "t", "replace", schema_name="b")
        assert len(pystep.DataFrame("b.t")) == 2
        assert pystep.DataFrame("t", schema_name="b").to_pandas()["n"].tolist() == [3, 4]
        assert len(pystep.DataFrame(query="select * from b.t; # it's all")) == 2
        assert pystep.list_tables() == ["t"]
        pystep.drop_table("b.t")
    assert maria.sql(MARIADB_TABLES) == ["a.t"]
    assert maria.sql("select n from a.t") == ["1"]


def test_the_driver_of_mariadb_logs_no_secret(maria, pipeline):
    maria.sql("create table a.t (token varchar(20) primary key)")
    place = {**maria.login("a"), "table": "t", "if_exists": "append"}
    twice = {"sql": "select $token as token from range(2)", "output": place}
    said = pipeline(twice, params={"token": "t0p-s3cret"}, secrets=["token"], status=1).stderr
    assert "Duplicate entry '***'" in said
    assert "t0p-s3cret" not in said and "WARN" not in said


def test_two_spellings_of_a_table_are_one_output(maria, pg, write):
    by_name = {**pg, "jdbc": pg["jdbc"] + "?ApplicationName=other"}
    sqlite = {"jdbc": "jdbc:sqlite:shop.db"}
    for one, other in [
        ({**maria.login("a"), "table": "a.t"}, maria.login("a")),
        ({**maria.login("a"), "table": ["b", "t"]}, maria.login("b")),
        ({**by_name, "table": "public.t"}, pg),
        ({**sqlite, "table": ["main", "T"]}, sqlite),
    ]:
        again = {"sql": "from rows", "output": {**other, "table": "t", "if_exists": "replace"}}
        said = write({"n": [1]}, {**one, "if_exists": "replace"}, again, status=2)
        assert "also an output" in said
    again = {"sql": "from rows", "output": {**maria.login("b"), "table": "t"}}
    write({"n": [1]}, {**maria.login("a"), "table": "t"}, again)
    assert maria.sql(MARIADB_TABLES) == ["a.t", "b.t"]


def test_a_rename_that_fails_leaves_every_old_table(maria, write):
    maria.sql("""create table a.t as select 1 n; create table b.t as select 1 n;
        create or replace user limited@'127.0.0.1' identified by 'l1mited';
        grant all on a.* to limited@'127.0.0.1';
        grant select, insert, create, drop on b.* to limited@'127.0.0.1'""")
    place = {**maria.login("a"), "user": "limited", "password": "l1mited", "if_exists": "replace"}
    second = {"sql": "from rows", "output": {**place, "table": "b.t"}}
    assert "ALTER command denied" in write({"n": [2]}, {**place, "table": "t"}, second, status=1)
    assert maria.sql(MARIADB_TABLES) == ["a.t", "b.t"]
    assert maria.sql("select n from a.t union all select n from b.t") == ["1", "1"]


def test_an_old_table_that_cannot_be_dropped_gets_its_name_back(maria, write):
    maria.sql("""create table b.t (n int primary key); insert into b.t values (1);
        create table b.child (n int, foreign key (n) references b.t (n))""")
    place = {**maria.login("a"), "table": "b.t", "if_exists": "replace"}
    assert "foreign key" in write({"n": [2]}, place, status=1)
    assert maria.sql(MARIADB_TABLES) == ["b.child", "b.t"]
    assert maria.sql("insert into b.child values (1); select n from b.t") == ["1"]


@pytest.mark.parametrize("login", ["h2"], indirect=True)
def test_a_table_of_h2_is_replaced_in_its_schema(login, write):
    tables = """select table_schema || '.' || table_name from information_schema.tables
        where table_schema <> 'INFORMATION_SCHEMA' order by 1"""
    h2_sql(login, "create schema b; create table b.t as select 1 n")
    searching = {**login, "jdbc": login["jdbc"] + ";SCHEMA_SEARCH_PATH=PUBLIC,B", "table": "T"}
    for n, place in enumerate([{**login, "table": "B.T"}, searching]):
        write({"N": [n]}, {**place, "if_exists": "replace"})
        assert h2_sql(login, tables) == ["B.T"]
        assert h2_sql(login, "select n from b.t") == [str(n)]
    h2_sql(login, "create view b.v as select n from b.t")
    write({"N": [7]}, {**login, "table": "B.T", "if_exists": "replace"}, status=1)
    assert h2_sql(login, tables) == ["B.T", "B.V"]
    assert h2_sql(login, "select n from b.v") == ["1"]
    refused = write({"N": [7]}, {**login, "table": "B.V", "if_exists": "replace"}, status=1)
    assert "it is a view" in refused
    assert h2_sql(login, tables) == ["B.T", "B.V"]


def test_a_table_on_the_search_path_is_replaced_in_its_schema(pg, write):
    postgres.sql(pg, "create schema near; create schema far; create table far.found as select 1 n")
    place = {**pg, "jdbc": pg["jdbc"] + "?currentSchema=near,far", "table": "found"}
    write({"n": [2]}, {**place, "if_exists": "replace"})
    assert postgres.sql(pg, "select n, to_regclass('near.found') from far.found") == "2|"


ORDERS = {
    "ID": [1, 2, 3],
    "DUE": [date(2024, 1, day) for day in (1, 2, 3)],
    "WHO": ["ada", "o'b\\", None],
    "RATE": [0.1, 0.2, 0.1 + 0.2],
    "PRICE": [Decimal("0.10"), Decimal("0.20"), Decimal("0.30")],
    "PAID": [True, False, False],
}
PARAMS = {
    "day": "2024-01-02",
    "digit": "3",
    "who": "o'b\\",
    "hostile": "x' or 'a'='a",
    "n": 2,
    "huge": 2**70,
    "rate": 0.1,
    "yes": True,
    "nothing": None,
    "ids": [1, 3],
    "days": ["2024-01-01", "2024-01-02"],
}
CONDITIONS = {
    '"DUE" = $day': [2],
    '"ID" = $digit': [3],
    '"WHO" = $who': [2],
    '"WHO" = $hostile': [],
    '"ID" >= $n and "ID" <= $n': [2],
    '"ID" < $huge': [1, 2, 3],
    '"RATE" = $rate': [1],
    '"PRICE" + 0 = $rate': [1],
    '"PAID" = $yes': [1],
    '$nothing is null or "DUE" = $nothing': [1, 2, 3],
    '$day is null or "DUE" = $day': [2],
    '"ID" in ($ids)': [1, 3],
    '"ID" not in $ids': [2],
    '"DUE" IN ( $days )': [1, 2],
}


@EVERY_DATABASE
def test_params_are_bound_in_a_query(login, pipeline, read):
    pyarrow.feather.write_feather(pa.table(ORDERS), "in.arrow")
    step = {"script": READS_ALL, "output": {**login, "table": "ORDERS"}}
    pipeline(step, inputs={"rows": "in.arrow"})
    query = " union all ".join(
        f'select {number} as "N", "ID" from "ORDERS" where {condition}'
        for number, condition in enumerate(CONDITIONS)
    )
    query = query.replace('"', "`") if "mariadb" in login["jdbc"] else query
    rows = read({**login, "query": query}, **PARAMS).to_pylist()
    found = {
        condition: sorted(row["ID"] for row in rows if row["N"] == number)
        for number, condition in enumerate(CONDITIONS)
    }
    assert found == CONDITIONS


@pytest.mark.parametrize(
    ("login", "columns", "values"),
    [
        (
            "postgres",
            r"""'\' a, E'\' $no' b, $$ ' $no $$ c, $q$ $$ $no $q$ d, $${x}$$ e /* /* */ $no */""",
            ["\\", "' $no", " ' $no ", " $$ $no ", "{x}"],
        ),
        ("sqlite", r"""'\' [$no'], 'a' `$no`, ':b @c ?' c /* /* $no */""", ["\\", "a", ":b @c ?"]),
        ("h2", "'\\' a, $$ ' $no $$ b /* /* */ $no */ // $no'\n", ["\\", " ' $no "]),
        ("mariadb", r"""'\' $no' a, "\" $no" `$no` /* /* */ # $no'""" "\n", ["' $no", '" $no']),
    ],
    indirect=["login"],
)
def test_strings_names_and_comments_hold_no_params(login, write, read, columns, values):
    write({"n": [1]}, {**login, "table": "t"})
    query = f"""select {columns}, 'it''s $n' v$n, 'x' as "$no " -- $no ${{n}}'\n, 40 + $n total;"""
    [row] = read({**login, "query": query}, n=2).to_pylist()
    assert list(row.values()) == [*values, "it's $n", "x", 42]


def test_params_go_with_the_casts_operators_and_arrays_of_postgres(pg, read):
    query = """select $day::date + $n later, j ? $key has, j ?| $keys has_any, j ?? 'z' doubled,
        j @? '$.k' path, $text::jsonb?'k' tight, 3 = any($ids) among, 3 = any($none) nowhere,
        concat('%', $key) joined from (select '{"k": 1}'::jsonb j) t"""
    params = {**PARAMS, "key": "k", "keys": ['"', None, "k"], "text": '{"k": 1}', "none": []}
    [row] = read({**pg, "query": query}, **params).to_pylist()
    assert list(row.values()) == [
        date(2024, 1, 4),
        True,
        True,
        False,
        True,
        True,
        True,
        False,
        "%k",
    ]
