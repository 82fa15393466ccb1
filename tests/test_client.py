"""The Python client's functions, on one server."""

import datetime as dt
import functools
import math
import random
import sys
from decimal import Decimal
from pathlib import Path

import numpy
import pandas
import pyarrow as pa
import pytest
import sqlalchemy
from conftest import serving

import pystep
from pystep import DataFrame, ScriptError, copy_to_sql

MODES = pytest.mark.parametrize("mode", ["IN-DB", "Local"])
ODD = 'it\'s "odd"; drop'
EXACT = pa.table(
    {
        ODD: [2**63 - 1, None],
        "x": [math.nan, None],
        "d": [Decimal("12345678901234567890.10"), None],
        "s": ["", None],
        "ok": [True, None],
        "fine": pa.array([1, None], pa.timestamp("ns")),
        "coarse": pa.array([1, None], pa.timestamp("s")),
        "zoned": pa.array([1, None], pa.timestamp("ns", "Europe/Paris")),
        "span": [dt.timedelta(days=40, microseconds=1), None],
        "tick": pa.array([1, None], pa.duration("ns")),
        "items": [[2**53 + 1, None], None],
    }
)
RATES = {"a": 2}
SEEN = []


@pytest.fixture(scope="module", autouse=True)
def context(tmp_path_factory):
    with (
        serving(tmp_path_factory.mktemp("served")) as server,
        pystep.create_context(url=server.url),
    ):
        yield


@pytest.fixture(scope="module")
def marks(context):
    frame = pandas.DataFrame(
        {"id": range(1, 7), "team": [*"abab", None, "a"], "mark": [3, 1, None, 5, 2, 4]}
    )
    return copy_to_sql(frame, "marks")


def rows(result):
    frame = result if isinstance(result, pandas.DataFrame) else result.to_pandas()
    return frame.astype(object).where(frame.notna(), None).values.tolist()


def test_values_and_names_survive_tables_and_functions():
    table = copy_to_sql(EXACT, ODD)
    kept = table.map_row(lambda row: row).map_partition(lambda chunks: chunks).to_sql("kept")
    for frame in (table, kept):
        assert frame.dtypes == table.dtypes
        assert repr(frame.to_arrow().cast(EXACT.schema).to_pydict()) == repr(EXACT.to_pydict())
    assert table.to_arrow().schema.field("zoned").type.tz == "Europe/Paris"
    assert table.map_row(lambda row: row, "local").equals(table.to_pandas())
    assert table.to_pandas().loc[0, [ODD, "items"]].tolist() == [2**63 - 1, [2**53 + 1, None]]
    assert ODD in pystep.list_tables()
    pystep.drop_table(ODD)
    assert ODD not in pystep.list_tables()


def test_a_frame_tells_of_itself(marks):
    assert marks.shape == (6, 3)
    assert marks.dtypes == {"id": "integer", "team": "string", "mark": "double"}
    assert rows(marks.head(1)) == [[1, "a", 3]]
    assert repr(marks).endswith("[6 rows x 3 columns]")
    assert "<b>" not in DataFrame.from_query("""select '<b>' as "<b>";""")._repr_html_()
    assert rows(DataFrame(query="select sum(id) from marks")) == [[21]]


def test_a_table_is_replaced_or_added_to_only_when_asked(marks):
    marks.to_sql("twice")
    with pytest.raises(ValueError, match="exists"):
        marks.to_sql("TWICE")
    assert len(marks.to_sql("twice", "append")) == 12
    with pytest.raises(pystep.PystepError, match="'id' is integer, and the new rows have double"):
        copy_to_sql(pandas.DataFrame({"id": [1.5]}), "twice", "append")
    assert len(DataFrame("twice").head(2).to_sql("twice", "replace")) == 2


def reusing(chunks):
    result = pandas.Series({"team": "", "ids": ""})
    for chunk in chunks:
        result["team"], result["ids"] = str(len(chunk)), str(chunk["id"].tolist())
        yield result


