"""The step that `pystep doctor` runs: it has the interpreter describe itself."""

import platform
import sys
import zoneinfo
from importlib import metadata

COMMON = ("numpy", "pandas", "polars", "pyarrow")


def process(row: object) -> str:
    installed = {str(d.metadata["Name"]).lower(): d.version for d in metadata.distributions()}
    found = ", ".join(f"{name} {installed[name]}" for name in COMMON if name in installed)
    absent = ", ".join(name for name in COMMON if name not in installed)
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
        "Missing": f"{absent} (needed only by scripts that import them)" if absent else "nothing",
        "Time zones": zones,
    }
    return "\n".join(f"{label:<12} {text}" for label, text in lines.items())
