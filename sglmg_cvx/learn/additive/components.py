"""What every fitted additive model offers: its components and their sizes."""

from __future__ import annotations

from typing import Any

import numpy as np

from sglmg_cvx.inputs.arguments import feature_positions, vector
from sglmg_cvx.learn.additive.basis import AdditiveBasis
from sglmg_cvx.learn.additive.splines import ColumnBasis
from sglmg_cvx.learn.base import Model


class AdditiveModel(Model):
    """`eta = intercept_ + sum_j f_j(x_j)`, where each `f_j` has mean zero on the training rows."""

    def component(self, feature: int | str, x: Any) -> np.ndarray:
        """One fitted function `f_j`. It is linear beyond the training range.

        Parameters
        ----------
        feature : int or str
            The column's position or name.
        x : float or array-like

        Returns
        -------
        ndarray
        """
        self._require_fitted()
        (position,) = self._positions([feature])
        return self._component(position, vector([x] if np.ndim(x) == 0 else x, "x", None, "point"))

    def _without_data(self, state: dict[str, Any]) -> dict[str, Any]:
        """Knots are values of X. Predictions need those of the active features, so only they are kept."""
        active = np.isin(np.arange(len(self.basis_.columns)), self.active_features_)
        columns = [
            one if used else ColumnBasis.zero() for one, used in zip(self.basis_.columns, active, strict=True)
        ]
        basis = AdditiveBasis(tuple(columns))
        coef = np.zeros(basis.roughness.size)
        coef[active[basis.blocks.owners]] = self.basis_coef_[active[self.basis_.blocks.owners]]
        kept = {"basis_": basis, "basis_coef_": coef, "knots_": [column.knots for column in columns]}
        return super()._without_data(state | kept)

    def _positions(self, features: Any) -> list[int]:
        names = getattr(self, "feature_names_in_", ())
        return feature_positions("feature", features, self.n_features_in_, names)

    def _component(self, position: int, x: np.ndarray) -> np.ndarray:
        return self.basis_.columns[position](x) @ self.basis_coef_[self.basis_.blocks[position]]

    def _eta(self, X: np.ndarray) -> np.ndarray:
        start = np.full(len(X), self.intercept_)
        return sum((self._component(j, X[:, j]) for j in self.active_features_.tolist()), start)

    def _keep_components(self, basis: AdditiveBasis, coef: np.ndarray, intercept: float) -> None:
        self.basis_, self.basis_coef_, self.intercept_ = basis, coef, intercept
        self.knots_ = [column.knots for column in basis.columns]
        self.component_norms_ = basis.blocks.norms(coef)
        self.component_roughness_ = basis.blocks.norms(np.sqrt(basis.roughness) * coef)
        self.active_features_ = np.flatnonzero(basis.blocks.sums(np.abs(coef)))
