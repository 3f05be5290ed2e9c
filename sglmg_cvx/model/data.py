"""The checked record that a solve is about, and that a proof is about."""

from __future__ import annotations

import copy
import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.groups import Groups
from sglmg_cvx.model.losses import Family
from sglmg_cvx.model.records import ReadOnlyArrays, read_only


@dataclass(frozen=True, eq=False)
class Roles:
    """What the penalty does to each column at some lam. The three masks partition the columns."""

    free: Array  # no group penalty: `unpenalized`, or in a group with lam d_j = 0
    penalized: Array
    fixed: Array  # held at zero: only in groups with lam d_j infinite
    ids: Array  # the groups that penalise something
    groups: Groups  # those groups, without their free columns
    weights: Array

    @cached_property
    def price(self) -> Array:
        """For each penalised column, the least weight of a group that holds it; 0 for the others."""
        return read_only(np.where(self.penalized, self.groups.smallest_weight(self.weights), 0.0))


@dataclass(frozen=True, eq=False)
class Data(ReadOnlyArrays):
    """P = sum_i v_i loss(eta_i, y_i) + lam ||beta||_{G,d} + sum_k ridge_k beta_k^2 / 2.

    Here eta = b0 + X beta + offset, and v is `sample_weight` over its sum. Rows of weight zero are not here.
    """

    X: Array
    y: Array
    family: Family
    groups: Groups
    group_weights: Array
    sample_weight: Array | None  # None for equal weights
    offset: Array
    intercept: bool
    unpenalized: Array  # a mask
    ridge: Array
    _roles: dict[float, Roles] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def v(self) -> Array:
        """Rounded; the proof derives its own."""
        weights = np.ones(len(self.y)) if self.sample_weight is None else self.sample_weight
        return weights / weights.sum()

    @cached_property
    def statistic(self) -> Array:
        """y as the loss takes it. Rounded; the proof derives its own."""
        return self.family.statistic(self.y)

    def with_ridge(self, ridge: Array) -> Data:
        """The same record with another ridge term on the same columns. It shares what was derived."""
        twin = copy.copy(self)
        vars(twin)["ridge"] = ridge
        return twin

    def roles(self, lam: float) -> Roles:
        """They are the same for every positive, finite lam. An infinite one gives the null model."""
        regime = lam if lam in (0, math.inf) else 1.0
        if regime not in self._roles:
            usable = np.isfinite(self.group_weights)
            costless = usable if regime == 0 else self.group_weights == 0
            free = self.unpenalized | self.groups.covered(costless)
            trimmed = self.groups.keeping(~free) if free.any() else self.groups
            ids = np.flatnonzero(usable & (trimmed.sizes > 0) & (regime == 1))
            groups = trimmed if len(ids) == len(trimmed) else trimmed.take(ids)
            penalized = groups.covered()
            fixed = ~(free | penalized)
            self._roles[regime] = Roles(free, penalized, fixed, ids, groups, self.group_weights[ids])
        return self._roles[regime]

    def flat_columns(self, lam: float) -> Array:
        """The columns that nothing penalises, not even a ridge term."""
        return np.flatnonzero(self.roles(lam).free & (self.ridge == 0))

    def with_intercept(self, columns: Array) -> Array:
        """Those columns of X, after a column of ones if the model has an intercept."""
        return np.hstack([np.ones((len(self.y), int(self.intercept))), self.X[:, columns]])
