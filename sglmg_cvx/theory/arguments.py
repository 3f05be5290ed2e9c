"""What the questions about structure start from: a penalty's groups, and a set of its columns."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import listing
from sglmg_cvx.inputs.columns import Names, column_mask
from sglmg_cvx.model.groups import Groups
from sglmg_cvx.norm.graph_norm import GraphNorm
from sglmg_cvx.solver.problem import Problem

NormOrProblem = GraphNorm | Problem


def usable_groups(norm: NormOrProblem) -> Array:
    """The groups that can carry a part, provided that every column is penalised, as the paper assumes."""
    weights = GraphNorm.of(norm).group_weights
    costless = np.flatnonzero((weights == 0) & (norm.groups.sizes > 0))
    if len(costless):
        raise InputError(
            "group_weights must be positive for the paper's theory; the groups "
            f"{listing(picked(norm.group_names, costless))} have weight 0."
        )
    if norm.unpenalized.any():
        raise InputError("The paper's theory penalises every column; build the Problem without unpenalized.")
    return np.flatnonzero(np.isfinite(weights) & (norm.groups.sizes > 0))


def picked(names: Names, positions: Array) -> Names:
    return tuple(names[k] for k in positions)


def support_mask(norm: NormOrProblem, support: Any, argument: str = "support") -> Array:
    """A mask from a mask, or from columns by name or position."""
    names, p = norm.feature_names, norm.groups.n_columns
    if isinstance(support, Iterable) and not isinstance(support, str):
        support = support if hasattr(support, "dtype") else list(support)
        values = support if isinstance(support, list) else np.atleast_1d(support).tolist()
        is_mask = all(isinstance(value, bool | np.bool_) for value in values)
        if not is_mask and (
            any(isinstance(x, float | list) for x in values) or len(set(values)) < len(values)
        ):
            raise InputError(
                f"{argument} must be a mask or distinct columns; got {listing(values)}. "
                "For the support of a vector, pass beta != 0."
            )
    return column_mask(support, None if names == tuple(range(p)) else names, p, argument)


def restricted(groups: Groups, ids: Array, support: Array) -> tuple[Groups, Array]:
    """Those of the groups `ids` that meet the mask `support`, cut down to its columns, and their ids."""
    cut = groups.take(ids).keeping(support)
    meeting = np.flatnonzero(cut.sizes)
    return cut.take(meeting).renumbered(np.flatnonzero(support)), ids[meeting]
