failed rows are diverted as they came in:
  csv: &gap "a\n1\n0\n2\n"
  step: {error_output: e.csv, script: "def process(row):\n  a, row['a'] = row['a'], 9\n  return {**row, 'b': 10 % a if a else int('x')}"}
  out: "a,b\n9,0\n9,0\n"
  wrote: {e.csv: "a,error_row,error_type,error_message,error_line\n0,2,ValueError,invalid literal for int() with base 10: 'x',3\n"}
  says: ["3 rows in, 2 out, 1 failed → e.csv", "the first failed row is 2, at script line 3: ValueError"]

the error output is written when empty: {step: {error_output: e.csv, script: &same "def process(row): return row"}, wrote: {e.csv: "a,error_row,error_type,error_message,error_line\n"}}
an error column: {csv: *gap, step: {mode: cell, error_column: e, script: &check "def process(row):\n  assert row['a'], 'no'\n  return row['a']"}, out: &kept "a,ret,e\n1,1,\n0,,AssertionError: no\n2,2,\n"}
a failed row keeps a retyped field where it fits: {csv: "a\n1\n0\n", step: {mode: cell, column: a, error_column: e, script: "def process(row):\n  assert row['a'], 'no'\n  return 0.5"}, out: "a,e\n0.5,\n0.0,AssertionError: no\n"}
a misfit fails its row alone: {csv: *gap, step: {mode: cell, type: int8, error_column: e, script: "def process(row): return row['a'] or 999"}, says: ["3 out, 1 failed"]}
a misfit of an inferred type is in its place among the failed rows:
  csv: "a\n0\n1\n2\n3\n"
  step: {mode: cell, error_column: e, script: "def process(row): return [0.5, 2**53 + 1][row['a'] % 3]"}
  out: "a,ret,e\n0,0.5,\n1,,BadResult: field 'ret': 9007199254740993 does not fit double: it would lose digits\n2,,IndexError: list index out of range\n3,0.5,\n"
  says: [2 failed]
a failed row's keys are no fields: {csv: *gap, step: {error_column: e, script: "def process(row): return {'a': 1} if row['a'] else {'z': iter([])}"}, out: "a,e\n1,\n0,BadResult: field 'z': a list_iterator is not a value yet: wrap it in list()\n1,\n"}
a long generator that fails leaves nothing:
  csv: *gap
  step: {mode: rows, error_column: e, script: "def process(row):\n  if not row['a']:\n    yield from ({'z': 1} for _ in range(50_000))\n  assert row['a'], 'no'\n  yield row"}
  out: "a,e\n1,\n0,AssertionError: no\n2,\n"
secrets are masked in failed rows:
  pipeline: "{params: {key: hunter2}, secrets: [key], inputs: {d: in.csv}, steps: [{error_column: e, max_errors: 1, script: 'def process(row): raise OSError(params[\"key\"])'}]}"
  out: "a,e\n1,OSError: ***\n"
  hides: [hunter2]

max_errors as a count: {csv: "a\n0\n1\n0\n0\n", step: {mode: cell, error_output: e.csv, max_errors: 1, script: *check}, exit: 1, says: ["row 3,", "failed row 2, and `max_errors` is 1"]}
max_errors as a share: {csv: *gap, step: {mode: cell, error_column: e, max_errors: 33.3%, script: *check}, exit: 1, says: ["1 of 3 rows failed"]}
a share that is not passed: {csv: *gap, step: {mode: cell, error_column: e, max_errors: 34%, script: *check}, out: *kept}
every row failed: {csv: "a\n0\n", step: {mode: cell, error_column: e, script: *check}, exit: 1, says: [AssertionError, every row failed]}
max_errors alone: {step: {max_errors: 1, script: *same}, exit: 2, says: [needs `error_output`]}
an error column that is taken: {step: {error_column: a, script: *same}, exit: 2, says: [another name]}
an error output's fields are taken: {csv: "error_row\n1\n", step: {error_output: e.csv, script: *same}, exit: 2, says: ["'error_row'"]}
an error output that is the output: {step: {error_output: o.csv, output: o.csv, script: *same}, exit: 2, says: [also an output]}
isolate_errors needs batches: {step: {isolate_errors: true, script: *same}, exit: 2, says: [batches only]}
concurrency needs async: {step: {concurrency: 2, script: *same}, exit: 2, says: [async def]}
a timeout is a number: {step: {timeout: 5s, script: *same}, exit: 2, says: [number of seconds]}

