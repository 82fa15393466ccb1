def process(row):
    row["customer"] = row["customer"].strip().title()
    row["domain"] = row["email"].split("@")[1].lower()
    return row
