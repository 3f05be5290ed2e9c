"""Block coordinate descent on Newton's quadratic model, along a path with warm starts and the strong rule."""

import numpy as np

from validation.mutants.losses import row_curvatures
from validation.mutants.setup import Setup


def coordinate_descent(problem, lams, bug=None, iterations=1500):
    """For Gaussian, binomial and Poisson responses. `iterations` counts the sweeps at each lam."""
    overlaps = len(problem.groups.members) > problem.X.shape[1]
    if problem.family not in ("gaussian", "binomial", "poisson") or problem.y.ndim > 1:
        raise NotImplementedError
    if problem.l1_weights.any() or np.isfinite(problem.bounds).any() or (overlaps and problem.ridge.any()):
        raise NotImplementedError
    descent, answers = _Descent(Setup(problem, bug)), []
    for before, lam in zip([max(problem.lambda_max, lams[0]), *lams], lams, strict=False):
        descent.solve(lam, before, iterations)
        answers.append(descent.setup.answer(descent.x[-1:], descent.x[:-1, None].copy()))
    return tuple(np.array(part) for part in zip(*answers, strict=True))


class _Descent:
    """The intercept is the last entry of x, and a block of its own."""

    def __init__(self, setup):
        self.setup, self.bug = setup, setup.bug
        self.Z = np.column_stack([setup.X[:, setup.columns], np.ones(len(setup.X))])
        self.x, self.ridge = np.zeros(self.Z.shape[1]), np.append(setup.ridge[setup.columns], 0)
        free = setup.free[setup.columns]
        self.blocks = [np.flatnonzero((setup.labels == j) & ~free) for j in range(len(setup.sizes))]
        self.blocks += [np.array([k]) for k in np.flatnonzero(np.append(free, setup.has_intercept))]
        self.weights = np.append(setup.weights, np.zeros(len(self.blocks) - len(setup.sizes)))

    def _eta(self):
        return (self.Z @ self.x)[:, None] + self.setup.offset

    def _gradient(self):
        return self.setup.gradient(self._eta())[:, 0] @ self.Z + self.ridge * self.x

    def _norms(self, values):
        return np.array([np.linalg.norm(values[block]) for block in self.blocks])

    def solve(self, lam, before, sweeps):
        bug, self.sweeps_left = self.bug, sweeps
        lam = {"path one lam behind": before, "lam doubled": 2 * lam}.get(bug, lam)
        bounds = np.where(np.isinf(self.weights), np.inf, lam * self.weights)
        cutoff = (lam if bug == "screening too eager" else 2 * lam - before) * self.weights
        working = (self._norms(self._gradient()) >= cutoff) | (self._norms(self.x) > 0) | (bounds == 0)
        if bug == "warm start never grows" and self.x[:-1].any():
            working = (self._norms(self.x) > 0) | (bounds == 0)
        allowed = np.arange(len(bounds)) != {
            "first group skipped": 0,
            "last group skipped": len(self.setup.sizes) - 1,
        }.get(bug)
        while True:
            self._newton(np.flatnonzero(working & allowed), bounds)
            missed = (self._norms(self._gradient()) > bounds) & ~working
            unchecked = bug in ("strong rule unchecked", "screening too eager", "warm start never grows")
            if unchecked or not missed.any():
                return
            working |= missed

    def _newton(self, working, bounds):
        setup = self.setup
        working = [j for j in working if len(self.blocks[j])]
        while self.sweeps_left > 0:
            start, gradient = self.x.copy(), self._gradient()
            curvature = setup.v * row_curvatures(setup.family, self._eta()[:, 0])
            hessian = (self.Z.T * curvature) @ self.Z + np.diag(self.ridge)
            blocks = [(self.blocks[j], hessian[self.blocks[j]], bounds[j]) for j in working]
            limits = [max(np.linalg.eigvalsh(rows[:, block])[-1], 1e-12) for block, rows, _ in blocks]
            for _ in range(min(self.sweeps_left, 20)):
                self.sweeps_left -= 1
                if self._sweep(blocks, limits, gradient) <= 1e-10 * np.abs(self.x).max():
                    break
            # A step that moves eta far would leave the range where the quadratic model holds.
            moved = np.abs(self.Z @ (self.x - start)).max()
            if setup.family != "gaussian" and moved > 2:
                self.x = start + (self.x - start) * 2 / moved
            if self.bug == "one Newton step" or not moved > 1e-9 * np.abs(self.Z @ self.x).max():
                return

    def _sweep(self, blocks, limits, gradient):
        """One majorised step on each block. It updates the gradient, and returns the largest step."""
        largest = 0.0
        for (block, rows, bound), limit in zip(blocks, limits, strict=True):
            old = self.x[block]
            if self.bug == "intercept updated once" and block[0] == len(self.x) - 1 and old[0] != 0:
                continue
            target = old - gradient[block] / limit
            threshold = bound if self.bug == "curvature left out of the threshold" else bound / limit
            norm = np.sqrt(target @ target)
            new = target * (1 - threshold / norm) if norm > threshold else 0 * target
            if self.bug == "hard threshold" and norm > threshold:
                new = target
            self.x[block] = new
            gradient += (new - old) @ rows
            largest = max(largest, np.abs(new - old).max())
        return largest
