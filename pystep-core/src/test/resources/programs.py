"""`programs.py SEED COUNT`: random programs in the compiler's subset, and what CPython makes of them.

The first line of JSON has the characters' tables. Each further one has a script of several programs, its
translation, rows of awkward values, and each row's results: null if it raises.
"""

import collections
import json
import math
import random
import resource
import signal
import sys
import warnings
from datetime import date, datetime

from pystep_worker.compiler import characters, translation
from pystep_worker.script import Script

PROGRAMS, ROWS = 8, 48
INTS = [
    0,
    1,
    -1,
    2,
    3,
    -7,
    10,
    100,
    255,
    12345678,
    2**31,
    2**53,
    2**53 + 1,
    2**62,
    2**63 - 1,
    -(2**63),
]
FLOATS = [
    0.0,
    -0.0,
    0.5,
    1.0,
    2.5,
    -7.5,
    0.1,
    2.675,
    1e-5,
    1e-4,
    1e15,
    1e16,
    1e22,
    2e23,
    2.0**53,
    2.0**63,
]
FLOATS += [0.285, 1234567.891, 1e308, 5e-324, 2.0**-44, math.inf, -math.inf, math.nan]
TEXTS = [
    "",
    " ",
    "a",
    "aa",
    "aaa",
    " a b ",
    "a,b,,c",
    "o'neil x2y",
    "Zoë ÉMILE",
    "12",
    "-12",
    "+3",
    " 4 ",
    "1.5",
]
TEXTS += [
    "1e3",
    "1_0",
    "-0",
    "-0.0",
    "ß",
    "İ",
    "ǆǅ",
    "ﬁx",
    "ΟΔΟΣ σ",
    "😀é",
    "\uffff",
    "\x1c1\xa0",
    "٣²",
    "ªᾈ",
    "\0",
    "%d",
]
DATES = [date(2024, 2, 29), date(1, 1, 1), date(9999, 12, 31), date(1969, 12, 31)]
STAMPS = [datetime(2024, 1, 31, 23, 59, 59, 1), datetime(1900, 1, 1), datetime(999, 6, 5, 4, 3)]
FIELDS = {
    "p": "integer",
    "i": "integer",
    "j": "integer",
    "f": "double",
    "g": "double",
    "s": "string",
}
FIELDS |= {"t": "string", "b": "boolean", "d": "date", "m": "timestamp"}
HEAD = """import math
RATES = {"a": 1.5, "12": 2, 1: 3, None: 4, 2.5: None}
NAMES = ("a", "Zoë", "")
def bounded(x, low=0, high=10):
    if x < low: return low
    return high if x > high else x
def field(r): return r["i"]
"""
# In each form, a letter after $ stands for an expression: Int, Float, Number, Str, Bool, List, Date, Any.
FORMS = {
    "I": """row['i'];i;j;$I + $I;$I - $I;$I * $I;$I // $I;$I % $I;-$I;+$B;abs($I);$I ** $K;$I & $I;$I | $B
        $I ^ $I;$I << $K;$I >> $I;int($N);int($S);round($N);round($I, $K);len($S);len($L);math.floor($N)
        math.ceil($F);math.trunc($F);math.gcd($I, $I);$S.find($S);$S.rfind($S);$S.index($S);$S.count($S)
        ord($S[:1]);$D.year;$D.month;$D.day;$D.weekday();$D.isoweekday();row['d'].toordinal();field(row)
        row['m'].hour;row['m'].minute;row['m'].second;row['m'].microsecond;sum(len(w) for w in $L);$B + $B""",
    "F": """row['f'];f;g;$F + $N;$N - $F;$F * $N;$N / $N;$F // $N;$N // $F;$F % $N;$N % $F;-$F;abs($F);float($N)
        float($S);round($F, $K);round($F, -$K);math.sqrt($N);math.fabs($N);math.fmod($N, $N);math.pi
        math.copysign($N, $N);$F / 3;$I / 100;$F * 1.1""",
    "N": "$I;$F;$I;$F;$B;min($N, $N);max($N, $N, $N);$N or $N;$N and $N;$N if $A else $N;bounded($N);RATES[$A]"
    ";RATES.get($A, $N);bounded($N, high=$N);row.get('i', 5);row.get('none', $N);n",
    "S": """row['s'];s;t;$S + $S;$S * $K;str($A);$S[$I];$S[$K];$S[-$K];$S[$I:];$S[:$I];$S[$K:-$K];$S[::-1];$L[$K]
        $L[-1];$S.strip();$S.lstrip();$S.rstrip();$S.strip($S);$S.lstrip($S);$S.rstrip($S);$S.upper();$S.lower()
        $S.title();$S.capitalize();$S.replace($S, $S);$S.replace($S, $S, $I);$S.join($L);$S.zfill($K);$S or $S
        $S.ljust($K);$S.rjust($K, $S);$S.removeprefix($S);$S.removesuffix($S);chr($I);NAMES[$I];$D.isoformat()
        $D.strftime('%Y/%m/%d %H:%M:%S.%f %y %j');format($N, '$P');format($N, '$P');format($S, '$P')
        f'{i}|{f!s:>8}|{s}';f'{n:$P}';format($D, '%d.%m.%Y');'-'.join(w.title() for w in $L if w)""",
    "B": """row['b'];$N < $N;$N <= $N;$N > $N >= $N;$A == $A;$N == $N;$N != $N;$S < $S;$S == $S;$S in $S;$S not in $L
        not $A;bool($A);$A is None;$A is not True;$A in RATES;$A in NAMES;$A in (1, 2.5, 'a');$N in ($N, $A)
        $S.startswith($S);$S.endswith(('a', 'é'));$S.isdigit();$S.isalpha();$S.isalnum();$S.isspace();$S.isupper()
        $S.islower();$S.isdecimal();$S.isnumeric();$S.isascii();math.isnan($N);math.isinf($N);math.isfinite($N)
        $F.is_integer();isinstance($A, int);isinstance($A, (str, float));$B & $B;$B ^ $B;'s' in row;$L == $L
        any(w == $S for w in $L);all(c.isalpha() for c in $S);row['d'] < row['m'].date();bool($L)""",
    "L": "s.split();$S.split();$S.split($S);$S.split(',');$S.split($S, $I);$S.rsplit($S, $K);$L[$K:];$L[::-1]"
    ";[$S, t];[c * 2 for c in $S]",
    "D": "row['d'];row['m'];row['m'].date()",
    "A": "$N;$N;$S;$S;$B;$D;None;$A or $A;$A and $A;$A if $B else $A;a",
}
FORMS = {
    sort: [each.strip() for each in text.replace("\n", ";").split(";")]
    for sort, text in FORMS.items()
}
LEAVES = {
    "I": "ij",
    "F": "fg",
    "N": "ifn",
    "S": "st",
    "A": "ifsan",
    "B": ["row['b']"],
    "L": ["t.split()"],
}
LEAVES["D"] = FORMS["D"]
STATEMENTS = """i = $I;f = $F;s = $S;n = $N;a = $A;n += $N;s += $S;i, j = j, $I;s, t = $L;yield {'v': $A};row['s'] = $S
    if $B: return;assert $B;if $A: raise ValueError(f'{i!r}');late = $A;if $B: a = late;pass"""