a batch fails whole:
  csv: "a\n1\n0\n2\n"
  step: {mode: cell, as: pandas, batch_size: 2, error_column: e, script: &batch "def process(rows):\n  assert rows['a'].all(), 'no'\n  return rows['a']"}
  out: "a,ret,e\n1,,AssertionError: no (in a batch of 2 rows: `isolate_errors` finds those at fault)\n0,,AssertionError: no (in a batch of 2 rows: `isolate_errors` finds those at fault)\n2,2,\n"
a batch is narrowed: {csv: *gap, step: {mode: cell, as: pandas, isolate_errors: true, error_column: e, script: *batch}, out: *kept}
a narrowed batch names the row that ends the run: {csv: *gap, step: {mode: cell, as: pandas, isolate_errors: true, script: *batch}, exit: 1, says: ["row 2,"]}
a partition fails whole, and its rows keep their numbers:
  csv: "k,a\nb,1\na,5\nb,0\n"
  step: {mode: partition, partition_by: k, error_output: e.csv, script: "def process(rows):\n  assert rows['a'].all(), 'no'\n  return rows"}
  out: "k,a\na,5\n"
  wrote: {e.csv: "k,a,error_row,error_type,error_message,error_line\nb,1,1,AssertionError,no (in the partition k = 'b'),2\nb,0,3,AssertionError,no (in the partition k = 'b'),2\n"}
finish runs though the last row failed:
  csv: "k,a\nx,1\nx,0\ny,2\n"
  step: {mode: variables, partition_by: k, active: true, returns: {total: int}, error_column: e, setup: total = 0, script: "assert a, 'no'\ntotal += a", finish: generateRow()}
  out: "total,e\n,AssertionError: no (in the partition k = 'x')\n1,\n2,\n"
a failed row's generated rows are dropped: {csv: *gap, step: {mode: variables, active: true, adds: {ret: int}, error_column: e, script: "ret = a\ngenerateRow()\nassert a, 'no'"}, out: *kept}

a retry gets the row as it came:
  jsonl: "{\"a\": [1]}\n"
  step: {retries: 2, script: "tries = []\ndef process(row):\n  row['a'].append(2)\n  tries.append(1)\n  assert len(tries) == 3\n  return row"}
  out: "a\n\"[1,2]\"\n"
a retry gets the frame as it came:
  csv: *gap
  step: {mode: partition, retries: 1, script: "tries = []\ndef process(rows):\n  rows['a'] += 1\n  tries.append(1)\n  assert len(tries) == 2\n  return rows"}
  out: &more "a\n2\n1\n3\n"
a retry gets the tables as they came:
  csv: *gap
  step: {mode: table, result: data, retries: 1, script: "import sys\ndata['a'] += 1\nsys.tries = getattr(sys, 'tries', 0) + 1\nassert sys.tries == 2"}
  out: *more
retries come to an end: {step: {retries: 1, script: "def process(row): raise OSError(print('try'))"}, exit: 1, says: ["try\ntry\nStep"]}

