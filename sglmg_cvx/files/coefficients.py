"""Another solver's answers: a table of coefficients for one lambda or a path, as R's `coef()` gives it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sglmg_cvx.files.identifiers import counts_rows
from sglmg_cvx.files.names import Names, word
from sglmg_cvx.files.source import Source
from sglmg_cvx.files.table import Table, read_table
from sglmg_cvx.inputs.arguments import listing

INTERCEPT_WORDS = ("intercept", "xintercept", "const", "b0")
LAMBDA_WORDS = ("lam", "lambda")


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
    labels, values = _labelled_rows(read_table(source), names)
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
    first = table.columns[0]
    has_row_names = not table.names[0] or not table.is_numeric(0)
    has_row_names |= len(table.names) > 1 and len(first) > 1 and all(map(names.find, first))
    numeric = range(has_row_names, len(table.names))
    if not numeric:
        raise table.source.error("has no column of numbers.")
    values = np.column_stack([table.numbers(k, finite=False) for k in numeric])
    # R numbers the rows, or calls them V1, V2, ..., if the duplicated columns had no names.
    rows = [label for label in first if word(label) not in INTERCEPT_WORDS]
    numbered = counts_rows([label.removeprefix("V") for label in rows])
    if has_row_names and rows and (all if numbered else any)(map(names.find, rows)):
        return list(first), values
    header = table.names[has_row_names:]
    if (
        table.has_header
        and len(header) > 1
        and 2 * sum(bool(names.find(name)) for name in header) >= len(header)
    ):
        return header, values.T
    placeholders = all(re.fullmatch(r"V?\d+", label) or word(label) in INTERCEPT_WORDS for label in first)
    return (list(first) if has_row_names and not placeholders else None), values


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
