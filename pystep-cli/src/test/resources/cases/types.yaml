what is lossless fits a declared type:
  step:
    returns: {a: double, b: int, c: int, d: "decimal(5,2)", e: "decimal(5,2)", f: string, g: date, h: float32, i: bool}
    script: |
      import datetime, decimal
      def process(row):
          return 3, 3.0, "3.0", 2.675, -0.005, datetime.datetime(2024, 2, 29), "2024-02-29", decimal.Decimal("0.1"), 1
  out: "a,b,c,d,e,f,g,h,i\n3.0,3,3,2.68,-0.01,2024-02-29T00:00:00,2024-02-29,0.1,true\n"

a misfit names row, field and the line that set it:
  csv: "a\n2\n3\n"
  step: {adds: {half: int}, script: "def process(row):\n  row['half'] = row['a'] / 2\n  return row"}
  exit: 1
  says: ["row 2, script line 2", "field 'half': 1.5 does not fit integer"]

a misfit comes before a later exception:
  csv: "a\n1\n1\n1\n1\n1\n1\n1\n1\n2\n0\n"
  step: {mode: cell, type: int, script: "def process(row): return 1 / row['a']"}
  exit: 1
  says: [row 9]

a large float is no integer: {step: {mode: cell, type: int, script: "def process(row): return 2.0 ** 53"}, exit: 1, says: [lost digits]}
an integer overflows: {step: {mode: cell, type: int8, script: "def process(row): return 128"}, exit: 1, says: ["-128 to 127"]}
a long int is no double: {step: {mode: cell, type: double, script: "def process(row): return 2**53 + 1"}, exit: 1, says: [lose digits]}
a float32 overflows: {step: {mode: cell, type: float32, script: "def process(row): return 1e39"}, exit: 1, says: [out of range]}
a decimal overflows by rounding: {step: {mode: cell, type: "decimal(2,1)", script: "def process(row): return 9.95"}, exit: 1, says: [1 digits before]}
text is too long: {step: {mode: cell, type: string(2), script: "def process(row): return 'abc'"}, exit: 1, says: [3 characters]}
a lone surrogate: {step: {mode: cell, script: "def process(row): return chr(0xD800)"}, exit: 1, says: [row 1, surrogate]}
a struct has a surplus key: {step: {mode: cell, type: "list<struct<x: int>>", script: "def process(row): return [{'y': 1}]"}, exit: 1, says: ["no field 'y'"]}
two keys of a map collide: {step: {mode: cell, type: "map<str, int>", script: "def process(row): return {1: 1, '1': 2}"}, exit: 1, says: [become one]}

an aware datetime is no timestamp:
  csv: "t\n2024-07-01T12:00:00Z\n"
  step: {mode: cell, type: timestamp, script: "def process(row): return row['t']"}
  exit: 1
  says: [declare timestamptz]

the script sees instants in its zone, and naive results are read there:
  csv: "t\n2024-10-27T01:30:00Z\n"
  step:
    timezone: Europe/Paris
    adds: {seen: string, back: timestamptz, first: timestamptz}
    script: |
      def process(row):
          naive = row["t"].replace(tzinfo=None)
          return {"seen": row["t"], "back": naive, "first": naive.replace(fold=0)}
  out: "t,seen,back,first\n2024-10-27T01:30:00Z,2024-10-27T02:30:00+01:00,2024-10-27 01:30:00+00,2024-10-27 00:30:00+00\n"

a skipped hour is an error:
  step: {mode: cell, type: timestamptz, timezone: Europe/Paris, script: "def process(row): return '2024-03-31 02:30'"}
  exit: 1
  says: [skipped that time]

nanoseconds survive in another field, but not arithmetic:
  csv: "t\n2024-01-01 00:00:00.123456789\n"
  step: {script: "import datetime\ndef process(row): return {'u': row['t'], 'v': row['t'] + datetime.timedelta(1)}"}
  out: "u,v\n2024-01-01 00:00:00.123456789,2024-01-02 00:00:00.123456\n"

cast changes what the script sees, and not what it leaves alone:
  csv: "zip,x\n501,1.50\n,2\n"
  step: {cast: {"*": string}, script: "def process(row): return {**row, 'padded': row['zip'] and row['zip'].zfill(5)}"}
  args: [--format, jsonl]
  out: "{\"zip\":501,\"x\":1.5,\"padded\":\"00501\"}\n{\"zip\":null,\"x\":2.0,\"padded\":null}\n"

a failed cast is an error where it is read:
  csv: "n\n1\nx\n"
  step: {mode: cell, cast: {n: int}, script: "def process(row): return row['n'] + 1"}
  exit: 1
  says: [row 2, "cannot cast field 'n'"]

a Decimal that meets a float gets its remedy:
  csv: "d\n12345678901234567.89\n"
  step: {mode: cell, script: "def process(row): return row['d'] * 0.5"}
  exit: 1
  says: ["decimals: float"]

inference sees all rows, and names a mix:
  csv: "a\n1\n2\n"
  step:
    batch_size: 1
    script: |
      def process(row):
          if row["a"] == 1:
              return {"a": row["a"], "n": 1, "big": 1, "text": 1.5, "any": 1, "s": {"x": 1}}
          return {"a": 0.5, "n": None, "big": 2**70, "text": "x", "any": [1], "s": {"y": 2}, "late": True}
  args: [--format, jsonl]
  out: |
    {"a":1.0,"n":1,"big":1,"text":"1.5","any":1,"s":{"x":1,"y":null},"late":null}
    {"a":0.5,"n":null,"big":1180591620717411303424,"text":"x","any":[1],"s":{"x":null,"y":2},"late":true}
  says: ["field 'text' mixes double and string", "field 'any' mixes integer and list"]

an inferred type that would change an early value names its row:
  csv: "a\n1\n2\n"
  step: {mode: cell, script: "def process(row): return 2**53 + 1 if row['a'] == 1 else 0.5"}
  exit: 1
  says: [row 1, lose digits]

a decimal field is widened, never rounded, by inference:
  csv: "d\n12345678901234567.89\n"
  step: {script: "def process(row): return {'d': row['d'] / 8}"}
  out: "d\n1543209862654320.98625\n"

a cast value that comes back equal is unchanged, whatever its size:
  csv: "n,zip\n1,007\n2,0999\n"
  step: {cast: {zip: int}, script: "def process(row): return {**row, 'zip': row['zip'] + 0}"}
  out: "n,zip\n1,007\n2,0999\n"

a value whose text is its usual form gives that text:
  step:
    script: |
      import datetime, ipaddress
      class Money:
          def __init__(self, cents): self.cents = cents
          def __str__(self): return f"{self.cents} ct"
      def process(row):
          ip = ipaddress.ip_address("10.0.0.1")
          return {"ip": ip + 1, "nets": [ipaddress.ip_network("::/64")], "zone": datetime.timezone.utc, "money": Money(5)}
  out: "ip,nets,zone,money\n10.0.0.2,\"[\"\"::/64\"\"]\",UTC,\"{\"\"cents\"\":5}\"\n"
