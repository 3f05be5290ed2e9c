"""A summary of the neighbourhoods, and the paper's assumption (A4)."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from sglmg_cvx.inputs.arguments import listing
from sglmg_cvx.inputs.columns import Names
from sglmg_cvx.norm.graph_norm import GraphNorm
from sglmg_cvx.reports import Report
from sglmg_cvx.theory.arguments import NormOrProblem, picked, support_mask
from sglmg_cvx.theory.redundancy import needed_groups


@dataclass(frozen=True, repr=False)
class GroupStructure(Report):
    """The result of `group_structure`. It gives groups by name.

    Attributes
    ----------
    n_max : int
        The size of the largest group.
    d_min : float
        The least weight.
    duplicates : tuple of tuples
        Each set of identical groups, the cheapest first.
    needed, redundant : tuple
        Every group is in one of these. The needed groups alone give the same norm.
    """

    n_max: int
    d_min: float
    duplicates: tuple[Names, ...]
    needed: Names
    redundant: Names

    def _lines(self) -> Iterator[str]:
        count = len(self.needed) + len(self.redundant)
        yield f"{count} groups: N_max = {self.n_max}, d_min = {self.d_min:.6g}"
        yield f"identical: {listing(self.duplicates, 3) or 'none'}"
        yield f"redundant: {listing(self.redundant) or 'none'}"


def group_structure(norm: NormOrProblem) -> GroupStructure:
    """The largest size, the least weight, the identical groups and the redundant ones.

    The redundant groups can all be removed without changing the norm.

    Parameters
    ----------
    norm : GraphNorm or Problem

    Returns
    -------
    GroupStructure

    Examples
    --------
    >>> import networkx as nx
    >>> import sglmg_cvx as sg
    >>> sg.group_structure(sg.GraphNorm(nx.path_graph(4), group_weights="unit")).redundant
    (0, 3)
    """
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
class A4Check(Report):
    """The result of `check_a4`. It is true if the assumption `holds`.

    Attributes
    ----------
    groups : tuple
        The groups that lie partly inside the support.
    edges : tuple
        The edges of a graph that leave the support, as (inside, outside).
    """

    groups: Names
    edges: tuple[tuple[Hashable, Hashable], ...]

    @property
    def holds(self) -> bool:
        return not self.groups

    def __bool__(self) -> bool:
        return self.holds

    def _lines(self) -> Iterator[str]:
        if self.holds:
            yield "(A4) holds: no group lies partly inside the support"
        elif self.edges:
            yield f"(A4) fails; edges that leave the support: {listing(self.edges)}"
        else:
            yield f"(A4) fails; groups partly inside the support: {listing(self.groups)}"


def check_a4(norm: NormOrProblem, support: Any) -> A4Check:
    """Check the paper's assumption (A4): no group lies partly inside the support.

    For a graph, this says that the support is a union of connected components.

    Parameters
    ----------
    norm : GraphNorm or Problem
    support : array-like
        A mask, or columns by name or position.

    Returns
    -------
    A4Check

    Examples
    --------
    >>> import networkx as nx
    >>> import sglmg_cvx as sg
    >>> sg.check_a4(sg.GraphNorm(nx.path_graph(4)), [0, 1])
    (A4) fails; edges that leave the support: (1, 2)
    """
    groups, inside = GraphNorm.of(norm).groups, support_mask(norm, support)
    counts = groups.sums(inside.astype(float))
    straddling = picked(norm.group_names, np.flatnonzero((counts > 0) & (counts < groups.sizes)))
    if not norm.from_graph:
        return A4Check(straddling, ())
    leaving = inside[groups.owners] & ~inside[groups.members]
    ends = (picked(norm.feature_names, end[leaving]) for end in (groups.owners, groups.members))
    return A4Check(straddling, tuple(zip(*ends, strict=True)))
