"""Each proof is given a true certificate, and then ones that break one of its conditions."""

from fractions import Fraction

import numpy as np
import pytest

import sglmg_cvx as sg
from sglmg_cvx.proof.nonexistence import domain_is_empty, strict_comparisons

X = np.array([[-2.0, 1], [-1, -3], [1, -3], [2, 1]])
ALONG, TILTED = [Fraction(1), Fraction(0)], [Fraction(1), Fraction(1, 2)]
SEPARATED = {
    "binomial": ([0, 0, 1, 1], 4),
    "probit": ([0, 0, 1, 1], 4),
    "cox": (np.c_[[4, 3, 2, 1], [1, 1, 1, 1]], 3),
}


def escapes(family, y, direction, lam=0.0, **options):
    data = sg.Problem(X, y, family=family, intercept=False, **options).data
    return len(strict_comparisons(data, lam, np.arange(2), direction))


@pytest.mark.parametrize("family", SEPARATED)
def test_only_a_true_direction_of_recession_is_accepted(family):
    y, count = SEPARATED[family]
    assert escapes(family, y, ALONG) == escapes(family, y, ALONG, bounds=(0, np.inf)) == count
    assert not escapes(family, y, TILTED)
    assert not escapes(family, y, [Fraction(0)] * 2)
    for costly in ({"lam": 0.1}, {"ridge": 1e-9}, {"bounds": (-np.inf, 1e9)}):
        assert not escapes(family, y, ALONG, **costly)
    assert not escapes(family, y, ALONG, lam=0.1, group_weights=[0, 0], l1_weights=1.0)


def test_a_lower_bound_and_a_row_that_must_stay_level_block_a_direction():
    back = [Fraction(-1), Fraction(0)]
    assert escapes("binomial", [1, 1, 0, 0], back)
    assert not escapes("binomial", [1, 1, 0, 0], back, bounds=(-1e9, np.inf))
    assert not escapes("binomial", [0, 0, 0.999, 1], ALONG)


def is_empty(column, multipliers=(2, 1), offset=0.0, family="gamma", **options):
    options = {"intercept": False, "offset": [offset] * 2} | options
    data = sg.Problem(np.c_[column], [1, 2], family=family, **options).data
    return domain_is_empty(data, np.arange(2), [Fraction(u) for u in multipliers])


def test_only_a_truly_empty_domain_is_accepted():
    assert is_empty([1.0, -2])
    assert is_empty([1.0, 2], bounds=(0, np.inf))
    assert is_empty([1.0, 1], offset=1.0, bounds=(-1, 0))
    assert not is_empty([1.0, 1], offset=1.0, bounds=(-1.001, 0))
    assert not is_empty([1.0, 2])
    assert not is_empty([1.0, -2], offset=-1)
    assert not is_empty([1.0, 2], (2, -1))
    assert not is_empty([1.0, 2], (0, 0))
    assert not is_empty([1.0, -2], intercept=True)
    assert not is_empty([1.0, -2], family="gamma-log")
