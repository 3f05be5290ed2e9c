"""Problem (6) of Zhou, Zhou and Zhang (2019), as they write it:

minimise    (1/n) sum_i [phi(eta_i) - y_i eta_i] + lam sum_j d_j ||W^(j)||_2
subject to  sum_j W^(j) = beta,   supp(W^(j)) inside N_j,   where eta = b0 + X beta.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import cvxpy as cp

from sglmg_cvx.inputs.arguments import number
from sglmg_cvx.model.data import Data
from sglmg_cvx.solver.conic.latent_parts import LatentParts

if TYPE_CHECKING:
    from sglmg_cvx.solver.problem import Problem


@dataclass(frozen=True, eq=False)
class LatentModel:
    """Problem (6) and its pieces, from which to build a changed `cvxpy.Problem`.

    Attributes
    ----------
    problem : cvxpy.Problem
        Minimises `loss + lam * norm` subject to `constraints`.
    intercept, beta : cvxpy.Expression
        The coefficients. Without an intercept, `intercept` is the constant 0.
    W : sequence of cvxpy.Expression
        `W[j]` is the latent vector of group j.
    eta : cvxpy.Expression
        The linear predictor of each row of positive weight.
    loss : cvxpy.Expression
        The mean loss, plus the ridge term if the problem has one.
    norm : cvxpy.Expression
        `sum_j d_j ||W[j]||`, without lam. Its minimum under `constraints` is the G,d-norm of beta.
    constraints : list of cvxpy.Constraint
        They tie W to beta, so every changed model needs them.
    """

    problem: cp.Problem
    intercept: cp.Expression
    beta: cp.Variable
    W: LatentParts
    eta: cp.Expression
    loss: cp.Expression
    norm: cp.Expression
    constraints: list[cp.Constraint]


def build_model(data: Data, lam: float) -> LatentModel:
    penalized = ~data.unpenalized
    intercept = cp.Variable(name="intercept") if data.intercept else cp.Constant(0.0)
    beta = cp.Variable(data.X.shape[1], name="beta")
    W = LatentParts(data.groups.keeping(penalized), data.group_weights)  # supp(W^(j)) inside N_j

    eta = intercept + data.X @ beta + data.offset
    loss = data.v @ data.family.conic_loss(eta, data.statistic)  # (1/n) sum_i [phi(eta_i) - y_i eta_i]
    if data.ridge.any():
        loss += data.ridge @ cp.square(beta) / 2
    norm = W.weighted_lengths()  # sum_j d_j ||W^(j)||_2
    constraints = [W.total()[penalized] == beta[penalized]] if penalized.any() else []  # sum_j W^(j) = beta

    problem = cp.Problem(cp.Minimize(loss + lam * norm), constraints)
    return LatentModel(problem, intercept, beta, W, eta, loss, norm, constraints)


def latent_model(problem: Problem, lam: float) -> LatentModel:
    """Problem (6) in CVXPY, in the units of the data.

    Parameters
    ----------
    problem : Problem
    lam : float
        The weight of the norm, at least 0.

    Returns
    -------
    LatentModel

    Examples
    --------
    >>> import numpy as np, sglmg_cvx as sg
    >>> model = sg.latent_model(sg.Problem(np.eye(2), [3.0, 0.0], intercept=False), lam=0.5)
    >>> print(f"{model.problem.solve(solver='CLARABEL'):.3f} at {model.beta.value[0]:.3f}")
    1.250 at 2.000
    """
    return build_model(problem.data, number(lam, "lam"))
