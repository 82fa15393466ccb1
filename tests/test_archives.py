"""Compressed, archived and joined files give all their rows or an error, never a part."""

import bz2
import gzip
import io
import tarfile
import zipfile
from pathlib import Path

import polars as pl
import pyarrow as pa
import pytest

SAME = "def process(row): return row"
FIRST, SECOND = b"a\n1\n", b"2\n"
ROWS = FIRST + SECOND
TABLE = pa.table({"a": [1, 2]})


def in_two(codec, data):
    half = len(data) // 2
    return codec.compress(data[:half]) + codec.compress(data[half:])


def flipped(data, at):
    changed = bytearray(data)
    changed[at] ^= 0xFF
    return bytes(changed)


def tar(*entries, format=tarfile.PAX_FORMAT):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w", format=format) as archive:
        for name, content in entries:
            entry = tarfile.TarInfo(name)
            if isinstance(content, str):
                entry.type, entry.linkname, content = tarfile.SYMTYPE, content, b""
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return file.getvalue()


def zipped(*entries):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in entries:
            archive.writestr(name, content)
    return file.getvalue()


def arrow(table, new=pa.ipc.new_stream, **options):
    file = io.BytesIO()
    with new(file, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, max_chunksize=1)
    return file.getvalue()


def store(spelling, content):
    """Writes the file that a path or an archive's URL names."""
    Path(spelling.split(":")[-1].split("!")[0]).write_bytes(content)
    return spelling


def test_every_stream_is_read(pipeline):
    one = tar(("in.csv", ROWS))
    long = "folder/" * 20 + "in.csv"
    files = {
        "members.csv.gz": in_two(gzip, ROWS),
        "padded.csv.gz": gzip.compress(FIRST)
        + gzip.compress(b"")
        + gzip.compress(SECOND)
        + bytes(999),
        "gz:url.csv.gz!/url.csv": in_two(gzip, ROWS),
        "bz2:url.csv.bz2!/url.csv": in_two(bz2, ROWS),
        "tgz:a.tgz!/in.csv": in_two(gzip, tar(("x", bytes(50_000)), ("in.csv", ROWS))) + bytes(512),
        "tbz2:a.tbz2!/in.csv": in_two(bz2, tar(("x", bytes(50_000)), ("in.csv", ROWS))),
        "tar:gz:b.tar.gz!/b.tar!/in.csv": gzip.compress(one),
        "tar:joined.tar!/in.csv": tar(("x", b"x")) + one + tar(("y", b"y")),
        "tar:dotted.tar!/in.csv": tar(("./in.csv", ROWS)),
        f"tar:gnu.tar!/{long}": tar((long, ROWS), format=tarfile.GNU_FORMAT),
        f"tar:pax.tar!/{long}": tar((long, ROWS)),
        "zip:folder.zip!/d/é 1.csv": zipped(("d/", b""), ("d/é 1.csv", ROWS), ("é 1.csv", b"")),
        "zip:program.zip!/in.csv": b"#!/bin/sh\n" + zipped(("in.csv", ROWS)),
        "zip:inner.zip!/in.csv.gz": zipped(("in.csv.gz", in_two(gzip, ROWS))),
        "joined.arrows": arrow(TABLE[:1]) + arrow(TABLE[:0]) + arrow(TABLE[1:]),
        "zstd.arrows": arrow(TABLE, compression="zstd"),
        "file.arrow": arrow(TABLE, pa.ipc.new_file),
        "polars.arrows": pl.from_arrow(TABLE).write_ipc_stream(None).getvalue(),
        "polars.arrow": pl.from_arrow(TABLE).write_ipc(None).getvalue(),
    }
    inputs = {f"t{at}": store(*file) for at, file in enumerate(files.items())}
    query = " union all ".join(f"select '{name}' as name, a from {name}" for name in inputs)
    found = pipeline({"sql": query}, inputs=inputs).stdout.split()[1:]
    assert sorted(found) == sorted(f"{name},{a}" for name in inputs for a in (1, 2))


def test_standard_input_is_read_to_its_end(run):
    whole = gzip.compress(FIRST) + gzip.compress(SECOND)
    assert run(SAME, "-i", "-", input=whole).stdout == ROWS
    assert b"cut short" in run(SAME, "-i", "-", input=whole[:-17], status=1).stderr


ONE = tar(("in.csv", ROWS))
FAULTS = {
    "cut.csv.gz": (in_two(gzip, ROWS)[:-4], "cut short"),
    "empty.csv.gz": (b"", "cut short"),
    "second.csv.gz": (gzip.compress(FIRST) + flipped(gzip.compress(SECOND), 0), "damaged"),
    "gz:crc.csv.gz!/crc.csv": (flipped(in_two(gzip, ROWS), -6), "corrupt"),
    "bz2:cut.csv.bz2!/cut.csv": (in_two(bz2, ROWS)[:-8], "end of stream"),
    "tgz:crc.tgz!/in.csv": (flipped(gzip.compress(ONE), -6), "corrupt"),
    "tar:cut.tar!/in.csv": (ONE[:1024], "cut short"),
    "tar:twice.tar!/in.csv": (ONE + tar(("./in.csv", FIRST)), "2 entries"),
    "tar:link.tar!/in.csv": (tar(("x", ROWS), ("in.csv", "x")), "a link"),
    "zip:twice.zip!/in.csv": (
        zipped(("in.csv", ROWS), ("im.csv", FIRST)).replace(b"im.", b"in."),
        "2 entries",
    ),
    "zip:crc.zip!/in.csv": (zipped(("in.csv", ROWS)).replace(ROWS, b"a\n1\n3\n"), "wrong CRC"),
    "zip:joined.zip!/in.csv": (zipped(("in.csv", FIRST)) + zipped(("in.csv", ROWS)), "joined"),
    "batch.arrows": (arrow(TABLE)[: len(arrow(TABLE[:1])) - 8], "cut short"),
    "joined.arrow": (arrow(TABLE, pa.ipc.new_file) * 2, "joined"),
}


@pytest.mark.parametrize("spelling", FAULTS)
def test_part_of_a_file_is_never_taken_for_the_whole(run, spelling):
    content, why = FAULTS[spelling]
    done = run(SAME, "-i", store(spelling, content), status=1)
    assert why in done.stderr.decode()
    assert done.stdout == b""


def test_joined_streams_must_have_the_same_fields(run):
    joined = store("in.arrows", arrow(TABLE) + arrow(pa.table({"b": [1]})))
    assert b"'b' (integer) in in.arrows (stream 2)" in run(SAME, "-i", joined, status=2).stderr
