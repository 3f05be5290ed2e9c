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
from sglmg_cvx.plot.style import INK, PALE, axes_or_new, name_ticks
from sglmg_cvx.solver.solution import Solution
from sglmg_cvx.theory.arguments import NormOrProblem, picked

MOST_CELLS = 10_000_000
_MOST_NUMBERED = 12


def parts_of(source: Any, beta: Any) -> tuple[NormOrProblem, sparse.csr_array]:
    """The groups and W of a `Solution` or `Decomposition`, or of `beta` under a norm. Else W is 0."""
    if isinstance(source, Solution | Decomposition):
        if beta is not None:
            raise InputError(
                f"beta goes with a GraphNorm; a {type(source).__name__} has its own. Leave beta out."
            )
        return source.problem if isinstance(source, Solution) else source.norm, source.latent
    if not isinstance(source, NormOrProblem):
        raise InputError(
            f"source must be a Solution, a Decomposition, or a GraphNorm with beta=; "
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
    """A heat map of the nonzero parts W_j over the support, above their sum. Cells outside N_j are grey.

    `source` is a `Solution`, a `Decomposition`, or a `GraphNorm` with `beta`.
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
    ax = axes_or_new(ax)
    if not len(rows):
        ax.text(0.5, 0.5, "no group is active", ha="center", va="center", transform=ax.transAxes)
        ax.set(xticks=[], yticks=[])
        return ax
    parts = latent[rows][:, columns].toarray()
    outside = norm.groups.incidence[rows][:, columns].toarray() == 0
    cells = np.ma.vstack([np.ma.masked_array(parts, outside), parts.sum(axis=0)])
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
    name_ticks(ax.xaxis, picked(norm.feature_names, columns), most=45)
    name_ticks(ax.yaxis, [*(group_label(norm, norm.group_names[j]) for j in rows), "sum"], from_last=True)
    ax.set(xlabel="predictor", ylabel="part on the group")
    return ax
