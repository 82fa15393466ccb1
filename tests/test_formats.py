"""Each format, judged by the libraries that users read and write it with."""

import csv
import gzip
import io
import json
import random
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import openpyxl
import polars
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

READS_ALL = "def process(row): return dict(row.items())"
ROWS = {
    "n": [1, None, -(2**40)],
    "x": [0.1, 1e300, None],
    "s": ["=1+1", ' a\r\n"b" _x0041_ ', "Zoë 😀"],
    "ok": [True, False, None],
    "day": [date(2024, 1, 31), None, date(1900, 3, 1)],
    "at": [datetime(2024, 1, 31), datetime(2024, 2, 1, 23, 59, 59, 999000), None],
    "clock": [time(1, 2, 3), None, time(0, 0, 0)],
}


def read(run, name, *options):
    run(READS_ALL, "-i", name, "-o", "read.arrow", *options)
    return pyarrow.feather.read_table("read.arrow")


@pytest.mark.parametrize("name", ["t.csv.gz", "t.tsv", "t.arrow", "t.arrows", "t.xlsx"])
def test_rows_come_back_from_each_format(run, name):
    pq.write_table(pa.table(ROWS), "in.parquet")
    run(READS_ALL, "-i", "in.parquet", "-o", name)
    assert read(run, name).equals(pa.table(ROWS))


def test_gzip_is_gzip(run):
    Path("in.json.gz").write_bytes(gzip.compress(b'[{"a": 1}]'))
    run(READS_ALL, "-i", "in.json.gz", "-o", "out.jsonl.gz")
    assert json.loads(gzip.decompress(Path("out.jsonl.gz").read_bytes())) == {"a": 1}
    Path("cut.csv.gz").write_bytes(gzip.compress(b"a\n" + b"1\n" * 9999)[:-12])
    assert b"cut short" in run(READS_ALL, "-i", "cut.csv.gz", status=1).stderr


@pytest.mark.parametrize("seed", range(3))
def test_cells_are_split_as_pythons_csv_module_wrote_them(run, seed):
    dice = random.Random(seed)
    # Long enough for every kind of boundary to meet the end of a buffer.
    rows = [
        ["x" + "".join(dice.choices(',;"\r\n é😀a', k=dice.randrange(9))) for _ in range(3)]
        for _ in range(60_000)
    ]
    text = io.StringIO()
    csv.writer(text, quoting=[csv.QUOTE_ALL, csv.QUOTE_MINIMAL][seed > 0]).writerows(["abc", *rows])
    Path("in.csv").write_bytes(text.getvalue().encode(["utf-8", "utf-8-sig", "utf-16"][seed]))
    assert [list(row.values()) for row in read(run, "in.csv").to_pylist()] == rows


def test_numbers_are_the_nearest_to_their_digits(run):
    dice = random.Random(1)
    numbers = [f"{dice.uniform(-1e6, 1e6):.{dice.randrange(9)}f}" for _ in range(20_000)]
    numbers += [repr(dice.random() * 10.0 ** dice.randrange(-300, 300)) for _ in range(2000)]
    Path("in.csv").write_text("\n".join(["x", *numbers]))
    assert read(run, "in.csv")["x"].to_pylist() == list(map(float, numbers))


def test_bytes_that_are_not_valid_are_set_aside_whole(run):
    Path("in.csv").write_bytes(b"a,b\n1,Zo\xeb\n2,x\n")
    assert read(run, "in.csv", "--read", "error_output=bad.jsonl")["a"].to_pylist() == [2]
    assert json.loads(Path("bad.jsonl").read_text())["text"] == "1,Zo\\xeb"
    Path("in.jsonl").write_bytes(b'{"a": "x"}\n{"a": "\x81"}\n')
    for options in ([], ["--read", "encoding=windows-1252"]):
        assert b"line 2" in run(READS_ALL, "-i", "in.jsonl", *options, status=1).stderr


