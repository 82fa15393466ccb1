"""Parquet in and out, with pyarrow as the judge."""

import base64
import json
import random
import re
import uuid
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pyarrow.parquet.encryption as encryption
import pytest

EVERY_VALUE = "def process(row): return {name + '_': value for name, value in row.items()}"
FILES = ["-i", "in.parquet", "-o", "out.parquet"]
COLUMNS = {
    "flag": pa.array([True, None, False]),
    "small": pa.array([-128, None, 127], pa.int8()),
    "unsigned": pa.array([2**64 - 1, None, 0], pa.uint64()),
    "single": pa.array([0.1, None, float("inf")], pa.float32()),
    "money": pa.array([Decimal("-0.01"), None, Decimal("1" * 36)], pa.decimal128(38, 2)),
    "text": pa.array(["é\0😀", None, ""]),
    "bytes": pa.array([b"\xff", None, b""]),
    "day": pa.array([date.min, None, date.max]),
    "clock": pa.array([time.max, None, time.min]),
    "nanos": pa.array([1, None, -1], pa.timestamp("ns")),
    "zoned": pa.array([0, None, 10**15], pa.timestamp("us", "Asia/Tokyo")),
    "span": pa.array([1, None, -(10**15)], pa.duration("ns")),
    "id": pa.array([uuid.UUID(int=1).bytes, None, uuid.UUID(int=2**127).bytes], pa.uuid()),
    "json": pa.array(['{ "a": 1.10 }', None, "null"], pa.json_()),
    "list": pa.array([[True, None], None, []]),
    "spans": pa.array(
        [{"s": [5]}, None, {"s": None}], pa.struct({"s": pa.list_(pa.duration("ms"))})
    ),
    "map": pa.array([[("k", 1), ("j", None)], None, []], pa.map_(pa.string(), pa.int64())),
}


@pytest.mark.parametrize("result", ["row", "dict(row)"])
def test_every_type_comes_out_as_it_went_in(run, result):
    pq.write_table(pa.table(COLUMNS), "in.parquet")
    run(f"def process(row): return {result}", *FILES)
    assert pq.read_table("out.parquet").equals(pa.table(COLUMNS))


def test_zones_and_durations_reach_the_script(run):
    pq.write_table(pa.table(COLUMNS).slice(2), "in.parquet")
    script = "def process(row): return f\"{row['zoned']} {row['span']} {row['id']!r}\""
    run(script, *FILES, "--mode", "cell")
    assert pq.read_table("out.parquet")["ret"].to_pylist() == [
        "2001-09-09 10:46:40+09:00 -12 days, 10:13:20 UUID('80000000-0000-0000-0000-000000000000')"
    ]


def test_a_decimal_that_would_become_a_double_is_refused(run):
    pq.write_table(pa.table({"d": pa.array([Decimal(1)], pa.decimal256(50, 2))}), "in.parquet")
    assert b"50 digits" in run(EVERY_VALUE, *FILES, status=1).stderr


def test_int96_timestamps_keep_their_nanoseconds_or_their_years(run):
    nanos, far = pa.array([123456789], pa.timestamp("ns")), pa.array([datetime(9999, 1, 1)])
    for column in (nanos, far):
        pq.write_table(pa.table({"t": column}), "in.parquet", use_deprecated_int96_timestamps=True)
        run("def process(row): return row", *FILES)
        out = pq.read_table("out.parquet", coerce_int96_timestamp_unit=column.type.unit)
        assert out.equals(pa.table({"t": column}))
    both = pa.table({"t": nanos, "u": far})
    pq.write_table(both, "in.parquet", use_deprecated_int96_timestamps=True)
    assert b"INT96" in run(EVERY_VALUE, *FILES, status=1).stderr


def test_results_for_one_large_row_group_are_joined_from_several(run):
    pq.write_table(pa.table({"n": range(300_000), "m": range(300_000)}), "in.parquet")
    result = "{**row, 's': 'ab'[row['n'] % 2], 'l': [True] * (row['n'] % 3)}"
    run(f"def process(row): return {result}", *FILES)
    out = pq.read_table("out.parquet", filters=[("n", ">", 299_997)])
    assert re.fullmatch(
        r"pystep version \S+ \(build \S+\)", pq.read_metadata("out.parquet").created_by
    )
    assert out.drop_columns("n").to_pydict() == {
        "m": [299_998, 299_999],
        "s": ["a", "b"],
        "l": [[True], [True, True]],
    }


def large_table(rows):
    dice = random.Random(3)
    picks = [dice.randrange(3) for _ in range(rows)]
    return pa.table(COLUMNS).take(picks).add_column(2, "n", pa.array(range(rows)))


