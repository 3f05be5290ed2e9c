"""A cheap screen of the neighbouring problems: how nearly the answers meet the conditions of each.

At an optimum, no ||g[N_j]|| / d_j passes lam, and each nonzero column has a group that reaches it. That needs
no decomposition. Arrays here have the axes (answer, column, response).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.checks.answers import Answers
from sglmg_cvx.checks.diagnosis.mistakes import PENALISED_INTERCEPT, Mistake
from sglmg_cvx.checks.units import row_weights
from sglmg_cvx.errors import InputError
from sglmg_cvx.model.design import design_of
from sglmg_cvx.model.penalty import Penalty
from sglmg_cvx.solver.problem import Problem

FACTOR = "lambda factor"
_NEAR_A_ROUND_FACTOR = 0.05
_NO_PENALTY = 1e-3
_SECANT_STEPS = 8


class Suspect(NamedTuple):
    mistakes: tuple[Mistake, ...]
    mismatch: float  # in units of lam

    @property
    def causes(self) -> tuple[str, ...]:
        return tuple(mistake.cause for mistake in self.mistakes)

    @property
    def complexity(self) -> int:
        """A fitted number fits more by chance, and so counts twice."""
        return sum(1 + mistake.estimated for mistake in self.mistakes)


def keywords_of(mistakes: tuple[Mistake, ...]) -> dict[str, Any]:
    return {name: value for mistake in mistakes for name, value in mistake.keywords.items()}


def middle(values: Array) -> float:
    """The median of three, or the larger of two; NaN sorts last."""
    return float(np.sort(values)[len(values) // 2])


@dataclass(frozen=True, eq=False)
class _Slopes:
    """The answers, and the negative gradient of a loss at them."""

    coef: Array
    intercepts: Array
    of_columns: Array
    of_intercepts: Array
    lengths: Array  # each column's root mean square
    whitening: Any


class Screen:
    def __init__(self, problem: Problem, answers: Answers) -> None:
        self.problem, self.answers, weights = problem, answers, row_weights(problem)
        self.lams = np.where(answers.lams > 0, answers.lams, 1.0)
        self.lengths = np.sqrt(design_of(problem.X).squares(weights / weights.sum()))
        self._slopes: dict[tuple[Mistake, ...], _Slopes] = {}
        n, total = len(weights), float(weights.sum())
        self.round_factors = {"2": 2.0, "1/2": 0.5, "n": n, "1/n": 1 / n}
        self.round_factors |= {"2n": 2 * n, "1/(2n)": 0.5 / n, "n/2": n / 2, "2/n": 2 / n}
        self.weight_factors = {"n / sum(w)": n / total, "1 / sum(w)": 1 / total} if total != n else {}

    def suspects(self, mistakes: tuple[Mistake, ...]) -> Iterator[Suspect]:
        """These mistakes as they are and, unless they are two, with the factors that fit them best."""
        try:
            neighbour = _Neighbour(self, mistakes)
        except InputError:
            return
        yield Suspect(mistakes, neighbour.measure(1, 1)[0])
        if len(mistakes) > 1 or not (self.answers.lams.all() and neighbour.importance.any()):
            return
        ridge = neighbour.penalty.ridge
        scalings = [(True, False), (True, True), (False, True)] if ridge.any() else [(True, False)]
        for on_lam, on_ridge in scalings:
            estimate = _root(lambda t, a=on_lam, b=on_ridge: neighbour.measure(t**a, t**b)[1])  # type: ignore[misc]
            for name, t in self._factors_near(estimate, on_lam, on_ridge):
                scaled = " and ".join(["lam"] * on_lam + ["the ridge term"] * on_ridge)
                change = f"{scaled} multiplied by {f'{name} = ' * any(map(str.isalpha, name))}{t:.6g}"
                change += " (no penalty, or too little to tell)" * (t == 0)
                cause = FACTOR if on_lam else "ridge factor"
                cause = "sample weights not normalised" if name in self.weight_factors else cause
                keywords = {"ridge": ridge * t} if on_ridge else {}
                factor = Mistake("factor", cause, change, keywords, t**on_lam, estimated=not name)
                yield Suspect((*mistakes, factor), neighbour.measure(t**on_lam, t**on_ridge)[0])

    def _factors_near(self, estimate: float, on_lam: bool, on_ridge: bool) -> Iterator[tuple[str, float]]:
        """The estimate, which has no name, and the round numbers near it."""
        named = self.round_factors | (self.weight_factors if on_lam else {"lam": middle(self.lams)})
        # Without a penalty, no coefficient of a nonzero column is exactly zero.
        dense = self.answers.by_response(self.problem)[1][:, self.lengths > 0].all()
        if on_lam and not on_ridge and estimate < _NO_PENALTY and dense:
            yield "0", 0.0
        if 0 < estimate < math.inf:
            yield "", estimate
            for name, value in named.items():
                if value != 1 and abs(math.log(estimate / value)) <= _NEAR_A_ROUND_FACTOR:
                    yield name, value

    def slopes(self, mistakes: tuple[Mistake, ...]) -> _Slopes:
        mistakes = tuple(mistake for mistake in mistakes if mistake.kind in ("loss", "columns"))
        if mistakes not in self._slopes:
            problem, answers, scale, whitening = self.problem, self.answers, np.ones(len(self.lengths)), None
            for mistake in mistakes:
                problem = problem._changed(**mistake.keywords) if mistake.keywords else problem
                answers = mistake.answers or answers
                whitening = whitening if mistake.whitening is None else mistake.whitening
                scale = scale if mistake.scale is None else mistake.scale
            data, (intercepts, coef) = problem.data, answers.by_response(problem)
            r = data.v * data.loss.residual(answers.eta(data))
            g = data.design.transposed_times(r).reshape(len(r), -1, coef.shape[2])[:, : len(scale)]
            of_intercepts = r.reshape(len(r), -1, coef.shape[2]).sum(axis=1)
            units = scale[:, None]
            found = _Slopes(
                coef * units, intercepts, g / units, of_intercepts, self.lengths / scale, whitening
            )
            self._slopes[mistakes] = found
        return self._slopes[mistakes]


class _Neighbour:
    """The conditions of our problem with some mistakes made."""

    def __init__(self, screen: Screen, mistakes: tuple[Mistake, ...]) -> None:
        problem, changed = screen.problem, keywords_of(mistakes)

        def setting(name: str) -> Any:
            return changed.get(name, getattr(problem, name))

        terms = map(setting, ("groups", "group_weights", "unpenalized", "ridge", "l1_weights"))
        self.penalty, self.has_intercept = Penalty(*terms, *setting("bounds")), setting("intercept")
        self.slopes, self.lams = screen.slopes(mistakes), screen.lams
        self.roles = self.penalty.roles(float(screen.answers.lams.all()))
        self.penalised_intercept = any(mistake.cause == PENALISED_INTERCEPT for mistake in mistakes)

        coef, given = self.slopes.coef, screen.answers.by_response(problem)[1]
        lower, upper = self.penalty.lower[:, None], self.penalty.upper[:, None]
        self.at_lower, self.at_upper = given <= lower * (1 - 1e-9), given >= upper * (1 - 1e-9)
        outside = (
            (given < lower * (1 + 1e-9))
            | (given > upper * (1 + 1e-9))
            | self.roles.fixed[:, None] * (given != 0)
        )
        self.impossible = outside.any(axis=(1, 2)) | (
            self.slopes.intercepts.any(axis=1) & (not self.has_intercept)
        )
        inside = (coef != 0) & ~self.at_lower & ~self.at_upper
        sizes = np.abs(coef * inside).sum(axis=2) * self.slopes.lengths * self.roles.penalized
        self.importance = np.nan_to_num(sizes / sizes.sum(axis=1, keepdims=True))

    def measure(self, on_lam: float, on_ridge: float) -> tuple[float, float]:
        """The worst condition at these factors, and by how much the active groups pass their bounds."""
        slopes, roles, groups, lams = self.slopes, self.roles, self.penalty.groups, self.lams[:, None, None]

        # 1. Take the columns' own terms off the gradient. At a bound, any outward push is absorbed.
        u = (slopes.of_columns - on_ridge * self.penalty.ridge[:, None] * slopes.coef) / lams
        l1 = on_lam * roles.l1_weights[:, None]
        u -= np.where(slopes.coef == 0, np.clip(u, -l1, l1), l1 * np.sign(slopes.coef))
        u[(self.at_upper & (u > 0)) | (self.at_lower & (u < 0))] = 0

        # 2. The groups. One with a coefficient at a nonzero bound may fall short, and is not held to reach.
        entries = (u * roles.penalized[:, None])[:, groups.members]
        if slopes.whitening is not None:
            entries = np.array([slopes.whitening.T @ row for row in entries])
        norms = np.sqrt([np.bincount(groups.owners, row, len(groups)) for row in (entries**2).sum(axis=2)])
        ratios, reached = np.full(norms.shape, -np.inf), np.full(self.importance.shape, -float(on_lam))
        ratios[:, roles.ids] = norms[:, roles.ids] / roles.weights - on_lam
        held = ((self.at_lower | self.at_upper) & (slopes.coef != 0)).any(axis=2)
        for row, ratio, mask in zip(reached, ratios, held, strict=True):
            ratio = np.where(groups.sums(mask) > 0, ratio.clip(min=0), ratio) if mask.any() else ratio
            np.maximum.at(row, groups.members, ratio[groups.owners])
        worst = np.maximum(ratios.max(axis=1), np.sqrt((self.importance * reached**2).sum(axis=1)))

        # 3. The free columns and the intercept, each as if it were a column of typical length.
        typical = np.sqrt(np.mean(slopes.lengths**2)) / (roles.weights.min() if len(roles.ids) else 1.0)
        free = np.abs(u[:, roles.free]).max(axis=2) / np.maximum(slopes.lengths[roles.free], 1e-300)
        pull = np.linalg.norm(slopes.of_intercepts, axis=1) / self.lams * self.has_intercept
        if self.penalised_intercept:
            pull = np.where(slopes.intercepts.any(axis=1), np.abs(pull - on_lam), pull - on_lam)
        worst = np.maximum(worst, typical * np.maximum(free.max(axis=1, initial=0.0), pull))
        return middle(np.where(self.impossible, np.inf, worst)), middle(
            (self.importance * reached).sum(axis=1)
        )


def _root(function: Callable[[float], float]) -> float:
    """By secants. The function is linear, unless there is an l1 term or it is that of the ridge factor."""
    (a, at_a), (b, at_b) = ((t, function(t)) for t in (0.0, 1.0))
    for _ in range(_SECANT_STEPS):
        if at_a == at_b or not abs(at_b) > 1e-12:
            break
        a, at_a, b = b, at_b, b - at_b * (b - a) / (at_b - at_a)
        at_b = function(b)
    return b
