"""The one progress bar."""

from __future__ import annotations

import multiprocessing
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from statistics import median
from typing import Any, TypeVar

T = TypeVar("T")

_DELAY = 2.0  # seconds of work before a bar appears unasked
_outermost = threading.local()  # its `bar` is set while this thread is inside `with_progress`


def with_progress(
    items: Iterable[T], label: str, total: int, show: bool | None = None, *, slowing: bool = False
) -> Iterator[T]:
    """With `show=None` the bar appears on a terminal only, once the work has taken two seconds.

    Work nested in other work gets no bar unasked. If the items are `slowing`, as the lams of a path are,
    the time left is given as what it is: a lower limit, at the pace of the last few.
    """
    if hasattr(_outermost, "bar") and not show:
        yield from items
        return
    bar = _bar(label, total, show, slowing) if show or (show is None and _is_watched()) else None
    _outermost.bar, seconds = bar if slowing else None, []
    try:
        for item in items:
            start = time.monotonic()
            yield item
            if bar is not None:
                seconds.append(time.monotonic() - start)
                if slowing:
                    left = bar.format_interval((total - len(seconds)) * median(seconds[-3:]))
                    bar.set_postfix_str(f"about {left} left, or more", refresh=False)
                bar.update()
    finally:
        vars(_outermost).pop("bar", None)
        if bar is not None:
            bar.close()


def show_activity() -> None:
    """Keep the clock of a bar running during a long item."""
    if (bar := getattr(_outermost, "bar", None)) is not None:
        bar.update(0)


def _is_watched() -> bool:
    """The bars of parallel workers would overwrite each other."""
    alone = threading.current_thread() is threading.main_thread() and multiprocessing.parent_process() is None
    return alone and sys.stderr is not None and sys.stderr.isatty()


def _bar(label: str, total: int, show: bool | None, slowing: bool) -> Any:
    from tqdm import tqdm

    style: dict[str, Any] = {} if show else {"leave": False, "delay": _DELAY}
    if slowing:
        style |= {"bar_format": "{l_bar}{bar}| {n}/{total} [{elapsed}{postfix}]", "miniters": 0}
    return tqdm(desc=label, total=total, **style)
