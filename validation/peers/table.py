"""One row of a Markdown table for each audited path."""

from __future__ import annotations

from sglmg_cvx import PathAudit

FINDINGS = ("optimal", "worst relative excess", "coefficient error", "support errors", "diagnosis")


def findings(report: PathAudit) -> list[str]:
    """Each figure is the worst over the lams at which the peer gave an answer."""
    answered = PathAudit(tuple(audit for audit in report if audit.verdict != "invalid"))
    passed = f"{sum(audit.passed for audit in report)} of {len(report)}"
    if len(answered) == 0:
        return [passed, "", "", "", "no answer"]
    wrong = max(len(audit.wrongly_zero + audit.wrongly_nonzero) for audit in answered)
    notes = [answered.diagnosis.cause] if answered.diagnosis else []
    notes += [f"no answer at {len(report) - len(answered)}"] * (len(answered) < len(report))
    worst = (f"{values.max():.1e}" for values in (answered.relative_excess, answered.coef_error))
    return [passed, *worst, str(wrong), "; ".join(notes)]