STATEMENTS = [each.strip() for each in STATEMENTS.replace("\n", ";").split(";")]
BLOCKS = ["if $B:", "if $A:", "for j in range($K):", "for i in range($K, -$K, -2):", "for t in $L:"]
BLOCKS += ["for j, t in enumerate($S[:5]):", "for t in NAMES:", "try:"]


def filled(form, dice, depth):
    first, *rest = form.split("$")
    return first + "".join(expression(each[0], dice, depth) + each[1:] for each in rest)


def expression(sort, dice, depth):
    if sort == "K":
        return str(dice.randrange(6))
    if sort == "P":
        parts = (
            ["", "", "", "<", "*^", ">", "0"],
            ["", "", "9"],
            ["", "", ","],
            ["", ".0", ".2"],
            ["", *"fffd%xs"],
        )
        spec = "".join(map(dice.choice, parts))
        return dice.choice(["", "+"]) + spec.replace(",", "") if spec[:1] in "0" else spec
    constants = {"I": INTS, "F": FLOATS[:-3], "S": [each for each in TEXTS if each < "😀"]}.get(
        sort
    )
    if constants and dice.random() < 0.2:
        return f"({dice.choice(constants)!a})"
    if depth <= 0:
        return dice.choice(LEAVES[sort])
    return f"({filled(dice.choice(FORMS[sort]), dice, depth - (sort not in 'NA' or dice.random() < 0.3))})"


