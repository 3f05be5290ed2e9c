"""Finding guesses from which `proof.cones` can prove close bounds, or that there is no optimum."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.proof.balls.scalars import float_above, float_below, precision
from sglmg_cvx.proof.cones import (
    NONNEGATIVE,
    ZERO,
    ConeProgram,
    Cones,
    Guess,
    dual_equations,
    lower_bound,
    upper_bound,
)
from sglmg_cvx.proof.sparse_equations import RowBasis, others_follow
from sglmg_cvx.solver.conic.central_path import CentralPath
from sglmg_cvx.solver.conic.clarabel import Outcome
from sglmg_cvx.solver.conic.compiled import on_rows
from sglmg_cvx.solver.conic.interior_start import Units, clarabel_on
from sglmg_cvx.solver.conic.interrupts import is_abandoned
from sglmg_cvx.solver.conic.row_basis import guess_row_basis, independent_rows

_MOST_STEPS = 120
_STEPS_TO_FEASIBLE = {2: 8, 1: 40}  # by the number of sides; two may have no interior, so they get few
_TIGHT = 1e-10  # Clarabel's tolerance where its answer must tell zeros from the rest
_NEGLIGIBLE = (1e-6, 1e-3, 1e-9)  # of the largest entry of a ray; each is tried


class BoundSearch:
    """The best bounds on c'x so far, each with the point that gave it."""

    def __init__(self, program: ConeProgram, constant: float, tol: float) -> None:
        self.program, self.constant, self.tol = program, constant, tol
        self.lower, self.upper = -math.inf, math.inf
        self.x: Array | None = None
        self.reach = np.full(len(program.c), math.inf)  # from x to a feasible point
        self.z = np.full(len(program.b), math.nan)
        self.status: str | None = None
        self.infeasible = self.unbounded = False
        self.rounded_columns = self.rounded_equalities = False  # dependent, but only to rounding
        self.may_be_tilted = False  # the same of the columns, perhaps only once some cones are left out
        self._nowhere = np.zeros(len(program.b), dtype=bool)
        self._use(Units.as_given(program))
        self._zero_level = 1e-250

    def _use(self, units: Units) -> None:
        self._units, self._scaled = units, units.applied(self.program)

    def run(self, stop_if_tilted: bool = False) -> None:
        for balanced in (False, True):
            if balanced:
                self._use(Units.balancing(self.program))
                # Only in these units can a gap be called so small that the optimum is as good as zero.
                self._zero_level = self.tol * min(1.0, np.ldexp(1e-3, -self._units.cost))
            for _ in self._attempts():
                if self.finished or is_abandoned() or (stop_if_tilted and self.may_be_tilted):
                    return

    @property
    def finished(self) -> bool:
        low, high = self.lower + self.constant, self.upper + self.constant
        allowed = self._zero_level if low <= 0 <= high else 0.99 * self.tol * min(abs(low), abs(high))
        return self.infeasible or self.unbounded or self.upper - self.lower <= allowed < math.inf

    def _attempts(self) -> Iterator[None]:
        """It yields wherever something may have been learned."""
        outcome = clarabel_on(self._scaled, min(max(self.tol / 10, 1e-9), 1e-6))
        self.status = outcome.status
        if outcome.status.startswith("infeasible"):
            self.infeasible = self._proves_infeasible(outcome.z)
        elif outcome.status.startswith("unbounded") or not self.program.c.any():
            self._decide_feasibility()
            self.unbounded = self.x is not None and self._proves_ray(outcome.x)
            self._offer_dual(0 * self.program.b, 0 * self.program.b, ~self._nowhere)
        yield
        if outcome.has_point:
            # 1. Both sides at once, which needs both to have an interior.
            yield from self._follow(self._nowhere, self._nowhere, (True, True), outcome)
            # 2. One side at a time. Holding more rows at zero can only weaken a bound, never falsify it.
            primal = self._follow(self._never_slack(), self._nowhere, (True, False), outcome)
            dual = self._follow(self._nowhere, self._never_binding(), (False, True), outcome)
            while [next(side, False) for side in (primal, dual)] != [False, False]:
                yield

    # Offers to the proof, in the program's own units.

    def _primal_basis(self, zeros: Array) -> RowBasis | None:
        return guess_row_basis(self.program.A[zeros | (self.program.cones.kind == ZERO)], self._units.columns)

    def _dual_basis(self, zeros: Array) -> RowBasis | None:
        return guess_row_basis(dual_equations(self.program, zeros), self._units.rows - self._units.cost)

    def _primal_guess(self, x: Array, dx: Array, zeros: Array, basis: RowBasis | None = None) -> Guess | None:
        basis, exponents = basis or self._primal_basis(zeros), self._units.columns
        x, dx = x + dx, dx - ((x + dx) - x)  # the user gets x, so it takes all the digits that it can hold
        return Guess(np.ldexp(x, exponents), np.ldexp(dx, exponents), zeros, basis) if basis else None

    def _dual_guess(self, z: Array, dz: Array, zeros: Array, basis: RowBasis | None = None) -> Guess | None:
        basis, exponents = basis or self._dual_basis(zeros), self._units.rows - self._units.cost
        return Guess(np.ldexp(z, exponents), np.ldexp(dz, exponents), zeros, basis) if basis else None

    def _offer_primal(self, x: Array, dx: Array, zeros: Array, basis: RowBasis | None = None) -> None:
        guess = self._primal_guess(x, dx, zeros, basis)
        if guess and (found := upper_bound(self.program, guess)):
            with precision(128):
                upper = float_above(found[0])
            if upper < self.upper:
                self.upper, self.x, self.reach = upper, guess.value, found[1]

    def _offer_dual(self, z: Array, dz: Array, zeros: Array, basis: RowBasis | None = None) -> None:
        guess = self._dual_guess(z, dz, zeros, basis)
        if guess and (found := lower_bound(self.program, guess)) is not None:
            with precision(128):
                lower = float_below(found)
            if lower > self.lower:
                self.lower, self.z = lower, guess.value

    # Bounds from the central path.

    def _follow(self, tight: Array, loose: Array, sides: tuple[bool, bool], start: Outcome) -> Iterator[None]:
        """Prove bounds at smaller and smaller gaps, with s = 0 on the tight rows and z = 0 on the loose."""
        # 1. Leave out the loose cones, and the equalities and the columns that depend on others.
        program, primal, dual = self.program, self._primal_basis(tight), self._dual_basis(loose)
        rows, columns = ~loose, np.ones(len(program.c), dtype=bool)
        equal = tight | (program.cones.kind == ZERO)
        if primal:
            rows[equal] = independent_rows(primal)
            self.rounded_equalities |= all(sides) and not others_follow(
                program.A[equal], program.b[equal], rows[equal], primal.spanning
            )
        if dual:
            columns = independent_rows(dual)
            rounded = not others_follow(dual_equations(program, loose), -program.c, columns, dual.spanning)
            self.rounded_columns |= rounded and all(sides)
            self.may_be_tilted |= rounded
        yield
        reduced = _part(_with_equalities(self._scaled, tight), rows, columns)
        if tight.any() or not (rows.all() and columns.all()):
            start = clarabel_on(reduced, 1e-8)
        if not start.has_point:
            return
        path = CentralPath(reduced, (start.x, start.s, start.z), *sides)

        # 2. Step until the gap is the one wanted, or a thousandth of the last one proved, and prove.
        constant, last_gap = np.ldexp(self.constant, self._units.cost), path.gap
        share = 0.5 if all(sides) else 0.1
        for step in range(_MOST_STEPS):
            if is_abandoned():
                return
            wanted = max(share * self.tol * abs(reduced.c @ path.x + constant), last_gap / 1000)
            stuck = not path.advance(wanted) or (step >= _STEPS_TO_FEASIBLE[sum(sides)] and not path.feasible)
            if stuck or step == _MOST_STEPS - 1 or (path.feasible and path.gap <= 1.5 * wanted):
                before, (dx, dz) = (self.lower, self.upper), path.corrections()
                if sides[0] and primal:
                    self._offer_primal(_spread(path.x, columns), _spread(dx, columns), tight, primal)
                if sides[1] and dual:
                    self._offer_dual(_spread(path.z, rows), _spread(dz, rows), loose, dual)
                yield
                known_gap = np.ldexp(self.upper - self.lower, self._units.cost)
                if stuck or (before == (self.lower, self.upper) and not known_gap < 100 * path.gap):
                    return
                last_gap, share = path.gap, share / 5

    # Problems without an interior. Clarabel's answers have as few zeros as possible, so theirs are forced.

    def _never_slack(self) -> Array:
        """The rows of the cones where s = 0 at every feasible point."""
        return self._feasible_point()[1]

    def _feasible_point(self) -> tuple[Outcome, Array]:
        found = clarabel_on(replace(self._scaled, c=0 * self._scaled.c), _TIGHT)
        cones = self.program.cones
        return found, (_sizes(cones, found.z) > _sizes(cones, found.s)) & (cones.kind != ZERO)

    def _never_binding(self) -> Array:
        """The rows of the cones that can be slackened at no cost, as can a term of weight 0."""
        loose, every = self._nowhere.copy(), np.ones(len(self.program.c), dtype=bool)
        for _ in range(4):  # leaving out one cone can free another
            rest = _part(replace(self._scaled, b=0 * self._scaled.b), ~loose, every)
            found = clarabel_on(rest, _TIGHT)
            more = (_sizes(rest.cones, found.s) > 1e-3 * _sizes(rest.cones, found.z)) & (
                rest.cones.kind != ZERO
            )
            if not (found.has_point and more.any()):
                break
            loose[~loose] = more
        return loose

    # Problems without an optimum.

    def _decide_feasibility(self) -> None:
        found, tight = self._feasible_point()
        if found.status.startswith("infeasible"):
            self.infeasible = self._proves_infeasible(found.z)
        else:
            self._offer_primal(found.x, 0 * found.x, tight)

    def _proves_infeasible(self, z: Array) -> bool:
        """With no objective a feasible point would cost 0, so a positive lower bound rules it out."""
        aimless, constant = replace(self.program, c=0 * self.program.c), np.diff(self.program.A.indptr) == 0
        # A constant such as the 1 in `t * 1 >= x^2` gets a multiplier even if its cone is not needed.
        sizes = _sizes(self.program.cones, z * ~(constant & (self.program.cones.kind > NONNEGATIVE)))
        masks = [size < share * size.max() for size in (sizes, np.abs(z)) for share in _NEGLIGIBLE]
        guesses = (self._dual_guess(z, 0 * z, zeros) for zeros in masks)
        bounds = (lower_bound(aimless, guess) for guess in guesses if guess)
        return any(bound is not None and bound > 0 for bound in bounds)

    def _proves_ray(self, x: Array) -> bool:
        """A direction that is feasible for b = 0 can be added to any feasible point, any number of times."""
        homogeneous, s = replace(self.program, b=0 * self.program.b), np.abs(self._scaled.A @ x)
        largest = (abs(self._scaled.A) @ np.abs(x)).max(initial=np.abs(x).max())
        guesses = (self._primal_guess(x, 0 * x, s <= share * largest) for share in _NEGLIGIBLE)
        bounds = (upper_bound(homogeneous, guess) for guess in guesses if guess)
        return any(bound is not None and bound[0] < 0 for bound in bounds)


def _sizes(cones: Cones, v: Array) -> Array:
    """For each row, the size of v on the whole of its cone."""
    return (cones.members @ np.abs(v))[cones.owner]


def _with_equalities(program: ConeProgram, rows: Array) -> ConeProgram:
    cones = program.cones
    return replace(program, cones=Cones(np.where(rows, ZERO, cones.kind), cones.owner, cones.power))


def _part(program: ConeProgram, rows: Array, columns: Array) -> ConeProgram:
    return ConeProgram(
        program.A[rows][:, columns], program.b[rows], program.c[columns], on_rows(program.cones, rows)
    )


def _spread(values: Array, mask: Array) -> Array:
    whole = np.zeros(len(mask))
    whole[mask] = values
    return whole
