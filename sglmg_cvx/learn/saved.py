"""What a pickled estimator keeps of its solution: everything but the rows that it was fitted to."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NoReturn

from sglmg_cvx.errors import InputError
from sglmg_cvx.pickling import ReadOnly
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solution import Solution

# A list of what is kept, so that a new attribute of `Problem` cannot leak rows by being overlooked.
KEPT = (
    *("family", "intercept", "groups", "group_weights", "unpenalized", "ridge", "l1_weights", "bounds"),
    *("feature_names", "group_names", "left_out", "from_graph", "responses", "classes"),
)


class NotSavedError(InputError, AttributeError):
    """Also an `AttributeError`, so that `hasattr` answers False."""


def refuse_unsaved(name: str) -> NoReturn:
    raise NotSavedError(
        f"{name} needs the training data, which a pickled estimator leaves out. "
        "To keep them, pickle model.with_data()."
    )


class SavedProblem(Problem):
    """The `Problem` of an unpickled estimator: its family, groups, weights and names, but no X or y."""

    _text: str

    def _public_state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in KEPT} | {"text": repr(self)}

    def _rebuild(self, state: dict[str, Any]) -> None:
        ReadOnly._rebuild(self, {"_text": state.pop("text"), **state})

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        refuse_unsaved(f"problem.{name}")

    def _lines(self) -> Iterator[str]:
        yield self._text


def without_rows(solutions: list[Solution]) -> list[Solution]:
    """The solutions with a `SavedProblem` and no dual witness, which holds a residual for each row."""
    problems: dict[Problem, SavedProblem] = {}
    saved = []
    for solution in solutions:
        if solution.problem not in problems:
            problems[solution.problem] = object.__new__(SavedProblem)
            problems[solution.problem]._rebuild(SavedProblem._public_state(solution.problem))  # type: ignore[arg-type]
        twin = solution.__copy__()
        vars(twin).update(problem=problems[solution.problem], witness=None)
        saved.append(twin)
    return saved
