"""One small data set that the core's tests vary."""

import networkx as nx
import numpy as np
from scipy.special import expit

import sglmg_cvx as sg
from validation.stress.exact import contradiction

_rng = np.random.default_rng(0)
X = _rng.standard_normal((100, 30))
ETA = X[:, 0] - X[:, 1] + X[:, 2] / 2
PATH = nx.path_graph(30)
FAMILIES = ["gaussian", "binomial", "poisson", "gamma", "exponential", "gamma-log", sg.Weibull(1.5)]
KEYWORDS = {
    "plain": {},
    "groups": {"graph": None, "groups": [[0, 1, 2], [2, 3], [1, 5, 6, 7], [2, 3]]},
    "group_weights": {"group_weights": np.r_[0.5, 2, np.inf, np.ones(6), 0, np.ones(20)]},
    "sample_weight": {"sample_weight": _rng.exponential(size=100) * (np.arange(100) % 9 > 0)},
    "offset": {"offset": -_rng.random(100)},
    "no intercept": {"intercept": False, "offset": -2 - _rng.random(100)},
    "unpenalized": {"unpenalized": [1, 20]},
    "ridge": {"ridge": 0.3, "unpenalized": [4]},
    "ridge by column": {"ridge": np.arange(30) % 3 / 5, "unpenalized": [1, 3]},
}


def response(family, eta=ETA):
    rng = np.random.default_rng(1)
    if family == "gaussian":
        return eta + rng.standard_normal(len(eta))
    if family == "binomial":
        return (rng.random(len(eta)) < expit(eta)).astype(float)
    return rng.poisson(np.exp(eta)) if family == "poisson" else rng.gamma(3, np.exp(eta / 3) / 3)


def base_problem(family="binomial", **changes):
    return sg.Problem(**({"X": X, "y": response(family), "graph": PATH, "family": family} | changes))


def checked_fit(problem, ratio=0.1, **options):
    """A solution whose certificate mpmath has confirmed."""
    solution = sg.solve(problem, ratio * problem.lambda_max, **options)
    assert solution.certificate.relative_gap <= 1e-12
    assert contradiction(solution) is None
    return solution
