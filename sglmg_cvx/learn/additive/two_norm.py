"""The additive model with the slides' two-norm penalty."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from sglmg_cvx.inputs.arguments import number
from sglmg_cvx.learn.additive.components import AdditiveModel
from sglmg_cvx.learn.additive.diagonal_basis import SplineDesign
from sglmg_cvx.learn.additive.two_norm_solver import TwoNormProblem
from sglmg_cvx.learn.certificates import BoundedFit, doubled
from sglmg_cvx.learn.regressor import Regressor
from sglmg_cvx.model.data import Data, Point
from sglmg_cvx.proof.certificate import Certificate, arithmetic, rounded
from sglmg_cvx.proof.two_norm import two_norm_bounds
from sglmg_cvx.solver.dual_guess import guess_dual
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.threads import quiet_and_serial


class TwoNormAdditiveRegressor(Regressor, AdditiveModel):
    """Minimises `MSE + sum_j [l1 ||f_j||_n + l2 I(f_j)]`, with a proof.

    The splines and the fitted attributes are those of `SparseAdditiveRegressor`, less `problem_` and
    `solution_`. This penalty can also make a component exactly straight: its roughness is then 0.
    The proof is about the spline design and its roughness values as stored in float64.

    Parameters
    ----------
    l1 : float
        The weight of each component's size. It must be positive.
    l2 : float
        The weight of each component's roughness.
    n_knots : int, optional
        As in `SparseAdditiveRegressor`.
    tol : float
        The largest relative gap to accept.

    Examples
    --------
    >>> import numpy as np, sglmg_cvx as sg
    >>> X = np.random.default_rng(0).uniform(-1, 1, (60, 3))
    >>> sg.TwoNormAdditiveRegressor(l1=0.3).fit(X, np.sin(3 * X[:, 1])).active_features_.tolist()
    [1]
    """

    def __init__(
        self, l1: float = 0.1, l2: float = 1e-3, *, n_knots: int | None = None, tol: float = 1e-8
    ) -> None:
        self.l1, self.l2, self.n_knots, self.tol = l1, l2, n_knots, tol

    def fit(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None) -> Self:
        l1, l2 = number(self.l1, "l1", positive=True), number(self.l2, "l2")
        tol = number(self.tol, "tol", positive=True)
        design = SplineDesign(self._training_rows(X, y, sample_weight, offset), self._family(), self.n_knots)
        with quiet_and_serial():
            fit = fit_two_norms(design.problem(0.0, 0.0), np.sqrt(design.basis.roughness), l1, l2)
        fit.require(tol)
        self._keep_components(design.basis, fit.point.coef, fit.point.intercept)
        self.objective_, self.certificate_ = fit.certificate.upper, fit.certificate
        return self


def fit_two_norms(problem: Problem, bends: np.ndarray, l1: float, l2: float) -> BoundedFit:
    """`problem` has one group of consecutive, orthonormal columns for each feature."""
    data, groups, X = problem.data, problem.groups, problem.data.design.matrix
    used = np.arange(groups.sizes.max()) < groups.sizes[:, None]

    def by_feature(values: np.ndarray) -> np.ndarray:
        table = np.zeros(values.shape[:-1] + used.shape)
        table[..., used] = values
        return table

    root, target = np.sqrt(data.v), data.loss.y - data.offset
    A, centred = by_feature(root[:, None] * (X - data.v @ X)), target - data.v @ target
    model = TwoNormProblem(A, root * centred, by_feature(bends), l1, l2)
    table = model.minimizer()

    coef, active = table[used], np.flatnonzero(table.any(axis=1))
    residual = target - X @ coef
    point = Point(float(data.v @ residual), coef, active, coef[groups.take(active).members])
    witness = residual - point.intercept, model.split(model.pull(table))[0][used] / 2
    half = certify_two_norms(data, bends, l1 / 2, l2 / 2, point, witness, problem.null_model.scale)
    return BoundedFit(point, witness, doubled(half))


def certify_two_norms(
    data: Data,
    bends: np.ndarray,
    lam: float,
    mu: float,
    point: Point,
    witness: tuple[np.ndarray, np.ndarray],
    scale: float,
    bits: int | None = None,
) -> Certificate:
    """The witness is the pair (r, w) of `proof.two_norm`."""
    with arithmetic(bits) as kind:
        guess = guess_dual(data, kind, np.array([lam]), [point], witness[0][None])
        return rounded(*two_norm_bounds(data, kind, bends, lam, mu, point, guess, witness[1]), scale)
