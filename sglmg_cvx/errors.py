"""The three ways in which a call refuses, and the one way in which it warns."""

from __future__ import annotations

import inspect
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any


class InputError(ValueError):
    """An argument breaks a rule. The message names the argument, the rule and what was received."""


class NoMinimizerError(ValueError):
    """The objective is proved to have no minimiser. The message gives the cause."""


class CertificationError(RuntimeError):
    """The tolerance was not proved.

    `solution` is the best one found, with the bounds that do hold for it, or None if no point had a
    finite objective. `status` is what Clarabel last reported, or None if it never ran.
    """

    def __init__(self, message: str, solution: Any = None, status: str | None = None) -> None:
        super().__init__(message)
        self.solution = solution
        self.status = status


# Each thread has its own value. `warnings.catch_warnings` would change the filters of all threads.
_held: ContextVar[dict[str, Warning] | None] = ContextVar("held", default=None)


def warn(warning: Warning) -> None:
    """Issue it at the user's own line, unless warnings are being held."""
    if (held := _held.get()) is not None:
        held.setdefault(warning_kind(warning), warning)
        return
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(("sglmg_cvx.", "contextlib")):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)


def warning_kind(warning: Warning) -> str:
    """Warnings that begin with the same words are of one kind, whatever numbers they quote."""
    return " ".join(re.findall("[a-z]{2,}", str(warning))[:8])


@contextmanager
def held_warnings() -> Iterator[dict[str, Warning]]:
    """Collect the first warning of each kind, in place of issuing it."""
    held: dict[str, Warning] = {}
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)


@contextmanager
def each_warning_once() -> Iterator[None]:
    """Around work that repeats a step, such as the folds of a search."""
    with held_warnings() as held:
        yield
    for warning in held.values():
        warn(warning)
