"""Which scripts get several workers. A wrong "independent" would change a run's results."""

import sys
import textwrap

import pytest

from pystep_worker.script import Script


def reason(source, **keys):
    script = Script({"source": textwrap.dedent(source), "path": None, "mode": "cell", **keys})
    script.given["params"] = {"rate": 2, "names": ["a"]}
    script.load()
    return script.why_sequential()


def scripts(text):
    return text.strip().split("\n\n")


INDEPENDENT = scripts("""
def process(row): return row["a"] * params["rate"]

import re, hashlib
DIGIT = re.compile(r"\\d")
def process(row): return hashlib.md5(DIGIT.sub("", row["s"]).encode()).hexdigest()

NAMES = {"a": 1}
def process(row):
    row["n"] = NAMES.get(row["s"], 0)
    row["tags"].append(NAMES["a"])
    total = row["a"]
    total += 1
    return row

PLACES = {"a": {"city": "Rome"}}
def process(row):
    place = PLACES[row["s"]]
    row["city"] = place["city"]
    parts = []
    parts.append(place["city"])
    return row

TABLE = {}
for n in range(3):
    TABLE[n] = n * n
def process(row): return [v for k, v in TABLE.items() if k in TABLE]

import json, os
with open(os.devnull) as file:
    WORDS = set(file.read().split())
def process(row): return json.dumps(row["s"] in WORDS)

from math import *
def process(row): return sqrt(row["a"])

from datetime import datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo
START, RATE, ZONE = datetime(2020, 1, 1), Decimal("1.5"), ZoneInfo("UTC")
def process(row): return (datetime.now(ZONE) - START + timedelta(1)).days * RATE

import datetime
NOON = datetime.time(12)
def process(row): return row["t"].time() > NOON

import time
def process(row):
    time.sleep(0)
    print(row)

import numpy as np, pandas as pd
WEIGHTS = np.array([1.0, 2.0])
RATES = pd.DataFrame({"r": [1]})
def process(row): return np.dot(WEIGHTS, [row["a"], 1]) * RATES.loc[0, "r"]

import dataclasses, enum, typing
class Tier(enum.Enum):
    GOLD = 1
class Pair(typing.NamedTuple):
    a: int
    b: int = 0
@dataclasses.dataclass
class Total:
    n: int
    def twice(self): return self.n * 2
def process(row): return Total(Pair(Tier.GOLD.value).a).twice()

import collections
Pair = collections.namedtuple("Pair", "a b")
def process(row): return Pair(*collections.Counter(row["s"]).most_common(2))

RATES, BANDS = {"a": {"t": 1}}, [[1, 2]]
def process(row):
    rate = RATES[row["c"]]
    row["p"] *= rate["t"]
    total = row["a"]
    for _, band in BANDS:
        total += band
    return row["s"].partition("@")

import contextlib, dataclasses, operator
from urllib.parse import urlparse
SIGNS = {"+": operator.add}
@dataclasses.dataclass
class Bag:
    items: list = dataclasses.field(default_factory=list)
class Rate:
    def __init__(self): self.value = 2
RATE = Rate()
def process(row):
    with contextlib.suppress(KeyError):
        return SIGNS["+"](RATE.value, len(urlparse(row["u"]).query)), Bag().__class__.__name__

import logging
logging.basicConfig(level=logging.INFO)
log = logging.getLogger(__name__)
def process(row): log.info(row["s"].partition(":"))

def process(row): return 1
if __name__ == "__main__":
    import subprocess
    subprocess.run(["true"])

def process(row): return hash(str(row["a"])) + hash(f"{row['s']}")

def helper(parts, text): parts.append(text)
def process(row):
    parts = []
    helper(parts, row["s"])
    return sorted(parts, key=lambda part: part[::-1])
""")

