params are typed data, and paths may use them:
  pipeline: |
    params: {k: 1, rate: 0.5, who: "", zip: 007, file: in}
    inputs: {data: "${file}.csv"}
    steps: [{mode: cell, script: "def process(row): return ' '.join(map(repr, params.values())) + '${k}'"}]
  args: [-p, k=3, -p, rate=2, -p, "who=5"]
  out: "a,ret\n1,3 2.0 '5' '007' 'in'${k}\n"

a param goes into a path as it was typed:
  pipeline: |
    params: {a: 2024.10, b: 1e3, c: 007, d: True, e: 1.5, f: 1.5, g: 1, h: +1}
    inputs: {data: in.csv}
    steps:
      - mode: cell
        script: "def process(row): return ' '.join(map(repr, params.values()))"
        output: ${a}_${b}_${c}_${d}_${e}_${f}_${g}_${h}_$${a}.csv
  args: [-p, e=2024.10, -p, f=1e3, -p, g=007]
  wrote: {"2024.10_1e3_007_True_2024.10_1e3_007_+1_${a}.csv": "a,ret\n1,2024.1 1000.0 '007' True 2024.1 1000.0 7 1\n"}

a list is no part of a path:
  pipeline: "{params: {days: [a]}, inputs: {data: '${days}.csv'}, steps: [{script: x}]}"
  exit: 2
  says: ["${days} needs a single value"]

a default needs its environment variable:
  pipeline: "inputs: {data: in.csv}\nparams: {region: ['${NOWHERE_DEFINED}']}\nsteps: [{script: x}]"
  exit: 2
  says: [line 2, environment variable NOWHERE_DEFINED, -p region=VALUE]

a given param needs no environment variable, and is not expanded:
  pipeline: |
    params: {region: "${NOWHERE_DEFINED}", template: "$${name}"}
    steps: [{sql: "select $region r, $template t", output: "${region}.csv"}]
  args: [-p, "region=${PATH}"]
  wrote: {"${PATH}.csv": "r,t\n${PATH},${name}\n"}

a secret is masked as it was typed:
  pipeline: |
    params: {pin: 4.7110e3}
    secrets: [pin]
    inputs: {data: "${pin}.csv"}
    steps: [{script: x}]
  exit: 2
  says: ["Cannot read ***.csv"]
  hides: ["4.7110e3"]

a param of the wrong type:
  pipeline: "{params: {k: 1}, inputs: {data: in.csv}, steps: [{script: x}]}"
  args: [-p, k=1.5]
  exit: 2
  says: [not a whole number]

an unknown param:
  pipeline: "{params: {rate: 1}, inputs: {data: in.csv}, steps: [{script: x}]}"
  args: [-p, rat=1]
  exit: 2
  says: ["Did you mean 'rate'"]

an unknown name in a path:
  pipeline: "inputs:\n  data: ${nowhere_defined}.csv\nsteps: [{script: x}]"
  exit: 2
  says: [line 2, nowhere_defined]

secrets are masked in logs and errors:
  pipeline: |
    params: {token: ""}
    secrets: [token]
    inputs: {data: in.csv}
    steps: [{script: "def process(row):\n  print(params)\n  raise ValueError(params['token'])"}]
  args: [-p, 'token=hun\ter2']
  exit: 1
  says: ["{'token': '***'}", "ValueError: ***"]
  hides: [ter2]

a step that two others read runs once:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {name: base, mode: cell, column: b, script: "def process(row): return open('calls', 'a').write('x')"}
      - {mode: cell, column: c, script: "def process(row): return 3", output: new/folder/c.tsv}
      - {from: base, mode: cell, column: d, script: "def process(row): return 4", output: d.jsonl}
  wrote: {calls: x, new/folder/c.tsv: "a\tb\tc\n1\t1\t3\n", d.jsonl: "{\"a\":1,\"b\":1,\"d\":4}\n"}

a late failure commits no earlier output:
  files: {first.csv: "old\n"}
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {script: "def process(row): return row", output: first.csv}
      - {script: "def process(row): return 1 / 0", output: new/second.csv}
  exit: 1

a later step's syntax error is found before any row:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {script: "def process(row): return print('CALLED') or row", output: first.csv}
      - {script: "def process(row):\n    return ("}
  exit: 2
  says: ["Step 'step2', script line 2: SyntaxError"]
  hides: [CALLED]

a later step's unknown field is found before any row, where fields are declared:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - {mode: cell, column: total, type: int, script: "def process(row): return print('CALLED')"}
      - {mode: cell, drop: totl, script: "def process(row): return 1"}
  exit: 2
  says: ["Did you mean 'total'"]
  hides: [CALLED]

an unknown key:
  pipeline: "inputs: {data: in.csv}\nsteps:\n  - mode: cell\n    colum: b\n    script: x"
  exit: 2
  says: ["p.yaml, line 4: unknown key `colum`. Did you mean 'column'?"]

a key that does not apply to the mode:
  pipeline: "inputs: {data: in.csv}\nsteps:\n  - script: x\n    column: b"
  exit: 2
  says: [line 4, mode cell only]

a key that occurs twice: {pipeline: "steps: []\nsteps: []", exit: 2, says: [line 2, twice]}
broken YAML: {pipeline: "steps:\n  - a: b: c", exit: 2, says: [line 2, not valid YAML]}
a missing input: {pipeline: "{inputs: {data: no.csv}, steps: [{script: x}]}", exit: 2, says: [no.csv]}
an unknown source: {step: {from: dta, script: x}, exit: 2, says: ["Did you mean 'data'"]}
an unknown type: {step: {adds: {b: integr}, script: x}, exit: 2, says: ["Did you mean 'integer'"]}
an unknown zone: {step: {timezone: Mars/Olympus, script: x}, exit: 2, says: [Mars/Olympus]}
both adds and returns: {step: {adds: {b: int}, returns: {b: int}, script: x}, exit: 2, says: [not both]}
no process: {step: {script: "def proces(row): pass"}, exit: 2, says: ["rename 'proces'"]}
a process without a parameter: {step: {script: "def process(): pass"}, exit: 2, says: [one argument]}
an output that is the input: {step: {output: ./in.csv, script: x}, exit: 2, says: [also reads it]}
an output of no known format: {step: {output: out.dat, script: x}, exit: 2, says: ["`format`"]}

types with commas need no quotes inside braces:
  pipeline: |
    inputs: {data: in.csv}
    steps:
      - adds: {d: decimal(9,2), e: int}
        script: "def process(row): return {'d': 1, 'e': 2}"
  out: "a,d,e\n1,1.00,2\n"
