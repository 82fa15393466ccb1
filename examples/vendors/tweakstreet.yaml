inputs:
  readings: readings.csv
steps:
  - name: packed # The input expression.
    sql: "select {'at': taken, 'c': celsius} as reading from readings where station = 'north'"
  - name: described
    mode: cell
    argument: reading
    timezone: Europe/Oslo
    datetimes: naive
    drop: [reading]
    script: |
      def init():
          global template
          template = "{at:%H:%M} {c} °C"

      def process(reading):
          return template.format(**reading)
