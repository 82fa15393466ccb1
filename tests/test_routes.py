"""Every route from a format to a format gives the same rows, and leaves untouched cells alone."""

import codecs
import json
import os
import random
import re
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import pandas
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest

# Another seed gives other rows.
SEED = os.environ.get("PYSTEP_TEST_SEED", "1")
# Set this for every shape from every format to every format, which takes three times as long.
EXHAUSTIVE = "PYSTEP_TEST_EXHAUSTIVE" in os.environ
FORMATS = ["csv", "tsv", "jsonl", "json", "parquet", "arrow"]
DELIMITERS = {"csv": ",", "tsv": "\t"}
SAME = "def process(row): return row"
NEXT = {"mode": "cell", "column": "next", "script": "def process(row): return row['id'] + 1"}

TYPES = {
    "id": pa.int64(),
    "key": pa.string(),
    "price": pa.float64(),
    "note": pa.string(),
    "big": pa.int64(),
    "paid": pa.bool_(),
    "day": pa.date32(),
    "at": pa.timestamp("us", "+02:00"),
    "tags": pa.list_(pa.string()),
    "qty": pa.int64(),
}
PIECES = ["a", "Zoë", "😀", " ", ",", ";", "\t", '"', "\\", "\n", "\r\n", '\n7,"b",', "}\n{", "007"]


def random_cells(chance, number):
    """A row as a CSV file spells it. None is null."""

    def text():
        return "".join(chance.choices(PIECES, k=chance.randrange(5)))

    moment = datetime(1960, 1, 1, tzinfo=timezone(timedelta(hours=2)))
    moment += timedelta(seconds=chance.randrange(4 * 10**9), milliseconds=chance.choice([0, 120]))
    cells = {
        "key": chance.choice(["north", "south", "öst"]),
        "price": chance.choice(["1.10", "250", "1e-3", "-0.50", f"{chance.uniform(-99, 99):.3f}"]),
        "note": text(),
        "big": str(chance.choice([0, 2**53 + 1, 2**63 - 1, -chance.getrandbits(62)])),
        "paid": chance.choice(["true", "false"]),
        "day": str(date(1900, 1, 1) + timedelta(chance.randrange(70_000))),
        "at": moment.isoformat(),
        "tags": json.dumps([text() for _ in range(chance.randrange(3))]),
    }
    cells = {name: cell if chance.random() > 0.15 else None for name, cell in cells.items()}
    return {"id": str(number), **cells, "qty": str(chance.randrange(4))}


def parsed(kind, text):
    if text is None or pa.types.is_string(kind):
        return text
    if pa.types.is_temporal(kind):
        return date.fromisoformat(text) if kind == pa.date32() else pandas.Timestamp(text)
    return float(text) if kind == pa.float64() else json.loads(text)


def types_in(form):
    """CSV has no lists, and JSON no dates."""
    texts = ["tags"] if form in DELIMITERS else ["day", "at"] if "json" in form else []
    return {**TYPES, **dict.fromkeys(texts, pa.string())}


def quoted(cell, delimiter):
    if cell is not None and (not cell or set(cell) & set(delimiter + '"\r\n')):
        return '"' + cell.replace('"', '""') + '"'
    return cell or ""


def write(form, cells, rows):
    path = Path(f"in.{form}")
    if form in DELIMITERS:
        mark = DELIMITERS[form]
        lines = [TYPES, *(row.values() for row in cells)]
        text = "".join(mark.join(quoted(cell, mark) for cell in line) + "\n" for line in lines)
        path.write_bytes(text.encode())
    elif form == "jsonl":
        path.write_bytes("".join(json.dumps(r, ensure_ascii=False) + "\n" for r in rows).encode())
    elif form == "json":
        path.write_text(json.dumps(rows, indent=1))
    elif form == "parquet":
        table = pa.Table.from_pylist(rows, pa.schema(TYPES))
        pyarrow.parquet.write_table(table, path, row_group_size=23)
    else:
        table = pa.Table.from_pylist(rows, pa.schema(TYPES))
        pyarrow.feather.write_feather(table, path, chunksize=23)


