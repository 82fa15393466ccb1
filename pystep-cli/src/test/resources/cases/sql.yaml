params are bound, and a step that is read twice runs once:
  csv: "a\n1\n2\n"
  pipeline: |
    params: {least: 2, who: "'; drop", some: [2, 3]}
    inputs: {data: in.csv}
    steps:
      - {name: py, mode: cell, script: "def process(row): return open('calls', 'a').write('x') * row['a']"}
      - sql: select sum(l.a) n, $who who from py l join py r using (ret) where ret >= $least and ret in $some;
  out: "n,who\n2,'; drop\n"
  wrote: {calls: xx}

a sum of integers stays exact, and intervals are durations:
  pipeline: |
    steps:
      - sql: select sum(9007199254740993::bigint) s, interval 1500 microseconds d
      - {mode: cell, script: "def process(row): return f\"{row['s']} {row['d']}\""}
      - sql: select ret, d * 2 as d from step2
  out: "ret,d\n9007199254740993 0:00:00.001500,00:00:00.003\n"

months are no duration: {pipeline: "steps: [{sql: select interval 1 month m}]", exit: 1, says: [has months]}
a syntax error is found before any row: {pipeline: "inputs: {data: in.csv}\nsteps:\n- {script: 'def process(row): 1 / 0'}\n- {sql: \"select 1\\nfrom from\"}", exit: 2, says: ["Step 'step2', SQL line 2"]}
an unknown column: {pipeline: "{inputs: {data: in.csv}, steps: [{sql: select b from data}]}", exit: 2, says: ["Step 'step1'", '"b"']}
a name twice: {pipeline: "steps: [{sql: 'select 1 a, 2 a'}]", exit: 2, says: ["two fields are named 'a'"]}
a key of Python steps: {pipeline: "steps: [{sql: select 1, mode: cell}]", exit: 2, says: ["`mode` does not apply"]}

sources are read one after another:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: next, script: "def process(row): return {'a': 2}"}
      - {from: [next, data, next], script: "def process(row): return row"}
  out: "a\n2\n1\n2\n"

sources must agree:
  files: {b.csv: "a\nx\n"}
  pipeline: "{inputs: {one: in.csv, two: b.csv}, steps: [{from: [one, two], script: 'def process(row): return row'}]}"
  exit: 2
  says: ["'a' (integer) in in.csv, but 'a' (string) in b.csv"]

an unknown param in a query:
  pipeline: |
    params: {day: mon}
    inputs:
      data:
        jdbc: jdbc:sqlite:shop.db
        query: select * from t where day = $dya
    steps: [{sql: from data}]
  exit: 2
  says: ["line 5", "no param 'dya'. Did you mean 'day'?"]

a param in braces in a query:
  pipeline: |
    params: {day: mon}
    inputs:
      data:
        jdbc: jdbc:sqlite:shop.db
        query: select * from t where day = ${day}
    steps: [{sql: from data}]
  exit: 2
  says: ["Write $day, without braces"]

an environment variable in a query:
  pipeline: |
    params: {day: mon}
    inputs:
      data:
        jdbc: jdbc:sqlite:shop.db
        query: select * from t_${REGION}
    steps: [{sql: from data}]
  exit: 2
  says: ["Write $REGION", "its default may be ${REGION}"]

a param in quotes in a query:
  pipeline: |
    params: {day: mon}
    inputs:
      data:
        jdbc: jdbc:sqlite:shop.db
        query: select * from t where day = '$day'
    steps: [{sql: from data}]
  exit: 2
  says: ["Write $day, without quotes"]

a param in a pattern of LIKE:
  pipeline: |
    params: {day: mon}
    inputs:
      data:
        jdbc: jdbc:sqlite:shop.db
        query: select * from t where day like '$day%'
    steps: [{sql: from data}]
  exit: 2
  says: ["Write concat($day, '%')"]

a parameter that SQLite would leave null:
  pipeline: |
    params: {day: mon}
    inputs:
      data:
        jdbc: jdbc:sqlite:shop.db
        query: select * from t where day = :day
    steps: [{sql: from data}]
  exit: 2
  says: ["would bind null", "Write $name"]

a list that is not after IN:
  pipeline: |
    params: {days: [mon]}
    inputs:
      data:
        jdbc: jdbc:sqlite:shop.db
        query: select * from t where day = $days
    steps: [{sql: from data}]
  exit: 2
  says: ["only as `in ($days)`"]

an empty list after IN:
  pipeline: |
    params: {days: []}
    inputs:
      data:
        jdbc: jdbc:sqlite:shop.db
        query: select * from t where day not in $days
    steps: [{sql: from data}]
  exit: 2
  says: ["$days is an empty list"]

