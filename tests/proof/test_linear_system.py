import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sglmg_cvx.proof.balls.float_balls import FloatBalls
from sglmg_cvx.proof.balls.scalars import precision, to_arb
from sglmg_cvx.proof.linear_system import guess_whitening, solution_bounds


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(0, 4))
def test_solution_bounds_hold_every_solution(seed, width, extra):
    rng = np.random.default_rng(seed)
    A = rng.standard_normal((width + extra, width)) * 10.0 ** rng.integers(-20, 20, width)
    e = rng.standard_normal(width) / np.abs(A).max(axis=0)
    with precision(200):
        limits = to_arb(A) @ to_arb(e) * 10.0 ** rng.integers(0, 3, len(A))
        bounds = solution_bounds(FloatBalls(A * (1 + 1e-13), np.abs(A) * 1e-12), limits)
        assert all(ball.is_finite() and ball.contains(x) for ball, x in zip(bounds, e.tolist(), strict=True))


def test_a_matrix_that_may_be_singular_gives_no_bounds():
    ones = to_arb(np.ones(3))
    assert solution_bounds(FloatBalls(np.array([[1.0, 2], [2, 4], [3, 6]])), ones) is None
    assert solution_bounds(FloatBalls(np.eye(3), np.eye(3)), ones) is None
    assert solution_bounds(FloatBalls(np.eye(3)), to_arb([1, 1, np.nan])) is None
    assert solution_bounds(FloatBalls(np.zeros((3, 1))), ones) is None
    assert guess_whitening(np.zeros((3, 1))) is None
    assert guess_whitening(np.ones((1, 3))) is None
