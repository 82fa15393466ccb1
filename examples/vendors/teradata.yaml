inputs:
  readings: readings.csv
steps:
  - name: kelvin # As map_row.
    as: series
    script: |
      def process(row):
          row["celsius"] = row["celsius"] + 273
          return row
  - name: rise # As map_partition, with a result that is printed.
    mode: partition
    as: chunks
    partition_by: [station]
    order_by: [taken]
    printed: rows
    returns: {station: string, rise: double}
    script: |
      def process(chunks):
          frame = chunks.read()
          print(frame["station"][0], frame["celsius"].diff().sum(), sep="\t")
