"""The check of a script's globals must see every change, and must take no reading for one."""

import textwrap
from pathlib import Path

import pandas
import polars
import pyarrow
import pytest

from pystep_worker.analysis.state import State
from pystep_worker.script import Script

FRAME_SCRIPTS = (Path(__file__).parent / "frame_scripts.txt").read_text().strip().split("\n\n")


def loaded(source, structure="dict"):
    step = {"source": textwrap.dedent(source), "path": None, "mode": "rows", "as": structure}
    script = Script(step)
    script.given["params"] = {"rate": 2}
    process = script.load()
    return script, process, State(script.namespace, script.namespace)


def orders(source):
    frame = pandas.DataFrame(
        {
            "id": [1, 2, 3],
            "name": [" ada1", None, "bo"],
            "country": ["DE", "US", "FR"],
            "price": [5.0, 50.0, 500.0],
            "qty": [1, 2, 3],
            "day": pandas.to_datetime(["2024-01-01", "2024-01-02", "2024-01-02"]),
            "tags": ["a;b", "c", "d"],
            "payload": ['{"a": 1}'] * 3,
        }
    )
    if "pl.DataFrame):" in source:
        return polars.from_pandas(frame)
    return pyarrow.Table.from_pandas(frame) if "pa.Table" in source else frame


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("source", FRAME_SCRIPTS)
def test_an_everyday_frame_script_gets_every_core(source):
    script, process, state = loaded(source, "pandas")
    assert script.why_sequential() is None
    assert len(process(orders(source))) > 0
    assert state.changed() is None


@pytest.mark.parametrize(
    ("held", "change"),
    [
        ("[0]", "held[0] += 1"),
        ("[-1]", "held[0] -= 1"),
        ("{'a': 1}", "held['b'] = held.pop('a')"),
        ("{'a': [[], []]}", "held['a'][1].append(None)"),
        ("[[1], []]", "held[1].append(held[0].pop())"),
        ("[len, abs, len]", "held[2] = abs"),
        ("{1, 2}", "held.discard(2)"),
        ("bytearray(2)", "held[1] = 1"),
        ("collections.deque([1, 2])", "held.rotate()"),
        ("collections.defaultdict(int)", "held['a']"),
        ("collections.namedtuple('P', 'a', defaults=[[]])", "held().a.append(1)"),
        ("types.SimpleNamespace(n=0)", "held.n = 1"),
        ("types.MappingProxyType({'a': []})", "held['a'].append(1)"),
        ("type('C', (), {'n': 0})", "held.n += 1"),
        ("type('C', (), {'all': []})()", "held.all.append(1)"),
        ("lambda seen=[]: seen.append(1)", "held()"),
        ("(lambda seen: lambda: seen.append(1))([])", "held()"),
        ("[].append", "held(1)"),
        ("iter([1, 2])", "next(held)"),
        ("random.Random(1)", "held.random()"),
        ("numpy.zeros((2, 2))", "held.T[1, 0] = 1"),
        ("numpy.array([[], None], object)", "held[0].append(1)"),
        ("numpy.random.default_rng(1)", "held.random()"),
        ("pandas.DataFrame({'a': [1], 'b': ['x']})", "held.loc[0, 'b'] = 'y'"),
        ("pandas.DataFrame({'a': [1]})", "held.columns = ['b']"),
        ("pandas.Series([1, None], dtype='Int64')", "held[1] = 0"),
        ("pandas.Series(['a', 'b'], dtype='category')", "held[1] = 'a'"),
        ("pandas.Series(pandas.to_datetime([0], utc=True))", "held[0] += pandas.Timedelta(1, 'D')"),
        ("polars.DataFrame({'a': [0]})", "held.vstack(held.head(1), in_place=True)"),
        ("polars.Series([0, 0])", "held.scatter(1, 5)"),
        ("0", "globals()['held'] = 1"),
    ],
)
def test_a_change_is_found(held, change):
    imports = "import collections, random, types, numpy, pandas, polars"
    _, process, state = loaded(f"{imports}\nheld = {held}\ndef process(row): {change}")
    assert state.changed() is None
    process({})
    assert state.changed() == "held"


def test_a_private_global_is_watched_too():
    _, process, state = loaded("__held = []\ndef process(row): __held.append(1)")
    process({})
    assert state.changed() == "__held"


@pytest.mark.parametrize(
    ("held", "use"),
    [
        ("[float('nan'), decimal.Decimal('sNaN')]", "len(held)"),
        ("decimal.Context(prec=2)", "held.divide(1, 3)"),
        ("enum.Flag('F', 'A B')", "held.A | held.B"),
        ("type('C', (), {})", "copy.copy(held())"),
        ("dataclasses.make_dataclass('D', ['a'])", "repr(held(1))"),
        ("pathlib.Path('a')", "str(held), hash(held), held.parts"),
        ("ipaddress.ip_network('10.0.0.0/8')", "held.broadcast_address"),
        ("logging.getLogger('x')", "held.info('x')"),
        ("re.compile('a')", "held.match('a')"),
        ("sys.stderr", "held.write('x')"),
        ("zoneinfo.ZoneInfo('Europe/Rome')", "datetime.datetime.now(held)"),
        ("pandas.DataFrame({'a': [1.0]}).assign(b=numpy.nan, c=1)", "held.values, held.take([0])"),
        (
            "pandas.Series(pandas.date_range('2024', periods=3, tz='UTC'))",
            "held.dt.day",
        ),
        ("pandas.Series([1], pandas.MultiIndex.from_tuples([(1, 'a')]))", "held.loc[1]"),
        ("pandas.Series([1], pandas.interval_range(0, 1))", "held.loc[0.5]"),
        ("pandas.Series([1], pandas.period_range('2024', periods=1, freq='M'))", "held['2024-01']"),
        ("pandas.Series([1, None], dtype='Int64').astype('category')", "held.isin([1]), str(held)"),
        ("pandas.concat([pandas.Series(['a'])] * 2)", "held.str.upper(), held.unique()"),
        ("pandas.DataFrame({'a': [1]}).groupby('a')", "held.get_group(1)"),
        ("polars.concat([polars.DataFrame({'a': ['x']})] * 2, rechunk=False)", "held.to_arrow()"),
    ],
)
def test_reading_is_no_change(held, use):
    imports = (
        "import copy, dataclasses, datetime, decimal, enum, ipaddress, logging, pathlib, re, sys,"
        " zoneinfo, numpy, pandas, polars"
    )
    _, process, state = loaded(f"{imports}\nheld = {held}\ndef process(row): return {use}")
    process({})
    assert state.changed() is None
