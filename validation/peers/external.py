"""Peers that need an environment of their own. Each takes falling lams."""

from __future__ import annotations

import math
import sys

from numpy import ndarray as Array

from sglmg_cvx import Problem
from validation.peers.adapter import PeerFit, fit_in_subprocess


def fit_adelie(
    problem: Problem,
    lams: Array,
    tol: float | None,
    patience: float = math.inf,
    program: str = sys.executable,
) -> PeerFit:
    """`tol` is both `tol` and `irls_tol`."""
    return fit_in_subprocess(program, "run_adelie.py", problem, lams, tol, patience=patience)


def fit_in_r(
    package: str, problem: Problem, lams: Array, tol: float | None, program: str = "Rscript"
) -> PeerFit:
    """glmnet, gglasso or grpreg. `tol` is `thresh` or `eps`."""
    return fit_in_subprocess(program, "run_package.R", problem, lams, tol, package=package)