def cells_of(path):
    """Python's csv module cannot tell null from the empty string."""
    mark = DELIMITERS[path.suffix[1:]]
    cell = re.compile(f'(?:"((?:[^"]|"")*)"|([^"\r\n{mark}]*))([{mark}\n])')
    text, at, lines = path.read_bytes().decode(), 0, [[]]
    while at < len(text):
        found = cell.match(text, at)
        assert found, f"{path} is malformed at {text[at : at + 40]!r}"
        inside, bare, end = found.groups()
        lines[-1].append(bare or None if inside is None else inside.replace('""', '"'))
        lines += [[]] * (end == "\n")
        at = found.end()
    header, *records = lines[:-1]
    assert {len(record) for record in records} == {len(header)}, path
    return [dict(zip(header, record)) for record in records]


def rows_of(path, types):
    """Read without pystep."""
    form = path.suffix[1:]
    if form in DELIMITERS:
        return [{k: parsed(types[k], cell) for k, cell in row.items()} for row in cells_of(path)]
    if "json" in form:
        text = path.read_bytes()
        rows = json.loads(text) if form == "json" else map(json.loads, text.splitlines())
        times = {name for name, kind in types.items() if pa.types.is_temporal(kind)}
        return [{k: parsed(types[k], v) if k in times else v for k, v in r.items()} for r in rows]
    return table_of(path).to_pylist()


def table_of(path):
    return (pyarrow.parquet if path.suffix == ".parquet" else pyarrow.feather).read_table(path)


# A shape is its steps, and its oracle: for each output row, the input's row and what is new in it.
def by_key(rows):
    keys = sorted({row["key"] for row in rows}, key=lambda key: key or "")
    for key in keys:
        members = sorted((row for row in rows if row["key"] == key), key=lambda row: row["qty"])
        yield from ((row, {"n": len(members)}) for row in members)


FILTER = {"mode": "rows", "script": "def process(row): return row if row['paid'] else None"}
REPEAT = {
    "mode": "rows",
    "adds": {"n": "integer"},
    "script": "def process(row):\n for n in range(row['qty']):\n  row['n'] = n\n  yield row",
}
SHAPES = {
    "cell": (
        [{**NEXT, "type": "integer"}],
        lambda rows: [(row, {"next": row["id"] + 1}) for row in rows],
    ),
    "filter": ([FILTER], lambda rows: [(row, {}) for row in rows if row["paid"]]),
    "repeat": ([REPEAT], lambda rows: [(r, {"n": n}) for r in rows for n in range(r["qty"])]),
    # The second step takes the whole row, changes a field of the input, and declares nothing.
    "chain": (
        [REPEAT, {"script": "def process(row): return {**row, 'qty': row['qty'] - row['n']}"}],
        lambda rows: [(r, {"n": n, "qty": r["qty"] - n}) for r in rows for n in range(r["qty"])],
    ),
    "partitions": (
        [
            {
                "mode": "partition",
                "as": "dicts",
                "partition_by": "key",
                "order_by": "qty",
                "script": "def process(rows): return [{**row, 'n': len(rows)} for row in rows]",
            }
        ],
        by_key,
    ),
    "failing": (
        [{**NEXT, "type": "integer", "script": "def process(row): return [7, 8, 9][row['qty']]"}],
        lambda rows: [(row, {"next": 7 + row["qty"]}) for row in rows if row["qty"] < 3],
    ),
}
ERROR = {"error_type": "IndexError", "error_message": "list index out of range", "error_line": 1}
NEW_TYPES = {
    **dict.fromkeys(["n", "next", "error_row", "error_line"], pa.int64()),
    **dict.fromkeys(["error_type", "error_message"], pa.string()),
}


@pytest.fixture
def many_splits(monkeypatch):
    """Steps are also compiled, as those of a large input are."""
    large = " -Dpystep.split.bytes=700 -Dpystep.eager=true"
    monkeypatch.setenv("PYSTEP_JAVA_OPTS", os.environ["PYSTEP_JAVA_OPTS"] + large)


