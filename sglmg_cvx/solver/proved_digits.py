"""What `enclose` returns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.inputs.arguments import listing
from sglmg_cvx.inputs.columns import Names
from sglmg_cvx.model.records import read_only
from sglmg_cvx.reports import TableReport, aligned
from sglmg_cvx.solver.precise.decimals import UNDECIDED, interval

_SHOWN_ROWS, _SHOWN_CHARACTERS = 8, 64


@dataclass(frozen=True, eq=False, repr=False)
class Enclosure(TableReport):
    """What is proved of every optimum of the problem as stored in float64.

    Each string is within one unit of its last digit of the true value. "0" is a proved zero, and "nan" is
    undecided. A coefficient or a group in neither of its two masks is undecided. `table()` has a row for
    each column of X: its digits, and "zero", "nonzero" or "undecided".
    """

    lam: float
    coef: tuple[str, ...]
    intercept: str
    objective: str
    eta: tuple[str, ...]  # the linear predictor; "nan" on rows of weight zero
    digits: int  # every string but "nan" has this many after the point, and significant ones if nonzero
    radius: float  # the most by which a coefficient or the intercept is off; infinite unless `unique`
    unique: bool  # False means undecided
    zero: Array
    nonzero: Array
    zero_groups: Array
    nonzero_groups: Array  # of identical groups, the first of the cheapest stands for all
    feature_names: Names

    def __post_init__(self) -> None:
        for mask in (self.zero, self.nonzero, self.zero_groups, self.nonzero_groups):
            read_only(mask)

    @property
    def coef_intervals(self) -> tuple[tuple[Decimal, Decimal], ...]:
        return tuple(map(interval, self.coef))

    @property
    def intercept_interval(self) -> tuple[Decimal, Decimal]:
        return interval(self.intercept)

    @property
    def objective_interval(self) -> tuple[Decimal, Decimal]:
        return interval(self.objective)

    def _columns(self) -> dict[str, Any]:
        return {"coef": self.coef, "status": status(self.zero, self.nonzero)}

    def _index(self) -> tuple[None, Names]:
        return None, self.feature_names

    def _lines(self) -> Iterator[str]:
        names, used = self.feature_names, np.flatnonzero(~self.zero)
        open_columns = [names[k] for k in np.flatnonzero(~(self.zero | self.nonzero))]
        uniqueness = "the optimum is unique" if self.unique else "uniqueness is undecided"
        undecided = f", {len(open_columns)} undecided ({listing(open_columns)})" if open_columns else ""
        yield f"Enclosure: lam = {self.lam:.6g}, {self.digits} digits proved, {uniqueness}"
        yield f"coefficients: {self.nonzero.sum()} nonzero, {self.zero.sum()} zero{undecided}"
        yield (
            f"groups: {self.nonzero_groups.sum()} nonzero and {self.zero_groups.sum()} zero, "
            f"of {len(self.zero_groups)}"
        )
        rows = [("objective", self.objective), ("intercept", self.intercept)]
        rows += [(f"coef[{names[k]!r}]", self.coef[k]) for k in used[:_SHOWN_ROWS]]
        yield from aligned((label, _shortened(text)) for label, text in rows)
        if len(used) > _SHOWN_ROWS:
            yield f"and {len(used) - _SHOWN_ROWS} more"


def status(zero: Array, nonzero: Array) -> list[str]:
    return np.select([zero, nonzero], ["zero", "nonzero"], "undecided").tolist()


def _shortened(text: str) -> str:
    text = " " * (text[0] != "-") + ("undecided" if text == UNDECIDED else text)
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}..."
