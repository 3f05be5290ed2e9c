"""Running the package's other tools on a certified solution. Each trial yields what it finds wrong."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from mpmath import fsum, mp, mpf
from numpy import ndarray as Array
from scipy import sparse

import sglmg_cvx as sg
from validation.cones import agreement
from validation.stress.exact import DIGITS, ExactProblem, contradiction, product
from validation.stress.losses import exact
from validation.stress.problems import Case

_CLEARLY = 1e-3  # the share of the optimum's size by which a wrong answer exceeds it


class Skipped(Exception):
    """The tool is not for this problem."""


class Undecided(Exception):
    """The tool said that it could not decide, which it is allowed to do."""


def _spoiled(beta: Array, exactly: ExactProblem, rng: np.random.Generator) -> Iterator[Array]:
    """Answers as faulty solvers give them, in random order. The intercepts are the last entries."""
    features = np.arange(len(beta)) < len(beta) - exactly.count
    effects = np.abs(beta) * exactly.X.std(axis=0)
    one = np.arange(len(beta)) == rng.choice(np.flatnonzero(beta) if beta.any() else 1)
    only_the_strongest = ~features | (effects == effects.max())
    factors = [1.1, np.where(features, 0.5, 1), 1 + 2 * one, 1.0 - one, 1.0 * only_the_strongest]
    for i in rng.permutation(len(factors)):
        yield beta * factors[i]


def _clearly_wrong(solution: sg.Solution, rng: np.random.Generator) -> tuple[Array, Any, mpf] | None:
    """Coefficients and an intercept that mpmath finds far from optimal, and their least excess."""
    with mp.workdps(DIGITS):
        exactly, latent = ExactProblem(solution.problem, solution.lam), solution.latent.toarray()
        beta, witness = exactly.stacked(solution.intercept, solution.coef), exact(solution.witness)
        primal = exactly.primal(solution.intercept, solution.coef, latent)
        _, u = exactly.tangent(witness, exact(beta), latent)
        # What a change in the ninth digit of each term of eta can cost is not clearly wrong.
        terms = 1e-9 * (np.abs(exactly.X) @ np.abs(beta) + np.abs(exactly.offset))
        noise = exactly.second_order_cost(exactly.eta(exact(beta)), terms * rng.choice([-1, 1], len(terms)))
        margin = max(
            _CLEARLY * (primal - exactly.loss.saturated()), noise, 1e-30 * solution.certificate.scale
        )
        for answer in _spoiled(beta, exactly, rng):
            excess = exactly.without_norm(exact(answer)) + fsum(u * answer) - primal
            if excess > margin:
                coef, intercept = np.split(answer, [-exactly.count])
                return (
                    coef.reshape(solution.coef.shape),
                    intercept.reshape(np.shape(solution.intercept))[()],
                    excess,
                )
    return None


def verdicts(case: Case, solution: sg.Solution, rng: np.random.Generator) -> Iterator[str]:
    """`audit` and `check_subgradient` accept our optimum, and reject a clearly wrong answer."""
    setting = (case.problem, solution.lam)
    if not (report := sg.audit(*setting, solution.coef, solution.intercept)):
        yield f"audit finds our own optimum {report.verdict}"
    if not (check := sg.check_subgradient(*setting, solution.coef, solution.intercept)):
        yield f"check_subgradient finds a violation of {check.worst_violation:.2g} at our own optimum"
    if wrong := _clearly_wrong(solution, rng):
        coef, intercept, excess = wrong
        report = sg.audit(*setting, coef, intercept)
        if report.passed or report.excess_upper < excess * (1 - mpf(10) ** -30):
            yield f"audit: {float(excess):.3g} or more is {report.verdict}, up to {report.excess_upper:.3g}"
        if sg.check_subgradient(*setting, coef, intercept):
            yield f"check_subgradient accepts an excess of {float(excess):.3g}"


def equivalence(case: Case, solution: sg.Solution, rng: np.random.Generator) -> Iterator[str]:
    try:
        found = sg.check_equivalence(case.problem, solution.lam)
    except sg.InputError as error:  # Proposition 2 is about three kinds of graph only
        raise Skipped from error
    if found.undecided:
        raise Undecided("the textbook solver stopped short")
    if not found.holds:
        yield f"check_equivalence blames Proposition 2, for a difference of {found.fit_difference:.2g}"


def enclosure(case: Case, solution: sg.Solution, rng: np.random.Generator) -> Iterator[str]:
    """The digits of the objective agree with the certificate, and those of the optimum with mpmath."""
    box, proved = sg.enclose(solution, digits=40), solution.certificate
    low, high = box.objective_interval
    if high < proved.lower or low > proved.upper:
        yield "enclose's objective is outside the certificate"
    if box.digits < 40:
        raise sg.CertificationError(f"enclose reached only {box.digits} digits")
    if not box.unique:
        raise Undecided("uniqueness is undecided")
    with mp.workdps(DIGITS):
        exactly = ExactProblem(case.problem, solution.lam)
        beta = np.array([mpf(text) for text in exactly.stacked(box.intercept, np.array(box.coef))])
        for bound in (exactly.lower, exactly.upper):  # its decimals were rounded too
            beta = np.where(np.abs(beta - bound) <= box.radius, bound * mpf(1), beta)
        # At a bound, the norm's share of the gradient comes from the solution's parts, which are floats.
        at_bound = ((beta != 0) & ((beta == exactly.lower) | (beta == exactly.upper))).any()
        eta, latent = exactly.eta(beta), solution.latent.toarray() if at_bound else np.zeros(0)
        r, unit = exactly.loss.residual(eta), (1e-10 if at_bound else 1e-24) * proved.scale
        dual, u = exactly.tangent(r if exactly.loss.witness_is_residual else eta, beta, latent)
        for name, value in (("dual", dual), ("primal", exactly.without_norm(beta) + fsum(u * beta))):
            if abs(value - mpf(box.objective)) > unit + mpf(10) ** -40:
                error = (value - mpf(box.objective)) / proved.scale
                yield f"enclose's optimum has a {name} objective that is off by {mp.nstr(error, 3)}"


def estimators(case: Case, solution: sg.Solution, rng: np.random.Generator) -> Iterator[str]:
    """The estimator that states the same problem finds the same optimum."""
    settings = {key: value for key, value in case.arguments.items() if key not in ("X", "y")}
    if np.any(settings.pop("ridge", 0)):  # the estimators tie it to alpha
        raise Skipped
    X, y, name = case.arguments["X"], case.arguments["y"], case.problem.family.name
    per_row = {key: settings.pop(key) for key in ("sample_weight", "offset", "strata") if key in settings}
    settings["fit_intercept"], kind = settings.pop("intercept", True), sg.GraphRegressor
    if name == "cox":
        kind, settings["ties"] = sg.GraphSurvival, case.problem.family.ties
        del settings["fit_intercept"], settings["family"]
    elif name in ("binomial", "probit", "multinomial") and (y % 1 == 0).all():
        if len(np.unique(y[case.problem.rows])) < max(2, case.problem.responses):
            raise Skipped
        kind = sg.GraphClassifier
    fitted = kind(alpha=solution.lam, **settings).fit(X, y, **per_row).solution_
    if fitted.certificate.lower > solution.objective or fitted.objective < solution.certificate.lower:
        yield f"{kind.__name__} finds another optimum"
    if fault := contradiction(fitted):
        yield f"{kind.__name__}: {fault}"


def second_proof(case: Case, solution: sg.Solution, rng: np.random.Generator) -> Iterator[str]:
    """`certify`, on the CVXPY model of a fifth of the problems that it is given, bounds the same optimum."""
    if rng.random() > 0.2 or case.problem.data.loss.conic_size is None:
        raise Skipped
    verdict, reason = agreement.second_proof(solution)
    if verdict == "undecided":
        raise Undecided(reason)
    if verdict == "contradiction":
        yield reason


def hinge(case: Case, solution: sg.Solution, rng: np.random.Generator) -> Iterator[str]:
    """The hinge model is certified on the same labels, and its upper bound is no less than its loss."""
    problem = case.problem
    if problem.family.name != "binomial" or set(problem.y[problem.rows]) != {0, 1}:
        raise Skipped
    if solution.lam == 0 or not problem.group_weights.all():
        raise Skipped
    settings = {
        key: case.arguments[key] for key in ("graph", "groups", "group_weights") if key in case.arguments
    }
    X = problem.X.toarray() if sparse.issparse(problem.X) else case.arguments["X"]
    model = sg.HingeClassifier(solution.lam, **settings).fit(X, problem.y, problem.sample_weight)
    with mp.workdps(DIGITS):
        exactly = ExactProblem(problem, solution.lam)
        eta = product(exactly.X[:, :-1], exact(model.coef_)) + model.intercept_
        loss = fsum(exactly.loss.v * np.maximum(1 - eta * (2 * problem.y[problem.rows] - 1), 0))
        if loss > model.certificate_.upper + mpf(10) ** -60:
            yield "the hinge loss alone is above the certificate"


TRIALS = {
    trial.__name__: trial for trial in (verdicts, equivalence, enclosure, estimators, hinge, second_proof)
}
