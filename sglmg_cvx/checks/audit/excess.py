"""The excess objective: propose what the proof needs, and raise the precision only where it is too loose."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.checks.answers import Answers
from sglmg_cvx.checks.audit.optimum import ARB_BITS, costs_of, optima_of, ridges_of, tighten
from sglmg_cvx.model.arithmetic import Balls
from sglmg_cvx.norm.multiplicative_updates import improved, with_noise_added
from sglmg_cvx.norm.norm_solver import FULL_PRECISION, NormSolver, Split
from sglmg_cvx.norm.precise_witness import precise_witness
from sglmg_cvx.proof.balls.scalars import float_above, float_below, to_arb
from sglmg_cvx.proof.certificate import DEFAULT_BITS, arithmetic, require_ordered
from sglmg_cvx.proof.excess import INFINITE, latent_objective, summed_objective
from sglmg_cvx.solver.solution import Solution

TIGHTNESS = 0.01
SMALLEST_EXCESS = 1e-14  # the interval is tight down to this, both absolutely and as a share of the scale
_WARM_STEPS = 25
_MOST_STRAY_ENTRIES = 40


class Excess:
    """Proved bounds on P(answer) - optimum, for finite answers and our solutions at the same lams."""

    def __init__(self, norm_solver: NormSolver, answers: Answers, solutions: Sequence[Solution]) -> None:
        self.norm_solver, self.answers, self.solutions = norm_solver, answers, solutions
        self.optima = optima_of(solutions)
        self.lower, self.upper = np.zeros(len(answers)), np.full(len(answers), math.inf)
        self.noisy = np.zeros(0, dtype=int)
        self.split = self._first_split() if answers.latent is None else None

    def bounds(self, tol: float) -> tuple[Array, Array]:
        """Each stage takes the answers that the stages before it left open."""
        better_splits = () if self.split is None else (self._improve_split, self._split_exactly)
        in_arb = (partial(self._evaluate, bits=bits) for bits in (ARB_BITS, DEFAULT_BITS))
        rows, floors = np.arange(len(self.answers)), self._floors()
        for stage in (self._evaluate, *better_splits, *in_arb):
            stage(rows)
            rows = rows[[self._is_open(i, tol, floors[i]) for i in rows.tolist()]]
            if len(rows) == 0:
                break
        return self.lower, self.upper

    def _is_open(self, i: int, tol: float, floor: float) -> bool:
        """Whether the verdict is undecided, or the excess or the optimum's size is not yet known to 1%."""
        lower, upper, (passes, fails) = self.lower[i], self.upper[i], self.optima[i].allowed(tol)
        smallest, largest = self.optima[i].sizes
        loose = upper > lower * (1 + TIGHTNESS) and upper > min(floor, passes)
        return loose or (lower <= fails and upper > passes) or largest > smallest * (1 + TIGHTNESS)

    def _floors(self) -> Array:
        """How far down the interval of each passing answer must be tight.

        In large units the absolute figure needs Newton beyond float64. A path is spared that where an answer
        is our own up to rounding, so that its excess lies far below the figure anyway.
        """
        answers, scale = self.answers, self.solutions[0].certificate.scale
        theirs, ours = (
            np.column_stack([x.intercepts, x.coef]) for x in (answers, Answers.of(self.solutions))
        )
        change = np.where(theirs == ours, 0.0, np.abs(theirs / ours - 1)).max(axis=1)
        most = change**2 * [scale + 2 * optimum.reach for optimum in self.optima]
        spared = (most < SMALLEST_EXCESS / 100) & (len(answers) > 1)
        return SMALLEST_EXCESS * np.where(spared, scale, min(scale, 1.0))

    # Splitting each answer into its parts W_j, which the proof of its norm needs.

    def _first_split(self) -> Split:
        """Newton from the optimum's parts. Many entries outside the optimum's groups get a cheaper method."""
        solver, coef = self.norm_solver, self.answers.coef
        costs, large = costs_of(solver, self.solutions), coef.copy()
        stray = (coef != 0) & (costs @ solver.matrix == 0) & solver.roles.penalized
        self.noisy = np.flatnonzero(stray.sum(axis=1) > _MOST_STRAY_ENTRIES)
        large[self.noisy] *= ~stray[self.noisy]
        main = solver.from_costs(large, costs, _WARM_STEPS)
        return main.amended(
            self.noisy, lambda rows: with_noise_added(solver, coef[rows], main[rows], TIGHTNESS / 2)
        )

    def _improve_split(self, rows: Array) -> None:
        """Where the excess is large, a few cheap updates bring the norm within 1% of it."""
        assert self.split is not None
        split, coef, error = self.split, self.answers.coef, self.lower / self.answers.lams * (TIGHTNESS / 2)
        rows = np.intersect1d(rows[error[rows] > 1e-5 * split.upper[rows]], split.loose(FULL_PRECISION))
        self._split_again(rows, lambda rows: improved(self.norm_solver, coef[rows], split[rows], error[rows]))

    def _split_exactly(self, rows: Array) -> None:
        assert self.split is not None
        rows = np.intersect1d(rows, np.union1d(self.noisy, self.split.loose(FULL_PRECISION)))
        self._split_again(rows, lambda rows: self.norm_solver.exactly(self.answers.coef[rows]))

    def _split_again(self, rows: Array, redo: Callable[[Array], Split]) -> None:
        if self.split is not None and len(rows):
            self.split = self.split.amended(rows, redo)
            self._evaluate(rows)

    # The proof.

    def _evaluate(self, rows: Array, bits: int | None = None) -> None:
        """The answers' objective from both sides, less the optimum's. In `arb`, if `bits` is given."""
        if bits:
            tighten(self.norm_solver, [self.solutions[i] for i in rows], bits)
        with arithmetic(bits) as kind:
            for i, low, high in zip(rows, *self._objective(kind, rows, bool(bits)), strict=True):
                optimum = self.optima[i]
                require_ordered(optimum.least, high)
                lower = math.inf if low == INFINITE else float_below(low - optimum.most)
                upper = float_above(high - optimum.least)
                if self.solutions[i].problem.data.loss.infimum_is_proved:
                    upper = min(upper, float_above(high - optimum.saturated))
                self.lower[i], self.upper[i] = max(self.lower[i], lower), min(self.upper[i], upper)
                require_ordered(self.lower[i], self.upper[i])

    def _objective(self, kind: type[Balls], rows: Array, in_arb: bool) -> tuple[Array, Array]:
        answers, ridges = self.answers[rows], ridges_of([self.solutions[i] for i in rows])
        data = self.solutions[rows[0]].problem.data
        given = (answers.lams, answers.intercepts, answers.coef)
        if self.split is None:
            assert answers.latent is not None
            return latent_objective(data, kind, *given, answers.latent, ridges)
        tau, witness = self.split.tau[rows], self.split.witness[rows]
        if in_arb:
            tau, witness = to_arb(tau), precise_witness(self.norm_solver, answers.coef, tau, witness)
        split = (*self.norm_solver.parts(answers.coef, tau), witness)
        return summed_objective(data, kind, *given, split, ridges)