STATEFUL = scripts("""
n = 0
def process(row):
    global n
    n += 1

seen = set()
def process(row): seen.add(row["a"])

seen = {}
def process(row): seen[row["a"]] = 1

seen = [0]
def process(row): seen[0] += 1

seen = []
def process(row):
    alias = seen
    alias += [1]

seen = []
def process(row):
    row["seen"] = seen
    row["seen"].append(1)

seen = []
def note(into): into.append(1)
def process(row): note(seen)

seen = []
def process(row): list.append(seen, 1)

seen = []
add = seen.append
def process(row): add(1)

seen = []
def process(row): getattr(seen, "app" + "end")(1)

seen = []
def process(row): seen.__iadd__([1])

groups = {"a": []}
def process(row): groups.get("a").append(1)

groups = {"a": []}
def process(row):
    for each in groups.values():
        each.append(1)

groups = ([],)
def process(row): dict(enumerate(groups))[0].append(1)

groups = {"a": []}
def process(row):
    mine = groups.copy()
    mine["a"].append(1)

groups = {"a": []}
def process(row):
    mine = dict(groups)
    mine["a"] += [1]

def process(row): params["names"].append(1)

def process(row, seen=[]): seen.append(1)

def process(row):
    process.calls = getattr(process, "calls", 0) + 1

def process(row):
    me = process
    me.calls = 1

def make():
    seen = []
    def process(row): seen.append(1)
    return process
process = make()

def make():
    n = 0
    def process(row):
        nonlocal n
        n += 1
    return process
process = make()

class Counter:
    def __init__(self): self.n = 0
    def next(self): self.n += 1
counter = Counter()
def process(row): counter.next()

class Box:
    items = []
    def put_in(self): self.items.append(1)
def process(row): Box().put_in()

class Box:
    n = 0
    def __init__(self): type(self).n += 1
def process(row): Box()

import itertools
ids = itertools.count()
def process(row): return next(ids)

ids = (n for n in range(9))
def process(row):
    for n in ids: return n

import collections
ids = collections.defaultdict(lambda: len(ids))
def process(row): return ids[row["a"]]

import hashlib
digest = hashlib.md5()
def process(row): return digest.hexdigest()

import heapq
top = []
def process(row): heapq.heappush(top, 1)

from heapq import heappush as push
top = []
def process(row): push(top, 1)

import functools, heapq
push = functools.partial(heapq.heappush, [])
def process(row): push(1)

import heapq
push, top = heapq.heappush, []
def process(row): push(top, 1)

import random
random.seed(1)
def process(row): return random.random()

import numpy as np
generator = np.random.default_rng(1)
def process(row): return generator.random()

import numpy
np = numpy
def process(row): return np.random.rand()

import numpy as np
total = np.zeros(1)
def process(row): np.add(total, 1, total)

import numpy as np
total = np.zeros(1)
def process(row): np.sqrt([1.0], out=total)

import numpy as np
total = np.zeros(2)
def process(row):
    view = total[:1]
    view += 1

import numpy as np
total = np.zeros((2, 2))
def process(row):
    view = total[0, :]
    view += 1

import os
log = open(os.devnull, "w")
def process(row): log.write("x")

import os
lines = open(os.devnull)
def process(row): return lines.readline()

def process(row): open("log", "a").write("x")

import pathlib
def process(row): pathlib.Path("log").write_text("x")

import pathlib
def process(row): pathlib.Path("a").rename("b")

import os
def process(row): os.environ["N"] = "1"

import os
def process(row): os.environ.setdefault("N", row["s"])

import os
def process(row):
    environment = os.environ
    environment["N"] = "1"

import decimal
def process(row): decimal.getcontext().prec += 1

import uuid
RUN = uuid.uuid4()
def process(row): return RUN

import datetime
def stamp(): return datetime.datetime.now()
START = stamp()
def process(row): return START

import time
START = time.time()
def process(row): return START

import functools, uuid
@functools.cache
def alias(name): return uuid.uuid4()
def process(row): return alias(row["s"])

import functools
@functools.cache
def seen(): return []
def process(row): seen().append(1)

def process(row): globals()["n"] = 1

def process(row): exec("global n; n = 1")

import sqlite3
def process(row): sqlite3.connect("x")

def process(row):
    import random
    return random.random()

from random import *
def process(row): return random()

import functools, os
@functools.cache
def lines(): return open(os.devnull)
def process(row): return lines().readline()

import enum
class Tally(enum.Enum):
    ONE = 1
    def bump(self): self.n = getattr(self, "n", 0) + 1
def process(row): Tally.ONE.bump()

import numpy as np
last = np.zeros(1)
def process(row): np.multiply(row["a"], 1.0, last)

import pandas as pd
def process(row): pd.DataFrame([row]).to_json("log", mode="a")

from pathlib import Path
def process(row): Path("a").replace("b")

seen = []
def process(row):
    row["s"] = seen
    row["s"] += [1]

from sqlite3 import connect as init
def process(row): return 1

import collections
Tally = collections.namedtuple("Tally", "seen", defaults=[[]])
def process(row): Tally().seen.append(1)

import typing
class Tally(typing.NamedTuple):
    seen: list = []
def process(row): Tally().seen.append(1)

import polars
seen = polars.DataFrame({"a": [0]})
def process(row): seen.vstack(seen, in_place=True)

import polars
seen = polars.Series([0])
def process(row): seen.scatter(0, 1)

def process(row): return hash(row["a"])

def process(row): return list(map(hash, row.values()))

def process(row): return row["a"].__hash__()

def process(row): return id(row["a"])

import pandas
def process(row): pandas.set_option("display.precision", row["a"])

import pandas
def process(row): pandas.options.display.precision = row["a"]

import pyarrow.parquet
def process(row): pyarrow.parquet.write_table(row, "a")

K = 1
def init():
    global K
    K = 2
def process(row): return K
""")


