"""The lower bound, by weak duality. docs/proof.md has the argument.

Take a residual r and a height with L(eta) >= height - sum(v r eta) for all eta, and put g = X'(v r). Let v'r
be 0 if there is an intercept, and let g = u + a, where u is 0 on the free columns and ||u[N_j]|| <= lam d_j.
Then P >= height - sum(v r offset) - sum_k h_k*(a_k) everywhere.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from flint import arb
from numpy import ndarray as Array

from sglmg_cvx.model.arithmetic import B, Balls
from sglmg_cvx.model.data import Data
from sglmg_cvx.proof.column_terms import conjugates
from sglmg_cvx.proof.elimination import spanning_columns
from sglmg_cvx.proof.norm_bounds import dual_norm_above
from sglmg_cvx.proof.orthogonal import Basis, orthogonal_enclosure
from sglmg_cvx.proof.tangents import orthogonal_tangent


@dataclass(frozen=True, eq=False)
class DualGuess:
    """What the solver proposes, with a row for each lam. None of it is trusted."""

    spanned: Array  # the columns of X on which g is to be exactly 0
    basis: Array  # a mask over the intercept, if any, and those columns: independent ones that span the rest
    whitening: Array
    witness: Array  # with a conjugate, residuals; without, the points of the tangents
    moves: Array  # with a conjugate, the directions in which r may move; without, the step between the points
    column_terms: Array | None  # a, on the penalised columns
    most_shrinking: float | arb  # the most weight that a level tangent will get, against 1 for the others

    def __post_init__(self) -> None:
        if self.spanned.dtype == bool or self.basis.dtype != bool:  # NumPy would read either as the other
            raise TypeError("spanned must hold positions, and basis must be a mask")


def lower_bound(
    data: Data, kind: type[Balls], lams: Array, guess: DualGuess, ridges: Array | None = None
) -> Array:
    """`arb` balls whose lower ends are at most the optimum. A finite gap proves that one exists."""
    r, height, column_cost = dual_point(data, kind, lams, guess, ridges)
    value = height.to_arb() - column_cost.to_arb()
    return value - data.loss.mean(r * data.offset).to_arb() if data.offset.any() else value


def dual_point(
    data: Data, kind: type[B], lams: Array, guess: DualGuess, ridges: Array | None = None
) -> tuple[B, B, B]:
    """Balls that hold an exactly feasible r, its height, and at least sum_k h_k*(a_k)."""
    loss, penalty, roles = data.loss, data.penalty, data.roles(lams[0])
    shrinks = len(roles.ids) > 0 or roles.l1_weights.any()

    # 1. Make r exactly orthogonal to the intercept and to the spanned columns. There, g = u = a = 0.
    flat = data.with_intercept(guess.spanned)
    spans = guess.basis.all() or guess.basis[spanning_columns(flat, guess.basis, loss.invariant_parts)].all()
    basis = Basis(flat[:, guess.basis], loss.weights, guess.whitening)
    witness = kind(guess.witness).only_where(np.array(spans))
    if loss.has_conjugate:
        r = orthogonal_enclosure(basis, witness, guess.moves) if basis.columns.size else witness
    else:
        spare, level = loss.level_tangent(witness) if shrinks else (None, None)
        spare = None if spare is None else spare * kind(guess.most_shrinking)
        r, height = orthogonal_tangent(loss, basis, witness, kind(guess.moves), spare)

    # 2. Split g. A free column has a = g; a penalised one takes the guess, and u is the rest.
    free = roles.free.copy()
    free[guess.spanned] = False
    guessed = np.zeros((len(lams), len(free)), dtype=bool)
    if guess.column_terms is not None:
        guessed = ~(guess.column_terms == 0) & roles.penalized
    columns = np.flatnonzero(free | guessed.any(axis=0))
    u = a = kind(np.zeros(guessed.shape))
    if len(roles.ids) or len(columns):
        u = g = data.design.transposed_times(loss.weighted(r)) / loss.total_weight(r)
        if guessed.any():
            a = kind(guess.column_terms).where(guessed, 0.0)
            u = g - a
        a = g[:, columns].where(free[columns], a[:, columns])
    else:
        a = a[:, columns]

    # 3. Shrink r, u and a together until u is feasible. That is an average with a tangent that is level.
    if shrinks:
        factor = _shrinking_factor(data, lams, u, a, columns)
        r, a = r * factor, a * factor
        if not loss.has_conjugate:
            share, rest = factor[:, 0], -factor[:, 0] + 1.0
            covered = (share * kind(guess.most_shrinking) - rest).is_nonnegative() | (spare is None)
            height = (height * share + rest * level).only_where(covered)

    # 4. The best height for r is minus the conjugate. Where a is exactly 0, so is h*.
    costs = conjugates(penalty, lams, a, columns, ridges).where((guessed | free)[:, columns], 0.0)
    return r, -loss.conjugate(r) if loss.has_conjugate else height, costs.total()


def _shrinking_factor(data: Data, lams: Array, u: B, a: B, columns: Array) -> B:
    """A column of exact numbers strictly between 0 and 1 that bring the dual norm of u below lam."""
    kind, penalty, roles = type(u), data.penalty, data.roles(lams[0])
    lam = kind(lams[:, None])
    size = dual_norm_above(u, roles.groups, roles.weights) if len(roles.ids) else kind(0 * lams[:, None])

    # Guess. Without a ridge term or a bound, h* needs |a_k| < lam c_k too, which `conjugates` checks.
    limits, sharp = [lam.mid, size.mid], (roles.l1_weights[columns] > 0) & (penalty.ridge[columns] == 0)
    if sharp.any():
        a, columns = a[:, sharp], columns[sharp]
        endless = np.where(a.mid > 0, penalty.upper[columns], -penalty.lower[columns]) == np.inf
        beyond = a.widened(a - a.mid).magnitude()  # twice the radius, since a product rounds a radius up
        limits.append(kind.just_above(beyond.mid * (1.0 * endless) / roles.l1_weights[columns]).mid)
    factor = kind(kind(lam.mid / kind.just_above(np.hstack(limits).max(axis=1, keepdims=True)).mid).mid)

    # Check.
    return factor.only_where(
        (lam - factor * size).is_positive() & factor.is_positive() & (-factor + 1.0).is_positive()
    )
