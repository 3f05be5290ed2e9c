"""An optimal decomposition of one vector, and whether there is another."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.inputs.arguments import listing
from sglmg_cvx.inputs.columns import Names
from sglmg_cvx.model.groups import group_lengths
from sglmg_cvx.pickling import ReadOnly
from sglmg_cvx.reports import Report

TIE = 1e-9  # in questions of structure, numbers that agree to this share of their size count as equal


@dataclass(frozen=True, eq=False, repr=False)
class Decomposition(ReadOnly, Report):
    """The cheapest way to write a vector as a sum of parts W_j. `GraphNorm.decompose` returns it.

    Only `lower` and `upper` are proved.

    Attributes
    ----------
    norm : GraphNorm
    beta : ndarray
    value : float
        The norm of `beta`, which is the parts' cost, `sum_j d_j ||W_j||`.
    parts : ndarray
        Every `W_j[N_j]`, end to end as in the paper's problem (7).
    witness : ndarray
        The vector u that is zero off the support and has dual norm 1 and `u'beta = value`.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> norm = sg.GraphNorm(groups=[[0, 1], [1, 2]], group_weights="unit")
    >>> norm.decompose([1, 4, 3]).latent.toarray().round(9)
    array([[1., 1., 0.],
           [0., 3., 3.]])
    """

    norm: Any  # a GraphNorm, whose module imports this one
    beta: Array
    value: float
    parts: Array
    witness: Array

    @cached_property
    def _bounds(self) -> tuple[float, float]:
        return self.norm.bounds(self.beta)

    @property
    def lower(self) -> float:
        """A proved lower bound on the norm."""
        return self._bounds[0]

    @property
    def upper(self) -> float:
        """A proved upper bound on the norm."""
        return self._bounds[1]

    @property
    def latent(self) -> sparse.csr_array:
        """One row W^(j) per group."""
        matrix = self.norm.groups.matrix(self.parts.copy())
        matrix.eliminate_zeros()
        return matrix

    @property
    def lengths(self) -> Array:
        """||W_j|| for every group."""
        return group_lengths(self.norm.groups, self.parts)

    @property
    def multipliers(self) -> Array:
        """The c with W_j = c_j u[N_j], for the groups of positive weight."""
        weights = self.norm.group_weights
        return np.divide(self.lengths, weights, out=np.zeros(len(weights)), where=weights > 0)

    @property
    def active_groups(self) -> Array:
        """The groups with W_j != 0. Of identical groups, the first of the cheapest stands for all."""
        return np.flatnonzero(self.lengths)

    @property
    def active_group_names(self) -> Names:
        """The names of the active groups."""
        return tuple(self.norm.group_names[j] for j in self.active_groups)

    @property
    def tight_groups(self) -> Array:
        """The groups with ||u[N_j]|| = d_j > 0, to nine digits. Only they can be active."""
        groups, weights = self.norm.groups, self.norm.group_weights
        reach = group_lengths(groups, self.witness[groups.members])
        return np.flatnonzero((weights > 0) & (reach >= weights * (1 - TIE)))

    @cached_property
    def unique(self) -> bool:
        """Whether no other parts are as cheap. Numbers that agree to nine digits count as equal."""
        groups, tight = self.norm.groups, self.tight_groups
        costless = groups.spread(1.0 * (self.norm.group_weights == 0))
        if (costless[~self.norm.unpenalized] > 1).any():
            return False
        system = groups.take(tight).incidence[:, np.flatnonzero(self.witness)].T.tocsc()
        carrying = np.abs(self.parts) > TIE * np.abs(self.beta[groups.members])
        return _is_only_solution(system, np.isin(tight, groups.owners[carrying]))

    def _lines(self) -> Iterator[str]:
        names = self.active_group_names
        yield f"Decomposition: norm {self.value:.15g}, {'unique' if self.unique else 'not unique'}"
        yield f"{len(names)} of {len(self.norm.groups)} groups active{': ' * bool(names)}{listing(names)}"


def _is_only_solution(system: sparse.csc_array, used: Array) -> bool:
    """Whether a solution c >= 0 of `system` c = z, positive exactly where `used`, is the only one."""
    from scipy.linalg.lapack import dpstrf
    from scipy.optimize import linprog

    if not used.any():
        return True
    gram = (system[:, used].T @ system[:, used]).toarray()
    if dpstrf(gram, tol=TIE * gram.diagonal().max())[2] < len(gram):
        return False
    if used.all():
        return True
    # Any other solution lies along a null direction that raises some unused multiplier.
    bounds = np.where(used[:, None], [-np.inf, np.inf], [0.0, 1.0])
    return bool(linprog(-1.0 * ~used, A_eq=system, b_eq=np.zeros(system.shape[0]), bounds=bounds).fun > -0.5)
