"""The engine that the package carries, as a private server."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence

import pystep_command
from pystep._errors import PystepError


class PrivateEngine:
    """It ends when its standard input does, and so with this process, however that ends."""

    def __init__(self, arguments: Sequence[str]) -> None:
        launcher = [os.environ["PYSTEP"]] if os.environ.get("PYSTEP") else pystep_command.launcher()
        with tempfile.TemporaryFile() as said:
            try:
                self._process = subprocess.Popen(
                    [*launcher, "serve", "--port=0", "--until-input-ends", *arguments],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=said,
                    bufsize=0,
                    env={**os.environ, "PYSTEP_PYTHON": sys.executable},
                    # Ctrl-C is for the run, and not for the engine.
                    start_new_session=True,
                )
            except OSError as error:
                raise PystepError(f"Cannot start the engine that PYSTEP names: {error}") from None
            assert self._process.stdout
            with self._process.stdout as printed:
                self.url = printed.readline().decode().strip()
            if not self.url:
                self.stop()
                said.seek(0)
                raise PystepError(said.read().decode(errors="replace").strip())

    def let_go(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    def stop(self) -> None:
        self.let_go()
        try:
            self._process.wait(30)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
