"""Keeps NaN and null apart in pandas, where both are NaN.

A NaN has 51 spare bits, which survive every copy, sort and join. Those that came in as values carry
their field's mark there, so no result's row has to be known.
"""

from __future__ import annotations

from typing import Any

from pystep_worker.frames import MARKS, arrow, library_of, needs

numpy = needs("numpy")


def marked(array: Any, name: str) -> Any:
    """An Arrow array of doubles as NumPy's."""
    values = array.to_numpy()
    is_nan = arrow.compute.is_nan(array)
    if arrow.compute.any(is_nan).as_py():
        values = values.copy()
        mark = MARKS.setdefault(name, 0x7FF8_7079_0000_0000 + len(MARKS))
        values.view(numpy.uint64)[is_nan.fill_null(False).to_numpy()] = numpy.uint64(mark)
    return values


def unmarked(column: Any, name: str) -> Any:
    """A pandas column of doubles as Arrow's, with null for each NaN but those of this field."""
    if library_of(column) != "numpy" or column.dtype != numpy.float64:
        return column
    is_nan = numpy.isnan(column)
    is_null = is_nan & (
        numpy.ascontiguousarray(column).view(numpy.uint64) != numpy.uint64(MARKS[name])
    )
    return arrow.pa.array(numpy.where(is_nan, numpy.nan, column), mask=is_null)