@MODES
@pytest.mark.parametrize(
    ("function", "options", "expected"),
    [
        (
            lambda r: [str(r.read().id.tolist())] * 2,
            {"data_order_column": "mark"},
            ["[5]", "[3, 1, 6]", "[2, 4]"],
        ),
        (
            lambda r: print("-", r.read().id.tolist(), sep="\t"),
            {"data_order_column": ["mark"], "sort_ascending": False, "nulls_first": False},
            ["[5]", "[6, 1, 3]", "[4, 2]"],
        ),
        (reusing, {"chunk_size": 2}, ["[5]", "[1, 3]", "[6]", "[2, 4]"]),
        (
            lambda r: numpy.array([["-", len(r.get_chunk(1))]] * len(list(r))).reshape(-1, 2),
            {},
            ["1", "1"],
        ),
        (
            lambda r: print("-,'a,''b'"),
            {"delimiter": ",", "quotechar": "'", "num_rows": 6},
            ["a,'b"] * 3,
        ),
        (lambda r: None, {}, []),
    ],
)
def test_partitions(marks, mode, function, options, expected):
    returns = {"team": str, "ids": "string"}
    result = marks.map_partition(
        function, mode, data_hash_column="team", returns=returns, **options
    )
    assert [ids for _, ids in rows(result)] == expected


@MODES
def test_rows_can_be_ordered_and_have_sqlalchemys_types(marks, mode):
    returns = {
        "a": sqlalchemy.Numeric(5, 2),
        "b": sqlalchemy.SmallInteger,
        "c": sqlalchemy.String(3),
    }
    result = marks.map_row(
        lambda row: [row.id / 8, row.id, row.team], mode, returns=returns, data_order_column="mark"
    )
    assert rows(result)[:2] == [[Decimal("0.38"), 3, "a"], [Decimal("0.25"), 2, "b"]]


def test_local_calls_the_function_here(marks):
    called = []
    marks.map_row(lambda row: called.append(row["id"]), "local", num_rows=2)
    assert called == [1, 2]
    with pytest.raises(ZeroDivisionError):
        marks.map_row(lambda row: 1 / 0, "local")
    with pytest.raises(ScriptError, match="BadResult"):
        marks.map_row(lambda row: [1.5], "local", returns={"n": int})


def test_an_error_has_the_users_traceback_and_the_row(marks):
    def inverse(row):
        return [1 / (row["id"] - 4)]

    with pytest.raises(ScriptError) as raised:
        marks.map_row(inverse, returns={"x": float}, data_order_column="team")
    error = raised.value
    assert (error.type, error.row, error.values["team"]) == ("ZeroDivisionError", 4, "b")
    assert 'return [1 / (row["id"] - 4)]' in str(error)
    assert "pystep_worker" not in str(error)


@MODES
@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"chunk_size": 0}, "above 0"),
        ({"returns": {"a": "intger"}}, "integer"),
        ({"returns": {"a": Decimal}}, "decimal"),
        ({"data_partition_column": "taem"}, "did you mean 'team'"),
        ({"data_partition_column": "id", "data_hash_column": "id"}, "not both"),
        ({"quotechar": "\t"}, "must differ"),
    ],
)
def test_wrong_arguments_raise_before_any_row_runs(marks, mode, options, words):
    mark = Path("called").resolve()
    with pytest.raises(ValueError, match=words):
        marks.map_partition(lambda _: mark.touch(), mode, **options)
    assert not mark.exists()


def scaled(row, by=1):
    return [math.sqrt(row["id"]) * RATES["a"] * numpy.abs(by)]


def note(items, row):
    items.append(row)


def counter():
    count = 0

    def counted(row):
        nonlocal count
        count += 1
        return [count]

    return counted


HIDDEN = {"f": counter()}


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (scaled, None),
        (functools.partial(scaled, by=2), None),
        (lambda row: scaled(row, 3), None),
        (counter(), "keeps `count`"),
        (lambda row: SEEN.append(1), "changes `SEEN`"),
        (lambda row: note(SEEN, row), "changes `items`"),
        (functools.partial(note, []), "first rows changed `process`"),
        (lambda row, seen=[]: seen.append(1), "changes `seen`"),
        (lambda row: HIDDEN["f"](row), "holds a function"),
        (lambda row: [random.random()], "random"),
        (eval("lambda row: [1]"), "cannot be found"),
    ],
)
def test_a_function_is_judged_by_its_source(marks, function, reason):
    notes = marks.map_row(function, returns={"x": float}).stats["notes"]
    assert reason in notes[0] if reason else not notes


