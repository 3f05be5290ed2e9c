"""Another solver's answers, as users pass them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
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
    """One row per lam, laid out as `problem.data` is. They may hold NaN or infinities."""

    lams: Array
    intercepts: Array
    coef: Array
    latent: Array | None = None  # in the layout of (7); `coef` is then its sum, rounded

    @classmethod
    def of(cls, solutions: Sequence[Solution]) -> Answers:
        rows = ((x.lam, x.point.intercept, x.point.coef) for x in solutions)
        return cls(*map(np.array, zip(*rows, strict=True)))

    @classmethod
    def from_responses(cls, problem: Problem, lams: Array, intercepts: Array, coef: Array) -> Answers:
        """The inverse of `by_response`."""
        single = problem.responses == 1
        return cls(
            lams, *((intercepts[:, 0], coef[..., 0]) if single else problem.flattened(intercepts, coef))
        )

    def by_response(self, problem: Problem) -> tuple[Array, Array]:
        """The intercepts by (lam, response), and the coefficients by (lam, column, response)."""
        intercepts, coef = problem.unflattened(self.intercepts, self.coef)
        return intercepts.reshape(len(self), -1), coef.reshape(len(self), -1, problem.responses)

    def __len__(self) -> int:
        return len(self.lams)

    def __getitem__(self, rows: Any) -> Answers:
        latent = None if self.latent is None else self.latent[rows]
        return Answers(self.lams[rows], self.intercepts[rows], self.coef[rows], latent)

    @property
    def finite(self) -> Array:
        return np.asarray(np.isfinite(self.intercepts) & np.isfinite(self.coef).all(axis=1))

    def eta(self, data: Data) -> Array:
        return data.eta(self.intercepts, self.coef)

    def scaled(self, problem: Problem, scale: Array) -> Answers:
        """With each column's coefficients multiplied by its scale."""
        factors = np.ones(self.coef.shape[1])
        factors[: len(scale) * problem.responses] = scale.repeat(problem.responses)
        latent = None if self.latent is None else self.latent * factors[problem.data.penalty.groups.members]
        return Answers(self.lams, self.intercepts, self.coef * factors, latent)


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
    intercepts = _intercepts(problem, intercept, len(lams))
    given = None if coef is None else _coefficients(problem, coef, len(lams))
    parts = None if latent is None else _parts(problem, latent, len(lams), alone=coef is None)
    if parts is not None:
        given = _summed(problem, parts, given)
    assert given is not None
    shaped = given.reshape(len(lams), -1, problem.responses)
    return replace(Answers.from_responses(problem, lams, intercepts, shaped), latent=parts)


def _intercepts(problem: Problem, intercept: Any, count: int) -> Array:
    values, K = real_array(0.0 if intercept is None else intercept, "intercept"), problem.responses
    if values.size == 1 and not values.any():
        return np.zeros((count, K))
    if (rows := _rows(values, count, K)) is None:
        wanted = (
            f"one value per lam ({count})"
            if K == 1
            else f"one value per response ({K}) for each lam ({count})"
        )
        raise InputError(f"intercept must have {wanted}; got shape {values.shape}.")
    return rows


def _rows(values: Array, count: int, width: int) -> Array | None:
    flat = values.size == count * width and 1 in (count, width) and values.squeeze().ndim <= 1
    fits = flat or values.shape == (count, width)
    return values.reshape(count, width) if fits else None


def _coefficients(problem: Problem, coef: Any, count: int) -> Array:
    p = len(problem.feature_names)
    if problem.responses > 1:
        return _several_responses(problem, coef, count)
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


def _several_responses(problem: Problem, coef: Any, count: int) -> Array:
    shape = (len(problem.feature_names), problem.responses)

    def in_order(table: Any) -> Any:
        """A DataFrame's rows go by the columns' names, and its columns by the classes if they name them."""
        if not hasattr(table, "columns"):
            return table
        labels = [str(x) for x in table.columns]
        classes = [] if problem.classes is None else problem.classes.tolist()
        table = table.iloc[label_order(table.index, problem.feature_names, "coef")]
        named = sorted(labels) == sorted(map(str, classes))
        return table.iloc[:, [labels.index(str(x)) for x in classes]] if named else table

    values = real_array(
        list(map(in_order, coef)) if isinstance(coef, list | tuple) else in_order(coef), "coef"
    )
    if values.shape != (count, *shape) and (count, values.shape) != (1, shape):
        raise InputError(
            f"coef must have a row per column and a column per response or class, of shape {shape}"
            f"{f', for each of the {count} lams' * (count > 1)}; got shape {values.shape}."
            f"{' Transpose it.' * (values.shape[:-3:-1] == shape)}"
        )
    return values.reshape(count, -1)


