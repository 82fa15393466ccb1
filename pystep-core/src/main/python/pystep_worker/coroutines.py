"""A script's `async def` functions, which all run on the worker's one event loop."""

from __future__ import annotations

import asyncio
import functools
from collections.abc import AsyncGenerator, Callable, Iterator
from types import AsyncGeneratorType
from typing import Any


@functools.cache
def event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    return loop


def wait_for(awaitable: Any) -> Any:
    task = asyncio.ensure_future(awaitable, loop=event_loop())
    try:
        while not task.done():
            try:
                event_loop().run_until_complete(task)
            except (SystemExit, KeyboardInterrupt):
                # asyncio lets these out of the loop, and also hands them to whoever awaits them.
                continue
        return task.result()
    finally:
        task.cancel()


def blocking(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function as an ordinary one, or as an ordinary generator."""

    def call(*arguments: Any) -> Any:
        result = function(*arguments)
        if isinstance(result, AsyncGeneratorType):
            return items_of(result)
        return wait_for(result)

    return call


def items_of(generator: AsyncGenerator[Any, None]) -> Iterator[Any]:
    while True:
        try:
            item = wait_for(generator.__anext__())
        except StopAsyncIteration:
            return
        yield item
