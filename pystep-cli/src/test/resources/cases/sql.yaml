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
