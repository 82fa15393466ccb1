"""`--engine spark`, on the Spark of PySpark's package folder."""

import bz2
import datetime as dt
import gzip
import json
import random
import struct
import subprocess
import uuid
import zlib
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from test_parquet import write_encrypted

CONTRACT = Path(__file__).with_name("contract.yaml")
CLUSTER = "local-cluster[2,1,1024]"


def on_spark(*arguments, master="local[2]", status=0):
    command = ["pystep", "run", "p.yaml", "--engine", "spark", "--master", master, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stderr
    # Spark's own master may print a stack as it shuts down.
    assert ("\tat dev.pystep" if master == CLUSTER else "\tat ") not in done.stderr
    return done


def define(*steps, **keys):
    Path("p.yaml").write_text(json.dumps({**keys, "steps": steps}))


def write_inputs():
    rng = random.Random(7)
    choices = {
        "k": [0.0, -0.0, float("nan"), 1.5, None],
        "name": ["ada", "Zoë", "", " x ", "😀", "\ufffd", 'a,"b"\n', None],
        "price": [Decimal("0.10"), Decimal("-1234567890123456.78"), None],
        "at": [dt.datetime(2024, 3, 31, 1, 30, 0, 1, ZoneInfo("Asia/Tokyo")), None],
        "wall": [dt.datetime(1500, 3, 1, 2, 30, 0, 999_999), None],
        "tags": [[], ["a", None], None],
    }
    columns = {name: rng.choices(values, k=120) for name, values in choices.items()}
    pq.write_table(pa.table({"n": range(120), **columns}), "data[1].parquet")
    pq.write_table(pa.table({"n": range(30_000)}), "many.parquet")
    saved = '\ufeffPrices\r\n\r\nid;rate;day;note\r\n007;1,25;31.01.2024;""\r\n8;n/a;;"a\r\nb"\r\n'
    Path("rates.csv").write_bytes(saved.encode())
    Path("events.jsonl").write_text(
        '{"id": 12345678901234567890123, "at": {"x": 1.10}}\n{"id": null}\n'
    )
    for name, text in {
        "lib/far.py": "FAR = 2",
        "code/near.py": "NEAR = 30",
        "code/shipped.py": "import far, near\n"
        "def process(row): return far.FAR + near.NEAR + int(open('base.txt').read())",
        "base.txt": "400",
    }.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


def rows_of(path):
    table = pq.read_table(path)
    table = table.drop_columns([name for name in table.column_names if name == "error_row"])
    # Parquet itself has no zones, and Spark's writer adds none.
    if "at" in table.column_names:
        table = table.drop_columns("at").append_column("at", table["at"].cast("int64"))
    types = [str(field.type).replace("large_", "") for field in table.schema]
    return table.column_names, types, sorted(map(repr, table.to_pylist()))


@pytest.mark.parametrize("master", ["local[2]", CLUSTER])
def test_each_step_gives_the_local_engines_rows(master):
    write_inputs()
    Path("p.yaml").write_text(CONTRACT.read_text())
    subprocess.run(
        ["pystep", "run", "p.yaml", "-p", "to=local", "--report", "local.json"], check=True
    )
    on_spark("-p", "to=spark", "--report", "spark.json", master=master)
    outputs = sorted(path.name for path in Path("local").iterdir())
    assert len(outputs) > len(yaml.safe_load(CONTRACT.read_text())["steps"])
    for name in outputs:
        assert rows_of(f"spark/{name}") == rows_of(f"local/{name}"), name
    local, spark = (
        json.loads(Path(f"{each}.json").read_text())["steps"] for each in ("local", "spark")
    )
    for key in ("name", "rows_in", "rows_out", "rows_failed"):
        assert [step[key] for step in spark] == [step[key] for step in local]
    local_rows, spark_rows = (
        {each["name"]: each["rows"] for each in json.loads(Path(report).read_text())["inputs"]}
        for report in ("local.json", "spark.json")
    )
    assert spark_rows["data"] == 120
    assert all(rows in (None, local_rows[name]) for name, rows in spark_rows.items())
    assert next(step for step in spark if step["name"] == "compiled")["compiled_rows"] > 10_000


def test_a_killed_executor_costs_no_row_and_leaves_no_worker():
    Path("parts").mkdir()
    for part in range(4):
        pq.write_table(
            pa.table({"n": range(part * 500, part * 500 + 500)}), f"parts/{part}.parquet"
        )
    script = """
import os
def process(row):
    if row["n"] == 1250 and not os.path.exists(params["mark"]):
        open(params["mark"], "w").write(str(os.getpid()))
        # The supervisor's parent.
        os.kill(int(os.popen(f"ps -o ppid= -p {os.getppid()}").read()), 9)
        while True:
            pass
    return 1 // (row["n"] % 100)
"""
    step = {"mode": "cell", "type": "integer", "workers": 2, "script": script}
    define(
        {**step, "output": "out.parquet", "error_output": "failed.parquet"},
        inputs={"data": {"path": "parts", "format": "parquet"}},
        params={"mark": str(Path("mark").resolve())},
    )
    on_spark(master=CLUSTER)
    assert sorted(pq.read_table("out.parquet")["n"].to_pylist()) == [
        n for n in range(2000) if n % 100
    ]
    assert sorted(pq.read_table("failed.parquet")["n"].to_pylist()) == list(range(0, 2000, 100))
    worker = ["ps", "-o", "stat=", "-p", Path("mark").read_text()]
    assert subprocess.run(worker, capture_output=True, text=True).stdout.strip() in ("", "Z")


def test_text_is_written_exactly_and_a_failed_run_leaves_it(run):
    given = {
        "text": [" a ", "", None, 'q"\\\n'],
        "at": [dt.datetime(2024, 1, 1, 0, 0, 0, 1), None] * 2,
        "x": [0.1 + 0.2, None, 1e300, 5e-324],
    }
    pq.write_table(pa.table(given), "in.parquet")
    steps = [{"sql": "from data select *", "output": name} for name in ("out.csv.gz", "out.jsonl")]
    define(
        *steps,
        {"sql": "select 'it\\'s $p' a, /* /* $no */ $no */ $p b"},
        inputs={"data": "in.parquet"},
        params={"p": "' or $${x}"},
    )
    assert on_spark().stdout == "a,b\nit's $p,' or ${x}\n"
    failing = {
        "mode": "cell",
        "type": "integer",
        "script": "def process(row): print(params['p']); int(params['p'])",
    }
    steps = [{"sql": "select 1 x", "output": step["output"]} for step in steps]
    define(*steps, failing, params={"p": "hunter2"}, secrets=["p"])
    said = on_spark(status=1).stderr
    assert "script line 1: ValueError" in said
    assert "hunter2" not in said
    for parts in ("out.csv.gz/*.csv.gz", "out.jsonl/*.json"):
        types = ["--read", "types={at: timestamp, x: double}"]
        run("def process(row): return row", "-i", parts, *types, "-o", "back.parquet")
        assert pq.read_table("back.parquet").to_pydict() == given


@pytest.mark.parametrize(
    ("source", "output", "words"),
    [
        ("in.csv", "out.csv", 'types: {"id": "string", "price": "double"}'),
        ({"path": "tree", "format": "parquet"}, "out.csv", "would skip some of its folders"),
        ("in.csv", "out.xlsx", "the format xlsx is for the local engine"),
        (
            {"path": "in.csv", "types": {"*": "string"}},
            {"path": "mine", "format": "csv"},
            "has part-list",
        ),
    ],
)
def test_what_would_go_wrong_is_refused(source, output, words):
    Path("in.csv").write_text("id,price\n007,1.5\n")
    Path("tree/2024").mkdir(parents=True)
    for name in ("tree/a.parquet", "tree/2024/b.parquet"):
        pq.write_table(pa.table({"n": [1]}), name)
    Path("mine").mkdir()
    Path("mine/part-list").touch()
    define({"sql": "select * from data", "output": output}, inputs={"data": source})
    assert words in on_spark(status=2).stderr


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("select rett from step2", "`rett`"),
        ("select ret from step2 union all select * from csv.`{}/in.csv`", "`inputs`"),
    ],
)
def test_a_mistake_in_sql_is_found_before_any_call(query, words):
    pq.write_table(pa.table({"n": [1]}), "in.parquet")
    Path("in.csv").write_text("1\n")
    # With an error output, a step would run as soon as it is planned.
    script = "def process(row) -> int: return open('called', 'w').write('x')"
    step = {"mode": "cell", "workers": 1, "script": script, "error_output": "failed.parquet"}
    define(
        step,
        {"sql": "select ret from step1"},
        {"sql": query.format(Path.cwd())},
        inputs={"data": "in.parquet"},
    )
    assert words in on_spark(status=2).stderr
    assert not Path("called").exists()


