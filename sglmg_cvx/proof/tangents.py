"""A lower bound on any smooth convex loss, from its tangents. It needs no conjugate.

The tangent at e says that L(eta) >= height - sum(v r eta), with r the residual at e and
height = L(e) + sum(v r e). So does any average of tangents, with the same average of r and of height.
"""

from __future__ import annotations

import numpy as np

from sglmg_cvx.model.arithmetic import B
from sglmg_cvx.model.losses.contract import Loss
from sglmg_cvx.proof.orthogonal import Basis, correction


def orthogonal_tangent(loss: Loss, basis: Basis, points: B, step: B, spare: B | None) -> tuple[B, B]:
    """The r and the height of an average of tangents, where r is exactly orthogonal to the basis.

    For each lam, `points` has one eta more than the basis has columns. They are untrusted, and so is `step`,
    the size of the moves between them. If `spare` is given, r includes any share of it from 0 to 1.
    """
    # 1. The tangents at e_0, e_1, ...
    residuals = loss.residual(points)
    heights = loss.value(points) + loss.mean(residuals * points)
    r, height = residuals[:, 0], heights[:, 0]
    if spare is not None:
        r = r.widened(spare)
    if points.shape[1] == 1:
        return r, height.only_where(np.array(basis.columns.size == 0))

    # 2. Tangent k gets the share c_k / step, which moves r by -c_k (r_0 - r_k) / step.
    changes = residuals[:, :1] - residuals[:, 1:]
    shares = correction(basis, r, changes / step[:, None, None]) / step[:, None]

    # 3. It is an average if all shares are positive, that of tangent 0 included.
    average = shares.is_positive().all(axis=1) & (-shares.total() + 1.0).is_positive()
    r = r - (shares[:, None, :] @ changes)[:, 0, :]
    height = height + (shares * (heights[:, 1:] - heights[:, :1])).total()
    return r, height.only_where(average)
