each column's type holds for the whole file:
  csv: |
    n,x,zip,phone,ok,word,money,id,day,at,clock
    1,1,007,+4912,TRUE,yes,12345678901234567.89,12345678901234567890123,2024-01-31,2024-01-31T10:00:00,10:00:00
    -2,1.5,10,1,false,NA,1.5,1,2024-02-01,2024-02-01 10:00:00.5,23:59:59
  sees: |
    {'n': 1, 'x': 1.0, 'zip': '007', 'phone': '+4912', 'ok': True, 'word': 'yes', 'money': Decimal('12345678901234567.89'), 'id': Decimal('12345678901234567890123'), 'day': date(2024, 1, 31), 'at': datetime(2024, 1, 31, 10, 0), 'clock': time(10, 0)}
    {'n': -2, 'x': 1.5, 'zip': '10', 'phone': '1', 'ok': False, 'word': 'NA', 'money': Decimal('1.50'), 'id': Decimal('1'), 'day': date(2024, 2, 1), 'at': datetime(2024, 2, 1, 10, 0, 0, 500000), 'clock': time(23, 59, 59)}

null, the empty string, quotes and line ends survive:
  csv: &awkward "n,s\n1,\n2,\"\"\n3,\"a,\"\"b\"\"\r\nc\"\n4, x \n"
  out: *awkward

a German spreadsheet's file:
  csv: "\ufeffBestellungen;;;\r\n;;;\r\nid;x;day;\r\n1;1,5;31.01.2024;\r\n;;;\r\n2;2;01.02.2024;\n"
  out: "id,x,day\n1,1.5,2024-01-31\n2,2,2024-02-01\n"
  says: [skipped 2 lines at the top, skipped 1 blank line]

a title with a comma is set off by a blank row: {csv: "Orders, May\n\na,b,c\n1,2,3\n", out: "a,b,c\n1,2,3\n"}
a title above a malformed line: {csv: "title\n\na,b\n1,2\n3\n5,6\n5,6\n", exit: 1, says: [line 5 has 1 cell where line 3 has 2]}
a title of one cell: {csv: "Orders\nid;name\n1;Ann\n", out: "id,name\n1,Ann\n"}
one column whose values hold a delimiter: {csv: &tags "tags\nred;blue\nx;y\n", out: *tags}
a title above nothing but text: {csv: "Staff\nname,city\nAnn,Rome\n", out: "name,city\nAnn,Rome\n"}
one column of phrases with commas: {csv: "name\nSmith, John\nDoe, Jane\n", exit: 1, says: [line 2 has 2 cells]}
one column with a late delimiter: {csv: "note\ngood\nslow; but ok\n", sees: "{'note': 'good'}\n{'note': 'slow; but ok'}"}
one column with a late comma: {csv: "name\nAda\nSmith, John\n", exit: 1, says: [line 3 has 2 cells]}
options from the command line: {csv: "x y\n1 2\n", args: [--read, "delimiter= "], out: "x,y\n1,2\n"}
a blank row below the header makes it no title: {csv: "name,city\n\nAnn,Rome\n", out: "name,city\nAnn,Rome\n"}
a blank line between the values of one column is a null: {csv: "a\n1\n\n2\n\n", out: "a\n1\n\n2\n"}
blank rows can be kept: {csv: "a,b\n,\n1,2\n", options: {blank_rows: keep}, out: "a,b\n,\n1,2\n"}
a file that quotes everything: {csv: "\"a\",\"b\"\n\"1\",\"\"\n\"\",\"x\"\n", sees: "{'a': 1, 'b': ''}\n{'a': None, 'b': 'x'}"}
options: {csv: "x\n1|NA\n", options: {skip: 1, header: false, delimiter: "|", nulls: [NA]}, out: "column1,column2\n1,\n"}
an empty file: {csv: "", out: ""}

dates with two readings stay text:
  csv: "due\n01/02/2024\n03/04/2024\n"
  sees: "{'due': '01/02/2024'}\n{'due': '03/04/2024'}"
  says: ["'due' stays text", date_format]

date_format settles them: {csv: "due\n01/02/2024\n", options: {date_format: "%m/%d/%Y"}, out: "due\n2024-01-02\n"}
a point in a semicolon file may mark thousands: {csv: "a;b\n1.250;0.5\n", sees: "{'a': '1.250', 'b': 0.5}", says: [decimal_separator]}

times keep a common offset, and with differing ones stay text:
  csv: "a,b\n2024-01-01T10:00+02:00,2024-01-01T10:00+02:00\n2024-01-01T11:00+02:00,2024-01-01T10:00Z\n"
  step: {returns: {hour: int, b: string}, script: "def process(row): return row['a'].hour, row['b'][-1]"}
  out: "hour,b\n10,0\n11,Z\n"

