"""Python objects as plain values, and the types that are inferred from those."""

import collections
import copy
import dataclasses
import enum
import pathlib
import random
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy
import pandas
import pytest

from pystep_worker.errors import Misfit
from pystep_worker.shapes import Shape
from pystep_worker.values import Unreadable, UnreadableValue, plain, same, with_nanoseconds


@dataclasses.dataclass
class Point:
    x: int
    tags: set


class Account:
    def __init__(self):
        self.owner = bytearray(b"a")


class Slotted:
    __slots__ = ("n",)

    def __init__(self):
        self.n = 1


class Colour(str, enum.Enum):
    RED = "red"


NANO = with_nanoseconds(datetime(2024, 1, 1), 7)


@pytest.mark.parametrize(
    "value, expected",
    [
        (numpy.int8(3), 3),
        (numpy.float64(0.5), 0.5),
        (numpy.bool_(True), True),
        (numpy.str_("a"), "a"),
        (numpy.array([[1, 2]]), [[1, 2]]),
        (numpy.datetime64("2024-01-01T00:00:00.000000007"), NANO),
        (numpy.array(["2024-01-01", "NaT"], "datetime64[ns]"), [datetime(2024, 1, 1), None]),
        (pandas.Timestamp("2024-01-01 00:00:00.000000007"), NANO),
        (pandas.Timedelta(-1), with_nanoseconds(timedelta(microseconds=-1), 999)),
        ([pandas.NA, pandas.NaT], [None, None]),
        (Point(1, {3, 2}), {"x": 1, "tags": [2, 3]}),
        (Account(), {"owner": b"a"}),
        (Slotted(), {"n": 1}),
        (Colour.RED, "red"),
        (collections.OrderedDict(a=(1,)), {"a": [1]}),
        (pathlib.PurePosixPath("a/b"), "a/b"),
        (copy.deepcopy(NANO), NANO),
    ],
)
def test_plain(value, expected):
    assert same(plain(value), expected)


def test_nanoseconds_do_not_show_and_do_not_pass_to_derived_values():
    assert repr(NANO) == repr(datetime(2024, 1, 1))
    assert (NANO + timedelta(1)).nanosecond == NANO.replace(microsecond=0).nanosecond == 0


def test_what_is_no_value_is_refused():
    loop = []
    loop.append(loop)
    for value in (loop, iter([]), len, Point, pandas.Series([1]), {(1, 2): 3}):
        with pytest.raises(Misfit):
            plain(value)


@pytest.mark.parametrize(
    "use",
    [str, repr, bool, hash, lambda v: v == 1, lambda v: v.year, lambda v: isinstance(v, date)],
)
def test_an_unreadable_value_cannot_be_looked_at(use):
    with pytest.raises(UnreadableValue, match="too late"):
        use(Unreadable("too late", 0))


@pytest.mark.parametrize(
    "values, name",
    [
        ([None], "string"),
        ([1, None], "integer"),
        ([1, 0.5], "double"),
        ([2**63], "decimal(38,0)"),
        ([Decimal("1.25"), 10**20, Decimal("1E+3")], "decimal(38,2)"),
        ([1, "a", date.min], "string"),
        ([True, 1], "json"),
        ([[1], "a"], "json"),
        ([time(1), None], "time"),
        ([datetime.min, NANO], "timestamp_ns"),
        ([datetime(2024, 1, 1, tzinfo=timezone.utc)], "timestamptz"),
        ([[], [1], [0.5]], "list<double>"),
        ([{"b": 1}, {"a": None, "b": 2}], 'struct<"b": integer, "a": string>'),
        ([{}], "json"),
        ([{1: "a"}, {}], "map<integer, string>"),
        ([{"a": 0.5}, {1: 1}], "map<string, double>"),
    ],
)
def test_inferred_type(values, name):
    assert Shape.of(values).type([]) == name


def test_decimals_that_no_type_holds_are_refused():
    with pytest.raises(Misfit, match="38"):
        Shape.of([Decimal(1) / 3, Decimal(10**20)]).type([])


def random_value(dice, depth=0):
    kind = dice.randrange(3 if depth < 2 else 1)
    if kind == 0:
        return dice.choice([None, 1, 1, 2**70, 0.5, "a", Decimal("0.25")])
    members = [random_value(dice, depth + 1) for _ in range(dice.randrange(3))]
    return members if kind == 1 else {dice.choice(["a", "b", "c", 1]): each for each in members}


def test_batches_do_not_affect_inference():
    dice = random.Random(2)
    for _ in range(2000):
        first = random_value(dice)
        others = [random_value(dice) for _ in range(12)]
        values = [first, *(value for value in others if type(value) is type(first))]
        cut = dice.randint(0, len(values))
        merged = Shape().merge(Shape.of(values[:cut])).merge(Shape.of(values[cut:]))
        assert merged.type([]) == Shape.of(values).type([]), values
