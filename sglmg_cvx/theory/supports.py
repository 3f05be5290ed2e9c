"""The supports that the norm can select.

A support S is selected for an open set of data if some s = u^2 > 0 on S makes groups tight that lie inside S
and cover it, and leaves every group that reaches outside S slack. So S must be a union of groups, but the
weights can rule a union out.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import listing
from sglmg_cvx.inputs.columns import Names
from sglmg_cvx.model.groups import Groups
from sglmg_cvx.reports import Report
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.theory.arguments import NormOrProblem, picked, restricted, support_mask, usable_groups
from sglmg_cvx.theory.linear_programs import Search, components
from sglmg_cvx.theory.scope import column_terms, refuse

MOST_UNIONS = 2_000
_MARGIN = 1e-5  # "positive" and "slack" mean by this share, which is above HiGHS's tolerances


@dataclass(frozen=True, repr=False)
class SupportCheck(Report):
    """The result of `check_support`. It is true if the support can be selected.

    Attributes
    ----------
    holds : bool
    groups : tuple
        If it holds, groups that can be active together and that cover the support.
    uncovered : tuple
        The columns of the support that lie in no group inside it.
    """

    holds: bool
    groups: Names
    uncovered: Names

    def __bool__(self) -> bool:
        return self.holds

    def _lines(self) -> Iterator[str]:
        if self.holds:
            yield f"Selectable, with the active groups: {listing(self.groups) or 'none'}"
        elif self.uncovered:
            yield f"Not selectable: no group inside the support holds {listing(self.uncovered)}"
        else:
            yield "Not selectable: it is a union of groups, but at these weights they are never active alone"


def check_support(norm: NormOrProblem, support: Any, *, max_seconds: float = 30.0) -> SupportCheck:
    """Whether a fit can have exactly this support, and keep it when the data change a little.

    Parameters
    ----------
    norm : GraphNorm or Problem
    support : array-like
        A mask, or columns by name or position.
    max_seconds : float, default 30
        The search raises an `InputError` after this time.

    Returns
    -------
    SupportCheck

    Examples
    --------
    >>> import networkx as nx
    >>> import sglmg_cvx as sg
    >>> sg.check_support(sg.GraphNorm(nx.path_graph(4)), [0, 1, 3])
    Not selectable: no group inside the support holds 3
    """
    return _check(norm, _usable_groups(norm), support_mask(norm, support), Search(max_seconds))


def selectable_supports(norm: NormOrProblem, *, max_seconds: float = 30.0) -> list[Names]:
    """Every support that `check_support` accepts, for a norm with at most 2,000 unions of groups.

    Parameters
    ----------
    norm : GraphNorm or Problem
    max_seconds : float, default 30
        The search raises an `InputError` after this time.

    Returns
    -------
    list of tuples
        The columns of each support by name, the smallest support first.

    Examples
    --------
    >>> import networkx as nx
    >>> import sglmg_cvx as sg
    >>> sg.selectable_supports(sg.GraphNorm(nx.path_graph(3)))
    [(), (0, 1), (1, 2), (0, 1, 2)]
    """
    ids, search = _usable_groups(norm), Search(max_seconds)
    unions: set[frozenset[int]] = {frozenset()}
    for group in norm.groups.take(ids):
        unions |= {union.union(group.tolist()) for union in unions}
        if len(unions) > MOST_UNIONS:
            raise InputError(
                f"norm has more than {MOST_UNIONS:,} unions of groups, too many to list. "
                "Ask about one support at a time with check_support."
            )
    ordered = sorted(map(sorted, unions), key=lambda union: (len(union), union))
    masks = (np.isin(np.arange(norm.groups.n_columns), union) for union in ordered)
    return [picked(norm.feature_names, np.flatnonzero(x)) for x in masks if _check(norm, ids, x, search)]


def _usable_groups(norm: NormOrProblem) -> Array:
    if isinstance(norm, Problem):
        refuse(
            "The theory of supports", column_terms(norm), "For the norm alone, pass GraphNorm.of(problem)."
        )
    return usable_groups(norm)


def _check(norm: NormOrProblem, ids: Array, support: Array, search: Search) -> SupportCheck:
    cut, ids = restricted(norm.groups, ids, support)
    inside = cut.sizes == norm.groups.sizes[ids]
    uncovered = np.flatnonzero(support)[~cut.covered(inside)]
    if len(uncovered):
        return SupportCheck(False, (), picked(norm.feature_names, uncovered))
    active: list[int] = []
    for chosen, _, piece in components(cut):
        tight = _tight_cover(piece, norm.group_weights[ids[chosen]], inside[chosen], search)
        if tight is None:
            return SupportCheck(False, (), ())
        active.extend(ids[chosen[tight]])
    return SupportCheck(True, picked(norm.group_names, np.sort(active).astype(int)), ())


def _tight_cover(groups: Groups, weights: Array, inside: Array, search: Search) -> Array | None:
    """A mask of groups that can be tight together. The unknowns are s over its ceiling, then that mask."""
    m, p = len(groups), groups.n_columns
    if inside.all() and (groups.sizes == p).all():
        return np.arange(m) == weights.argmin()
    load = groups.matrix((groups.smallest_weight(weights)[groups.members] / weights[groups.owners]) ** 2)
    is_tight = sparse.eye_array(m, format="csc")[:, inside]
    rows = [[load, None], [load, -is_tight], [None, groups.incidence[inside].T]]
    least = np.r_[np.zeros(2 * m), np.ones(p)]
    most = np.r_[np.where(inside, 1, 1 - _MARGIN), np.full(m + p, np.inf)]
    binary = np.arange(p + inside.sum()) >= p
    constraint = (sparse.block_array(rows), least, most)
    found = search.solve(np.zeros(len(binary)), [constraint], binary, np.where(binary, 0, _MARGIN))
    return None if found is None else is_tight @ found[p:] > 0.5
