"""A fit that is stored as JSON, and its predictions for new rows."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from sglmg_cvx.errors import InputError, warn
from sglmg_cvx.files.families import stored_family
from sglmg_cvx.files.names import Names
from sglmg_cvx.files.results import FORMAT_VERSION, as_json, model_record, write_whole
from sglmg_cvx.files.source import ReadWarning, Source, as_path
from sglmg_cvx.inputs.arguments import floats
from sglmg_cvx.inputs.rows import checked_offset, require_same_order
from sglmg_cvx.inputs.tables import column_labels, require_complete
from sglmg_cvx.learn.categories import with_dummies
from sglmg_cvx.reports import Report, listing


@dataclass(frozen=True, eq=False, repr=False)
class SavedModel(Report):
    """A fit that `load_model` has read.

    Attributes
    ----------
    family : Family
    lam : float
    intercept, coef : ndarray
        In the units of the data. With K responses or classes, their shapes are (K,) and (p, K).
    features : list of str
        The name of each coefficient.
    labels : list of str or None
        The classes, in the order of their probabilities.
    levels : dict
        The levels of each categorical column. Its coefficients are named "column=level".
    has_offset : bool or None
        Whether it was fitted with an offset. A file of release 0.1.0 does not say.
    """

    family: Any
    lam: float
    intercept: np.ndarray
    coef: np.ndarray
    features: list[str]
    labels: list[str] | None
    levels: dict[str, list[str]]
    has_offset: bool | None

    @property
    def columns(self) -> list[str]:
        """The columns that a prediction needs: those with a coefficient that is not zero."""
        sources = self._sources
        return list(dict.fromkeys(sources[k] for k in self._used))

    @property
    def _sources(self) -> list[str]:
        """The column behind each coefficient."""
        dummies = {f"{column}={level}": column for column, levels in self.levels.items() for level in levels}
        return [dummies.get(name, name) for name in self.features]

    @property
    def _used(self) -> np.ndarray:
        return np.flatnonzero(self.coef.reshape(len(self.features), -1).any(axis=1))

    def _lines(self) -> Iterable[str]:
        yield f"SavedModel: {self.family}, lambda = {self.lam:g}"
        yield (
            f"uses {len(self.columns):,} columns: {listing(self.columns)}"
            if self.columns
            else "uses no column"
        )

    def predict(self, X: Any, offset: Any = None) -> pd.DataFrame:
        """Predict for new rows.

        Parameters
        ----------
        X : DataFrame or array
            A table with the `columns`, in any order and among any others, or an array of all the features.
        offset : array or float, optional
            Required if the model was fitted with one.

        Returns
        -------
        pandas.DataFrame
            `prediction` is the mean of the response; for two classes, the probability of the second.
            `linear_predictor` includes the offset, and `label` is the likeliest class.
        """
        require_same_order(X, offset=offset)
        frame = self._needed(X)
        require_complete({"X": frame, "offset": offset})
        if offset is None and self.has_offset:
            raise InputError(
                "offset is required, since the model was fitted with one. Pass the new rows', or 0."
            )
        if offset is None and self.has_offset is None:
            warn(
                ReadWarning(
                    "a file of release 0.1.0 does not say whether the fit had an offset; none is added."
                )
            )
        eta = (
            self.intercept + self._design(frame) @ self.coef[self._used] + checked_offset(offset, len(frame))
        )
        with np.errstate(over="ignore"):
            mean = self.family.mean(eta)
        if undefined := int(np.count_nonzero(~np.isfinite(mean))):
            warn(RuntimeWarning(f"{undefined} rows have no finite mean: they lie outside the link's domain."))
        table = pd.DataFrame({"prediction": mean, "linear_predictor": eta}, frame.index)
        if self.labels:
            table["label"] = np.array(self.labels)[(eta > 0).astype(int)]
        return table

    def match(self, available: Iterable[str]) -> dict[str, str]:
        """For each of the `columns`, its spelling among those `available`."""
        names, own = Names(list(available)), set(self._sources)
        found = {column: names.find(column) or "" for column in self.columns}
        # Another of the model's own columns is no misspelling of this one.
        if absent := [a for a, b in found.items() if not b or (b != a and b in own)]:
            raise InputError(
                f"the new data lack {len(absent)} of the model's {len(found)} columns: {listing(absent)}."
            )
        if respelled := [b for a, b in found.items() if a != b]:
            warn(ReadWarning(f"matched regardless of case and punctuation: {listing(respelled)}."))
        return found

    def _design(self, frame: pd.DataFrame) -> np.ndarray:
        """A column for each coefficient in use."""
        levels = {column: tuple(values) for column, values in self.levels.items() if column in frame}
        for column, values in levels.items():
            known, cells = Names(values), frame[column].astype(str)
            frame[column] = cells.map({cell: known.find(cell) or cell for cell in set(cells)})
            if new := sorted(set(frame[column]).difference(values)):
                raise InputError(
                    f"column {column!r} must hold the fit's levels, {listing(values)}; got {listing(new)}."
                )
        design = with_dummies(frame, levels) if levels else frame
        return floats(design[[self.features[k] for k in self._used]], "X")

    def _needed(self, X: Any) -> pd.DataFrame:
        if (labels := column_labels(X)) is None:
            values = floats(X, "X")
            if self.levels:
                raise InputError(
                    f"X must be a table with names, since {listing(list(self.levels))} are categories."
                )
            if values.shape[1:] != (len(self.features),):
                raise InputError(
                    f"X without names needs all {len(self.features)} columns; got the shape {values.shape}."
                )
            return pd.DataFrame(values[:, self._used], columns=self.columns)
        label_of = {str(label): label for label in labels}
        columns = {column: np.asarray(X[label_of[name]]) for column, name in self.match(label_of).items()}
        if repeated := [column for column, values in columns.items() if values.ndim > 1]:
            raise InputError(f"X must have distinct column names; repeated: {listing(repeated)}.")
        return pd.DataFrame(columns, getattr(X, "index", range(len(X))))


def save_model(model: Any, path: str | PathLike) -> None:
    """Store a fitted graph estimator as the command line's `result.json`, which holds no training row.

    Parameters
    ----------
    model : estimator
        A fitted `GraphRegressor`, `GraphClassifier` or `GraphSurvival`, or its CV form.
    path : str or path
        The file to write. An existing one is replaced.

    Examples
    --------
    >>> import pandas as pd, sglmg_cvx as sg
    >>> X = pd.DataFrame({"a": [0.0, 1, 2, 3], "b": [1.0, 0, 0, 1]})
    >>> sg.save_model(sg.GraphRegressor(alpha=0.25).fit(X, [0, 1, 2, 3]), "result.json")
    """
    from sglmg_cvx.learn.graph.base import GraphModel

    if not isinstance(model, GraphModel) or not hasattr(model, "solution_"):
        raise InputError(f"model must be a fitted graph estimator; got {model!r:.60}. Pickle other models.")
    record = model_record(model)
    stored_family(record)  # refuses a user's own loss, which could not be loaded again
    write_whole({as_path(path): f"{as_json('fit', record, [])}\n".encode()})


def load_model(path: str | PathLike, lam: float | None = None) -> SavedModel:
    """Read a fit that `save_model` or the command line has stored. The file is data: nothing in it is run.

    Parameters
    ----------
    path : str or path
        A `result.json`, or the folder that holds it.
    lam : float, optional
        Which fit of a stored path to take, to six digits.

    Returns
    -------
    SavedModel

    Examples
    --------
    >>> import pandas as pd, sglmg_cvx as sg
    >>> X = pd.DataFrame({"a": [0.0, 1, 2, 3], "b": [1.0, 0, 0, 1]})
    >>> sg.save_model(sg.GraphRegressor(alpha=0.25).fit(X, [0, 1, 2, 3]), "result.json")
    >>> sg.load_model("result.json").predict(pd.DataFrame({"a": [4.0]}))
       prediction  linear_predictor
    0         3.5               3.5
    """
    path = as_path(path)
    source = Source(path / "result.json" if path.is_dir() else path)
    if source.suffix in (".pkl", ".pickle", ".joblib"):
        raise source.error("a pickle is never opened here. Store the model with sglmg_cvx.save_model.")
    with source.open("the result.json of a fit"):
        record = json.loads("".join(source.lines()))
        if not isinstance(record, dict) or not record.keys() & {"coef", "fits"}:
            raise source.error("holds no fit. Give the result.json of the command fit or path.")
        if record["format_version"] > FORMAT_VERSION:
            raise source.error(
                f"has format version {record['format_version']}. Upgrade sglmg_cvx to read it."
            )
        fit = _chosen_fit(source, record.get("fits", [record]), lam)
        intercept, coef = (np.array(fit[name], dtype=float) for name in ("intercept", "coef"))
        if (
            coef.shape != (len(record["features"]), *intercept.shape)
            or not np.isfinite(coef + intercept).all()
        ):
            raise source.error("needs a finite coefficient for each of its features.")
        described = record["features"], record["labels"], record.get("levels", {}), record.get("has_offset")
        return SavedModel(stored_family(record), fit["lam"], intercept, coef, *described)


def _chosen_fit(source: Source, fits: list[dict[str, Any]], lam: float | None) -> dict[str, Any]:
    """Reports print lambda to six digits, so that many must do."""
    fit = min(fits, key=lambda fit: abs(fit["lam"] - (lam or 0)))
    if len(fits) > 1 if lam is None else not np.isclose(fit["lam"], lam, rtol=1e-5, atol=0):
        choices = listing([float(f"{fit['lam']:.6g}") for fit in fits])
        raise source.error(f"--lam must be one of its lambdas, {choices}; got {lam}.")
    return fit
