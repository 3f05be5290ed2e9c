"""Small linear and mixed-integer programs over groups, solved by HiGHS in floating point."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse
from scipy.optimize import milp
from scipy.sparse.csgraph import connected_components

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import number
from sglmg_cvx.model.groups import Groups

_OPTIMAL, _OUT_OF_TIME, _INFEASIBLE = 0, 1, 2


class Search:
    """Mixed-integer programs that share one time limit, since their cost can grow exponentially."""

    def __init__(self, max_seconds: float) -> None:
        self.max_seconds = number(max_seconds, "max_seconds", positive=True)
        self._deadline = time.monotonic() + self.max_seconds

    def attempt(self, cost: Array, constraints: Sequence[Any], integer: Any, lower: Any = 0.0) -> Any:
        """SciPy's result for min cost'x over lower <= x <= 1; it may have run out of time."""
        options = {"time_limit": max(self._deadline - time.monotonic(), 0.0), "mip_rel_gap": 0.0}
        return milp(cost, constraints=constraints, integrality=integer, bounds=(lower, 1.0), options=options)

    def solve(self, cost: Array, constraints: Sequence[Any], integer: Any, lower: Any = 0.0) -> Array | None:
        """The minimiser, or None if there is no feasible point."""
        result = self.attempt(cost, constraints, integer, lower)
        if result.status == _OUT_OF_TIME:
            raise InputError(
                f"This case is too large for an exact search within max_seconds={self.max_seconds:g}. "
                "Raise max_seconds, or ask about a smaller support."
            )
        if result.status not in (_OPTIMAL, _INFEASIBLE):
            raise RuntimeError(f"HiGHS failed on a mixed-integer program: {result.message}")
        return result.x


def components(groups: Groups) -> Iterator[tuple[Array, Array, Groups]]:
    """The pieces that share no column: each one's group positions, columns, and groups over those columns."""
    incidence = groups.incidence
    links = sparse.block_array([[None, incidence], [incidence.T, None]])
    labels = connected_components(links, directed=False)[1][: len(groups)]
    order = np.argsort(labels, kind="stable")
    for chosen in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else ():
        piece = groups.take(chosen)
        columns = np.unique(piece.members)
        yield chosen, columns, piece.renumbered(columns)
