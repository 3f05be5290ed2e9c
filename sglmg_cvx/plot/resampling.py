"""Figures of results that come from refitting: how often things are selected, and whether the graph helps."""

from __future__ import annotations

from typing import Any

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import flag, whole_number
from sglmg_cvx.plot.selected import MOST_NAMES
from sglmg_cvx.plot.style import BLUE, GREY, INK, axes_or_new, inches, plain


def selection(frequencies: Any, ax: Any = None, *, top: int = 15, groups: bool = False) -> Any:
    """The features, or the groups, that bootstrap refits select most often.

    Parameters
    ----------
    frequencies : SelectionFrequencies
        From `selection_frequencies`.
    ax : matplotlib Axes, optional
    top : int, default 15
        How many to show.
    groups : bool, default False
        Whether to show groups in place of features.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> data = sg.datasets.paper_example(1, n=100, p=20)
    >>> model = sg.GraphClassifier(data.graph, alpha=0.05)
    >>> found = sg.selection_frequencies(model, data.X, data.y, n_resamples=5, random_state=0)
    >>> len(sg.plot.selection(found, top=4, groups=True).patches)
    4
    """
    if not hasattr(frequencies, "group_frequencies"):
        raise InputError(
            f"frequencies must come from selection_frequencies; got {type(frequencies).__name__}."
        )
    if flag(groups, "groups") and not frequencies.group_names:
        raise InputError("groups=True needs the frequencies of an estimator that has a graph or groups.")
    table = frequencies.group_table() if groups else frequencies.table()
    leaders = table["frequency"].iloc[: whole_number(top, "top", least=1, most=MOST_NAMES)]
    labels = [plain(name, None) for name in leaders.index]
    ax = axes_or_new(ax, (5.6 + inches(labels), 1.0 + 0.22 * len(leaders)))
    ax.barh(range(len(leaders)), leaders, color=BLUE)
    ax.set_yticks(range(len(leaders)), labels, fontsize="small")
    ax.set(xlim=(0, 1), ylim=(len(leaders) - 0.5, -0.5))
    ax.set_xlabel(f"share of {len(frequencies.selected)} resamples that select it")
    return ax


def comparison(result: Any, ax: Any = None) -> Any:
    """Does the graph help? The held-out loss with no graph and with rewired ones, less that with the graph.

    A bar spans one standard error on each side of the mean, and the grey dots are the folds.

    Parameters
    ----------
    result : GraphComparison
        From `compare_graph`.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> data = sg.datasets.paper_example(1, n=100, p=20)
    >>> result = sg.compare_graph(sg.GraphClassifier(data.graph, alpha=0.05), data.X, data.y, n_rewired=1)
    >>> [label.get_text() for label in sg.plot.comparison(result).get_yticklabels()]
    ['no graph', 'rewired']
    """
    if not hasattr(result, "losses"):
        raise InputError(f"result must come from compare_graph; got {type(result).__name__}.")
    table, folds = result.table().drop(index="graph"), result.losses
    ax = axes_or_new(ax, (6.4, 2.4))
    for row, others in enumerate([folds.iloc[:, 1:2], folds.iloc[:, 2:]][: len(table)]):
        ax.plot(others.mean(axis=1) - folds["graph"], [row + 0.2] * len(folds), ".", color=GREY)
    errors = {"xerr": table["difference_error"], "fmt": "o", "color": BLUE, "capsize": 4}
    ax.errorbar(table["difference"], range(len(table)), **errors)
    ax.axvline(0, color=INK, linewidth=1)
    ax.set_yticks(range(len(table)), table.index)
    ax.set(ylim=(len(table) - 0.4, -0.5), xlabel=f"held-out {plain(result.loss_name)}, less the graph's")
    ax.set_title("Right of the line, the graph does better", fontsize="medium")
    return ax
