"""Accelerated proximal gradient with backtracking and restarts, for every family."""

import numpy as np

from validation.mutants.setup import Setup


def proximal_gradient(problem, lam, bug=None, iterations=3000):
    """The intercept is the last row of the iterate."""
    setup = Setup(problem, bug)
    if np.isfinite(problem.bounds).any() and setup.sizes.max() > 1:
        raise NotImplementedError("a box on a sum of copies has no simple prox")
    copies = np.eye(len(setup.free))[setup.columns]
    design = np.column_stack([setup.X[:, setup.columns], np.full(len(setup.X), float(setup.has_intercept))])

    def gradient(x):
        result = design.T @ setup.gradient(design @ x + setup.offset)
        if bug == "ridge on each copy":
            result[:-1] += setup.ridge[setup.columns, None] * x[:-1]
        else:
            result[:-1] += copies @ (setup.ridge[:, None] * (copies.T @ x[:-1]))
        return result

    x = np.zeros((design.shape[1], setup.offset.shape[1]))
    x[-1] = setup.first_intercept()
    if not np.isfinite(gradient(x)).all():
        x[:-1] = -1 / len(x)  # with positive columns, this is inside the domain
    ahead, momentum, step, first_slope = x, 1.0, 1.0, np.abs(gradient(x)).max()
    for _ in range(iterations):
        # 1. Halve the step until it is below the inverse of the curvature met on the way.
        slope = gradient(ahead)
        if not np.isfinite(slope).all():
            ahead, momentum, slope = x, 1.0, gradient(x)
        for _ in range(200):
            new = _prox(setup, ahead - step * slope, lam, step)
            move = new - ahead
            if step * np.vdot(gradient(new) - slope, move) <= np.vdot(move, move):
                break
            step /= 2

        # 2. Go on with momentum, unless it points uphill.
        momentum = 1.0 if np.vdot(move, new - x) < 0 else momentum
        following = (1 + np.sqrt(1 + 4 * momentum**2)) / 2
        x, ahead, momentum = new, new + (momentum - 1) / following * (new - x), following
        if not np.abs(move).max() > 1e-10 * step * first_slope:
            break
    return setup.answer(x[-1], x[:-1])


def _soft(values, threshold):
    return np.sign(values) * np.maximum(np.abs(values) - threshold, 0)


def _prox(setup, x, lam, step):
    bug, free = setup.bug, setup.free[setup.columns, None]
    reach = lam * {"step left out of the threshold": 1, "threshold halved": step / 2}.get(bug, step)
    thresholds = np.where(np.isinf(setup.weights), np.inf, reach * setup.weights)
    lower, upper = setup.lower[setup.columns, None], setup.upper[setup.columns, None]
    parts = _soft(x[:-1], reach * setup.l1[setup.columns, None])
    if bug == "l1 prox for the group's":
        shrunk = _soft(parts, thresholds[setup.labels, None])
    elif len(parts.T) > 1 and np.isfinite([lower, upper]).any():
        shrunk = _boxed_rows(parts, thresholds, lower, upper)
    else:
        norms = np.sqrt(np.add.reduceat((parts**2 * ~free).sum(axis=1), setup.starts))
        kept = 1 - thresholds / np.maximum(norms**2 if bug == "norm not rooted" else norms, 1e-300)
        shrunk = parts * np.maximum(kept, 0)[setup.labels, None]
    intercept = _soft(x[-1], reach) if bug == "intercept penalised" else x[-1]
    return np.vstack([np.clip(np.where(free, parts, shrunk), lower, upper), intercept])


def _boxed_rows(parts, thresholds, lower, upper):
    """The prox of a row's norm in a box is the row times some s in [0, 1], clipped. Bisection finds s."""
    low, high = np.zeros((len(parts), 1)), np.ones((len(parts), 1))
    for _ in range(45):
        s = (low + high) / 2
        norms = np.linalg.norm(np.clip(s * parts, lower, upper), axis=1, keepdims=True)
        grows = norms * (1 - s) > s * thresholds[:, None]
        low, high = np.where(grows, s, low), np.where(grows, high, s)
    return low * parts