@pytest.mark.parametrize(
    "options",
    [
        {"row_group_size": 30_001},
        {"compression": "zstd", "data_page_version": "2.0", "write_page_index": True},
        {"compression": "none", "use_dictionary": False, "row_group_size": 45_000},
    ],
)
@pytest.mark.parametrize("declared", [[], ["--adds", "twice=integer"]])
def test_carried_columns_equal_decoded_ones(run, options, declared):
    table = large_table(70_000)
    pq.write_table(table, "in.parquet", **options)
    script = (
        "def process(row):\n    row['twice'] = row['n'] * 2\n    row['text'] = 'x'\n    return "
    )
    outputs = []
    for result in ("row", "dict(row)"):
        run(script + result, *FILES, "--drop", "day", *declared)
        outputs.append(pq.read_table("out.parquet"))
    carried, decoded = outputs
    assert carried.equals(decoded)
    assert carried["twice"].to_pylist() == list(range(0, 140_000, 2))
    assert carried["money"].equals(table["money"])


def test_a_carried_file_can_be_read_and_filtered_again(run):
    pq.write_table(large_table(50_000), "first.parquet", row_group_size=25_000)
    run("def process(row): return 1", "-i", "first.parquet", "-o", "in.parquet", "--mode", "cell")
    assert (
        pq.read_table("in.parquet", filters=[("small", "=", 127), ("n", ">", 49_000)]).num_rows > 0
    )
    run("def process(row): return dict(row)", *FILES)
    assert pq.read_table("out.parquet").equals(pq.read_table("in.parquet"))


def test_a_failure_in_the_last_row_group_leaves_no_output(run):
    pq.write_table(large_table(50_000), "in.parquet", row_group_size=25_000)
    script = "def process(row) -> float: return 1 / (49_999 - row['n'])"
    run(script, *FILES, "--mode", "cell", "--report", "report.json", status=1)
    report = json.loads(Path("report.json").read_text())
    assert not Path("out.parquet").exists()
    assert report["status"] == "failed"
    assert [report["steps"][0][key] for key in ("rows_in", "rows_failed")] == [50_000, 1]


def test_a_damaged_file_is_an_error_and_not_fewer_rows(run):
    pq.write_table(pa.table({"s": list(map(str, range(500_000)))}), "in.parquet", 50_000)
    damaged = bytearray(Path("in.parquet").read_bytes())
    at = pq.read_metadata("in.parquet").row_group(8).column(0).data_page_offset
    damaged[at : at + 64] = b"\xff" * 64
    Path("in.parquet").write_bytes(damaged)
    assert b"Cannot read in.parquet" in run(EVERY_VALUE, *FILES, status=1).stderr
    assert not Path("out.parquet").exists()


def write_encrypted(path, plain_footer):
    class Keys(encryption.KmsClient):
        def wrap_key(self, key, master):
            return base64.b64encode(key)

    settings = encryption.EncryptionConfiguration(
        footer_key="footer", column_keys={"column": ["secret"]}, plaintext_footer=plain_footer
    )
    properties = encryption.CryptoFactory(lambda _: Keys()).file_encryption_properties(
        encryption.KmsConnectionConfig(), settings
    )
    pq.write_table(pa.table({"n": [1], "secret": ["x"]}), path, encryption_properties=properties)


@pytest.mark.parametrize("plain_footer", [True, False])
def test_encrypted_file_is_refused(run, pipeline, plain_footer):
    write_encrypted("in.parquet", plain_footer)
    assert b"it is encrypted" in run("def process(row): return row", *FILES, status=1).stderr
    query = {"sql": "select n from data"}
    assert "it is encrypted" in pipeline(query, inputs={"data": "in.parquet"}, status=1).stderr
    assert not Path("out.parquet").exists()


def test_joined_files_are_refused(run):
    for name, value in {"first": 1, "second": 2}.items():
        pq.write_table(pa.table({"n": [value]}), name)
    Path("in.parquet").write_bytes(Path("first").read_bytes() + Path("second").read_bytes())
    assert b"joined into one" in run(EVERY_VALUE, *FILES, status=1).stderr


def test_a_query_verifies_checksums(pipeline):
    options = {"compression": "none", "use_dictionary": False, "write_page_checksum": True}
    pq.write_table(pa.table({"s": ["a", "middle", "z"]}), "in.parquet", **options)
    Path("in.parquet").write_bytes(Path("in.parquet").read_bytes().replace(b"middle", b"muddle"))
    query = {"sql": "select s from data"}
    assert "checksum" in pipeline(query, inputs={"data": "in.parquet"}, status=1).stderr
