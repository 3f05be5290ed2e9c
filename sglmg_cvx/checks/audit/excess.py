"""The excess objective: propose what the proof needs, and raise the precision only where it is too loose."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.checks.answers import Answers
from sglmg_cvx.norm.multiplicative_updates import improved, with_noise_added
from sglmg_cvx.norm.norm_solver import FULL_PRECISION, NormSolver, Split
from sglmg_cvx.norm.precise_witness import precise_witness
from sglmg_cvx.proof.balls.scalars import float_above, float_below, to_arb
from sglmg_cvx.proof.bounds import Evaluator, Point
from sglmg_cvx.proof.certificate import DEFAULT_BITS, evaluating
from sglmg_cvx.proof.excess import INFINITE, latent_objective, summed_objective
from sglmg_cvx.solver.precise.refine import refine_precisely
from sglmg_cvx.solver.solution import Solution

TIGHTNESS = 0.01
SMALLEST_EXCESS = 1e-14  # the interval is tight down to this, both absolutely and as a share of the scale
_WARM_STEPS = 25
_MOST_STRAY_ENTRIES = 40


class Excess:
    """Proved bounds on P(answer) - optimum, for finite answers and our solutions at the same lams."""

    def __init__(self, norm_solver: NormSolver, answers: Answers, optima: Sequence[Solution]) -> None:
        self.norm_solver, self.data, self.answers, self.optima = (
            norm_solver,
            norm_solver.data,
            answers,
            optima,
        )
        self.costs = np.array([x.lengths[norm_solver.ids] for x in optima]) * norm_solver.weights
        self.lower, self.upper = np.zeros(len(answers)), np.full(len(answers), math.inf)
        # Entries outside the optimum's groups, if there are many, are noise and get a cheaper method first.
        self.stray = (
            (answers.coef != 0) & (self.costs @ norm_solver.matrix == 0) & norm_solver.roles.penalized
        )
        self.noisy = np.flatnonzero(self.stray.sum(axis=1) > _MOST_STRAY_ENTRIES)
        self.split = self._first_split() if answers.latent is None else None

    def _first_split(self) -> Split:
        """Newton from the optimum's parts."""
        norm_solver, coef, large = self.norm_solver, self.answers.coef, self.answers.coef.copy()
        large[self.noisy] *= ~self.stray[self.noisy]
        main = norm_solver.from_costs(large, self.costs, _WARM_STEPS)
        return main.amended(
            self.noisy, lambda rows: with_noise_added(norm_solver, coef[rows], main[rows], TIGHTNESS / 2)
        )

    def _floors(self, scale: float) -> Array:
        """How far down each interval must be tight.

        In large units the absolute figure needs Newton beyond float64. A path is spared that where an answer
        is our own up to rounding, so that its excess lies far below the figure anyway.
        """
        data, answers = self.data, self.answers
        best, r = (
            np.array([x.coef for x in self.optima]),
            np.array([x.witness for x in self.optima], dtype=float),
        )
        moved, shift = answers.coef - best, answers.intercepts - [x.intercept for x in self.optima]
        in_loss = (
            data.family.curvature(r, data.statistic) * (shift[:, None] + moved @ data.X.T) ** 2
        ) @ data.v
        in_norm = scale * np.where(moved == 0, 0.0, (moved / best) ** 2).max(axis=1)
        spared = (in_loss + in_norm < SMALLEST_EXCESS / 100) & (len(answers) > 1)
        return SMALLEST_EXCESS * np.where(spared, scale, min(scale, 1.0))

    def bounds(self, tol: float) -> tuple[Array, Array]:
        """Each stage takes the answers whose interval is still too wide, or still straddles `tol`."""
        scale = self.optima[0].certificate.scale
        floor, allowed = self._floors(scale), tol * scale
        lower, upper, rows = self.lower, self.upper, np.arange(len(self.answers))
        better_splits = () if self.split is None else (self._rescaled, self._split_exactly)
        for stage in (self._in_floats, *better_splits, self._in_arb, self._beyond_floats):
            stage(rows)
            loose = (upper > lower * (1 + TIGHTNESS)) & (upper > floor)
            rows = np.flatnonzero(loose | ((lower <= allowed) & (upper > allowed)))
            if len(rows) == 0:
                break
        return lower, upper

    def _rescaled(self, rows: Array) -> None:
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
            self._in_floats(rows)

    def _narrow(self, rows: Array, objective: tuple[Array, Array], least: Array, most: Array) -> None:
        """The answer's objective from both sides, less the optimum's."""
        low, high = objective
        below = np.where(low == INFINITE, math.inf, [float_below(x) for x in low - most])
        self.lower[rows] = np.maximum(self.lower[rows], below)
        self.upper[rows] = np.minimum(self.upper[rows], [float_above(x) for x in high - least])

    def _in_floats(self, rows: Array) -> None:
        certificates = [self.optima[i].certificate for i in rows]
        with evaluating(self.data, None) as evaluator:
            least, most = to_arb([x.lower for x in certificates]), to_arb([x.upper for x in certificates])
            self._narrow(rows, self._objective(evaluator, rows, sharp=False), least, most)

    def _in_arb(self, rows: Array) -> None:
        self._against(rows, [(self.optima[i].point, self.optima[i].witness) for i in rows], 90)

    def _beyond_floats(self, rows: Array) -> None:
        self._against(rows, [self._precise_dual(self.optima[i]) for i in rows], DEFAULT_BITS)

    def _precise_dual(self, optimum: Solution) -> tuple[Point, Array]:
        problem, lam = optimum.problem, optimum.lam
        coordinates, coef = problem.coordinates(lam), to_arb(optimum.coef)
        start = coordinates.iterate_at(lam, optimum.intercept, optimum.coef, optimum.lengths)
        try:
            precise = refine_precisely(coordinates, lam, start, problem.null_model.deviance, 80)
        except np.linalg.LinAlgError:
            return optimum.point, optimum.witness
        coef[coordinates.sources] = precise.values  # the ridge term's dual variables come from these
        return replace(optimum.point, coef=coef), precise.residual

    def _against(self, rows: Array, duals: list[tuple[Point, Array]], bits: int) -> None:
        """In `arb`, with the optimum bounded again: from below by these points and residuals."""
        lams, least, most = self.answers.lams[rows], np.empty(len(rows), object), np.empty(len(rows), object)
        with evaluating(self.data, bits) as evaluator:
            # Parts that add up exactly cost nothing for their rounding.
            coef = np.array([self.optima[i].coef for i in rows])
            ids, parts = self.norm_solver.parts(coef, to_arb(self.costs[rows]))
            for same in filter(len, (np.flatnonzero(lams == 0), np.flatnonzero(lams > 0))):
                points = [replace(self.optima[rows[i]].point, groups=ids, parts=parts[i]) for i in same]
                most[same] = evaluator.upper(lams[same], points)
                points, residuals = [duals[i][0] for i in same], np.array([duals[i][1] for i in same])
                least[same] = evaluator.lower(lams[same], points, residuals)
            self._narrow(rows, self._objective(evaluator, rows, sharp=True), least, most)

    def _objective(self, evaluator: Evaluator, rows: Array, sharp: bool) -> tuple[Array, Array]:
        answers = self.answers[rows]
        if self.split is None:
            assert answers.latent is not None
            return latent_objective(evaluator, answers.lams, answers.intercepts, answers.latent)
        tau, witness = self.split.tau[rows], self.split.witness[rows]
        if sharp:
            tau, witness = to_arb(tau), precise_witness(self.norm_solver, answers.coef, tau, witness)
        split = (*self.norm_solver.parts(answers.coef, tau), witness)
        return summed_objective(evaluator, answers.lams, answers.intercepts, answers.coef, split)
