"""docs/api.md has a row for every public name, and the signatures that it shows are the real ones."""

import inspect
import re
from pathlib import Path

import sglmg_cvx
from sglmg_cvx import datasets, plot, testing

PAGE = Path(__file__).parent.parent / "docs" / "api.md"
PUBLIC = {
    name: getattr(module, name) for module in (sglmg_cvx, datasets, plot, testing) for name in module.__all__
}


def signature(name):
    parameters = inspect.signature(PUBLIC[name]).parameters.values()
    bare = inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters])
    return str(bare).replace("'", '"')


def test_the_page_shows_the_public_names_as_they_are():
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", PAGE.read_text(), re.MULTILINE))
    shown = dict(re.findall(r"`(\w+)(\(.*?\))?`", first_cells))
    assert set(shown) == set(PUBLIC)
    signatures = {name: text for name, text in shown.items() if text}
    assert signatures == {name: signature(name) for name in signatures}
