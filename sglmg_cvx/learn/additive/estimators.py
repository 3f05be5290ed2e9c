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
            raise InputError(f'l3 must be a number, or "l2" to follow l2; got {self.l3!r}.')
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
    """A sum of smooth functions of a few columns, with a proof of optimality.

    It minimises `MSE + sum_j [l1 sqrt(||f_j||_n^2 + l2 I^2(f_j)) + l3 I^2(f_j)]` over cubic splines f_j.
    `I^2(f)` integrates the squared second derivative, with the column's training range mapped to [0, 1].

    Parameters
    ----------
    l1, l2 : float
        The penalties on a component's size and on its roughness.
    l3 : float or "l2"
        A further penalty on roughness. "l2" makes it equal to l2.
    n_knots : int, optional
        The number of interior knots, by default about sqrt(n).
    family : str or family
        As in `Problem`, for one response. Twice the mean loss takes the place of the MSE.
    tol, method
        As in `solve`.

    Attributes
    ----------
    active_features_ : ndarray
        The positions of the columns whose component is not zero.
    intercept_ : float
    component_norms_, component_roughness_ : ndarray
        `||f_j||_n` and `I(f_j)`.
    knots_ : list of ndarray
        Each column's interior knots. A pickle keeps only those of the active features.
    objective_, certificate_ : float, Certificate
    problem_, solution_ : Problem, Solution
        The spline design that the proof is about, and its solution at `lam = l1 / 2`.

    Examples
    --------
    >>> import numpy as np
    >>> import sglmg_cvx as sg
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(-1, 1, (100, 3))
    >>> y = 3 * X[:, 1] ** 2 + rng.standard_normal(100) / 4
    >>> sg.SparseAdditiveRegressor(l1=0.3).fit(X, y).active_features_
    array([1])
    """

    family: Any = "gaussian"


class SparseAdditiveClassifier(ProbabilityClassifier, _SingleFit):
    """`SparseAdditiveRegressor` for two classes: the loss is the mean binomial deviance.

    Parameters
    ----------
    l1, l2, l3, n_knots, tol, method
        As in `SparseAdditiveRegressor`.

    Examples
    --------
    >>> import numpy as np
    >>> import sglmg_cvx as sg
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(-1, 1, (100, 3))
    >>> y = 3 * X[:, 1] ** 2 + rng.standard_normal(100) / 4
    >>> model = sg.SparseAdditiveClassifier(l1=0.3).fit(X, y > 1)
    >>> model.predict([[0, -0.9, 0], [0, 0, 0], [0, 0.9, 0]]).tolist()
    [True, False, True]
    """
