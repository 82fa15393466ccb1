from typing import Any

import pyarrow.compute as pc


def process(rows: Any) -> Any:
    share = pc.subtract(1, rows["discount"].fill_null(0))
    return pc.multiply(pc.multiply(rows["price"], rows["qty"]), share)
