"""A cheap screen of the neighbouring problems: how nearly the answers meet the conditions of each."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.checks.answers import Answers
from sglmg_cvx.checks.diagnosis.mistakes import PENALISED_INTERCEPT, Neighbour, neighbours
from sglmg_cvx.norm.norm_solver import NormSolver

_IMPROVEMENT = 0.3  # a suspect's conditions must be met this much better than ours,
_LARGEST_MISMATCH = 0.2  # and this well
_GOOD_ENOUGH = 0.02  # past this improvement, the simpler suspect comes first
_ROUND_FACTOR = 0.03
_NO_PULL = 1e-3  # a gradient below this share of its bound, and well below 1 / n of it, suggests no penalty


@dataclass(frozen=True, eq=False)
class Suspect:
    """A neighbour at `factor` times lam. `factor_name` is None for a factor that was only estimated."""

    neighbour: Neighbour
    factor: float
    factor_name: str | None
    mismatch: float

    @property
    def complexity(self) -> int:
        """A free parameter fits more by chance, and so counts twice."""
        return len(self.neighbour.mistakes) + (2 if self.factor_name is None else self.factor != 1)


def ranked_suspects(norm_solver: NormSolver, answers: Answers) -> list[Suspect]:
    """Those worth solving, the likeliest first."""
    if not (answers.lams.all() and len(norm_solver.groups)):  # no penalty, so no conditions on groups
        single = (x for x in neighbours(norm_solver, answers) if len(x.mistakes) == 1)
        return [
            Suspect(x, 1.0, "1", 0.0)
            for x in single
            if x.weights is norm_solver.weights and x.columns.mistake is None
        ]
    screen = _Screen(norm_solver, answers)
    ours, *others = (suspect for x in neighbours(norm_solver, answers) for suspect in screen.suspects(x))
    baseline = max(ours.mismatch, 1e-300) if ours.mismatch < 1 else 1.0
    # At lam / n the gradient is so small that a solver's own tolerance hides it, so that case has no cap.
    passing = [
        x
        for x in others
        if x.mismatch <= min(_IMPROVEMENT * baseline, _LARGEST_MISMATCH)
        or (x.complexity == 1 and x.factor < 0.1 and x.mismatch <= _IMPROVEMENT * ours.mismatch)
    ]
    passing.sort(key=lambda x: round((x.mismatch / baseline + _GOOD_ENOUGH) * 3**x.complexity, 6))
    if screen.sees_no_penalty(ours.neighbour):
        # A small factor shows as one level that all active groups reach. Without one, 0 is all that is known.
        small = [x for x in passing if x.mismatch <= _GOOD_ENOUGH][:1]
        return small or [Suspect(ours.neighbour, 0.0, "0", 0.0), *passing]
    return passing


class _Screen:
    """At an optimum, no ||g[N_j]|| / d_j passes lam, and each nonzero column has a group that reaches it."""

    def __init__(self, norm_solver: NormSolver, answers: Answers) -> None:
        self.data, self.answers = norm_solver.data, answers
        support = np.flatnonzero(answers.coef.any(axis=0) & norm_solver.roles.penalized)
        self.holders = norm_solver.groups.incidence[:, support].tocsc()
        sizes = np.abs(answers.coef[:, support]) * self.data.X[:, support].std(axis=0)
        self.importance = np.nan_to_num(sizes / sizes.sum(axis=1, keepdims=True))
        self._gradients: dict[tuple[object, int], tuple[Array, Array]] = {}
        w = self.data.sample_weight
        n = float(len(self.data.y) if w is None else w.sum())
        self.round_factors = {"2": 2, "1/2": 0.5, "n": n, "1/n": 1 / n}
        self.round_factors |= {"2n": 2 * n, "1/(2n)": 0.5 / n, "n/2": n / 2, "2/n": 2 / n}

    def _gradient(self, neighbour: Neighbour) -> tuple[Array, Array]:
        """||g[N_j]|| and the size of the intercept's gradient, both over lam."""
        columns, sign, data, lams = neighbour.columns, neighbour.sign, self.data, self.answers.lams
        if (columns, sign) not in self._gradients:
            r = data.v * data.family.residual(sign * columns.fitted + neighbour.offset, data.statistic)
            norms = np.array([columns.groups.norms(g) for g in r @ columns.X - sign * columns.shrinkage])
            self._gradients[columns, sign] = norms / lams[:, None], np.abs(r.sum(axis=1)) / lams
        return self._gradients[columns, sign]

    def sees_no_penalty(self, neighbour: Neighbour) -> bool:
        ratios = self._gradient(neighbour)[0] / neighbour.weights
        limit = min(_NO_PULL, self.round_factors["1/n"] / 10)
        return middle(ratios.max(axis=1)) < limit

    def suspects(self, neighbour: Neighbour) -> Iterator[Suspect]:
        norms, pull = self._gradient(neighbour)
        ratios = np.log(norms / neighbour.weights + 1e-300)
        reached = np.maximum.reduceat(ratios[:, self.holders.indices], self.holders.indptr[:-1], axis=1)
        level = (self.importance * reached).sum(axis=1)
        scatter = np.sqrt((self.importance * (reached - level[:, None]) ** 2).sum(axis=1))
        highest = ratios.max(axis=1)

        def at(factor: float, name: str | None) -> Suspect:
            target = math.log(factor)
            mismatch = np.maximum(
                np.hypot(scatter, (level - target) * self.importance.any(axis=1)), highest - target
            )
            if neighbour.has_free_intercept:
                mismatch = np.maximum(
                    mismatch, pull / factor * neighbour.columns.spread / neighbour.weights.min()
                )
            elif PENALISED_INTERCEPT in neighbour.mistakes:
                over = pull / factor - 1
                mismatch = np.maximum(mismatch, np.where(neighbour.columns.intercepts, np.abs(over), over))
            else:
                mismatch = np.where(neighbour.columns.intercepts, math.inf, mismatch)
            return Suspect(neighbour, factor, name, middle(mismatch))

        yield at(1.0, "1")
        estimate = float(np.exp(middle(level)))
        if 0 < estimate < math.inf and estimate != 1 and len(neighbour.mistakes) < 2:
            yield at(estimate, None)
            name, factor = min(self.round_factors.items(), key=lambda pair: abs(math.log(estimate / pair[1])))
            if factor != 1 and abs(math.log(estimate / factor)) <= _ROUND_FACTOR + middle(scatter):
                yield at(factor, name)


def middle(values: Array) -> float:
    """The median of three, or the larger of two; NaN sorts last."""
    return float(np.sort(values)[len(values) // 2])
