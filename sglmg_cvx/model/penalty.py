"""The penalty contract: the graph norm, and a term of each column's own."""

from __future__ import annotations

import copy
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.groups import Groups
from sglmg_cvx.model.records import read_only


@dataclass(frozen=True, eq=False)
class Roles:
    """What the graph norm does to each column at some lam. The first three masks partition the columns."""

    free: Array  # outside the norm: `unpenalized`, or in a group with lam d_j = 0
    penalized: Array
    fixed: Array  # held at zero by an infinite lam d_j or lam c_k
    ids: Array  # the groups that penalise something
    groups: Groups  # those groups, without their free columns
    weights: Array
    l1_weights: Array  # c, or zeros where lam is zero or infinite

    @cached_property
    def price(self) -> Array:
        """For each penalised column, the least weight of a group that holds it; 0 for the others."""
        return read_only(np.where(self.penalized, self.groups.smallest_weight(self.weights), 0.0))


@dataclass(frozen=True, eq=False)
class Penalty:
    """lam ||beta||_{G,d} + sum_k h_k(beta_k), with h_k(b) = lam c_k |b| + ridge_k b^2 / 2 in a box about 0.

    `weights` is d, `l1_weights` is c, and the box is from `lower` to `upper`. The fields from `unpenalized`
    on may be given as one value for all columns.
    """

    groups: Groups
    weights: Array
    unpenalized: Any = False
    ridge: Any = 0.0
    l1_weights: Any = 0.0
    lower: Any = -math.inf
    upper: Any = math.inf
    _roles: dict[float, Roles] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        for name in ("unpenalized", "ridge", "l1_weights", "lower", "upper"):
            vars(self)[name] = read_only(np.full(self.groups.n_columns, getattr(self, name)))

    @cached_property
    def bounded(self) -> Array:
        return np.isfinite(self.lower) | np.isfinite(self.upper)

    @cached_property
    def has_kinks(self) -> bool:
        """Whether some h_k is more than a ridge term."""
        return bool(self.bounded.any() or self.l1_weights.any())

    def with_ridge(self, ridge: Array) -> Penalty:
        """The same penalty with another ridge term. The two share their roles."""
        twin = copy.copy(self)
        vars(twin)["ridge"] = ridge
        return twin

    def roles(self, lam: float) -> Roles:
        """They are the same for every positive, finite lam. An infinite one gives the null model."""
        regime = lam if lam in (0, math.inf) else 1.0
        if regime not in self._roles:
            self._roles[regime] = self._find_roles(regime)
        return self._roles[regime]

    def _find_roles(self, regime: float) -> Roles:
        usable = np.isfinite(self.weights)
        free = self.unpenalized | self.groups.covered(usable if regime == 0 else self.weights == 0)
        if regime == math.inf:
            free &= self.l1_weights == 0
        trimmed = self.groups.keeping(~free) if free.any() else self.groups
        ids = np.flatnonzero(usable & (trimmed.sizes > 0) & (regime == 1))
        groups = trimmed if len(ids) == len(trimmed) else trimmed.take(ids)
        penalized, l1_weights = groups.covered(), self.l1_weights * (regime == 1)
        return Roles(free, penalized, ~(free | penalized), ids, groups, self.weights[ids], l1_weights)

    def costless_columns(self, lam: float) -> Array:
        """The columns that cost nothing inside their bounds."""
        roles = self.roles(lam)
        return np.flatnonzero(roles.free & (self.ridge == 0) & (roles.l1_weights == 0))

    def flat_columns(self, lam: float) -> Array:
        """The columns that cost nothing and have no bounds."""
        costless = self.costless_columns(lam)
        return costless[~self.bounded[costless]]

    def for_responses(self, count: int, intercepts: bool) -> Penalty:
        """For `SeveralResponses`: a group holds its columns for every response, and intercepts come last."""
        extra = count * intercepts
        of_intercepts = {"unpenalized": True, "ridge": 0, "l1_weights": 0, "lower": -np.inf, "upper": np.inf}
        columns = {
            name: np.append(getattr(self, name).repeat(count), np.full(extra, value))
            for name, value in of_intercepts.items()
        }
        return Penalty(self.groups.for_responses(count, extra), self.weights, **columns)
