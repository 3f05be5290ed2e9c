import numpy as np
import pandas as pd
import pytest
from scipy import stats

from validation.paper import agreement, claims, tables
from validation.paper.protocol import LASSO, METHODS, RIDGE, UNIT


@pytest.fixture(scope="module")
def printed_runs():
    """Two repetitions that both equal the printed means."""
    printed, rows = tables.printed_cells(), {}
    for number, (_, cells) in tables.TABLES.items():
        for method in METHODS:
            for cell, text in zip(cells, printed.loc[number, method.removesuffix(UNIT)], strict=True):
                rows.setdefault((*cell[1:], method), {})[cell.measure] = float(text[:5] or "nan")
    means = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["example", "case", "signal", "method"])
    return pd.concat([means.reset_index().assign(repetition=k) for k in range(2)])


def verdicts(runs):
    return {(claim.where, claim.claim): claim.here for claim in claims.judge_all(runs)}


def test_the_printed_means_bear_out_the_main_claim_and_swapped_rows_do_not(printed_runs):
    main = ("Example 1", "sGLMg has the lowest FNR")
    assert str(verdicts(printed_runs)[main]) == "holds (18/0/0)"
    assert str(verdicts(printed_runs.assign(FNR=1 - printed_runs["FNR"]))[main]) == "fails (0/0/18)"
    swapped = printed_runs.replace({"method": {LASSO: RIDGE, RIDGE: LASSO}})
    assert verdicts(swapped)[main].word == "mixed"


def test_agreement_is_complete_for_the_printed_means_and_lost_by_a_shift(printed_runs):
    assert agreement.differences(printed_runs)["agrees"].all()
    cells = agreement.differences(printed_runs.assign(l2=printed_runs["l2"] + 1))
    assert (cells["agrees"] == (cells["measure"] != "l2")).all()


@pytest.mark.parametrize("shift", np.linspace(-0.6, 0.6, 13))
def test_an_outcome_is_a_paired_t_statistic_beyond_two(shift):
    margins = pd.Series(np.random.default_rng(0).standard_normal(100) + shift)
    t = stats.ttest_1samp(margins, 0).statistic
    assert claims.outcome(margins) == np.sign(t) * (abs(t) > 2)
    assert claims.outcome(margins, overlap=21 / 112) == 0
