"""K_G: how few groups an optimal decomposition needs.

With the dual witness u, the optimal decompositions of beta are W_j = t_j u[N_j] for the t >= 0 on the tight
groups with E't = beta / u on the support. K_G(beta) counts the nonzeros of the sparsest such t.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpz_mat
from numpy import ndarray as Array
from scipy import sparse
from scipy.optimize import nnls

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import listing
from sglmg_cvx.inputs.columns import Names
from sglmg_cvx.model.groups import Groups
from sglmg_cvx.norm.decomposition import TIE
from sglmg_cvx.norm.graph_norm import GraphNorm
from sglmg_cvx.reports import Report
from sglmg_cvx.theory.arguments import NormOrProblem, picked, restricted, support_mask, usable_groups
from sglmg_cvx.theory.linear_programs import Search, components

_SLACK = 1e-5  # given exact equations over many scales, HiGHS can wrongly call them infeasible
LARGEST_PIECE = 2_000  # connected columns in a support: its dense matrix is factorised


@dataclass(frozen=True, eq=False, repr=False)
class SparsestDecomposition(Report):
    """The result of `sparsest_decomposition`. Its `count` is K_G(beta).

    Attributes
    ----------
    groups : tuple
        The names of the groups that have a part.
    latent : sparse array
        One row W_j per group.
    """

    groups: Names
    latent: sparse.csr_array

    @property
    def count(self) -> int:
        return len(self.groups)

    def _lines(self) -> Iterator[str]:
        yield f"K_G(beta) = {self.count}, with the groups: {listing(self.groups) or 'none'}"


def sparsest_decomposition(norm: GraphNorm, beta: Any, *, max_seconds: float = 30.0) -> SparsestDecomposition:
    """Of the cheapest decompositions of a vector, one with the fewest parts. Their number is K_G(beta).

    The search is exact. K_G(beta) jumps as beta moves, so numbers that agree to nine digits count as equal.

    Parameters
    ----------
    norm : GraphNorm or Problem
    beta : array-like
    max_seconds : float, default 30
        The search raises an `InputError` after this time.

    Returns
    -------
    SparsestDecomposition

    Examples
    --------
    >>> import networkx as nx
    >>> import sglmg_cvx as sg
    >>> sg.sparsest_decomposition(sg.GraphNorm(nx.cycle_graph(6)), [1] * 6).count
    2
    """
    ids, search = usable_groups(norm), Search(max_seconds)
    groups, weights, found = norm.groups, norm.group_weights, GraphNorm.of(norm).decompose(beta)
    u, t, support = found.witness, found.multipliers, found.witness != 0
    target = groups.spread(t)[support]
    tight = ids[(groups.norms(u)[ids] >= weights[ids] * (1 - TIE)) | (t[ids] > 0)]
    cut, tight = restricted(groups, tight, support)
    different, copy_of = np.unique(cut.representatives(weights[tight]), return_inverse=True)
    active = np.bincount(copy_of, t[tight]) > 0
    sparsest = np.zeros(len(groups))
    for chosen, columns, piece in components(cut.take(different)):
        sparsest[tight[different[chosen]]] = _sparsest(piece, target[columns], active[chosen], search)
    latent = groups.matrix(sparsest[groups.owners] * u[groups.members])
    latent.eliminate_zeros()
    return SparsestDecomposition(picked(norm.group_names, np.flatnonzero(sparsest)), latent)


def _sparsest(groups: Groups, target: Array, active: Array, search: Search) -> Array:
    """The sparsest t >= 0 with E't = target, given the mask `active` of one solution.

    The unknowns are t over its ceiling, then a mask of t > 0.
    """
    m, p = len(groups), groups.n_columns
    ceiling = np.minimum.reduceat(target[groups.members], groups.starts[:-1])
    if m == 1:
        return ceiling
    shares = groups.matrix(ceiling[groups.owners] / target[groups.members]).T
    if _rank(groups) == m and (fractions := _exact_fit(shares, active)) is not None:
        return fractions * ceiling  # the only solution
    identity = sparse.eye_array(m)
    rows = sparse.block_array([[shares, None], [-identity, identity], [None, groups.incidence.T]])
    least = np.r_[np.full(p, 1 - _SLACK), np.zeros(m), np.ones(p)]
    constraints = [(rows, least, np.r_[np.full(p, 1 + _SLACK), np.full(m + p, np.inf)])]
    binary = np.arange(2 * m) >= m
    while (found := search.solve(binary.astype(float), constraints, binary)) is not None:
        # The equations had some slack, so check the choice to nine digits, and ask for another if it fails.
        used = found[m:] > 0.5
        if (fractions := _exact_fit(shares, used)) is not None:
            return fractions * ceiling
        constraints.append((np.r_[np.zeros(m), ~used], 1, np.inf))
    raise RuntimeError("HiGHS found no optimal decomposition, although one exists.")


def _exact_fit(shares: Any, used: Array) -> Array | None:
    """Some x >= 0 on the mask `used` with shares @ x = 1, if there is one."""
    fractions = np.zeros(len(used))
    fractions[used] = nnls(shares[:, used].toarray(), np.ones(shares.shape[0]))[0]
    fractions[fractions < TIE / 10] = 0
    return fractions if np.abs(shares @ fractions - 1).max() <= TIE else None


@dataclass(frozen=True, repr=False)
class KGBounds(Report):
    """The result of `k_g_bounds`.

    Attributes
    ----------
    lower : int
        The fewest groups that cover the support.
    upper : int
        The rank of the groups' membership matrix on the support.
    """

    lower: int
    upper: int

    def _lines(self) -> Iterator[str]:
        yield f"K_G = {self.lower}" if self.lower == self.upper else f"{self.lower} <= K_G <= {self.upper}"


def k_g_bounds(norm: NormOrProblem, support: Any, *, max_seconds: float = 2.0) -> KGBounds:
    """Bounds on K_G, the largest K_G(beta) of any vector within a support.

    Parameters
    ----------
    norm : GraphNorm or Problem
    support : array-like
        A mask, or columns by name or position.
    max_seconds : float, default 2
        After this time, the lower bound is the one that the search has reached.

    Returns
    -------
    KGBounds

    Examples
    --------
    >>> import networkx as nx
    >>> import sglmg_cvx as sg
    >>> sg.k_g_bounds(sg.GraphNorm(nx.cycle_graph(6)), range(6))
    2 <= K_G <= 4
    """
    pieces, search = _pieces(norm, support), Search(max_seconds)
    upper = sum(map(_rank, pieces))
    return KGBounds(sum(_least_cover(piece, search) for piece in pieces), upper)


def k_g_above(norm: NormOrProblem, support: Any) -> int:
    """The upper bound alone, which needs no search."""
    return sum(map(_rank, _pieces(norm, support)))


def _pieces(norm: NormOrProblem, support: Any) -> list[Groups]:
    ids, mask = usable_groups(norm), support_mask(norm, support)
    cut, ids = restricted(norm.groups, ids, mask)
    barred = np.flatnonzero(mask)[~cut.covered()]
    if len(barred):
        raise InputError(
            "support must lie in groups of finite weight; "
            f"{listing(picked(norm.feature_names, barred))} do not."
        )
    return [
        piece for _, _, piece in components(cut.take(np.unique(cut.representatives(norm.group_weights[ids]))))
    ]


def _rank(groups: Groups) -> int:
    if len(groups) == 1:
        return 1
    _check_size(groups.n_columns)
    return fmpz_mat(groups.incidence.astype(int).toarray().tolist()).rank()


def _least_cover(groups: Groups, search: Search) -> int:
    if groups.sizes.max() == groups.n_columns:
        return 1
    count, covering = np.ones(len(groups)), [(groups.incidence.T, 1, np.inf)]
    relaxed = search.attempt(count, covering, False).fun
    reached = search.attempt(count, covering, True).mip_dual_bound
    return math.ceil(max(groups.n_columns / groups.sizes.max(), relaxed or 0, reached or 0) - 1e-6)


def _check_size(columns: int) -> None:
    if columns > LARGEST_PIECE:
        raise InputError(
            f"The support is too large for K_G: {columns:,} of its columns are connected, and the size "
            f"limit is {LARGEST_PIECE:,}. The size of the support is always an upper bound."
        )
