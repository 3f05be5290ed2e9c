"""One of everything that can be pickled, on made-up data, and what a user can see of each.

Run as a script under release 0.1.0, this wrote `pickles-0.1.0.pkl.xz`. The libraries were at their lowest
allowed versions, since pandas and SciPy read their older pickles and not their newer ones.
"""

import lzma
import pickle
import sys
import warnings

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

import sglmg_cvx as sg

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(24, 4)).round(2), columns=list("abcd"))
Y = (X["a"] - X["b"] + 0.5 * RNG.normal(size=24)).round(2).to_numpy()
LABELS = np.where(Y > 0, "case", "control")
WEIGHTS, OFFSET = np.arange(24) % 3, np.linspace(-0.2, 0.2, 24)
GRAPH = nx.path_graph("abc")
TRUTH = [1.0, -1.0, 0.0, 0.0]

# Attributes that no page of 0.1.0 showed.
INTERNAL = {"data", "rows", "null_model", "point", "incidence", "owners", "starts", "blocks"}


def results():
    problem = sg.Problem(X, Y, GRAPH)
    solution, path = sg.solve(problem, 0.1), sg.solve_path(problem, n_lams=3)
    groups = {"first": ["a", "b", "absent"], "second": ["b", "c"]}
    rich = sg.Problem(
        X, np.where(Y > 0, 1, -1), None, "binomial", groups=groups, group_weights=[1.5, np.inf],
        sample_weight=WEIGHTS, offset=OFFSET, unpenalized=["d"], ridge=0.1, intercept=False,
    )  # fmt: skip
    families = ["poisson", "gamma", "gamma-log", "exponential", sg.Weibull(1.5)]
    norm = sg.GraphNorm(nx.path_graph(4))
    norm(np.arange(800.0).reshape(200, 4))  # 0.1.0 pickled the solvers that a used norm keeps
    norm.prox(TRUTH, 0.1)
    named = sg.testing.ReferenceProblem("small", problem, 0.1)
    try:
        sg.solve(sg.Problem(X, Y + 1e9 * X["a"]), 1e-3, tol=1e-300)
    except sg.CertificationError as error:
        refusal = error
    return {
        "problem": problem,
        "solution": solution,
        "solution with every keyword": sg.solve(rich, 0.02),
        "solution in high precision": sg.solve(sg.Problem(X.to_numpy(), Y + 1e9), 0.1),
        **{f"{f} solution": sg.solve(sg.Problem(X, np.exp(Y), GRAPH, f), 0.05) for f in families},
        "path": path,
        "elastic net path": sg.solve_path(sg.Problem(X, Y, ridge=1.0), [0.2, 0.1], ridge_factors=[0.2, 0.1]),
        "certification error": refusal,
        "enclosure": sg.enclose(solution, 20),
        "audit": sg.audit(problem, 0.2, solution.coef),
        "path audit": sg.audit(problem, path.lams, path.coefs),
        "subgradient check": sg.check_subgradient(problem, 0.1, solution.coef),
        "equivalence": sg.check_equivalence(sg.Problem(X, Y), 0.1),
        "duplicated": sg.testing.duplicate(problem),
        "scorecard": sg.testing.scorecard(lambda *_: np.zeros(4), [named], quiet=True),
        "reference problem": named,
        "norm": norm,
        "norm of a problem": sg.GraphNorm.of(rich),
        "decomposition": norm.decompose(TRUTH),
        "group structure": sg.group_structure(norm),
        "(A4)": sg.check_a4(norm, [0, 1]),
        "support check": sg.check_support(norm, [0, 1]),
        "sparsest decomposition": sg.sparsest_decomposition(norm, TRUTH),
        "bounds on K_G": sg.k_g_bounds(norm, [0, 1, 2]),
        "errors": sg.estimation_errors(solution, TRUTH),
        "oracle bounds": sg.oracle_bounds(solution, TRUTH),
        "covariance": sg.asymptotic_covariance(solution),
        "compatibility": sg.compatibility(X, ["a"]),
        "paper example": sg.datasets.paper_example(2, n=3, p=20),
        "additive example": sg.datasets.additive_example(1, n=5, p=4, random_state=0),
    }


