"""Where a module comes from. A file of the user's may have the name of a trusted library."""

from __future__ import annotations

import functools
import os
import sys

_STANDARD = os.path.dirname(os.__file__)


def is_library(name: str) -> bool:
    """Whether an import of this dotted name gives the standard library or an installed package."""
    top = name.partition(".")[0]
    if top in sys.modules:
        return _is_library_file(top, getattr(sys.modules[top], "__file__", None))
    import importlib.util

    spec = importlib.util.find_spec(top) if top else None
    return spec is None or not spec.has_location or _is_library_file(top, spec.origin)


@functools.cache
def _is_library_file(top: str, path: str | None) -> bool:
    if path is None:
        return True
    folder = os.path.dirname(path)
    if os.path.basename(path).startswith("__init__."):
        folder = os.path.dirname(folder)
    if folder == _STANDARD:
        return True
    if os.path.basename(folder) in ("lib-dynload", "site-packages", "dist-packages"):
        return True
    # `pip install --target` leaves a record beside each package.
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return any(name.startswith(f"{top}-") and name.endswith(".dist-info") for name in names)
