"""Problem (7): with one copy of a column for each group that holds it, (6) is an ordinary group lasso."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.checks.answers import check_problem
from sglmg_cvx.checks.units import row_weights
from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import MOST_CELLS
from sglmg_cvx.inputs.vectors import real_array
from sglmg_cvx.model.design import design_of
from sglmg_cvx.model.records import read_only
from sglmg_cvx.reports import Report
from sglmg_cvx.solver.problem import Problem


@dataclass(frozen=True, eq=False, repr=False)
class Duplicated(Report):
    """The design and the disjoint groups of (7). lam and the family are the problem's own.

    Attributes
    ----------
    X : array or sparse matrix
        A column for each copy, group after group.
    groups : tuple of arrays
        Consecutive ranges of those columns.
    group_weights : array
        One for each group.
    columns, labels : array
        The original column and the group of each copy, counted from 0.
    unpenalized, ridge, l1_weights, bounds
        As in `Problem`, for each copy.
    y, sample_weight, offset, intercept
        As in `Problem`. They are the problem's own, unless a ridge term was turned into rows.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> from sglmg_cvx.testing import duplicate
    >>> duplicate(sg.Problem([[1, 2, 3]], [1], groups=[[0, 1], [1, 2]])).X
    array([[1., 2., 2., 3.]])
    """

    X: Any
    groups: tuple[Array, ...]
    group_weights: Array
    columns: Array
    labels: Array
    unpenalized: Array
    ridge: Array
    l1_weights: Any = 0.0
    bounds: tuple[Any, Any] = (-np.inf, np.inf)
    y: Any = None
    sample_weight: Array | None = None
    offset: Array | None = None
    intercept: bool = True
    responses: int = 1

    @property
    def sizes(self) -> Array:
        """The number of copies in each group."""
        return np.bincount(self.labels, minlength=len(self.groups))

    @property
    def starts(self) -> Array:
        """The first copy of each group."""
        return self.sizes.cumsum() - self.sizes

    def fold(self, latent: Any) -> Array:
        """Add up each column's copies.

        Parameters
        ----------
        latent : array
            One value per copy, or a row of K with K responses. A path has one such array per lam.

        Returns
        -------
        array
            The original coefficients.
        """
        values, width = real_array(latent, "latent"), len(self.columns)
        shape = (width,) if self.responses == 1 else (width, self.responses)
        values = values[:, 0] if values.shape == (width, 1) and width > 1 else values
        if shape not in (values.shape, values.shape[1:]):
            raise InputError(
                f"latent must have one value per duplicated column, of shape {shape}, or one such row per "
                f"lam; got shape {values.shape}.{' Transpose it.' * (width in values.shape)}"
            )
        order, axis = np.argsort(self.columns, kind="stable"), -len(shape)
        firsts = np.unique(self.columns[order], return_index=True)[1]
        return np.add.reduceat(values.take(order, axis), firsts, axis=axis)

    def _lines(self) -> Iterator[str]:
        n, width = self.X.shape
        yield f"Duplicated: {n} rows, {width} columns, {len(self.groups)} disjoint groups"


def duplicate(problem: Problem) -> Duplicated:
    """The input for a solver of disjoint groups. Its coefficients can go to `audit` as `latent`.

    A ridge term on a column in several groups is a term on the sum of its copies. Under squared error it
    becomes two more rows of X. Under another loss it is refused, as is a nonzero bound on such a column.

    Parameters
    ----------
    problem : Problem
        With overlapping groups or not.

    Returns
    -------
    Duplicated
        A sparse X stays sparse, unless it gains such rows.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> from sglmg_cvx.testing import duplicate
    >>> duplicate(sg.Problem([[1, 2, 3]], [1], groups=[[0, 1], [1, 2]])).fold([1, 2, 4, 8])
    array([1., 6., 8.])
    """
    check_problem(problem)
    columns, starts, X = problem.groups.members, problem.groups.starts, problem.X
    copied = np.bincount(columns) > 1
    ridged, limits = copied & (problem.ridge > 0), np.abs(problem.bounds)
    _refuse(problem, copied & ((limits > 0) & (limits < np.inf)).any(axis=0), "bound but 0 or infinity")
    _refuse(problem, ridged & (not problem.data.loss.quadratic), "ridge term, unless the loss is Gaussian,")
    cells = (X.shape[0] + 2 * ridged.sum()) * len(columns)
    if sparse.issparse(X) and not ridged.any():
        cells = np.diff(X.indptr)[columns].sum()
    if cells > MOST_CELLS:
        raise InputError(
            f"problem is too large to duplicate: that takes {cells:,} cells, and the size limit is "
            f"{MOST_CELLS:,}. Use a sparser graph, or pass each clique once in groups."
        )
    rows = {name: getattr(problem, name) for name in ("X", "y", "sample_weight", "offset", "intercept")}
    rows |= _ridge_as_rows(problem, ridged) if ridged.any() else {}
    return Duplicated(
        X=rows.pop("X")[:, columns],
        groups=tuple(np.split(read_only(np.arange(len(columns))), starts[1:-1])),
        group_weights=problem.group_weights,
        columns=columns,
        labels=read_only(problem.groups.owners.copy()),
        unpenalized=problem.unpenalized[columns],
        ridge=(problem.ridge * ~ridged)[columns],
        l1_weights=problem.l1_weights[columns],  # optimal parts never cancel, so each copy can bear the term
        bounds=(problem.bounds[0][columns], problem.bounds[1][columns]),
        responses=problem.responses,
        **rows,
    )


def _refuse(problem: Problem, coupled: Array, term: str) -> None:
    if coupled.any():
        raise InputError(
            f"problem must have no {term} on a column in several groups; got one on "
            f"{problem.describe_columns(np.flatnonzero(coupled) * problem.responses)}. It applies to the sum "
            "of the copies, so the duplicated problem would be no group lasso. Remove it there."
        )


def _ridge_as_rows(problem: Problem, ridged: Array) -> dict[str, Any]:
    """Two rows for each such column, on either side of the mean row, so that the intercept does not change.

    The loss is a mean, so the old rows are stretched about the mean row to make up for the new ones.
    """
    X, weights = design_of(problem.X).columns(np.arange(len(ridged))), row_weights(problem)
    y, added = problem.y - problem.offset, 2 * np.count_nonzero(ridged)
    centre, level = (problem.intercept * np.average(x, axis=0, weights=weights) for x in (X, y))
    stretch = np.sqrt(1 + added / len(X))
    steps = np.zeros((added // 2, len(ridged)))
    steps[np.arange(len(steps)), np.flatnonzero(ridged)] = np.sqrt(
        problem.ridge[ridged] * (len(X) + added) / 2
    )
    y = level + np.concatenate([stretch * (y - level), np.zeros((added, *y.shape[1:]))])
    weights = np.append(weights, np.full(added, weights.mean()))
    return {
        "X": centre + np.vstack([stretch * (X - centre), steps, -steps]),
        "y": y,
        "sample_weight": None if problem.sample_weight is None else weights,
        "offset": np.zeros(y.shape),
    }
