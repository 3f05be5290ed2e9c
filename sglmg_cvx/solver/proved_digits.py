"""What `enclose` returns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import product
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.inputs.columns import Names
from sglmg_cvx.model.records import read_only
from sglmg_cvx.reports import TableReport, aligned, listing
from sglmg_cvx.solver.precise.decimals import UNDECIDED, interval

_SHOWN_ROWS, _SHOWN_CHARACTERS = 8, 64


@dataclass(frozen=True, eq=False, repr=False)
class Enclosure(TableReport):
    """What is proved of every optimum of the problem as stored in float64.

    Each string is within one unit of its last digit of the true value. "0" is a proved zero, and "nan" is
    undecided. A coefficient or a group in neither of its two masks is undecided. `table()` has a row for
    each coefficient: its digits, and "zero", "nonzero" or "undecided".

    Attributes
    ----------
    lam : float
        The factor on the penalty.
    coef, intercept, objective, eta : strings, or tuples of them
        Nested as the solution's arrays are. The linear predictor `eta` is "nan" on rows of weight zero.
    digits : int
        Every string but "nan" has this many after the point and, if it is nonzero, significant ones.
    radius : float
        The most by which a coefficient or an intercept is off; infinite unless `unique`.
    unique : bool
        Whether there is proved to be one optimum. False means undecided.
    zero, nonzero : array of bool
        The coefficients that are proved so, in the shape of `coef`.
    zero_groups, nonzero_groups : array of bool
        The same for the parts W_j. Of identical groups, the first of the cheapest stands for all.
    feature_names : tuple
        The problem's.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> box = sg.enclose(sg.solve(sg.Problem([[3.0, 1.0], [-3.0, -1.0]], [2.0, -2.0]), 1.0), digits=5)
    >>> box.coef, box.unique, box.zero.tolist()
    (('0.55556', '0'), True, [False, True])
    """

    lam: float
    coef: tuple[Any, ...]
    intercept: Any
    objective: str
    eta: tuple[Any, ...]
    digits: int
    radius: float
    unique: bool
    zero: Array
    nonzero: Array
    zero_groups: Array
    nonzero_groups: Array
    feature_names: Names

    def __post_init__(self) -> None:
        for mask in (self.zero, self.nonzero, self.zero_groups, self.nonzero_groups):
            read_only(mask)

    @property
    def coef_intervals(self) -> tuple[Any, ...]:
        """`coef`, with a pair of `Decimal` ends for each string."""
        return _intervals(self.coef)

    @property
    def intercept_interval(self) -> tuple[Any, ...]:
        return _intervals(self.intercept)

    @property
    def objective_interval(self) -> tuple[Decimal, Decimal]:
        return interval(self.objective)

    def _columns(self) -> dict[str, Any]:
        return {
            "coef": np.ravel(self.coef).tolist(),
            "status": status(self.zero.ravel(), self.nonzero.ravel()),
        }

    def _index(self) -> tuple[None, Names]:
        """With K responses, a label is a column's name and a response's position."""
        if self.zero.ndim == 1:
            return None, self.feature_names
        return None, tuple(product(self.feature_names, range(self.zero.shape[1])))

    def _lines(self) -> Iterator[str]:
        names, coef, used = self._index()[1], np.ravel(self.coef), np.flatnonzero(~self.zero)
        open_columns = [names[k] for k in np.flatnonzero(~(self.zero | self.nonzero))]
        uniqueness = "the optimum is unique" if self.unique else "uniqueness is undecided"
        undecided = f", {len(open_columns)} undecided ({listing(open_columns)})" if open_columns else ""
        yield f"Enclosure: lam = {self.lam:.6g}, {self.digits} digits proved, {uniqueness}"
        yield f"coefficients: {self.nonzero.sum()} nonzero, {self.zero.sum()} zero{undecided}"
        yield (
            f"groups: {self.nonzero_groups.sum()} nonzero and {self.zero_groups.sum()} zero, "
            f"of {len(self.zero_groups)}"
        )
        rows = [("objective", self.objective), *(("intercept", text) for text in np.ravel(self.intercept))]
        rows += [(f"coef[{names[k]!r}]", coef[k]) for k in used[:_SHOWN_ROWS]]
        yield from aligned((label, _shortened(text)) for label, text in rows)
        if len(used) > _SHOWN_ROWS:
            yield f"and {len(used) - _SHOWN_ROWS} more"


def _intervals(texts: Any) -> tuple[Any, ...]:
    return interval(texts) if isinstance(texts, str) else tuple(map(_intervals, texts))


def status(zero: Array, nonzero: Array) -> list[str]:
    return np.select([zero, nonzero], ["zero", "nonzero"], "undecided").tolist()


def _shortened(text: str) -> str:
    text = " " * (text[0] != "-") + ("undecided" if text == UNDECIDED else text)
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}..."
