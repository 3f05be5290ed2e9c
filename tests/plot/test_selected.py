import pickle
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import sglmg_cvx as sg
from sglmg_cvx import plot

RNG = np.random.default_rng(0)
GENES = [f"ENSG{k:011}" for k in range(2500)]
PATHWAYS = {
    f"REACTOME_${j}$_REGULATION_OF_GENE_EXPRESSION_IN_LATE_STAGE_BRANCHING_MORPHOGENESIS": [
        GENES[k % 2500] for k in range(25 * j, 25 * j + 40)
    ]
    for j in range(100)
}
# The columns' units differ, so the ranking in those units is not the report's.
STANDARD = RNG.standard_normal((80, 2500))
X = pd.DataFrame(STANDARD * 10.0 ** RNG.uniform(-2, 2, 2500), columns=GENES)
Y = STANDARD[:, :40] @ RNG.standard_normal(40) + RNG.standard_normal(80)


@pytest.fixture(scope="module")
def model():
    return sg.GraphRegressorCV(groups=PATHWAYS, standardize=True, alphas=[0.1], cv=2).fit(X, Y)


def texts(labels):
    return [label.get_text().replace("\n", "").replace(r"\$", "$") for label in labels]


def assert_legible(ax, labels):
    boxes = [label.get_window_extent() for label in labels]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(ax.figure.bbox.padded(1).contains(*corner) for box in boxes for corner in box.corners())


def test_every_figure_ranks_the_genes_as_the_report_does(model):
    report = model.summary().text(most=None).split("Nonzero coefficients")[1]
    ranked = [word for word in report.split() if word.startswith("ENSG")]
    assert ranked[0] != GENES[np.abs(model.coef_).argmax()]
    assert texts(plot.coefficients(model).get_yticklabels()) == ranked[:25]
    assert texts(plot.active_groups(model).get_xticklabels())[:30] == ranked[:30]
    assert texts(plot.coefficient_path(model).get_legend().get_texts())[:10] == ranked[:10]
    assert plot.coefficient_path(model.path_).lines[0].get_label() == GENES[np.abs(model.coef_).argmax()]


def test_a_hundred_pathways_are_legible_with_whole_names_signs_and_sizes(model):
    ax = plot.active_groups(model)
    ax.figure.canvas.draw()
    names = list(model.summary().active_groups.index[:20])
    assert len(names) > 10
    assert texts(ax.get_yticklabels()) == [f"{name} (40)" for name in names]
    assert_legible(
        ax, [*ax.get_xticklabels(), *ax.get_yticklabels(), ax.title, ax.get_legend(), *ax.child_axes]
    )
    genes, coef = texts(ax.get_xticklabels()), pd.Series(model.solution_.coef, GENES)
    marked = set()
    for sign, marks in zip((1, -1), ax.collections, strict=True):
        pairs = [(genes[int(x)], names[int(y)]) for x, y in marks.get_offsets()]
        values = coef[[gene for gene, _ in pairs]].to_numpy()
        assert marks.get_sizes() == pytest.approx(np.maximum(150 * sign * values / coef.abs().max(), 4))
        assert (sign * values > 0).all()
        marked |= set(pairs)
    assert {name for _, name in marked} == set(names)
    assert marked == {(gene, name) for gene in genes for name in names if gene in PATHWAYS[name]}


def test_the_subnetwork_has_the_graphs_edges_between_its_nodes():
    graph = nx.relabel_nodes(nx.barabasi_albert_graph(2500, 2, seed=0), dict(enumerate(GENES)))
    model = sg.GraphRegressor(graph, standardize=True, alpha=1.0).fit(X, Y)
    ax = plot.subnetwork(model)
    ax.figure.canvas.draw()
    for text in ax.texts:
        assert_legible(ax, [text, ax.title, ax.get_legend()])
    name_at = {tuple(text.xy): text.get_text() for text in ax.texts}
    drawn = {frozenset(name_at[tuple(end)] for end in edge.get_path().vertices[::2]) for edge in ax.patches}
    assert drawn == set(map(frozenset, graph.subgraph(name_at.values()).edges)) != set()
    bold = {text.get_text() for text in ax.texts if text.get_fontweight() == "bold"}
    assert bold == set(model.active_groups_) & set(name_at.values())


def test_the_dummies_of_a_category_have_its_edges():
    table = pd.DataFrame({"a": STANDARD[:, 0], "stage": np.where(STANDARD[:, 1] > 0, "I", "II"), "b": Y})
    model = sg.GraphRegressor(nx.Graph([("a", "stage")]), alpha=1e-3).fit(table, STANDARD[:, :2].sum(axis=1))
    ax = plot.subnetwork(model)
    assert {"a", "stage=I", "stage=II"} <= set(texts(ax.texts))
    assert len(ax.patches) == 3


@pytest.mark.parametrize(
    "figure", [plot.coefficients, plot.active_groups, plot.subnetwork, plot.active_graph, plot.decomposition]
)
@pytest.mark.parametrize("alpha", [0.1, 100])
def test_a_saved_model_and_an_empty_one_are_drawn(figure, alpha):
    model = sg.GraphRegressor(nx.path_graph(10), alpha=alpha)
    with pytest.raises(sg.InputError, match="fitted"):
        figure(model)
    figure(pickle.loads(pickle.dumps(model.fit(STANDARD[:, :10], Y)))).figure.canvas.draw()


def test_bad_arguments(model):
    with pytest.raises(sg.InputError, match="active_groups"):
        plot.subnetwork(model)
    with pytest.raises(sg.InputError, match="top must"):
        plot.coefficients(model, top=0)
    norm = sg.GraphNorm(nx.path_graph(3))
    with pytest.raises(sg.InputError, match="zero outside their groups"):
        plot.decomposition(norm, parts=np.ones((3, 3)))
