untouched JSON keeps its keys, their order and its numbers:
  jsonl: &odd |
    {"id": 1, "x": 1.10, "o": {"p": 1E2, "q": [1.0, 2]}, "t": "\u00e9\/"}
    {"o": {"q": []}, "x": 250, "id": 2}
    {"id": 3, "x": null}
  step: {mode: cell, script: "def process(row): return row['id'] * 2"}
  args: &lines [--format, jsonl]
  out: |
    {"id":1,"x":1.10,"o":{"p":1E2,"q":[1.0,2]},"t":"\u00e9\/","ret":2}
    {"o":{"q":[]},"x":250,"id":2,"ret":4}
    {"id":3,"x":null,"ret":6}

JSON keeps its text through filters, repeats and chains:
  jsonl: *odd
  pipeline: |
    inputs: {data: in.jsonl}
    steps:
      - {mode: rows, script: "def process(row): return [row] * [0, 0, 2, 1][row['id']]"}
      - {mode: cell, script: "def process(row): return row['x']", output: o.json}
  wrote:
    o.json: |
      [
      	{"o":{"q":[]},"x":250,"id":2,"ret":250.0},
      	{"o":{"q":[]},"x":250,"id":2,"ret":250.0},
      	{"id":3,"x":null,"ret":null}
      ]

only the changed parts of JSON are written anew:
  jsonl: *odd
  step:
    script: |
      def process(row):
          if row["id"] == 1:
              row["o"]["q"].append(3.5)
          if row["id"] == 2:
              row["t"] = "new"
              row["x"] = None
          return row
  args: *lines
  out: |
    {"id":1,"x":1.10,"o":{"p":1E2,"q":[1.0,2,3.5]},"t":"\u00e9\/"}
    {"o":{"q":[]},"x":null,"id":2,"t":"new"}
    {"id":3,"x":null}

a script may drop and reorder the keys of JSON:
  jsonl: *odd
  step: {script: "def process(row): return {'new': 0, 'x': row['x'], 'id': row['id']}"}
  args: *lines
  out: |
    {"new":0,"x":1.10,"id":1}
    {"new":0,"x":250,"id":2}
    {"new":0,"x":null,"id":3}

the end of a JSON line is copied unread:
  jsonl: "{\"a\":1,\"b\":2,\"c\":1.10}\r\n{\"c\":{\"k\":\"}\"},\"b\":3,\"a\":2}\n{\"c\":1E1}\n{}"
  step: {drop: [b], script: "def process(row):\n  row['a'] = (row['a'] or 0) + 1\n  row['d'] = 0\n  return row"}
  args: *lines
  out: |
    {"a":2,"c":1.10,"d":0}
    {"c":{"k":"}"},"a":3,"d":0}
    {"a":1,"c":1E1,"d":0}
    {"a":1,"d":0}

JSON of two inputs keeps the text of each:
  jsonl: "{\"a\": 1.10, \"b\": 1}\n"
  files: {more.json: "[{\"a\": 2.50}, {\"b\": 2, \"a\": 3}]"}
  pipeline: |
    inputs: {one: in.jsonl, two: more.json}
    steps: [{from: [one, two], script: "def process(row): return row", output: o.jsonl}]
  wrote: {o.jsonl: "{\"a\":1.10,\"b\":1}\n{\"a\":2.50}\n{\"b\":2,\"a\":3}\n"}

a declared field of JSON is written as its type:
  jsonl: "{\"n\": \"7\", \"s\": 1.50, \"x\": 1.10, \"j\": [1.10]}\n{\"x\": \"2\"}\n"
  options: {types: {n: integer, s: string, x: double, j: json}}
  args: *lines
  out: "{\"n\":7,\"s\":\"1.50\",\"x\":1.10,\"j\":[1.10]}\n{\"x\":2.0}\n"

a JSON value that its declared type would change: {jsonl: "{\"a\": 1}\n{\"a\": 1.5}\n", options: {types: {a: int}}, exit: 1, says: [on line 2, '"1.5" does not fit integer']}
types names a key that JSON has: {jsonl: "{\"a\": 1}\n", options: {types: {aa: int}}, exit: 2, says: ["'aa'"]}
JSON numbers are typed as cells are:
  jsonl: "{\"i\": -9223372036854775808, \"d\": 1e0002, \"p\": 1e0002, \"f\": NaN}\n{\"d\": 0.30000000000000004, \"p\": 0.12345678901234567891, \"f\": -Infinity}\n"
  sees: |
    {'i': -9223372036854775808, 'd': 100.0, 'p': Decimal('100.00000000000000000000'), 'f': nan}
    {'i': None, 'd': 0.30000000000000004, 'p': Decimal('0.12345678901234567891'), 'f': -inf}
a JSON array that is cut short: {jsonl: "[{\"a\": 1},\n", exit: 1, says: [on line 2, the end of the file]}
a JSON array that is never closed: {jsonl: "[{\"a\": 1}", exit: 1, says: ["expected ',' or ']'"]}
JSON records without keys: {jsonl: "{}\n", exit: 1, says: [no fields]}
