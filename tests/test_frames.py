"""Frames and partitions at sizes and with types that need Parquet, with pyarrow as the judge."""

import random
import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from test_parquet import COLUMNS, FILES


@pytest.mark.parametrize("mode", ["row", "rows", "partition"])
@pytest.mark.parametrize("structure", ["pandas", "polars", "arrow"])
def test_every_type_survives_a_frame(run, mode, structure):
    # polars has no maps, and pandas hands JSON over parsed.
    table = pa.table(COLUMNS).drop_columns(["map", "json"])
    pq.write_table(table, "in.parquet")
    run("def process(rows): return rows", *FILES, "--mode", mode, "--as", structure)
    assert pq.read_table("out.parquet").equals(table)


def test_batches_have_the_same_size_whatever_the_files_has(run):
    pq.write_table(pa.table({"n": range(45_000)}), "in.parquet", row_group_size=7_001)
    script = "def process(rows): return {'size': [len(rows)]}"
    run(script, *FILES, "--mode", "rows", "--as", "arrow", "--workers", "2")
    assert pq.read_table("out.parquet")["size"].to_pylist() == [10_000] * 4 + [5_000]


SUMS = {
    "--as=pandas": "def process(frame): return {'total': frame['n'].sum()}",
    "--as=dicts": "def process(rows): return {'total': sum(row['n'] for row in rows)}",
    "--as=chunks": "def process(chunks): return {'total': sum(each['n'].sum() for each in chunks)}",
}


def keyed_rows():
    """Partitions both far smaller and far larger than one message."""
    dice = random.Random(4)
    keys = [dice.choice([5, 900, dice.randrange(1000)]) for _ in range(240_000)]
    pq.write_table(pa.table({"k": keys, "n": range(len(keys))}), "in.parquet")
    return keys


@pytest.mark.parametrize("structure", SUMS)
def test_each_partition_is_whole_however_large(run, structure):
    totals = dict.fromkeys(range(1000), 0)
    for n, key in enumerate(keyed_rows()):
        totals[key] += n
    run(SUMS[structure], *FILES, "--mode=partition", "--partition-by=k", "--workers=3", structure)
    assert pq.read_table("out.parquet").to_pydict() == {"k": [*totals], "total": [*totals.values()]}


def test_chunks_that_are_not_read_are_skipped(run):
    keys = keyed_rows()
    script = "def process(chunks): return chunks.get_chunk(1)"
    run(script, *FILES, "--mode=partition", "--partition-by=k", "--as=chunks")
    assert pq.read_table("out.parquet")["n"].to_pylist() == [keys.index(k) for k in range(1000)]


def test_a_snippets_state_lasts_for_just_its_partition():
    keys = keyed_rows()
    step = "mode: variables, partition_by: k, adds: {i: int}, setup: i = 0, script: i += 1"
    Path("p.yaml").write_text(f"steps: [{{{step}, workers: 3}}]")
    subprocess.run(["pystep", "run", "p.yaml", *FILES], check=True)
    sizes = pa.table({"k": keys}).group_by("k").aggregate([("k", "count")]).sort_by("k")["k_count"]
    expected = [i + 1 for size in sizes.to_pylist() for i in range(size)]
    assert pq.read_table("out.parquet")["i"].to_pylist() == expected


STARTERS = [
    *(
        f"{m} --as {s}"
        for m in ("cell", "row", "rows")
        for s in ("dict", "series", "pandas", "polars", "arrow")
    ),
    *("partition", "partition --as chunks", "variables", "table"),
]


@pytest.mark.parametrize("arguments", STARTERS)
def test_a_starter_runs_by_the_command_in_its_first_line(arguments):
    Path("INPUT.csv").write_text("unit price,qty\n2.5,2\n")
    script = subprocess.check_output(f"pystep new {arguments} -i INPUT.csv", shell=True, text=True)
    Path("THIS_FILE.py").write_text(script)
    command = script.splitlines()[0][2:].replace("INPUT", "INPUT.csv").split(" [")[0]
    assert len(subprocess.check_output(command, shell=True).splitlines()) == 2


def test_infer_finds_a_snippets_variables():
    Path("in.csv").write_text("n\n1\n")
    Path("step.py").write_text("import math\nroot = math.sqrt(n)\n_unused = 1")
    command = ["pystep", "infer", "step.py", "-i", "in.csv", "--mode", "variables"]
    assert subprocess.check_output(command, text=True) == "# step\nadds:\n  root: double\n"
