"""The problems that a solver commonly solves in place of ours."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.checks.answers import Answers
from sglmg_cvx.checks.units import row_weights
from sglmg_cvx.inputs.grouping import WEIGHT_EXPONENTS
from sglmg_cvx.inputs.scaling import location_and_scale
from sglmg_cvx.model.design import design_of
from sglmg_cvx.model.groups import Groups
from sglmg_cvx.model.losses.cox import Cox
from sglmg_cvx.solver.problem import Problem

PENALISED_INTERCEPT = "penalised intercept"
_MOST_DUPLICATED_CELLS = 20_000_000
# For each family, those that a solver may have in its place.
_SIMILAR_FAMILIES: dict[str, tuple[Any, ...]] = {
    "binomial": ("probit",),
    "probit": ("binomial",),
    "huber": ("gaussian",),
    "tweedie": ("poisson",),
    "negative-binomial": ("poisson",),
    "weibull": ("exponential",),
    "cox": (Cox("efron"), Cox("breslow")),
}


@dataclass(frozen=True, eq=False)
class Mistake:
    """A change to our problem. Two mistakes of one `kind` are never made together."""

    kind: str
    cause: str
    change: str  # completes "the answer solves the problem with ..."
    keywords: dict[str, Any] = field(default_factory=dict)  # of `Problem`
    factor: float = 1.0  # on lam
    estimated: bool = False  # whether a number in it was fitted to the answer
    scale: Array | None = None  # what the columns are divided by
    whitening: sparse.csr_array | None = None  # what the duplicated columns are multiplied by
    answers: Answers | None = None  # the answers in our units, if they were given in others


def mistakes(problem: Problem, answers: Answers) -> Iterator[Mistake]:
    """Each one that could change this problem. The factors on lam and on the ridge term are the screen's."""
    yield from _in_the_loss(problem)
    yield from _in_the_columns(problem, answers)
    yield from _in_the_groups(problem)
    yield from _in_the_column_terms(problem)
    if problem.intercept:
        yield Mistake("intercept", "missing intercept", "no intercept", {"intercept": False})
        yield Mistake("intercept", PENALISED_INTERCEPT, "lam |intercept| added to the penalty")
    elif problem.family.has_intercept:
        yield Mistake("intercept", "extra intercept", "an intercept", {"intercept": True})


def _in_the_loss(problem: Problem) -> Iterator[Mistake]:
    def changed(cause: str, change: str, **keywords: Any) -> Mistake:
        return Mistake("loss", cause, change, keywords)

    y, w = problem.y, problem.sample_weight
    if problem.offset.any():
        yield changed("offset ignored", "no offset", offset=None)
        yield changed("offset negated", "the offset subtracted", offset=-problem.offset)
    if w is not None and np.ptp(w) > 0:
        yield changed("sample weights ignored", "equal sample weights", sample_weight=None)
        yield changed("sample weights squared", "the sample weights squared", sample_weight=w**2)
        yield changed("root of sample weights", "the roots of the sample weights", sample_weight=np.sqrt(w))
    if problem.family in ("binomial", "probit"):
        yield changed("flipped labels", "the two classes swapped", y=1 - y)
    if problem.strata is not None:
        yield changed("strata ignored", "one stratum", strata=None)
    if problem.family.takes_strata:
        times, events = y[:, :-1], y[:, -1]
        yield changed("censoring ignored", "every time an event", y=np.column_stack([times, events**0]))
        yield changed(
            "flipped events", "events and censoring swapped", y=np.column_stack([times, 1 - events])
        )
        if y.shape[1] == 3:
            yield changed("start times ignored", "every row at risk from the beginning", y=y[:, 1:])
    for family in _SIMILAR_FAMILIES.get(problem.family.name, ()):
        if problem.family != family:
            yield changed("another loss", f"the {family} loss", family=family)


def _in_the_columns(problem: Problem, answers: Answers) -> Iterator[Mistake]:
    n, weights = len(problem.y), row_weights(problem)
    centre, deviation = location_and_scale(problem.X, weights)
    intercepts, coef = answers.by_response(problem)
    for divisor, scale in (("n", deviation), ("n - 1", deviation * np.sqrt(n / max(n - 1, 1)))):
        change = f"standardised columns (variance over {divisor})"
        yield Mistake("columns", "standardised columns", change, scale=scale)
        back = coef / scale[:, None]
        ours = Answers.from_responses(
            problem, answers.lams, intercepts - problem.intercept * centre @ back, back
        )
        change += ", whose coefficients were not scaled back"
        yield Mistake("columns", "standardised columns", change, scale=scale, answers=ours)

    groups, plain = problem.groups, not (problem.ridge.any() or problem.data.penalty.has_kinks)
    if plain and groups.sizes.max() > 1 and n * len(groups.members) <= _MOST_DUPLICATED_CELLS:
        change = "each group orthonormalised, which penalises d_j ||X W_j|| / sqrt(n) as grpreg does"
        whitening = _whitening(centred_copies(problem) * np.sqrt(weights / weights.sum())[:, None], groups)
        yield Mistake("columns", "orthonormalised groups", change, whitening=whitening)


