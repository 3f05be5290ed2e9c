"""At lam = 0 each loss is a classical fit, which statsmodels finds by other means."""

import numpy as np
import pytest
import statsmodels.api as sm

import sglmg_cvx as sg
from validation.peers.cases import arguments

TIGHT = {"tol": 1e-13, "maxiter": 500}


def given(case):
    found = arguments(case)
    return found | {"X": found["X"][:, :6]}


def ours(found):
    solution = sg.solve(sg.Problem(**found), 0)
    assert solution.certificate.relative_gap <= 1e-12
    return np.insert(solution.coef, 0, solution.intercept, axis=0)


@pytest.mark.parametrize(
    ("case", "family"),
    [
        ("probit", sm.families.Binomial(sm.families.links.Probit())),
        ("proportions", sm.families.Binomial()),
        ("tweedie", sm.families.Tweedie(var_power=1.5)),
        ("negative binomial", sm.families.NegativeBinomial(alpha=1 / 2)),
        ("gamma-log", sm.families.Gamma(sm.families.links.Log())),
    ],
)
def test_a_generalized_linear_model(case, family):
    found = given(case)
    model = sm.GLM(
        1.0 * found["y"], sm.add_constant(found["X"]), family, var_weights=found.get("sample_weight")
    )
    np.testing.assert_allclose(ours(found), model.fit(tol_criterion="params", **TIGHT).params, atol=1e-9)


def test_huber():
    found = given("huber")
    theirs = sm.RLM(found["y"], sm.add_constant(found["X"]), sm.robust.norms.HuberT(1.345)).fit(
        conv="coefs", **TIGHT
    )
    np.testing.assert_allclose(
        ours(found | {"family": sg.Huber(1.345 * theirs.scale)}), theirs.params, atol=1e-9
    )


def test_multinomial():
    found = given("multinomial")
    fitted, theirs = ours(found), sm.MNLogit(found["y"], sm.add_constant(found["X"])).fit(disp=False, **TIGHT)
    np.testing.assert_allclose(fitted[:, 1:] - fitted[:, :1], theirs.params, atol=1e-9)


def test_several_responses():
    found = given("three responses")
    np.testing.assert_allclose(
        ours(found), sm.OLS(found["y"], sm.add_constant(found["X"])).fit().params, atol=1e-9
    )


@pytest.mark.parametrize("case", ["cox", "cox, breslow", "cox, strata, start times"])
def test_cox(case):
    found = given(case)
    y = found["y"]
    entry = y[:, 0] if y.shape[1] == 3 else None
    model = sm.PHReg(y[:, -2], found["X"], y[:, -1], entry, found.get("strata"), ties=found["family"].ties)
    np.testing.assert_allclose(ours(found)[1:], model.fit(**TIGHT).params, atol=1e-9)