def estimators():
    tuned = {"l1s": 2, "l2s": [1e-3], "cv": 2, "n_knots": 3}
    regressor = sg.GraphRegressor(GRAPH, alpha=0.1, standardize=True).fit(X, Y)
    return {
        "unfitted": sg.GraphRegressor(GRAPH, family=sg.Weibull(2.0)),
        "regressor": regressor,
        "with an offset": sg.GraphRegressor(family="poisson").fit(X, np.exp(Y).round(), WEIGHTS, OFFSET),
        "classifier": sg.GraphClassifier("estimate", alpha=0.05, adaptive=True).fit(X, LABELS),
        "tuned regressor": sg.GraphRegressorCV(GRAPH, alphas=3, cv=2, l1_ratio=0.5).fit(X, Y),
        "tuned classifier": sg.GraphClassifierCV(GRAPH, alphas=3, cv=2).fit(X, LABELS),
        "additive regressor": sg.SparseAdditiveRegressor(n_knots=3).fit(X, Y),
        "additive classifier": sg.SparseAdditiveClassifier(n_knots=3).fit(X, LABELS),
        "tuned additive regressor": sg.SparseAdditiveRegressorCV(**tuned).fit(X, Y),
        "tuned additive classifier": sg.SparseAdditiveClassifierCV(**tuned).fit(X, LABELS),
        "two norms": sg.TwoNormAdditiveRegressor(n_knots=3).fit(X, Y),
        "adaptive lasso": sg.AdaptiveLasso().fit(X, Y),
        "l_gamma": sg.LGammaRegressor().fit(X, Y),
        "log penalty": sg.LogPenaltyRegressor().fit(X, Y),
        "best subset": sg.BestSubsetRegressor().fit(X, Y),
        "hinge": sg.HingeClassifier(graph=GRAPH).fit(X, LABELS),
        "summary": regressor.summary(),
        "coefficient path": regressor.path(X, Y, [0.2, 0.1]),
        "frequencies": sg.selection_frequencies(regressor, X, Y, n_resamples=2, random_state=0),
    }


def everything():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return results() | estimators()


def predictions(model):
    offset = {"offset": OFFSET} if getattr(model, "family", None) == "poisson" else {}
    methods = [name for name in ("predict", "predict_proba", "decision_function") if hasattr(model, name)]
    return {name: getattr(model, name)(X, **offset) for name in methods}


def plain(value):
    """Arrays, tables and graphs as lists. Objects of the package stay as they are."""
    if isinstance(value, nx.Graph):
        return [list(value.nodes), list(value.edges)]
    if isinstance(value, pd.DataFrame | pd.Series):
        return value.reset_index().to_numpy().tolist()
    if sparse.issparse(value):
        return value.toarray().tolist()
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def is_ours(value):
    return type(value).__module__.startswith("sglmg_cvx")


def seen(value):
    """Every public attribute, in plain values. A family is seen by its name."""
    value = plain(value)
    if isinstance(value, list | tuple):
        return [seen(item) for item in value]
    if isinstance(value, dict):
        return {key: seen(item) for key, item in value.items()}
    if not is_ours(value):
        return value
    if hasattr(value, "conjugate"):
        return str(value)
    found = {
        name: getattr(value, name, None) for name in dir(value) if name[0] != "_" and name not in INTERNAL
    }
    return {name: seen(item) for name, item in found.items() if is_ours(item) or not callable(item)}


if __name__ == "__main__":
    stored = {}
    for name, value in everything().items():
        data = pickle.dumps(value)
        stored[name] = data, seen(value), seen(predictions(value)) if hasattr(value, "intercept_") else {}
    with lzma.open(sys.argv[1], "wb") as file:
        pickle.dump(stored, file)
