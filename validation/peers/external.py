"""Peers that need an environment of their own. Each takes falling lams."""

from __future__ import annotations

import sys

from numpy import ndarray as Array

from sglmg_cvx import Problem
from validation.peers.adapter import PeerFit, fit_in_subprocess


def fit_adelie(problem: Problem, lams: Array, tol: float | None, program: str = sys.executable) -> PeerFit:
    """Gaussian, binomial or Poisson. `tol` is both `tol` and `irls_tol`."""
    return fit_in_subprocess(program, "run_adelie.py", problem, lams, tol)


def fit_gglasso(problem: Problem, lams: Array, tol: float | None, program: str = "Rscript") -> PeerFit:
    """Gaussian or binomial. `tol` is `eps`."""
    return fit_in_subprocess(program, "run_package.R", problem, lams, tol, "gglasso")


def fit_grpreg(problem: Problem, lams: Array, tol: float | None, program: str = "Rscript") -> PeerFit:
    """`tol` is `eps`. grpreg orthonormalises each group, so no setting makes it solve (7)."""
    return fit_in_subprocess(program, "run_package.R", problem, lams, tol, "grpreg")
