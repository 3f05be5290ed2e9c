"""The excess objective: propose what the proof needs, and raise the precision only where it is too loose."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.checks.answers import Answers
from sglmg_cvx.norm.decomposition import group_lengths
from sglmg_cvx.norm.sharpen import sharpened
from sglmg_cvx.norm.splitter import FULL_PRECISION, Split, Splitter
from sglmg_cvx.proof.bounds import Evaluator
from sglmg_cvx.proof.certificate import DEFAULT_BITS, evaluating
from sglmg_cvx.proof.excess import INFINITE, latent_objective, summed_objective
from sglmg_cvx.proof.scalars import float_above, float_below, to_arb
from sglmg_cvx.solver.precise import refine_precisely
from sglmg_cvx.solver.solution import Solution

TIGHTNESS = 0.01
SMALLEST_EXCESS = 1e-14  # the interval is tight down to this, or to this share of a scale below 1
_WARM_STEPS = 25


class Excess:
    """Proved bounds on P(answer) - optimum, for finite answers and our solutions at the same lams."""

    def __init__(self, splitter: Splitter, answers: Answers, optima: Sequence[Solution]) -> None:
        self.splitter, self.data, self.answers, self.optima = splitter, splitter.data, answers, optima
        self.costs = np.array([self._lengths(x)[splitter.ids] for x in optima]) * splitter.weights
        self.split: Split | None = None
        if answers.latent is None:
            split = splitter.from_costs(answers.coef, self.costs, _WARM_STEPS)
            self.split = split.amended(
                split.loose(FULL_PRECISION), lambda rows: splitter.exactly(answers.coef[rows])
            )

    def _lengths(self, optimum: Solution) -> Array:
        lengths, active = np.zeros(len(self.data.groups)), optimum.active_groups
        lengths[active] = group_lengths(self.data.groups.take(active), optimum.point.parts)
        return lengths

    def bounds(self, tol: float) -> tuple[Array, Array]:
        """Each stage takes the answers whose interval is still too wide, or still straddles `tol`."""
        scale = self.optima[0].certificate.scale
        floor, allowed = SMALLEST_EXCESS * min(scale, 1.0), tol * scale
        lower, upper = np.zeros(len(self.answers)), np.full(len(self.answers), math.inf)
        rows = np.arange(len(self.answers))
        for stage in (self._in_floats, self._in_arb, self._beyond_floats):
            below, above = stage(rows)
            lower[rows], upper[rows] = np.maximum(lower[rows], below), np.minimum(upper[rows], above)
            loose = (upper > lower * (1 + TIGHTNESS)) & (upper > floor)
            rows = np.flatnonzero(loose | ((lower <= allowed) & (upper > allowed)))
            if len(rows) == 0:
                break
        return lower, upper

    def _in_floats(self, rows: Array) -> tuple[Array, Array]:
        certificates = [self.optima[i].certificate for i in rows]
        with evaluating(self.data, None) as evaluator:
            least, most = to_arb([x.lower for x in certificates]), to_arb([x.upper for x in certificates])
            return _difference(self._objective(evaluator, rows, sharp=False), least, most)

    def _in_arb(self, rows: Array) -> tuple[Array, Array]:
        return self._against(rows, [self.optima[i].witness for i in rows])

    def _beyond_floats(self, rows: Array) -> tuple[Array, Array]:
        return self._against(rows, [self._precise_witness(self.optima[i]) for i in rows])

    def _precise_witness(self, optimum: Solution) -> Array:
        problem, lam = optimum.problem, optimum.lam
        design = problem.design(lam)
        start = design.iterate_at(lam, optimum.intercept, optimum.coef, self._lengths(optimum))
        try:
            return refine_precisely(design, lam, start, problem.null_model.deviance, 80).residual
        except np.linalg.LinAlgError:
            return optimum.witness

    def _against(self, rows: Array, witnesses: list[Array]) -> tuple[Array, Array]:
        lams, least, most = self.answers.lams[rows], np.empty(len(rows), object), np.empty(len(rows), object)
        with evaluating(self.data, DEFAULT_BITS) as evaluator:
            # Parts that add up exactly cost nothing for their rounding.
            coef = np.array([self.optima[i].coef for i in rows])
            ids, parts = self.splitter.parts(coef, to_arb(self.costs[rows]))
            points = [
                replace(self.optima[i].point, groups=ids, parts=x) for i, x in zip(rows, parts, strict=True)
            ]
            for regime in (np.flatnonzero(lams == 0), np.flatnonzero(lams > 0)):
                if len(regime):
                    chosen, residuals = [points[i] for i in regime], np.array([witnesses[i] for i in regime])
                    least[regime] = evaluator.lower(lams[regime], chosen, residuals)
                    most[regime] = evaluator.upper(lams[regime], chosen)
            return _difference(self._objective(evaluator, rows, sharp=True), least, most)

    def _objective(self, evaluator: Evaluator, rows: Array, sharp: bool) -> tuple[Array, Array]:
        answers = self.answers[rows]
        if self.split is None:
            assert answers.latent is not None
            return latent_objective(evaluator, answers.lams, answers.intercepts, answers.latent)
        tau, witness = self.split.tau[rows], self.split.witness[rows]
        if sharp:
            tau, witness = to_arb(tau), sharpened(self.splitter, answers.coef, tau, witness)
        split = (*self.splitter.parts(answers.coef, tau), witness)
        return summed_objective(evaluator, answers.lams, answers.intercepts, answers.coef, split)


def _difference(objective: tuple[Array, Array], least: Array, most: Array) -> tuple[Array, Array]:
    low, high = objective
    lower = np.where(low == INFINITE, math.inf, [float_below(x) for x in low - most])
    return lower, np.array([float_above(x) for x in high - least])