@pytest.fixture(params=["one split", "many splits"])
def splits(request):
    if request.param == "many splits":
        request.getfixturevalue("many_splits")
    return request.param


def run_routes(pipeline, routes):
    """Runs (input, steps, output) in one process. No two share an input, as if each ran alone."""
    inputs, steps = {}, []
    for number, (source, chain, output) in enumerate(routes):
        name = f"in{number}"
        inputs[name] = source
        chain = [dict(step) for step in chain]
        chain[0]["from"] = name
        like = {"like": name} if isinstance(output, dict) and output.get("like") else {}
        chain[-1]["output"] = {**output, **like} if like else output
        steps += chain
    pipeline(*steps, inputs=inputs)


def shaped(shape, source, output, errors):
    steps = SHAPES[shape][0]
    return source, [{**steps[0], "error_output": errors}] if shape == "failing" else steps, output


def targets_from(source, splits):
    """For each shape the source's own format, where cells are copied, and one that a Latin square
    gives. So each pair of source, shape and target is met, in one split and in many."""
    turned = random.Random(f"{SEED} {splits}").sample(FORMATS, len(FORMATS)) * 2
    pairs = zip(SHAPES, turned[FORMATS.index(source) :])
    return {shape: FORMATS if EXHAUSTIVE else sorted({source, other}) for shape, other in pairs}


@pytest.mark.parametrize("source", FORMATS)
def test_routes_agree_with_python(pipeline, splits, source):
    chance, types = random.Random(f"{SEED} {source}"), {**types_in(source), **NEW_TYPES}
    cells = [random_cells(chance, number) for number in range(120)]
    rows = [{name: parsed(types[name], cell) for name, cell in row.items()} for row in cells]
    write(source, cells, rows)
    targets = targets_from(source, splits)
    routes = [
        shaped(shape, f"in.{source}", f"{shape}.{target}", f"errors.{target}")
        for shape in SHAPES
        for target in targets[shape]
    ]
    run_routes(pipeline, routes)

    results = {shape: list(oracle(rows)) for shape, (_, oracle) in SHAPES.items()}
    results["errors"] = [(r, {"error_row": r["id"] + 1, **ERROR}) for r in rows if r["qty"] == 3]
    faults = []

    def compare(path, found, expected):
        found, expected = ([list(row.items()) for row in each] for each in (found, expected))
        if len(found) != len(expected):
            faults.append(f"{path} has {len(found)} rows, not {len(expected)}")
        pairs = [pair for rows in zip(found, expected) for pair in zip(*rows) if pair[0] != pair[1]]
        if pairs or len(found[0]) != len(expected[0]):
            faults.append(f"{path}: (found, expected) {pairs[:2] or (found[0], expected[0])}")

    for name, result in results.items():
        for target in targets["failing" if name == "errors" else name]:
            path = Path(f"{name}.{target}")
            compare(path, rows_of(path, types), [{**row, **new} for row, new in result])
            if target in ("parquet", "arrow"):
                found = {field.name: field.type for field in table_of(path).schema}
                compare(path, [found], [{name: types[name] for name in found}])
            if source in DELIMITERS and target in DELIMITERS:
                texts = [{**cells[r["id"]], **{k: str(new[k]) for k in new}} for r, new in result]
                compare(path, cells_of(path), texts)
    assert not faults, "\n".join(faults)


def outputs(pipeline, source, options, steps=({"script": SAME},)):
    """The bytes of a CSV file with each of these options."""
    routes = [(source, steps, {"path": f"{n}.csv", **each}) for n, each in enumerate(options)]
    run_routes(pipeline, routes)
    return [Path(f"{n}.csv").read_bytes() for n in range(len(options))]


def check_outputs(pipeline, source, cases, **more):
    found = outputs(pipeline, source, [options for options, _ in cases], **more)
    expected = [(o, text.encode() if isinstance(text, str) else text) for o, text in cases]
    assert [(options, text) for (options, _), text in zip(cases, found)] == expected


