"""What was stored in `version1/` still opens, and today's results keep its fields.

Release 0.2.0 wrote cox.json and responses.json, and release 0.1.0 the rest.
"""

import json
import shlex
from pathlib import Path

import pandas as pd
import pytest

from sglmg_cvx.cli.main import main

STORED = Path(__file__).parent / "version1"
COMMANDS = json.loads((STORED / "commands.json").read_text())


def assert_keeps(new, old):
    """Every stored field is still there, with the same value. Fields may be added."""
    if isinstance(old, dict):
        for name in old.keys() - {"version", "notes"}:
            assert_keeps(new[name], old[name])
    elif isinstance(old, list):
        for new_item, old_item in zip(new, old, strict=True):
            assert_keeps(new_item, old_item)
    else:
        assert new == (pytest.approx(old, abs=1e-9) if isinstance(old, float) else old)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", COMMANDS)
def test_the_same_command_stores_the_same_fields(name, tmp_path, monkeypatch):
    """The audit among them reads the stored tables of the path."""
    monkeypatch.chdir(STORED)
    assert main([*shlex.split(COMMANDS[name]), "--out", str(tmp_path / name)]) == 0
    for old in [STORED / name] if name.endswith(".json") else (STORED / name).iterdir():
        new = tmp_path / old.relative_to(STORED)
        if old.suffix == ".json":
            assert_keeps(json.loads(new.read_text()), json.loads(old.read_text()))
        else:
            assert_keeps(pd.read_csv(new).to_dict("list"), pd.read_csv(old).to_dict("list"))
