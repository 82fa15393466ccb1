pandas cell: {csv: &gap "a,s\n1,x\n,y\n3,z\n", step: {mode: cell, as: pandas, batch_size: 2, script: "def process(rows): return rows['a'] * 2"}, out: &twice "a,s,ret\n1,x,2\n,y,\n3,z,6\n"}
polars cell: {csv: *gap, step: {mode: cell, as: polars, script: "def process(rows): return rows['a'] * 2"}, out: *twice}
arrow cell: {csv: *gap, step: {mode: cell, as: arrow, type: int, script: "import pyarrow.compute as pc\ndef process(rows): return pc.multiply(rows['a'], 2)"}, out: *twice}
a cell result by index: {csv: *gap, step: {mode: cell, as: pandas, script: "def process(rows): return {2: 6, 0: 2, 1: None}"}, out: *twice}

each frame's dtype depends on its own nulls, and its index starts at 0:
  csv: *gap
  step: {mode: cell, as: pandas, batch_size: 2, script: "def process(rows): return [f'{rows.a.dtype} {i}' for i in rows.index]"}
  out: "a,s,ret\n1,x,Int64 0\n,y,Int64 1\n3,z,int64 0\n"

a sorted result returns to its rows:
  csv: "a\n3\n1\n2\n"
  step: {as: pandas, script: "def process(rows): return rows.sort_values('a').assign(rank=[1, 2, 3])"}
  out: "a,rank\n3,3\n1,1\n2,2\n"

a vectorized row step keeps nulls, NaNs and exact decimals apart:
  csv: "f,d,day\n1.5,12345678901234567.89,2024-01-31\n,1,\nnan,2,2024-02-01\n"
  step:
    as: pandas
    decimals: float
    script: |
      import pandas
      def process(rows):
          rows.loc[0, "f"] = -0.0
          rows.loc[1, "d"] = 0.25
          rows["day"] += pandas.Timedelta(days=1)
          return rows
  out: "f,d,day\n-0.0,12345678901234567.89,2024-02-01\n,0.25,\nnan,2,2024-02-02\n"

adds keeps the fields that a frame lacks: {csv: "a\n1\n", step: {as: arrow, adds: {b: int}, script: "def process(rows): return {'b': [5]}"}, out: "a,b\n1,5\n"}
a result of the wrong length: {csv: *gap, step: {mode: cell, as: pandas, script: "def process(rows): return [1]"}, exit: 1, says: [1 results for 3 rows, "`mode: rows`"]}
a missing column: {step: {as: pandas, returns: {a: int, b: int}, script: "def process(rows): return rows"}, exit: 1, says: ["lacks the column 'b'"]}
a surplus column: {step: {as: polars, returns: {b: int}, script: "def process(rows): return rows"}, exit: 1, says: ["undeclared field 'a'", positional]}
positional: {step: {as: polars, returns: {b: int}, positional: true, script: "def process(rows): return rows"}, out: "b\n1\n"}
a column twice: {step: {as: pandas, script: "def process(rows): return rows[['a', 'a']]"}, exit: 1, says: ["two columns named 'a'"]}
a misfit in a frame names its row: {csv: "a\n2\n3\n", step: {mode: cell, as: pandas, type: int, script: "def process(rows): return rows['a'] / 2"}, exit: 1, says: [row 2, "1.5"]}

vectorized rows may give any number:
  csv: "n\n2\n0\n1\n"
  step: {mode: rows, as: pandas, script: "def process(rows): return {'n': rows['n'].repeat(rows['n'])}"}
  out: "n\n2\n2\n1\n"

a series keeps each value's class, and its NaN is null:
  csv: "id,x,y\n9007199254740993,3.0,nan\n1,2.0,1.5\n"
  step: {as: series, script: "def process(row):\n  row['x'] = float('nan') if row['id'] == 1 else row['x'] / 2\n  return row"}
  out: "id,x,y\n9007199254740993,1.5,nan\n1,,1.5\n"

partitions come in key order, with their keys filled in:
  csv: &staff "dept,name,pay\nb,p,5\na,q,1\n,r,9\nb,s,7\na,t,3\nb,u,7\n"
  step: {mode: partition, partition_by: dept, order_by: [pay desc], script: "def process(frame): return {'names': ''.join(frame['name'])}"}
  out: "dept,names\n,r\na,tq\nb,sup\n"

