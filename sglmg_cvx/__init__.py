"""Generalized linear models with a predictor graph, solved in CVXPY and proved in ball arithmetic."""

from importlib import import_module
from typing import Any

from sglmg_cvx.errors import CertificationError, InputError, NoMinimizerError

__version__ = "0.1.0"

# Each name loads on first use, so that importing the package does not load CVXPY or scikit-learn.
_HOME = {
    "Weibull": "model.families.weibull",
    "Certificate": "proof.certificate",
    "Problem": "solver.problem",
    "Solution": "solver.solution",
    "latent_model": "solver.latent",
    "lambda_grid": "solver.solve",
    "Path": "solver.solution",
    "GraphNorm": "norm.graph_norm",
    "Decomposition": "norm.decomposition",
    "enclose": "solver.enclose",
    "check_equivalence": "checks.equivalence",
    "Equivalence": "checks.equivalence",
    "Enclosure": "solver.enclosure",
    "audit": "checks.audit",
    "Audit": "checks.report",
    "PathAudit": "checks.report",
    "Diagnosis": "checks.report",
    "check_subgradient": "checks.subgradient",
    "solve": "solver.solve",
    "solve_path": "solver.solve",
    "group_structure": "norm.structure",
    "check_a4": "norm.structure",
    "check_support": "norm.supports",
    "selectable_supports": "norm.supports",
    "sparsest_decomposition": "norm.sparsest",
    "k_g_bounds": "norm.sparsest",
    "estimation_errors": "norm.estimation",
    "oracle_bounds": "norm.oracle",
    "asymptotic_covariance": "norm.asymptotics",
    "GraphRegressor": "learn.estimators",
    "GraphClassifier": "learn.estimators",
    "GraphRegressorCV": "learn.estimators_cv",
    "GraphClassifierCV": "learn.estimators_cv",
    "GridEndWarning": "learn.folds",
    "read_table": "cli.read.public",
    "read_graph": "cli.read.public",
    "read_groups": "cli.read.public",
    "ReadWarning": "cli.read.public",
    "estimate_graph": "learn.graph",
    "SparseAdditiveRegressor": "learn.slides.additive",
    "SparseAdditiveClassifier": "learn.slides.additive",
    "SparseAdditiveRegressorCV": "learn.slides.additive_cv",
    "SparseAdditiveClassifierCV": "learn.slides.additive_cv",
    "TwoNormAdditiveRegressor": "learn.slides.two_norm",
    "selection_frequencies": "learn.slides.bootstrap",
    "AdaptiveLasso": "learn.slides.reweighted",
    "LGammaRegressor": "learn.slides.reweighted",
    "LogPenaltyRegressor": "learn.slides.reweighted",
    "BestSubsetRegressor": "learn.slides.subsets",
    "HingeClassifier": "learn.slides.hinge",
    "compatibility": "learn.slides.constants",
    "additive_compatibility": "learn.slides.constants",
    "conjugate_exponent": "learn.slides.theory",
    "theory_lambda": "learn.slides.theory",
    "additive_theory_lambdas": "learn.slides.theory",
}

__all__ = ["CertificationError", "InputError", "NoMinimizerError"]
__all__ += list(_HOME)


def __getattr__(name: str) -> Any:
    if name in ("datasets", "plot", "testing"):
        return import_module(f"{__name__}.{name}")
    if name not in _HOME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOME[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
