import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy.spatial.distance import pdist

import sglmg_cvx as sg
from sglmg_cvx import plot
from sglmg_cvx.datasets import paper_example
from sglmg_cvx.plot.layout import arrange

NAMES = [f"_g${k}^$" for k in range(40)]  # as mathematics they would not parse, and a legend would hide them


@pytest.fixture(scope="module")
def path():
    example = paper_example(2, 80, 40)
    graph = nx.relabel_nodes(example.graph, dict(enumerate(NAMES)))
    problem = sg.Problem(pd.DataFrame(example.X, columns=NAMES), example.y, graph, "binomial")
    return sg.solve_path(problem, n_lams=6, min_ratio=0.1)


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("figure", [plot.active_graph, plot.decomposition, plot.subgradient])
@pytest.mark.parametrize("step", [0, 3])
def test_each_figure_of_a_fit_draws_on_the_callers_axes(figure, step, path):
    ax = pyplot.subplots()[1]
    assert figure(path[step], ax) is ax
    ax.figure.canvas.draw()
    with pytest.raises(sg.InputError, match="source must be"):
        figure(path)


def test_the_heat_map_holds_w_and_its_sum(path):
    solution = path[2]
    cells, support = plot.decomposition(solution).images[0].get_array(), solution.coef != 0
    assert np.array_equal(cells[:-1].filled(0), solution.latent.toarray()[solution.active_groups][:, support])
    assert cells[-1].data == pytest.approx(solution.coef[support])
    assert (~cells.mask[:-1]).sum() == solution.problem.groups.sizes[solution.active_groups].sum()


def test_the_shading_reaches_exactly_the_members_of_each_active_group(path):
    solution = path[2]
    ax = plot.active_graph(solution, positions={name: (k, k % 2) for k, name in enumerate(NAMES)})
    shaded = [sorted(set(patch.get_path().vertices[:, 0])) for patch in ax.patches]
    assert shaded == [solution.problem.groups[j].tolist() for j in solution.active_groups]
    dark = [
        x
        for c in ax.collections[1:3]
        for (x, _), fill in zip(c.get_offsets(), c.get_facecolors(), strict=True)
        if fill[0] < 0.5
    ]
    assert sorted(dark) == np.flatnonzero(solution.coef).tolist()


def test_listed_groups_and_large_graphs():
    listed = sg.GraphNorm(groups={"left": [0, 1], "right": [1, 2]})
    assert "right" in [text.get_text() for text in plot.active_graph(listed, beta=[0, 1, 1]).texts]
    large = sg.GraphNorm(nx.path_graph(6000))
    assert plot.active_graph(large, shade=[7]).get_title().startswith("3 of 6,000")
    plot.active_graph(large, beta=np.zeros(6000)).figure.canvas.draw()
    with pytest.raises(sg.InputError, match="size limit"):
        plot.active_graph(large)


@pytest.mark.parametrize("number", [1, 2, 3])
def test_no_nodes_overlap_in_the_papers_graphs(number):
    points = np.array(list(arrange(paper_example(number).graph).values()))
    assert pdist(points).min() > 0.5 * np.ptp(points, axis=0).max() / 13


def test_the_path_shows_every_nonzero_coefficient_and_names_the_largest(path):
    ax = plot.coefficient_path(path, mark=path.lams[2])
    ax.figure.canvas.draw()
    largest = np.abs(path.coefs[2]).argmax()
    assert np.array_equal(ax.lines[0].get_ydata(), path.coefs[::-1, largest])
    assert legend(ax)[0].endswith(rf"_g\${largest}^\$")
    assert legend(ax)[10] == f"{path.coefs.any(axis=0).sum() - 10} more"


def test_a_path_from_arrays_may_hold_zero_in_any_order():
    ax = plot.coefficient_path([0.1, 0, 1], coefs=[[1], [2], [0]], names=["x"])
    assert ax.lines[0].get_xydata().tolist() == [[0, 2], [0.1, 1], [1, 0]]
    assert ax.get_xlim()[1] <= 0
    with pytest.raises(sg.InputError, match="one row per lam"):
        plot.coefficient_path([0.1, 1], coefs=[[1], [2], [0]])


def test_the_curve_is_the_estimators():
    example = paper_example(1, 60, 20, family="gaussian")
    model = sg.GraphRegressorCV(graph=example.graph, alphas=12, cv=3, rule="1se")
    with pytest.raises(sg.InputError, match="before fit"):
        plot.cross_validation(model)
    ax = plot.cross_validation(model.fit(example.X, example.y))
    ax.figure.canvas.draw()
    assert np.array_equal(ax.lines[0].get_xydata().T, [model.alphas_, model.cv_mean_])
    assert ax.lines[1].get_xdata()[0] == model.alpha_
    assert legend(plot.coefficient_path(model))[-1] == f"lambda = {model.alpha_:.3g}"


def test_active_bars_touch_the_bound_and_a_wrong_answer_is_marked(path):
    solution = path[2]
    inactive, active = (
        [bar.vertices[1, 1] for bar in c.get_paths()] for c in plot.subgradient(solution).collections
    )
    assert active == pytest.approx(np.ones(len(solution.active_groups)))
    assert max(inactive) < 1
    wrong = sg.check_subgradient(solution.problem, solution.lam, solution.coef / 2, solution.intercept)
    assert "breaks the condition" in legend(plot.subgradient(wrong))


def test_the_audit_shows_each_verdict(path):
    coefs = path.coefs
    coefs[2] *= 0.9
    coefs[4] = np.nan
    audits = sg.audit(path[0].problem, path.lams, coefs, path.intercepts)
    ax = plot.audit_path(audits)
    ax.figure.canvas.draw()
    points = {line.get_label(): line.get_xydata() for line in ax.lines}
    assert points["suboptimal"].tolist() == [[path.lams[2], audits[2].excess_share]]
    assert (len(points["optimal"]), points["no finite bound"][0, 0]) == (4, path.lams[4])


def test_without_matplotlib_the_error_gives_the_remedy():
    code = "import sys; sys.modules['matplotlib'] = None; import sglmg_cvx.plot"
    assert '".[plot]"' in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr


def test_a_decomposition_and_a_list_of_solutions_are_drawn(path):
    found = sg.GraphNorm(groups=[[0, 1], [1, 2]], group_weights="unit").decompose([1, 4, 2])
    np.testing.assert_allclose(plot.decomposition(found).images[0].get_array()[-1], [1, 4, 2])
    assert "active group" in legend(plot.active_graph(found))
    assert legend(plot.coefficient_path(list(path))) == legend(plot.coefficient_path(path))
    table = pd.DataFrame([[1.0, 2], [0, 1]], columns=["age", "dose"])
    assert legend(plot.coefficient_path([0.1, 0.2], coefs=table)) == ["dose", "age"]
