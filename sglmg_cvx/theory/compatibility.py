"""The compatibility constants psi, rho and phi of an active set. They are computed in float64, not proved."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import orth, svdvals

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import design_matrix, feature_positions
from sglmg_cvx.inputs.tables import column_labels
from sglmg_cvx.reports import Report

# Singular values below this, among columns of length 1, count as zero.
NEGLIGIBLE = 1e-10


@dataclass(frozen=True, repr=False)
class Compatibility(Report):
    """How far the active columns are from being collinear, among themselves and with the others.

    Here f_in and f_out are combinations of the active and of the other columns. The squared size of f_in is
    the sum over the active set of `beta_j^2` (linear models) or of `||f_j||_n^2` (additive models).

    Attributes
    ----------
    psi : float
        The largest constant with `psi * size <= ||f_in||_n`.
    rho : float
        The largest correlation between an f_in and an f_out.
    phi : float
        The largest constant with `phi * size <= ||f_in + f_out||_n`.
    phi_bound : float
        The slides' `psi * sqrt(1 - rho^2)`, which is at most phi.
    failure : str or None
        Why the condition fails, or None if it `holds`.
    """

    psi: float
    rho: float
    phi: float
    phi_bound: float
    failure: str | None

    @property
    def holds(self) -> bool:
        return self.failure is None

    def _lines(self) -> Iterator[str]:
        verdict = "holds" if self.holds else f"fails, so the oracle bounds are vacuous: {self.failure}"
        yield f"The compatibility condition {verdict}."
        yield (
            f"psi = {self.psi:.6g}, rho = {self.rho:.6g}, phi = {self.phi:.6g}"
            f" (psi sqrt(1 - rho^2) = {self.phi_bound:.6g})"
        )


def compatibility(X: Any, active: Any, *, intercept: bool = True) -> Compatibility:
    """The slides' compatibility constants of a linear design. The columns keep their scale.

    Parameters
    ----------
    X : array-like of shape (n, p)
    active : array-like
        A mask, or columns by name or position.
    intercept : bool, default True
        Whether the columns are centred.

    Returns
    -------
    Compatibility

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> round(sg.compatibility([[1, 1], [1, -1], [-1, 1], [-1, -1]], [0]).phi, 9)
    1.0
    """
    X, is_active = design_and_mask(X, active)
    if intercept:
        X = X - X[0]  # makes a constant column exactly zero
        X = X - X.mean(axis=0)
    X = X / np.sqrt(len(X))
    return constants_of(X[:, is_active], X[:, ~is_active], len(X) - bool(intercept))


def constants_of(inside: np.ndarray, outside: np.ndarray, dimensions: int) -> Compatibility:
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


def design_and_mask(X: Any, active: Any) -> tuple[np.ndarray, np.ndarray]:
    columns = column_labels(X) or []
    X = design_matrix(X)
    if len(X) < 2:
        raise InputError(f"X must have at least 2 rows; got {len(X)}.")
    mask = np.zeros(X.shape[1], dtype=bool)
    if np.asarray(active).dtype == bool and np.shape(active) == mask.shape:
        mask[:] = active
    else:
        mask[feature_positions("active", active, X.shape[1], columns)] = True
    if not mask.any():
        raise InputError("active must hold at least one column; received none.")
    return X, mask
