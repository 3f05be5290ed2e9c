"""What an audit returns."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.inputs.arguments import listing
from sglmg_cvx.inputs.columns import Names
from sglmg_cvx.solver.solution import Solution

VERDICTS = ("optimal", "undecided", "suboptimal", "invalid")  # from the best to the worst


def outward(value: float, rounding: str) -> str:
    """Four digits of a bound, which is then still a bound."""
    return f"{float(Context(prec=4, rounding=rounding).create_decimal(value)):.4g}"


@dataclass(frozen=True)
class Diagnosis:
    """The likely reason for a wrong answer. It is evidence from a fit, and is not proved.

    `factor` is the lam that the answer solves over the lam that was asked for, if they differ.
    `alternatives` are other causes that explain the answer as well.
    """

    causes: tuple[str, ...]
    message: str
    factor: float | None = None
    alternatives: tuple[str, ...] = ()

    @property
    def cause(self) -> str:
        return " and ".join(self.causes)

    def __str__(self) -> str:
        return f"{self.cause}: {self.message}"


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """excess_lower <= P(answer) - optimum <= excess_upper is proved, and the verdict follows from it.

    The errors and the supports compare the answer with `reference`, our float64 optimum, and are not proved.
    """

    verdict: str
    tol: float
    excess_lower: float
    excess_upper: float
    coef_error: float  # the largest absolute difference
    intercept_error: float
    eta_error: float  # the largest difference in the linear predictor, which is unique even where beta is not
    wrongly_zero: Names
    wrongly_nonzero: Names
    reference: Solution
    diagnosis: Diagnosis | None = None

    @property
    def lam(self) -> float:
        return self.reference.lam

    @property
    def passed(self) -> bool:
        return self.verdict == "optimal"

    def __bool__(self) -> bool:
        """So that `assert audit(...)` can fail."""
        return self.passed

    @property
    def scale(self) -> float:
        return self.reference.certificate.scale

    @property
    def relative_excess(self) -> float:
        """`excess_upper` over `scale`, rounded up."""
        return self.excess_upper and math.nextafter(self.excess_upper / self.scale, math.inf)

    def findings(self) -> list[str]:
        interval = f"{outward(self.excess_lower, ROUND_FLOOR)} to {outward(self.excess_upper, ROUND_CEILING)}"
        relative = outward(self.relative_excess, ROUND_CEILING)
        lines = [
            "the objective is not finite"
            if self.verdict == "invalid"
            else f"excess objective {interval}, proved; at most {relative} of the scale (tol {self.tol:g})"
        ]
        if math.isfinite(self.coef_error + self.intercept_error):
            lines.append(
                f"largest error: coefficients {self.coef_error:.2g}, intercept {self.intercept_error:.2g}, "
                f"linear predictor {self.eta_error:.2g}"
            )
        for label, names in (("wrongly zero", self.wrongly_zero), ("wrongly nonzero", self.wrongly_nonzero)):
            lines += [f"{label} ({len(names)}): {listing(names)}"] if names else []
        return lines

    def __repr__(self) -> str:
        return _report(f"Audit at lam = {self.lam:.6g}: {self.verdict}", self.findings(), self.diagnosis)


@dataclass(frozen=True, eq=False, repr=False)
class PathAudit(Sequence[Audit]):
    """One `Audit` per lam, in the order given. The diagnosis looks for one cause for the whole path."""

    audits: tuple[Audit, ...]

    def __len__(self) -> int:
        return len(self.audits)

    def __getitem__(self, index: Any) -> Any:
        return PathAudit(self.audits[index]) if isinstance(index, slice) else self.audits[index]

    def __bool__(self) -> bool:
        return self.passed

    def _column(self, name: str) -> Array:
        return np.array([getattr(audit, name) for audit in self.audits])

    lams = property(lambda self: self._column("lam"))
    excess_lower = property(lambda self: self._column("excess_lower"))
    excess_upper = property(lambda self: self._column("excess_upper"))
    relative_excess = property(lambda self: self._column("relative_excess"))
    coef_error = property(lambda self: self._column("coef_error"))

    @property
    def worst(self) -> Audit:
        return max(self.audits, key=lambda audit: (VERDICTS.index(audit.verdict), audit.excess_upper))

    @property
    def verdict(self) -> str:
        return self.worst.verdict

    @property
    def passed(self) -> bool:
        return all(audit.passed for audit in self.audits)

    @property
    def diagnosis(self) -> Diagnosis | None:
        """That of the answers that hold only numbers, if any of those fails."""
        found = [audit.diagnosis for audit in self.audits if audit.diagnosis is not None]
        return min(found, key=lambda diagnosis: diagnosis.cause == "not finite", default=None)

    def table(self) -> Any:
        """A DataFrame with one row per lam."""
        import pandas as pd

        numbers = ("excess_lower", "excess_upper", "relative_excess", "coef_error", "intercept_error")
        table = pd.DataFrame({name: self._column(name) for name in ("lam", "verdict", *numbers)})
        for name in ("wrongly_zero", "wrongly_nonzero"):
            table[name] = [len(getattr(audit, name)) for audit in self.audits]
        return table

    def __repr__(self) -> str:
        if not self.audits:
            return "Audit of no lams"
        verdicts = self._column("verdict").tolist()
        counts = ", ".join(
            f"{verdicts.count(verdict)} {verdict}" for verdict in VERDICTS if verdict in verdicts
        )
        lines = [f"the worst is at lam = {self.worst.lam:.6g}:", *self.worst.findings()]
        return _report(f"Audit of {len(self)} lams: {counts}", lines, self.diagnosis)


def _report(title: str, lines: list[str], diagnosis: Diagnosis | None) -> str:
    return "\n  ".join([title, *lines, *([f"diagnosis: {diagnosis}"] if diagnosis else [])])
