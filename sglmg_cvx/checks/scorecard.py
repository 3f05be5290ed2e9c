"""Running a user's solver over the reference problems."""

from __future__ import annotations

import math
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sglmg_cvx.checks.audit.verdict import audit
from sglmg_cvx.checks.report import Audit, PathAudit
from sglmg_cvx.datasets.reference.recipe import LEVELS
from sglmg_cvx.datasets.reference.suite import ReferenceProblem, as_references
from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import flag, number
from sglmg_cvx.pickling import Stored
from sglmg_cvx.reports import TableReport, aligned, listing

_PARTS = ("coef", "intercept", "latent")


class Demands(NamedTuple):
    """What a test may ask of an answer beyond its objective."""

    coef_tol: float
    same_support: bool

    @classmethod
    def checked(cls, coef_tol: float | None, same_support: bool) -> Demands:
        most = math.inf if coef_tol is None else number(coef_tol, "coef_tol")
        return cls(most, flag(same_support, "same_support"))

    def unmet(self, report: Audit | PathAudit) -> Iterator[tuple[str, Audit]]:
        for single in _singles(report):
            if not max(single.coef_error, single.intercept_error) <= self.coef_tol:
                yield f"an error exceeds coef_tol = {self.coef_tol:g}", single
            if self.same_support and (single.wrongly_zero or single.wrongly_nonzero):
                yield "the support differs", single


def _singles(report: Audit | PathAudit | None) -> list[Audit]:
    return [] if report is None else list(report) if isinstance(report, PathAudit) else [report]


def _largest(name: str) -> Any:
    def largest(score: Score) -> float:
        return max((getattr(single, name) for single in _singles(score.audit)), default=math.nan)

    return property(largest, doc=f"The audit's `{name}`; on a path, the largest. NaN without an audit.")


@dataclass(frozen=True, eq=False)
class Score(Stored):
    """How a solver did on one reference problem.

    Attributes
    ----------
    name, level : str
        The problem's.
    verdict : str
        The audit's; or "inaccurate" if only `coef_tol` or `same_support` fails; or "skipped" or "error".
    seconds : float
        The solver's own time, on the clock.
    note : str
        The cause of a failure, or the exception's message.
    audit : Audit, PathAudit or None
        The full report.
    traceback : str
        That of the solver's exception, if it raised one.

    Examples
    --------
    >>> from sglmg_cvx.testing import scorecard
    >>> scorecard(lambda problem, lam: 1 / 0, "gaussian-lasso", quiet=True)["gaussian-lasso"].note
    'ZeroDivisionError: division by zero'
    """

    name: str
    level: str
    verdict: str
    seconds: float
    note: str
    audit: Audit | PathAudit | None = None
    traceback: str = ""

    excess_share = _largest("excess_share")
    relative_excess = _largest("relative_excess")
    coef_error = _largest("coef_error")


@dataclass(frozen=True, eq=False, repr=False)
class Scorecard(TableReport):
    """It is true if it passed. `card[name]` is one problem's `Score`, and `table()` has a row for each.

    Attributes
    ----------
    scores : tuple of Score
        The same as iterating gives.
    tol : float
        The audits' tolerance.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> from sglmg_cvx.testing import scorecard
    >>> scorecard(sg.solve, "gaussian-lasso", quiet=True).table()["verdict"].to_dict()
    {'gaussian-lasso': 'optimal'}
    """

    scores: tuple[Score, ...]
    tol: float

    def __getitem__(self, name: str) -> Score:
        return {score.name: score for score in self.scores}[name]

    def __iter__(self) -> Iterator[Score]:
        return iter(self.scores)

    @property
    def failures(self) -> tuple[Score, ...]:
        """The scores that are neither optimal nor skipped."""
        return tuple(score for score in self.scores if score.verdict not in ("optimal", "skipped"))

    @property
    def passed(self) -> bool:
        """Whether something was solved, and nothing failed."""
        return not self.failures and any(score.verdict == "optimal" for score in self.scores)

    def __bool__(self) -> bool:
        return self.passed

    def _columns(self) -> dict[str, Any]:
        names = ("level", "verdict", "relative_excess", "coef_error", "seconds", "note", "excess_share")
        return {name: [getattr(score, name) for score in self.scores] for name in names}

    def _index(self) -> tuple[str, list[str]]:
        return "name", [score.name for score in self.scores]

    def _lines(self) -> Iterator[str]:
        ran = [score for score in self.scores if score.verdict != "skipped"]
        rows = [["problem", "level", "verdict", "excess", "error", "seconds", "note"]]
        for score in ran:
            figures = ["" if math.isnan(x) else f"{x:.1e}" for x in (score.excess_share, score.coef_error)]
            rows.append(
                [score.name, score.level, score.verdict, *figures, f"{score.seconds:.3f}", score.note]
            )
        yield from aligned(rows, "<<<>>><")
        for score in [score for score in ran if score.traceback][:1]:
            yield f"The first error, on {score.name}; card[name].traceback has each:"
            yield score.traceback.rstrip()
        tried, solved = Counter(x.level for x in ran), Counter(x.level for x in ran if x.verdict == "optimal")
        levels = "".join(f", {level} {solved[level]}/{tried[level]}" for level in LEVELS if tried[level])
        yield (
            f"{'Passed' if self.passed else 'Failed'}: {solved.total()} of {len(ran)} optimal "
            f"at tol {self.tol:g}{levels}; {len(self.scores) - len(ran)} skipped"
        )

    def __repr__(self) -> str:
        return "\n".join(self._lines())  # the first line is the table's header, so nothing is indented