a map in a query:
  pipeline: |
    params: {days: {a: 1}}
    inputs:
      data:
        jdbc: jdbc:sqlite:shop.db
        query: select * from t where day = $days
    steps: [{sql: from data}]
  exit: 2
  says: ["$days cannot be bound"]

a param in braces in a step: {pipeline: "params: {day: mon}\nsteps:\n- sql: select 'on ${day}'", exit: 2, says: [line 3, "Write $day, without braces"]}
a param in quotes in a step: {pipeline: "params: {day: mon}\nsteps:\n- sql: select '$day'", exit: 2, says: ["Write $day, without quotes"]}
an unknown param in a step: {pipeline: "params: {day: mon}\nsteps:\n- sql: select $dya", exit: 2, says: ["Did you mean 'day'?"]}
several statements: {pipeline: "steps: [{sql: select 1; drop table t}]", exit: 2, says: [several statements]}

strings, names and comments hold no params:
  pipeline: |
    params: {day: mon}
    steps:
      - sql: |
          select $Day v$day, 'a $day;' "$no", e'\' $no' b, $$ $no $$ c, '$other' d /* /* $no */ ${day} */; -- it's $no
  out: "v$day,$no,b,c,d\nmon,a $day;,' $no, $no ,$other\n"

no query: {pipeline: "steps: [{sql: '-- later'}]", exit: 2, says: [has no query]}

a wrong column after `type` is found before any call:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: py, mode: cell, type: integer, script: "def process(row): print('CALLED')"}
      - sql: select rett from py
  exit: 2
  says: ["Step 'step2'", "\"rett\""]
  hides: [CALLED]

a wrong column after a return annotation:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: py, mode: cell, script: "def process(row) -> int: print('CALLED')"}
      - sql: select rett from py
  exit: 2
  says: ["\"rett\""]
  hides: [CALLED]

a column that `drop` has removed:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: py, adds: {b: int}, drop: a, script: "def process(row): print('CALLED')"}
      - sql: select a from py
  exit: 2
  says: ["\"a\" not found"]
  hides: [CALLED]

a wrong column of an input:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: py, mode: cell, script: "def process(row): print('CALLED')"}
      - sql: select b from data
  exit: 2
  says: ["\"b\" not found"]
  hides: [CALLED]

a wrong column at the end of a chain:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: py, mode: cell, type: integer, script: "def process(row): print('CALLED')"}
      - sql: select ret as n, interval 1 day d from py
      - {adds: {m: date}, script: "def process(row): pass"}
      - sql: select n, d, m, ret from step3
  exit: 2
  says: ["Step 'step4'", "\"ret\" not found"]
  hides: [CALLED]

a wrong column after `returns`, whatever comes before it:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: py, mode: cell, script: "def process(row): print('CALLED')"}
      - {returns: {n: int}, error_column: why, script: "def process(row): pass"}
      - sql: select n, why, a from step2
  exit: 2
  says: ["\"a\" not found"]
  hides: [CALLED]

a wrong column after mode table:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: py, mode: table, adds: {b: int}, result: out, script: "print('CALLED')"}
      - sql: select a, b, c from py
  exit: 2
  says: ["\"c\" not found"]
  hides: [CALLED]

a wrong column after several sources:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: py, from: [data, data], mode: cell, type: integer, script: "def process(row): print('CALLED')"}
      - sql: select rett from py
  exit: 2
  says: ["\"rett\""]
  hides: [CALLED]

a function that does not take the declared type:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: py, mode: cell, type: integer, script: "def process(row): print('CALLED')"}
      - sql: select upper(ret) from py
  exit: 2
  says: ["upper(BIGINT)"]
  hides: [CALLED]

a wrong function:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: py, mode: cell, type: integer, script: "def process(row): print('CALLED')"}
      - sql: select summ(ret) from py
  exit: 2
  says: ["summ does not exist"]
  hides: [CALLED]

a wrong table, even after fields that are not declared:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: py, mode: cell, script: "def process(row): print('CALLED')"}
      - sql: with c as (select ret from py) from c, dta
  exit: 2
  says: ["the table 'dta'", "Did you mean 'data'?"]
  hides: [CALLED]

a statement that is no query:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: py, mode: cell, script: "def process(row): print('CALLED')"}
      - sql: copy py to 'out.csv'
  exit: 2
  says: ["syntax error"]
  hides: [CALLED]

SQL reads no file with read_csv:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: py, mode: cell, script: "def process(row): print('CALLED')"}
      - sql: from read_csv('in.csv')
  exit: 2
  says: ["reads the file", "`inputs`"]
  hides: [CALLED]

