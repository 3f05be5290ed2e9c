import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sglmg_cvx as sg
from sglmg_cvx.datasets import paper_example

FOUR = nx.Graph([(1, 0), (0, 2), (2, 3)])
SINGLES_AND_ALL = [[0], [1], [2], [0, 1, 2]]
seeds = st.integers(0, 10**6)


def random_norm(seed, p=5):
    rng = np.random.default_rng(seed)
    return sg.GraphNorm(nx.gnp_random_graph(p, 0.4, seed), group_weights=rng.uniform(1, 2, p))


@pytest.mark.parametrize(("weights", "redundant"), [("paper", ()), ("sqrt", ()), ("unit", (1, 3))])
def test_nested_neighbourhoods_are_redundant_only_at_equal_weights(weights, redundant):
    found = sg.group_structure(sg.GraphNorm(FOUR, group_weights=weights))
    assert (found.redundant, found.n_max, found.duplicates) == (redundant, 3, ())


def test_identical_groups_keep_the_cheapest():
    graph = nx.Graph([("a", "b"), ("b", "c"), ("a", "c")])
    found = sg.group_structure(sg.GraphNorm(graph, group_weights=[3, 2, np.inf]))
    assert (found.duplicates, found.needed, found.d_min) == ((("b", "a", "c"),), ("b",), 2)
    assert pickle.loads(pickle.dumps(found)) == found
    assert "redundant: 'a', 'c'" in repr(found)


@pytest.mark.parametrize(("excess", "redundant"), [(1e-7, (3,)), (0, (3,)), (-1e-7, ())])
@pytest.mark.parametrize("scale", [1e-60, 1, 1e60])
def test_a_large_group_is_redundant_when_cheaper_ones_cover_it(excess, redundant, scale):
    # The three pairs allow sum(s) = 3/2 at most.
    weights = scale * np.array([1, 1, 1, np.sqrt(1.5) + excess])
    norm = sg.GraphNorm(groups=[[0, 1], [1, 2], [0, 2], [0, 1, 2]], group_weights=weights)
    assert sg.group_structure(norm).redundant == redundant


@given(seeds)
def test_redundant_groups_leave_the_norm_and_needed_ones_do_not(seed):
    norm = random_norm(seed)
    needed = sg.group_structure(norm).needed

    def only(kept):
        weights = np.where(np.isin(np.arange(5), kept), norm.group_weights, 1e3)
        return sg.GraphNorm(groups=list(norm.groups), group_weights=weights)

    points = np.random.default_rng(seed).standard_normal((5, 5))
    assert only(needed)(points) == pytest.approx(norm(points), rel=1e-10)
    directions = np.random.default_rng(seed).random((20_000, 5)) ** 4
    for j in needed:
        on_group = directions * norm.groups.incidence.toarray()[j]
        assert (only([i for i in needed if i != j]).dual(on_group) < norm.dual(on_group)).any()


def test_a4_in_the_papers_examples():
    first, second = paper_example(1), paper_example(2)
    assert sg.check_a4(sg.Problem(first.X, first.y, first.graph), first.coef != 0).holds
    broken = sg.check_a4(sg.GraphNorm(second.graph), second.coef != 0)
    assert (bool(broken), broken.edges, broken.groups) == (False, ((14, 15),), (14, 15))
    assert "(14, 15)" in repr(broken)


def test_a4_for_listed_groups_names_them():
    norm = sg.GraphNorm(groups={"x": ["a", "b"], "y": ["b", "c"]})
    assert (sg.check_a4(norm, ["a", "b"]).groups, sg.check_a4(norm, ["a", "b"]).edges) == (("y",), ())


@pytest.mark.parametrize("support", [[1, 1, 0, 0], np.array([0.5, 0.2, 0, 1]), [[0, 1]]])
def test_coefficients_are_not_taken_for_columns(support):
    with pytest.raises(sg.InputError, match="beta != 0"):
        sg.check_a4(sg.GraphNorm(FOUR), support)


def test_a_graph_is_not_taken_for_a_norm():
    with pytest.raises(sg.InputError, match="GraphNorm"):
        sg.group_structure(FOUR)


def test_supports_of_the_four_node_example():
    both = [(0, 1, 2), (0, 2, 3), (0, 1, 2, 3)]
    assert sg.selectable_supports(sg.GraphNorm(FOUR)) == [(), (0, 1), (2, 3), *both]
    assert sg.selectable_supports(sg.GraphNorm(FOUR, group_weights="unit")) == [(), *both]
    assert sg.check_support(sg.GraphNorm(FOUR), [0, 1, 3]).uncovered == (3,)


@pytest.mark.parametrize(("shift", "holds"), [(1e-3, True), (0, False), (-1e-3, False)])
def test_two_singletons_need_more_than_the_critical_exponent(shift, holds):
    gamma = np.log(2) / (2 * np.log(3)) + shift
    check = sg.check_support(sg.GraphNorm(groups=SINGLES_AND_ALL, group_weights=[1, 1, 1, 3**gamma]), [0, 1])
    assert (check.holds, check.groups) == (holds, (0, 1) * holds)


@pytest.mark.parametrize("seed", range(6))
def test_the_listed_supports_are_those_that_the_prox_returns(seed):
    norm, rng = random_norm(seed), np.random.default_rng(seed)
    points = rng.standard_normal((4000, 5)) * 10 ** rng.uniform(-1, 0.7, (4000, 5))
    seen = {tuple(np.flatnonzero(row).tolist()) for row in norm.prox(points)}
    assert seen == set(sg.selectable_supports(norm))


def test_support_limits():
    with pytest.raises(sg.InputError, match="too many to list"):
        sg.selectable_supports(sg.GraphNorm(nx.path_graph(100)))
    with pytest.raises(sg.InputError, match="must be positive"):
        sg.check_support(sg.GraphNorm(FOUR, group_weights=[1, 0, 1, 1]), [0, 1])
    grid = sg.GraphNorm(nx.convert_node_labels_to_integers(nx.grid_2d_graph(20, 20)))
    with pytest.raises(sg.InputError, match="max_seconds"):
        sg.check_support(grid, range(400), max_seconds=1e-9)
