"""Peers that share our environment. Each follows falling lams from warm starts, where it has them."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx import Problem
from validation.peers.adapter import NotInstalledError, PeerFit, duplicated_design, keywords

Fitter = Callable[[float], tuple[Any, Array]]  # from lam to the intercept and the latent coefficients


def _package(name: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        raise NotInstalledError(f"{name} is not installed") from error


def _follow(
    package: Any, new_fitter: Callable[[], Fitter], lams: Array, patience: float = math.inf
) -> PeerFit:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the audit, not the peer, says whether it converged
        warm_up = new_fitter()  # a cold and a warm fit compile everything
        for lam in lams[:3]:
            warm_up(lam)
        fit, rows, start = new_fitter(), [], time.process_time()
        for lam in lams:
            intercept, latent = fit(lam)
            rows.append(np.insert(np.squeeze(latent), 0, np.squeeze(intercept), axis=0))
            if (seconds := time.process_time() - start) > patience:
                break
        return PeerFit.of(np.array(rows), len(lams), seconds, package.__version__)


def _refitting(model: Any, X: Array, y: Array, set_lam: Callable[[Any, float], None]) -> Fitter:
    def fit(lam: float) -> tuple[Any, Array]:
        set_lam(model, lam)
        model.fit(X, y)
        return model.intercept_, model.coef_

    return fit


def _set_alpha(model: Any, lam: float) -> None:
    model.alpha = lam


def fit_skglm(problem: Problem, lams: Array, tol: float | None, patience: float = math.inf) -> PeerFit:
    """Gaussian by `GroupBCD`, binomial or Poisson by `GroupProxNewton`."""
    skglm, X = _package("skglm"), duplicated_design(problem)
    from skglm import datafits, penalties, solvers

    layout = problem.groups.starts.astype(np.int32), np.arange(X.shape[1], dtype=np.int32)
    y, datafit, method = {
        "gaussian": (problem.y.copy(), datafits.QuadraticGroup, solvers.GroupBCD),
        "binomial": (2 * problem.y - 1, datafits.LogisticGroup, solvers.GroupProxNewton),
        "poisson": (problem.y.copy(), datafits.PoissonGroup, solvers.GroupProxNewton),
    }[str(problem.family)]
    settings, extras = {} if tol is None else {"tol": tol, "max_iter": 1000}, keywords(problem)
    if "l1_weights" in extras:
        return _skglm_sparse_group(problem, lams, layout, settings)
    solver = method(fit_intercept=True, **settings)

    def penalty(lam: float) -> Any:
        return penalties.WeightedGroupL2(
            lam, problem.group_weights.copy(), *layout, positive="lower" in extras
        )

    def new_fitter() -> Fitter:
        w, loss = np.zeros(X.shape[1] + 1), datafit(*layout)

        def fit(lam: float) -> tuple[Any, Array]:
            w[:] = solver.solve(X, y, loss, penalty(lam), w.copy(), X @ w[:-1] + w[-1])[0]
            return w[-1], w[:-1]

        return fit

    return _follow(skglm, new_fitter, lams, patience)


def _skglm_sparse_group(problem: Problem, lams: Array, layout: Any, settings: dict[str, Any]) -> PeerFit:
    """Gaussian. The parts of an optimum never cancel, so an l1 term on them is one on beta."""
    from skglm import datafits, penalties, solvers

    X, y, l1_weights = duplicated_design(problem), problem.y, keywords(problem)["l1_weights"]
    solver = solvers.GroupBCD(ws_strategy="fixpoint", **settings)

    def fit(lam: float) -> tuple[Any, Array]:
        # With an intercept, this penalty raises an error; centring does the same job.
        penalty = penalties.WeightedL1GroupL2(lam, problem.group_weights.copy(), l1_weights, *layout)
        w = solver.solve(X - X.mean(axis=0), y - y.mean(), datafits.QuadraticGroup(*layout), penalty)[0]
        return y.mean() - X.mean(axis=0) @ w, w

    return _follow(_package("skglm"), lambda: fit, lams)


def fit_skglm_lasso(problem: Problem, lams: Array, tol: float | None) -> PeerFit:
    """The losses that skglm has only for the graph with no edge."""
    skglm, X, y, family = _package("skglm"), duplicated_design(problem), np.array(problem.y), problem.family
    from skglm import datafits, penalties, solvers

    settings = {} if tol is None else {"tol": tol, "max_iter": 1000}

    def fit(lam: float) -> tuple[Any, Array]:
        if family.name == "cox":  # `CoxEstimator` uses Efron's rule whatever its `method`
            loss = datafits.Cox(use_efron=family.ties == "efron")
            loss.initialize(X, y)
            return 0.0, solvers.ProxNewton(fit_intercept=False, **settings).solve(
                X, y, loss, penalties.L1(lam)
            )[0]
        if family.name == "gaussian":
            model = skglm.MultiTaskLasso(lam, **settings)
        elif family.name == "huber":
            model = skglm.GeneralizedLinearEstimator(
                datafits.Huber(family.delta), penalties.L1(lam), solvers.AndersonCD(**settings)
            )
        else:
            model = skglm.GeneralizedLinearEstimator(
                datafits.Gamma(), penalties.L1(lam), solvers.ProxNewton(**settings)
            )
        model.fit(X, y)
        return model.intercept_, model.coef_.T

    return _follow(skglm, lambda: fit, lams)


def fit_celer(problem: Problem, lams: Array, tol: float | None) -> PeerFit:
    """Gaussian only."""
    celer, X = _package("celer"), duplicated_design(problem)
    settings = {"groups": problem.groups.sizes.tolist(), "weights": problem.group_weights.copy()}
    settings |= {"warm_start": True} | ({} if tol is None else {"tol": tol, "max_iter": 1000})
    y = problem.y.copy()
    return _follow(celer, lambda: _refitting(celer.GroupLasso(**settings), X, y, _set_alpha), lams)


def fit_scikit_learn(problem: Problem, lams: Array, tol: float | None) -> PeerFit:
    """The graph with no edge: `Lasso`, or `LogisticRegression` with the saga solver."""
    return _scikit_learn(problem, lams, tol, "saga")


def fit_liblinear(problem: Problem, lams: Array, tol: float | None) -> PeerFit:
    """scikit-learn's other solver for the logistic lasso. It penalises the intercept."""
    return _scikit_learn(problem, lams, tol, "liblinear")


