"""Cached virtual environments: for a step's `packages`, and as overlays for missing helpers.

Nothing is ever installed into the interpreter that a user chose.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from importlib.machinery import PathFinder
from importlib.util import find_spec

from pystep_worker.errors import Failure, StepError
from pystep_worker.frames import needs

#: What a step may need for its structures, with the oldest versions that serve.
HELPERS = {
    "cloudpickle": "cloudpickle",
    "numpy": "numpy>=1.24",
    "pandas": "pandas>=2",
    "polars": "polars>=1",
    "pyarrow": "pyarrow>=15",
    "pytz": "pytz",
}
READY = "pystep-ready.txt"


def cache() -> str:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(os.path.abspath(home), "pystep", "environments")


class Environment:
    def __init__(self, requirements: Iterable[str]) -> None:
        import hashlib

        self.requirements = sorted({*map(_anchored, requirements)})
        # A wheel that was built again is another package.
        changed = [os.stat(each).st_mtime_ns for each in self.requirements if os.path.isabs(each)]
        key = repr((os.path.realpath(sys.base_prefix), sys.version, self.requirements, changed))
        self.folder = os.path.join(cache(), hashlib.sha256(key.encode()).hexdigest()[:16])
        self.python = os.path.join(self.folder, "bin", "python")

    def is_ready(self) -> bool:
        return os.path.exists(os.path.join(self.folder, READY)) and os.path.exists(self.python)

    def is_current(self) -> bool:
        return os.path.realpath(sys.prefix) == os.path.realpath(self.folder)

    def build(self) -> None:
        """Unless another process has, or does meanwhile."""
        import fcntl
        import shutil

        try:
            os.makedirs(cache(), exist_ok=True)
            with open(f"{self.folder}.lock", "w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if self.is_ready():
                    return
                # Without its last file it is the rest of a build that failed or was killed.
                shutil.rmtree(self.folder, ignore_errors=True)
                try:
                    self._install(shutil.which("uv"), lock.fileno())
                except StepError:
                    shutil.rmtree(self.folder, ignore_errors=True)
                    raise
                with open(os.path.join(self.folder, READY), "w") as ready:
                    ready.write(f"Python {sys.version.split()[0]}: {', '.join(self._shown())}")
        except OSError as error:
            raise self._failure(f"{error}. XDG_CACHE_HOME moves the cache") from None

    def _install(self, uv: str | None, lock: int) -> None:
        import subprocess

        print(f"Installing {', '.join(self._shown())} into {self.folder}, once.", file=sys.stderr)
        create = [sys.executable, "-m", "venv", self.folder]
        install = [self.python, "-m", "pip", "install", "--quiet", "--no-input"]
        if uv:
            create = [
                uv,
                "venv",
                "--quiet",
                "--no-project",
                "--python",
                sys.executable,
                self.folder,
            ]
            install = [
                uv,
                "pip",
                "install",
                "--quiet",
                "--compile-bytecode",
                "--python",
                self.python,
            ]
        # With these, a package would seem to be installed already, or would go somewhere else.
        hidden = ("PYTHONPATH", "PIP_TARGET", "PIP_PREFIX", "PIP_USER")
        variables = {name: value for name, value in os.environ.items() if name not in hidden}
        for command in (create, [*install, "--", *self.requirements]):
            done = subprocess.run(
                command,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=variables,
                pass_fds=[lock],
                encoding="utf-8",
                errors="replace",
            )
            if done.returncode:
                said = "\n".join(done.stdout.strip().splitlines()[-15:])
                raise self._failure(f"{'uv' if uv else command[2]} said:\n{said}")

    def _shown(self) -> list[str]:
        return list(map(_without_passwords, self.requirements))

    def _failure(self, why: str) -> StepError:
        message = f"cannot install {', '.join(self._shown())} for {sys.executable}: {why}"
        return StepError(Failure("InstallFailed", _without_passwords(message)), invalid=False)


def _without_passwords(text: str) -> str:
    import re

    return re.sub(r"(?<=://)[^/\s]*@", "***@", text)


def _anchored(requirement: str) -> str:
    is_path = "/" in requirement or requirement.endswith((".whl", ".tar.gz"))
    return os.path.abspath(requirement) if is_path and os.path.exists(requirement) else requirement


def supply(packages: Iterable[str], folders: Sequence[str]) -> None:
    """Puts the helpers that are missing last on the path, so that the user's own packages win."""
    wanted = sorted({*packages} & HELPERS.keys())
    missing = [n for n in wanted if not (PathFinder.find_spec(n, [*folders]) or find_spec(n))]
    if not missing:
        return
    overlay = Environment([*map(HELPERS.__getitem__, missing), *_pins(missing)])
    if not overlay.is_ready():
        overlay.build()
    import glob

    sys.path += glob.glob(os.path.join(glob.escape(overlay.folder), "lib", "*", "site-packages"))


def _pins(missing: Sequence[str]) -> list[str]:
    """pandas must be one that suits the user's own NumPy."""
    if "pandas" not in missing or not find_spec("numpy"):
        return []
    return [f"numpy=={needs('numpy').__version__.partition('+')[0]}"]
