"""Ctrl-C during long calls of compiled code, which Python would hear only when they return."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import ContextVar, copy_context
from typing import TypeVar

T = TypeVar("T")
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


def interruptibly(work: Callable[[], T]) -> T:
    """Do the work in another thread while this one listens. The work should stop once `is_abandoned()`."""
    if _abandoned.get() is not None:
        return work()
    event, context, worker = threading.Event(), copy_context(), ThreadPoolExecutor(1)
    context.run(_abandoned.set, event)
    try:
        running = worker.submit(context.run, work)
        while not wait([running], timeout=0.2).done:
            pass
    finally:
        event.set()
        worker.shutdown(wait=False)
    return running.result()


def is_abandoned() -> bool:
    event = _abandoned.get()
    return event is not None and event.is_set()
