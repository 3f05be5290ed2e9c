"""Newton from one lam to the next, on a working set that Proposition 1 grows."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.solver import settings
from sglmg_cvx.solver.newton.box import strongest
from sglmg_cvx.solver.newton.chord import suits_chord_steps, take_chord_steps
from sglmg_cvx.solver.newton.coordinates import Coordinates, Iterate
from sglmg_cvx.solver.newton.step import Newton
from sglmg_cvx.solver.progress import show_activity, with_progress


@dataclass(frozen=True, eq=False)
class Fit:
    """Where Newton ended. None of it is proved."""

    iterate: Iterate
    witness: Array
    converged: bool
    scale: float  # what its errors were relative to
    blurred: bool = False  # rounding has left some coefficients few digits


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
        newton, lams, converged, failures = self.newton, [*self._stages(lam), lam], False, 0
        for stage in with_progress(lams, "fit", len(lams), slowing=True):
            if stage > lam:
                if failures < settings.MOST_FAILED_STAGES:
                    failures += not self.approach(stage)
                continue
            with suppress(np.linalg.LinAlgError):
                converged = self._converge(lam, 0.0, settings.MOST_STEPS)
                while converged and self._rescale(lam):
                    if not self._converge(lam, 0.0, settings.MOST_STEPS_AFTER_RESCALING):
                        self._witness = newton.witness(lam)
        if not converged:
            return Fit(newton.iterate(), newton.loss.witness(newton.eta), False, newton.scale)
        newton.drop_ties(lam)
        return Fit(newton.iterate(), self._witness, True, newton.scale, self._is_blurred(lam))

    def _stages(self, lam: float) -> Array:
        """The lams to pass through on a long way down to this one."""
        if self.lam is None or not 0 < lam < self.lam * settings.SMALLEST_LAM_RATIO:
            return np.zeros(0)
        count = math.ceil((math.log(lam) - math.log(self.lam)) / math.log(settings.SMALLEST_LAM_RATIO))
        return np.geomspace(self.lam, lam, min(count, settings.MOST_STAGES) + 1)[1:-1]

    def approach(self, lam: float) -> bool:
        """Refine just enough to go on to a smaller lam. True if that worked."""
        try:
            reached = self._converge(lam, settings.STAGE_ERROR, settings.MOST_STEPS)
        except np.linalg.LinAlgError:
            return False
        self._rescale(lam)
        return reached

    def _converge(self, lam: float, enough: float, most_steps: int) -> bool:
        newton, pace = self.newton, _Pace()
        newton.damping = settings.DAMPING
        trust = self._predict(lam)
        for _ in range(most_steps):
            # 1. Take a step. Near the optimum, go on with its factors.
            show_activity()
            error, trust = newton.advance(lam, pace.refactor, trust), 0.0
            if error == math.inf and pace.refactor:
                return False
            settled = pace.record(error) or error < enough
            by_chord = not (settled or pace.refactor) and suits_chord_steps(newton)
            if by_chord:
                settled, pace.refactor = take_chord_steps(newton, lam, error), True

            # 2. Groups that tie up to rounding make t drift between them. Raising the damping stops that.
            if pace.stalls == settings.MOST_STALLS and newton.damping < settings.STRONG_DAMPING:
                newton.damping, pace = settings.STRONG_DAMPING, _Pace()

            # 3. Stop if no other group breaks Proposition 1. Chord steps look only at the active groups.
            elif settled:
                self._witness, self._stalled_at = newton.witness(lam), error if pace.stalls else 0.0
                ratios = newton.ratios(lam, newton.loss.residual_of(self._witness))
                if not self._admit_violators(ratios, newton.active if by_chord else newton.work.chosen):
                    return True
                pace = _Pace()

            # 4. Look for such groups before each new factorisation too.
            elif pace.refactor and self._admit_violators(newton.ratios(lam, newton.r), newton.work.chosen):
                pace = _Pace()
        return False

    def _predict(self, lam: float) -> float:
        """Move along the path's tangent, which the last factors give, and choose the working set there.

        Between close lams, that step and a much shorter next one need no line search. Returns how short.
        """
        newton, previous, self.lam = self.newton, self.lam, lam
        close = previous is not None and settings.CLOSE_LAM_RATIO * previous < lam < previous
        trust, error = settings.TRUSTED_ERROR * (close and not newton.loss.needs_negative_eta), 0.0
        if newton.jacobian is not None and lam != previous:
            error = newton.advance(lam, refactor=False, trust=trust)
        self._choose(newton.ratios(lam, newton.r), newton.active)
        return min(trust, error) / 8

    def _admit_violators(self, ratios: Array, checked: Array) -> bool:
        """True if a group outside those breaks Proposition 1. The worst such are then in the working set."""
        others = ratios.copy()
        others[checked] = 0.0
        if not others.max(initial=0.0) > 1 + settings.ROUNDING:
            return False
        self._choose(ratios, self.newton.work.chosen)
        return True

    def _choose(self, ratios: Array, kept: Array) -> None:
        """Work on the groups kept, and on the others that are nearest to being tight."""
        newton, near = self.newton, ratios > settings.NEARLY_TIGHT
        near[kept] = False
        newcomers = near.nonzero()[0]
        wanted = np.concatenate([kept, newcomers[strongest(ratios[newcomers], len(newton.active))]])

        # Gathering columns takes time, so keep a set that holds all those and few others.
        present = np.zeros(len(ratios), dtype=bool)
        present[newton.work.chosen] = True
        if not present[wanted].all() or len(newton.t) > 1.2 * len(wanted) + 5:
            newton.regroup(np.sort(wanted))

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

    def _is_blurred(self, lam: float) -> bool:
        newton = self.newton
        if math.prod(newton.work.columns.shape) > settings.MOST_POLISHED_CELLS:
            return False
        if self._misses_proposition_1(lam):
            return True
        if newton.scale == self._first_scale:
            return self._stalled_at > settings.BLURRED_ERROR
        deviance, size = newton.loss.deviance(newton.eta), newton.hessian.diagonal @ newton.eta**2
        return settings.EXACT_FIT * 1e-3 * size < deviance < size / settings.CANCELLATION

    def _misses_proposition_1(self, lam: float) -> bool:
        """At a tiny lam, a step too short to show in the objective can still be a large share of lam d_j."""
        newton = self.newton
        if newton.jacobian is None or not 0 < lam < math.inf or len(newton.t) == 0:
            return False
        unseen = settings.CONVERGED_ERROR * math.sqrt(self._first_scale * newton.jacobian.diagonal.max())
        if unseen < settings.BLURRED_VIOLATION * lam * newton.work.weights.min():
            return False
        violations = newton.ratios(lam, newton.r) - 1
        return max(violations.max(), -violations[newton.active].min(initial=0.0)) > settings.BLURRED_VIOLATION


class _Pace:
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
