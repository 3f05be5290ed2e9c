"""Upper bounds on the G,d-norm and on its dual, for one vector per row.

Roots and quotients are guessed, then checked by multiplying back.
A bound that fails its check is NaN.
"""

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.model.arithmetic import B
from sglmg_cvx.model.elementary import sqrt
from sglmg_cvx.model.groups import Groups


def _root_above(squares: B) -> B:
    kind = type(squares)
    root = kind.just_above(sqrt(kind.just_above(squares.magnitude().mid).mid))
    return root.only_where((root * root - squares).is_nonnegative())


def one_per_entry(targets: Array, n_targets: int) -> sparse.csr_array:
    """The 0/1 matrix that adds entry i into `targets[i]`."""
    starts = np.append(0, np.bincount(targets, minlength=n_targets).cumsum())
    order = np.argsort(targets, kind="stable")
    return sparse.csr_array((np.ones(len(order)), order, starts), shape=(n_targets, len(order)))


def norm_above(beta: B, parts: B, groups: Groups, weights: Array, price: Array) -> B:
    """A column of balls whose upper ends are at least ||beta||_{G,d}.

    `parts` holds the W_j of these groups end to end. What they leave of beta_k goes into a group of its own
    choosing at `price[k]`, the smallest weight of a group that holds column k.
    """
    kind = type(beta)
    lengths = _root_above((parts * parts).sums(one_per_entry(groups.owners, len(groups))))
    remainder = beta - parts.sums(one_per_entry(groups.members, groups.n_columns))
    return lengths @ kind(weights[:, None]) + remainder.magnitude() @ kind(price[:, None])


def dual_norm_above(u: B, groups: Groups, weights: Array) -> B:
    """A column of exact numbers that are at least max_j ||u[N_j]|| / d_j, for positive and finite d."""
    kind = type(u)
    size = u.magnitude()
    squares = (size * size).sums(groups.incidence).magnitude()
    ratios = kind.just_above(kind.just_above(squares.mid).mid / weights / weights)
    bound = kind.just_above(sqrt(ratios.mid.max(axis=1, keepdims=True)))
    reach = bound * kind(weights)
    return bound.only_where((reach * reach - squares).is_nonnegative().all(axis=1, keepdims=True))
