from fractions import Fraction

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sglmg_cvx.model.arithmetic import range_sums
from sglmg_cvx.model.losses.risk_sets import RiskSets
from sglmg_cvx.proof.balls.float_balls import FloatBalls


@given(st.integers(0, 10**6), st.integers(1, 20))
def test_a_range_of_tiny_entries_keeps_its_digits_after_huge_ones(seed, count):
    rng = np.random.default_rng(seed)
    values = np.exp(rng.uniform(-200, 200, count))
    starts, ends = np.sort(rng.integers(count + 1, size=(2, 10)), axis=0)
    exact = [sum(map(Fraction, values[start:end])) for start, end in zip(starts, ends, strict=True)]
    np.testing.assert_allclose(range_sums(values, starts, ends), np.array(exact, dtype=float), rtol=1e-14)
    balls = range_sums(FloatBalls(values[None]), starts, ends)
    mid, rad = balls.mid[0], np.zeros(10) if balls.rad is None else balls.rad[0]
    assert all(abs(Fraction(m) - x) <= Fraction(r) for m, r, x in zip(mid, rad, exact, strict=True))
    assert (rad <= 1e-13 * mid)[starts < ends].all()


@given(st.integers(0, 10**6), st.integers(2, 20))
def test_a_huge_row_that_enters_late_does_not_swamp_the_earlier_risk_sets(seed, count):
    rng = np.random.default_rng(seed)
    start, values = rng.integers(10, size=count), np.exp(rng.uniform(-200, 200, count))
    stop = start + rng.integers(1, 8, count)
    sets = RiskSets(start, stop, np.ones(count, dtype=bool), np.zeros(count))
    expected = [values[(start < time) & (time <= stop)].sum() for time in np.unique(stop)]
    np.testing.assert_allclose(sets.over_risk_sets(values), expected, rtol=1e-13)
    np.testing.assert_allclose(
        sets.over_risk_sets(FloatBalls(values[None, None])).mid[0, 0], expected, rtol=1e-13
    )
