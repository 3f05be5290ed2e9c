"""What an audit returns."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from functools import cached_property
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.inputs.columns import Names
from sglmg_cvx.pickling import Stored
from sglmg_cvx.reports import Report, TableReport, listing
from sglmg_cvx.solver.solution import Solution

VERDICTS = ("optimal", "undecided", "suboptimal", "invalid")  # from the best to the worst


def _outward(bound: float, rounding: str) -> str:
    """Four digits of a bound, which is then still a bound."""
    return f"{float(Context(prec=4, rounding=rounding).create_decimal(bound)):.4g}"


def _share(excess: float, unit: float) -> float:
    return excess and math.nextafter(excess / unit, math.inf)


@dataclass(frozen=True)
class Diagnosis(Stored):
    """The likely reason for a wrong answer. It is evidence from fits, and is not proved.

    Attributes
    ----------
    causes : tuple of str
        One or two mistakes whose optimum the answer has converged to, or ``("unconverged",)``.
    message : str
        The evidence, in words.
    factor : float or None
        The lam that the answer solves over the lam that was asked for, if they differ.
    alternatives : tuple of str
        Other causes that the answer cannot tell from these.
    conditions : tuple of str
        The optimality conditions that fail, and where, the worst first.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> problem = sg.datasets.reference_problems("gaussian-path")[0].problem
    >>> theirs = sg.solve(problem, 0.05)
    >>> found = sg.audit(problem, 0.1, theirs.coef, theirs.intercept).diagnosis
    >>> found.cause, found.factor
    ('lambda factor', 0.5)
    """

    causes: tuple[str, ...]
    message: str
    factor: float | None = None
    alternatives: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()

    @property
    def cause(self) -> str:
        """The causes as one phrase."""
        return " and ".join(self.causes)

    def __str__(self) -> str:
        return "\n  ".join([f"{self.cause}: {self.message}", *(f"fails: {x}" for x in self.conditions)])


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Report):
    """The judgement of one answer. It is true if the answer passed.

    Attributes
    ----------
    lam : float
        As it was given.
    verdict : str
        "optimal", "suboptimal", "undecided", or "invalid" for an objective that is not finite.
    excess_lower, excess_upper : float
        Proved bounds on the answer's objective less the optimum.
    size : float
        The optimum less the loss of a perfect fit.
    tol, allowed : float
        The largest excess that passes, as a share of `size` and in the objective's units.
    coef_error, intercept_error, eta_error : float
        The largest differences from `reference`. The linear predictor eta is unique even where beta is not.
    wrongly_zero, wrongly_nonzero : tuple
        The columns on whose exact zeros the answer and `reference` disagree.
    reference : Solution
        Our float64 optimum. The comparisons with it are not proved.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> problem = sg.Problem([[1, 0], [0, 1]], [4, 0], intercept=False)
    >>> report = sg.audit(problem, 0.5, [2, 0])
    >>> report.verdict, round(report.excess_upper, 9), round(report.size, 9)
    ('suboptimal', 0.25, 1.75)
    """

    lam: float
    verdict: str
    tol: float
    excess_lower: float
    excess_upper: float
    size: float
    allowed: float
    coef_error: float
    intercept_error: float
    eta_error: float
    wrongly_zero: Names
    wrongly_nonzero: Names
    reference: Solution

    @property
    def passed(self) -> bool:
        """Whether the verdict is "optimal"."""
        return self.verdict == "optimal"

    def __bool__(self) -> bool:
        return self.passed

    @property
    def excess_share(self) -> float:
        """`excess_upper` over `size`, rounded up: the figure to set beside `tol`."""
        return _share(self.excess_upper, self.size)

    @property
    def scale(self) -> float:
        """The scale of the reference's certificate, which is the size of the null model."""
        return self.reference.certificate.scale

    @property
    def relative_excess(self) -> float:
        """`excess_upper` over `scale`, rounded up."""
        return _share(self.excess_upper, self.scale)

    @cached_property
    def diagnosis(self) -> Diagnosis | None:
        """Why the answer failed, or None if it passed. It is worked out when first read."""
        return vars(self).pop("_diagnose", lambda: None)()

    def _explain_with(self, diagnose: Callable[[], Diagnosis]) -> None:
        vars(self)["_diagnose"] = diagnose

    def _public_state(self) -> dict[str, Any]:
        return super()._public_state() | {"diagnosis": self.diagnosis}

    def _findings(self) -> Iterator[str]:
        if self.verdict == "invalid":
            yield "the objective is not finite"
        else:
            lower, upper = (
                _outward(self.excess_lower, ROUND_FLOOR),
                _outward(self.excess_upper, ROUND_CEILING),
            )
            share = f"at most {_outward(self.excess_share, ROUND_CEILING)} of the optimum's size"
            limit = f"tol {self.tol:g}"
            if self.allowed > self.tol * self.size:
                limit += f"; rounding to float64 allows {self.allowed / self.size:.2g}"
            yield f"excess objective {lower} to {upper}, proved; {share} ({limit})"
        if math.isfinite(self.coef_error + self.intercept_error):
            yield (
                f"largest error: coefficients {self.coef_error:.2g}, intercept {self.intercept_error:.2g}, "
                f"linear predictor {self.eta_error:.2g}"
            )
        for label, names in (("wrongly zero", self.wrongly_zero), ("wrongly nonzero", self.wrongly_nonzero)):
            if names:
                yield f"{label} ({len(names)}): {listing(names)}"

    def _lines(self) -> Iterator[str]:
        yield f"Audit at lam = {self.lam:.6g}: {self.verdict}"
        yield from self._findings()
        if self.diagnosis:
            yield f"diagnosis: {self.diagnosis}"


