"""The claims in the paper's text, each as a list of comparisons that the results bear out or not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from validation.paper.protocol import ADAPTIVE, ELASTIC, ESTIMATED_GRAPH, LASSO, RIDGE, TRUE_GRAPH, UNIT
from validation.paper.tables import Column, by_repetition, columns, markdown

STANDARD_ERRORS = 2.0
SIMILAR = 1.1  # "about the same" is read as within this factor
WORDS = ("holds", "holds in part", "mixed", "undecided", "fails")

_GRAPH = (TRUE_GRAPH, ESTIMATED_GRAPH)
_SPARSE = (LASSO, ADAPTIVE, ELASTIC)
_RIVALS = (*_SPARSE, RIDGE)

Side = tuple[Column, str] | float  # a method's measure, or a fixed level


class Comparison(NamedTuple):
    """Asserts that the mean of `low` is below `factor` times the mean of `high`."""

    low: Side
    high: Side
    factor: float = 1.0


def _below(low: Sequence, high: Sequence, where: list[Column], factor: float = 1.0) -> list[Comparison]:
    def side(column: Column, what: str | float) -> Side:
        return (column, what) if isinstance(what, str) else what

    return [Comparison(side(c, a), side(c, b), factor) for c, a, b in product(where, low, high)]


def _similar(first: str, second: str, where: list[Column]) -> list[Comparison]:
    return _below([first], [second], where, SIMILAR) + _below([second], [first], where, SIMILAR)


def _strong_lowers(methods: Sequence[str], where: list[Column]) -> list[Comparison]:
    return [Comparison((c._replace(signal="strong"), m), (c, m)) for c, m in product(where, methods)]


def _example_1() -> Iterator[tuple[str, list[Comparison]]]:
    l2, pe, fpr, fnr = (columns(measure, [1]) for measure in ("l2", "PE", "FPR", "FNR"))
    lassos = (LASSO, ADAPTIVE)
    yield "sGLMg estimates and predicts best", _below(_GRAPH, _RIVALS, l2 + pe)
    yield "sGLMg has the lowest FNR", _below(_GRAPH, _SPARSE, fnr)
    yield "sGLMg's FPR is above the adaptive lasso's in A and B", _below([ADAPTIVE], _GRAPH, fpr[:2])
    yield "sGLMg has the lowest FPR in C", _below(_GRAPH, _SPARSE, fpr[2:])
    yield "A strong signal lowers sGLMg's FPR", _strong_lowers(_GRAPH, fpr)
    strong_fpr = columns("FPR", [1], signal="strong")
    yield "With a strong signal sGLMg has the lowest FPR", _below(_GRAPH, _SPARSE, strong_fpr)
    yield "The estimated graph does about as well as the true one (l2, PE)", _similar(*_GRAPH, l2 + pe)
    yield "Ridge estimates better than the three sparse rivals", _below([RIDGE], _SPARSE, l2)
    yield "The elastic net estimates about as well as ridge", _similar(ELASTIC, RIDGE, l2)
    yield "The elastic net predicts better than both lassos", _below([ELASTIC], lassos, pe)
    yield (
        "The elastic net has a higher FPR and a lower FNR than both lassos",
        _below(lassos, [ELASTIC], fpr) + _below([ELASTIC], lassos, fnr),
    )


def _example_2() -> Iterator[tuple[str, list[Comparison]]]:
    l2, pe, fpr, fnr = (columns(measure, [2]) for measure in ("l2", "PE", "FPR", "FNR"))
    yield "Ridge estimates and predicts best in A", _below([RIDGE], _SPARSE + _GRAPH, [l2[0], pe[0]])
    yield "sGLMg beats ridge on l2 in C, and on PE in B and C", _below(_GRAPH, [RIDGE], l2[2:] + pe[1:])
    yield "sGLMg has the lowest FNR", _below(_GRAPH, _SPARSE, fnr)
    yield "sGLMg has a higher FPR than the sparse rivals", _below(_SPARSE, _GRAPH, fpr)
    yield "A strong signal lowers sGLMg's FPR and FNR", _strong_lowers(_GRAPH, fpr + fnr)
    yield (
        "With a strong signal sGLMg's FNR in C is almost 0 (under 0.1)",
        _below(_GRAPH, [0.1], columns("FNR", [2], "C", "strong")),
    )
    yield (
        "The true graph beats the estimated one (l2, PE, FPR, FNR)",
        _below([TRUE_GRAPH], [ESTIMATED_GRAPH], l2 + pe + fpr + fnr),
    )
    yield (
        "Of the sparse rivals, the adaptive lasso has the lowest FPR and the elastic net the lowest FNR",
        _below([ADAPTIVE], [LASSO, ELASTIC], fpr) + _below([ELASTIC], [LASSO, ADAPTIVE], fnr),
    )
    yield (
        "A strong signal raises the elastic net's FPR",
        [Comparison(high, low) for low, high, _ in _strong_lowers([ELASTIC], fpr)],
    )


def _example_3() -> Iterator[tuple[str, list[Comparison]]]:
    fnr = columns("FNR", [3])
    yield "sGLMg estimates and predicts best, ridge aside", _below(_GRAPH, _SPARSE, columns("l2 PE", [3]))
    yield "Every sparse method has a high FNR (over 0.5)", _below([0.5], _SPARSE + _GRAPH, fnr)
    yield "sGLMg has the lowest FNR", _below(_GRAPH, _SPARSE, fnr)


def _match_ratios() -> Iterator[tuple[str, list[Comparison]]]:
    nmr, zmr = columns("NMR", [1, 2, 3]), columns("ZMR", [2, 3])
    yield "sGLMg-O has the best NMR, ridge aside", _below(_SPARSE, [TRUE_GRAPH], nmr)
    yield "sGLMg-O's ZMR is competitive", _below(_SPARSE, [TRUE_GRAPH], zmr, SIMILAR)
    yield (
        "Both lassos have an NMR of almost 0 (under 0.1) in Examples 1 and 2",
        _below([LASSO, ADAPTIVE], [0.1], columns("NMR", [1, 2])),
    )


CLAIMS = {
    "Example 1": dict(_example_1()),
    "Example 2": dict(_example_2()),
    "Example 3": dict(_example_3()),
    "Tables 7 to 9": dict(_match_ratios()),
}


def outcome(margins: pd.Series, overlap: float = 0.0) -> int:
    """1 if the mean of the paired margins is clearly positive, -1 if clearly negative, and otherwise 0.

    Splits of one data set are not independent. `overlap`, test rows over training rows, widens the error.
    """
    error = margins.std() * np.sqrt(1 / len(margins) + overlap)
    return int(np.sign(margins.mean())) if abs(margins.mean()) > STANDARD_ERRORS * error else 0


class Verdict(NamedTuple):
    """How many of a claim's comparisons are clearly true, undecided and clearly false."""

    true: int
    undecided: int
    false: int

    @property
    def word(self) -> str:
        holds, in_part, mixed, undecided, fails = WORDS
        if self.false:
            return mixed if self.true else fails
        if self.true:
            return in_part if self.undecided else holds
        return undecided

    def __str__(self) -> str:
        return f"{self.word} ({self.true}/{self.undecided}/{self.false})"


