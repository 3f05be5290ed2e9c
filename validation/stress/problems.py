"""Seeded random problems over every family, graph shape, keyword and awkward kind of data."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import sparse

import sglmg_cvx as sg
from validation.stress.awkward import KINDS
from validation.stress.draft import FAMILIES, SHAPES, log_uniform, ordinary


@dataclass(frozen=True)
class Case:
    name: str
    arguments: dict[str, Any]  # of `Problem`
    ratio: float  # lam over lambda_max
    method: str | None = None
    out_of_range: bool = False  # an `InputError` is a right answer

    @cached_property
    def problem(self) -> sg.Problem:
        return sg.Problem(**self.arguments)


def _size(rng: Generator, most_rows: int, most_columns: int) -> tuple[int, int]:
    """Most problems are small, since faults show there as well and the checks in mpmath are slow."""
    if rng.random() > 0.03:
        most_rows, most_columns = min(most_rows, 80), min(most_columns, 30)
    n, p = round(log_uniform(rng, 6, most_rows)), round(log_uniform(rng, 3, most_columns))
    few_rows, few_columns = rng.integers(1, 4, size=2).tolist()
    return few_rows if rng.random() < 0.05 else n, few_columns if rng.random() < 0.05 else p


def random_case(seed: int, most_rows: int = 2000, most_columns: int = 400, awkward: bool = True) -> Case:
    """With `awkward`, half of the cases have one awkward kind of data, and a fifth have two."""
    rng = np.random.default_rng([2019, seed])
    kind, shape = FAMILIES[seed % len(FAMILIES)], str(rng.choice(SHAPES))
    if kind in ("responses", "multinomial", "cox"):  # their checks in mpmath cost the most
        most_rows, most_columns = min(most_rows, 300), min(most_columns, 100)
    n, p = _size(rng, most_rows, most_columns)
    n = max(n, 2 * (kind == "multinomial"))
    draft = ordinary(kind, shape, n, p, rng)
    method = [None, "newton", "literal"][rng.choice(3, p=[0.4, 0.55, 0.05])]
    method = None if kind in ("probit", "own loss") else method  # CVXPY cannot state them

    odds = np.array(list(KINDS.values()))
    count = rng.choice(3, p=[0.3, 0.5, 0.2]) * awkward
    changes = [list(KINDS)[i] for i in sorted(rng.choice(len(odds), count, False, odds / odds.sum()))]
    for change in changes:
        change(draft, rng)

    if is_sparse := rng.random() < 0.2:
        draft.X *= (rng.random((n, p)) < 0.3) | (count > 0)

    keywords = [key for key in draft.options if key not in ("family", "graph", "groups", "group_weights")]
    traits = [kind, f"{n} x {p}", shape, method or "default", f"{draft.ratio:.2g} lambda_max"]
    name = f"seed {seed}: " + ", ".join(
        traits + keywords + ["sparse"] * is_sparse + [change.__name__ for change in changes]
    )
    X = sparse.csr_array(draft.X) if is_sparse else draft.X
    return Case(name, {"X": X, "y": draft.y, **draft.options}, draft.ratio, method, draft.out_of_range)
