"""Runs the Python of the Parquet tests, in one process so that pyarrow is imported once.

Each line of standard input is a JSON list of a folder and the code to run in it. The answer
is a line of JSON with the failure's traceback, which is empty if there was none.
"""

import json
import os
import random
import sys
import traceback
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq


def sample(rows, seed=1):
    """A table of every type, with nulls at every level, and values that repeat or do not."""
    dice = random.Random(seed)

    def maybe(make):
        return None if dice.random() < 0.15 else make()

    def some(make):
        return [maybe(make) for _ in range(dice.randrange(4))]

    def signed(bits):
        return lambda: dice.getrandbits(bits) - 2 ** (bits - 1)

    def decimal(digits):
        return lambda: Decimal(f"{dice.randrange(1 - 10**digits, 10**digits)}e-2")

    def text():
        return "".join(dice.choices("abé€😀\0", k=dice.randrange(12)))

    def point():
        return {"x": maybe(signed(32)), "tags": maybe(lambda: some(text))}

    points = pa.struct({"x": pa.int32(), "tags": pa.list_(pa.string())})
    makers = {
        "flag": (pa.bool_(), lambda: dice.random() < 0.7),
        "int8": (pa.int8(), signed(8)),
        "uint16": (pa.uint16(), lambda: dice.getrandbits(16)),
        "int32": (pa.int32(), signed(32)),
        "uint32": (pa.uint32(), lambda: dice.getrandbits(32)),
        "int64": (pa.int64(), signed(64)),
        "uint64": (pa.uint64(), lambda: dice.getrandbits(64)),
        "single": (pa.float32(), lambda: dice.uniform(-9, 9)),
        "double": (pa.float64(), lambda: dice.uniform(-9, 9)),
        "cents": (pa.decimal128(9, 2), decimal(9)),
        "money": (pa.decimal128(18, 2), decimal(18)),
        "wealth": (pa.decimal128(38, 2), decimal(38)),
        "text": (pa.string(), text),
        "word": (pa.string(), lambda: dice.choice(["", "red", "a rather longer word"])),
        "bytes": (pa.binary(), lambda: dice.randbytes(dice.randrange(20))),
        "fixed": (pa.binary(11), lambda: dice.randbytes(11)),
        "uuid": (pa.uuid(), lambda: uuid.UUID(int=dice.getrandbits(128)).bytes),
        "json": (pa.json_(), lambda: json.dumps([text()])),
        "day": (pa.date32(), signed(16)),
        "clock": (pa.time32("ms"), lambda: dice.randrange(86_400_000)),
        "fine_clock": (pa.time64("ns"), lambda: dice.randrange(86_400 * 10**9)),
        "millis": (pa.timestamp("ms"), signed(40)),
        "zoned": (pa.timestamp("us", "Asia/Tokyo"), signed(50)),
        "span": (pa.duration("ms"), signed(40)),
        "nothing": (pa.null(), lambda: None),
        "numbers": (pa.list_(pa.int64()), lambda: some(signed(8))),
        "flags": (pa.list_(pa.list_(pa.bool_())), lambda: some(lambda: some(lambda: True))),
        "point": (points, point),
        "points": (pa.list_(points), lambda: some(point)),
        "map": (
            pa.map_(pa.string(), points),
            lambda: [(str(key), value) for key, value in enumerate(some(point))],
        ),
    }
    fields = [pa.field("n", pa.int64(), nullable=False)]
    columns = [pa.array(range(rows), pa.int64())]
    for name, (kind, make) in makers.items():
        fields.append(pa.field(name, kind))
        columns.append(pa.array([maybe(make) for _ in range(rows)], kind))
    return pa.table(columns, schema=pa.schema(fields))


def save(table, name):
    with pa.ipc.new_stream(name, table.schema) as writer:
        writer.write_table(table, max_chunksize=1777)


def load(name):
    table = pa.ipc.open_stream(name).read_all()
    table.validate(full=True)
    return table


def same(found, expected):
    """Compares names, types and values, but not whether a field may be null."""
    assert found.column_names == expected.column_names, found.column_names
    for name in expected.column_names:
        assert found[name].type == expected[name].type, (name, found[name].type)
        assert found[name].equals(expected[name]), name


def chunks(name):
    """For each row group, the metadata of its columns by their paths."""
    footer = pq.read_metadata(name)
    groups = [footer.row_group(i) for i in range(footer.num_row_groups)]
    return [{g.column(i).path_in_schema: g.column(i) for i in range(g.num_columns)} for g in groups]


def sizes(name):
    footer = pq.read_metadata(name)
    return [footer.row_group(i).num_rows for i in range(footer.num_row_groups)]


def main():
    names = dict(globals())
    for line in sys.stdin:
        folder, code = json.loads(line)
        os.chdir(folder)
        try:
            exec(code, names)
            failure = ""
        except Exception:
            failure = traceback.format_exc()
        sys.stdout.write(json.dumps(failure) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