a timeout says where the script was: {step: {timeout: 0.2, script: "import time\ndef process(row):\n  time.sleep(99)"}, exit: 1, says: ["row 1, script line 3: Timeout", "0.2 s, and was at line 3: time.sleep(99)"]}
a timeout counts though the script catches it: {step: {timeout: 0.2, script: "import time\ndef process(row):\n  try: time.sleep(99)\n  except: return row"}, exit: 1, says: ["line 3: Timeout"]}
init has no timeout: {step: {timeout: 1, script: "import time\ndef init(): time.sleep(1.5)\ndef process(row): return row"}, out: "a\n1\n"}
mode table times out: {step: {mode: table, result: data, timeout: 0.2, script: "while True:\n  x = 1"}, exit: 1, says: [Timeout]}
lost state ends the run: {csv: *gap, step: {error_output: e.csv, script: "import os\nseen = []\ndef process(row):\n  seen.append(1)\n  return row if row['a'] else os._exit(3)"}, exit: 1, says: ["row 2, script line 5: WorkerDied", "exit code 3", state is gone]}
a result that kills its worker later still costs one row:
  csv: *gap
  step: {mode: cell, type: string, workers: 2, error_column: e, script: "import os\nclass Odd:\n  def __reduce_ex__(self, _): os._exit(1)\ndef process(row): return str(row['a']) if row['a'] else Odd()"}
  says: [1 failed]
garbage on the socket is an error: {step: {script: "import os\ndef process(row):\n  os.write(3, b'hello, world, and more')\n  return row"}, exit: 1, says: [WorkerDied]}

async rows overlap, and keep their order:
  csv: *gap
  step: {mode: cell, error_column: e, script: "import asyncio\nasync def init():\n  global all_in\n  all_in = asyncio.Event()\nasync def process(row):\n  if row['a'] == 2: all_in.set()\n  await all_in.wait()\n  assert row['a'], 'no'\n  return row['a']"}
  out: *kept
concurrency is a limit: {csv: "a\n1\n1\n1\n1\n", step: {mode: cell, concurrency: 2, script: "import asyncio\nnow = []\nasync def process(row):\n  now.append(1)\n  most = len(now)\n  await asyncio.sleep(0.01)\n  now.pop()\n  return most <= 2"}, out: "a,ret\n1,true\n1,true\n1,true\n1,true\n"}
an async generator: {csv: "a\n1\n2\n", step: {mode: rows, script: "async def process(row):\n  for n in range(1500):\n    row['n'] = n\n    yield row"}, says: ["3,000 out"]}
an async row times out alone: {csv: *gap, step: {mode: cell, timeout: 1, error_column: e, script: "import asyncio\nasync def process(row):\n  await asyncio.sleep(0 if row['a'] else 99)\n  return 1"}, out: "a,ret,e\n1,1,\n0,,\"Timeout: the call took longer than 1 s, and was at line 3: await asyncio.sleep(0 if row['a'] else 99)\"\n2,1,\n"}
an async function of a Series: {step: {as: series, script: "async def process(row): return row * 2"}, out: "a\n2\n"}
an async function of a frame: {step: {as: pandas, script: "async def process(rows): return rows * 2"}, out: "a\n2\n"}

a forked child calls no further row:
  csv: *gap
  step: {mode: cell, error_column: e, script: "import os, sys\ndef process(row):\n  print('call', row['a'])\n  if os.fork(): return os.waitstatus_to_exitcode(os.wait()[1])\n  if row['a']: sys.exit(row['a'])"}
  out: "a,ret,e\n1,1,\n0,0,\n2,2,\n"
  says: ["call 1\ncall 0\ncall 2\nstep1"]
spawn imports the script with its params:
  pipeline: "{params: {by: 3}, inputs: {d: in.csv}, steps: [{mode: cell, script: \"import multiprocessing as mp\\ndef f(v): return v * params['by']\\ndef process(row):\\n  with mp.get_context('spawn').Pool(1) as p: return p.apply(f, [2])\"}]}"
  out: "a,ret\n1,6\n"
spawn imports a snippet's definitions alone: {step: {mode: table, returns: {b: int}, script: "import multiprocessing as mp\nBY = 3\ndef f(v): return v * BY\nwith mp.get_context('spawn').Pool(1) as p: b = p.apply(f, [2])"}, out: "b\n6\n"}

a long async generator does not starve the rows that wait for it:
  csv: *gap
  step: {mode: rows, script: "import asyncio\nasync def init():\n  global lock\n  lock = asyncio.Lock()\nasync def process(row):\n  async with lock:\n    for n in range(3000):\n      yield row"}
  says: ["9,000 out"]
