"""The three ways in which a call refuses."""

from __future__ import annotations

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
