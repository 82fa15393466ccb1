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
  out: "id,x,day\n1,1.5,2024-01-31\n2,2.0,2024-02-01\n"
  says: [skipped 2 lines at the top, skipped 1 blank line]

a title with a comma is set off by a blank row: {csv: "Orders, May\n\na,b,c\n1,2,3\n", out: "a,b,c\n1,2,3\n"}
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
JSON cannot hold NaN: {step: {mode: cell, output: o.jsonl, script: "def process(row): return [float('nan')]"}, exit: 1, says: [o.jsonl, "'ret' holds NaN"]}
CSV cannot hold bytes: {step: {mode: cell, script: "def process(row): return b'x'"}, exit: 1, says: [holds bytes]}
