"""The graph estimators at one alpha."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from sglmg_cvx.learn.classifier import ProbabilityClassifier
from sglmg_cvx.learn.graph.one_alpha import OneAlpha
from sglmg_cvx.learn.regressor import Regressor
from sglmg_cvx.learn.survival import Survival


@dataclass(eq=False, repr=False, kw_only=True)
class GraphRegressor(Regressor, OneAlpha):
    """Regression with the graph norm, and a proof of optimality.

    It minimises `mean loss + alpha * (l1_ratio * norm + (1 - l1_ratio) * ||beta||^2 / 2)`, where the norm is
    `||beta||_{G,d}` plus any `l1_weights` term. With no graph and no groups this is the lasso, the elastic
    net or, at `l1_ratio=0`, ridge. A DataFrame's text and category columns become groups of dummies.

    Parameters
    ----------
    graph : networkx graph, matrix, "estimate" or None
        As in `Problem`. "estimate" calls `estimate_graph` on the training rows.
    family : str or family
        As in `Problem`. "gaussian" takes several responses too, and "binomial" is for proportions.
    alpha : float
        The penalty's strength, which reports call lambda. At `l1_ratio=1` it is the `lam` of `solve`.
    l1_ratio : float
        From 0 to 1.
    groups, group_weights, unpenalized, l1_weights
        As in `Problem`.
    bounds : pair
        As in `Problem`, and always in the units of X.
    fit_intercept : bool
    standardize : bool
        Whether to penalise columns of unit variance. Coefficients come back in the units of X.
    adaptive : bool, estimator or array
        Divide each group's weight by the root mean square of a pilot fit on that group. The pilot is a ridge
        fit (True), an estimator to fit to the training rows, or given coefficients.
    adaptive_power : float
        The power of that divisor.
    graph_params : dict, optional
        Keywords for `estimate_graph`.
    tol, method
        As in `solve`.

    Attributes
    ----------
    coef_, intercept_ : ndarray, float
        In the units of X. With K responses, their shapes are (K, p) and (K,).
    levels_, reference_levels_ : dict
        The levels of each categorical column, and the first of them that occurs.
    solution_, certificate_ : Solution, Certificate
        About the problem that was solved, so about standardised columns if those were asked for.
    active_groups_ : tuple
        The names of the groups whose part W_j is not zero.
    graph_ : networkx graph, matrix or None
        As given or as estimated.

    Examples
    --------
    >>> import networkx as nx
    >>> import numpy as np
    >>> import sglmg_cvx as sg
    >>> X = np.random.default_rng(0).standard_normal((50, 6))
    >>> model = sg.GraphRegressor(nx.path_graph(6), alpha=0.2).fit(X, X[:, 0] + X[:, 1])
    >>> np.flatnonzero(model.coef_), model.certificate_.relative_gap < 1e-12
    (array([0, 1]), True)
    """

    family: Any = "gaussian"
    _takes_many = True


@dataclass(eq=False, repr=False, kw_only=True)
class GraphClassifier(ProbabilityClassifier, OneAlpha):
    """Classification with the penalty, the other settings and the results of `GraphRegressor`.

    With K > 2 classes the model is multinomial, a group is active for all classes at once, and `coef_` and
    `intercept_` have the shapes (K, p) and (K,).

    Parameters
    ----------
    family : {"binomial", "probit", "multinomial"}
        The model for two classes.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in sorted order. With two, a positive coefficient favours the second.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> model = sg.GraphClassifier().fit([[0], [1], [4], [5], [8], [9]], list("aabbcc"))
    >>> model.predict([[0], [4.5], [9]]).tolist(), model.coef_.shape
    (['a', 'b', 'c'], (3, 1))
    """

    family: Any = "binomial"
    _takes_many = True


@dataclass(eq=False, repr=False, kw_only=True)
class GraphSurvival(Survival, OneAlpha):
    """Cox's proportional hazards model, with the penalty, other settings and results of `GraphRegressor`.

    y has the columns (time, event) or (start, stop, event), as an array or a DataFrame, or is a structured
    array of scikit-survival. `fit` also takes `strata`. There is no intercept.

    Parameters
    ----------
    ties : {"efron", "breslow"}
    times : array-like, optional
        The times of the survival curves. By default, up to about 100 round times over the range of y.

    Attributes
    ----------
    baseline_hazard_ : pandas.DataFrame
        The `cumulative_hazard` in each `stratum` at each event's `time`, for a row whose risk score is
        `baseline_score_`. A pickle has it at `times_` alone, and then `baseline_is_exact_` is False.
    baseline_score_ : float
        The mean risk score of the training rows.
    times_, strata_ : ndarray
        The times of the curves, and the labels of the strata (or None).

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> X, y = [[1], [1], [0], [1], [0], [0]], [[1, 1], [2, 1], [3, 1], [4, 1], [5, 0], [6, 1]]
    >>> model = sg.GraphSurvival(alpha=0.1).fit(X, y)
    >>> round(model.score(X, y), 2), model.predict_survival([[0], [1]], times=[3]).shape
    (0.75, (2, 1))
    """

    ties: str = "efron"
    times: Any = None
    fit_intercept: ClassVar[bool] = False  # type: ignore[misc]
