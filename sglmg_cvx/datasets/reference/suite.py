"""Building and choosing reference problems."""

from __future__ import annotations

import difflib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from sglmg_cvx.datasets.reference.draw import WEIBULL_SHAPE, Draw
from sglmg_cvx.datasets.reference.recipes import FAMILIES, LEVELS, RECIPES, Recipe
from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import listing
from sglmg_cvx.model.losses.weibull import Weibull
from sglmg_cvx.solver.problem import Problem

_LAM_BITS = 10  # so few that the last digits of lambda_max do not matter
_FEATURES = {
    "overlap": lambda problem, lam: len(problem.groups.members) > problem.X.shape[1],
    "sample_weight": lambda problem, lam: problem.sample_weight is not None,
    "offset": lambda problem, lam: problem.offset.any(),
    "no_intercept": lambda problem, lam: not problem.intercept,
    "unpenalized": lambda problem, lam: problem.unpenalized.any(),
    "ridge": lambda problem, lam: problem.ridge.any(),
    "zero_weight": lambda problem, lam: (problem.group_weights == 0).any(),
    "infinite_weight": lambda problem, lam: np.isinf(problem.group_weights).any(),
    "zero_lam": lambda problem, lam: lam == 0,
}


@dataclass(frozen=True, eq=False, repr=False)
class ReferenceProblem:
    """A named problem with its lam. Build your own to score or export it with the others."""

    name: str
    problem: Problem
    lam: float
    level: str = "easy"
    description: str = ""

    @property
    def features(self) -> tuple[str, ...]:
        """What a solver must support, beyond disjoint weighted groups and an intercept."""
        return tuple(name for name, applies in _FEATURES.items() if applies(self.problem, self.lam))

    def __post_init__(self) -> None:
        if not isinstance(self.problem, Problem) or self.level not in LEVELS:
            raise InputError(
                f"ReferenceProblem takes a name, a Problem, lam and a level among {listing(LEVELS)}; got "
                f"{type(self.problem).__name__} and {self.level!r}."
            )

    def __repr__(self) -> str:
        n, p = self.problem.X.shape
        return f"{self.name} ({self.level}, {n} x {p}): {self.description}"


@cache
def _build(recipe: Recipe) -> ReferenceProblem:
    draw = Draw(recipe.name, recipe.n, recipe.p, recipe.correlation)
    options: dict[str, Any] = {"X": draw.X, "y": draw.response(recipe.family, draw.eta)}
    options |= recipe.options(draw)
    draw.X = options["X"]  # the graph follows its width
    family = Weibull(WEIBULL_SHAPE) if recipe.family == "weibull" else recipe.family
    problem = Problem(graph=draw.graph(recipe.graph), family=family, **options)
    lam = recipe.lam
    if lam is None:
        fraction, exponent = math.frexp(recipe.ratio * problem.lambda_max)
        lam = math.ldexp(round(fraction * 2**_LAM_BITS), exponent - _LAM_BITS)
    return ReferenceProblem(recipe.name, problem, lam, recipe.level, recipe.description)


def _chosen(given: Any, argument: str, known: Sequence[str]) -> list[str]:
    if given is None:
        return list(known)
    many = isinstance(given, Iterable) and not isinstance(given, str)
    words = [str(getattr(word, "name", word)).lower() for word in (given if many else [given])]
    for word in words:
        if word not in known:
            close = difflib.get_close_matches(word, known, n=1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            raise InputError(f"{argument} must be among {listing(known, 9)}; got {word!r}.{hint}")
    return words


def reference_problems(
    names: Any = None, *, family: Any = None, level: Any = None, without: Any = ()
) -> tuple[ReferenceProblem, ...]:
    """The reference problems, or those that meet every filter. Each filter is a string or several.

    level
        "easy", "hard" (badly conditioned or scaled) or "degenerate" (ties, repeats and edge cases).
    without
        Features to leave out: "overlap", "sample_weight", "offset", "no_intercept", "unpenalized", "ridge",
        "zero_weight", "infinite_weight", "zero_lam".
    """
    recipes = {recipe.name: recipe for recipe in RECIPES}
    named = [recipes[name] for name in dict.fromkeys(_chosen(names, "names", list(recipes)))]
    families, levels = _chosen(family, "family", FAMILIES), _chosen(level, "level", LEVELS)
    unwanted = set(_chosen(() if without is None else without, "without", list(_FEATURES)))
    built = (_build(recipe) for recipe in named if recipe.family in families and recipe.level in levels)
    return tuple(reference for reference in built if unwanted.isdisjoint(reference.features))


def as_references(problems: Any) -> tuple[ReferenceProblem, ...]:
    """From None for all of them, or from reference problems and their names."""
    if problems is None:
        return reference_problems()
    many = isinstance(problems, Iterable) and not isinstance(problems, str)
    given = list(problems) if many else [problems]
    if not given or not all(isinstance(item, str | ReferenceProblem) for item in given):
        raise InputError(
            "problems must hold at least one reference problem or name, as from reference_problems(); got "
            f"{listing([type(item).__name__ for item in given]) or 'none'}."
        )
    return tuple(reference_problems(item)[0] if isinstance(item, str) else item for item in given)