def _parts(problem: Problem, latent: Any, count: int, alone: bool) -> Array:
    """With K responses, each entry is K in a row."""
    K, groups = problem.responses, problem.groups.for_responses(problem.responses)
    shape, width = (len(groups), groups.n_columns), len(groups.members)
    if isinstance(latent, Sequence):
        shapes = [(len(x),) if isinstance(x, list | tuple) else getattr(x, "shape", ()) for x in latent]
        if shapes == [shape] * count:
            return np.array([_entries_of(problem, matrix, alone) for matrix in latent])
        if (
            count == 1
            and [x[:1] for x in shapes] == [(size,) for size in problem.groups.sizes]
            and (K == 1 or np.ndim(latent[0]) == 2)
        ):
            latent = [entry for part in latent for entry in part]
    if count == 1 and getattr(latent, "shape", None) == shape:
        return _entries_of(problem, latent, alone)[None]
    values = real_array(latent, "latent")
    if values.shape == (count, *shape) or (count == 1 and values.shape == shape):
        return np.array([_entries_of(problem, matrix, alone) for matrix in values.reshape(count, *shape)])
    by_response = K > 1 and values.shape[-2:] == (width // K, K)
    rows = _rows(values.reshape(-1, width) if by_response else values, count, width)
    if rows is None:
        raise InputError(
            f"latent must hold, for each lam ({count}), the {f'{width // K} x {K}' if K > 1 else width} "
            f"coefficients of the duplicated columns X[:, problem.groups.members], or a {shape[0]} x "
            f"{shape[1]} matrix with one row per group; got shape {values.shape}."
            f"{' Transpose it.' * (values.shape == (width, count))}"
        )
    return rows


def _entries_of(problem: Problem, matrix: Any, alone: bool) -> Array:
    if hasattr(matrix, "columns") and problem.responses == 1:
        by_group = label_order(matrix.index, problem.group_names, "latent")
        matrix = matrix.iloc[by_group, label_order(matrix.columns, problem.feature_names, "latent")]
    K, groups = problem.responses, problem.groups.for_responses(problem.responses)
    stored = sparse.csr_array(
        matrix if sparse.issparse(matrix) else real_array(matrix, "latent"), dtype=float
    )
    rows, columns = stored.nonzero()
    allowed = groups.owners * groups.n_columns + groups.members
    for i in np.flatnonzero(~np.isin(rows * np.int64(groups.n_columns) + columns, allowed))[:1]:
        raise InputError(
            f"latent must be zero outside each group, with one row per group; the row of group "
            f"{problem.group_names[rows[i]]!r} is nonzero at column "
            f"{problem.feature_names[columns[i] // K]!r}."
        )
    if alone and problem.unpenalized.any() and not problem.unpenalized[columns // K].any():
        free = problem.describe_columns(np.flatnonzero(problem.unpenalized) * K)
        raise InputError(
            f"latent leaves out the unpenalised {free}, as a Solution's does. Pass coef as well."
        )
    return np.asarray(stored[groups.owners, groups.members])


def _summed(problem: Problem, parts: Array, coef: Array | None) -> Array:
    """The parts' sum. Only the parts are judged, so a `coef` beside them must be that sum, up to rounding."""
    K = problem.responses
    members, p = problem.groups.for_responses(K).members, len(problem.feature_names) * K

    def added(entries: Array) -> Array:
        return np.array([np.bincount(members, row, p) for row in entries]).reshape(len(entries), p)

    if coef is None:
        return added(parts)
    # `Solution.latent` leaves the unpenalised columns out; the parts take them from `coef`, in place.
    first = np.unique(members, return_index=True)[1]
    parts[:, first] += np.where(problem.unpenalized.repeat(K) & (added(np.abs(parts)) == 0), coef, 0.0)
    total = np.where(np.isfinite(coef), added(parts), np.nan)
    with np.errstate(invalid="ignore"):
        apart = np.abs(total - coef) > _AGREEMENT * added(np.abs(parts))
    for i, k in np.argwhere(apart)[:1]:
        raise InputError(
            f"latent must add up to coef, to 13 digits; column {problem.feature_names[k // K]!r} has "
            f"{total[i, k]:.15g} against {coef[i, k]:.15g}. Pass only the one that you want judged."
        )
    return total