a ragged row is named: {csv: "a,b\n\"x\ny\",2\n3,4,5\n", exit: 1, says: ["in.csv: line 4 has 3 cells"]}
a quote that is never closed: {csv: "a,b\n1,\"x\n2,3\n", exit: 1, says: [line 2, never closed]}
decimal commas in one column: {csv: "x\n1,5\n2,5\n", exit: 1, says: [line 2, delimiter]}
a name twice: {csv: "a,a\n1,2\n", exit: 1, says: ["two fields are named 'a'"]}

JSON keeps digits, text and late keys:
  jsonl: &exact |
    {"id":12345678901234567890123,"x":0.12345678901234567891,"day":"2024-01-31","any":1,"s":{"l":[1]},"late":null}
    {"id":1,"x":0.50000000000000000000,"day":null,"any":"a","s":null,"late":true}
  args: [--format, jsonl]
  out: *exact

broken JSON: {jsonl: "{\"a\": 1}\n{\"a\": }\n", exit: 1, says: ["in.jsonl: on line 2"]}
a JSON key twice: {jsonl: "{\"a\": 1, \"a\": 2}\n", exit: 1, says: [line 1, "'a'"]}

names that differ in case are not merged: {step: {script: "def process(row): return {**row, 'A': 2}"}, exit: 1, says: [letter case]}
JSON cannot hold NaN: {step: {mode: cell, output: o.jsonl, script: "def process(row): return [float('nan')]"}, exit: 1, says: [o.jsonl, "'ret' in row 1 holds NaN"]}
CSV cannot hold bytes: {step: {mode: cell, script: "def process(row): return b'x'"}, exit: 1, says: [holds bytes]}

months by name, and times by half days: {csv: "a,b,c\n31-Jan-2024,\"May 2, 2024\",1/31/2024 12:05 AM\n", out: "a,b,c\n2024-01-31,2024-05-02,2024-01-31 00:05:00\n"}
years without a century stay text: {csv: &short "a\n1/31/24\n", out: *short, says: [no century]}
date_format with a clock and a zone: {csv: "a\n20240131 1:05 pm +0200\n", options: {date_format: "%Y%m%d %I:%M %p %z"}, out: "a\n2024-01-31 11:05:00+00\n"}
a code that strptime lacks: {options: {date_format: "%Y %Q"}, exit: 2, says: ["%Q"]}
a delimiter beyond ASCII: {csv: "a§b\n£§2\n", options: {delimiter: §}, out: "a,b\n£,2\n"}

types can keep every cell as it is written: {csv: "a,b,c\n1.50,TRUE,\n", options: {types: {"*": string}}, sees: "{'a': '1.50', 'b': 'TRUE', 'c': None}"}
types can be declared:
  csv: "n,d,t,j,s\n007,1.5,2024-01-31,[1],1\n"
  options: {types: {n: int8, d: "decimal(5,2)", t: timestamp, j: json}}
  sees: "{'n': 7, 'd': Decimal('1.50'), 't': datetime(2024, 1, 31, 0, 0), 'j': [1], 's': 1}"
a declared type never rounds: {csv: "a\n1\n1.5\n", options: {types: {a: int}}, exit: 1, says: [line 3, '"1.5" does not fit integer']}
a declared date needs its order: {csv: "a\n01/02/2024\n", options: {types: {a: date}}, exit: 1, says: [date_format]}
types names a field that there is: {options: {types: {aa: int}}, exit: 2, says: ["'aa'"]}
types in JSON: {jsonl: "{\"d\": \"2024-01-31\", \"n\": 1.50, \"o\": {\"k\": 1.10}}\n", options: {types: {d: date, "*": string}}, sees: "{'d': date(2024, 1, 31), 'n': '1.50', 'o': '{\"k\":1.10}'}"}

malformed lines can be set aside:
  csv: "a,b\n1,2\nx,y,z\n\"open,3\n4,5\n"
  options: {error_output: bad.jsonl}
  out: "a,b\n1,2\n4,5\n"
  says: [set aside 2 malformed lines]
  wrote:
    bad.jsonl: |
      {"text":"x,y,z","error_file":"in.csv","error_type":"Malformed","error_message":"line 3 has 3 cells where line 1 has 2. Mend it, or set `delimiter`, `skip` or `error_output`","error_line":3}
      {"text":"\"open,3","error_file":"in.csv","error_type":"Malformed","error_message":"line 4 opens a quote that is never closed","error_line":4}
a malformed JSON line leaves no mark on the types:
  jsonl: "{\"a\": 1}\n{\"a\": \"x\", \"a\": 1}\n"
  options: {error_output: bad.csv}
  sees: "{'a': 1}"
  wrote: {bad.csv: "text,error_file,error_type,error_message,error_line\n\"{\"\"a\"\": \"\"x\"\", \"\"a\"\": 1}\",in.jsonl,Malformed,line 2 is no record: Duplicate field 'a',2\n"}
