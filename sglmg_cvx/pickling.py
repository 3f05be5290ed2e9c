"""Pickles that outlive the layout of the code: they hold a public name and public state.

A pickle of a `Solution` says `sglmg_cvx.restore("sglmg_cvx.Solution")`, and then gives the attributes.
"""

from __future__ import annotations

import dataclasses
import pkgutil
from functools import cache
from importlib import import_module
from typing import Any, Self

import numpy as np

from sglmg_cvx.errors import InputError
from sglmg_cvx.migration import PUBLIC_MODULES, upgraded

FORMAT = 2  # release 0.1.0 wrote no number, and counts as 1


class Stored:
    """The base of all that users may pickle.

    A class that keeps internal objects in its attributes overrides `_public_state` and `_rebuild`.
    """

    def _public_state(self) -> dict[str, Any]:
        """Numbers, text, arrays, containers and other `Stored` objects, under names that will not change."""
        kind: Any = type(self)
        if "__dataclass_params__" in vars(kind) and kind.__dataclass_params__.frozen:
            return {field.name: getattr(self, field.name) for field in dataclasses.fields(kind) if field.init}
        ours = kind.__module__.startswith("sglmg_cvx.")  # a user's subclass may need its private attributes
        return {name: value for name, value in vars(self).items() if not (ours and name.startswith("_"))}

    def _rebuild(self, state: dict[str, Any]) -> None:
        """Fill a blank object from what `_public_state` gave."""
        vars(self).update(state)

    def __reduce_ex__(self, protocol: Any) -> Any:
        kind: type = type(self)
        name = _public_name(kind)
        if name is None:  # a user's subclass goes by its own name
            return super().__reduce_ex__(protocol)
        return restore, (name,), self.__getstate__()

    def __getstate__(self) -> Any:
        return FORMAT, self._public_state()

    def __setstate__(self, stored: Any) -> None:
        version, state = (1, stored) if isinstance(stored, dict) else stored
        if version > FORMAT:
            raise InputError(
                f"This {type(self).__name__} was pickled in format {version}, and this release reads formats "
                f"up to {FORMAT}. Upgrade sglmg_cvx."
            )
        self._rebuild(upgraded(state) if version == 1 else state)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin


class ReadOnly(Stored):
    """A record that a certificate is about. Unpickled arrays are writable, so it locks them again."""

    def __setstate__(self, stored: Any) -> None:
        _lock(stored if isinstance(stored, dict) else stored[1])  # the problems of a path can then share X
        super().__setstate__(stored)

    def _rebuild(self, state: dict[str, Any]) -> None:
        super()._rebuild(state)
        self.lock_arrays()

    def lock_arrays(self) -> None:
        _lock(vars(self))


def _lock(attributes: dict[str, Any]) -> None:
    for value in attributes.values():
        if isinstance(value, np.ndarray):
            value.flags.writeable = False


@cache
def _public_name(kind: type) -> str | None:
    if not kind.__module__.startswith("sglmg_cvx."):
        return None
    for name, family in import_module("sglmg_cvx.model.losses").named_families().items():
        if type(family) is kind:
            return name
    for module in PUBLIC_MODULES:
        if getattr(import_module(module), kind.__name__, None) is kind:
            return f"{module}.{kind.__name__}"
    return None


def restore(name: str) -> Any:
    """The blank object that a pickle then fills. `pickle.load` calls this; programs have no need to.

    Parameters
    ----------
    name : str
        A public class, such as "sglmg_cvx.Solution", or a family, such as "gaussian".

    Returns
    -------
    object
        An instance with no attributes yet.

    Examples
    --------
    >>> import pickle
    >>> import sglmg_cvx as sg
    >>> stored = pickle.dumps(sg.Weibull(2.0))
    >>> pickle.loads(stored).shape
    2.0
    """
    if not name.startswith("sglmg_cvx."):
        return import_module("sglmg_cvx.model.losses").named_families()[name]
    return object.__new__(pkgutil.resolve_name(name))


restore.__module__ = "sglmg_cvx"
