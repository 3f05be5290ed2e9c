"""The checker on its own. Each check gets a guess that only it can reject."""

from dataclasses import replace
from fractions import Fraction

import cvxpy as cp
import mpmath as mp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from sglmg_cvx.proof.balls.float_balls import FloatBalls
from sglmg_cvx.proof.cones import (
    BASE,
    EXPONENTIAL,
    NONNEGATIVE,
    TAIL,
    ZERO,
    ConeProgram,
    Cones,
    Guess,
    dual_equations,
    lower_bound,
    upper_bound,
)
from sglmg_cvx.proof.sparse_equations import (
    Block,
    RowBasis,
    least_eigenvalue_below,
    residual,
    step_to_solution,
)
from sglmg_cvx.solver.conic.central_path import CentralPath
from sglmg_cvx.solver.conic.compiled import compile_problem
from sglmg_cvx.solver.conic.interior_start import clarabel_on
from sglmg_cvx.solver.conic.row_basis import guess_row_basis

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
exact = np.vectorize(Fraction, otypes=[object])


def matrix(rows):
    return sparse.csr_array(np.array(rows, dtype=float))


def basis_of(M):
    return guess_row_basis(M, np.zeros(M.shape[1], dtype=int))


def primal(program, x, zeros=False):
    x, zeros = np.array(x, dtype=float), np.broadcast_to(np.array(zeros, dtype=bool), program.b.shape)
    return upper_bound(
        program, Guess(x, 0 * x, zeros, basis_of(program.A[zeros | (program.cones.kind == ZERO)]))
    )


def dual(program, z, zeros=False):
    z, zeros = np.array(z, dtype=float), np.broadcast_to(np.array(zeros, dtype=bool), program.b.shape)
    return lower_bound(program, Guess(z, 0 * z, zeros, basis_of(dual_equations(program, zeros))))


def accepts(cone, point, is_dual):
    """With A = -I and b = 0, s is x and z is c."""
    kinds, powers = cone
    point, n = np.array(point, dtype=float), len(kinds)
    cones = Cones(np.array(kinds), np.zeros(n, dtype=int), np.array(powers + [0.0] * (n - len(powers))))
    program = ConeProgram(matrix(-np.eye(n)), np.zeros(n), point, cones)
    return (dual if is_dual else primal)(program, point, point == 0) is not None


LINEAR, SECOND_ORDER, EXP = ([NONNEGATIVE], []), ([BASE, TAIL, TAIL], [1.0]), ([EXPONENTIAL] * 3, [])
POWER = ([BASE, BASE, TAIL], [0.25, 0.75])
DUAL_POWER_EDGE = 64**0.25 * (4 / 3) ** 0.75


@pytest.mark.parametrize(
    ("cone", "is_dual", "inside", "outside"),
    [
        (LINEAR, False, [1e-30], [-1e-30]),
        (LINEAR, True, [0], [-1e-30]),
        (SECOND_ORDER, False, [5 + 1e-13, 3, -4], [5 - 1e-15, 3, -4]),
        (SECOND_ORDER, True, [5 + 1e-13, 3, 4], [-6, 3, 4]),
        (SECOND_ORDER, False, [0, 0, 0], [-1, 0, 0]),
        (SECOND_ORDER, False, [1, 0, 0], [0, 0, 1e-200]),
        (POWER, False, [16, 1, 2 - 1e-13], [16, 1, 2 + 1e-15]),
        (POWER, False, [0, 1, 0], [-1, 1, 0]),
        (POWER, True, [16, 1, DUAL_POWER_EDGE - 1e-13], [16, 1, DUAL_POWER_EDGE + 1e-14]),
        (EXP, False, [2, 2, 2 * np.e + 1e-13], [2, 2, 2 * np.e]),  # the float is below e
        (EXP, False, [-1, 1, 1], [-1, -1, -1]),
        (EXP, False, [-1, 0, 0], [1e-30, 0, 1]),
        (EXP, False, [0, 0, 1], [-1, 0, -1e-30]),
        (EXP, False, [-50, 1, 1e-20], [-50, 1, 0]),
        (EXP, True, [-2, -4, 2 * np.e + 1e-13], [-2, -4, 2 * np.e]),
        (EXP, True, [0, 0, 1], [0, -1e-30, 1]),
        (EXP, True, [-1, 0, 1], [-1, 0, 0.3]),
        (EXP, True, [0, 1, 0], [1, 5, -1]),
    ],
)
def test_each_cone_ends_where_it_should(cone, is_dual, inside, outside):
    assert accepts(cone, inside, is_dual)
    assert not accepts(cone, outside, is_dual)


