inputs:
  readings: readings.csv
steps:
  - name: labelled # Every cell is text, as in a preparation script.
    mode: cell
    column: label
    cast: {"*": string}
    script: |
      def process(row):
          return row["station"].upper() + " " + row["celsius"]
  - name: warm # Vectorized.
    mode: rows
    as: pandas
    drop: [station, taken]
    script: |
      def process(rows):
          return rows[rows["celsius"] > 20]
