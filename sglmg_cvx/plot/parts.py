"""The decomposition W: where a figure gets it, and its heat map."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib import colormaps
from scipy import sparse

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import floats
from sglmg_cvx.norm.decomposition import Decomposition
from sglmg_cvx.norm.graph_norm import GraphNorm
from sglmg_cvx.plot.fit import fit_of
from sglmg_cvx.plot.style import INK, PALE, axes_or_new, inches, name_ticks, nothing, plain
from sglmg_cvx.theory.arguments import NormOrProblem, picked

MOST_CELLS = 10_000_000
_MOST_NUMBERED = 12


def parts_of(source: Any, beta: Any) -> tuple[NormOrProblem, sparse.csr_array]:
    """The groups and W of a `Solution` or `Decomposition`, or of `beta` under a norm. Else W is 0."""
    source = source.solution_ if hasattr(source, "solution_") else source
    if hasattr(source, "latent"):
        if beta is not None:
            raise InputError(
                f"beta goes with a GraphNorm; a {type(source).__name__} has its own. Leave beta out."
            )
        return source.norm if isinstance(source, Decomposition) else source.problem, source.latent
    if not isinstance(source, NormOrProblem):
        raise InputError(
            f"source must be a fitted estimator, a Solution, a Decomposition, or a GraphNorm with beta=; "
            f"got {type(source).__name__}."
        )
    if beta is None:
        return source, sparse.csr_array((len(source.groups), source.groups.n_columns))
    return source, GraphNorm.of(source).decompose(beta).latent


def _checked_parts(norm: NormOrProblem, parts: Any) -> sparse.csr_array:
    members = norm.groups.incidence
    latent = floats(parts.toarray() if sparse.issparse(parts) else parts, "parts")
    if latent.shape != members.shape:
        raise InputError(f"parts must have one row per group, shape {members.shape}; got {latent.shape}.")
    for j, k in np.argwhere((latent != 0) & (members.toarray() == 0))[:1]:
        raise InputError(
            f"parts must be zero outside their groups; row {j} has {latent[j, k]} in column {k}."
        )
    return sparse.csr_array(latent)


def group_label(norm: NormOrProblem, name: Any) -> str:
    return f"N({name})" if norm.from_graph else str(name)


def decomposition(source: Any, ax: Any = None, *, beta: Any = None, parts: Any = None) -> Any:
    """A heat map of the nonzero parts W_j, above their sum. Cells outside N_j are grey.

    Parameters
    ----------
    source : fitted estimator, Solution, Decomposition or GraphNorm
    ax : matplotlib Axes, optional
    beta : array-like, optional
        With a norm, the vector to decompose.
    parts : array-like of shape (groups, columns), optional
        With a norm, a split of your own to draw in place of the cheapest.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import networkx as nx
    >>> import sglmg_cvx as sg
    >>> norm = sg.GraphNorm(nx.path_graph(4))
    >>> [label.get_text() for label in sg.plot.decomposition(norm, beta=[-1, 2, 2, 1]).get_yticklabels()]
    ['sum', 'N(2)', 'N(1)']
    """
    if isinstance(source, NormOrProblem) and (beta is None) == (parts is None):
        raise InputError("With a GraphNorm as the source, give either beta= or parts=.")
    norm, latent = parts_of(source, beta)
    if parts is not None:
        latent = _checked_parts(norm, parts)
    rows, columns = map(np.unique, latent.nonzero())
    if len(rows) * len(columns) > MOST_CELLS:
        raise InputError(
            f"W is too large to draw: {len(rows):,} x {len(columns):,}, "
            f"and the size limit is {MOST_CELLS:,} cells."
        )
    if not len(rows):
        return nothing(axes_or_new(ax), "no group is active")
    parts = latent[rows][:, columns].toarray()
    predictors, responses = np.divmod(columns, latent.shape[1] // norm.groups.n_columns)
    names = picked(norm.feature_names, predictors)
    if latent.shape[1] > norm.groups.n_columns:
        classes = fit_of(source).responses
        names = tuple(f"{name}: {classes[k]}" for name, k in zip(names, responses, strict=True))
    outside = norm.groups.incidence[rows][:, predictors].toarray() == 0
    cells = np.ma.vstack([np.ma.masked_array(parts, outside), parts.sum(axis=0)])
    labels = [*(group_label(norm, norm.group_names[j]) for j in rows), "sum"]
    left, below = (inches([plain(name, None) for name in texts]) for texts in (labels, names))
    ax = axes_or_new(ax, (6 + left, 3.8 + below))
    reach = np.abs(cells).max()
    colors = colormaps["RdBu_r"].with_extremes(bad=PALE)
    image = ax.imshow(cells, cmap=colors, vmin=-reach, vmax=reach, aspect="auto", interpolation="nearest")
    ax.axhline(len(rows) - 0.5, color=INK, linewidth=1.2)
    if max(cells.shape) <= _MOST_NUMBERED:
        for (i, k), value in np.ma.ndenumerate(cells):
            ink = "white" if abs(value) > 0.6 * reach else INK
            ax.text(k, i, f"{value:.3g}", ha="center", va="center", color=ink, fontsize="small")
    else:
        ax.figure.colorbar(image, ax=ax)
    name_ticks(ax.xaxis, names, most=45)
    name_ticks(ax.yaxis, labels, from_last=True)
    ax.set(xlabel="predictor", ylabel="part on the group")
    return ax
