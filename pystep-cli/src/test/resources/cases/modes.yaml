cell appends, or replaces in place:
  csv: "a,b\n1,2\n,3\n"
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {mode: cell, script: "def process(row): return (row['a'] or 0) + row['b']"}
      - {mode: cell, column: a, script: "def process(row): return f\"#{row['a']}\""}
  out: "a,b,ret\n#1,2,3\n#None,3,3\n"

a return annotation declares the type:
  step: {mode: cell, script: "from typing import Optional\ndef process(row) -> Optional[float]: return 2"}
  out: "a,ret\n1,2.0\n"

row replaces the row:
  csv: "a,b\n2,x\n"
  step: {script: "def process(row):\n  row['c'] = row.pop('b') * row['a']\n  return row"}
  out: "a,c\n2,xx\n"

a row is a real dict in field order:
  csv: "b,a\n1,2\n"
  step: {mode: cell, script: "def process(row): return f'{type(row) is dict} {list(row)[0]} {eval(\"len(row)\")}'"}
  out: "b,a,ret\n1,2,True b 2\n"

a key that is set on some rows only is null on the others:
  csv: "a,b\n1,x\n2,y\n"
  step: {script: "def process(row):\n  if row['a'] == 2:\n    row['c'] = 5\n  return row"}
  out: "a,b,c\n1,x,\n2,y,5\n"

a list that is changed in place is changed:
  jsonl: "{\"n\": [1], \"m\": [1]}\n"
  step: {script: "def process(row):\n  row['n'].append(row['m'][0] + 1)\n  return row"}
  args: [--format, jsonl]
  out: "{\"n\":[1,2],\"m\":[1]}\n"

rows takes none, one or many:
  csv: "n\n0\n1\n2\n"
  step: {mode: rows, script: "def process(row): return [None, row, (row, row)][row['n']]"}
  out: "n\n1\n2\n2\n"

a generator's rows are copied deeply as they are yielded:
  step:
    mode: rows
    script: |
      def process(row):
          row["seen"] = []
          for n in range(2):
              row["seen"].append(n)
              yield row
  out: "a,seen\n1,[0]\n1,\"[0,1]\"\n"

a result that a later row changes is kept as it was returned:
  csv: "a\n1\n2\n3\n4\n5\n6\n7\n8\n9\n"
  step: {mode: cell, drop: a, script: "last = [0]\ndef process(row):\n  last[0] = row['a']\n  return last"}
  out: "ret\n[1]\n[2]\n[3]\n[4]\n[5]\n[6]\n[7]\n[8]\n[9]\n"

adds takes the whole row or only its own fields:
  csv: "a,s\n1,x\n2,y\n"
  step: {adds: {b: int, c: int}, script: "def process(row): return {'b': 5} if row['a'] == 1 else {**row, 's': 'z', 'c': 6}"}
  out: "a,s,b,c\n1,x,5,\n2,z,,6\n"

adds retypes a field that the script never looks at:
  step: {adds: {a: double}, script: "def process(row): return row"}
  out: "a\n1.0\n"

a deleted field does not come back:
  csv: "secret\nx\n"
  step: {adds: {n: int}, script: "def process(row):\n  row['n'] = len(row.pop('secret'))\n  return row"}
  exit: 1
  says: [row 1, "drop: [secret]"]

returns gives exactly its fields, in its order:
  csv: "a,b,c\n1,2,3\n"
  step: {returns: {d: int, b: int, a: int}, drop: c, script: "def process(row):\n  row['d'] = row['a'] + 3\n  return row"}
  out: "d,b,a\n4,2,1\n"

returns names a field that it lacks, though that never crossed over:
  csv: "a,b\n1,2\n"
  step: {returns: {a: int}, script: "def process(row): return row"}
  exit: 1
  says: [row 1, "undeclared field 'b'"]

a misspelt key is named:
  step: {returns: {total: int}, script: "def process(row): return {'totl': 1}"}
  exit: 1
  says: ["'totl' (did you mean 'total'?)"]

