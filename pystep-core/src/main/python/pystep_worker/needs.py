"""What a step needs of its interpreter: packages, a version, and threads."""

from __future__ import annotations

import ast
import operator
import os
import re
import sys
from typing import Any

from pystep_worker.analysis import library
from pystep_worker.analysis.module import Module
from pystep_worker.errors import invalid

_METADATA = r"(?m)^# /// script[ \t]*\r?\n((?:#(?: .*|\r?)\n)*)# ///[ \t]*\r?$"
_FOR_STRUCTURE = {
    "series": ("pandas", "numpy"),
    "pandas": ("pandas", "numpy", "pyarrow"),
    "chunks": ("pandas", "numpy", "pyarrow"),
    "polars": ("polars", "pyarrow"),
    "arrow": ("pyarrow",),
    "numpy": ("numpy",),
}
_THREADS = """OMP_NUM_THREADS OPENBLAS_NUM_THREADS MKL_NUM_THREADS VECLIB_MAXIMUM_THREADS
    NUMEXPR_NUM_THREADS NUMBA_NUM_THREADS POLARS_MAX_THREADS""".split()


def packages(step: dict[str, Any]) -> list[str]:
    """Those of the step and of its script's PEP 723 metadata, whose Python must be this one."""
    metadata = _metadata(step["source"]) if "# /// script" in step["source"] else {}
    wanted, listed = metadata.get("requires_python", ""), metadata.get("dependencies", [])
    if type(listed) is not list or not all(type(each) is str for each in (wanted, *listed)):
        raise invalid("the script's `dependencies` must be a list of requirements")
    if not all(map(_suits, filter(None, wanted.replace(" ", "").split(",")))):
        raise invalid(
            f"the script requires Python {wanted}, and {sys.executable} is"
            f" {sys.version.split()[0]}: choose another with `python`"
        )
    return [*step["packages"], *listed]


def _metadata(source: str) -> dict[str, Any]:
    """The keys above the first table are also Python, and tomllib came only with 3.11."""
    block = re.search(_METADATA, source)
    if not block:
        return {}
    toml = re.sub(r"(?m)^# ?", "", block[1])
    toml = re.split(r"(?m)^\s*\[+[\w.-]+\]", toml)[0].replace("requires-python", "requires_python")
    try:
        lines: Any = ast.parse(re.sub(r"(?m)^[ \t]+", "", toml)).body
        return {line.targets[0].id: ast.literal_eval(line.value) for line in lines}
    except (SyntaxError, ValueError, AttributeError):
        line = source.count("\n", 0, block.start()) + 1
        raise invalid("the script's PEP 723 metadata is not valid", line) from None


def _suits(clause: str) -> bool:
    found = re.fullmatch(r"([<>]=?|[=!~]=)(\d+(?:\.\d+)*)(\.\*)?", clause)
    if not found:
        raise invalid(f"cannot read {clause!r} in the script's `requires-python`")
    sign, version = found[1], tuple(map(int, found[2].split(".")))
    ours: tuple[int, ...] = sys.version_info[:3]
    if sign == "~=":
        return ours >= version and ours[: len(version) - 1] == version[:-1]
    ours, version = (ours[: len(version)], version) if found[3] else (ours, (*version, 0, 0)[:3])
    names = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}
    return bool(getattr(operator, names[sign])(ours, version))


def _imported(nodes: list[Any]) -> set[str]:
    modules = [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    return {name.partition(".")[0] for name in modules}


def helpers(step: dict[str, Any], trees: list[ast.Module]) -> set[str]:
    """What its structures need, and what the script imports whatever happens."""
    structures = [table["as"] for table in step["tables"]]
    structures += [] if step["mode"] == "table" else [step["as"]]
    names = {name for each in structures for name in _FOR_STRUCTURE.get(each, ())}
    names |= {step["datetimes"]} & {"pytz"}
    names |= {"cloudpickle"} if step["pickled"] else set()
    return names | _imported([node for tree in trees for node in tree.body])


def is_one_call(step: dict[str, Any]) -> bool:
    return step["mode"] == "table" or (step["mode"] == "partition" and not step["partition_by"])


def limit_threads(step: dict[str, Any], module: Module) -> list[str]:
    """Gives numeric libraries one thread if there may be several workers; names what it set.

    They read these as they are imported, which is before the script's objects can be judged.
    """
    may_be_free = all(map(library.has_pure_parts, _imported(module.nodes)))
    if is_one_call(step) or step["workers"] == 1 or not (step["workers"] or may_be_free):
        return []
    # The others follow this one, if it is all that a user has set.
    unset = [] if "OMP_NUM_THREADS" in os.environ else [n for n in _THREADS if n not in os.environ]
    os.environ.update(dict.fromkeys(unset, "1"))
    return unset
