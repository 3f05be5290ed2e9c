"""Problem (7): with one copy of a column for each group that holds it, (6) is an ordinary group lasso."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.checks.answers import check_problem
from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import MOST_CELLS
from sglmg_cvx.inputs.vectors import real_array
from sglmg_cvx.model.records import read_only
from sglmg_cvx.reports import Report
from sglmg_cvx.solver.problem import Problem


@dataclass(frozen=True, eq=False, repr=False)
class Duplicated(Report):
    """The design and the disjoint groups of (7). The rows, y and lam are the problem's own."""

    X: Array  # a column for each copy, group after group
    groups: tuple[Array, ...]  # consecutive ranges of those columns
    group_weights: Array
    columns: Array  # the original column of each copy
    labels: Array  # the group of each copy, from 0
    unpenalized: Array  # a mask of the copies that the norms leave out
    ridge: Array  # one per copy

    @property
    def sizes(self) -> Array:
        return np.bincount(self.labels, minlength=len(self.groups))

    @property
    def starts(self) -> Array:
        return self.sizes.cumsum() - self.sizes

    def fold(self, latent: Any) -> Array:
        """The original coefficients: each column's copies, added up. A path has one row per lam."""
        values, width = real_array(latent, "latent"), len(self.columns)
        values = values[:, 0] if values.shape == (width, 1) and width > 1 else values
        if values.ndim not in (1, 2) or values.shape[-1] != width:
            raise InputError(
                f"latent must have one value per duplicated column ({width}), or one such row per lam; "
                f"got shape {values.shape}.{' Transpose it.' * (values.shape[:1] == (width,))}"
            )
        order = np.argsort(self.columns, kind="stable")
        return np.add.reduceat(
            values[..., order], np.unique(self.columns[order], return_index=True)[1], axis=-1
        )

    def _lines(self) -> Iterator[str]:
        n, width = self.X.shape
        yield f"Duplicated: {n} rows, {width} columns, {len(self.groups)} disjoint groups"


def duplicate(problem: Problem) -> Duplicated:
    """The input for a solver of disjoint groups. Its coefficients can go to `audit` as `latent`."""
    check_problem(problem)
    groups, n = problem.groups, len(problem.y)
    columns = groups.members
    if n * len(columns) > MOST_CELLS:
        raise InputError(
            f"problem is too large to duplicate: {n:,} x {len(columns):,}, and the size limit is "
            f"{MOST_CELLS:,} cells. Use a sparser graph, or pass each clique once in groups."
        )
    copied = np.flatnonzero((problem.ridge > 0) & (np.bincount(columns) > 1))
    if len(copied):
        raise InputError(
            f"problem must have no ridge term on a column in several groups; got one on "
            f"{problem.describe_columns(copied)}. That term is on the sum of the copies, so the duplicated "
            "problem would be no group lasso. Set ridge to 0 there."
        )
    ranges = tuple(np.split(read_only(np.arange(len(columns))), groups.starts[1:-1]))
    per_copy = (read_only(values[columns]) for values in (problem.unpenalized, problem.ridge))
    return Duplicated(
        problem.X[:, columns],
        ranges,
        problem.group_weights,
        columns,
        read_only(groups.owners.copy()),
        *per_copy,
    )
