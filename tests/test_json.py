"""JSON in and out, judged by Python's json module, in one split and in many."""

import json
import os
import random
from pathlib import Path

import pyarrow.feather
import pytest

ADDS = "def process(row):\n    row['added'] = 1\n    return row"
READS_ALL = "def process(row): return {**dict(row.items()), 'added': 1}"
PRINTS = "import json\ndef process(row): return {'seen': json.dumps(dict(row.items()))}"
LETTERS = 'ab ,:{}[]"\\/\n\r\t\x01é€😀'


@pytest.fixture(params=[2 << 20, 97], ids=["one split", "many splits"])
def splits(request, monkeypatch):
    options = f"{os.environ['PYSTEP_JAVA_OPTS']} -Dpystep.split.bytes={request.param}"
    monkeypatch.setenv("PYSTEP_JAVA_OPTS", options)


def text_of(dice):
    return "".join(dice.choices(LETTERS, k=dice.randrange(12)))


def maker(dice, depth):
    """A function that makes values of one random type, some of which are null."""
    makers = [
        lambda: dice.random() < 0.5,
        lambda: dice.randrange(-(10 ** dice.randrange(19)), 10 ** dice.randrange(19)),
        lambda: dice.choice(
            [dice.randrange(99), 0.25, dice.random() * 10 ** dice.randint(-30, 30)]
        ),
        lambda: text_of(dice),
        lambda: dice.choice([1, text_of(dice), [{}], {"k": [1.5, None]}]),
    ]
    make = dice.choice(makers)
    if depth and dice.random() < 0.3:
        item = maker(dice, depth - 1)
        make = lambda: [item() for _ in range(dice.randrange(4))]  # noqa: E731
    elif depth and dice.random() < 0.4:
        make = objects(dice, depth - 1, 3)
    return lambda: None if dice.random() < 0.1 else make()


def objects(dice, depth, width):
    members = [(f"{text_of(dice)}{at}", maker(dice, depth)) for at in range(width)]

    def make():
        chosen = members if dice.random() < 0.5 else dice.sample(members, dice.randrange(width + 1))
        return {key: value() for key, value in chosen}

    return make


def saved(dice, rows, form):
    def dumps(value, **options):
        separators = dice.choice([(",", ":"), (", ", ": "), (" ,\t", " : ")])
        return json.dumps(value, ensure_ascii=dice.random() < 0.5, separators=separators, **options)

    if form == "compact":
        return "\n".join(json.dumps(row, separators=(",", ":")) for row in rows)
    if form == "lines":
        return "".join(dumps(row) + dice.choice(["\n", "\r\n", "\n\n"]) for row in rows)
    if form == "indented":
        return "\n".join(dumps(row, indent=1) for row in rows)
    return dumps(rows, indent=2 if form == "indented array" else None)


def as_written(line):
    return json.loads(line, object_pairs_hook=list, parse_int=str, parse_float=str)


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(each) for key, each in value.items() if each is not None}
    return [*map(without_nulls, value)] if isinstance(value, list) else value


def lines_of(name):
    return Path(name).read_bytes().splitlines()


@pytest.mark.parametrize(
    "seed, form", [*enumerate(["lines", "indented", "array", "indented array", "compact"])]
)
def test_random_records_are_read_and_kept_as_python_wrote_them(pipeline, seed, form, splits):
    dice = random.Random(seed)
    make = objects(dice, 3, 16)
    rows = [make() for _ in range(400)]
    Path("in.json").write_bytes(saved(dice, rows, form).encode())
    key = [*max(rows, key=len)][5]
    touches = (
        f"def process(row):\n    row[{key!r}] = row[{key!r}]\n    row['added'] = 1\n    return row"
    )
    scripts = {"touched": touches, "untouched": ADDS, "unchanged": READS_ALL, "seen": PRINTS}
    steps = [{"from": "d", "script": scripts[name], "output": f"{name}.jsonl"} for name in scripts]
    pipeline(*steps, inputs={"d": "in.json"})
    seen = [json.loads(json.loads(line)["seen"]) for line in lines_of("seen.jsonl")]
    assert without_nulls(seen) == without_nulls(rows)
    expected = [as_written(json.dumps({**row, "added": 1})) for row in rows]
    for name in ("untouched", "touched", "unchanged"):
        assert [*map(as_written, lines_of(f"{name}.jsonl"))] == expected, name


def test_just_the_lines_that_python_refuses_are_set_aside(run, splits):
    dice = random.Random(0)
    lines = []
    for at in range(3000):
        line = json.dumps({"n": at, "v": [-10.5e-7, True, None, {"k": 'é"'}, []]})
        cut = dice.randrange(line.index("["), len(line))
        lines.append(
            line[:cut] + dice.choice(["", *'{}[],:"\\ 0-e.']) + line[cut + dice.randrange(2) :]
        )
    Path("in.jsonl").write_text("\n".join(lines))
    options = ["--read", "error_output=bad.jsonl", "--read", "types={v: json}"]
    run(ADDS, "-i", "in.jsonl", "-o", "out.jsonl", *options)
    good, bad = [], []
    for number, line in enumerate(lines, 1):
        try:
            good.append({**json.loads(line), "added": 1})
        except ValueError:
            bad.append((number, line))
    assert [*map(json.loads, lines_of("out.jsonl"))] == good
    assert [
        (row["error_line"], row["text"]) for row in map(json.loads, lines_of("bad.jsonl"))
    ] == bad


@pytest.mark.parametrize(
    "record, said",
    [
        (b'{"a": [{"b": 1}, {"b": }]}', b'on line 702, expected a value, but found "}"'),
        (b'{"a": [{"b": 1, "\\u0062": 2}]}', b"on line 702, Duplicate field 'b'"),
        (b'{"a\x81": 1}', b"line 702 is not valid in the file's `encoding`"),
        (b"7", b"on line 702, each record must be an object"),
    ],
)
def test_the_first_fault_is_told_with_its_line(run, record, said, splits):
    good = [b'{"a": [{"b": 1}, {"b": 2}]}'] * 700
    Path("in.json").write_bytes(b"[\n" + b",\r\n".join([*good, record, *good, b"{"]))
    assert said in run(ADDS, "-i", "in.json", status=1).stderr


def test_a_record_may_be_far_longer_than_a_split(run, splits):
    rows = [{"l": [{"k": at} for at in range(count)]} for count in (1, 30_000, 2)]
    Path("in.json").write_text(json.dumps(rows))
    run(READS_ALL, "-i", "in.json", "-o", "out.arrow")
    assert pyarrow.feather.read_table("out.arrow").select(["l"]).to_pylist() == rows


@pytest.mark.parametrize(
    "keys, each, is_struct",
    [(100, 1, True), (110, 11, True), (110, 10, False), (30_000, 10, False)],
)
def test_objects_whose_keys_are_data_are_json(run, keys, each, is_struct, splits):
    rows = [{"o": {f"k{at + key}": 1 for key in range(each)}} for at in range(0, keys, each)]
    Path("in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run(ADDS, "-i", "in.jsonl", "-o", "out.arrow")
    field = pyarrow.feather.read_table("out.arrow").schema.field("o")
    assert pyarrow.types.is_struct(field.type) == is_struct


def test_records_may_have_only_so_many_keys(run, splits):
    Path("in.jsonl").write_text("".join(f'{{"k{at}": 1}}\n' for at in range(21_000)))
    said = run(ADDS, "-i", "in.jsonl", status=1).stderr
    assert b"on line 20001, there are more than 20000 different keys" in said