all NaNs are one key, and so are both zeros:
  csv: "k,n\nnan,1\n0.0,1\nnan,1\n-0.0,1\n"
  step: {mode: partition, as: dicts, partition_by: k, returns: {n: int}, script: "def process(rows): return {'n': len(rows)}"}
  out: "n\n2\n2\n"

a partition may give an array, several things or nothing:
  csv: *staff
  step:
    mode: partition
    partition_by: dept
    returns: {x: string, y: int}
    script: |
      import numpy, pandas
      def process(frame):
          results = {1: None, 2: numpy.array([["a", 2.0]]), 3: [pandas.Series({"y": 1}), {"x": "d"}, frame.head(0)]}
          return results[len(frame)]
  out: "x,y\na,2\n,1\nd,\n"

a named index becomes columns:
  csv: *staff
  step: {mode: partition, script: "def process(frame): return frame.groupby('dept').agg({'pay': ['min', 'max']})"}
  out: "dept,pay_min,pay_max\na,1,3\nb,5,7\n"

chunks continue the index:
  csv: *staff
  step:
    mode: partition
    as: chunks
    batch_size: 2
    script: |
      def process(chunks):
          first, second = chunks.get_chunk(1), next(chunks)
          for frame in (first, second, chunks.read()):
              yield {"from": frame.index[0], "rows": len(frame)}
  out: "from,rows\n0,1\n1,2\n3,3\n"

a failed partition names its key and its first row as it was before the sort:
  csv: *staff
  step: {mode: partition, as: polars, partition_by: dept, script: "def process(frame): return {'x': 1 / (len(frame) - 2)}"}
  exit: 1
  says: ["row 2, script line 1: ZeroDivisionError", "dept = 'a'"]

adds cannot match a partition's results to rows:
  csv: *staff
  step: {mode: partition, adds: {n: int}, script: "def process(frame): return {'n': 1}"}
  exit: 1
  says: ["lacks the input field 'dept'", "`returns`"]

printed lines are rows:
  step: {mode: rows, printed: rows, delimiter: ",", quotechar: '"', returns: {a: int, b: str, c: str, d: str}, script: "def process(row): print('1,\"x,\"\"y\",\"\",')"}
  out: "a,b,c,d\n1,\"x,\"\"y\",\"\",\n"

an unknown key: {step: {mode: partition, partition_by: b, script: "def process(f): pass"}, exit: 2, says: ["field 'b'"]}
a structure that does not go with the mode: {step: {as: chunks, script: x}, exit: 2, says: ["`as` must be one of"]}

originals follow their rows through a sort and a filter:
  csv: &alike "id,d,f\n1,12345678901234567.01,nan\n2,12345678901234567.02,\n3,1,1.5\n"
  step: {mode: partition, decimals: float, script: "def process(rows): return rows[rows.id < 3].iloc[::-1]"}
  out: "id,d,f\n2,12345678901234567.02,\n1,12345678901234567.01,nan\n"

originals never pass to another row:
  csv: "id,f\n1,nan\n2,1.5\n3,\n"
  step: {as: pandas, script: "def process(rows): return rows.iloc[::-1].reset_index(drop=True)"}
  out: "id,f\n3,\n2,1.5\n1,nan\n"

a filter under cast leaves every field its type:
  csv: "n,m\n1,007\n2,8\n3,9\n"
  step: {mode: rows, as: pandas, batch_size: 2, cast: {"*": string}, script: "def process(rows): return rows[rows.n != '1']"}
  args: [--format, jsonl]
  out: "{\"n\":2,\"m\":\"8\"}\n{\"n\":3,\"m\":\"9\"}\n"

a permuted index with a name of its own: {csv: "a\n3\n1\n", step: {mode: cell, as: pandas, script: "def process(rows): return rows.rename_axis('i').sort_values('a').a"}, out: "a,ret\n3,3\n1,1\n"}
an index and a column of one name: {csv: "k\nx\n", step: {mode: partition, script: "def process(rows): return rows.groupby('k').agg({'k': 'count'})"}, exit: 1, says: ["index and a column named 'k'"]}

a writer that holds on to standard output prints rows too:
  step: {mode: rows, printed: rows, returns: {a: int}, script: "import csv, sys\nout = csv.writer(sys.stdout)\ndef process(row): out.writerow([5]) and None"}
  out: "a\n5\n"