def test_only_the_cell_that_a_script_changes_loses_its_text(pipeline, splits):
    Path("in.csv").write_text("id,x\n1,1.10\n2,250\n3,1e-3\n")
    script = "def process(row):\n if row['id'] == 2: row['x'] += 1\n return row"
    check_outputs(
        pipeline, "in.csv", [({}, "id,x\n1,1.10\n2,251.0\n3,1e-3\n")], steps=[{"script": script}]
    )


LOCAL = "id;name;amount;day;paid\r\n1;Zoë;1.234,50;31.01.2024;TRUE\r\n2;a,b;2;01.02.2024;FALSE\r\n"
STANDARD = 'id,name,amount,day,paid\n1,Zoë,1234.50,2024-01-31,true\n2,"a,b",2,2024-02-01,false\n'


@pytest.mark.parametrize(
    ("encoding", "mark"), [("utf-8", "\ufeff"), ("utf-16-le", "\ufeff"), ("cp1252", "")]
)
def test_like_writes_as_the_input_was_saved(pipeline, encoding, mark):
    def saved(text):
        return (mark + text).encode(encoding)

    Path("in.csv").write_bytes(saved(LOCAL))
    source = {"path": "in.csv", **({} if mark else {"encoding": encoding})}
    cases = [
        ({}, STANDARD),
        ({"like": True}, saved(LOCAL)),
        ({"like": True, "line_ending": "lf"}, saved(LOCAL.replace("\r", ""))),
        ({"like": True, "delimiter": "|"}, saved(LOCAL.replace(";", "|"))),
        ({"like": True, "bom": False}, LOCAL.encode(encoding)),
        ({"like": True, "encoding": "latin1"}, LOCAL.encode("latin1")),
        ({"like": True, "decimal_separator": "."}, saved(LOCAL.replace("1.234,50", "1234.50"))),
        (
            {"like": True, "date_format": "%Y/%m/%d"},
            saved(LOCAL.replace("31.01.2024", "2024/01/31").replace("01.02.2024", "2024/02/01")),
        ),
    ]
    check_outputs(pipeline, source, cases)


def test_like_spells_new_values_and_rows_of_other_inputs(pipeline):
    Path("model.csv").write_bytes(LOCAL.encode())
    Path("other.csv").write_text("id,amount,day\n3,1.10,2024-03-04\n")
    script = (
        "from datetime import timedelta\n"
        "def process(row):\n"
        " return {**row, 'half': row['amount'] / 2, 'due': row['day'] + timedelta(1)}"
    )
    steps = [
        {"from": name, "script": script, "output": {"path": f"{name}.out.csv", "like": "model"}}
        for name in ("model", "other")
    ]
    pipeline(*steps, inputs={"model": "model.csv", "other": "other.csv"})
    assert Path("model.out.csv").read_bytes().decode() == (
        "id;name;amount;day;paid;half;due\r\n"
        "1;Zoë;1.234,50;31.01.2024;TRUE;617,25;01.02.2024\r\n"
        "2;a,b;2;01.02.2024;FALSE;1,0;02.02.2024\r\n"
    )
    assert Path("other.out.csv").read_bytes() == (
        b"id;amount;day;half;due\r\n3;1,10;04.03.2024;0,55;05.03.2024\r\n"
    )


def test_like_keeps_a_space_after_the_delimiter_and_serves_malformed_lines(pipeline):
    Path("spaced.csv").write_text('id, name, note\n1, "a, b", \n2, c, d\n')
    Path("broken.csv").write_text("id;name\n1;a\n2\n3;c\n")
    broken = {"path": "broken.csv", "error_output": {"path": "lines.csv", "like": "spaced"}}
    script = "def process(row): return {**row, 'twice': 2 * row['id']}"
    pipeline(
        {"from": "broken", "script": script, "output": "rest.csv"},
        {"from": "spaced", "script": script, "output": {"path": "out.csv", "like": "spaced"}},
        inputs={"broken": broken, "spaced": "spaced.csv"},
    )
    assert Path("out.csv").read_text() == 'id, name, note, twice\n1, "a, b", , 2\n2, c, d, 4\n'
    assert ", " in Path("lines.csv").read_text().splitlines()[0]


