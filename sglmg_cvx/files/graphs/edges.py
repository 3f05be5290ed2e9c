"""What every reader of a graph gives, and the names under which a score may come."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

STRING_SCORES = ("combinedscore", "stringdbscore")  # which run to 1 or to 1,000
SCORE_WORDS = (*STRING_SCORES, "score", "weight", "value", "freq", "correlation", "partialcorrelation")


class Edges(NamedTuple):
    """Each row holds two ends and a score, which is "" if there is none. A node alone is joined to itself."""

    rows: Iterable[tuple[str, str, Any]]
    score_word: str = ""
