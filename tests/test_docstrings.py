"""The examples in the docstrings run, and print what they show."""

import doctest
import inspect
from importlib import import_module
from pathlib import Path

import pytest
from matplotlib import pyplot

import sglmg_cvx

ROOT = Path(__file__).parent.parent
MODULES = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for file in sorted((ROOT / "sglmg_cvx").rglob("*.py"))
    if ">>>" in file.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_print_what_they_show(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for test in doctest.DocTestFinder().find(import_module(name), globs={}):
        runner.run(test)
    pyplot.close("all")
    assert runner.failures == 0


PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (sglmg_cvx, sglmg_cvx.datasets, sglmg_cvx.plot, sglmg_cvx.testing)
    for name in module.__all__
}


def missing_sections(value):
    """A function needs all three sections, and a class that users build needs parameters and an example."""
    text, needed = inspect.getdoc(value) or "", []
    if inspect.isfunction(value):
        signature = inspect.signature(value)
        needed = ["Parameters"] * bool(signature.parameters) + ["Examples"]
        needed += ["Returns"] * (signature.return_annotation not in (None, "None"))
    elif inspect.isclass(value) and (hasattr(value, "fit") or "Parameters\n---" in text):
        needed = ["Parameters", "Examples"]
    return [section for section in needed if f"{section}\n---" not in text] + ["any text"] * (not text)


def test_every_public_name_is_documented():
    assert {name: missing for name, value in PUBLIC.items() if (missing := missing_sections(value))} == {}
