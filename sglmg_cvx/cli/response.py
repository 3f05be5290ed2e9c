"""The family that the options name, and the response as that family takes it."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sglmg_cvx.cli.options import FAMILIES, refuse_unused
from sglmg_cvx.errors import InputError
from sglmg_cvx.files.numbers import to_number
from sglmg_cvx.files.stored.families import PARAMETERS, named_family
from sglmg_cvx.files.tables.data import DataFile
from sglmg_cvx.reports import listing

TWO_LABELS = ("binomial", "probit")


@dataclass(frozen=True)
class Response:
    """With two `labels`, `y` is 0 for the first and 1 for the second. Several responses have `names`."""

    y: np.ndarray
    labels: list[str] | None = None
    names: list[str] | None = None

    def for_estimator(self) -> Any:
        return self.y if self.names is None else pd.DataFrame(self.y, columns=self.names)


def chosen_family(options: Namespace) -> Any:
    name = (options.family or "gaussian").replace("_", "-")
    if name not in FAMILIES:
        raise InputError(f"--family must be one of {', '.join(FAMILIES)}; got {options.family!r}.")
    for other, (_, parameter) in PARAMETERS.items():
        if other != name:
            refuse_unused(options, [parameter], f"with --family {other}")
        elif getattr(options, parameter) is None and name != "cox":
            raise InputError(f"--family {name} needs --{parameter}, which is not estimated.")
    if name not in (*TWO_LABELS, "cox"):
        refuse_unused(options, ["positive"], "with --family binomial, probit or cox")
    if name != "cox":
        refuse_unused(options, ["strata"], "with --family cox")
    return named_family(name, getattr(options, PARAMETERS[name][1]) if name in PARAMETERS else None)


def response_columns(options: Namespace, data: DataFile, family: Any) -> list[pd.Series]:
    """They may still have gaps."""
    if not options.response:
        raise InputError(f"--response is required. See sglmg-cvx {options.command} --help.")
    is_cox = family.name == "cox"
    places = [place for where in options.response for place in data.places(where, whole_file=is_cox)]
    if len(places) not in family.y_columns:
        wanted = "TIME,EVENT or START,STOP,EVENT" if is_cox else "one column"
        hint = " For censored times, pass --family cox." * (not is_cox)
        raise InputError(
            f"--response needs {wanted} for the {family.name} family; got {listing(places)}.{hint}"
        )
    if len(set(places)) < len(places):
        raise InputError(f"--response must name each column once; got {listing(places)}.")
    columns = [data.variable(place, "--response", labels=place == places[-1]) for place in places]
    if columns[-1].dtype == object and family.name not in (*TWO_LABELS, "multinomial", "cox"):
        raise InputError(
            f"--response must hold numbers for the {family.name} family; got "
            f"{listing(columns[-1].dropna().unique(), 3)}. For labels, pass --family binomial or multinomial."
        )
    return columns


def encoded(options: Namespace, columns: list[pd.Series], family: Any, notes: list[str]) -> Response:
    *times, last = (np.array(column.tolist()) for column in columns)
    if family.name == "cox":
        return Response(np.column_stack([*times, _events(last, options.positive)]))
    if times:
        return Response(np.column_stack([*times, last]), names=[str(column.name) for column in columns])
    if family.name == "multinomial":
        y = last.astype(int) if last.dtype.kind == "f" and (last % 1 == 0).all() else last
        return Response(y, list(map(str, np.unique(y))))
    count = len(np.unique(last))
    is_share = last.dtype.kind == "f" and 0 <= last.min() <= last.max() <= 1 and (last % 1).any()
    if family.name in TWO_LABELS and not (is_share and options.positive is None):
        y, labels = _zero_one(last, options.positive)
        if options.positive is None and labels not in (["0", "1"], ["-1", "1"]):
            notes.append(f"{labels[1]!r} counts as 1 and {labels[0]!r} as 0. --positive chooses.")
        return Response(y, labels)
    if options.family is None and count == 2:
        notes.append("the response has two values; for logistic regression, pass --family binomial.")
    return Response(last)


def _events(status: np.ndarray, positive: str | None) -> np.ndarray:
    """No order of the labels tells an event: 'dead' comes after 'alive', but before 'living'."""
    values = sorted(set(status.tolist()))
    if positive is None and set(values) <= {0, 1}:
        return status
    if len(values) > 2 or positive is None:
        raise InputError(
            f"the last column of --response must be 1 for an event and 0 for none; got {listing(values)}. "
            "For two other labels, name the event with --positive."
        )
    return _zero_one(status, positive)[0]


def _zero_one(y: np.ndarray, positive: str | None) -> tuple[np.ndarray, list[str]]:
    is_text = y.dtype.kind == "U"
    values = sorted(set(y.tolist()), key=str.casefold if is_text else None)
    labels = [value if is_text else f"{value:.15g}" for value in values]
    if len(values) != 2:
        hint = " For more classes, pass --family multinomial." * (len(values) > 2)
        raise InputError(f"--response must have two values; got {listing(labels)}.{hint}")
    if positive is not None:
        wanted = positive.casefold() if is_text else to_number(positive, ".")
        matches = [(value.casefold() if is_text else value) == wanted for value in values]
        if not any(matches):
            raise InputError(f"--positive must be {labels[0]!r} or {labels[1]!r}; got {positive!r}.")
        if matches[0]:
            values, labels = values[::-1], labels[::-1]
    return (y == values[1]).astype(float), labels
