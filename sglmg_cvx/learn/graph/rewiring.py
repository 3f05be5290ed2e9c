"""Random graphs and groups with the degrees of given ones, by swapping the ends of pairs of edges."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.inputs.grouping import Grouping
from sglmg_cvx.model.groups import Groups

ROUNDS = 30  # each offers every edge one swap


def rewired(grouping: Grouping, rng: np.random.Generator) -> Grouping:
    """Each column keeps its number of neighbours. With groups, each keeps its size, and each column the
    number of groups that it is in. A column that stands alone stays so."""
    groups, p = grouping.groups, grouping.groups.n_columns
    if grouping.from_graph:
        edges = np.array([groups.owners, groups.members])[:, groups.owners < groups.members]
        heads, tails = _swapped(edges, p, rng, undirected=True)
        owners, members = np.concatenate([[heads, tails], [tails, heads], [np.arange(p)] * 2], axis=1)
    else:
        owners, members, shared = groups.owners, groups.members.copy(), groups.sizes[groups.owners] > 1
        members[shared] = _swapped(np.array([owners, members])[:, shared], p, rng, undirected=False)[1]
    return replace(grouping, groups=Groups.from_pairs(owners, members, len(groups), p))


def _swapped(edges: Array, p: int, rng: np.random.Generator, undirected: bool) -> Array:
    """The edges are the columns. A swap is refused if it would make a loop or repeat an edge."""

    def keys(ends: Array) -> Array:
        heads, tails = np.sort(ends, axis=0) if undirected else ends
        return heads * p + tails

    count = edges.shape[1]
    for _ in range(ROUNDS):
        # 1. Pair the edges off at random, and propose that each pair swap tails.
        if undirected:
            edges = np.where(rng.random(count) < 0.5, edges, edges[::-1])
        pairs = rng.permutation(count)[: count - count % 2].reshape(2, -1)
        proposed = np.array([edges[0, pairs], edges[1, pairs[::-1]]])

        # 2. Accept a swap if both its edges are new, among the present ones and the other proposals.
        both = np.append(keys(proposed), keys(edges))
        _, position, repeats = np.unique(both, return_inverse=True, return_counts=True)
        is_new = (repeats[position[: pairs.size]] == 1).reshape(pairs.shape)
        # Accepting them all would only cycle a small graph through a few of its forms.
        accepted = (is_new & ~(undirected & (proposed[0] == proposed[1]))).all(axis=0)
        accepted &= rng.random(len(accepted)) < 0.9
        edges[1, pairs[:, accepted]] = proposed[1][:, accepted]
    return edges
