"""The columns of results: Python lists, pandas' arrays, or Arrow's."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from itertools import chain, groupby
from typing import Any

from pystep_worker.errors import Misfit, show
from pystep_worker.frames import library_of, needs
from pystep_worker.inputs import InputField
from pystep_worker.values import Unreadable, plain


def is_missing(value: Any) -> bool:
    """Whether a value means null in a pandas result."""
    if issubclass(type(value), float):
        return bool(value != value)
    return library_of(value) in ("pandas", "numpy") and needs("pandas").isna(value) is True


def column_of(value: Any) -> Any:
    """Anything that a script may give as one column, in one of the three forms."""
    library = library_of(value)
    if library == "pandas" and getattr(value, "ndim", 0) == 1:
        array = getattr(value, "array", value)
        return array.to_numpy() if type(array).__name__ in _NUMPY_WRAPPERS else array
    if library == "polars" and hasattr(value, "dtype"):
        return value.to_arrow()
    if library == "pyarrow" and hasattr(value, "null_count"):
        return value
    if library == "numpy" and value.ndim:
        return plain(value)
    if isinstance(value, (list, tuple, range)):
        return list(value)
    raise Misfit(f"process gave {show(value)} in place of a column, with a value for each row")


_NUMPY_WRAPPERS = ("NumpyExtensionArray", "PandasArray")


def kind_of(column: Any) -> str | None:
    """The type of a column that has no values to show it, as far as its dtype tells."""
    name = str(getattr(column, "dtype", None) or getattr(column, "type", "")).lower()
    if name.startswith(("datetime64", "timestamp")):
        return "timestamptz" if "," in name else "timestamp"
    return next((kind for pattern, kind in _KINDS.items() if re.match(pattern, name)), None)


_KINDS = {
    "bool": "boolean",
    r"u?int\d": "integer",
    "float|double": "double",
    "date": "date",
    "timedelta|duration": "duration",
}


def _form(chunk: Any) -> Any:
    return type(chunk), getattr(chunk, "dtype", None), getattr(chunk, "type", None)


def joined(chunks: Sequence[Any]) -> Any:
    """One list, or one Arrow array if all the chunks can be of one Arrow type."""
    if all(type(chunk) is list for chunk in chunks):
        return list(chain.from_iterable(chunks))
    runs = [_joined_alike(list(alike)) for _, alike in groupby(chunks, _form)]
    if len(runs) == 1:
        return runs[0]
    if all(type(run) is not list and run.type == runs[0].type for run in runs):
        return _joined_alike(runs)
    return list(chain.from_iterable(map(as_list, runs)))


def _joined_alike(chunks: list[Any]) -> Any:
    first, library = chunks[0], library_of(chunks[0])
    if type(first) is list:
        return list(chain.from_iterable(chunks))
    if library == "pyarrow":
        arrays = [each for chunk in chunks for each in getattr(chunk, "chunks", [chunk])]
        return sys.modules["pyarrow"].chunked_array(arrays, first.type)
    if hasattr(first, "_pa_array"):
        return _joined_alike([chunk._pa_array for chunk in chunks])
    if len(chunks) > 1:
        join = sys.modules["numpy"].concatenate if library == "numpy" else first._concat_same_type
        first = join(chunks)
    pyarrow = sys.modules.get("pyarrow")
    if pyarrow and first.dtype.kind in list("biufmM"):
        first = first if library == "numpy" else sys.modules["pandas"].Series(first, copy=False)
        return pyarrow.array(first, from_pandas=True)
    return _of_pandas(first)


def _of_pandas(array: Any) -> list[Any]:
    pandas = sys.modules["pandas"]
    if isinstance(array, pandas.Categorical) and isinstance(array.categories, pandas.IntervalIndex):
        # Beside a null, pandas would give the bin (2, 5] as (2.0, 5.0].
        bins = [*array.categories, None]
        return [bins[code] for code in array.codes.tolist()]
    values: list[Any] = pandas.Series(array, dtype=array.dtype, copy=False).tolist()
    for at in pandas.isna(array).nonzero()[0].tolist():
        values[at] = None
    return values


def as_list(column: Any) -> list[Any]:
    if type(column) is list:
        return column
    if library_of(column) != "pyarrow":
        return _of_pandas(column)
    from pystep_worker.frames import arrow

    try:
        return arrow.python_values(column)
    except (OverflowError, ValueError) as error:
        if len(column) > 1:
            return as_list(column[: len(column) // 2]) + as_list(column[len(column) // 2 :])
        return [Unreadable(f"Python cannot hold this value ({error}): declare its type", 0)]


def finished(column: Any, field: InputField | None) -> Any:
    """Undoes what the structure did to the type of an input field that came back."""
    kind = field.seen.described["kind"] if field and type(column) is not list else None
    if field is None or kind not in ("date", "json", "uuid"):
        return column
    from pystep_worker.frames import arrow

    alike = arrow.cast_exactly(column, arrow.arrow_type(field.seen.described, None))
    if alike is None or kind == "date":
        return column if alike is None else alike
    return [value if value is None else field.seen.load(value) for value in as_list(alike)]  # type: ignore[attr-defined]