def test_like_holds_through_each_shape(pipeline, many_splits):
    header = "id;key;paid;qty;amount;day"
    rows = [{"id": n, "key": "ab"[n % 2], "paid": n % 3 > 0, "qty": n % 4} for n in range(1, 100)]

    def line(row, new):
        cells = {**row, "paid": str(row["paid"]).upper(), "amount": f"1.{row['id']:03},50"}
        cells = {**cells, "day": f"{13 + row['id'] % 15}.01.2024", **new}
        return ";".join(map(str, cells.values()))

    def saved(result):
        added = [name for name in result[0][1] if name not in rows[0]]
        lines = [";".join([header, *added]), *(line(*each) for each in result)]
        return "\ufeff" + "".join(each + "\r\n" for each in lines)

    Path("in.csv").write_bytes(saved([(row, {}) for row in rows]).encode())
    errors = {"path": "errors.csv", "like": f"in{list(SHAPES).index('failing')}"}
    run_routes(
        pipeline,
        [shaped(each, "in.csv", {"path": f"{each}.csv", "like": True}, errors) for each in SHAPES],
    )
    expected = {shape: saved(list(oracle(rows))) for shape, (_, oracle) in SHAPES.items()}
    expected["errors"] = saved(
        [(r, {"error_row": r["id"], **ERROR}) for r in rows if r["qty"] == 3]
    )
    assert {name: Path(f"{name}.csv").read_bytes().decode() for name in expected} == expected


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_each_option_of_text_stands_alone(pipeline, many_splits, form):
    """The same whether cells are copied or values are written."""
    row = {"name": "Zoë; 1.5", "x": 2.5, "exact": Decimal("1.10"), "day": date(2024, 1, 31)}
    pyarrow.parquet.write_table(pa.Table.from_pylist([row] * 99), "in.parquet", row_group_size=23)

    def text(line="Zoë; 1.5,2.5,1.10,2024-01-31", delimiter=","):
        return delimiter.join(row) + "\n" + f"{line}\n" * 99

    Path("in.csv").write_bytes(text().encode())
    cases = [
        ({}, text()),
        ({"delimiter": ";"}, text('"Zoë; 1.5";2.5;1.10;2024-01-31', ";")),
        ({"delimiter": "\\t"}, text().replace(",", "\t")),
        ({"delimiter": "§"}, text().replace(",", "§")),
        ({"delimiter": "-"}, text('Zoë; 1.5-2.5-1.10-"2024-01-31"', "-")),
        ({"decimal_separator": ","}, text('Zoë; 1.5,"2,5","1,10",2024-01-31')),
        ({"decimal_separator": ",", "delimiter": "|"}, text("Zoë; 1.5|2,5|1,10|2024-01-31", "|")),
        ({"date_format": "%d.%m.%Y"}, text("Zoë; 1.5,2.5,1.10,31.01.2024")),
        ({"date_format": "%b %d, %Y"}, text('Zoë; 1.5,2.5,1.10,"Jan 31, 2024"')),
        ({"encoding": "windows-1252"}, text().encode("cp1252")),
        ({"encoding": "utf-16"}, codecs.BOM_UTF16_LE + text().encode("utf-16-le")),
        ({"encoding": "utf-16be"}, text().encode("utf-16-be")),
        ({"bom": True}, text().encode("utf-8-sig")),
        ({"line_ending": "crlf"}, text().replace("\n", "\r\n")),
        ({"line_ending": "lf"}, text()),
    ]
    check_outputs(pipeline, f"in.{form}", cases)


def test_line_ending_leaves_line_breaks_in_cells(pipeline):
    Path("in.csv").write_bytes(b'a,b\r\n"x\ny","x\r\ny"\r\n')
    cases = [
        ({}, 'a,b\n"x\ny","x\r\ny"\n'),
        ({"line_ending": "crlf"}, 'a,b\r\n"x\ny","x\r\ny"\r\n'),
    ]
    check_outputs(pipeline, "in.csv", cases)


