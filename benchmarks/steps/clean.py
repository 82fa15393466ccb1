from typing import Any


def process(row: Any) -> Any:
    total = row["price"] * row["qty"]
    row["name"] = row["name"].strip().title()
    row["domain"] = row["email"].split("@")[1].lower()
    row["tier"] = "gold" if total > 3000 else "silver" if total > 500 else "bronze"
    return row
