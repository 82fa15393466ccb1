outputs start each row afresh, unless setup assigned them:
  csv: "unit price,qty\n2.5,2\n4,1\n"
  step:
    mode: variables
    bind: {price: unit price}
    adds: {flag: string, total: double}
    setup: "from math import *\ntotal = 0"
    script: "total += price * qty\nif floor(price) == 2:\n  flag = 'low'"
  out: "unit price,qty,flag,total\n2.5,2,low,5.0\n4,1,,9.0\n"
  says: ["one worker, since `total` may keep its value"]

a snippet that carries nothing needs no single worker:
  step: {mode: variables, adds: {b: int}, setup: "K = {1: 2}", script: "if a:\n  t = K[a]\nelse:\n  t = 0\nb = t + 1"}
  out: "a,b\n1,3\n"
  hides: [one worker]

a variable that is set on some rows only is state:
  csv: "a\n1\n0\n"
  step: {mode: variables, adds: {b: int}, script: "if a:\n  last = a\nb = last"}
  out: "a,b\n1,1\n0,1\n"
  says: ["`last`"]

generateRow in script and finish:
  csv: &staff "dept,name,pay\nb,p,5\na,q,1\nb,s,7\n"
  step:
    mode: variables
    active: true
    partition_by: dept
    adds: {total: int}
    setup: total = 0
    script: "total += pay\nif pay > 1:\n  generateRow()"
    finish: generateRow()
  out: "dept,name,pay,total\na,,,1\nb,p,5,5\nb,s,7,12\nb,,,12\n"
  hides: [one worker]

a variable holds the row's results: {step: {mode: variables, result: out, script: "out = [{'n': a}, {'n': a + 1}]"}, out: "n\n1\n2\n"}
an error in finish names its place: {step: {mode: variables, adds: {a: int}, script: pass, finish: "\n1 / 0"}, exit: 1, says: ['"<finish>", line 2']}
an output that no code assigns: {step: {mode: variables, adds: {totl: int}, script: total = 1}, exit: 2, says: ["'totl' (did you mean 'total'?)"]}
an output that is a keyword: {step: {mode: variables, adds: {class: int}, script: pass}, exit: 2, says: [bind]}
an input that would overwrite setup's name: {step: {mode: variables, adds: {b: int}, setup: import abc as a, script: b = 1}, exit: 2, says: ["field 'a'", bind]}

resources:
  files: {rate.txt: "2"}
  step: {mode: variables, resources: {rate: rate.txt}, adds: {b: int}, script: "b = open(resources['rate']).read() + open(resourceFilesArray[0]).read()"}
  out: "a,b\n1,22\n"

tables of every structure:
  csv: "x,y\n1,0.5\n2,\n"
  step:
    mode: table
    returns: {said: string}
    tables:
      frame: {from: data, bind: {n: x}}
      whole: {from: data, as: numpy, fields: [x]}
      mixed: {from: data, as: numpy}
      records: {from: data, as: dicts, fields: [y]}
      polar: {from: data, as: polars}
    script: said = f"{frame.n.sum()} {whole.dtype} {mixed[1, 1]} {records[1]} {polar.height}"
  out: "said\n3 int64 nan {'y': None} 2\n"

numpy takes no text: {csv: *staff, step: {mode: table, result: m, tables: {m: {from: data, as: numpy}}, script: pass}, exit: 2, says: ["'dept'", "`fields`"]}
returns selects and bind renames: {csv: *staff, step: {mode: table, result: r, returns: {who: str}, bind: {name: who}, script: r = data.head(1)}, out: "who\np\n"}
adds joins by position: {csv: *staff, step: {mode: table, result: r, adds: {rank: int}, script: "r = data.pay.rank().to_frame('rank')"}, out: "dept,name,pay,rank\nb,p,5,2\na,q,1,1\nb,s,7,3\n"}
adds needs the same length: {csv: *staff, step: {mode: table, result: r, adds: {pay: int}, script: r = data.head(1)}, exit: 1, says: [1 rows and the source 3]}
a table step runs on an empty input: {csv: "a\n", step: {mode: table, returns: {n: int}, script: n = len(data)}, out: "n\n0\n"}
an empty result keeps its columns: {step: {mode: table, result: r, script: "r = data.assign(b=1).head(0)"}, out: "a,b\n"}
a script makes its own data: {pipeline: "steps: [{mode: table, result: r, script: \"r = [{'n': 1}]\"}]", out: "n\n1\n"}

a figure is its SVG:
  pipeline: |
    steps:
      - {mode: table, returns: {chart: string}, script: "from matplotlib.figure import Figure\nchart = Figure()"}
      - {mode: cell, argument: chart, drop: chart, script: "def process(text): return '<svg' in text"}
  out: "ret\ntrue\n"

a table as a look-up, in every worker:
  files: {rates.csv: "a,rate\n1,7\n"}
  pipeline: |
    inputs: {data: in.csv, rates: rates.csv}
    steps:
      - from: data
        mode: cell
        workers: 2
        tables: {rates: {as: dicts}}
        script: "RATE = {r['a']: r['rate'] for r in rates}\ndef process(row): return RATE[row['a']]"
  out: "a,ret\n1,7\n"

each row brings its script, which is loaded once:
  csv: &code "a,code\n1,\"print('LOADED')\ndef process(v): return v + 1\"\n"
  step: {mode: cell, argument: a, script_field: code, drop: code}
  out: "a,ret\n1,2\n"

a row's script file fails that row:
  csv: "path\ngood.py\nbad.py\n"
  files: {good.py: "def process(row): return 1", bad.py: "\ndef process(:"}
  step: {mode: cell, script_file_field: path}
  exit: 1
  says: ["row 2, script line 2: SyntaxError"]

every encoding of instants gives them back:
  csv: "t\n2024-07-01T12:00:00Z\n"
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {mode: cell, column: a, timezone: Europe/Paris, datetimes: naive, argument: t, script: &show "def process(t): return f'{t:%H%z} {type(t.tzinfo).__module__}'"}
      - {mode: cell, column: b, timezone: Europe/Paris, datetimes: naive-utc, argument: t, script: *show}
      - {mode: cell, column: c, timezone: Europe/Paris, datetimes: offset, argument: t, script: *show}
      - {mode: cell, column: d, timezone: Europe/Paris, datetimes: pytz, argument: t, script: *show}
      - {timezone: Europe/Paris, datetimes: naive-utc, script: "def process(row): return dict(row)"}
  out: "t,a,b,c,d\n2024-07-01T12:00:00Z,14 builtins,12 builtins,14+0200 datetime,14+0200 pytz.tzfile\n"

an output that setup assigned is state, though the snippet never reads it:
  csv: "a\n1\n0\n"
  step: {mode: variables, adds: {b: int}, setup: b = 0, script: "if a:\n  b = 7"}
  out: "a,b\n1,7\n0,7\n"
  says: ["one worker, since `b`"]

finish may set the result: {step: {mode: variables, result: r, script: pass, finish: "r = [{'n': 1}]"}, out: "n\n1\n"}
a misspelt key of a table's result: {step: {mode: table, result: r, returns: {total: int}, script: "r = [{'totl': 1}]"}, exit: 1, says: ["did you mean 'totl'"]}

a snippet that looks through its frame sees every field:
  csv: "id,p\n1,1.5\n"
  step: {mode: variables, adds: {q: string}, script: "from inspect import currentframe\nq = str(currentframe().f_globals.get('p'))"}
  out: "id,p,q\n1,1.5,1.5\n"