def test_without_spark_it_says_how_to_get_one(monkeypatch):
    monkeypatch.setenv("SPARK_HOME", "nowhere")
    assert "spark.apache.org" in on_spark(status=2).stderr


def hadoop_block(codec):
    def compress(data):
        packed = pa.compress(data, codec, asbytes=True)
        return struct.pack(">II", len(data), len(packed)) + packed

    return compress


CODECS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "deflate": zlib.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "snappy": hadoop_block("snappy"),
    "lz4": hadoop_block("lz4_raw"),
}


def write_compressed(extensions, cut=0):
    Path("parts").mkdir()
    for extension in extensions:
        compress = CODECS[extension]
        data = compress(b"a\n" + b"first\n" * 30_000) + compress(f"{extension}\n".encode())
        Path(f"parts/in.csv.{extension}").write_bytes(data[: len(data) - cut])
    return {"data": {"path": "parts", "format": "csv", "types": {"a": "string"}}}


def test_every_stream_is_read_and_a_replaced_folder_keeps_its_modes():
    Path("out.csv").mkdir(0o750)
    Path(f"out.csv/part-00000-{uuid.uuid4()}-c000.csv").touch(0o600)
    define({"sql": "select * from data", "output": "out.csv"}, inputs=write_compressed(CODECS))
    on_spark()
    parts = list(Path("out.csv").glob("part-*"))
    rows = [row for part in parts for row in part.read_text().split()[1:]]
    assert sorted(rows) == sorted([*CODECS, *["first"] * 30_000 * len(CODECS)])
    assert Path("out.csv").stat().st_mode & 0o777 == 0o750
    assert {part.stat().st_mode & 0o777 for part in parts} == {0o600}


@pytest.mark.parametrize("extension", ["bz2", "deflate", "zst", "snappy"])
def test_compressed_text_that_was_cut_short_is_an_error(extension):
    define({"sql": "select * from data"}, inputs=write_compressed([extension], cut=5))
    assert f"Cannot read in.csv.{extension}" in on_spark(status=1).stderr


def test_encrypted_parquet_is_refused():
    write_encrypted("in.parquet", plain_footer=True)
    define({"sql": "select * from data"}, inputs={"data": "in.parquet"})
    assert "it is encrypted" in on_spark(status=2).stderr
