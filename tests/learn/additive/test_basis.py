from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import BSpline, CubicSpline, PPoly

from sglmg_cvx.learn.additive.basis import AdditiveBasis
from sglmg_cvx.learn.additive.splines import roughness_root

RNG = np.random.default_rng(0)
COLUMNS = {
    "uniform": RNG.uniform(-2.5, 2.5, 80),
    "skewed": np.exp(3 * RNG.standard_normal(80)),
    "outlier": np.append(RNG.standard_normal(79), 1e6),
    "five levels": RNG.integers(5, size=80) * 1.0,
    "mostly zero": RNG.exponential(size=80) * (RNG.random(80) < 0.15),
    "tied up to rounding": RNG.choice([0.0, 0.3, 0.1 + 0.2, 1.0], 80),
    "far from zero": 1.7e9 + RNG.random(80),
    "three rows": np.array([0.0, 1.0, 3.0]),
}


def basis_of(x, **options):
    return AdditiveBasis.of(x[:, None], **options).columns[0]


def integral_of_squared_curvature(knots, coef):
    curvature = PPoly.from_spline(BSpline(knots, coef, 3)).derivative(2)
    pieces = zip(curvature.c.T, pairwise(curvature.x), strict=True)
    return sum(np.polyval(np.polyint(np.convolve(c, c)), b - a) for c, (a, b) in pieces if b > a)


def test_roughness_of_a_cubic_is_its_closed_form():
    knots = np.array([0, 0, 0, 0, 0.1, 0.55, 0.6, 1, 1, 1, 1])
    cube = knots[1:-3] * knots[2:-2] * knots[3:-1]  # Marsden's coefficients of x^3
    assert np.sum((roughness_root(knots) @ cube) ** 2) == pytest.approx(12, rel=1e-13)
    assert np.linalg.matrix_rank(roughness_root(knots)) == len(cube) - 2


@pytest.mark.parametrize("name", COLUMNS)
def test_both_norms_are_diagonal(name):
    x = COLUMNS[name]
    basis = basis_of(x)
    values = basis(x)
    np.testing.assert_allclose(values.mean(axis=0), 0, atol=1e-9)
    np.testing.assert_allclose(values.T @ values / len(x), np.eye(values.shape[1]), atol=1e-9)
    coef = np.random.default_rng(1).standard_normal(values.shape[1]) / np.sqrt(1 + basis.roughness)
    integral = integral_of_squared_curvature(basis.unit_knots, basis.spline_coef @ coef)
    assert basis.roughness @ coef**2 == pytest.approx(integral, rel=1e-6)


def test_there_are_about_root_n_knots_at_quantiles():
    basis = basis_of(np.arange(1.0, 100.0))
    np.testing.assert_allclose(basis.knots, np.arange(10, 100, 10))
    assert len(basis.roughness) == 9 + 3


def test_constant_and_binary_columns_get_zero_and_a_line():
    basis = AdditiveBasis.of(np.array([[7.0, 0], [7, 1], [7, 1], [7, 0]]))
    assert [block.tolist() for block in basis.blocks] == [[0], [1]]
    np.testing.assert_allclose(basis(np.array([[9.0, 0.25], [7, 2]])), [[0, -0.5], [0, 3]])


def test_between_tied_values_the_functions_are_natural_splines():
    levels, between = np.arange(5.0), np.linspace(0, 4, 33)
    basis = basis_of(levels.repeat(10), n_knots=9)
    natural = CubicSpline(levels, basis(levels), bc_type="natural")
    np.testing.assert_allclose(basis(between), natural(between), atol=1e-11)


def test_beyond_the_range_the_functions_follow_their_tangents():
    basis = basis_of(COLUMNS["uniform"])
    for end, outward in [(basis.low, -1), (basis.high, 1)]:
        inner, at, far = basis(end + outward * np.array([-1e-7, 0, 10]))
        np.testing.assert_allclose((far - at) / 10, (at - inner) / 1e-7, rtol=1e-4)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(-20, 20), st.integers(1, 3)), min_size=1, max_size=30))
def test_weights_act_as_repeats_and_units_do_not_matter(rows):
    x, counts = np.array(rows).T
    weighted = basis_of(x * 1.0, sample_weight=counts / 7)
    repeated = basis_of(3.0 * x.repeat(counts) + 5)
    np.testing.assert_allclose(weighted.roughness, repeated.roughness, rtol=1e-7)
