"""The norm as a CVXPY expression.

CVXPY's own `partial_optimize` fails beside a quadratic loss, and a bare sum of cones has the right `.value`
only where the model pushes it down. This atom hands the solver the cones, and evaluates the norm itself.
"""

from __future__ import annotations

from typing import Any

import cvxpy as cp
from cvxpy.atoms.affine.affine_atom import AffAtom

from sglmg_cvx.errors import InputError
from sglmg_cvx.solver.conic.latent_parts import LatentParts


class NormAtom(AffAtom):
    """A solver sees `cost`, the cost of any parts that add up to `beta`. Its value is the norm of `beta`."""

    def __init__(self, cost: cp.Expression, beta: cp.Expression, norm: Any) -> None:
        self._norm = norm
        super().__init__(cost, beta)

    def get_data(self) -> list[Any]:
        return [self._norm]

    def name(self) -> str:
        return f"graph_norm({self.args[1].name()})"

    def shape_from_args(self) -> tuple[int, ...]:
        return ()

    def sign_from_args(self) -> tuple[bool, bool]:
        return True, False

    def is_incr(self, index: int) -> bool:
        return index == 0

    def is_decr(self, index: int) -> bool:
        return False

    def copy(self, args: Any = None, id_objects: Any = None) -> Any:
        """Once CVXPY has made `cost` affine, it replaces the atom, which no back end knows."""
        return args[0] if args and args[0].is_affine() else super().copy(args, id_objects)

    def numeric(self, values: list[Any]) -> Any:
        return self._norm(values[1])

    def _value_impl(self) -> Any:
        beta = self.args[1].value
        return None if beta is None else self.numeric([None, beta])


def norm_expression(norm: Any, beta: Any) -> cp.Expression:
    if not (isinstance(beta, cp.Expression) and beta.shape == (norm.groups.n_columns,) and beta.is_affine()):
        raise InputError(
            f"beta must be an affine CVXPY expression of shape ({norm.groups.n_columns},); got "
            f"{type(beta).__name__} of shape {getattr(beta, 'shape', None)}. For numbers, call norm(beta)."
        )
    kept = ~norm.unpenalized
    W = LatentParts(norm.groups.keeping(kept), norm.group_weights)
    return NormAtom(
        W.weighted_lengths() + cp.transforms.indicator([W.total()[kept] == beta[kept]]), beta, norm
    )
