"""Newton from one lam to the next, on a working set that Proposition 1 grows."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.solver.newton.coordinates import Coordinates, Iterate
from sglmg_cvx.solver.newton.orthant import DAMPING
from sglmg_cvx.solver.newton.step import TIE, Newton

_MOST_STEPS = 400
_NEARLY_TIGHT = 0.96
_FEWEST_NEWCOMERS = 20
_LARGEST_JUMP = 0.5  # between lams; a longer way is walked in stages
_ROUGH = 3e-2
_FIRM = 1e-6


@dataclass(frozen=True, eq=False)
class Fit:
    """Where Newton ended. None of it is proved."""

    iterate: Iterate
    witness: Array
    converged: bool


class Tracker:
    """`lam` is where the start is optimal, if that is known."""

    def __init__(
        self, coordinates: Coordinates, start: Iterate, scale: float, lam: float | None = None
    ) -> None:
        self.scale, self.lam = scale, lam
        self.newton = Newton(coordinates, start.t.nonzero()[0], start, scale)

    @property
    def coordinates(self) -> Coordinates:
        return self.newton.coordinates

    def fit(self, lam: float) -> Fit:
        """Refine to full precision."""
        if self.lam is not None and 0 < lam < self.lam * _LARGEST_JUMP:
            stages = min(math.ceil((math.log(lam) - math.log(self.lam)) / math.log(_LARGEST_JUMP)), 100)
            for stage in np.geomspace(self.lam, lam, stages + 1)[1:-1]:
                self.approach(stage)
        try:
            converged = self._converge(lam, 0.0)
        except np.linalg.LinAlgError:
            converged = False
        self.lam, newton = lam, self.newton
        if converged:
            newton.drop_ties(lam)
        witness = self._witness if converged else newton.family.interior(newton.r, newton.y)
        return Fit(newton.iterate(), witness, converged)

    def approach(self, lam: float) -> None:
        """Refine just enough to go on to a smaller lam."""
        with suppress(np.linalg.LinAlgError):
            self._converge(lam, _ROUGH)
        self.lam = lam

    def _converge(self, lam: float, enough: float) -> bool:
        self.newton.damping = DAMPING
        if self.newton.orthant is not None:
            self.newton.advance(lam, refactor=False)  # the last factorisation gives the path's tangent
        self._regroup(lam, self.newton.r, _NEARLY_TIGHT, prune=True)
        refactor, previous, best, stalls = True, math.inf, math.inf, 0
        for _ in range(_MOST_STEPS):
            error = self.newton.advance(lam, refactor)
            if error == math.inf and refactor:
                return False
            if refactor:
                stalls, best = (stalls + 1 if 0.9 * best < error < 1e-6 else 0), min(best, error)
                settled = error < 1e-11 or stalls == 4
                if stalls == 4 and self.newton.damping < _FIRM:
                    # Groups that tie up to rounding make t wander. Held firmly, it settles.
                    self.newton.damping, settled, best = _FIRM, False, math.inf
            else:
                settled = error * error < 3e-17 * previous or previous / 4 < error < 1e-11
            if settled or error < enough:
                self._witness = self.newton.witness()
                if not self._regroup(lam, self._witness, 1 + TIE):
                    return True
                refactor, best = True, math.inf
            else:
                refactor = not (error < 3e-3 and (refactor or error < 0.03 * previous))
                if refactor and self._regroup(lam, self.newton.r, 1 + TIE):
                    best = math.inf
            previous = error
        return False

    def ratios(self, lam: float, r: Array) -> Array:
        """||g[N_j]|| / (lam d_j) for every group."""
        coordinates, newton = self.coordinates, self.newton
        g = coordinates.columns @ (coordinates.data.v * r)
        if newton.work.has_ridge:
            g[newton.work.index] -= newton.work.ridge * newton.beta
        return coordinates.groups.norms(g) / (lam * coordinates.weights)

    def _regroup(self, lam: float, r: Array, threshold: float, prune: bool = False) -> bool:
        """Bring in the groups whose ratio passes the threshold. True if the set changed."""
        coordinates, newton = self.coordinates, self.newton
        chosen = newton.work.chosen
        if len(chosen) == len(coordinates.weights) and (not prune or len(chosen) == 0):
            return False
        ratio = self.ratios(lam, r)
        active = chosen[newton.t > 0]
        kept = active if prune else chosen
        ratio[kept] = 0.0
        if not (prune or ratio.max() > threshold):
            return False
        wanted = (ratio > min(threshold, _NEARLY_TIGHT)).nonzero()[0]
        room = max(_FEWEST_NEWCOMERS, len(active) // 2)
        if len(wanted) > room:
            wanted = wanted[np.argpartition(-ratio[wanted], room)[:room]]
        wanted = np.concatenate([kept, wanted])
        present = np.zeros(len(ratio), dtype=bool)
        present[chosen] = True
        if present[wanted].all() and len(chosen) <= 1.2 * len(wanted) + 5:
            return False
        self.newton = Newton(coordinates, np.sort(wanted), newton.iterate(), self.scale)
        return True
