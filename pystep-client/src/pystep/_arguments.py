"""teradataml's arguments as the keys of a step. Whatever is wrong raises before any row runs."""

from __future__ import annotations

import datetime as dt
import difflib
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Union

import numpy

from pystep._errors import InvalidArgument

Columns = Union[str, Sequence[str], None]

_CLASSES: dict[Any, str] = {
    bool: "boolean",
    int: "integer",
    float: "double",
    str: "string",
    bytes: "binary",
    dt.date: "date",
    dt.time: "time",
    dt.datetime: "timestamp",
    dt.timedelta: "duration",
    dict: "json",
    numpy.bool_: "boolean",
    numpy.int32: "int32",
    numpy.int64: "integer",
    numpy.float32: "float32",
    numpy.float64: "double",
}


@dataclass
class Options:
    exec_mode: str = "IN-DB"
    chunk_size: int = 1000
    num_rows: int = 1000
    returns: Mapping[str, Any] | None = None
    delimiter: str = "\t"
    quotechar: str | None = None
    data_partition_column: Columns = None
    data_hash_column: Columns = None
    data_order_column: Columns = None
    is_local_order: bool = False
    sort_ascending: bool = True
    nulls_first: bool = True
    workers: int | str = "auto"

    def __post_init__(self) -> None:
        _require(
            str(self.exec_mode).lower() in ("in-db", "local"), "`exec_mode` must be IN-DB or local"
        )
        for name in ("chunk_size", "num_rows", *(() if self.workers == "auto" else ["workers"])):
            value = getattr(self, name)
            _require(
                type(value) is int and 0 < value < 10**9, f"`{name}` must be a whole number above 0"
            )
        for name in ("is_local_order", "sort_ascending", "nulls_first"):
            _require(type(getattr(self, name)) is bool, f"`{name}` must be True or False")
        for name, mark in (
            ("delimiter", self.delimiter),
            ("quotechar", '"' if self.quotechar is None else self.quotechar),
        ):
            _require(
                type(mark) is str and len(mark) == 1 and mark not in "\r\n",
                f"`{name}` must be one character, and no line end",
            )
        _require(self.delimiter != self.quotechar, "`delimiter` and `quotechar` must differ")
        _require(
            not (self.data_partition_column and self.data_hash_column),
            "Give `data_partition_column` or `data_hash_column`, not both",
        )

    @property
    def is_local(self) -> bool:
        return self.exec_mode.lower() == "local"

    def step(self, function: Any, by_row: bool, fields: Mapping[str, str]) -> dict[str, Any]:
        _check_function(function)
        keys = _columns(self.data_partition_column or self.data_hash_column, fields)
        direction = "asc" if self.sort_ascending else "desc"
        nulls = "first" if self.nulls_first else "last"
        order = [
            f"{name} {direction} nulls {nulls}" for name in _columns(self.data_order_column, fields)
        ]
        usual = {name: "string" if kind == "Null" else kind for name, kind in fields.items()}
        step = {
            "name": getattr(
                getattr(function, "func", function), "__name__", type(function).__name__
            ),
            "returns": _returns(usual if self.returns is None else self.returns),
            "positional": True,
            "printed": "rows",
            "delimiter": self.delimiter,
            "workers": self.workers,
            **({} if self.quotechar is None else {"quotechar": self.quotechar}),
        }
        if by_row:
            order = [*(f"{name} asc nulls first" for name in keys), *order]
            return {**step, "mode": "rows", "as": "series", "order_by": order}
        chunks = {"as": "chunks", "batch_size": self.chunk_size}
        return {**step, **chunks, "mode": "partition", "partition_by": keys, "order_by": order}


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise InvalidArgument(otherwise)


def _check_function(function: Any) -> None:
    _require(
        callable(function),
        f"The function must be callable, and this is a {type(function).__name__}",
    )
    try:
        inspect.signature(function).bind(None)
    except ValueError:
        return
    except TypeError as error:
        raise InvalidArgument(f"The function must take one argument: {error}") from None


def _columns(given: Any, fields: Mapping[str, str]) -> list[str]:
    names = [] if given is None else list(given) if isinstance(given, (list, tuple)) else [given]
    for name in names:
        close = difflib.get_close_matches(str(name), fields, 1)
        advice = f" (did you mean {close[0]!r}?)" if close else ""
        _require(type(name) is str and name in fields, f"There is no column {name!r}{advice}")
    return names


def _returns(given: Any) -> dict[str, str]:
    is_right = (
        isinstance(given, Mapping) and bool(given) and all(type(each) is str for each in given)
    )
    _require(is_right, "`returns` must be a dict of columns' names and their types")
    return {name: _type_name(name, each) for name, each in given.items()}


def _type_name(column: str, given: Any) -> str:
    if isinstance(given, str):
        return given
    if hasattr(given, "python_type"):
        return _of_sqlalchemy(column, given() if isinstance(given, type) else given)
    remedy = (
        "decimal(18,2)" if given is Decimal else "list<integer>" if given is list else "integer"
    )
    _require(
        isinstance(given, type) and given in _CLASSES,
        f"The type of {column!r} cannot be {given!r}: give its name, such as {remedy!r}",
    )
    return _CLASSES[given]


def _of_sqlalchemy(column: str, given: Any) -> str:
    kinds = {each.__name__ for each in type(given).__mro__}
    if "ARRAY" in kinds:
        return f"list<{_of_sqlalchemy(column, given.item_type)}>"
    if "Float" in kinds:
        return "double"
    if "Numeric" in kinds and given.precision:
        return f"decimal({given.precision},{given.scale or 0})"
    if "String" in kinds and given.length:
        return f"string({given.length})"
    if "DateTime" in kinds and given.timezone:
        return "timestamptz"
    named = {"SmallInteger": "int16", "Uuid": "uuid", "JSON": "json"}
    for kind in kinds & named.keys():
        return named[kind]
    try:
        return _type_name(column, given.python_type)
    except NotImplementedError:
        raise InvalidArgument(
            f"The type of {column!r} cannot be {given!r}: give its name"
        ) from None
