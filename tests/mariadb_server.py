"""A MariaDB server of the tests' own, on a loopback port."""

import contextlib
import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PASSWORD = "m4ria-pw"
DRIVER = Path(__file__).resolve().parent.parent / "pystep-cli/target/test-drivers/mariadb.jar"


@dataclass
class Server:
    folder: str
    port: int

    def login(self, database):
        """The settings of a pipeline's place."""
        url = f"jdbc:mariadb://127.0.0.1:{self.port}/{database}"
        return {"jdbc": url, "user": "me", "password": PASSWORD, "driver_jar": str(DRIVER)}

    def sql(self, text):
        """The lines that the client prints."""
        command = ["mariadb", "--no-defaults", f"--socket={self.folder}/socket", "-uroot", "-NB"]
        return subprocess.check_output([*command, "-e", text], text=True).splitlines()


def program():
    """The server's program, or None. Debian keeps it off the path of most users."""
    return shutil.which("mariadbd", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


@contextlib.contextmanager
def start():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        server = Server(folder, probe.getsockname()[1])
        probe.close()
        shared = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
        shared += ["--innodb-log-file-size=4M", "--skip-name-resolve"]
        install = ["mariadb-install-db", *shared, "--auth-root-authentication-method=normal"]
        subprocess.run([*install, "--skip-test-db"], check=True, stdout=subprocess.DEVNULL)
        options = [f"--socket={folder}/socket", f"--log-error={folder}/log"]
        options += ["--bind-address=127.0.0.1", f"--port={server.port}"]
        with subprocess.Popen([program(), *shared, *options], stderr=subprocess.DEVNULL) as process:
            try:
                while not Path(folder, "socket").exists():
                    assert process.poll() is None, Path(folder, "log").read_text()
                    time.sleep(0.05)
                server.sql(f"grant all on *.* to me@'127.0.0.1' identified by '{PASSWORD}'")
                yield server
            finally:
                process.kill()
