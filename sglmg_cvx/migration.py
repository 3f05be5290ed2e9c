"""Loading what release 0.1.0 pickled. Those pickles name each class by the module that then held it.

`pickle.load` imports that module, which first imports the package, which installs `OldModules`. The module,
or an empty one if it is gone, then answers for its old classes. `upgraded` turns their state into today's.
"""

from __future__ import annotations

from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

# The classes that can occur in such a pickle, by module.
OLD_CLASSES = {
    "checks.duplicated": "Duplicated",
    "checks.equivalence": "Equivalence",
    "checks.report": "Audit Diagnosis PathAudit",
    "checks.scorecard": "Score Scorecard",
    "checks.subgradient": "SubgradientCheck",
    "datasets.paper": "PaperExample",
    "datasets.reference.suite": "ReferenceProblem",
    "datasets.slides": "AdditiveExample",
    "learn.coefficient_path": "CoefficientPath",
    "learn.estimators": "GraphClassifier GraphRegressor",
    "learn.estimators_cv": "GraphClassifierCV GraphRegressorCV",
    "learn.slides": "",
    "learn.slides.additive": "SparseAdditiveClassifier SparseAdditiveRegressor",
    "learn.slides.additive_cv": "SparseAdditiveClassifierCV SparseAdditiveRegressorCV",
    "learn.slides.basis": "AdditiveBasis",
    "learn.slides.bootstrap": "SelectionFrequencies",
    "learn.slides.constants": "Compatibility",
    "learn.slides.hinge": "HingeClassifier",
    "learn.slides.reweighted": "AdaptiveLasso LGammaRegressor LogPenaltyRegressor",
    "learn.slides.splines": "ColumnBasis",
    "learn.slides.subsets": "BestSubsetRegressor",
    "learn.slides.two_norm": "TwoNormAdditiveRegressor",
    "learn.summary": "Summary",
    "model.data": "Data Roles",
    "model.families": "",
    "model.families.binomial": "Binomial",
    "model.families.exponential": "Exponential",
    "model.families.gamma": "Gamma",
    "model.families.gamma_log": "GammaLog",
    "model.families.gaussian": "Gaussian",
    "model.families.poisson": "Poisson",
    "model.families.weibull": "Weibull",
    "model.groups": "Groups",
    "norm.asymptotics": "AsymptoticCovariance",
    "norm.decomposition": "Decomposition",
    "norm.estimation": "Errors",
    "norm.graph_norm": "GraphNorm",
    "norm.oracle": "Constants OracleBounds Reading",
    "norm.sparsest": "KGBounds SparsestDecomposition",
    "norm.splitter": "Splitter",
    "norm.structure": "A4Check GroupStructure",
    "norm.supports": "SupportCheck",
    "proof.bounds": "Point",
    "proof.certificate": "Certificate",
    "solver.design": "Iterate",
    "solver.enclosure": "Enclosure",
    "solver.null": "NullModel",
    "solver.problem": "Problem",
    "solver.solution": "Path Solution",
    "solver.tracker": "Fit",
}
INTERNAL = {"Data", "Roles", "Splitter", "Point", "Iterate", "NullModel", "Fit"}
RENAMED = {"Errors": "EstimationErrors", "Constants": "OracleConstants", "Reading": "OracleReading"}
PUBLIC_MODULES = ("sglmg_cvx", "sglmg_cvx.datasets", "sglmg_cvx.testing")


class Retired:
    """Holds the attributes of an internal class until `upgraded` has taken what it needs."""


def upgraded(state: dict[str, Any]) -> dict[str, Any]:
    """The attributes that release 0.1.0 stored, as the public state of today."""
    state.pop("_splitter", None)
    if "point" in state:
        point = dict(vars(state.pop("point")))
        state |= {"active_groups": point.pop("groups"), **point}
    if "excess_upper" in state:  # an audit, whose verdict was then measured against the certificate's scale
        scale = state["reference"].certificate.scale
        state |= {"size": scale, "allowed": state["tol"] * scale, "lam": state["reference"].lam}
    return state


def _class_today(name: str) -> type:
    if name in INTERNAL:
        return Retired
    name = RENAMED.get(name, name)
    for module in PUBLIC_MODULES:
        if hasattr(import_module(module), name):
            return getattr(import_module(module), name)
    families = import_module("sglmg_cvx.model.losses").named_families()
    return type(families[name.replace("Log", "-log").lower()])


def _old_classes(module: str) -> list[str] | None:
    package, _, rest = module.partition(".")
    return OLD_CLASSES[rest].split() if package == "sglmg_cvx" and rest in OLD_CLASSES else None


class _OldModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name not in (_old_classes(self.__name__) or ()):
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return _class_today(name)


class OldModules:
    """An import finder for the modules of `OLD_CLASSES` alone, and the loader of those that are gone."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if _old_classes(name) is None:
            return None
        spec: Any = PathFinder.find_spec(name, path)
        if spec is None or spec.loader is None:
            return ModuleSpec(name, cls, is_package=True)  # type: ignore[arg-type]
        spec.loader.create_module = cls.create_module
        return spec

    @staticmethod
    def create_module(spec: ModuleSpec) -> ModuleType:
        return _OldModule(spec.name)

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        """A module that is gone has no code."""
