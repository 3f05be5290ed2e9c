"""The checks with every family and keyword, against a solver that shares no code with the package."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import ElasticNet, enet_path

import sglmg_cvx as sg
from sglmg_cvx.datasets import reference_problems
from sglmg_cvx.datasets.reference.recipe import FAMILIES
from tests.base_data import X, response
from validation.mutants.proximal_gradient import proximal_gradient

TOPICS = ("l1-weights", "lasso-bounds", "group-lasso-options")
NAMES = [f"{family}-{TOPICS[i % 3]}" for i, family in enumerate(FAMILIES)]
NAMES += ["cox-strata", "cox-start-times", "multinomial-unpenalized", "multinomial-lasso-bounds"]


@pytest.mark.parametrize("name", NAMES)
def test_another_solvers_optimum_passes_and_its_neighbour_fails(name):
    (case,) = reference_problems(name)
    coef, intercept = proximal_gradient(case.problem, case.lam)
    report = sg.audit(case.problem, case.lam, coef, intercept, tol=1e-12)
    assert report.passed
    assert max(report.coef_error, report.intercept_error, report.eta_error) < 1e-6
    assert sg.check_subgradient(case.problem, case.lam, coef, intercept)
    assert not sg.check_subgradient(case.problem, case.lam * 1.001, coef, intercept)
    assert sg.audit(case.problem, case.lam * 1.01, coef, intercept).verdict == "suboptimal"


@pytest.mark.parametrize("name", ["multinomial-lasso", "cox-group-lasso", "multi-gaussian-group-lasso"])
def test_proposition_2(name):
    (case,) = reference_problems(name)
    report = sg.check_equivalence(case.problem, case.lam)
    assert (report.holds, report.case, report.coef.shape) == (True, "group lasso", report.solution.coef.shape)
    with pytest.raises(sg.InputError, match="norm alone"):
        sg.check_equivalence(case.problem._changed(l1_weights=1), case.lam)


def test_a_loss_of_the_users_own():
    class LogCosh(sg.Family):
        def loss(self, eta, y):
            return sg.elementary.log(sg.elementary.exp(y - eta) + sg.elementary.exp(eta - y))

    problem = sg.Problem(X[:, :8], response("gaussian"), family=LogCosh())
    best = sg.solve(problem, 0.02)
    assert sg.audit(problem, 0.02, best.coef, best.intercept)
    assert sg.check_subgradient(problem, 0.02, best.coef, best.intercept)
    assert sg.audit(problem, 0.04, best.coef, best.intercept).diagnosis.factor == 0.5


def test_several_classes_by_name_with_parts_and_with_shifted_intercepts():
    (case,) = reference_problems("multinomial-path")
    frame, labels = pd.DataFrame(case.problem.X).add_prefix("x"), np.array(list("abc"))[case.problem.y]
    problem = sg.Problem(frame, labels, family="multinomial", groups=[["x0", "x1"], ["x1", "x2"]])
    best = sg.solve(problem, 0.05)
    table = pd.DataFrame(best.coef, frame.columns, list("abc")).iloc[::-1, ::-1]
    assert sg.audit(problem, 0.05, table, best.intercept + 7).intercept_error < 1e-12
    assert sg.audit(problem, 0.05, intercept=best.intercept, latent=best.latent)
    assert not sg.audit(problem, 0.05, latent=best.latent)
    with pytest.raises(sg.InputError, match="Transpose it"):
        sg.audit(problem, 0.05, best.coef.T, best.intercept)


def test_a_coefficient_beyond_its_bound_and_one_that_should_leave_it():
    problem = sg.Problem(np.eye(2), [4.0, 0], intercept=False, bounds=(-1, 3.5))
    for coef, verdict, words in [(3.6, "invalid", "outside its bounds"), (3.5, "suboptimal", "should leave")]:
        report = sg.audit(problem, 0.5, [coef, 0])
        assert report.verdict == verdict
        assert any(x.startswith("bound: column 0") and words in x for x in report.diagnosis.conditions)
        assert not sg.check_subgradient(problem, 0.5, [coef, 0])
    assert sg.check_subgradient(problem, 0.125, [3.5, 0])


def test_a_sparse_design_is_never_made_dense(monkeypatch):
    design = sparse.random_array((100, 400), density=0.05, rng=np.random.default_rng(0))
    problem = sg.Problem(design, response("gaussian"))
    theirs, to_array = sg.solve(problem, problem.lambda_max / 2), sparse.csc_array.toarray

    def narrow(matrix, *arguments, **options):
        assert matrix.shape[0] == 1 or matrix.shape[1] < 400
        return to_array(matrix, *arguments, **options)

    monkeypatch.setattr(sparse.csc_array, "toarray", narrow)
    assert sg.audit(problem, theirs.lam, theirs.coef, theirs.intercept)
    assert sg.check_subgradient(problem, theirs.lam, theirs.coef, theirs.intercept)
    assert sg.audit(problem, theirs.lam / 2, theirs.coef, theirs.intercept).diagnosis.factor == 2


def test_an_elastic_net_path_in_one_call():
    y, alphas = response("gaussian"), np.geomspace(1, 0.01, 6)
    coefs, problem = (
        enet_path(X, y, l1_ratio=0.3, alphas=alphas, tol=1e-14)[1].T,
        sg.Problem(X, y, intercept=False),
    )
    report = sg.audit(problem, alphas, coefs, l1_ratio=0.3, tol=1e-13)
    assert (report.passed, report.lams.tolist()) == (True, alphas.tolist())
    assert sg.audit(problem._changed(ridge=1), 0.3 * alphas, coefs, ridge_factors=0.7 * alphas)
    assert not any(sg.audit(problem, alphas, coefs, l1_ratio=0.31))
    with pytest.raises(sg.InputError, match="ridge=0"):
        sg.audit(problem._changed(ridge=1), alphas, coefs, l1_ratio=0.3)


@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
def test_a_standardised_fit(form):
    raw, y = X * np.geomspace(0.01, 100, 30) + 3, response("gaussian")
    fit = ElasticNet(0.05, tol=1e-14).fit((raw - raw.mean(axis=0)) / raw.std(axis=0), y)
    coef = fit.coef_ / raw.std(axis=0)
    answer = (sg.Problem(form(raw), y), 0.05, coef, fit.intercept_ - raw.mean(axis=0) @ coef)
    assert sg.audit(*answer, l1_ratio=0.5, standardize=True).coef_error < 1e-9
    assert sg.audit(*answer, l1_ratio=0.5).diagnosis.cause == "standardised columns"
