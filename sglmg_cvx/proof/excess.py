"""A candidate's objective from both sides. With the optimum's bounds, that brackets its excess.

Each function takes one candidate a row, and returns `arb` balls whose lower ends are at most the objective
and balls whose upper ends are at least it. What cannot be decided is NaN. `ridges` is as in `upper_bound`.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from flint import arb
from numpy import ndarray as Array

from sglmg_cvx.model.arithmetic import Balls
from sglmg_cvx.model.data import Data
from sglmg_cvx.proof.balls.scalars import to_arb
from sglmg_cvx.proof.column_terms import within_bounds
from sglmg_cvx.proof.norm_bounds import one_per_entry
from sglmg_cvx.proof.norm_interval import norm_interval
from sglmg_cvx.proof.primal import without_norm

_root = np.frompyfunc(lambda square: square.nonnegative_part().sqrt(), 1, 1)
INFINITE = np.array(arb("inf"), dtype=object)


def summed_objective(
    data: Data,
    kind: type[Balls],
    lams: Array,
    intercepts: Array,
    coef: Array,
    split: tuple[Array, Array, Array],
    ridges: Array | None,
) -> tuple[Array, Array]:
    """P, for coefficients and an untrusted guess at their groups, parts and dual witness."""
    columns = np.flatnonzero(coef.any(axis=0))
    barred = coef[:, data.roles(1.0).fixed].any(axis=1)
    norm = norm_interval(data.penalty, kind(coef), *split)
    return _with_loss(data, lams, intercepts, kind(coef[:, columns]), columns, norm, barred, ridges)


def latent_objective(
    data: Data,
    kind: type[Balls],
    lams: Array,
    intercepts: Array,
    coef: Array,
    latent: Array,
    ridges: Array | None,
) -> tuple[Array, Array]:
    """The objective of (7), for parts in its layout. beta is their exact sum.

    `coef` is read only for the columns in no group, which are the intercepts of several responses.
    """
    groups = data.penalty.groups
    entries, ungrouped = np.flatnonzero(latent.any(axis=0)), np.flatnonzero(~groups.covered())
    columns, members = np.unique(np.append(groups.members[entries], ungrouped), return_inverse=True)
    terms = np.hstack([latent[:, entries], coef[:, ungrouped]])
    beta = kind(terms).sums(one_per_entry(members, len(columns)))

    entries = entries[~data.penalty.unpenalized[groups.members[entries]]]
    usable = np.isfinite(data.penalty.weights[groups.owners[entries]])
    barred, entries = latent[:, entries[~usable]].any(axis=1), entries[usable]
    ids, owners = np.unique(groups.owners[entries], return_inverse=True)
    parts, adding = kind(latent[:, entries]), one_per_entry(owners, len(ids))
    used = (adding @ (latent[:, entries] != 0).T).T > 0
    costs = np.full(used.shape, arb(0), dtype=object)
    costs[used] = (
        _root((parts * parts).sums(adding)[used].to_arb()) * data.penalty.weights[ids[used.nonzero()[1]]]
    )
    cost = costs.sum(axis=1)
    return _with_loss(data, lams, intercepts, beta, columns, (cost, cost), barred, ridges)


def _with_loss(
    data: Data,
    lams: Array,
    intercepts: Array,
    beta: Balls,
    columns: Array,
    penalty: tuple[Array, Array],
    barred: Any,
    ridges: Array | None,
) -> tuple[Array, Array]:
    eta = data.eta(intercepts, beta, columns)

    # The objective is infinite at what the model lacks, beyond the bounds, and outside the loss's domain.
    inside, beyond = within_bounds(data.penalty, beta, columns)
    outside = barred | beyond | ((intercepts != 0) & (not data.intercept))
    if data.loss.needs_negative_eta:
        outside |= eta.is_nonnegative().any(axis=1)
    rest = without_norm(data, lams, eta, beta, columns, ridges)
    lower, upper = (rest + to_arb(lams) * end for end in penalty)
    return np.where(outside, INFINITE, lower), np.where(outside | ~inside, INFINITE, upper)
