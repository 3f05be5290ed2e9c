"""Changes of problem (6), as researchers write them. Each gives an objective and further constraints."""

from __future__ import annotations

from dataclasses import dataclass

import cvxpy as cp
import numpy as np

import sglmg_cvx as sg


@dataclass
class Base:
    problem: sg.Problem
    lam: float
    rng: np.random.Generator

    def __post_init__(self):
        self.model = sg.latent_model(self.problem, self.lam)
        self.beta, self.objective = self.model.beta, self.model.problem.objective.expr
        self.coef = sg.solve(self.problem, self.lam, method="newton").coef
        self.y = np.asarray(self.problem.y, dtype=float)
        self.residual, self.spread = self.y - self.model.eta, float(self.y.std())

    def with_loss(self, losses, unit=1.0):
        """The mean of other losses, with lam in their unit."""
        return cp.mean(losses) + self.lam / unit * self.model.norm, []


def _slope(base):
    top = np.unique(np.linspace(1, base.beta.size, 4).astype(int))
    return base.model.loss + base.lam / 4 * sum(cp.sum_largest(cp.abs(base.beta), int(k)) for k in top), None


def _overlapping(base):
    pairs = zip(base.problem.group_weights, base.problem.groups, strict=True)
    return base.model.loss + base.lam / 4 * sum(d * cp.norm(base.beta[group]) for d, group in pairs), None


def _equal_bounds(base):
    width = np.abs(base.coef).max() * (base.rng.random(base.beta.size) < 0.7)
    return base.objective, [base.beta >= -width, base.beta <= width]


def _hinge(base):
    signs = np.where(base.y > base.y.mean(), 1.0, -1.0)
    return base.with_loss(cp.pos(1 - cp.multiply(signs, base.model.eta)), base.spread)


def _power_penalty(base):
    unit = np.abs(base.coef).max()
    return base.objective + base.lam * unit * cp.sum(
        cp.power(cp.abs(base.beta) / unit, 1.7, approx=False)
    ), []


# None in place of the constraints leaves out the latent parts as well.
CHANGES = {
    "unchanged": lambda b: (b.objective, []),
    "zero sum": lambda b: (b.objective, [cp.sum(b.beta) == 0]),
    "zero sum twice": lambda b: (b.objective + 1, [cp.sum(b.beta) == 0, cp.mean(b.beta) == 0]),
    "signs": lambda b: (b.objective, [b.beta >= 0]),
    "monotone": lambda b: (b.objective, [cp.diff(b.beta[:10]) >= 0]),
    "equal bounds": _equal_bounds,
    "norm as a constraint": lambda b: (b.model.loss, [b.model.norm <= np.abs(b.coef).sum() / 2]),
    "fused": lambda b: (b.objective + b.lam * cp.tv(b.beta), []),
    "sparse group": lambda b: (b.objective + b.lam / 2 * cp.norm1(b.beta), []),
    "power penalty": _power_penalty,
    "SLOPE": _slope,
    "overlapping": _overlapping,
    "quantile": lambda b: b.with_loss(cp.maximum(0.25 * b.residual, -0.75 * b.residual), b.spread),
    "square root": lambda b: b.with_loss(cp.norm(b.residual) / len(b.y) ** 0.5, b.spread),
    "Huber": lambda b: b.with_loss(cp.huber(b.residual, b.spread) / 2),
    "hinge": _hinge,
}


def changed(base: Base, name: str) -> cp.Problem:
    objective, more = CHANGES[name](base)
    return cp.Problem(cp.Minimize(objective), [] if more is None else [*base.model.constraints, *more])
