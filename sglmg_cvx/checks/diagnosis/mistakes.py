"""The problems that a solver commonly solves in place of ours."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.checks.answers import Answers
from sglmg_cvx.inputs.grouping import WEIGHT_EXPONENTS
from sglmg_cvx.model.groups import Groups
from sglmg_cvx.norm.norm_solver import NormSolver
from sglmg_cvx.solver.problem import Problem

_MOST_AT_ONCE = 2
_MOST_DUPLICATED_CELLS = 20_000_000


class Mistake(NamedTuple):
    cause: str
    change: str  # completes "the answer solves the problem with ..."


_WEIGHTS = {
    "sqrt": Mistake("sqrt weights", "group_weights='sqrt', the root of each size"),
    "unit": Mistake("unit weights", "group_weights='unit', all 1"),
    "paper": Mistake("paper weights", "group_weights='paper', size^0.315"),
}
_ORTHONORMAL = Mistake(
    "orthonormalised groups",
    "each group orthonormalised, which penalises d_j ||X W_j|| / sqrt(n) as grpreg does",
)
MISSING_INTERCEPT = Mistake("missing intercept", "no intercept")
PENALISED_INTERCEPT = Mistake("penalised intercept", "lam |intercept| added to the penalty")
_EXTRA_INTERCEPT = Mistake("extra intercept", "an intercept")
_FLIPPED_LABELS = Mistake("flipped labels", "the two classes swapped")
_FLIPPED_SIGN = Mistake("flipped sign", "the sign of the linear predictor reversed")


@dataclass(frozen=True, eq=False)
class Columns:
    """A design that the solver may have used, with the `NormSolver`'s groups, and the answers in it."""

    mistake: Mistake | None
    X: Array
    groups: Groups
    free: Array
    ridge: Array
    fitted: Array  # the answers' linear predictors, without the offset
    shrinkage: Array  # the ridge term's gradient at the answers
    intercepts: Array

    @cached_property
    def spread(self) -> float:
        """The size of a typical entry."""
        return float(np.sqrt(np.einsum("ij,ij->", self.X, self.X) / self.X.size))


@dataclass(frozen=True, eq=False)
class Neighbour:
    """Our problem with some mistakes made."""

    norm_solver: NormSolver
    columns: Columns
    weights: Array
    mistakes: tuple[Mistake, ...]

    @property
    def has_free_intercept(self) -> bool:
        changed = {MISSING_INTERCEPT, PENALISED_INTERCEPT, _EXTRA_INTERCEPT}.intersection(self.mistakes)
        return self.norm_solver.data.intercept != bool(changed)

    @property
    def sign(self) -> int:
        """What the answers must be multiplied by."""
        return -1 if {_FLIPPED_LABELS, _FLIPPED_SIGN}.intersection(self.mistakes) else 1

    @property
    def offset(self) -> Array:
        """Swapping the classes negates the whole linear predictor, and so the offset too."""
        return self.norm_solver.data.offset * (-1 if _FLIPPED_LABELS in self.mistakes else 1)

    def problem(self) -> Problem:
        data, columns = self.norm_solver.data, self.columns
        X, groups, free, ridge = columns.X, columns.groups, columns.free, columns.ridge
        if PENALISED_INTERCEPT in self.mistakes:  # a column in no group gets its own, of weight 1
            X, free, ridge = (
                np.column_stack([X, np.ones(len(X))]),
                np.append(free, False),
                np.append(ridge, 0),
            )
            groups = replace(groups, n_columns=X.shape[1])
        return Problem(
            X,
            data.y,
            family=data.family,
            groups=groups,
            group_weights=self.weights,
            sample_weight=data.sample_weight,
            offset=self.offset,
            intercept=self.has_free_intercept,
            unpenalized=free,
            ridge=ridge,
        )


