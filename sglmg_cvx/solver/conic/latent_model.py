"""Problem (6) of Zhou, Zhou and Zhang (2019), as they write it:

minimise    (1/n) sum_i [phi(eta_i) - y_i eta_i] + lam sum_j d_j ||W^(j)||_2
subject to  sum_j W^(j) = beta,   supp(W^(j)) inside N_j,   where eta = b0 + X beta.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import cvxpy as cp
import numpy as np

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import instance, number
from sglmg_cvx.model.data import Data
from sglmg_cvx.solver.conic.latent_parts import LatentParts
from sglmg_cvx.solver.problem import Problem

MOST_COEFFICIENTS = 20_000_000


@dataclass(frozen=True, eq=False)
class LatentModel:
    """Problem (6) and its pieces, from which to build a changed `cvxpy.Problem`.

    Attributes
    ----------
    problem : cvxpy.Problem
        Minimises `loss + lam * norm` subject to `constraints`.
    intercept, beta : cvxpy.Expression
        The coefficients. Without an intercept, `intercept` is the constant 0. With K responses or
        classes, their shapes are (K,) and (p, K).
    W : sequence of cvxpy.Expression
        `W[j]` is the latent vector of group j, of the shape of `beta`.
    eta : cvxpy.Expression
        The linear predictor of each row of positive weight, with a column for each response.
    loss : cvxpy.Expression
        The mean loss, plus the ridge term if the problem has one.
    norm : cvxpy.Expression
        What lam multiplies: `sum_j d_j ||W[j]||`, plus the l1 term if the problem has `l1_weights`.
    constraints : list of cvxpy.Constraint
        They tie W to beta, so every model that uses `norm` needs them. They also hold the `bounds`.
    """

    problem: cp.Problem
    intercept: cp.Expression
    beta: cp.Variable
    W: LatentParts
    eta: cp.Expression
    loss: cp.Expression
    norm: cp.Expression
    constraints: list[cp.Constraint]


def build_model(data: Data, lam: float, intercept: cp.Expression, beta: cp.Expression) -> LatentModel:
    """Problem (6) in the given scalar `intercept` and vector `beta`."""
    _check_size(data)
    penalty, in_norm = data.penalty, ~data.penalty.unpenalized
    W = LatentParts(penalty.groups.keeping(in_norm), penalty.weights)  # supp(W^(j)) inside N_j

    eta = intercept + data.design.matrix @ beta + data.offset
    loss = data.loss.conic(eta)  # (1/n) sum_i [phi(eta_i) - y_i eta_i]
    norm = W.weighted_lengths()  # sum_j d_j ||W^(j)||_2
    constraints = [W.total()[in_norm] == beta[in_norm]] if in_norm.any() else []  # sum_j W^(j) = beta

    # The terms of single columns, which the paper does not have.
    if (ridged := penalty.ridge > 0).any():
        loss += penalty.ridge[ridged] @ cp.square(beta[ridged]) / 2
    if (thinned := penalty.l1_weights > 0).any():
        norm += penalty.l1_weights[thinned] @ cp.abs(beta[thinned])
    if (floored := np.isfinite(penalty.lower)).any():
        constraints.append(beta[floored] >= penalty.lower[floored])
    if (capped := np.isfinite(penalty.upper)).any():
        constraints.append(beta[capped] <= penalty.upper[capped])

    problem = cp.Problem(cp.Minimize(loss + lam * norm), constraints)
    return LatentModel(problem, intercept, beta, W, eta, loss, norm, constraints)


def _check_size(data: Data) -> None:
    """Each cone of the loss holds a row of X. Cox's loss has one for each row at risk at each event."""
    rows = data.design.shape[0]
    coefficients = max(data.loss.conic_size or 0, rows) * (1 + data.design.stored // rows)
    if coefficients > MOST_COEFFICIENTS:
        raise InputError(
            f"The CVXPY model may have {MOST_COEFFICIENTS:,} coefficients; this problem's would have about "
            f"{coefficients:,}. solve(problem, lam) needs no such model."
        )


def _for_several_responses(problem: Problem, lam: float) -> LatentModel:
    """`Data` has the K intercepts as further coefficients, and every matrix flattened row by row."""
    shape, none = (problem.X.shape[1], problem.responses), cp.Constant(0.0)
    beta = cp.Variable(shape, name="beta")
    intercept = (
        cp.Variable(shape[1], name="intercept") if problem.intercept else cp.Constant(np.zeros(shape[1]))
    )
    flat = cp.hstack([cp.vec(beta, order="C"), *[intercept] * problem.intercept])
    model = build_model(problem.data, lam, none, flat)
    constraints = model.constraints
    if problem.intercept and problem.classes is not None:  # adding a constant to every class changes nothing
        constraints = [*constraints, cp.sum(intercept) == 0]
    whole, eta = cp.Problem(model.problem.objective, constraints), cp.reshape(model.eta, (-1, shape[1]), "C")
    model.W.shape = shape
    return replace(model, problem=whole, intercept=intercept, beta=beta, eta=eta, constraints=constraints)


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

    Raises
    ------
    InputError
        If the loss has no conic form, as the probit loss and your own losses have not.

    Examples
    --------
    >>> import numpy as np, sglmg_cvx as sg
    >>> model = sg.latent_model(sg.Problem(np.eye(2), [3.0, 0.0], intercept=False), lam=0.5)
    >>> print(f"{model.problem.solve(solver='CLARABEL'):.3f} at {model.beta.value[0]:.3f}")
    1.250 at 2.000
    """
    instance(problem, "problem", Problem, "a Problem(X, y, graph)")
    lam = number(lam, "lam")
    if problem.responses > 1:
        return _for_several_responses(problem, lam)
    intercept = cp.Variable(name="intercept") if problem.intercept else cp.Constant(0.0)
    return build_model(problem.data, lam, intercept, cp.Variable(problem.X.shape[1], name="beta"))
