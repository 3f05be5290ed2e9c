"""The compatibility constants psi, rho and phi of an active set. They are computed in float64, not proved."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import orth, svdvals

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import feature_positions
from sglmg_cvx.learn.additive.basis import AdditiveBasis
from sglmg_cvx.learn.inputs import checked_matrix

# Singular values below this, among columns of length 1, count as zero.
NEGLIGIBLE = 1e-10


@dataclass(frozen=True, repr=False)
class Compatibility:
    """With `size^2` the sum of `beta_j^2` (linear) or of `||f_j||_n^2` (additive) over the active set:"""

    psi: float
    """The largest constant with `psi * size <= ||f_in||_n`."""
    rho: float
    """The largest correlation between an `f_in` and an `f_out`."""
    phi: float
    """The largest constant with `phi * size <= ||f_in + f_out||_n`."""
    phi_bound: float
    """The slides' `psi * sqrt(1 - rho^2)`, which is at most phi."""
    failure: str | None
    """Why the condition fails, or None if it holds."""

    @property
    def holds(self) -> bool:
        return self.failure is None

    def __repr__(self) -> str:
        verdict = "holds" if self.holds else f"fails, so the oracle bounds are vacuous: {self.failure}"
        return (
            f"The compatibility condition {verdict}.\n"
            f"  psi = {self.psi:.6g}, rho = {self.rho:.6g}, phi = {self.phi:.6g}"
            f" (psi sqrt(1 - rho^2) = {self.phi_bound:.6g})"
        )


def compatibility(X: Any, active: Any, *, intercept: bool = True) -> Compatibility:
    """The constants of a linear design. `active` holds column positions or names, or is a mask.

    The columns keep their scale. With an intercept they are centred.
    """
    X, is_active = _design_and_mask(X, active)
    if intercept:
        X = X - X[0]  # makes a constant column exactly zero
        X = X - X.mean(axis=0)
    X = X / np.sqrt(len(X))
    return _constants(X[:, is_active], X[:, ~is_active], len(X) - bool(intercept))


def additive_compatibility(X: Any, active: Any, *, n_knots: int | None = None) -> Compatibility:
    """The constants of the centred spline design that `SparseAdditiveRegressor` builds from X."""
    X, is_active = _design_and_mask(X, active)
    basis = AdditiveBasis.of(X, n_knots=n_knots)
    design, inside = basis(X) / np.sqrt(len(X)), is_active[basis.blocks.owners]
    return _constants(design[:, inside], design[:, ~inside], len(X) - 1)


def _constants(inside: np.ndarray, outside: np.ndarray, dimensions: int) -> Compatibility:
    span_in, span_out = _span(inside), _span(outside)
    rank_in, rank_out = span_in.shape[1], span_out.shape[1]

    def unexplained(columns: np.ndarray) -> float:
        return float(svdvals(columns - span_out @ (span_out.T @ columns))[-1])

    # The sine of the smallest angle stays accurate where its cosine, rho, rounds to 1.
    sine = unexplained(span_in) if rank_in else 1.0
    overlap = sine < NEGLIGIBLE
    rho = 1.0 if overlap else min(1.0, float(svdvals(span_in.T @ span_out).max(initial=0.0)))
    if rank_in < inside.shape[1]:
        failure = f"the {inside.shape[1]} active columns span only {rank_in} dimensions"
        return Compatibility(0.0, rho, 0.0, 0.0, failure)
    psi = float(svdvals(inside)[-1])
    if not overlap:
        return Compatibility(psi, rho, unexplained(inside), psi * sine, None)
    failure = "the inactive columns reproduce a combination of the active ones"
    if rank_in + rank_out > dimensions:
        failure += f" (they span {rank_out} and {rank_in} of only {dimensions} dimensions)"
    return Compatibility(psi, rho, 0.0, 0.0, failure)


def _span(columns: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(columns, axis=0)
    return orth(columns[:, lengths > 0] / lengths[lengths > 0], rcond=NEGLIGIBLE)


def _design_and_mask(X: Any, active: Any) -> tuple[np.ndarray, np.ndarray]:
    columns = list(getattr(X, "columns", []))
    X = checked_matrix(X, min_rows=2)
    mask = np.zeros(X.shape[1], dtype=bool)
    if np.asarray(active).dtype == bool and np.shape(active) == mask.shape:
        mask[:] = active
    else:
        mask[feature_positions("active", active, X.shape[1], columns)] = True
    if not mask.any():
        raise InputError("active must hold at least one column; received none.")
    return X, mask
