"""Figures. Each function draws on the Axes `ax`, or on a new figure, and returns the Axes."""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ImportError('Figures need matplotlib. Install it, or run pip install ".[plot]" in a clone.')

from sglmg_cvx.plot.additive import component, components
from sglmg_cvx.plot.balls import compare_balls, unit_ball
from sglmg_cvx.plot.checks import audit_path, subgradient
from sglmg_cvx.plot.explorer import explore
from sglmg_cvx.plot.network import active_graph
from sglmg_cvx.plot.parts import decomposition
from sglmg_cvx.plot.paths import coefficient_path, cross_validation
from sglmg_cvx.plot.resampling import comparison, selection
from sglmg_cvx.plot.selected import active_groups, coefficients, subnetwork
from sglmg_cvx.plot.survival import survival_curves

__all__ = [
    "active_graph",
    "active_groups",
    "audit_path",
    "coefficient_path",
    "coefficients",
    "compare_balls",
    "comparison",
    "component",
    "components",
    "cross_validation",
    "decomposition",
    "explore",
    "selection",
    "subgradient",
    "subnetwork",
    "survival_curves",
    "unit_ball",
]
