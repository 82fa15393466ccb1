"""Inference looks at a few values of an Arrow column, and must decide as it would from all."""

import pickle
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pytest

from pystep_worker.frames.columns import as_list
from pystep_worker.outputs import Drafted, infer
from pystep_worker.records import Table
from pystep_worker.values import plain, same

pa = pytest.importorskip("pyarrow")

COLUMNS = [
    pa.array([None, True]),
    pa.array([None, None], pa.int64()),
    pa.array([None, None], pa.string()),
    pa.array([], pa.float64()),
    pa.array([3, None, -(2**63), 7]),
    pa.array([1, 2**63, 5], pa.uint64()),
    pa.array([None, float("nan")]),
    pa.array([None, "a", "b"], pa.large_string()),
    pa.array([None, b"a"]),
    pa.array([Decimal("0.10"), Decimal("-12345.00"), Decimal(7)], pa.decimal128(20, 2)),
    pa.array([date.min, None, date.max]),
    pa.array([time(1), time.max]),
    pa.array([timedelta(1), None]),
    pa.array([datetime(2024, 1, 31)], pa.timestamp("ns", "UTC")),
    pa.array([0, 1001, 2000], pa.timestamp("ns")),
    pa.array([0, 1001, 2000], pa.time64("ns")),
    pa.array([0, 1001, 2000], pa.duration("ns")),
    pa.array([0, 2**62, 1], pa.timestamp("us")),
    pa.array(["a", None]).dictionary_encode(),
    pa.chunked_array([[None], [1.5]], pa.float64()),
]


def drafted(column):
    table = Table(range(len(column)), {"a": column})
    evidence, values = Drafted([], []).encode(table, None, {})
    return evidence, as_list(pickle.loads(values).columns["a"])


@pytest.mark.parametrize("column", COLUMNS, ids=lambda column: str(column.type))
@pytest.mark.parametrize("others", [[], [Decimal("0.125")], ["text"]])
def test_an_array_is_inferred_as_its_values_are(column, others):
    (quick, kept), (thorough, values) = drafted(column), drafted(as_list(column))
    assert infer([quick, drafted(others)[0]]) == infer([thorough, drafted(others)[0]])
    assert same(plain(kept), plain(values))
