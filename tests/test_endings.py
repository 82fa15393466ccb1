"""Runs that end badly, and runs that must stay within bounds."""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest

IDENTITY = "def process(row): return row"


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    except OSError:
        return False


@pytest.fixture
def two_outputs():
    Path("in.csv").write_text("a\n" + "1234567890\n" * 50_000)
    Path("old.csv").write_text("old\n")

    def write(script, last):
        Path("step.py").write_text(script)
        Path("p.yaml").write_text(
            f"inputs: {{data: in.csv}}\nsteps:\n- {{script: '{IDENTITY}', output: old.csv}}\n"
            f"- {{script_file: step.py, output: '{last}', returns: {{a: string}}}}"
        )
        return ["pystep", "run", "p.yaml"]

    yield write
    assert Path("old.csv").read_text() == "old\n"


def test_after_kill_9_no_process_stays_and_the_next_run_clears_the_files(two_outputs, run):
    script = """
import itertools, os, subprocess
def process(row):
    child = subprocess.Popen(["sleep", "600"], start_new_session=True)
    print(os.getpid(), os.getppid(), child.pid)
    sum(itertools.count())"""
    with subprocess.Popen(two_outputs(script, "new.csv"), stderr=subprocess.PIPE) as process:
        pids = process.stderr.readline().split()
        # A run beside it leaves its files alone.
        run(IDENTITY, "-i", "in.csv", "-o", "other.csv")
        assert len(list(Path().glob(".pystep-*"))) == 2
        process.kill()
    deadline = time.monotonic() + 5
    while any(alive(int(pid)) for pid in pids) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(alive(int(pid)) for pid in pids)
    run(IDENTITY, "-i", "in.csv", "-o", "other.csv")
    assert not os.listdir(os.environ["TMPDIR"])
    assert not list(Path().glob(".pystep-*"))


def test_a_closed_pipe_ends_the_run_and_replaces_no_file(two_outputs):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(two_outputs(IDENTITY, "-"), **pipes) as process:
        assert process.stdout.readline() == b"a\n"
        process.stdout.close()
        assert process.stderr.read().endswith(b"the other outputs stay as they were\n")
    assert process.returncode == 141


def test_a_write_that_fails_replaces_no_file(two_outputs):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4 << 20, 4 << 20))

    command = two_outputs("def process(row): return {'a': 'x' * 200}", "new.csv")
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=little_room)
    assert done.returncode == 1
    assert done.stderr.startswith("Cannot write new.csv")
    assert not Path("new.csv").exists()


def test_outputs_are_put_back_if_a_later_one_cannot_be_replaced(two_outputs):
    script = "import os\ndef init(): os.makedirs('new.csv/x', exist_ok=True)\n" + IDENTITY
    done = subprocess.run(two_outputs(script, "new.csv"), capture_output=True, text=True)
    assert done.returncode == 1
    assert "Cannot write new.csv" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("form", ["", "async "])
def test_a_row_with_many_results_runs_in_bounded_memory(run, form):
    Path("in.csv").write_text("a\n1\n")
    script = f"""
{form}def process(row):
    for n in range(4000):
        yield {{"n": n, "text": f"{{n:100000}}"}}
    print(next(line for line in open("/proc/self/status") if "VmHWM" in line))"""
    done = run(script, "-i", "in.csv", "-o", "out.parquet", "--mode", "rows")
    assert int(done.stderr.split()[1]) < 200_000, "kB, for 400 MB of results"
    assert pq.read_table("out.parquet", columns=["n"])["n"].to_pylist() == list(range(4000))


def test_a_value_may_be_large_but_not_past_the_limit(run):
    Path("in.csv").write_text("mib\n60\n65\n")
    script = "def process(row) -> str: return 'x' * (row['mib'] << 20)"
    run(script, "-i", "in.csv", "-o", "out.parquet", "--mode", "cell", "--error-column", "e")
    first, second = pq.read_table("out.parquet").to_pylist()
    assert len(first["ret"]) == 60 << 20
    assert "64 MiB" in second["e"]
