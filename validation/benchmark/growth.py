"""Everything that users call, at the usual size and at ten times it. The cases are in validation/scaling."""

from __future__ import annotations

import pkgutil
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from itertools import groupby
from typing import Any

from validation import scaling
from validation.benchmark.isolated import in_own_process

SIZES = ("usual", "10x n", "10x p", "10x group")


def _cases(area: str) -> dict[str, Any]:
    return import_module(f"{scaling.__name__}.{area}").CASES


def cells() -> list[tuple[str, str, str]]:
    areas = (module.name for module in pkgutil.iter_modules(scaling.__path__))
    return [(area, name, size) for area in areas for name in _cases(area) for size in SIZES]


def prepare(area: str, name: str, size: str) -> Any:
    return _cases(area)[name](size)


def growth_rows() -> Iterator[dict[str, Any]]:
    for (area, name), row in groupby(cells(), key=lambda cell: cell[:2]):
        sizes = {cell[2]: in_own_process(partial(prepare, *cell)) for cell in row}
        yield {"area": area, "name": name, "sizes": sizes}
