"""Why an answer is wrong. A cause is named only if solving that other problem reproduces the answer."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.checks.answers import Answers
from sglmg_cvx.checks.mistakes import MISSING_INTERCEPT
from sglmg_cvx.checks.report import Audit, Diagnosis
from sglmg_cvx.checks.suspects import Suspect, middle, ranked_suspects
from sglmg_cvx.errors import CertificationError, InputError, NoMinimizerError
from sglmg_cvx.model.data import Data
from sglmg_cvx.norm.decomposition import group_lengths
from sglmg_cvx.norm.splitter import Splitter
from sglmg_cvx.solver.solve import solve_path

_MOST_SOLVED = 4
# The answer's distance from a suspect's optimum, as a share of its distance from ours.
_FITS, _FITS_WITH_FREE_FACTOR, _EXACT = 0.1, 0.03, 1e-6
_FACTOR = "lambda factor"


def diagnose(splitter: Splitter, answers: Answers, audits: Sequence[Audit]) -> Diagnosis:
    """One cause for finite answers that all failed, from three of them spread along the path."""
    usable = answers.coef[:, splitter.roles.penalized].any(axis=1)
    rows = np.flatnonzero(usable & (answers.lams > 0))
    rows = rows if len(rows) else np.flatnonzero(usable) if usable.any() else np.arange(len(answers))
    rows = rows[np.argsort(-answers.lams[rows], kind="stable")]
    rows = rows[np.unique((len(rows) * np.array([0.15, 0.4, 0.7])).astype(int))]
    probes, reports = answers[rows], [audits[i] for i in rows]
    optima = [report.reference for report in reports]
    best = Answers(probes.lams, np.array([x.intercept for x in optima]), np.array([x.coef for x in optima]))
    distances = _distance(splitter.data, probes.eta(splitter.data), best.eta(splitter.data))
    return (
        (None if usable.any() else _null_answer(splitter.data, probes, reports, distances))
        or _wasteful_parts(splitter, probes, reports)
        or _neighbouring_problem(splitter, probes, distances, len(audits))
        or _no_cause(splitter.data, probes, best, reports)
    )


def _distance(data: Data, eta: Array, other: Array) -> Array:
    """In the linear predictor, which is unique."""
    return np.asarray(np.sqrt((eta - other) ** 2 @ data.v))


def _null_answer(data: Data, probes: Answers, reports: list[Audit], distances: Array) -> Diagnosis | None:
    problem, lam = reports[0].reference.problem, float(probes.lams.min())
    null = problem.null_model.intercept + data.X @ problem.null_model.coef + data.offset
    if not 0 < lam < problem.lambda_max < math.inf:
        return None
    if not middle(_distance(data, probes.eta(data), null) / distances) <= _FITS_WITH_FREE_FACTOR:
        return None
    least = problem.lambda_max / lam
    return Diagnosis(
        (_FACTOR,),
        f"the answer is the null model, the optimum for any lam from {least:.4g} times this one"
        f"{', which includes a factor of n' * (least <= len(data.y))}. A solver that never left its start "
        "gives the same; a smaller lam tells them apart.",
        alternatives=("unconverged",),
    )


def _wasteful_parts(splitter: Splitter, probes: Answers, reports: list[Audit]) -> Diagnosis | None:
    if probes.latent is None:
        return None
    data, norms = splitter.data, splitter.exactly(probes.coef).upper
    lengths = group_lengths(data.groups, probes.latent * ~data.unpenalized[data.groups.members])
    waste = probes.lams * (np.where(lengths > 0, lengths * data.group_weights, 0.0).sum(axis=1) - norms)
    left = np.array([(x.excess_upper - w) / (x.tol * x.scale) for x, w in zip(reports, waste, strict=True)])
    if not (middle(left) <= 1 and middle(waste / [x.excess_upper for x in reports]) > 0.99):
        return None
    return Diagnosis(
        ("decomposition",),
        "the parts add up to optimal coefficients, but cost more than their norm. Check which group each "
        "duplicated column belongs to, or pass coef alone.",
    )


def _share_left(suspect: Suspect, probes: Answers, distances: Array) -> float:
    neighbour = suspect.neighbour
    try:
        problem = neighbour.problem()
        path = solve_path(problem, probes.lams * suspect.factor, tol=1e-8)
    except (CertificationError, NoMinimizerError, InputError):
        return math.inf
    theirs = path.intercepts[:, None] + path.coefs @ problem.X.T
    return middle(_distance(problem.data, neighbour.sign * neighbour.columns.fitted, theirs) / distances)


def _causes(suspect: Suspect) -> tuple[str, ...]:
    return tuple(mistake.cause for mistake in suspect.neighbour.mistakes) + (_FACTOR,) * (suspect.factor != 1)


def _neighbouring_problem(
    splitter: Splitter, probes: Answers, distances: Array, count: int
) -> Diagnosis | None:
    fitting: list[tuple[float, Suspect]] = []
    cutoff = math.inf
    for score, suspect in ranked_suspects(splitter, probes)[:_MOST_SOLVED]:
        repeats = any(
            _causes(x) == _causes(suspect) and (left < _EXACT or x.complexity >= suspect.complexity)
            for left, x in fitting
        )
        if score > cutoff or repeats:
            continue
        left = _share_left(suspect, probes, distances)
        if left <= (_FITS if suspect.factor_name else _FITS_WITH_FREE_FACTOR):
            fitting.append((max(left, _EXACT / 2), suspect))
            cutoff = min(cutoff, 4 * score)
    if not fitting:
        return None
    left, winner = min(fitting, key=lambda pair: pair[0] * 5 ** pair[1].complexity)
    causes = _causes(winner)
    rivals = [_causes(x) for share, x in fitting if share <= 3 * left and not set(causes) <= set(_causes(x))]
    alternatives = tuple(dict.fromkeys(map(" and ".join, rivals)))
    changes = [mistake.change for mistake in winner.neighbour.mistakes]
    if winner.factor != 1:
        name = winner.factor_name or ""
        changes.append(f"lam multiplied by {f'{name} = ' * ('n' in name)}{winner.factor:.6g}")
    message = (
        f"the answer is the optimum of the problem with {'; and with '.join(changes)}. It is "
        f"{'over a million' if left < _EXACT else f'{1 / left:,.0f}'} times nearer to that optimum than to ours"
        f"{f', judging by {len(probes)} of the {count} lams that fail' * (count > 1)}."
        f"{f' It fits as well with: ' * bool(alternatives)}{'; '.join(alternatives)}{'.' * bool(alternatives)}"
    )
    return Diagnosis(causes, message, None if winner.factor == 1 else winner.factor, alternatives)


def _no_cause(data: Data, probes: Answers, best: Answers, reports: list[Audit]) -> Diagnosis:
    shift = probes.intercepts - best.intercepts
    only_intercept = (
        middle(_distance(data, probes.coef @ data.X.T, best.coef @ data.X.T) / np.abs(shift)) < 1e-3
    )
    if only_intercept and data.intercept and not probes.intercepts.any():
        return Diagnosis(
            (MISSING_INTERCEPT.cause,),
            "the coefficients are right, but the intercept is 0 or was not passed.",
        )
    if any(report.verdict == "invalid" for report in reports):
        rule = "a linear predictor that is not negative on every row"
        if not data.intercept and probes.intercepts.any():
            rule = "an intercept, and the problem has none"
        elif not (data.family.needs_negative_eta and (probes.eta(data) >= 0).any()):
            rule = "a nonzero value in a group of infinite weight"
        return Diagnosis(("outside the domain",), f"the answer has {rule}.")
    if only_intercept:
        detail = f"the coefficients are right, but the intercept is off by {shift[np.abs(shift).argmax()]:.3g}. If X was centred, undo that in the intercept."
    else:
        detail = "no neighbouring problem that was tried explains the answer. If a tighter tolerance does not help, the solver has another fault."
    return Diagnosis(("unconverged",), detail)
