"""A fit as the figures see it, whether it comes from an estimator or from `solve`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.solver.solution import Solution


@dataclass(frozen=True, eq=False)
class Fit:
    solution: Any
    coef: Array  # one row per predictor and one column per response, in the units that the penalty sees
    responses: list[Any]  # their names
    standardized: bool

    @property
    def names(self) -> Any:
        return self.solution.problem.feature_names

    @property
    def sizes(self) -> Array:
        return np.hypot.reduce(np.abs(self.coef), axis=1)

    @property
    def ranking(self) -> Array:
        """The nonzero predictors, the largest first, as in `summary()`."""
        return np.argsort(-self.sizes, kind="stable")[: np.count_nonzero(self.sizes)]

    @property
    def unit(self) -> str:
        return "coefficient per standard deviation" if self.standardized else "coefficient"


def is_fit(source: Any) -> bool:
    return isinstance(source, Solution) or hasattr(source, "solution_")


def fit_of(source: Any, argument: str = "model") -> Fit:
    if not is_fit(source):
        remedy = " before fit" if hasattr(source, "summary") else ""
        remedy += ". Pass its last step, pipeline[-1]" * hasattr(source, "named_steps")
        raise InputError(
            f"{argument} must be a fitted graph estimator or a Solution; got {type(source).__name__}{remedy}."
        )
    solution = getattr(source, "solution_", source)
    coef = solution.coef.reshape(len(solution.coef), -1)
    classes = getattr(source, "classes_", getattr(solution.problem, "classes", None))
    names = getattr(source, "response_names_", None) if classes is None else classes
    responses = [f"response {k}" for k in range(coef.shape[1])] if names is None else list(names)
    return Fit(solution, coef, responses[-coef.shape[1] :], bool(getattr(source, "standardize", False)))
