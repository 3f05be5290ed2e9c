"""What every G,d-norm obeys."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sglmg_cvx as sg

ENTRIES = st.integers(-2, 2).map(float) | st.floats(-10, 10).filter(lambda x: x == 0 or abs(x) > 1e-100)


@st.composite
def cases(draw):
    """A norm and two vectors."""
    p = draw(st.integers(1, 8))
    graph = nx.gnp_random_graph(p, draw(st.sampled_from([0.2, 0.4, 0.7])), seed=draw(st.integers(0, 999)))
    weights = st.sampled_from(["paper", "sqrt", "unit"]) | st.lists(
        st.floats(0.1, 10), min_size=p, max_size=p
    )
    vectors = st.lists(ENTRIES, min_size=p, max_size=p).map(np.array)
    return sg.GraphNorm(graph, group_weights=draw(weights)), draw(vectors), draw(vectors)


def close(value):
    return pytest.approx(value, rel=2e-12, abs=0)


@given(cases(), st.floats(-1e6, 1e6).filter(lambda x: abs(x) > 1e-6))
def test_the_axioms_of_a_norm(case, factor):
    norm, a, b = case
    for size in (norm, norm.dual):
        assert (size(a) > 0) == a.any()
        assert size(factor * a) == close(abs(factor) * size(a))
        assert size(a + b) <= (size(a) + size(b)) * (1 + 2e-12)


@given(cases())
def test_hoelder_with_equality_at_the_witness(case):
    norm, beta, u = case
    assert u @ beta <= norm(beta) * norm.dual(u) * (1 + 2e-12)
    found = norm.decompose(beta)
    assert found.witness @ beta == close(found.value)
    assert norm.dual(found.witness) == close(float(beta.any()))


@given(cases())
def test_the_parts_add_up_stay_in_their_groups_and_cost_the_norm(case):
    norm, beta, _ = case
    found = norm.decompose(beta)
    parts = found.latent.toarray()
    np.testing.assert_allclose(parts.sum(axis=0), beta, rtol=1e-14)
    assert not parts[norm.groups.incidence.toarray() == 0].any()
    assert norm.group_weights @ np.linalg.norm(parts, axis=1) == close(found.value)
    assert [found.lower, found.upper, *norm([beta] * 4)] == close([found.value] * 6)


@given(cases(), st.floats(0.01, 10))
def test_moreau(case, step):
    """v less its prox is the projection on the dual ball: feasible, and normal to the ball there."""
    norm, v, other = case
    x = norm.prox(v, step)
    projection = v - x
    assert norm.dual(projection) <= step * (1 + 1e-11)
    assert projection @ x == pytest.approx(step * norm(x), rel=1e-11, abs=1e-13)
    rival = other * (step / max(norm.dual(other), step))
    assert np.linalg.norm(x) <= np.linalg.norm(v - rival) + 1e-12


@given(cases(), st.lists(st.booleans(), min_size=8, max_size=8))
def test_lemma_s3_any_subset_of_optimal_parts_is_optimal(case, chosen):
    norm, beta, _ = case
    found, subset = norm.decompose(beta), np.array(chosen[: len(beta)])
    cost = (norm.group_weights * found.lengths)[subset].sum()
    assert norm(found.latent.toarray()[subset].sum(axis=0)) == pytest.approx(cost, rel=2e-12, abs=1e-50)
