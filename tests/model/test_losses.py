"""One contract, run over every family."""

import numpy as np
import pytest
from mpmath import diff, mp, mpf

import sglmg_cvx as sg
from sglmg_cvx.model.losses import family_from, named_families
from sglmg_cvx.proof.balls.scalars import precision, to_arb
from tests.base_data import FAMILIES, response
from validation.stress.exact import FORMULAS

ETA = np.linspace(-3, -0.2, 8)


@pytest.fixture(params=FAMILIES, ids=str)
def case(request):
    family = family_from(request.param)
    return family, family.statistic(family.encode(response(request.param)[:8].astype(float)))


def test_the_contract_covers_every_family():
    assert set(named_families()) >= {name for name in FAMILIES if isinstance(name, str)}


def test_the_loss_and_its_derivatives_match_mpmath(case):
    family, y = case
    r, loss = family.residual(ETA, y), FORMULAS[family.name][0]
    for order, ours in enumerate([family.loss(ETA, y), -r, family.curvature(r, y)]):
        with mp.workdps(40):
            exact = [diff(lambda e, y=y_i: loss(e, mpf(y)), e, order) for e, y_i in zip(ETA, y, strict=True)]
        np.testing.assert_allclose(ours, np.array(exact, dtype=float), rtol=1e-12)


def test_fenchel_young_is_an_equality_at_the_residual_in_balls(case):
    family, y = case
    with precision(200):
        eta, y = to_arb(ETA), to_arb(y)
        r = family.residual(eta, y)
        slack = family.loss(eta, y) + family.conjugate(r, y) + r * eta
    assert all(value.contains(0) and value.rad() < 1e-50 for value in slack)


def test_the_saturated_loss_is_the_infimum(case):
    family, y = case
    grid = -np.geomspace(1e-3, 40, 20_000)
    grid = grid if family.needs_negative_eta else np.append(grid, -grid)
    least = family.loss(grid[:, None], y).min(axis=0)
    np.testing.assert_allclose(least, family.saturated(y), atol=1e-5)


@pytest.mark.parametrize(
    ("family", "y", "edge"),
    [("binomial", 1, 0), ("binomial", 1, 1), ("poisson", 2, 2), ("gamma", 2, 2), ("gamma-log", 2, -1)],
)
def test_the_conjugate_is_not_finite_on_the_edge_of_its_domain(family, y, edge):
    (value,) = family_from(family).conjugate(to_arb([float(edge)]), to_arb([float(y)]))
    assert not value.is_finite()


def test_the_weibull_mean_matches_scipy():
    from scipy.stats import weibull_min

    assert sg.Weibull(1.5).mean(np.array([-(2.0**-1.5)])) == pytest.approx(weibull_min(1.5, scale=2).mean())
