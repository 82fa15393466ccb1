"""Lets a process that a script starts afresh, as `multiprocessing` does with spawn, import it."""

from __future__ import annotations

import ast
import marshal
import os
import pickle
import re
import sys
from types import CodeType
from typing import Any

_STUB = "from pystep_worker.importable import load\nload(globals())\n"
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def definitions(trees: list[ast.Module], filename: str) -> CodeType:
    """Of a snippet, whose other statements are its work and must not run again."""

    def is_constant(node: ast.stmt) -> bool:
        parts = ast.walk(node.value) if isinstance(node, ast.Assign) else [ast.Name("")]
        return not any(isinstance(each, (ast.Name, ast.Call)) for each in parts)

    body = [n for tree in trees for n in tree.body if isinstance(n, _DEFINITIONS) or is_constant(n)]
    return compile(ast.Module(body, []), filename, "exec", dont_inherit=True)


def starts_processes(source: str) -> bool:
    return bool(re.search(r"multiprocess|ProcessPool|joblib", source))


def publish(folder: str, name: str, code: CodeType, given: dict[str, Any]) -> None:
    with open(os.path.join(folder, f"{name}.py"), "w") as file:
        file.write(_STUB)
    with open(os.path.join(folder, f"{name}.state"), "wb") as state:
        pickle.dump((marshal.dumps(code), given), state)
    if folder not in sys.path:
        sys.path.append(folder)


def load(namespace: dict[str, Any]) -> None:
    with open(namespace["__file__"].removesuffix(".py") + ".state", "rb") as state:
        code, given = pickle.load(state)
    del namespace["load"]
    namespace.update(given)
    exec(marshal.loads(code), namespace)