malformed lines up to max_errors:
  csv: "a,b\n1,2\nx,y,z\n4,5\n6,7\n"
  options: {error_output: bad.csv, max_errors: 25%}
  out: "a,b\n1,2\n4,5\n6,7\n"
  wrote: {bad.csv: "text,error_file,error_type,error_message,error_line\n\"x,y,z\",in.csv,Malformed,\"line 3 has 3 cells where line 1 has 2. Mend it, or set `delimiter`, `skip` or `error_output`\",3\n"}
too large a share of malformed lines:
  csv: "a,b\n1,2\nx,y,z\n4,5\n6,7\n"
  options: {error_output: bad.csv, max_errors: 24.9%}
  exit: 1
  says: ["1 of 4 lines are malformed, and `max_errors` is 24.9%; the first: line 3"]
one malformed line too many:
  jsonl: "{\"a\": 1}\nx\ny\nz\n"
  options: {error_output: bad.csv, max_errors: 1}
  exit: 1
  says: [line 3, "(malformed line 2, and `max_errors` is 1)"]
max_errors of an input needs an error output: {options: {max_errors: 1}, exit: 2, says: ["`max_errors` needs `error_output`"]}
max_errors of an input is a count or a share: {options: {error_output: bad.csv, max_errors: 101%}, exit: 2, says: [from 0% to 100%]}
nothing but malformed lines: {csv: "a,b\n1,2,3\n", options: {delimiter: ",", skip: 0, error_output: bad.csv}, exit: 1, says: [every line is malformed]}

a JSON array, in and out:
  files: {in.json: "[{\"a\": 1},\n {\"a\": 2.5}]"}
  pipeline: "{inputs: {d: in.json}, steps: [{sql: from d, output: o.json}]}"
  wrote: {o.json: "[\n\t{\"a\":1.0},\n\t{\"a\":2.5}\n]\n"}
types hold across the files of a pattern:
  files: {p2.csv: "a\n007\n", p1.csv: "a\n1\n", .p0.csv: "a\n0\n"}
  pipeline: "{inputs: {d: '*p?.csv'}, steps: [{script: 'def process(row): return print(row) or row', workers: 1}]}"
  sees: "{'a': '1'}\n{'a': '007'}"
the files of a pattern must agree: {files: {p1.csv: "a\n1\n", p2.csv: "b\n1\n"}, pipeline: "{inputs: {d: 'p?.csv'}, steps: [{sql: from d}]}", exit: 1, says: ["p2.csv: its fields [b] are not those of p1.csv"]}
a pattern without a file: {pipeline: "{inputs: {d: 'x*.csv'}, steps: [{sql: from d}]}", exit: 2, says: [there is no file]}

thousands may be marked where some cell shows the decimal mark: {csv: "a;b;c\n1.250;1 234,5;1.250\n2,5;2;1.250.000\n", sees: "{'a': 1250.0, 'b': 1234.5, 'c': '1.250'}\n{'a': 2.5, 'b': 2.0, 'c': '1.250.000'}", says: ["'c' stays text"]}
thousands with commas: {csv: "a,b\n\"1,200.50\",\"1,200\"\n19.99,7\n", sees: "{'a': 1200.5, 'b': '1,200'}\n{'a': 19.99, 'b': '7'}", says: [decimal_separator]}
decimal_separator settles thousands: {csv: "a,b\n\"1,200\",x\n", options: {decimal_separator: "."}, sees: "{'a': 1200, 'b': 'x'}"}
the cell that makes a column text is named: {csv: "a,b\n1,x\nTotal,y\n", says: ["'a' stays text, since \"Total\" is no number"]}
a space after every delimiter: {csv: "a, b, c\n1, 2.5, \"x, y\"\n", out: "a,b,c\n1,2.5,\"x, y\"\n"}
a title above years: {csv: "Sales,,\n,,\nregion,2023,2024\nN,1,2\n", out: "region,2023,2024\nN,1,2\n"}
a table that starts in the second column: {csv: ",Staff,\n,name,city\n,Ann,Rome\n", out: "name,city\nAnn,Rome\n"}
a header without its first name is no title: {csv: ",name\nx,Ann\n", out: "column1,name\nx,Ann\n", says: [no name for column1]}
half a surrogate pair: {jsonl: "{\"a\": \"\\ud83d x\"}\n", exit: 1, says: [on line 1, surrogate]}
a database is no path: {pipeline: "{inputs: {d: 'jdbc:x://h?password=hunter2'}, steps: [{sql: from d}]}", exit: 2, says: ["{jdbc: URL"], hides: [hunter2]}
a password that YAML takes for an alias: {pipeline: "{inputs: {d: {jdbc: x, password: *hunter2 }}}", exit: 2, hides: [hunter2]}
