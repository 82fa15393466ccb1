"""Builds the engine with Maven, and puts it into the wheel."""

from __future__ import annotations

import platform
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class EngineHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        if not shutil.which("mvn"):
            sys.exit("Building pystep needs Maven and a JDK, 17 or later.")
        root = Path(self.root)
        subprocess.run(["sh", root / "scripts/workbench"], check=False)
        subprocess.run(["sh", root / "pystep", "--version"], check=True)
        engine = root / "pystep-cli/target/dist/pystep"
        # Of DuckDB's native libraries, which are most of the engine, only this machine's.
        processor = "arm64" if platform.machine() in ("aarch64", "arm64") else "amd64"
        ours = "macos" if sys.platform == "darwin" else f"linux_{processor}"
        for file in engine.rglob("*"):
            if file.is_file() and (ours in file.name or not file.name.startswith("libduckdb")):
                build_data["force_include"][str(file)] = f"pystep/engine/{file.relative_to(engine)}"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(
            ".", "_"
        )
