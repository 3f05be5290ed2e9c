"""The proof is given wrong guesses. It may decide less, but what it says must stay true."""

from functools import cache

import networkx as nx
import numpy as np
import pytest
from flint import arb
from hypothesis import given, settings
from hypothesis import strategies as st

import sglmg_cvx as sg
from sglmg_cvx.datasets import reference_problems
from sglmg_cvx.model.data import Point
from sglmg_cvx.proof import enclosure
from sglmg_cvx.proof.certificate import arithmetic
from sglmg_cvx.proof.enclosure import enclose_optima
from sglmg_cvx.solver.enclose import guess_from

REFERENCES = ["gaussian-lasso", "binomial-path", "gamma-path", "poisson-every-option", "gaussian-elastic-net"]
REFERENCES += ["binomial-cliques", "gaussian-wide", "gaussian-one-column", "gamma-log-nested-groups"]
rng = np.random.default_rng(0)
X = rng.standard_normal((30, 6))
SIGNAL = X[:, 0] - X[:, 1] + rng.standard_normal(30)
OTHERS = {
    "cox": {"y": np.c_[np.exp(-SIGNAL).round(1), np.arange(30) % 4 > 0], "family": "cox"},
    "multinomial": {"y": np.digitize(SIGNAL, [-1, 1]), "family": "multinomial", "intercept": False},
    "column terms": {"y": SIGNAL, "l1_weights": 0.5, "bounds": ([-1, -0.2, 0, -1, -1, 0], 0.3)},
}
NAMES = REFERENCES + list(OTHERS)


@cache
def solution_of(name):
    if name in OTHERS:
        problem = sg.Problem(X, graph=nx.path_graph(6), **OTHERS[name])
        return sg.solve(problem, 0.3 * problem.lambda_max, method="newton")
    (reference,) = reference_problems(name)
    return sg.solve(reference.problem, reference.lam, method="newton")


def from_a_guess(solution, rng, noise, noise_in_t=0.0):
    """Every part, the intercept and the witness are moved by about `noise`."""
    data, best = solution.problem.data, solution.point
    penalty, groups = data.penalty, data.penalty.groups.take(best.groups)

    def moved(values, by=noise):
        return values * (1 + by * rng.standard_normal(np.shape(values)))

    parts, t = moved(best.parts), np.zeros(len(penalty.groups))
    coef = np.where(
        penalty.unpenalized, moved(best.coef), np.bincount(groups.members, parts, groups.n_columns)
    )
    coef = np.where((best.coef == penalty.lower) | (best.coef == penalty.upper), best.coef, coef)
    t[best.groups] = np.sqrt(np.bincount(groups.owners, parts**2)) / (
        solution.lam * penalty.weights[best.groups]
    )
    point = Point(float(moved(best.intercept)), coef, best.groups, parts)
    witness = moved(solution.witness.astype(float), noise**2)
    with arithmetic(128):
        guess = guess_from(data, solution.lam, point, moved(t, noise_in_t), witness)
        return enclose_optima(data, solution.lam, guess)


@settings(max_examples=120)
@given(st.sampled_from(NAMES), st.integers(-14, 0), st.sampled_from([0, 1e-3, 3]), st.integers(0, 10**6))
def test_wrong_guesses_never_give_a_false_claim(name, exponent, noise_in_t, seed):
    solution = solution_of(name)
    found = from_a_guess(solution, np.random.default_rng(seed), 10.0**exponent, noise_in_t)
    intercept, coef = solution.point.intercept, solution.point.coef
    truths = [solution.objective, intercept, *coef, *solution.problem.data.eta(intercept, coef)]
    for ball, true in zip([found.objective, found.intercept, *found.coef, *found.eta], truths, strict=True):
        assert not ball.is_finite() or ball.overlaps(arb(true, 1e-12))
    assert not found.zero_groups[solution.active_groups].any()
    assert set(np.flatnonzero(found.nonzero_groups)) <= set(solution.active_groups)


@pytest.mark.parametrize("name", NAMES)
def test_a_fair_guess_gives_finite_balls_and_nonsense_gives_none(name):
    solution, rng = solution_of(name), np.random.default_rng(0)
    found = from_a_guess(solution, rng, 0.0 if name in OTHERS else 1e-7)
    assert all(ball.rad() < 0.1 for ball in found.coef)
    found = from_a_guess(solution, rng, np.nan)
    assert not any(ball.is_finite() for ball in [found.objective, *found.coef, *found.eta])
    assert not (found.zero_groups | found.nonzero_groups).any()


def test_bounds_that_cross_are_an_error(monkeypatch):
    monkeypatch.setattr(enclosure, "upper_bound", lambda *_: [arb(-1)])
    with pytest.raises(sg.CertificationError, match="contradicts itself"):
        from_a_guess(solution_of("gaussian-lasso"), np.random.default_rng(0), 0.0)


def test_a_coefficient_in_a_dependence_is_undecided():
    problem = sg.Problem(X[:, [0, 0, 1]], SIGNAL)
    found = from_a_guess(sg.solve(problem, 0.1), np.random.default_rng(0), 0.0)
    assert [ball.is_finite() for ball in found.coef] == [False, False, True]
