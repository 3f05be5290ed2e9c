"""Both kinds of balls against exact rational arithmetic."""

import ctypes.util
import math
import operator
import platform
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from sglmg_cvx import CertificationError
from sglmg_cvx.proof.balls.arb_balls import ArbBalls
from sglmg_cvx.proof.balls.float_balls import FloatBalls
from sglmg_cvx.proof.balls.scalars import float_above, float_below, precision, to_arb

exact = np.frompyfunc(Fraction, 1, 1)
seeds = st.integers(0, 2**32)
# Ordinary sizes, a wide range, products that underflow, and subnormal numbers.
exponents = st.sampled_from([(0, 1), (-60, 60), (-560, -500), (-1074, -1000), (-1074, 400)])


def drawn(rng, shape, span):
    """Balls, and a corner of each."""
    mid = np.ldexp(rng.uniform(-1, 1, shape), rng.integers(*span, shape)) * (rng.random(shape) < 0.9)
    if rng.random() < 0.5:
        return FloatBalls(mid), exact(mid)
    rad = np.abs(mid) * rng.choice([0, 1e-16, 1e-3, 2], shape)
    return FloatBalls(mid, rad), exact(mid) + exact(rad) * rng.choice([-1, 1], shape)


def holds(balls, values):
    return (abs(exact(balls.mid) - values) <= exact(balls.rad)).all()


@given(seeds, exponents, st.sampled_from([operator.add, operator.sub, operator.mul, operator.matmul]))
def test_float_balls_hold_the_exact_result(seed, span, operation):
    rng = np.random.default_rng(seed)
    (a, exact_a), (b, exact_b) = drawn(rng, (7, 7), span), drawn(rng, (7, 7), span)
    assert holds(operation(a, b), operation(exact_a, exact_b))


@given(seeds, exponents)
def test_sparse_products_totals_ranges_and_maxima_hold(seed, span):
    rng = np.random.default_rng(seed)
    (a, corner), (b, other) = drawn(rng, (2, 40), span), drawn(rng, (2, 40), span)
    matrix = drawn(rng, (40, 5), span)[0].mid * (rng.random((40, 5)) < rng.random(5))
    assert holds(a @ sparse.csr_array(matrix), corner @ exact(matrix))
    assert holds(a.total(), corner.sum(axis=1))
    assert holds(a.maximum(b), np.maximum(corner, other))
    assert holds(abs(a * 1), abs(corner))
    assert holds(a.widened(b), corner + other)
    starts, ends = np.sort(rng.integers(0, 41, (2, 9)), axis=0)
    wanted = np.array([[sum(row[i:j]) for i, j in zip(starts, ends, strict=True)] for row in corner])
    assert holds(a.range_sums(starts, ends), wanted)
    with precision(4000):
        balls = ArbBalls(a.to_arb()).range_sums(starts, ends).to_arb()
        assert all(ball.contains(x) for ball, x in zip(balls.flat, to_arb(wanted).flat, strict=True))
        assert (ArbBalls(corner).range_sums(starts, ends).to_arb() == to_arb(wanted)).all()
        assert (
            (ArbBalls(corner) @ sparse.csr_array(matrix)).to_arb() == to_arb(corner @ exact(matrix))
        ).all()


def encloses(function, mid, share):
    """Where the result is decided, and whether there it holds `arb`'s values at both ends of the balls."""
    with precision(200), np.errstate(all="ignore"):
        rad = np.abs(mid) * share
        balls = getattr(FloatBalls(mid, rad if share else None), function)()
        decided = np.isfinite(balls.mid + balls.rad)
        for side in (-1, 1):
            values = getattr(ArbBalls(mid) + ArbBalls(rad) * side, function)().to_arb()
            assert (abs(values - balls.mid)[decided] <= balls.rad[decided]).all()
    return balls, decided


EDGES = np.array([0, 5e-324, 1e-300, 2.0**-11, 3 * 2.0**-11, 1, 599.9995, 600, 700, 709, 746, 1e4])
EDGES = np.concatenate([EDGES, np.nextafter(EDGES, 0), np.nextafter(EDGES, np.inf)])


@pytest.mark.parametrize("share", [0, 1e-15, 1e-3, 0.4, 0.9, 3])
def test_exp_log_and_reciprocal_hold_over_the_whole_range(share):
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.uniform(-750, 750, 3000), rng.standard_normal(3000), EDGES, -EDGES])
    balls, decided = encloses("exp", x, share)
    assert (decided == ((x <= 700) & (abs(x) * share <= 1))).all()
    if not share:
        assert (balls.rad < 5e-16 * balls.mid)[abs(x) < 500].all()
    x = np.concatenate([np.exp(rng.uniform(-744, 709, 3000)), 1 + x / 1e3, EDGES, -EDGES])
    for function in ("log", "reciprocal", "sqrt"):
        _, decided = encloses(function, x, share)
        assert share > 0.4 or decided[(x > 1e-250) & (x < 1e250)].all()


