"""Building and choosing reference problems."""

from __future__ import annotations

import difflib
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from sglmg_cvx.datasets.reference import version1, version2
from sglmg_cvx.datasets.reference.draw import Draw
from sglmg_cvx.datasets.reference.recipe import FAMILIES, LEVELS, Recipe, family_named
from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import choice
from sglmg_cvx.reports import Report, listing
from sglmg_cvx.solver.problem import Problem

SUITE_VERSION = 2
FORMS = ("lasso", "disjoint", "overlap")
_VERSIONS = {1: version1.RECIPES, 2: version2.RECIPES}
_LAM_BITS = 10  # so few that the last digits of lambda_max do not matter
_FEATURES = {
    "overlap": lambda case, problem: case.form == "overlap",
    "sample_weight": lambda case, problem: problem.sample_weight is not None,
    "offset": lambda case, problem: problem.offset.any(),
    "no_intercept": lambda case, problem: problem.family.has_intercept and not problem.intercept,
    "unpenalized": lambda case, problem: problem.unpenalized.any(),
    "ridge": lambda case, problem: problem.ridge.any(),
    "zero_weight": lambda case, problem: (problem.group_weights == 0).any(),
    "infinite_weight": lambda case, problem: np.isinf(problem.group_weights).any(),
    "zero_lam": lambda case, problem: case.lam == 0,
    "l1_weights": lambda case, problem: problem.l1_weights.any(),
    "bounds": lambda case, problem: np.isfinite(problem.bounds).any(),
    "strata": lambda case, problem: problem.strata is not None,
    "start_times": lambda case, problem: problem.family == "cox" and problem.y.shape[1] == 3,
    "proportions": lambda case, problem: problem.family == "binomial" and (problem.y % 1).any(),
    "path": lambda case, problem: len(case.lams) > 1,
    "large": lambda case, problem: max(problem.X.shape) >= 1000,
}


@dataclass(frozen=True, eq=False, repr=False)
class ReferenceProblem(Report):
    """A named problem with its lam. Build your own to score or export it with the others.

    Parameters
    ----------
    name : str
        Letters, digits, - and _.
    problem : Problem
        What a solver is given.
    lam : float
        The penalty level; on a path, the last.
    level : {"easy", "hard", "degenerate"}
        The scorecard counts each level apart.
    description : str
        One sentence.
    earlier_lams : tuple of float
        On a path, the lams that come before `lam`.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> sg.datasets.ReferenceProblem("mine", sg.Problem([[0], [1]], [0, 1]), 0.1, earlier_lams=(0.2,)).lams
    (0.2, 0.1)
    """

    name: str
    problem: Problem
    lam: float
    level: str = "easy"
    description: str = ""
    earlier_lams: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.problem, Problem) or self.level not in LEVELS:
            raise InputError(
                f"ReferenceProblem takes a name, a Problem, lam and a level among {listing(LEVELS)}; got "
                f"{type(self.problem).__name__} and {self.level!r}."
            )

    @property
    def lams(self) -> tuple[float, ...]:
        """Every lam, in the order that a path solver takes them."""
        return (*self.earlier_lams, self.lam)

    @property
    def form(self) -> str:
        """ "lasso" if each group is one column, "disjoint" if no two groups meet, and otherwise "overlap"."""
        groups = self.problem.groups
        if len(groups.members) > groups.n_columns:
            return "overlap"
        return "lasso" if groups.sizes.max() == 1 else "disjoint"

    @property
    def features(self) -> tuple[str, ...]:
        """What a solver must support, beyond disjoint weighted groups and an intercept."""
        return tuple(name for name, applies in _FEATURES.items() if applies(self, self.problem))

    def _lines(self) -> Iterator[str]:
        n, p = self.problem.X.shape
        yield f"{self.name} ({self.level}, {n} x {p}): {self.description}"


def _rounded(lam: float) -> float:
    fraction, exponent = math.frexp(lam)
    return math.ldexp(round(fraction * 2**_LAM_BITS), exponent - _LAM_BITS)


@cache
def _build(recipe: Recipe) -> ReferenceProblem:
    draw = Draw(recipe.name, recipe.n, recipe.p, recipe.correlation)
    options = {
        "X": draw.X,
        "y": draw.response(recipe.family, draw.eta),
        "family": family_named(recipe.family),
    }
    options |= recipe.options(draw)
    draw.X = options["X"]  # the graph follows its width
    problem = Problem(graph=draw.graph(recipe.graph), **options)
    if recipe.lam is not None:
        return ReferenceProblem(recipe.name, problem, recipe.lam, recipe.level, recipe.description)
    ratios = recipe.ratio ** (np.arange(1, recipe.n_lams + 1) / recipe.n_lams)
    *earlier, lam = (_rounded(ratio * problem.lambda_max) for ratio in ratios)
    return ReferenceProblem(recipe.name, problem, lam, recipe.level, recipe.description, tuple(earlier))


def _chosen(given: Any, argument: str, known: Sequence[str]) -> list[str]:
    if given is None:
        return list(known)
    many = isinstance(given, Iterable) and not isinstance(given, str)
    words = [str(getattr(word, "name", word)).lower() for word in (given if many else [given])]
    for word in words:
        if word not in known:
            close = difflib.get_close_matches(word, known, n=1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            raise InputError(f"{argument} must be among {listing(known, 16)}; got {word!r}.{hint}")
    return words


def reference_problems(
    names: Any = None,
    *,
    family: Any = None,
    level: Any = None,
    form: Any = None,
    without: Any = (),
    version: int = SUITE_VERSION,
) -> tuple[ReferenceProblem, ...]:
    """The reference problems, or those that meet every filter. Each filter is a string or several.

    Parameters
    ----------
    names : optional
        Such as "binomial-separable".
    family : optional
        A family's name, or "multi-gaussian" for several Gaussian responses.
    level : optional
        "easy", "hard" (ill-conditioned, large, a path, or a test of one keyword) or "degenerate" (ties and
        repeats).
    form : optional
        "lasso", "disjoint" or "overlap".
    without : optional
        Features to leave out: "overlap", "sample_weight", "offset", "no_intercept", "unpenalized", "ridge",
        "zero_weight", "infinite_weight", "zero_lam", "l1_weights", "bounds", "strata", "start_times",
        "proportions", "path", "large".
    version : int
        Of the suite. Each version holds all the problems of those before it, unchanged.

    Returns
    -------
    tuple of ReferenceProblem
        In the suite's order, or in that of `names`.

    Examples
    --------
    >>> from sglmg_cvx.datasets import reference_problems
    >>> reference_problems(family="poisson", level="easy", form="lasso")
    (poisson-lasso (easy, 40 x 12): No edge: the lasso.,)
    """
    recipes = {recipe.name: recipe for recipe in _VERSIONS[choice(version, "version", _VERSIONS)]}
    named = [recipes[name] for name in dict.fromkeys(_chosen(names, "names", list(recipes)))]
    families, levels = _chosen(family, "family", FAMILIES), _chosen(level, "level", LEVELS)
    unwanted = set(_chosen(() if without is None else without, "without", list(_FEATURES)))
    forms = _chosen(form, "form", FORMS)
    built = (_build(recipe) for recipe in named if recipe.family in families and recipe.level in levels)
    return tuple(case for case in built if case.form in forms and unwanted.isdisjoint(case.features))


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
