inputs:
  readings: readings.csv
steps:
  - name: converted # Row by row: fields are variables.
    mode: variables
    bind: {c: celsius}
    adds: {fahrenheit: double}
    script: fahrenheit = c * 9 / 5 + 32
  - name: warmest # All rows: the input is a frame, and so is the result.
    mode: table
    tables: {frame: {from: converted, fields: [station, fahrenheit]}}
    result: top
    script: top = frame.groupby("station").max()
