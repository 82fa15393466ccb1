"""The launcher, the standard streams, signals and the distribution."""

import contextlib
import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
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


def input_figures():
    inputs = json.loads(Path("report.json").read_text())["inputs"]
    return {each.pop("name"): each for each in inputs}


def figures(rows, skipped, malformed):
    return {"rows": rows, "lines_skipped": skipped, "lines_malformed": malformed}


def test_the_report_has_the_figures_of_each_input(pipeline):
    Path("in.csv").write_text("Title\n\na,b\n1,2\n\n3\n4,5\n6,7\n8,9\n")
    pq.write_table(pa.table({"n": [1, 2, 3]}), "in.parquet")
    inputs = {
        "text": {"path": "in.csv", "skip": 2, "error_output": "bad.csv"},
        "columns": "in.parquet",
        "base": {"jdbc": "jdbc:sqlite::memory:", "query": "select 1 as m"},
        "unread": "in.csv",
    }
    expected = {
        "text": figures(4, 3, 1),
        "columns": figures(3, 0, 0),
        "base": figures(1, 0, 0),
        "unread": figures(None, None, None),
    }
    for script, status in ((IDENTITY, 0), ("def process(row): 1 / 0", 1)):
        joined = {"sql": "from text, columns, base"}
        pipeline(joined, {"script": script}, inputs=inputs, status=status)
        assert input_figures() == expected


@pytest.mark.parametrize(
    ("limit", "status", "expected"),
    [("2", 0, figures(3, 0, 2)), ("0", 1, figures(None, None, 1)), ("10%", 1, figures(3, 0, 2))],
)
def test_the_report_counts_malformed_lines_as_far_as_it_read(run, limit, status, expected):
    Path("in.csv").write_text("a,b\n1,2\n3\n4,5\n6\n7,8\n")
    options = ["--read", "error_output=bad.csv", "--read", f"max_errors={limit}"]
    run(IDENTITY, "-i", "in.csv", *options, "--report", "report.json", status=status)
    assert input_figures() == {"input": expected}


def test_the_params_of_a_script_are_read_as_cells_are(run):
    Path("in.csv").write_text("a\n1\n")
    texts = ["+4912", "007", "null", "", "1.", "nan", "2024-01-31", "1,000", "0.1" + "0" * 20 + "1"]
    values = {"-3": -3, "2024.10": 2024.1, "1e3": 1000.0, "tRue": True, str(10**30): 10**30}
    values.update(zip(texts, texts))
    flags = [f"--param=p{number}={text}" for number, text in enumerate(values)]
    script = "def process(row): return print(list(params.values())) or row"
    done = run(script, "-i", "in.csv", *flags, "--error-output", "${p1}_${p2}.csv")
    assert done.stderr.decode().splitlines()[0] == repr(list(values.values()))
    assert Path("2024.10_1e3.csv").exists()


def test_a_default_takes_environment_variables(pipeline, monkeypatch):
    monkeypatch.setenv("SHOP_ZONE", "1.50")
    monkeypatch.setenv("SHOP_TOKEN", "hunter2")
    monkeypatch.setenv("SHOP_ODD", "${SHOP_ZONE}")
    params = {
        "zone": "${SHOP_ZONE}",
        "deep": [{"a": "x${SHOP_ODD}"}, 2],
        "header": "Bearer ${SHOP_TOKEN}",
    }
    script = "print(params, params['header'].split()[1], sep='|'); n = 1"
    step = {"mode": "table", "returns": {"n": "int"}, "script": script, "output": "${zone}.csv"}
    said = pipeline(step, params=params, secrets=["header"]).stderr
    shown = {"zone": "1.50", "deep": [{"a": "x${SHOP_ZONE}"}, 2], "header": "***"}
    assert said.splitlines()[0] == f"{shown}|***"
    assert Path("1.50.csv").exists()


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("select n, ret, anything from typed, text", "is valid"),
        ("select rett from typed", '"rett" not found'),
        ("select anything from text union all from 'in.csv'", "`inputs`"),
    ],
)
def test_check_binds_sql_without_reading_rows(query, words):
    pq.write_table(pa.table({"n": [1]}), "in.parquet")
    # Opening this would wait for a writer for ever.
    os.mkfifo("in.csv")
    script = "open('ran', 'w')\ndef process(row) -> int: pass"
    steps = [{"name": "typed", "from": "columns", "mode": "cell", "script": script}, {"sql": query}]
    inputs = {"columns": "in.parquet", "text": "in.csv"}
    Path("p.yaml").write_text(json.dumps({"inputs": inputs, "steps": steps}))
    done = subprocess.run(["pystep", "check", "p.yaml"], capture_output=True, text=True, timeout=60)
    assert words in done.stderr
    assert done.returncode == (0 if words == "is valid" else 2)
    assert not Path("ran").exists()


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


def test_the_report_warns_of_a_shutdown_that_raised(pipeline):
    Path("in.csv").write_text("a\n1\n2\n")
    script = "def process(row): return row\ndef shutdown(): raise OSError(params['key'])"
    keys = {"inputs": {"d": "in.csv"}, "params": {"key": "hunter2"}, "secrets": ["key"]}
    done = pipeline({"name": "s", "script": script, "workers": 2, "batch_size": 1}, **keys)
    warning = "An exception from shutdown() is ignored, at script line 2: OSError: ***"
    assert json.loads(Path("report.json").read_text())["warnings"] == [f"s: {warning}"]
    assert warning in done.stderr
