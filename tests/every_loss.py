"""A small problem for every member of the loss contract."""

import networkx as nx
import numpy as np
from scipy.special import expit

import sglmg_cvx as sg


class LogCosh(sg.Family):
    def loss(self, eta, y):
        return sg.elementary.log(sg.elementary.exp(y - eta) + sg.elementary.exp(eta - y))


def _times(eta, rng):
    return np.column_stack([np.ceil(4 * rng.exponential(np.exp(-eta))), rng.random(len(eta)) < 0.75])


def _intervals(eta, rng):
    times, start = _times(eta, rng), rng.integers(0, 4, len(eta))
    return np.column_stack([start, start + times[:, 0], times[:, 1]])


def _normal(eta, rng):
    return eta + rng.standard_normal(len(eta))


def _labels(eta, rng):
    return rng.random(len(eta)) < expit(eta)


def _counts(eta, rng):
    return rng.poisson(np.exp(eta))


def _amounts(eta, rng):
    return rng.gamma(3, np.exp(eta / 3) / 3)


# The family, and a response for a linear predictor.
LOSSES = {
    "gaussian": ("gaussian", _normal),
    "several": ("gaussian", lambda eta, rng: np.column_stack([_normal(eta, rng), _normal(3 - eta, rng)])),
    "binomial": ("binomial", _labels),
    "proportions": ("binomial", lambda eta, rng: rng.binomial(3, expit(eta)) / 3),
    "probit": ("probit", _labels),
    "multinomial": (
        "multinomial",
        lambda eta, rng: np.array(list("cab"))[np.digitize(_normal(eta, rng), [-0.6, 0.6])],
    ),
    "poisson": ("poisson", _counts),
    "negative-binomial": (sg.NegativeBinomial(2.5), _counts),
    "tweedie": (sg.Tweedie(1.3), lambda eta, rng: _counts(eta, rng) * _amounts(eta, rng)),
    "gamma": ("gamma", _amounts),
    "exponential": ("exponential", _amounts),
    "gamma-log": ("gamma-log", _amounts),
    "weibull": (sg.Weibull(1.5), _amounts),
    "huber": (sg.Huber(1.25), _normal),
    "log-cosh": (LogCosh(), _normal),
    "efron": ("cox", _times),
    "breslow": (sg.Cox("breslow"), _times),
    "start-and-strata": ("cox", _intervals),
}


def problem_of(name, n=50, p=8, **changes):
    rng, (family, response) = np.random.default_rng(0), LOSSES[name]
    X = rng.standard_normal((n, p))
    arguments = {
        "X": X,
        "y": response(X[:, 0] - X[:, 1] / 2, rng),
        "graph": nx.path_graph(p),
        "family": family,
    }
    if name == "start-and-strata":
        arguments["strata"] = np.arange(n) % 2
    return sg.Problem(**(arguments | changes))