SQL reads no file with read_parquet in a subquery:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: py, mode: cell, script: "def process(row): print('CALLED')"}
      - sql: select ret from py where ret in (select a from read_parquet('in.parquet'))
  exit: 2
  says: ["reads the file", "`inputs`"]
  hides: [CALLED]

SQL reads no file with a path as a table:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: py, mode: cell, script: "def process(row): print('CALLED')"}
      - sql: with c as (select ret from py), d as (from 'in.csv') from c, d
  exit: 2
  says: ["reads the file", "`inputs`"]
  hides: [CALLED]

SQL reads no file with a path without quotes:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: py, mode: cell, script: "def process(row): print('CALLED')"}
      - sql: select ret from py union all from x.csv
  exit: 2
  says: ["reads the file", "`inputs`"]
  hides: [CALLED]

SQL reads no file with glob:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: py, mode: cell, script: "def process(row): print('CALLED')"}
      - sql: select ret from py union all from glob('*')
  exit: 2
  says: ["reads the file", "`inputs`"]
  hides: [CALLED]

SQL reads no file with read_text:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: py, mode: cell, script: "def process(row): print('CALLED')"}
      - sql: select (select content from read_text('in.csv'))
  exit: 2
  says: ["reads the file", "`inputs`"]
  hides: [CALLED]

SQL reads no file with sniff_csv:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: py, mode: cell, script: "def process(row): print('CALLED')"}
      - sql: from sniff_csv('in.csv')
  exit: 2
  says: ["reads the file", "`inputs`"]
  hides: [CALLED]

SQL reads no file with query():
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: py, mode: cell, script: "def process(row): print('CALLED')"}
      - sql: select ret from py union all from query('from read_' || 'csv(''in.csv'')')
  exit: 2
  says: ["reads the file", "`inputs`"]
  hides: [CALLED]

SQL reads no file with pivot:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: py, mode: cell, script: "def process(row): print('CALLED')"}
      - sql: pivot 'in.csv' on a using count(*)
  exit: 2
  says: ["reads the file", "`inputs`"]
  hides: [CALLED]

SQL reads no file with sniff_csv and its options: {pipeline: "steps:\n- sql: from sniff_csv('in.csv', sample_size = 1)", exit: 2, says: [reads a file, "`inputs`"]}

SQL reads no file behind the columns of a pivot:
  csv: "k,n\nx,1\n"
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - sql: select x from (pivot data on k using sum(n)) union all select n from read_csv('in.csv')
  exit: 2
  says: [reads the file "in.csv"]

a pivot's columns come from its rows:
  csv: "k,n\nx,1\ny,2\n"
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - sql: pivot data on k using sum(n)
      - sql: select x + y as sum from step1
      - sql: select sum, y from step2, (pivot data on k using sum(n))
  out: "sum,y\n3,2\n"

table functions that read no file, after fields that are not declared:
  pipeline: |
    params: {n: 2}
    inputs: {in.csv: in.csv}
    steps:
      - {name: py, script: "def process(row): return {'doc': '[7]', 'items': [5]}"}
      - sql: |
          with "x.csv" as (select doc, items, 'read_csv(''x.csv'')' as text from py)
          select sum(range) r, max(g) g, max(u) u, max(value) v, max(a) a, max(q) q, max(text) t
          from "x.csv", range($n), generate_series(3, 3) s(g), unnest(items) i(u), json_each(doc), 'in.csv', query('select 9 q')
  out: "r,g,u,v,a,q,t\n1,3,5,7,1,9,read_csv('x.csv')\n"

DuckDB's own types pass the check from step to step:
  pipeline: |
    steps:
      - sql: select 'a'::enum('a', 'b') e, null n, uuid() u, '1'::json j, {'a b':[1::hugeint]} s, map {1:2} m, interval 1 day d
      - {mode: cell, type: timestamptz, script: "import datetime\ndef process(row): return datetime.datetime(2024, 1, 1)"}
      - sql: select upper(e) e, uuid_extract_version(u) u, json_type(j) j, s."a b"[1] s, m[1] m, hour(ret + d / 2) h from step2
  out: "e,u,j,s,m,h\nA,4,UBIGINT,1,2,12\n"

a first field that is all null reaches a script:
  pipeline: "steps: [{sql: 'select null as n, 1 as a'}, {error_output: e.csv, max_errors: 1, script: 'def process(row): return {}[row[\"n\"]]'}]"
  wrote: {e.csv: "n,a,error_row,error_type,error_message,error_line\n,1,1,KeyError,None,1\n"}
