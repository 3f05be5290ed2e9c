"""Sparse additive models with the slides' sparsity-smoothness penalty. They minimise

    2 mean(loss) + sum_j [l1 sqrt(||f_j||_n^2 + l2 I^2(f_j)) + l3 I^2(f_j)]

over cubic splines `f_j`. For the Gaussian family, `2 mean(loss)` is the mean squared error.
"""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from sglmg_cvx.errors import InputError, NoMinimizerError
from sglmg_cvx.inputs.arguments import number
from sglmg_cvx.learn.additive.components import AdditiveModel
from sglmg_cvx.learn.additive.diagonal_basis import SplineDesign
from sglmg_cvx.learn.certificates import doubled
from sglmg_cvx.learn.classifier import ProbabilityClassifier
from sglmg_cvx.learn.regressor import Regressor
from sglmg_cvx.solver.solve import solve


class SparseAdditiveModel(AdditiveModel):
    l3: float | str
    tol: float

    def _without_data(self, state: dict[str, Any]) -> dict[str, Any]:
        state = super()._without_data(state)
        return state | {"problem_": state["solution_"].problem}

    def _l3(self, l2: float) -> float:
        if not isinstance(self.l3, str):
            return number(self.l3, "l3")
        if self.l3 != "l2":
            raise InputError(f'l3 must be a number, or "l2" to follow l2; received {self.l3!r}.')
        return l2

    def _fit_at(self, design: SplineDesign, l1: float, l2: float, method: str) -> None:
        problem = design.problem(l2, self._l3(l2))
        try:
            solution = solve(problem, l1 / 2, tol=self.tol, method=method)
        except NoMinimizerError as error:
            if l1 == 0:
                error.args = (f"{error} Those columns are spline basis functions; use l1 > 0.",)
            raise
        self._keep_components(design.basis, design.shrinkage(l2) * solution.coef, solution.intercept)
        self.problem_, self.solution_ = problem, solution
        self.objective_, self.certificate_ = 2 * solution.objective, doubled(solution.certificate)


@dataclass(eq=False, repr=False)
class _SingleFit(SparseAdditiveModel):
    l1: float = 0.1
    l2: float = 1e-4
    l3: float | str = 0.0
    _: KW_ONLY
    n_knots: int | None = None
    tol: float = 1e-12
    method: str = "newton"

    def fit(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None) -> Self:
        rows = self._training_rows(X, y, sample_weight, offset)
        l1, l2 = number(self.l1, "l1"), number(self.l2, "l2")
        self._fit_at(SplineDesign(rows, self._family(), self.n_knots), l1, l2, self.method)
        return self


@dataclass(eq=False, repr=False, kw_only=True)
class SparseAdditiveRegressor(Regressor, _SingleFit):
    """Minimises `MSE + sum_j [l1 sqrt(||f_j||_n^2 + l2 I^2(f_j)) + l3 I^2(f_j)]`, with a proof.

    `I^2(f)` integrates `f''^2` with the feature's training range mapped to [0, 1]. `l3="l2"` ties l3 to l2.
    For another `family`, twice the mean loss takes the place of the MSE. `n_knots` is the number of
    interior knots, about sqrt(n) by default. `tol` and `method` are those of `solve`.

    Fitted: `active_features_` (positions), `intercept_`, `component(feature, x)`, `component_norms_`,
    `component_roughness_`, `knots_`, `objective_` and `certificate_`. `problem_` is the stored spline
    design that the proof is about, and `solution_` solves it at `lam = l1 / 2`.
    """

    family: Any = "gaussian"


class SparseAdditiveClassifier(ProbabilityClassifier, _SingleFit):
    """`SparseAdditiveRegressor` for two classes: the loss is the mean binomial deviance."""
