"""Another solver's answers, as users pass them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import instance, number, vector
from sglmg_cvx.inputs.vectors import by_column, is_labelled, label_order, real_array
from sglmg_cvx.model.data import Data
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solution import Solution

_AGREEMENT = 1e-13  # of a column's own parts: the rounding of a sum, or of 15 printed digits


@dataclass(frozen=True, eq=False)
class Answers:
    """One row per lam. They may hold NaN or infinities."""

    lams: Array
    intercepts: Array
    coef: Array
    latent: Array | None = None  # in the layout of (7); `coef` is then its sum, rounded

    @classmethod
    def of(cls, solutions: Sequence[Solution]) -> Answers:
        return cls(
            *(np.array([getattr(x, name) for x in solutions]) for name in ("lam", "intercept", "coef"))
        )

    def __len__(self) -> int:
        return len(self.lams)

    def __getitem__(self, rows: Any) -> Answers:
        latent = None if self.latent is None else self.latent[rows]
        return Answers(self.lams[rows], self.intercepts[rows], self.coef[rows], latent)

    @property
    def finite(self) -> Array:
        return np.asarray(np.isfinite(self.intercepts) & np.isfinite(self.coef).all(axis=1))

    def eta(self, data: Data) -> Array:
        return self.intercepts[:, None] + self.coef @ data.X.T + data.offset


def is_path(lam: Any) -> bool:
    return (isinstance(lam, Iterator | Sequence) and not isinstance(lam, str)) or getattr(lam, "ndim", 0) > 0


def check_problem(problem: Any) -> None:
    instance(problem, "problem", Problem, "a Problem(X, y, graph)")


def answers_from(problem: Problem, lam: Any, coef: Any, intercept: Any, latent: Any) -> Answers:
    check_problem(problem)
    if coef is None and latent is None:
        raise InputError("Give the answer as coef, one value per column, or as latent, the parts W of (7).")
    if is_path(lam):
        lams = vector(list(lam) if isinstance(lam, Iterator) else lam, "lam", None, "entry", nonnegative=True)
    else:
        lams = np.array([number(lam, "lam")])
    intercepts = np.zeros(len(lams)) if intercept is None else real_array(intercept, "intercept").ravel()
    if len(intercepts) != len(lams) and not (len(intercepts) == 1 and intercepts[0] == 0):
        raise InputError(f"intercept must have one value per lam ({len(lams)}); got {len(intercepts)}.")
    given = None if coef is None else _coefficients(problem, coef, len(lams))
    parts = None if latent is None else _parts(problem, latent, len(lams), alone=coef is None)
    if parts is not None:
        given = _summed(problem, parts, given)
    assert given is not None
    return Answers(lams, np.resize(intercepts, len(lams)), given, parts)


def _rows(values: Array, count: int, width: int) -> Array | None:
    flat = values.size == count * width and 1 in (count, width) and values.squeeze().ndim <= 1
    fits = flat or values.shape == (count, width)
    return values.reshape(count, width) if fits else None


def _coefficients(problem: Problem, coef: Any, count: int) -> Array:
    p = len(problem.feature_names)
    values = by_column(coef, "coef", problem.feature_names) if is_labelled(coef) else real_array(coef, "coef")
    rows = _rows(values, count, p)
    if rows is not None:
        return rows
    hints = {
        p + 1: " Pass the intercept on its own, as intercept=.",
        len(problem.groups.members): " Pass coefficients of the duplicated columns as latent=.",
    }
    hint = " Transpose it." if values.shape == (p, count) else "".join(hints.get(k, "") for k in values.shape)
    wanted = f"one value per column ({p})" if count == 1 else f"one row per lam, of shape ({count}, {p})"
    raise InputError(f"coef must have {wanted}; got shape {values.shape}.{hint}")


def _parts(problem: Problem, latent: Any, count: int, alone: bool) -> Array:
    groups = problem.groups
    shape, width = (len(groups), groups.n_columns), len(groups.members)
    if isinstance(latent, Sequence):
        shapes = [(len(x),) if isinstance(x, list | tuple) else getattr(x, "shape", ()) for x in latent]
        if shapes == [shape] * count:
            return np.array([_entries_of(problem, matrix, alone) for matrix in latent])
        if count == 1 and shapes == [(size,) for size in groups.sizes]:
            latent = [entry for part in latent for entry in part]
    if count == 1 and getattr(latent, "shape", None) == shape:
        return _entries_of(problem, latent, alone)[None]
    values = real_array(latent, "latent")
    if values.shape == (count, *shape) or (count == 1 and values.shape == shape):
        return np.array([_entries_of(problem, matrix, alone) for matrix in values.reshape(count, *shape)])
    rows = _rows(values, count, width)
    if rows is None:
        raise InputError(
            f"latent must hold, for each lam ({count}), the {width} coefficients of the duplicated columns "
            f"X[:, problem.groups.members], or a {shape[0]} x {shape[1]} matrix with one row per group; got "
            f"shape {values.shape}.{' Transpose it.' * (values.shape == (width, count))}"
        )
    return rows


def _entries_of(problem: Problem, matrix: Any, alone: bool) -> Array:
    if hasattr(matrix, "columns"):
        by_group = label_order(matrix.index, problem.group_names, "latent")
        matrix = matrix.iloc[by_group, label_order(matrix.columns, problem.feature_names, "latent")]
    groups = problem.groups
    stored = sparse.csr_array(
        matrix if sparse.issparse(matrix) else real_array(matrix, "latent"), dtype=float
    )
    rows, columns = stored.nonzero()
    for i in np.flatnonzero(
        ~np.isin(
            rows * np.int64(groups.n_columns) + columns, groups.owners * groups.n_columns + groups.members
        )
    )[:1]:
        raise InputError(
            f"latent must be zero outside each group, with one row per group; the row of group "
            f"{problem.group_names[rows[i]]!r} is nonzero at column {problem.feature_names[columns[i]]!r}."
        )
    if alone and problem.unpenalized.any() and not problem.unpenalized[columns].any():
        free = problem.describe_columns(np.flatnonzero(problem.unpenalized))
        raise InputError(
            f"latent leaves out the unpenalised {free}, as a Solution's does. Pass coef as well."
        )
    return np.asarray(stored[groups.owners, groups.members])


def _summed(problem: Problem, parts: Array, coef: Array | None) -> Array:
    """The parts' sum. Only the parts are judged, so a `coef` beside them must be that sum, up to rounding."""
    members, p = problem.groups.members, len(problem.feature_names)

    def added(entries: Array) -> Array:
        return np.array([np.bincount(members, row, p) for row in entries]).reshape(len(entries), p)

    if coef is None:
        return added(parts)
    # `Solution.latent` leaves the unpenalised columns out; the parts take them from `coef`, in place.
    first = np.unique(members, return_index=True)[1]
    parts[:, first] += np.where(problem.unpenalized & (added(np.abs(parts)) == 0), coef, 0.0)
    total = np.where(np.isfinite(coef), added(parts), np.nan)
    with np.errstate(invalid="ignore"):
        apart = np.abs(total - coef) > _AGREEMENT * added(np.abs(parts))
    for i, k in np.argwhere(apart)[:1]:
        raise InputError(
            f"latent must add up to coef, to 13 digits; column {problem.feature_names[k]!r} has "
            f"{total[i, k]:.15g} against {coef[i, k]:.15g}. Pass only the one that you want judged."
        )
    return total
