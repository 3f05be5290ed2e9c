"""The graph estimators that choose alpha on held-out rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from sglmg_cvx.learn.classifier import ProbabilityClassifier
from sglmg_cvx.learn.graph.tuned_alpha import TunedAlpha
from sglmg_cvx.learn.regressor import Regressor
from sglmg_cvx.learn.survival import Survival


@dataclass(eq=False, repr=False, kw_only=True)
class GraphRegressorCV(Regressor, TunedAlpha):
    """`GraphRegressor` with alpha chosen on held-out rows. Scaling, graph and pilot are fitted in each fold.

    Parameters
    ----------
    alphas : int or array-like
        The values, or how many to try from the null model down to `min_ratio` of its alpha.
    min_ratio : float, optional
        By default 0.001 with more rows than columns, and otherwise 0.01; the grid then goes on, at the same
        spacing, until it has reached the columns of least spread and the least loss lies inside it.
    cv : int, splitter or list of splits
        A number means unshuffled folds. A split is a pair of training rows and held-out rows.
    scoring : str or scorer
        "deviance", "squared_error", "absolute_error", or a scikit-learn scorer or its name.
    rule : {"min", "1se"}
        The least loss, or the largest alpha within one standard error of it.
    refit : bool
        False, with one split, keeps the fit to its training rows instead of fitting all rows.
    n_jobs : int, optional
        The number of joblib workers for the folds.
    progress : bool, optional
        Whether to show a progress bar; by default, for long work on a terminal.

    Attributes
    ----------
    alpha_, alphas_ : float, ndarray
        The choice, and the falling grid.
    at_grid_end_ : bool
        Whether a longer grid might do better.
    cv_losses_, cv_mean_, cv_standard_error_ : ndarray
        The held-out losses (folds by alphas), their mean and its error.
    relative_gaps_ : ndarray
        The proved gaps, folds by alphas.
    n_certified_fits_, worst_relative_gap_ : int, float
        Over all the fits of the search.
    path_, coef_path_, intercept_path_ : CoefficientPath, ndarray, ndarray
        The final fits along the grid, in the units of X.

    Examples
    --------
    >>> import numpy as np
    >>> import sglmg_cvx as sg
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((60, 6))
    >>> model = sg.GraphRegressorCV(rule="1se").fit(X, 2 * X[:, 0] + rng.standard_normal(60))
    >>> np.flatnonzero(model.coef_), model.worst_relative_gap_ < 1e-12
    (array([0]), True)
    """

    family: Any = "gaussian"
    _takes_many = True


@dataclass(eq=False, repr=False, kw_only=True)
class GraphClassifierCV(ProbabilityClassifier, TunedAlpha):
    """`GraphClassifier`, tuned as `GraphRegressorCV` is. A number of folds means stratified folds.

    Parameters
    ----------
    scoring : str or scorer
        Also "misclassification". "squared_error" is the Brier score.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> data = sg.datasets.paper_example(2, n=100, p=20, signal=1.0)
    >>> model = sg.GraphClassifierCV(data.graph, alphas=10).fit(data.X, data.y)
    >>> model.score(data.X, data.y) > 0.9
    True
    """

    family: Any = "binomial"
    _takes_many = True


@dataclass(eq=False, repr=False, kw_only=True)
class GraphSurvivalCV(Survival, TunedAlpha):
    """`GraphSurvival`, tuned as `GraphRegressorCV` is. A number of folds shares the events out evenly.

    Parameters
    ----------
    scoring : str or scorer
        "deviance", which is what the held-out rows add to the training rows' partial deviance;
        "concordance"; or a function `scorer(model, X, y)`.

    Examples
    --------
    >>> import numpy as np
    >>> import sglmg_cvx as sg
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((80, 5))
    >>> times = rng.exponential(np.exp(-X[:, 0]))
    >>> y = np.column_stack([np.minimum(times, 2), times < 2])
    >>> model = sg.GraphSurvivalCV(alphas=10).fit(X, y)
    >>> print(model.coefficient_table()["hazard_ratio"].idxmax())
    0
    """

    ties: str = "efron"
    times: Any = None
    fit_intercept: ClassVar[bool] = False  # type: ignore[misc]
