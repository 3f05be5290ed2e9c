"""A small run of the study of planted bugs."""

import pytest

import sglmg_cvx as sg
from sglmg_cvx.datasets import reference_problems
from validation.mutants.bugs import BUGS, DESCENT
from validation.mutants.study import NO_BLAME, early_stops, judged, score, try_bug

WHERE = {
    "offset only for Poisson": "huber-offset",
    "offset negated": "multinomial-offset",
    "Gaussian weights ignored": "gaussian-lasso-sample-weights",
    "sample weights over n": "tweedie-sample-weights",
    "binomial ridge missing": "binomial-lasso-ridge",
    "ridge doubled": "cox-ridge",
    "group weights squared": "gamma-log-adaptive-weights",
    "group weights shifted by one": "poisson-adaptive-weights",
    "l1 prox for the group's": "gaussian-path",
    "copies averaged": "gaussian-path",
    "copies overwritten": "multi-gaussian-path",
    "centring not undone": "poisson-path",
    "l1 weights ignored": "probit-l1-weights",
    "bounds ignored": "gaussian-lasso-bounds",
    "unpenalized ignored": "weibull-unpenalized",
    "strata ignored": "cox-strata",
    "Breslow for Efron": "cox-path",
    "strong rule unchecked": "gaussian-lasso-strong-rule",
    "first group skipped": "gaussian-offset",
}


@pytest.mark.parametrize(("bug", "name"), WHERE.items())
def test_a_bug_is_caught_and_named(bug, name):
    assert score(BUGS[bug][0], name)
    assert try_bug(bug, reference_problems(name), 1) == ({"cause": 1}, [])


def test_wrong_screening_is_told_by_its_group():
    (failure,) = score(DESCENT, "gaussian-lasso-strong-rule", bug="strong rule unchecked").failures
    (condition,) = failure.audit.diagnosis.conditions
    assert condition.startswith("inactive group: group 2 should have entered")


def test_early_stops_are_blamed_on_nothing():
    found = [diagnosis for _, diagnosis in early_stops(reference_problems(level="easy"), 12)]
    for sweeps in (1, 3, 10, 30, 100):
        (failure,) = score(DESCENT, "gaussian-shifted-columns", bug="no centring", iterations=sweeps).failures
        found.append(failure.audit.diagnosis)
    assert all(diagnosis.cause in NO_BLAME and diagnosis.conditions for diagnosis in found)


def test_the_study_counts_a_wrong_cause_as_false():
    assert judged(sg.Diagnosis(("unit weights", "lambda factor"), ""), ["lambda factor"]) == "false"
    assert judged(sg.Diagnosis(("unconverged",), ""), ["lambda factor"]) == "nothing"
