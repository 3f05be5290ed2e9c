"""Finding out why a problem has no minimiser. Linear programs suggest a cause; `proof` must confirm it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np
from numpy import ndarray as Array
from scipy import sparse
from scipy.optimize import OptimizeResult, linprog

from sglmg_cvx.errors import CertificationError, NoMinimizerError
from sglmg_cvx.model.data import Data
from sglmg_cvx.proof.balls.float_balls import FloatBalls
from sglmg_cvx.proof.elimination import integer_columns, integer_matrix, pivots
from sglmg_cvx.proof.nonexistence import domain_is_empty, escaping_rows, exact_product
from sglmg_cvx.reports import listing
from sglmg_cvx.solver.flat_basis import choose_basis, flat_basis

Describe = Callable[[Array], str]  # names some columns for a message


class _Whitened:
    """An orthogonal basis of independent columns, in which a linear program sees their small differences."""

    def __init__(self, columns: Array) -> None:
        self._maps = [np.diag(np.ldexp(1.0, -np.frexp(np.abs(columns).max(axis=0))[1]))]
        self.basis = columns * self._maps[0].diagonal()
        for _ in range(2):  # the second pass repairs the first where columns differ only by rounding
            triangle = np.linalg.qr(self.basis / np.sqrt(len(columns)), mode="r")
            np.fill_diagonal(triangle, np.where(triangle.diagonal() == 0, 2.0**-53, triangle.diagonal()))
            self._maps.append(np.linalg.inv(triangle))
            self.basis = (FloatBalls(self.basis) @ FloatBalls(self._maps[-1])).mid

    def coefficients(self, x: Array) -> list[Fraction]:
        """Those of the columns that give `basis @ x`."""
        vector = [Fraction(entry) for entry in x]
        for matrix in reversed(self._maps):
            numerators, denominator = exact_product(matrix, vector)
            vector = [Fraction(numerator, denominator) for numerator in numerators]
        return vector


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


def collinearity(data: Data, lam: float, describe: Describe) -> str | None:
    """A sentence that names flat columns which are dependent up to rounding, if there are any."""
    basis = flat_basis(data, lam)
    if len(basis.doubtful) == 0:
        return None
    others, doubtful = data.with_intercept(basis.clear), data.X[:, basis.doubtful[0]]
    shares = np.linalg.lstsq(others / np.abs(others).max(axis=0), doubtful / np.abs(doubtful).max())[0]
    involved = np.abs(shares) > 1e-9
    named = describe(np.sort([*basis.clear[involved[int(data.intercept) :]], basis.doubtful[0]]))
    return (
        f"the unpenalised {named}{' and the intercept' * bool(data.intercept and involved[0])} are collinear "
        "up to rounding but not exactly, so the exact optimum has huge coefficients that mean nothing. "
        "Remove one of those columns, or penalise them."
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
    whitened = _Whitened(columns)
    scaled = whitened.basis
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
        yield _exactly_orthogonal(columns[held], whitened.coefficients(result.x[:f]))


def _exactly_orthogonal(matrix: Array, guess: list[Fraction]) -> list[Fraction]:
    """The guess, with as few entries changed as make `matrix @ guess` exactly zero."""
    rows, changed = pivots(matrix)
    errors, denominator = exact_product(matrix[rows], guess)
    integers, exponents = integer_columns(matrix[np.ix_(rows, changed)])
    steps = integer_matrix(integers).solve(integer_matrix(errors[:, None])).entries()
    exact = list(guess)
    for k, step, power in zip(changed, steps, exponents.tolist(), strict=True):
        exact[k] -= Fraction(int(step.p), int(step.q) * denominator) / Fraction(2) ** power
    return exact


def negative_eta(data: Data, columns: Array) -> Array | None:
    """Coefficients on these columns that make eta < 0 on every row, for a model with no intercept."""
    columns = columns[choose_basis(data.X[:, columns], False).clear]
    whitened, coef = _Whitened(data.X[:, columns]), np.zeros(data.X.shape[1])
    result, unit = _most_negative_eta(data, whitened.basis)
    if result.status == 0:
        coef[columns] = unit * np.array(whitened.coefficients(result.x[:-1]), dtype=float)
    return coef if (data.X @ coef + data.offset < 0).all() else None


def _most_negative_eta(data: Data, basis: Array) -> tuple[OptimizeResult, float]:
    """Maximise m <= 1 with eta <= -m, in the unit of a typical eta."""
    unit = max(-data.family.link(data.v @ data.statistic), np.abs(data.offset).max())
    result = linprog(
        np.append(np.zeros(basis.shape[1]), -1.0),
        A_ub=np.column_stack([basis, np.ones(len(basis))]),
        b_ub=-data.offset / unit,
        bounds=[(None, None)] * basis.shape[1] + [(None, 1)],
    )
    return result, unit


def empty_domain_error(data: Data) -> Exception:
    """For when `negative_eta` found nothing on all the columns in use."""
    columns = data.X[:, ~data.roles(0).fixed]
    basis = choose_basis(columns, False)
    result, _ = _most_negative_eta(data, _Whitened(columns[:, basis.columns]).basis)
    need = f"the {data.family} family needs eta < 0 on every row, and without an intercept"
    remedy = "Use intercept=True, or family='gamma-log'."
    if result.status == 0:
        guess = -result.ineqlin.marginals
        rows = np.argsort(-guess)[: np.count_nonzero(guess > 1e-12)]  # the largest can best take a change
        multipliers = _exactly_orthogonal(columns[rows].T, [Fraction(entry) for entry in guess[rows]])
        if domain_is_empty(data, rows, multipliers):
            return NoMinimizerError(f"No minimiser exists: {need} no coefficients give it. {remedy}")
    doubt = " Some columns are collinear up to rounding." * (len(basis.doubtful) > 0)
    return CertificationError(f"No feasible point: {need} none was found that gives it.{doubt} {remedy}")