def neighbours(norm_solver: NormSolver, answers: Answers) -> Iterator[Neighbour]:
    """Our own problem first, and then each choice of one or two mistakes that the answers leave possible."""
    data = norm_solver.data
    weightings: list[tuple[Mistake | None, Array]] = [(None, norm_solver.weights)]
    for rule, mistake in _WEIGHTS.items():
        weights = data.groups.sizes[norm_solver.ids] ** WEIGHT_EXPONENTS[rule]
        if not any(np.allclose(weights, known, rtol=1e-9, atol=0) for _, known in weightings):
            weightings.append((mistake, weights))
    signs = (None, _FLIPPED_LABELS if data.family.name == "binomial" else _FLIPPED_SIGN)
    for columns in _designs(norm_solver, answers):
        intercepts = [None, _EXTRA_INTERCEPT]
        if data.intercept:
            intercepts = [None, *[MISSING_INTERCEPT] * (not columns.intercepts.any()), PENALISED_INTERCEPT]
        for (weighting, weights), intercept, sign in product(weightings, intercepts, signs):
            mistakes = tuple(x for x in (columns.mistake, weighting, intercept, sign) if x is not None)
            if len(mistakes) <= _MOST_AT_ONCE:
                yield Neighbour(norm_solver, columns, weights, mistakes)


def _designs(norm_solver: NormSolver, answers: Answers) -> Iterator[Columns]:
    data, coef, intercepts = norm_solver.data, answers.coef, answers.intercepts
    X, fitted = data.X * ~norm_solver.roles.fixed, intercepts[:, None] + coef @ data.X.T
    plain = Columns(
        None, X, norm_solver.groups, norm_solver.roles.free, data.ridge, fitted, data.ridge * coef, intercepts
    )
    yield plain

    n, mean = len(X), data.v @ X
    centred, shifted = (X - mean, intercepts + coef @ mean) if data.intercept else (X, intercepts)
    deviation = np.sqrt(data.v @ (X - mean) ** 2)
    for divisor, correction in (("n", 1.0), ("n - 1", np.sqrt(n / max(n - 1, 1)))):
        scale = np.where(np.ptp(X, axis=0) > 0, deviation * correction, 1.0)
        Z, change = centred / scale, f"standardised columns (variance over {divisor})"
        mistake = Mistake("standardised columns", change)
        yield replace(plain, mistake=mistake, X=Z, shrinkage=plain.shrinkage * scale, intercepts=shifted)
        mistake = mistake._replace(change=f"{change}, whose coefficients were not scaled back")
        yield replace(plain, mistake=mistake, X=Z, fitted=intercepts[:, None] + coef @ Z.T)

    groups = norm_solver.groups
    if (
        groups.sizes.max(initial=0) > 1
        and not data.ridge.any()
        and n * len(groups.members) <= _MOST_DUPLICATED_CELLS
    ):
        Z = np.hstack([_orthonormal_groups(centred, data.v, groups), X[:, plain.free]])
        apart = Groups(np.arange(len(groups.members)), groups.starts, Z.shape[1])
        none = np.zeros(Z.shape[1])
        yield Columns(_ORTHONORMAL, Z, apart, ~apart.covered(), none, fitted, none, shifted)


def _orthonormal_groups(X: Array, v: Array, groups: Groups) -> Array:
    """The duplicated design, with Z_j' diag(v) Z_j = I. A group of lower rank gets columns of zeros."""
    Z = np.zeros((len(groups.members), len(X)))
    for size in np.unique(groups.sizes):
        entries = groups.starts[:-1][groups.sizes == size, None] + np.arange(size)
        blocks = X.T[groups.members[entries]]
        lengths = np.sqrt(blocks**2 @ v)[..., None]
        blocks /= np.where(lengths > 0, lengths, 1.0)
        values, vectors = np.linalg.eigh((blocks * v) @ blocks.mT)
        Z[entries] = vectors.mT @ blocks / np.sqrt(np.where(values > 1e-12, values, np.inf))[..., None]
    return Z.T
