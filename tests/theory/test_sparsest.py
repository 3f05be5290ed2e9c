from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sglmg_cvx as sg
from sglmg_cvx.datasets import paper_example

CYCLE = nx.cycle_graph(6)


@pytest.mark.parametrize("scale", [1e-90, 1, 1e90])
def test_ones_on_the_six_cycle_need_two_opposite_groups(scale):
    found = sg.sparsest_decomposition(sg.GraphNorm(CYCLE), np.full(6, scale))
    assert found.count == 2
    assert found.groups[1] - found.groups[0] == 3


def test_a_third_part_below_the_tolerance_of_the_search_is_counted():
    norm = sg.GraphNorm(CYCLE)
    # With equal u the norm's witness is optimal for any beta = E't; this t needs three groups.
    beta = norm.groups.spread(np.array([1, 1e-7, 0, 2, 0, 0]))
    assert sg.sparsest_decomposition(norm, beta).count == 3


@given(st.integers(0, 10**6), st.sampled_from(["paper", "unit"]))
def test_it_is_optimal_and_no_fewer_groups_reach_the_norm(seed, weights):
    norm = sg.GraphNorm(nx.gnp_random_graph(5, 0.45, seed), group_weights=weights)
    beta = np.random.default_rng(seed).integers(-1, 3, 5).astype(float)
    found, value = sg.sparsest_decomposition(norm, beta), norm(beta)
    parts = found.latent.toarray()
    assert parts.sum(axis=0) == pytest.approx(beta, abs=1e-9)
    assert norm.group_weights @ np.linalg.norm(parts, axis=1) == pytest.approx(value, rel=1e-9)
    bounds = sg.k_g_bounds(norm, beta != 0)
    assert bounds.lower <= found.count <= bounds.upper
    for fewer in combinations(range(5), found.count - 1) if found.count else ():
        dear = np.where(np.isin(np.arange(5), fewer), norm.group_weights, 100)
        assert sg.GraphNorm(groups=list(norm.groups), group_weights=dear)(beta) > value * (1 + 1e-9)


def test_bounds_meet_in_the_two_cases_that_the_paper_states():
    assert repr(sg.k_g_bounds(sg.GraphNorm(nx.empty_graph(9)), range(4))) == "K_G = 4"
    cliques = paper_example(1)
    assert repr(sg.k_g_bounds(sg.GraphNorm(cliques.graph), cliques.coef != 0)) == "K_G = 3"


def test_bounds_are_the_domination_number_and_the_rank():
    assert repr(sg.k_g_bounds(sg.GraphNorm(CYCLE), range(6))) == "2 <= K_G <= 4"
    grid = sg.GraphNorm(nx.convert_node_labels_to_integers(nx.grid_2d_graph(6, 6)))
    assert sg.k_g_bounds(grid, range(36), max_seconds=60).lower == 10
    assert 8 <= sg.k_g_bounds(grid, range(36), max_seconds=1e-9).lower <= 10
    assert repr(sg.k_g_bounds(grid, [])) == "K_G = 0"


def test_refusals():
    with pytest.raises(sg.InputError, match="finite weight"):
        sg.k_g_bounds(sg.GraphNorm(nx.empty_graph(2), group_weights=[1, np.inf]), [1])
    with pytest.raises(sg.InputError, match="size limit"):
        sg.k_g_bounds(sg.GraphNorm(nx.path_graph(2001)), range(2001))
    with pytest.raises(sg.InputError, match="one vector"):
        sg.sparsest_decomposition(sg.GraphNorm(CYCLE), np.ones((2, 6)))


@pytest.mark.parametrize("seed", range(8))
def test_entries_and_weights_over_many_scales(seed):
    rng = np.random.default_rng(seed)
    norm = sg.GraphNorm(nx.cycle_graph(9), group_weights=10 ** rng.uniform(-3, 3, 9) if seed % 2 else "paper")
    beta = 10 ** rng.uniform(-12, 0, 9)
    found = sg.sparsest_decomposition(norm, beta)
    assert found.latent.sum(axis=0) == pytest.approx(beta, rel=2e-9, abs=0)
    assert found.count <= len(norm.decompose(beta).active_groups)
