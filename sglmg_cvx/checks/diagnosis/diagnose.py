"""Why an answer is wrong: the explanations, in the order that they are tried."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.checks.answers import Answers
from sglmg_cvx.checks.diagnosis.confirmation import (
    FACTOR,
    FITS_WITH_FREE_FACTOR,
    distance,
    neighbouring_problem,
)
from sglmg_cvx.checks.diagnosis.mistakes import MISSING_INTERCEPT
from sglmg_cvx.checks.diagnosis.suspects import middle
from sglmg_cvx.checks.report import Audit, Diagnosis
from sglmg_cvx.model.data import Data
from sglmg_cvx.model.groups import group_lengths
from sglmg_cvx.norm.norm_solver import NormSolver
from sglmg_cvx.solver.threads import quiet_and_serial


@quiet_and_serial()
def diagnose(norm_solver: NormSolver, answers: Answers, audits: Sequence[Audit]) -> Diagnosis:
    """One cause for finite answers that all failed, from three of them spread along the path."""
    usable = answers.coef[:, norm_solver.roles.penalized].any(axis=1)
    rows = np.flatnonzero(usable & (answers.lams > 0))
    rows = rows if len(rows) else np.flatnonzero(usable) if usable.any() else np.arange(len(answers))
    rows = rows[np.argsort(-answers.lams[rows], kind="stable")]
    rows = rows[np.unique((len(rows) * np.array([0.15, 0.4, 0.7])).astype(int))]
    probes, reports = answers[rows], [audits[i] for i in rows]
    optima = [report.reference for report in reports]
    best = Answers(probes.lams, np.array([x.intercept for x in optima]), np.array([x.coef for x in optima]))
    distances = distance(norm_solver.data, probes.eta(norm_solver.data), best.eta(norm_solver.data))
    return (
        (None if usable.any() else _null_answer(norm_solver.data, probes, reports, distances))
        or _wasteful_parts(norm_solver, probes, reports)
        or neighbouring_problem(optima[0].problem, norm_solver, probes, distances, len(audits))
        or _no_cause(norm_solver.data, probes, best, reports)
    )


def _null_answer(data: Data, probes: Answers, reports: list[Audit], distances: Array) -> Diagnosis | None:
    problem, lam = reports[0].reference.problem, float(probes.lams.min())
    null = problem.null_model.intercept + data.X @ problem.null_model.coef + data.offset
    if not 0 < lam < problem.lambda_max < math.inf:
        return None
    if not middle(distance(data, probes.eta(data), null) / distances) <= FITS_WITH_FREE_FACTOR:
        return None
    least = problem.lambda_max / lam
    return Diagnosis(
        (FACTOR,),
        f"the answer is the null model, the optimum for any lam from {least:.4g} times this one"
        f"{', which includes a factor of n' * (least <= len(data.y))}. A solver that never left its start "
        "gives the same; a smaller lam tells them apart.",
        alternatives=("unconverged",),
    )


def _wasteful_parts(norm_solver: NormSolver, probes: Answers, reports: list[Audit]) -> Diagnosis | None:
    if probes.latent is None:
        return None
    data, norms = norm_solver.data, norm_solver.exactly(probes.coef).upper
    lengths = group_lengths(data.groups, probes.latent * ~data.unpenalized[data.groups.members])
    waste = probes.lams * (np.where(lengths > 0, lengths * data.group_weights, 0.0).sum(axis=1) - norms)
    left = np.array([(x.excess_upper - w) / x.allowed for x, w in zip(reports, waste, strict=True)])
    if not (middle(left) <= 1 and middle(waste / [x.excess_upper for x in reports]) > 0.99):
        return None
    return Diagnosis(
        ("decomposition",),
        "the parts add up to optimal coefficients, but cost more than their norm. Check which group each "
        "duplicated column belongs to, or pass coef alone.",
    )


def _no_cause(data: Data, probes: Answers, best: Answers, reports: list[Audit]) -> Diagnosis:
    shift = probes.intercepts - best.intercepts
    apart = distance(data, probes.coef @ data.X.T, best.coef @ data.X.T)
    only_intercept = middle(apart / np.abs(shift)) < 1e-3
    if only_intercept and data.intercept and not probes.intercepts.any():
        return Diagnosis(
            (MISSING_INTERCEPT.cause,), "the coefficients are right, but the intercept is 0 or left out."
        )
    if all(report.verdict == "invalid" for report in reports):
        return _outside_the_domain(data, probes)
    if only_intercept:
        return Diagnosis(
            ("unconverged",),
            f"the coefficients are right, but the intercept is off by {shift[np.abs(shift).argmax()]:.3g}. "
            "If X was centred, undo that in the intercept.",
        )
    return Diagnosis(
        ("unconverged",),
        "the answer looks unconverged: none of the usual mistakes explains it. If a tighter tolerance does "
        "not help, the solver has another fault.",
    )


def _outside_the_domain(data: Data, answers: Answers) -> Diagnosis:
    rule = "a nonzero value in a group of infinite weight"
    if not data.intercept and answers.intercepts.any():
        rule = "an intercept, and the problem has none"
    elif data.family.needs_negative_eta and (answers.eta(data) >= 0).any():
        rule = f"a linear predictor that is not negative on every row, as the {data.family} family needs"
    return Diagnosis(("outside the domain",), f"the answer has {rule}.")