def test_a_power_that_rounds_to_one_is_not_taken_for_a_second_order_cone():
    """x^a t^(1 - a) >= t needs x >= t, however small a is."""
    x, t = cp.Variable(), cp.Variable()
    problem = cp.Problem(cp.Minimize(x), [cp.PowCone3D(x, t, t, 1e-17), t >= 1])
    program = compile_problem(problem).program
    empty = abs(program.A).sum(axis=1) == 0
    assert primal(program, np.where(program.c == 1, 0.5, 2.0), empty) is None


def test_powers_that_miss_one_are_not_taken_at_their_word():
    assert not accepts(([BASE, BASE, TAIL], [0.5, 0.5001]), [100, 100, 100.01], False)


def linear_program(A, b, c, kinds):
    cones = Cones(np.array(kinds, dtype=int), np.arange(len(kinds)), np.zeros(len(kinds)))
    return ConeProgram(matrix(np.reshape(A, (len(b), len(c)))), np.array(b, float), np.array(c, float), cones)


# Minimise x + 2 y subject to x + y = 1, x >= 0, y >= 0. The optimum is 1, with z = (-1, 0, 1).
SIMPLEX = linear_program([[1, 1], [-1, 0], [0, -1]], [1, 0, 0], [1, 2], [ZERO, NONNEGATIVE, NONNEGATIVE])


def test_a_point_that_misses_its_equations_pays_for_it():
    cost, reach = primal(SIMPLEX, [0.5, 0.49])
    assert cost.contains(1.495)
    assert (reach >= 0.005).all()
    assert primal(SIMPLEX, [0.1, 0.1]) is None
    assert dual(SIMPLEX, [-1.5, 1e-3, 0.5]) is None
    assert dual(SIMPLEX, [-0.9, 0.1, 1.11]).contains(0.9 - 0.01 / 3)


def test_rows_held_at_zero_become_equations():
    assert primal(SIMPLEX, [1, 0], [0, 0, 1])[0].contains(1)
    assert primal(SIMPLEX, [0.5, 0.5], [0, 1, 1]) is None
    assert dual(SIMPLEX, [-1, 0, 1], [0, 1, 0]).contains(1)
    assert dual(SIMPLEX, [-2, -1, 0], [0, 1, 0]) is None
    assert dual(SIMPLEX, [0, 0, 0], True) is None
    assert dual(linear_program([], [], [1], []), []) is None
    shifted = linear_program([[-1], [-1]], [0, -5], [1], [NONNEGATIVE] * 2)
    assert dual(shifted, [1, 7], [0, 1]).contains(0)
    assert primal(linear_program([[1, 0]], [1], [0, 0], [ZERO]), [1, np.inf]) is None


def block(rows, columns, factor=None, row_exponent=0, column_exponent=0):
    rows, columns = np.array(rows, dtype=bool), np.array(columns, dtype=bool)
    factor = sparse.csr_array((rows.sum(), 1)) if factor is None else matrix(factor)
    return Block(
        rows, columns, np.full(rows.sum(), row_exponent), np.full(len(columns), column_exponent), factor
    )


def step(M, r, *blocks, spanning=True):
    zeros = np.zeros(len(M[0]))
    return step_to_solution(
        matrix(M), np.array(r, float), zeros, zeros, RowBasis(blocks, np.full(len(r), spanning))
    )


@pytest.mark.parametrize(("row", "column"), [(0, 0), (7, -3), (-9, 20), (-1100, 1000)])
def test_the_enclosure_reaches_the_solution_in_any_scaling(row, column):
    found = step([[0.25]], [1e90], block([1], [1], None, row, column))
    assert found.rad[0] >= 4e90
    assert row < -500 or found.rad[0] < 4.001e90


def test_false_claims_about_the_rows_are_caught():
    twice, first = [[1, 1], [2, 2]], block([1, 0], [1, 1])
    assert step(twice, [1, 2], first) is not None
    assert step(twice, [1, 2 + 4e-16], first) is None
    assert step(twice, [1, 3], block([1, 1], [1, 1])) is None
    assert step(twice, [1, 3], block([1, 1], [1, 1], [[1, 0], [2, 0]])) is None
    assert step([[1, 1], [2, 2 + 4e-16]], [1, 2], first) is None
    assert step([[1, 0], [0, 1]], [1, 1], first, spanning=False) is None
    # The second block would undo the first.
    assert step(twice, [1, 3], block([1, 0], [1, 0]), block([0, 1], [0, 1])) is None
    # The second block must allow for the first one's move.
    assert step([[1, 0], [100, 1]], [1, 0], block([1, 0], [1, 0]), block([0, 1], [0, 1])).rad[1] >= 100
    assert step([[1, 0]], [1], block([1], [0, 1])) is None


def test_an_entry_that_underflows_or_overflows_in_the_scaling_is_allowed_for():
    assert step([[1, 3e-200]], [1], block([1], [1, 1], None, -400, 0)).rad[0] >= 1
    assert step([[1e-155]], [1], block([1], [1], None, -500, -60)) is None
    assert step([[1e100]], [1], block([1], [1], None, 500, 500)) is None


