"""Problem (7) solved in mpmath, by Newton on the parts W. Only the starting point comes from the package."""

import networkx as nx
import numpy as np
import pytest
from mpmath import exp, fdot, fsum, log, matrix, mp, mpf, norm

import sglmg_cvx as sg

# The loss and its first two derivatives.
GAMMA = (lambda e, y: -log(-e) - y * e, lambda e, y: -1 / e - y, lambda e, y: 1 / e**2)
LOSSES = {
    "gaussian": (lambda e, y: (y - e) ** 2 / 2, lambda e, y: e - y, lambda e, y: 1),
    "binomial": (
        lambda e, y: log(1 + exp(e)) - y * e,
        lambda e, y: 1 / (1 + exp(-e)) - y,
        lambda e, y: exp(e) / (1 + exp(e)) ** 2,
    ),
    "poisson": (lambda e, y: exp(e) - y * e, lambda e, y: exp(e) - y, lambda e, y: exp(e)),
    "gamma-log": (lambda e, y: y * exp(-e) + e, lambda e, y: 1 - y * exp(-e), lambda e, y: y * exp(-e)),
    "gamma": GAMMA,
    "exponential": GAMMA,
    "weibull": GAMMA,
}


def exact_optimum(solution):
    """The intercept, the coefficients and the objective, after checking every optimality condition."""
    problem, lam = solution.problem, mpf(solution.lam)
    (n, p), (loss, first, second) = problem.X.shape, LOSSES[problem.family.name]
    y = [mpf(value) ** getattr(problem.family, "shape", 1) for value in problem.y]
    w = [mpf(value) for value in (np.ones(n) if problem.sample_weight is None else problem.sample_weight)]
    v, free = [value / fsum(w) for value in w], [p, *np.flatnonzero(problem.unpenalized)]
    members = [[k for k in group if k not in free] for group in problem.groups]
    columns, start, blocks = list(free), [solution.intercept, *solution.coef[free[1:]]], []
    for j in solution.active_groups:
        blocks.append((lam * problem.group_weights[j], range(len(columns), len(columns) + len(members[j]))))
        columns += members[j]
        start += solution.latent.toarray()[j, members[j]].tolist()
    fold, x = matrix(np.eye(p + 1)[:, columns].tolist()), matrix(start)
    X, ridge = matrix(np.c_[problem.X, np.ones(n)].tolist()), mp.diag([*problem.ridge, 0])
    for _ in range(4):
        beta = fold * x
        rows = list(zip(v, X * beta + matrix(problem.offset.tolist()), y, strict=True))
        slope = X.T * matrix([a * first(e, b) for a, e, b in rows]) + ridge * beta
        gradient = fold.T * slope
        hessian = fold.T * (X.T * mp.diag([a * second(e, b) for a, e, b in rows]) * X + ridge) * fold
        objective = fsum(a * loss(e, b) for a, e, b in rows) + fdot(beta, ridge * beta) / 2
        for cost, block in blocks:
            length = norm([x[i] for i in block])
            objective += cost * length
            for i in block:
                gradient[i] += cost * x[i] / length
                for k in block:
                    hessian[i, k] += cost * ((i == k) - x[i] * x[k] / length**2) / length
        x -= mp.lu_solve(hessian, gradient)
    assert norm(gradient) < 1e-70
    for group, d in zip(members, problem.group_weights, strict=True):
        assert norm([slope[int(k)] for k in group]) <= lam * d + 1e-70
    return beta[p], list(beta)[:p], objective


@pytest.mark.parametrize("with_options", [False, True])
@pytest.mark.parametrize("name", LOSSES)
def test_enclosures_hold_the_mpmath_optimum(name, with_options):
    rng = np.random.default_rng(list(LOSSES).index(name))
    X = rng.standard_normal((16, 7))
    y = np.exp(X[:, 0] / 2 - X[:, 1] / 2) * rng.gamma(4, 0.25, 16)
    y = {"binomial": y > 1, "poisson": np.round(y)}.get(name, y)
    options = {"sample_weight": rng.uniform(0.5, 2, 16), "offset": rng.uniform(-0.1, 0.1, 16)}
    options |= {"unpenalized": [4], "ridge": [0.1, 0, 0.3, 0, 0.2, 0, 0.1]}
    family = sg.Weibull(1.3) if name == "weibull" else name
    problem = sg.Problem(X, y, nx.path_graph(7), family, **(options if with_options else {}))
    solution = sg.solve(problem, 0.3 * problem.lambda_max, method="newton")
    box = sg.enclose(solution, 50)
    assert box.unique
    assert box.nonzero.sum() >= 2
    with mp.workdps(90):
        intercept, coef, objective = exact_optimum(solution)
        texts = [box.intercept, *box.coef, box.objective]
        for text, true in zip(texts, [intercept, *coef, objective], strict=True):
            assert abs(mpf(text) - true) <= mpf(10) ** -50 * min(1, 10 * abs(true))
    assert box.zero.tolist() == [value == 0 for value in coef]
    np.testing.assert_array_equal(np.flatnonzero(box.nonzero_groups), solution.active_groups)
    np.testing.assert_array_equal(np.flatnonzero(~box.zero_groups), solution.active_groups)
