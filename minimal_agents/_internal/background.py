"""Runs coroutines for synchronous callers.

`asyncio.run` fails where a loop is already running, as in Jupyter, and closes its loop each time, which
breaks tools that keep a connection open. So all async work shares one loop on a background thread.
"""

import asyncio
import sys
import threading
from collections.abc import Awaitable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

_T = TypeVar("_T")
_THREAD_NAME = "minimal-agents-loop"
_lock = threading.Lock()
_loop: asyncio.AbstractEventLoop | None = None
_inside = ContextVar("inside_background_loop", default=False)


def wait_for(awaitable: Awaitable[Any]) -> Any:
    """Block until `awaitable` is done, and return its value or raise its exception."""
    if _inside.get():
        # An async tool is calling another: the shared loop is busy waiting for us, so use a spare one.
        with ThreadPoolExecutor(1) as pool:
            value, error = pool.submit(copy_context().run, asyncio.run, _outcome(awaitable)).result()
    else:
        future = asyncio.run_coroutine_threadsafe(_outcome(awaitable), _shared_loop())
        try:
            value, error = future.result()
        finally:
            future.cancel()  # stops the tool after Ctrl-C
    if isinstance(error, asyncio.CancelledError):
        raise RuntimeError("the task was cancelled") from error
    if error is not None:
        raise error
    return value


def start(coroutine: Coroutine[Any, Any, _T]) -> Future[_T]:
    """Start `coroutine` on the shared loop itself, never a spare one, and do not wait for it."""
    return asyncio.run_coroutine_threadsafe(coroutine, _shared_loop())


def is_on_shared_loop() -> bool:
    """Whether the caller is the shared loop, which would wait for ever if it waited for what it `start`ed."""
    return threading.current_thread().name == _THREAD_NAME


async def _outcome(awaitable: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    _inside.set(True)
    try:
        return await awaitable, None
    except BaseException as error:  # left alone, sys.exit() in one tool would stop the loop for all
        return None, error


def _shared_loop() -> asyncio.AbstractEventLoop:
    global _loop
    with _lock:
        if _loop is None:
            if sys.platform == "win32":  # a notebook may have chosen a kind that cannot start a browser
                _loop = asyncio.ProactorEventLoop()
            else:
                _loop = asyncio.new_event_loop()
            threading.Thread(target=_loop.run_forever, name=_THREAD_NAME, daemon=True).start()
        return _loop