def test_arrow_keeps_what_duckdb_would_not(run):
    table = pa.table(
        {
            "a": pa.array([Decimal(10**50)], pa.decimal256(60, 2)),
            "A": pa.array([1], pa.duration("ns")),
            "at": pa.array([1], pa.timestamp("s", "Asia/Tokyo")),
            "span": pa.array([(1, 2, 3)], pa.month_day_nano_interval()),
        }
    )
    pyarrow.feather.write_feather(table, "in.feather", "lz4")
    assert read(run, "in.feather").equals(table)


def test_arrow_as_polars_writes_it(run):
    frame = polars.DataFrame({"s": ["short", "longer than twelve bytes", None], "l": [["a"]] * 3})
    frame = frame.with_columns(kind=polars.col("s").cast(polars.Categorical))
    frame.write_ipc("in.arrow", compression="zstd")
    assert read(run, "in.arrow").to_pylist() == frame.to_dicts()


def test_floats_of_16_bits_are_widened(run):
    halves = pa.array([1.5, None], pa.float32()).cast(pa.float16())
    pyarrow.feather.write_feather(pa.table({"x": halves, "n": [1, 2]}), "in.arrow")
    assert run(READS_ALL, "-i", "in.arrow").stdout == b"x,n\n1.5,1\n,2\n"


def test_a_pattern_reads_parquet_files_in_order(run):
    for name in ("b/2", "a/deep/1"):
        Path(name).parent.mkdir(parents=True)
        pq.write_table(pa.table({"s": [name]}), f"{name}.parquet")
    assert read(run, "**/*.parquet")["s"].to_pylist() == ["a/deep/1", "b/2"]


def test_a_sheet_as_people_keep_it(run):
    book = openpyxl.Workbook()
    book.active.title = "notes"
    sheet = book.create_sheet("data")
    sheet["B1"] = "Orders"
    sheet.append([])
    sheet.append([None, "zip", "code", "amount", "took", "at"])
    sheet.append([None, 501, "12", 0.1 + 0.2, timedelta(hours=25), date(2024, 1, 31)])
    sheet.append([None, 10001, "13", 2, timedelta(0), datetime(2024, 1, 31, 12)])
    sheet["B4"].number_format = sheet["B5"].number_format = "00000"
    book.save("in.xlsx")
    assert read(run, "in.xlsx", "--read", "sheet=data").to_pydict() == {
        "zip": ["00501", "10001"],
        "code": ["12", "13"],
        "amount": [0.3, 2.0],
        "took": [timedelta(hours=25), timedelta(0)],
        "at": [datetime(2024, 1, 31), datetime(2024, 1, 31, 12)],
    }
    assert b"notes, data" in run(READS_ALL, "-i", "in.xlsx", "--read", "sheet=x", status=2).stderr
    sheet["D5"] = "=1+1"
    book.save("in.xlsx")
    assert b"D5" in run(READS_ALL, "-i", "in.xlsx", "--read", "sheet=2", status=1).stderr


def test_a_sheet_gets_text_for_what_its_numbers_cannot_hold(run):
    row = {"s": "=1+1", "id": 2**53 + 1, "d": Decimal("1.50"), "l": [1.5], "day": date(2024, 1, 31)}
    pq.write_table(pa.Table.from_pylist([row]), "in.parquet")
    run(READS_ALL, "-i", "in.parquet", "-o", "out.xlsx")
    cells = openpyxl.load_workbook("out.xlsx").active[2]
    assert [c.value for c in cells] == ["=1+1", str(2**53 + 1), 1.5, "[1.5]", datetime(2024, 1, 31)]
    assert cells[0].data_type == "s"


@pytest.mark.parametrize(
    "value",
    ["\x01", "x" * 40_000, date(1899, 1, 1), time(microsecond=1), datetime.now(timezone.utc)],
    ids=["control", "long", "old", "fine", "zone"],
)
def test_a_sheet_refuses_what_it_would_change(run, value):
    pq.write_table(pa.table({"v": [value]}), "in.parquet")
    assert b"'v' in row 1" in run(READS_ALL, "-i", "in.parquet", "-o", "o.xlsx", status=1).stderr