unlabelled results match by position, and dataclasses by name:
  csv: "a\n1\n2\n"
  step:
    returns: {x: int, y: string}
    script: |
      import dataclasses
      Point = dataclasses.make_dataclass("Point", ["y", "x"])
      def process(row): return (1, "p") if row["a"] == 1 else Point("q", 2)
  out: "x,y\n1,p\n2,q\n"

a forgotten return is an error:
  step: {script: "def process(row):\n  row['b'] = 1"}
  exit: 1
  says: [row 1, "`return row` missing"]

a generator that returns rows is an error:
  step: {mode: rows, script: "def process(row):\n  if row['a']: return [row]\n  yield row"}
  exit: 1
  says: [row 1, would be lost]

text is not an iterable of rows:
  step: {mode: rows, script: "def process(row): return 'ab'"}
  exit: 1
  says: [row 1, "'ab'"]

StopIteration is a row error:
  step: {mode: cell, script: "def process(row): return next(iter([]))"}
  exit: 1
  says: [row 1, StopIteration]

SystemExit is a row error:
  step: {mode: cell, script: "def process(row): raise SystemExit(0)"}
  exit: 1
  says: [row 1, SystemExit]

an exception names step, row, line and cause, and leaves the old output:
  csv: "x\n1\n0\n0\n"
  files: {out.csv: "old\n"}
  step: {name: share, mode: cell, output: out.csv, script: "def part(n):\n  return 10 // n\ndef process(row): return part(row['x'])"}
  exit: 1
  says: ["Step 'share', row 2, script line 2: ZeroDivisionError", "return 10 // n"]

a field's misspelt name gets a suggestion:
  csv: "price\n1\n"
  step: {mode: cell, script: "def process(row): return row['Price']"}
  exit: 1
  says: ["KeyError: 'Price' (did you mean 'price'?)"]

a failure at the top level names its line:
  step: {script: "import nowhere_to_be_found\ndef process(row): return row"}
  exit: 1
  says: [script line 1, nowhere_to_be_found, install it]

a script file imports from its own folder:
  files: {s.py: "import helper\ndef process(row): return helper.K", helper.py: K = 7}
  step: {mode: cell, script_file: s.py}
  out: "a,ret\n1,7\n"

a file that the script leaves open is flushed:
  step: {script: "log = open('log', 'w')\ndef process(row):\n  log.write('x')\n  return row"}
  wrote: {log: x}
  says: ["one worker, since line 1 opens a file"]

no row calls no function, and the known fields come out:
  csv: "a\n"
  step: {mode: cell, script: "def init(): 1 / 0\ndef process(row): return 1 / 0"}
  out: "a,ret\n"

a change in a finally block counts:
  step: {script: "def process(row):\n  try:\n    return row\n  finally:\n    row['a'] = 99\n  return row"}
  out: "a\n99\n"

a list of rows is not one row:
  csv: "a,b\n1,2\n"
  step: {script: "def process(row): return [row, row]"}
  exit: 1
  says: ["`mode: rows`"]

an imported init is called:
  files: {s.py: "from helper import *\ndef process(row): return len(calls)", helper.py: "calls = []\ndef init(): calls.append(1)"}
  step: {mode: cell, script_file: s.py}
  out: "a,ret\n1,1\n"

a misspelt drop lets nothing through:
  csv: "id,secret\n1,x\n"
  step: {drop: secert, script: "def process(row): return row"}
  exit: 2
  says: ["Did you mean 'secret'"]

a conditional result keeps the fields that the script does not name:
  csv: &unnamed "a,s,x\n1,p q,1.10\n2,r,2.50\n"
  step: {mode: rows, script: "def process(row): return [] if row['a'] == 1 else [row]"}
  out: "a,s,x\n2,r,2.50\n"

a list of copies keeps the fields that the script does not name:
  csv: *unnamed
  step: {mode: rows, script: "def process(row): return [{**row, 'w': w} for w in row['s'].split()] if row['a'] == 1 else [row, row]"}
  out: "a,s,x,w\n1,p q,1.10,p\n1,p q,1.10,q\n2,r,2.50,\n2,r,2.50,\n"

a result that is the row on one branch only has that branch's fields:
  csv: *unnamed
  step: {script: "def process(row): return row if row['a'] == 1 else {'a': 7}"}
  out: "a,s,x\n1,p q,1.10\n7,,\n"
