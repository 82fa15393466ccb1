"""A PostgreSQL server of one's own on a loopback port, for the tests and the benchmark."""

from __future__ import annotations

import contextlib
import glob
import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

PASSWORD = "s3cret-pw"


def programs() -> Path | None:
    """The folder of the server's programs, or None. Debian keeps them off the path."""
    found = [shutil.which("initdb"), *sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"))]
    return next((Path(each).resolve().parent for each in found if each), None)


@contextlib.contextmanager
def server() -> Iterator[dict[str, str]]:
    """Gives the settings of a pipeline's place."""
    # The server refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def call(program: str, *arguments: str) -> None:
            command = [f"{programs()}/{program}", "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "-U", "me", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "-N")
        options = f"-p {port} -h 127.0.0.1 -k {folder} -c fsync=off"
        call("pg_ctl", "-w", "-l", "log", "-o", options, "start")
        try:
            url = f"jdbc:postgresql://127.0.0.1:{port}/postgres"
            yield {"jdbc": url, "user": "me", "password": PASSWORD}
        finally:
            call("pg_ctl", "-m", "immediate", "stop")


def sql(login: dict[str, str], text: str) -> str:
    """What psql prints."""
    url = login["jdbc"].removeprefix("jdbc:")
    command = [f"{programs()}/psql", url, "-U", "me", "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", text]
    variables = {**os.environ, "PGPASSWORD": PASSWORD, "PGTZ": "UTC"}
    return subprocess.check_output(command, env=variables, text=True).strip()
