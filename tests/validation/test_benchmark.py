import json
import math

import numpy as np
import pytest

import sglmg_cvx as sg
from tests.base_data import base_problem
from validation.benchmark import page
from validation.benchmark.__main__ import RESULTS
from validation.benchmark.ladder import Peer, loosest_run, worst_gap
from validation.handwritten import handwritten_fit
from validation.peers.adapter import PeerFit

PROBLEM, LAMS = base_problem(), np.array([0.03])
BEST = sg.solve(PROBLEM, 0.03)
LATENT = BEST.latent.toarray()[PROBLEM.groups.owners, PROBLEM.groups.members]


def off_by(problem, lams, tol, patience=None):
    """A peer whose error is its tolerance, and whose time is its number of digits."""
    return PeerFit(LATENT[None] * (1 - tol), np.array([BEST.intercept]), -math.log10(tol), "")


@pytest.mark.parametrize(("first", "stride"), [(2, 1), (2, 3), (13, 1)])
def test_a_peer_gets_the_loosest_tolerance_that_reaches_the_gap(first, stride):
    found = loosest_run(Peer(off_by, first, 14, stride), PROBLEM, LAMS, patience=99)
    assert found.gap <= 1e-9 < worst_gap(PROBLEM, LAMS, off_by(PROBLEM, LAMS, 10 * found.tol))


def test_a_slow_peer_is_reported_as_short_of_the_gap():
    assert loosest_run(Peer(off_by, 2, 14, 1), PROBLEM, LAMS, patience=1).gap > 1e-9


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_the_handwritten_model_solves_our_problem(family):
    problem = base_problem(family)
    intercept, latent = handwritten_fit(problem, 0.03)
    assert sg.audit(problem, 0.03, intercept=intercept, latent=latent, tol=1e-5).passed


def test_the_speed_page_shows_the_stored_results():
    text = (page.DOCS / "speed.md").read_text()
    assert all(table in text for table in page.tables(json.loads(RESULTS.read_text())).values())
