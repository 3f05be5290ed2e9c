"""Why an answer is wrong: the conditions that it breaks, and the mistake that reproduces it, if one does."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sglmg_cvx.checks.answers import Answers
from sglmg_cvx.checks.diagnosis.broken_conditions import broken_conditions
from sglmg_cvx.checks.diagnosis.confirmation import EXACT, Fit, count_distinct, distances, neighbouring_fits
from sglmg_cvx.checks.diagnosis.readouts import readout_fits
from sglmg_cvx.checks.diagnosis.screen import FACTOR, middle
from sglmg_cvx.checks.propositions.conditions import Conditions, parts_of
from sglmg_cvx.checks.report import Audit, Diagnosis
from sglmg_cvx.model.data import Data
from sglmg_cvx.model.groups import group_lengths
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.threads import quiet_and_serial

# Shares, as in `Fit`. An answer with k independent numbers lands within a share s of a given point by a
# chance of about s^k, so fewer numbers must agree to more digits.
_CONVERGED, _CHANCE = 0.01, 1e-6
_GROUPS_CHANCE = 1e-3  # the same for the active groups, which alone test a factor or a rule for the weights
_WORTH_A_HINT = 0.03
_NEGLIGIBLE = 1e-4
_PRICE_OF_COMPLEXITY = 10  # each further mistake must improve the fit this many times
_AS_GOOD = 3


@quiet_and_serial()
def diagnose(answers: Answers, audits: Sequence[Audit]) -> Diagnosis:
    """One cause for finite answers that all failed, from three of them spread along the path."""
    worst = int(np.argmax([report.excess_lower / report.size for report in audits]))
    problem = audits[worst].reference.problem
    conditions = Conditions(problem.data, answers[[worst]], 1e-9)
    rows = _probes(problem, answers, audits, worst)
    probes, reports = answers[rows], [audits[i] for i in rows]
    found = _wasteful_parts(probes, reports) or _by_fits(problem, probes, reports)
    where = f" at lam = {audits[worst].lam:.6g}" * (len(answers) > 1)
    return replace(found, conditions=tuple(broken_conditions(problem, conditions, where)))


def _probes(problem: Problem, answers: Answers, audits: Sequence[Audit], worst: int) -> np.ndarray:
    """Answers that are not null say the most. On an elastic net's path, each lam has its own problem."""
    rows = np.flatnonzero([report.reference.problem is problem for report in audits])
    telling = rows[
        answers.coef[rows][:, problem.data.roles(1.0).penalized].any(axis=1) & (answers.lams[rows] > 0)
    ]
    if len(telling) == 0:
        return np.array([worst])
    rows = telling[np.argsort(-answers.lams[telling], kind="stable")]
    return rows[np.unique((len(rows) * np.array([0.15, 0.4, 0.7])).astype(int))]


def _wasteful_parts(probes: Answers, reports: list[Audit]) -> Diagnosis | None:
    if probes.latent is None:
        return None
    data = reports[0].reference.problem.data
    left = []
    for i, report in enumerate(reports):
        given, best = (parts_of(data, answer) for answer in (probes[[i]], replace(probes[[i]], latent=None)))
        longer = group_lengths(data.penalty.groups, given) - group_lengths(data.penalty.groups, best)
        waste = probes.lams[i] * np.nansum(longer * data.penalty.weights)
        left.append((report.excess_upper - waste) / min(report.allowed, report.excess_upper / 100))
    if not middle(np.array(left)) <= 1:
        return None
    return Diagnosis(
        ("decomposition",),
        "the parts add up to optimal coefficients, but cost more than their norm. Check which group each "
        "duplicated column belongs to, or pass coef alone.",
    )


def _by_fits(problem: Problem, probes: Answers, reports: list[Audit]) -> Diagnosis:
    data, optima = problem.data, [report.reference for report in reports]
    # An answer that is far from two optima is not near one of them for being farther from ours.
    ours, farthest = Answers.of(optima), math.sqrt(optima[0].certificate.scale)
    apart = np.minimum(distances(data, probes.eta(data) - ours.eta(data), ours), farthest)
    restricted = all(_only_groups_missing(data, probes[[i]]) for i in range(len(probes)))
    if restricted and not probes.coef[:, data.roles(1.0).penalized].any():
        return _null_answer(problem, float(probes.lams.min()))

    # 1. Look for a neighbouring problem whose optimum the answers are.
    fits = list(readout_fits(problem, probes, optima, apart))
    for more in neighbouring_fits(problem, probes, ours, apart):
        fits = more + fits
        converged = [fit for fit in fits if fit.share <= _limit(fit, probes)]
        if restricted or any(fit.share == EXACT for fit in converged):
            break

    # 2. Say as much as the answers can show.
    inside = (probes.coef > data.penalty.lower) & (probes.coef < data.penalty.upper) & (probes.coef != 0)
    near = [fit for fit in fits if fit.share <= _CONVERGED]
    if restricted and inside[:, data.roles(1.0).penalized].any():
        message = (
            "the answer is the optimum of a problem that lacks some groups. Check the screening rule, and "
            "that every group left out is tested again at the end."
        )
        return _with_rivals(Diagnosis(("missing groups",), message), near)
    if converged:
        return _named(converged, near, len(probes))
    if all(report.verdict == "invalid" for report in reports):
        return Diagnosis(("outside the domain",), "the objective is infinite at the answer.")
    if exact := [fit for fit in near if fit.share == EXACT]:
        changes = ", and with ".join(x.change for x in min(exact, key=_cost).suspect.mistakes)
        message = (
            f"the answer solves the problem with {changes}, but has too few active groups or coefficients "
            "to tell that from other faults, or from an early stop. A smaller lam, or a path, would tell."
        )
        return _with_rivals(Diagnosis(("ambiguous",), message), exact)
    message = (
        "the answer has converged to none of the usual mistakes. If a tighter tolerance does not help, the "
        "solver has another fault."
    )
    closest = min((fit for fit in fits if fit.suspect.complexity == 1), key=_cost)
    if closest.share <= _WORTH_A_HINT:
        change = closest.suspect.mistakes[0].change
        message += f" It is near the optimum with {change}, but not near enough to blame that."
    return Diagnosis(("unconverged",), message)


