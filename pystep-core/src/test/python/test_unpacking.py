"""The rewritten `process` against the original, which CPython runs on a real dict."""

import random

import pytest

from pystep_worker.analysis.unpacking import unpack
from pystep_worker.script import Script

FIELDS = ["a", "b", "c"]


def compiled(source, mode):
    return Script({"source": source, "path": None, "mode": mode})


def expression(dice):
    key = dice.choice("aaabbbcx")
    return dice.choice(
        [
            f"row['{key}']",
            f"row['{key}'] + 1",
            f"6 // row['{key}']",
            f"row.get('{key}')",
            f"row.get('{key}', 7)",
            f"sum(row['{key}'] for _ in 'ab')",
            f"(lambda: row['{key}'])()",
            "3",
        ]
    )


def result(dice):
    displays = [f"{{**row, 'a': {expression(dice)}, 'y': 1}}", f"{{'y': {expression(dice)}}}"]
    conditional = f"row if {expression(dice)} else None"
    return "return " + dice.choice(["row"] * 6 + displays + ["None", conditional])


def block(dice, depth):
    lines = []
    for _ in range(dice.randint(1, 3)):
        key = dice.choice("abxy")
        kind = dice.randrange(9 if depth < 2 else 5)
        if kind < 4:
            lines.append(f"row['{key}'] {'=' if kind else '+='} {expression(dice)}")
        elif kind == 4:
            lines.append(result(dice) if depth else "pass")
        else:
            heads = [
                [f"if {expression(dice)}:"],
                [f"if {expression(dice)}:", "else:"],
                ["for _ in range(row['b']):"],
                ["try:", "except ZeroDivisionError:", "finally:"],
            ]
            for head in heads[kind - 5]:
                lines += [head, *(f"    {line}" for line in block(dice, depth + 1))]
    return lines


def outcome(call):
    try:
        row = call()
    except Exception as error:
        trace = error.__traceback__
        while trace.tb_next:
            trace = trace.tb_next
        return type(error), trace.tb_lineno
    return row and list(row.items())


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_random_scripts_behave_the_same():
    dice = random.Random(1)
    rewritten = 0
    for _ in range(3000):
        source = "\n    ".join(["def process(row):", *block(dice, 0), result(dice)])
        script = compiled(source, "row")
        original, use = script.load(), script.row_use
        used = [name for name in FIELDS if use and name in use.keys]
        unpacking = use and unpack(use, used, (), one_row=True)
        if not unpacking:
            continue
        rewritten += 1
        function = script.define(unpacking.function)

        def fast(row, function=function, keys=unpacking.keys, used=used, use=use):
            values = function(*map(row.get, used))
            if keys is None:
                return values
            return {**(row if use.passes_row else {}), **dict(zip(keys, values))}

        for _ in range(6):
            row = {name: dice.randrange(3) for name in FIELDS}
            assert outcome(lambda row=row: fast(row)) == outcome(
                lambda row=row, original=original: original(dict(row))
            ), source
    assert rewritten > 300


@pytest.mark.parametrize(
    "body, keys",
    [
        ("return row['a'] + row.get('b', row['c'])", {"a", "b", "c"}),
        ("return 'a' in row", {"a"}),
        ("return 1", set()),
        ("return row", None),
        ("return len(row)", None),
        ("return row['a' + 'b']", None),
        ("return locals()", None),
        ("row = {}; return row['a']", None),
        ("return [row['a'] for row in []]", None),
        ("del row['a']", None),
    ],
)
def test_the_keys_that_a_cell_script_can_reach(body, keys):
    use = compiled(f"def process(row): {body}", "cell").row_use
    assert (use and use.keys) == keys


@pytest.mark.parametrize("later", ["process = len", "from math import *", "def process(r): pass"])
def test_a_process_that_may_be_replaced_can_reach_any_key(later):
    assert compiled(f"def process(row): return 1\n{later}", "cell").row_use is None
