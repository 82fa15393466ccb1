"""The step that `pystep doctor` runs: it has the interpreter describe itself."""

import importlib.util
import platform
import shutil
import sys
import zoneinfo
from importlib import metadata
from pathlib import Path

from pystep_worker import environments

COMMON = tuple(environments.HELPERS)


def process(row: object) -> str:
    installed = {str(d.metadata["Name"]).lower(): d.version for d in metadata.distributions()}
    found = ", ".join(f"{name} {installed[name]}" for name in COMMON if name in installed)
    absent = ", ".join(name for name in COMMON if name not in installed)
    built = sorted(Path(environments.cache()).glob(f"*/{environments.READY}"))
    virtual = sys.prefix != sys.base_prefix
    try:
        zoneinfo.ZoneInfo("Europe/Paris")
        zones = "available"
    except zoneinfo.ZoneInfoNotFoundError:
        zones = "missing, so only UTC and offsets work: install the package tzdata"
    lines = {
        "Version": f"{platform.python_implementation()} {platform.python_version()}",
        "Environment": sys.prefix + (" (virtual)" if virtual else ""),
        "Packages": f"{len(installed)} installed" + (f", among them {found}" if found else ""),
        "Missing": f"{absent} (a step that needs one gets a cached overlay)"
        if absent
        else "nothing",
        "Time zones": zones,
        "Installer": installer(),
        "Cache": f"{environments.cache()}, with {len(built)} environments; safe to delete",
    }
    lines["Cache"] += "".join(f"\n{'':<13}{each.parent.name}  {each.read_text()}" for each in built)
    return "\n".join(f"{label:<12} {text}" for label, text in lines.items())


def installer() -> str:
    if shutil.which("uv"):
        return f"uv ({shutil.which('uv')}), for `packages`, PEP 723 metadata and overlays"
    if importlib.util.find_spec("ensurepip"):
        return "venv and pip, for `packages`, PEP 723 metadata and overlays. uv would be quicker"
    return "none, so `packages` and overlays fail: install uv, or this Python's venv module"
