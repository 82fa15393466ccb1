import asyncio
from typing import Any


async def process(row: Any) -> Any:
    await asyncio.sleep(0.05)
    return row["id"]
