"""A candidate's objective from both sides, against closed forms."""

import numpy as np
import pytest
from flint import arb

import sglmg_cvx as sg
from sglmg_cvx.proof.certificate import arithmetic
from sglmg_cvx.proof.excess import latent_objective, summed_objective

ONE, ZERO = np.ones(1), np.zeros(1)


def chain(y=(1.0, 1.0, 1.0), **options):
    options = {"group_weights": [1, 2], "intercept": False} | options
    return sg.Problem(np.eye(3), y, groups=[[0, 1], [1, 2]], **options).data


def of_parts(data, parts, intercept=0.0):
    with arithmetic(None) as kind:
        ends = latent_objective(data, kind, ONE, ZERO + intercept, np.zeros((1, 3)), np.array([parts]), None)
    return [end[0] for end in ends]


def of_sum(data, coef, parts, witness):
    split = (np.array([0]), np.array([parts]), np.array([witness]))
    with arithmetic(None) as kind:
        return [end[0] for end in summed_objective(data, kind, ONE, ZERO, np.array([coef]), split, None)]


def test_parts_cost_their_weighted_lengths():
    for end in of_parts(chain((3, 7, 4), l1_weights=1, ridge=2), [3.0, 4, 3, 4]):
        assert end.contains(arb(5 + 2 * 5 + 14 + 74))
        assert end.rad() < 1e-12


def test_poor_guesses_give_loose_bounds_and_not_wrong_ones():
    lower, upper = of_sum(chain((3, 4, 0)), [3.0, 4, 0], [0.0, 0], [1.0, 0, 0])
    assert (float(lower), float(upper)) == pytest.approx((3, 7))


@pytest.mark.parametrize(
    "ends",
    [
        lambda: of_parts(chain(), [1.0, 0, 0, 0], intercept=1),
        lambda: of_parts(chain(group_weights=[1, np.inf]), [0, 0, 1.0, 0]),
        lambda: of_sum(chain(group_weights=[1, np.inf]), [0, 0, 1.0], [0.0, 0], [0.0, 0, 0]),
        lambda: of_parts(chain(bounds=(-1, 1)), [0, 0.75, 0.75, 0]),
        lambda: of_parts(chain(family="gamma"), [-1, -1, 0, 1.0]),
    ],
)
def test_the_objective_is_infinite_at_what_the_model_forbids(ends):
    assert ends() == [arb("inf")] * 2


def test_a_sum_that_may_be_beyond_a_bound_gets_no_finite_upper_bound():
    lower, upper = of_parts(chain(bounds=(-1, 1)), [0, 1.0, 2.0**-60, 0])
    assert (lower.is_finite(), upper.is_finite()) == (True, False)


def test_inside_the_domain_the_objective_is_finite():
    for end in of_parts(chain(family="gamma"), [-1.0, 0, -1, -1]):
        assert float(end) == pytest.approx(1 + 1 + 2 * 2**0.5)
