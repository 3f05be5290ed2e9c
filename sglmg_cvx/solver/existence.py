"""Finding out why a problem has no minimiser. Linear programs suggest a cause; `proof` must confirm it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np
from flint import fmpz_mat
from numpy import ndarray as Array
from scipy import sparse
from scipy.optimize import OptimizeResult, linprog

from sglmg_cvx.errors import CertificationError, NoMinimizerError
from sglmg_cvx.inputs.arguments import listing
from sglmg_cvx.model.data import Data
from sglmg_cvx.proof.flat_columns import flat_basis, integer_columns
from sglmg_cvx.proof.nonexistence import domain_is_empty, escaping_rows

Describe = Callable[[Array], str]  # names some columns for a message


def _unit_columns(columns: Array) -> tuple[Array, Array]:
    sizes = np.abs(columns).max(axis=0, initial=0.0)
    sizes[sizes == 0] = 1.0
    return columns / sizes, sizes


def refuse_if_unbounded(
    data: Data, lam: float, hint: tuple[float, Array], rows: Array, describe: Describe
) -> None:
    """Raise `NoMinimizerError` if a direction of recession is verified. `hint` is a diverging fit."""
    signs, columns = data.family.escape_signs(data.y), flat_basis(data, lam).columns
    if not signs.any() or len(columns) + data.intercept == 0:
        return
    hinted = np.append([hint[0]] if data.intercept else [], hint[1][columns])
    for direction in _directions(data.with_intercept(columns), signs, hinted):
        escaping = escaping_rows(data, lam, columns, direction)
        if len(escaping) == 0:
            continue
        used = columns[[step != 0 for step in direction[int(data.intercept) :]]]
        if len(used) == 0:
            raise NoMinimizerError(
                f"No minimiser exists: every y is {data.y[0]:g}, so the {data.family} loss keeps falling as "
                "the intercept grows without bound. y must take another value on some row of positive weight."
            )
        raise NoMinimizerError(
            f"No minimiser exists: the data are separated by the unpenalised {describe(used)}. As those "
            f"coefficients grow without bound, the loss keeps falling on rows {listing(rows[escaping])} and "
            "rises on none. Penalise them: use lam > 0 with positive group weights, or a ridge term."
        )


def _directions(columns: Array, signs: Array, hinted: Array) -> Iterator[list[Fraction]]:
    """Candidates, the simplest first."""
    moves = np.sign(columns)
    for sign in (1, -1):
        for k in np.flatnonzero(((moves == 0) | (moves == sign * signs[:, None])).all(axis=0))[:1]:
            yield [Fraction(sign * int(k == other)) for other in range(columns.shape[1])]
    if np.isfinite(hinted).all() and (np.sign(columns @ hinted) == signs).all():
        yield [Fraction(step) for step in hinted]

    # Move as many rows as possible by at least one, and the others not at all.
    scaled, sizes = _unit_columns(columns)
    loose, (count, f) = signs != 0, scaled[signs != 0].shape
    result = linprog(
        np.append(np.zeros(f), -np.ones(count)),
        A_ub=sparse.hstack([-signs[loose, None] * scaled[loose], sparse.eye_array(count)]),
        b_ub=np.zeros(count),
        A_eq=sparse.hstack([sparse.csr_array(scaled[~loose]), sparse.csr_array((len(signs) - count, count))]),
        b_eq=np.zeros(len(signs) - count),
        bounds=[(None, None)] * f + [(0, 1)] * count,
    )
    if result.status == 0 and result.fun < -0.5:
        held = ~loose
        held[loose] = result.x[f:] < 0.5
        yield _exactly_orthogonal(columns[held], result.x[:f] / sizes)


def _exactly_orthogonal(rows: Array, direction: Array) -> list[Fraction]:
    """The direction, with as few entries changed as make it exactly orthogonal to the rows."""
    exact = [Fraction(step) for step in direction]
    if len(rows) == 0:
        return exact
    integers, exponents = integer_columns(rows)
    units = [Fraction(2) ** int(power) for power in exponents]
    reduced, _, rank = fmpz_mat(*integers.shape, integers.ravel().tolist()).rref()
    for i in range(rank):
        row = [int(reduced[i, k]) * unit for k, unit in enumerate(units)]
        pivot = next(k for k, entry in enumerate(row) if entry)
        exact[pivot] -= sum(a * b for a, b in zip(row, exact, strict=True) if a) / row[pivot]
    return exact


def negative_eta(data: Data, columns: Array) -> Array | None:
    """Coefficients on these columns that make eta < 0 on every row, for a model with no intercept."""
    result, sizes = _most_negative_eta(data, columns)
    coef = np.zeros(data.X.shape[1])
    if result.status == 0:
        coef[columns] = result.x[:-1] / sizes
    return coef if (data.X @ coef + data.offset < 0).all() else None


def _most_negative_eta(data: Data, columns: Array) -> tuple[OptimizeResult, Array]:
    """Maximise m <= 1 with eta <= -m, in units of the typical eta."""
    unit = max(-data.family.link(data.v @ data.statistic), np.abs(data.offset).max())
    scaled, sizes = _unit_columns(data.X[:, columns])
    result = linprog(
        np.append(np.zeros(len(columns)), -1.0),
        A_ub=np.column_stack([scaled, np.ones(len(scaled))]),
        b_ub=-data.offset / unit,
        bounds=[(None, None)] * len(columns) + [(None, 1)],
    )
    return result, sizes / unit


def empty_domain_error(data: Data) -> Exception:
    """For when `negative_eta` found nothing on all the columns in use."""
    result, _ = _most_negative_eta(data, np.flatnonzero(~data.roles(0).fixed))
    cause = (
        f"the {data.family} family needs eta < 0 on every row, and without an intercept no coefficients "
        "{} it, as when X is centred. Use intercept=True, or family='gamma-log'."
    )
    guesses = [np.ones(len(data.y))] + ([-result.ineqlin.marginals] if result.status == 0 else [])
    if any(domain_is_empty(data, multipliers) for multipliers in reversed(guesses)):
        return NoMinimizerError("No minimiser exists: " + cause.format("give"))
    return CertificationError("No feasible point: " + cause.format("were found that give"))
