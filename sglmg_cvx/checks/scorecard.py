"""Running a user's solver over the reference problems."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from sglmg_cvx.checks.audit.verdict import audit
from sglmg_cvx.checks.report import Audit
from sglmg_cvx.datasets.reference.recipes import LEVELS
from sglmg_cvx.datasets.reference.suite import ReferenceProblem, as_references
from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import number
from sglmg_cvx.solver.problem import Problem

_PARTS = ("coef", "intercept", "latent")


@dataclass(frozen=True, eq=False)
class Score:
    """`verdict` is the audit's, or "skipped" or "error", for which `note` has the exception's message."""

    name: str
    level: str
    verdict: str
    seconds: float  # the solver's own, on the clock
    note: str
    audit: Audit | None = None

    @property
    def relative_excess(self) -> float:
        return math.nan if self.audit is None else self.audit.relative_excess

    @property
    def excess_share(self) -> float:
        return math.nan if self.audit is None else self.audit.excess_share

    @property
    def coef_error(self) -> float:
        return math.nan if self.audit is None else self.audit.coef_error


@dataclass(frozen=True, eq=False, repr=False)
class Scorecard:
    """It is true if it passed, and `card[name]` is one problem's `Score`."""

    scores: tuple[Score, ...]
    tol: float

    def __getitem__(self, name: str) -> Score:
        return {score.name: score for score in self.scores}[name]

    def __iter__(self) -> Any:
        return iter(self.scores)

    @property
    def failures(self) -> tuple[Score, ...]:
        return tuple(score for score in self.scores if score.verdict not in ("optimal", "skipped"))

    @property
    def passed(self) -> bool:
        """Something was solved, and all that was not skipped is proved optimal within `tol`."""
        return not self.failures and any(score.verdict == "optimal" for score in self.scores)

    def __bool__(self) -> bool:
        return self.passed

    def table(self) -> Any:
        """A DataFrame with one row per problem."""
        import pandas as pd

        columns = (
            "name",
            "level",
            "verdict",
            "relative_excess",
            "coef_error",
            "seconds",
            "note",
            "excess_share",
        )
        return pd.DataFrame({key: [getattr(x, key) for x in self.scores] for key in columns}).set_index(
            "name"
        )

    def __repr__(self) -> str:
        ran = [score for score in self.scores if score.verdict != "skipped"]
        width = max((len(score.name) for score in ran), default=7)
        layout = f"{{:<{width}}}  {{:<10}}  {{:<10}}  {{:>8}}  {{:>8}}  {{:>7}}  {{}}"
        lines = [layout.format("problem", "level", "verdict", "excess", "error", "seconds", "note")]
        for score in ran:
            figures = ["" if math.isnan(x) else f"{x:.1e}" for x in (score.excess_share, score.coef_error)]
            cells = (score.name, score.level, score.verdict, *figures, f"{score.seconds:.3f}", score.note)
            lines.append(layout.format(*cells).rstrip())
        tried, solved = Counter(x.level for x in ran), Counter(x.level for x in ran if x.verdict == "optimal")
        levels = "".join(f", {level} {solved[level]}/{tried[level]}" for level in LEVELS if tried[level])
        lines.append(
            f"{'Passed' if self.passed else 'Failed'}: {solved.total()} of {len(ran)} optimal "
            f"at tol {self.tol:g}{levels}; {len(self.scores) - len(ran)} skipped"
        )
        return "\n".join(lines)


def scorecard(
    solver: Callable[[Problem, float], Any], problems: Any = None, *, tol: float = 1e-8, quiet: bool = False
) -> Scorecard:
    """Audit `solver(problem, lam)` on each reference problem, and print the result unless `quiet`.

    The solver returns `(coef, intercept)`, or `coef` alone for an intercept of 0, or a dict with `coef`,
    `intercept` and `latent` as in `audit`, or an object with `coef` and `intercept` (or `coef_` and
    `intercept_`). It raises `NotImplementedError` to skip a problem; any other exception is a failure.

    `problems` are reference problems or their names; by default, all.
    """
    if not callable(solver):
        raise InputError(f"solver must be a function of (problem, lam); got {type(solver).__name__}.")
    tol = number(tol, "tol", positive=True)
    card = Scorecard(tuple(_score(solver, reference, tol) for reference in as_references(problems)), tol)
    if not quiet:
        print(card)
    return card


def _score(solver: Callable[[Problem, float], Any], reference: ReferenceProblem, tol: float) -> Score:
    label, started = (reference.name, reference.level), time.perf_counter()
    try:
        answer = solver(reference.problem, reference.lam)
    except Exception as error:
        verdict = "skipped" if isinstance(error, NotImplementedError) else "error"
        return Score(*label, verdict, time.perf_counter() - started, _one_line(error))
    seconds = time.perf_counter() - started
    try:
        report = audit(reference.problem, reference.lam, **_arguments(answer), tol=tol)
    except InputError as error:
        return Score(*label, "error", seconds, _one_line(error))
    return Score(
        *label, report.verdict, seconds, "" if report.diagnosis is None else report.diagnosis.cause, report
    )


def _one_line(error: Exception) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())


def _arguments(answer: Any) -> dict[str, Any]:
    if isinstance(answer, Mapping) and set(answer) <= set(_PARTS):
        return dict(answer)
    for suffix in ("", "_"):
        if hasattr(answer, f"coef{suffix}"):
            return {key: getattr(answer, key + suffix, None) for key in _PARTS[:2]}
    if isinstance(answer, tuple | list) and len(answer) == 2 and hasattr(answer[0], "__len__"):
        return dict(zip(_PARTS, answer, strict=False))
    if answer is None or isinstance(answer, tuple | Mapping):
        got = list(answer) if isinstance(answer, Mapping) else [type(x).__name__ for x in answer or ()]
        raise InputError(
            f"solver must return (coef, intercept), in that order, or a dict with keys among {_PARTS}; "
            f"got {got or None}."
        )
    return {"coef": answer}