def test_rounding_cannot_make_a_singular_matrix_look_regular():
    """The computed S S' - L L' is diagonally dominant for some of these, by rounding alone."""
    rng = np.random.default_rng(0)
    for _ in range(60):
        row = rng.standard_normal(40)
        length = np.linalg.norm(row)
        assert least_eigenvalue_below(matrix([row, 2 * row]), matrix([[length], [2 * length]])) <= 0
    assert least_eigenvalue_below(matrix([[1]]), matrix([[0]])) < 1 - 2.0**-21
    # The two squares cancel exactly, but the sum of all three loses the 1 or the 3.
    assert least_eigenvalue_below(matrix([[3**0.5, 2.0**27]]), matrix([[2.0**27]])) <= 3


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_the_eigenvalue_bound_is_below_mpmaths_and_near_it(seed):
    rng = np.random.default_rng(seed)
    S = rng.standard_normal((4, 6)) * 10 ** rng.uniform(-2, 0, 6)
    with mp.workdps(50):
        least = min(mp.eigsy(mp.matrix(S.tolist()) * mp.matrix(S.tolist()).T, eigvals_only=True))
    L = np.linalg.cholesky(S @ S.T - 0.9 * float(least) * np.eye(4))
    assert 0.89 * least <= least_eigenvalue_below(matrix(S), matrix(L)) <= least
    assert least_eigenvalue_below(matrix(S), matrix(L * rng.uniform(0.5, 1.1, L.shape))) <= least


@pytest.mark.parametrize("size", [8, 600])
@settings(max_examples=10, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6))
def test_the_residual_holds_the_exact_one_tightly(size, seed):
    rng = np.random.default_rng(seed)
    units = 10 ** rng.uniform(-30, 30, size)
    M, value = rng.standard_normal((3, size)) / units, rng.standard_normal(size) * units
    r, small = M @ value, value * 1e-17
    found = residual(matrix(M), r, value, FloatBalls(small))
    truth = exact(M) @ (exact(value) + exact(small)) - exact(r)
    assert (abs(truth - exact(found.mid)) <= exact(found.rad)).all()
    assert (found.rad < 1e-3 * 2.0**-53 * (np.abs(M) @ np.abs(value))).all()


@pytest.fixture(scope="module")
def every_cone():
    """The optimum is 1 - log 3 - 2 + 5: each term has its own variables."""
    t, p, u, w = cp.Variable(), cp.Variable(3), cp.Variable(), cp.Variable(2)
    objective = t - cp.sum(cp.entr(p)) - cp.power(u, 0.25, approx=False) + cp.norm(w - np.array([3, 4]))
    constraints = [t >= 1, cp.sum(p) == 1, u <= 16, w <= 0]
    program = compile_problem(cp.Problem(cp.Minimize(objective), constraints)).program
    with np.errstate(all="ignore"):
        path = CentralPath(program, clarabel_on(program, 1e-6)[1:])
        while not (path.feasible and path.gap < 2e-8):
            assert path.advance(1e-8)
    return program, path.x, path.z, 4 - np.log(3)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([0, 1e-12, 1e-10, 1e-9, 1e-8, 1e-6, 1e-2]))
def test_perturbed_points_give_true_bounds_or_none(every_cone, seed, size):
    (program, x, z, optimum), rng = every_cone, np.random.default_rng(seed)
    above, below = (
        primal(program, x + rng.normal(0, size, len(x))),
        dual(program, z + rng.normal(0, size, len(z))),
    )
    assert above is None or above[0].upper() > optimum
    assert below is None or below.lower() < optimum
    assert size > 0 or above[0] - below < 1e-7


def test_points_better_than_the_optimum_are_rejected(every_cone):
    program, x, z, _ = every_cone
    assert primal(program, x - 1e-7 * program.c) is None
    assert dual(program, z - 1e-7 * program.b) is None
    assert dual(replace(program, c=program.c * 0.999), z) is None


def test_the_whole_enclosure_must_be_in_the_cone():
    """t >= |w| and w = 6. The guess is inside the cone, and the point that it stands for is not."""
    cones = Cones(np.array([ZERO, BASE, TAIL]), np.array([0, 1, 1]), np.array([0, 1.0, 0]))
    program = ConeProgram(
        matrix([[0, 1], [-1, 0], [0, -1]]), np.array([6.0, 0, 0]), np.array([1.0, 0]), cones
    )
    assert primal(program, [5, 4]) is None
    assert primal(program, [7, 5.9]) is not None


def test_a_residual_whose_square_is_out_of_range_still_counts():
    assert step([[0.25]], [1e200], block([1], [1])) is None
    assert step([[0.25]], [1e-200], block([1], [1])).rad[0] >= 4e-200