def statements(dice, depth, in_loop):
    for _ in range(dice.randrange(1, 3)):
        head = dice.choice(BLOCKS)
        if in_loop and dice.random() < 0.2:
            yield filled(f"if $B: {dice.choice(['break', 'continue'])}", dice, 1)
        elif depth and dice.random() < 0.4:
            yield filled(head, dice, 1)
            yield from (
                f"  {each}" for each in statements(dice, depth - 1, in_loop or "for" in head)
            )
            if "for" not in head:
                yield "except Exception:" if head == "try:" else "else:"
                yield from (f"  {each}" for each in statements(dice, 0, in_loop))
        else:
            yield filled(dice.choice(STATEMENTS), dice, 1)


def script(dice):
    lines = [
        "def process(row):",
        "  i, j, f, g, s, t = (row['i'], row['j'], row['f'], row['g'], row['s'], row['t'])",
    ]
    lines += ["  n = a = 1", "  if row['p'] < 0: late = 0"]
    for number in range(PROGRAMS):
        body = [*statements(dice, 2, False)] if dice.random() < 0.4 else []
        body.append(
            filled("yield {'v': $" + dice.choice("IFNSSBA") + "}", dice, dice.randrange(1, 4))
        )
        lines += [f"  if row['p'] == {number}:", *(f"    {each}" for each in body)]
    return HEAD + "\n".join(lines)


def row(dice, program):
    def text():
        return "".join(
            chr(dice.choice([32, 97, dice.randrange(0x600), dice.randrange(0xD800)])) for _ in "abc"
        )

    def number():
        return dice.choice(
            [round(dice.uniform(-99, 99), 3), dice.random() * 10.0 ** dice.randrange(-20, 20)]
        )

    makers = {
        "integer": lambda: dice.choice([dice.choice(INTS), dice.randrange(-5, 6)]),
        "double": lambda: dice.choice([dice.choice(FLOATS), number()]),
        "string": lambda: dice.choice([dice.choice(TEXTS), dice.choice(TEXTS), text()]),
        "boolean": lambda: dice.random() < 0.5,
        "date": lambda: dice.choice(DATES),
        "timestamp": lambda: dice.choice(STAMPS),
    }
    values = {
        name: makers[type_]() if dice.random() > 0.03 else None for name, type_ in FIELDS.items()
    }
    return {**values, "p": program}


def told(value):
    """As the compiler's constants are. Java cannot tell one NaN from another."""
    sorts = {type(None): "NONE", bool: "BOOL", int: "INT", float: "FLOAT", str: "STR", date: "DATE"}
    is_large = type(value) is str and len(value) > 1 << 22
    if is_large or (type(value) is int and not -(2**63) <= value < 2**63):
        return ["LIST", None]
    form = (
        value.hex()
        if type(value) is float
        else value.isoformat()
        if isinstance(value, date)
        else value
    )
    return [sorts.get(type(value), "TIMESTAMP"), form]


def results(process, values):
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.5)
    try:
        return [told(each["v"]) for each in process(dict(values))]
    except BaseException:
        return None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def main(first, count):
    warnings.simplefilter("ignore")
    # Now and then a loop makes a value grow without bound, where the compiled row falls back.
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    print(json.dumps({"characters": characters.tables(), "fields": FIELDS}))
    characters.tables = dict
    for seed in range(first, first + count):
        dice = random.Random(seed)
        step = collections.defaultdict(list, source=script(dice), mode="rows", path=None)
        step["input"] = [{"name": name, "type": type_} for name, type_ in FIELDS.items()]
        loaded = Script(step)
        process = loaded.load()
        rows = [row(dice, at % PROGRAMS) for at in range(PROGRAMS * ROWS)]
        case = {"seed": seed, "source": step["source"], "programs": PROGRAMS}
        case["translation"] = translation.translate(loaded, step, None)
        case["columns"] = {name: [told(each[name]) for each in rows] for name in FIELDS}
        case["results"] = [results(process, each) for each in rows]
        print(json.dumps(case))


main(*map(int, sys.argv[1:]))
