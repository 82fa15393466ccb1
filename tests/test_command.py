"""The launcher, the standard streams, signals and the distribution."""

import contextlib
import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest

IDENTITY = "def process(row): return row"


def test_pipes_carry_data_only_and_are_utf8_in_any_locale(run):
    Path("größe.csv").write_text("a\nü\n")
    script = "def process(row): return print('→') or row['a'] * 2"
    plain = {**os.environ, "LC_ALL": "C"}
    for source in ("-", "größe.csv"):
        done = run(script, "-i", source, "--mode", "cell", input="a\nü\n".encode(), env=plain)
        assert done.stdout.decode() == "a,ret\nü,üü\n"
        assert done.stderr.decode().startswith("→\nstep: 1 row in, 1 out")


@pytest.mark.parametrize("form", ["tsv", "jsonl", "parquet"])
def test_every_format_goes_through_pipes(run, form):
    Path("in.csv").write_text("a,b\n1,x\n")
    piped = run(IDENTITY, "-i", "in.csv", "--format", form).stdout
    run(IDENTITY, "-i", "-", "--format", form, "-o", "out.csv", input=piped)
    assert Path("out.csv").read_text() == "a,b\n1,x\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_names_the_encoding(run, encoding):
    Path("in.csv").write_text("a\nZoë\n", encoding)
    Path("in.jsonl").write_text('{"a": "Zoë"}\n', encoding)
    for source in ("in.csv", "in.jsonl"):
        assert run(IDENTITY, "-i", source).stdout.decode() == "a\nZoë\n"


def test_bytes_that_are_not_valid_are_named_by_line(run):
    Path("in.csv").write_text("a\n" + "x\n" * 20_000 + "Zoë\n", "cp1252")
    said = run(IDENTITY, "-i", "in.csv", status=1).stderr.decode()
    assert "line 20002" in said
    assert "`encoding`" in said


def test_an_odd_file_name_is_only_a_name(run):
    Path("in.csv").write_text("a\n1\n")
    run(IDENTITY, "-i", "in.csv", "-o", "k=v/it's [1]*.parquet")
    Path("k=v/it's 1.parquet").write_text("not this one")
    assert run(IDENTITY, "-i", "k=v/it's [1]*.parquet").stdout == b"a\n1\n"


def test_an_output_keeps_its_link_and_its_permissions(run):
    Path("in.csv").write_text("a\n1\n")
    Path("real.csv").touch(0o600)
    Path("link.csv").symlink_to("real.csv")
    run(IDENTITY, "-i", "in.csv", "-o", "link.csv")
    assert Path("real.csv").read_text() == "a\n1\n"
    assert Path("real.csv").stat().st_mode & 0o777 == 0o600


def test_a_named_pipe_is_written_to_and_not_replaced(run):
    Path("in.csv").write_text("a\n1\n")
    os.mkfifo("pipe.csv")
    with subprocess.Popen(["cat", "pipe.csv"], stdout=subprocess.PIPE) as reader:
        run(IDENTITY, "-i", "in.csv", "-o", "pipe.csv")
        assert reader.stdout.read() == b"a\n1\n"


def test_the_report_is_written_for_a_wrong_command_but_never_over_an_input(run):
    Path("in.csv").write_text("a\n1\n")
    run(IDENTITY, "-i", "in.csv", "--mode", "wrong", "--report", "report.json", status=2)
    assert json.loads(Path("report.json").read_text())["status"] == "failed"
    for mode in ("row", "wrong"):
        run(IDENTITY, "-i", "in.csv", "--mode", mode, "--report", "in.csv", status=2)
    assert Path("in.csv").read_text() == "a\n1\n"


def test_a_terminal_gets_a_bar_and_a_table():
    Path("in.csv").write_text("n\n" + "1\n" * 50)
    Path("slow.py").write_text("import time\ndef process(row): return time.sleep(0.02) or row")
    ours, theirs = pty.openpty()
    command = ["pystep", "run", "slow.py", "-i", "in.csv"]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs):
        os.close(theirs)
        shown = b""
        # Linux tells the end of a terminal's output by an error.
        with contextlib.suppress(OSError):
            while more := os.read(ours, 1000):
                shown += more
    assert "█" in shown.decode()
    assert "n\r\n─\r\n1\r\n" in shown.decode()
    assert "10 more rows" in shown.decode()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_run_and_leaves_the_old_output(how):
    Path("in.csv").write_text("a\n1\n")
    Path("out.csv").write_text("old\n")
    Path("stuck.py").write_text(
        "import os, time\ndef process(row) -> int: print(os.getpid()); time.sleep(600)"
    )
    command = ["pystep", "run", "stuck.py", "-i", "in.csv", "-o", "out.csv", "--mode", "cell"]

    def heed_signal():
        signal.signal(how, signal.SIG_DFL)

    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=heed_signal) as process:
        worker = int(process.stderr.readline())
        process.send_signal(how)
        assert process.stderr.read() == b"The run was interrupted\n"
    assert process.returncode == 128 + how
    assert Path("out.csv").read_text() == "old\n"
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_check_runs_nothing():
    Path("in.csv").write_text("a\n1\n")
    Path("step.py").write_text("open('ran', 'w')\n" + IDENTITY)
    subprocess.run(["pystep", "check", "step.py", "-i", "in.csv", "-o", "out.csv"], check=True)
    assert sorted(os.listdir()) == ["in.csv", "step.py"]


def test_the_archive_runs_outside_the_checkout(root):
    [archive] = root.glob("pystep-cli/target/pystep-*.tar.gz")
    subprocess.run(["tar", "-xzf", archive], check=True)
    Path("link").symlink_to("pystep/bin/pystep")
    command = ["./link", "run", "pystep/examples/orders/pipeline.yaml"]
    cached_here = {**os.environ, "XDG_CACHE_HOME": str(Path("cache").resolve())}
    done = subprocess.run(command, capture_output=True, check=True, env=cached_here)
    assert done.stdout.splitlines()[1].endswith(b"example.com,71.36")


def test_the_shell_completes_commands_and_flags():
    ask = 'COMP_WORDS=(pystep run --error-o); COMP_CWORD=2; COMP_LINE="${COMP_WORDS[*]}"'
    script = f"source <(pystep completion); {ask}; _complete_pystep; echo $COMPREPLY"
    assert subprocess.check_output(["bash", "-c", script]) == b"--error-output\n"
