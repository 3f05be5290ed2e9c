"""The checked record that a solve is about, and that a proof is about."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.arithmetic import Numbers, like
from sglmg_cvx.model.design import Design
from sglmg_cvx.model.losses.contract import Loss
from sglmg_cvx.model.penalty import Penalty, Roles
from sglmg_cvx.model.records import read_only


@dataclass(frozen=True, eq=False)
class Data:
    """P(b0, beta) = loss(b0 + X beta + offset) + penalty(beta). Rows of weight zero are not here.

    With several responses, `design` is `SeveralResponses`, and the intercepts are its last columns.
    """

    design: Design
    loss: Loss
    penalty: Penalty
    offset: Array
    intercept: bool

    @property
    def v(self) -> Array:
        return self.loss.v

    @property
    def constant_parts(self) -> Array | None:
        """A label for each row: a constant on the rows of a label is the intercept's, or changes no loss."""
        return np.zeros(len(self.offset), dtype=np.intp) if self.intercept else self.loss.invariant_parts

    def roles(self, lam: float) -> Roles:
        return self.penalty.roles(lam)

    def with_ridge(self, ridge: Array) -> Data:
        return replace(self, penalty=self.penalty.with_ridge(ridge))

    def eta(self, intercept: Any, coef: Numbers, columns: Array | None = None) -> Numbers:
        """The linear predictor, or one for each row of `coef`. `columns` is as in `Design.times`."""
        eta = self.design.times(coef, columns)
        if not np.all(intercept == 0):  # for a ball, `!=` would be False where it is undecided
            eta = eta + like(eta, np.asarray(intercept)[..., None])
        return eta + self.offset if self.offset.any() else eta

    def with_intercept(self, columns: Array) -> Array:
        """Those columns of X, after a column of ones if the model has an intercept."""
        return np.hstack([np.ones((self.design.shape[0], int(self.intercept))), self.design.columns(columns)])


@dataclass(frozen=True, eq=False)
class Point:
    """An untrusted candidate, in floats, fractions or `arb`. `parts` holds W_j[N_j] for each of `groups`."""

    intercept: Any
    coef: Array
    groups: Array  # increasing group numbers
    parts: Array  # end to end

    def lock_arrays(self) -> None:
        for values in (self.coef, self.groups, self.parts):
            read_only(values)
