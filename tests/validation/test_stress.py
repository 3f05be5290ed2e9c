"""The study must notice each kind of wrong answer that it is there to find."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import sglmg_cvx as sg
from validation.stress.problems import Case
from validation.stress.tools import TRIALS
from validation.stress.verdict import CRASHED, UNCERTIFIED, WRONG, judge

rng = np.random.default_rng(0)
X = rng.standard_normal((20, 4))
SIGNAL = X[:, 0] + rng.standard_normal(20)
RESPONSES = {"binomial": 1.0 * (SIGNAL > 0), "cox": np.c_[np.exp(-SIGNAL), np.arange(20) % 4 > 0]}


def case(family="binomial"):
    return Case(
        family, {"X": X, "y": RESPONSES[family], "family": family, "graph": nx.empty_graph(4)}, 0.2, "newton"
    )


def test_every_tool_passes_a_plain_problem():
    verdict = judge(case(), set(TRIALS) - {"second_proof"})
    assert verdict.outcome == "certified"
    assert [trial.outcome for trial in verdict.tools.values()] == ["passed"] * (len(TRIALS) - 1)


@pytest.mark.parametrize("family", RESPONSES)
@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        (sg.NoMinimizerError("separated"), WRONG),
        (sg.InputError("refused"), WRONG),
        (sg.CertificationError("they are collinear up to rounding but not exactly"), WRONG),
        (sg.CertificationError("not proved"), UNCERTIFIED),
        (OverflowError(), CRASHED),
    ],
)
def test_a_false_refusal_is_noticed(monkeypatch, family, error, outcome):
    def refuse(*_, **__):
        raise error

    monkeypatch.setattr(sg, "solve", refuse)
    assert judge(case(family)).outcome == outcome


@pytest.mark.parametrize("tool", ["audit", "check_subgradient"])
def test_a_checker_that_accepts_anything_is_noticed(monkeypatch, tool):
    right = getattr(sg, tool)
    monkeypatch.setattr(sg, tool, lambda *arguments: right(*arguments, tol=1e9))
    assert tool in judge(case(), ["verdicts"]).tools["verdicts"].detail


@pytest.mark.parametrize("family", RESPONSES)
def test_a_wrong_digit_of_an_enclosure_is_noticed(monkeypatch, family):
    def enclose(*arguments, right=sg.enclose, **options):
        box = right(*arguments, **options)
        first = box.coef[0]
        return replace(box, coef=(first[:20] + str(9 - int(first[20])) + first[21:], *box.coef[1:]))

    monkeypatch.setattr(sg, "enclose", enclose)
    assert judge(case(family), ["enclosure"]).tools["enclosure"].outcome == WRONG
