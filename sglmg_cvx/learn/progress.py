"""The one progress bar."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def with_progress(items: Iterable[T], label: str, total: int, show: bool | None = None) -> Iterable[T]:
    """With `show=None` the bar appears on a terminal only, once the work has taken two seconds."""
    if show is None:
        return tqdm(items, desc=label, total=total, leave=False, delay=2, disable=None)
    return tqdm(items, desc=label, total=total) if show else items