def _scikit_learn(problem: Problem, lams: Array, tol: float | None, solver: str) -> PeerFit:
    sklearn, X = _package("sklearn"), duplicated_design(problem)
    from sklearn.linear_model import Lasso, LogisticRegression

    settings = {"warm_start": True} | ({} if tol is None else {"tol": tol, "max_iter": 100_000})

    def set_c(model: Any, lam: float) -> None:
        model.C = 1 / (len(X) * lam)

    def new_fitter() -> Fitter:
        if str(problem.family) == "gaussian":
            return _refitting(Lasso(**settings), X, problem.y, _set_alpha)
        model = LogisticRegression(l1_ratio=1, solver=solver, random_state=0, **settings)
        if "penalty" in model.get_params():  # before version 1.8, l1_ratio alone does not choose it
            model.penalty = "l1"
        return _refitting(model, X, problem.y, set_c)

    return _follow(sklearn, new_fitter, lams)


def fit_statsmodels(problem: Problem, lams: Array, tol: float | None, method: str = "elastic_net") -> PeerFit:
    """The graph with no edge, by `GLM.fit_regularized`. `tol` is `cnvrg_tol`, or `acc` for "l1_slsqp"."""
    statsmodels, X = _package("statsmodels"), duplicated_design(problem)
    from statsmodels.api import GLM, families

    family = getattr(families, str(problem.family).capitalize())()
    model = GLM(problem.y, np.column_stack([np.ones(len(X)), X]), family=family)
    tight = {"acc": tol} if method == "l1_slsqp" else {"cnvrg_tol": tol, "zero_tol": tol}
    settings = {} if tol is None else tight | {"maxiter": 1000}

    def fit(lam: float) -> tuple[Any, Array]:
        params = model.fit_regularized(method, np.append(0, lam * problem.group_weights), **settings).params
        return params[0], params[1:]

    return _follow(statsmodels, lambda: fit, lams)
