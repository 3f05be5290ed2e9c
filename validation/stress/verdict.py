"""Solve one case, and judge the outcome."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass

import numpy as np

import sglmg_cvx as sg
from validation.stress.exact import contradiction
from validation.stress.problems import Case
from validation.stress.refusals import has_no_minimiser, is_collinear

_CAUSES = {"no minimiser": has_no_minimiser, "no feasible point": has_no_minimiser, "collinear": is_collinear}


@dataclass(frozen=True)
class Verdict:
    name: str
    outcome: str  # "certified", the cause of a refusal that is right, or "FAILED"
    seconds: float
    relative_gap: float = 0.0
    detail: str = ""


def _lambda_scale(problem: sg.Problem) -> float:
    """Where there is no null model, a gradient of the natural size stands in for lambda_max."""
    if problem.lambda_max < math.inf:
        return problem.lambda_max
    return float(np.abs(problem.data.v * problem.data.statistic @ problem.data.X).max())


def _refusal(problem: sg.Problem, lam_is_zero: bool, message: str) -> str:
    for cause, holds in _CAUSES.items():
        if cause in message.lower():
            return cause if holds(problem, lam_is_zero) else "FAILED"
    return "FAILED"


def judge(case: Case) -> Verdict:
    start, problem, lam = time.process_time(), case.problem, None
    try:
        lam = case.ratio * _lambda_scale(problem)
        solution = sg.solve(problem, lam, method=case.method)
    except (sg.NoMinimizerError, sg.CertificationError) as error:
        seconds = time.process_time() - start
        return Verdict(case.name, _refusal(problem, lam == 0, str(error)), seconds, detail=str(error))
    seconds, gap = time.process_time() - start, solution.certificate.relative_gap
    fault = contradiction(solution) if gap <= 1e-12 else "the tolerance was not met"
    return Verdict(case.name, "FAILED" if fault else "certified", seconds, gap, fault or "")
