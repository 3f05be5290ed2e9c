"""Newton from one lam to the next, on a working set that Proposition 1 grows."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.solver import settings
from sglmg_cvx.solver.newton.box import strongest
from sglmg_cvx.solver.newton.coordinates import Coordinates, Iterate
from sglmg_cvx.solver.newton.step import Newton


@dataclass(frozen=True, eq=False)
class Fit:
    """Where Newton ended. None of it is proved."""

    iterate: Iterate
    witness: Array
    converged: bool
    scale: float  # what its errors were relative to
    blurred: bool = False  # eta's terms cancel so far that float64 leaves the small coefficients few digits


class Continuation:
    """`lam` is where the start is optimal, if that is known. `scale` is by default the start's deviance."""

    def __init__(
        self, coordinates: Coordinates, start: Iterate, scale: float | None = None, lam: float | None = None
    ) -> None:
        self.lam, self.newton = lam, Newton(coordinates, start, scale or math.inf)
        if scale is None:
            self._set_scale(self.newton.loss.deviance(self.newton.eta))
        self._first_scale = self.newton.scale

    def fit(self, lam: float) -> Fit:
        """Refine to full precision."""
        for stage in self.stages(lam):
            self.approach(stage)
        newton, converged = self.newton, False
        with suppress(np.linalg.LinAlgError):
            converged = self._converge(lam, 0.0, settings.MOST_STEPS)
            while converged and self._rescale(lam):
                if not self._converge(lam, 0.0, settings.MOST_STEPS_AFTER_RESCALING):
                    self._witness = newton.witness(lam)
        if not converged:
            return Fit(newton.iterate(), newton.loss.witness(newton.eta), False, newton.scale)
        newton.drop_ties(lam)
        return Fit(newton.iterate(), self._witness, True, newton.scale, self._is_blurred())

    def stages(self, lam: float) -> Array:
        """The lams to pass through on a long way down to this one."""
        if self.lam is None or not 0 < lam < self.lam * settings.SMALLEST_LAM_RATIO:
            return np.zeros(0)
        count = math.ceil((math.log(lam) - math.log(self.lam)) / math.log(settings.SMALLEST_LAM_RATIO))
        return np.geomspace(self.lam, lam, min(count, settings.MOST_STAGES) + 1)[1:-1]

    def approach(self, lam: float) -> None:
        """Refine just enough to go on to a smaller lam."""
        with suppress(np.linalg.LinAlgError):
            self._converge(lam, settings.STAGE_ERROR, settings.MOST_STEPS)
            self._rescale(lam)

    def _converge(self, lam: float, enough: float, most_steps: int) -> bool:
        # 1. Predict along the path's tangent, which the last factors give, and choose the working set there.
        newton, previous, self.lam = self.newton, self.lam, lam
        newton.damping = settings.DAMPING
        if newton.jacobian is not None and lam != previous:
            newton.advance(lam, refactor=False)
        self.regroup(lam, newton.r, settings.NEARLY_TIGHT, prune=True)

        progress, violated = _Progress(), 1 + settings.ROUNDING
        for _ in range(most_steps):
            # 2. Take a step.
            error = newton.advance(lam, progress.refactor)
            if error == math.inf and progress.refactor:
                return False
            settled = progress.record(error) or error < enough

            # 3. Groups that tie up to rounding make t drift between them. Raising the damping stops that.
            if progress.stalls == settings.MOST_STALLS and newton.damping < settings.STRONG_DAMPING:
                newton.damping, progress = settings.STRONG_DAMPING, _Progress()

            # 4. Stop if no other group breaks Proposition 1. Look for such groups before each new factor too.
            elif settled:
                self._witness = newton.witness(lam)
                if not self.regroup(lam, newton.loss.residual_of(self._witness), violated):
                    return True
                progress = _Progress()
            elif progress.refactor and self.regroup(lam, newton.r, violated):
                progress = _Progress()
        return False

    def regroup(self, lam: float, r: Array, threshold: float, prune: bool = False) -> bool:
        """If some group's ratio passes the threshold, bring in the worst. True if the working set changed."""
        newton = self.newton
        chosen = newton.work.chosen
        if len(chosen) == len(newton.coordinates.weights) and (not prune or len(chosen) == 0):
            return False
        ratio, active = newton.ratios(lam, r), chosen[newton.t > 0]
        kept = active if prune else chosen
        ratio[kept] = 0.0
        if not (prune or ratio.max() > threshold):
            return False
        wanted = (ratio > min(threshold, settings.NEARLY_TIGHT)).nonzero()[0]
        wanted = np.concatenate([kept, wanted[strongest(ratio[wanted], len(active))]])

        # Gathering columns takes time, so keep a set that holds all those and few others.
        present = np.zeros(len(ratio), dtype=bool)
        present[chosen] = True
        if present[wanted].all() and len(chosen) <= 1.2 * len(wanted) + 5:
            return False
        newton.regroup(np.sort(wanted))
        return True

    def _rescale(self, lam: float) -> bool:
        """An objective far below the scale means that errors were understated. True if it was."""
        newton = self.newton
        excess, before = newton.merit(lam) - newton.loss.saturated, newton.scale
        if excess < settings.SMALL_OBJECTIVE * before:
            self._set_scale(excess)
        return newton.scale < before / 10

    def _set_scale(self, excess: float) -> None:
        """To the excess over the saturated loss, but well above the rounding of eta and of the loss."""
        newton, loss = self.newton, self.newton.loss
        terms = np.abs(newton.eta) + np.abs(newton.coordinates.offset)
        size = newton.hessian.diagonal @ terms**2 + loss.unit * (1e-20 if loss.quadratic else 1.0)
        if newton.jacobian is not None:  # the terms of eta may cancel
            size += newton.jacobian.diagonal @ newton.beta**2
        newton.scale = min(newton.scale, max(excess, settings.SMALLEST_SIZE * size))

    def _is_blurred(self) -> bool:
        newton = self.newton
        if (
            newton.scale == self._first_scale
            or math.prod(newton.work.columns.shape) > settings.MOST_POLISHED_CELLS
        ):
            return False
        deviance, size = newton.loss.deviance(newton.eta), newton.hessian.diagonal @ newton.eta**2
        return settings.EXACT_FIT * 1e-3 * size < deviance < size / settings.CANCELLATION


class _Progress:
    """Judges from the errors whether Newton has settled, and whether its factors can serve another step."""

    def __init__(self) -> None:
        self.refactor, self.stalls = True, 0
        self._previous = self._best = math.inf

    def record(self, error: float) -> bool:
        """True once only rounding is left."""
        previous, self._previous = self._previous, error
        if self.refactor:
            self.stalls = self.stalls + 1 if 0.9 * self._best < error < settings.STALL_ERROR else 0
            self._best, self.refactor = min(self._best, error), not error < settings.CHORD_ERROR
            return error < settings.CONVERGED_ERROR or self.stalls == settings.MOST_STALLS

        # With old factors, each error is about the same share of the one before.
        contraction = error / previous
        self.refactor = not contraction < settings.CHORD_CONTRACTION
        stopped_falling = contraction > 0.25 and error < settings.CONVERGED_ERROR
        return error * contraction < settings.NEGLIGIBLE_ERROR or stopped_falling
