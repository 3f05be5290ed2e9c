"""Proposition 2: on three kinds of graph, problem (6) is a method with a name of its own."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.checks.answers import check_problem
from sglmg_cvx.checks.propositions.textbook import Fit, block_norms, fit_group_lasso, fit_ridge, smooth_part
from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import listing, number
from sglmg_cvx.model.records import read_only
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solution import Solution
from sglmg_cvx.solver.solve import solve
from sglmg_cvx.solver.threads import quiet_and_serial

MOST_RIDGE_COLUMNS = 5_000  # the textbook problem is solved with a dense p x p Hessian


@dataclass(frozen=True, eq=False, repr=False)
class Equivalence:
    """`solution` of (6) beside the textbook method's answer. The float64 comparison is not a proof.

    `holds` says that both `fit_difference` and `objective_difference` are at most `tol`. Those two are the
    same at every optimum, while `difference` can be large where the coefficients are not unique.
    """

    case: str  # "lasso", "group lasso" or "ridge"
    holds: bool
    tol: float
    groups: tuple[Array, ...]  # the textbook method's, in the order of their first columns
    weights: Array  # one for each of them: the least d_j among its copies
    coef: Array  # the textbook method's
    intercept: float
    difference: float  # the largest absolute one, between the coefficients or the intercepts
    fit_difference: float  # sqrt(sum_i v_i loss''_i (difference in eta_i)^2 / scale)
    objective_difference: float  # over scale
    ridge: float | None  # the alpha of loss + (alpha / 2) ||beta||^2 that has the same solution
    lam_from_ridge: float | None  # alpha ||beta_ridge|| / d, from the ridge solution alone
    solution: Solution

    def __bool__(self) -> bool:
        return self.holds

    @property
    def lam(self) -> float:
        return self.solution.lam

    def __repr__(self) -> str:
        weights = listing([float(f"{d:.6g}") for d in self.weights])
        lines = [
            f"Proposition 2 {'holds' if self.holds else 'does not hold'} at lam = {self.lam:.6g}: {self.case}"
        ]
        if self.case != "ridge":
            kind = "columns" if self.case == "lasso" else "groups"
            lines.append(f"{len(self.groups)} {kind}, with the weights {weights}")
        elif self.ridge == math.inf:
            lines.append(
                "the solution is zero, which ridge regression reaches only as alpha grows without bound"
            )
        else:
            lines.append(f"alpha = lam d / ||beta|| = {self.ridge:.12g}, with d = {weights}")
            lines.append(f"lam = alpha ||beta_ridge|| / d = {self.lam_from_ridge:.12g}")
        lines.append(
            f"differences: coefficients {self.difference:.2g}, fit {self.fit_difference:.2g}, "
            f"objective {self.objective_difference:.2g} (tol {self.tol:g})"
        )
        return "\n  ".join(lines)


def check_equivalence(
    problem: Problem, lam: float | None = None, *, ridge: float | None = None, tol: float = 1e-7
) -> Equivalence:
    """Solve (6), solve the textbook method that Proposition 2 says it equals, and compare.

    No edge gives the adaptive lasso, disjoint cliques the group lasso, and the complete graph ridge
    regression. Any other graph raises an `InputError` that says why no case applies. For the complete graph,
    give `ridge`, the alpha of loss + (alpha / 2) ||beta||^2, in place of `lam` to start from the other side.
    """
    check_problem(problem)
    if (lam is None) == (ridge is None):
        raise InputError("Give lam or, for the complete graph, ridge; not both and not neither.")
    tol, (case, groups, weights) = number(tol, "tol", positive=True), _recognise(problem)
    blocks = np.full(problem.X.shape[1], -1)
    blocks[np.concatenate(groups)] = np.arange(len(groups)).repeat([len(group) for group in groups])
    blocks[problem.unpenalized] = -1
    with quiet_and_serial():
        if ridge is not None:
            if case != "ridge" or not 0 < weights[0] < math.inf:
                raise InputError(
                    f"ridge needs the complete graph and a positive, finite weight; got the {case} case "
                    f"with the weights {listing(weights.tolist())}. Give lam."
                )
            ridge = number(ridge, "ridge")
            lam = _ridge_side(problem, blocks, ridge, weights[0])[1]
        solution, back = solve(problem, lam), None  # type: ignore[arg-type]
        costs = np.where(np.isinf(weights), math.inf, solution.lam * weights)
        if case == "ridge":
            if ridge is None:
                ridge = float(costs[0] / block_norms(solution.coef, blocks, 1)[0]) if costs[0] else 0.0
            fit, back = _ridge_side(problem, blocks, ridge, weights[0])
        else:
            fit = fit_group_lasso(problem, blocks, costs)
        largest, in_fit, in_objective = _differences(solution, fit, blocks, costs)
    holds = in_fit <= tol and in_objective <= tol
    answer = (read_only(fit.coef), fit.intercept)
    return Equivalence(
        case, holds, tol, groups, weights, *answer, largest, in_fit, in_objective, ridge, back, solution
    )


def _recognise(problem: Problem) -> tuple[str, tuple[Array, ...], Array]:
    """The case, its distinct groups, and the least weight among the copies of each."""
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
    case = "lasso" if len(ordered) == len(holder) else "ridge" if len(ordered) == 1 else "group lasso"
    if case == "ridge" and len(holder) > MOST_RIDGE_COLUMNS:
        raise InputError(
            f"problem is too large: the ridge case has a size limit of {MOST_RIDGE_COLUMNS:,} columns; "
            f"got {len(holder):,}."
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


def _differences(solution: Solution, theirs: Fit, blocks: Array, costs: Array) -> tuple[float, float, float]:
    problem, ours = solution.problem, Fit(solution.intercept, solution.coef)
    data, scale = problem.data, solution.certificate.scale
    moved, shift = theirs.coef - ours.coef, theirs.intercept - ours.intercept
    curvature = data.family.curvature(solution.witness.astype(float), data.statistic)

    def objective(fit: Fit) -> float:
        norms = block_norms(fit.coef, blocks, len(costs))
        return smooth_part(problem, fit) + float(costs[norms > 0] @ norms[norms > 0])

    return (
        float(np.abs(np.append(moved, shift)).max()),
        math.sqrt(data.v @ (curvature * (shift + data.X @ moved) ** 2) / scale),
        abs(objective(theirs) - objective(ours)) / scale,
    )
