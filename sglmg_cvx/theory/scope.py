"""Which models the paper's theorems are about."""

from __future__ import annotations

from typing import Any

import numpy as np

from sglmg_cvx.errors import InputError
from sglmg_cvx.model.losses.binomial import Binomial
from sglmg_cvx.model.losses.exponential import Exponential
from sglmg_cvx.model.losses.gamma import Gamma
from sglmg_cvx.model.losses.gamma_log import GammaLog
from sglmg_cvx.model.losses.gaussian import Gaussian
from sglmg_cvx.model.losses.poisson import Poisson
from sglmg_cvx.model.losses.weibull import Weibull
from sglmg_cvx.solver.problem import Problem

CANONICAL = (Gaussian, Binomial, Poisson, Gamma, Exponential, Weibull)  # loss = phi(eta) - y eta
FREE_DISPERSION = (Gaussian, Gamma, GammaLog)


def column_terms(problem: Problem) -> dict[str, Any]:
    """The terms that can zero one column of an active group, and whether this problem has each."""
    return {"l1_weights": problem.l1_weights.any(), "bounds": np.isfinite(problem.bounds).any()}


def beyond_the_paper(problem: Problem, families: tuple[type, ...]) -> dict[str, Any]:
    """What no theorem covers, and whether this problem has it. A subclass of a family may have any loss."""
    return {
        f"the {problem.family} family": type(problem.family) not in families,
        "several responses": problem.responses > 1,
        "a ridge term": problem.ridge.any(),
        **column_terms(problem),
    }


def refuse(subject: str, features: dict[str, Any], remedy: str) -> None:
    """Raise an error that names each feature that is present, if any is."""
    if present := [feature for feature, is_present in features.items() if is_present]:
        raise InputError(f"{subject} does not cover {', or '.join(present)}. {remedy}")