a failed async row ends the run though a later one waits: {csv: *gap, step: {script: "import asyncio\nasync def process(row):\n  await asyncio.sleep(0.05 if row['a'] == 1 else 999)\n  raise OSError"}, exit: 1, says: ["row 1,"]}
a crash in an async row's thread costs that row:
  csv: *gap
  step: {mode: cell, workers: 2, error_column: e, script: "import asyncio, os, time\nasync def process(row):\n  if not row['a']: await asyncio.to_thread(lambda: time.sleep(0.02) or os._exit(1))\n  for _ in range(9): await asyncio.sleep(time.sleep(0.01) or 0)\n  return 1"}
  says: ["1 failed", "failed row is 2"]
finish is not retried with its row: {step: {mode: variables, retries: 1, adds: {b: int}, script: "b = print('body')", finish: 1/0}, exit: 1, hides: ["body\nbody"]}
a misfit is not retried: {step: {mode: rows, retries: 1, script: "def process(row): return print('try') or 'text'"}, exit: 1, hides: ["try\ntry"]}
a timeout that the script catches is retried: {step: {timeout: 0.3, retries: 1, script: "import time\nnaps = [0, 99]\ndef process(row):\n  try: time.sleep(naps.pop())\n  except: return {'a': 0}\n  return row"}, out: "a\n1\n"}
a failed row stays whole though no result has its fields: {csv: *gap, step: {error_column: e, script: "def process(row):\n  assert row['a'], 'no'\n  return {'b': 5}"}, out: "b,a,e\n5,,\n,0,AssertionError: no\n5,,\n"}

a secret is masked however Python spells it:
  pipeline: |
    params: {key: "k3y/é'\\ +\"=m😀rks"}
    secrets: [key]
    inputs: {d: in.csv}
    steps:
      - error_column: e
        max_errors: 1
        script: |
          import base64, json, urllib.parse
          def process(row):
              key = params["key"]
              forms = repr(key), ascii(key), key.encode(), json.dumps(key), urllib.parse.quote(key), base64.b64encode(key.encode())
              print(*forms)
              raise OSError(" ".join(map(str, forms)))
  out: "a,e\n1,\"OSError: '***' '***' b'***' \"\"***\"\" *** b'***'\"\n"
  says: ["'***' '***' b'***' \"***\" *** b'***'"]

a secret is masked where a message or a line is cut:
  pipeline: |
    params: {key: Zq8-0123456789abcdeW}
    secrets: [key]
    inputs: {d: in.csv}
    steps:
      - script: |
          def process(row):
              print("x" * 65531 + params["key"], "y" * 65518 + params["key"], sep="\n")
              raise OSError("x" * 3995 + params["key"])
  exit: 1
  says: ["x***..."]
  hides: [Zq8, cdeW]

a traceback shows the cause and the context:
  step:
    script: |
      def process(row):
          try:
              try:
                  row["missing"]
              except KeyError:
                  1 / 0
          except ZeroDivisionError as cause:
              raise RuntimeError("no price") from cause
  exit: 1
  says: ["script line 8: RuntimeError: no price", "Caused by ZeroDivisionError", "line 6, in process", "While handling KeyError: 'missing'", "line 4, in process"]

a context that the script suppresses is not shown:
  step: {retries: 1, script: "def process(row):\n  try: {}[1]\n  except KeyError: raise OSError('gone') from None"}
  exit: 1
  hides: [While handling]

failed rows can be run again:
  csv: "a,error_row,error_type,error_message,error_line,b\n0,7,Old,old,9,x\n1,8,Old,old,9,y\n"
  step: {error_output: e.csv, script: "def process(row): return {'a': [5][row['a']]}"}
  out: "a\n5\n"
  wrote: {e.csv: "a,b,error_row,error_type,error_message,error_line\n1,y,2,IndexError,list index out of range,1\n"}

a slow shutdown is announced:
  step: {script: "import time\ndef process(row): return row\ndef shutdown(): time.sleep(2.5)"}
  says: ["Waiting for the script's shutdown()"]
