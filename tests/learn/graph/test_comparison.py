import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import parallel_config
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict

import sglmg_cvx as sg
from sglmg_cvx.inputs.grouping import make_grouping
from sglmg_cvx.learn.graph.rewiring import rewired

pytestmark = pytest.mark.filterwarnings("ignore::sglmg_cvx.GridEndWarning")

RNG = np.random.default_rng(0)
X = RNG.standard_normal((60, 48))
Y = X[:, :8].sum(axis=1) + RNG.standard_normal(60)
CLIQUES = nx.disjoint_union_all([nx.complete_graph(8)] * 6)


def test_the_true_graph_wins_and_every_figure_is_out_of_fold():
    settings = {"alphas": 6, "min_ratio": 0.02, "cv": 2}
    found = sg.compare_graph(sg.GraphRegressorCV(CLIQUES, **settings), X, Y, cv=3, n_rewired=2)
    for name, graph in {"graph": CLIQUES, "no graph": None}.items():
        expected = cross_val_predict(sg.GraphRegressorCV(graph, **settings), X, Y, cv=KFold(3))
        np.testing.assert_allclose(found.predictions[name], expected)
        np.testing.assert_allclose(found.losses[name], ((expected - Y) ** 2).reshape(3, -1).mean(axis=1))
    table = pickle.loads(pickle.dumps(found)).table()
    differences = found.losses["no graph"] - found.losses["graph"]
    assert table.loc["no graph", "difference_error"] == pytest.approx(differences.sem())
    assert (table["difference"].iloc[1:] > 0).all()
    assert "better than 2 of 2 rewired" in repr(found)


@pytest.mark.parametrize(
    ("model", "y", "shape"),
    [
        (sg.GraphClassifier("estimate", alpha=0.1), np.digitize(Y, [-1, 1]), (60, 3)),
        (
            sg.GraphSurvivalCV(groups={"g": ["x0", "kind", "gone"]}, alphas=[0.1], cv=2),
            np.c_[-Y, Y > -2],
            (60,),
        ),
        (sg.GraphRegressor(groups=[["x0", "x1"], ["x1", "x2"]], group_weights=[1, 2]), X[:, 6:8], (60, 2)),
    ],
)
def test_any_estimator_with_categories_weights_and_groups_of_rows(model, y, shape, recwarn):
    frame = pd.DataFrame(X[:, :5]).add_prefix("x").assign(kind=["rare", *"ab" * 29, "a"])
    rows = {"sample_weight": 1 + np.arange(60) % 2, "groups": np.arange(60) // 3}
    found = sg.compare_graph(model, frame, y, cv=GroupKFold(2), n_rewired=1, **rows)
    assert found.predictions["rewired 1"].shape == shape
    assert np.isfinite(found.table()).all(axis=None)
    assert sum("left out" in str(warning.message) for warning in recwarn) == isinstance(
        model, sg.GraphSurvivalCV
    )


def test_there_must_be_a_graph_to_compare():
    with pytest.raises(sg.InputError, match="graph or groups"):
        sg.compare_graph(sg.GraphRegressor(), X, Y)


@given(st.integers(0, 1000), st.floats(0, 1))
def test_rewiring_keeps_every_degree(seed, density):
    rng = np.random.default_rng(seed)
    groups = {j: rng.choice(12, rng.integers(1, 9), replace=False) for j in range(4)}
    for graph, lists in [(nx.gnp_random_graph(12, density, seed), None), (None, groups)]:
        grouping = make_grouping(graph, lists, "unit", 12)
        before, after = grouping.groups.incidence, rewired(grouping, rng).groups.incidence
        for axis in (0, 1):
            np.testing.assert_array_equal(after.sum(axis), before.sum(axis))
        assert graph is None or ((after != after.T).nnz == 0 and after.diagonal().all())


def test_rewiring_leaves_few_edges_in_place():
    grouping = make_grouping(nx.cycle_graph(200), None, "unit", 200)
    shared = grouping.groups.incidence * rewired(grouping, np.random.default_rng(0)).groups.incidence
    assert (shared.sum() - 200) / 2 < 10


def test_a_dask_cluster_gives_the_same_numbers():
    distributed = pytest.importorskip("distributed")
    model = sg.GraphRegressorCV(groups={"set": list(range(8))}, alphas=4, cv=2, n_jobs=2)
    stretched = X[:, :10] * np.r_[np.ones(9), 1e3]  # so that the grid grows

    def everything():
        resampled = sg.selection_frequencies(model, stretched, Y, n_resamples=2, random_state=0, n_jobs=2)
        compared = sg.compare_graph(model, stretched, Y, cv=2, n_rewired=1, n_jobs=2)
        return model.fit(stretched, Y).cv_losses_, resampled.selected, compared.losses

    with parallel_config(backend="sequential"):
        expected = everything()
    local = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**local) as cluster, distributed.Client(cluster) as client:
        with parallel_config(backend="dask"):
            found = everything()
        assert client.run(lambda dask_worker: dask_worker.state.executed_count).popitem()[1] >= 3
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs)
