"""Each radius is at least what docs/proof.md derives, evaluated in exact fractions.

tests/proof/test_balls.py checks that the balls hold the exact results. These tests also see a margin that is
missing but that random numbers would seldom expose.
"""

from fractions import Fraction

import numpy as np
import pytest
from flint import arb
from scipy import sparse

from sglmg_cvx.proof.balls.arb_balls import ArbBalls
from sglmg_cvx.proof.balls.float_balls import FloatBalls
from sglmg_cvx.proof.balls.float_exp import RELATIVE_ERROR
from sglmg_cvx.proof.balls.scalars import float_above, float_below, precision

exact = np.frompyfunc(Fraction, 1, 1)
U = Fraction(1, 2**53)
rng = np.random.default_rng(0)
SIZE = (30, 30)


def balls(share):
    mid = rng.uniform(0.5, 2, SIZE)
    return FloatBalls(mid, mid * share * rng.random(SIZE))


def at_least(result, *terms):
    return (exact(result.rad) >= sum(terms)).all()


@pytest.fixture(params=[0, 1e-16, 0.3])
def share(request):
    return request.param


def test_sums_and_products(share):
    a, b = balls(share), balls(share)
    ra, rb = exact(a.rad), exact(b.rad)
    for result in (a + b, a - b):
        assert at_least(result, U * abs(exact(result.mid)), ra, rb)
    product = a * b
    assert at_least(product, U * exact(product.mid), ra * exact(b.mid), rb * exact(a.mid), ra * rb)
    assert at_least(a.widened(b), ra, exact(b.mid), rb)


def test_long_sums(share):
    a, b = balls(share)[:3], balls(share)[:, :3]
    ra, rb, everything = exact(a.rad), exact(b.rad), sparse.csr_array(np.ones((1, 30)))
    product, total = a @ b, a.total()
    assert at_least(product, U * exact(product.mid), ra @ exact(b.mid), (exact(a.mid) + ra) @ rb)
    assert at_least(total, U * exact(total.mid), ra.sum(axis=1))
    assert at_least(
        a.sums(everything)[:, 0], 30 * U / (1 - 30 * U) * exact(a.mid).sum(axis=1), ra.sum(axis=1)
    )


def test_whole_numbers_have_no_tails_and_still_get_their_radii_rounded_outward():
    a = FloatBalls(np.ones((200, 30)), rng.random((200, 30)))
    spread = exact(a.rad).sum(axis=1)
    assert at_least(a.total(), spread, 30 * U)
    assert at_least((a @ np.ones((30, 1)))[:, 0], spread, 30 * U)


def test_running_sums_of_tails_carry_their_own_rounding():
    tails = np.append(rng.uniform(0.5, 1, 3999), 0.0)
    values = np.append(2.0**80, tails)  # every other entry is then all tail
    result = FloatBalls(values).range_sums(np.array([4000]), np.array([4001]))
    assert at_least(result, *(k * U / (1 - k * U) * exact(tails[: k - 1]).sum() for k in (4000, 4001)))


def test_exp_log_and_reciprocal(share):
    x = balls(share / 3)
    r, power = exact(x.rad), x.exp()
    assert at_least(power, exact(power.mid) * (r * (1 + r) + Fraction(RELATIVE_ERROR)))

    logarithm, q = x.log(), x * FloatBalls(-np.log(x.mid)).exp() - 1.0
    assert at_least(
        logarithm, U * abs(exact(logarithm.mid)), exact(q.rad), (abs(exact(q.mid)) + exact(q.rad)) ** 2
    )

    inverse = x.reciprocal()
    q = x * inverse.mid - 1.0
    size = exact(q.magnitude().mid)
    assert at_least(inverse, exact(inverse.mid) * (size + 2 * size**2))


def test_an_infinite_radius_is_no_ball():
    assert not FloatBalls([1.0], np.array([np.inf])).to_arb()[0].is_finite()
    assert not FloatBalls([1.0], np.array([np.nan])).to_arb()[0].is_finite()
    assert not (FloatBalls([np.inf], np.array([0.0])).to_arb()[0] > 0)


def test_arb_balls_round_outward_into_floats():
    with precision(200):
        third = ArbBalls(np.array([arb(k) / 3 + arb(0, arb(k) / 7) for k in range(1, 40)]))
        mid, rad = third.in_floats()
        assert all(
            abs(ball - centre) <= reach for ball, centre, reach in zip(third.to_arb(), mid, rad, strict=True)
        )
        assert float_below(arb(1, 0.5)) <= 0.5 < 1.5 <= float_above(arb(1, 0.5))