def test_compression_holds_for_every_column(pipeline):
    rows = [{"id": n, "note": f"note {n % 7}"} for n in range(500)]
    table = pa.Table.from_pylist(rows)
    pyarrow.parquet.write_table(table, "in.parquet", compression="gzip", row_group_size=200)
    table.to_pandas().to_csv("in.csv", index=False)
    names = {name: name.upper() for name in ("snappy", "zstd", "gzip", "lz4")}
    names["none"] = "UNCOMPRESSED"
    routes = [
        (f"in.{form}", [NEXT], {"path": f"{form}-{name}.parquet", "compression": name})
        for form in ("csv", "parquet")
        for name in names
    ]
    run_routes(pipeline, routes)
    for _, _, output in routes:
        file = pyarrow.parquet.ParquetFile(output["path"])
        groups = file.metadata.to_dict()["row_groups"]
        used = {column["compression"] for group in groups for column in group["columns"]}
        assert {name.removesuffix("_RAW") for name in used} == {names[output["compression"]]}
        assert file.read().to_pylist() == [{**row, "next": row["id"] + 1} for row in rows]


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ({"like": "order"}, "`like` names no input.*orders"),
        ({"like": "lines"}, "`like` needs an input that is CSV or TSV"),
        ({"path": "out.jsonl", "like": "orders"}, "`like` does not apply to the format jsonl"),
        ({"delimiter": ";;"}, "`delimiter` must be one character"),
        ({"delimiter": '"'}, "`delimiter` must be one character"),
        ({"decimal_separator": ";"}, "decimal_separator"),
        ({"date_format": "%Q"}, "%Q"),
        ({"encoding": "utf-9"}, "no encoding 'utf-9'"),
        # Java can only read this one.
        ({"encoding": "ISO-2022-CN"}, "ISO-2022-CN"),
        ({"bom": "perhaps"}, "bom"),
        ({"bom": True, "encoding": "latin1"}, "`bom`"),
        ({"line_ending": "cr"}, "lf.*crlf"),
        ({"compression": "zstd"}, "`compression` does not apply to the format csv"),
        ({"path": "out.parquet", "compression": "rar"}, "snappy.*zstd"),
    ],
    ids=lambda value: " ".join(map(str, value.values())) if isinstance(value, dict) else "",
)
def test_wrong_option_is_refused_before_any_row(pipeline, output, message):
    Path("in.csv").write_text("a\n1\n")
    Path("in.jsonl").write_text('{"a": 1}\n')
    script = "def process(row):\n open('called', 'w')\n return row"
    step = {"from": "orders", "script": script, "output": {"path": "out.csv", **output}}
    done = pipeline(step, inputs={"orders": "in.csv", "lines": "in.jsonl"}, status=2)
    assert re.search(message, done.stderr), done.stderr
    assert not [*Path().glob("out.*"), *Path().glob("called")]


def test_letter_that_the_encoding_lacks_fails_the_run(pipeline):
    Path("in.csv").write_bytes("a\nZoë\nx😀\n".encode())
    Path("out.csv").write_text("old")
    step = {"script": SAME, "output": {"path": "out.csv", "encoding": "latin1"}}
    assert "has no '😀'" in pipeline(step, inputs={"a": "in.csv"}, status=1).stderr
    assert Path("out.csv").read_text() == "old"


def test_arrow_keeps_the_metadata_that_is_still_true(pipeline):
    kept = pa.field("kept", pa.int64(), nullable=False, metadata={"unit": "m"})
    changed = pa.field("changed", pa.int64(), metadata={"unit": "m"})
    schema = pa.schema([kept, changed], metadata={"owner": "sales"})
    pyarrow.feather.write_feather(pa.table({"kept": [1], "changed": [2]}, schema), "in.arrow")
    script = "def process(row): return row['changed'] * 100"
    step = {"mode": "cell", "column": "changed", "script": script, "output": "out.arrow"}
    pipeline(step, inputs={"rows": "in.arrow"})
    written = pyarrow.feather.read_table("out.arrow").schema
    assert written.field("kept").equals(kept, check_metadata=True)
    assert not written.field("changed").metadata
    assert written.metadata == {b"owner": b"sales"}
