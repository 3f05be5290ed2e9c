"""The compatibility constants of the spline design. They are computed in float64, not proved."""

from typing import Any

import numpy as np

from sglmg_cvx.learn.additive.basis import AdditiveBasis
from sglmg_cvx.theory.compatibility import Compatibility, constants_of, design_and_mask


def additive_compatibility(X: Any, active: Any, *, n_knots: int | None = None) -> Compatibility:
    """The compatibility constants of the centred spline design that `SparseAdditiveRegressor` builds from X.

    Parameters
    ----------
    X : array-like of shape (n, p)
    active : array-like
        A mask, or columns by name or position.
    n_knots : int, optional
        The number of interior knots, by default about sqrt(n).

    Returns
    -------
    Compatibility

    Examples
    --------
    >>> import numpy as np
    >>> import sglmg_cvx as sg
    >>> X = np.random.default_rng(0).uniform(size=(200, 3))
    >>> sg.additive_compatibility(X, [0], n_knots=3).holds
    True
    """
    X, is_active = design_and_mask(X, active)
    basis = AdditiveBasis.of(X, n_knots=n_knots)
    design, inside = basis(X) / np.sqrt(len(X)), is_active[basis.blocks.owners]
    return constants_of(design[:, inside], design[:, ~inside], len(X) - 1)
