"""What the suite's version 2 adds: every family with every keyword, paths, and large problems."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sglmg_cvx.datasets.reference import version1
from sglmg_cvx.datasets.reference.draw import Draw, on_grid
from sglmg_cvx.datasets.reference.recipe import FAMILIES, Recipe, easy, family_named, hard

_NEGATIVE_ETA = ("gamma", "exponential", "weibull")  # their loss is finite only where eta < 0
_DISJOINT = {"groups": np.split(np.arange(12), [2, 5, 9]), "group_weights": "sqrt"}


def _offset(family: str, draw: Draw) -> dict[str, Any]:
    n = len(draw.X)
    if family in _NEGATIVE_ETA:
        return {"offset": draw.uniform(-0.5, 0, n)}
    return {"offset": draw.uniform(-1, 1, (n, 3) if family.startswith("multi") else n)}


def _no_intercept(family: str, draw: Draw) -> dict[str, Any]:
    if family in _NEGATIVE_ETA:  # only positive columns can keep eta negative
        return {"X": np.abs(draw.X) + 0.25, "intercept": False}
    return {"X": draw.X + 0.5, "intercept": False}


def _bounds(family: str, draw: Draw) -> dict[str, Any]:
    """The first three columns carry the signal: two meet a limit, and one has its sign forbidden."""
    lower, upper = np.full(12, -np.inf), np.full(12, np.inf)
    lower[:3], upper[:3] = [-1 / 32, 0, -1 / 64], [1 / 32, np.inf, 1 / 64]
    lower[6:9], upper[9:] = 0, 0
    return {"bounds": (lower, upper)}


_KEYWORDS = {
    "sample-weights": ("Sample weights.", lambda _, d: {"sample_weight": d.uniform(0.25, 4, len(d.X))}),
    "offset": ("An offset.", _offset),
    "no-intercept": ("No intercept.", _no_intercept),
    "unpenalized": ("Two unpenalised columns.", lambda _, d: {"unpenalized": [0, 7]}),
    "ridge": ("A ridge term.", lambda _, d: {"ridge": 0.375}),
    "adaptive-weights": ("A weight for each group.", lambda _, d: {"group_weights": d.uniform(0.5, 2, 12)}),
    "l1-weights": ("An l1 term.", lambda _, d: {"l1_weights": d.uniform(0.25, 1, 12)}),
    "bounds": ("Signs and boxes.", _bounds),
}
_FOR_COX = {
    "strata": ("Three strata.", lambda _, d: {"strata": d.random.randint(3, size=len(d.X))}),
    "breslow": ("Breslow's rule for ties.", lambda _, d: {"family": family_named("cox", "breslow")}),
    "start-times": ("Rows that enter late.", lambda _, d: {"y": _late(d.response("cox", d.eta), d)}),
}
_FOR_BINOMIAL = {"proportions": ("Proportions, with the trials as weights.", lambda _, d: _proportions(d))}


def _late(y: Any, draw: Draw) -> Any:
    return np.column_stack([np.floor(4 * y[:, 0] * draw.random.uniform(0, 0.9, len(y))) / 4, y])


def _proportions(draw: Draw) -> dict[str, Any]:
    trials = 2 ** draw.random.randint(4, size=len(draw.X))
    successes = sum(draw.response("binomial", draw.eta) * (trials > trial) for trial in range(8))
    return {"y": successes / trials, "sample_weight": trials}


def _several(family: str, draw: Draw) -> dict[str, Any]:
    options = {"unpenalized": [5], "ridge": 0.125, "sample_weight": draw.uniform(0.25, 4, len(draw.X))}
    return _DISJOINT | options | _offset(family, draw)


def _of_family(family: str) -> Iterator[Recipe]:
    yield easy(family, "lasso", "No edge: the lasso.", graph="none")
    yield easy(family, "group-lasso", "Four disjoint groups.", lambda d: _DISJOINT, graph="none")
    yield easy(family, "path", "A path graph.")

    keywords = _KEYWORDS | {"cox": _FOR_COX, "binomial": _FOR_BINOMIAL}.get(family, {})
    if family == "cox":
        del keywords["no-intercept"]
    for topic, (text, options) in keywords.items():
        lam = 1 / 64 if topic == "no-intercept" and family in _NEGATIVE_ETA else None  # no null model there
        recipe = hard(family, topic, text, partial(options, family), n=60, ratio=0.125, lam=lam)
        yield recipe
        yield replace(recipe, topic=f"lasso-{topic}", description=f"The lasso. {text}", graph="none")

    disjoint = partial(hard, family, graph="none", n=60, ratio=0.125)
    text = "Disjoint groups, with sample weights, an offset, an unpenalised column and a ridge term."
    yield disjoint("group-lasso-options", text, partial(_several, family))
    yield disjoint(
        "sparse-group-lasso", "Disjoint groups and an l1 term.", lambda d: _DISJOINT | {"l1_weights": 1}
    )

    along = partial(hard, family, n=60, ratio=0.03, n_lams=8)
    yield along("lasso-lams", "The lasso, along eight lams.", graph="none")
    yield along("lams", "A path graph, along eight lams.")


def _strong_rule_trap(family: str, draw: Draw) -> dict[str, Any]:
    """Column 2 is uncorrelated with y. Once the signal enters, its gradient grows faster than lam falls."""
    signal = draw.X[:, 4:].sum(axis=1)
    y = draw.response(family, signal / 2)
    centred = y - y.mean()
    draw.X[:, 2] += 2 * on_grid(signal - centred * (signal @ centred) / (centred @ centred))
    return {"y": y}


def _recipes() -> Iterator[Recipe]:
    for family in FAMILIES:
        yield from _of_family(family)
    for family in FAMILIES[:3]:
        text = "A path on which the sequential strong rule discards a group that is needed."
        trap = partial(
            hard, family, description=text, graph="none", n=200, correlation=0, ratio=0.1, n_lams=12
        )
        yield trap(topic="lasso-strong-rule", options=partial(_strong_rule_trap, family))
    for family in (*FAMILIES[:3], "multinomial", "cox"):
        yield hard(family, "many-rows", "5,000 rows, on a path graph.", n=5000, p=20, ratio=0.02)
    for family in FAMILIES[:2]:
        yield hard(
            family, "lasso-many-rows", "The lasso on 5,000 rows.", graph="none", n=5000, p=20, ratio=0.02
        )
        yield hard(family, "lasso-many-columns", "The lasso on 2,000 columns.", graph="none", n=80, p=2000)
        yield hard(family, "many-columns", "A path graph on 2,000 columns.", n=80, p=2000)


_TAKEN = {recipe.name for recipe in version1.RECIPES}
RECIPES = (*version1.RECIPES, *(recipe for recipe in _recipes() if recipe.name not in _TAKEN))
