"""TRANSITION: this file goes once its callers use `primal`, `dual` and the contracts."""

from contextlib import contextmanager
from functools import cached_property
from typing import Any

from flint import arb

from sglmg_cvx.model.data import Point
from sglmg_cvx.proof.balls.scalars import to_arb
from sglmg_cvx.proof.certificate import arithmetic
from sglmg_cvx.proof.primal import upper_bound

__all__ = ["Evaluator", "Point", "evaluating"]


class Evaluator:
    def __init__(self, data: Any, kind: Any) -> None:
        self.data, self.kind, w = data, kind, data.loss.weights
        self.total_weight = arb(len(data.y)) if w is None else to_arb(w).sum()
        self.weighted = data.loss.weighted

    @cached_property
    def y(self) -> Any:
        return self.data.family.statistic(to_arb(self.data.y))

    def mean(self, rows: Any) -> Any:
        return self.weighted(rows).sum(axis=-1) / self.total_weight

    def saturated(self) -> Any:
        return self.data.loss.infimum(self.kind(0.0)).to_arb()[()]

    def eta(self, intercepts: Any, coef: Any, columns: Any) -> Any:
        return self.data.eta(intercepts, self.kind(coef), columns)

    def upper(self, lams: Any, points: Any) -> Any:
        return upper_bound(self.data, self.kind, lams, points)

    def lower(self, lams: Any, points: Any, witnesses: Any) -> Any:
        from importlib import import_module

        return import_module("sglmg_cvx.solver.proving").lower_from(
            self.data, self.kind, lams, points, witnesses
        )


@contextmanager
def evaluating(data: Any, bits: Any) -> Any:
    with arithmetic(bits) as kind:
        yield Evaluator(data, kind)
