"""Cached environments and overlays, from wheels that these tests make."""

import os
import shutil
import signal
import subprocess
import sys
import time
import venv
import zipfile
from pathlib import Path

import pytest
import uv

WHERE = "import sys, tiny\ndef process(row): return f'{tiny.NAME} {sys.prefix}'"
CELL = ["-i", "in.csv", "--mode", "cell"]


def wheel(name, source):
    with zipfile.ZipFile(f"wheels/{name}-1.0-py3-none-any.whl", "w") as archive:
        info = f"{name}-1.0.dist-info"
        archive.writestr(f"{name}.py", source)
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        archive.writestr(
            f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        archive.writestr(f"{info}/RECORD", "")


@pytest.fixture(params=["uv", "venv"])
def cache(request, monkeypatch):
    """The folder of the environments, which are built with this tool and no index."""
    Path("in.csv").write_text("a\n1\n")
    Path("wheels").mkdir()
    wheel("tiny", "NAME = 'tiny'")
    path = [each for each in os.environ["PATH"].split(":") if not shutil.which("uv", path=each)]
    if request.param == "uv":
        path.append(os.path.dirname(uv.find_uv_bin()))
    monkeypatch.setenv("PATH", ":".join(path))
    for name in ("PIP_FIND_LINKS", "UV_FIND_LINKS"):
        monkeypatch.setenv(name, str(Path("wheels").resolve()))
    for name in ("PIP_NO_INDEX", "UV_OFFLINE"):
        monkeypatch.setenv(name, "1")
    # With the launcher's archive of classes, which takes seconds to make.
    usual = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "pystep")
    shutil.copytree(usual, "cache/pystep", ignore=shutil.ignore_patterns("environments"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").resolve()))
    return Path("cache/pystep/environments").resolve()


def test_an_environment_is_built_once_though_runs_race_and_die(cache, run):
    Path("step.py").write_text(WHERE)
    command = ["pystep", "run", "step.py", *CELL, "--packages", "tiny"]
    subprocess.run(["pystep", "check", *command[2:]], check=True)
    assert not cache.exists()
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as killed:
        while not list(cache.glob("*/pyvenv.cfg")) and killed.poll() is None:
            time.sleep(0.002)
        killed.send_signal(signal.SIGKILL)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    said = [each.communicate()[0] for each in [subprocess.Popen(command, **pipes) for _ in "12"]]
    assert all(f"1,tiny {cache}" in each for each in said), said
    assert "".join(said).count("Installing") <= 1

    metadata = (
        '# /// script\n# requires-python = ">=3.9,<4"\n# dependencies = [\n#  "tiny",\n# ]\n# ///\n'
    )
    done = run(metadata + WHERE, *CELL)
    assert f"1,tiny {cache}" in done.stdout.decode()
    assert b"Installing" not in done.stderr
    assert ": tiny" in subprocess.getoutput("pystep doctor")


def test_a_failed_build_says_why_and_leaves_nothing(cache, run):
    said = run(WHERE, *CELL, "--packages", "tiny>5", status=1).stderr.decode()
    assert "cannot install tiny>5" in said
    assert not [each for each in cache.iterdir() if each.is_dir()]


def test_a_missing_helper_goes_into_an_overlay_beside_the_users_packages(cache, run):
    wheel("pytz", "NAME = 'overlaid'")
    venv.create("own", symlinks=True)
    [site] = Path("own").glob("lib/*/site-packages")
    (site / "mine.py").write_text("NAME = 'mine'")
    script = "import mine, pytz\ndef process(row): return f'{mine.NAME} {pytz.NAME}'"
    assert run(script, *CELL, "--python", "own").stdout == b"a,ret\n1,mine overlaid\n"
    assert [each.name for each in site.glob("[!_]*")] == ["mine.py"]


def test_what_is_missing_is_named_with_its_interpreter(run):
    Path("in.csv").write_text("a\n1\n")
    said = run(WHERE, *CELL, status=1).stderr.decode()
    assert f"in {sys.executable}: list it in `packages`" in said
    old = '# /// script\n# requires-python = "==3.2.*"\n# ///\n'
    assert b"requires Python ==3.2.*" in run(old + WHERE, *CELL, status=2).stderr
    Path("lib").mkdir()
    Path("lib/tiny.py").write_text("NAME = 'near'")
    assert b"1,near" in run(WHERE, *CELL, "--libraries", "lib").stdout


@pytest.mark.parametrize(("workers", "own", "seen"), [(2, None, "1"), (2, "3", "3"), (1, None, "")])
def test_numeric_libraries_get_one_thread_beside_other_workers(
    run, monkeypatch, workers, own, seen
):
    Path("in.csv").write_text("a\n1\n")
    monkeypatch.setenv("OMP_NUM_THREADS", own or "")
    if not own:
        monkeypatch.delenv("OMP_NUM_THREADS")
    script = "import os\ndef process(row): return os.getenv('OMP_NUM_THREADS')"
    assert run(script, *CELL, f"--workers={workers}").stdout.decode() == f"a,ret\n1,{seen}\n"