def scorecard(
    solver: Any = None,
    problems: Any = None,
    *,
    path_solver: Callable[..., Any] | None = None,
    tol: float = 1e-8,
    coef_tol: float | None = None,
    same_support: bool = False,
    quiet: bool = False,
) -> Scorecard:
    """Audit a solver on each reference problem.

    Parameters
    ----------
    solver : callable or dict
        ``solver(problem, lam)`` returns ``(coef, intercept)``, or `coef` alone for an intercept of 0, or a
        dict with `coef`, `intercept` and `latent` as in `audit`, or an object with `coef` and `intercept`
        (or `coef_` and `intercept_`). It raises `NotImplementedError` to skip a problem. Or a dict of such
        answers by the problem's name, with one row per lam for a path; a name left out is skipped.
    problems : optional
        Reference problems or their names; by default, all.
    path_solver : callable, optional
        ``path_solver(problem, lams)`` returns the same with one row per lam. It gets the problems that are
        paths, or all if there is no `solver`. Without it, `solver` is called at each lam of a path.
    tol, coef_tol, same_support
        As in `assert_optimal`.
    quiet : bool
        Whether to leave the result unprinted.

    Returns
    -------
    Scorecard
        It is true if something was solved and nothing failed.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> from sglmg_cvx.testing import scorecard
    >>> scorecard(sg.solve, ["gaussian-lasso", "poisson-offset"], same_support=True, quiet=True).passed
    True
    """
    usable = callable(solver) or isinstance(solver, Mapping) or (solver is None and path_solver is not None)
    if not usable:
        raise InputError(f"solver must be a function of (problem, lam); got {type(solver).__name__}.")
    if not (path_solver is None or callable(path_solver)):
        raise InputError(f"path_solver must be a function of (problem, lams); got {path_solver!r}.")
    tol, demands = number(tol, "tol", positive=True), Demands.checked(coef_tol, same_support)
    references = as_references(problems)
    if isinstance(solver, Mapping) and (unknown := set(solver) - {x.name for x in references}):
        raise InputError(
            f"Each answer must be named after a problem; got {listing(sorted(unknown, key=str))}."
        )
    card = Scorecard(tuple(_score(solver, path_solver, x, tol, demands) for x in references), tol)
    if not quiet:
        print(card)
    return card


def _score(solver: Any, path_solver: Any, case: ReferenceProblem, tol: float, demands: Demands) -> Score:
    started, lams = time.perf_counter(), case.lams
    one_by_one = callable(solver) and len(lams) > 1 and path_solver is None
    try:
        if isinstance(solver, Mapping):
            answer = solver.get(case.name, NotImplementedError("no answer was given"))
        elif one_by_one:
            # Each answer is copied at once, since a solver may reuse its arrays.
            answer = [deepcopy(_arguments(solver(case.problem, lam))) for lam in lams]
        elif solver is None or len(lams) > 1:
            answer = path_solver(case.problem, np.array(lams))
        else:
            answer = solver(case.problem, case.lam)
    except Exception as error:
        answer = error
    score = Score(case.name, case.level, "error", time.perf_counter() - started, "")
    if isinstance(answer, NotImplementedError):
        return replace(score, verdict="skipped", note=_one_line(answer))
    if isinstance(answer, Exception):
        trace = "" if isinstance(solver, Mapping) else "".join(traceback.format_exception(answer))
        return replace(score, note=_one_line(answer), traceback=trace)
    try:
        arguments = _stacked(answer) if one_by_one else _arguments(answer)
        report = audit(case.problem, lams if len(lams) > 1 else case.lam, **arguments, tol=tol)
    except InputError as error:
        return replace(score, note=_one_line(error))
    if not report.passed:
        return replace(score, verdict=report.verdict, note=report.diagnosis.cause, audit=report)
    complaint = next((text for text, _ in demands.unmet(report)), "")
    return replace(score, verdict="inaccurate" if complaint else "optimal", note=complaint, audit=report)


def _one_line(error: Exception) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())


def _stacked(answers: list[dict[str, Any]]) -> dict[str, Any]:
    given = [key for key, value in answers[0].items() if value is not None]
    return {key: [answer.get(key) for answer in answers] for key in given}


def _arguments(answer: Any) -> dict[str, Any]:
    if isinstance(answer, Mapping) and set(answer) <= set(_PARTS):
        return dict(answer)
    if hasattr(answer, "coef_"):  # scikit-learn has a row for each response or class
        coef = answer.coef_
        if isinstance(coef, np.ndarray) and coef.ndim == 2:
            coef = coef[0] if len(coef) == 1 else coef.T
        return {"coef": coef, "intercept": getattr(answer, "intercept_", None)}
    for suffix in ("", "s"):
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
