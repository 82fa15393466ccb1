"""These tests run the built command as a user would. `scripts/test` builds it first."""

import contextlib
import importlib.util
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import mariadb_server
import pytest

import postgres

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(autouse=True, scope="session")
def built(tmp_path_factory):
    subprocess.run([ROOT / "pystep", "--version"], check=True, capture_output=True)
    # In runs as short as these, Java's optimising compiler only takes time.
    quick = os.environ["PYSTEP_JAVA_OPTS"] = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    settings = tmp_path_factory.mktemp("spark")
    (settings / "spark-defaults.conf").write_text(f"spark.executor.extraJavaOptions {quick}")
    os.environ["SPARK_CONF_DIR"] = str(settings)


@pytest.fixture(autouse=True)
def workplace(tmp_path, tmp_path_factory, monkeypatch):
    """An empty working folder, with `pystep` on the path. No run may leave a temporary file."""
    temporary = tmp_path_factory.mktemp("t")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{ROOT}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYSTEP_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_HOME", str(Path(importlib.util.find_spec("pyspark").origin).parent))
    monkeypatch.setenv("TMPDIR", str(temporary))
    yield
    assert not list(temporary.glob("pystep*"))
    assert not list(tmp_path.rglob(".pystep*"))


@pytest.fixture(scope="session")
def pg():
    if not postgres.programs():
        pytest.skip("PostgreSQL's server is not installed")
    with postgres.server() as login:
        yield login


@pytest.fixture(scope="session")
def running_mariadb():
    if not mariadb_server.program():
        pytest.skip("MariaDB's server is not installed")
    with mariadb_server.start() as server:
        yield server


@pytest.fixture
def maria(running_mariadb):
    """A MariaDB server with the empty databases `a` and `b`."""
    for name in "ab":
        running_mariadb.sql(f"drop database if exists {name}; create database {name}")
    return running_mariadb


@contextlib.contextmanager
def serving(folder, *arguments):
    """Gives the process of `pystep serve`, with its `url`."""
    command = [ROOT / "pystep", "serve", folder, "--port=0", *arguments]
    settings = {**os.environ, "PYSTEP_PYTHON": sys.executable}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=settings) as server:
        try:
            server.url = server.stdout.readline().strip()
            yield server
        finally:
            server.terminate()


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def run():
    """Runs a script as one step, and checks its exit status."""

    def run(script, *arguments, status=0, **options):
        Path("step.py").write_text(script)
        command = ["pystep", "run", "step.py", *arguments]
        done = subprocess.run(command, capture_output=True, timeout=120, **options)
        assert done.returncode == status, done.stderr.decode()
        return done

    return run


@pytest.fixture
def pipeline():
    """Runs a pipeline, and checks its exit status."""

    def pipeline(*steps, status=0, **keys):
        Path("p.yaml").write_text(json.dumps({**keys, "steps": steps}))
        command = ["pystep", "run", "p.yaml", "--report", "report.json"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert done.returncode == status, done.stderr
        return done

    return pipeline
