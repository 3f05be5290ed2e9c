"""Another solver's answers: a table of coefficients for one lambda or a path, wide or long."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sglmg_cvx.files.names import Names, word
from sglmg_cvx.files.source import Source
from sglmg_cvx.files.tables.identifiers import counts_rows
from sglmg_cvx.files.tables.table import Table, read_table
from sglmg_cvx.reports import listing

INTERCEPT_WORDS = ("intercept", "xintercept", "const", "b0")
LAMBDA_WORDS = ("lam", "lambda", "penalty")
NAME_WORDS = ("term", "name", "feature", "variable", "predictor")
ESTIMATE_WORDS = ("estimate", "coef", "coefficient", "beta", "value")
RESPONSE_WORDS = ("response", "class", "ylevel")


@dataclass(frozen=True)
class Candidates:
    """One row of `values` per lambda: a number per predictor or, if `latent`, per group and member.

    Several responses add a last axis to `values` and `intercepts`. `lams` is None unless the file holds them.
    """

    values: np.ndarray
    intercepts: np.ndarray
    latent: bool
    lams: np.ndarray | None

    def keywords(self) -> dict[str, Any]:
        """As `audit` takes them."""
        return {"latent" if self.latent else "coef": self.values, "intercept": self.intercepts}


def read_answers(
    source: Source, problem: Any, columns: list[str], responses: list[str] | None = None
) -> Candidates:
    """With several responses or classes, a column says which each row is for, or each has its own column."""
    table, count = read_table(source), problem.responses
    read = partial(coefficients_in, columns=columns, groups=problem.groups, intercept=problem.intercept)
    if count == 1:
        return read(table)
    k = _column_called(table, RESPONSE_WORDS, Names(columns))
    if k is None:
        if len((found := read(table)).values) != count:
            raise source.error(f"needs a column 'response', or a column for each of {count} responses.")
        return Candidates(found.values.T[None], found.intercepts[None], found.latent, None)

    # Read each response's rows alone. The responses go by their names, or else by their numbers from 1.
    cells = np.array(table.columns[k])
    given = Names(list(dict.fromkeys(cells.tolist())))
    order = list(map(str, responses or ([] if problem.classes is None else problem.classes)))
    order = order if given.count(order) == count else [str(j + 1) for j in range(count)]
    if not given.count(order) == len(given.columns) == count:
        raise source.error(
            f"its responses must be the data's, or 1 to {count}; got {listing(given.columns)}."
        )
    others = [j for j in range(len(table.names)) if j != k]
    parts = [read(table.part(np.flatnonzero(cells == given.find(name)), others)) for name in order]
    if len({(part.values.shape, str(part.lams)) for part in parts}) > 1:
        raise source.error("needs the same lambdas and the same layout for every response.")
    values, intercepts = [part.values for part in parts], [part.intercepts for part in parts]
    return replace(parts[0], values=np.stack(values, axis=-1), intercepts=np.stack(intercepts, axis=-1))


def _column_called(table: Table, words: Sequence[str], predictors: Names) -> int | None:
    """In a wide table, a column of numbers with such a name may be a predictor instead."""
    found = [k for wanted in words for k, name in enumerate(table.names) if word(name) == wanted]
    return next((k for k in found if not (predictors.find(table.names[k]) and table.is_numeric(k))), None)


def coefficients_in(
    table: Table, columns: list[str], groups: Iterable[Iterable[int]], intercept: bool = True
) -> Candidates:
    """The predictors may run down the rows or along the header, named or in order."""
    source, names = table.source, Names(columns)
    # R prints the zeros of a sparse matrix as points.
    table = replace(
        table, columns=[["0" if cell == "." else cell for cell in cells] for cells in table.columns]
    )
    duplicated = [columns[k] for group in groups for k in group]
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
    roles = NAME_WORDS, ESTIMATE_WORDS, LAMBDA_WORDS, ("step", *LAMBDA_WORDS)
    named, estimate, lam, fit = (_column_called(table, words, names) for words in roles)
    if named is None:
        # R's row numbers may stand before the names.
        named = int(len(table.names) > 2 and counts_rows(table.columns[0]) and not table.is_numeric(1))
    first = table.columns[named]
    if estimate is not None and fit is not None:
        return _pivoted(table, first, estimate, lam, fit)
    has_row_names = named > 0 or not table.names[0] or not table.is_numeric(0)
    # Names may be gene numbers.
    has_row_names |= len(table.names) > 1 and len(first) > 1 and all(map(names.find, first))
    has_row_names |= any(word(label) in INTERCEPT_WORDS for label in first)
    # Beside the estimates may stand their standard errors and tests or, in our export, their status.
    numeric = list(range(named + has_row_names, len(table.names)))
    numeric = [estimate] if estimate is not None and has_row_names else numeric
    numeric = [k for k in numeric if table.is_numeric(k) or not table.names[k].startswith("status")]
    if not numeric:
        raise table.source.error("has no column of numbers.")
    values = np.column_stack([table.numbers(k, finite=False) for k in numeric])
    # R numbers the rows, or calls them V1, V2, ..., if the duplicated columns had no names.
    rows = [label for label in first if word(label) not in INTERCEPT_WORDS]
    numbered = counts_rows([label.removeprefix("V") for label in rows])
    if has_row_names and rows and (all if numbered else any)(map(names.find, rows)):
        return list(first), values
    header = [table.names[k] for k in numeric]
    if table.has_header and len(header) > 1 and 2 * sum(map(bool, map(names.find, header))) >= len(header):
        return header, values.T
    placeholders = all(re.fullmatch(r"V?\d+", label) or word(label) in INTERCEPT_WORDS for label in first)
    return (list(first) if has_row_names and not placeholders else None), values


def _pivoted(
    table: Table, labels: Sequence[str], estimate: int, lam: int | None, fit: int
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
