"""The package from outside: what a type checker sees, and what an import loads."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import sglmg_cvx as sg

ROOT = Path(__file__).parent.parent


def test_a_type_checker_knows_the_public_names(tmp_path):
    pytest.importorskip("mypy")
    program = "import sglmg_cvx as sg\nsg.sovle(1)\nreveal_type(sg.solve)\nsg.solve('data.csv', 0.1)\n"
    # The libraries' own types are not at issue, and reading them takes most of a minute.
    command = [sys.executable, "-m", "mypy", "--no-site-packages", "--ignore-missing-imports", "-c", program]
    environment = os.environ | {"MYPYPATH": str(ROOT), "PYTHONPATH": ""}
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert re.search(r':2: error: Module has no attribute "sovle"', run.stdout)
    assert re.search(
        r":3: note: Revealed type is .*\(problem: [\w.]*Problem, lam: .*-> [\w.]*Solution", run.stdout
    )
    assert re.search(r':4: error: .*incompatible type "str"; expected "Problem"', run.stdout)


def test_every_public_name_loads():
    assert [name for name in sg.__all__ if getattr(sg, name).__name__.rpartition(".")[2] != name] == []


def test_heavy_libraries_load_only_when_needed():
    program = """
import importlib, pkgutil, sys
import sglmg_cvx
print("numpy" in sys.modules)
import sglmg_cvx.proof as proof
for module in pkgutil.walk_packages(proof.__path__, "sglmg_cvx.proof."):
    importlib.import_module(module.name)
print(sorted({"clarabel", "cvxpy", "pandas", "sklearn", "sglmg_cvx.solver"} & set(sys.modules)))
"""
    run = subprocess.run(
        [sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert run.stdout.split() == ["False", "[]"]
