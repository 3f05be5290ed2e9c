"""The solvers' own losses, written from the formulas in docs/objective.md. eta has a column per response."""

import numpy as np
from scipy.special import expit, log_ndtr, softmax


def row_slopes(family, eta, y):
    """The derivative of each row's loss in eta."""
    if family == "gaussian":
        return eta - y
    if family == "binomial":
        return expit(eta) - y
    if family == "poisson":
        return np.exp(eta) - y
    if family == "gamma-log":
        return 1 - y * np.exp(-eta)
    if family in ("gamma", "exponential", "weibull"):
        return np.where(eta < 0, -1 / eta, np.nan) - y ** getattr(family, "shape", 1)
    if family == "huber":
        return np.clip(eta - y, -family.delta, family.delta)
    if family == "tweedie":
        return np.exp((2 - family.power) * eta) - y * np.exp((1 - family.power) * eta)
    if family == "negative-binomial":
        return (y + family.theta) * expit(eta - np.log(family.theta)) - y
    if family == "probit":
        sign = 2 * y - 1
        return -sign * np.exp(-(eta**2) / 2 - log_ndtr(sign * eta)) / np.sqrt(2 * np.pi)
    return softmax(eta, axis=1) - y


def row_curvatures(family, eta):
    """For the three families of the coordinate descent."""
    if family == "binomial":
        return expit(eta) * expit(-eta)
    return np.exp(eta) if family == "poisson" else np.ones_like(eta)


def cox_gradient(y, strata, v, efron):
    """The gradient in eta, from a dense table of who is at risk at each event."""
    stop, event = y[:, -2], y[:, -1] * (v > 0)
    start = y[:, 0] if y.shape[1] == 3 else np.full(len(y), -np.inf)
    events = np.flatnonzero(event)
    time, together = stop[events, None], strata[events, None] == strata
    tied = together & (stop == time) & (event == 1)
    rank = (tied & (np.arange(len(y)) < events[:, None])).sum(axis=1) / tied.sum(axis=1)
    at_risk = (together & (start < time) & (time <= stop)) - efron * tied * rank[:, None]
    mean_weight = tied @ v / tied.sum(axis=1)

    def gradient(eta):
        risk = v * np.exp(eta[:, 0] - eta.max())
        return (risk * ((mean_weight / (at_risk @ risk)) @ at_risk) - v * event)[:, None]

    return gradient
