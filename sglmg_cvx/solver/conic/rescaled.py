"""Clarabel on problem (6), in units where the data have size one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.data import Data
from sglmg_cvx.model.design import Dense
from sglmg_cvx.model.penalty import Penalty
from sglmg_cvx.solver.conic.clarabel import FAILED, run_clarabel


@dataclass(frozen=True, eq=False)
class ConicAnswer:
    """In the user's units. If Clarabel gave no point, `coef` is None."""

    status: str
    intercept: float = 0.0
    coef: Array | None = None
    lengths: Array | None = None  # ||W_j|| for every group


def solve_conic(data: Data, lam: float, chosen: Array, tolerance: float) -> ConicAnswer:
    """Solve (6) with only the chosen groups, and every free column."""
    from sglmg_cvx.solver.conic.latent_model import build_model

    free, groups = data.roles(lam).free, data.groups.take(chosen)
    columns = np.flatnonzero(free | groups.covered())
    if len(columns) == 0:
        columns = np.zeros(1, dtype=np.intp)  # held at zero, since it is in no chosen group
    X = data.X[:, columns]
    centre = data.v @ X if data.intercept else np.zeros(len(columns))
    X -= centre
    # The penalty ties the penalised columns to one unit; each free column can have its own.
    spread = np.sqrt(data.v @ X**2)
    units = np.where(free[columns], spread, spread[~free[columns]].max(initial=0.0))
    units[units == 0] = 1.0
    shared_unit = units[~free[columns]].max(initial=0.0) or 1.0
    loss, eta_unit, eta_shift, loss_unit = data.loss.rescaled()
    eta_unit, loss_unit = np.float64(eta_unit), np.float64(loss_unit)  # these overflow without raising
    level = eta_shift - data.v @ data.offset if data.intercept else 0.0
    ridge = data.ridge[columns] * (eta_unit / units) ** 2 / loss_unit
    penalty = Penalty(groups.renumbered(columns), data.group_weights[chosen], free[columns], ridge)
    scaled = Data(
        Dense(X / units), loss, penalty, (data.offset + level - eta_shift) / eta_unit, data.intercept
    )
    scaled_lam = lam * eta_unit / shared_unit / loss_unit
    if not all(
        np.isfinite(part).all()
        for part in (scaled_lam, scaled.X, scaled.statistic, scaled.offset, scaled.ridge)
    ):
        return ConicAnswer(FAILED)
    model = build_model(scaled, scaled_lam)
    status = run_clarabel(model.problem, tolerance, max_step_fraction=0.9)
    if model.beta.value is None:
        return ConicAnswer(status)
    coef, lengths = np.zeros(data.X.shape[1]), np.zeros(len(data.groups))
    coef[columns] = model.beta.value * eta_unit / units
    if model.W.entries.value is not None:
        lengths[chosen] = model.W.lengths() * eta_unit / shared_unit
    intercept = level + eta_unit * float(model.intercept.value) - centre @ coef[columns]
    return ConicAnswer(status, float(intercept), coef, lengths)