a date past pandas' range passes through:
  pipeline: |
    steps:
      - sql: select 1 n, 'infinity'::date d; -- A comment may follow.
      - {as: pandas, script: "def process(rows): return rows.assign(m=rows['n'])"}
      - {as: series, script: "def process(row): return row"}
  out: "n,d,m\n1,infinity,1\n"

new values that happen to permute one field move no row:
  csv: "id,n,f\n1,1,nan\n2,2,1.5\n"
  step: {as: pandas, script: "def process(rows): return rows.assign(n=3 - rows['n'])"}
  out: "id,n,f\n1,2,nan\n2,1,1.5\n"

NaN and null stay apart wherever their rows go:
  csv: "k,f\n1,nan\n1,\n0,1.5\n"
  step: {mode: rows, as: pandas, script: "def process(rows): return rows[::-1][:-1].reset_index(drop=True).merge(rows[:1], how='cross', suffixes=('', '2'))[['k', 'f']]"}
  out: "k,f\n0,1.5\n1,\n"

an edit that permutes one field changes no other:
  csv: "k,f,d\n1,nan,0.12345678901234567891\n0,,0.5\n0,nan,0.5\n1,2.5,0.7\n"
  step: {as: pandas, decimals: float, script: "def process(rows): return rows.assign(k=1 - rows['k'])"}
  out: "k,f,d\n0,nan,0.12345678901234567891\n1,,0.5\n1,nan,0.5\n0,2.5,0.7\n"

exact decimals survive a sort in polars:
  csv: "d\n0.5\n0.12345678901234567891\n"
  step: {mode: rows, as: polars, decimals: float, script: "def process(rows): return rows.sort('d')"}
  out: "d\n0.12345678901234567891\n0.50000000000000000000\n"

look-alikes whose rows cannot be told are refused:
  csv: "k,z\n1,07\n0,7\n0,7\n"
  step: {mode: rows, as: polars, cast: {z: int}, script: "def process(rows): return rows.sort('k')"}
  exit: 1
  says: [cannot be told]

originals survive a filter after reset_index:
  csv: "z\n0042\n1\n007\n"
  step: {mode: rows, as: pandas, cast: {z: int}, script: "def process(rows):\n  rows = rows.sort_values('z').reset_index(drop=True)\n  return rows[rows['z'] > 1]"}
  out: "z\n007\n0042\n"

a NaN in another field is null: {csv: "x,y\nnan,1.5\n0.5,nan\n", step: {as: pandas, script: "def process(rows): return rows.assign(x=rows['y'])"}, out: "x,y\n1.5,1.5\n,nan\n"}

a declared name never goes to another field by position:
  step: {mode: partition, positional: true, returns: {hi: int, low: int}, script: "def process(frame): return {'lo': 1, 'hi': 9}"}
  exit: 1
  says: ["'hi' into the field 'low'"]
nor does it in a row:
  step: {positional: true, returns: {hi: int, low: int}, script: "def process(row): return {'lo': 1, 'hi': 9}"}
  exit: 1
  says: ["'hi' into the field 'low'"]
nor does a label that is a number:
  step: {positional: true, returns: {"2024": int, "2023": int}, script: "def process(row): return {2023: 1, 2024: 9}"}
  exit: 1
  says: ["'2023' into the field '2024'"]
labels of several levels that are the declared names match by name:
  csv: "k,a\nx,1\nx,3\n"
  step:
    mode: partition
    positional: true
    returns: {k: string, a_max: int, a_min: int}
    script: "def process(frame): return frame.groupby('k').agg({'a': ['min', 'max']})"
  out: "k,a_max,a_min\nx,3,1\n"
each row is matched by its own positions:
  csv: "a\n1\n1\n2\n"
  step: {positional: true, returns: {hi: int, low: int}, script: "def process(row): return {'hi': 1, 'x': 2} if row['a'] == 1 else {'x': 1, 'hi': 2}"}
  exit: 1
  says: [row 3]

labels in an unnamed index become a column:
  csv: &pairs "k,a,b\nx,1,5\nx,3,7\n"
  step: {mode: table, result: out, script: "out = data[['a']].describe().loc[['count', 'mean']]"}
  out: "index,a\ncount,2.0\nmean,2.0\n"
labels beside a column named index:
  csv: "index\n1\n3\n"
  step: {mode: partition, script: "def process(frame): return frame.agg(['max'])"}
  out: "level_0,index\nmax,3\n"
