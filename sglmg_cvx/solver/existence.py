"""Finding out why a problem has no minimiser. Linear programs suggest a cause; `proof` must confirm it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.errors import CertificationError, NoMinimizerError
from sglmg_cvx.model.data import Data
from sglmg_cvx.proof.elimination import integer_columns
from sglmg_cvx.proof.nonexistence import compared, domain_is_empty, strict_comparisons
from sglmg_cvx.reports import listing
from sglmg_cvx.solver.flat_basis import centred, choose_basis, flat_basis
from sglmg_cvx.solver.inequalities import Exact, exactly_orthogonal, most_positive, widest_margin

Describe = Callable[[Array], str]  # names some columns for a message
_DRIVEN_APART = 5.0  # in units of eta; a fit that diverges goes further on the rows that it separates


def refuse_if_unbounded(
    data: Data, lam: float, hint: tuple[float, Array], rows: Array, describe: Describe
) -> None:
    """Raise `NoMinimizerError` if a direction of recession is verified. `hint` is a diverging fit."""
    penalty, loss, first = data.penalty, data.loss, int(data.intercept)
    comparisons, may_exceed = loss.comparisons()
    if not may_exceed.any():
        return
    costless = penalty.costless_columns(lam)
    one_sided = costless[np.isfinite(penalty.lower[costless]) != np.isfinite(penalty.upper[costless])]
    columns = np.concatenate([flat_basis(data, lam).columns, one_sided])
    hinted = np.append([hint[0]] * first, hint[1][columns]).astype(float)
    for direction in _directions(data, columns, hinted):
        strict = strict_comparisons(data, lam, columns, direction)
        if len(strict) == 0:
            continue
        used = columns[[step != 0 for step in direction[first:]]]
        gaining = rows[np.unique(_first_entries(comparisons[strict]) // loss.responses)]
        if len(used) == 0:
            raise NoMinimizerError(
                f"No minimiser exists: every y is {loss.y[0]:g}, so the {loss.family} loss keeps falling as "
                "the intercept grows without bound. y must take another value on some row of positive weight."
            )
        raise NoMinimizerError(
            f"No minimiser exists: the data are separated by the unpenalised {describe(used)}. As those "
            f"coefficients grow without bound, the loss keeps falling on rows {listing(gaining)} and "
            "rises on none. Penalise them: use lam > 0 with positive group weights, or a ridge term."
        )


def _first_entries(comparisons: sparse.csr_array) -> Array:
    """The entry of eta that each comparison is about: its only one, or the one that gains."""
    alone = np.diff(comparisons.indptr).repeat(np.diff(comparisons.indptr)) == 1
    return comparisons.indices[alone | (comparisons.data > 0)]


def _directions(data: Data, columns: Array, hinted: Array) -> Iterator[Exact]:
    """Candidates over the intercept, if any, and the columns. The simplest come first."""
    # 1. Each comparison of the loss is a row, and so is the sign of each column with a bound.
    moves, (comparisons, may_exceed) = data.with_intercept(columns), data.loss.comparisons()
    signs = np.isfinite(data.penalty.lower[columns]) * 1.0 - np.isfinite(data.penalty.upper[columns])
    signs = np.append([0.0] * data.intercept, signs)
    moves = np.vstack([moves, np.diag(np.abs(moves).max(axis=0) + ~moves.any(axis=0))[signs != 0]])
    comparisons = sparse.block_diag([comparisons, sparse.diags_array(signs[signs != 0])], format="csr")
    may_exceed = np.append(may_exceed, np.ones(np.count_nonzero(signs), dtype=bool))
    leads = comparisons @ moves

    # 2. One column alone.
    for sign in (1, -1):
        for k in np.flatnonzero(((leads == 0) | ((sign * leads > 0) & may_exceed[:, None])).all(axis=0)):
            yield [Fraction(sign * int(k == other)) for other in range(len(signs))]

    # 3. The diverging fit, with the comparisons that it has not driven apart made exactly level.
    integers, exponents = integer_columns(moves)
    if np.isfinite(hinted).all() and (apart := may_exceed & (leads @ hinted > _DRIVEN_APART)).any():
        level = compared(comparisons[~apart], integers)
        yield exactly_orthogonal(level, exponents, [Fraction(step) for step in hinted])

    # 4. The same from a linear program, which drives apart as many as it can.
    if len(signs) and (found := most_positive(leads, may_exceed)):
        yield exactly_orthogonal(compared(comparisons[found[1]], integers), exponents, found[0])


def collinearity(data: Data, lam: float, describe: Describe) -> str | None:
    """A sentence that names costless columns which are dependent up to rounding, if there are any."""
    costless = data.penalty.costless_columns(lam)
    columns = data.design.columns(costless)
    clear, doubtful = choose_basis(columns, data.constant_parts)
    if len(doubtful) == 0:
        return None
    scaled = columns[:, [*clear, doubtful[0]]] / np.abs(columns[:, [*clear, doubtful[0]]]).max(axis=0)
    varying = centred(scaled, data.constant_parts)
    shares = np.append(np.linalg.lstsq(varying[:, :-1], varying[:, -1])[0], -1.0)
    named = describe(np.sort(costless[[*clear, doubtful[0]]][np.abs(shares) > 1e-9]))
    if np.abs(scaled @ shares).max() > 1e-9:
        named += " and the intercept" if data.intercept else " and a constant"
    return (
        f"the unpenalised {named} are collinear up to rounding but not exactly, so the exact optimum has "
        "huge coefficients that mean nothing. Remove one of those columns, or penalise them."
    )


def _negative_eta_system(data: Data, columns: Array) -> tuple[Array, Array, Array, float]:
    """eta < 0 and the bounds as `rows @ coef <= limits * unit`, with a mask of the strict rows."""
    X, penalty = data.design.columns(columns), data.penalty
    sizes = np.abs(X).max(axis=0) + ~X.any(axis=0)
    rows = np.vstack([X, np.diag(sizes), -np.diag(sizes)])
    limits = np.concatenate([-data.offset, penalty.upper[columns] * sizes, -penalty.lower[columns] * sizes])
    kept, unit = np.isfinite(limits), max(-data.loss.start.min(), np.abs(data.offset).max())
    return rows[kept], limits[kept] / unit, (np.arange(len(rows)) < len(X))[kept], unit


def negative_eta(data: Data, columns: Array) -> Array | None:
    """Coefficients on these columns that make eta < 0 on every row, for a model with no intercept."""
    rows, limits, strict, unit = _negative_eta_system(data, columns)
    clear, coef = choose_basis(rows).clear, np.zeros(data.design.shape[1])
    if found := widest_margin(rows[:, clear], limits, strict):
        coef[columns[clear]] = unit * np.array(found[0], dtype=float)
    coef = coef.clip(data.penalty.lower, data.penalty.upper)
    return coef if (data.eta(0.0, coef) < 0).all() else None


def empty_domain_error(data: Data) -> Exception:
    """For when `negative_eta` found nothing on all the columns in use."""
    rows, limits, strict, _ = _negative_eta_system(data, np.flatnonzero(~data.roles(0).fixed))
    basis = choose_basis(rows)
    need = (
        f"the {data.loss.family} family needs eta < 0 on every row, and without an intercept no coefficients"
    )
    need += " within the bounds" * (not strict.all())
    remedy = "Use intercept=True, or family='gamma-log'."
    if found := widest_margin(rows[:, basis.columns], limits, strict):
        guess = found[1]
        used = np.argsort(-guess)[: np.count_nonzero(guess)]  # the largest can best take a change
        exact = exactly_orthogonal(*integer_columns(rows[used].T), [Fraction(entry) for entry in guess[used]])
        if domain_is_empty(data, used[strict[used]], np.array(exact)[strict[used]].tolist()):
            return NoMinimizerError(f"No minimiser exists: {need} give it. {remedy}")
    doubt = " Some columns are collinear up to rounding." * (len(basis.doubtful) > 0)
    return CertificationError(f"No feasible point: {need} were found that give it.{doubt} {remedy}")
