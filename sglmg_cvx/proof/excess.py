"""A candidate's objective from both sides. With the optimum's bounds, that brackets its excess.

Each function takes one candidate a row, and returns `arb` balls whose lower ends are at most the objective
and balls whose upper ends are at least it. What cannot be decided is NaN.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from flint import arb
from numpy import ndarray as Array

from sglmg_cvx.model.arithmetic import Balls
from sglmg_cvx.proof.balls.scalars import to_arb
from sglmg_cvx.proof.bounds import Evaluator
from sglmg_cvx.proof.column_terms import within_bounds
from sglmg_cvx.proof.norm_bounds import one_per_entry
from sglmg_cvx.proof.norm_interval import norm_interval
from sglmg_cvx.proof.primal import without_norm

_root = np.frompyfunc(lambda square: square.nonnegative_part().sqrt(), 1, 1)
INFINITE = np.array(arb("inf"), dtype=object)


def summed_objective(
    evaluator: Evaluator, lams: Array, intercepts: Array, coef: Array, split: tuple[Array, Array, Array]
) -> tuple[Array, Array]:
    """P, for coefficients and an untrusted guess at their groups, parts and dual witness."""
    data, columns = evaluator.data, np.flatnonzero(coef.any(axis=0))
    barred = coef[:, data.roles(1.0).fixed].any(axis=1)
    norm = norm_interval(data.penalty, evaluator.kind(coef), *split)
    return _with_loss(evaluator, lams, intercepts, evaluator.kind(coef[:, columns]), columns, norm, barred)


def latent_objective(
    evaluator: Evaluator, lams: Array, intercepts: Array, latent: Array
) -> tuple[Array, Array]:
    """The objective of (7), for parts in its layout. beta is their exact sum."""
    data, kind, groups = evaluator.data, evaluator.kind, evaluator.data.penalty.groups
    entries = np.flatnonzero(latent.any(axis=0))
    columns, members = np.unique(groups.members[entries], return_inverse=True)
    beta = kind(latent[:, entries]).sums(one_per_entry(members, len(columns)))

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
    return _with_loss(evaluator, lams, intercepts, beta, columns, (cost, cost), barred)


def _with_loss(
    evaluator: Evaluator,
    lams: Array,
    intercepts: Array,
    beta: Balls,
    columns: Array,
    penalty: tuple[Array, Array],
    barred: Any,
) -> tuple[Array, Array]:
    data = evaluator.data
    eta = data.eta(intercepts, beta, columns)

    # The objective is infinite at what the model lacks, beyond the bounds, and outside the loss's domain.
    inside, beyond = within_bounds(data.penalty, beta, columns)
    outside = barred | beyond | ((intercepts != 0) & (not data.intercept))
    if data.loss.needs_negative_eta:
        outside |= eta.is_nonnegative().any(axis=1)
    rest = without_norm(data, lams, eta, beta, columns)
    lower, upper = (rest + to_arb(lams) * end for end in penalty)
    return np.where(outside, INFINITE, lower), np.where(outside | ~inside, INFINITE, upper)