def _only_groups_missing(data: Data, answer: Answers) -> bool:
    """Whether the answer is optimal once the groups whose gradients pass their bounds are taken away."""
    found = Conditions(data, answer, 1.0)
    over = np.where(found.bound > 0, found.gradient_norms() / found.bound - 1, 0.0)
    negligible = _NEGLIGIBLE * min(over.max(), 1.0)
    weights = np.where(over > negligible, np.inf, data.penalty.weights)
    fewer = replace(data, penalty=replace(data.penalty, weights=weights))
    if not negligible > 0 or answer.coef[0, fewer.roles(1.0).fixed].any():
        return False
    return Conditions(fewer, answer, negligible).worst < negligible


def _limit(fit: Fit, probes: Answers) -> float:
    """The share within which the answers count as converged to this fit."""
    mistakes = fit.suspect.mistakes
    spent = sum(mistake.estimated for mistake in mistakes) + len(mistakes) - 1
    if count_distinct(probes.coef) < 2:  # on round data, an early stop can hit one number exactly
        return 0.0
    tests = [(count_distinct(probes.coef) - spent, _CHANCE)]
    plain_factor = fit.suspect.causes == (FACTOR,) and fit.share == EXACT
    if not plain_factor and all(x.factor > 0 and x.kind in ("groups", "factor", "ridge") for x in mistakes):
        tests.append((fit.groups - spent, _GROUPS_CHANCE))
    most = _CONVERGED / fit.suspect.complexity**2
    return min(most, *(chance ** (1 / count) if count > 0 else 0.0 for count, chance in tests))


def _cost(fit: Fit) -> float:
    return float(fit.share * _PRICE_OF_COMPLEXITY**fit.suspect.complexity)


def _named(converged: list[Fit], near: list[Fit], count: int) -> Diagnosis:
    best = min(converged, key=_cost)
    mistakes = best.suspect.mistakes
    rivals = [fit for fit in near if fit.share <= _AS_GOOD * best.share and fit is not best]
    changes = [mistake.change for mistake in mistakes]
    for rival in rivals:  # a variant of the same cause that fits as well
        if (
            rival.suspect.causes == best.suspect.causes
            and rival.suspect.complexity == best.suspect.complexity
        ):
            for i, mistake in enumerate(rival.suspect.mistakes):
                changes[i] += f" or {mistake.change}" * (mistake.change not in changes[i])
    times = "over a million" if best.share == EXACT else f"{1 / best.share:,.0f}"
    message = (
        f"the answer solves the problem with {', and with '.join(changes)}. It is {times} times nearer to "
        f"that optimum than to ours{f', judging by {count} of the lams that fail' * (count > 1)}."
    )
    if best.groups == 1 and best.suspect.causes == (FACTOR,):
        message += " With one active group, any fault in the threshold looks the same."
    factor = math.prod(mistake.factor for mistake in mistakes)
    return _with_rivals(Diagnosis(best.suspect.causes, message, None if factor == 1 else factor), rivals)


def _with_rivals(found: Diagnosis, rivals: list[Fit]) -> Diagnosis:
    others = (fit.suspect.causes for fit in rivals if not set(found.causes) <= set(fit.suspect.causes))
    alternatives = tuple(dict.fromkeys(" and ".join(causes) for causes in others))
    note = f" The answer cannot tell this from: {'; '.join(alternatives)}." if alternatives else ""
    return replace(found, message=found.message + note, alternatives=alternatives)


def _null_answer(problem: Problem, lam: float) -> Diagnosis:
    least = problem.lambda_max / lam
    return Diagnosis(
        ("null model",),
        f"the answer is the optimum for any lam from {least:.4g} times this one"
        f"{', which includes a factor of n' * (least <= len(problem.y))}. A solver that never left its "
        "start, or that screened out every group, gives the same; a smaller lam tells them apart.",
        alternatives=(FACTOR, "missing groups", "unconverged"),
    )
