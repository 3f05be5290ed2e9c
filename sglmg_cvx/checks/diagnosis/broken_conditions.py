"""Which optimality conditions an answer breaks, and where, in words."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.checks.propositions.conditions import Conditions
from sglmg_cvx.solver.problem import Problem

_WORTH_SAYING = 0.01  # of the worst violation


def broken_conditions(problem: Problem, found: Conditions, where: str) -> Iterator[str]:
    """One sentence for each kind, the worst first. It starts with the kind and a colon."""
    broken = sorted(_by_kind(problem, found), key=lambda item: -item[0])
    for size, kind, text in broken:
        if size >= _WORTH_SAYING * broken[0][0]:
            yield f"{kind}: {text}{where}"


def _worst(violations: Array) -> Iterator[tuple[int, str]]:
    """The place of the largest if it is not zero, and how many others are of its order."""
    if violations.max(initial=0.0) > 0:
        others = int(np.count_nonzero(violations >= _WORTH_SAYING * violations.max())) - 1
        yield int(violations.argmax()), f" ({others} more like it)" * (others > 0)


def _by_kind(problem: Problem, found: Conditions) -> Iterator[tuple[float, str, str]]:
    count, beta = problem.data.loss.responses, found.gradient.beta
    p = len(problem.feature_names) * count

    def column(k: int) -> str:
        return f"column {problem.feature_names[k // count]!r}" + f", response {k % count}," * (count > 1)

    def group(j: int) -> str:
        return f"group {problem.group_names[j]!r}"

    # What makes the objective infinite.
    for k, more in _worst(found.outside[:p]):
        yield np.inf, "bound", f"{column(k)} is {beta[k]:.6g}, outside its bounds{more}"
    for j, more in _worst(found.length * np.isinf(found.bound)):
        yield np.inf, "domain", f"{group(j)} has an infinite weight, and is not zero{more}"
    if beta[-1] != 0 and not problem.intercept:
        yield np.inf, "domain", f"the intercept is {beta[-1]:.6g}, and the problem has none"
    if not np.isfinite(found.g).all():
        yield np.inf, "domain", f"the {problem.family} loss has no finite gradient at this linear predictor"
        return

    # The gradient.
    for k, _ in _worst(found.of_columns[p:] * problem.intercept):
        yield found.of_columns[p + k], "intercept", f"its gradient is {-found.g[p + k]:.3g}, and should be 0"
    # A free column's violation may be only its share of another's, when its own gradient is about 0.
    slopes = found.unexplained(found.g)
    own = np.where(found.of_columns > 0, np.abs(slopes) / found.gradient.lengths, 0.0)
    for k, more in _worst((found.of_columns * ~(own < _WORTH_SAYING * own.max()))[:p]):
        slope = slopes[k]
        yield found.of_columns[k], "free column", f"{column(k)} has the gradient {-slope:.3g}, not 0{more}"
    violations, norms = np.where(found.bound > 0, found.of_groups, 0.0), found.gradient_norms()
    for j, more in _worst(violations * (found.length == 0)):
        text = f"{group(j)} should have entered: its gradient passes its bound by {100 * violations[j]:.3g}%"
        yield violations[j], "inactive group", text + more

    active = (found.length > 0) & (found.bound > 0) & np.isfinite(found.bound)
    off = np.where(active, norms / found.bound - 1, 0.0)
    for j, more in _worst(np.minimum(np.abs(off), violations)):
        side = "above" if off[j] > 0 else "below"
        text = f"the gradient of {group(j)} is {100 * abs(off[j]):.3g}% {side} its bound"
        yield abs(off[j]), "active group", text + more
    turned = np.sqrt(np.where(active, violations**2 - off**2, 0.0).clip(min=0))
    for j, more in _worst(turned):
        angle = np.degrees(2 * np.arcsin(min(turned[j] / np.sqrt(4 * (1 + off[j])), 1.0)))
        yield (
            turned[j],
            "direction",
            f"{group(j)} points {angle:.3g} degrees away from its negative gradient{more}",
        )
    for k, more in _worst(found.pulled_inward()[:p]):
        yield found.pulled_inward()[k], "bound", f"{column(k)} is held at a bound that it should leave{more}"