def test_the_users_own_modules_travel(marks, monkeypatch):
    Path("own_early.py").write_text("RATE = 1\ndef rate(): return RATE")
    Path("own_late.py").write_text("BASE = 100")
    monkeypatch.syspath_prepend(Path.cwd())
    import own_early

    own_early.RATE = 20

    def total(row):
        import own_late

        return [own_late.BASE + own_early.rate() + row["id"]]

    assert rows(marks.head(1).map_row(total, returns={"n": int})) == [[121]]


def test_another_minor_version_of_python_is_refused(monkeypatch):
    api = pystep.get_context()._api
    with (
        monkeypatch.context() as patch,
        pytest.raises(pystep.PystepError, match=r"this is 3\.1, but"),
    ):
        patch.setattr(sys, "version_info", (3, 1))
        pystep.Context(api, {}, None)


def test_a_source_that_has_changed_does_not_speak_for_its_function(marks, monkeypatch):
    Path("own_edited.py").write_text("def f(row):\n    row['id']\n    return row\n")
    monkeypatch.syspath_prepend(Path.cwd())
    import own_edited

    Path("own_edited.py").write_text("def f(row):\n    return row['id']\n")
    result = marks.head(1).map_row(own_edited.f)
    assert rows(result) == [[1, "a", 3]]
    assert "cannot be found" in result.stats["notes"][0]


def test_a_module_and_its_functions_share_their_globals(marks, monkeypatch):
    Path("own_kit").mkdir()
    Path("own_kit/__init__.py").write_text("N = 0\ndef step():\n    global N\n    N += 1")
    Path("own_kit/late.py").write_text("BASE = 100")
    Path("own_kit/use.py").write_text(
        "import own_kit\ndef f(row):\n    from . import late\n"
        "    own_kit.step()\n    return [late.BASE + own_kit.N]"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    import own_kit.use

    result = marks.head(2).map_row(own_kit.use.f, returns={"n": numpy.int64})
    assert rows(result) == [[101], [102]]
    assert result.stats["notes"]


@MODES
def test_a_list_of_nulls_is_a_row(marks, mode):
    async def mark(row):
        return [row["mark"]]

    assert rows(marks.head(3).map_row(mark, mode, returns={"m": int})) == [[3], [1], [None]]


@MODES
def test_a_new_key_reads_back_as_from_a_series(marks, mode):
    def day(row):
        row["due"] = dt.datetime(2024, 1, row["id"])
        return [row["due"].day_name() if row["id"] else later]

    assert rows(marks.head(1).map_row(day, mode, returns={"day": str})) == [["Monday"]]
    later = None


def test_json_that_a_partition_passes_on_keeps_its_text():
    texts = ['{"a": 0.12345678901234567890123}', "null", "1e400", "[1.10]"]
    table = DataFrame(query=f"select unnest({texts})::json as j")
    result = table.map_partition(lambda chunks: chunks.read())
    assert result.to_arrow()["j"].to_pylist() == texts


@pytest.mark.parametrize(
    "values",
    [
        [dt.date(2020, 1, 1), dt.datetime(2020, 1, 1, 12)],
        [dt.datetime(2020, 1, 1), dt.datetime(2020, 1, 1, tzinfo=dt.timezone.utc)],
        [[dt.time(1, tzinfo=dt.timezone.utc)]],
        [pandas.Period("2020-01")],
        ["a", b"b"],
    ],
)
def test_a_column_that_a_table_would_change_is_refused(values):
    with pytest.raises(ValueError, match="the column 'x'"):
        copy_to_sql(pandas.DataFrame({"x": values}), "changed")


def test_a_name_means_one_table_however_it_is_spelt():
    table = copy_to_sql(pandas.DataFrame({"none": [None], "s": [1]}), "É")
    copy_to_sql(pandas.DataFrame({"none": ["x"], "s": [0]}), "É", "append", "memory")
    with pytest.raises(ValueError, match="it exists"):
        table.to_sql("É", schema_name="memory")
    ordered = table.to_sql("é").map_row(lambda row: row, data_order_column="s")
    assert rows(ordered) == [["x", 0], [None, 1]]
    Path("file.csv").write_text("a\n1\n")
    with pytest.raises(pystep.PystepError, match="does not exist"):
        DataFrame(str(Path("file.csv").absolute()))
