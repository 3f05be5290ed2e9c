"""Proposition 2: on three kinds of graph, problem (6) is a method with a name of its own."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.checks.answers import check_problem
from sglmg_cvx.checks.propositions.gradient import Gradient, without_invariants
from sglmg_cvx.checks.propositions.textbook import Fit, block_norms, fit_group_lasso, fit_ridge
from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import number
from sglmg_cvx.model.records import read_only
from sglmg_cvx.reports import Report, listing
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solution import Solution
from sglmg_cvx.solver.solve import solve
from sglmg_cvx.solver.threads import quiet_and_serial

MOST_RIDGE_COLUMNS = 5_000  # the textbook problem is solved with a dense p x p Hessian
_NOISE = 2e-12  # of the objective: twice what our certificate leaves open


@dataclass(frozen=True, eq=False, repr=False)
class Equivalence(Report):
    """Our solution of (6) beside the textbook method's answer. The float64 comparison is not a proof.

    Attributes
    ----------
    case : str
        "lasso", "group lasso" or "ridge".
    holds : bool
        Whether `fit_difference` and `objective_difference` are at most `tol`. It is the truth value too.
    undecided : bool
        Whether the answers differ only because the textbook solver stopped short.
    groups, weights, coef, intercept
        The textbook method's. Each weight is the least `d_j` among the copies of its group.
    difference : float
        The largest difference in a coefficient or the intercept. It is large where they are not unique.
    fit_difference, objective_difference : float
        In the linear predictor and in the objective, against the certificate's scale.
    ridge, lam_from_ridge : float or None
        The alpha of the ridge regression that has the same solution, and the lam that it maps back to.
    solution : Solution
        Ours.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> problem = sg.Problem([[1, 0], [0, 1]], [3, 4], groups=[[0, 1]], intercept=False, group_weights="unit")
    >>> round(sg.check_equivalence(problem, 0.5).ridge, 9)
    0.125
    """

    case: str
    holds: bool
    tol: float
    groups: tuple[Array, ...]
    weights: Array
    coef: Array
    intercept: float
    difference: float
    fit_difference: float
    objective_difference: float
    ridge: float | None
    lam_from_ridge: float | None
    solution: Solution
    undecided: bool = False

    def __bool__(self) -> bool:
        return self.holds

    @property
    def lam(self) -> float:
        """The lam of `solution`."""
        return self.solution.lam

    def _lines(self) -> Iterator[str]:
        verdict = "holds" if self.holds else "is undecided" if self.undecided else "does not hold"
        yield f"Proposition 2 {verdict} at lam = {self.lam:.6g}: {self.case}"
        weights = listing([float(f"{d:.6g}") for d in self.weights])
        if self.case != "ridge":
            kind = "columns" if self.case == "lasso" else "groups"
            yield f"{len(self.groups)} {kind}, with the weights {weights}"
        elif self.ridge == math.inf:
            yield "the solution is zero, which ridge regression reaches only as alpha grows without bound"
        else:
            yield f"alpha = lam d / ||beta|| = {self.ridge:.12g}, with d = {weights}"
            yield f"lam = alpha ||beta_ridge|| / d = {self.lam_from_ridge:.12g}"
        yield (
            f"differences: coefficients {self.difference:.2g}, fit {self.fit_difference:.2g}, "
            f"objective {self.objective_difference:.2g} (tol {self.tol:g})"
        )
        if self.undecided:
            yield "by the textbook's own objective, its solver found no better point than our solution"


def check_equivalence(
    problem: Problem, lam: float | None = None, *, ridge: float | None = None, tol: float = 1e-7
) -> Equivalence:
    """Solve (6), solve the textbook method that Proposition 2 says it equals, and compare.

    Parameters
    ----------
    problem : Problem
        No edge gives the adaptive lasso, disjoint cliques the group lasso, and the complete graph ridge
        regression. Any other graph raises an `InputError` that says why no case applies.
    lam : float
        The penalty level of (6).
    ridge : float
        For the complete graph, in place of `lam`: the alpha of ``loss + (alpha / 2) ||beta||^2``.
    tol : float
        The largest difference that passes.

    Returns
    -------
    Equivalence
        It is true if the two agree.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> report = sg.check_equivalence(sg.Problem([[1, 0], [0, 1]], [4, 0], intercept=False), 0.5)
    >>> report.case, report.holds
    ('lasso', True)
    """
    check_problem(problem)
    if (lam is None) == (ridge is None):
        raise InputError("Give lam or, for the complete graph, ridge; not both and not neither.")
    tol, (case, groups, weights) = number(tol, "tol", positive=True), _recognise(problem)
    # The block of each column of `problem.data`; -1 for one that is not penalised.
    blocks = np.full(problem.X.shape[1], -1)
    blocks[np.concatenate(groups)] = np.arange(len(groups)).repeat([len(group) for group in groups])
    blocks = np.resize(blocks.repeat(problem.responses), problem.data.design.shape[1])
    blocks[problem.data.penalty.unpenalized] = -1
    with quiet_and_serial():
        if ridge is not None:
            if case != "ridge" or not 0 < weights[0] < math.inf:
                raise InputError(
                    f"ridge needs the complete graph and a positive, finite weight; got the {case} case "
                    f"with the weights {listing(weights.tolist())}. Give lam."
                )
            ridge = number(ridge, "ridge")
            lam = _ridge_side(problem, blocks, ridge, weights[0])[1]
        solution, back = solve(problem, lam, method="newton"), None  # type: ignore[arg-type]
        costs = np.where(np.isinf(weights), math.inf, solution.lam * weights)
        if case == "ridge":
            if ridge is None:
                ridge = float(costs[0] / block_norms(solution.point.coef, blocks, 1)[0]) if costs[0] else 0.0
            fit, back = _ridge_side(problem, blocks, ridge, weights[0])
        else:
            fit = fit_group_lasso(problem, blocks, costs)
        largest, in_fit, in_objective, beaten = _compare(solution, fit, blocks, costs, ridge)
    holds = in_fit <= tol and in_objective <= tol
    answer, differences = (
        problem.unflattened(fit.intercept, read_only(fit.coef))[::-1],
        (largest, in_fit, in_objective),
    )
    return Equivalence(
        case, holds, tol, groups, weights, *answer, *differences, ridge, back, solution, not (holds or beaten)
    )


def _recognise(problem: Problem) -> tuple[str, tuple[Array, ...], Array]:
    """The case, its distinct groups, and the least weight among the copies of each."""
    if problem.data.penalty.has_kinks:
        raise InputError(
            "No case of Proposition 2 applies: it is about the norm alone, and this problem has l1_weights "
            "or bounds. Use audit or check_subgradient."
        )
    least: dict[bytes, tuple[int, float]] = {}
    for j, (group, d) in enumerate(zip(problem.groups, problem.group_weights.tolist(), strict=True)):
        if len(group):
            first, before = least.get(group.tobytes(), (j, d))
            least[group.tobytes()] = (first, min(before, d))
    holder = np.full(problem.X.shape[1], -1)
    for j, _ in least.values():
        if (other := holder[problem.groups[j]].max()) >= 0:
            raise InputError(f"No case of Proposition 2 applies: {_why_not(problem, int(other), j)}")
        holder[problem.groups[j]] = j
    ordered = sorted(least.values(), key=lambda item: problem.groups[item[0]][0])
    singles = len(ordered) == len(holder) * problem.responses  # with K responses, a column is a group of K
    case = "lasso" if singles else "ridge" if len(ordered) == 1 else "group lasso"
    if case == "ridge" and len(holder) * problem.responses > MOST_RIDGE_COLUMNS:
        raise InputError(
            f"problem is too large: the ridge case has a size limit of {MOST_RIDGE_COLUMNS:,} columns; "
            f"got {len(holder) * problem.responses:,}."
        )
    weights = read_only(np.array([d for _, d in ordered]))
    return case, tuple(problem.groups[j] for j, _ in ordered), weights


def _why_not(problem: Problem, i: int, j: int) -> str:
    """Groups i and j meet, and differ."""
    groups, names = problem.groups, problem.feature_names
    shared = np.intersect1d(groups[i], groups[j])[0]
    if not problem.from_graph:
        return (
            f"it needs groups that are disjoint or identical, but {problem.group_names[i]!r} and "
            f"{problem.group_names[j]!r} differ and share column {names[shared]!r}."
        )
    ends = (i, j)
    if j in groups[i]:
        third = np.setxor1d(groups[i], groups[j])[0]
        shared, ends = (i, (j, third)) if third in groups[i] else (j, (i, third))
    return (
        "it needs a graph with no edge, disjoint cliques or the complete graph, but "
        f"{names[ends[0]]!r} and {names[ends[1]]!r} are both joined to {names[shared]!r} "
        "and not to each other."
    )


def _ridge_side(problem: Problem, blocks: Array, alpha: float, d: float) -> tuple[Fit, float]:
    """The ridge solution, and the lam that it maps to: NaN where many do."""
    fit = fit_ridge(problem, np.where(blocks < 0, 0.0, alpha))
    return fit, float(alpha * block_norms(fit.coef, blocks, 1)[0] / d)


def _compare(
    solution: Solution, fit: Fit, blocks: Array, costs: Array, ridge: float | None
) -> tuple[float, float, float, bool]:
    """The three differences, and whether the textbook's answer beats ours by the textbook's own objective.

    Only that refutes the proposition. Otherwise ours is the better solution of both problems.
    """
    data, scale = solution.problem.data, solution.certificate.scale
    ours, theirs = (Gradient(data, x.intercept, x.coef) for x in (solution.point, fit))

    def objective(at: Gradient, alpha: float | None) -> float:
        norms = block_norms(at.beta[:-1], blocks, len(costs))
        penalties = costs * norms if alpha is None else alpha * norms**2 / 2
        return float(data.loss.deviance(at.eta) + at.ridge @ at.beta**2 / 2 + penalties[norms > 0].sum())

    moved = without_invariants(data, theirs.eta - ours.eta, data.v)
    noise = _NOISE * (scale + abs(solution.objective)) + ours.rounding**2
    noise += ours.rounding * math.sqrt(scale)  # eta itself is rounded, which moves the loss at first order
    return (
        float(np.abs(theirs.beta - ours.beta).max()),
        math.sqrt(abs(moved @ ours.hessian.times(moved)) / scale),
        abs(objective(theirs, None) - objective(ours, None)) / scale,
        bool(objective(theirs, ridge) < objective(ours, ridge) - noise),
    )
