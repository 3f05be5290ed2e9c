import json
import re

import pytest
from matplotlib import pyplot

from docs import redraw

PAGE = (redraw.DOCS / "tutorial.md").read_text(encoding="utf-8")
NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")


def test_the_tutorial_prints_what_it_shows_and_draws_its_figures(tmp_path):
    pyplot.switch_backend("agg")
    fresh = redraw.run(PAGE, tmp_path)
    assert NUMBER.sub("#", fresh) == NUMBER.sub("#", PAGE)
    shown = [float(number) for number in NUMBER.findall(PAGE)]
    assert [float(number) for number in NUMBER.findall(fresh)] == pytest.approx(shown, rel=1e-6, abs=1e-12)
    stored = {file.name for file in redraw.DOCS.glob("figures/tutorial-*")}
    assert {file.name for file in tmp_path.glob("figures/*")} == stored


def test_the_notebook_is_the_page():
    stored = json.loads((redraw.DOCS / "tutorial.ipynb").read_text(encoding="utf-8"))
    assert stored == redraw.notebook(PAGE), "run python docs/redraw.py"
    code = ["".join(cell["source"]) for cell in stored["cells"] if cell["cell_type"] == "code"]
    assert code == re.findall(r"```python\n(.*?)\n```", PAGE, re.DOTALL)
