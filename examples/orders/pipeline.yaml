params: {vat: 0.19}
inputs:
  orders: orders.csv
steps:
  - name: tidy
    script_file: tidy.py
    adds: {domain: string}
    drop: [email, tags]
  - name: gross
    mode: cell
    column: gross
    type: decimal(12,2)
    script: |
      def process(row):
          net = row["price"] * row["qty"] * (1 - (row["discount"] or 0))
          return net * (1 + params["vat"])
