"""The page of the real study runs, commands and Python alike, on made-up files of the same layout."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sglmg_cvx.cli.main import main

PAGE = Path(__file__).parent.parent / "docs" / "study.md"


def write_stand_in():
    """The first of four overlapping pathways carries the signal. One of its genes was not measured."""
    rng, genes = np.random.default_rng(0), [f"G{k}" for k in range(12)]
    logs = rng.standard_normal((50, 12))
    mutation = logs[:, :3].sum(axis=1) + rng.logistic(size=50) > 0
    pd.DataFrame(2 ** (logs + 6), columns=genes).to_csv("X.csv.gz", index=False)
    pd.DataFrame({"sample": [f"line{k}" for k in range(50)], "mutation": mutation * 1}).to_csv(
        "y.csv", index=False
    )
    pathways = {"signal": [*genes[:3], "ABSENT"], "b": genes[2:6], "c": genes[5:10], "d": genes[9:]}
    pd.Series(pathways, name="feature").rename_axis("group").explode().to_csv("groups.csv")


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_commands_and_python_give_the_same_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    write_stand_in()
    page = {}
    for language, block in re.findall(
        r"^```(python|sh)\n(.*?)^```", PAGE.read_text(), re.DOTALL | re.MULTILINE
    ):
        if language == "python":
            exec(block, page)
        else:
            assert main(shlex.split(block.replace("\\\n", " "))[1:]) == 0

    stored = json.loads(Path("results/result.json").read_text())
    assert "signal" in stored["active_groups"]
    assert stored["coef"] == pytest.approx(page["model"].coef_, abs=1e-9)
    assert stored["comparison"]["loss"] == pytest.approx(page["comparison"].table()["loss"].tolist())
    assert pd.read_csv("predictions.csv")["prediction"].tolist() == pytest.approx(
        page["predictions"]["prediction"].tolist()
    )
    assert all(
        Path(folder, f"{name}.png").exists()
        for folder in (".", "results")
        for name in ("cv", "groups", "comparison")
    )