def centred_copies(problem: Problem) -> Array:
    """The duplicated design, dense, with zeros for unpenalised columns. An intercept centres it."""
    members = problem.groups.members
    copies = design_of(problem.X).columns(members) * ~problem.unpenalized[members]
    return copies - problem.intercept * np.average(copies, axis=0, weights=row_weights(problem))


def _whitening(copies: Array, groups: Groups) -> sparse.csr_array:
    """T, with a block for each group, such that each group of `copies @ T` is orthonormal or zero."""
    rows, columns, values = [], [], []
    for size in np.unique(groups.sizes[groups.sizes > 0]):
        entries = groups.starts[:-1][groups.sizes == size, None] + np.arange(size)
        lengths = np.linalg.norm(copies.T[entries], axis=2, keepdims=True)
        lengths[lengths == 0] = np.inf
        blocks = copies.T[entries] / lengths
        squares, vectors = np.linalg.eigh(blocks @ blocks.mT)
        values.append(
            (vectors / lengths / np.sqrt(np.where(squares > 1e-12, squares, np.inf))[:, None]).ravel()
        )
        rows.append(entries.repeat(size))
        columns.append(np.tile(entries, size).ravel())
    places = (np.concatenate(rows), np.concatenate(columns))
    return sparse.csr_array((np.concatenate(values), places), shape=(len(groups.members),) * 2)


def _in_the_groups(problem: Problem) -> Iterator[Mistake]:
    groups, d = problem.groups, problem.group_weights
    ordinary = (d > 0) & np.isfinite(d)
    choices = []
    for rule, exponent in WEIGHT_EXPONENTS.items():
        weights, change = groups.sizes**exponent * 1.0, f"group_weights={rule!r}, size^{exponent:.3g}"
        choices += [(f"{rule} weights", change, x) for x in (np.where(ordinary, weights, d), weights)]
    choices += [
        ("weights squared", "the group weights squared", d**2),
        ("root of weights", "the roots of the group weights", np.sqrt(d)),
        ("weights times sqrt(size)", "each group weight multiplied by sqrt(size)", d * np.sqrt(groups.sizes)),
        ("weights shifted", "each group given the weight of the one before it", np.roll(d, 1)),
        ("weights shifted", "each group given the weight of the one after it", np.roll(d, -1)),
    ]
    for cause, change, weights in choices:
        if not np.allclose(weights, d, rtol=1e-9, atol=0):
            yield Mistake("groups", cause, change, {"group_weights": weights})

    if groups.sizes.max() > 1:
        # Thresholding each copy alone gives a lasso, in which a column pays its cheapest group's weight.
        p = groups.n_columns
        singles = Groups(np.arange(p), np.arange(p + 1), p)
        for weights, threshold in ((groups.smallest_weight(d), "lam d_j"), (np.ones(p), "lam")):
            change = f"each coefficient thresholded alone at {threshold}, as in the lasso"
            yield Mistake("groups", "l1 prox", change, {"groups": singles, "group_weights": weights})


def _in_the_column_terms(problem: Problem) -> Iterator[Mistake]:
    p, ridge = len(problem.ridge), problem.ridge
    if ridge.any():
        yield Mistake("ridge", "ridge ignored", "no ridge term", {"ridge": np.zeros(p)})
    if ridge.any() and not ridge[problem.unpenalized].all():
        everywhere = {"ridge": np.where(problem.unpenalized, ridge.max(), ridge)}
        yield Mistake("ridge", "ridge on unpenalised columns", "a ridge term on those too", everywhere)
    if problem.unpenalized.any():
        keywords = {"unpenalized": np.zeros(p, dtype=bool)}
        yield Mistake("unpenalized", "unpenalized ignored", "every column in the norm", keywords)
    if problem.l1_weights.any():
        yield Mistake("l1", "l1 weights ignored", "no l1 term", {"l1_weights": np.zeros(p)})
    if np.isfinite(problem.bounds).any():
        yield Mistake("bounds", "bounds ignored", "no bounds", {"bounds": (-np.inf, np.inf)})