@pytest.mark.parametrize("source", INDEPENDENT)
def test_independent(source):
    assert reason(source) is None


@pytest.mark.parametrize("source", STATEFUL)
def test_stateful(source):
    assert reason(source).startswith("line ")


STATEFUL_WITH_FRAMES = scripts("""
import pandas
seen = pandas.DataFrame({"a": [0]})
def process(frame): seen.loc[len(seen)] = 1

import pandas
seen = pandas.DataFrame({"a": [0]})
def process(frame): seen.drop(0, inplace=True)

import pandas
seen = pandas.DataFrame({"a": [0]})
def process(frame):
    frame = seen
    frame["a"] += 1

import pandas
seen = pandas.DataFrame({"a": [0]})
def bump(frame): frame["a"] += 1
def process(frame): bump(frame), bump(seen)

import pandas
seen = pandas.DataFrame({"a": [0]})
def bump(frame): frame["a"] += 1
def process(frame): seen.pipe(bump)

import pandas
seen = pandas.DataFrame({"a": [0]})
def shared(frame): return seen
def process(frame): frame.pipe(shared)["a"] += 1

import numpy
total = numpy.zeros(1)
def process(frame): numpy.ravel(total)[0] += 1

seen = []
def process(frame, log=seen): log.append(len(frame))

seen = set()
def process(frame): return frame.query("@seen.add(1) or a > 0")

def process(frame): return frame.sample(1)

def process(frame): frame.to_csv("log.csv", mode="a")
""")


@pytest.mark.parametrize("source", STATEFUL_WITH_FRAMES)
def test_stateful_with_frames(source):
    assert reason(source, **{"as": "pandas"}).startswith("line ")


@pytest.mark.parametrize(
    "start", ["import colorsys\ndef process(row):", "def process(row):\n    import colorsys"]
)
def test_a_file_with_the_name_of_a_library_is_not_trusted(start, tmp_path, monkeypatch):
    (tmp_path / "colorsys.py").write_text("def tally(): return 1")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "colorsys", None)
    del sys.modules["colorsys"]
    assert "uses `colorsys.tally`" in reason(f"{start}\n    colorsys.tally()")


def test_the_reason_names_line_and_variable():
    source = "seen = set()\ndef process(row):\n    seen.add(1)"
    assert reason(source) == "line 3 changes `seen`, which rows share"