labels beside a named level:
  csv: *pairs
  step: {mode: rows, as: pandas, script: "def process(frame): return frame.groupby('k')[['a']].corr()"}
  out: "index,k,a\na,x,1.0\n"
labels are left out unless they are declared:
  csv: *pairs
  step: {mode: partition, positional: true, returns: {top: int}, script: &top "def process(frame): return frame[['a']].agg(['max'])"}
  out: "top\n3\n"
labels that are declared: {csv: *pairs, step: {mode: partition, returns: {a: int, index: string}, script: *top}, out: "a,index\n3,max\n"}
labels under another name: {csv: *pairs, step: {mode: table, result: out, bind: {index: stat}, returns: {stat: string}, script: "out = data.agg(['max'])"}, out: "stat\nmax\n"}
labels from a Series a row: {step: {as: series, script: "def process(row): return row.to_frame('v')"}, out: "index,v\na,1\n"}

a Series with a value a row is no row:
  csv: &square "a,b\n1,5\n3,7\n"
  step: {mode: partition, script: "def process(frame): return frame.a - frame.a.mean()"}
  exit: 1
  says: &column [a Series with a value for each row, frame.assign]
nor is it in a small partition:
  csv: "k,a\nx,1\nx,2\ny,1\ny,2\nz,1\nz,2\n"
  step: {mode: partition, partition_by: k, script: "def process(frame): return frame.apply(lambda row: row.a, axis=1)"}
  exit: 1
  says: *column
nor is it of an earlier chunk:
  csv: *square
  step: {mode: partition, as: chunks, batch_size: 1, script: "def process(chunks): return [chunk.a for chunk in chunks][:1]"}
  exit: 1
  says: *column
nor is it in a batch: {csv: *square, step: {mode: rows, as: pandas, script: "def process(frame): return frame.a * 2"}, exit: 1, says: *column}
nor is it of a table: {csv: *square, step: {mode: table, result: out, script: "out = data.a.cumsum()"}, exit: 1, says: *column}
a new Series is one row of as many values as there are rows:
  csv: *square
  step: {mode: partition, script: "import pandas\ndef process(frame): return pandas.Series([frame.a.sum(), frame.b.sum()])"}
  out: "a,b\n4,12\n"

a result without rows keeps its new columns and their types:
  pipeline: |
    inputs: {d: in.csv}
    steps:
      - {name: none, mode: rows, as: pandas, script: "def process(f): return f.assign(b=f.a / 2, c=f.a > 0, d=f.a * 2)[f.a > 9]"}
      - {sql: "select string_agg(column_name || ' ' || column_type, ';') as fields from (describe none)"}
  out: "fields\na BIGINT;b DOUBLE;c BOOLEAN;d BIGINT\n"
so does one of polars: {step: {mode: rows, as: polars, script: "def process(f): return f.with_columns(b=1).clear()"}, out: "a,b\n"}
a result without rows adds no column to those with rows:
  csv: "k,a\nx,1\ny,2\n"
  step: {mode: partition, partition_by: k, script: "def process(f): return f[:0] if f.a[0] == 1 else {'n': 1}"}
  out: "k,n\ny,1\n"

a bin has the same text beside a null:
  csv: "age\n5\n99\n"
  step: {mode: cell, as: pandas, script: "import pandas\ndef process(f): return pandas.cut(f.age, [0, 18])"}
  out: "age,ret\n5,\"(0, 18]\"\n99,\n"
dtypes are text:
  csv: "a,b\n1,\n2,3\n"
  step: {mode: table, result: out, script: "out = data.dtypes.to_frame('type')"}
  out: "index,type\na,int64\nb,Int64\n"
bins and periods are text:
  csv: "age,day\n5,2024-01-31\n99,\n"
  step:
    as: pandas
    returns: {band: string, span: string, month: string}
    script: |
      import pandas
      def process(f):
          band = pandas.cut(f.age, [0, 18])
          return {"band": band, "span": band.astype("interval[float64]"), "month": f.day.dt.to_period("M")}
  out: "band,span,month\n\"(0, 18]\",\"(0.0, 18.0]\",2024-01\n,,\n"

a partition's script that picks columns by name has its keys and the input's types:
  csv: "k,a,s\nx,1,p\ny,5,q\nx,2,r\n"
  step: {mode: partition, partition_by: k, returns: {k: string, s: integer}, script: "def process(frame): return {'s': frame['a'].sum()}"}
  out: "k,s\nx,3\ny,5\n"