def test_every_table_entry_of_exp_is_within_its_bound():
    encloses("exp", np.concatenate([np.arange(-600.0, 701), np.arange(1024) / 1024 + 2.0**-11]), 0)


@pytest.mark.parametrize("kind", [FloatBalls, ArbBalls])
def test_balls_refuse_what_would_lose_their_bounds(kind):
    x = kind(np.ones(3))
    for misuse in (lambda: x > 0, lambda: x == 1, lambda: np.where(True, x, 0), lambda: np.tanh(x)):
        with pytest.raises(TypeError):
            misuse()


@given(seeds, exponents)
def test_sums_and_magnitudes_hold(seed, span):
    rng = np.random.default_rng(seed)
    (a, corner), marks = drawn(rng, (2, 40), span), (rng.random((5, 40)) < 0.7).astype(int)
    assert holds(a.sums(sparse.csr_array(marks * 1.0)), corner @ marks.T)
    assert (exact(a.magnitude().mid) >= abs(corner)).all()


@pytest.mark.parametrize("terms", [1, 2, 3, 62, 63, 64, 4094, 4095])
def test_a_long_product_with_full_mantissas_holds_and_is_tight(terms):
    rng = np.random.default_rng(terms)
    a, b = 1 - rng.random((1, terms)) * 1e-3, 1 - rng.random((terms, 2)) * 1e-3
    product = FloatBalls(a) @ FloatBalls(b)
    assert holds(product, exact(a) @ exact(b))
    assert (product.rad < 2e-16 * product.mid).all()


def test_cancellation_that_plain_floats_get_wrong_agrees_with_arb():
    a, b = np.array([[1e16, 1.0, -1e16, 2.0**-30]]), np.ones((4, 1))
    with precision(200):
        (reference,) = (ArbBalls(a) @ ArbBalls(b)).to_arb().ravel()
        assert reference == 1 + 2.0**-30
        assert (FloatBalls(a) @ FloatBalls(b)).to_arb()[0, 0].contains(reference)
        assert not FloatBalls(a @ b).to_arb()[0, 0].contains(reference)


@pytest.mark.parametrize("rows", [[2, 0, 1], [0, 0, 1]], ids=["unsorted", "repeated"])
def test_a_sparse_product_holds_in_any_order_of_storage(rows):
    matrix = sparse.csc_array(([1.0, 1e8, 3.0], rows, [0, 3]), shape=(3, 1))
    dense = matrix.toarray()
    product = FloatBalls(np.ones((1, 3)), np.array([[1.0, 0.0, 0.0]])) @ matrix
    assert holds(product, exact(np.array([[2.0, 1.0, 1.0]])) @ exact(dense))
    assert (matrix.toarray() == dense).all()


@pytest.mark.parametrize("lost", [np.nan, np.inf])
def test_an_undecided_entry_leaves_no_false_sum_of_the_others(lost):
    balls = FloatBalls([[1e17, 1.0, -1e17, lost]])
    with np.errstate(all="ignore"):
        sums = (
            balls.range_sums(np.array([0]), np.array([3])),
            balls @ sparse.csc_array([[1.0], [1.0], [1.0], [0.0]]),
        )
    assert all(np.isnan(ball.mid).all() or holds(ball, 1) for ball in sums)


def test_overflow_proves_nothing():
    with np.errstate(all="ignore"):
        huge = FloatBalls([[1e200]])
        for result in (huge * huge, huge @ huge, huge * huge - huge * huge):
            assert not result.is_nonnegative().any()
            assert not result.to_arb()[0, 0].is_finite()


@given(st.fractions(), st.integers(-1200, 1200))
def test_rounding_to_float_goes_outward(value, power):
    value *= Fraction(2) ** power
    with precision(300):
        (ball,) = to_arb(np.array([value], dtype=object))
        assert float_below(ball) <= value <= float_above(ball)
    assert (float_below(arb("nan")), float_above(arb("nan"))) == (-math.inf, math.inf)


def test_the_callers_precision_is_left_as_found():
    before = ctx.prec
    with pytest.raises(ZeroDivisionError), precision(999):
        _ = 1 / 0
    assert ctx.prec == before


@pytest.mark.skipif((platform.system(), platform.machine()) != ("Linux", "x86_64"), reason="its constants")
@pytest.mark.parametrize("mode", [0x400, 0x800, 0xC00], ids=["down", "up", "toward zero"])
def test_another_rounding_mode_is_refused(mode):
    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    libm.fesetround(mode)
    try:
        with pytest.raises(CertificationError, match="round to nearest"), precision(64):
            pass
    finally:
        libm.fesetround(0)
