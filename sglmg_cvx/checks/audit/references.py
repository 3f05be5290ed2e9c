"""The solutions that an audit compares the answers with."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sglmg_cvx.checks.answers import Answers
from sglmg_cvx.checks.units import in_units, row_weights
from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import flag, fraction
from sglmg_cvx.inputs.scaling import location_and_scale
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solution import Solution
from sglmg_cvx.solver.solve import solve_path


def references(
    problem: Problem, answers: Answers, l1_ratio: float, ridge_factors: Any, standardize: bool, reference: Any
) -> tuple[Answers, Sequence[Solution]]:
    """A solution for each answer, and the answers with the lams and the units of those solutions."""
    l1_ratio, standardize = fraction(l1_ratio, "l1_ratio"), flag(standardize, "standardize")
    if reference is not None:
        if l1_ratio < 1 or standardize or ridge_factors is not None:
            raise InputError(
                "reference cannot be combined with l1_ratio, ridge_factors or standardize, which make "
                "another problem. Put the ridge term and the scaled columns into the Problem itself."
            )
        return answers, _reused(problem, answers, reference)
    if standardize:
        scale = location_and_scale(problem.X, row_weights(problem))[1]
        problem, answers = in_units(problem, scale), answers.scaled(problem, scale)
    if l1_ratio < 1:
        if problem.ridge.any() or ridge_factors is not None or not answers.lams.all():
            raise InputError(
                f"l1_ratio = {l1_ratio:g} makes the ridge term from lam, so it needs positive lams, a "
                "problem with ridge=0, and no ridge_factors."
            )
        problem, ridge_factors = problem._changed(ridge=1.0), answers.lams * (1 - l1_ratio)
        answers = replace(answers, lams=answers.lams * l1_ratio)
    return answers, solve_path(problem, answers.lams, ridge_factors=ridge_factors).solutions


def _reused(problem: Problem, answers: Answers, reference: Any) -> list[Solution]:
    several = reference if isinstance(reference, Sequence) else [reference]
    solutions: list[Any] = [getattr(one, "reference", one) for one in several]
    if not all(isinstance(one, Solution) and one.problem is problem for one in solutions):
        raise InputError(
            "reference must be a solution, a path or an earlier audit of this same Problem object; got "
            f"{type(reference).__name__}. Leave it out, or pass solve(problem, lam)."
        )
    by_lam = {one.lam: one for one in solutions}
    for lam in set(answers.lams.tolist()) - set(by_lam):
        raise InputError(f"reference must hold a solution at each lam; it has none at {lam!r}.")
    return [by_lam[lam] for lam in answers.lams]
