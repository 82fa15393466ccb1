"""What an output does to the file, the link or the stream that it names."""

import json
import os
import struct
import subprocess
import sys
from pathlib import Path

import pytest

SAME = "def process(row): return row"
NEVER = "def process(row): open('called', 'w')"
ROWS = "a\n1\n"


@pytest.fixture(autouse=True)
def rows(workplace):
    Path("in.csv").write_text(ROWS)
    Path("same.py").write_text(SAME)


def shell(command, status=0):
    command = command.replace("RUN", "pystep run same.py -i in.csv --format csv")
    done = subprocess.run(["bash", "-c", command], capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stderr
    return done


def test_descriptors_are_written_to_and_never_replaced():
    Path("all.csv").write_text("kept\n")
    Path("link.csv").symlink_to("/dev/stdout")
    shell("RUN -o /dev/stdout --report /dev/stderr >> all.csv 2> log; RUN -o link.csv >> all.csv")
    assert Path("all.csv").read_text() == "kept\n" + ROWS * 2
    assert Path("link.csv").is_symlink()
    log = Path("log").read_text()
    assert json.JSONDecoder().raw_decode(log, log.index("{"))[0]["inputs"][0]["rows"] == 1
    shell("{ echo before >&7; RUN -o /dev/fd/7; echo after >&7; } 7> shared")
    assert Path("shared").read_text() == f"before\n{ROWS}after\n"
    assert shell("RUN -o >(cat)").stdout == ROWS


def test_report_of_a_refused_run_goes_to_its_stream():
    Path("log").write_text("kept\n")
    shell("pystep run missing.yaml --report /dev/fd/3 3>> log", status=2)
    kept, report = Path("log").read_text().split("\n", 1)
    assert kept == "kept"
    assert "missing.yaml" in json.loads(report)["error"]


def test_descriptor_that_cannot_take_the_rows_is_refused():
    Path("other").write_text("kept")
    assert "not open for writing" in shell("RUN -o /dev/fd/3 3< other", status=2).stderr
    assert "not open for writing" in shell("RUN -o /dev/fd/99", status=2).stderr
    assert "also reads it" in shell("RUN -o /dev/stdout >> in.csv", status=2).stderr
    assert (Path("other").read_text(), Path("in.csv").read_text()) == ("kept", ROWS)


def test_closed_pipe_behind_a_descriptor_ends_the_run_in_silence():
    Path("in.csv").write_text("a\n" + "1\n" * 100_000)
    assert shell("set -o pipefail; RUN -o /dev/stdout | head -1", status=141).stderr == ""


def attributes(path):
    about = path.stat()
    extended = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return about.st_uid, about.st_gid, about.st_mode, extended


@pytest.mark.skipif(sys.platform != "linux", reason="Python has extended attributes only on Linux")
def test_replaced_file_keeps_its_attributes(run):
    files = [Path("out.csv"), Path("report.json")]
    # In Linux's encoding, this ACL lets the owner read and write, and the user 4321 read.
    entries = [(1, 6, -1), (2, 4, 4321), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    for file in files:
        file.write_text("an old text that is longer than the new one")
        os.utime(file, (0, 0))
        os.setxattr(file, "user.origin", b"\0kept")
        if os.geteuid() == 0:
            os.chown(file, 1234, 5678)
    os.setxattr(files[0], "system.posix_acl_access", acl)
    files[1].chmod(0o600)
    before = list(map(attributes, files))
    # A file without an ACL must not gain the one that its folder gives to new files.
    os.setxattr(".", "system.posix_acl_default", acl)
    run(SAME, "-i", "in.csv", "-o", "out.csv", "--report", "report.json")
    assert list(map(attributes, files)) == before
    assert files[0].read_text() == ROWS
    assert all(file.stat().st_mtime > 0 for file in files)


def test_read_only_file_and_loop_of_links_are_refused_before_any_row(run):
    Path("locked.csv").write_text("old")
    Path("locked.csv").chmod(0o444)
    Path("loop.csv").symlink_to("loop.csv")
    for option, name, why in [
        ("-o", "locked.csv", b"read-only"),
        ("--report", "locked.csv", b"read-only"),
        ("-o", "loop.csv", b"form a loop"),
    ]:
        assert why in run(NEVER, "-i", "in.csv", option, name, status=2).stderr
    assert Path("locked.csv").read_text() == "old"
    assert not Path("called").exists()


def test_link_to_a_missing_file_is_written_through(run):
    Path("links").mkdir()
    Path("links/next.csv").symlink_to("../new/real.csv")
    Path("out.csv").symlink_to("links/next.csv")
    run(SAME, "-i", "in.csv", "-o", "out.csv")
    assert Path("new/real.csv").read_text() == ROWS
    assert Path("out.csv").is_symlink()
    assert Path("links/next.csv").is_symlink()
