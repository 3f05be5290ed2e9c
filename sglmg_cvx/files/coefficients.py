"""Another solver's answers: a table of coefficients for one lambda or a path, wide or long."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sglmg_cvx.files.names import Names, find_column, word
from sglmg_cvx.files.numbers import counts_rows
from sglmg_cvx.files.source import Source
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
    read = partial(coefficients_in, table, columns, problem.groups, problem.intercept)
    if count == 1:
        return read()
    if (k := _column_called(table, RESPONSE_WORDS, Names(columns))) is None:
        if len((found := read()).values) != count:
            raise source.error(f"needs a column 'response', or a column for each of {count} responses.")
        return Candidates(found.values.T[None], found.intercepts[None], found.latent, None)

    # Read each response's rows alone. The responses go by their names, or else by their numbers from 1.
    given = Names(list(dict.fromkeys(table.columns[k])))
    order = list(map(str, responses or ([] if problem.classes is None else problem.classes)))
    order = order if given.count(order) == count else [str(j + 1) for j in range(count)]
    if not given.count(order) == len(given.columns) == count:
        raise source.error(
            f"its responses must be the data's, or 1 to {count}; got {listing(given.columns)}."
        )
    parts = [read(np.array(table.columns[k]) == given.find(name)) for name in order]
    if len({(part.values.shape, str(part.lams)) for part in parts}) > 1:
        raise source.error("needs the same lambdas and the same layout for every response.")
    values, intercepts = [part.values for part in parts], [part.intercepts for part in parts]
    return replace(parts[0], values=np.stack(values, axis=-1), intercepts=np.stack(intercepts, axis=-1))


def coefficients_in(
    table: Table, columns: list[str], groups: Iterable[Any], intercept: bool = True, rows: Any = slice(None)
) -> Candidates:
    """The predictors may run down the `rows` or along the header, named or in order."""
    source, names = table.source, Names(columns)
    duplicated = [columns[k] for group in groups for k in group]
    # R prints the zeros of a sparse matrix as points.
    table = replace(table, columns=[["0" if x == "." else x for x in cells] for cells in table.columns])
    frame = _by_term(table, names, rows)

    # 1. Set the intercepts and the lambdas apart.
    roles = pd.Index(["" if label in columns else word(label) for label in frame.index])
    intercepts, lams = (frame[roles.isin(words)].to_numpy() for words in (INTERCEPT_WORDS, LAMBDA_WORDS))
    terms = frame[~roles.isin(INTERCEPT_WORDS + LAMBDA_WORDS)]
    if len(intercepts) > 1 or len(lams) > 1:
        raise source.error("has more than one intercept or lambda for a fit.")

    # 2. Name each row. R's make.unique writes a repeated name as name.1, name.2 and so on.
    values = terms.to_numpy()
    found = [names.find(label) or names.find(re.sub(r"\.\d+$", "", label)) for label in terms.index]
    if None in found and (counts_rows(list(terms.index)) or not any(terms.index)):
        values = np.vstack([intercepts, values])
        intercepts, values, found = _in_order(source, values, columns, duplicated, intercept)
    elif strangers := [label for label, name in zip(terms.index, found, strict=True) if name is None]:
        raise source.error(f"its names must be predictors or '(Intercept)'; got {listing(strangers)}.")
    if intercept and not len(intercepts):
        source.note("it has no intercept, which is read as 0.")

    # 3. Unless the rows are the latent parts, sum them by predictor.
    latent = found == duplicated != columns
    if not latent:
        if absent := set(columns).difference(found):
            source.note(f"read as 0, since they are absent: {listing(sorted(absent))}.")
        if len(set(found)) < len(found):
            source.note("repeated names do not follow the groups' order, so their coefficients are summed.")
        parts, values = values, np.zeros((len(columns), values.shape[1]))
        np.add.at(values, pd.Index(columns).get_indexer(found), parts)
    return Candidates(values.T, intercepts.sum(axis=0), latent, lams[0] if len(lams) else None)


def _column_called(table: Table, words: Sequence[str], predictors: Names) -> int | None:
    """In a wide table, a column of numbers with such a name may be a predictor instead."""
    k = find_column(table.names, words)
    return None if k is None or (predictors.find(table.names[k]) and table.is_numeric(k)) else k


def _by_term(table: Table, names: Names, rows: Any) -> pd.DataFrame:
    """Any layout as a row per term and a column per fit. A term that has no name is called ""."""
    roles = NAME_WORDS, ESTIMATE_WORDS, LAMBDA_WORDS, ("step", *LAMBDA_WORDS), RESPONSE_WORDS
    named, estimate, lam, fit, response = (_column_called(table, words, names) for words in roles)
    others = [k for k, name in enumerate(table.names) if k != response and not name.startswith("status")]
    if named is None:
        named = next((k for k in others if _holds_terms(table, k, names)), None if table.names[0] else 0)
    labels = np.array([""] * len(table) if named is None else table.columns[named], dtype=object)[rows]

    if estimate is not None and fit is not None:
        frame = _pivoted(labels, np.array(table.columns[fit])[rows], table.numbers(estimate)[rows])
        if lam is not None:
            frame.loc["lambda"] = pd.Series(table.numbers(lam), table.columns[fit]).groupby(level=0).first()
        return frame

    # Beside the estimates may stand their standard errors and tests.
    numeric = [k for k in others if k != named and table.names[k]] if estimate is None else [estimate]
    if not numeric:
        raise table.source.error("has no column of numbers.")
    header = [table.names[k] for k in numeric]
    frame = pd.DataFrame(np.column_stack([table.numbers(k)[rows] for k in numeric]), labels, header)
    # The terms run along the header if it holds more predictors than the rows' names do.
    in_rows = 0 if counts_rows(list(labels)) else names.count(labels)
    in_header = names.count(header) if table.has_header and len(header) > 1 else 0
    return frame.T if in_header > in_rows and 2 * in_header >= len(header) - 2 else frame


def _pivoted(labels: np.ndarray, fits: np.ndarray, estimates: np.ndarray) -> pd.DataFrame:
    """From a row per fit and term, as broom writes a path. It leaves out the terms that are zero."""
    repeats = pd.Series(fits).groupby([fits, labels]).cumcount()
    rows, terms = pd.MultiIndex.from_arrays([labels, repeats]).factorize()
    columns, names = pd.factorize(fits)
    values = np.zeros((len(terms), len(names)))
    values[rows, columns] = estimates
    return pd.DataFrame(values, terms.get_level_values(0), names)


def _holds_terms(table: Table, k: int, names: Names) -> bool:
    """Names are text, or gene numbers."""
    cells = table.columns[k]
    if not table.is_numeric(k) or find_column(cells, INTERCEPT_WORDS) is not None:
        return True
    could_lead = k == 0 and bool(table.names[0]) and min(len(table.names), len(cells)) > 1
    return could_lead and all(map(names.find, cells))


def _in_order(
    source: Source, values: np.ndarray, columns: list[str], duplicated: list[str], intercept: bool
) -> tuple[np.ndarray, np.ndarray, list[Any]]:
    """The intercepts, the other rows and their names, where only the number of rows tells them."""
    values = values.T if len(values) == 1 < len(columns) else values
    for extra in (int(intercept), int(not intercept)):
        for layout, terms in (("the predictors", columns), ("each group's members", duplicated)):
            if len(values) == extra + len(terms):
                source.note(f"without names, its rows are read as {'the intercept, then ' * extra}{layout}.")
                return values[:extra], values[extra:], terms
    raise source.error(
        f"without names it needs {len(columns)} rows (the predictors) or {len(duplicated)} (each group's "
        f"members), after one for the intercept; got {len(values)} in all."
    )
