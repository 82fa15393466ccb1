"""Makes params of an imported script's ${NAME}s, and lists what would not work as it did."""

from __future__ import annotations

import ast
import builtins
import re
import symtable
import warnings
from collections.abc import Iterator
from typing import Any

_REFERENCE = re.compile(r"\$\{([^{}\n]+)}")
# What stands for a reference while the script is parsed: a name that holds its number.
_MARK = re.compile(r"pystep_param_(\d+)_")
_ALWAYS_THERE = {*dir(builtins), "params", "resources", "__file__"}
_CONSUMERS = {*"all any dict join list max min set sorted sum tuple".split()}
_GONE = {"has_key", "iteritems", "iterkeys", "itervalues"}


def process(script: dict[str, Any]) -> dict[str, Any]:
    warnings.simplefilter("ignore")
    code = re.sub(r"\r\n?", "\n", script["code"])
    names = list(dict.fromkeys(_REFERENCE.findall(code))) if script["has_variables"] else []
    marked = (
        _REFERENCE.sub(lambda found: f"pystep_param_{names.index(found[1])}_", code)
        if names
        else code
    )
    review: dict[str, Any] = {"code": code, "params": [], "gaps": [], "notes": []}
    try:
        converter = _Converter(names)
        code = converter.convert(marked)
        tree, table = ast.parse(code), symtable.symtable(code, "script", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line, why = getattr(error, "lineno", None) or 1, getattr(error, "msg", None) or str(error)
        review["gaps"] = [f"line {line} is not Python 3, and may be Python 2: {why}"]
        review["gaps"] += [f"${{{name}}} is still to be made a param" for name in names]
        return review
    gaps = [f"${{{name}}} stands where no param can" for name in converter.left]
    if converter.used and "params" in _bound(tree):
        gaps.append("the script's own `params` hides those that stand for its ${...}: rename it")
    if script["has_variables"]:
        gaps += [f"{each} is still to be made a param" for each in re.findall(r"%%\w+%%", code)]
    gaps += _undefined(tree, table, {*script["given"]}, script["outputs"])
    gaps += _python_2(tree) if script["is_python_2"] else []
    if not script["has_variables"] and "params" in _globals_read(table):
        review["notes"] = ["the script reads `params`: define those that it needs in the pipeline"]
    return {
        **review,
        "code": code,
        "params": list(converter.used),
        "gaps": list(dict.fromkeys(gaps)),
    }


class _Converter(ast.NodeTransformer):
    """A param is text. One that stood bare was code, and so is read as a literal."""

    def __init__(self, names: list[str]) -> None:
        self._names = names
        self._has_bare = False
        self.used: dict[str, None] = {}
        self.left: list[str] = []

    def convert(self, code: str) -> str:
        """Only the marked expressions are written anew, so comments and layout stay."""
        lines = code.encode().split(b"\n")
        tree = ast.parse(code)
        for node in sorted(_marked(tree), key=lambda n: (n.lineno, n.col_offset), reverse=True):
            first, last = node.lineno - 1, (node.end_lineno or 1) - 1
            before, after = lines[first][: node.col_offset], lines[last][node.end_col_offset :]
            made = self.visit(node)
            text = f"({ast.unparse(made)})" if isinstance(made, ast.BinOp) else ast.unparse(made)
            lines[first : last + 1] = [before + text.encode() + after]
        if self._has_bare:
            futures = [n for n in tree.body if getattr(n, "module", "") == "__future__"]
            lines.insert(
                max((n.end_lineno or 0 for n in futures), default=0),
                b"from ast import literal_eval",
            )
        code = b"\n".join(lines).decode()
        self.left = [self._names[int(at)] for at in _MARK.findall(ast.dump(ast.parse(code)))]
        return _MARK.sub(lambda found: f"${{{self._names[int(found[1])]}}}", code)

    def _param(self, number: str) -> ast.expr:
        name = self._names[int(number)]
        self.used[name] = None
        return ast.Subscript(ast.Name("params", ast.Load()), ast.Constant(name), ast.Load())

    def _parts(self, text: str) -> list[ast.expr]:
        pieces = enumerate(_MARK.split(text))
        return [self._param(each) if at % 2 else ast.Constant(each) for at, each in pieces if each]

    def visit_Name(self, node: ast.Name) -> ast.expr:
        found = _MARK.fullmatch(node.id)
        if not (found and isinstance(node.ctx, ast.Load)):
            return node
        self._has_bare = True
        return ast.Call(ast.Name("literal_eval", ast.Load()), [self._param(found[1])], [])

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        joined, *rest = (isinstance(node.value, str) and self._parts(node.value)) or [node]
        for part in rest:
            joined = ast.BinOp(joined, ast.Add(), part)
        return joined

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        parts: list[ast.expr] = []
        for each in node.values:
            parts += (
                self._parts(str(each.value))
                if isinstance(each, ast.Constant)
                else [self.visit(each)]
            )
        kept = (ast.Constant, ast.FormattedValue)
        return ast.JoinedStr(
            [p if isinstance(p, kept) else ast.FormattedValue(p, -1, None) for p in parts]
        )


def _marked(node: ast.AST) -> Iterator[ast.expr]:
    if isinstance(node, (ast.Name, ast.Constant, ast.JoinedStr)):
        yield from [node] if _MARK.search(ast.dump(node)) else []
    else:
        for child in ast.iter_child_nodes(node):
            yield from _marked(child)


def _global_symbols(table: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    yield from (each for each in table.get_symbols() if each.is_global())
    for child in table.get_children():
        yield from _global_symbols(child)


def _bound(tree: ast.Module) -> set[str]:
    nodes: list[Any] = list(ast.walk(tree))
    names = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return names | {n.arg for n in nodes if isinstance(n, ast.arg)}


def _globals_read(table: symtable.SymbolTable) -> set[str]:
    return {each.get_name() for each in _global_symbols(table) if each.is_referenced()}


def _undefined(
    tree: ast.Module, table: symtable.SymbolTable, given: set[str], outputs: list[str]
) -> list[str]:
    """Globals that came from another step, or from the tool."""
    if any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(tree)):
        return []
    given = given | _ALWAYS_THERE
    defined = {s.get_name() for s in _global_symbols(table) if s.is_assigned() or s.is_imported()}
    missing = {
        name
        for name in _globals_read(table) - defined - given
        if name.isidentifier() and not name.startswith("__")
    }
    # As in `frame = frame.dropna()`, with nothing before it.
    seen = set(given)
    for statement in tree.body:
        value = statement.value if isinstance(statement, ast.Assign) else statement
        if not any(
            isinstance(node, (ast.Lambda, ast.comprehension, ast.NamedExpr))
            for node in ast.walk(value)
        ):
            read = {node.id for node in ast.walk(value) if isinstance(node, ast.Name)}
            missing |= (
                read - seen
                if isinstance(statement, (ast.Assign, ast.AugAssign, ast.Expr))
                else set()
            )
        seen |= {*re.findall(r"\w+", ast.unparse(statement))}
    return [
        *(f"`{name}` is used, and nothing here defines it" for name in sorted(missing)),
        *(f"the script never sets `{name}`" for name in outputs if name not in defined | given),
    ]


def _is_float(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        return _is_float(node.left) or _is_float(node.right)
    is_call = isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("float", "Decimal")
    return is_call or (isinstance(node, ast.Constant) and type(node.value) is float)


def _python_2(tree: ast.Module) -> Iterator[str]:
    """What is valid in both, and does not mean the same."""
    nodes: list[Any] = list(ast.walk(tree))
    divides_anew = any(isinstance(node, ast.alias) and node.name == "division" for node in nodes)
    # There, a list and an iterator come to the same.
    looped = {getattr(node, "iter", None) for node in nodes}
    for node in (node for node in nodes if isinstance(node, ast.Call)):
        if getattr(node.func, "id", getattr(node.func, "attr", "")) in _CONSUMERS:
            looped.update(node.args)
    for node in nodes:
        called = getattr(node.func, "id", "") if isinstance(node, ast.Call) else ""
        if called in ("map", "filter", "zip") and node not in looped:
            yield f"line {node.lineno} uses `{called}`: in Python 2, that gives a list"
        elif isinstance(node, (ast.BinOp, ast.AugAssign)) and isinstance(node.op, ast.Div):
            if not (divides_anew or _is_float(node if isinstance(node, ast.BinOp) else node.value)):
                yield f"line {node.lineno} has a division: in Python 2, that of integers is //"
        elif isinstance(node, ast.Attribute) and node.attr in _GONE:
            yield f"line {node.lineno} uses `{node.attr}`, which is Python 2"
        elif called == "round":
            yield f"line {node.lineno} uses `round`: in Python 2, halves go away from zero"
