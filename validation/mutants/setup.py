"""What both solvers do before and after their iterations. `bug` names the one planted fault, if any."""

import numpy as np

import sglmg_cvx as sg
from validation.mutants.losses import cox_gradient, row_slopes


class Setup:
    """The problem on duplicated columns. Coefficients have one column per response."""

    def __init__(self, problem, bug):
        self.problem, self.bug, self.family = problem, bug, problem.family
        self.columns, self.labels = problem.groups.members, problem.groups.owners
        self.sizes, self.starts = problem.groups.sizes, problem.groups.starts[:-1]
        self.has_intercept = problem.intercept != (bug == "intercept never fitted" and problem.intercept)
        self.has_intercept |= bug == "intercept always fitted" and problem.family != "cox"
        self._read_rows()
        self._read_columns()
        self._read_penalty()

    def _read_rows(self):
        problem, bug, n = self.problem, self.bug, len(self.problem.y)
        y = (
            np.eye(problem.y.max() + 1)[problem.y]
            if self.family == "multinomial"
            else problem.y.reshape(n, -1)
        )
        if bug == "labels swapped" and self.family in ("binomial", "probit"):
            y = 1 - y
        if bug == "censoring ignored" and self.family == "cox":
            y = np.column_stack([y[:, :-1], np.ones(n)])
        if bug == "start times ignored" and self.family == "cox":
            y = y[:, -2:]
        if bug == "logistic loss for probit" and self.family == "probit":
            self.family = "binomial"
        if bug == "Huber loss never clipped" and self.family == "huber":
            self.family = "gaussian"

        w = np.ones(n) if problem.sample_weight is None else problem.sample_weight
        if bug == "sample weights ignored" or (
            bug == "Gaussian weights ignored" and self.family == "gaussian"
        ):
            w = np.ones(n)
        w = w**2 if bug == "sample weights squared" else w
        total = {"sample weights over n": n, "loss summed": 1, "loss over n - 1": w.sum() * (n - 1) / n}
        self.y, self.v = y, w / total.get(bug, w.sum()) * (2 if bug == "loss without its half" else 1)

        self.offset = problem.offset.reshape(n, -1) * (-1 if bug == "offset negated" else 1)
        if bug == "offset ignored" or (bug == "offset only for Poisson" and self.family != "poisson"):
            self.offset = 0 * self.offset
        if self.family == "cox":
            strata = np.zeros(n) if problem.strata is None or bug == "strata ignored" else problem.strata
            efron = self.family == sg.Cox("efron") and bug != "Breslow for Efron"
            self.gradient = cox_gradient(y, strata, self.v, efron)

    def gradient(self, eta):
        """Of the loss, in eta."""
        return self.v[:, None] * row_slopes(self.family, eta, self.y)

    def _read_columns(self):
        X, bug, shares = self.problem.X, self.bug, self.v / self.v.sum()
        mean, self.scale = shares @ X, np.ones(X.shape[1])
        if bug in ("standardised", "standardised over n - 1", "standardised and not scaled back"):
            variance = shares @ (X - mean) ** 2 * (len(X) / (len(X) - 1) if "n - 1" in bug else 1)
            self.scale = np.where(np.ptp(X, axis=0) > 0, np.sqrt(variance), 1.0)
        centred = self.has_intercept and bug not in ("intercept penalised", "no centring")
        self.centre = mean * centred
        self.X = (X - self.centre) / self.scale

    def _read_penalty(self):
        problem, bug, d = self.problem, self.bug, self.problem.group_weights
        self.weights = {
            "group weights ignored": np.ones(len(d)),
            "group weights sqrt(size)": np.sqrt(self.sizes),
            "group weights squared": d**2,
            "root of group weights": np.sqrt(d),
            "group weights shifted by one": np.roll(d, 1),
        }.get(bug, d)
        self.free = problem.unpenalized & (bug != "unpenalized ignored")
        self.l1 = problem.l1_weights * (bug != "l1 weights ignored")
        self.lower, self.upper = (side * self.scale for side in problem.bounds)
        if bug in ("bounds ignored", "bounds applied at the end"):
            self.lower, self.upper = np.full((2, len(self.free)), [[-np.inf], [np.inf]])
        self.ridge = problem.ridge * {
            "ridge missing": 0,
            "ridge doubled": 2,
            "ridge over n": 1 / len(self.v),
        }.get(bug, 1)
        if bug == "binomial ridge missing" and self.family == "binomial":
            self.ridge = 0 * self.ridge
        if bug == "ridge on unpenalised columns":
            self.ridge = np.full(len(self.ridge), self.ridge.max())

    def first_intercept(self):
        negative = self.family in ("gamma", "exponential", "weibull")
        return np.full(self.offset.shape[1], -1.0 * (negative and self.has_intercept))

    def fold(self, parts):
        coef = np.zeros((len(self.free), parts.shape[1]))
        np.add.at(coef, self.columns, parts)
        return coef

    def answer(self, intercept, parts):
        """In the shapes and units of the problem."""
        coef, bug = self.fold(parts), self.bug
        if bug == "copies averaged":
            coef /= np.bincount(self.columns)[:, None]
        if bug == "copies overwritten":
            coef[self.columns] = parts
        if bug != "standardised and not scaled back":
            coef /= self.scale[:, None]
            if bug != "centring not undone":
                intercept = intercept - self.centre @ coef
        if bug == "bounds applied at the end":
            coef = np.clip(coef, *(side[:, None] for side in self.problem.bounds))
        if bug == "small coefficients dropped":
            coef[np.abs(coef) < 0.02] = 0
        if bug == "sign reversed":
            coef, intercept = -coef, -intercept
        intercept = intercept * (bug != "intercept not returned")
        return (coef, intercept) if coef.shape[1] > 1 else (coef[:, 0], intercept[0])
