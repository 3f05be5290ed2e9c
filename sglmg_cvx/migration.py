"""Loading what release 0.1.0 pickled."""

from __future__ import annotations

from typing import Any


def upgraded(blank: Any, state: dict[str, Any]) -> dict[str, Any]:
    """The attributes that release 0.1.0 stored, as the public state of today."""
    return state
