"""The lectures print what they show, their notebooks are the same text, and their exercises check answers."""

import json
import re

import pytest
from matplotlib import pyplot

from docs.tools import redraw

NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")
BLANK = re.compile(r"^(\w+) = \.\.\.", re.MULTILINE)
ANSWERS = (redraw.DOCS / "lecture-answers.md").read_text(encoding="utf-8")
RIGHT = dict(re.findall(r"^(\w+) = (.*)", ANSWERS, re.MULTILINE))
WRONG = {
    "kept_by_the_norm": ["{0, 4}"],
    "kept_by_the_ordinary": ["{1, 3}"],
    "shuffled": ["grid", "nx.path_graph(100)"],
    "split": ["np.diag([3, 0, 4, 0])", "np.diag([3, 0, 3, 0])", "[[3, 0, 4, 0], [0] * 4, [0] * 4, [0] * 4]"],
    "witness": ["[1, 0, 0.5, 0]", "[1, 0, 0, 0]"],
    "pairs": ["[{0, 3}, {0, 3}]", "[{0, 3}, {1, 3}]"],
    "poisson_loss": ["cp.sum(cp.exp(eta) - cp.multiply(counts, eta))"],
    "never_rises": ["model.beta <= 1", "cp.diff(model.beta) == 0"],
    "smallest_lam": ["1.0", "norm.dual(X.T @ y / n) / 2"],
    "alpha": ["lam * weight"],
    "decimals": ["1", "9"],
}
each_lecture = pytest.mark.parametrize("lecture", redraw.LECTURES, ids=lambda lecture: lecture.stem)


@each_lecture
def test_the_lecture_runs_and_its_exercises_tell_right_from_wrong(lecture, tmp_path, capsys):
    pyplot.switch_backend("agg")
    page, namespace = lecture.read_text(encoding="utf-8"), {}
    fresh = redraw.run(page, tmp_path, namespace)
    assert NUMBER.sub("#", fresh) == NUMBER.sub("#", page)
    shown = [float(number) for number in NUMBER.findall(page)]
    assert [float(number) for number in NUMBER.findall(fresh)] == pytest.approx(shown, rel=1e-6, abs=1e-12)
    stored = {file.name for file in redraw.DOCS.glob(f"figures/{lecture.name[:10]}*")}
    assert {file.name for file in tmp_path.glob("figures/*")} == stored

    exercises = [step["code"] for step in redraw.STEP.finditer(page) if BLANK.search(step["code"])]
    assert exercises
    for code in exercises:
        name = BLANK.search(code)[1]
        for answer in WRONG[name]:
            with pytest.raises(AssertionError):
                exec(BLANK.sub(f"{name} = {answer}", code), namespace)
        exec(BLANK.sub(f"{name} = {RIGHT[name]}", code), namespace)
        assert capsys.readouterr().out.count("Right.") == 1


@each_lecture
def test_the_notebook_is_the_page(lecture):
    page = lecture.read_text(encoding="utf-8")
    stored = json.loads(redraw.notebook_file(lecture).read_text(encoding="utf-8"))
    assert stored == redraw.notebook(page), "run python docs/tools/redraw.py"
    cells = ["".join(cell["source"]) for cell in stored["cells"] if cell["cell_type"] == "code"]
    blocks = re.findall(r"```python\n(.*?)\n```", page, re.DOTALL)
    assert all(cell.startswith(block) for cell, block in zip(cells, blocks, strict=True))
