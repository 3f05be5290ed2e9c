"""Another solver's answers: a table of coefficients for one lambda or a path, wide or long."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sglmg_cvx.files.identifiers import counts_rows
from sglmg_cvx.files.names import Names, word
from sglmg_cvx.files.source import Source
from sglmg_cvx.files.table import Table, read_table
from sglmg_cvx.reports import listing

INTERCEPT_WORDS = ("intercept", "xintercept", "const", "b0")
LAMBDA_WORDS = ("lam", "lambda", "penalty")
NAME_WORDS = ("term", "name", "feature", "variable", "predictor")
ESTIMATE_WORDS = ("estimate", "coef", "coefficient", "beta", "value")


@dataclass(frozen=True)
class Candidates:
    """One row of `values` per lambda: a number per predictor or, if `latent`, per group and member.

    `lams` is None unless the file holds them.
    """

    values: np.ndarray
    intercepts: np.ndarray
    latent: bool
    lams: np.ndarray | None


def read_coefficients(
    source: Source, columns: list[str], groups: Iterable[Iterable[int]], intercept: bool = True
) -> Candidates:
    """The predictors may run down the rows or along the header, named or in order."""
    names = Names(columns)
    duplicated = [columns[k] for group in groups for k in group]
    table = read_table(source)
    # R prints the zeros of a sparse matrix as points.
    table = replace(
        table, columns=[["0" if cell == "." else cell for cell in cells] for cells in table.columns]
    )
    labels, values = _labelled_rows(table, names)
    if labels is None:
        return _unnamed(source, values, len(columns), len(duplicated), intercept)

    def pop(words: Sequence[str]) -> np.ndarray | None:
        nonlocal values
        for k, label in enumerate(labels):
            if label not in columns and word(label) in words:
                row, values = values[k], np.delete(values, k, axis=0)
                del labels[k]
                return row
        return None

    intercepts, lams = pop(INTERCEPT_WORDS), pop(LAMBDA_WORDS)
    if intercepts is None:
        intercepts = _no_intercept(source, values, intercept)
    # R's make.unique writes a repeated name as name.1, name.2 and so on.
    found = [names.find(label) or names.find(re.sub(r"\.\d+$", "", label)) for label in labels]
    if found == duplicated != columns:
        return Candidates(values.T, intercepts, True, lams)
    if strangers := [label for label, name in zip(labels, found, strict=True) if name is None]:
        raise source.error(f"its names must be predictors or '(Intercept)'; got {listing(strangers)}.")
    if absent := set(columns).difference(found):
        source.note(f"read as 0, since they are absent: {listing(sorted(absent))}.")
    if len(set(found)) < len(found):
        source.note("repeated names do not follow the groups' order, so their coefficients are summed.")
    position = {name: k for k, name in enumerate(columns)}
    summed = np.zeros((len(columns), values.shape[1]))
    np.add.at(summed, [position[name] for name in found if name is not None], values)
    return Candidates(summed.T, intercepts, False, lams)


def _labelled_rows(table: Table, names: Names) -> tuple[list[str] | None, np.ndarray]:
    """The coefficients' names, if the file has them, and their values, one column per lambda."""
    # The columns' roles, by their headers. A predictor may have any of these names, in a wide table.
    roles = {
        word(name): k for k, name in enumerate(table.names) if not names.find(name) or not table.is_numeric(k)
    }
    named, estimate, lam = (
        next((roles[name] for name in words if name in roles), None)
        for words in (NAME_WORDS, ESTIMATE_WORDS, LAMBDA_WORDS)
    )
    if named is None:
        # R's row numbers may stand before the names.
        named = int(len(table.names) > 2 and counts_rows(table.columns[0]) and not table.is_numeric(1))
    first = table.columns[named]
    if estimate is not None and (lam is not None or "step" in roles):
        return _pivoted(table, first, estimate, lam, roles.get("step", lam))
    has_row_names = named > 0 or not table.names[0] or not table.is_numeric(0)
    has_row_names |= len(table.names) > 1 and len(first) > 1 and all(map(names.find, first))
    start = named + has_row_names
    # Beside the estimates may stand their standard errors and tests.
    numeric = range(start, len(table.names)) if estimate is None or not has_row_names else [estimate]
    if not numeric:
        raise table.source.error("has no column of numbers.")
    values = np.column_stack([table.numbers(k, finite=False) for k in numeric])
    # R numbers the rows, or calls them V1, V2, ..., if the duplicated columns had no names.
    rows = [label for label in first if word(label) not in INTERCEPT_WORDS]
    numbered = counts_rows([label.removeprefix("V") for label in rows])
    if has_row_names and rows and (all if numbered else any)(map(names.find, rows)):
        return list(first), values
    header = [table.names[k] for k in numeric]
    if (
        table.has_header
        and len(header) > 1
        and 2 * sum(bool(names.find(name)) for name in header) >= len(header)
    ):
        return header, values.T
    placeholders = all(re.fullmatch(r"V?\d+", label) or word(label) in INTERCEPT_WORDS for label in first)
    return (list(first) if has_row_names and not placeholders else None), values


def _pivoted(
    table: Table, labels: Sequence[str], estimate: int, lam: int | None, fit: Any
) -> tuple[list[str], np.ndarray]:
    """From a row per fit and term, as broom writes a path. It leaves out the terms that are zero."""
    fits, _ = pd.factorize(np.array(table.columns[fit]))
    repeats = pd.Series(fits).groupby([fits, np.array(labels)]).cumcount()
    terms, distinct = pd.MultiIndex.from_arrays([labels, repeats]).factorize()
    values = np.zeros((len(distinct) + (lam is not None), fits.max() + 1))
    values[terms, fits] = table.numbers(estimate, finite=False)
    if lam is not None:
        values[-1, fits] = table.numbers(lam)
    return [label for label, _ in distinct] + ["lambda"] * (lam is not None), values


def _unnamed(source: Source, values: np.ndarray, p: int, p_latent: int, intercept: bool) -> Candidates:
    if len(values) == 1 and values.shape[1] in (p, p + 1, p_latent, p_latent + 1):
        values = values.T
    for extra in (intercept, not intercept):
        if (count := len(values) - extra) in (p, p_latent):
            layout = "the predictors" if count == p else "each group's members, in the predictors' order"
            source.note(f"without names, its rows are read as {'the intercept, then ' * extra}{layout}.")
            intercepts = values[0] if extra else _no_intercept(source, values, intercept)
            return Candidates(values[extra:].T, intercepts, count != p, None)
    raise source.error(
        f"without names it needs {p} rows (the predictors) or {p_latent} (each group's members), "
        f"after one for the intercept; got {len(values)} in all."
    )


def _no_intercept(source: Source, values: np.ndarray, expected: bool) -> np.ndarray:
    if expected:
        source.note("it has no intercept, which is read as 0.")
    return np.zeros(values.shape[1])
