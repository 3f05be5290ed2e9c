"""A summary of the neighbourhoods, and the paper's assumption (A4)."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sglmg_cvx.inputs.arguments import listing
from sglmg_cvx.inputs.columns import Names
from sglmg_cvx.norm.graph_norm import GraphNorm
from sglmg_cvx.theory.arguments import Penalty, picked, support_mask
from sglmg_cvx.theory.redundancy import needed_groups


@dataclass(frozen=True, repr=False)
class GroupStructure:
    """Groups are given by name. `needed` and `redundant` partition them, and the first give the norm."""

    n_max: int  # the size of the largest group
    d_min: float  # the least weight
    duplicates: tuple[Names, ...]  # each set of identical groups, the cheapest first
    needed: Names
    redundant: Names

    def __repr__(self) -> str:
        return (
            f"{len(self.needed) + len(self.redundant)} groups: "
            f"N_max = {self.n_max}, d_min = {self.d_min:.6g}\n"
            f"  identical: {listing(self.duplicates, 3) or 'none'}\n"
            f"  redundant: {listing(self.redundant) or 'none'}"
        )


def group_structure(norm: Penalty) -> GroupStructure:
    """N_max, d_min, the identical groups and the redundant ones, for a `GraphNorm` or a `Problem`."""
    groups, weights, names = GraphNorm.of(norm).groups, norm.group_weights, norm.group_names
    first = groups.representatives(weights)
    copies: dict[int, list[Hashable]] = {}
    for j in np.flatnonzero(first != np.arange(len(groups))):
        copies.setdefault(first[j], [names[first[j]]]).append(names[j])
    candidates = np.unique(first[np.isfinite(weights) & (groups.sizes > 0)])
    needed = candidates[needed_groups(groups.take(candidates), weights[candidates])]
    return GroupStructure(
        n_max=int(groups.sizes.max()),
        d_min=float(weights[groups.sizes > 0].min()),
        duplicates=tuple(map(tuple, copies.values())),
        needed=picked(names, needed),
        redundant=picked(names, np.setdiff1d(np.arange(len(groups)), needed)),
    )


@dataclass(frozen=True, repr=False)
class A4Check:
    """`groups` lie partly inside the support. A graph's `edges` leave it, as (inside, outside)."""

    groups: Names
    edges: tuple[tuple[Hashable, Hashable], ...]

    @property
    def holds(self) -> bool:
        return not self.groups

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        if self.holds:
            return "(A4) holds: no group lies partly inside the support"
        if self.edges:
            return f"(A4) fails; edges that leave the support: {listing(self.edges)}"
        return f"(A4) fails; groups partly inside the support: {listing(self.groups)}"


def check_a4(norm: Penalty, support: Any) -> A4Check:
    """(A4): N_j lies in J* for each j in J*. That is, the support is a union of connected components.

    `support` is a mask, or columns by name or position.
    """
    groups, inside = GraphNorm.of(norm).groups, support_mask(norm, support)
    counts = groups.sums(inside.astype(float))
    straddling = picked(norm.group_names, np.flatnonzero((counts > 0) & (counts < groups.sizes)))
    if not norm.from_graph:
        return A4Check(straddling, ())
    leaving = inside[groups.owners] & ~inside[groups.members]
    ends = (picked(norm.feature_names, end[leaving]) for end in (groups.owners, groups.members))
    return A4Check(straddling, tuple(zip(*ends, strict=True)))
