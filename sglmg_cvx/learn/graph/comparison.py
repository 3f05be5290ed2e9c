"""Does the graph help? Held-out losses with it, without it, and with rewired copies of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray as Array
from sklearn.utils import check_random_state

from sglmg_cvx.errors import InputError, each_warning_once
from sglmg_cvx.inputs.arguments import instance, whole_number
from sglmg_cvx.learn.folds import Split, make_splits
from sglmg_cvx.learn.graph.base import GraphModel
from sglmg_cvx.learn.graph.rewiring import rewired
from sglmg_cvx.learn.inputs import as_input_error
from sglmg_cvx.learn.loss_curve import HeldOut, LossCurve, standard_error
from sglmg_cvx.learn.parallel import run_each
from sglmg_cvx.learn.refitting import UserRows
from sglmg_cvx.learn.rows import Rows
from sglmg_cvx.learn.scores import check_scoring, held_out_losses, loss_name
from sglmg_cvx.learn.tuning import Tuned
from sglmg_cvx.reports import TableReport, aligned


@dataclass(frozen=True, eq=False, repr=False)
class GraphComparison(TableReport):
    """Held-out losses of the same estimator with the graph, with none, and with rewired graphs.

    `table()` has the rows "graph", "no graph" and "rewired" (the mean over those graphs). Its columns are the
    `loss` with its `standard_error`, and the `difference` from the graph's loss with its `difference_error`.
    A positive difference favours the graph. The errors are over the folds, whose training rows overlap, so
    they are a guide and not a test.

    Attributes
    ----------
    losses : pandas.DataFrame
        A row for each fold, and the columns "graph", "no graph", "rewired 1", "rewired 2", ...
    shares : ndarray
        Each fold's share of the held-out weight.
    predictions : dict
        For each of those columns, the out-of-fold prediction of each row: the mean, the probability of the
        second class or of each class, or the risk score. It is NaN for a row that was never held out.
    loss_name : str
    tuned : bool
        Whether each model chose its own alpha, within each fold.
    """

    losses: pd.DataFrame
    shares: Array
    predictions: dict[str, Array]
    loss_name: str
    tuned: bool

    def _index(self) -> tuple[str, list[str]]:
        return "model", ["graph", "no graph", "rewired"][: self.losses.shape[1]]

    def _columns(self) -> dict[str, Array]:
        losses = self.losses.to_numpy()
        if losses.shape[1] > 2:
            losses = np.column_stack([losses[:, :2], losses[:, 2:].mean(axis=1)])
        with np.errstate(invalid="ignore"):
            differences = losses - losses[:, :1]
        return {
            "loss": self.shares @ losses,
            "standard_error": standard_error(losses, self.shares),
            "difference": self.shares @ differences,
            "difference_error": standard_error(differences, self.shares),
        }

    def _lines(self) -> Iterator[str]:
        where = f"{len(self.losses)} folds" if len(self.losses) > 1 else "a validation set"
        yield f"Held-out {self.loss_name} on {where}, with standard errors; lower is better"
        rows = [
            (name, f"{loss:.4g} ({error:.2g})", f"{more:+.3g} ({more_error:.2g})" * (name != "graph"))
            for name, loss, error, more, more_error in self.table().itertuples()
        ]
        yield from aligned([("", "loss", "less the graph's"), *rows])
        own, _, *others = self.shares @ self.losses.to_numpy()
        if others:
            yield f"The graph did better than {sum(own < x for x in others)} of {len(others)} rewired graphs."
        if not self.tuned:
            yield "All had the same lambda, which may suit one more than another. A CV estimator tunes each."


@each_warning_once()
def compare_graph(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = 5,
    n_rewired: int = 5,
    scoring: Any = None,
    sample_weight: Any = None,
    offset: Any = None,
    strata: Any = None,
    groups: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> GraphComparison:
    """Does the graph help? Compare held-out losses with it, without it and with rewired graphs.

    Every model is fitted, and a CV estimator is tuned, on the training rows of each fold alone. A rewired
    graph gives each column as many neighbours as before, but at random. It shows whether the gain comes from
    which columns are joined, or merely from joining some. Groups are rewired by keeping their sizes and the
    number of groups that each column is in.

    Parameters
    ----------
    estimator : estimator
        A graph estimator with a `graph` or `groups`, best a CV form.
    X, y, sample_weight, offset, strata, groups
        As in its `fit`. Rows with the same label in `groups` stay in one fold.
    cv : int, splitter or list of splits
        The outer folds. A number means unshuffled ones.
    n_rewired : int
    scoring : str or scorer, optional
        By default the estimator's own, or else the deviance.
    random_state : int
        For the rewiring.
    n_jobs : int, optional
        The number of joblib workers for the outer folds.
    progress : bool, optional
        Whether to show a progress bar; by default, for long work on a terminal.

    Returns
    -------
    GraphComparison

    Examples
    --------
    >>> import numpy as np
    >>> import sglmg_cvx as sg
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((60, 40))
    >>> y = X[:, :8].sum(axis=1) + rng.standard_normal(60)
    >>> model = sg.GraphRegressorCV(groups=np.arange(40) // 8, alphas=10, cv=3)
    >>> found = sg.compare_graph(model, X, y, cv=3, n_rewired=2)
    >>> (found.table()["difference"] > 0).to_dict()
    {'graph': False, 'no graph': True, 'rewired': True}
    """
    instance(estimator, "estimator", GraphModel, "a graph estimator, such as GraphRegressorCV(graph)")
    if not estimator.has_structure:
        raise InputError("estimator must have a graph or groups to compare; it has neither.")
    with as_input_error("random_state"):
        seeds = check_random_state(random_state).randint(
            2**31, size=whole_number(n_rewired, "n_rewired", least=0)
        )
    tuned, scoring = isinstance(estimator, Tuned), scoring or getattr(estimator, "scoring", "deviance")
    given = UserRows.checked(X, y, sample_weight=sample_weight, offset=offset, strata=strata)
    judge = estimator._unfitted()
    rows = judge._training_rows(given.X, y, sample_weight, offset, strata)
    check_scoring(judge, scoring, rows)
    splits = make_splits(judge, cv, rows, groups)
    if tuned and groups is not None:
        given = replace(given, extras=given.extras | {"groups": np.asarray(groups)})

    job = partial(_compare_on_split, judge, scoring, seeds, given, rows)
    folds = run_each(job, [(split,) for split in splits], "outer fold", n_jobs, progress)
    names = ["graph", "no graph", *(f"rewired {k + 1}" for k in range(len(seeds)))]
    curve = LossCurve.from_folds([held_out for held_out, _ in folds])
    predictions = _out_of_fold([predicted for _, predicted in folds], splits, len(rows.y))
    losses = pd.DataFrame(curve.losses, columns=names).rename_axis("fold")
    by_name = dict(zip(names, predictions, strict=True))
    return GraphComparison(losses, curve.shares, by_name, loss_name(scoring), tuned)


def _compare_on_split(
    judge: Any, scoring: Any, seeds: Array, given: UserRows, rows: Rows, split: Split
) -> tuple[HeldOut, Array]:
    """Each model's loss and predictions. An estimated graph is rewired as this fold estimated it."""
    training, held_out, to_fit = rows.take(split[0]), rows.take(split[1]), given.take(split[0])
    judge._response(training)  # refuses a fold that lacks a class
    models = [to_fit.fit(judge)]
    grouping, weights = models[0]._grouping()
    plain = partial(judge._unfitted, graph=None, graph_params=None)
    models.append(to_fit.fit(plain(groups=None, group_weights="paper")))
    for seed in seeds:
        models.append(
            to_fit.fit(plain(groups=rewired(grouping, np.random.default_rng(seed)), group_weights=weights))
        )

    def etas(X: Any) -> Array:
        return np.array([model._eta(X) for model in models])

    losses = held_out_losses(judge, scoring, training, held_out, etas)
    return losses, judge._expected(etas(held_out.X) + held_out.offset)


def _out_of_fold(predicted: list[Array], splits: list[Split], n: int) -> Array:
    """Models by rows. A row that is held out several times gets its mean."""
    totals = np.zeros((len(predicted[0]), n, *predicted[0].shape[2:]))
    counts = np.zeros_like(totals)
    for values, (_, held_out) in zip(predicted, splits, strict=True):
        totals[:, held_out] += values
        counts[:, held_out] += 1
    return totals / np.where(counts > 0, counts, np.nan)