def _column(name: str) -> Any:
    return property(lambda self: self._values(name), doc=f"Each audit's `{name}`, as an array.")


@dataclass(frozen=True, eq=False, repr=False)
class PathAudit(TableReport, Sequence[Audit]):
    """One `Audit` per lam, in the order given. It is true if all passed, and `table()` has a row for each.

    Attributes
    ----------
    audits : tuple of Audit
        The same as iterating gives.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> problem = sg.Problem([[1, 0], [0, 1]], [4, 0], intercept=False)
    >>> sg.audit(problem, [1, 0.5], [[2, 0], [2, 0]]).table()["verdict"].tolist()
    ['optimal', 'suboptimal']
    """

    audits: tuple[Audit, ...]

    def __len__(self) -> int:
        return len(self.audits)

    def __getitem__(self, index: Any) -> Any:
        return PathAudit(self.audits[index]) if isinstance(index, slice) else self.audits[index]

    def __bool__(self) -> bool:
        return self.passed

    def _values(self, name: str) -> Array:
        return np.array([getattr(audit, name) for audit in self.audits])

    lams = _column("lam")
    excess_lower = _column("excess_lower")
    excess_upper = _column("excess_upper")
    excess_share = _column("excess_share")
    relative_excess = _column("relative_excess")
    coef_error = _column("coef_error")

    @property
    def worst(self) -> Audit:
        """The audit with the worst verdict and, among those, the largest `excess_share`."""
        return max(self.audits, key=lambda audit: (VERDICTS.index(audit.verdict), audit.excess_share))

    @property
    def verdict(self) -> str:
        """The worst verdict."""
        return self.worst.verdict

    @property
    def passed(self) -> bool:
        """Whether every answer passed."""
        return all(audit.passed for audit in self.audits)

    @property
    def diagnosis(self) -> Diagnosis | None:
        """One cause for all the finite answers that fail, or None if every answer passed."""
        found = [audit.diagnosis for audit in self.audits if audit.diagnosis is not None]
        return min(found, key=lambda diagnosis: diagnosis.cause == "not finite", default=None)

    def _columns(self) -> dict[str, Any]:
        first = ("lam", "verdict", "excess_lower", "excess_upper", "relative_excess")
        columns = {name: self._values(name) for name in (*first, "coef_error", "intercept_error")}
        for name in ("wrongly_zero", "wrongly_nonzero"):
            columns[name] = np.array([len(getattr(audit, name)) for audit in self.audits])
        return columns | {name: self._values(name) for name in ("size", "allowed", "excess_share")}

    def _lines(self) -> Iterator[str]:
        if not self.audits:
            yield "Audit of no lams"
            return
        verdicts = self._values("verdict").tolist()
        counts = ", ".join(f"{verdicts.count(word)} {word}" for word in VERDICTS if word in verdicts)
        yield f"Audit of {len(self)} lams: {counts}"
        yield f"the worst is at lam = {self.worst.lam:.6g}:"
        yield from self.worst._findings()
        if self.diagnosis:
            yield f"diagnosis: {self.diagnosis}"
