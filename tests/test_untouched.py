"""What Parquet and Arrow files say about a field stays, unless a script changes the field."""

import json
from datetime import time
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

GEO = json.dumps({"primary_column": "shape", "columns": {"shape": {"encoding": "WKB"}}})
COLUMNS = {
    "id": pa.array(range(6)),
    "key": pa.array([0, 0, 0, 1, 1, 1], pa.int32()),
    "shape": pa.array([bytes([n]) for n in range(6)]),
    "money": pa.array([Decimal(n) / 4 for n in range(6)], pa.decimal128(9, 2)),
    "clock": pa.array([time(n) for n in range(6)]),
    "ratio": pa.array([-0.0, 1, 2, 3, 4, 5]),
    "tags": pa.array([[n] for n in range(6)], pa.list_(pa.field("element", pa.int64()))),
    "size": pa.DictionaryArray.from_arrays(
        pa.array([2, 0] * 3, pa.int8()), ["s", "m", "l"], ordered=True
    ),
    "changed": pa.array(range(6)),
}
FIELDS = [pa.field(n, c.type, False, {"about": n}) for n, c in COLUMNS.items()]
TABLE = pa.table(COLUMNS, pa.schema(FIELDS, {"geo": GEO}))

PARTITION = {"mode": "partition", "partition_by": ["key"]}
PANDAS = "f.assign(changed=f.changed + 1)"
POLARS = "f.with_columns(changed=f['changed'] + 1)"
DICTS = "[{**row, 'changed': row['changed'] + 1} for row in f]"
ALL, SOME, TURNED = list(range(6)), [1, 2, 3, 4, 5], [2, 1, 0, 5, 4, 3]
STEPS = {
    "copy": ({}, "dict(f, changed=f['changed'] + 1)", ALL),
    "pandas": ({"as": "pandas"}, PANDAS, ALL),
    "polars": ({"as": "polars"}, POLARS, ALL),
    "pandas filter": ({"mode": "rows", "as": "pandas"}, PANDAS + "[f.id > 0]", SOME),
    "polars filter": ({"mode": "rows", "as": "polars"}, POLARS + ".filter(f['id'] > 0)", SOME),
    "partition": (PARTITION, PANDAS, ALL),
    "declared": ({**PARTITION, "adds": {"changed": "integer"}}, PANDAS, ALL),
    "sorted": (PARTITION, PANDAS + "[::-1].reset_index(drop=True)", TURNED),
    "dicts": ({**PARTITION, "as": "dicts"}, DICTS, ALL),
}


def write(table, path):
    if path.endswith("parquet"):
        return pq.write_table(table, path)
    new = pa.ipc.new_stream if path.endswith("arrows") else pa.ipc.new_file
    with new(path, table.schema) as writer:
        writer.write_table(table)


def read(path):
    if path.endswith("parquet"):
        return pq.read_table(path)
    return (pa.ipc.open_stream if path.endswith("arrows") else pa.ipc.open_file)(path).read_all()


@pytest.mark.parametrize("form", ["parquet", "arrow"])
def test_unchanged_fields_keep_all_that_describes_them(pipeline, form):
    write(TABLE, f"in.{form}")
    steps = [
        {
            **options,
            "from": "rows",
            "script": f"def process(f): return {result}",
            "output": f"{name}.{form}",
        }
        for name, (options, result, _) in STEPS.items()
    ]
    pipeline(*steps, inputs={"rows": f"in.{form}"})
    before = read(f"in.{form}")
    for name, (_, _, rows) in STEPS.items():
        after = read(f"{name}.{form}")
        assert after.to_pylist() == [
            {**row, "changed": row["id"] + 1} for row in before.take(rows).to_pylist()
        ]
        for field in list(before.schema)[:-1]:
            assert after.field(field.name).equals(field, check_metadata=True), (name, field)
        assert after["size"].chunk(0).dictionary.to_pylist() == ["s", "m", "l"], name
        assert after.field("changed").equals(
            pa.field("changed", pa.int64()), check_metadata=True
        ), name
        assert after.schema.metadata[b"geo"].decode() == GEO, name


def test_values_that_change_places_are_changed(pipeline):
    write(TABLE, "in.parquet")
    script = "def process(f): return f.assign(shape=list(f['shape'])[::-1], ratio=f.ratio + 0.0)"
    pipeline(
        {**PARTITION, "script": script, "output": "out.parquet"}, inputs={"rows": "in.parquet"}
    )
    schema = read("out.parquet").schema
    assert [field.name for field in schema if not field.metadata] == ["shape", "ratio"]
    assert b"geo" not in schema.metadata


