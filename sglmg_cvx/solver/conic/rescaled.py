"""Clarabel on problem (6), in units where the data have size one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.model.data import Data
from sglmg_cvx.model.design import design_of
from sglmg_cvx.model.penalty import Penalty
from sglmg_cvx.solver.conic.clarabel import FAILED, run_clarabel


@dataclass(frozen=True, eq=False)
class ConicAnswer:
    """In the user's units. If Clarabel gave no point, `coef` is None."""

    status: str | None  # None if the loss has no conic form
    intercept: float = 0.0
    coef: Array | None = None
    lengths: Array | None = None  # ||W_j|| for every group


def solve_conic(data: Data, lam: float, chosen: Array, tolerance: float) -> ConicAnswer:
    """Solve (6) with only the chosen groups, and every free column."""
    if data.loss.conic_size is None:
        return ConicAnswer(None)
    import cvxpy as cp

    from sglmg_cvx.solver.conic.latent_model import build_model

    penalty, free, groups = data.penalty, data.roles(lam).free, data.penalty.groups.take(chosen)
    columns = np.flatnonzero(free | groups.covered())
    if len(columns) == 0:
        columns = np.zeros(1, dtype=np.intp)  # held at zero, since it is in no chosen group
    free = free[columns]

    # 1. Centre the columns, unless they are sparse or the model cannot take up their means.
    X, centre = data.design.matrix[:, columns], np.zeros(len(columns))
    if data.constant_parts is not None and not sparse.issparse(X):
        centre = data.v @ X
        X = X - centre

    # 2. The norm ties the penalised columns to one unit; each free column can have its own.
    spread = np.sqrt(design_of(X).squares(data.v))
    shared_unit = spread[~free].max(initial=0.0) or 1.0
    units = np.where(free & (spread > 0), spread, shared_unit)
    loss, eta_unit, eta_shift, loss_unit = data.loss.rescaled()
    eta_unit, loss_unit = np.float64(eta_unit), np.float64(loss_unit)  # these overflow without raising
    coef_units, level = eta_unit / units, eta_shift - data.v @ data.offset if data.intercept else 0.0
    scaled_lam, offset = (
        lam * eta_unit / shared_unit / loss_unit,
        (data.offset + level - eta_shift) / eta_unit,
    )
    ridge, l1_weights = (
        penalty.ridge[columns] * coef_units**2 / loss_unit,
        penalty.l1_weights[columns] * shared_unit / units,
    )
    if not all(np.isfinite(part).all() for part in (scaled_lam, offset, ridge, l1_weights, 1 / coef_units)):
        return ConicAnswer(FAILED)
    box = penalty.lower[columns] / coef_units, penalty.upper[columns] / coef_units
    scaled = Penalty(groups.renumbered(columns), penalty.weights[chosen], free, ridge, l1_weights, *box)

    # 3. Solve, and return to the user's units.
    model = build_model(
        Data(design_of(X * (1 / units)), loss, scaled, offset, data.intercept),
        scaled_lam,
        cp.Variable() if data.intercept else cp.Constant(0.0),
        cp.Variable(len(columns)),
    )
    status = run_clarabel(model.problem, tolerance, max_step_fraction=0.9)
    if model.beta.value is None:
        return ConicAnswer(status)
    coef, lengths = np.zeros(data.design.shape[1]), np.zeros(len(penalty.groups))
    coef[columns] = model.beta.value * coef_units
    if model.W.entries.value is not None:
        lengths[chosen] = model.W.lengths() * eta_unit / shared_unit
    intercept = level + eta_unit * float(model.intercept.value) - centre @ coef[columns]
    return ConicAnswer(status, float(intercept) if data.intercept else 0.0, coef, lengths)
