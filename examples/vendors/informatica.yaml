inputs:
  readings: readings.csv
steps:
  - name: means
    mode: variables
    active: true
    partition_by: [station]
    resources: [offsets.json]
    returns: {station: string, mean: double}
    setup: |
      import json
      with open(resourceFilesArray[0]) as file:
          offsets = json.load(file)
      values = []
    script: values.append(celsius + offsets[station])
    finish: |
      mean = sum(values) / len(values)
      generateRow()
