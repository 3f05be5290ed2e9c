"""Newton would silently repair a wrong CVXPY model, so Clarabel's own answer is tested."""

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import sglmg_cvx as sg
from sglmg_cvx.solver.conic.rescaled import solve_conic
from tests.base_data import FAMILIES, KEYWORDS, X, base_problem, response
from tests.every_loss import LOSSES, problem_of

TIGHT = dict.fromkeys(["tol_gap_abs", "tol_gap_rel", "tol_feas"], 1e-12) | {"max_step_fraction": 0.8}
pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")


@pytest.mark.parametrize("keyword", KEYWORDS)
@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_clarabels_unrefined_optimum_is_the_certified_one(family, keyword):
    problem = base_problem(family, **KEYWORDS[keyword])
    certified = sg.solve(problem, 0.3 * problem.lambda_max, method="newton")
    assert 0 < np.count_nonzero(certified.coef) < 30
    model = sg.latent_model(problem, certified.lam)
    model.problem.solve(solver=cp.CLARABEL, accept_unknown=True, **TIGHT)
    assert model.problem.value == pytest.approx(certified.objective, abs=1e-8)
    assert_allclose(model.beta.value, certified.coef, atol=1e-5, rtol=0)
    assert model.intercept.value == pytest.approx(certified.intercept, abs=1e-5)


@pytest.mark.parametrize("keyword", ["offset", "ridge by column", "sample_weight"])
@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_scaling_for_clarabel_keeps_the_optimum(family, keyword):
    y = response(family) * (1 if family == "binomial" else 3)
    problem = base_problem(family, X=X * 40 + 7, y=y, **KEYWORDS[keyword])
    certified = sg.solve(problem, 0.3 * problem.lambda_max, method="newton")
    answer = solve_conic(problem.data, certified.lam, np.arange(30), 1e-10)
    assert_allclose(answer.coef, certified.coef, atol=1e-3 * np.abs(certified.coef).max())
    assert answer.intercept == pytest.approx(certified.intercept, abs=1e-3)


def test_each_part_lives_on_its_neighbourhood_and_they_add_up():
    problem = base_problem()
    model = sg.latent_model(problem, 0.02)
    model.problem.solve(solver=cp.CLARABEL)
    parts = np.array([part.value for part in model.W])
    assert parts.shape == (30, 30)
    assert not parts[problem.groups.incidence.toarray() == 0].any()
    assert_allclose(parts.sum(axis=0), model.beta.value, atol=1e-8)
    assert_allclose(parts, sg.solve(problem, 0.02).latent.toarray(), atol=1e-3)


def test_a_constraint_can_be_added():
    model = sg.latent_model(base_problem(), 0.02)
    free_value = model.problem.solve(solver=cp.CLARABEL)
    assert model.beta.value[1] < -0.1
    constrained = cp.Problem(model.problem.objective, [*model.problem.constraints, model.beta >= 0])
    assert constrained.solve(solver=cp.CLARABEL) > free_value + 0.01
    assert model.beta.value.min() > -1e-7


def test_the_pieces_add_up_to_the_problem():
    problem = base_problem(ridge=0.3, offset=X[:, 5])
    model, certified = sg.latent_model(problem, 0.02), sg.solve(problem, 0.02)
    rebuilt = cp.Problem(cp.Minimize(model.loss + 0.02 * model.norm), model.constraints)
    assert rebuilt.solve(solver=cp.CLARABEL) == pytest.approx(certified.objective, abs=1e-7)
    assert model.norm.value == pytest.approx(problem.group_weights @ certified.lengths, abs=1e-3)
    assert_allclose(model.eta.value, certified.intercept + X @ certified.coef + X[:, 5], atol=1e-3)


COLUMN_TERMS = {"l1_weights": 0.3, "bounds": (-0.1, np.inf), "ridge": 0.05}


@pytest.mark.parametrize("terms", [{}, COLUMN_TERMS], ids=["plain", "column terms"])
@pytest.mark.parametrize("name", LOSSES)
def test_every_loss_has_the_proved_optimum_or_says_that_it_has_no_conic_form(name, terms):
    problem = problem_of(name, n=24, **terms)
    certified = sg.solve(problem, 0.3 * problem.lambda_max, method="literal")
    if problem.data.loss.conic_size is None:
        assert (certified.method, certified.status) == ("newton", None)
        with pytest.raises(sg.InputError, match="no conic form"):
            sg.latent_model(problem, certified.lam)
        return
    assert certified.method == "literal"
    model = sg.latent_model(problem, certified.lam)
    proved = sg.certify(model.problem)
    assert proved.lower <= certified.objective <= proved.upper
    assert_allclose(model.beta.value, certified.coef, atol=3e-3)
    assert_allclose(model.intercept.value, certified.intercept, atol=3e-3)
    assert_allclose(sum(part.value for part in model.W), model.beta.value, atol=1e-9)
    assert_allclose(model.eta.value, model.intercept.value + problem.X @ model.beta.value + problem.offset)
    start = solve_conic(problem.data, certified.lam, np.arange(len(problem.groups)), 1e-9)
    assert_allclose(problem.unflattened(start.intercept, start.coef)[1], certified.coef, atol=3e-3)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csc_array])
def test_column_terms_follow_the_change_of_units(kind):
    design, y = X * (np.abs(X) > 0.5) * np.r_[300, np.full(29, 40)], response("gaussian") * 7
    terms = {"l1_weights": np.r_[20, np.full(29, 0.5)], "bounds": (-0.05, 0.06), "unpenalized": [0]}
    problem = base_problem("gaussian", X=kind(design), y=y, **terms)
    certified = sg.solve(problem, 0.1 * problem.lambda_max, method="newton")
    assert certified.coef.min() == -0.05
    assert_allclose(
        solve_conic(problem.data, certified.lam, np.arange(30), 1e-10).coef, certified.coef, atol=1e-5
    )


def test_a_model_that_would_outgrow_memory_is_refused():
    times = np.column_stack([np.arange(1.0, 3001), np.ones(3000)])
    problem = sg.Problem(np.random.default_rng(0).standard_normal((3000, 5)), times, family="cox")
    with pytest.raises(sg.InputError, match="20,000,000 coefficients"):
        sg.latent_model(problem, 0.1)
