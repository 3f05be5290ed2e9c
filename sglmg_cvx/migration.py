"""Loading what release 0.1.0 pickled."""

from __future__ import annotations

from typing import Any


def upgraded(blank: Any, state: dict[str, Any]) -> dict[str, Any]:
    """The attributes that release 0.1.0 stored, as the public state of today."""
    if "point" in state:
        point = vars(state.pop("point"))
        state |= {"active_groups": point.pop("groups"), **point}
    return state