class Judged(NamedTuple):
    where: str
    claim: str
    here: Verdict
    with_unit_weights: Verdict | None  # None for a claim that is not about sGLMg


def _methods(comparisons: list[Comparison]) -> set[str]:
    return {side[1] for low, high, _ in comparisons for side in (low, high) if isinstance(side, tuple)}


def _judge(comparisons: list[Comparison], values: pd.DataFrame, weights: str) -> Verdict:
    def value(side: Side) -> pd.Series | float:
        if not isinstance(side, tuple):
            return side
        column, method = side
        return values[(*column, method + weights if method in _GRAPH else method)]

    count = Counter(outcome(factor * value(high) - value(low)) for low, high, factor in comparisons)
    return Verdict(count[1], count[0], count[-1])


def judge_all(runs: pd.DataFrame) -> list[Judged]:
    values, judged = by_repetition(runs), []
    for where, claims in CLAIMS.items():
        for claim, comparisons in claims.items():
            unit = _judge(comparisons, values, UNIT) if _methods(comparisons) & set(_GRAPH) else None
            judged.append(Judged(where, claim, _judge(comparisons, values, ""), unit))
    return judged


def claims_table(judged: list[Judged]) -> str:
    rows = [[str(cell or "") for cell in claim] for claim in judged]
    return markdown(["where", "claim", "here", "with unit weights"], rows)


def breast_cancer_claims(errors: pd.DataFrame, overlap: float) -> str:
    """`errors` has one row per split and one column per method."""
    claims = {f"sGLMg has a lower test MSE than the {rival}": (rival, 1) for rival in _SPARSE}
    claims["sGLMg has a higher test MSE than ridge"] = (RIDGE, -1)
    rows = []
    for claim, (rival, sign) in claims.items():
        row = [claim]
        for method in (ESTIMATED_GRAPH, ESTIMATED_GRAPH + UNIT):
            margins = sign * (errors[rival] - errors[method])
            word = {1: "holds", 0: "undecided", -1: "fails"}[outcome(margins, overlap)]
            row.append(f"{word}; true in {(margins > 0).sum()} of {len(margins)} splits")
        rows.append(row)
    return markdown(["claim", "here", "with unit weights"], rows)
