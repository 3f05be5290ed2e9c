"""The response families. A new one is a new file here that defines a subclass of `Family` with a `name`."""

import pkgutil
from functools import cache
from importlib import import_module

from sglmg_cvx.errors import InputError
from sglmg_cvx.model.losses.base import Family

__all__ = ["Family", "family_from", "named_families"]


@cache
def named_families() -> dict[str, Family]:
    """Every family that a string selects."""
    modules = [import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)]
    kinds = [kind for module in modules for kind in vars(module).values() if isinstance(kind, type)]
    return {kind.name: kind() for kind in kinds if issubclass(kind, Family) and kind.is_named()}


def family_from(family: str | Family) -> Family:
    if isinstance(family, Family):
        return family
    if isinstance(family, str) and family.lower() in named_families():
        return named_families()[family.lower()]
    choices = ", ".join(map(repr, sorted(named_families())))
    raise InputError(f"family must be one of {choices} or Weibull(shape); got {family!r}.")
