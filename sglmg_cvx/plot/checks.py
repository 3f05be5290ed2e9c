"""Figures of the checks: Proposition 1, and an audit along a path."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection

from sglmg_cvx.checks.propositions.subgradient import check_subgradient
from sglmg_cvx.errors import InputError
from sglmg_cvx.plot.paths import lam_axis
from sglmg_cvx.plot.style import BLUE, GREY, INK, PALE, RED, axes_or_new, inches, name_ticks, plain
from sglmg_cvx.solver.solution import Solution

_VERDICTS = {"optimal": (BLUE, "o"), "suboptimal": (RED, "^"), "undecided": (GREY, "s")}


def subgradient(source: Any, ax: Any = None) -> Any:
    """Proposition 1: each group's gradient norm as a share of its bound. Active groups must reach it.

    Parameters
    ----------
    source : fitted estimator, Solution, or the result of `check_subgradient`
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> data = sg.datasets.paper_example(1, n=100, p=20)
    >>> problem = sg.Problem(data.X, data.y, data.graph, "binomial")
    >>> sg.plot.subgradient(sg.solve(problem, 0.05)).get_xlabel()
    'group j'
    """
    check = source = getattr(source, "solution_", source)
    if isinstance(source, Solution):
        check = check_subgradient(
            source.problem, source.lam, source.coef, source.intercept, latent=source.latent
        )
    elif not hasattr(source, "gradient_norm"):
        raise InputError(
            f"source must be a fit, or come from check_subgradient; got {type(source).__name__}."
        )
    bounded = check.bound > 0
    if not bounded.any():
        raise InputError("Every bound lam d_j is 0, so there is nothing to draw the bars against.")
    heights = np.divide(check.gradient_norm, check.bound, out=np.zeros(len(bounded)), where=bounded)
    broken = ~(check.violation <= check.tol)

    ax = axes_or_new(ax, (7, 3.2 + inches([plain(name, None) for name in check.group_names])))
    kinds: dict[str, tuple[Any, dict[str, Any]]] = {
        "inactive": (~check.active & ~broken, {"facecolors": PALE, "edgecolors": GREY}),
        "active": (check.active & ~broken, {"facecolors": BLUE, "edgecolors": BLUE}),
        "breaks the condition": (broken, {"facecolors": RED, "edgecolors": RED}),
    }
    for label, (mask, style) in kinds.items():
        if mask.any():  # one collection draws thousands of bars at once
            x = np.flatnonzero(mask)[:, None] + np.array([-0.38, -0.38, 0.38, 0.38])
            corners = np.stack([x, np.outer(heights[mask], [0, 1, 1, 0])], axis=2)
            ax.add_collection(PolyCollection(list(corners), linewidths=0.3, label=label, **style))
    top = max(1.0, heights[np.isfinite(heights)].max(initial=0))
    ax.plot(np.flatnonzero(broken), heights[broken] + 0.03 * top, "x", color=INK, markersize=4)
    ax.axhline(1, color=INK, linestyle="--", linewidth=1, label="the bound")
    ax.set(xlim=(-1, len(heights)), ylim=(0, 1.1 * top), xlabel="group j")
    ax.set_ylabel(r"$\|g_{N_j}\|_2 \,/\, (\lambda d_j)$")
    if not check.holds and not broken.any():
        ax.set_xlabel("group j (the condition on the unpenalised terms fails)")
    name_ticks(ax.xaxis, check.group_names)
    _legend_above(ax)
    return ax


def audit_path(audits: Sequence[Any], ax: Any = None) -> Any:
    """The proved bounds on each answer's relative excess over the optimum, against lambda.

    Parameters
    ----------
    audits : PathAudit or list of Audit
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> data = sg.datasets.paper_example(1, n=100, p=20)
    >>> problem = sg.Problem(data.X, data.y, data.graph, "binomial")
    >>> path = sg.solve_path(problem, n_lams=5)
    >>> audits = sg.audit(problem, path.lams, path.coefs.round(3), path.intercepts)
    >>> sg.plot.audit_path(audits).get_yscale()
    'log'
    """
    audits = list(audits) if isinstance(audits, Sequence) else [audits]
    if not audits or not all(hasattr(one, "excess_upper") for one in audits):
        raise InputError(
            "audits must be the result of audit(problem, lams, coefs, intercepts), or a list of audits."
        )
    audits.sort(key=lambda one: one.lam)
    lams, tols, verdicts, lower, upper = map(
        np.array,
        zip(
            *(
                (x.lam, x.allowed / x.size, x.verdict, x.excess_lower / x.size, x.excess_share)
                for x in audits
            ),
            strict=True,
        ),
    )
    finite = np.isfinite(upper)
    levels = np.concatenate([upper[finite & (upper > 0)], tols[tols > 0]])
    floor, ceiling = levels.min(initial=1.0) / 10, levels.max(initial=1e-16) * 10
    lower, upper = np.maximum(lower, floor), np.maximum(upper, floor)

    ax = axes_or_new(ax)
    if finite.any():
        ax.vlines(lams[finite], lower[finite], upper[finite], PALE, linewidth=3, label="proved range")
    for verdict, (color, marker) in _VERDICTS.items():
        if (shown := finite & (verdicts == verdict)).any():
            ax.plot(lams[shown], upper[shown], marker, color=color, markersize=5, label=verdict)
    if not finite.all():
        ax.plot(lams[~finite], np.full((~finite).sum(), ceiling), "x", color=INK, label="no finite bound")
    ax.plot(lams, tols, "--", color=INK, linewidth=1, marker="_" * (len(lams) == 1), label="tolerance")
    ax.set(yscale="log", ylim=(floor / 2, ceiling * 2), ylabel="excess over the optimum / its size")
    lam_axis(ax, lams)
    _legend_above(ax)
    return ax


def _legend_above(ax: Any) -> None:
    ax.legend(frameon=False, fontsize="small", ncols=6, loc="lower center", bbox_to_anchor=(0.5, 1))