@pytest.mark.parametrize("form", ["arrow", "arrows"])
def test_arrow_keeps_its_encodings(pipeline, form):
    texts = ["short", None, "longer than a view holds"]
    table = pa.table(
        {
            "id": [0, 1, 2],
            "large": pa.array(texts, pa.large_string()),
            "view": pa.array(texts, pa.string_view()),
            "half": pa.array([0.1, None, 6e-8], pa.float32()).cast(pa.float16()),
            "coded": pa.DictionaryArray.from_arrays(
                [1, None, 0], pa.array(["b", "a"], pa.string_view())
            ),
            "nested": pa.array(
                [["x", None], None, ["y"]], pa.large_list(pa.dictionary(pa.int8(), pa.string()))
            ),
        }
    )
    write(table, f"in.{form}")
    results = {"same": "row", "copied": "dict(row)"}
    steps = [
        {
            "mode": "rows",
            "from": "rows",
            "script": f"def process(row): return [{result}] * row['id']",
            "output": f"{name}.{form}",
        }
        for name, result in results.items()
    ]
    pipeline(*steps, inputs={"rows": f"in.{form}"})
    for name in results:
        after = read(f"{name}.{form}")
        after.validate(full=True)
        assert after.schema == table.schema
        assert after.to_pylist() == [table.to_pylist()[row] for row in (1, 2, 2)]


def test_a_stream_that_replaces_its_dictionary_gives_plain_values(run):
    batches = [pa.record_batch({"a": pa.array([text]).dictionary_encode()}) for text in "xy"]
    write(pa.Table.from_batches(batches), "in.arrows")
    run("def process(row): return row", "-i", "in.arrows", "-o", "out.arrow")
    assert read("out.arrow").equals(pa.table({"a": ["x", "y"]}))


@pytest.mark.parametrize("form", ["arrow", "arrows"])
def test_a_dictionary_stays_when_no_row_does(run, form):
    write(TABLE, f"in.{form}")
    run("def process(row): return []", "--mode", "rows", "-i", f"in.{form}", "-o", f"out.{form}")
    assert read(f"out.{form}").schema.field("size").type == TABLE.field("size").type


@pytest.mark.parametrize("result", ["f.id.max()", "f.id[::-1].values"])
def test_a_unique_field_does_not_vouch_for_itself(pipeline, result):
    write(TABLE, "in.parquet")
    step = {**PARTITION, "script": f"def process(f): return f.assign(id={result})"}
    pipeline({**step, "output": "out.parquet"}, inputs={"rows": "in.parquet"})
    assert [field.name for field in read("out.parquet").schema if not field.metadata] == ["id"]


def test_an_index_with_a_null_names_no_rows(run):
    write(pa.table({"key": [1, 1], "n": [7, None]}), "in.parquet")
    script = "def process(f): return f.set_index('n').rename_axis(None)"
    arguments = ["--mode", "partition", "--partition-by", "key", "-i", "in.parquet"]
    assert run(script, *arguments).stdout == b"key\n1\n1\n"


def test_unions_list_views_and_runs_pass_through_a_filter(run):
    ids, members = (
        pa.array([5, 2, 2, 5], pa.int8()),
        [pa.array([1, 2, None, 4]), pa.array(list("abcd"))],
    )
    lists = [["a"], None, ["b", None], []]
    table = pa.table(
        {
            "id": range(4),
            "sparse": pa.UnionArray.from_sparse(ids, members, ["n", "s"], [2, 5]),
            "dense": pa.UnionArray.from_dense(
                ids, pa.array([0, 0, 1, 1], pa.int32()), members, ["n", "s"], [2, 5]
            ),
            "view": pa.array(lists, pa.list_view(pa.string())),
            "large": pa.array(lists, pa.large_list_view(pa.string())),
            "runs": pa.RunEndEncodedArray.from_arrays([2, 3, 4], ["x", None, "y"]),
        }
    )
    write(table, "in.arrow")
    script = "def process(row): return [row] * row['id']"
    run(script, "--mode", "rows", "-i", "in.arrow", "-o", "out.arrow")
    after = read("out.arrow")
    after.validate(full=True)
    assert after.to_pylist() == [row for row in table.to_pylist() for _ in range(row["id"])]
    assert after.schema == table.schema


def test_a_dense_union_with_gaps_is_refused(run):
    union = pa.UnionArray.from_dense(
        pa.array([0, 0], pa.int8()), pa.array([0, 2], pa.int32()), [pa.array([1, 2, 3])]
    )
    write(pa.table({"u": union}), "in.arrow")
    done = run("def process(row): return row", "-i", "in.arrow", "-o", "out.arrow", status=1)
    assert b"gaps" in done.stderr
