"""Whether a refusal is right, by linear algebra that shares no code with the package."""

from __future__ import annotations

import numpy as np
from flint import fmpq, fmpq_mat
from mpmath import mp
from numpy import ndarray as Array
from scipy.linalg import qr
from scipy.optimize import linprog

import sglmg_cvx as sg
from validation.stress.exact import DIGITS, Columns, ExactProblem
from validation.stress.losses import exact, responses, risk_sets

_ZERO = -1  # in a pair of rows, it stands for the number 0


def _pairs(problem: sg.Problem) -> Array:
    """Pairs of entries of eta. A move never raises the loss if, in each pair, the first gains no less."""
    (y, strata), name = responses(problem), problem.family.name
    if name == "cox":
        sets = [map(np.flatnonzero, masks) for masks in risk_sets(y, strata)]
        return np.array([(i, j) for events, at_risk in sets for i in events for j in at_risk])
    if name == "multinomial":
        count = y.shape[1]
        return np.array([(i * count + own, i * count + k) for i, own in np.argwhere(y) for k in range(count)])
    y = y.ravel()
    may_fall = (y == 0) & (name in ("binomial", "probit", "poisson", "tweedie", "negative-binomial"))
    may_rise = (y == 1) & (name in ("binomial", "probit"))
    return np.array(
        [(i, _ZERO) for i in np.flatnonzero(~may_fall)] + [(_ZERO, i) for i in np.flatnonzero(~may_rise)]
    )


def _differences(columns: Array, pairs: Array) -> Array:
    padded = np.vstack([columns, np.zeros((1, columns.shape[1]), dtype=int)])
    return padded[pairs[:, 0]] - padded[pairs[:, 1]]


def _unit(columns: Array) -> Array:
    columns = columns[:, columns.any(axis=0)]
    return columns / np.abs(columns).max(axis=0, initial=0)


_fractions = np.frompyfunc(lambda value: fmpq(*value.as_integer_ratio()), 1, 1)


def _exact_basis(columns: Array) -> Array:
    """Floats near a basis of these columns of fractions. Small differences between them become large."""
    order = (
        qr(_unit(columns.astype(float)).T, mode="r", pivoting=True)[1]
        if columns.any()
        else np.arange(len(columns))
    )
    reduced, rank = fmpq_mat(*columns.T.shape, columns[order].T.ravel().tolist()).rref()
    return np.array(reduced.tolist()[:rank], dtype=float).reshape(rank, len(order)).T[np.argsort(order)]


def has_no_minimiser(problem: sg.Problem, lam: float) -> bool:
    """Floats decide the plain cases, and an exact basis those with nearly equal columns."""
    model = Columns(problem, lam)
    if problem.family.name in ("gamma", "exponential", "weibull"):
        X = model.X[:, model.price < np.inf]
        lower, upper = model.lower[model.price < np.inf], model.upper[model.price < np.inf]
        # eta < 0 and the bounds, as rows that are at most 0 (or below it) after their constants are added.
        identity, sizes = np.eye(X.shape[1]), np.abs(X).max(axis=0) + ~X.any(axis=0)
        bounded = np.append(np.isfinite(upper), np.isfinite(lower))
        rows = np.vstack([X, (np.vstack([identity, -identity]) * sizes)[bounded]])
        constants = np.append(model.offset, (np.append(-upper, lower) * np.tile(sizes, 2))[bounded])
        return _is_empty(_unit(rows), constants, len(X)) or _is_empty(
            _exact_basis(_fractions(rows)), constants, len(X)
        )
    X, pairs = model.X[:, model.costless], _pairs(problem)
    identity = np.diag(np.abs(X).max(axis=0) + ~X.any(axis=0))
    signs = np.vstack(
        [identity[model.lower[model.costless] > -np.inf], -identity[model.upper[model.costless] < np.inf]]
    )
    return _escapes(_unit(np.vstack([_differences(X, pairs), signs])), len(pairs)) or _escapes(
        _exact_basis(np.vstack([_differences(_fractions(X), pairs), _fractions(signs)])), len(pairs)
    )


def _escapes(rows: Array, count: int) -> bool:
    """Stiemke: some move makes no row negative and one of the first `count` positive, unless weights that are
    positive on those rows make all the rows cancel."""
    rows = rows / (np.abs(rows).max(axis=1, keepdims=True, initial=0) + 1e-300)
    bounds = [(1, None)] * count + [(0, None)] * (len(rows) - count)
    return (
        rows.size > 0
        and linprog(np.zeros(len(rows)), A_eq=rows.T, b_eq=0 * rows[0], bounds=bounds).status == 2
    )


def _is_empty(rows: Array, constants: Array, count: int) -> bool:
    """Motzkin: some average of the rows is at least 0 whatever the coefficients."""
    equations = np.vstack([rows.T, np.arange(len(rows)) < count])
    targets = np.append(np.zeros(rows.shape[1]), 1)
    result = linprog(-constants / (np.abs(constants).max() or 1), A_eq=equations, b_eq=targets)
    return result.status == 0 and result.fun <= 1e-12


def is_collinear(problem: sg.Problem, lam: float) -> bool:
    """Whether the unpenalised columns have a higher rank exactly than they have up to rounding."""
    model = Columns(problem, lam)
    X, pairs = model.X[:, model.costless & model.X.any(axis=0)], _pairs(problem)
    exactly = _differences(_fractions(X), pairs)
    rank = fmpq_mat(*exactly.shape, exactly.ravel().tolist()).numer_denom()[0].rank()
    rough = _differences(X / np.linalg.norm(X, axis=0), pairs) * np.sqrt(len(X) / len(pairs))
    return np.linalg.matrix_rank(rough, tol=1e-13) < rank


def rounding_is_costly(solution: sg.Solution) -> bool:
    """Whether a change in the last bit of the coefficients can cost the tolerance."""
    with mp.workdps(DIGITS):
        model = ExactProblem(solution.problem, solution.lam)
        beta = model.stacked(solution.intercept, solution.coef)
        moves = (
            np.abs(model.X)
            @ np.spacing(np.abs(beta))
            * np.random.default_rng(0).choice([-1, 1], len(model.X))
        )
        return model.second_order_cost(model.eta(exact(beta)), moves) > 1e-12 * solution.certificate.scale
