"""The norm against formulas, one vector at a time and many at once."""

import networkx as nx
import numpy as np
import pytest
from numpy.linalg import norm as length

import sglmg_cvx as sg

END, MIDDLE = sg.GraphNorm(nx.path_graph(3)).group_weights[:2]  # the default weights of 2 and 3 columns


def agrees(norm, formula):
    rng = np.random.default_rng(0)
    shape = (200, norm.n_features)
    vectors = rng.standard_normal(shape) * rng.choice([0, 1e-7, 0.1, 1, 1, 1, 1], shape)
    expected = np.array([formula(np.abs(beta)) for beta in vectors])
    np.testing.assert_allclose(norm(vectors), expected, rtol=1e-12)
    np.testing.assert_allclose([norm(beta) for beta in vectors[:40]], expected[:40], rtol=1e-12)
    lower, upper = norm.bounds(vectors)
    assert (lower <= expected * (1 + 1e-15)).all()  # the formula is rounded too
    assert (upper >= expected * (1 - 1e-15)).all()
    np.testing.assert_allclose(lower, upper, rtol=1e-12)


def test_two_overlapping_pairs():
    norm = sg.GraphNorm(groups=[[0, 1], [1, 2]], group_weights="unit")
    agrees(norm, lambda b: np.hypot(b[1], b[0] + b[2]))
    lower, upper = norm.bounds([1, 4, 2])
    assert lower <= 5 <= upper


def test_disjoint_cliques():
    graph = nx.disjoint_union_all(map(nx.complete_graph, [3, 1, 2]))
    norm = sg.GraphNorm(graph, group_weights=[3, 2, 4, 0.5, 1, 7])
    agrees(norm, lambda b: 2 * length(b[:3]) + 0.5 * b[3] + length(b[4:]))


@pytest.mark.parametrize("hub", [0.7, 1.5])
def test_a_star_with_a_cheap_hub(hub):
    agrees(sg.GraphNorm(nx.star_graph(4), group_weights=[hub] + [1.5] * 4), lambda b: hub * length(b))


@pytest.mark.parametrize("hub", [3.0, 10.0])
def test_a_star_with_a_dear_hub(hub):
    norm = sg.GraphNorm(nx.star_graph(4), group_weights=[hub] + [1.5] * 4)
    agrees(norm, lambda b: 1.5 * np.hypot(b[0], b[1:].sum()))


@pytest.mark.parametrize(("a", "D"), [(END, MIDDLE), (1.0, 1.05), (1.0, 1.4)])
def test_the_path_on_three_nodes(a, D):
    s, t, cases = np.sqrt(D**2 - a**2), np.sqrt(2 * a**2 - D**2), set()

    def formula(b):
        h, (v, u) = b[1], sorted(b[::2])
        case = [s * h >= t * (u + v), a * v >= s * np.hypot(u, h), s * h <= t * u, True].index(True)
        cases.add(case)
        return [a * np.hypot(h, u + v), D * length(b), a * np.hypot(u, h) + s * v, t * h + s * (u + v)][case]

    agrees(sg.GraphNorm(nx.path_graph(3), group_weights=[a, D, a]), formula)
    assert len(cases) == 4


def test_the_papers_example_with_four_columns():
    norm = sg.GraphNorm(nx.Graph([(2, 1), (1, 3), (3, 4)]))
    assert norm([1, 1, 0, 0]) == pytest.approx(END * np.sqrt(2), rel=1e-12)
    # By symmetry u_1 = u_3 and u_2 = u_4, and all four groups are tight.
    inner = np.sqrt(MIDDLE**2 - END**2)
    assert norm([1, 1, 1, 1]) == pytest.approx(2 * inner + 2 * np.sqrt(END**2 - inner**2), rel=1e-12)
    np.testing.assert_allclose(norm([[1, 1, 0, 0], [1, 1, 1, 1]]), [1.7598651, 3.4386567], atol=5e-8)


def test_prox_with_no_edge_is_soft_thresholding():
    v, weights = np.array([3.0, -0.5, -2, 1, 0]), np.array([1, 1, 0.5, 2, 1])
    found = sg.GraphNorm(features=5, group_weights=weights).prox(v, 0.5)
    np.testing.assert_allclose(found, [2.5, 0, -1.75, 0, 0], rtol=1e-14)
