# Steps that must give the same rows on every engine. test_spark.py writes the inputs.
params: {to: local, least: 100}
inputs:
  data: data[1].parquet
  many: many.parquet
  rates:
    path: rates.csv
    nulls: [n/a]
    date_format: "%d.%m.%Y"
    types: {rate: "decimal(5,2)", day: date, "*": string}
  events: {path: events.jsonl, types: {id: "decimal(38,0)", at: json}}
steps:
  - from: data
    mode: cell
    type: string
    script: "def process(row): return repr(dict(row))"
    output: ${to}/cell.parquet
  - name: compiled
    from: many
    adds: {inverse: double}
    script: "def process(row): return {'inverse': 1 / (row['n'] % 1000)}"
    output: ${to}/compiled.parquet
    error_output: ${to}/failed.parquet
  - from: data
    mode: rows
    returns: {n: integer, tag: "struct<text: string, at: timestamp>"}
    error_column: problem
    script: |
      def process(row):
          for tag in row["tags"]:
              yield {"n": row["n"], "tag": {"text": tag, "at": row["wall"]}}
    output: ${to}/rows.parquet
  - from: [data, data]
    mode: cell
    as: arrow
    type: decimal(20,3)
    script: "def process(batch): return batch['price']"
    output: ${to}/batches.parquet
  - from: data
    mode: partition
    as: dicts
    partition_by: [k, name]
    order_by: [price desc nulls last]
    returns: {seen: string}
    script: "def process(rows): return {'seen': str([row['n'] for row in rows])}"
    output: ${to}/partitions.parquet
  - from: data
    mode: variables
    partition_by: [name]
    setup: total = 0
    adds: {total: integer}
    script: total += n
    output: ${to}/variables.parquet
  - mode: table
    tables: {data: {as: dicts}, rates: {as: dicts}, events: {as: dicts}}
    returns: {seen: string}
    script: seen = repr([data, rates, events])
    output: ${to}/table.parquet
  - from: data
    mode: cell
    type: string
    tables: {rates: {as: dicts}}
    script: "def process(row): return rates[row['n'] % 2]['id']"
    output: ${to}/look_up.parquet
  - name: shipped
    from: rates
    mode: cell
    type: integer
    workers: 2
    script_file: code/shipped.py
    libraries: [lib]
    resources: {base: base.txt}
    output: ${to}/shipped.parquet
  - sql: select n + ret as total from data, shipped where n > $least
    output: ${to}/sql.parquet
